//! Terraform's `http` protocol.

use iac_core::store::conformance::Suite;
use iac_core::store::{HttpConfig, LockInfo, StoreConfig};
use serde_json::json;

use super::gitlab_server::GitLab;
use super::server::Server;
use super::*;
use crate::harness::assert_has;

fn lax_server() -> Server<GitLab> {
    Server::start(GitLab { is_lax: true, ..GitLab::default() })
}

#[tokio::test]
async fn gitlab_conforms() {
    let server = Server::start(GitLab::default());
    let store = HttpConfig::gitlab(server.address()).basic_auth("ops", MARKER).open().unwrap();
    Suite::new(store).without_workspaces().run().await;
}

#[tokio::test]
async fn a_server_that_checks_no_id_conforms() {
    Suite::new(open("http", &lax_server().settings())).without_workspaces().run().await;
}

#[tokio::test(flavor = "multi_thread")]
async fn eight_racing_applies_take_turns() {
    let server = Server::start(GitLab::default());
    scenarios::eight_racing_applies(|| open("http", &server.settings())).await;
}

#[tokio::test]
async fn no_lost_reply_fails_a_run_or_leaves_its_lock() {
    let server = Server::start(GitLab::default());
    scenarios::every_lost_reply(&server, &*open("http", &server.settings())).await;
}

#[tokio::test]
async fn state_written_by_a_run_that_has_come_and_gone_is_not_overwritten() {
    let server = lax_server();
    let store = open("http", &server.settings());
    let mut stale = hold(&*store).await;
    server.service().lock = None;
    let mut next = hold(&*store).await;
    next.write(state(1)).await.unwrap();
    next.release().await.unwrap();

    assert!(stale.write(state(2)).await.unwrap_err().is_lock_lost());
    stale.release().await.unwrap();
    assert_eq!(server.service().state, state(1));
    assert_has(store.force_unlock("any").await.unwrap_err(), &["is not locked"]);
    assert!(server.service().lock.is_none());
}

#[tokio::test]
async fn a_refused_write_says_why() {
    let server = Server::start(GitLab { serials: vec![1], ..GitLab::default() });
    let error = hold(&*open("http", &server.settings())).await.write(state(1)).await.unwrap_err();
    assert_has(&error, &["cannot write", "422", "that version exists"]);
    assert!(!error.is_lock_lost());
}

#[tokio::test]
async fn a_holder_is_shown_as_text_whatever_the_server_sends() {
    let lock = json!({ "ID": "7", "Who": "a\u{1b}[2J\nID: 8", "Created": null });
    let server = Server::start(GitLab { lock: Some(lock), ..GitLab::default() });
    let error = lock_error(&*open("http", &server.settings())).await;
    assert_eq!(error.lock_holder().unwrap().id, "7");
    assert_has(error, &[r"a\u{1b}[2J\nID: 8"]);
}

#[tokio::test]
async fn terraforms_variables_are_read_and_settings_win() {
    let server = lax_server();
    let lock = format!("{}/lock", server.address());
    let config = StoreConfig::new("http")
        .env("TF_HTTP_ADDRESS", server.address())
        .env("TF_HTTP_LOCK_ADDRESS", &lock)
        .env("TF_HTTP_UNLOCK_ADDRESS", &lock)
        .env("TF_HTTP_USERNAME", "ops")
        .env("TF_HTTP_PASSWORD", "outdated")
        .set("password", MARKER);
    config.open().unwrap().lock(&LockInfo::new("test")).await.unwrap();
    assert!(server.service().lock.is_some());
    assert_has(
        refused(config.env("TF_HTTP_LOCK_METHOD", "GRAB")),
        &["\"lock_method\"", "TF_HTTP_LOCK_METHOD", "POST, PUT"],
    );
}

#[tokio::test]
async fn a_server_without_a_lock_has_to_be_chosen() {
    let server = lax_server();
    let address = server.address().replace("//", &format!("//ops:{MARKER}@"));
    let config = StoreConfig::new("http").set("address", address);
    assert_has(refused(config.clone()), &["lock_address", "skip_locking"]);
    let mut lease = hold(&*config.set("skip_locking", "true").open().unwrap()).await;
    lease.write(state(1)).await.unwrap();
    assert_eq!(server.service().state, state(1));
}

#[tokio::test]
async fn credentials_are_in_no_error() {
    let server = Server::start(GitLab::default());
    let address = server.address().replace("//", &format!("//ops:wrong{MARKER}@"));
    let config = HttpConfig::new(format!("{address}?token={MARKER}")).skip_locking(true);
    let store = config.clone().header("X-Token", MARKER).open().unwrap();
    let error = store.read().await.unwrap_err();
    assert_has(&error, &["401", "who is ops:", "Check the username"]);
    assert_discreet(format!("{error} {store} {config:?}"));

    let store = config.header("X-Token", format!("{MARKER}\n")).open().unwrap();
    assert_discreet(store.read().await.unwrap_err());
    for address in ["ops:MARKER@host", "http://ops:MARKER/x@host", "http://ops:1/MARKER@host"] {
        let config = StoreConfig::new("http").set("address", address.replace("MARKER", MARKER));
        assert_has(refused(config.set("skip_locking", true)), &["the address"]);
    }
}
