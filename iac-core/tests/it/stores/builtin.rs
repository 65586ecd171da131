//! The stores that need no feature.

use std::sync::Arc;

use iac_core::store::conformance::Suite;
use iac_core::store::{LocalStore, LockInfo, MemoryStore, Store, StoreConfig};

use super::{refused, scenarios};
use crate::harness::assert_has;

#[tokio::test]
async fn memory_conforms() {
    Suite::new(MemoryStore::new()).run().await;
}

#[tokio::test]
async fn local_files_conform() {
    let folder = tempfile::tempdir().unwrap();
    Suite::new(LocalStore::new(folder.path().join("state"))).without_force_unlock().run().await;
}

#[tokio::test]
async fn local_workspaces_lie_where_terraform_keeps_them() {
    let folder = tempfile::tempdir().unwrap();
    let store = LocalStore::new(folder.path().join("terraform.tfstate"));
    let mut lease = store.workspace("eu").unwrap().lock(&LockInfo::new("test")).await.unwrap();
    lease.write(b"{}".to_vec()).await.unwrap();
    assert!(folder.path().join("terraform.tfstate.d/eu/terraform.tfstate").is_file());

    let store = StoreConfig::new("local").set("path", "other.tfstate").open().unwrap();
    assert_eq!(
        store.workspace("eu").unwrap().to_string(),
        "terraform.tfstate.d/eu/terraform.tfstate"
    );
}

#[test]
fn mistakes_in_a_configuration_are_named() {
    assert_has(refused(StoreConfig::new("azurem")), &["no backend", "Did you mean \"azurerm\"?"]);
    assert_has(
        refused(StoreConfig::new("local").set("paht", "x").set("workspace_dir", vec!["a"])),
        &["no setting \"paht\"", "Did you mean \"path\"?", "\"workspace_dir\"", "a single value"],
    );
    #[cfg(not(feature = "store-postgres"))]
    assert_has(refused(StoreConfig::new("pg")), &["--features store-postgres"]);
}

#[tokio::test(flavor = "multi_thread")]
async fn eight_racing_applies_take_turns_on_a_local_file() {
    let folder = tempfile::tempdir().unwrap();
    scenarios::eight_racing_applies(|| Arc::new(LocalStore::new(folder.path().join("state"))))
        .await;
}
