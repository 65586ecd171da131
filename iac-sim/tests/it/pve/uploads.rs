//! Multipart uploads.

use iac_sim::pve::{Config, Datastore};
use iac_sim::{Fault, When};

use crate::pve::client::{FORM, Pve, Reply};

const UPLOAD: &str = "/nodes/pve1/storage/local/upload";
const MULTIPART: &str = "Content-Type: multipart/form-data; boundary=cut\r\n";
const ISO: (&str, &str) = ("content", "iso");
const MD5: (&str, &str) = ("checksum-algorithm", "md5");
const OF_ABC: (&str, &str) = ("checksum", "900150983CD24FB0D6963F7D28E17F72");

fn form(fields: &[(&str, &str)], file_name: &str, content: &str) -> String {
    let part = "--cut\r\nContent-Disposition: form-data; name=";
    let fields: String =
        fields.iter().map(|(name, value)| format!("{part}\"{name}\"\r\n\r\n{value}\r\n")).collect();
    let file = format!("{part}\"filename\"; filename=\"{file_name}\"\r\nContent-Type: a/b\r\n\r\n");
    format!("{fields}{file}{content}\r\n--cut--\r\n")
}

fn post(pve: &Pve, path: &str, form: &str) -> Reply {
    pve.send("POST", path, &(pve.token_header() + MULTIPART), form).unwrap()
}

#[test]
fn an_upload_keeps_its_bytes_overwrites_and_stays_out_of_the_log() {
    let pve = Pve::logged();
    for content in ["", "secret\r\n\r\n--cut\r\n", "secret\n"] {
        let reply = post(&pve, UPLOAD, &form(&[ISO], "dir/my seed.iso", content));
        assert_eq!(pve.finish(&reply), "OK");
        assert_eq!(pve.read_file("pve1", "local:iso/my_seed.iso").unwrap(), content.as_bytes());
    }
    assert_eq!(pve.column("/nodes/pve1/storage/local/content", "size"), [7]);
    let exchanges = pve.exchanges();
    assert!(exchanges.iter().all(|exchange| !exchange.body.contains("secret")));
    assert_eq!(exchanges[0].param("content").unwrap(), "iso");
    assert_eq!(exchanges[0].param("filename").unwrap(), "dir/my seed.iso");
}

#[test]
fn the_node_that_took_the_request_runs_the_task() {
    let pve = Pve::logged();
    let reply = post(&pve, "/nodes/pve2/storage/local/upload", &form(&[ISO], "a.iso", "abc"));
    assert_eq!(pve.finish(&reply), "OK");
    let task = pve.tasks().remove(0);
    assert_eq!((&*task.node, &*task.kind, &*task.id), ("pve1", "imgcopy", ""));
    assert_eq!(pve.all_volumes()[0].node.as_deref(), Some("pve2"));
}

#[test]
fn a_file_may_be_larger_than_any_other_body() {
    let pve = Pve::logged();
    let content = "0123456789abcde\n".repeat(65 << 16);
    let digest = aws_lc_rs::digest::digest(&aws_lc_rs::digest::SHA256, content.as_bytes());
    let fields = [ISO, ("checksum-algorithm", "sha256"), ("checksum", &hex::encode(digest))];
    assert_eq!(pve.finish(&post(&pve, UPLOAD, &form(&fields, "big.iso", &content))), "OK");
    assert!(pve.read_file("pve1", "local:iso/big.iso").unwrap() == content.as_bytes());
}

#[test]
fn a_failed_upload_leaves_the_old_file() {
    let small = Datastore::new("local", "dir").capacity(5);
    let pve = Pve::with(Config::default().datastore(small).log_to_env_dir());
    let upload = |fields, content| pve.finish(&post(&pve, UPLOAD, &form(fields, "a.iso", content)));
    assert_eq!(upload(&[ISO, MD5, OF_ABC], "abc"), "OK");
    assert!(upload(&[ISO, MD5, OF_ABC], "abd").starts_with("checksum mismatch: got '4911e516"));
    assert_eq!(upload(&[ISO], "abcdef"), "import failed: No space left on device");
    pve.inject(When::request("POST", UPLOAD), Fault::fail_task("interrupted", &[]));
    assert_eq!(upload(&[ISO], "new"), "interrupted");
    assert_eq!(pve.read_file("pve1", "local:iso/a.iso").unwrap(), b"abc");
}

#[test]
fn fields_are_read_in_one_order_only() {
    let pve = Pve::new();
    let upload = |form: String| post(&pve, UPLOAD, &form);
    assert_eq!(pve.finish(&upload(form(&[MD5, OF_ABC, ISO], "a.iso", "unchecked"))), "OK");
    assert!(
        upload(form(&[ISO, OF_ABC, MD5], "a.iso", "")).complaint("checksum").contains("missing")
    );
    assert!(upload(form(&[], "a.iso", "")).complaint("content").contains("missing"));

    let good = form(&[ISO], "a.iso", "abc");
    let misnamed = upload(good.replace("name=\"filename\"", "name=\"file\""));
    assert!(misnamed.line().starts_with("500 wrong field name 'file'"));
    for length in [5, 60, good.len() - 15, good.len() - 4] {
        assert_eq!(upload(good[..length].into()).line(), "500 upload failed");
    }
    let as_form = pve.send("POST", UPLOAD, &(pve.token_header() + FORM), "content=iso").unwrap();
    assert!(as_form.line().starts_with("500 upload 'Content-Type"));
    assert_eq!(post(&pve, "/nodes/pve1/qemu", &good).status, 506);
}

#[test]
fn an_upload_must_suit_its_datastore_and_content_type() {
    let pve =
        Pve::with(Config::default().datastore(Datastore::new("isos", "dir").content(["iso"])));
    let upload = |storage: &str, content, name| {
        let path = format!("/nodes/pve1/storage/{storage}/upload");
        post(&pve, &path, &form(&[("content", content)], name, "abc"))
    };
    assert!(upload("fast-ssd", "snippets", "a.yaml").complaint("content").contains("enumeration"));
    assert_eq!(upload("local", "vztmpl", "a.zip").complaint("filename"), "wrong file extension");
    assert_eq!(
        upload("local-lvm", "iso", "a.iso").line(),
        "500 can't upload to storage type 'lvmthin'"
    );
    assert_eq!(
        upload("isos", "import", "a.raw").line(),
        "500 storage 'isos' does not support 'import' content"
    );
    assert!(pve.finish(&upload("local", "import", "a.qcow2")).contains("qemu-img"));
    pve.deny("/storage/local", "Datastore.AllocateTemplate").unwrap();
    assert_eq!(upload("local", "iso", "a.iso").status, 403);
    assert_eq!(pve.all_volumes(), []);
}

#[test]
fn an_upload_needs_no_csrf_token() {
    let pve = Pve::logged();
    let login = format!("username={}&password={}", pve.username(), pve.password());
    let ticket = pve.call("POST", "/access/ticket", &login).data()["ticket"].take();
    let headers = format!("Cookie: PVEAuthCookie={}\r\n{MULTIPART}", ticket.as_str().unwrap());
    let reply = pve.send("POST", UPLOAD, &headers, &form(&[ISO], "a.iso", "abc")).unwrap();
    assert_eq!(pve.finish(&reply), "OK");
}
