//! What an import takes as declared, and what it compares.

use iac_core::prelude::*;
use iac_core::store::{MemoryStore, Store};
use iac_sim::Fault;
use iac_sim::vra::Config;
use serde_json::json;
use vra_client::*;

use super::take_over;
use crate::lab::{Lab, Origin, Stack, WEB, from_catalog, from_content, platform};

fn importing(
    id: &str,
    declare: impl Fn(&Scope) -> DeploymentBuilder + Clone + Send + Sync + 'static,
) -> impl Stack {
    let id = id.to_owned();
    move |s: &Scope| s.import(&s.resource("web", declare(s)), &id)
}

fn by_blueprint(s: &Scope) -> DeploymentBuilder {
    let blueprint = s.data("linux", data::Blueprint::named("linux-vm"));
    Deployment::builder().name("web").project_id(platform(s)).blueprint_id(blueprint.id())
}

with_and_without_quirks!(a_deployment_matches_under_every_spelling_of_its_source_and_inputs);

async fn a_deployment_matches_under_every_spelling_of_its_source_and_inputs(config: Config) {
    let spellings: [fn(&Scope) -> DeploymentBuilder; 4] = [
        from_catalog,
        |s| {
            from_catalog(s)
                .catalog_item_version("1")
                .inputs(json!({"vmCount": 2.0, "vmSize": null}))
        },
        |s| by_blueprint(s).input("vmCount", 2).input("vmSize", "small").reason("Because"),
        |s| by_blueprint(s).blueprint_version("1").secret_input("vmCount", 2),
    ];
    for is_from_catalog in [true, false] {
        let (mut lab, inputs) = (Lab::start(config.clone()), json!({"vmCount": 2}));
        let id = match is_from_catalog {
            true => lab.deploy_catalog_item("platform", "linux-vm", "web", inputs),
            false => lab.deploy_blueprint("platform", "linux-vm", Some("1"), "web", inputs),
        };
        let id = id.unwrap().to_uppercase();
        for declare in spellings {
            lab.store = MemoryStore::new();
            assert_eq!(take_over(&lab, importing(&id, declare)).await.summary().import, 1);
        }
    }
}

#[tokio::test]
async fn an_input_that_differs_is_updated_and_one_that_is_not_declared_is_kept() {
    let lab = Lab::start(Config::default());
    let inputs = json!({"vmCount": 1, "vmSize": "large"});
    let id = lab.deploy_catalog_item("platform", "linux-vm", "web", inputs).unwrap();
    let before = lab.machine_ids();
    let plan = lab.apply(importing(&id, |s| from_catalog(s).inputs(json!({"vmCount": 2})))).await;
    assert_holds!(plan, "1 to import, 0 to add, 1 to change");
    assert_eq!(
        (lab.input("vmSize"), &lab.machine_ids()[..1], lab.machine_ids().len()),
        (json!("large"), &before[..], 2)
    );
}

#[tokio::test]
async fn a_version_that_is_no_longer_released_is_no_obstacle() {
    let lab = Lab::start(Config::default());
    let id = lab.deploy_catalog_item("platform", "linux-vm", "web", json!({})).unwrap();
    lab.create_version("linux-vm", "2", true).unwrap();
    lab.set_released("linux-vm", "1", false).unwrap();
    take_over(&lab, importing(&id, |s| from_catalog(s).catalog_item_version("1"))).await;
}

#[tokio::test]
async fn a_failed_update_is_not_imported_as_done() {
    let mut lab = Lab::start(Config::default());
    let stack = |size| Origin::Catalog.stack(json!({ "vmSize": size }));
    lab.apply(stack("small")).await;
    lab.inject(Origin::Catalog.update(), Fault::fail_task("No room", &[]));
    lab.apply_error(stack("large")).await;
    lab.store = MemoryStore::new();
    let stack =
        importing(&lab.deployment("web").unwrap().id, |s| from_catalog(s).input("vmSize", "large"));
    assert_holds!(lab.apply(stack).await, "1 to change", "No room");
}

#[tokio::test]
async fn secret_inputs_are_compared_where_they_can_be_and_are_never_stored() {
    let declare = |extra: &'static str| {
        move |s: &Scope| {
            let inputs =
                "inputs:\n  word: { type: string, encrypted: true }\n  extra: { type: string }\n";
            let content = WEB
                .replace("inputs:\n", inputs)
                .replace("name: web", "name: web\n      note: ${input.extra}");
            from_content(s, &content)
                .input("vmCount", 1)
                .secret_input("word", "marker-word")
                .secret_input("extra", extra)
        }
    };
    let mut lab = Lab::start(Config::default());
    lab.apply(move |s: &Scope| drop(s.resource("web", declare("marker-old")(s)))).await;
    let id = lab.deployment("web").unwrap().id;
    for (extra, changes) in [("marker-old", "0 to change"), ("marker-new", "1 to change")] {
        lab.store = MemoryStore::new();
        let plan = lab.apply(importing(&id, declare(extra))).await;
        assert_holds!(plan, changes);
        let stored = lab.store.read().await.unwrap();
        let seen = plan + &String::from_utf8_lossy(stored.snapshot());
        assert!(!seen.contains("marker"), "{seen}");
        assert_eq!(lab.input("extra"), extra);
    }
}

#[tokio::test]
async fn a_deployment_with_no_known_source_needs_one_only_for_a_request() {
    let mut lab = Lab::start(Config::default());
    lab.apply(Origin::Inline.stack(json!({"vmCount": 1}))).await;
    lab.store = MemoryStore::new();
    let id = lab.deployment("web").unwrap().id;
    let bare = |s: &Scope| Deployment::builder().name("web").project_id(platform(s));
    take_over(&lab, importing(&id, bare)).await;
    let larger = importing(&id, move |s| bare(s).input("vmCount", 2));
    assert_holds!(lab.plan_error(larger).await, "give exactly one of");
    lab.apply(Origin::Inline.stack(json!({"vmCount": 2}))).await;
    assert_eq!(lab.machine_ids().len(), 2);
}

#[tokio::test]
async fn what_is_not_the_id_of_such_an_object_is_explained() {
    let lab = Lab::start(Config::default());
    for id in ["web", "..", "a/b?c", &"é".repeat(18), &lab.project("platform").unwrap().id] {
        assert_holds!(
            lab.plan_error(importing(id, from_catalog)).await,
            "nothing to import",
            "`UUID`"
        );
    }
}

#[tokio::test]
async fn a_policy_keeps_what_it_grants_to_single_users_and_is_not_widened_by_an_import() {
    let mut lab = Lab::start(Config::default());
    let policy = |s: &Scope, name: &str| {
        let item = s.data("linux", data::CatalogItem::named("linux-vm")).id();
        s.resource(
            "web",
            SharingPolicy::builder().name(name).project_id(platform(s)).catalog_item_ids([item]),
        )
    };
    lab.apply(move |s: &Scope| drop(policy(s, "first"))).await;
    let id = lab.state().await.get::<SharingPolicy>("vra_content_sharing_policy.web").unwrap().id;
    let (client, path) = (lab.client().await, ["policy", "api", "policies", id.as_str()]);
    let mut edited = client.get(&path, &[]).await.unwrap();
    let mut for_ada = edited["definition"]["entitledUsers"][0].clone();
    for_ada["principals"] = json!([{"type": "USER", "referenceId": "ada@example.com"}]);
    edited["definition"]["entitledUsers"].as_array_mut().unwrap().push(for_ada.clone());
    client.post(&path[..3], edited).await.unwrap();

    lab.apply(move |s: &Scope| drop(policy(s, "second"))).await;
    let mut now = client.get(&path, &[]).await.unwrap();
    assert_eq!(
        (&now["name"], &now["definition"]["entitledUsers"][1]),
        (&json!("second"), &for_ada)
    );

    now["definition"]["entitledUsers"] = json!([for_ada]);
    client.post(&path[..3], now).await.unwrap();
    lab.store = MemoryStore::new();
    let stack = move |s: &Scope| s.import(&policy(s, "second"), id.as_str());
    assert_holds!(lab.plan_error(stack).await, "shares nothing with the whole of one project");
}
