//! `vra_blueprint` and `vra_blueprint_version`.

use iac_core::prelude::*;
use iac_sim::vra::Config;
use iac_sim::{Fault, When};
use vra_client::{Blueprint, BlueprintVersion};

use crate::lab::{Lab, Stack, WEB, platform, shown};

fn versioned(content: &str, version: Option<&'static str>, release: bool) -> impl Stack + use<> {
    let content = content.to_owned();
    move |s: &Scope| {
        let web = Blueprint::builder().name("web").project_id(platform(s)).content(&content);
        let web = s.resource("web", web.description("Web servers"));
        let declared =
            BlueprintVersion::builder().blueprint(&web).version(version.map(String::from));
        s.output(
            "version",
            s.resource("web", declared.release(release).change_log("News")).version(),
        );
    }
}

fn versions(lab: &Lab) -> Vec<String> {
    let versions = lab.blueprint("web").unwrap().versions.into_iter();
    versions
        .map(|it| format!("{}{}", it.version, if it.released { " released" } else { "" }))
        .collect()
}

fn edited() -> String {
    WEB.replace("maximum: 5", "maximum: 6")
}

with_and_without_quirks!(lifecycle, versions_are_immutable, a_derived_version_follows_the_content);

pub async fn lifecycle(config: Config) {
    let lab = Lab::start(config);
    lab.apply(versioned(WEB, Some("1.0"), true)).await;
    let created = lab.blueprint("web").unwrap();
    assert_eq!(created.description.as_deref(), Some("Web servers"));
    assert_eq!(versions(&lab), ["1.0 released"]);

    let second = |release| versioned(&edited(), Some("2.0"), release);
    assert_holds!(lab.apply(second(true)).await, "0 to add, 2 to change, 0 to destroy");
    lab.apply(second(false)).await;
    assert_eq!(versions(&lab), ["1.0 released", "2.0"]);
    assert_holds!(lab.blueprint(&created.id).unwrap().versions[1].content, "maximum: 6");

    lab.edit_blueprint("web", WEB).unwrap();
    lab.set_released("web", "2.0", true).unwrap();
    assert_eq!(lab.plan(second(false)).await.drift().len(), 2);
    lab.apply(second(false)).await;
    assert_holds!(lab.blueprint("web").unwrap().content, "maximum: 6");
    assert_eq!(versions(&lab), ["1.0 released", "2.0"]);

    lab.destroy().await;
    assert!(lab.blueprint("web").is_none());
}

async fn versions_are_immutable(config: Config) {
    let lab = Lab::start(config);
    lab.apply(versioned(WEB, Some("1.0"), false)).await;
    let error = lab.plan_error(versioned(&edited(), Some("1.0"), false)).await;
    assert_holds!(error, "vra_blueprint_version.web", "\"1.0\" exists with other content");

    lab.apply(versioned(&edited(), Some("2.0"), false)).await;
    let writes = lab.writes();
    let error = lab.plan_error(versioned(&edited(), Some("1.0"), false)).await;
    assert_holds!(error, "\"1.0\" exists with other content");
    assert_eq!(lab.writes(), writes);
}

async fn a_derived_version_follows_the_content(config: Config) {
    let lab = Lab::start(config);
    lab.apply(versioned(WEB, None, false)).await;
    let first = lab.output("version").await;
    lab.apply(versioned(&edited(), None, false)).await;
    assert_ne!(lab.output("version").await, first);

    lab.apply(versioned(WEB, None, false)).await;
    assert_eq!(lab.output("version").await, first);
    assert_eq!(versions(&lab).len(), 2);
}

#[tokio::test]
async fn layout_is_no_change_on_either_side() {
    let lab = Lab::start(Config::default());
    lab.apply(versioned(WEB, None, false)).await;
    assert_eq!(lab.blueprint("web").unwrap().content, WEB);

    lab.reformat_blueprint("web").unwrap();
    assert_ne!(lab.blueprint("web").unwrap().content, WEB);
    let relaid = format!(
        "# Web servers\r\n{}",
        WEB.replace("name: web", "name:   'web'").replace('\n', "\r\n")
    );
    lab.assert_settled(versioned(&relaid, None, false)).await;
}

#[tokio::test]
async fn one_deleted_by_hand_comes_back_with_its_version() {
    let lab = Lab::start(Config::default());
    lab.apply(versioned(WEB, Some("1.0"), true)).await;
    lab.delete_blueprint("web").unwrap();
    assert_holds!(lab.apply(versioned(WEB, Some("1.0"), true)).await, "2 to add");
    assert_eq!(versions(&lab), ["1.0 released"]);
}

#[tokio::test]
async fn dropping_a_version_withdraws_it() {
    let lab = Lab::start(Config::default());
    lab.apply(versioned(WEB, Some("1.0"), true)).await;
    lab.apply(|s: &Scope| {
        s.resource("web", Blueprint::builder().name("web").project_id(platform(s)).content(WEB));
    })
    .await;
    assert_eq!(versions(&lab), ["1.0"]);
}

#[tokio::test]
async fn a_draft_edited_after_the_plan_is_not_made_a_version() {
    let lab = Lab::start(Config::default());
    lab.apply(versioned(WEB, Some("1.0"), false)).await;
    let engine = lab.engine(versioned(WEB, Some("2.0"), false));
    let plan = engine.plan().await.unwrap();
    lab.edit_blueprint("web", &edited()).unwrap();
    assert_holds!(engine.apply(plan).await.unwrap_err(), "draft is not the content");
    assert_eq!(versions(&lab), ["1.0"]);
}

#[tokio::test]
async fn what_the_server_would_save_as_invalid_fails_the_plan() {
    let lab = Lab::start(Config::default());
    let broken = WEB.replace("${input.vmSize}", "${input.flavour}");
    assert_holds!(
        lab.plan_error(versioned(&broken, None, false)).await,
        "vRA refuses it",
        "flavour"
    );
    assert!(lab.writes().is_empty());
}

#[tokio::test]
async fn a_taken_name_and_a_wrong_project_fail_the_plan() {
    let lab = Lab::start(Config::default());
    let error = lab
        .plan_error(|s: &Scope| {
            let blueprint = || Blueprint::builder().name("linux-vm").content(WEB);
            s.resource("taken", blueprint().project_id(platform(s)));
            s.resource("astray", blueprint().project_id("platform"));
        })
        .await;
    assert_holds!(
        error,
        "\"linux-vm\" exists already",
        "no project with the id \"platform\"",
        "data::Project"
    );
}

#[tokio::test]
async fn the_plan_says_when_using_a_version_withdraws_it() {
    let lab = Lab::start(Config::default());
    lab.apply(versioned(WEB, Some("1.0"), false)).await;
    lab.create_version("web", "2.0", true).unwrap();
    assert!(lab.plan(versioned(WEB, Some("2.0"), true)).await.warnings().is_empty());
    assert_holds!(lab.apply(versioned(WEB, Some("2.0"), false)).await, "withdraws it");
}

#[tokio::test]
async fn one_that_cannot_be_deleted_keeps_its_releases() {
    let lab = Lab::start(Config::default());
    lab.apply(versioned(WEB, Some("1.0"), false)).await;
    lab.create_version("web", "theirs", true).unwrap();
    assert_holds!(shown(&lab.plan(|_: &Scope| {}).await), "leave the catalog", "theirs");

    let deletions = When::request("DELETE", "/blueprint/api/blueprints/*").times(2);
    lab.inject(deletions, Fault::status(409, "It is in use"));
    assert_holds!(lab.apply_error(|_: &Scope| {}).await, "It is in use");
    assert_eq!(versions(&lab), ["1.0", "theirs released"]);
}

#[tokio::test]
async fn a_rename_keeps_a_draft_that_was_edited_after_the_plan() {
    let lab = Lab::start(Config::default());
    let named = |name: &'static str| {
        move |s: &Scope| {
            let web = Blueprint::builder().name(name).project_id(platform(s)).content(WEB);
            s.ignore_changes(Blueprint::CONTENT).resource("web", web);
        }
    };
    lab.apply(named("web")).await;
    let engine = lab.engine(named("shop"));
    let plan = engine.plan().await.unwrap();
    lab.edit_blueprint("web", &edited()).unwrap();
    engine.apply(plan).await.unwrap();
    assert_eq!(lab.blueprint("shop").unwrap().content, edited());
}
