//! A downloaded file's life.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;

use iac_core::Action;
use iac_core::prelude::*;
use iac_sim::pve::Remote;
use iac_sim::{Fault, When};
use pve_client::{ChecksumAlgorithm, Decompression, DownloadFile};
use sha2::{Digest, Sha256};

use super::lab::*;

const VOLUME: &str = "local:import/debian.qcow2";

/// A web server on loopback, from which the simulator really downloads.
fn serve(body: &'static str) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}/os.iso", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            BufReader::new(&stream).lines().map_while(Result::ok).find(String::is_empty);
            let head = format!("HTTP/1.1 200 OK\r\nContent-Length: {}", body.len());
            let _ = write!(stream, "{head}\r\nConnection: close\r\n\r\n{body}");
        }
    });
    url
}

pub fn sha256(text: &str) -> String {
    hex::encode(Sha256::digest(text))
}

pub fn volumes(lab: &Lab) -> Vec<String> {
    lab.sim.all_volumes().into_iter().map(|volume| volume.volid).collect()
}

#[test]
fn download_drift_replace_and_destroy() {
    let lab = Lab::new();
    assert_says(lab.apply(&only(image())), &[r#""debian.qcow2""#, VOLUME]);
    assert_eq!(volumes(&lab), [VOLUME]);

    lab.sim.delete_file("pve1", VOLUME).unwrap();
    assert!(lab.plan(&only(image())).drift()[0].is_deleted());
    lab.apply(&only(image()));

    let (text, requests) = lab.requests(|| lab.apply(&only(image().upload_timeout(60))));
    assert_says(text, &["1 to change"]);
    assert!(!requests.iter().any(|request| request.is_write()));

    assert_says(lab.apply(&only(image().url("https://mirror.example/debian.qcow2"))), &["-/+"]);
    lab.apply(&only(image().datastore("fast-ssd").file_name("a.raw")));
    assert_eq!(volumes(&lab), ["fast-ssd:import/a.raw"]);
    lab.destroy_all();
}

#[test]
fn the_checksum_is_checked_against_the_real_bytes() {
    let lab = Lab::new();
    let file = image().url(serve("installer"));
    let wrong = only(file.clone().checksum(sha256("other")));
    assert_says(lab.try_apply(&wrong).unwrap_err(), &["checksum mismatch", &sha256("installer")]);
    assert!(volumes(&lab).is_empty() && lab.state().addresses().is_empty());

    lab.apply(&only(
        file.clone().checksum(format!("sha256:{}", sha256("installer").to_uppercase())),
    ));
    let respelt = file.checksum(sha256("installer")).checksum_algorithm(ChecksumAlgorithm::Sha256);
    assert!(lab.plan(&only(respelt)).is_empty());
    assert_eq!(lab.plan(&wrong).resource(IMAGE).unwrap().action(), Action::Replace);
}

#[test]
fn a_first_checksum_verifies_the_file_where_it_lies() {
    let lab = Lab::new();
    let file = image().url(serve("installer"));
    lab.apply(&only(file.clone()));
    let error = lab.try_apply(&only(file.clone().checksum(sha256("other")))).unwrap_err();
    assert_says(error, &["checksum mismatch", "The stored file was kept"]);
    assert_says(
        lab.apply(&only(file.clone().checksum(sha256("installer")))),
        &["verifies the stored file"],
    );
    assert_says(lab.apply(&only(file)), &["0 to add, 1 to change"]);
    assert!(!lab.sim.tasks().iter().any(|task| task.kind == "imgdel"));
}

#[test]
fn overwrite_follows_a_changed_size() {
    let lab = Lab::new();
    lab.apply(&only(image().overwrite(false)));
    lab.sim.set_remote(URL, Remote::Size(1234));
    assert!(lab.plan(&only(image().overwrite(false))).is_empty());
    assert_says(lab.apply(&only(image())), &["-/+", "the URL now has 1234 bytes"]);

    lab.sim.put_file("pve1", VOLUME, "damaged").unwrap();
    assert_says(lab.apply(&only(image())), &["it had 1234 bytes"]);

    lab.sim.set_remote(URL, Remote::NotFound);
    let plan = lab.plan(&only(image()));
    assert!(plan.is_empty());
    assert_says(&plan.warnings()[0], &["cannot tell whether the URL has changed", "404"]);
}

#[test]
fn someone_elses_file_is_replaced_only_on_request() {
    let lab = Lab::new();
    lab.sim.put_file("pve1", VOLUME, "theirs").unwrap();
    assert_says(lab.refusal(&only(image())), &["already has", "overwrite_unmanaged"]);
    assert_says(lab.apply(&only(image().overwrite_unmanaged(true))), &["will be deleted"]);
    assert_ne!(lab.sim.all_volumes()[0].size, 6);
}

#[test]
fn one_file_cannot_be_declared_twice() {
    let lab = Lab::new();
    let on_two_nodes = |datastore: &'static str| {
        stack(move |s| {
            drop(s.for_each("os", ["pve1", "pve2"], |node, _| {
                image().node(node).datastore(datastore)
            }))
        })
    };
    assert_says(lab.refusal(&on_two_nodes("fast-ssd")), &[r#"os["pve1"]"#, r#"os["pve2"]"#]);
    lab.apply(&on_two_nodes("local"));
    assert_eq!(volumes(&lab), [VOLUME, VOLUME]);
}

#[test]
fn a_packed_iso_is_named_after_its_content() {
    let lab = Lab::new();
    let packed = image().url("https://images.example/os.iso.zst").decompression(Decompression::Zst);
    let (_, requests) = lab.requests(|| lab.apply(&only(packed)));
    assert!(requests.iter().any(|request| request.param("compression").as_deref() == Some("zst")));
    assert_eq!(volumes(&lab), ["local:iso/os.iso"]);
}

#[test]
fn a_download_that_outlasts_its_timeout_is_picked_up_by_the_next_run() {
    let lab = Lab::new();
    let slow = lab
        .sim
        .inject(When::request("POST", "/nodes/*/storage/*/download-url"), Fault::hold_task());
    let file = only(image().upload_timeout(1));
    assert_says(lab.try_apply(&file).unwrap_err(), &["the next run asks the platform"]);
    slow.cancel();
    assert_says(lab.apply(&file), &["0 to add"]);
    assert_eq!(lab.sim.tasks().len(), 1);
}

#[test]
fn a_secret_url_stays_secret() {
    let lab = Lab::new();
    let url = "https://ci:marker@images.example/debian.qcow2?sig=marker";
    let file = only(image().url(Secret::from(url)));
    let mut seen = lab.apply(&file);
    lab.sim.set_remote(url, Remote::NotFound);
    seen += &lab.plan(&file).to_string();
    seen += &lab.state().get::<DownloadFile>(IMAGE).unwrap().url;
    lab.sim.delete_file("pve1", VOLUME).unwrap();
    seen += &lab.try_apply(&file).unwrap_err().to_string();
    assert!(!seen.contains("marker"), "{seen}");
}

#[test]
fn a_download_whose_reply_is_lost_is_followed_in_the_same_run() {
    let (lab, request) = (Lab::new(), || When::request("POST", "/nodes/*/storage/*/download-url"));
    let lost = lab.sim.inject(request(), Fault::lose_reply());
    lab.apply(&only(image()));
    assert_eq!(lost.hits(), 1);

    // The task of that download is not taken for this one's.
    lab.destroy_all();
    lab.sim.inject(request(), Fault::lose_request());
    assert_says(lab.try_apply(&only(image())).unwrap_err(), &["was lost: the server closed it"]);
    lab.apply(&only(image()));
}
