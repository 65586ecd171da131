//! The data sources.

use iac_core::prelude::*;
use iac_sim::vra::Config;
use serde_json::json;
use vra_client::{Deployment, data};

use crate::lab::{Lab, WEB, platform};

with_and_without_quirks!(each_finds_by_name_and_by_id);

pub async fn each_finds_by_name_and_by_id(config: Config) {
    let lab = Lab::start(config);
    lab.create_version("linux-vm", "2", true).unwrap();
    lab.create_version("linux-vm", "3", false).unwrap();
    lab.deploy_catalog_item("platform", "linux-vm", "theirs", json!({"vmCount": 2})).unwrap();
    lab.apply(|s: &Scope| {
        let project = platform(s);
        s.output("project", s.data("by_id", data::Project::builder().id(&project)).name());

        let blueprint = s.data("named", data::Blueprint::named("linux-vm"));
        s.output(
            "content",
            s.data("by_id", data::Blueprint::builder().id(blueprint.id())).content(),
        );
        let versions = || data::BlueprintVersion::builder().blueprint_id(blueprint.id());
        s.output("third", s.data("third", versions().version("3")).released());
        let newest = s.data("newest", versions());
        s.resource("web", Deployment::builder().name("web").project_id(project).blueprint(&newest));

        let item = s.data("named", data::CatalogItem::named("linux-vm"));
        s.output(
            "versions",
            s.data("by_id", data::CatalogItem::builder().id(item.id())).versions(),
        );

        let theirs = s.data("named", data::Deployment::named("theirs"));
        s.output("inputs", theirs.inputs());
        s.output(
            "address",
            s.data("by_id", data::Deployment::builder().id(theirs.id())).ip_address(),
        );
    })
    .await;
    assert_eq!(lab.output("project").await, "platform");
    assert_holds!(lab.output("content").await, "vmCount");
    assert_eq!(lab.output("third").await, false);
    assert_eq!(lab.deployment("web").unwrap().blueprint_version.as_deref(), Some("2"));
    assert_eq!(lab.output("versions").await, json!(["1", "2"]));
    assert_eq!(lab.output("inputs").await["vmCount"], 2);
    let first = lab.deployment("theirs").unwrap().machines().remove(0);
    assert_eq!(lab.output("address").await, first.properties["address"]);
}

#[tokio::test]
async fn a_misspelt_name_gets_the_choices() {
    let lab = Lab::start(Config::default());
    let error = lab
        .plan_error(|s: &Scope| {
            s.data("a", data::Project::named("platfrom"));
            s.data("a", data::Blueprint::named("linux-v"));
            s.data("a", data::CatalogItem::named("linux"));
            s.data("a", data::Deployment::named("nothing"));
            s.data("b", data::Project::builder());
        })
        .await;
    assert_holds!(
        error,
        "Did you mean \"platform\"?",
        "no blueprint named \"linux-v\"",
        "no catalog item named \"linux\"",
        "The choices are \"linux-vm\"",
        "no deployment named \"nothing\"",
        "either `name` or `id`",
    );
}

#[tokio::test]
async fn a_name_in_two_projects_needs_the_project() {
    let lab = Lab::start(Config::default());
    lab.create_project("shop").unwrap();
    let theirs = lab.create_blueprint("shop", "linux-vm", WEB).unwrap();
    let error =
        lab.plan_error(|s: &Scope| drop(s.data("a", data::Blueprint::named("linux-vm")))).await;
    assert_holds!(error, "2 blueprints are named", "in \"shop\"", "in \"platform\"");

    lab.apply(|s: &Scope| {
        let shop = s.data("shop", data::Project::named("shop")).id();
        s.output("id", s.data("a", data::Blueprint::named("linux-vm").project_id(shop)).id());
    })
    .await;
    assert_eq!(lab.output("id").await, theirs);
}
