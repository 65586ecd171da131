//! A saved plan does what was reviewed, or nothing.

use iac_core::prelude::*;
use iac_core::store::Store;
use iac_core::{Encryption, SavedPlan};

use crate::harness::*;
use crate::platform::{Cloud, Network, ServerBuilder};

fn networked(web: ServerBuilder) -> impl Stack + Clone {
    move |s: &Scope| {
        let lan = s.resource("lan", Network::builder().name("lan"));
        s.output("id", s.resource("web", web.clone().network(lan.id())).id());
        Ok(())
    }
}

async fn refusal(site: &Site, stack: impl Stack, plan: &SavedPlan) -> String {
    site.cloud.world().log.clear();
    let before = site.stored().await;
    let error = site.engine(stack).apply_saved(plan).await.unwrap_err().to_string();
    assert!(site.cloud.changes().is_empty() && site.stored().await == before);
    assert_has(&error, &["Saved plan is stale"]);
    error
}

#[tokio::test(start_paused = true)]
async fn every_kind_of_change_is_saved_and_applied_once() {
    let site = Site::new();
    let web = server("web").password(Secret::from("one")).disk(disk("a", 1));
    for web in [web.clone(), web.clone().cores(2).disk(disk("b", 1)), web.image("rocky")] {
        let plan = site.plan(networked(web.clone())).await;
        let file = saved(&plan);
        assert_eq!(file.to_string(), plan.to_string());
        let applied = site.engine(networked(web.clone())).apply_saved(&file).await.unwrap();
        assert_eq!(applied.summary(), plan.summary());
        assert!(site.plan(networked(web.clone())).await.is_empty());
        assert_has(refusal(&site, networked(web), &file).await, &["state has changed"]);
    }
    let file = saved(&site.engine(nothing).plan_destroy().await.unwrap());
    site.engine(only(server("web"))).apply_saved(&file).await.unwrap();
    assert!(file.options().is_destroy() && site.cloud.world().is_empty());
}

#[tokio::test(start_paused = true)]
async fn a_stack_that_now_says_otherwise_is_refused_by_field() {
    let site = Site::new();
    let web = server("web").password(Secret::from("one")).disk(disk("a", 1));
    let file = saved(&site.plan(only(web.clone())).await);
    for (other, message) in [
        (web.clone().cores(2), "cloud_server.web: cores differs"),
        (web.clone().password(Secret::from("hunter2")), "password differs"),
        (web.clone().disk(disk("b", 1)).memory(1), "disks and memory differ"),
    ] {
        let error = refusal(&site, only(other), &file).await;
        assert_has(&error, &[message]);
        assert!(!error.contains("hunter2"));
    }
    assert_has(refusal(&site, nothing, &file).await, &["was create, and is now no change"]);
    assert_has(
        refusal(&site, networked(web), &file).await,
        &["cloud_network.lan: the action was no change", "network differs", "output.id"],
    );
}

#[tokio::test(start_paused = true)]
async fn a_change_on_the_platform_matters_where_the_plan_would_do_something_else() {
    let site = Site::with(only(server("web"))).await;
    let stack = only(server("web").cores(2));
    let file = saved(&site.plan(stack.clone()).await);

    site.cloud.edit("web", |web| web.cores = 8);
    assert_has(refusal(&site, stack.clone(), &file).await, &["cores differs"]);
    site.cloud.edit("web", |web| (web.cores, web.image) = (1, "rocky".into()));
    assert_has(refusal(&site, stack.clone(), &file).await, &["was update, and is now replace"]);

    site.cloud.edit("web", |web| (web.image, web.memory) = ("debian".into(), Some(512)));
    site.engine(stack).apply_saved(&file).await.unwrap();
    assert_eq!(site.cloud.server("web").cores, 2);
}

#[tokio::test(start_paused = true)]
async fn another_state_is_refused_even_at_the_same_serial() {
    let site = Site::with(only(server("web"))).await;
    let fork = Site { cloud: site.cloud.clone(), store: site.store.read().await.unwrap().into() };
    site.apply(only(server("web").cores(2))).await;
    let file = saved(&site.engine(nothing).plan_destroy().await.unwrap());
    fork.apply(only(server("web").cores(3))).await;
    assert_eq!(fork.state().await.serial(), site.state().await.serial());
    assert_has(refusal(&fork, nothing, &file).await, &["state has changed"]);
    assert_has(
        refusal(&Site::with(only(server("web"))).await, nothing, &file).await,
        &["another state"],
    );
    let mut lease = site.store.lock(&iac_core::store::LockInfo::new("emptying")).await.unwrap();
    lease.write(Vec::new()).await.unwrap();
    lease.release().await.unwrap();
    assert_has(refusal(&site, nothing, &file).await, &["no longer holds"]);
}

#[tokio::test(start_paused = true)]
async fn a_plan_of_an_encrypted_state_is_encrypted() {
    let (site, key) = (Site::new(), Encryption::key([1; 32]));
    let engine =
        site.engine(only(server("web").password(Secret::from("one")))).encryption(key.clone());
    let file = tempfile::NamedTempFile::new().unwrap();
    engine.plan().await.unwrap().save(&file).unwrap();
    assert!(!std::fs::read_to_string(&file).unwrap().contains("cloud_server"));
    assert_has(SavedPlan::open(&file, None).unwrap_err(), &["it is encrypted"]);
    assert_has(
        SavedPlan::open(&file, Some(&Encryption::key([2; 32]))).unwrap_err(),
        &["another key"],
    );
    engine.apply_saved(&SavedPlan::open(&file, Some(&key)).unwrap()).await.unwrap();
    assert!(engine.plan().await.unwrap().is_empty());

    Site::new().plan(nothing).await.save(&file).unwrap();
    assert_has(SavedPlan::open(&file, Some(&key)).unwrap_err(), &["it is not encrypted"]);
}

#[tokio::test(start_paused = true)]
async fn a_file_that_is_no_sound_plan_is_refused_by_name() {
    let site = Site::with(only(server("web"))).await;
    let file = tempfile::NamedTempFile::new().unwrap();
    site.plan(nothing).await.save(&file).unwrap();
    let text = std::fs::read_to_string(&file).unwrap();
    for (content, message) in [
        (String::new(), "the file is empty"),
        ("PK\u{3}\u{4}".to_owned(), "Terraform's own"),
        (text[..text.len() / 2].to_owned(), "it ends too early"),
        (text.replace("\"format_version\": 1", "\"format_version\": 2"), "format version 2"),
        (site.stored().await, "not a saved plan"),
    ] {
        std::fs::write(&file, content).unwrap();
        assert_has(SavedPlan::open(&file, None).unwrap_err(), &[message]);
    }
    assert_has(site.plan(nothing).await.save(&file).unwrap_err(), &["other than a plan"]);
    assert_eq!(std::fs::read_to_string(&file).unwrap(), site.stored().await);
}

#[tokio::test(start_paused = true)]
async fn a_plan_is_applied_only_on_the_platform_that_it_was_made_on() {
    let site = Site::new();
    let file = saved(&site.plan(only(server("web"))).await);
    let elsewhere = Site { cloud: Cloud::named("other"), store: site.store.clone() };
    let error = refusal(&elsewhere, only(server("web")), &file).await;
    assert_has(error, &["cloud_server.web: it was planned on main"]);
}

#[tokio::test(start_paused = true)]
async fn a_first_plan_is_not_applied_to_another_empty_store() {
    let (ours, theirs) = (Site::new(), Site::new());
    let (plan, engine) = (ours.plan(only(server("web"))).await, theirs.engine(only(server("web"))));
    assert_has(engine.apply_saved(&saved(&plan)).await.unwrap_err(), &["was made for memory"]);
    assert_has(engine.apply(plan).await.unwrap_err(), &["was made for memory"]);
    assert!(ours.cloud.changes().is_empty() && theirs.cloud.changes().is_empty());
}
