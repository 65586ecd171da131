//! Asking once, however many want to know.

use std::collections::HashMap;
use std::hash::Hash;
use std::sync::{Arc, Mutex};

use tokio::sync::OnceCell;

use super::locked;
use crate::api::Result;

pub(super) struct Memo<K, V>(Mutex<HashMap<K, Arc<OnceCell<Result<V>>>>>);

impl<K, V> Default for Memo<K, V> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<K: Eq + Hash + Clone, V: Clone> Memo<K, V> {
    /// The answer for `key`. A failure is kept too, or a thousand VMs would each wait for it.
    pub(super) async fn get(&self, key: &K, ask: impl Future<Output = Result<V>>) -> Result<V> {
        let cell = locked(&self.0).entry(key.clone()).or_default().clone();
        cell.get_or_init(|| ask).await.clone()
    }
}
