//! The checks that every [`Store`] passes. Run them on a store of your own.
//!
//! ```
//! use iac_core::store::{MemoryStore, conformance::Suite};
//!
//! # #[tokio::main(flavor = "current_thread")]
//! # async fn main() {
//! Suite::new(MemoryStore::new()).run().await;
//! # }
//! ```

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use futures_util::future::join_all;
use serde_json::{Value as Json, json};

use super::{DEFAULT_WORKSPACE, Lease, LockInfo, Store, Stored};

const RACERS: usize = 8;
const MOST_TRIES: usize = 2000;

/// All the checks, on one store. It must start with no state and no workspaces.
#[must_use]
pub struct Suite {
    store: Arc<dyn Store>,
    has_workspaces: bool,
    has_force_unlock: bool,
}

impl std::fmt::Debug for Suite {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Suite({})", self.store)
    }
}

impl Suite {
    /// The suite for a store that has workspaces, and locks that can be freed by force.
    pub fn new(store: impl Store) -> Self {
        Self { store: Arc::new(store), has_workspaces: true, has_force_unlock: true }
    }

    /// Expects workspaces to be refused.
    pub fn without_workspaces(self) -> Self {
        Self { has_workspaces: false, ..self }
    }

    /// Expects [`Store::force_unlock`] to be refused, as where a lock ends with its process.
    pub fn without_force_unlock(self) -> Self {
        Self { has_force_unlock: false, ..self }
    }

    /// Runs the checks. They leave a state behind.
    ///
    /// # Panics
    ///
    /// At the first that fails.
    pub async fn run(self) {
        let store = &*self.store;
        starts_empty(store).await;
        keeps_what_is_written(store).await;
        keeps_a_journal_until_the_next_snapshot(store).await;
        names_the_holder(store).await;
        racing_writers_lose_no_update(store).await;
        if self.has_force_unlock {
            a_lost_lock_cannot_write(store).await;
        } else {
            keeps_its_lock_against_force(store).await;
        }
        if self.has_workspaces {
            workspaces_are_separate(store).await;
        } else {
            assert!(store.workspace("other").is_err(), "a workspace was opened");
            assert!(store.workspaces().await.is_err(), "workspaces were listed");
        }
    }
}

/// Servers may insist that a snapshot looks like a state.
fn snapshot(serial: u64, note: &str) -> Vec<u8> {
    json!({ "version": 4, "serial": serial, "lineage": "suite", "note": note }).to_string().into()
}

fn only(snapshot: Vec<u8>) -> Stored {
    Stored::new(snapshot, Vec::new())
}

async fn read(store: &dyn Store) -> Stored {
    store.read().await.expect("reading without the lock")
}

async fn take(store: &dyn Store, info: &LockInfo) -> Box<dyn Lease> {
    let mut lease = store.lock(info).await.expect("taking a free lock");
    lease.read().await.expect("reading under the lock");
    lease
}

async fn hold(store: &dyn Store) -> Box<dyn Lease> {
    take(store, &LockInfo::new("OperationTypeApply")).await
}

async fn holder(store: &dyn Store) -> LockInfo {
    let refused = store.lock(&LockInfo::new("OperationTypePlan")).await.err();
    let refused = refused.expect("a held lock was granted again");
    refused.lock_holder().unwrap_or_else(|| panic!("this names no holder: {refused}")).clone()
}

async fn starts_empty(store: &dyn Store) {
    assert_eq!(read(store).await, Stored::default(), "a new store has state");
    let mut lease = hold(store).await;
    assert_eq!(lease.read().await.expect("reading"), Stored::default());
    lease.release().await.expect("releasing");
    assert_eq!(read(store).await, Stored::default(), "locking left state behind");
}

async fn keeps_what_is_written(store: &dyn Store) {
    let mut lease = hold(store).await;
    let large = "0123456789abcdef".repeat(1 << 17);
    for (serial, note) in (1..).zip(["first", &large, "'; \\ \" $1 %2F ž 雪"]) {
        lease.write(snapshot(serial, note)).await.expect("writing");
        assert_eq!(read(store).await, only(snapshot(serial, note)), "a reader misses a write");
    }
    let last = lease.read().await.expect("reading under the lock");
    lease.release().await.expect("releasing");
    assert_eq!(read(store).await, last, "releasing changed the state");
}

async fn keeps_a_journal_until_the_next_snapshot(store: &dyn Store) {
    let mut lease = hold(store).await;
    lease.write(snapshot(10, "base")).await.expect("writing");
    if !lease.can_append() {
        assert!(lease.append(b"line\n".to_vec()).await.is_err(), "an append was dropped silently");
        return lease.release().await.expect("releasing");
    }
    let mut journal = Vec::new();
    // Enough for "10" to sort before "2".
    for number in 0..12 {
        let line = format!("line {number}\n").into_bytes();
        journal.extend(&line);
        lease.append(line).await.expect("appending");
    }
    let expected = Stored::new(snapshot(10, "base"), journal);
    assert_eq!(read(store).await, expected, "a reader misses an append");
    lease.release().await.expect("releasing");
    lease = hold(store).await;
    assert_eq!(lease.read().await.expect("reading"), expected, "the next run misses an append");
    lease.write(snapshot(11, "folded")).await.expect("writing");
    assert_eq!(read(store).await, only(snapshot(11, "folded")), "a write left the journal");
    lease.append(b"again\n".to_vec()).await.expect("appending");
    assert_eq!(read(store).await.journal(), b"again\n");
    lease.write(snapshot(11, "folded")).await.expect("writing the same again");
    assert_eq!(read(store).await, only(snapshot(11, "folded")), "an equal write left the journal");
    lease.release().await.expect("releasing");
}

async fn names_the_holder(store: &dyn Store) {
    let info = LockInfo { who: "ops@example".into(), ..LockInfo::new("OperationTypeApply") };
    let mut lease = take(store, &info).await;
    lease.write(snapshot(20, "held")).await.expect("writing");
    for _ in 0..2 {
        let holder = holder(store).await;
        assert!(holder.who.contains(&info.who), "the holder is {holder:?}");
        assert!(!holder.created.is_empty(), "since when? {holder:?}");
    }
    lease.release().await.expect("releasing");
}

async fn racing_writers_lose_no_update(store: &dyn Store) {
    let serial = |stored: Stored| {
        let state: Json = serde_json::from_slice(stored.snapshot()).expect("a whole snapshot");
        state["serial"].as_u64().expect("a serial")
    };
    let before = serial(read(store).await);
    let inside = AtomicUsize::new(0);
    let racer = async || {
        for _ in 0..MOST_TRIES {
            match store.lock(&LockInfo::new("OperationTypeApply")).await {
                Ok(mut lease) => {
                    assert_eq!(inside.fetch_add(1, Ordering::SeqCst), 0, "two hold the lock");
                    let next = serial(lease.read().await.expect("reading")) + 1;
                    tokio::time::sleep(Duration::from_millis(5)).await;
                    lease.write(snapshot(next, "raced")).await.expect("writing");
                    inside.fetch_sub(1, Ordering::SeqCst);
                    return lease.release().await.expect("releasing");
                }
                Err(error) => assert!(error.lock_holder().is_some(), "{error}"),
            }
            assert!(serial(read(store).await) >= before, "a reader saw an older state");
            tokio::time::sleep(Duration::from_millis(20)).await;
        }
        panic!("a writer never got the lock");
    };
    join_all((0..RACERS).map(|_| racer())).await;
    assert_eq!(serial(read(store).await), before + RACERS as u64, "an update was lost");
}

async fn a_lost_lock_cannot_write(store: &dyn Store) {
    for (serial, appends) in [(40, false), (42, true)] {
        let (first, second) = (LockInfo::new("first"), LockInfo::new("second"));
        let mut stale = take(store, &first).await;
        stale.write(snapshot(serial, "older")).await.expect("writing");
        assert!(store.force_unlock(&second.id).await.is_err(), "another id freed the lock");
        assert_eq!(holder(store).await.id, first.id);
        store.force_unlock(&first.id).await.expect("freeing by force");

        let mut current = take(store, &second).await;
        let newer = snapshot(serial + 1, "newer");
        current.write(newer.clone()).await.expect("writing");
        let refused = if appends && stale.can_append() {
            stale.append(b"stale\n".to_vec()).await
        } else {
            stale.write(snapshot(50, "stale")).await
        };
        let refused = refused.expect_err("a lost lock could write");
        assert!(refused.is_lock_lost(), "this does not say that the lock is lost: {refused}");
        // It may complain, but must leave the lock alone.
        let _ = stale.release().await;
        assert_eq!(holder(store).await.id, second.id, "a lost lock freed its successor");
        assert_eq!(read(store).await, only(newer), "a lost lock changed the state");
        current.release().await.expect("releasing");
    }
}

async fn keeps_its_lock_against_force(store: &dyn Store) {
    let info = LockInfo::new("OperationTypeApply");
    let mut lease = take(store, &info).await;
    assert!(store.force_unlock(&info.id).await.is_err(), "freeing by force was accepted");
    holder(store).await;
    lease.write(snapshot(40, "still held")).await.expect("writing");
    lease.release().await.expect("releasing");
}

async fn workspaces_are_separate(store: &dyn Store) {
    let list = async || store.workspaces().await.expect("listing workspaces");
    assert_eq!(list().await, [DEFAULT_WORKSPACE]);
    for name in ["", "..", "a/b", "a b", "a%2Fb"] {
        assert!(store.workspace(name).is_err(), "{name:?} was taken for a name");
    }

    let before = read(store).await;
    let mut default = hold(store).await;
    let names = ["prod", "prod.eu-1", "Dev_2~$&+=@"];
    for name in names {
        let workspace = store.workspace(name).expect("opening a workspace");
        assert_eq!(read(&*workspace).await, Stored::default(), "a new workspace has state");
        let mut lease = hold(&*workspace).await;
        holder(&*workspace).await;
        lease.write(snapshot(1, name)).await.expect("writing");
        if lease.can_append() {
            lease.append(name.into()).await.expect("appending");
        }
        lease.release().await.expect("releasing");
    }
    assert_eq!(list().await, [DEFAULT_WORKSPACE, names[2], names[0], names[1]]);
    assert!(default.delete_workspace().await.is_err(), "the default workspace was deleted");
    default.release().await.expect("releasing");

    for name in names {
        let workspace = store.workspace(name).expect("opening a workspace");
        assert_eq!(read(&*workspace).await.snapshot(), snapshot(1, name));
        let back = workspace.workspace(DEFAULT_WORKSPACE).expect("opening the default workspace");
        assert_eq!(read(&*back).await, before, "a workspace changed the default one");
        let mut lease = hold(&*workspace).await;
        lease.delete_workspace().await.expect("deleting a workspace");
        lease.release().await.expect("releasing");
        assert_eq!(read(&*workspace).await, Stored::default(), "a deleted workspace has state");
    }
    assert_eq!(list().await, [DEFAULT_WORKSPACE]);
}
