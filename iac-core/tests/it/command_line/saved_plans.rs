//! `plan -out` and `apply FILE`.

use super::Project;
use crate::harness::assert_has;

#[test]
fn a_plan_brings_its_variables_to_another_folder_and_is_applied_once() {
    let (project, clone) = (Project::new(), Project::new());
    for folder in [&project, &clone] {
        folder.write("more.tfvars", "files = [\"c\"]");
    }
    project.write("tfplan", "");
    let ran =
        project.run("plan -detailed-exitcode -out tfplan -var greeting=hi -var-file more.tfvars");
    assert_eq!(ran.code, 2);
    assert_has(project.ok("show tfplan"), &["Plan: 1 to add"]);
    clone.write("tfplan", &project.read("tfplan"));

    assert_has(clone.error("apply -var greeting=other tfplan"), &["-var greeting is not what"]);
    assert_has(clone.error("apply -destroy tfplan"), &["made without it"]);
    assert_has(clone.ok("apply -input=false -var greeting=hi tfplan"), &["1 added, 0 changed"]);
    assert_eq!(clone.read("c"), "hi");
    assert_has(clone.error("apply tfplan"), &["Saved plan is stale"]);

    clone.ok("plan -destroy -out=tfplan");
    assert_has(clone.ok("apply -auto-approve tfplan"), &["0 added, 0 changed, 1 destroyed"]);
}

#[test]
fn files_and_the_environment_are_read_again_and_have_to_agree() {
    let project = Project::new().with("TF_VAR_password", "one");
    project.ok("plan -out=tfplan");
    let project = project.with("TF_VAR_password", "two");
    assert_has(project.error("apply tfplan"), &["folder_note.note[\"a\"]: password differs"]);
    let project = project.with("TF_VAR_password", "one");
    project.write("later.auto.tfvars", "greeting = \"edited\"");
    assert_has(project.error("apply tfplan"), &["text differs", "output.greeting"]);
    assert!(!project.path("a").exists());

    project.write("later.auto.tfvars", "");
    project.ok("apply tfplan");
}

#[test]
fn a_first_plan_is_tied_to_its_workspace_and_its_store() {
    let project = Project::new();
    project.ok("plan -out=tfplan");
    project.ok("workspace new prod");
    assert_has(project.error("apply tfplan"), &["workspace default, and this is prod"]);
    project.ok("workspace select default");
    project.ok("init -backend-config=path=elsewhere");
    assert_has(project.error("apply tfplan"), &["made for terraform.tfstate, not elsewhere"]);
}

#[test]
fn out_does_not_overwrite_the_state() {
    let project = Project::applied();
    assert_has(project.error("plan -out=terraform.tfstate"), &["other than a plan"]);
    assert_has(project.ok("plan"), &["No changes."]);
}
