//! `check`.

use serde_json::Value as Json;

use super::Project;
use crate::harness::assert_has;

#[test]
fn a_check_that_passes_exits_with_0_and_makes_nothing() {
    let project = Project::new();
    assert_has(project.ok("check"), &["provider folder", "The check passed."]);
    let document = project.json("check -json");
    assert_eq!(document["passed"], true);
    assert_eq!(document["platforms"][0]["provider"], "folder");
    assert!(!project.path("terraform.tfstate").exists() && !project.path("a").exists());
}

#[test]
fn a_check_that_fails_exits_with_1_and_still_prints_its_document() {
    let damaged = Project::new();
    damaged.write("terraform.tfstate", "{ not a state");
    let ran = damaged.run("check");
    assert_eq!(ran.code, 1);
    assert_has(ran.out, &["provider folder", "Error: ", "The check failed, with 1 error."]);

    for project in [damaged, Project::regional()] {
        let ran = project.run("check -json -input=false");
        let document: Json = serde_json::from_str(&ran.out).unwrap();
        assert_eq!((ran.code, &document["passed"]), (1, &false.into()));
        assert_eq!(document["diagnostics"][0]["severity"], "error");
    }
}
