//! `ansible_host` and `ansible_group`.

use iac_core::documents;
use iac_core::prelude::*;
use serde_json::{Value as Json, json};

use super::{entry, terraforms};
use crate::harness::*;

fn declared(s: &Scope) -> Result<()> {
    s.resource("it", AnsibleHost::builder().name("nas").groups(["nfs"]).variable("port", "22"));
    s.resource("it", AnsibleGroup::builder().name("storage").children(["nfs"]));
    Ok(())
}

fn theirs(variables: Json, sensitive: Json) -> Site {
    let host = json!({ "id": "old", "name": "nas", "groups": ["nfs"], "variables": variables });
    let group =
        json!({ "id": "storage", "name": "storage", "children": ["nfs"], "variables": null });
    terraforms(json!([
        entry(
            "ansible/ansible",
            "ansible_host",
            json!({ "attributes": host, "sensitive_attributes": sensitive })
        ),
        entry("ansible/ansible", "ansible_group", json!({ "attributes": group })),
    ]))
}

#[tokio::test(start_paused = true)]
async fn the_ansible_providers_entries_are_adopted_as_they_are() {
    let site = theirs(json!({ "port": "22" }), json!([]));
    assert_has(site.plan(declared).await, &["Plan: 2 to adopt, 0 to add, 0 to change"]);
    site.apply(declared).await;
    let inventory = site.engine(nothing).inventory().await.unwrap();
    assert_eq!(inventory.host("nas"), json!({ "port": "22" }));
    assert_eq!(inventory.list()["storage"]["children"], json!(["nfs"]));
}

#[tokio::test(start_paused = true)]
async fn variables_that_terraform_marked_as_sensitive_stay_behind() {
    let marked = json!([[{ "type": "get_attr", "value": "variables" }]]);
    let site = theirs(json!({ "port": "22", "ansible_password": "hunter2" }), marked);
    let (plan, before) = (site.plan(declared).await, documents::state(&site.state().await));
    site.apply(declared).await;
    let all = format!("{before}{plan}{}{}", documents::plan(&plan), site.stored().await);
    assert!(!all.contains("hunter2"), "{all}");
    assert_eq!(site.engine(nothing).inventory().await.unwrap().host("nas")["port"], "22");
}

#[tokio::test(start_paused = true)]
async fn variables_come_from_other_resources_and_change_in_place() {
    let stack = |name: &'static str| {
        move |s: &Scope| {
            let web = s.resource("web", server("web"));
            let host = AnsibleHost::builder().name(name).variables(json!({ "a": 1, "b": 1 }));
            s.resource("web", host.variable("id", web.id()).variable("b", [true]));
            Ok(())
        }
    };
    let site = Site::with(stack("first")).await;
    assert_eq!(actions(&site.plan(stack("second")).await), ["Update ansible_host.web"]);
    let applied = site.apply(stack("second")).await;
    let host: AnsibleHost = applied.state().get("ansible_host.web").unwrap();
    let id = site.cloud.server("web").id;
    assert_eq!(
        (&*host.id, host.variables),
        ("second", Some(json!({ "a": 1, "b": [true], "id": id })))
    );
}

#[tokio::test(start_paused = true)]
async fn an_import_takes_the_name() {
    let site = Site::new();
    site.engine(declared).import("ansible_host.it", "nas").await.unwrap();
    site.apply(declared).await;
    assert_eq!(site.engine(nothing).inventory().await.unwrap().host("nas")["port"], "22");
}

#[tokio::test(start_paused = true)]
async fn what_ansible_cannot_take_fails_the_plan() {
    let host = |name: &str| AnsibleHost::builder().name(name);
    let site = Site::new();
    let error = site.plan_error(move |s: &Scope| {
        s.resource("empty", host(""));
        s.resource("list", host("a").variables(["x"]).variable("y", 1));
        s.resource("secret", host("b").variable("password", Secret::new("hunter2")));
        s.resource("vault", host("c").variable("v", json!({ "__ansible_vault": "x" })));
        s.count("twice", 2, |_| host("d"));
        s.resource("loop", AnsibleGroup::builder().name("g").children(["all"]));
        Ok(())
    });
    assert_has(
        error.await,
        &[
            "a name cannot be empty",
            "must be a map or a struct",
            "cannot take a secret",
            "\"__ansible_vault\"",
            "the inventory's host d",
            "\"all\" would be inside itself",
        ],
    );
}
