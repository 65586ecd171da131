//! `vra_project`.

use std::collections::BTreeMap;

use iac_core::prelude::*;
use iac_sim::vra::Config;
use serde_json::json;
use vra_client::{Constraint, Principal, Project, Zone};

use crate::lab::{Lab, Stack, WEB};

const ZONE: &str = "5e1c0d6a-2f4b-4c1e-8a77-0c9d3b6e4f21";
const OTHER_ZONE: &str = "77aa0d6a-2f4b-4c1e-8a77-0c9d3b6e4f21";

fn shop(name: &'static str, most: u64) -> impl Stack {
    move |s: &Scope| {
        let project = Project::builder()
            .name(name)
            .description("The shop")
            .administrators(["ada@example.com"])
            .members([
                Principal::group("developers@example.com"),
                Principal::user("bo@example.com"),
            ])
            .zone(Zone::id(ZONE).max_instances(most))
            .network_constraints([Constraint::hard("net:dmz")])
            .custom_properties(BTreeMap::from([("costCenter".to_owned(), "42".to_owned())]))
            .operation_timeout(600)
            .placement_policy("SPREAD")
            .shared_resources(false);
        s.resource("shop", project);
    }
}

with_and_without_quirks!(lifecycle);

pub async fn lifecycle(config: Config) {
    let lab = Lab::start(config);
    lab.apply(shop("shop", 10)).await;
    let created = lab.project("shop").unwrap();
    assert_eq!(created.settings["description"], "The shop");
    assert_eq!(created.settings["zones"][0]["maxNumberInstances"], 10);
    assert_eq!(created.settings["members"][0]["type"], "group");
    assert_eq!(created.settings["constraints"]["network"][0]["expression"], "net:dmz");

    let stack = shop("o'shop", 20);
    lab.apply(stack.clone()).await;
    assert_eq!(lab.project(&created.id).unwrap().name, "o'shop");

    lab.edit_project(&created.id, json!({"name": "o'shop", "members": []})).unwrap();
    assert_eq!(lab.plan(stack.clone()).await.drift()[0].fields()[0].path().to_string(), "members");
    lab.apply(stack).await;
    assert_eq!(lab.project(&created.id).unwrap().settings["members"], created.settings["members"]);

    lab.destroy().await;
    assert!(lab.project(&created.id).is_none());
}

#[tokio::test]
async fn what_others_set_is_kept_and_what_is_dropped_is_reset() {
    let lab = Lab::start(Config::default());
    lab.apply(shop("shop", 10)).await;
    let zones = json!([{"zoneId": ZONE, "maxNumberInstances": 10}, {"zoneId": OTHER_ZONE}]);
    let by_hand =
        json!({"viewers": [{"email": "cy@example.com"}], "zoneAssignmentConfigurations": zones});
    lab.edit_project("shop", by_hand).unwrap();
    lab.assert_settled(shop("shop", 10)).await;

    lab.apply(|s: &Scope| drop(s.resource("shop", Project::builder().name("shop")))).await;
    let settings = lab.project("shop").unwrap().settings;
    assert_eq!(settings["viewers"][0]["email"], "cy@example.com");
    assert_eq!(
        (&settings["zones"][0]["zoneId"], &settings["zones"][1]),
        (&json!(OTHER_ZONE), &json!(null))
    );
    assert!(
        settings["members"][0].is_null() && settings["customProperties"]["costCenter"].is_null()
    );
    assert_eq!(
        (&settings["placementPolicy"], &settings["sharedResources"]),
        (&json!("DEFAULT"), &json!(true))
    );
}

#[tokio::test]
async fn one_deleted_by_hand_is_made_again() {
    let lab = Lab::start(Config::default());
    let stack = |s: &Scope| drop(s.resource("shop", Project::builder().name("shop")));
    lab.apply(stack).await;
    lab.delete_project("shop").unwrap();
    assert_holds!(lab.apply(stack).await, "1 to add");
}

#[tokio::test]
async fn one_in_use_keeps_its_zones() {
    let lab = Lab::start(Config::default());
    lab.apply(shop("shop", 10)).await;
    lab.create_blueprint("shop", "theirs", WEB).unwrap();
    lab.deploy_blueprint("shop", "theirs", None, "theirs", json!({"vmCount": 1})).unwrap();
    assert_holds!(lab.apply_error(|_: &Scope| {}).await, "409");
    lab.assert_settled(shop("shop", 10)).await;
}

#[tokio::test]
async fn mistakes_fail_the_plan() {
    let lab = Lab::start(Config::default());
    let error = lab
        .plan_error(|s: &Scope| {
            s.resource("taken", Project::builder().name("platform"));
            s.resource("typo", Project::builder().name("a ").placement_policy("SPRED"));
        })
        .await;
    assert_holds!(
        error,
        "\"platform\" exists already",
        "Did you mean \"SPREAD\"",
        "space at an end"
    );
}

#[tokio::test]
async fn what_others_set_after_the_plan_is_kept_too() {
    let lab = Lab::start(Config::default());
    lab.apply(shop("shop", 10)).await;
    let engine = lab.engine(shop("shop", 20));
    let plan = engine.plan().await.unwrap();
    let zones = json!([{"zoneId": ZONE, "maxNumberInstances": 10}, {"zoneId": OTHER_ZONE}]);
    let by_hand =
        json!({"viewers": [{"email": "cy@example.com"}], "zoneAssignmentConfigurations": zones});
    lab.edit_project("shop", by_hand).unwrap();
    engine.apply(plan).await.unwrap();

    let settings = lab.project("shop").unwrap().settings;
    assert_eq!(settings["viewers"][0]["email"], "cy@example.com");
    assert_eq!(settings["zones"][0]["maxNumberInstances"], 20);
    assert_eq!(settings["zones"][1]["zoneId"], OTHER_ZONE);
    lab.assert_settled(shop("shop", 20)).await;
}
