//! Runs that several stores go through.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::time::Duration;

use futures_util::future::join_all;
use iac_core::Engine;
use iac_core::prelude::*;
use iac_core::store::Store;

use super::server::{Loss, Server, Service};
use super::{hold, state};

/// A stack of `count` resources, each of which waits for the one before.
pub fn chain(store: Arc<dyn Store>, count: Arc<AtomicUsize>) -> Engine {
    let stack = |s: &Scope, count: &Arc<AtomicUsize>| {
        let mut previous = None;
        for index in 0..count.load(SeqCst) {
            let data = TerraformData::builder().input("ours");
            previous = Some(s.depends_on(&previous).resource(&format!("link{index:04}"), data));
        }
        s.output("author", "us");
        Ok(())
    };
    Engine::new(stack, count).store(store)
}

pub async fn apply_chain(store: Arc<dyn Store>, count: usize) {
    let engine = chain(store, Arc::new(count.into()));
    engine.apply(engine.plan().await.unwrap()).await.unwrap();
    assert!(engine.plan().await.unwrap().is_empty());
}

/// Each adds one resource to what it finds, through a client of its own.
pub async fn eight_racing_applies(open: impl Fn() -> Arc<dyn Store>) {
    let (inside, refusals) = (AtomicUsize::new(0), AtomicUsize::new(0));
    let racer = async || {
        let count = Arc::new(AtomicUsize::new(0));
        let engine = chain(open(), count.clone());
        let locked = loop {
            match engine.lock("OperationTypeApply").await {
                Ok(locked) => break locked,
                Err(error) => assert!(error.lock_holder().is_some(), "{error}"),
            }
            assert!(refusals.fetch_add(1, SeqCst) < 20_000, "the lock is never freed");
            tokio::time::sleep(Duration::from_millis(20)).await;
        };
        assert_eq!(inside.fetch_add(1, SeqCst), 0, "two hold the lock");
        while refusals.load(SeqCst) < 7 {
            tokio::time::sleep(Duration::from_millis(5)).await;
        }
        count.store(engine.state().await.unwrap().addresses().len() + 1, SeqCst);
        let plan = locked.plan().await.unwrap();
        assert_eq!(plan.summary().add, 1);
        inside.fetch_sub(1, SeqCst);
        locked.apply(plan).await.unwrap();
    };
    join_all((0..8).map(|_| racer())).await;
    assert_eq!(chain(open(), Arc::default()).state().await.unwrap().addresses().len(), 8);
}

/// Loses the reply to each request of a run in turn, in each way.
pub async fn every_lost_reply<S: Service + Default>(server: &Server<S>, store: &dyn Store) {
    let run = async |after, how| {
        *server.service() = S::default();
        server.lose_reply(after, how);
        let mut lease = hold(store).await;
        lease.write(state(1)).await.unwrap();
        if lease.can_append() {
            lease.append(b"once\n".to_vec()).await.unwrap();
            assert_eq!(store.read().await.unwrap().journal(), b"once\n");
        }
        lease.write(state(2)).await.unwrap();
        lease.release().await.unwrap();
        let was_lost = server.has_lost_it();
        let stored = hold(store).await.read().await.unwrap();
        assert_eq!((stored.snapshot(), stored.journal()), (&state(2)[..], &[][..]));
        was_lost
    };
    for how in [Loss::Reset, Loss::Hangup, Loss::BadGateway] {
        let mut after = 0;
        while run(after, how).await {
            after += 1;
        }
        assert!(after >= 10, "only {after} requests");
    }
}
