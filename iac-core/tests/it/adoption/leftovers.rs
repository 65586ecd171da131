//! Terraform's entries that the stack does not declare.

use iac_core::prelude::*;
use serde_json::json;

use super::{PROVIDER, members, terraformed};
use crate::harness::*;
use crate::platform::{Cloud, Network};

#[tokio::test(start_paused = true)]
async fn their_objects_cannot_be_imported_under_any_name_of_type_or_provider() {
    for (type_name, alias) in
        [("cloud_instance", ""), ("cloud_server", ".gone"), ("cloud_server", ".idle")]
    {
        let site = terraformed(|state| {
            state["resources"][1]["type"] = json!(type_name);
            state["resources"][1]["provider"] = json!(format!("{PROVIDER}{alias}"));
        })
        .await;
        let twin = |idle: Cloud| {
            let id = site.cloud.server("b").id;
            move |s: &Scope| {
                s.provider_as("idle", idle.clone());
                s.import(&s.resource("twin", server("b")), &id);
                Ok(())
            }
        };
        let holder = format!("already managed as {type_name}.web[\"b\"]");
        assert_has(site.plan_error(twin(site.cloud.clone())).await, &[&holder]);
        if alias == ".idle" {
            assert_eq!(site.plan(twin(Cloud::named("other"))).await.summary().import, 1);
        }
    }
}

#[tokio::test(start_paused = true)]
async fn a_creation_beside_one_of_its_type_suggests_a_move() {
    let site = terraformed(|_| {}).await;
    let plan = site.plan(members(&["a", "B"])).await;
    let advice = r#"moved("cloud_server.web[\"b\"]", "cloud_server.web[\"B\"]")"#;
    assert_has(warnings(&plan), &["1 entry of this type", advice]);
    assert!(site.plan(members(&["a"])).await.warnings().is_empty());
    assert!(site.plan(members(&["a", "b", "c"])).await.warnings().is_empty());
}

#[tokio::test(start_paused = true)]
async fn what_holds_one_is_not_destroyed_even_after_a_move() {
    let site = terraformed(|state| {
        let instance = json!({ "attributes": { "server": "a" }, "dependencies": ["cloud_instance.web"] });
        let volume = json!({ "mode": "managed", "type": "cloud_volume", "name": "data", "provider": PROVIDER, "instances": [instance] });
        state["resources"][1]["type"] = json!("cloud_instance");
        state["resources"].as_array_mut().unwrap().push(volume);
    })
    .await;
    let stack = |names: &'static [&'static str]| {
        move |s: &Scope| {
            s.resource("lan", Network::builder().name("lan"));
            s.moved("cloud_server.web", "cloud_server.app");
            s.for_each("app", names, |name, _| server(name));
            Ok(())
        }
    };
    site.apply(stack(&["a", "b"])).await;
    let refusal = ["cloud_volume.data", "cloud_server.app[\"a\"], which holds it, is destroyed"];
    assert_has(site.plan_error(stack(&["b"])).await, &refusal);
    assert_has(site.destroy(stack(&["a", "b"])).await.unwrap_err(), &refusal);
    assert_eq!(site.apply(stack(&["a"])).await.summary().destroy, 1);
}
