//! The calls that Ansible's modules and inventory plugins make, word for word.

use serde_json::json;

use super::Project;
use crate::harness::assert_has;

const PLAN: &str = "plan -lock=true -input=false -no-color -detailed-exitcode -out tfplan";
const APPLY: &str =
    "apply -no-color -input=false -auto-approve -parallelism=2 -lock=false -lock-timeout=5s";

#[test]
fn a_whole_task_passes_although_only_its_plan_gets_the_variables() {
    let project = Project::regional();
    assert_eq!(project.json("version -json")["terraform_version"], "1.11.0");
    project.ok("init -input=false -no-color -reconfigure -upgrade -plugin-dir a -plugin-dir b");
    assert_has(project.json("providers schema -json"), &["\"folder_note\""]);
    assert_eq!(project.ok("show -json"), "{\"format_version\":\"1.0\"}\n");
    project.write("tfplan", "");
    let targets = "-target module.site";
    assert_eq!(
        project.run(&format!("{PLAN} {targets} {targets} -no-color -var region=eu")).code,
        2
    );
    assert_has(project.ok("validate"), &["\"region\" has no value", "Success!"]);
    assert_eq!(project.json("show -json tfplan")["resource_changes"].as_array().unwrap().len(), 2);
    assert_has(project.ok(&format!("{APPLY} {targets} tfplan")), &["2 added, 0 changed"]);
    let root = &project.json("show -json")["values"]["root_module"];
    assert_eq!(root["child_modules"][0]["resources"][0]["values"]["path"], "eu");
    assert_eq!(project.json("--list")["module_site"]["hosts"], json!(["eu"]));
    assert_has(project.error("plan -input=false"), &["\"region\" has no value"]);
}

#[test]
fn pythons_booleans_are_read() {
    let project = Project::new();
    let edge = "\"terraform_data.data1\" -> \"terraform_data.data0\"";
    assert!(project.ok("graph -var count=2 -var chained=True").contains(edge));
    assert!(!project.ok("graph -var count=2 -var chained=False").contains(edge));
}

#[test]
fn a_saved_plan_remembers_its_state_file_in_any_workspace() {
    let project = Project::new().with("TF_WORKSPACE", "stg");
    project.write("own.tfstate", "");
    assert_eq!(project.json("show -json own.tfstate"), json!({ "format_version": "1.0" }));
    assert_eq!(project.run(&format!("{PLAN} -state own.tfstate")).code, 2);
    assert_eq!(project.read("own.tfstate"), "", "check mode looks for the file after the plan");
    project.ok(&format!("{APPLY} tfplan"));
    assert!(!project.path("terraform.tfstate").exists());
    assert!(!project.path("terraform.tfstate.d").exists());

    assert_eq!(project.run(&format!("{PLAN} -state own.tfstate")).code, 0);
    assert_eq!(project.ok("output -no-color -raw workspace -state own.tfstate"), "stg");
    assert_eq!(project.ok("output -raw -state own.tfstate greeting"), "hello");
    let shown = project.json("show -json own.tfstate");
    assert_eq!(shown["values"]["outputs"]["greeting"]["value"], "hello");
    assert_has(project.error("show -json nothing.tfstate"), &["cannot read nothing.tfstate"]);
}

#[test]
fn the_workspace_that_the_environment_names_can_be_purged() {
    let project = Project::new().with("TF_WORKSPACE", "stg");
    project.ok("workspace delete stg");
    assert_has(project.error("workspace delete other"), &["no workspace"]);
    project.ok("apply -auto-approve");
    assert_has(project.error("workspace delete stg"), &["not empty"]);
    project.ok("destroy -no-color -auto-approve -lock=true");
    project.ok("workspace delete stg -no-color");
    assert!(!project.path("terraform.tfstate.d/stg").exists());
}

#[test]
fn a_lone_backend_block_names_the_store() {
    let (project, temporary) = (Project::applied(), Project::new());
    temporary.write("main.tf", "terraform {\nbackend \"local\" {}\n}");
    let path = project.path("terraform.tfstate");
    temporary.ok(&format!("init -input=false -no-color -backend-config path={}", path.display()));
    assert!(temporary.path(".terraform/terraform.tfstate").exists(), "for overwrite_init");
    temporary.ok("init");
    assert_eq!(temporary.json("state pull")["resources"][0]["type"], "folder_note");

    for (block, message) in [
        ("backend \"http\" {}", "address"),
        ("backend \"consul\" {}", "no backend of type \"consul\""),
        ("cloud {\nworkspaces {\nname = \"a\"\n}\n}", "no backend of type \"cloud\""),
    ] {
        let project = Project::new();
        project.write("main.tf", &format!("terraform {{\n{block}\n}}"));
        assert_has(project.error("plan"), &["main.tf names the", "Run `init`"]);
        assert_has(project.error("init"), &[message]);
    }
}

#[test]
fn the_block_may_hold_settings_and_any_other_main_tf_is_left_to_terraform() {
    let project = Project::new();
    let block = "# state\r\nterraform {\r\n  backend \"local\" { path = \"own\" }\r\n}\r\n";
    project.write("main.tf", &format!("{block}resource \"a\" \"b\" {{ c = var.d }}\n"));
    assert_has(project.ok("init"), &["block in main.tf is not read", "kept in terraform.tfstate."]);
    assert!(!project.path(".terraform/terraform.tfstate").exists());
    project.write("main.tf", block);
    assert_has(project.ok("init"), &["kept in own."]);
}

#[test]
fn a_file_of_settings_may_have_blocks_and_a_state_file_is_refused_beside_a_remote_store() {
    let project = Project::new();
    project.write("config.tfbackend", "nested {\nkey = \"a\"\n}");
    assert_has(project.error("init -backend-config config.tfbackend"), &["nested.key"]);
    for (text, message) in [("a {\nb = 1", "`}`"), ("a = 1\na = 2", ":2"), ("}", "name")] {
        project.write("config.tfbackend", text);
        assert_has(project.error("init -backend-config config.tfbackend"), &[message]);
    }

    project.ok("init");
    let record = project.read(".terraform/iac-backend.json").replace("\"local\"", "\"http\"");
    let record = record.replace("\"given\": {}", "\"given\": {\"type\": \"http\"}");
    project.write(".terraform/iac-backend.json", &record);
    assert_has(project.error("plan -state=own"), &["-state names a file", "http backend"]);
    assert_eq!(project.ok("output -json -state=own"), "{}\n");
}

#[test]
fn the_program_is_a_dynamic_inventory() {
    let project = Project::applied();
    let list = project.json("--list");
    assert_eq!(list["all"]["hosts"], json!(["a", "b"]));
    assert_eq!(project.json("inventory"), list);
    assert_eq!(project.json("--host a"), list["_meta"]["hostvars"]["a"]);
    assert_eq!(project.json("inventory -host=a")["text"], "hello");
    assert_eq!(project.json("--host nobody"), json!({}));
    assert_has(project.ok("inventory --yaml"), &["hosts", "hello"]);
    assert_has(project.error("inventory --yaml --list"), &["cannot be used with"]);

    let chdir = format!("-chdir='{}'", project.path("").display());
    assert_eq!(Project::new().with("TF_CLI_ARGS_inventory", &chdir).json("--list"), list);
}
