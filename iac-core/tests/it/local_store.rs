//! State in a local file: its lock, backup, modes and refusals.

use std::fs;
use std::path::{Path, PathBuf};

use iac_core::prelude::*;
use iac_core::store::{LocalStore, LockInfo, Store};
use iac_core::{Engine, Event};

use crate::harness::*;
use crate::platform::Fault;

struct Folder(tempfile::TempDir, Site);

impl Folder {
    fn new() -> Self {
        Self(tempfile::tempdir().unwrap(), Site::new())
    }

    fn path(&self, suffix: &str) -> PathBuf {
        self.0.path().join(format!("terraform.tfstate{suffix}"))
    }

    fn engine(&self, cores: u32) -> Engine {
        let engine = self.1.engine(only(server("web").cores(cores)));
        engine.store(LocalStore::new(self.path(""))).recovery_file(self.path(".errored"))
    }

    async fn apply(&self, cores: u32) -> Result<()> {
        self.1.run(&self.engine(cores)).await.map(drop)
    }

    fn files(&self) -> Vec<String> {
        let entries = fs::read_dir(self.0.path()).unwrap();
        let mut names: Vec<_> =
            entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }
}

fn text(path: impl AsRef<Path>) -> String {
    fs::read_to_string(path).unwrap()
}

#[tokio::test(start_paused = true)]
async fn the_backup_is_the_state_before_the_last_change() {
    let folder = Folder::new();
    folder.apply(1).await.unwrap();
    assert_eq!(folder.files(), ["terraform.tfstate"]);
    let first = text(folder.path(""));
    folder.apply(2).await.unwrap();
    folder.apply(2).await.unwrap();
    assert_eq!(text(folder.path(".backup")), first);
    assert_eq!(folder.files(), ["terraform.tfstate", "terraform.tfstate.backup"]);
}

#[cfg(unix)]
#[tokio::test(start_paused = true)]
async fn every_file_is_its_owners_alone() {
    use std::os::unix::fs::PermissionsExt;

    let folder = Folder::new();
    folder.apply(1).await.unwrap();
    fs::set_permissions(folder.path(""), fs::Permissions::from_mode(0o644)).unwrap();
    folder.apply(2).await.unwrap();
    folder.1.cloud.fail("update", Fault::DieAfter);
    folder.apply(3).await.unwrap_err();
    let engine = folder.engine(3);
    let _locked = engine.lock("test").await.unwrap();
    assert_eq!(folder.files().len(), 4, "state, backup, journal and lock record");
    for name in folder.files() {
        let mode = fs::metadata(folder.0.path().join(&name)).unwrap().permissions().mode();
        assert_eq!(mode & 0o777, 0o600, "{name}");
    }
}

#[cfg(unix)]
#[tokio::test(start_paused = true)]
async fn a_symbolic_link_stays_one() {
    let folder = Folder::new();
    std::os::unix::fs::symlink("real.tfstate", folder.path("")).unwrap();
    folder.apply(1).await.unwrap();
    folder.apply(2).await.unwrap();
    assert!(folder.path("").is_symlink());
    assert_has(text(folder.0.path().join("real.tfstate")), &["\"cores\": 2"]);
}

#[tokio::test]
async fn the_lock_outlasts_a_write_and_ends_with_its_lease() {
    let folder = Folder::new();
    let store = LocalStore::new(folder.path(""));
    let mut lease = store.lock(&LockInfo::new("first")).await.unwrap();
    lease.write(b"one".to_vec()).await.unwrap();
    let refused = store.lock(&LockInfo::new("second")).await.err().unwrap();
    assert_has(refused, &["Error acquiring the state lock", "Operation: first"]);
    drop(lease);

    fs::write(folder.0.path().join(".terraform.tfstate.lock.info"), "stale").unwrap();
    store.lock(&LockInfo::new("third")).await.unwrap();
}

#[tokio::test(flavor = "multi_thread")]
async fn a_reader_never_sees_half_a_write() {
    const SIZE: usize = 1 << 18;
    let folder = Folder::new();
    let mut lease = LocalStore::new(folder.path("")).lock(&LockInfo::new("test")).await.unwrap();
    lease.write(vec![0; SIZE]).await.unwrap();
    let writer = tokio::spawn(async move {
        for byte in 1..30 {
            lease.write(vec![byte; SIZE]).await.unwrap();
        }
    });
    while !writer.is_finished() {
        let seen = fs::read(folder.path("")).unwrap();
        assert!(seen == vec![seen[0]; SIZE]);
    }
    writer.await.unwrap();
}

#[tokio::test(start_paused = true)]
async fn a_state_that_was_replaced_during_a_run_is_not_overwritten() {
    for keeps_the_file in [true, false] {
        let folder = Folder::new();
        folder.apply(1).await.unwrap();
        let path = folder.path("");
        let engine = folder.engine(2).listener(move |event| {
            if matches!(event, Event::Finished { .. }) {
                assert!(keeps_the_file || fs::remove_file(&path).is_ok());
                fs::write(&path, "someone else's").unwrap();
            }
        });
        assert_has(folder.1.run(&engine).await.unwrap_err(), &["terraform.tfstate.errored"]);
        assert_eq!(text(folder.path("")), "someone else's");
        assert_has(text(folder.path(".errored")), &["\"cores\": 2"]);
    }
}

#[tokio::test(start_paused = true)]
async fn a_damaged_state_is_refused_with_the_way_back() {
    let folder = Folder::new();
    folder.apply(1).await.unwrap();
    folder.apply(2).await.unwrap();
    let (whole, backup) = (text(folder.path("")), text(folder.path(".backup")));
    let cut = &whole[..whole.len() / 2];
    fs::write(folder.path(""), cut).unwrap();

    let error = folder.apply(3).await.unwrap_err();
    assert_has(error, &["ends too early", "has not been changed", "terraform.tfstate.backup"]);
    assert_eq!((text(folder.path("")).as_str(), text(folder.path(".backup"))), (cut, backup));
    fs::copy(folder.path(".backup"), folder.path("")).unwrap();
    folder.apply(3).await.unwrap();
    assert_eq!(folder.1.cloud.changes(), ["update web"]);
}

#[tokio::test(start_paused = true)]
async fn a_missing_folder_is_named() {
    let folder = Folder::new();
    let engine = folder.engine(1).store(LocalStore::new(folder.0.path().join("missing/state")));
    assert_has(engine.plan().await.unwrap_err(), &["cannot lock", "missing/state"]);
}

#[tokio::test(start_paused = true)]
async fn an_emptied_state_is_none_but_the_plan_points_to_the_backup() {
    for blank in ["", "\n", "\u{feff}\r\n"] {
        let folder = Folder::new();
        folder.apply(1).await.unwrap();
        folder.apply(2).await.unwrap();
        let backup = text(folder.path(".backup"));
        fs::write(folder.path(""), blank).unwrap();
        folder.1.cloud.world().servers.clear();
        let plan = folder.engine(2).plan().await.unwrap();
        assert_has(plan, &["1 to add", "holds no state, but once did", "terraform.tfstate.backup"]);
        folder.apply(2).await.unwrap();
        assert_eq!(text(folder.path(".backup")), backup);
    }
}

#[tokio::test]
async fn the_lock_record_has_no_id_for_terraform_to_wait_on() {
    let (folder, info) = (Folder::new(), LockInfo::new("first"));
    let store = LocalStore::new(folder.path(""));
    let _lease = store.lock(&info).await.unwrap();
    assert_has(text(folder.0.path().join(".terraform.tfstate.lock.info")), &[r#""ID":"""#]);
    let refused = store.lock(&LockInfo::new("second")).await.err().unwrap();
    assert_eq!(refused.lock_holder().unwrap().id, info.id);
}
