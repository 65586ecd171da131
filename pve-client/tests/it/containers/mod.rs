//! Containers, applied to the simulator over HTTPS.

mod adoption;
mod changes;
mod clones;
mod creation;
mod identity;
mod lifecycle;
mod mistakes;

use iac_core::prelude::*;
use iac_sim::pve;
use pve_client::{Container, ContainerBuilder, ContainerNic, MountPoint, MountPointBuilder};

use crate::resources::lab::Lab;

const ARCHIVE: &str = "local:vztmpl/debian-13.tar.zst";
const ADDRESS: &str = "proxmox_virtual_environment_container.web";

fn lab() -> Lab {
    lab_with(pve::Config::default())
}

fn lab_with(config: pve::Config) -> Lab {
    Lab::with(config.log_to_env_dir().file(ARCHIVE, "an archive"))
}

/// Adds the template 9100 on `pve1`.
fn add_template(lab: &Lab) {
    let options = [
        ("hostname", "golden"),
        ("rootfs", "local-lvm:4"),
        ("mp0", "local-lvm:1,mp=/srv"),
        ("net0", "name=eth0,bridge=vmbr0,ip=dhcp"),
        ("description", "Golden"),
        ("unprivileged", "1"),
        ("protection", "1"),
        ("template", "1"),
    ];
    lab.sim.create_container("pve1", 9100, &options).unwrap();
}

fn anywhere() -> ContainerBuilder {
    Container::builder().name("web").os_template(ARCHIVE).datastore("local-lvm")
}

/// A container on `pve1`, with a NIC.
fn container() -> ContainerBuilder {
    anywhere().node("pve1").nic(ContainerNic::bridge("vmbr0"))
}

fn clone() -> ContainerBuilder {
    Container::builder().name("web").clone_of(9100).protection(false)
}

fn volume(path: &str, size: u64) -> MountPointBuilder {
    MountPoint::at(path).datastore("local-lvm").size(GiB(size))
}

#[track_caller]
fn present(lab: &Lab) -> pve::Container {
    lab.sim.container_named("web").unwrap()
}
