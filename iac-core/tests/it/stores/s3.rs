//! S3's protocol under faults, against the stand-in.

use iac_core::Engine;
use iac_core::store::conformance::Suite;
use iac_core::store::{S3Config, Stored};

use super::bucket_server::{Bucket, Object};
use super::server::{Server, reply};
use super::*;
use crate::harness::assert_has;

fn start(bucket: Bucket) -> (Server<Bucket>, Arc<dyn Store>) {
    let server = Server::start(bucket);
    let config = S3Config::new("states", "lab/state").endpoint(&server.url).keys("ops", MARKER);
    (server, config.open().unwrap())
}

fn foreign(bytes: impl Into<Vec<u8>>) -> Object {
    Object { bytes: bytes.into(), ..Object::default() }
}

/// What a run leaves that is killed after `appends` appends, once its lock has been freed.
async fn interrupted(store: &dyn Store, appends: usize) {
    let mut lease = hold(store).await;
    lease.write(state(1)).await.unwrap();
    for number in 0..appends {
        lease.append(format!("{number}\n").into()).await.unwrap();
    }
    lease.release().await.unwrap();
}

#[tokio::test]
async fn the_stand_in_conforms() {
    let (server, store) = start(Bucket::default());
    Suite::new(store.clone()).run().await;
    hold(&*store).await.write(state(99)).await.unwrap();
    assert_eq!(server.service().keys(), ["lab/state", "lab/state.tflock"]);
}

#[tokio::test]
async fn a_server_that_keeps_no_metadata_keeps_a_journal_all_the_same() {
    let (server, store) = start(Bucket { ignores: "x-amz-meta-iacwrite", ..Bucket::default() });
    interrupted(&*store, 2).await;
    assert_eq!(store.read().await.unwrap().journal(), b"0\n1\n");
    hold(&*store).await.write(state(2)).await.unwrap();
    assert_eq!(server.service().keys(), ["lab/state", "lab/state.tflock"]);
}

#[tokio::test]
async fn a_server_that_ignores_a_condition_is_refused() {
    for (ignores, named) in [("if-none-match", "If-None-Match"), ("if-match", "If-Match")] {
        let (server, store) = start(Bucket { ignores, ..Bucket::default() });
        let error = lock_error(&*store).await;
        assert_has(&error, &["ignores conditional writes", named]);
        assert!(error.lock_holder().is_none(), "waiting would not help");
        assert!(server.service().keys().is_empty());

        let theirs = r#"{"ID":"theirs"}"#;
        server.service().objects.insert("lab/state.tflock".into(), foreign(theirs));
        assert_eq!(lock_error(&*store).await.lock_holder().unwrap().id, "theirs");
        assert_eq!(server.service().objects["lab/state.tflock"].bytes, theirs.as_bytes());
    }
}

#[tokio::test]
async fn no_lost_reply_fails_a_run_or_leaves_its_lock() {
    let (server, store) = start(Bucket::default());
    scenarios::every_lost_reply(&server, &*store).await;
}

#[tokio::test]
async fn bytes_written_grow_linearly_with_an_apply() {
    let written = async |resources| {
        let (server, store) = start(Bucket::default());
        scenarios::apply_chain(store, resources).await;
        server.service().bytes_written
    };
    let (few, many) = (written(25).await, written(100).await);
    println!("25 resources: {few} bytes, 100 resources: {many} bytes");
    assert!(many < few * 5, "{few} bytes grew to {many}");
}

/// The stale run has seen its own lock, and its request is still on the way when it loses it.
#[tokio::test]
async fn a_request_in_flight_cannot_undo_the_next_holders_work() {
    for appends in [false, true] {
        let (server, store) = start(Bucket::default());
        let mut stale = hold(&*store).await;
        stale.write(state(1)).await.unwrap();
        let before = server.service().objects.clone();
        server.service().objects.remove("lab/state.tflock");
        let mut next = hold(&*store).await;
        assert!(!next.can_append(), "only a snapshot shuts the stale run out");
        next.write(state(2)).await.unwrap();
        next.append(b"newer\n".to_vec()).await.unwrap();

        let mut after = Some(std::mem::replace(&mut server.service().objects, before));
        server.service().intercept = Some(Box::new(move |request, objects| {
            if let Some(after) = after.take_if(|_| request.method == "PUT") {
                *objects = after;
            }
            None
        }));
        let late = if appends { stale.append(b"stale\n".to_vec()) } else { stale.write(state(3)) };
        assert!(late.await.unwrap_err().is_lock_lost());
        assert_eq!(store.read().await.unwrap(), Stored::new(state(2), b"newer\n".to_vec()));
    }
}

#[tokio::test]
async fn segments_that_outlive_their_snapshot_are_void_and_go_with_the_next() {
    let (server, store) = start(Bucket::default());
    interrupted(&*store, 3).await;
    let mut lease = hold(&*store).await;
    server.service().intercept =
        Some(Box::new(|request, _| (request.method == "DELETE").then(|| reply(403, ""))));
    lease.write(state(2)).await.unwrap();
    assert_eq!(store.read().await.unwrap(), Stored::new(state(2), Vec::new()));

    server.service().intercept = None;
    server.service().objects.insert("lab/state.journal/notes-1".into(), foreign("not ours"));
    lease.write(state(3)).await.unwrap();
    let left = ["lab/state", "lab/state.journal/notes-1", "lab/state.tflock"];
    assert_eq!(server.service().keys(), left);
}

#[tokio::test]
async fn a_journal_is_not_dropped_when_another_tool_writes_the_state() {
    let (server, store) = start(Bucket::default());
    interrupted(&*store, 2).await;
    server.service().objects.insert("lab/state".into(), foreign(state(2)));
    assert_eq!(store.read().await.unwrap(), Stored::new(state(2), b"0\n1\n".to_vec()));
}

#[tokio::test]
async fn a_gap_in_the_journal_is_refused() {
    for gone in ["-00000000", "-00000001"] {
        let (server, store) = start(Bucket::default());
        interrupted(&*store, 3).await;
        server.service().objects.retain(|key, _| !key.ends_with(gone));
        assert_has(store.read().await.unwrap_err(), &["its journal lacks", gone]);
    }
}

#[tokio::test]
async fn a_reader_starts_over_when_the_journal_is_folded_under_it() {
    let (server, store) = start(Bucket::default());
    interrupted(&*store, 3).await;
    server.service().intercept = Some(Box::new(|request, objects| {
        if request.path.contains(".journal/") {
            *objects = [("lab/state".to_owned(), foreign(state(2)))].into();
        }
        None
    }));
    assert_eq!(store.read().await.unwrap(), Stored::new(state(2), Vec::new()));
}

#[tokio::test]
async fn a_policy_that_allows_only_terraforms_two_objects_is_enough() {
    let (server, store) = start(Bucket::default());
    server.service().intercept =
        Some(Box::new(|request, _| request.path.contains(".journal/").then(|| reply(403, ""))));
    scenarios::apply_chain(store, 3).await;
    assert_eq!(server.service().keys(), ["lab/state"]);
}

#[tokio::test]
async fn a_lock_that_is_no_record_still_locks() {
    let (server, store) = start(Bucket::default());
    server.service().objects.insert("lab/state.tflock".into(), foreign("{"));
    assert_has(
        lock_error(&*store).await,
        &["Another run holds it", "lab/state.tflock", "delete it"],
    );
}

#[tokio::test]
async fn a_missing_bucket_is_not_an_empty_state() {
    let server = Server::start(Bucket::default());
    let store =
        S3Config::new("typo", "state").endpoint(&server.url).keys("ops", MARKER).open().unwrap();
    assert_has(store.read().await.unwrap_err(), &["s3://typo/state", "NoSuchBucket"]);
    assert_has(lock_error(&*store).await, &["NoSuchBucket"]);
}

#[tokio::test]
async fn a_reply_that_echoes_credentials_is_not_quoted() {
    let server = Server::start(Bucket::default());
    server.service().intercept = Some(Box::new(|request, _| {
        let token = request.header("x-amz-security-token").unwrap();
        let body = format!(
            "<Error><Code>SignatureDoesNotMatch</Code><Message>Not {token}.</Message>\
             <CanonicalRequestBytes>{}</CanonicalRequestBytes></Error>",
            hex::encode(token)
        );
        Some(reply(403, body))
    }));
    let config = S3Config::new("states", "state").endpoint(&server.url);
    let config = config.keys(MARKER, MARKER).session_token(format!("token{MARKER}\n"));
    let error = config.open().unwrap().read().await.unwrap_err();
    assert_has(&error, &["403", "SignatureDoesNotMatch: Not (sensitive value)."]);
    assert!(!error.to_string().contains(&hex::encode(MARKER)), "{error}");
    assert_discreet(format!("{error} {config:?}"));
}

#[tokio::test]
async fn a_stack_that_panics_leaves_no_lock() {
    let (server, store) = start(Bucket::default());
    let engine = Engine::new(|_, ()| panic!("a mistake"), ()).store(store);
    assert_has(engine.plan().await.unwrap_err(), &["panicked"]);
    assert!(server.service().keys().is_empty());
}

#[tokio::test]
async fn a_new_state_is_not_taken_for_a_lost_one() {
    let (_server, store) = start(Bucket::default());
    let engine = Engine::new(|_, ()| Ok(()), ()).store(store);
    assert!(engine.plan().await.unwrap().warnings().is_empty());
    assert_has(engine.workspace("prod").plan().await.unwrap(), &["prod has no state yet"]);
}
