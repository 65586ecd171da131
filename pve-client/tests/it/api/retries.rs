use std::time::Duration;

use pve_client::api::{Client, Params};
use serde_json::json;

use super::server::{Server, Step, on, upid};

const START: &str = "POST /nodes/pve1/qemu/100/status/start";
const LOCKED: &str = "can't lock file '/var/lock/qemu-server/lock-100.conf' - got timeout";

fn ambiguous(request: &str) -> [Step; 6] {
    [
        on(request),
        on(request).bytes("HTTP/1.1 200 OK\r\nContent-Length: 99\r\n\r\n{\"data\":"),
        on(request).raw("596 Connection timed out", ""),
        on(request).raw("502 Bad Gateway", ""),
        on(request).raw("503 Service Unavailable", ""),
        on(request).raw("500 Internal Server Error\r\nContent-Type: text/html", "<html>"),
    ]
}

#[tokio::test]
async fn a_read_is_repeated_after_any_passing_fault() {
    for fault in ambiguous("GET /cluster/nextid") {
        let server = Server::start([fault, on("GET /cluster/nextid").data(json!("100"))]).await;
        assert_eq!(server.client().await.next_vmid().await.unwrap(), 100);
    }
}

#[tokio::test]
async fn a_write_that_may_have_happened_is_uncertain_and_not_repeated() {
    for fault in ambiguous(START) {
        let server = Server::start([fault]).await;
        let error = server.client().await.vm("pve1", 100).start().await.unwrap_err();
        assert!(error.is_uncertain(), "{error}");
        assert!(iac_core::Error::from(error).is_uncertain());
    }
}

#[tokio::test]
async fn a_write_that_times_out_is_uncertain() {
    let server = Server::start([on(START).taking(Duration::from_secs(61)).hang()]).await;
    let error = server.client().await.vm("pve1", 100).start().await.unwrap_err();
    assert!(error.is_uncertain() && error.message().contains("did not answer in time"), "{error}");
}

#[tokio::test]
async fn a_write_that_did_nothing_is_repeated() {
    for fault in [
        on(START).raw("595 No route to host", ""),
        on(START).raw("429 Too Many Requests", ""),
        on(START).raw("503 Service Unavailable\r\nRetry-After: 0", ""),
        on(START).fail(500, LOCKED),
        on(START).fail(500, "cfs-lock 'storage-ceph' error: got lock request timeout"),
    ] {
        let server = Server::start([fault, on(START).task()]).await;
        assert_eq!(server.client().await.vm("pve1", 100).start().await.unwrap(), upid());
    }
}

#[tokio::test]
async fn retries_end_with_the_servers_own_error() {
    let server = Server::start(vec![on(START).fail(500, LOCKED); 3]).await;
    let error = server.client().await.vm("pve1", 100).start().await.unwrap_err();
    assert!(error.is_lock_timeout() && !error.is_uncertain());
    assert_eq!(error.message(), LOCKED);
}

#[tokio::test]
async fn a_retry_after_beyond_the_budget_ends_it() {
    let server = Server::start([on(START).raw("429 Slow Down\r\nRetry-After: 86400", "")]).await;
    let client = Client::connect(&server.config()).await.unwrap();
    let error = client.vm("pve1", 100).start().await.unwrap_err();
    assert_eq!((error.status(), error.is_uncertain()), (Some(429), false));
}

#[tokio::test]
async fn a_put_stopped_half_way_by_a_storage_lock_is_uncertain() {
    let message = "can't lock file '/var/lock/pve-manager/pve-storage-local-lvm' - got timeout";
    let server = Server::start([on("PUT /nodes/a/lxc/100/config swap=0").fail(500, message)]).await;
    let (path, params) = (["nodes", "a", "lxc", "100", "config"], Params::new().with("swap", 0));
    let error = server.client().await.put(&path, &params).await.unwrap_err();
    assert!(error.is_lock_timeout() && error.is_uncertain());
}
