//! Parallelism, limits, batches and commit groups.

use std::sync::{Arc, Mutex};

use iac_core::prelude::*;
use iac_core::{Event, Interrupt};

use crate::harness::*;
use crate::platform::{Fault, Network, Rule, Volume, VolumeBuilder};

fn volume(name: impl ToString) -> VolumeBuilder {
    Volume::builder().name(name.to_string())
}

fn starting(site: &Site, start: &str) -> Vec<String> {
    let mut changes = site.cloud.changes();
    changes.retain(|change| change.starts_with(start));
    changes.sort();
    changes
}

#[tokio::test(start_paused = true)]
async fn parallelism_bounds_the_operations_that_run_at_once() {
    let stack = |s: &Scope| {
        s.count("web", 25, |index| server(&format!("web{index}")));
        Ok(())
    };
    assert_eq!(Site::with(stack).await.cloud.most_at_once("create"), 10);
    let site = Site::new();
    site.converge(&site.engine(stack).parallelism(3)).await;
    assert_eq!(site.cloud.most_at_once("create"), 3);
}

#[tokio::test(start_paused = true)]
async fn a_limit_holds_up_only_what_shares_its_key() {
    let site = Site::with(|s: &Scope| {
        s.count("one", 7, |index| server(&format!("one{index}")).tags(["rack1"]));
        s.count("two", 7, |index| server(&format!("two{index}")).tags(["rack2"]));
        s.count("both", 3, |index| server(&format!("both{index}")).tags(["rack1", "rack2"]));
        s.count("free", 3, |index| server(&format!("free{index}")));
        Ok(())
    })
    .await;
    let most = |start| site.cloud.most_at_once(start);
    assert_eq!((most("create one"), most("create two"), most("create")), (2, 2, 7));
    assert_eq!(site.cloud.server_names().len(), 20);
}

#[tokio::test(start_paused = true)]
async fn a_limit_holds_across_types() {
    let site = Site::with(|s: &Scope| {
        s.for_each("data", ["p", "q"], |pool, _| volume(pool).pool(pool).rack("rack1"));
        only(server("web").tags(["rack1"]))(s)
    })
    .await;
    site.cloud.assert_order(&["batch p of 1", "create web"]);
}

#[tokio::test(start_paused = true)]
async fn ready_operations_with_one_key_go_in_batches() {
    let stack = |s: &Scope| {
        let lan = s.resource("lan", Network::builder().name("lan"));
        let label = lan.id().map(|id| id.0.clone());
        s.count("a", 12, |n| {
            volume(format!("a{n}")).pool("a").label(&label).rack(format!("rack{n}"))
        });
        s.count("b", 2, |n| volume(format!("b{n}")).pool("b").label(&label));
        Ok(())
    };
    let site = Site::with(stack).await;
    assert_eq!(starting(&site, "batch a"), ["batch a of 2", "batch a of 5", "batch a of 5"]);
    assert_eq!(starting(&site, "batch b"), ["batch b of 2"]);
    assert_eq!((site.cloud.most_at_once("batch a"), site.cloud.most_at_once("batch")), (1, 2));
    let log = site.cloud.world().log.clone();
    let second_batch =
        log.iter().enumerate().filter(|(_, entry)| *entry == "> batch a of 5").nth(1);
    let first_formatted = log.iter().position(|entry| entry == "< format a0");
    assert!(
        second_batch.unwrap().0 < first_formatted.unwrap(),
        "released limits let the next start"
    );

    site.cloud.world().batch_size = Some(12);
    site.destroy(stack).await.unwrap();
    assert_eq!(site.cloud.questions(), ["login", "read lan", "list a", "list b"]);
    assert_eq!(starting(&site, "batch"), ["batch a of 12", "batch b of 2"]);
    assert!(site.cloud.world().is_empty());
}

#[tokio::test(start_paused = true)]
async fn a_finished_job_is_recorded_and_built_on_while_its_batch_runs() {
    let stack = |s: &Scope| {
        let data = s.for_each("data", ["quick", "slow"], |name, _| volume(name));
        only(server("web"))(&s.depends_on(data.get("quick")?))
    };
    let site = Site::new();
    site.cloud.fail("format slow", Fault::Hang);
    site.cloud.fail("create web", Fault::DieBefore);
    assert_eq!(site.apply_error(stack).await, "killed");
    assert_eq!(
        actions(&site.plan(stack).await),
        ["Create cloud_server.web", r#"Update cloud_volume.data["slow"]"#]
    );
}

#[tokio::test(start_paused = true)]
async fn a_job_that_fails_or_is_dropped_spoils_no_other() {
    let stack = |s: &Scope| {
        s.for_each("data", ["good", "bad", "dropped"], |name, _| volume(name));
        Ok(())
    };
    let site = Site::new();
    site.cloud.fail("format bad", Fault::Refuse);
    assert_has(
        site.apply_error(stack).await,
        &["refuses to format bad", "did not finish this operation"],
    );
    assert_eq!(
        actions(&site.plan(stack).await),
        [r#"Update cloud_volume.data["bad"]"#, r#"Update cloud_volume.data["dropped"]"#]
    );
}

fn firewall(allow: &'static str) -> impl Stack {
    move |s: &Scope| {
        let zone = s.resource("zone", Rule::builder().name("zone").allow(allow));
        let rules = s
            .depends_on(&zone)
            .for_each("rule", ["a", "b"], |name, _| Rule::builder().name(name).allow("all"));
        let last = s.depends_on(&rules).resource("last", Rule::builder().name("last").allow(allow));
        s.depends_on(&last).resource("web", server("web").description(allow));
        s.depends_on(rules.get("a")?).resource("db", server("db").description(allow));
        Ok(())
    }
}

#[tokio::test(start_paused = true)]
async fn a_group_is_committed_once_before_its_dependants() {
    let site = Site::with(firewall("ssh")).await;
    site.cloud.assert_order(&[
        "stage zone",
        "stage b",
        "stage last",
        "commit firewall",
        "create web",
    ]);
    assert_eq!(starting(&site, "commit").len(), 1);

    site.apply(firewall("https")).await;
    site.cloud.assert_order(&["stage zone", "stage last", "commit firewall", "update db"]);
    assert_eq!(starting(&site, "commit").len(), 1);

    site.apply(nothing).await;
    site.cloud.assert_order(&[
        "delete web",
        "unstage last",
        "unstage a",
        "unstage zone",
        "commit firewall",
    ]);
    assert_eq!(starting(&site, "commit").len(), 1);
    assert!(site.cloud.world().is_empty());
}

#[tokio::test(start_paused = true)]
async fn a_failed_commit_stops_its_dependants_and_is_made_up_for() {
    let site = Site::with(firewall("ssh")).await;
    site.cloud.fail("commit", Fault::Refuse);
    assert_has(
        site.apply_error(firewall("https")).await,
        &["refuses to commit", "not made: cloud_server.db"],
    );
    assert!(starting(&site, "update").is_empty());

    site.apply(firewall("https")).await;
    assert_eq!(site.cloud.world().active_rules["zone"], "https");
}

#[tokio::test(start_paused = true)]
async fn half_of_a_group_is_not_committed() {
    let site = Site::with(firewall("ssh")).await;
    site.cloud.fail("stage last", Fault::Refuse);
    assert_has(site.apply_error(firewall("https")).await, &["staged but not in effect"]);
    assert_eq!(site.cloud.world().active_rules["zone"], "ssh");

    let interrupt = Interrupt::new();
    let engine = site.engine(firewall("dns")).interrupt(interrupt.clone()).listener(move |event| {
        if matches!(event, Event::Started { .. }) {
            interrupt.raise();
        }
    });
    assert_has(site.run(&engine).await.unwrap_err(), &["interrupted", "staged but not in effect"]);
    assert_eq!(site.cloud.world().active_rules["zone"], "ssh");

    site.apply(firewall("dns")).await;
    let active = site.cloud.world().active_rules.clone();
    assert_eq!([&active["zone"], &active["last"]], ["dns", "dns"]);
}

#[tokio::test(start_paused = true)]
async fn a_listener_hears_each_step() {
    let site = Site::with(only(server("old"))).await;
    let heard = Arc::new(Mutex::new(Vec::new()));
    let log = heard.clone();
    let engine = site.engine(only(server("new").image("rocky"))).listener(move |event| {
        log.lock().unwrap().push(match event {
            Event::Refreshing { objects, .. } => format!("refreshing {objects}"),
            Event::Refreshed { address, .. } => format!("refreshed {address}"),
            Event::Applying { operations, .. } => format!("applying {operations}"),
            Event::Started { verb, .. } => format!("started {verb:?}"),
            Event::Progress { message, .. } => message.clone(),
            Event::Finished { verb, .. } => format!("finished {verb:?}"),
            other => format!("{other:?}"),
        });
    });
    site.run(&engine).await.unwrap();
    assert_eq!(
        heard.lock().unwrap().join(", "),
        "refreshing 1, refreshed cloud_server.web, applying 2, started Delete, finished Delete, \
         started Create, booting quietly, finished Create"
    );
}
