//! What `discover` lists, and the code that it writes.

use std::sync::OnceLock;

use iac_core::discover::Filter;
use iac_core::prelude::*;
use iac_core::store::MemoryStore;
use iac_sim::vra::Config;
use serde_json::json;

use super::adoption::catalog;
use super::{fixtures, take_over};
use crate::lab::{Lab, WEB, from_content};

static IDS: OnceLock<Vec<String>> = OnceLock::new();

mod generated {
    fn id(index: usize) -> &'static str {
        &super::IDS.get().unwrap()[index]
    }

    include!("discovered.rs.txt");
}

const TINY: &str = "formatVersion: 1\r\ninputs:\r\n  word: { type: string, encrypted: true }\r\n  list: { type: array }\r\nresources:\r\n  lan: { type: Cloud.Network, properties: { networkType: existing } } # \"#\r\n";

#[tokio::test]
async fn the_code_compiles_and_its_first_plan_only_imports() {
    let mut lab = Lab::start(Config::default());
    lab.apply(catalog(lab.integration_id())).await;
    lab.store = MemoryStore::new();
    let inline = |s: &Scope| {
        drop(s.resource("web", from_content(s, WEB).name("inline").input("vmCount", 1)))
    };
    lab.apply(inline).await;
    lab.store = MemoryStore::new();
    lab.create_project("Účtárna \"2.0\" {x}").unwrap();
    lab.edit_project("lab", json!({"constraints": {"network": [{"expression": "!env:prod", "mandatory": true}]}, "viewers": [{"email": "all", "type": "group"}]})).unwrap();
    lab.create_blueprint("lab", "fn", TINY).unwrap();
    lab.create_blueprint("lab", "unfinished", "resources: [").unwrap();
    let inputs = json!({"word": "hunter2-marker", "list": [1.5, {"a": null}, "\"b\""]});
    lab.deploy_blueprint("lab", "fn", None, r"1st \ one", inputs).unwrap();

    let found = lab.engine(|_: &Scope| {}).discover(&Filter::new()).await.unwrap();
    assert!(found.warnings().is_empty(), "{:?}", found.warnings());
    let (code, ids) = fixtures::without_ids(&found.rust());
    fixtures::record("discovered.rs.txt", &code);
    assert_eq!(code, include_str!("discovered.rs.txt"), "renew it with IAC_RECORD_FIXTURES=1");
    assert!(["marker", "((secret", "unfinished"].iter().all(|text| !code.contains(text)));
    IDS.set(ids).unwrap();

    let plan = take_over(&lab, generated::import_vra).await;
    assert_eq!((plan.summary().import, found.objects().len()), (15, 15));
    let again = lab.engine(generated::import_vra).discover(&Filter::new()).await.unwrap();
    assert!(again.objects().is_empty());
}

#[tokio::test]
async fn the_tags_of_machines_serve_filters_and_the_inventory() {
    let mut lab = Lab::start(Config::default());
    let stack = |s: &Scope| {
        let tagged = WEB.replace("name: web", "name: web\n      tags: [{ key: env, value: prod }]");
        s.resource("web", from_content(s, &tagged).input("vmCount", 2));
    };
    lab.apply(stack).await;
    let machines = lab.deployment("web").unwrap().machines();
    let names = Vec::from_iter(machines.iter().map(|it| it.text("resourceName").unwrap()));
    let inventory = lab.engine(stack).inventory().await.unwrap();
    let host = inventory.host(names[1]);
    assert_eq!(
        (host["ansible_host"].as_str(), &host["vra_resource"]),
        (machines[1].text("address"), &json!("vm[1]"))
    );
    let list = inventory.list();
    let (_, group) =
        list.as_object().unwrap().iter().find(|(name, _)| name.ends_with("env_prod")).unwrap();
    assert_eq!(group["hosts"], json!(names));

    lab.store = MemoryStore::new();
    lab.deploy_catalog_item("platform", "linux-vm", "plain", json!({})).unwrap();
    let found =
        lab.engine(|_: &Scope| {}).discover(&Filter::new().tagged("env:prod")).await.unwrap();
    assert_eq!(Vec::from_iter(found.objects().iter().map(|it| it.name())), ["web"]);
}
