//! What storage types and snapshots keep a disk from doing.

use iac_sim::pve::{Config, Datastore};

use super::client::Pve;

fn cluster(options: &[(&str, &str)], running: bool) -> Pve {
    let config = Config::default()
        .datastore(Datastore::new("tank", "zfspool"))
        .datastore(Datastore::new("files", "dir"));
    let pve = Pve::with(config.log_to_env_dir());
    pve.create_vm("pve1", 100, options).unwrap();
    if running {
        pve.start_vm(100).unwrap();
    }
    pve
}

/// The log of a migration that failed, or `None` if the VM has moved.
fn migrate(pve: &Pve, storage: &str) -> Option<String> {
    let params = format!("target=pve2&online=1&with-local-disks=1&targetstorage={storage}");
    let failed = pve.run_on_vm("POST", "migrate", &params) != "OK";
    assert_eq!(pve.vm(100).unwrap().node, if failed { "pve1" } else { "pve2" });
    failed.then(|| pve.tasks().pop().unwrap().log.join("\n"))
}

#[track_caller]
fn assert_outcome(log: Option<String>, error: Option<&str>) {
    assert_eq!(log.is_some(), error.is_some(), "{log:?}");
    assert!(log.iter().zip(error).all(|(log, error)| log.contains(error)), "{log:?}");
}

#[test]
fn a_volume_that_is_copied_offline_needs_a_common_format() {
    let to_zfs = Some("cannot migrate from storage type 'lvmthin' to 'zfspool'");
    let cases = [
        (("scsi0", "local-lvm:1"), false, "files", None),
        (("scsi0", "tank:1"), false, "tank", None),
        (("scsi0", "local-lvm:1"), false, "tank", to_zfs),
        (("scsi0", "tank:1"), false, "files", Some("from storage type 'zfspool' to 'dir'")),
        (("scsi0", "files:1,format=qcow2"), false, "local-lvm", Some("unsupported format 'qcow2'")),
        (("scsi0", "local-lvm:1"), true, "tank", None),
        (("ide2", "local-lvm:cloudinit"), true, "tank", to_zfs),
    ];
    for (drive, running, target, error) in cases {
        assert_outcome(migrate(&cluster(&[drive], running), target), error);
    }
}

#[test]
fn a_local_snapshot_migrates_only_offline_and_not_from_lvm() {
    let cases = [
        ("tank", false, None),
        ("tank", true, Some("online storage migration not possible")),
        ("local-lvm", false, Some("non-migratable snapshot exists")),
    ];
    for (storage, running, error) in cases {
        let pve = cluster(&[("scsi0", &format!("{storage}:1"))], running);
        pve.add_snapshot(100, "before").unwrap();
        assert_outcome(migrate(&pve, storage), error);
    }
}

#[test]
fn a_snapshot_holds_on_to_its_disks() {
    let pve = cluster(&[("scsi0", "local-lvm:1")], false);
    pve.add_snapshot(100, "before").unwrap();
    assert_eq!(pve.config()["parent"], "before");
    let refusal = |method, endpoint, params| pve.on_vm(method, endpoint, params).reason;
    assert_eq!(
        refusal("POST", "template", ""),
        "unable to create template, because VM contains snapshots"
    );
    let moved = refusal("POST", "move_disk", "disk=scsi0&storage=files&delete=1");
    assert_eq!(moved, "you can't move a disk with snapshots and delete the source");
    assert_eq!(pve.run_on_vm("POST", "clone", "newid=101"), "OK");
    assert_eq!(pve.vm(101).unwrap().option("parent"), None);

    assert_eq!(pve.run_on_vm("POST", "move_disk", "disk=scsi0&storage=files"), "OK");
    assert!(refusal("PUT", "config", "delete=unused0").ends_with("still in use (snapshot?)"));
    assert_eq!(
        pve.add_snapshot(100, "raw").unwrap_err().to_string(),
        "snapshot feature is not available"
    );
    pve.delete_snapshots(100).unwrap();
    pve.configure("delete=unused0");
}
