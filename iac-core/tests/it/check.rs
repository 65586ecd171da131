//! `Engine::check`, apart from what each backend adds to it.

use iac_core::Engine;
use iac_core::prelude::*;
use iac_core::store::{LocalStore, Store};

use crate::harness::{Site, assert_has, only, server};
use crate::platform::{Cloud, Fault, Lookup};

#[tokio::test(start_paused = true)]
async fn it_takes_no_lock_writes_nothing_and_runs_no_policy() {
    let site = Site::with(only(server("web"))).await;
    let engine = site.engine(|s: &Scope| {
        s.policy("never", |_: &Plan| vec![Diagnostic::error("refused")]);
        s.resource("db", server("db"));
        Ok(())
    });
    let _held = engine.lock("another run").await.unwrap();
    let before = site.store.read().await.unwrap();
    site.cloud.world().log.clear();

    let report = engine.check().await;
    assert!(report.passed(), "{report}");
    assert_has(&report, &["provider cloud", "does not report permissions", "The check passed."]);
    assert!(site.cloud.changes().is_empty() && site.cloud.questions().len() > 1);
    assert_eq!(site.store.read().await.unwrap().snapshot(), before.snapshot());
}

#[tokio::test(start_paused = true)]
async fn one_failure_hides_no_other_even_behind_a_known() {
    let (site, broken, idle) = (Site::new(), Cloud::named("broken"), Cloud::named("idle"));
    broken.fail("login", Fault::Refuse);
    site.cloud.fail("look up late", Fault::Refuse);
    let others = [broken.clone(), idle.clone()];
    let engine = site.engine(move |s: &Scope| {
        let broken = s.provider_as("broken", others[0].clone());
        s.provider_as("idle", others[1].clone());
        s.using(&broken).resource("far", server("far"));
        s.known(s.data("early", Lookup::builder().prefix("early")).names())?;
        s.data("late", Lookup::builder().prefix("late"));
        Ok(())
    });

    let report = engine.check().await;
    let logins = report.platforms.iter().map(|it| (&*it.provider, it.is_connected));
    let expected = [("cloud", true), ("cloud.broken", false), ("cloud.idle", true)];
    assert_eq!(Vec::from_iter(logins), expected, "{report}");
    let failed: Vec<_> = report.diagnostics.iter().filter_map(Diagnostic::address).collect();
    assert_eq!(failed, ["provider cloud.broken", "data.cloud_servers.late"], "{report}");
    assert_eq!(idle.questions(), ["login"]);
    assert_has(&report, &["The check failed, with 2 errors."]);
}

#[tokio::test(start_paused = true)]
async fn a_known_that_cannot_be_answered_is_said_to_hide_the_rest() {
    let site = Site::new();
    (0..2).for_each(|_| site.cloud.fail("look up", Fault::Refuse));
    let engine = site.engine(|s: &Scope| {
        s.known(s.data("all", Lookup::builder().prefix("web")).names()).map(drop)
    });
    assert_has(engine.check().await, &["data.cloud_servers.all", "is left out", "with 1 error."]);
}

#[tokio::test]
async fn a_damaged_state_still_lets_the_logins_be_tried() {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(file.path(), "{ not a state").unwrap();
    let stack = |s: &Scope, cloud: &Cloud| {
        s.provider(cloud.clone());
        Ok(())
    };
    let engine = Engine::new(stack, Cloud::named("main")).store(LocalStore::new(file.path()));
    let report = engine.check().await;
    assert!(!report.passed() && report.platforms[0].is_connected, "{report}");
}
