//! Lists in each envelope, with pages that the server cuts short.

use iac_sim::When;
use iac_sim::vra::Config;
use serde_json::json;
use vra_client::api::ContentSourceSpec;
use vra_client::{BlueprintId, CatalogItemId, IntegrationId, ProjectId};

use crate::lab::{Lab, WEB};

with_and_without_quirks!(every_list_is_read_to_its_end, names_match_exactly_and_stay_text);

async fn every_list_is_read_to_its_end(config: Config) {
    let lab = Lab::start(config.largest_page(2));
    let client = lab.client().await;
    let project = ProjectId::new(lab.project("platform").unwrap().id);
    for n in 2..=5 {
        lab.create_project(&format!("p{n}")).unwrap();
        lab.create_blueprint("platform", &format!("b{n}"), WEB).unwrap();
        lab.create_version(&format!("b{n}"), "1", true).unwrap();
        lab.create_version("linux-vm", &n.to_string(), true).unwrap();
    }
    for n in 1..=5 {
        lab.deploy_catalog_item("platform", "linux-vm", &format!("d{n}"), json!({"vmCount": 4}))
            .unwrap();
        let mut source = ContentSourceSpec::default();
        (source.name, source.project_id) = (format!("s{n}"), project.clone());
        source.config.integration_id = IntegrationId::new(lab.integration_id());
        (source.config.repository, source.config.branch) = (format!("a/r{n}"), "main".into());
        source.config.content_type = "BLUEPRINT".into();
        client.create_content_source(&source).await.unwrap();
    }

    assert_eq!(client.projects().await.unwrap().len(), 5);
    assert_eq!(client.blueprints(None).await.unwrap().len(), 5);
    assert_eq!(client.catalog_items(None).await.unwrap().len(), 5);
    assert_eq!(client.content_sources(&project).await.unwrap().len(), 5);
    let deployments = client.deployments(Some(&project)).await.unwrap();
    assert_eq!(deployments.len(), 5);
    assert_eq!(client.deployment_resources(&deployments[0].id).await.unwrap().len(), 5);

    let blueprint = BlueprintId::new(lab.blueprint("linux-vm").unwrap().id);
    let versions = client.blueprint_versions(&blueprint).await.unwrap();
    assert_eq!(Vec::from_iter(versions.iter().map(|v| &*v.version)), ["1", "2", "3", "4", "5"]);
    let item = CatalogItemId::new(lab.catalog_item("linux-vm").unwrap().id);
    let versions = client.catalog_item_versions(&item).await.unwrap();
    assert_eq!(Vec::from_iter(versions.iter().map(|v| &*v.version)), ["1", "2", "3", "4", "5"]);
}

async fn names_match_exactly_and_stay_text(config: Config) {
    let lab = Lab::start(config.largest_page(2));
    let client = lab.client().await;
    let names =
        ["web", "web 2", "we*", "o'neil", "x' or name eq 'web", "a&b=c+d#e", "100%", "Отдел"];
    for name in names {
        lab.create_project(name).unwrap();
        lab.create_blueprint("platform", name, WEB).unwrap();
        lab.create_version(name, "1", true).unwrap();
        lab.deploy_catalog_item("platform", "linux-vm", name, json!({})).unwrap();
    }
    for name in names {
        let found = [
            Vec::from_iter(
                client.projects_named(name).await.unwrap().into_iter().map(|it| it.spec.name),
            ),
            Vec::from_iter(
                client
                    .blueprints_named(name, None)
                    .await
                    .unwrap()
                    .into_iter()
                    .map(|it| it.spec.name),
            ),
            Vec::from_iter(
                client.catalog_items_named(name, None).await.unwrap().into_iter().map(|it| it.name),
            ),
            Vec::from_iter(
                client.deployments_named(name).await.unwrap().into_iter().map(|it| it.name),
            ),
        ];
        assert_eq!(found, [[name]; 4]);
    }
}

#[tokio::test]
async fn a_row_that_a_shifting_list_skips_is_read_by_id() {
    let lab = Lab::start(Config::default().largest_page(2));
    let project = ProjectId::new(lab.project("platform").unwrap().id);
    let deploy =
        |n| lab.deploy_catalog_item("platform", "linux-vm", &format!("d{n}"), json!({})).unwrap();
    let ids: Vec<_> = (0..7).map(deploy).map(vra_client::DeploymentId::new).collect();
    let client = lab.client().await;

    let second_page = When::request("GET", "/deployment/api/deployments").skip(1);
    let shift = lab.before_request(second_page, |sim| sim.delete_deployment("d0").unwrap());
    let wanted: Vec<_> = ids[1..].iter().map(|id| (id, &project)).collect();
    assert_eq!(client.deployments_by_id(&wanted).await.unwrap().len(), 6);
    assert_eq!(shift.hits(), 1);
}
