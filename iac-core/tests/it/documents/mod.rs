//! Terraform's JSON documents, and the inventory.

mod ansible;
mod inventory;
mod opentofu;

use std::sync::{Arc, Mutex};

use iac_core::documents::{self, stream};
use iac_core::prelude::*;
use iac_core::store::{MemoryStore, Stored};
use iac_core::{Engine, Plan, PlanOptions};
use serde_json::{Value as Json, json};

use crate::harness::*;
use crate::platform::{Cloud, Fault, Network, Token};

fn change_of(plan: &Plan, address: &str) -> Json {
    let document = documents::plan(plan);
    let mut changes = document["resource_changes"].as_array().unwrap().iter();
    changes.find(|change| change["address"] == address).unwrap().clone()
}

fn terraforms(resources: Json) -> Site {
    let state = json!({ "version": 4, "serial": 1, "lineage": "theirs", "resources": resources });
    let store = MemoryStore::from(Stored::new(state.to_string().into(), Vec::new()));
    Site { cloud: Cloud::named("main"), store }
}

fn entry(source: &str, kind: &str, instance: Json) -> Json {
    let provider = format!("provider[\"registry.terraform.io/{source}\"]");
    json!({ "mode": "managed", "type": kind, "name": "it", "provider": provider, "instances": [instance] })
}

/// `engine`, and the messages of its events.
fn heard(engine: Engine) -> (Engine, Arc<Mutex<Vec<Json>>>) {
    let messages = Arc::new(Mutex::new(Vec::new()));
    let ear = messages.clone();
    (engine.listener(move |event| ear.lock().unwrap().extend(stream::event(event))), messages)
}

#[tokio::test(start_paused = true)]
async fn no_state_and_an_emptied_one_have_only_a_format_version() {
    let empty = json!({ "format_version": "1.0" });
    assert_eq!(documents::state(&Site::new().state().await), empty);
    let site = Site::with(only(server("web"))).await;
    site.destroy(nothing).await.unwrap();
    assert_eq!(documents::state(&site.state().await), empty);
}

fn secretive(word: &'static str) -> impl Stack + Clone {
    move |s: &Scope| {
        s.store_secrets_in_clear();
        let secret = Secret::new(format!("hunter-{word}"));
        let token = s.resource("ci", Token::builder().name("ci"));
        s.resource("web", server("web").password(token.value()).description(secret.value()));
        s.resource("data", TerraformData::builder().input(&secret));
        s.sensitive_output("by_name", secret.value().map(|key| json!({ key.as_str(): 1 })));
        Ok(())
    }
}

#[tokio::test(start_paused = true)]
async fn no_document_holds_a_secret_or_its_digest() {
    let site = Site::new();
    let mut all = Vec::new();
    for (word, is_destroy) in [("a", false), ("a", false), ("b", false), ("b", true)] {
        let (engine, events) = heard(site.engine(secretive(word)));
        let plan = engine.plan_with(&PlanOptions::new().destroy(is_destroy)).await.unwrap();
        let change = change_of(&plan, "cloud_server.web");
        let mask = if is_destroy { "before_sensitive" } else { "after_sensitive" };
        assert_eq!(change["change"][mask]["description"], true);
        all.extend([documents::plan(&plan), documents::saved_plan(&saved(&plan)).unwrap()]);
        all.extend(stream::plan(&plan));
        let applied = engine.apply(plan).await.unwrap();
        all.extend(stream::applied(&applied));
        all.extend(events.lock().unwrap().clone());
        all.push(documents::state(applied.state()));
        if !is_destroy {
            site.cloud.edit("web", |web| web.description = Some("hunter-drifted".into()));
        }
    }
    let text = Json::from(all).to_string();
    assert_has(&text, &["resource_drift", r#""by_name":{"sensitive":true}"#]);
    for secret in ["hunter", "revealed-once", "console-key", "iac-digest"] {
        assert!(!text.contains(secret), "{secret} is in {text}");
    }
}

#[tokio::test(start_paused = true)]
async fn a_value_that_becomes_secret_is_hidden_on_both_sides() {
    let site = Site::with(only(server("web").description("hunter-old"))).await;
    let secret = Secret::new("hunter-new".to_owned());
    let plan = site.plan(only(server("web").description(secret.value()))).await;
    assert!(!documents::plan(&plan).to_string().contains("hunter"));
}

#[tokio::test(start_paused = true)]
async fn another_tools_entries_are_listed_without_their_values() {
    let site = terraforms(json!([
        entry("acme/db", "db_user", json!({ "attributes": { "password": "hunter2" } })),
        entry("ansible/ansible", "ansible_host", json!({ "attributes": { "name": "nas" } })),
    ]));
    let document = documents::state(&site.state().await);
    let resources = &document["values"]["root_module"]["resources"];
    assert_eq!(resources[0]["values"], json!({ "name": "nas" }));
    assert_eq!(resources[1]["provider_name"], "registry.terraform.io/acme/db");
    assert_eq!(resources[1]["values"], json!({}));
    let planned = documents::plan(&site.plan(nothing).await);
    assert_eq!(planned["planned_values"], document["values"]);
}

#[tokio::test(start_paused = true)]
async fn only_what_is_marked_is_in_a_mask() {
    let web = server("web").tags(["a"]).disk(disk("scsi0", 8));
    let change = &change_of(&Site::new().plan(only(web)).await, "cloud_server.web")["change"];
    assert_eq!(change["after"]["disks"], json!([{ "slot": "scsi0", "size": 8 }]));
    assert_eq!(change["after_sensitive"], json!({ "console_key": true }));
    assert_eq!((&change["after_unknown"]["id"], change["after"].get("id")), (&json!(true), None));
}

#[tokio::test(start_paused = true)]
async fn drift_moves_imports_and_forgetting_are_told() {
    let site = Site::with(|s: &Scope| {
        s.resource("web", server("web").cores(2));
        s.resource("old", server("old"));
        s.resource("lan", Network::builder().name("lan"));
        Ok(())
    })
    .await;
    site.cloud.edit("web", |web| web.cores = 8);
    let plan = site.plan(|s: &Scope| {
        s.resource("web", server("web").cores(2));
        s.moved("cloud_server.old", "cloud_server.new");
        s.resource("new", server("old"));
        s.forget("cloud_network.lan");
        s.import(&s.resource("data", TerraformData::builder()), "17");
        Ok(())
    });
    let plan = plan.await;
    let drift = &documents::plan(&plan)["resource_drift"][0]["change"];
    assert_eq!((&drift["before"]["cores"], &drift["after"]["cores"]), (&json!(2), &json!(8)));
    assert_eq!(change_of(&plan, "cloud_server.new")["previous_address"], "cloud_server.old");
    assert_eq!(change_of(&plan, "cloud_network.lan")["change"]["actions"], json!(["forget"]));
    assert_eq!(change_of(&plan, "terraform_data.data")["change"]["importing"]["id"], "17");
    let messages = stream::plan(&plan);
    let actions: Vec<_> =
        messages.iter().filter_map(|it| it["change"]["action"].as_str()).collect();
    assert_eq!(actions, ["update", "remove", "move", "update", "import"]);
}

#[tokio::test(start_paused = true)]
async fn what_a_target_leaves_out_stays_in_the_planned_values() {
    let pair = |cores: u32| {
        move |s: &Scope| {
            s.for_each("web", ["a", "b"], |name, _| server(name).cores(cores));
            Ok(())
        }
    };
    let site = Site::with(pair(1)).await;
    let options = PlanOptions::new().target(r#"cloud_server.web["a"]"#);
    let document = documents::plan(&site.engine(pair(2)).plan_with(&options).await.unwrap());
    let planned = document["planned_values"]["root_module"]["resources"].as_array().unwrap();
    let cores: Vec<_> = planned.iter().map(|resource| &resource["values"]["cores"]).collect();
    assert_eq!((cores, &document["complete"]), (vec![&json!(2), &json!(1)], &json!(false)));
}

#[tokio::test(start_paused = true)]
async fn a_failure_is_a_message_and_a_diagnostic() {
    let site = Site::new();
    site.cloud.fail("create web", Fault::Refuse);
    let (engine, events) = heard(site.engine(only(server("web"))));
    let error = site.run(&engine).await.unwrap_err();
    assert_eq!(events.lock().unwrap().last().unwrap()["type"], "apply_errored");
    let message = stream::diagnostic(&error.diagnostics()[0]);
    assert_eq!(message["@level"], "error");
    assert_eq!(message["diagnostic"]["address"], "cloud_server.web");
    let validation = documents::validation(error.diagnostics());
    assert_eq!((&validation["valid"], &validation["error_count"]), (&json!(false), &json!(1)));
}

#[test]
fn schemas_cover_the_providers_types_even_if_the_stack_fails() {
    let document = documents::schemas(&Site::new().engine(|_: &Scope| Err("no".into())));
    let types = &document["provider_schemas"]["iac.invalid/iac/cloud"]["resource_schemas"];
    let server = &types["cloud_server"]["block"];
    assert_eq!(server["attributes"]["name"]["required"], true);
    assert_eq!(server["attributes"]["tags"]["type"], json!(["set", "string"]));
    assert_eq!(server["attributes"]["password"]["sensitive"], true);
    assert_eq!(server["attributes"]["id"].get("optional"), None);
    assert_eq!(server["block_types"]["disks"]["nesting_mode"], "list");
}
