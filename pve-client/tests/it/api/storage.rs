use pve_client::api::Download;
use serde_json::json;

use super::server::{Server, on, upid};

#[tokio::test]
async fn storages_and_volumes() {
    let server = Server::start([
        on("GET /nodes/a/storage").data(json!([{"storage": "local", "type": "dir",
            "content": "iso,import", "shared": 0, "active": 1, "avail": "1.5e+15"}])),
        on("GET /nodes/a/storage/local/content?content=iso")
            .data(json!([{"volid": "local:iso/a.iso", "size": 7, "ctime": "9", "format": "iso"}])),
        on("GET /nodes/a/storage/local/content/local:iso%2Fa.iso").data(json!({"size": "7"})),
        on("DELETE /nodes/a/storage/local/content/local:iso%2Fa.iso").task(),
    ])
    .await;
    let client = server.client().await;
    let found = client.storages("a").await.unwrap().remove(0);
    assert_eq!(found.content, ["iso", "import"]);
    assert_eq!((found.shared, found.active, found.enabled), (false, true, true));
    assert_eq!(found.available, Some(1_500_000_000_000_000));

    let local = client.storage("a", "local");
    let volume = local.volumes(Some("iso")).await.unwrap().remove(0);
    assert_eq!((volume.size, volume.created), (Some(7), Some(9)));
    assert_eq!(local.volume(&volume.id).await.unwrap().size, 7);
    assert_eq!(local.delete_volume(&volume.id).await.unwrap(), upid());
    for bad in ["", "local:", "other:iso/a.iso", "local:iso/../a"] {
        assert!(!local.delete_volume(bad).await.unwrap_err().is_uncertain());
    }
}

#[tokio::test]
async fn a_url_stays_one_parameter() {
    let (url, sent) = ("https://h.test/a?b=1&c;d", "https%3A%2F%2Fh.test%2Fa%3Fb%3D1%26c%3Bd");
    let md5 = "ab".repeat(16);
    let server = Server::start([
        on(format!("GET /nodes/a/query-url-metadata?url={sent}&verify-certificates=0"))
            .data(json!({"size": "12"})),
        on(format!(
            "POST /nodes/a/storage/local/download-url url={sent}&content=iso&filename=a.img\
             &checksum-algorithm=md5&checksum={md5}&compression=zst&verify-certificates=1"
        ))
        .task(),
    ])
    .await;
    let client = server.client().await;
    let metadata = client.url_metadata("a", url, false).await.unwrap();
    assert_eq!((metadata.size, metadata.file_name), (Some(12), None));
    let download = Download::new(url, "iso", "a.img")
        .checksum("md5", &md5)
        .decompress("zst")
        .verify_certificates(true);
    assert_eq!(client.storage("a", "local").download(&download).await.unwrap(), upid());
}
