//! A whole site with only an API token: a network, security groups, a protected database, a web
//! tier, a container and an Ansible inventory.
//!
//! ```sh
//! cargo run --bin iac-sim -- -- cargo run --example pve-site -- -chdir=examples/pve-site apply
//! cargo run --example pve-site -- -chdir=examples/pve-site inventory --yaml
//! ```
//!
//! For a real cluster, leave the simulator out and set `PROXMOX_VE_ENDPOINT` and
//! `PROXMOX_VE_API_TOKEN`. The guests' firewalls filter once the cluster's is switched on.

mod guests;
mod network;

use std::net::IpAddr;

use iac_core::prelude::*;
use pve_client::Proxmox;
use serde::Deserialize;

#[derive(Clone, Deserialize)]
struct Vars {
    /// The first one downloads the images.
    nodes: Vec<String>,
    /// A datastore that every node reaches, for images and disks.
    datastore: String,
    network: network::Settings,
    dns_servers: Vec<IpAddr>,
    vm_image: String,
    container_image: String,
    web_servers: usize,
    web_memory: MiB,
    ssh_keys: Option<Vec<String>>,
}

fn site(s: &Scope, vars: &Vars) -> Result<()> {
    s.provider(Proxmox::from_env());

    let network = network::declare(&s.module("network"), &vars.network);
    let guests = guests::declare(s, vars, &network)?;

    let web = AnsibleGroup::builder().name("tag_web").variable("database", &guests.database);
    s.resource("web", web.variable("cache", &guests.cache));
    s.resource("site", AnsibleGroup::builder().name("site").children(["tag_web", "tag_data"]));

    s.output("database", guests.database);
    s.output("web", guests.web);
    Ok(())
}

fn main() -> ExitCode {
    iac_core::cli::run(site)
}

#[cfg(test)]
mod tests {
    use iac_core::inputs::Variables;
    use iac_core::testing::{self, Online};
    use iac_sim::pve;

    use super::*;

    fn vars() -> Result<Vars> {
        let path = concat!(env!("CARGO_MANIFEST_DIR"), "/pve-site/terraform.tfvars");
        Variables::new().file(path).load()?.strict()
    }

    #[test]
    fn another_web_server_disturbs_nothing() -> Result<()> {
        let plan = testing::after(site, vars()?)?.plan(site, Vars { web_servers: 4, ..vars()? })?;
        plan.assert_destroys_nothing().assert_restarts_nothing();
        assert_eq!((plan.summary().add, plan.summary().change), (3, 0), "{plan}");
        Ok(())
    }

    #[test]
    fn more_memory_restarts_one_web_server_at_a_time() -> Result<()> {
        let larger = Vars { web_memory: MiB(4096), ..vars()? };
        let plan = testing::after(site, vars()?)?.plan(site, larger)?;
        let limits: Vec<_> = plan.changes().map(|change| change.rolling_limit()).collect();
        assert_eq!(limits, [Some(1); 3], "{plan}");
        Ok(())
    }

    #[test]
    fn it_applies_on_the_default_simulator_and_keeps_its_database() -> Result<()> {
        let sim =
            pve::Simulator::start(pve::Config::default().log_to_env_dir()).context("start")?;
        let proxmox = Proxmox::new(sim.endpoint()).api_token(sim.api_token()).ca_pem(sim.ca_pem());
        let site = Online::new(site, vars()?).provider(proxmox);
        site.assert_converges();

        let mut web_nodes: Vec<_> =
            sim.vms().into_iter().filter(|vm| vm.name() != Some("db")).map(|vm| vm.node).collect();
        web_nodes.sort();
        assert_eq!(web_nodes, ["pve1", "pve2", "pve3"]);
        assert_eq!((sim.containers().len(), sim.sdn_commits()), (1, 1));
        assert!(site.destroy().unwrap_err().to_string().contains("prevent_destroy is set"));
        Ok(())
    }
}
