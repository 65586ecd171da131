//! OpenTofu and the real vmware/vcd provider.

use std::path::Path;
use std::{env, fs};

use iac_sim::vcd::{Config, Simulator};
use serde_json::Value;
use tempfile::NamedTempFile;

use crate::tofu::Tofu;

/// Requests of provider v3.14.1 and its SDK, v2.26.1, that the wire checker does not know.
const UNKNOWN_TO_THE_CHECKER: [[&str; 2]; 5] = [
    ["GET /api/admin/org/", ""],     // `datasourceVcdCatalogRead`
    ["GET /api/admin/catalog/", ""], // `Client.GetAdminCatalogByHref`
    ["GET /api/vAppTemplate/", "/leaseSettingsSection"], // `VAppTemplate.GetLease`
    ["GET /api/query", "isLinked=="], // `VApp.QueryVappNetworks`
    ["DELETE /api/network/", ""],    // `VApp.RemoveNetworkAsync`
];

fn start() -> (Simulator, NamedTempFile) {
    let log = NamedTempFile::new().unwrap();
    (Simulator::start(Config::default().log_file(log.path())).unwrap(), log)
}

fn keep_for_the_checker(log: &NamedTempFile, name: &str) {
    let Some(folder) = env::var_os("IAC_SIM_LOG_DIR") else { return };
    let is_known = |line: &&str| {
        let exchange: Value = serde_json::from_str(line).unwrap();
        let request = ["method", "url"].map(|key| exchange[key].as_str().unwrap()).join(" ");
        !UNKNOWN_TO_THE_CHECKER
            .iter()
            .any(|[start, part]| request.starts_with(start) && request.contains(part))
    };
    let lines = fs::read_to_string(log).unwrap();
    fs::create_dir_all(&folder).unwrap();
    let kept: String = lines.split_inclusive('\n').filter(is_known).collect();
    fs::write(Path::new(&folder).join(format!("vcd-provider-{name}.jsonl")), kept).unwrap();
}

fn assert_all_was_understood(sim: &Simulator) {
    assert!(sim.tasks().iter().all(|task| task.error.is_none()), "{:#?}", sim.tasks());
    let mut refused = sim.exchanges();
    // 403 is how the provider learns that something is gone.
    refused.retain(|it| matches!(it.status, Some(400..=402 | 404..)));
    // It undeploys every vApp before deleting it, and ignores "is not running".
    refused
        .retain(|it| !(it.path.starts_with("/api/vApp/vapp-") && it.path.ends_with("/undeploy")));
    assert_eq!(refused, []);
}

#[test]
#[ignore = "needs `tofu` on the PATH and the vmware/vcd provider in IAC_PLUGIN_DIR"]
fn the_real_provider_builds_a_fleet_in_two_applies_and_destroys_it() {
    let (sim, log) = start();
    let tofu = Tofu::init(include_str!("../../outside/vcd/fleet.tf"), sim.env());

    tofu.converge(&["-var=first_boot=true"]);
    let web = sim.vm("web").unwrap();
    assert_eq!((web.powered_on, web.cpus, web.cores_per_socket, web.memory_mb), (true, 2, 2, 2048));
    assert_eq!(web.nics[0].ip, Some([172, 30, 21, 100].into()));
    let [run] = &web.customization_runs[..] else { panic!("{web:?}") };
    assert_eq!(run.computer_name, "web");
    assert!(run.script.as_ref().unwrap().ends_with("&& echo '<172.30.21.100/16>' > /etc/motd\n"));
    assert_eq!((sim.tasks().len(), sim.tasks_holding("demo")), (2 * 8, 2));

    tofu.converge(&["-var=first_boot=false", "-var=db_memory=8192"]);
    let db = sim.vm("db").unwrap();
    assert_eq!((db.memory_mb, db.boots, db.script_runs()), (8192, 2, 1));
    assert!(!db.customization.enabled);

    sim.edit_vm("web", |vm| vm.memory_mb = 1024).unwrap();
    tofu.converge(&["-var=first_boot=false", "-var=db_memory=8192"]);
    assert_eq!(sim.vm(&web.id).unwrap().memory_mb, 2048);

    tofu.run(&["destroy", "-auto-approve", "-var=first_boot=false"]);
    assert_eq!(sim.vms(), []);
    assert_all_was_understood(&sim);
    keep_for_the_checker(&log, "fleet");
}

#[test]
#[ignore = "needs `tofu` on the PATH and the vmware/vcd provider in IAC_PLUGIN_DIR"]
fn the_real_provider_creates_updates_and_destroys_every_other_resource() {
    let (sim, log) = start();
    let everything = || (sim.vapps(), sim.vms(), sim.networks(), sim.disks(), sim.ip_sets());
    let before = (everything(), sim.edge_gateway("edge"));
    let tofu = Tofu::init(include_str!("../../outside/vcd/tenant.tf"), sim.env());

    tofu.converge(&[]);
    let cart = sim.vm("cart").unwrap();
    assert_eq!((cart.cpus, cart.memory_mb, &*cart.storage_profile), (2, 2048, "fast"));
    let addresses = cart.nics.iter().map(|nic| nic.ip.map(|ip| ip.octets()[3]));
    assert_eq!(Vec::from_iter(addresses), [Some(10), Some(254), None]);
    assert_eq!(Vec::from_iter(cart.disks.iter().map(|disk| disk.size_mb)), [20480, 1024]);

    tofu.converge(&["-var=grown=true"]);
    let cart = sim.vm(&cart.id).unwrap();
    assert_eq!((cart.cpus, cart.memory_mb, cart.boots), (4, 8192, 1));
    assert_eq!(
        (&*cart.metadata["replicas"], &*cart.guest_properties["guestinfo.role"]),
        ("2", "till")
    );
    assert_eq!((cart.disks[1].size_mb, sim.disk("data").unwrap().size_mb), (2048, 2048));
    let bastion = sim.vm("bastion").unwrap();
    assert_eq!((bastion.memory_mb, bastion.disks[1].size_mb), (1024, 200));
    assert_eq!(sim.vapp("shop").unwrap().description, "Carts & <tills>");
    assert_eq!(sim.network("dmz").unwrap().subnet.pool[0].end().octets()[3], 99);
    assert_eq!(sim.ip_sets()[0].addresses.len(), 2);
    let edge = sim.edge_gateway("edge").unwrap();
    assert_eq!(edge.nat_rules[0]["dnatExternalPort"], "8443");
    assert_eq!(edge.firewall_rules[0]["actionValue"], "REJECT");

    tofu.run(&["destroy", "-auto-approve", "-var=grown=true"]);
    assert_eq!((everything(), sim.edge_gateway("edge")), before);
    assert_all_was_understood(&sim);
    keep_for_the_checker(&log, "tenant");
}
