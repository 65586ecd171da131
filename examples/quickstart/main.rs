//! A first look, with no set-up: `cargo run --example quickstart`.
//!
//! It starts a simulated Proxmox cluster, and drives the engine as a library. A real stack calls
//! `iac_core::cli::run` instead, as `pve-lab` does.

use iac_core::prelude::*;
use iac_core::store::MemoryStore;
use iac_core::{Engine, Plan};
use iac_sim::pve::{Config, Simulator};
use pve_client::{Disk, DownloadFile, Nic, Proxmox, Vm};

const DEBIAN: &str =
    "https://cloud.debian.org/images/cloud/trixie/latest/debian-13-generic-amd64.qcow2";

struct Vars {
    proxmox: Proxmox,
    db_memory: GiB,
}

fn stack(s: &Scope, vars: &Vars) -> Result<()> {
    s.provider(vars.proxmox.clone());

    let image = DownloadFile::builder().node("pve1").datastore("local").url(DEBIAN);
    let debian = s.resource("debian", image);

    let servers = [("web1", (11, GiB(2))), ("web2", (12, GiB(2))), ("db", (20, vars.db_memory))];
    let vms = s.for_each("server", servers, |name, (host, memory)| {
        let system = Disk::scsi(0).datastore("local-lvm").size(GiB(16));
        Vm::builder()
            .name(name)
            .node("pve1")
            .cores(2)
            .memory(memory)
            .disk(system.import_from(debian.volume_id()))
            .nic(Nic::bridge("vmbr0").ipv4(format!("192.0.2.{host}/24")).gateway("192.0.2.1"))
    });

    s.output("addresses", vms.collect(|vm| vm.ipv4()));
    Ok(())
}

/// A cluster that exists only in this process, and a state that does too.
struct Playground {
    cluster: Simulator,
    state: MemoryStore,
}

impl Playground {
    fn start() -> Result<Self> {
        let cluster = Simulator::start(Config::default()).context("cannot start the simulator")?;
        Ok(Self { cluster, state: MemoryStore::new() })
    }

    fn engine(&self, db_memory: GiB) -> Engine {
        let proxmox = Proxmox::new(self.cluster.endpoint())
            .api_token(self.cluster.api_token())
            .ca_pem(self.cluster.ca_pem());
        Engine::new(stack, Vars { proxmox, db_memory }).store(self.state.clone())
    }
}

async fn plan(title: &str, engine: &Engine) -> Result<Plan> {
    let plan = engine.plan().await?;
    println!("\n==> {title}\n\n{plan}");
    Ok(plan)
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<()> {
    let playground = Playground::start()?;
    println!("This cluster is SIMULATED. Nothing is downloaded, and no real machine is touched.");

    let engine = playground.engine(GiB(4));
    engine.apply(plan("Create an image and three VMs", &engine).await?).await?;

    let engine = playground.engine(GiB(8));
    engine.apply(plan("Give the database more memory", &engine).await?).await?;

    plan("Plan again", &engine).await?;
    println!("==> The simulated cluster now has\n");
    for vm in playground.cluster.vms() {
        let (name, memory) = (vm.name().unwrap_or("?"), vm.option("memory").unwrap_or("?"));
        let power = if vm.running { "running" } else { "stopped" };
        println!("  {} {name:<4} {memory} MiB, {power} on {}", vm.vmid, vm.node);
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    /// No server, no credentials, no async.
    #[test]
    fn every_server_has_two_cores() -> Result<()> {
        let vars = Vars { proxmox: Proxmox::from_env(), db_memory: GiB(4) };
        let plan = iac_core::testing::plan(stack, vars)?;
        let cores: Vec<_> = plan.created::<Vm>().map(|vm| vm.cores).collect();
        assert_eq!(cores, [Known(2); 3]);
        Ok(())
    }

    #[tokio::test]
    async fn more_memory_restarts_only_the_database() -> Result<()> {
        let playground = Playground::start()?;
        let engine = playground.engine(GiB(4));
        engine.apply(engine.plan().await?).await?;

        let engine = playground.engine(GiB(8));
        let plan = engine.plan().await?;
        assert_eq!(plan.changes().count(), 1);
        assert!(plan.resource(r#"proxmox_virtual_environment_vm.server["db"]"#)?.restarts());

        engine.apply(plan).await?;
        assert!(engine.plan().await?.is_empty());
        Ok(())
    }
}
