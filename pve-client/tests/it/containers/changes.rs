//! Changes to a container that exists.

use iac_core::prelude::*;
use iac_sim::{Fault, When};
use pve_client::{Features, HaResource};

use super::*;
use crate::resources::lab::*;

fn nesting() -> ContainerBuilder {
    container().features(Features::builder().nesting(true))
}

#[test]
fn live_changes_restart_nothing_and_keep_the_mac() {
    let lab = lab();
    lab.apply(&only(container()));
    let before = present(&lab);
    let nic = ContainerNic::bridge("vmbr0").vlan(7).ipv4("192.0.2.5/24");
    let larger = anywhere()
        .nic(nic)
        .cores(4)
        .memory(GiB(2))
        .disk_size(GiB(9))
        .mount_point(volume("/srv", 1));
    assert!(!lab.apply(&only(larger)).contains("restart"));
    let after = present(&lab);
    assert_eq!(
        (after.starts, after.property("net0", "hwaddr")),
        (1, before.property("net0", "hwaddr"))
    );

    lab.apply(&only(container().mount_point(volume("/srv", 1))));
    let reset = present(&lab);
    assert_eq!(
        (reset.option("cores"), reset.option("memory"), reset.property("net0", "tag")),
        (None, Some("512"), None)
    );
    assert_eq!((reset.starts, reset.property("rootfs", "size").as_deref()), (1, Some("9G")));
}

#[test]
fn a_restart_is_shown_and_happens_once() {
    let lab = lab();
    lab.apply(&only(container()));
    assert_says(
        lab.apply(&only(nesting().dns_domain("lab.example").datastore("fast-ssd"))),
        &["restart"],
    );
    let after = present(&lab);
    assert!(after.running && after.starts == 2 && after.pending.is_empty(), "{after:?}");
    assert_says(after.option("rootfs").unwrap(), &["fast-ssd:"]);
    assert_eq!(after.option("unused0"), None);
}

#[test]
fn a_forbidden_restart_waits_until_it_is_allowed() {
    let lab = lab();
    lab.apply(&only(container()));
    let waiting = only(nesting().allow_restart(false));
    assert_says(lab.apply(&waiting), &["waits for a reboot"]);
    assert_says(lab.plan(&waiting), &["waiting for a reboot", "features"]);
    assert_says(
        lab.refusal(&only(nesting().allow_restart(false).node("pve2"))),
        &["only while it is stopped"],
    );
    assert_eq!((present(&lab).starts, present(&lab).option("features")), (1, None));

    assert_says(lab.apply(&only(nesting())), &["restart"]);
    assert_eq!((present(&lab).starts, present(&lab).option("features")), (2, Some("nesting=1")));
}

#[test]
fn a_refused_change_does_not_leave_the_container_stopped() {
    let lab = lab();
    lab.apply(&only(container()));
    lab.sim.inject(When::request("PUT", "/nodes/*/lxc/*/config"), Fault::status(400, "no"));
    lab.try_apply(&only(nesting())).unwrap_err();
    assert!(present(&lab).running);
}

#[test]
fn removing_one_mount_point_keeps_its_data_and_shifts_no_other() {
    let lab = lab();
    lab.apply(&only(container().mount_point(volume("/a", 1)).mount_point(volume("/b", 2))));
    let before = present(&lab);
    assert_says(
        lab.apply(&only(container().mount_point(volume("/b", 2)))),
        &["its data stays", "restart"],
    );
    let after = present(&lab);
    assert_eq!((after.option("mp0"), after.option("mp1")), (None, before.option("mp1")));
    assert!(before.option("mp0").unwrap().starts_with(after.option("unused0").unwrap()));
}

#[test]
fn a_removal_that_is_still_pending_is_taken_back_with_its_data() {
    let lab = lab();
    let mounted = only(container().mount_point(volume("/a", 1)));
    lab.apply(&mounted);
    let before = present(&lab);
    lab.apply(&only(container().allow_restart(false)));
    lab.apply(&mounted);
    assert_eq!(present(&lab).config, before.config);
    assert!(present(&lab).pending.is_empty());
}

#[test]
fn what_was_added_by_hand_is_kept_and_what_was_changed_is_mended() {
    let lab = lab();
    lab.apply(&only(container().cores(2)));
    let vmid = present(&lab).vmid;
    let nic = format!("{},rate=10", present(&lab).option("net0").unwrap());
    for (key, value) in [("net0", nic.as_str()), ("net1", "name=eth1,bridge=vmbr0"), ("cores", "8")]
    {
        lab.sim.set_option(vmid, key, value).unwrap();
    }
    lab.sim.stop_vm(vmid).unwrap();
    lab.apply(&only(anywhere().cores(2).nic(ContainerNic::bridge("vmbr0").vlan(5))));
    let after = present(&lab);
    assert!(after.running && after.option("net1").is_some() && after.option("cores") == Some("2"));
    assert_says(after.option("net0").unwrap(), &["rate=10", "tag=5"]);
}

#[test]
fn protection_is_lifted_before_and_set_after_a_change_of_mount_points() {
    let lab = lab();
    lab.apply(&only(container().protection(true)));
    let mounted = || container().mount_point(volume("/a", 1));
    assert_says(lab.refusal(&only(mounted().protection(true))), &["protected container"]);
    lab.apply(&only(mounted().protection(false)));
    lab.apply(&only(mounted().mount_point(volume("/b", 1)).protection(true)));
    assert_eq!(present(&lab).option("protection"), Some("1"));
}

#[test]
fn a_container_under_ha_is_restarted_migrated_and_destroyed() {
    let lab = lab();
    let managed = |declared: ContainerBuilder| {
        stack(move |s| {
            let web = s.resource("web", declared.clone().datastore("fast-ssd"));
            s.resource("web", HaResource::container(web.vm_id()));
        })
    };
    lab.apply(&managed(container()));
    lab.apply(&managed(nesting().node("pve2")));
    let moved = present(&lab);
    assert!(moved.running && moved.node == "pve2" && moved.pending.is_empty(), "{moved:?}");

    lab.sim.move_vm(moved.vmid, "pve3").unwrap();
    lab.apply(&managed(nesting().node("pve2").nodes(["pve2", "pve3"])));
    assert_eq!(present(&lab).node, "pve3");
    lab.try_destroy().unwrap();
    assert!(lab.sim.containers().is_empty());
}
