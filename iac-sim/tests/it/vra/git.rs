//! Content sources and syncs.

use iac_sim::vra::{Config, Quirk};
use iac_sim::{Fault, When};
use serde_json::{Value, json};

use super::client::{BLUEPRINTS, Vra, both_ways, column, text};

const SOURCES: &str = "/content/api/sources";
const SYNCS: &str = "/content/api/sourcecontrol/sync-requests";

fn source_body(vra: &Vra) -> Value {
    json!({
        "name": "templates", "projectId": vra.platform(), "typeId": "com.gitlab", "syncEnabled": true,
        "config": {
            "integrationId": vra.integration_id(), "contentType": "BLUEPRINT",
            "repository": "ops/templates", "branch": "main", "path": "vra",
        },
    })
}

fn add_source(vra: &Vra) -> String {
    text(&vra.post(SOURCES, source_body(vra)).expect(201)["id"])
}

fn commit(vra: &Vra, path: &str, header: &str) {
    let content = format!("{header}\nresources: {{vm: {{type: Cloud.Machine}}}}");
    vra.put_git_file("ops/templates", "main", path, &content);
}

/// The final status, and the results by file.
fn sync(vra: &Vra, source: &str) -> (Value, Value) {
    let id = text(&vra.post(SYNCS, json!({"sourceId": source})).expect(202)["requestId"]);
    let files =
        vra.get(&format!("/content/api/sourcecontrol/sync-history?requestId={id}"))["content"]
            .take();
    (vra.get(&format!("{SYNCS}/{id}"))["status"].take(), files)
}

#[test]
fn a_file_whose_version_exists_fails_and_its_blueprint_stays_valid() {
    both_ways(Quirk::FileFailureFailsSync, |vra, on| {
        let source = add_source(vra);
        commit(vra, "vra/db/blueprint.yaml", "name: db\nversion: 1.10");
        commit(vra, "vra/web/blueprint.yaml", "name: web\nversion: 3");
        commit(vra, "vra-old/blueprint.yaml", "name: old\nversion: 1");
        let (status, files) = sync(vra, &source);
        assert_eq!(
            (status, column(&files, "contentName")),
            (json!("COMPLETED"), vec![json!("db"), json!("web")])
        );
        assert_eq!(vra.blueprint("db").unwrap().versions[0].version, "1.10");

        commit(vra, "vra/web/blueprint.yaml", "name: web\nversion: 3 # edited");
        commit(vra, "vra/zz/blueprint.yaml", "name: [");
        let (status, files) = sync(vra, &source);
        assert_eq!(status, if on { "FAILED" } else { "COMPLETED" });
        assert_eq!(column(&files, "status"), ["FAILED"; 2]);
        assert_eq!(
            [&files[0]["contentFullPath"], &files[0]["details"][0]],
            ["vra/web/blueprint.yaml", "Version 3 already exists."]
        );
        let web = format!("{BLUEPRINTS}/{}", vra.blueprint("web").unwrap().id);
        assert_eq!(
            json!([vra.get(&web)["valid"], vra.get(&web)["contentSourceSyncStatus"]]),
            json!([true, "FAILED"])
        );

        vra.delete(&format!("{SOURCES}/{source}")).expect(204);
        assert_eq!(vra.get(&web)["contentSourceId"], Value::Null);
    });
}

#[test]
fn which_files_are_synced_and_when_can_be_switched() {
    both_ways(Quirk::SyncNeverSkips, |vra, on| {
        commit(vra, "README.md", "");
        assert_eq!(sync(vra, &add_source(vra)).0, if on { "COMPLETED" } else { "SKIPPED" });
    });
    both_ways(Quirk::SyncsAnyYaml, |vra, on| {
        commit(vra, "vra/blueprint.yaml", "");
        commit(vra, "vra/db.yml", "name: db");
        let statuses = column(&sync(vra, &add_source(vra)).1, "status");
        assert_eq!(statuses, if on { vec!["SUCCESSFUL"; 2] } else { vec!["FAILED"] });
    });
    both_ways(Quirk::SyncsOnCreate, |vra, on| {
        commit(vra, "vra/blueprint.yaml", "name: db\nversion: 1");
        add_source(vra);
        assert_eq!(vra.blueprint("db").is_some(), on);
    });
}

#[test]
fn a_sync_goes_through_its_statuses_and_can_fail_whole() {
    let vra = Vra::with(Config::default().task_reads(4).log_to_env_dir());
    add_source(&vra);
    let poll = || {
        let all = json!({"projectIds": [vra.platform()]});
        let started = vra.post("/content/api/sourcecontrol/sync-all-requests", all).expect(202);
        let path = format!("{SYNCS}/{}", text(&started["content"][0]["requestId"]));
        (0..5).map(|_| vra.get(&path)).collect::<Value>()
    };
    let polls = poll();
    assert_eq!(
        column(&polls, "status"),
        ["REQUESTED", "STARTED", "PROCESSING", "PROCESSING", "FAILED"]
    );
    assert_eq!(polls[4]["message"], "Branch 'main' of repository 'ops/templates' not found");
    vra.inject(When::request("POST", "**"), Fault::fail_task("401 from GitLab", &[]));
    assert_eq!(poll()[4]["message"], "401 from GitLab");
}

#[test]
fn a_source_needs_an_integration_and_is_listed_in_its_own_envelope() {
    let vra = Vra::logged();
    assert_eq!(
        vra.listed("/iaas/api/integrations?apiVersion=2021-07-15", "id"),
        [vra.integration_id()]
    );
    let mut body = source_body(&vra);
    body["config"]["integrationId"] = "other".into();
    assert_eq!(vra.post(SOURCES, body).refusal(400), "Integration 'other' not found");
    add_source(&vra);
    let page = vra.get(&format!("{SOURCES}?repository=ops/templates"));
    assert_eq!(page["page"], json!({"number": 0, "size": 20, "totalElements": 1, "totalPages": 1}));
    assert!(vra.listed(&format!("{SOURCES}?syncEnabled=false"), "id").is_empty());
}
