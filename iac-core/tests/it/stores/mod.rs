//! Every store, against the conformance suite and against its own protocol.
//!
//! Each client gets fixed credentials, a loopback address and none of the real environment.

#[cfg(feature = "store-azure")]
mod azure;
mod bucket_server;
mod builtin;
#[cfg(feature = "store-gcs")]
mod gcs;
pub mod gitlab_server;
mod http;
mod opentofu;
#[cfg(feature = "store-postgres")]
mod postgres_settings;
mod s3;
mod s3_settings;
mod scenarios;
pub mod server;
#[cfg(feature = "store-postgres")]
mod with_servers;

use std::sync::Arc;

use iac_core::Error;
use iac_core::store::{Lease, LockInfo, Store, StoreConfig};
use serde_json::Value as Json;

/// Planted in every credential.
const MARKER: &str = "hunter2marker";

fn config(kind: &str, settings: &Json) -> StoreConfig {
    let settings = settings.as_object().unwrap().iter();
    settings.fold(StoreConfig::new(kind), |config, (name, value)| config.set(name, value.clone()))
}

fn open(kind: &str, settings: &Json) -> Arc<dyn Store> {
    config(kind, settings).open().unwrap()
}

/// The error of opening `config`, which must show no credential.
#[track_caller]
fn refused(config: StoreConfig) -> Error {
    let error = config.open().err().expect("it was opened");
    assert_discreet(format!("{error:?} {config:?}"));
    error
}

#[track_caller]
fn assert_discreet(text: impl ToString) {
    let text = text.to_string();
    assert!(!text.contains(MARKER), "a credential is in:\n{text}");
}

async fn hold(store: &dyn Store) -> Box<dyn Lease> {
    let mut lease = store.lock(&LockInfo::new("OperationTypeApply")).await.unwrap();
    lease.read().await.unwrap();
    lease
}

async fn lock_error(store: &dyn Store) -> Error {
    store.lock(&LockInfo::new("OperationTypePlan")).await.err().expect("the lock was granted")
}

fn state(serial: u64) -> Vec<u8> {
    format!(r#"{{"version":4,"serial":{serial}}}"#).into()
}
