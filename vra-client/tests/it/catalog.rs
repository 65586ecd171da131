//! A blueprint's way through the catalog to another project.

use iac_core::prelude::*;
use iac_sim::Fault;
use iac_sim::vra::Config;
use vra_client::{
    Blueprint, BlueprintVersion, CatalogSource, Deployment, Entitlement, Project, SharingPolicy,
    data,
};

use crate::lab::{Lab, Stack, WEB, platform, post};

pub fn published(version: &'static str, by_policy: bool) -> impl Stack {
    move |s: &Scope| {
        let (platform, studio) =
            (platform(s), s.resource("studio", Project::builder().name("studio")).id());
        let content = WEB.replace("name: web", &format!("name: web\n      release: v{version}"));
        let web = s
            .resource("web", Blueprint::builder().name("web").project_id(&studio).content(content));
        let released = BlueprintVersion::builder().blueprint(&web).version(version).release(true);
        let released = s.resource("web", released).version();

        let source =
            CatalogSource::builder().name("studio").project_id(&studio).triggers(&released);
        let source = s.resource("studio", source.description("From the studio"));
        let shared = if by_policy {
            let policy = SharingPolicy::builder().name("studio").project_id(&platform);
            let policy =
                policy.catalog_source_ids([source.id()]).description(format!("Up to {version}"));
            s.depends_on(&s.resource("studio", policy))
        } else {
            let entitlement =
                Entitlement::builder().project_id(&platform).catalog_source_id(source.id());
            s.depends_on(&s.resource("studio", entitlement))
        };

        let item = shared.depends_on(&source).data("web", data::CatalogItem::named("web"));
        s.output("versions", item.versions());
        let web =
            Deployment::builder().name("web").project_id(&platform).catalog_item_id(item.id());
        s.resource("web", web.input("vmCount", 1));
    }
}

with_and_without_quirks!(lifecycle);

pub async fn lifecycle(config: Config) {
    for by_policy in [true, false] {
        let lab = Lab::start(config.clone().task_reads(2));
        let (built_in, platform) = (lab.sharing_ids(), lab.project("platform").unwrap().id);
        lab.apply(published("1", by_policy)).await;
        assert_eq!(lab.catalog_item("web").unwrap().project_ids, [platform.as_str()]);
        assert_eq!(lab.catalog_sources()[1].description.as_deref(), Some("From the studio"));

        let stack = published("2", by_policy);
        lab.apply(stack.clone()).await;
        assert_eq!(lab.output("versions").await, serde_json::json!(["1", "2"]));

        lab.rename_catalog_source("studio", "renamed").unwrap();
        let ours = lab.sharing_ids().into_iter().find(|id| !built_in.contains(id)).unwrap();
        lab.delete_sharing(&ours).unwrap();
        assert_eq!(lab.plan(stack.clone()).await.drift().len(), 2);
        lab.apply(stack).await;
        assert_eq!(lab.catalog_sources()[1].name, "studio");
        assert_eq!(lab.catalog_item("web").unwrap().project_ids, [platform.as_str()]);
        assert_eq!(lab.request_names(), ["Create"]);

        lab.destroy().await;
        assert_eq!((lab.catalog_sources().len(), lab.projects().len()), (1, 1));
        assert_eq!(lab.sharing_ids(), built_in);
    }
}

#[tokio::test]
async fn a_failed_import_is_reported_and_tried_again() {
    let lab = Lab::start(Config::default());
    lab.apply(published("1", true)).await;
    lab.inject(post("/catalog/api/admin/sources"), Fault::fail_task("Service is down", &[]));
    assert_holds!(
        lab.apply_error(published("2", true)).await,
        "the import failed",
        "Service is down"
    );
    lab.apply(published("2", true)).await;
    assert_eq!(lab.catalog_item("web").unwrap().versions, ["1", "2"]);
}

#[tokio::test]
async fn a_policy_that_was_narrowed_by_hand_is_drift() {
    let lab = Lab::start(Config::default());
    let built_in = lab.sharing_ids();
    lab.apply(published("1", true)).await;
    let id = lab.sharing_ids().into_iter().find(|id| !built_in.contains(id)).unwrap();
    let client = lab.client().await;
    let mut policy = client.get(&["policy", "api", "policies", &id], &[]).await.unwrap();
    let ada = serde_json::json!([{"type": "USER", "referenceId": "ada@example.com"}]);
    policy["definition"]["entitledUsers"][0]["principals"] = ada;
    client.post(&["policy", "api", "policies"], policy).await.unwrap();
    assert_holds!(lab.apply(published("1", true)).await, "catalog_source_ids");
}
