//! Encrypted state: what it hides, what it refuses, and the ways in, across and out.

use iac_core::prelude::*;
use iac_core::store::{LocalStore, Store, Stored};
use iac_core::{Encryption, Engine};

use crate::harness::*;
use crate::platform::Fault;

fn key(byte: u8) -> Encryption {
    Encryption::key([byte; 32])
}

fn guarded(password: &'static str) -> impl Stack {
    move |s: &Scope| {
        s.resource("web", server("web").password(Secret::from(password)));
        let watching = s.replace_triggered_by(&Secret::from("trigger").value());
        watching.resource("db", server("db"));
        Ok(())
    }
}

fn under(site: &Site, key: &Option<Encryption>, stack: impl Stack) -> Engine {
    key.iter().cloned().fold(site.engine(stack), Engine::encryption)
}

/// A site with a snapshot, and the journal of a run that died.
async fn interrupted(key: &Option<Encryption>) -> Site {
    let site = Site::new();
    site.converge(&under(&site, key, only(server("web").password(Secret::from("one"))))).await;
    site.cloud.fail("create", Fault::DieAfter);
    site.run(&under(&site, key, guarded("one"))).await.unwrap_err();
    assert!(!site.store.read().await.unwrap().journal().is_empty());
    site
}

#[tokio::test(start_paused = true)]
async fn the_snapshot_and_the_journal_show_no_address() {
    let site = interrupted(&Some(key(1))).await;
    assert!(!site.stored().await.contains("cloud_server"));
    site.converge(&site.engine(guarded("one")).encryption(key(1))).await;
    assert_eq!(site.cloud.changes(), ["resume db"]);
}

#[tokio::test]
async fn the_recovery_file_is_encrypted_too() {
    let (site, folder) = (Site::new(), tempfile::tempdir().unwrap());
    let file = folder.path().join("errored.tfstate");
    let engine = site.engine(only(server("web"))).encryption(key(1)).recovery_file(&file);
    let locked = engine.lock("apply").await.unwrap();
    let plan = locked.plan().await.unwrap();
    let contention = engine.plan().await.unwrap_err();
    engine.force_unlock(&contention.lock_holder().unwrap().id).await.unwrap();
    assert_has(locked.apply(plan).await.unwrap_err(), &["the lock is lost", "errored.tfstate"]);

    let rescued = site.engine(nothing).store(LocalStore::new(&file));
    assert_has(rescued.state().await.unwrap_err(), &["it is encrypted"]);
    assert!(rescued.encryption(key(1)).state().await.unwrap().serial() > 0);
}

#[tokio::test(start_paused = true)]
async fn a_wrong_or_missing_key_is_named_and_changes_nothing() {
    let passphrase = |text| Some(Encryption::passphrase(text));
    for (written, used, message) in [
        (Some(key(1)), Some(key(2)), "encrypted with another key"),
        (Some(key(1)), None, "Set IAC_ENCRYPTION_KEY"),
        (Some(key(1)), passphrase("a"), "it needs a key"),
        (passphrase("a"), passphrase("b"), "encrypted with another passphrase"),
        (passphrase("a"), passphrase(""), "the passphrase is empty"),
        (passphrase("a"), None, "Set IAC_PASSPHRASE"),
        (None, Some(key(1)), "`state encrypt`"),
    ] {
        let site = interrupted(&written).await;
        let (before, engine) = (site.stored().await, under(&site, &used, nothing));
        assert_has(site.run(&engine).await.unwrap_err(), &[message]);
        assert_has(engine.remove_from_state(&["cloud_server.web"]).await.unwrap_err(), &[message]);
        assert_has(engine.rekey(Some(&key(9))).await.unwrap_err(), &["key"]);
        assert_eq!(site.stored().await, before);
    }
}

#[tokio::test(start_paused = true)]
async fn no_secret_reads_as_changed_on_the_way_in_across_or_out() {
    let keys = [None, Some(key(1)), Some(Encryption::passphrase("a")), None, Some(key(2))];
    let site = interrupted(&None).await;
    for pair in keys.windows(2) {
        let engine = under(&site, &pair[1], guarded("one"));
        engine.rekey(pair[0].as_ref()).await.unwrap();
        engine.rekey(pair[0].as_ref()).await.unwrap();
        assert!(under(&site, &pair[0], nothing).state().await.is_err());
        assert_eq!(site.stored().await.contains("cloud_server"), pair[1].is_none());
        assert!(!site.stored().await.contains("iac-digest:2"));

        let changed = under(&site, &pair[1], guarded("two")).plan().await.unwrap();
        assert!(actions(&changed).contains(&"Update cloud_server.web".to_owned()));
        site.converge(&engine).await;
        assert!(site.cloud.changes().iter().all(|change| change == "resume db"));
    }
}

#[tokio::test(start_paused = true)]
async fn a_thousand_distinct_passwords_take_the_keyed_hash() {
    let stack = |s: &Scope| {
        s.count("web", 1000, |n| {
            server(&format!("web{n}")).password(Secret::from(format!("p{n}")))
        });
        Ok(())
    };
    let site = Site::new();
    let applied = site.converge(&site.engine(stack).encryption(key(1))).await;
    let state = applied.state();
    let digests =
        state.addresses().into_iter().map(|at| state.attributes(at).unwrap()["password"].clone());
    let keyed = digests.filter(|digest| digest.as_str().unwrap().starts_with("iac-digest:2:"));
    assert_eq!(keyed.count(), 1000);
}

#[tokio::test(start_paused = true)]
async fn an_edited_file_is_refused_and_a_torn_journal_is_not() {
    let site = interrupted(&Some(key(1))).await;
    let stored = site.store.read().await.unwrap();
    let text = |bytes: &[u8]| String::from_utf8(bytes.to_vec()).unwrap();
    let (snapshot, journal) = (text(stored.snapshot()), text(stored.journal()));
    let open = async |snapshot: &str, journal: &str| {
        let site =
            Site { store: Stored::new(snapshot.into(), journal.into()).into(), ..Site::new() };
        site.engine(nothing).encryption(key(1)).state().await
    };
    for (old, new, message) in [
        ("\"serial\": ", "\"serial\": 1", "changed after it was encrypted"),
        ("\"data\": \"", "\"data\": \"AAAA", "changed after it was encrypted"),
        ("\"format_version\": 1", "\"format_version\": 2", "format version 2"),
        ("\"data\"", "\"date\"", "missing field `data`"),
    ] {
        assert_has(open(&snapshot.replacen(old, new, 1), "").await.unwrap_err(), &[message]);
    }
    let last = journal.lines().last().unwrap();
    let repeated = open(&snapshot, &format!("{journal}{last}\n")).await.unwrap_err();
    assert_has(repeated, &["of its journal", "changed after it was encrypted"]);
    assert_has(open("", &journal).await.unwrap_err(), &["which is not this snapshot"]);

    let saved_by_an_editor = format!("\u{feff}{}", snapshot.replace('\n', "\r\n"));
    let torn = open(&saved_by_an_editor, &format!("{journal}{}", &last[..40])).await.unwrap();
    assert_eq!(torn.addresses().len(), 2);
}

#[tokio::test(start_paused = true)]
async fn a_file_cannot_ask_for_any_amount_of_memory() {
    let site = Site::new();
    site.converge(&site.engine(guarded("one")).passphrase("a")).await;
    let greedy = site.stored().await.replace("\"memory_kib\": 65536", "\"memory_kib\": 4000000000");
    let site = Site { store: Stored::new(greedy.into(), Vec::new()).into(), ..site };
    assert_has(site.engine(nothing).passphrase("a").state().await.unwrap_err(), &["1 GiB"]);
}
