//! Google Cloud Storage, against the stand-in.

use iac_core::store::conformance::Suite;
use serde_json::json;

use super::bucket_server::Bucket;
use super::server::Server;
use super::*;
use crate::harness::assert_has;

fn settings(url: &str) -> Json {
    json!({ "bucket": "states", "prefix": "lab", "storage_custom_endpoint": format!("{url}/storage/v1/") })
}

#[tokio::test]
async fn the_stand_in_conforms_in_terraforms_layout() {
    let server = Server::start(Bucket::default());
    let store = config("gcs", &settings(&server.url)).set("access_token", MARKER).open().unwrap();
    Suite::new(store.clone()).run().await;
    server.service().objects.retain(|key, _| !key.contains(".journal/"));
    hold(&*store.workspace("eu").unwrap()).await.write(state(1)).await.unwrap();
    assert_eq!(server.service().keys(), ["lab/default.tfstate", "lab/eu.tflock", "lab/eu.tfstate"]);
}

#[test]
fn credentials_are_needed_and_never_quoted() {
    let bare = config("gcs", &settings("http://127.0.0.1:1"));
    assert_has(refused(bare.clone()), &["no credentials", "instance_credentials = true"]);
    for (key, complaint) in [
        (format!(r#"{{"private_key": "{MARKER}"#), "not a JSON object"),
        (format!(r#"'{{"private_key": "{MARKER}"}}'"#), "cannot read the credentials file"),
        (json!({ "private_key": MARKER }).to_string(), "missing field"),
    ] {
        assert_has(refused(bare.clone().env("GOOGLE_CREDENTIALS", key)), &[complaint]);
    }
    assert_has(refused(bare.env("GOOGLE_ENCRYPTION_KEY", MARKER)), &["GOOGLE_ENCRYPTION_KEY"]);
}
