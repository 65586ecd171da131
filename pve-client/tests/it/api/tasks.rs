use std::sync::Mutex;
use std::time::Duration;

use pve_client::api::{TaskFilter, TaskStatus};
use serde_json::{Value, json};

use super::server::{LONG, Server, Step, TASK, UPID, on, upid};

fn status() -> Step {
    on(format!("GET {TASK}/status"))
}

fn running() -> Step {
    status().data(json!({"status": "running"}))
}

fn ended(exit: &str) -> Step {
    status().data(json!({"status": "stopped", "exitstatus": exit}))
}

fn log_page(start: usize) -> Step {
    on(format!("GET {TASK}/log?start={start}&limit=200"))
}

fn log(start: usize, total: usize, lines: &[&str]) -> Step {
    let lines: Value = (start + 1..).zip(lines).map(|(n, t)| json!({"n": n, "t": t})).collect();
    log_page(start).json("200 OK", json!({"data": lines, "total": total}))
}

#[tokio::test]
async fn ok_and_warnings_are_success() {
    let server = Server::start([running(), ended("OK"), ended("WARNINGS: 2")]).await;
    let client = server.client().await;
    assert_eq!(client.wait(&upid(), LONG).await.unwrap().warnings, 0);
    assert_eq!(client.wait(&upid(), LONG).await.unwrap().warnings, 2);
}

#[tokio::test]
async fn waiting_rides_out_more_faults_than_one_call_would() {
    let mut steps = vec![status().raw("595 Connection refused", ""); 4];
    steps.extend([status(), status().raw("200 OK", "<html>"), status().fail(500, "ipcc failed")]);
    steps.push(ended("OK"));
    let server = Server::start(steps).await;
    assert_eq!(server.client().await.wait(&upid(), LONG).await.unwrap().warnings, 0);
}

#[tokio::test]
async fn a_failure_has_the_servers_text_and_the_end_of_the_log() {
    let exit = "clone failed: can't lock file '/var/lock/x' - got timeout";
    let last = format!("TASK ERROR: {exit}");
    let server =
        Server::start([ended(exit), log(0, 900, &["early"]), log(880, 900, &["late", &last])])
            .await;
    let error = server.client().await.wait(&upid(), LONG).await.unwrap_err();
    assert!(error.is_lock_timeout() && !error.is_uncertain());
    assert_eq!(error.failed_task(), Some(&upid()));
    assert_eq!(
        error.to_string(),
        format!("task qmclone 100 on pve2 failed: {exit}\nThe task's log ends:\n  late"),
    );
}

#[tokio::test]
async fn an_unreadable_log_does_not_hide_the_failure() {
    let server = Server::start([ended("VM is locked (backup)"), log_page(0).fail(500, "no")]).await;
    let error = server.client().await.wait(&upid(), LONG).await.unwrap_err();
    assert!(error.is_config_locked() && error.log_tail().is_empty());
}

#[tokio::test]
async fn a_wait_that_ends_early_is_uncertain() {
    let unknown = json!({"data": null, "errors": {"upid": "no such task"}});
    let server = Server::start([
        running(),
        status().fail(403, "Permission check failed"),
        status().json("400 Parameter verification failed.", unknown),
    ])
    .await;
    let client = server.client().await;
    let late = client.wait(&upid(), Duration::ZERO).await.unwrap_err();
    let denied = client.wait(&upid(), LONG).await.unwrap_err();
    let unknown = client.wait(&upid(), LONG).await.unwrap_err();
    assert!(late.is_wait_timeout() && denied.is_permission_denied() && unknown.is_task_not_found());
    for error in [late, denied, unknown] {
        assert!(error.is_uncertain() && error.failed_task().is_none());
    }
}

#[tokio::test]
async fn only_a_long_task_has_its_log_read_for_progress() {
    let slow = Duration::from_secs(3);
    let server = Server::start([
        running().taking(slow),
        running(),
        log(0, 2, &["starting", "10%"]).taking(slow),
        running(),
        log(1, 2, &["10%"]).taking(slow),
        running(),
        log(1, 3, &["10%", "80%"]),
        ended("OK"),
    ])
    .await;
    let (client, seen) = (server.client().await, Mutex::new(Vec::new()));
    // Spawned, to prove that the future is `Send`.
    let seen = tokio::spawn(async move {
        let note = |line: &str| seen.lock().unwrap().push(line.to_owned());
        client.wait_with_progress(&upid(), LONG, note).await.unwrap();
        seen.into_inner().unwrap()
    });
    assert_eq!(seen.await.unwrap(), ["10%", "80%"]);
}

#[tokio::test]
async fn listings_are_filtered_and_paged() {
    let entry =
        |pid: u32| json!({"upid": UPID.replace("0000A1B2", &format!("{pid:08X}")), "status": "OK"});
    let server = Server::start([
        on("GET /nodes/pve2/tasks?source=active&typefilter=qmclone&vmid=100&since=5&start=0&limit=9")
            .data(json!([{"upid": UPID, "status": "RUNNING"}])),
        on("GET /nodes/pve2/tasks?source=all&start=0&limit=500").data((0..500).map(entry).collect()),
        on("GET /nodes/pve2/tasks?source=all&start=500&limit=500")
            .data((499..502).map(entry).collect()),
        on(format!("GET {TASK}/log?limit=0")).data(json!([{"n": 1, "t": "TASK OK"}])),
    ])
    .await;
    let client = server.client().await;
    let filter = TaskFilter::new().active().kind("qmclone").vmid(100).since(5).limit(9);
    assert_eq!(client.tasks("pve2", &filter).await.unwrap()[0].status, TaskStatus::Running);
    let all = client.tasks("pve2", &TaskFilter::new()).await.unwrap();
    assert_eq!(all.len(), 502);
    assert!(matches!(all[0].status, TaskStatus::Succeeded { warnings: 0, .. }));
    assert_eq!(client.task_log(&upid()).await.unwrap(), ["TASK OK"]);
}
