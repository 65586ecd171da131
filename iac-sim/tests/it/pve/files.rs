//! Downloads and the content of datastores.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::thread;

use iac_sim::pve::Remote;

use crate::pve::client::Pve;

const DOWNLOAD: &str = "/nodes/pve1/storage/local/download-url";
const IMAGE: &str = "https://images.example/debian.qcow2";
const MD5_OF_ABC: &str = "900150983cd24fb0d6963f7d28e17f72";
const SHA256_OF_ABC: &str = "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad";

/// Serves `abc` at `/abc`, and redirects to it and away from loopback. Returns its URL.
fn web_server() -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let lines = BufReader::new(&stream).lines().map_while(Result::ok);
            let head: String = lines.take_while(|line| !line.is_empty()).collect();
            let status = match head.split(' ').nth(1) {
                Some("/abc") => "200 OK".to_owned(),
                Some("/near") => "302 Found\r\nLocation: /abc".to_owned(),
                Some("/far") => format!("302 Found\r\nLocation: {IMAGE}"),
                _ => "404 Not Found".to_owned(),
            };
            let body = if head.starts_with("GET") { "abc" } else { "" };
            let _ = write!(
                stream,
                "HTTP/1.1 {status}\r\nContent-Length: 3\r\nConnection: close\r\n\r\n{body}"
            );
        }
    });
    url
}

fn metadata(pve: &Pve, url: &str) -> crate::pve::client::Reply {
    pve.call("GET", "/nodes/pve1/query-url-metadata", &format!("url={url}"))
}

#[test]
fn a_download_from_loopback_is_real_and_never_overwrites() {
    let (pve, server) = (Pve::logged(), web_server());
    let download = |more: &str| {
        pve.run("POST", DOWNLOAD, &format!("url={server}/near&content=iso&filename=a.iso&{more}"))
    };
    let wrong = "0".repeat(32);
    let mismatch = format!("checksum mismatch: got '{MD5_OF_ABC}' != expect '{wrong}'");
    assert_eq!(download(&format!("checksum-algorithm=md5&checksum={wrong}")), mismatch);
    assert_eq!(pve.all_volumes(), []);

    assert_eq!(
        download(&format!("checksum-algorithm=md5&checksum={}", MD5_OF_ABC.to_uppercase())),
        "OK"
    );
    assert_eq!(pve.column("/nodes/pve1/storage/local/content", "size"), [3]);
    assert_eq!(metadata(&pve, &format!("{server}/abc")).data()["size"], 3);
    assert_eq!(
        metadata(&pve, &format!("{server}/x")).line(),
        "500 invalid server response: '404 Not Found'"
    );

    assert_eq!(download(""), "refusing to override existing file '/var/lib/vz/template/iso/a.iso'");
    assert_eq!(download(&format!("checksum-algorithm=sha256&checksum={SHA256_OF_ABC}")), "OK");
    assert_eq!(download(&format!("checksum-algorithm=md5&checksum={wrong}")), mismatch);
}

#[test]
fn a_redirect_off_loopback_is_not_followed() {
    let (pve, server) = (Pve::logged(), web_server());
    pve.set_remote(IMAGE, Remote::Size(77));
    assert_eq!(
        pve.run("POST", DOWNLOAD, &format!("url={server}/far&content=import&filename=a.raw")),
        "OK"
    );
    assert_eq!(pve.volumes("pve1", "local")[0].size, 77);
}

#[test]
fn any_other_url_is_a_made_up_image_that_keeps_its_checksum() {
    let pve = Pve::logged();
    let download = |checksum: &str| {
        let file = "content=import&filename=dir/my image.qcow2&checksum-algorithm=md5";
        pve.run("POST", DOWNLOAD, &format!("url={IMAGE}&{file}&checksum={checksum}"))
    };
    assert_eq!([download(MD5_OF_ABC), download(MD5_OF_ABC)], ["OK", "OK"]);
    assert!(download(&"0".repeat(32)).starts_with("checksum mismatch"));

    let file = pve.volumes("pve1", "local").remove(0);
    assert_eq!(file.volid, "local:import/my_image.qcow2");
    assert_eq!(metadata(&Pve::new(), IMAGE).data()["size"], file.size);
    assert!(file.size < 1 << 30 && file.disk_size >= 2 << 30);
    assert_eq!(pve.volumes("pve2", "local"), []);

    pve.run(
        "POST",
        "/nodes/pve1/qemu",
        &format!("vmid=100&scsi0=local-lvm:0,import-from={}", file.volid),
    );
    assert_eq!(
        pve.get("/nodes/pve1/storage/local-lvm/content/vm-100-disk-0")["size"],
        file.disk_size
    );

    let path = "/nodes/pve1/storage/local/content/local:import%2Fmy_image.qcow2";
    assert_eq!([pve.run("DELETE", path, ""), pve.run("DELETE", path, "")], ["OK", "OK"]);
    pve.set_remote(IMAGE, Remote::UnknownSize);
    assert!(metadata(&pve, IMAGE).data()["size"].is_null());
    pve.set_remote(IMAGE, Remote::NotFound);
    assert_eq!(download(MD5_OF_ABC), "download failed: exit code 8");
    assert_eq!(pve.call("GET", path, "").status, 500);
}

#[test]
fn a_download_must_suit_its_datastore_and_content_type() {
    let pve = Pve::new();
    let download = |path, params| pve.call("POST", path, &format!("url={IMAGE}&{params}"));
    let on_lvm =
        download("/nodes/pve1/storage/local-lvm/download-url", "content=iso&filename=a.iso");
    assert!(on_lvm.line().starts_with("500 can't upload to storage type 'lvmthin'"));
    assert_eq!(
        download(DOWNLOAD, "content=iso&filename=a.qcow2").complaint("filename"),
        "wrong file extension"
    );
    assert!(
        download(DOWNLOAD, "content=import&filename=a.img")
            .complaint("filename")
            .contains("wrong extension")
    );
    let compressed = download(DOWNLOAD, "content=import&filename=a.raw&compression=gz");
    assert_eq!(pve.finish(&compressed), "decompression not supported for import");
    let prefixed = "content=iso&filename=a.iso&checksum-algorithm=md5&checksum=md5:00";
    assert!(pve.finish(&download(DOWNLOAD, prefixed)).starts_with("checksum mismatch"));
}
