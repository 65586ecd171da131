//! Every resource, through the shared suite.

use iac_core::prelude::*;
use iac_core::testing::Lifecycle;
use iac_sim::vra::Config;
use serde_json::json;
use vra_client::*;

use crate::git::commit;
use crate::lab::{Lab, Origin, WEB, platform};

fn lab() -> Lab {
    Lab::start(Config::default())
}

/// Declares the provider, and then what `declare` does.
fn setup<C, F: Fn(&Scope) -> C + Send + Sync>(
    lab: &Lab,
    declare: F,
) -> impl Fn(&Scope) -> C + Send + Sync + use<C, F> {
    let vra = Vra::from(lab.config());
    move |s| {
        s.provider(vra.clone());
        declare(s)
    }
}

fn studio(s: &Scope) -> (Value<ProjectId>, Value<CatalogSourceId>) {
    let project = s.resource("studio", Project::builder().name("studio")).id();
    let source = s.resource("studio", CatalogSource::builder().name("studio").project_id(&project));
    (project, source.id())
}

fn git(project: Value<ProjectId>, integration: &str) -> ContentSourceBuilder {
    let source = ContentSource::builder().name("git").project_id(project).host(GitHost::GitLab);
    source.integration_id(integration).repository("ops/blueprints").branch("main").path("cloud")
}

#[test]
fn project() -> Result<()> {
    let lab = lab();
    let shop = || {
        Project::builder()
            .name("shop")
            .members(["ada@example.com"])
            .zone(Zone::id("east").priority(1))
    };
    Lifecycle::new(setup(&lab, |_| ()), move |()| shop())
        .update(move |()| {
            shop().name("Ada's shop").network_constraints([Constraint::hard("env:prod")])
        })
        .run()
}

#[test]
fn blueprint() -> Result<()> {
    let lab = lab();
    let web = |project: &Value<ProjectId>| {
        Blueprint::builder().name("web").project_id(project).content(WEB)
    };
    Lifecycle::new(setup(&lab, platform), web)
        .update(move |project| {
            web(project).content(WEB.replace("maximum: 5", "maximum: 6")).description("Larger")
        })
        .run()
}

#[test]
fn blueprint_version() -> Result<()> {
    let lab = lab();
    let draft = |s: &Scope| {
        let web = s
            .resource("web", Blueprint::builder().name("web").project_id(platform(s)).content(WEB));
        BlueprintVersion::builder().blueprint(&web).version("1.0").change_log("New")
    };
    Lifecycle::new(setup(&lab, draft), |version| version.clone().release(true))
        .update(|version| version.clone().release(false))
        .update(|version| version.clone().release(true))
        .without_deletion()
        .run()
}

fn deployment(origin: Origin) -> Result<()> {
    let lab = lab();
    let web = |web: &DeploymentBuilder, count: u32| {
        web.clone().inputs(json!({ "vmCount": count })).input("vmSize", "small")
    };
    Lifecycle::new(setup(&lab, move |s| origin.declare(s)), move |it| web(it, 1))
        .update(move |it| web(it, 2))
        .run()
}

#[test]
fn deployment_from_the_catalog() -> Result<()> {
    deployment(Origin::Catalog)
}

#[test]
fn deployment_of_a_blueprint() -> Result<()> {
    deployment(Origin::Blueprint)
}

#[test]
fn content_source() -> Result<()> {
    let lab = lab();
    let integration = lab.integration_id();
    Lifecycle::new(setup(&lab, move |s| git(platform(s), &integration)), Clone::clone)
        .replace(|source| source.clone().branch("next").description("Ours"))
        .run()
}

#[test]
fn content_sync() -> Result<()> {
    let lab = lab();
    commit(&lab, "main", "web", 1);
    let integration = lab.integration_id();
    let source = move |s: &Scope| s.resource("git", git(platform(s), &integration));
    Lifecycle::new(setup(&lab, source), |git| {
        ContentSync::builder().source_id(git.id()).triggers(1)
    })
    .one_way_update(|git| ContentSync::builder().project_ids([git.project_id()]).triggers(2))
    .without_discovery()
    .without_deletion()
    .run()
}

#[test]
fn catalog_source() -> Result<()> {
    let lab = lab();
    let source = |project: &Value<ProjectId>| {
        CatalogSource::builder().name("web").project_id(project).triggers(1)
    };
    Lifecycle::new(setup(&lab, platform), source)
        .update(move |project| source(project).name("web & more").description("Ours"))
        .one_way_update(move |project| source(project).triggers(2))
        .run()
}

#[test]
fn sharing_policy() -> Result<()> {
    let lab = lab();
    let policy = |s: &Scope| {
        let (project, source) = studio(s);
        SharingPolicy::builder().name("web").project_id(project).catalog_source_ids([source])
    };
    Lifecycle::new(setup(&lab, policy), Clone::clone)
        .update(|policy| policy.clone().name("all").description("Ours"))
        .run()
}

#[test]
fn entitlement() -> Result<()> {
    let lab = lab();
    let to = |project, source| Entitlement::builder().project_id(project).catalog_source_id(source);
    Lifecycle::new(setup(&lab, |s| (studio(s), platform(s))), move |((own, source), _)| {
        to(own.clone(), source.clone())
    })
    .replace(move |((_, source), other)| to(other.clone(), source.clone()))
    .run()
}
