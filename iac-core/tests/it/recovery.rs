//! Runs that die, replies that are lost, and stores that fail.

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use iac_core::backend::async_trait;
use iac_core::prelude::*;
use iac_core::store::{Lease, LocalStore, LockInfo, MemoryStore, Store, Stored};

use crate::harness::*;
use crate::platform::{Fault, Network, Rule, Volume};

/// From the first generation to the second, every kind of operation takes place.
fn generation(number: u32) -> impl Stack {
    move |s: &Scope| {
        let image = if number == 1 { "debian" } else { "rocky" };
        let lan = s
            .create_before_destroy()
            .resource("lan", Network::builder().name(format!("lan{number}")));
        s.resource("kept", server("kept").cores(number).network(lan.id()));
        let rebuilt = s.resource("rebuilt", server("rebuilt").image(image).first_boot("setup"));
        s.resource("data", Volume::builder().name("data").server(rebuilt.name()));
        s.for_each("passing", [format!("passing{number}")], |name, _| server(name));
        Ok(())
    }
}

#[track_caller]
fn assert_is_generation(site: &Site, number: u32) {
    assert_eq!(site.cloud.server_names(), ["kept", &format!("passing{number}"), "rebuilt"]);
    let (kept, world) = (site.cloud.server("kept"), site.cloud.world());
    let networks: Vec<_> = world.networks.values().map(|lan| Some(lan.id.clone())).collect();
    assert_eq!((kept.cores, vec![kept.network]), (number, networks));
    assert_eq!(world.volumes.len(), 1);
}

/// How many servers and networks were ever created.
fn made(site: &Site) -> usize {
    site.cloud.world().last_id
}

#[tokio::test(start_paused = true)]
async fn a_fault_at_any_request_leaves_no_orphan_and_rebuilds_nothing() {
    let mut struck = 0;
    for fault in [Fault::DieBefore, Fault::DieAfter, Fault::LoseReply, Fault::Refuse] {
        for request in 0.. {
            let site = Site::new();
            site.cloud.world().countdown = Some((request, fault));
            for number in [1, 2] {
                let _ = site.run(&site.engine(generation(number))).await;
                site.apply(generation(number)).await;
                assert_is_generation(&site, number);
            }
            assert_eq!(made(&site), 7, "{fault:?} at request {request}");
            let _ = site.destroy(nothing).await;
            site.destroy(nothing).await.unwrap();
            assert!(site.cloud.world().is_empty() && site.addresses().await.is_empty());
            if site.cloud.world().countdown.is_some() {
                break;
            }
            struck += 1;
        }
    }
    assert_eq!(struck, 4 * 23);
}

#[tokio::test(start_paused = true)]
async fn an_object_from_a_killed_run_is_deleted_once_undeclared() {
    let site = Site::new();
    site.cloud.fail("boot", Fault::DieAfter);
    site.apply_error(only(server("web").first_boot("setup"))).await;
    site.apply(nothing).await;
    assert_eq!(site.cloud.changes(), ["delete web"]);
}

#[tokio::test(start_paused = true)]
async fn an_object_whose_creation_failed_for_good_is_replaced() {
    for fault in [Fault::LoseReply, Fault::DieAfter] {
        let site = Site::new();
        site.cloud.fail("create", fault);
        site.apply_error(only(server("web").zone("ruins"))).await;
        site.apply(|s: &Scope| only(server("web"))(&s.create_before_destroy())).await;
        assert_eq!(site.cloud.changes(), ["delete web", "create web"]);
    }
}

#[tokio::test(start_paused = true)]
async fn work_that_is_still_running_is_waited_for() {
    let site = Site::new();
    site.cloud.fail("create", Fault::DieAfter);
    site.apply_error(only(server("web"))).await;
    site.cloud.world().busy_answers = usize::MAX;
    assert_has(site.plan_error(only(server("web"))).await, &["gave up waiting for task 7"]);

    site.cloud.world().busy_answers = 3;
    site.apply(only(server("web"))).await;
    assert_eq!(site.cloud.questions().iter().filter(|asked| *asked == "recover web").count(), 4);
    assert_eq!(site.cloud.changes(), ["resume web"]);
}

#[tokio::test(start_paused = true)]
async fn someone_elses_object_is_not_taken_over() {
    let site = Site::new();
    site.cloud.fail("create", Fault::DieBefore);
    site.apply_error(only(server("web"))).await;
    Site { cloud: site.cloud.clone(), ..Site::new() }.apply(only(server("web"))).await;
    assert_has(site.plan_error(only(server("web"))).await, &["exists already"]);
    site.destroy(nothing).await.unwrap();
    assert_eq!(site.cloud.server_names(), ["web"]);
}

#[tokio::test(start_paused = true)]
async fn an_unclear_outcome_stops_and_explains() {
    let stack = |s: &Scope| {
        s.resource("ssh", Rule::builder().name("ssh").allow("all"));
        Ok(())
    };
    let site = Site::new();
    site.cloud.fail("stage", Fault::LoseReply);
    assert_has(site.apply_error(stack).await, &["outcome is not known yet"]);
    assert_has(
        site.plan_error(stack).await,
        &["nothing shows that this stack made it", "cloud_rule.ssh", "state rm"],
    );
    site.engine(nothing).remove_from_state(&["cloud_rule.ssh"]).await.unwrap();
    site.apply(stack).await;
}

/// A site whose run died at its last request, and what its store then held.
async fn killed() -> (Site, Stored) {
    let site = Site::new();
    site.cloud.fail("format", Fault::DieBefore);
    site.apply_error(generation(1)).await;
    let stored = site.store.read().await.unwrap();
    (site, stored)
}

#[tokio::test(start_paused = true)]
async fn a_torn_journal_tail_is_dropped() {
    let (site, stored) = killed().await;
    let last_line = stored.journal().split_inclusive(|byte| *byte == b'\n').next_back().unwrap();
    let expected = site.addresses().await;
    for tail in
        (1..last_line.len() - 1).step_by(37).map(|end| &last_line[..end]).chain([&[0; 512][..]])
    {
        let torn = Stored::new(stored.snapshot().to_vec(), [stored.journal(), tail].concat());
        let site = Site { cloud: site.cloud.clone(), store: torn.into() };
        assert_eq!(site.addresses().await, expected);
        site.cloud.fail("batch", Fault::DieBefore);
        site.apply_error(generation(1)).await;
        assert_eq!(site.addresses().await, expected, "the next run's journal is readable");
    }
}

#[tokio::test(start_paused = true)]
async fn a_journal_that_is_damaged_or_lacks_its_snapshot_is_refused() {
    let (site, stored) = killed().await;
    let damaged = String::from_utf8_lossy(stored.journal()).replacen("put", "PUT", 1);
    for (snapshot, journal, message) in [
        (stored.snapshot(), damaged.as_bytes(), "line 2 of its journal is damaged"),
        (b"", stored.journal(), "which is not this snapshot"),
    ] {
        let stored = Stored::new(snapshot.to_vec(), journal.to_vec());
        let site = Site { cloud: site.cloud.clone(), store: stored.clone().into() };
        assert_has(site.apply_error(generation(1)).await, &[message]);
        assert_eq!(site.store.read().await.unwrap(), stored);
    }
}

#[tokio::test(start_paused = true)]
async fn a_journal_that_outlived_its_folding_is_harmless() {
    let (site, before) = killed().await;
    let store = Failing::new(&site, 1, true);
    let folder = tempfile::tempdir().unwrap();
    let engine = site.engine(generation(1)).store(store).recovery_file(folder.path().join("saved"));
    site.run(&engine).await.unwrap_err();
    let folded = site.store.read().await.unwrap().snapshot().to_vec();
    assert_ne!(folded, before.snapshot());

    let site = Site { store: Stored::new(folded, before.journal().to_vec()).into(), ..site };
    site.apply(generation(1)).await;
    assert_eq!(made(&site), 4);
}

/// A store that takes only so many writes.
#[derive(Clone)]
pub struct Failing {
    inner: MemoryStore,
    writes_left: Arc<AtomicUsize>,
    can_append: bool,
}

impl Failing {
    pub fn new(site: &Site, writes: usize, can_append: bool) -> Self {
        Self { inner: site.store.clone(), writes_left: Arc::new(writes.into()), can_append }
    }

    fn spend(&self) -> Result<()> {
        let spent =
            self.writes_left.fetch_update(Ordering::SeqCst, Ordering::SeqCst, |n| n.checked_sub(1));
        spent.map(drop).map_err(|_| "the disk is full".into())
    }
}

impl fmt::Display for Failing {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a small disk")
    }
}

#[async_trait]
impl Store for Failing {
    async fn read(&self) -> Result<Stored> {
        self.inner.read().await
    }

    async fn lock(&self, info: &LockInfo) -> Result<Box<dyn Lease>> {
        Ok(Box::new(FailingLease(self.clone(), self.inner.lock(info).await?)))
    }
}

struct FailingLease(Failing, Box<dyn Lease>);

#[async_trait]
impl Lease for FailingLease {
    async fn read(&mut self) -> Result<Stored> {
        self.1.read().await
    }

    async fn write(&mut self, snapshot: Vec<u8>) -> Result<()> {
        self.0.spend()?;
        self.1.write(snapshot).await
    }

    fn can_append(&self) -> bool {
        self.0.can_append
    }

    async fn append(&mut self, lines: Vec<u8>) -> Result<()> {
        assert!(self.0.can_append);
        self.0.spend()?;
        self.1.append(lines).await
    }

    async fn release(self: Box<Self>) -> Result<()> {
        self.1.release().await
    }
}

#[tokio::test(start_paused = true)]
async fn a_store_that_fails_at_any_write_loses_nothing() {
    let folder = tempfile::tempdir().unwrap();
    for can_append in [true, false] {
        for writes in 0.. {
            let site = Site::with(generation(1)).await;
            let saved = folder.path().join(format!("{can_append}-{writes}"));
            let engine = site.engine(generation(2)).store(Failing::new(&site, writes, can_append));
            let Err(error) = site.run(&engine.recovery_file(&saved)).await else {
                assert!(writes > 5);
                break;
            };
            assert_has(error, &["the disk is full", saved.to_str().unwrap()]);
            assert!(
                writes > 0 || site.cloud.changes().is_empty(),
                "an intent precedes its request"
            );
            let rescued = site.engine(generation(2)).store(LocalStore::new(&saved));
            let (from_file, from_store) =
                (rescued.plan().await.unwrap(), site.plan(generation(2)).await);
            assert_eq!(from_file.summary().add, from_store.summary().add);

            site.apply(generation(2)).await;
            assert_is_generation(&site, 2);
            assert_eq!(made(&site), 7);
        }
    }
}

#[tokio::test(start_paused = true)]
async fn a_recovery_file_never_overwrites_an_earlier_one() {
    let (site, folder) = (Site::new(), tempfile::tempdir().unwrap());
    let earlier = folder.path().join("errored.tfstate");
    std::fs::write(&earlier, "earlier").unwrap();
    let engine =
        site.engine(generation(1)).store(Failing::new(&site, 0, true)).recovery_file(&earlier);
    assert_has(site.run(&engine).await.unwrap_err(), &["errored.tfstate.1"]);
    assert_eq!(std::fs::read_to_string(earlier).unwrap(), "earlier");
}
