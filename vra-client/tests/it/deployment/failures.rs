//! What goes wrong for people with Terraform, and must not here.

use iac_core::prelude::*;
use iac_sim::vra::{Config, Quirk, Role};
use iac_sim::{Fault, When};
use serde_json::json;
use vra_client::{Deployment, data};

use crate::lab::{ACTIONS, Lab, Origin, Stack, WEB, from_catalog, post, shown};

with_and_without_quirks!(
    a_failed_update_is_not_remembered_as_done,
    a_later_action_does_not_hide_a_failed_update,
    a_failed_creation_is_tracked_and_mended,
    a_failed_deletion_keeps_it_in_state,
    a_new_catalog_version_moves_in_place,
    a_machine_deleted_by_hand_is_drift_and_is_restored,
    unreleasing_a_version_does_not_block_updates,
);

async fn fail_update(lab: &Lab, origin: Origin, stack: impl Stack) {
    let engine = lab.engine(stack);
    let plan = engine.plan().await.unwrap();
    lab.inject(origin.update(), Fault::fail_task("No host has room", &[]));
    assert_holds!(engine.apply(plan).await.unwrap_err(), "No host has room");
}

async fn a_failed_update_is_not_remembered_as_done(config: Config) {
    for origin in Origin::ALL {
        let lab = Lab::start(config.clone());
        let sized = |size: &str| origin.stack(json!({"vmCount": 1, "vmSize": size}));
        lab.apply(sized("small")).await;
        let machines = lab.machine_ids();
        fail_update(&lab, origin, sized("large")).await;

        assert_holds!(shown(&lab.plan(sized("small")).await), "1 to change", "UPDATE_FAILED");
        assert_holds!(
            lab.apply(sized("large")).await,
            "No host has room",
            "\"small\" -> \"large\""
        );
        assert_eq!((lab.input("vmSize"), lab.machine_ids()), (json!("large"), machines));
    }
}

pub async fn a_later_action_does_not_hide_a_failed_update(config: Config) {
    let lab = Lab::start(config);
    let sized = |size: &str| Origin::Catalog.stack(json!({"vmSize": size}));
    lab.apply(sized("small")).await;
    fail_update(&lab, Origin::Catalog, sized("large")).await;
    lab.run_action("web", "Deployment.PowerOff", json!({})).unwrap();
    assert_holds!(lab.apply(sized("large")).await, "No host has room", "\"small\" -> \"large\"");
    assert_eq!(lab.input("vmSize"), "large");
}

async fn a_failed_creation_is_tracked_and_mended(config: Config) {
    for origin in Origin::ALL {
        let lab = Lab::start(config.clone());
        let stack = origin.stack(json!({"vmCount": 2}));
        lab.inject(origin.creation(), Fault::fail_task("No address is free", &[]));
        assert_holds!(lab.apply_error(stack.clone()).await, "No address is free", "is in state");

        assert_holds!(lab.apply(stack).await, "CREATE_FAILED", "No address is free");
        assert_eq!((lab.deployments().len(), lab.machine_ids().len()), (1, 2));
        assert_eq!(lab.deployment("web").unwrap().description, None);
    }
}

async fn a_failed_deletion_keeps_it_in_state(config: Config) {
    let lab = Lab::start(config);
    lab.apply(Origin::Catalog.stack(json!({}))).await;
    let deletion = When::request("DELETE", "/deployment/api/deployments/*");
    lab.inject(deletion, Fault::fail_task("vCenter does not answer", &[]));
    assert_holds!(lab.apply_error(|_: &Scope| {}).await, "vCenter does not answer");
    assert_eq!(lab.state().await.addresses().len(), 1);
    lab.destroy().await;
    assert!(lab.deployments().is_empty());
}

fn at_version(version: &'static str, size: &'static str, allow_replace: bool) -> impl Stack {
    move |s: &Scope| {
        let web = from_catalog(s).catalog_item_version(version).input("vmSize", size);
        s.resource("web", web.allow_replace(allow_replace));
    }
}

async fn a_new_catalog_version_moves_in_place(config: Config) {
    let lab = Lab::start(config);
    lab.set_quirk(Quirk::CatalogDeploymentsPinned, false);
    lab.apply(at_version("1", "small", false)).await;
    let machines = lab.machine_ids();
    lab.create_version("linux-vm", "2", true).unwrap();
    assert_holds!(lab.apply(at_version("2", "small", true)).await, "1 to change, 0 to destroy");
    lab.apply(at_version("2", "large", true)).await;
    assert_eq!(lab.deployment("web").unwrap().blueprint_version.as_deref(), Some("2"));
    assert_eq!(lab.machine_ids(), machines);
}

#[tokio::test]
async fn going_back_after_a_failed_move_does_not_apply_what_was_attempted() {
    for (item, version) in [("linux-vm", "2"), ("other", "1")] {
        let lab = Lab::start(Config::default());
        lab.create_version("linux-vm", "2", true).unwrap();
        lab.create_blueprint("platform", "other", WEB).unwrap();
        lab.create_version("other", "1", true).unwrap();
        lab.share_blueprints("platform", "platform").unwrap();
        let of = |item: &'static str, version: &'static str| {
            move |s: &Scope| {
                let item = s.data("item", data::CatalogItem::named(item)).id();
                let web = from_catalog(s).catalog_item_id(item).catalog_item_version(version);
                s.resource("web", web.input("vmCount", 1));
            }
        };
        let made_from = || lab.deployment("web").map(|it| (it.blueprint_id, it.blueprint_version));
        lab.apply(of("linux-vm", "1")).await;
        let (before, machines) = (made_from(), lab.machine_ids());
        fail_update(&lab, Origin::Blueprint, of(item, version)).await;
        assert_ne!(made_from(), before);

        lab.apply(of("linux-vm", "1")).await;
        assert_eq!((made_from(), lab.machine_ids()), (before, machines));
    }
}

#[tokio::test]
async fn where_it_cannot_move_replacing_it_needs_consent() {
    let pinned = Config::default().quirk(Quirk::CatalogDeploymentsPinned);
    for config in [pinned, Config::default().roles([Role::BrokerUser])] {
        let lab = Lab::start(config);
        lab.apply(at_version("1", "small", false)).await;
        let old = lab.deployment("web").unwrap();
        lab.create_version("linux-vm", "2", true).unwrap();

        let error = lab.plan_error(at_version("2", "small", false)).await;
        assert_holds!(
            error,
            "cannot move",
            old.machines()[0].text("resourceName").unwrap(),
            "allow_replace(true)"
        );
        assert_holds!(lab.apply(at_version("2", "small", true)).await, "must be replaced");
        assert!(lab.deployment(&old.id).is_none());
        assert_eq!(lab.deployment("web").unwrap().catalog_item_version.unwrap(), "2");
    }
}

async fn a_machine_deleted_by_hand_is_drift_and_is_restored(config: Config) {
    for stays_listed in [false, true] {
        let lab = Lab::start(config.clone());
        let stack = |s: &Scope| {
            drop(s.prevent_destroy().resource("web", from_catalog(s).input("vmCount", 10)))
        };
        lab.apply(stack).await;
        let mut machines = lab.deployment("web").unwrap().machines();
        let lost = machines.remove(3);
        match stays_listed {
            true => lab.lose_machine("web", &lost.id).unwrap(),
            false => lab.delete_machine("web", &lost.id).unwrap(),
        }
        // An apply that leaves it gone must not make the next one forget it.
        let tolerant = move |s: &Scope| stack(&s.ignore_changes(Deployment::MISSING_MACHINES));
        let engine = lab.engine(tolerant);
        assert_eq!(engine.apply(engine.plan().await.unwrap()).await.unwrap().summary().change, 0);

        assert_holds!(
            lab.apply(stack).await,
            "missing_machines",
            lost.text("resourceName").unwrap()
        );
        let ids = lab.machine_ids();
        assert!(ids.len() == 10 && machines.iter().all(|kept| ids.contains(&kept.id)));
        assert!(!ids.contains(&lost.id));
    }
}

#[tokio::test]
async fn restoring_one_of_several_namesakes_destroys_nothing() {
    let config = Config::default().quirk(Quirk::InstancesShareName);
    a_machine_deleted_by_hand_is_drift_and_is_restored(config).await;
}

#[tokio::test]
async fn a_lost_machine_shows_as_drift_until_anybody_restores_it() {
    let lab = Lab::start(Config::default());
    let stack = |s: &Scope| drop(s.resource("web", from_catalog(s).input("vmCount", 2)));
    lab.apply(stack).await;
    lab.delete_machine("web", "vm[1]").unwrap();
    assert!(lab.plan(stack).await.drift()[0].fields()[0].path().is(Deployment::MISSING_MACHINES));
    lab.set_inputs("web", json!({})).unwrap();
    lab.assert_settled(stack).await;
}

#[tokio::test]
async fn a_refused_update_shows_the_servers_explanation() {
    let lab = Lab::start(Config::default());
    let sized = |size: &str| Origin::Catalog.stack(json!({"vmSize": size}));
    lab.apply(sized("small")).await;
    assert_holds!(
        lab.plan_error(sized("c")).await,
        "vmSize is \"c\"",
        "\"micro\", \"small\", \"medium\", \"large\""
    );

    lab.inject(post(ACTIONS), Fault::status(400, "The quota allows no large machine"));
    assert_holds!(lab.apply_error(sized("large")).await, "The quota allows no large machine");
    lab.assert_settled(sized("small")).await;
}

async fn unreleasing_a_version_does_not_block_updates(config: Config) {
    let lab = Lab::start(config);
    lab.apply(at_version("1", "small", false)).await;
    lab.create_version("linux-vm", "2", true).unwrap();
    lab.set_released("linux-vm", "1", false).unwrap();
    lab.assert_settled(at_version("1", "small", false)).await;
    assert_holds!(lab.plan_error(at_version("1", "huge", false)).await, "not one of its choices");
    lab.apply(at_version("1", "large", false)).await;
    assert_eq!(lab.input("vmSize"), "large");
}

#[tokio::test]
async fn an_upgrade_to_float_bounds_changes_nothing() {
    let lab = Lab::start(Config::default());
    lab.apply(Origin::Catalog.stack(json!({"vmCount": 2}))).await;
    lab.set_quirk(Quirk::FloatBounds, true);
    lab.assert_settled(Origin::Catalog.stack(json!({"vmCount": 2.0}))).await;
    assert_holds!(
        lab.plan_error(Origin::Catalog.stack(json!({"vmCount": 11}))).await,
        "at most 10\n"
    );
}
