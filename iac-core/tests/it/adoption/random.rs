//! A state that OpenTofu 1.11.5 wrote for `random/main.tf`, and the way back to OpenTofu.

use std::path::Path;
use std::process::Command;

use iac_core::Engine;
use iac_core::prelude::*;
use iac_core::store::{LocalStore, MemoryStore, Stored};
use serde_json::{Value as Json, json};

use crate::harness::assert_has;

const CONFIGURATION: &str = include_str!("random/main.tf");
const STATE: &str = include_str!("random/written.json");

/// All of `main.tf` but `random_shuffle.order` and its output.
fn stack(s: &Scope, _: &()) -> Result<()> {
    s.store_secrets_in_clear();
    let suffix = RandomId::builder().byte_length(4).prefix("web-");
    let suffix = s.resource("suffix", suffix.keepers(json!({ "image": "debian" })));
    s.for_each("plain", ["a", "b \"${c}"], |_, _| RandomId::builder().byte_length(8));
    let note = suffix.hex().map(|name| json!({ "ports": [80, 443], "name": name }));
    s.resource("note", TerraformData::builder().input(note).triggers_replace(json!(["v1"])));
    s.resource("hidden", TerraformData::builder().input(Value::new("hunter2-in-clear").secret()));
    s.count("empty", 1, |_| TerraformData::builder());
    s.resource("db", RandomPassword::builder().length(20));
    s.resource("label", RandomString::builder().length(6).special(false).upper(false));
    s.resource("port", RandomInteger::builder().min(1024).max(65535));
    s.resource("token", RandomUuid::builder());
    s.resource("host", RandomPet::builder().prefix("vm"));
    s.output("name", suffix.hex());
    Ok(())
}

fn engine_in(folder: &Path) -> Engine {
    Engine::new(stack, ()).store(LocalStore::new(folder.join("terraform.tfstate")))
}

async fn adopt(folder: &Path) -> iac_core::Applied {
    let engine = engine_in(folder);
    let plan = engine.plan().await.unwrap();
    assert_has(&plan, &["Plan: 11 to adopt, 0 to add, 0 to change, 0 to destroy."]);
    assert!(plan.outputs().is_empty() && plan.warnings().is_empty(), "{plan}");
    let applied = engine.apply(plan).await.unwrap();
    assert!(engine.plan().await.unwrap().is_empty());
    applied
}

#[tokio::test]
async fn every_value_is_kept_and_the_backup_outlives_later_applies() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("terraform.tfstate");
    std::fs::write(&path, STATE).unwrap();
    let applied = adopt(folder.path()).await;
    let state = applied.state();
    assert_eq!(state.get::<RandomId>("random_id.suffix").unwrap().dec, "web-2041667183");
    assert_eq!(state.get::<RandomInteger>("random_integer.port").unwrap().result, 43354);
    assert_eq!(state.get::<RandomPet>("random_pet.host").unwrap().id, "vm-usable-louse");
    assert_eq!(state.get::<RandomString>("random_string.label").unwrap().result, "70b6pj");
    let password = state.get::<RandomPassword>("random_password.db").unwrap().result;
    assert_eq!(password.expose(), "@A@i11{A>(ugNrZ:2D:-");
    let note = state.get::<TerraformData>("terraform_data.note").unwrap();
    assert_eq!(note.id, "0061de68-39bd-0837-4235-08dc99fbf1b1");
    assert!(!std::fs::read_to_string(&path).unwrap().contains("hunter2"));

    let engine = engine_in(folder.path());
    let blocks = engine.import_blocks().await.unwrap();
    assert_has(
        &blocks,
        &[
            "import {\n  to = random_id.plain[\"b \\\"$${c}\"]\n  id = \"4VXWn6HdOtE\"\n}\n",
            "ignore_changes = [keepers]\nimport {\n  to = random_id.suffix\n  id = \"web-,ebFebw\"",
            "# random_pet.host has no import block",
        ],
    );
    assert!(!blocks.contains("ugNrZ") && !blocks.contains("shuffle"));

    let destroyed = engine.apply(engine.plan_destroy().await.unwrap()).await.unwrap();
    assert_eq!(
        destroyed.state().addresses(),
        [&"random_shuffle.order".parse::<iac_core::Address>().unwrap()]
    );
    assert!(destroyed.state().outputs().map(|output| output.name()).eq(["order"]));
    assert_eq!(std::fs::read_to_string(applied.backup().unwrap()).unwrap(), STATE);
}

fn tofu(folder: &Path, words: &str) -> String {
    let mut command = Command::new("tofu");
    command.args(words.split(' ')).current_dir(folder);
    command.env("CHECKPOINT_DISABLE", "1").env("AWS_EC2_METADATA_DISABLED", "true");
    let ran = command.output().unwrap();
    let out = String::from_utf8(ran.stdout).unwrap();
    assert!(ran.status.success(), "{words}: {out}{}", String::from_utf8_lossy(&ran.stderr));
    out
}

/// Follows both routes in `docs/migration.md`.
#[tokio::test]
#[ignore = "needs tofu, and the random provider in IAC_PLUGIN_DIR"]
async fn opentofu_takes_everything_back_with_plugins() {
    let folder = tempfile::tempdir().unwrap();
    let (folder, plugins) = (folder.path(), std::env::var("IAC_PLUGIN_DIR").unwrap());
    let write = |name: &str, text: &str| std::fs::write(folder.join(name), text).unwrap();
    write("main.tf", CONFIGURATION);
    tofu(folder, &format!("init -plugin-dir={plugins}"));
    tofu(folder, "apply -auto-approve");
    let outputs = tofu(folder, "output -json");

    let applied = adopt(folder).await;
    std::fs::copy(applied.backup().unwrap(), folder.join("terraform.tfstate")).unwrap();
    tofu(folder, "plan -detailed-exitcode");

    adopt(folder).await;
    assert_eq!(tofu(folder, "state list").lines().count(), 12);
    let engine = engine_in(folder);
    let blocks = engine.import_blocks().await.unwrap();
    write("imports.tf", &blocks);
    let targets = || blocks.lines().filter_map(|line| line.strip_prefix("  to = "));
    let uncovered = ["random_password.db", "random_pet.host"];
    engine.remove_from_state(&targets().chain(uncovered).collect::<Vec<_>>()).await.unwrap();
    let mut ignoring = CONFIGURATION.to_owned();
    for (resource, arguments) in
        [("suffix", "keepers"), ("label", "upper, special"), ("note", "triggers_replace")]
    {
        assert_has(&blocks, &[&format!("ignore_changes = [{arguments}]")]);
        let head = format!("\"{resource}\" {{\n");
        ignoring = ignoring
            .replace(&head, &format!("{head}lifecycle {{ ignore_changes = [{arguments}] }}\n"));
    }
    write("main.tf", &ignoring);

    tofu(folder, "plan -out=back");
    let plan: Json = serde_json::from_str(&tofu(folder, "show -json back")).unwrap();
    let changes = plan["resource_changes"].as_array().unwrap();
    let with = |action: &str| -> Vec<&Json> {
        let acts =
            |one: &&Json| one["change"]["actions"].as_array().unwrap().contains(&json!(action));
        changes.iter().filter(acts).map(|one| &one["address"]).collect()
    };
    assert_eq!(json!([with("create"), with("delete")]), json!([uncovered, []]));
    assert_eq!(changes.iter().filter(|one| one["change"]["importing"].is_object()).count(), 9);
    tofu(folder, "apply back");
    tofu(folder, "plan -detailed-exitcode");
    assert_eq!(tofu(folder, "output -json"), outputs);
}

/// The JSON pointer of every value inside `json`.
fn pointers(json: &Json, at: &str) -> Vec<String> {
    let inner: Vec<(String, &Json)> = match json {
        Json::Array(items) => items.iter().enumerate().map(|(i, v)| (i.to_string(), v)).collect(),
        Json::Object(entries) => entries.iter().map(|(key, v)| (key.clone(), v)).collect(),
        _ => Vec::new(),
    };
    let below = inner.into_iter().flat_map(|(key, v)| pointers(v, &format!("{at}/{key}")));
    below.chain([at.to_owned()]).collect()
}

#[tokio::test]
async fn no_misshapen_entry_causes_a_panic_or_shows_its_secret() {
    let mut state: Json = serde_json::from_str(STATE).unwrap();
    state["resources"].as_array_mut().unwrap().retain(|entry| entry["name"] == "db");
    let stack = |s: &Scope, _: &()| {
        s.store_secrets_in_clear();
        s.resource("db", RandomPassword::builder().length(20));
        Ok(())
    };
    for pointer in pointers(&state, "") {
        let own = state.pointer(&pointer).unwrap();
        for odd in [json!(null), json!(-1), json!(""), json!([own]), json!({ "value": own })] {
            let mut state = state.clone();
            *state.pointer_mut(&pointer).unwrap() = odd;
            let store = MemoryStore::from(Stored::new(state.to_string().into(), Vec::new()));
            let plan = Engine::new(stack, ()).store(store).plan().await;
            let text = plan.map_or_else(|error| error.to_string(), |plan| plan.to_string());
            assert!(!text.contains("panicked") && !text.contains("ugNrZ"), "{pointer}: {text}");
        }
    }
}
