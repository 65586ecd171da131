//! `workspace` and `TF_WORKSPACE`.

use super::Project;
use crate::harness::assert_has;

#[test]
fn workspaces_are_created_selected_listed_and_deleted_as_in_terraform() {
    let project = Project::new();
    assert_eq!(project.ok("workspace list -no-color"), "* default\n");
    assert_has(project.ok("workspace new stg -no-color"), &["Created and switched"]);
    assert_eq!(project.read(".terraform/environment"), "stg");
    assert_eq!(project.ok("workspace list"), "  default\n* stg\n");
    assert_has(project.ok("apply -auto-approve"), &["workspace = \"stg\""]);
    assert_has(project.read("terraform.tfstate.d/stg/terraform.tfstate"), &["folder_note"]);

    assert_has(project.error("workspace new stg"), &["exists already"]);
    assert_has(project.error("workspace new a/b"), &["cannot be the name"]);
    assert_has(project.error("workspace select stag"), &["Did you mean \"stg\""]);
    assert_has(project.error("workspace delete stg"), &["is your active workspace"]);
    project.write(".terraform/environment", "\u{feff}stg\r\n");
    assert_eq!(project.ok("workspace show -no-color"), "stg\n");

    project.ok("workspace select -or-create dev");
    assert_eq!(project.ok("output -json"), "{}\n");
    assert_has(project.error("workspace delete stg"), &["folder_note.note[\"a\"]", "-force"]);
    project.ok("workspace delete -force stg");
    assert!(project.path("a").exists());
    assert_eq!(project.ok("workspace list"), "  default\n* dev\n");
}

#[test]
fn tf_workspace_overrides_the_selection_and_can_be_purged() {
    let project = Project::new().with("TF_WORKSPACE", "stg");
    assert_eq!(project.ok("workspace list"), "  default\n* stg\n");
    assert_has(project.error("workspace select default"), &["TF_WORKSPACE"]);
    assert_has(project.error("workspace new dev"), &["TF_WORKSPACE"]);
    assert_has(project.ok("apply -auto-approve"), &["stg has no state yet", "2 added"]);
    project.ok("destroy -auto-approve");
    project.ok("workspace delete stg");
    assert!(!project.path("terraform.tfstate.d/stg").exists());

    let project = project.with("TF_WORKSPACE", "../up");
    assert_has(project.error("plan"), &["cannot be the name"]);
}
