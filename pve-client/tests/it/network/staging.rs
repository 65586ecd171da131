//! Reloads and commits: how many, with whose edits, and what an interrupted run leaves.

use std::sync::Arc;
use std::time::{Duration, Instant};

use iac_core::prelude::*;
use iac_sim::pve::Cluster;
use iac_sim::{Fault, When};
use pve_client::*;
use tokio::sync::Notify;

use super::{bridge, pvesh};
use crate::resources::lab::*;

const NODES: [&str; 3] = ["pve1", "pve2", "pve3"];

fn reloads(lab: &Lab) -> [usize; 3] {
    NODES.map(|node| lab.sim.network_reloads(node))
}

fn is_staged(lab: &Lab) -> bool {
    lab.sim.sdn_is_pending() || NODES.iter().any(|it| lab.sim.staged_network_changes(it).is_some())
}

fn uplink(s: &Scope, node: &str) -> LinuxBridgeRef {
    let bond = LinuxBond::builder().node(node).name("bond0").slaves(["eno2", "eno3"]);
    let bond = s.resource(node, bond);
    let trunk = s.resource(node, bridge("vmbr1").node(node).ports([bond.name()]).vlan_aware(true));
    s.resource(node, LinuxVlan::builder().node(node).name("vlan30").interface(trunk.name()));
    trunk
}

fn interfaces() -> Stack {
    stack(|s| {
        uplink(s, "pve2");
        s.resource("web", bare().nic(Nic::bridge(uplink(s, "pve1").name())));
    })
}

fn site(name: &'static str) -> Stack {
    stack(move |s| {
        let zone = SdnZoneVlan::builder().name("tagged").nodes(["pve1"]);
        let zone = s.resource("tagged", zone.bridge(uplink(s, "pve1").name()));
        let vnet = s.resource("dmz", SdnVnet::builder().name(name).zone(zone.name()).tag(40));
        s.resource("dmz", SdnSubnet::builder().vnet(vnet.name()).cidr("10.40.0.0/24"));
    })
}

fn zone() -> Stack {
    only(SdnZoneSimple::builder().name("lab"))
}

fn stage_a_bridge(cluster: &Cluster) {
    pvesh(cluster, "POST /nodes/pve1/network", "iface=vmbr7 type=bridge autostart=1");
}

fn stage_a_zone(cluster: &Cluster) {
    pvesh(cluster, "POST /cluster/sdn/zones", "zone=theirs type=simple");
}

/// Kills the run when the chosen request arrives, which still takes effect. Says
/// whether the run got that far.
fn kill_at(lab: &Lab, stack: &Stack, when: When) -> bool {
    let (death, engine) = (Arc::new(Notify::new()), lab.engine(stack));
    let signal = death.clone();
    let hook = lab.sim.before_request(when, move |_| signal.notify_one());
    let was_killed = block_on(async {
        tokio::select! {
            biased;
            () = death.notified() => true,
            outcome = async { engine.apply(engine.plan().await?).await } => outcome.map(|_| false).unwrap(),
        }
    });
    hook.cancel();
    let deadline = Instant::now() + Duration::from_secs(60);
    while lab.sim.exchanges().len() as u64 != lab.sim.request_count() {
        assert!(Instant::now() < deadline, "the last request was never handled");
        std::thread::yield_now();
    }
    was_killed
}

#[test]
fn each_node_is_reloaded_once_before_its_guests_start() {
    let lab = Lab::new();
    lab.apply(&interfaces());
    assert_eq!(reloads(&lab), [1, 1, 0]);
    assert!(lab.web().option("net0").unwrap().contains("bridge=vmbr1"));

    lab.destroy_all();
    assert_eq!((reloads(&lab), lab.sim.bridges("pve1")), ([2, 2, 0], vec!["vmbr0".to_owned()]));
}

#[test]
fn one_commit_serves_the_sdn_and_the_bridge_beneath_it() {
    let lab = Lab::new();
    lab.apply(&site("dmz"));
    assert_eq!((lab.sim.sdn_commits(), reloads(&lab)), (1, [1, 1, 1]));

    assert_says(lab.apply(&site("public")), &["2 to add, 0 to change, 2 to destroy"]);
    assert_eq!(lab.sim.bridges("pve1").len(), 3);
    lab.destroy_all();
    assert_eq!((lab.sim.sdn_commits(), reloads(&lab), is_staged(&lab)), (3, [3, 3, 3], false));
}

#[test]
fn a_run_waits_for_the_reloads_that_a_commit_only_starts() {
    let config = iac_sim::pve::Config::default().task_time(Duration::from_millis(80));
    let lab = Lab::with(config);
    lab.apply(&site("dmz"));
    assert_eq!((reloads(&lab), lab.sim.bridges("pve1").len()), ([1, 1, 1], 3));
}

#[test]
fn a_port_and_a_guest_move_to_another_bridge() {
    let lab = Lab::new();
    lab.apply(&stack(|s| {
        let old = s.resource("old", bridge("vmbr1").ports(["eno2"]));
        s.resource("web", bare().nic(Nic::bridge(old.name())));
    }));
    let plan = lab.apply(&stack(|s| {
        let old = s.resource("old", bridge("vmbr1"));
        let new = s.depends_on(&old).resource("new", bridge("vmbr2").ports(["eno2"]));
        s.resource("web", bare().nic(Nic::bridge(new.name())));
    }));
    assert_says(plan, &["which has to give it up first"]);
    assert_eq!(reloads(&lab), [2, 0, 0]);
}

#[test]
fn a_guest_uses_a_vnet_of_the_same_plan_where_its_zone_reaches() {
    let on = |node: &'static str| {
        stack(move |s| {
            let zone = s.resource("lab", SdnZoneSimple::builder().name("lab").nodes(["pve1"]));
            let vnet = s.resource("apps", SdnVnet::builder().name("apps").zone(zone.name()));
            s.resource("web", bare().node(node).nic(Nic::bridge(vnet.name())));
        })
    };
    let lab = Lab::new();
    assert_says(lab.refusal(&on("pve2")), &["pve2 has no bridge \"apps\""]);
    lab.apply(&on("pve1"));
    assert!(lab.web().option("net0").unwrap().contains("bridge=apps"));
    lab.destroy_all();
}

#[test]
fn a_strangers_edits_stop_the_plan_only_where_they_would_be_applied() {
    let lab = Lab::new();
    lab.apply(&only(bridge("vmbr1")));
    stage_a_bridge(&lab.sim);
    assert!(lab.plan(&only(bridge("vmbr1"))).is_empty());
    for change in [only(bridge("vmbr1").mtu(1400)), stack(|_| {}), zone()] {
        assert_says(lab.refusal(&change), &["someone else has staged network edits on pve1"]);
    }
    lab.apply(&stack(|s| {
        s.resource("web", bridge("vmbr1"));
        s.resource("other", bridge("vmbr1").node("pve2"));
    }));
    assert_eq!((reloads(&lab), lab.sim.bridges("pve1").len()), ([1, 1, 0], 2));
}

#[test]
fn a_strangers_sdn_edits_are_named() {
    let lab = Lab::new();
    lab.apply(&site("dmz"));
    stage_a_zone(&lab.sim);
    pvesh(&lab.sim, "PUT /cluster/sdn/vnets/dmz/subnets/tagged-10.40.0.0-24", "snat=1");
    let parts = ["the zone \"theirs\"", "the subnet \"10.40.0.0/24\" of \"dmz\""];
    assert_says(lab.refusal(&site("public")), &parts);
}

#[test]
fn a_staged_deletion_or_a_missing_permission_is_not_taken_for_gone() {
    let lab = Lab::new();
    lab.apply(&site("dmz"));
    pvesh(&lab.sim, "DELETE /nodes/pve1/network/vlan30", "");
    pvesh(&lab.sim, "DELETE /cluster/sdn/vnets/dmz/subnets/tagged-10.40.0.0-24", "");
    pvesh(&lab.sim, "DELETE /cluster/sdn/vnets/dmz", "");
    let plan = lab.plan(&site("dmz"));
    assert!(plan.is_empty() && plan.drift().is_empty(), "{plan}");

    let lab = Lab::new();
    lab.apply(&only(bridge("vmbr1")));
    ["SDN.Audit", "SDN.Use"].iter().for_each(|it| lab.sim.deny("/sdn", it).unwrap());
    assert_says(lab.refusal(&only(bridge("vmbr1"))), &["you lack SDN.Audit"]);
}

#[test]
fn an_edit_staged_amid_ours_is_never_applied_and_ours_go_on_once_it_is_undone() {
    type Rival = (fn(&Cluster), &'static str);
    let rivals: [Rival; 2] = [
        (stage_a_bridge, "DELETE /nodes/pve1/network/vmbr7"),
        (stage_a_zone, "DELETE /cluster/sdn/zones/theirs"),
    ];
    for (stage, undo) in rivals {
        for earlier in 0..6 {
            let lab = Lab::new();
            lab.sim.before_request(When::request("POST", "/**").skip(earlier), stage);
            assert_says(lab.try_apply(&site("dmz")).unwrap_err(), &["someone else has staged"]);
            assert!(!lab.sim.bridges("pve1").contains(&"vmbr7".to_owned()));
            assert_eq!(lab.sim.sdn_commits(), 0);

            pvesh(&lab.sim, undo, "");
            lab.apply(&site("dmz"));
            assert!(!is_staged(&lab));
        }
    }
}

#[test]
fn a_run_killed_at_any_write_is_finished_by_the_next() {
    let lab = Lab::new();
    for method in ["POST", "PUT", "DELETE"] {
        for earlier in 0.. {
            let mut was_killed = false;
            for (next, bridges) in [(site("dmz"), 3), (site("public"), 3), (stack(|_| {}), 1)] {
                was_killed |= kill_at(&lab, &next, When::request(method, "/**").skip(earlier));
                lab.apply(&next);
                assert_eq!((is_staged(&lab), lab.sim.bridges("pve1").len()), (false, bridges));
            }
            if !was_killed {
                break;
            }
        }
    }
}

#[test]
fn a_replacement_killed_between_its_halves_is_finished() {
    let lab = Lab::new();
    lab.apply(&only(bridge("vmbr1")));
    // The look that the creation begins with follows the one that ends the deletion.
    for earlier in 1..5 {
        let name = format!("vmbr{}", earlier + 1);
        let look = When::request("GET", "/nodes/pve1/network").skip(earlier);
        assert!(kill_at(&lab, &only(bridge(&name)), look));
        lab.apply(&only(bridge(&name)));
        assert_eq!((is_staged(&lab), lab.sim.bridges("pve1")), (false, vec!["vmbr0".into(), name]));
    }
}

/// Leaves `stack`'s edits staged, and their intents open.
fn fail_the_reload(lab: &Lab, stack: &Stack) {
    lab.sim.inject(When::request("PUT", "/nodes/pve1/network"), Fault::status(400, "not now"));
    assert_says(lab.try_apply(stack).unwrap_err(), &["not now"]);
    assert!(is_staged(lab));
}

#[test]
fn our_staged_edits_stay_ours_through_a_refresh_and_a_change_of_mind() {
    let lab = Lab::new();
    let ours = only(bridge("vmbr1").ports(["eno2"]));
    fail_the_reload(&lab, &ours);
    let engine = lab.engine(&ours);
    let refresh = iac_core::PlanOptions::new().refresh_only(true);
    block_on(async { engine.apply(engine.plan_with(&refresh).await?).await }).unwrap();
    lab.apply(&ours);

    fail_the_reload(&lab, &stack(|_| {}));
    lab.apply(&ours);
    assert_eq!((is_staged(&lab), lab.sim.bridges("pve1").len()), (false, 2));
}

#[test]
fn a_strangers_edit_on_top_of_a_killed_runs_stops_the_next() {
    let lab = Lab::new();
    fail_the_reload(&lab, &only(bridge("vmbr1")));
    pvesh(&lab.sim, "PUT /nodes/pve1/network/vmbr1", "type=bridge mtu=1300");
    assert_says(lab.refusal(&only(bridge("vmbr1"))), &["someone else has staged"]);

    pvesh(&lab.sim, "DELETE /nodes/pve1/network", "");
    assert_says(lab.apply(&only(bridge("vmbr1"))), &["1 to add"]);
}

#[test]
fn lost_replies_to_edits_do_not_fail_the_run() {
    let lab = Lab::new();
    let lost = lab.sim.inject(When::request("POST", "/**").always(), Fault::lose_reply());
    lab.apply(&site("dmz"));
    assert_eq!((lost.hits(), lab.sim.sdn_commits()), (6, 1));
}

#[test]
fn a_failed_reload_holds_guests_back_and_is_tried_again() {
    let lab = Lab::new();
    let failure = Fault::fail_task("command 'ifreload -a' failed: exit code 1", &[]);
    lab.sim.inject(When::request("PUT", "/nodes/pve1/network"), failure);
    assert_says(lab.try_apply(&interfaces()).unwrap_err(), &["network of pve1", "ifreload"]);
    assert_eq!((lab.sim.vms(), reloads(&lab)[1]), (vec![], 0));
    lab.apply(&interfaces());
}

#[test]
fn a_zone_that_fails_on_a_node_fails_the_run() {
    let lab = Lab::new();
    let down = stack(|s| {
        let trunk = s.resource("trunk", bridge("vmbr1").autostart(false));
        let zone = SdnZoneVlan::builder().name("tagged").nodes(["pve1"]).bridge(trunk.name());
        let zone = s.resource("tagged", zone);
        s.resource("dmz", SdnVnet::builder().name("dmz").zone(zone.name()).tag(40));
    });
    assert_says(
        lab.try_apply(&down).unwrap_err(),
        &["\"tagged\" has not come into effect on pve1"],
    );
}

#[test]
fn someone_elses_lock_on_the_sdn_is_explained_and_left() {
    let lab = Lab::new();
    pvesh(&lab.sim, "POST /cluster/sdn/lock", "");
    assert_says(lab.try_apply(&zone()).unwrap_err(), &["Someone else holds the lock"]);
    assert!(lab.sim.sdn_is_locked() && lab.state().addresses().is_empty());
}

#[test]
fn editing_the_management_bridge_keeps_its_address() {
    let lab = Lab::new();
    let read = || pvesh(&lab.sim, "GET /nodes/pve1/network/vmbr0", "");
    let before = read();
    lab.apply(&stack(|s| {
        s.import(&s.resource("main", bridge("vmbr0").vlan_aware(true)), "pve1:vmbr0")
    }));
    for key in ["cidr", "gateway", "method", "bridge_ports"] {
        assert!(before[key].is_string() && read()[key] == before[key], "{key}");
    }
    assert_says(lab.plan(&stack(|_| {})), &["default route of pve1"]);
}

#[test]
fn a_gateway_that_cannot_reach_its_new_bridge_stays_on_the_old() {
    let moved = |mtu: u16| {
        stack(move |s| {
            let old = s.resource("old", bridge("vmbr0"));
            let new = bridge("vmbr1").ports(["eno2"]).address("192.0.2.99/24").gateway("192.0.2.1");
            s.depends_on(&old).resource("new", new.mtu(mtu));
        })
    };
    let lab = Lab::new();
    lab.apply(&stack(|s| {
        s.import(&s.resource("old", bridge("vmbr0").gateway("192.0.2.1")), "pve1:vmbr0")
    }));
    assert_says(lab.plan(&moved(9000)), &["carries the default route of pve1"]);
    let error = lab.try_apply(&moved(9000)).unwrap_err();
    assert_says(error, &["mtu 1500 is lower", "staged but not in effect"]);
    assert_eq!(reloads(&lab), [0, 0, 0]);

    lab.apply(&moved(1500));
    assert_eq!((reloads(&lab), is_staged(&lab)), ([1, 0, 0], false));
}

#[test]
fn half_a_replacement_is_not_put_into_effect() {
    let on_eno2 = |name: &str, mtu: u16| only(bridge(name).ports(["eno2"]).mtu(mtu));
    for (next, name) in [(on_eno2("vmbr2", 1500), "vmbr2"), (on_eno2("vmbr1", 1500), "vmbr1")] {
        let lab = Lab::new();
        lab.apply(&on_eno2("vmbr1", 1500));
        lab.try_apply(&on_eno2("vmbr2", 9000)).unwrap_err();
        assert_eq!(lab.sim.bridges("pve1"), ["vmbr0", "vmbr1"]);
        lab.apply(&next);
        assert_eq!(
            (lab.sim.bridges("pve1"), is_staged(&lab)),
            (vec!["vmbr0".into(), name.into()], false)
        );
    }
}

#[test]
fn deleting_a_network_names_the_guests_that_stay_on_it() {
    let lab = Lab::new();
    lab.apply(&stack(|s| {
        let zone = s.resource("lab", SdnZoneSimple::builder().name("lab"));
        s.resource("apps", SdnVnet::builder().name("apps").zone(zone.name()));
        s.resource("web", bare().nic(Nic::bridge(s.resource("own", bridge("vmbr1")).name())));
    }));
    lab.sim.create_vm("pve1", 200, &[("net0", "virtio,bridge=vmbr1")]).unwrap();
    lab.sim.create_vm("pve2", 201, &[("net1", "virtio,bridge=apps")]).unwrap();
    lab.sim.create_vm("pve2", 202, &[("net0", "virtio,bridge=vmbr1")]).unwrap();
    let plan = lab.plan(&stack(|_| {})).to_string();
    let mut named: Vec<_> =
        plan.lines().filter_map(|it| Some(it.split_once("cut off: ")?.1)).collect();
    named.sort_unstable();
    assert_eq!(named, ["200", "201"], "{plan}");
}
