//! Approvals, long waits, timeouts, and other people's requests.

use std::time::Duration;

use futures_util::future::{join, join_all};
use iac_core::prelude::*;
use iac_sim::vra::Config;
use iac_sim::{Fault, When};
use serde_json::json;
use vra_client::{DeploymentId, Vra};

use crate::lab::{Lab, Origin, Stack, from_catalog, post};

with_and_without_quirks!(
    an_approval_is_shown_and_waited_for,
    a_rejected_creation_is_asked_for_anew,
    a_rejected_update_is_offered_again,
    a_timeout_is_picked_up_by_the_next_run,
    a_long_creation_outlives_tokens_and_faults,
    somebody_elses_request_is_waited_for,
);

async fn decide(lab: &Lab, request: &str, approve: bool) {
    lab.reports(&format!("waiting for an approval of the request \"{request}\"")).await;
    let id = lab.waiting_requests().remove(0).id;
    if approve { lab.approve(&id) } else { lab.reject(&id, "Over budget") }.unwrap();
}

async fn an_approval_is_shown_and_waited_for(config: Config) {
    for origin in Origin::ALL {
        let lab = Lab::start(config.clone().task_reads(8));
        lab.require_approval(true);
        join(lab.apply(origin.stack(json!({"vmCount": 1}))), decide(&lab, "Create", true)).await;
        join(lab.apply(origin.stack(json!({"vmCount": 2}))), decide(&lab, "Update", true)).await;
        assert_eq!(lab.machine_ids().len(), 2);
        join(lab.destroy(), decide(&lab, "Delete", true)).await;
        assert_holds!(lab.progress(), "tasks done");
    }
}

async fn a_rejected_creation_is_asked_for_anew(config: Config) {
    for origin in Origin::ALL {
        let lab = Lab::start(config.clone());
        let stack = origin.stack(json!({"vmCount": 1}));
        lab.require_approval(true);
        let (error, ()) = join(lab.apply_error(stack.clone()), decide(&lab, "Create", false)).await;
        assert!(error.contains("Over budget") || error.contains("rejected"), "{error}");

        lab.require_approval(false);
        lab.apply(stack).await;
        assert_eq!(
            (lab.deployments().len(), lab.request_names().pop().unwrap()),
            (1, "Create".into())
        );
    }
}

async fn a_rejected_update_is_offered_again(config: Config) {
    for origin in Origin::ALL {
        let lab = Lab::start(config.clone());
        lab.apply(origin.stack(json!({"vmCount": 1}))).await;
        let stack = origin.stack(json!({"vmCount": 2}));
        lab.require_approval(true);
        let (error, ()) = join(lab.apply_error(stack.clone()), decide(&lab, "Update", false)).await;
        assert_holds!(error, "rejected by an approver: Over budget");
        assert_holds!(lab.plan(stack).await, "vmCount = 1 -> 2");
    }
}

/// Applies `stack` with the selected request held past its timeout, and then again as it ends.
async fn outlast(lab: &Lab, request: When, stack: impl Stack) {
    let declare = stack.clone();
    let hurried = move |s: &Scope| declare(&s.timeouts(Timeouts::all(Duration::from_secs(3))));
    let engine = lab.engine(hurried);
    let plan = engine.plan().await.unwrap();
    let hold = lab.inject(request, Fault::hold_task());
    assert_holds!(engine.apply(plan).await.unwrap_err(), "did not finish", "the next run asks");

    let awaited = format!("request \"{}\"", lab.request_names().pop().unwrap());
    let release = async {
        let is_awaited =
            |line: &str| line.contains(&awaited) && line.contains("an earlier run started");
        while !lab.progress().lines().any(is_awaited) {
            tokio::time::sleep(Duration::from_millis(10)).await;
        }
        hold.cancel();
    };
    let (plan, ()) = join(lab.apply(stack), release).await;
    assert!(!plan.contains("replaced"), "{plan}");
}

async fn a_timeout_is_picked_up_by_the_next_run(config: Config) {
    join_all(Origin::ALL.map(async |origin| {
        let lab = Lab::start(config.clone());
        outlast(&lab, origin.creation(), origin.stack(json!({"vmCount": 1}))).await;
        outlast(&lab, origin.update(), origin.stack(json!({"vmCount": 2, "vmSize": "large"})))
            .await;
        assert_eq!(lab.output("addresses").await.as_object().unwrap().len(), 2);
        assert_eq!(lab.request_names(), ["Create", "Update"]);
    }))
    .await;
}

#[tokio::test]
async fn so_is_a_deletion() {
    let lab = Lab::start(Config::default());
    lab.apply(Origin::Catalog.stack(json!({}))).await;
    let hold = lab.inject(When::request("DELETE", "/deployment/**"), Fault::hold_task());
    let engine = lab.engine(|_: &Scope| {});
    let plan = engine.plan().await.unwrap();
    // Dropping the run in the middle is as near to a kill as one process gets.
    tokio::select! {
        _ = engine.apply(plan) => panic!("the deletion is held"),
        () = lab.reports("the request \"Delete\"") => hold.cancel(),
    }
    lab.destroy().await;
    assert_eq!(lab.request_names(), ["Create", "Delete"]);
}

async fn a_long_creation_outlives_tokens_and_faults(config: Config) {
    let lab = Lab::start(config);
    let hold = lab.inject(Origin::Blueprint.creation(), Fault::hold_task());
    let trouble = async {
        lab.reports("the request \"Create\"").await;
        // Each lasts longer than one call's retries.
        let logins = lab.inject(post("/iaas/api/login").times(7), Fault::lose_request());
        let polls =
            lab.inject(When::request("GET", "/deployment/**").times(7), Fault::status(503, ""));
        lab.expire_sessions();
        while logins.hits() + polls.hits() < 14 {
            tokio::time::sleep(Duration::from_millis(10)).await;
        }
        hold.cancel();
    };
    join(lab.apply(Origin::Blueprint.stack(json!({"vmCount": 1}))), trouble).await;
    assert_eq!(lab.request_names(), ["Create"]);
}

async fn somebody_elses_request_is_waited_for(config: Config) {
    for origin in Origin::ALL {
        let lab = Lab::start(config.clone());
        lab.apply(origin.stack(json!({"vmCount": 1}))).await;
        lab.require_approval(true);
        let id = DeploymentId::new(lab.deployment("web").unwrap().id);
        lab.client().await.change_owner(&id, "ada").await.unwrap();
        lab.require_approval(false);

        join(lab.apply(origin.stack(json!({"vmCount": 2}))), decide(&lab, "Change Owner", true))
            .await;
        assert_eq!(lab.request_names(), ["Create", "Change Owner", "Update"]);
    }
}

#[tokio::test]
async fn addresses_are_waited_for_only_if_the_stack_uses_them() {
    let slow = || Config::default().address_delay(Duration::from_secs(3600));
    let lab = Lab::start(slow());
    lab.apply(|s: &Scope| drop(s.resource("web", from_catalog(s)))).await;
    assert!(!lab.progress().contains("address"));

    let lab = Lab::start(slow());
    let boot = async {
        lab.reports("waiting for the address of vm[0]").await;
        lab.advance_clock(Duration::from_secs(3600));
    };
    join(lab.apply(Origin::Catalog.stack(json!({}))), boot).await;
    assert_eq!(lab.output("addresses").await.as_object().unwrap().len(), 1);

    let lab = Lab::start(slow());
    let vra = Vra::from(lab.config()).address_timeout(Duration::ZERO);
    let engine = lab.engine_with(vra, Origin::Catalog.stack(json!({})));
    engine.apply(engine.plan().await.unwrap()).await.unwrap();
    assert_eq!(lab.output("addresses").await, json!({}));
}

#[tokio::test]
async fn the_run_after_a_kill_waits_for_addresses_too() {
    let lab = Lab::start(Config::default().address_delay(Duration::from_secs(3600)));
    let stack = Origin::Catalog.stack(json!({}));
    let engine = lab.engine(stack.clone());
    let plan = engine.plan().await.unwrap();
    tokio::select! {
        _ = engine.apply(plan) => panic!("the machine has no address"),
        () = lab.reports("waiting for the address") => {}
    }

    let hurried = Vra::from(lab.config()).address_timeout(Duration::ZERO);
    lab.engine_with(hurried, stack.clone()).plan().await.unwrap();
    let boot = async {
        lab.reports("), which an earlier run started").await;
        lab.advance_clock(Duration::from_secs(3600));
    };
    join(lab.apply(stack), boot).await;
    assert_eq!(lab.output("addresses").await.as_object().unwrap().len(), 1);
}
