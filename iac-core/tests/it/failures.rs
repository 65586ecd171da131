//! Failures, timeouts and interrupts within one run.

use std::time::Duration;

use iac_core::prelude::*;
use iac_core::{Event, Interrupt};

use crate::harness::*;
use crate::platform::Fault;

fn two_branches(s: &Scope) -> Result<()> {
    for branch in ["a", "b"] {
        let root = s.resource(branch, server(branch));
        let leaf = format!("{branch}_leaf");
        let leaf = s.depends_on(&root).resource(&leaf, server(&leaf));
        s.output(branch, leaf.id());
    }
    Ok(())
}

#[tokio::test(start_paused = true)]
async fn one_failure_stops_only_its_dependants() {
    for (fault, message) in
        [(Fault::Refuse, "refuses to create a"), (Fault::Panic, "the backend panicked")]
    {
        let site = Site::new();
        site.cloud.fail("create a", fault);
        let error = site.apply_error(two_branches).await;
        assert_has(
            error,
            &[message, "with  cloud_server.a\n", "failures.rs:", "not made: cloud_server.a_leaf"],
        );
        assert_eq!(site.addresses().await, ["cloud_server.b", "cloud_server.b_leaf"]);
        let state = site.state().await;
        assert_eq!(state.outputs().map(|output| output.name()).collect::<Vec<_>>(), ["b"]);

        site.apply(two_branches).await;
        assert_eq!(site.cloud.changes(), ["create a", "create a_leaf"]);
    }
}

#[tokio::test(start_paused = true)]
async fn a_failed_delete_keeps_the_object_and_what_it_needs() {
    let site = Site::with(two_branches).await;
    site.cloud.fail("delete a_leaf", Fault::Refuse);
    site.destroy(two_branches).await.unwrap_err();
    assert_eq!(site.addresses().await, ["cloud_server.a", "cloud_server.a_leaf"]);
    assert_eq!(site.cloud.server_names(), ["a", "a_leaf"]);
}

#[tokio::test(start_paused = true)]
async fn a_failed_update_is_still_to_do() {
    let site = Site::with(only(server("web"))).await;
    let next = only(server("web").password("new password"));
    site.cloud.fail("update", Fault::Refuse);
    site.apply_error(next.clone()).await;
    assert_eq!(actions(&site.plan(next).await), ["Update cloud_server.web"]);
}

#[tokio::test(start_paused = true)]
async fn a_timeout_gives_up_without_losing_the_object() {
    let stack = |s: &Scope| {
        only(server("web"))(&s.timeouts(Timeouts::new().create(Duration::from_secs(90))))
    };
    let site = Site::new();
    site.cloud.fail("create", Fault::Hang);
    assert_has(
        site.apply_error(stack).await,
        &["did not finish within 1m 30s", "exists and is in state"],
    );
    site.apply(stack).await;
    assert_eq!(site.cloud.changes(), ["resume web"]);
}

#[tokio::test(start_paused = true)]
async fn an_interrupt_lets_what_runs_finish_and_starts_nothing() {
    let (site, interrupt) = (Site::new(), Interrupt::new());
    let engine = site.engine(two_branches).interrupt(interrupt.clone()).listener(move |event| {
        if matches!(event, Event::Progress { .. }) {
            interrupt.raise();
        }
    });
    assert_has(
        site.run(&engine).await.unwrap_err(),
        &["interrupted", "not made: cloud_server.b_leaf"],
    );
    site.apply(two_branches).await;
    assert_eq!(site.cloud.changes(), ["create a_leaf", "create b_leaf"]);
}
