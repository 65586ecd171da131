//! The inventory. `.ci/outside/ansible` has Ansible itself read it.

use iac_core::Engine;
use iac_core::inventory::AnsibleInventory;
use iac_core::prelude::*;
use serde_json::json;

use crate::harness::*;
use crate::platform::Fault;

async fn inventory_of(stack: impl Stack) -> AnsibleInventory {
    let site = Site::with(stack).await;
    site.cloud.world().log.clear();
    let inventory = site.engine(nothing).inventory().await.unwrap();
    assert!(site.cloud.world().log.is_empty());
    inventory
}

#[tokio::test(start_paused = true)]
async fn machines_are_grouped_by_platform_tag_and_module() {
    let inventory = inventory_of(|s: &Scope| {
        s.resource("db", server("db").ip("192.0.2.1").tags(["eu-1"]));
        s.modules("site", ["a.b"], |s, _, _| Ok(s.module("web").resource("it", server("web"))))?;
        s.resource("db", AnsibleHost::builder().name("db").groups(["sql"]).variable("port", 5432));
        s.resource("all", AnsibleGroup::builder().name("all").variable("ansible_user", "ops"));
        Ok(())
    });
    let expected = r#"---
all:
  hosts:
    db:
      ansible_host: "192.0.2.1"
      iac_address: cloud_server.db
      port: 5432
    web:
      iac_address: "module.site[\"a.b\"].module.web.cloud_server.it"
  vars:
    ansible_user: ops
module_site:
  children:
    module_site_a_b: {}
module_site_a_b:
  children:
    module_site_a_b_web: {}
module_site_a_b_web:
  hosts:
    web: {}
platform_cloud:
  hosts:
    db: {}
    web: {}
sql:
  hosts:
    db: {}
tag_eu_1:
  hosts:
    db: {}
"#;
    let inventory = inventory.await;
    assert_eq!(inventory.yaml(), expected);
    assert_eq!(inventory.list()["tag_eu_1"]["hosts"], json!(["db"]));
    assert_eq!(inventory.list()["_meta"]["hostvars"]["db"], inventory.host("db"));
    assert_eq!(inventory.host("nobody"), json!({}));
    assert!(inventory.warnings().is_empty());
}

#[tokio::test(start_paused = true)]
async fn awkward_names_stay_one_host_each() {
    let inventory = inventory_of(|s: &Scope| {
        let names = ["web[1:3]", "db:22", "-oProxy", "{{ x }}", "東京", "a b", "a,b", "fe80::1"];
        s.count("it", names.len(), |at| server(names[at]).tags(["x-y", "x.y"]));
        Ok(())
    });
    let inventory = inventory.await;
    let hosts = json!([
        "_-oProxy",
        "___x___",
        "a_b_cloud_server_it_5",
        "a_b_cloud_server_it_6",
        "db_22",
        "fe80::1",
        "web_1_3_",
        "東京",
    ]);
    assert_eq!(inventory.list()["all"]["hosts"], hosts);
    let warnings: String = inventory.warnings().iter().map(ToString::to_string).collect();
    assert_has(warnings, &["several machines are named a_b", r#""x-y" and "x.y" share the group"#]);
}

#[tokio::test(start_paused = true)]
async fn text_is_no_template_and_a_secret_is_left_out() {
    let inventory = inventory_of(|s: &Scope| {
        s.resource("a", server("a").description("{{ 7 * 7 }}"));
        s.resource("b", server("b").description(Secret::new("hunter2".to_owned()).value()));
        Ok(())
    });
    let inventory = inventory.await;
    assert_eq!(inventory.host("a")["note"], json!({ "__ansible_unsafe": "{{ 7 * 7 }}" }));
    assert_has(inventory.yaml(), &[r#"note: !unsafe "{{ 7 * 7 }}""#]);
    assert_eq!(inventory.host("b"), json!({ "iac_address": "cloud_server.b" }));
}

#[tokio::test(start_paused = true)]
async fn a_machine_that_may_not_exist_is_left_out() {
    let site = Site::new();
    site.cloud.fail("create web", Fault::DieBefore);
    site.apply_error(only(server("web"))).await;
    let inventory = site.engine(nothing).inventory().await.unwrap();
    assert_eq!(inventory.list()["all"]["hosts"], json!([]));
    assert_has(&inventory.warnings()[0], &["its creation has not ended", "cloud_server.web"]);
}

#[tokio::test(start_paused = true)]
async fn no_machine_goes_missing_in_silence() {
    let site = Site::with(only(server("web"))).await;
    let engine = Engine::new(|_, ()| Ok(()), ()).store(site.store.clone());
    assert_has(engine.inventory().await.unwrap_err(), &["cannot read the type cloud_server"]);
}

#[tokio::test(start_paused = true)]
async fn groups_inside_each_other_are_refused() {
    let site = Site::with(|s: &Scope| {
        s.resource("a", AnsibleGroup::builder().name("a").children(["b"]));
        s.resource("b", AnsibleGroup::builder().name("b").children(["a"]));
        Ok(())
    });
    let error = site.await.engine(nothing).inventory().await.unwrap_err();
    assert_has(error, &["the groups a and b are inside each other"]);
}
