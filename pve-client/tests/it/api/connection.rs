use pve_client::api::{Client, Config, RequestLog};
use serde_json::json;
use tokio::net::TcpSocket;

use super::server::{Server, Step, TOKEN, on};

fn version() -> Step {
    on("GET /version").data(json!({"version": "9.1.4"}))
}

async fn major(config: Config) -> pve_client::api::Result<u32> {
    Ok(Client::connect(&config).await?.version().await?.major)
}

#[tokio::test]
async fn a_private_ca_or_insecure_is_needed() {
    let server = Server::start([version(), version()]).await;
    let plain = Config::new().endpoint(&server.url).api_token(TOKEN);
    let stranger = Server::start([]).await;

    let error = major(plain.clone().ca_pem(stranger.ca.clone())).await.unwrap_err();
    for expected in ["is not trusted", "`ca_file`", "PROXMOX_VE_INSECURE"] {
        assert!(error.to_string().contains(expected), "{error}");
    }
    assert_eq!(server.connections(), 1);
    assert!(major(plain.clone()).await.is_err());

    assert_eq!(major(plain.clone().ca_pem(server.ca.clone())).await.unwrap(), 9);
    assert_eq!(major(plain.insecure(true)).await.unwrap(), 9);
}

#[tokio::test]
async fn the_environment_is_enough_and_a_ca_in_code_beats_its_insecure() {
    let server = Server::start([version(), version()]).await;
    let folder = tempfile::tempdir().unwrap();
    let ca_file = folder.path().join("ca.pem");
    std::fs::write(&ca_file, &server.ca).unwrap();
    let env = |extra: &str, value: &str| {
        Config::from_lookup(|name| match name {
            "PROXMOX_VE_ENDPOINT" => Some(format!("{}/", server.url)),
            "PM_VE_API_TOKEN" => Some(TOKEN.to_owned()),
            "PROXMOX_VE_MIN_TLS" => Some("1.3".to_owned()),
            _ => (name == extra).then(|| value.to_owned()),
        })
    };
    assert_eq!(major(env("PROXMOX_VE_CA_FILE", ca_file.to_str().unwrap())).await.unwrap(), 9);
    let insecure = env("PROXMOX_VE_INSECURE", "true");
    assert_eq!(major(insecure.clone()).await.unwrap(), 9);

    let stranger = Server::start([]).await;
    for config in [insecure.clone().insecure(false), insecure.ca_pem(stranger.ca.clone())] {
        assert!(major(config).await.is_err());
    }
}

#[tokio::test]
async fn a_bad_ca_is_reported_at_connect() {
    let server = Server::start([]).await;
    let folder = tempfile::tempdir().unwrap();
    let error = Client::connect(&server.config().ca_pem("hello")).await.unwrap_err();
    assert!(error.to_string().contains("BEGIN CERTIFICATE"), "{error}");
    let missing = server.config().ca_file(folder.path().join("gone.pem"));
    assert!(Client::connect(&missing).await.unwrap_err().to_string().contains("gone.pem"));
}

#[tokio::test]
async fn a_refused_connection_fails_early_and_is_certain() {
    // Bound but not listening, so that the port stays ours and refuses.
    let socket = TcpSocket::new_v4().unwrap();
    socket.bind("127.0.0.1:0".parse().unwrap()).unwrap();
    let endpoint = format!("https://{}", socket.local_addr().unwrap());
    let config = Config::new().endpoint(endpoint).api_token(TOKEN).insecure(true);

    let client = Client::connect(&config).await.unwrap();
    let error = client.vm("pve1", 100).start().await.unwrap_err();
    assert!(!error.is_uncertain());
    let text = error.to_string();
    assert!(
        text.contains("(2 attempts)") && text.contains("Check the host and the port"),
        "{text}"
    );
}

#[tokio::test]
async fn redirects_are_not_followed() {
    let elsewhere = Server::start([]).await;
    let head = format!("307 Temporary Redirect\r\nLocation: {}/api2/json/version", elsewhere.url);
    let server = Server::start([on("GET /version").raw(&head, "")]).await;
    let error = major(server.config()).await.unwrap_err();
    assert!(error.to_string().contains("Redirects are not followed"), "{error}");
    assert_eq!(elsewhere.connections(), 0);
}

#[tokio::test]
async fn the_request_log_holds_no_secret() {
    let grant = json!({"ticket": "ticket-marker", "CSRFPreventionToken": "csrf-marker"});
    let server = Server::start([
        on("POST /access/ticket username=a%40pve&password=marker").data(grant),
        on("POST /nodes/a/qemu name=web&cipassword=marker&vmid=100").task(),
        on("GET /nodes/a/query-url-metadata?url=https%3A%2F%2Fu%3Amarker%40h.test&verify-certificates=1")
            .data(json!({})),
    ])
    .await;
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("requests.log");
    let log = RequestLog::open(&path).unwrap().with_bodies();
    let config = server.config().login("a@pve", "marker").request_log(log);
    let client = Client::connect(&config).await.unwrap();
    let options = [("name", "web"), ("cipassword", "marker")].into_iter().collect();
    client.vm("a", 100).create(&options).await.unwrap();
    client.url_metadata("a", "https://u:marker@h.test", true).await.unwrap();

    let logged = std::fs::read_to_string(&path).unwrap();
    assert_eq!(logged.lines().count(), 3);
    assert!(logged.contains("name=web&cipassword=REDACTED"), "{logged}");
    assert!(!format!("{logged} {client:?} {config:?}").contains("marker"), "{logged}");
    #[cfg(unix)]
    assert_eq!(std::os::unix::fs::MetadataExt::mode(&path.metadata().unwrap()) & 0o777, 0o600);
}
