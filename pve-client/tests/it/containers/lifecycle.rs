//! The suite that every resource passes.

use iac_core::prelude::*;
use iac_core::testing::Lifecycle;
use pve_client::{ContainerNic, ContainerOption, Features};

use super::*;
use crate::admin::provider;

#[test]
fn a_container() -> Result<()> {
    let lab = lab();
    let first = || {
        container().description("Made\nby us").password("made-up").mount_point(volume("/srv", 1))
    };
    let tuned = move || {
        let nic = ContainerNic::bridge("vmbr0").vlan(20).ipv4("192.0.2.5/24").gateway("192.0.2.1");
        (first().name("www").cores(2).memory(GiB(1)).tags(["Web"]).start_order(2).nic(nic))
            .features(Features::builder().nesting(true))
            .dns_servers(["192.0.2.53"])
            .option(ContainerOption::new("timezone", "Europe/Vienna"))
    };
    Lifecycle::new(provider(&lab), move |()| first())
        .update(move |()| tuned())
        .update(move |()| tuned().node("pve2"))
        .update(move |()| tuned().node("pve2").datastore("fast-ssd"))
        .one_way_update(move |()| {
            tuned().node("pve2").disk_size(GiB(6)).mount_point(volume("/opt", 2))
        })
        .replace(|()| container().unprivileged(false))
        .run()?;
    assert!(lab.sim.containers().is_empty());
    assert!(lab.sim.all_volumes().iter().all(|volume| volume.volid == ARCHIVE));
    Ok(())
}

#[test]
fn a_clone_on_any_node() -> Result<()> {
    let lab = lab();
    add_template(&lab);
    // A half-made clone would inherit it, and then refuse to be destroyed.
    lab.sim.delete_option(9100, "protection").unwrap();
    Lifecycle::new(provider(&lab), |()| {
        clone().spread("web").cores(1).mount_point(volume("/opt", 1))
    })
    .update(|()| clone().spread("web").cores(4).mount_point(volume("/opt", 1)).started(false))
    .run()
}

#[test]
fn a_template_without_a_nic() -> Result<()> {
    let lab = lab();
    let template = |name: &str| anywhere().name(name).template(true);
    Lifecycle::new(provider(&lab), move |()| template("a"))
        .one_way_update(move |()| template("b"))
        .replace(move |()| template("b").template(false))
        .run()
}
