//! `validate`, `graph` and a plan as Markdown.

use serde_json::Value as Json;

use super::Project;
use crate::harness::assert_has;

#[test]
fn validate_checks_the_stack_and_its_variables_without_state() {
    let project = Project::new();
    project.write("terraform.tfstate", "damaged");
    assert_eq!(project.ok("validate -no-color"), "Success! The configuration is valid.\n");
    assert_eq!(project.json("validate -json")["valid"], true);
    assert_has(project.error("validate -var count=many"), &["count"]);

    let twice = r#"validate -var files=["a"] -var found=a"#;
    assert_has(project.error(twice), &["folder_note.found", "program.rs:"]);
    let ran = project.run(&format!("{twice} -json"));
    let document: Json = serde_json::from_str(&ran.out).unwrap();
    assert_eq!(
        (ran.code, &document["valid"], &document["error_count"]),
        (1, &false.into(), &1.into())
    );
}

#[test]
fn a_graph_draws_each_resource_once_inside_its_module() {
    let project = Project::regional();
    let dot = "digraph G {\n  rankdir = \"RL\";\n  node [shape = rect, fontname = \"sans-serif\"];\n  \
        \"random_id.suffix\" [label=\"random_id.suffix\"];\n  \
        subgraph \"cluster_module.site\" {\n    label = \"module.site\";\n    \
        fontname = \"sans-serif\";\n    \
        \"module.site.folder_note.note\" [label=\"folder_note.note\"];\n  }\n  \
        \"module.site.folder_note.note\" -> \"random_id.suffix\";\n}\n";
    assert_eq!(project.ok("graph -var region=eu"), dot);
    assert_eq!(project.ok("graph -var region=eu -type=plan"), dot);
    assert_eq!(
        project.ok("graph -var region=eu -format mermaid"),
        "flowchart RL\n  n0[\"random_id.suffix\"]\n  subgraph m1[\"module.site\"]\n    \
         n1[\"folder_note.note\"]\n  end\n  n1 --> n0\n"
    );
    assert_eq!(
        Project::new().ok("graph -format=mermaid"),
        "flowchart RL\n  n0[\"folder_note.note\"]\n"
    );
}

#[test]
fn markdown_puts_what_is_destroyed_first_and_is_the_same_from_a_saved_plan() {
    let project = Project::applied();
    assert_eq!(
        project.ok("plan -markdown"),
        "### No changes. Your infrastructure matches the configuration\n"
    );
    let ran = project.run(r#"plan -markdown -out=tfplan -var files=["a","c"] -var greeting=hi"#);
    assert_has(ran.err, &["Saved the plan"]);
    let start = "### Plan: 1 to add, 1 to change, 1 to destroy\n\n**1 destructive change.**\n\n\
        | Action | Resource | Notes |\n|---|---|---|\n\
        | **destroy** | `folder_note.note[\"b\"]` |  |\n\
        | update | `folder_note.note[\"a\"]` |  |\n\
        | create | `folder_note.note[\"c\"]` |  |\n\n<details>";
    assert!(ran.out.starts_with(start), "{}", ran.out);
    assert_has(&ran.out, &["```diff\n", "\n+   resource ", "\n-   resource ", "\n!   resource "]);
    assert_eq!(project.ok("show -markdown tfplan"), ran.out);
    assert_has(project.error("show -markdown terraform.tfstate"), &["not a saved plan"]);
}

#[test]
fn a_users_text_stays_text_in_markdown() {
    let project = Project::new();
    let text = project.ok(
        r#"plan -markdown -var files=["a|`b`"] -var greeting=````</details> -var password=hunter2"#,
    );
    assert_has(
        &text,
        &["| `` folder_note.note[\"a\\|`b`\"] `` |", "\n`````diff\n", "\n`````\n\n</details>\n"],
    );
    assert!(!text.contains("hunter2"));
}
