//! A real MinIO.

use iac_core::store::conformance::Suite;
use serde_json::{Value as Json, json};

use super::{fresh_name, given, processes};
use crate::harness::assert_has;
use crate::stores::opentofu::{Tofu, free_each_others_lock, share_workspaces, take_turns};
use crate::stores::{MARKER, assert_discreet, config, lock_error, open, scenarios};

fn settings() -> Json {
    json!({
        "bucket": "states",
        "key": format!("{} ž+%41/terraform.tfstate", fresh_name()),
        "region": "us-east-1",
        "endpoints": { "s3": format!("https://127.0.0.1:{}", given("MINIO_PORT")) },
        "custom_ca_bundle": format!("{}/ca.crt", given("CERTIFICATES")),
        "access_key": "tester",
        "secret_key": given("PASSWORD"),
        "use_path_style": true,
        "use_lockfile": true,
        "skip_credentials_validation": true,
        "skip_metadata_api_check": true,
        "skip_requesting_account_id": true,
    })
}

#[tokio::test]
#[ignore = "needs MinIO"]
async fn it_conforms() {
    Suite::new(open("s3", &settings())).run().await;
}

#[tokio::test]
#[ignore = "needs MinIO"]
async fn it_conforms_with_versions_and_encryption() {
    let config = config("s3", &settings()).set("bucket", "versioned").set("encrypt", true);
    Suite::new(config.open().unwrap()).run().await;
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs MinIO"]
async fn eight_racing_applies_take_turns() {
    let settings = settings();
    scenarios::eight_racing_applies(|| open("s3", &settings)).await;
}

#[tokio::test]
#[ignore = "needs MinIO"]
async fn a_wrong_key_or_bucket_is_named() {
    for (name, value, complaint) in
        [("secret_key", MARKER, "SignatureDoesNotMatch"), ("bucket", "missing", "NoSuchBucket")]
    {
        let store = config("s3", &settings()).set(name, value).open().unwrap();
        for error in [store.read().await.unwrap_err(), lock_error(&*store).await] {
            assert_has(&error, &[complaint]);
            assert_discreet(error);
        }
    }
}

#[tokio::test]
#[ignore = "needs MinIO"]
async fn its_certificate_is_checked_unless_that_is_turned_off() {
    let other = format!("{}/other-ca.crt", given("CERTIFICATES"));
    let config = config("s3", &settings()).set("custom_ca_bundle", other).set("max_retries", 0);
    assert_has(config.open().unwrap().read().await.unwrap_err(), &["UnknownIssuer"]);
    config.set("insecure", true).open().unwrap().read().await.unwrap();
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs MinIO and tofu"]
async fn opentofu_shares_it() {
    let settings = settings();
    let (tofu, store) = (Tofu::init("s3", &settings), open("s3", &settings));
    free_each_others_lock(&tofu, &store).await;
    take_turns(&tofu, &store).await;
    share_workspaces(&tofu, &store).await;
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs MinIO"]
async fn processes_migrate_race_and_die() {
    processes::migrate_race_and_die("s3", &settings()).await;
}
