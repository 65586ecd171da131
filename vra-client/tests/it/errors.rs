//! What a user is told when a call fails.

use iac_sim::vra::{Config, Role};
use iac_sim::{Fault, When};
use serde_json::json;
use vra_client::BlueprintId;
use vra_client::api::{CatalogSourceSpec, ProjectSpec};

use crate::lab::{Lab, Origin};

#[tokio::test]
async fn a_403_names_the_role_that_is_probably_missing() {
    let lab = Lab::unlogged(Config::default().roles([Role::BrokerUser]));
    let client = lab.client().await;
    let error = client.blueprints(None).await.unwrap_err();
    assert!(error.is_permission_denied());
    assert_holds!(error, "403", "Cloud Assembly User");
    let error = client.create_project(&ProjectSpec::default()).await.unwrap_err();
    assert_holds!(error, "Cloud Assembly Administrator");
    let error = client.save_catalog_source(None, &CatalogSourceSpec::default()).await.unwrap_err();
    assert_holds!(error, "Service Broker Administrator");

    lab.set_roles([Role::AssemblerUser]);
    assert_holds!(client.catalog_items(None).await.unwrap_err(), "Service Broker User");
}

#[tokio::test]
async fn the_servers_message_arrives_whatever_the_status_and_the_body() {
    let lab = Lab::unlogged(Config::default());
    let client = lab.client().await;
    for (status, message, shown) in [
        (400, "Quota of 4 CPUs exceeded", "Quota of 4 CPUs exceeded"),
        (418, "Not in any schema", "Not in any schema"),
        (500, "NullPointerException", "NullPointerException"),
        (502, "<html><h1>Upstream is down</h1></html>", "Upstream is down"),
        (409, "", "Conflict"),
        (400, "red \u{1b}[31m", "red \\u{1b}[31m"),
    ] {
        let fault = lab
            .inject(When::request("GET", "/catalog/**").always(), Fault::status(status, message));
        let error = client.catalog_items(None).await.unwrap_err();
        assert_eq!(error.status(), Some(status));
        assert_holds!(error, "GET /catalog/api/items", shown);
        fault.cancel();
    }
}

#[tokio::test]
async fn only_a_404_of_vra_itself_drops_an_object() {
    let lab = Lab::unlogged(Config::default());
    let stack = Origin::Inline.stack(json!({"vmCount": 1}));
    lab.apply(stack.clone()).await;
    for (status, message) in [(404, "<html>no such backend</html>"), (403, "no"), (503, "")] {
        let reads = When::request("GET", "/deployment/**").always();
        let fault = lab.inject(reads, Fault::status(status, message));
        assert_holds!(lab.plan_error(stack.clone()).await, status.to_string());
        fault.cancel();
    }
    lab.assert_settled(stack).await;
}

#[tokio::test]
async fn a_name_cannot_reach_another_path() {
    let lab = Lab::unlogged(Config::default());
    let client = lab.client().await;
    let id = BlueprintId::new(lab.blueprint("linux-vm").unwrap().id);
    for version in ["..", "", "1\n"] {
        assert!(client.blueprint_version(&id, version).await.unwrap_err().is_invalid());
    }
    for version in ["1?x=", "1#", "1/inputs-schema"] {
        assert!(!matches!(client.blueprint_version(&id, version).await, Ok(Some(_))), "{version}");
    }
}
