//! `state show`, `mv`, `rm`, `pull` and `push`, `taint` and `untaint`.

use iac_core::prelude::*;
use iac_core::{Engine, store::MemoryStore};
use serde_json::{Value as Json, json};

use super::Project;
use crate::harness::assert_has;

const A: &str = "folder_note.note[\"a\"]";
const TERRAFORMS: &str = r#"{"version": 4, "serial": 3, "lineage": "theirs", "resources": [{
    "mode": "managed", "type": "local_file", "name": "old", "provider": "provider[\"a/b/local\"]",
    "instances": [{"index_key": 0, "attributes": {"id": "x", "content": "hunter2"}},
                  {"index_key": 1, "attributes": {"id": 7}}]}]}"#;

#[test]
fn one_instance_is_shown() {
    let project = Project::applied();
    assert_eq!(
        project.ok(&format!("state show {A}")),
        format!(
            "# {A}:\nresource \"folder_note\" \"note\" {{\n    path = \"a\"\n    text = \"hello\"\n}}\n"
        )
    );
    assert_has(project.error("state show folder_note.note"), &["name one of them"]);
    assert_has(
        project.error("state show folder_note.note[\"c\"]"),
        &["nothing at", "Did you mean"],
    );
}

#[test]
fn instances_resources_and_modules_move_and_an_error_moves_nothing() {
    let project = Project::applied();
    let before = project.read("terraform.tfstate");
    for (words, message) in [
        ("folder_note.note random_id.note", "another type"),
        ("folder_note.note data.folder_note.note", "another type"),
        ("folder_note.note folder_note.one[0]", "one at a time"),
        ("folder_note.note[\"b\"] folder_note.note[\"a\"]", "already has"),
        ("folder_note.none folder_note.other", "nothing at"),
        ("folder_note.note nonsense", "not an address"),
    ] {
        assert_has(project.error(&format!("state mv {words}")), &[message]);
    }
    assert_has(project.ok("state mv -dry-run folder_note.note module.m"), &["Would move"]);
    assert_has(project.ok("state rm -dry-run folder_note.note"), &["Would remove"]);
    assert_eq!(project.read("terraform.tfstate"), before);

    assert_has(
        project.ok("state mv folder_note.note module.m"),
        &["Successfully moved 2 object(s)."],
    );
    assert_has(project.error("state mv module.m folder_note.note"), &["is a module"]);
    project.ok("state mv module.m module.outer[0].module.m");
    project.ok(&format!("state mv module.outer[0].module.m.{A} folder_note.found"));
    project.ok("state mv module.outer[0].module.m.folder_note.note folder_note.note");
    assert_eq!(project.ok("state list"), "folder_note.found\nfolder_note.note[\"b\"]\n");
    assert_has(project.ok(r#"plan -var found=a -var files=["b"]"#), &["Changes to Outputs"]);
    assert!(!project.ok(r#"plan -var found=a -var files=["b"]"#).contains("Plan:"));
}

#[test]
fn what_moved_is_still_destroyed_after_what_depends_on_it() {
    let project = Project::new();
    project.ok("apply -auto-approve -var files=[] -var count=2 -var chained=true");
    project.ok("state mv terraform_data.data0 terraform_data.base[3]");
    let resources = project.json("state pull")["resources"].clone();
    assert_eq!(resources[1]["instances"][0]["dependencies"], json!(["terraform_data.base"]));
    let log = project.ok("destroy -auto-approve");
    let place = |text| log.find(text).unwrap();
    assert!(place("data1: Destruction complete") < place("base[3]: Destroying"), "{log}");
}

#[test]
fn another_tools_entries_are_listed_and_removed_but_not_shown_or_changed() {
    let project = Project::new();
    project.write("terraform.tfstate", TERRAFORMS);
    assert_eq!(project.ok("state list -id=7"), "local_file.old[1]\n");
    assert_eq!(project.ok("state list -id=x local_file.old"), "local_file.old[0]\n");
    assert!(!project.ok("state show local_file.old[0]").contains("hunter2"));
    assert_has(project.error("state mv local_file.old local_file.new"), &["another tool's"]);
    assert_has(project.error("taint local_file.old[0]"), &["another tool's"]);
    assert_eq!(
        project.ok("state rm local_file.old[0]"),
        "Removed local_file.old[0]\nSuccessfully removed 1 resource instance(s).\n"
    );
    assert_eq!(project.ok("state list"), "local_file.old[1]\n");
}

#[test]
fn a_tainted_instance_is_replaced_until_it_is_untainted() {
    let project = Project::applied();
    assert_has(project.error(&format!("untaint {A}")), &["is not tainted"]);
    assert_eq!(
        project.ok(&format!("taint {A}")),
        format!("Resource instance {A} has been marked as tainted.\n")
    );
    assert_has(
        project.ok("plan"),
        &["because it is tainted", "1 to add, 0 to change, 1 to destroy"],
    );
    assert_has(project.ok(&format!("untaint {A}")), &["successfully untainted"]);
    assert_has(project.ok("plan"), &["No changes."]);
    assert_has(project.error("taint folder_note.none"), &["nothing at"]);
    assert_has(project.ok("taint -allow-missing folder_note.none"), &["Warning:"]);
}

#[test]
fn only_a_later_state_of_the_same_lineage_is_pushed_unless_by_force() {
    assert_eq!(Project::new().ok("state pull"), "");
    let project = Project::applied();
    let (pulled, stored) = (project.json("state pull"), project.read("terraform.tfstate"));
    let serial = pulled["serial"].as_u64().unwrap();
    let push = |edits: Json, flags: &str| {
        let mut state = pulled.clone();
        state.as_object_mut().unwrap().extend(edits.as_object().unwrap().clone());
        project.answering(&format!("state push {flags} -"), &state.to_string())
    };
    assert_eq!(push(json!({}), "").code, 0);
    for (edits, message) in [
        (json!({ "lineage": "other", "serial": 99 }), "another lineage"),
        (json!({ "serial": serial - 1 }), "has reached"),
        (json!({ "resources": [] }), "both have the serial"),
        (json!({ "version": 5 }), "format version 5"),
    ] {
        assert_has(push(edits, "").err, &[message]);
    }
    project.write("empty", "");
    assert_has(project.error("state push -force empty"), &["it is empty"]);
    assert_eq!(project.read("terraform.tfstate"), stored);

    assert_eq!(push(json!({ "resources": [], "serial": serial + 1 }), "").code, 0);
    assert_eq!(project.ok("state list"), "");
    assert_eq!(push(json!({}), "-force").code, 0);
    assert_eq!(project.json("state pull")["serial"], serial + 2, "a serial never goes back");

    project.write("terraform.tfstate", "{ damaged");
    assert_has(push(json!({}), "").err, &["damaged"]);
    assert_eq!(push(json!({}), "-force").code, 0);
    assert_has(project.ok("plan"), &["No changes."]);
}

#[test]
fn an_encrypted_state_is_pulled_in_clear_without_secrets_and_pushed_back_encrypted() {
    let key = "ab".repeat(32);
    let mut project = Project::new().with("IAC_ENCRYPTION_KEY", &key);
    project.write("secrets.auto.tfvars", "token = \"hunter2\"\npassword = \"hunter2\"");
    project.ok("apply -auto-approve");
    let ran = project.run("state pull");
    assert!(ran.out.contains("folder_note") && !ran.out.contains("hunter2"), "{ran:?}");
    assert_has(ran.err, &["sensitive outputs are left out"]);
    project.write("pulled", &ran.out);
    project.ok("state push pulled");
    assert_eq!(project.ok("output -raw token"), "hunter2", "an unchanged copy changes nothing");

    project.ok("state push -force pulled");
    assert!(!project.read("terraform.tfstate").contains("folder_note"));
    assert_has(project.ok("apply -auto-approve"), &["0 added, 0 changed", "token = <sensitive>"]);

    project.environment.clear();
    assert_has(project.error("state push -force pulled"), &["it is encrypted"]);
}

#[tokio::test]
async fn the_library_copies_a_state_and_follows_an_instance_that_leaves_its_resource() {
    fn stack(s: &Scope, _: &()) -> Result<()> {
        let parts = s.count("part", 2, |_| TerraformData::builder().input("part"));
        s.depends_on(&parts).resource("whole", TerraformData::builder().input("whole"));
        Ok(())
    }
    let [engine, copy] = [(); 2].map(|()| Engine::new(stack, ()).store(MemoryStore::new()));
    assert_eq!(engine.pull_state().await.unwrap(), None);
    engine.apply(engine.plan().await.unwrap()).await.unwrap();
    copy.push_state(engine.pull_state().await.unwrap().unwrap().as_bytes(), false).await.unwrap();
    assert!(copy.plan().await.unwrap().is_empty());

    copy.move_in_state("terraform_data.part[1]", "terraform_data.spare").await.unwrap();
    let state: Json = serde_json::from_str(&copy.pull_state().await.unwrap().unwrap()).unwrap();
    let dependencies = &state["resources"][2]["instances"][0]["dependencies"];
    assert_eq!(*dependencies, json!(["terraform_data.part", "terraform_data.spare"]));
}
