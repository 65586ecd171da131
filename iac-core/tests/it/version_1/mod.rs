//! Files in version 1 of each format, which every later release has to open.
//!
//! Never rewrite them. A new version gets a folder of its own.

mod stack;

use std::path::PathBuf;

use iac_core::store::{MemoryStore, Store, Stored};
use iac_core::{Encryption, Engine, SavedPlan};
use serde_json::Value as Json;

use self::stack::{Machine, stack};
use crate::harness::{actions, assert_has};

const PASSWORD: &str = "second secret";

fn sets() -> [(&'static str, Option<Encryption>); 3] {
    [
        ("clear", None),
        ("passphrase", Some(Encryption::passphrase("version one"))),
        ("key", Some(Encryption::key([7; 32]))),
    ]
}

fn path(name: &str) -> PathBuf {
    [env!("CARGO_MANIFEST_DIR"), "tests/it/version_1/files", name].iter().collect()
}

fn read(name: &str) -> Vec<u8> {
    std::fs::read(path(name)).unwrap()
}

fn engine(store: &MemoryStore, key: &Option<Encryption>, variables: (u32, &'static str)) -> Engine {
    let engine = Engine::new(stack, variables).store(store.clone());
    key.iter().cloned().fold(engine, Engine::encryption)
}

fn interrupted(set: &str) -> MemoryStore {
    Stored::new(read(&format!("{set}.state")), read(&format!("{set}.journal"))).into()
}

#[tokio::test]
async fn a_snapshot_matches_the_stack_that_wrote_it() {
    for (set, key) in sets().into_iter().chain([("decrypted", None)]) {
        let store = Stored::new(read(&format!("{set}.state")), Vec::new()).into();
        let plan = engine(&store, &key, (1, PASSWORD)).plan().await.unwrap();
        assert_eq!(actions(&plan), [""; 0], "{set}");
        assert_eq!(plan.outputs().len(), usize::from(set == "decrypted"), "{set}");

        let other_secret = engine(&store, &key, (1, "another")).plan().await.unwrap();
        assert_eq!(actions(&other_secret), ["Update echo_machine.gone"], "{set}");
    }
}

#[tokio::test]
async fn a_journal_is_replayed() {
    for (set, key) in sets() {
        let engine = engine(&interrupted(set), &key, (2, PASSWORD));
        let state = engine.state().await.unwrap();
        assert_eq!(state.get::<Machine>("echo_machine.db").unwrap().drives[0].size, 16);
        assert_eq!(state.output("token").unwrap().value::<String>().unwrap(), "a token");
        assert_has(format!("{state:?}"), &["terraform_data.theirs"]);
        assert_eq!(
            actions(&engine.plan().await.unwrap()),
            ["Delete echo_machine.edge", "Update echo_machine.edge"],
            "{set}"
        );
    }
}

#[tokio::test]
async fn a_journal_with_outputs_and_a_broken_object_is_replayed() {
    let store = Stored::new(read("clear.state"), read("failed.journal")).into();
    let engine = engine(&store, &None, (1, PASSWORD));
    let state = engine.state().await.unwrap();
    assert_eq!(state.outputs().map(|output| output.name()).collect::<Vec<_>>(), ["only"]);
    let plan = engine.plan().await.unwrap();
    assert_has(plan.resource("echo_machine.edge").unwrap().reasons()[0].clone(), &["tainted"]);
    assert_eq!(actions(&plan), ["Replace echo_machine.edge"]);
}

#[tokio::test]
async fn nothing_in_a_snapshot_or_a_journal_is_lost_when_it_is_written_again() {
    let copy = MemoryStore::new();
    engine(&interrupted("clear"), &None, (2, PASSWORD)).migrate_state(copy.clone()).await.unwrap();
    let json = |bytes: &[u8]| serde_json::from_slice::<Json>(bytes).unwrap();
    assert_eq!(json(copy.read().await.unwrap().snapshot()), json(&read("folded.state")));
}

#[tokio::test]
async fn a_saved_plan_is_applied_and_checked() {
    for (set, key) in sets() {
        let saved = SavedPlan::open(path(&format!("{set}.plan")), key.as_ref()).unwrap();
        assert_has(&saved, &["Plan: 1 to add, 2 to change, 1 to destroy."]);
        let store = interrupted(set);
        let refusal = engine(&store, &key, (3, "another")).apply_saved(&saved).await.unwrap_err();
        assert_has(refusal, &["echo_machine.new: password differs"]);

        let engine = engine(&store, &key, (3, PASSWORD));
        let summary = engine.apply_saved(&saved).await.unwrap().summary();
        assert_eq!((summary.add, summary.change, summary.destroy), (1, 2, 1));
        assert!(engine.plan().await.unwrap().is_empty());
    }
}
