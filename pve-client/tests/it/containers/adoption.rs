//! `written.json` is the state that OpenTofu and bpg/proxmox 0.111.1 wrote on the simulator for
//! `iac-sim/tests/outside/pve/containers.tf`. Its password is made up.

use pve_client::Features;

use super::*;
use crate::admin::adoption::{adopt, engine_on};
use crate::resources::lab::*;

const WRITTEN: &str = include_str!("written.json");
const PASSWORD: &str = "hunter2-in-the-stack";

/// What that configuration makes.
fn cluster() -> Lab {
    let lab = lab();
    let nic = "name=eth0,bridge=vmbr0,firewall=1,gw=192.0.2.1,hwaddr=BC:24:11:1A:B0:03,ip=192.0.2.60/24,tag=20";
    let cache = [
        ("hostname", "cache"),
        ("description", "Package cache\n"),
        ("tags", "cache;lab"),
        ("unprivileged", "1"),
        ("features", "nesting=1"),
        ("startup", "order=3"),
        ("memory", "1024"),
        ("rootfs", "local-lvm:4"),
        ("mp0", "fast-ssd:10,mp=/var/cache,backup=1"),
        ("net0", nic),
        ("nameserver", "192.0.2.1 192.0.2.2"),
    ];
    lab.sim.create_container("pve1", 200, &cache).unwrap();
    lab.sim
        .create_container("pve1", 201, &[("hostname", "copy"), ("rootfs", "local-lvm:4")])
        .unwrap();
    [200, 201].into_iter().for_each(|vmid| lab.sim.start_vm(vmid).unwrap());
    lab
}

fn site(s: &Scope) {
    let nic = ContainerNic::bridge("vmbr0").vlan(20).firewall(true);
    let cache = (anywhere().name("cache").node("pve1").vm_id(200).password(PASSWORD))
        .description("Package cache")
        .tags(["lab", "cache"])
        .features(Features::builder().nesting(true))
        .start_order(3)
        .memory(GiB(1))
        .mount_point(volume("/var/cache", 10).datastore("fast-ssd").backup(true))
        .nic(nic.ipv4("192.0.2.60/24").gateway("192.0.2.1"))
        .dns_servers(["192.0.2.1", "192.0.2.2"]);
    s.output("address", s.resource("cache", cache).ipv4());
    s.resource("copy", Container::builder().name("copy").clone_of(9100));
}

#[test]
fn the_providers_containers_are_adopted_as_they_are() {
    let (_, blocks) = adopt(&cluster(), WRITTEN, &stack(site), 2, PASSWORD);
    assert_says(blocks, &["id = \"pve1/200\"", "id = \"pve1/201\""]);
}

#[test]
fn another_container_under_an_id_in_terraforms_state_is_not_adopted() {
    let lab = cluster();
    lab.sim.set_option(201, "hostname", "stranger").unwrap();
    let (engine, _folder) = engine_on(&lab, WRITTEN, &stack(site));
    assert_says(block_on(engine.plan()).unwrap_err(), &["\"stranger\"", "may have been reused"]);
}
