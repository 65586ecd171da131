//! New containers: what they get, where they go, and their addresses.

use std::net::{IpAddr, Ipv4Addr};
use std::time::Duration;

use iac_core::prelude::*;
use iac_sim::{Fault, When};
use pve_client::{ContainerOption, DownloadFile, Features, Pool};

use super::*;
use crate::admin::apply_as_root;
use crate::resources::lab::*;

#[test]
fn everything_that_is_declared_arrives() {
    let lab = Lab::new();
    let text = lab.apply(&stack(|s| {
        let url = "https://images.example/debian-13.tar.zst";
        let archive =
            s.resource("debian", DownloadFile::builder().node("pve2").datastore("local").url(url));
        let pool = s.resource("prod", Pool::builder().name("prod"));
        let nic = ContainerNic::bridge("vmbr0")
            .name("lan")
            .mac("bc-24-11-00-00-01")
            .vlan(20)
            .firewall(true);
        let declared = (anywhere().os_template(archive.volume_id()).pool(pool.name()))
            .password("made-up-1")
            .ssh_keys([SSH_KEY])
            .disk_size(GiB(8))
            .swap(MiB(0))
            .protection(true)
            .features(Features::builder().nesting(true).keyctl(false))
            .mount_point(volume("/srv/my data", 2).backup(true))
            .nic(nic.ipv4("192.0.2.5/24").gateway("192.0.2.1").ipv6("auto"));
        s.resource("web", declared);
    }));
    assert!(!text.contains("made-up-1"));
    let made = present(&lab);
    assert_eq!(
        (made.node.as_str(), made.pool.as_deref(), made.running),
        ("pve2", Some("prod"), true)
    );
    assert_eq!(made.password.as_deref(), Some("made-up-1"));
    assert_says(format!("{:?}", made.ssh_keys), &[SSH_KEY]);
    let options = ["unprivileged", "features", "swap", "protection", "description"];
    assert_eq!(
        options.map(|key| made.option(key)),
        [Some("1"), Some("nesting=1"), Some("0"), Some("1"), None]
    );
    assert_says(made.option("rootfs").unwrap(), &["local-lvm:", "size=8G"]);
    assert_says(made.option("mp0").unwrap(), &["mp=/srv/my data", "size=2G", "backup=1"]);
    let nic = [
        "name=lan",
        "hwaddr=BC:24:11:00:00:01",
        "tag=20",
        "ip=192.0.2.5/24",
        "gw=192.0.2.1",
        "ip6=auto",
    ];
    assert_says(made.option("net0").unwrap(), &nic);
    assert_says(lab.try_destroy().unwrap_err(), &["protection(false)"]);
    assert!(present(&lab).running);
}

#[test]
fn vms_and_containers_share_their_ids_and_their_spread() {
    let lab = lab();
    lab.apply(&stack(|s| {
        s.resource("vm", pve_client::Vm::builder().name("vm").spread("web"));
        s.for_each("ct", [("a", ()), ("b", ())], |name, ()| anywhere().name(name).spread("web"));
    }));
    let containers = lab.sim.containers().into_iter().map(|it| (it.vmid, it.node));
    let (mut ids, mut nodes): (Vec<_>, Vec<_>) =
        containers.chain(lab.sim.vms().into_iter().map(|it| (it.vmid, it.node))).unzip();
    ids.sort_unstable();
    nodes.sort();
    assert_eq!(
        (ids, nodes),
        (vec![100, 101, 102], ["pve1", "pve2", "pve3"].map(String::from).to_vec())
    );
}

#[test]
fn the_plan_warns_when_there_is_no_room() {
    let plan = lab().plan(&only(container().memory(GiB(100_000)).disk_size(GiB(1_000_000))));
    assert_says(plan, &["the memory of pve1 will not suffice", "\"local-lvm\" on pve1 will not"]);
}

#[test]
fn a_leased_address_reaches_outputs_and_the_inventory() {
    let lab = lab_with(pve::Config::default().agent_delay(Duration::from_millis(30)));
    let leased = stack(|s| {
        let nic = ContainerNic::bridge("vmbr0").ipv4("dhcp");
        let web = s.resource("web", anywhere().nic(nic).tags(["dns"]).ssh_keys([SSH_KEY]));
        s.output("ipv4", web.ipv4());
        s.output("all", web.addresses());
        s.resource("golden", anywhere().name("golden").template(true));
    });
    lab.apply(&leased);
    let ipv4: Ipv4Addr = lab.state().output("ipv4").unwrap().value().unwrap();
    let all: Vec<IpAddr> = lab.state().output("all").unwrap().value().unwrap();
    assert!(all.contains(&ipv4.into()) && !all.iter().any(IpAddr::is_loopback), "{all:?}");

    let inventory = block_on(lab.engine(&leased).inventory()).unwrap();
    let host = inventory.host("web");
    assert!(host["ansible_host"] == ipv4.to_string() && host["ansible_user"] == "root", "{host}");
    assert!(!inventory.yaml().contains("golden"));
}

#[test]
fn an_address_that_never_comes_fails_the_run_and_loses_nothing() {
    let lab = lab();
    let waiting =
        stack(|s| s.output("ipv4", s.resource("web", container().address_timeout(0)).ipv4()));
    assert_says(lab.try_apply(&waiting).unwrap_err(), &["got no address", "address_timeout"]);
    assert_says(lab.apply(&only(container())), &["0 to add"]);
}

#[test]
fn lost_replies_make_no_second_container() {
    let lab = lab_with(pve::Config::default().task_time(Duration::from_millis(10)));
    add_template(&lab);
    for path in ["/nodes/*/lxc", "/nodes/*/lxc/*/clone", "/nodes/*/lxc/*/status/start"] {
        lab.sim.inject(When::request("POST", path), Fault::lose_reply());
    }
    lab.sim.inject(When::request("PUT", "/nodes/*/lxc/*/resize"), Fault::lose_reply());
    lab.apply(&stack(|s| {
        s.resource("new", container());
        s.resource("copy", clone().name("copy").disk_size(GiB(5)));
    }));
    assert_eq!(lab.sim.containers().len(), 3);
}

#[test]
fn what_proxmox_reserves_for_root_is_a_plan_error_under_a_token() {
    let lab = lab();
    let folder = MountPoint::at("/media").host_path("/mnt/media").read_only(true);
    let docker = || Features::builder().nesting(true).keyctl(true);
    for declared in [
        container().mount_point(folder.clone()),
        container().features(docker()),
        container().features(Features::builder().mount(["nfs"])),
        container().unprivileged(false).features(Features::builder().nesting(true)),
        container().option(ContainerOption::new("dev0", "/dev/net/tun")),
    ] {
        assert_says(lab.refusal(&only(declared)), &["for root@pam", "No API token"]);
    }

    let rooted = || container().mount_point(folder.clone()).features(docker());
    apply_as_root(&lab, &only(rooted()));
    assert_says(present(&lab).option("mp0").unwrap(), &["/mnt/media,", "ro=1"]);
    lab.apply(&only(rooted().cores(2).features(docker().nesting(false))));
    assert_eq!(present(&lab).option("features"), Some("keyctl=1"));
    assert_says(
        lab.refusal(&only(container().mount_point(folder.clone()))),
        &["features other than"],
    );
    assert_says(lab.refusal(&only(rooted().node("pve2"))), &["mounts a folder of that node"]);
}
