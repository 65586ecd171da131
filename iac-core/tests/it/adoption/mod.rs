//! Adopting Terraform's entries.

mod leftovers;
mod random;

use iac_core::prelude::*;
use iac_core::store::{MemoryStore, Stored};
use iac_core::{Encryption, PlanOptions};
use serde_json::{Value as Json, json};

use crate::harness::*;
use crate::platform::{Cloud, Fault, Network};
use crate::recovery::Failing;

const PROVIDER: &str = r#"provider["registry.terraform.io/acme/cloud"]"#;

fn members(names: &'static [&'static str]) -> impl Stack + Clone {
    move |s: &Scope| {
        let lan = s.resource("lan", Network::builder().name("lan"));
        s.for_each("web", names, |name, _| {
            server(name).network(lan.id()).password("hunter2-secret")
        });
        Ok(())
    }
}

fn both() -> impl Stack + Clone {
    members(&["a", "b"])
}

/// A cloud with `lan`, `a` and `b`, and Terraform's state for them after `edit`.
async fn terraformed(edit: impl FnOnce(&mut Json)) -> Site {
    let cloud = Site::with(both()).await.cloud;
    let instance = |name: &str| {
        let attributes = json!({ "id": cloud.server(name).id, "password": "hunter2-secret" });
        json!({ "index_key": name, "schema_version": 2, "attributes": attributes, "dependencies": ["cloud_network.lan"] })
    };
    let entry = |kind: &str, name: &str, instances: Json| json!({ "mode": "managed", "type": kind, "name": name, "provider": PROVIDER, "instances": instances });
    let mut state = json!({
        "version": 4, "serial": 9, "lineage": "theirs",
        "resources": [
            entry("cloud_network", "lan", json!([{ "attributes": { "id": "lan" } }])),
            entry("cloud_server", "web", json!([instance("a"), instance("b")])),
        ],
    });
    edit(&mut state);
    cloud.world().log.clear();
    Site { cloud, store: MemoryStore::from(Stored::new(state.to_string().into(), Vec::new())) }
}

fn web_instances(state: &mut Json) -> &mut Vec<Json> {
    state["resources"][1]["instances"].as_array_mut().unwrap()
}

#[tokio::test(start_paused = true)]
async fn an_adoption_changes_nothing_but_state() {
    let site = terraformed(|_| {}).await;
    let before = site.stored().await;
    let (plan, applied) = site.run_with(PlanOptions::new(), both()).await;
    assert_has(
        &plan,
        &[
            "# cloud_server.web[\"a\"] will be adopted from Terraform",
            "Plan: 3 to adopt, 0 to add, 0 to change, 0 to destroy.",
        ],
    );
    assert!(site.cloud.changes().is_empty() && applied.summary() == plan.summary());
    let after = site.stored().await;
    assert!(!after.contains("hunter2") && !after.contains("acme") && after.contains("theirs"));
    assert!(site.plan(both()).await.is_empty());

    assert!(site.destroy(nothing).await.unwrap().backup().is_none());
    site.cloud.assert_order(&["delete a", "delete lan"]);
    assert_eq!(site.store.copies(), [Stored::new(before.into(), Vec::new())]);
}

#[tokio::test(start_paused = true)]
async fn what_is_not_declared_stays_terraforms() {
    let lookup = json!({ "mode": "data", "type": "cloud_server", "name": "web", "provider": PROVIDER, "instances": [{ "attributes": {} }] });
    let mut sibling = String::new();
    let site = terraformed(|state| {
        web_instances(state)[1]["future"] = json!({ "z": 1.5 });
        sibling = web_instances(state)[1].to_string();
        state["resources"].as_array_mut().unwrap().push(lookup.clone());
        state["outputs"] = json!({ "theirs": { "value": 1, "type": "number" } });
    })
    .await;
    site.apply(members(&["a", "new"])).await;
    assert_eq!(site.cloud.changes(), ["create new"]);
    let plan = site.plan(nothing).await;
    assert_eq!((plan.summary().destroy, plan.outputs().len()), (3, 0));
    assert_has(warnings(&plan), &["cloud_server.web[\"b\"]", "depends on cloud_network.lan"]);
    assert_has(site.stored().await, &[&sibling, &lookup.to_string()]);

    assert_eq!(site.apply(both()).await.summary().adopt, 1);
    assert_eq!(site.store.copies().len(), 2);
    let output =
        |value: Json| move |s: &Scope| both()(s).map(|()| s.output("theirs", value.clone()));
    site.apply(output(json!(1))).await;
    assert_eq!(site.apply(both()).await.state().outputs().count(), 0, "it had become ours");
}

#[tokio::test(start_paused = true)]
async fn a_destroy_before_the_adoption_takes_only_what_is_declared() {
    let site = terraformed(|_| {}).await;
    assert!(site.engine(nothing).plan_destroy().await.unwrap().is_empty());
    let loose = |s: &Scope| {
        s.resource("lan", Network::builder().name("lan"));
        s.for_each("web", ["a", "b"], |name, _| server(name));
        Ok(())
    };
    let protected = site.engine(move |s: &Scope| loose(&s.prevent_destroy()));
    assert_has(protected.plan_destroy().await.unwrap_err(), &["prevent_destroy"]);

    site.run_with(PlanOptions::new().destroy(true).target("cloud_server.web[\"a\"]"), loose).await;
    assert_eq!(site.cloud.changes(), ["delete a"]);
    assert!(site.destroy(loose).await.unwrap().backup().is_some());
    // Only Terraform's entry says that the server needs the network.
    site.cloud.assert_order(&["delete b", "delete lan"]);
    assert!(site.addresses().await.is_empty());
}

#[tokio::test(start_paused = true)]
async fn a_taint_waits_for_the_next_plan_and_a_deposed_object_is_left() {
    let site = terraformed(|state| {
        web_instances(state)[0]["status"] = json!("tainted");
        let old =
            json!({ "index_key": "b", "deposed": "00c0ffee", "attributes": { "id": "srv-0" } });
        web_instances(state).push(old);
    })
    .await;
    let (plan, _) = site.run_with(PlanOptions::new(), both()).await;
    assert_has(warnings(&plan), &["tainted", "untaint", "deposed object 00c0ffee"]);
    assert!(site.cloud.changes().is_empty());
    site.apply(both()).await;
    assert_eq!(site.cloud.changes(), ["delete a", "create a"]);
    assert_has(site.stored().await, &["00c0ffee"]);
}

#[tokio::test(start_paused = true)]
async fn moves_and_other_names_of_a_type_lead_to_the_declaration() {
    let site = terraformed(|state| {
        state["resources"][1]["type"] = json!("cloud_instance");
        state["resources"][1]["provider"] =
            json!(r#"module.x.provider["mirror.example/ACME/cloud"].old"#);
    })
    .await;
    let moved = |s: &Scope| {
        s.moved("cloud_server.web", "module.app.cloud_server.web");
        s.moved("cloud_network.lan", "module.app.cloud_network.lan");
        both()(&s.module("app"))
    };
    assert_has(site.plan(moved).await, &["(moved from cloud_instance.web[\"a\"])"]);
    site.apply(moved).await;
    assert!(site.cloud.changes().is_empty() && !site.stored().await.contains("cloud_instance"));
}

#[tokio::test(start_paused = true)]
async fn a_secret_that_differs_from_terraforms_is_sent() {
    let site = terraformed(|state| {
        web_instances(state)[0]["attributes"]["password"] = json!("older-secret")
    })
    .await;
    let plan = site.plan(both()).await.to_string();
    assert!(!plan.contains("-secret"), "{plan}");
    site.cloud.fail("update a", Fault::DieBefore);
    site.apply_error(both()).await;
    assert!(!site.stored().await.contains("-secret"));
    assert_eq!(site.apply(both()).await.summary().adopt, 0);
    assert_eq!(site.cloud.changes(), ["update a"]);
}

#[tokio::test(start_paused = true)]
async fn a_missing_object_is_created_unless_all_are_missing() {
    let site = terraformed(|_| {}).await;
    let elsewhere = Site { cloud: Cloud::named("other"), store: site.store.clone() };
    assert_has(elsewhere.plan_error(both()).await, &["finds none of the objects"]);
    let accepted = elsewhere.engine(both()).accept_new_platform(true).plan().await.unwrap();
    assert_eq!(accepted.summary().add, 3);

    site.cloud.world().servers.retain(|_, server| server.name != "b");
    assert_has(site.plan(both()).await, &["has been deleted", "2 to adopt, 1 to add"]);
    site.apply(both()).await;
    assert!(!site.stored().await.contains("acme"));
}

#[tokio::test(start_paused = true)]
async fn doubtful_adoptions_are_refused() {
    let site = terraformed(|_| {}).await;
    site.cloud.edit("a", |a| a.image = "rocky".into());
    assert_has(
        site.plan_error(both()).await,
        &["adopting it would replace it", "image is \"rocky\""],
    );
    site.cloud.fail("import lan", Fault::Refuse);
    assert_has(
        site.plan_error(both()).await,
        &["cannot adopt it from Terraform: the cloud cannot"],
    );

    let id = site.cloud.server("b").id;
    let twin = move |s: &Scope| {
        s.import(&s.resource("twin", server("b")), &id);
        Ok(())
    };
    assert_has(site.plan_error(twin).await, &["already managed as cloud_server.web[\"b\"]"]);

    let site =
        terraformed(|state| state["resources"][0]["provider"] = json!(format!("{PROVIDER}.dr")))
            .await;
    let aliased = |s: &Scope| {
        s.provider_as("dr", Cloud::named("other"));
        both()(s)
    };
    assert_has(
        site.plan_error(aliased).await,
        &["under the provider cloud.dr", "another platform"],
    );
}

#[tokio::test(start_paused = true)]
async fn what_terraform_marks_as_sensitive_stays_secret_under_any_name() {
    let site = terraformed(|state| {
        let a = &mut web_instances(state)[0];
        a["attributes"]["notes"] = json!([{ "text": "the-root-key", "author": "ops" }]);
        a["sensitive_attributes"] = json!([[
            { "type": "get_attr", "value": "notes" },
            { "type": "index", "value": { "type": "number", "value": 0 } },
            { "type": "get_attr", "value": "text" },
        ]]);
    })
    .await;
    site.cloud.edit("a", |a| a.description = Some("the-root-key".into()));
    site.cloud.edit("b", |b| b.description = Some("no secret".into()));
    let described = |s: &Scope| {
        s.for_each("web", ["a", "b"], |name, _| server(name).description("new"));
        Ok(())
    };
    let plan = site.plan(described).await.to_string();
    assert!(!plan.contains("root-key") && plan.contains("no secret"), "{plan}");
    site.apply(both()).await;
    site.apply(both()).await;
    assert!(!site.stored().await.contains("root-key"));
}

#[tokio::test(start_paused = true)]
async fn opentofus_provider_for_each_is_read_and_an_unknown_alias_is_pointed_out() {
    let site = terraformed(|state| {
        state["resources"][1].as_object_mut().unwrap().remove("provider");
        for (instance, key) in web_instances(state).iter_mut().zip(["eu", "us"]) {
            instance["provider"] = json!(format!("{PROVIDER}.site[\"{key}\"]"));
        }
    })
    .await;
    let (plan, applied) = site.run_with(PlanOptions::new(), both()).await;
    assert_has(warnings(&plan), &["cloud.site[\"eu\"]", "cloud.site[\"us\"]", "does not declare"]);
    assert_eq!((applied.summary().adopt, site.cloud.changes().len()), (3, 0));
}

#[tokio::test(start_paused = true)]
async fn a_state_that_opentofu_encrypted_is_not_called_damaged() {
    let site = terraformed(|state| {
        *state = json!({
            "serial": 1, "lineage": "theirs", "meta": {},
            "encrypted_data": "088cGRtZ", "encryption_version": "v0",
        });
    })
    .await;
    let error = site.plan_error(both()).await;
    assert_has(&error, &["OpenTofu has encrypted it", "unencrypted"]);
    assert!(!error.contains("damaged"), "{error}");
}

#[tokio::test(start_paused = true)]
async fn terraforms_sensitive_outputs_outlive_encryption() {
    let site = terraformed(|state| {
        state["outputs"] = json!({ "key": { "value": "k", "type": "string", "sensitive": true } });
    })
    .await;
    let key = Encryption::key([7; 32]);
    let encrypted = site.engine(both()).encryption(key.clone());
    encrypted.rekey(None).await.unwrap();
    assert_eq!(site.converge(&encrypted).await.summary().adopt, 3);
    site.engine(nothing).rekey(Some(&key)).await.unwrap();
    assert_eq!(site.state().await.output("key").unwrap().value::<String>().unwrap(), "k");
}

#[tokio::test(start_paused = true)]
async fn a_write_that_fails_mid_adoption_leaves_each_object_with_one_owner() {
    let grown = || members(&["a", "new"]);
    for can_append in [true, false] {
        for writes in 0.. {
            let (site, folder) = (terraformed(|_| {}).await, tempfile::tempdir().unwrap());
            let before = site.stored().await;
            let engine = site.engine(grown()).store(Failing::new(&site, writes, can_append));
            let outcome = site.run(&engine.recovery_file(folder.path().join("errored"))).await;
            let files = std::fs::read_dir(folder.path()).unwrap();
            let mut texts = files.map(|it| std::fs::read_to_string(it.unwrap().path()).unwrap());
            assert!(texts.any(|text| text == before), "a store without copies gets a local one");

            let adopted = site.apply(grown()).await.summary().adopt;
            assert_eq!(adopted, if writes == 0 { 2 } else { 0 });
            assert_eq!(site.cloud.server_names(), ["a", "b", "new"]);
            assert_eq!(site.apply(members(&["a", "b", "new"])).await.summary().adopt, 1);
            if outcome.is_ok() {
                break;
            }
        }
    }
}
