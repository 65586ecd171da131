//! Containers that start as copies.

use std::time::Duration;

use iac_sim::{Fault, When};

use super::*;
use crate::resources::lab::*;

#[test]
fn a_clone_inherits_what_it_does_not_declare() {
    let lab = lab();
    add_template(&lab);
    let declared =
        Container::builder().name("web").clone_of(9100).node("pve2").datastore("fast-ssd");
    lab.apply(&only(
        declared.mount_point(MountPoint::at("/srv").size(GiB(3))).mount_point(volume("/opt", 1)),
    ));
    let made = present(&lab);
    assert_eq!((made.node.as_str(), made.running, made.template), ("pve2", true, false));
    assert_eq!((made.option("protection"), made.option("description")), (Some("1"), None));
    assert_says(made.option("rootfs").unwrap(), &["fast-ssd:"]);
    assert_says(made.option("mp0").unwrap(), &["local-lvm:", "size=3G"]);
    assert_says(made.option("mp1").unwrap(), &["mp=/opt"]);
    assert_says(made.option("net0").unwrap(), &["ip=dhcp"]);
}

#[test]
fn clones_of_a_template_in_the_same_stack_take_turns() {
    let lab = lab_with(pve::Config::default().task_time(Duration::from_millis(10)));
    lab.apply(&stack(|s| {
        let golden = s.resource("golden", container().name("golden").template(true));
        s.for_each(
            "web",
            [("a", true), ("b", true), ("c", false), ("d", false)],
            |name, linked| {
                Container::builder().name(name).clone_of(golden.vm_id()).linked_clone(linked)
            },
        );
    }));
    assert_eq!(lab.sim.containers().iter().filter(|it| it.running).count(), 4);
    assert!(!lab.progress().contains("trying again"), "{}", lab.progress());
    lab.try_destroy().unwrap();
    assert!(lab.sim.containers().is_empty());
}

#[test]
fn a_clone_that_was_left_unfinished_is_completed() {
    let lab = lab();
    add_template(&lab);
    lab.sim.inject(When::request("PUT", "/nodes/*/lxc/*/resize"), Fault::status(400, "no"));
    let declared = only(clone().disk_size(GiB(5)).cores(3));
    assert_says(lab.try_apply(&declared).unwrap_err(), &["is in state"]);
    assert_says(lab.apply(&declared), &["0 to add, 1 to change"]);
    assert_eq!(
        (present(&lab).option("cores"), present(&lab).option("description")),
        (Some("3"), None)
    );
}
