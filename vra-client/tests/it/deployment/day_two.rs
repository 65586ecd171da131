//! The owner and the lease.

use std::time::{Duration, SystemTime};

use iac_core::prelude::*;
use iac_sim::vra::Config;
use vra_client::Timestamp;

use crate::lab::{Lab, Stack, from_catalog, shown};

const DAY: Duration = Duration::from_secs(24 * 60 * 60);

fn in_days(days: u32) -> Timestamp {
    (SystemTime::now() + DAY * days).try_into().unwrap()
}

fn leased(end: Option<Timestamp>, size: &'static str) -> impl Stack {
    move |s: &Scope| {
        let web = s.resource("web", from_catalog(s).lease_expire_at(end).input("vmSize", size));
        s.output("end", web.lease_expire_at());
    }
}

fn owned(owner: &'static str) -> impl Stack {
    move |s: &Scope| drop(s.resource("web", from_catalog(s).owner(owner).reason("For the shop")))
}

fn days_left(lab: &Lab) -> u64 {
    let end = lab.deployment("web").unwrap().lease_expiry.unwrap();
    end.duration_since(SystemTime::now()).unwrap().as_secs().div_ceil(DAY.as_secs())
}

with_and_without_quirks!(the_owner_is_set_at_creation_and_kept, a_lease_is_seen_and_extended);

async fn the_owner_is_set_at_creation_and_kept(config: Config) {
    let lab = Lab::start(config);
    lab.apply(owned("ada")).await;
    assert_eq!(lab.deployment("web").unwrap().owner, "ada");
    assert!(lab.requests()[0].reason.as_ref().unwrap().starts_with("For the shop"));
    lab.assert_settled(owned("Ada")).await;

    lab.run_action("web", "Deployment.ChangeOwner", serde_json::json!({"New Owner": "bo"}))
        .unwrap();
    assert_holds!(lab.apply(owned("ada")).await, "\"bo\" -> \"ada\"");
    assert_eq!(lab.request_names(), ["Create", "Change Owner", "Change Owner", "Change Owner"]);
}

async fn a_lease_is_seen_and_extended(config: Config) {
    let lab = Lab::start(config.lease(DAY * 30));
    lab.apply(leased(None, "small")).await;
    assert!(lab.output("end").await.is_string());
    assert!(lab.plan(leased(None, "small")).await.warnings().is_empty());

    lab.set_lease_expiry("web", Some(SystemTime::now() + DAY * 5 / 2)).unwrap();
    assert_holds!(
        shown(&lab.plan(leased(None, "small")).await),
        "within 3 days",
        "lease_expire_at"
    );
    lab.set_lease_expiry("web", Some(SystemTime::now() - DAY)).unwrap();
    assert_holds!(shown(&lab.plan(leased(None, "small")).await), "the lease expired");
    assert_holds!(lab.plan_error(leased(None, "large")).await, "If its lease has expired");

    lab.apply(leased(Some(in_days(20)), "large")).await;
    assert_eq!((days_left(&lab), lab.input("vmSize")), (20, "large".into()));
}

#[tokio::test]
async fn a_lease_is_set_at_creation_within_the_policy() {
    let lab = Lab::start(Config::default().lease(DAY * 30));
    lab.apply(leased(Some(in_days(10)), "small")).await;
    assert_eq!(days_left(&lab), 10);
    assert_holds!(
        lab.apply_error(leased(Some(in_days(99)), "small")).await.to_lowercase(),
        "lease"
    );
    assert_eq!(days_left(&lab), 10);
    let past = |s: &Scope| drop(s.resource("web", from_catalog(s).lease_expire_at("2020-01-31")));
    assert_holds!(lab.plan_error(past).await, "2020-01-31T00:00:00Z has passed");
}

#[tokio::test]
async fn an_action_that_a_policy_withholds_fails_the_plan() {
    let lab = Lab::start(Config::default());
    lab.apply(leased(None, "small")).await;
    lab.withhold_actions(&["Deployment.ChangeOwner", "Deployment.Update"]);
    assert_holds!(
        lab.plan_error(owned("ada")).await,
        "Deployment.ChangeOwner",
        "Deployment.Update"
    );
}
