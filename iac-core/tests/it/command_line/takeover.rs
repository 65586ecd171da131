//! `import`, `discover` and `import-blocks`.

use serde_json::json;

use super::Project;
use crate::harness::assert_has;

#[test]
fn an_import_records_one_object_and_changes_nothing() {
    let project = Project::new();
    project.write("old", "by hand");
    assert_has(project.error("import folder_note.found old"), &["declares no resource"]);
    assert_has(project.error("import -var found=old folder_note.found gone"), &["gone"]);
    assert_has(
        project.ok("import -input=false -var found=old folder_note.found old"),
        &["folder_note.found: Import complete [id=old]", "Import successful!"],
    );
    assert_eq!(project.ok("state list"), "folder_note.found\n");
    assert!(project.read("old") == "by hand" && !project.path("a").exists());
    assert_has(project.ok("plan -var found=old"), &["2 to add, 1 to change"]);
}

#[test]
fn imports_in_code_are_counted_in_terraforms_words() {
    let project = Project::applied();
    project.write("old", "hello");
    assert_has(
        project.ok("apply -auto-approve -var found=old -var imports=true"),
        &[
            "Plan: 1 to import, 0 to add, 0 to change, 0 to destroy.",
            "Apply complete! Resources: 1 imported, 0 added, 0 changed, 0 destroyed.",
        ],
    );
}

#[test]
fn import_blocks_are_all_that_is_printed() {
    let project = Project::regional().with("TF_VAR_region", "eu");
    project.ok("apply -auto-approve");
    let blocks = project.ok("import-blocks");
    assert_has(&blocks, &["import {\n  to = random_id.suffix\n", "module.site.folder_note.note"]);
    assert!(!blocks.contains("Refreshing"), "{blocks}");
}

#[test]
fn discover_lists_what_is_unmanaged_and_meets_the_filters() {
    let project = Project::new();
    project.write("terraform.tfvars", "files = [\"ours.txt\"]");
    project.ok("apply -auto-approve");
    for (name, text) in [("web-1.txt", "prod"), ("web-2.txt", "test"), ("db.txt", "prod")] {
        project.write(name, text);
    }
    assert_eq!(
        project.ok("discover -name web-* -tag prod"),
        "ADDRESS            ID         NAME\nfolder_note.web_1  web-1.txt  web-1\n"
    );
    for (flags, names) in [
        ("", json!(["db", "web-1", "web-2"])),
        ("-type folder_* -provider folder -id db.txt -id *2.txt", json!(["db", "web-2"])),
    ] {
        let found = project.json(&format!("discover -json {flags}"));
        let found = found.as_array().unwrap().iter().map(|object| object["name"].clone());
        assert_eq!(found.collect::<serde_json::Value>(), names);
    }
    assert_has(project.error("discover -type folder_nose"), &["folder_note"]);
}

#[test]
fn discover_writes_rust_to_a_new_file_only() {
    let project = Project::new();
    assert_has(project.run("discover -out found.rs").err, &["No unmanaged object"]);
    assert!(!project.path("found.rs").exists());
    project.write("db.txt", "prod");
    assert_has(project.run("discover -out found.rs").err, &["Wrote found.rs."]);
    assert_has(project.read("found.rs"), &["Note::builder()", "s.import(", "\"db.txt\""]);
    project.write("found.rs", "edited");
    assert_has(project.error("discover -out found.rs"), &["cannot create found.rs"]);
    assert_eq!(project.read("found.rs"), "edited");
}
