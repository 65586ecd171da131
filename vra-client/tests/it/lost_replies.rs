//! Whichever call loses its reply, or ends the run, nothing is made twice and nothing is lost.

use futures_util::future::join_all;
use iac_core::prelude::*;
use iac_sim::vra::Config;
use iac_sim::{Fault, When};
use serde_json::json;
use vra_client::Project;

use crate::lab::{Lab, Origin, Stack, post};
use crate::{catalog, git};

fn census(lab: &Lab) -> [usize; 8] {
    [
        lab.projects().len(),
        lab.blueprints().len(),
        lab.blueprints().iter().map(|blueprint| blueprint.versions.len()).sum(),
        lab.catalog_sources().len(),
        lab.sharing_ids().len(),
        lab.content_sources().len(),
        lab.deployments().len(),
        lab.requests().len(),
    ]
}

/// Applies `stack` once for each of its writes, with that write's reply lost. With `blind`, every
/// later call of that run fails too, as if the run had been killed.
async fn survives<S: Stack>(config: Config, blind: bool, prepare: impl Fn(&Lab) -> S) {
    let reference = Lab::start(config.clone());
    let stack = prepare(&reference);
    let untouched = census(&reference);
    reference.apply(stack).await;
    let (writes, expected) = (reference.writes(), census(&reference));
    assert!(!writes.is_empty());
    assert_ne!(expected, untouched);

    let patterns: Vec<String> = writes.iter().map(|write| pattern(write)).collect();
    join_all(patterns.iter().enumerate().map(async |(index, write)| {
        let lab = Lab::unlogged(config.clone());
        let stack = prepare(&lab);
        let (method, path) = write.split_once(' ').unwrap();
        let earlier = patterns[..index].iter().filter(|other| *other == write).count();
        let selected = || When::request(method, path).skip(earlier as u64);
        let lost = lab.inject(selected(), Fault::lose_reply());
        let (sim, (outages, outage)) =
            (std::sync::Arc::downgrade(&lab.sim), std::sync::mpsc::channel());
        if blind {
            lab.before_request(selected(), move |_| {
                let sim = sim.upgrade().unwrap();
                outages.send(sim.inject(When::any().always(), Fault::lose_request())).unwrap();
            });
        }
        let engine = lab.engine(stack.clone());
        let _ = engine.apply(engine.plan().await.unwrap()).await;
        assert_eq!(lost.hits(), 1, "{write}");
        outage.try_iter().for_each(|outage| outage.cancel());

        lab.apply(stack).await;
        assert_eq!(census(&lab), expected, "{write}");
        let described = format!("{:?}", (lab.projects(), lab.blueprints(), lab.deployments()));
        assert!(!described.contains("[iac:"), "{write}: {described}");
    }))
    .await;
}

/// `write` with a star for each id, since those differ between tenants.
fn pattern(write: &str) -> String {
    let is_id = |part: &str| part.len() == 36 && part.matches('-').count() == 4;
    Vec::from_iter(write.split('/').map(|part| if is_id(part) { "*" } else { part })).join("/")
}

with_and_without_quirks!(in_the_catalog, in_a_deployment, in_git, in_an_update_and_a_deletion);

async fn in_the_catalog(config: Config) {
    survives(config.clone(), false, |_| catalog::published("1", true)).await;
    survives(config.clone(), true, |_| catalog::published("1", true)).await;
    survives(config, true, |_| catalog::published("1", false)).await;
}

async fn in_a_deployment(config: Config) {
    for blind in [false, true] {
        survives(config.clone(), blind, |_| Origin::Blueprint.stack(json!({"vmCount": 2}))).await;
    }
}

async fn in_git(config: Config) {
    let prepare = |lab: &Lab| {
        git::commit(lab, "main", "web", 1);
        git::synced(lab, "main", 1, false)
    };
    survives(config, true, prepare).await;
}

async fn in_an_update_and_a_deletion(config: Config) {
    for origin in Origin::ALL {
        let lab = Lab::start(config.clone());
        lab.apply(origin.stack(json!({"vmCount": 1}))).await;
        let engine = lab.engine(origin.stack(json!({"vmCount": 2})));
        let plan = engine.plan().await.unwrap();
        let update = lab.inject(origin.update(), Fault::lose_reply());
        engine.apply(plan).await.unwrap();
        assert_eq!(lab.machine_ids().len(), 2);

        let deletion = When::request("DELETE", "/deployment/api/deployments/*");
        let deletion = lab.inject(deletion, Fault::status_after_acting(504, ""));
        lab.destroy().await;
        assert_eq!((update.hits(), deletion.hits()), (1, 1));
        assert_eq!(lab.request_names(), ["Create", "Update", "Delete"]);
    }
}

#[tokio::test]
async fn somebody_elses_object_of_the_same_name_is_not_adopted() {
    let lab = Lab::unlogged(Config::default());
    let creation = || post("/iaas/api/projects");
    lab.before_request(creation(), |sim| drop(sim.create_project("shop").unwrap()));
    lab.inject(creation(), Fault::lose_request());
    lab.apply_error(|s: &Scope| drop(s.resource("shop", Project::builder().name("shop")))).await;
    assert!(lab.state().await.addresses().is_empty());
}

#[tokio::test]
async fn nor_is_somebody_elses_deployment() {
    join_all(Origin::ALL.map(async |origin| {
        let lab = Lab::unlogged(Config::default());
        lab.before_request(origin.creation(), |sim| {
            sim.deploy_catalog_item("platform", "linux-vm", "web", json!({"vmCount": 3})).unwrap();
        });
        lab.inject(origin.creation(), Fault::lose_request());
        let stack = origin.stack(json!({"vmCount": 1}));
        lab.apply_error(stack.clone()).await;
        assert_holds!(lab.plan_error(stack).await, "\"web\" exists already");
        assert_eq!(lab.machine_ids().len(), 3);
    }))
    .await;
}
