//! Limits on restarts and replacements.

use iac_core::prelude::*;

use crate::harness::*;
use crate::platform::{Fault, Network, ServerBuilder, Volume};

const NAMES: [&str; 5] = ["a", "b", "c", "d", "e"];

fn fleet(at_once: usize, change: fn(ServerBuilder) -> ServerBuilder) -> impl Stack {
    move |s: &Scope| {
        s.rolling(at_once).for_each("web", NAMES, |name, _| change(server(name)));
        Ok(())
    }
}

/// The most objects that were ever between the start of a delete and the end of a create.
fn most_down(site: &Site) -> usize {
    let (mut down, mut most) = (0, 0);
    for entry in &site.cloud.world().log {
        down += usize::from(entry.starts_with("> delete"));
        down -= usize::from(entry.starts_with("< create"));
        most = most.max(down);
    }
    most
}

#[tokio::test(start_paused = true)]
async fn only_restarts_and_replacements_are_held_up() {
    let site = Site::with(fleet(2, |web| web)).await;
    assert_eq!(site.cloud.most_at_once("create"), 5);
    site.apply(fleet(2, |web| web.cores(2))).await;
    assert_eq!(site.cloud.most_at_once("update"), 5);
    site.apply(fleet(2, |web| web.memory(512))).await;
    assert_eq!(site.cloud.most_at_once("update"), 2);
    site.apply(fleet(2, |web| web.image("rocky"))).await;
    assert_eq!((most_down(&site), site.cloud.changes().len()), (2, 10));
    assert_has(site.plan_error(fleet(0, |web| web)).await, &["at least 1"]);
}

#[tokio::test(start_paused = true)]
async fn the_first_failure_stops_every_member_that_has_not_begun() {
    let site = Site::with(fleet(2, |web| web)).await;
    site.cloud.fail("update a", Fault::Refuse);
    let error = site.apply_error(fleet(2, |web| web.memory(512))).await;
    assert_eq!(site.cloud.changes(), ["update a", "update b"]);
    assert_has(error, &["refuses to update a", "3 changes were not made"]);
}

#[tokio::test(start_paused = true)]
async fn another_attempt_takes_no_more_down_until_the_missing_member_is_back() {
    let site = Site::with(fleet(1, |web| web)).await;
    for expected in [&["delete a", "create a"][..], &["create a"]] {
        site.cloud.fail("create a", Fault::Refuse);
        site.apply_error(fleet(1, |web| web.image("rocky"))).await;
        assert_eq!(site.cloud.changes(), expected);
    }
    site.apply(fleet(1, |web| web.image("rocky"))).await;
    site.cloud.assert_order(&["create a", "delete b", "create b", "delete c"]);
}

#[tokio::test(start_paused = true)]
async fn creating_first_goes_through_with_a_dependant_of_all_members() {
    let stack = |image: &'static str| {
        move |s: &Scope| {
            let web = s
                .create_before_destroy()
                .rolling(1)
                .for_each("web", NAMES, |name, _| server(&format!("{name}-{image}")).image(image));
            s.resource("balancer", server("balancer").tags(web.list(|one| one.id())));
            Ok(())
        }
    };
    let site = Site::with(stack("debian")).await;
    site.apply(stack("rocky")).await;
    assert_eq!((site.cloud.most_at_once("create"), site.cloud.most_at_once("delete")), (1, 1));
    site.cloud.assert_order(&["create e-rocky", "update balancer", "delete a-debian"]);
}

#[tokio::test(start_paused = true)]
async fn what_a_member_holds_stays_until_its_turn() {
    let stack = |image: &'static str| {
        move |s: &Scope| {
            let web = s.rolling(1).for_each("web", NAMES, |name, _| server(name).image(image));
            s.for_each("data", &web, |name, web| Volume::builder().name(name).server(web.name()));
            Ok(())
        }
    };
    let site = Site::with(stack("debian")).await;
    site.cloud.fail("create b", Fault::Refuse);
    site.apply_error(stack("rocky")).await;
    assert!(site.cloud.world().volumes.keys().eq(["a", "c", "d", "e"]));
    site.apply(stack("rocky")).await;
}

#[tokio::test(start_paused = true)]
async fn a_batch_is_no_larger_than_the_limit() {
    let stack = |pool: &'static str| {
        move |s: &Scope| {
            s.rolling(2).for_each("data", NAMES, |name, _| Volume::builder().name(name).pool(pool));
            Ok(())
        }
    };
    let site = Site::with(stack("old")).await;
    site.apply(stack("new")).await;
    let mut batches = site.cloud.changes();
    batches.retain(|change| change.starts_with("batch old"));
    assert_eq!(batches, ["batch old of 2", "batch old of 2", "batch old of 1"]);
}

#[tokio::test(start_paused = true)]
async fn a_member_that_frees_a_name_goes_before_the_one_that_takes_it() {
    let stack = |names: [&'static str; 2], image: &'static str| {
        move |s: &Scope| {
            s.rolling(1).count("web", 2, |index| server(names[index]).image(image));
            Ok(())
        }
    };
    let site = Site::with(stack(["a", "b"], "debian")).await;
    site.apply(stack(["b", "c"], "rocky")).await;
    assert_eq!(site.cloud.changes(), ["delete b", "create c", "delete a", "create b"]);
}

#[tokio::test(start_paused = true)]
async fn a_limit_that_cannot_be_kept_fails_the_plan() {
    let stack = |vlan: u16, image: &'static str| {
        move |s: &Scope| {
            let lan = s.resource("lan", Network::builder().name("lan").vlan(vlan));
            s.rolling(1)
                .for_each("web", NAMES, |name, _| server(name).image(image).network(lan.id()));
            Ok(())
        }
    };
    let site = Site::with(stack(1, "debian")).await;
    let error = site.plan_error(stack(2, "rocky")).await;
    assert_has(error, &["`rolling(1)` cannot be kept", "cloud_network.lan", "rolling.rs"]);
}

#[tokio::test(start_paused = true)]
async fn what_exists_only_in_state_takes_no_place() {
    let stack = |image: &'static str| {
        move |s: &Scope| {
            let s = s.rolling(1);
            let ids =
                s.for_each("id", NAMES, |_, _| RandomId::builder().byte_length(2).keepers(image));
            s.for_each("web", &ids, |name, id| server(name).image(image).description(id.hex()));
            Ok(())
        }
    };
    let site = Site::with(stack("debian")).await;
    site.apply(stack("rocky")).await;
    assert_eq!((most_down(&site), site.cloud.changes().len()), (1, 10));
}
