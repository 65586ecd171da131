//! What state looks like, and what is made of one that others wrote or edited.

use base64::prelude::{BASE64_STANDARD, Engine as _};
use iac_core::backend::*;
use iac_core::prelude::*;
use iac_core::store::Stored;
use serde_json::{Value as Json, json};

use crate::harness::*;
use crate::platform::{Cloud, Network};

fn stack(s: &Scope) -> Result<()> {
    let lan = s.module("net").count("lan", 1, |_| Network::builder().name("lan"));
    let id = lan.get(0)?.id();
    s.modules("site", ["a"], |s, _, _| {
        Ok(s.for_each("web", ["x"], |name, _| server(name).network(&id)))
    })?;
    s.output("id", id);
    Ok(())
}

fn holding(site: &Site, snapshot: impl Into<Vec<u8>>) -> Site {
    Site { cloud: site.cloud.clone(), store: Stored::new(snapshot.into(), Vec::new()).into() }
}

async fn json_of(site: &Site) -> Json {
    serde_json::from_str(&site.stored().await).unwrap()
}

#[tokio::test(start_paused = true)]
async fn state_is_terraforms_envelope() {
    let state = json_of(&Site::with(stack).await).await;
    assert_eq!(state["version"], 4);
    assert_eq!(state["outputs"], json!({ "id": { "value": "net-1", "type": "string" } }));
    let entry = &state["resources"][1];
    let names =
        ["module", "mode", "type", "name", "provider"].map(|key| entry[key].as_str().unwrap());
    assert_eq!(
        names,
        [
            "module.site[\"a\"]",
            "managed",
            "cloud_server",
            "web",
            "provider[\"iac.invalid/iac/cloud\"]"
        ]
    );
    let instance = &entry["instances"][0];
    assert_eq!((&instance["index_key"], &instance["schema_version"]), (&json!("x"), &json!(0)));
    assert_eq!(instance["dependencies"], json!(["module.net.cloud_network.lan"]));
    assert_eq!(
        instance["sensitive_attributes"],
        json!([[{ "type": "get_attr", "value": "console_key" }]])
    );
}

#[tokio::test(start_paused = true)]
async fn another_tools_entries_are_carried_along_untouched() {
    const THEIRS: &str = r#"{"mode":"managed","type":"terraform_data","name":"theirs","provider":"provider[\"terraform.io/builtin/terraform\"]","instances":[{"attributes":{"n":123456789012345678901234567890,"z":1.50},"future":true}]}"#;
    let snapshot = format!(
        r#"{{"version":4,"serial":7,"lineage":"l","resources":[{THEIRS}],"check_results":[1]}}"#
    );
    let site = holding(&Site::new(), snapshot);
    site.apply(stack).await;
    site.destroy(nothing).await.unwrap();
    assert_has(site.stored().await, &[THEIRS, "\"lineage\": \"l\"", "check_results"]);
    assert_eq!(site.addresses().await, ["terraform_data.theirs"]);

    let clash = |s: &Scope| {
        s.resource("theirs", TerraformData::builder());
        Ok(())
    };
    let site =
        holding(&site, site.stored().await.replace("terraform.io/builtin", "example.com/fork"));
    assert_has(site.plan_error(clash).await, &["for another tool"]);
}

#[tokio::test(start_paused = true)]
async fn a_state_as_editors_save_it_reads_the_same() {
    let site = Site::with(stack).await;
    let clean = site.stored().await;
    for saved in
        [format!("\u{feff}{clean}"), clean.replace('\n', "\r\n"), json_of(&site).await.to_string()]
    {
        assert!(holding(&site, saved).plan(stack).await.is_empty());
    }
}

#[tokio::test(start_paused = true)]
async fn a_damaged_or_newer_state_is_refused_by_name() {
    let site = Site::with(stack).await;
    let clean = site.stored().await;
    let line_of = |text: &str| clean.lines().position(|line| line.contains(text)).unwrap() + 1;
    let private = json_of(&site).await["resources"][0]["instances"][0]["private"].clone();
    let private = private.as_str().unwrap();
    let wrong_type =
        format!("damaged at line {}: a field has the wrong type", line_of("schema_version"));
    for (old, new, message) in [
        ("\"version\": 4", "\"version\": 5", "format version 5"),
        ("\"schema_version\": 0", "\"schema_version\": 1", "a newer program stored this"),
        (private, &BASE64_STANDARD.encode(r#"{"version":2}"#), "a newer program stored it"),
        (private, &BASE64_STANDARD.encode(r#"{"version":2,"managed":{}}"#), "as version 2"),
        (private, &BASE64_STANDARD.encode(r#"{"version":1,"held":true}"#), "that this one lacks"),
        (private, "!", "module.net.cloud_network.lan[0]: its `private` is damaged"),
        ("\"schema_version\": 0", "\"schema_version\": \"hunter2\"", &wrong_type),
        ("\"resources\"", "\"Resources\"", "missing field `resources`"),
        ("\"serial\": 2", "\"serial\": 18446744073709551615", "serial is too large"),
        ("\"name\": \"web\"", "\"name\": \"w\\u001b\"", "is not a resource's address"),
        ("\"managed\"", "\"Managed\"", "the `mode` of module.net.cloud_network.lan"),
        ("\"index_key\": 0", "\"index_key\": -1", "`index_key`"),
        ("\"cores\": 1", "\"cores\": \"many\"", "Server.cores"),
        (
            "\"cores\": 1",
            &format!("\"cores\": {}{}", "[".repeat(9999), "]".repeat(9999)),
            "damaged at line",
        ),
        ("\"outputs\"", "<<<<<<< HEAD\n\"outputs\"", "damaged at line 6: it is not valid JSON"),
    ] {
        assert!(clean.contains(old), "{old}");
        let error = holding(&site, clean.replacen(old, new, 1)).plan_error(stack).await;
        assert_has(&error, &[message]);
        assert!(!error.contains("hunter2") && !error.contains('\u{1b}'));
    }
}

#[tokio::test(start_paused = true)]
async fn a_tainted_object_is_replaced() {
    let site = Site::with(only(server("web"))).await;
    let tainted = site
        .stored()
        .await
        .replace("\"schema_version\"", "\"status\": \"tainted\", \"schema_version\"");
    holding(&site, tainted).apply(only(server("web"))).await;
    assert_eq!(site.cloud.changes(), ["delete web", "create web"]);
}

/// The network's second layout, in which `name` has become `label`.
#[derive(Clone, Schema)]
struct Relabelled {
    #[iac(replace)]
    label: String,
}

#[async_trait]
impl Resource for Relabelled {
    const TYPE_NAME: &'static str = "cloud_network";
    const SCHEMA_VERSION: u64 = 1;
    type Provider = Cloud;

    fn upgrade(_: u64, old: Json) -> Result<Json> {
        Ok(json!({ "label": old["name"] }))
    }

    async fn create(&self, _: &Cloud, _: &Operation) -> Result<Self> {
        Err("an upgrade creates nothing".into())
    }

    async fn read(&self, cloud: &Cloud, _: &Reading) -> Result<Option<Self>> {
        Ok(cloud.world().networks.contains_key(&self.label).then(|| self.clone()))
    }

    async fn delete(&self, _: &Cloud, _: &Operation) -> Result<()> {
        Err("an upgrade deletes nothing".into())
    }
}

#[tokio::test(start_paused = true)]
async fn an_older_schema_is_upgraded() {
    let site = Site::with(|s: &Scope| {
        s.resource("lan", Network::builder().name("lan"));
        Ok(())
    })
    .await;
    site.apply(|s: &Scope| {
        s.resource("lan", Relabelled::builder().label("lan"));
        Ok(())
    })
    .await;
    assert_has(site.stored().await, &["\"schema_version\": 1", "\"label\": \"lan\""]);
}
