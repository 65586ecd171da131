//! Targets, exclusions, replacement on request, refreshing, and validation.

use iac_core::prelude::*;
use iac_core::store::LocalStore;
use iac_core::{Engine, PlanOptions, RemoteState};

use crate::harness::*;
use crate::platform::{Fault, Lookup, Network, Server, Volume};

fn stack(s: &Scope) -> Result<()> {
    let lan = s.resource("lan", Network::builder().name("lan"));
    let web = s.module("app").for_each("web", ["a", "b"], |name, _| server(name).network(lan.id()));
    let db = s.resource("db", server("db").password("hunter2-secret"));
    s.output("lan", lan.name());
    s.output("web", web.list(|one| one.id()));
    s.output("cores", db.cores());
    Ok(())
}

fn target(address: &str) -> PlanOptions {
    PlanOptions::new().target(address)
}

fn exclude(address: &str) -> PlanOptions {
    PlanOptions::new().exclude(address)
}

fn changed(site: &Site) -> Vec<String> {
    let mut changes = site.cloud.changes();
    changes.sort();
    changes
}

async fn outputs(site: &Site) -> Vec<String> {
    site.state().await.outputs().map(|output| output.name().to_owned()).collect()
}

#[tokio::test(start_paused = true)]
async fn a_target_brings_its_dependencies_and_the_outputs_that_it_completes() {
    let whole = (&["create a", "create b", "create lan"][..], &["lan", "web"][..]);
    for (options, (changes, names)) in [
        (
            target(r#"module.app.cloud_server.web["a"]"#),
            (&["create a", "create lan"][..], &["lan"][..]),
        ),
        (target("module.app.cloud_server.web"), whole),
        (target("module.app"), whole),
        (exclude("cloud_server.db"), whole),
        (exclude("cloud_network.lan"), (&["create db"], &["cores"])),
    ] {
        let site = Site::new();
        let (plan, _) = site.run_with(options, stack).await;
        assert_eq!(changed(&site), changes);
        assert_eq!(outputs(&site).await, names);
        assert_has(warnings(&plan), &["only a part"]);
        site.apply(stack).await;
    }
}

#[tokio::test(start_paused = true)]
async fn a_destroy_takes_dependants_and_spares_dependencies() {
    for (options, changes, names) in [
        (target("cloud_network.lan"), &["delete a", "delete b", "delete lan"][..], &["cores"][..]),
        (exclude(r#"module.app.cloud_server.web["a"]"#), &["delete b", "delete db"], &["lan"]),
    ] {
        let site = Site::with(stack).await;
        site.run_with(options.destroy(true), stack).await;
        assert_eq!(changed(&site), changes);
        assert_eq!(outputs(&site).await, names);
    }
}

#[tokio::test(start_paused = true)]
async fn what_is_left_out_is_neither_read_nor_destroyed() {
    let site = Site::with(stack).await;
    let (plan, _) = site.run_with(target("cloud_server.bd"), nothing).await;
    assert_has(warnings(&plan), &["-target cloud_server.bd matches nothing", "cloud_server.db"]);
    assert!(plan.is_empty() && site.cloud.world().log.is_empty());
    assert_eq!(outputs(&site).await.len(), 3);

    site.run_with(exclude("module.app"), nothing).await;
    assert_eq!(changed(&site), ["delete db"]);
    site.run_with(target("cloud_network.lan"), nothing).await;
    assert_eq!(changed(&site), ["delete a", "delete b", "delete lan"]);
}

#[tokio::test(start_paused = true)]
async fn a_target_gets_past_a_value_that_needs_an_apply() {
    let staged = |s: &Scope| {
        let db = s.resource("db", server("db"));
        s.resource("web", server(&s.known(db.id()).map(|id| format!("for-{id}"))?));
        Ok(())
    };
    let site = Site::new();
    assert_has(site.plan_error(staged).await, &["known only after apply"]);
    site.run_with(target("cloud_server.db"), staged).await;
    site.apply(staged).await;

    // What lies beyond is not taken for undeclared, even where a target names it.
    let options = target("cloud_server.db").target("cloud_server.web").replace("cloud_server.db");
    site.run_with(options, staged).await;
    assert_eq!(site.cloud.changes(), ["delete db", "create db"]);
}

#[tokio::test(start_paused = true)]
async fn a_replacement_on_request_respects_protection_and_contents() {
    let holding = |s: &Scope| {
        let db = s.resource("db", server("db"));
        s.resource("data", Volume::builder().name("data").server(db.name()));
        s.prevent_destroy().resource("vault", server("vault"));
        Ok(())
    };
    let site = Site::with(holding).await;
    let replace = |address: &str| PlanOptions::new().replace(address);
    let engine = site.engine(holding);
    let error = engine.plan_with(&replace("cloud_server.vault")).await.unwrap_err();
    assert_has(error, &["prevent_destroy is set"]);
    let error = engine.plan_with(&replace("cloud_server.db").target("cloud_server.db")).await;
    assert_has(error.unwrap_err(), &["cloud_volume.data", "which holds it, is replaced"]);
    let plan = engine.plan_with(&replace("cloud_server.bd")).await.unwrap();
    assert_has(warnings(&plan), &["matches no instance"]);

    let (plan, _) = site.run_with(replace("cloud_server.db"), holding).await;
    assert_eq!(actions(&plan), ["Replace cloud_server.db", "Replace cloud_volume.data"]);
    assert_has(plan, &["because -replace names it"]);
}

#[tokio::test(start_paused = true)]
async fn refresh_only_records_drift_and_changes_no_object() {
    let site = Site::with(stack).await;
    let options = || PlanOptions::new().refresh_only(true);
    let more = |s: &Scope| {
        s.output("new", s.resource("new", server("new")).id());
        stack(s)
    };
    assert!(site.engine(more).plan_with(&options()).await.unwrap().is_empty());
    site.cloud.edit("db", |db| db.cores = 8);
    site.cloud.world().servers.retain(|_, server| server.name != "b");
    let early = saved(&site.engine(more).plan_with(&options()).await.unwrap());
    site.cloud.edit("a", |a| a.cores = 3);
    assert_has(
        site.engine(more).apply_saved(&early).await.unwrap_err(),
        &["has changed on its platform"],
    );

    let (plan, applied) = site.run_with(options(), more).await;
    assert!(!plan.is_empty() && plan.changes().next().is_none() && site.cloud.changes().is_empty());
    assert_has(plan, &["has been deleted", "cores = 1 -> 8", "changes no object"]);
    assert_eq!(applied.state().output("cores").unwrap().value::<u32>().unwrap(), 8);
    assert_eq!(outputs(&site).await, ["cores", "lan", "web"]);
    assert_eq!(site.addresses().await.len(), 3);

    assert!(site.plan(stack).await.drift().is_empty());
    site.apply(stack).await;
    assert_eq!(changed(&site), ["create b", "update a", "update db"]);
}

#[tokio::test(start_paused = true)]
async fn without_a_refresh_only_what_state_cannot_answer_is_read() {
    let site = Site::with(stack).await;
    site.cloud.edit("db", |db| db.cores = 8);
    let (plan, _) = site.run_with(PlanOptions::new().refresh(false), stack).await;
    assert!(plan.is_empty() && site.cloud.questions().iter().all(|asked| asked == "login"));

    let keyed = |s: &Scope| {
        let db = s.resource("db", server("db"));
        s.resource("web", server("web").password(db.console_key()));
        Ok(())
    };
    let site = Site::with(keyed).await;
    assert!(site.run_with(PlanOptions::new().refresh(false), keyed).await.0.is_empty());
}

#[tokio::test(start_paused = true)]
async fn an_open_intent_is_settled_or_named() {
    let site = Site::new();
    site.cloud.fail("create db", Fault::DieAfter);
    site.apply_error(stack).await;
    let (plan, _) = site.run_with(exclude("cloud_server.db"), stack).await;
    assert_has(warnings(&plan), &["cloud_server.db", "did not finish"]);
    site.run_with(PlanOptions::new().refresh(false), stack).await;
    assert_eq!(site.cloud.changes(), ["resume db"]);
}

#[tokio::test(start_paused = true)]
async fn options_that_make_no_sense_are_refused() {
    let engine = Site::new().engine(stack);
    for (options, message) in [
        (target("a.b").exclude("c.d"), "-target and -exclude cannot"),
        (PlanOptions::new().destroy(true).refresh_only(true), "-destroy and -refresh-only"),
        (PlanOptions::new().refresh_only(true).refresh(false), "-refresh=false"),
        (PlanOptions::new().destroy(true).replace("a.b"), "-destroy and -replace"),
        (target("a.b[c]"), "-target: `a.b[c]` is not an address"),
        (PlanOptions::new().replace("module.app"), "is a module"),
        (PlanOptions::new().replace("data.a.b"), "is a data source"),
    ] {
        assert_has(engine.plan_with(&options).await.unwrap_err(), &[message]);
    }
}

#[test]
fn validation_needs_neither_platform_nor_state() {
    let site = Site::new();
    assert!(site.engine(stack).validate().unwrap().is_empty());
    assert_has(site.engine(only(server("web").cores(0))).validate().unwrap_err(), &["too few"]);
    let bare = Engine::new(|s, ()| only(Server::builder().name("web"))(s), ());
    assert_has(bare.validate().unwrap_err(), &["the provider cloud is not declared"]);

    let looks_up =
        |s: &Scope| s.known(s.data("all", Lookup::builder().prefix("")).names()).map(drop);
    let remote = |s: &Scope| s.remote_outputs("net", RemoteState::store(LocalStore::new("none")));
    for engine in [site.engine(looks_up), site.engine(remote)] {
        assert_has(&engine.validate().unwrap()[0], &["from here on is left out"]);
    }
    assert!(site.cloud.world().log.is_empty());
}

#[tokio::test(start_paused = true)]
async fn what_holds_an_object_that_stays_is_not_destroyed() {
    let site = Site::with(|s: &Scope| {
        let lan = s.resource("lan", Network::builder().name("lan"));
        let web = s.resource("web", server("web").network(lan.id()));
        s.prevent_destroy().resource("data", Volume::builder().name("data").server(web.name()));
        Ok(())
    })
    .await;
    let rebuilt = site.engine(only(server("web").image("rocky")));
    let forgetting = site.engine(|s: &Scope| {
        s.forget("cloud_volume.data");
        Ok(())
    });
    for (engine, options) in [
        (&rebuilt, exclude("cloud_volume.data")),
        (&rebuilt, target("cloud_server.web")),
        (&forgetting, PlanOptions::new()),
    ] {
        let error = engine.plan_with(&options).await.unwrap_err();
        assert_has(error, &["cloud_volume.data", "cloud_server.web, which holds it"]);
    }

    let detached = site.engine(only(server("web")));
    let plan = detached.plan_with(&target("cloud_network.lan")).await.unwrap();
    assert_has(warnings(&plan), &["left out, but depends on cloud_network.lan"]);
}
