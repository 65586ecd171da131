//! From the first apply to destroy.

use iac_core::prelude::*;

use crate::harness::*;
use crate::platform::{Cloud, Fault, Lookup, Network, Server};

fn lab(cores: u32) -> impl Stack {
    move |s: &Scope| {
        let lan = s.resource("lan", Network::builder().name("lan"));
        let web =
            s.for_each("web", ["a", "b"], |name, _| server(name).cores(cores).network(lan.id()));
        s.output("ids", web.collect(|server| server.id()));
        Ok(())
    }
}

#[tokio::test(start_paused = true)]
async fn a_stack_is_created_updated_and_destroyed() {
    let site = Site::new();
    let created = site.apply(lab(1)).await;
    assert_eq!(created.summary().add, 3);
    site.cloud.assert_order(&["create lan", "create a"]);
    let ids: IndexMap<String, String> = created.state().output("ids").unwrap().value().unwrap();
    assert_eq!(ids["b"], site.cloud.server("b").id);

    let updated = site.apply(lab(4)).await;
    assert_eq!(site.cloud.changes(), ["update a", "update b"]);
    assert_eq!(site.cloud.server("b").cores, 4);
    assert_eq!(updated.state().get::<Server>(r#"cloud_server.web["b"]"#).unwrap().id, ids["b"]);

    let destroyed = site.destroy(lab(4)).await.unwrap();
    assert_eq!(destroyed.summary().destroy, 3);
    site.cloud.assert_order(&["delete b", "delete lan"]);
    assert!(site.cloud.world().is_empty());
    assert!(destroyed.state().addresses().is_empty());
    assert_eq!(destroyed.state().outputs().count(), 0);
}

#[tokio::test(start_paused = true)]
async fn a_plan_and_an_idle_apply_write_nothing() {
    let site = Site::new();
    site.plan(lab(1)).await;
    assert_eq!(site.stored().await, "");
    site.apply(lab(1)).await;
    let before = site.stored().await;
    site.apply(lab(1)).await;
    assert_eq!(site.stored().await, before);
    assert!(site.cloud.changes().is_empty());
}

#[tokio::test(start_paused = true)]
async fn drift_is_reported_apart_and_repaired() {
    let site = Site::with(lab(2)).await;
    site.cloud.edit("a", |server| server.cores = 8);
    site.cloud.world().servers.retain(|_, server| server.name != "b");

    let plan = site.plan(lab(2)).await;
    let [changed, deleted] = plan.drift() else { panic!("{plan}") };
    assert!(changed.fields()[0].path().is(Server::CORES));
    assert_eq!(changed.fields()[0].after(), Some(&8.into()));
    assert!(deleted.is_deleted());
    assert_eq!(
        actions(&plan),
        [r#"Create cloud_server.web["b"]"#, r#"Update cloud_server.web["a"]"#]
    );

    site.apply(lab(2)).await;
    assert_eq!((site.cloud.server("a").cores, site.cloud.server("b").cores), (2, 2));
}

#[tokio::test(start_paused = true)]
async fn a_read_that_fails_drops_nothing_and_is_the_only_error() {
    let site = Site::with(lab(1)).await;
    site.cloud.fail("read a", Fault::Refuse);
    let error = site.engine(lab(1)).plan().await.unwrap_err();
    assert_eq!(error.diagnostics().len(), 1, "{error}");
    assert_has(error, &["cannot answer `read a`", r#"cloud_server.web["a"]"#, "lifecycle.rs:"]);
    assert!(site.plan(lab(1)).await.is_empty());
}

#[tokio::test(start_paused = true)]
async fn destroy_works_when_a_look_up_fails() {
    let stack = |s: &Scope| {
        let found = s.data("old", Lookup::builder().prefix("old"));
        let count = s.known(found.names())?.len();
        s.count("web", count + 1, |index| server(&format!("web{index}")));
        Ok(())
    };
    let site = Site::with(stack).await;
    site.cloud.fail("look up", Fault::Refuse);
    assert_has(site.plan_error(stack).await, &["data.cloud_servers.old"]);

    site.cloud.fail("look up", Fault::Refuse);
    assert_eq!(site.destroy(stack).await.unwrap().summary().destroy, 1);
    assert!(site.cloud.world().is_empty());
}

#[tokio::test(start_paused = true)]
async fn destroy_works_when_the_stack_function_fails() {
    let site = Site::with(lab(1)).await;
    let broken = |_: &Scope| Err("images.yaml is gone".into());
    assert_has(site.plan_error(broken).await, &["images.yaml is gone"]);
    let plan = site.engine(broken).plan_destroy().await.unwrap();
    assert_eq!(plan.warnings()[0].summary(), "images.yaml is gone");
    assert_eq!(plan.summary().destroy, 3);
}

#[tokio::test(start_paused = true)]
async fn another_platform_is_not_read_as_everything_gone() {
    let site = Site::with(lab(1)).await;
    let other = Site { cloud: Cloud::named("staging"), store: site.store.clone() };
    let error = other.engine(lab(1)).plan().await.unwrap_err();
    assert_eq!(error.diagnostics().len(), 1, "{error}");
    assert_has(error, &["State was written for main", "The server is staging"]);

    other.converge(&other.engine(lab(1)).accept_new_platform(true)).await;
    assert_eq!(other.cloud.server_names(), ["a", "b"]);
}

#[tokio::test(start_paused = true)]
async fn objects_whose_provider_is_no_longer_declared_are_an_error() {
    let site = Site::with(lab(1)).await;
    let engine = iac_core::Engine::new(|_, ()| Ok(()), ()).store(site.store.clone());
    assert_has(engine.plan().await.unwrap_err(), &["the provider cloud, which is not declared"]);
}

#[tokio::test(start_paused = true)]
async fn a_failed_login_is_reported_once_at_the_provider() {
    let site = Site::with(lab(1)).await;
    site.cloud.fail("login", Fault::Refuse);
    let error = site.engine(lab(1)).plan().await.unwrap_err();
    assert_eq!(error.diagnostics().len(), 1, "{error}");
    assert_has(error, &["provider cloud", "harness.rs:"]);
}

#[tokio::test(start_paused = true)]
async fn a_stale_plan_is_refused() {
    let site = Site::with(lab(1)).await;
    let stale = site.plan(nothing).await;
    site.apply(lab(2)).await;
    assert_has(site.engine(nothing).apply(stale).await.unwrap_err(), &["stale"]);
    assert_eq!(site.cloud.server_names(), ["a", "b"]);
}

#[tokio::test(start_paused = true)]
async fn an_engine_runs_in_a_spawned_task() {
    let site = Site::new();
    let engine = site.engine(lab(1));
    let run = tokio::spawn(async move { engine.apply(engine.plan().await?).await });
    assert_eq!(run.await.unwrap().unwrap().summary().add, 3);
}
