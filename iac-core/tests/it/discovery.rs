//! Unmanaged objects, and the code for them.

use iac_core::Engine;
use iac_core::discover::Filter;
use iac_core::prelude::*;
use iac_core::store::{MemoryStore, Stored};
use serde_json::json;

use crate::buckets::{Bucket, Flaw, Storage};
use crate::harness::assert_has;

fn storage_with(names: &[&str]) -> Storage {
    let storage = Storage::default();
    for name in names {
        let tags = name.starts_with("web").then(|| vec!["public".to_owned()]);
        storage.add(&Bucket { name: (*name).into(), tags, ..Bucket::default() }, "");
    }
    storage
}

fn engine(storage: Storage, declare: fn(&Scope)) -> Engine {
    let stack = move |s: &Scope, storage: &Storage| {
        s.provider(storage.clone());
        declare(s);
        Ok(())
    };
    Engine::new(stack, storage).store(MemoryStore::new())
}

async fn found(engine: &Engine, filter: Filter) -> Vec<String> {
    let found = engine.discover(&filter).await.unwrap();
    found.objects().iter().map(|it| format!("{} {}", it.address().name(), it.id())).collect()
}

#[tokio::test]
async fn what_is_managed_or_about_to_be_imported_is_left_out_and_its_name_is_not_reused() {
    let engine = engine(storage_with(&["logs", "old"]), |s| {
        s.resource("logs", Bucket::builder().name("new"));
        s.import(&s.resource("old", Bucket::builder().name("old")), "b-2");
    });
    assert_eq!(found(&engine, Filter::new()).await, ["logs_2 b-1"]);
    engine.apply(engine.plan().await.unwrap()).await.unwrap();
    assert_eq!(found(&engine, Filter::new()).await, ["logs_2 b-1"]);
}

#[tokio::test]
async fn filters_narrow_and_a_misspelt_type_is_an_error() {
    let engine = engine(storage_with(&["web-1", "web-2", "db"]), |_| {});
    assert_eq!(found(&engine, Filter::new().tagged("public")).await, ["web_1 b-1", "web_2 b-2"]);
    assert_eq!(found(&engine, Filter::new().named("web*").with_id("*2")).await, ["web_2 b-2"]);
    assert_eq!(found(&engine, Filter::new().named("db").named("*1")).await.len(), 2);
    let error = engine.discover(&Filter::new().of_type("storage_buckit")).await.unwrap_err();
    assert_has(error, &["no type of this stack matches", "storage_bucket"]);
}

#[tokio::test]
async fn a_type_that_cannot_be_listed_is_a_warning() {
    let storage = Storage { flaw: Some(Flaw::CannotList), ..storage_with(&["db"]) };
    let found = engine(storage, |_| {}).discover(&Filter::new()).await.unwrap();
    assert_has(&found.warnings()[0], &["cannot list storage_bucket", "permission denied"]);
}

#[tokio::test]
async fn names_become_identifiers_and_stay_text() {
    let storage = storage_with(&["1\"); evil(\u{202e}", "web"]);
    storage.contents().buckets.get_mut("b-2").unwrap().0.quota = Some(MiB(2048));
    let code = engine(storage, |_| {}).discover(&Filter::new()).await.unwrap().rust();
    let expected = [
        "use iac_core::{GiB, Scope};",
        "pub fn import_storage(s: &Scope) {",
        r#".name("1\"); evil(\u{202e}")"#,
        r#"s.import(&bucket_1_evil_bucket, "b-1");"#,
        r#"Bucket::builder().name("web").quota(GiB(2)).tags(["public"])"#,
    ];
    assert_has(code, &expected);
}

#[tokio::test]
async fn what_terraform_still_manages_is_left_out_with_a_warning() {
    let state = json!({
        "version": 4, "serial": 1, "lineage": "theirs",
        "resources": [{
            "mode": "managed", "type": "storage_bucket", "name": "theirs",
            "provider": "provider[\"registry.terraform.io/acme/storage\"]",
            "instances": [{ "attributes": { "id": "b-1" } }],
        }],
    });
    let store = MemoryStore::from(Stored::new(state.to_string().into(), Vec::new()));
    let engine = engine(storage_with(&["logs", "old"]), |_| {}).store(store);
    assert_eq!(found(&engine, Filter::new()).await, ["old b-2"]);
    let found = engine.discover(&Filter::new()).await.unwrap();
    assert_has(&found.warnings()[0], &["storage_bucket.theirs", "\"b-1\"", "Terraform"]);
}

#[tokio::test]
async fn no_name_is_chosen_that_the_stack_could_not_declare() {
    let engine = engine(storage_with(&["a", "b", "c"]), |s| {
        s.count("a", 0, |_| Bucket::builder().name("none"));
        s.forget("storage_bucket.b");
        s.moved("storage_bucket.c", "storage_bucket.c_2");
    });
    assert_eq!(found(&engine, Filter::new()).await, ["a_2 b-1", "b_2 b-2", "c_3 b-3"]);
}
