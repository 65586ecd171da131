//! Downloads that take their checksum from a published list.

use std::collections::HashMap;
use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::sync::{Arc, Mutex};

use pve_client::DownloadFileBuilder;
use sha2::{Digest, Sha512};

use super::downloads::{sha256, volumes};
use super::lab::*;

/// A web server on loopback. A path under `/latest/` redirects to the file of that name.
#[derive(Clone)]
struct Mirror {
    url: String,
    files: Arc<Mutex<HashMap<String, Vec<u8>>>>,
    requests: Arc<Mutex<Vec<String>>>,
}

impl Mirror {
    fn new() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let mirror = Self { url, files: Arc::default(), requests: Arc::default() };
        let Self { files, requests, .. } = mirror.clone();
        std::thread::spawn(move || {
            for mut stream in listener.incoming().flatten() {
                let lines = BufReader::new(&stream).lines().map_while(Result::ok);
                let request = lines.take_while(|it| !it.is_empty()).collect::<Vec<_>>().join("\n");
                let path = request.split(' ').nth(1).unwrap_or_default();
                let body = files.lock().unwrap().get(path).cloned();
                let status = match path.strip_prefix("/latest") {
                    Some(moved) => format!("302 Found\r\nLocation: {moved}"),
                    None if body.is_some() => "200 OK".to_owned(),
                    None => "404 Not Found".to_owned(),
                };
                requests.lock().unwrap().push(request);
                let body = body.unwrap_or_default();
                let head = format!("HTTP/1.1 {status}\r\nContent-Length: {}", body.len());
                let _ = write!(stream, "{head}\r\nConnection: close\r\n\r\n");
                let _ = stream.write_all(&body);
            }
        });
        mirror
    }

    fn put(&self, name: &str, content: impl Into<Vec<u8>>) {
        self.files.lock().unwrap().insert(format!("/{name}"), content.into());
    }

    fn release(&self, content: &str) {
        self.put("os.iso", content);
        self.put("SHA256SUMS", format!("{} *os.iso\n", sha256(content)));
        self.put("SHA512SUMS", format!("{}  os.iso\n", hex::encode(Sha512::digest(content))));
    }

    fn download(&self, list: &str) -> DownloadFileBuilder {
        image().url(format!("{}/os.iso", self.url)).checksum_url(format!("{}/{list}", self.url))
    }
}

fn stored(lab: &Lab) -> Vec<u8> {
    lab.sim.read_file("pve1", "local:iso/os.iso").unwrap()
}

#[test]
fn a_new_release_in_the_list_is_downloaded_unless_overwrite_is_off() {
    for list in ["SHA256SUMS", "latest/SHA512SUMS"] {
        let (lab, mirror) = (Lab::new(), Mirror::new());
        mirror.release("first");
        lab.apply(&only(mirror.download(list)));
        lab.apply(&only(mirror.download(list).overwrite(false)));
        mirror.release("other");
        assert!(lab.plan(&only(mirror.download(list).overwrite(false))).is_empty());
        assert_says(lab.apply(&only(mirror.download(list))), &["-/+", "checksum"]);
        assert_eq!(stored(&lab), b"other");
    }
}

#[test]
fn a_file_that_the_list_does_not_vouch_for_is_not_kept() {
    let (lab, mirror) = (Lab::new(), Mirror::new());
    mirror.release("first");
    mirror.put("os.iso", "damaged");
    let error = lab.try_apply(&only(mirror.download("SHA256SUMS"))).unwrap_err();
    assert_says(error, &["checksum mismatch"]);
    assert!(volumes(&lab).is_empty());
}

#[test]
fn a_list_that_is_gone_stops_a_new_download_and_only_warns_of_an_old_one() {
    let (lab, mirror) = (Lab::new(), Mirror::new());
    let file = only(mirror.download("SHA256SUMS"));
    assert_says(lab.refusal(&file), &["checksum_url", "HTTP 404"]);
    mirror.put("SHA256SUMS", format!("{}  os2.iso\n", sha256("")));
    assert_says(lab.refusal(&file), &["no checksum for \"os.iso\"", "\"os2.iso\""]);
    let both = only(mirror.download("SHA256SUMS").checksum(sha256("")));
    assert_says(lab.refusal(&both), &["give either"]);

    mirror.release("first");
    lab.apply(&file);
    mirror.files.lock().unwrap().clear();
    let plan = lab.plan(&file);
    assert!(plan.is_empty(), "{plan}");
    assert_says(&plan.warnings()[0], &["cannot tell whether the checksum has changed", "404"]);
}

#[test]
fn one_list_is_fetched_once_a_plan_and_without_credentials() {
    let (lab, mirror) = (Lab::new(), Mirror::new());
    mirror.release("first");
    let file = mirror.download("SHA256SUMS");
    let nodes = ["pve1", "pve2", "pve3"];
    lab.plan(&stack(move |s| drop(s.for_each("os", nodes, |node, _| file.clone().node(node)))));
    let [request] = &mirror.requests.lock().unwrap()[..] else { panic!("not one request") };
    assert!(!request.to_lowercase().contains("authorization"), "{request}");
}

#[test]
fn a_lists_url_may_be_secret() {
    let (lab, mirror) = (Lab::new(), Mirror::new());
    mirror.release("one");
    mirror.put("SUMS?key=marker", format!("{} *os.iso\n", sha256("one")));
    let with = |name: &str| {
        let url = iac_core::Value::new(format!("{}/{name}?key=marker", mirror.url));
        only(mirror.download(name).checksum_url(url.secret()))
    };
    let seen = lab.refusal(&with("missing")) + &lab.apply(&with("SUMS"));
    let kept = lab.state().attributes(IMAGE).unwrap().to_string();
    assert_says(&kept, &[&sha256("one")]);
    assert!(!(seen + &kept).contains("marker"));
}
