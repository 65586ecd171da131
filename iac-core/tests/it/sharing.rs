//! Waiting for a lock, moving state, workspaces, and other stacks' outputs.

use std::time::Duration;

use iac_core::prelude::*;
use iac_core::store::{LockInfo, MemoryStore, Store};
use iac_core::testing::Offline;
use iac_core::{Encryption, Interrupt, RemoteState};
use serde::Deserialize;
use serde_json::json;

use crate::harness::*;
use crate::platform::Fault;

const MINUTE: Duration = Duration::from_secs(60);

fn per_workspace(s: &Scope) -> Result<()> {
    s.resource("web", server(&format!("web-{}", s.workspace())));
    Ok(())
}

#[tokio::test(start_paused = true)]
async fn a_lock_is_waited_for_until_the_timeout_or_an_interrupt() {
    let site = Site::new();
    let lease = site.store.lock(&LockInfo::new("backup")).await.unwrap();
    let patient = site.engine(nothing).lock_timeout(MINUTE);
    assert_eq!(patient.plan().await.unwrap_err().lock_holder().unwrap().operation, "backup");

    let interrupt = Interrupt::new();
    interrupt.raise();
    assert_has(patient.clone().interrupt(interrupt).plan().await.unwrap_err(), &["interrupted"]);

    let release = async {
        tokio::time::sleep(MINUTE / 2).await;
        lease.release().await.unwrap();
    };
    tokio::join!(patient.plan(), release).0.unwrap();
}

#[tokio::test(start_paused = true)]
async fn a_lock_is_freed_by_its_id_in_its_workspace() {
    let (site, info) = (Site::new(), LockInfo::new("dead"));
    let _lease = site.store.workspace("prod").unwrap().lock(&info).await.unwrap();
    let prod = site.engine(nothing).workspace("prod");
    assert_has(site.engine(nothing).force_unlock(&info.id).await.unwrap_err(), &["not locked"]);
    assert_has(prod.force_unlock("other").await.unwrap_err(), &[&info.id]);
    prod.force_unlock(&info.id).await.unwrap();
    prod.plan().await.unwrap();
}

#[tokio::test(start_paused = true)]
async fn a_migration_takes_every_workspace_and_an_interrupted_run_along() {
    let site = Site::with(per_workspace).await;
    site.cloud.fail("create", Fault::DieAfter);
    site.run(&site.engine(per_workspace).workspace("prod")).await.unwrap_err();

    let moved = Site { cloud: site.cloud.clone(), store: MemoryStore::new() };
    let engine = site.engine(nothing);
    assert_eq!(engine.migrate_state(moved.store.clone()).await.unwrap(), ["default", "prod"]);
    assert_eq!(engine.migrate_state(moved.store.clone()).await.unwrap(), [""; 0]);
    assert!(moved.plan(per_workspace).await.is_empty());
    moved.converge(&moved.engine(per_workspace).workspace("prod")).await;
    assert_eq!(site.cloud.changes(), ["resume web-prod"]);

    let back = moved.engine(nothing).migrate_state(site.store.clone()).await.unwrap();
    assert_eq!(back, ["prod"]);
    assert!(site.engine(per_workspace).workspace("prod").plan().await.unwrap().is_empty());
}

#[tokio::test(start_paused = true)]
async fn a_migration_overwrites_no_other_and_no_newer_state() {
    let site = Site::with(only(server("web"))).await;
    let newer = Site { cloud: site.cloud.clone(), store: site.store.read().await.unwrap().into() };
    newer.apply(only(server("web").cores(2))).await;
    for (there, what) in [(newer, "a newer state"), (Site::with(per_workspace).await, "another")] {
        let before = there.stored().await;
        let error = site.engine(nothing).migrate_state(there.store.clone()).await.unwrap_err();
        assert_has(error, &[what]);
        assert_eq!(there.stored().await, before);
    }
}

#[tokio::test(start_paused = true)]
async fn a_migration_with_a_key_copies_nothing_while_any_state_is_in_clear() {
    let (site, key) = (Site::new(), Encryption::key([1; 32]));
    let keyed = site.engine(per_workspace).encryption(key.clone());
    site.converge(&keyed).await;
    site.converge(&site.engine(per_workspace).workspace("prod")).await;

    let moved = Site { cloud: site.cloud.clone(), store: MemoryStore::new() };
    let error = keyed.migrate_state(moved.store.clone()).await.unwrap_err();
    assert_has(error, &["the workspace prod is in clear", "state encrypt"]);
    assert_eq!(moved.store.workspaces().await.unwrap(), ["default"]);
    assert!(moved.engine(nothing).pull_state().await.unwrap().is_none());

    keyed.clone().workspace("prod").rekey(None).await.unwrap();
    assert_eq!(keyed.migrate_state(moved.store.clone()).await.unwrap(), ["default", "prod"]);
    let there = moved.engine(per_workspace).encryption(key).workspace("prod");
    assert!(there.plan().await.unwrap().is_empty());
}

#[tokio::test(start_paused = true)]
async fn a_migration_does_not_bring_back_what_was_destroyed_since() {
    let old = Site::with(only(server("web"))).await;
    let new = Site { cloud: old.cloud.clone(), store: old.store.read().await.unwrap().into() };
    new.destroy(nothing).await.unwrap();
    let error = old.engine(nothing).migrate_state(new.store.clone()).await.unwrap_err();
    assert_has(error, &["a newer state"]);
    assert_eq!(new.addresses().await, [""; 0]);
}

#[tokio::test(start_paused = true)]
async fn a_migration_loses_no_object_of_a_copy_that_has_gone_its_own_way() {
    let old = Site::with(only(server("web"))).await;
    let new = Site { cloud: old.cloud.clone(), store: old.store.read().await.unwrap().into() };
    new.apply(|s: &Scope| {
        s.resource("db", server("db"));
        only(server("web"))(s)
    })
    .await;
    for cores in [2, 3] {
        old.apply(only(server("web").cores(cores))).await;
    }
    assert!(old.state().await.serial() > new.state().await.serial());
    let error = old.engine(nothing).migrate_state(new.store.clone()).await.unwrap_err();
    assert_has(error, &["Only that one has cloud_server.db."]);
    assert_eq!(new.addresses().await, ["cloud_server.db", "cloud_server.web"]);
}

#[tokio::test(start_paused = true)]
async fn workspaces_keep_separate_states() {
    let site = Site::with(per_workspace).await;
    let (engine, prod) = (site.engine(per_workspace), site.engine(per_workspace).workspace("prod"));
    assert_has(prod.plan().await.unwrap(), &["the workspace prod has no state yet"]);
    engine.create_workspace("prod").await.unwrap();
    assert!(prod.plan().await.unwrap().warnings().is_empty());
    assert_has(engine.create_workspace("prod").await.unwrap_err(), &["exists already"]);
    assert_has(engine.create_workspace("../up").await.unwrap_err(), &["cannot be the name"]);
    site.converge(&prod).await;
    assert_eq!(site.cloud.server_names(), ["web-default", "web-prod"]);
    assert_eq!(prod.workspaces().await.unwrap(), ["default", "prod"]);

    for (name, message) in
        [("prod", "cloud_server.web"), ("prd", "Did you mean \"prod\""), ("default", "cannot be")]
    {
        assert_has(engine.delete_workspace(name, false).await.unwrap_err(), &[message]);
    }
    engine.delete_workspace("prod", true).await.unwrap();
    assert_eq!(engine.workspaces().await.unwrap(), ["default"]);
    assert_eq!(site.cloud.server_names().len(), 2);
}

#[tokio::test(start_paused = true)]
async fn a_plan_is_applied_only_in_its_workspace() {
    let engine = Site::new().engine(per_workspace);
    let plan = engine.clone().workspace("prod").plan().await.unwrap();
    assert_has(engine.apply(plan).await.unwrap_err(), &["made in the workspace prod"]);
}

#[derive(Deserialize)]
struct Shared {
    cores: u32,
    token: Option<Secret>,
}

fn producer(s: &Scope) -> Result<()> {
    s.output("cores", 4);
    s.output("unused", "text");
    s.sensitive_output("token", Secret::from("hunter2"));
    Ok(())
}

fn consumer(state: RemoteState) -> impl Stack {
    move |s: &Scope| {
        let shared: Shared = s.remote_outputs("shared", state.clone())?;
        s.resource("web", server("web").cores(shared.cores).password(shared.token));
        Ok(())
    }
}

#[tokio::test(start_paused = true)]
async fn another_stacks_outputs_are_read_typed() {
    let (theirs, key) = (Site::new(), Encryption::key([1; 32]));
    theirs.converge(&theirs.engine(producer).workspace("prod").encryption(key.clone())).await;
    let anywhere = RemoteState::store(theirs.store.clone());
    let prod = anywhere.clone().workspace("prod");

    let site = Site::new();
    assert_has(
        site.plan_error(consumer(anywhere)).await,
        &["holds no state", "data.terraform_remote_state.shared", "sharing.rs:"],
    );
    assert_has(site.plan_error(consumer(prod.clone())).await, &["it is encrypted"]);
    site.engine(consumer(prod.clone())).encryption(key.clone()).plan().await.unwrap();

    site.apply(consumer(prod.clone().encryption(key))).await;
    let web = site.cloud.server("web");
    assert_eq!((web.cores, web.password), (4, Some("hunter2".into())));
    assert!(!site.stored().await.contains("hunter2"));
    site.destroy(consumer(prod)).await.unwrap();
    assert!(site.cloud.world().is_empty(), "a destroy does without the other stack");
}

#[tokio::test(start_paused = true)]
async fn an_output_that_does_not_fit_its_field_is_named_and_not_shown() {
    let theirs = Site::new();
    theirs.converge(&theirs.engine(producer).encryption(Encryption::key([1; 32]))).await;
    macro_rules! refused {
        ($field:ident: $type:ty, $message:literal) => {{
            #[derive(Deserialize)]
            struct Outputs {
                $field: $type,
            }
            let state =
                RemoteState::store(theirs.store.clone()).encryption(Encryption::key([1; 32]));
            let stack = move |s: &Scope| {
                s.remote_outputs::<Outputs>("theirs", state.clone()).map(|all| _ = all.$field)
            };
            let error = Site::new().plan_error(stack).await;
            assert_has(&error, &[$message]);
            assert!(!error.contains("hunter2"));
        }};
    }
    refused!(token: String, "the output token: it is sensitive");
    refused!(token: Secret<u32>, "the output token: it has another type");
    refused!(cores: Vec<u32>, "the output cores: invalid type");
    refused!(core: u32, "Did you mean \"cores\"");
}

#[test]
fn a_unit_test_gives_the_workspace_and_the_other_stacks_outputs() {
    let plan = Offline::new().workspace("prod").plan(|s, ()| per_workspace(s), ()).unwrap();
    assert_has(plan, &["web-prod"]);

    let needs_credentials = RemoteState::backend(iac_core::store::StoreConfig::new("s3"));
    let stack = consumer(needs_credentials);
    assert_has(Offline::new().plan(|s, ()| stack(s), ()).unwrap_err(), &["Offline::answer"]);
    let given = Offline::new().answer("data.terraform_remote_state.shared", json!({ "cores": 6 }));
    let plan = given.plan(|s, ()| stack(s), ()).unwrap();
    assert!(plan.created::<crate::platform::Server>().map(|web| web.cores).eq([Known(6)]));
}
