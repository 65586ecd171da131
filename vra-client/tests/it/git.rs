//! `vra_content_source` and `vra_content_sync`.

use std::time::Duration;

use iac_core::prelude::*;
use iac_sim::Fault;
use iac_sim::vra::Config;
use serde_json::json;
use vra_client::{ContentSource, ContentSync, GitHost, data};

use crate::lab::{Lab, Stack, WEB, platform, post};

const SYNC: &str = "/content/api/sourcecontrol/sync-requests";

pub fn commit(lab: &Lab, branch: &str, name: &str, version: u32) {
    let content = format!("name: {name}\nversion: {version}\n{WEB}");
    lab.put_git_file("ops/blueprints", branch, &format!("cloud/{name}/blueprint.yaml"), &content);
}

pub fn synced(
    lab: &Lab,
    branch: &'static str,
    trigger: u32,
    whole_project: bool,
) -> impl Stack + use<> {
    let integration = lab.integration_id();
    move |s: &Scope| {
        let project = platform(s);
        let source =
            ContentSource::builder().name("git").project_id(&project).host(GitHost::GitLab);
        let source =
            source.integration_id(&integration).repository("ops/blueprints").branch(branch);
        let source = s.resource("git", source.path("cloud").description("Ours").sync_enabled(true));
        let sync = match whole_project {
            true => ContentSync::builder().project_ids([project]),
            false => ContentSync::builder().source_id(source.id()),
        };
        let sync = s.depends_on(&source).resource("git", sync.triggers(trigger));
        s.output("files", sync.files());
        s.output("blueprint", s.depends_on(&sync).data("web", data::Blueprint::named("web")).id());
    }
}

fn versions(lab: &Lab) -> usize {
    lab.blueprint("web").unwrap().versions.len()
}

with_and_without_quirks!(lifecycle, failures_are_reported_by_file);

pub async fn lifecycle(config: Config) {
    for whole_project in [false, true] {
        let lab = Lab::start(config.clone().task_reads(4));
        commit(&lab, "main", "web", 1);
        lab.apply(synced(&lab, "main", 1, whole_project)).await;
        assert_eq!(lab.output("blueprint").await, lab.blueprint("web").unwrap().id);

        commit(&lab, "main", "web", 2);
        lab.apply(synced(&lab, "main", 2, whole_project)).await;
        assert_eq!(versions(&lab), 2);
        assert_eq!(lab.output("files").await, json!(["cloud/web/blueprint.yaml"]));
        lab.apply(synced(&lab, "main", 3, whole_project)).await;

        commit(&lab, "next", "db", 1);
        let stack = synced(&lab, "next", 4, whole_project);
        assert_holds!(lab.apply(stack.clone()).await, "vra_content_source.git must be replaced");
        assert_eq!(lab.content_sources()[0].config["branch"], "next");
        assert!(lab.blueprint("db").is_some());

        lab.delete_content_source("git").unwrap();

        assert!(lab.plan(stack.clone()).await.drift()[0].is_deleted());
        lab.apply(stack).await;
        assert_eq!(lab.content_sources().len(), 1);

        lab.destroy().await;
        assert!(lab.content_sources().is_empty());
    }
}

async fn failures_are_reported_by_file(config: Config) {
    let lab = Lab::start(config);
    commit(&lab, "main", "web", 1);
    commit(&lab, "main", "db", 1);
    lab.apply(synced(&lab, "main", 1, false)).await;

    let reused =
        format!("name: db\nversion: 1\n# edited\n{}", WEB.replace("name: web", "name: db"));
    lab.put_git_file("ops/blueprints", "main", "cloud/db/blueprint.yaml", &reused);
    commit(&lab, "main", "web", 2);
    let error = lab.apply_error(synced(&lab, "main", 2, false)).await;
    assert_holds!(error, "cloud/db/blueprint.yaml: ", "already exists");
    assert!(!error.contains("cloud/web"), "{error}");

    commit(&lab, "main", "db", 2);
    assert_holds!(lab.apply(synced(&lab, "main", 2, false)).await, "1 to change");
    assert_eq!(lab.blueprint("db").unwrap().versions.len(), 2);
}

#[tokio::test]
async fn a_sync_that_fails_as_a_whole_says_why() {
    let lab = Lab::start(Config::default());
    lab.inject(post(SYNC), Fault::fail_task("The token has expired", &[]));
    assert_holds!(lab.apply_error(synced(&lab, "main", 1, false)).await, "The token has expired");
    assert_eq!(lab.state().await.addresses().len(), 1);
}

#[tokio::test]
async fn a_sync_that_outlasts_its_run_is_picked_up() {
    let lab = Lab::start(Config::default());
    commit(&lab, "main", "web", 1);
    lab.apply(synced(&lab, "main", 1, false)).await;
    commit(&lab, "main", "web", 2);
    let (hold, stack) =
        (lab.inject(post(SYNC), Fault::hold_task()), synced(&lab, "main", 2, false));
    let hurried = stack.clone();
    let hurried = move |s: &Scope| hurried(&s.timeouts(Timeouts::all(Duration::from_secs(2))));
    assert_holds!(lab.apply_error(hurried).await, "did not finish");

    hold.cancel();
    lab.apply(stack).await;
    assert_eq!(versions(&lab), 2);
    assert_eq!(lab.writes().iter().filter(|write| write.ends_with(SYNC)).count(), 2);
}
