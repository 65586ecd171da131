//! What `check` asks for is enough to apply a stack and to destroy it.

use iac_core::prelude::*;
use iac_sim::pve;
use pve_client::*;

use super::lab::{Lab, Stack, assert_says, bare, block_on, disk, image, only, stack, web};

const USER: &str = "ci@pve";

/// Starts with a token that may do nothing, and grants the first choice of each missing line.
fn suffices(stack: Stack) {
    let lab = Lab::with(pve::Config::default());
    let call = |method, path: &str, params: &[_]| lab.sim.pvesh(method, path, params).unwrap();
    call("POST", "/access/users", &[("userid", USER)]);
    let token = call("POST", &format!("/access/users/{USER}/token/ci"), &[("privsep", "0")]);
    let token = format!("{USER}!ci={}", token["value"].as_str().unwrap());
    let engine = lab.engine_with(lab.config().api_token(token), &stack);

    let report = block_on(engine.check());
    assert_says(&report, &["missing"]);
    let lines = report.platforms[0].missing_permissions.keys();
    let grants: Vec<_> =
        lines.map(|line| line.split(" or ").next().unwrap().split_once(" on ").unwrap()).collect();
    // A grant on a path hides those above it, so it has to repeat them.
    for (index, (privilege, above)) in grants.iter().enumerate() {
        let role = format!("role{index}");
        lab.sim.pvesh("POST", "/access/roles", &[("roleid", &role), ("privs", privilege)]).unwrap();
        for (_, path) in grants.iter().filter(|(_, path)| path.starts_with(above)) {
            let entry = [("path", *path), ("roles", &role), ("users", USER)];
            lab.sim.pvesh("PUT", "/access/acl", &entry).unwrap();
        }
    }

    let report = block_on(engine.check());
    assert!(report.passed(), "{report}");
    block_on(async {
        engine.apply(engine.plan().await?).await?;
        engine.plan().await?.assert_empty();
        engine.apply(engine.plan_destroy().await?).await
    })
    .unwrap();
}

#[test]
fn for_a_vm_from_an_image() {
    suffices(stack(|s| {
        let system = disk(0, 32).import_from(s.resource("debian", image()).volume_id());
        let nic = Nic::bridge("vmbr0").ipv4("192.0.2.10/24");
        s.resource("web", bare().memory(GiB(4)).disk(system).nic(nic));
    }));
}

#[test]
fn for_a_vm_that_is_placed_and_has_its_own_user_data() {
    let settings = CloudInit::builder().user_data("#cloud-config\n").iso_datastore("local");
    suffices(only(Vm::builder().name("web").disk(disk(0, 8)).cloud_init(settings)));
}

#[test]
fn for_a_container() {
    suffices(stack(|s| {
        let archive = s.resource("debian", image().url("https://images.example/debian.tar.zst"));
        let cache = Container::builder().name("cache").os_template(archive.volume_id());
        s.resource("cache", cache.datastore("local-lvm").nic(ContainerNic::bridge("vmbr0")));
    }));
}

#[test]
fn for_firewalls() {
    suffices(stack(|s| {
        let admins = FirewallIpSet::builder().name("admins").entries(["192.0.2.0/24"]);
        let ssh = FirewallRule::accept().tcp(22).source(s.resource("admins", admins).reference());
        let vm = s.resource("web", web());
        s.resource("web", FirewallRules::builder().vm_id(vm.vm_id()).rules([ssh]));
        s.resource("web", FirewallOptions::builder().vm_id(vm.vm_id()).enabled(true));
    }));
}

#[test]
fn for_node_networks() {
    suffices(only(LinuxBridge::builder().node("pve1").name("vmbr1").ports(["eno2"])));
}

#[test]
fn for_sdn() {
    suffices(stack(|s| {
        let zone = s.resource("office", SdnZoneVlan::builder().name("office").bridge("vmbr0"));
        let dmz = s.resource("dmz", SdnVnet::builder().name("dmz").zone(zone.name()).tag(40));
        s.resource("dmz", SdnSubnet::builder().vnet(dmz.name()).cidr("10.40.0.0/24"));
        s.resource("web", bare().nic(Nic::bridge(dmz.name())));
    }));
}

#[test]
fn for_pools_high_availability_and_backups() {
    suffices(stack(|s| {
        let pool = s.resource("db", Pool::builder().name("db"));
        let vm = s.resource("db", bare().pool(pool.name()));
        s.resource("db", HaResource::vm(vm.vm_id()));
        let nightly = BackupJob::builder().name("nightly").schedule("02:30").datastore("fast-ssd");
        s.resource("nightly", nightly.pool(pool.name()));
    }));
}

#[test]
fn for_access() {
    suffices(stack(|s| {
        let role = s.resource("watcher", Role::builder().name("Watcher").privileges(["VM.Audit"]));
        let ops = s.resource("ops", Group::builder().name("ops"));
        s.resource("ann", User::builder().id("ann@pve").groups([ops.name()]));
        s.resource("ops", Acl::builder().path("/vms").principal(ops.name()).role(role.name()));
    }));
}
