//! The `s3` backend's settings, and where its credentials come from.

use std::sync::Mutex;

use serde_json::json;

use super::bucket_server::Bucket;
use super::server::Server;
use super::*;
use crate::harness::assert_has;

fn without_keys() -> StoreConfig {
    config("s3", &json!({ "bucket": "states", "key": "state", "endpoint": "http://127.0.0.1:1" }))
}

fn with_keys() -> StoreConfig {
    without_keys().set("access_key", "given").set("secret_key", MARKER)
}

/// The headers with which a store of `config` writes.
async fn sent(config: StoreConfig) -> String {
    let (server, seen) = (Server::start(Bucket::default()), Arc::new(Mutex::new(String::new())));
    let writes = Arc::clone(&seen);
    server.service().intercept = Some(Box::new(move |request, _| {
        if request.method == "PUT" {
            *writes.lock().unwrap() = format!("{:?}", request.headers);
        }
        None
    }));
    let store = config.set("endpoints", json!({ "s3": server.url })).open().unwrap();
    hold(&*store).await.write(state(1)).await.unwrap();
    seen.lock().unwrap().clone()
}

#[test]
fn dynamodb_points_to_the_lock_file() {
    let error = refused(with_keys().set("dynamodb_table", "locks"));
    assert_has(error, &["\"dynamodb_table\"", "KEY.tflock", "use_lockfile = true"]);
    assert_has(refused(with_keys().set("use_lockfile", false)), &["always locked"]);
    assert!(with_keys().set("dynamodb_table", "").set("use_lockfile", "true").open().is_ok());
}

#[test]
fn all_mistakes_are_reported_together() {
    let settings = json!({
        "buckt": "states", "key": "state", "secret_kye": MARKER, "use_path_style": MARKER,
        "endpoints": { "s4": "x" }, "assume_role": { "role_arn": "x" },
    });
    assert_has(
        refused(config("s3", &settings)),
        &[
            "Did you mean \"bucket\"?",
            "Did you mean \"secret_key\"?",
            "Did you mean \"endpoints.s3\"?",
            "needs the setting \"bucket\"",
            "must be true or false",
            "does not support \"assume_role\"",
        ],
    );
}

#[test]
fn what_would_not_fit_in_a_request_is_refused() {
    for (name, value, complaint) in [
        ("bucket", "my bucket", "cannot be the name of a bucket"),
        ("region", "eu/../x", "cannot be the name of a region"),
        ("key", "a//b", "cannot be the key"),
        ("key", "/a", "cannot be the key"),
        ("key", "a/../b", "cannot be the key"),
        ("token", "a\nMARKER", "line break"),
        ("endpoint", "http://ops:MARKER@127.0.0.1", "cannot have a user"),
        ("endpoint", "ftp://127.0.0.1", "must start with https://"),
        ("custom_ca_bundle", "missing.pem", "missing.pem"),
    ] {
        assert_has(refused(with_keys().set(name, value.replace("MARKER", MARKER))), &[complaint]);
    }
}

/// No client comes to exist, so nothing can ask a metadata service.
#[test]
fn without_credentials_there_is_no_store() {
    assert_has(refused(without_keys()), &["no credentials", "instance_credentials = true"]);
    let half = without_keys().set("secret_key", MARKER).env("AWS_ACCESS_KEY_ID", "other");
    assert_has(refused(half), &["needs both", "access_key"]);
}

#[tokio::test]
async fn settings_come_before_variables_and_those_before_the_default_profile() {
    let home = tempfile::tempdir().unwrap();
    std::fs::create_dir(home.path().join(".aws")).unwrap();
    let file = "\u{feff}[default]\r\naws_access_key_id=usual\r\naws_secret_access_key=s\r\n\r\n\
        # The lab.\r\n[lab]\r\nAWS_ACCESS_KEY_ID = named # old\r\naws_secret_access_key = s\r\n";
    std::fs::write(home.path().join(".aws/credentials"), file).unwrap();
    let bare = without_keys().env("HOME", home.path().to_str().unwrap());
    let exported = (bare.clone())
        .env("AWS_ACCESS_KEY_ID", "exported")
        .env("AWS_SECRET_ACCESS_KEY", "s")
        .env("AWS_SESSION_TOKEN", "temporary")
        .env("AWS_REGION", "eu-west-1");

    assert_has(sent(bare.clone()).await, &["Credential=usual/", "/us-east-1/"]);
    assert_has(sent(bare.clone().env("AWS_PROFILE", "lab")).await, &["Credential=named/"]);
    assert_has(sent(exported.clone()).await, &["Credential=exported/", "/eu-west-1/", "temporary"]);
    assert_has(sent(exported.clone().set("profile", "lab")).await, &["Credential=named/"]);
    let given = sent(exported.set("access_key", "given").set("secret_key", "s")).await;
    assert!(given.contains("Credential=given/") && !given.contains("temporary"), "{given}");
    assert_has(refused(bare.set("profile", "lba")), &["no profile", "Did you mean \"lab\"?"]);
}

#[tokio::test]
async fn encryption_is_asked_of_the_server() {
    let encrypted = with_keys().set("encrypt", true);
    assert_has(sent(encrypted.clone()).await, &[r#"side-encryption": "AES256""#]);
    assert_has(sent(encrypted.set("kms_key_id", "alias/lab")).await, &["aws:kms", "alias/lab"]);
}

#[test]
fn workspaces_lie_where_terraform_keeps_them() {
    let place = |config: StoreConfig| config.open().unwrap().workspace("eu").unwrap().to_string();
    assert_eq!(place(with_keys()), "s3://states/env:/eu/state at http://127.0.0.1:1");
    assert_has(place(with_keys().set("workspace_key_prefix", "a/b")), &["states/a/b/eu/state"]);
    assert_has(place(with_keys().set("workspace_key_prefix", "")), &["states/eu/state"]);
}
