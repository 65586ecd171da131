//! One stack for each platform.

use iac_core::prelude::*;
use serde::Deserialize;

#[derive(Deserialize)]
pub struct Vars {
    size: usize,
    /// How many vApps share the VMs.
    #[serde(default)]
    vapps: usize,
}

pub fn proxmox(s: &Scope, vars: &Vars) -> Result<()> {
    use pve_client::{Disk, Nic, Proxmox, Vm};

    s.provider(Proxmox::from_env());
    s.count("vm", vars.size, |n| {
        (Vm::builder().name(format!("vm{n}")).node(format!("pve{}", n % 3 + 1)))
            .vm_id(1000 + n as u32)
            .cores(2)
            .memory(MiB(128))
            .disk(Disk::scsi(0).datastore("local-lvm").size(GiB(1)))
            .nic(Nic::bridge("vmbr0"))
    });
    Ok(())
}

pub fn cloud_director(s: &Scope, vars: &Vars) -> Result<()> {
    use vcd_client::{CloudDirector, VappVm, data};

    s.provider(CloudDirector::from_env());
    let catalog = s.data("images", data::Catalog::builder().name("templates"));
    let linux = data::VappTemplate::builder().catalog_id(catalog.id()).name("alma-9");
    let linux = s.data("linux", linux);
    s.count("vm", vars.size, |n| {
        (VappVm::builder().name(format!("vm{n}")).computer_name(format!("vm{n}")))
            .vapp_name(format!("app{}", n % vars.vapps))
            .vapp_template_id(linux.id())
            .cpus(2)
            .memory(GiB(2))
    });
    Ok(())
}

pub fn vra(s: &Scope, vars: &Vars) -> Result<()> {
    use vra_client::{Deployment, Vra, data};

    s.provider(Vra::from_env());
    let project = s.data("platform", data::Project::named("platform")).id();
    let blueprint = s.data("server", data::Blueprint::named("server")).id();
    s.count("server", vars.size, |n| {
        (Deployment::builder().name(format!("server{n}")).project_id(&project))
            .blueprint_id(&blueprint)
            .blueprint_version("1")
            .input("size", "small")
    });
    Ok(())
}
