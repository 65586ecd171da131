//! An uploaded file's life.

use std::fs;
use std::path::PathBuf;

use iac_core::Action;
use iac_sim::{Fault, When, pve};
use pve_client::{ChecksumAlgorithm, UploadFile, UploadFileBuilder};
use tempfile::TempDir;

use super::downloads::{sha256, volumes};
use super::lab::*;

const FILE: &str = "proxmox_virtual_environment_file.web";
const VOLUME: &str = "local:iso/my_disc.iso";

pub struct Source(TempDir);

impl Source {
    pub fn with(content: impl AsRef<[u8]>) -> Self {
        let source = Self(TempDir::new().unwrap());
        fs::write(source.path(), content).unwrap();
        source
    }

    fn path(&self) -> PathBuf {
        self.0.path().join("my disc.iso")
    }

    pub fn upload(&self) -> UploadFileBuilder {
        UploadFile::builder().node("pve1").datastore("local").source(self.path().to_str().unwrap())
    }
}

fn stored(lab: &Lab) -> Vec<u8> {
    lab.sim.read_file("pve1", VOLUME).unwrap()
}

fn uploads() -> When {
    When::request("POST", "/nodes/*/storage/*/upload")
}

#[test]
fn every_byte_arrives_and_only_other_content_is_sent_again() {
    let lab = Lab::new();
    let content: Vec<u8> = (0..700_000_u32).flat_map(u32::to_le_bytes).collect();
    let source = Source::with(&content);
    lab.apply(&only(source.upload()));
    assert!(stored(&lab) == content);
    assert_says(lab.progress(), &["uploaded 100% of 3 MiB"]);

    let elsewhere = Source::with(&content);
    let (_, requests) = lab.requests(|| lab.apply(&only(elsewhere.upload())));
    assert!(!requests.iter().any(|request| request.is_write()));

    let reversed: Vec<u8> = content.into_iter().rev().collect();
    fs::write(elsewhere.path(), &reversed).unwrap();
    assert_says(lab.apply(&only(elsewhere.upload())), &["-/+", "the source has other content"]);
    assert!(stored(&lab) == reversed);

    lab.sim.put_file("pve1", VOLUME, "damaged").unwrap();
    assert_says(lab.apply(&only(elsewhere.upload())), &["it had 2800000 bytes"]);
    lab.destroy_all();
}

#[test]
fn each_algorithm_is_checked_here_and_by_the_node() {
    let source = Source::with("abc");
    // The test vectors of RFC 1321 and FIPS 180.
    for (algorithm, start) in [
        (ChecksumAlgorithm::Md5, "900150983cd24fb0"),
        (ChecksumAlgorithm::Sha1, "a9993e364706816a"),
        (ChecksumAlgorithm::Sha224, "23097d223405d822"),
        (ChecksumAlgorithm::Sha256, "ba7816bf8f01cfea"),
        (ChecksumAlgorithm::Sha384, "cb00753f45a35e8b"),
        (ChecksumAlgorithm::Sha512, "ddaf35a193617aba"),
    ] {
        let lab = Lab::new();
        lab.apply(&only(source.upload().checksum_algorithm(algorithm)));
        let checksum = lab.state().get::<UploadFile>(FILE).unwrap().checksum.unwrap();
        assert!(checksum.starts_with(start), "{algorithm}: {checksum}");
        assert!(lab.plan(&only(source.upload().checksum(checksum))).is_empty());
        let by_default = lab.apply(&only(source.upload()));
        assert!(!by_default.contains("-/+"), "{by_default}");
    }
}

#[test]
fn with_a_checksum_the_source_is_needed_only_for_an_upload() {
    let (lab, source) = (Lab::new(), Source::with("abc"));
    let pinned = |text| only(source.upload().checksum(sha256(text)));
    assert_says(lab.refusal(&pinned("other")), &["not have the declared checksum", &sha256("abc")]);
    lab.apply(&pinned("abc"));
    fs::remove_file(source.path()).unwrap();
    assert!(lab.plan(&pinned("abc")).is_empty());
    // The stored file is not deleted for an upload that cannot be made.
    let renamed = only(source.upload().checksum(sha256("abc")).file_name("b.iso"));
    assert_says(lab.refusal(&renamed), &["cannot read", "my disc.iso"]);
}

#[test]
fn a_source_that_changes_after_the_plan_is_not_kept() {
    let (lab, source) = (Lab::new(), Source::with("reviewed"));
    let engine = lab.engine(&only(source.upload()));
    let outcome = block_on(async {
        let plan = engine.plan().await.unwrap();
        fs::write(source.path(), "switched").unwrap();
        engine.apply(plan).await
    });
    assert_says(outcome.unwrap_err(), &["checksum mismatch", "changed since the plan"]);
    assert!(volumes(&lab).is_empty() && lab.state().addresses().is_empty());
}

#[test]
fn someone_elses_file_is_replaced_only_on_request() {
    let (lab, source) = (Lab::new(), Source::with("ours"));
    lab.sim.put_file("pve1", VOLUME, "theirs").unwrap();
    assert_says(lab.refusal(&only(source.upload())), &["already has", "overwrite_unmanaged"]);
    assert_says(lab.apply(&only(source.upload().overwrite_unmanaged(true))), &["will be deleted"]);
    assert_eq!(stored(&lab), b"ours");
}

#[test]
fn a_lost_request_or_reply_ends_in_one_upload() {
    for fault in [Fault::lose_request(), Fault::lose_reply()] {
        let (lab, source) = (Lab::with(pve::Config::default()), Source::with("ours"));
        let fault = lab.sim.inject(uploads(), fault);
        let _ = lab.try_apply(&only(source.upload()));
        lab.apply(&only(source.upload()));
        assert_eq!((stored(&lab), lab.sim.tasks().len(), fault.hits()), (b"ours".into(), 1, 1));
    }
}

#[test]
fn a_vm_boots_from_an_image_that_the_same_run_uploads_to_another_node() {
    let (lab, source) = (Lab::new(), Source::with("a disk"));
    let file = source.upload().node("pve2").file_name("golden.raw");
    lab.apply(&stack(move |s| {
        let golden = s.resource("golden", file.clone());
        s.resource("web", bare().node("pve2").disk(disk(0, 8).import_from(golden.volume_id())));
    }));
    assert!(lab.web().running);
    lab.destroy_all();
}

#[test]
fn an_imported_file_is_kept_unless_its_size_speaks_against_it() {
    let (lab, source) = (Lab::new(), Source::with("same"));
    let file = source.upload();
    let imported =
        stack(move |s| s.import(&s.resource("web", file.clone()), format!("pve1/{VOLUME}")));
    lab.sim.put_file("pve1", VOLUME, "longer").unwrap();
    assert_says(lab.refusal(&imported), &["would replace it", "size is 6, and is declared as 4"]);
    lab.sim.put_file("pve1", VOLUME, "same").unwrap();
    assert_says(lab.apply(&imported), &["1 to import, 0 to add, 0 to change"]);

    fs::write(source.path(), "else").unwrap();
    assert_eq!(lab.plan(&imported).resource(FILE).unwrap().action(), Action::Replace);
}

#[test]
fn what_cannot_be_uploaded_is_a_plan_error() {
    let (lab, source, empty) = (Lab::new(), Source::with("abc"), Source::with(""));
    let folder = source.upload().source(source.0.path().to_str().unwrap()).file_name("a.iso");
    for (file, says) in [
        (source.upload().source("missing.iso"), "cannot read \"missing.iso\""),
        (folder, "not a plain file"),
        (empty.upload(), "it is empty"),
        (source.upload().file_name("user.yaml"), "no content type takes"),
        (source.upload().file_name("a\".iso"), "would not keep the name"),
        (source.upload().datastore("local-lvm"), "does not take `iso`"),
        (source.upload().node("pve9"), "no node \"pve9\""),
    ] {
        assert_says(lab.refusal(&only(file)), &[says]);
    }
}

#[test]
fn a_missing_privilege_is_found_before_anything_is_sent() {
    let (lab, source) = (Lab::new(), Source::with("abc"));
    lab.sim.deny("/storage/local", "Datastore.AllocateTemplate").unwrap();
    assert_says(lab.refusal(&only(source.upload())), &["AllocateTemplate on /storage/local"]);
}

#[test]
fn a_download_and_an_upload_never_stand_for_one_file() {
    let (lab, source) = (Lab::new(), Source::with("ours"));
    let download = || image().file_name("my_disc.iso").overwrite_unmanaged(true);
    let upload = source.upload().overwrite_unmanaged(true);
    let both = |forgets: bool| {
        let upload = upload.clone();
        stack(move |s| {
            s.resource("web", upload.clone());
            if forgets { s.forget(IMAGE) } else { drop(s.resource("web", download())) }
        })
    };
    assert_says(lab.refusal(&both(false)), &["the file pve1/local:iso/my_disc.iso"]);

    lab.apply(&only(download()));
    assert_says(lab.refusal(&only(upload.clone())), &["this would delete", "`forget`"]);
    lab.apply(&both(true));
    assert_eq!(stored(&lab), b"ours");
    assert_says(lab.refusal(&only(download())), &["this would delete"]);
}

#[test]
fn a_file_that_was_copied_in_by_hand_is_imported_under_any_name() {
    let (lab, source, name) = (Lab::new(), Source::with("same"), "Windows 11 (x64)+.iso");
    let id = move |node: &str| format!("{node}/local:iso/{name}");
    for node in ["pve1", "pve2"] {
        lab.sim.put_file(node, &format!("local:iso/{name}"), "same").unwrap();
    }
    let upload = source.upload().node("pve2").file_name(name);
    let text = lab.apply(&stack(move |s| {
        s.import(&s.resource("web", image().url("").file_name(name)), id("pve1"));
        s.import(&s.resource("web", upload.clone()), id("pve2"));
    }));
    assert_says(text, &["2 to import, 0 to add, 0 to change"]);
    lab.destroy_all();
}
