//! Answers that are fetched once, however many ask at the same time.

use std::collections::HashMap;
use std::hash::Hash;
use std::sync::{Arc, Mutex};

use tokio::sync::OnceCell;

use super::lock;
use crate::api::Result;

type Answer<V> = Arc<OnceCell<Result<Arc<V>>>>;

pub(crate) struct Cache<K, V>(Mutex<HashMap<K, Answer<V>>>);

impl<K: Eq + Hash, V> Cache<K, V> {
    /// Failures are kept too, so that a node that is down is waited for once, not once a VM.
    pub(crate) async fn get(
        &self,
        key: K,
        fetch: impl Future<Output = Result<V>>,
    ) -> Result<Arc<V>> {
        let answer = lock(&self.0).entry(key).or_default().clone();
        answer.get_or_init(|| async { fetch.await.map(Arc::new) }).await.clone()
    }

    pub(crate) fn clear(&self) {
        lock(&self.0).clear();
    }
}

impl<K, V> Default for Cache<K, V> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}
