use pve_client::api::{Error, Params, TaskFilter};
use serde_json::{Value, json};

use super::server::{Server, Step, TASK, on, upid};

const CONFIG: &str = "GET /nodes/pve1/qemu/100/config";
const GONE: &str = "Configuration file 'nodes/pve1/qemu-server/100.conf' does not exist";

async fn config_error(steps: Vec<Step>) -> Error {
    let server = Server::start(steps).await;
    server.client().await.vm("pve1", 100).config().await.unwrap_err()
}

#[tokio::test]
async fn an_old_server_explains_itself_in_the_reason_phrase() {
    let step = on(CONFIG).json(&format!("500 {GONE}"), json!({"data": null}));
    let error = config_error(vec![step]).await;
    assert!(error.is_guest_not_found());
    assert_eq!(error.to_string(), format!("{CONFIG}: {GONE} (HTTP 500)"));
}

#[tokio::test]
async fn only_a_definite_answer_is_not_found() {
    let denied = config_error(vec![on(CONFIG).fail(403, "Permission check failed")]).await;
    let down = config_error(vec![on(CONFIG).raw("595 No route to host", ""); 3]).await;
    assert!(denied.is_permission_denied() && down.is_node_unreachable());
    for error in [
        denied,
        down,
        config_error(vec![on(CONFIG).raw("404 Not Found", "")]).await,
        config_error(vec![on(CONFIG).fail(500, "cluster not ready - no quorum?")]).await,
        config_error(vec![on(CONFIG).data(Value::Null)]).await,
        config_error(vec![on(CONFIG); 3]).await,
    ] {
        assert!(!error.is_guest_not_found() && !error.is_uncertain(), "{error}");
    }
}

#[tokio::test]
async fn parameter_errors_reach_the_user_without_secrets_or_escapes() {
    let errors = json!({"cipassword": "bad value 'marker'", "name": "invalid\u{1b}[2J format\n"});
    let step = on("POST /nodes/pve1/qemu cipassword=marker&vmid=100")
        .json("400 Parameter verification failed.", json!({"data": null, "errors": errors}));
    let server = Server::start([step]).await;
    let options = Params::new().with("cipassword", "marker");
    let error = server.client().await.vm("pve1", 100).create(&options).await.unwrap_err();

    assert_eq!(error.parameter_errors().count(), 2);
    assert_eq!(
        iac_core::Error::from(error).to_string(),
        "POST /nodes/pve1/qemu: Parameter verification failed. (HTTP 400)\n  \
         cipassword: bad value '(hidden)'\n  name: invalid\\u{1b}[2J format",
    );
}

#[tokio::test]
async fn a_password_that_is_a_common_word_does_not_hide_the_kind_of_error() {
    let step = on("POST /nodes/pve1/qemu cipassword=already&vmid=100")
        .fail(500, "unable to create VM 100 - VM 100 already exists on node 'pve2'");
    let server = Server::start([step]).await;
    let options = Params::new().with("cipassword", "already");
    let error = server.client().await.vm("pve1", 100).create(&options).await.unwrap_err();
    assert!(error.is_vmid_taken() && !error.is_uncertain());
}

#[tokio::test]
async fn a_quoted_token_is_hidden() {
    let step = on(CONFIG).raw("400 Bad Request", "cannot use ci@pve!t=token-marker");
    let text = config_error(vec![step]).await.to_string();
    assert!(text.ends_with("cannot use ci@pve!t=(hidden)"), "{text}");
}

#[tokio::test]
async fn garbage_is_an_error_and_never_an_empty_answer() {
    let status = format!("GET {TASK}/status");
    let requests = [
        "GET /cluster/resources?type=vm",
        "GET /nodes/a/qemu/100/pending",
        "GET /nodes/a/storage/local/content",
        "GET /nodes/a/tasks?source=all&start=0&limit=500",
        "GET /cluster/nextid?vmid=100",
        &status,
        "POST /nodes/a/qemu/100/status/stop",
    ];
    for body in ["", "<html>", "[]", "{}", r#"{"data":null}"#, r#"{"data":7}"#, r#"{"data":[3]}"#] {
        let server = Server::start(requests.map(|request| on(request).raw("200 OK", body))).await;
        let client = server.client().await;
        let reads = [
            client.guests().await.unwrap_err(),
            client.vm("a", 100).pending().await.unwrap_err(),
            client.storage("a", "local").volumes(None).await.unwrap_err(),
            client.tasks("a", &TaskFilter::new()).await.unwrap_err(),
            client.is_vmid_free(100).await.unwrap_err(),
            client.task_status(&upid()).await.unwrap_err(),
        ];
        assert!(reads.iter().all(|error| !error.is_uncertain()));
        assert!(client.vm("a", 100).stop().await.unwrap_err().is_uncertain());
    }
}
