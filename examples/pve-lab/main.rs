//! A lab of web servers, one for each entry of `servers` in `terraform.tfvars`.
//!
//! ```sh
//! cargo run --bin iac-sim -- -- cargo run --example pve-lab -- -chdir=examples/pve-lab apply
//! ```
//!
//! For a real cluster, leave the simulator out and set `PROXMOX_VE_ENDPOINT` and
//! `PROXMOX_VE_API_TOKEN`.

use std::net::Ipv4Addr;

use iac_core::prelude::*;
use pve_client::{Disk, Nic, Proxmox, Vm, VolumeId};
use serde::Deserialize;

#[derive(Deserialize)]
struct Vars {
    gateway: Ipv4Addr,
    servers: IndexMap<String, Server>,
    /// A cloud image to start from, such as one from `pve-images`. Without it, disks are empty.
    image: Option<VolumeId>,
}

#[derive(Deserialize)]
struct Server {
    /// With its prefix length: `192.168.10.21/24`.
    address: String,
    node: Option<String>,
    cores: Option<u32>,
    memory: Option<MiB>,
    disk_gb: Option<GiB>,
    tags: Option<Vec<String>>,
    description: Option<String>,
}

fn lab(s: &Scope, vars: &Vars) -> Result<()> {
    s.provider(Proxmox::from_env());

    let web = s.for_each("web", &vars.servers, |name, server| {
        let disk = Disk::scsi(0).datastore("local-lvm").size(server.disk_gb.unwrap_or(GiB(32)));
        Vm::builder()
            .name(name)
            .node(server.node.as_deref().unwrap_or("pve1"))
            .cores(server.cores.unwrap_or(2))
            .memory(server.memory.unwrap_or(MiB(4096)))
            .tags(&server.tags)
            .description(&server.description)
            .disk(disk.import_from(&vars.image))
            .nic(Nic::bridge("vmbr0").ipv4(&server.address).gateway(vars.gateway))
    });

    s.output("web_server_ips", web.collect(|vm| vm.ipv4()));
    Ok(())
}

fn main() -> ExitCode {
    iac_core::cli::run(lab)
}

#[cfg(test)]
mod tests {
    use iac_core::inputs::Variables;
    use iac_core::testing::plan;

    use super::*;

    fn vars() -> Result<Vars> {
        let path = concat!(env!("CARGO_MANIFEST_DIR"), "/pve-lab/terraform.tfvars");
        Variables::new().file(path).load()?.strict()
    }

    #[test]
    fn a_server_gets_the_defaults_that_it_does_not_override() -> Result<()> {
        let plan = plan(lab, vars()?)?;
        let sizes: Vec<_> = plan.created::<Vm>().map(|vm| (vm.cores, vm.memory)).collect();
        assert_eq!(sizes, [(Known(2), Known(MiB(4096))), (Known(4), Known(MiB(8192)))]);
        Ok(())
    }

    #[test]
    fn the_addresses_are_known_before_apply() -> Result<()> {
        let ips = serde_json::json!({ "web-a": "192.168.50.11", "web-b": "192.168.50.12" });
        assert_eq!(plan(lab, vars()?)?.outputs()[0].after(), Known(&ips));
        Ok(())
    }

    #[test]
    fn two_servers_cannot_share_an_address() -> Result<()> {
        let mut vars = vars()?;
        vars.servers["web-b"].address = vars.servers["web-a"].address.clone();
        let error = plan(lab, vars).err().context("the plan went through")?;
        assert!(error.to_string().contains("192.168.50.11"), "{error}");
        Ok(())
    }

    #[test]
    fn a_second_plan_is_empty() -> Result<()> {
        iac_core::testing::after(lab, vars()?)?.plan(lab, vars()?)?.assert_empty();
        Ok(())
    }
}
