//! Azure Blob Storage.

use iac_core::store::conformance::Suite;
use serde_json::json;

use super::bucket_server::Bucket;
use super::server::{Server, reply};
use super::*;
use crate::harness::assert_has;

fn at(endpoint: &str) -> StoreConfig {
    let names =
        json!({ "storage_account_name": "lab", "container_name": "states", "key": "state" });
    config("azurerm", &names).set("blob_endpoint", endpoint)
}

/// Azurite has to run on loopback, with an account `lab` that has a container `states`.
#[tokio::test]
#[ignore = "needs Azurite, at IAC_TEST_AZURITE_PORT with IAC_TEST_AZURITE_KEY"]
async fn azurite_conforms_by_hand() {
    let [port, key] =
        ["PORT", "KEY"].map(|name| std::env::var(format!("IAC_TEST_AZURITE_{name}")).unwrap());
    let config = at(&format!("http://127.0.0.1:{port}/lab")).env("ARM_ACCESS_KEY", key);
    let fresh = || config.clone().set("key", uuid::Uuid::new_v4().to_string());
    Suite::new(fresh().open().unwrap()).run().await;
    let raced = fresh();
    scenarios::eight_racing_applies(|| raced.open().unwrap()).await;
}

#[test]
fn credentials_are_needed_and_never_quoted() {
    let bare = at("http://127.0.0.1:1");
    assert_has(refused(bare.clone()), &["no credentials", "use_msi = true"]);
    assert_has(refused(bare.clone().env("ARM_CLIENT_SECRET", MARKER)), &["tenant_id", "client_id"]);
    assert_has(refused(bare.set("access_key", format!("{MARKER}!"))), &["Access Key"]);
}

#[tokio::test]
async fn a_signature_in_the_url_is_in_no_error() {
    let server = Server::start(Bucket::default());
    server.service().intercept = Some(Box::new(|request, _| {
        Some(reply(403, format!("<Error><Message>Not {}</Message></Error>", request.query["sig"])))
    }));
    let store =
        at(&server.url).set("sas_token", format!("?sv=2024&sig={MARKER}%2B%3D")).open().unwrap();
    let error = store.workspace("eu").unwrap().read().await.unwrap_err();
    assert_has(&error, &["azure://lab/states/stateenv:eu", "403", "Not (sensitive value)"]);
    assert_discreet(error);
}
