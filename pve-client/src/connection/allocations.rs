//! Taking turns at a datastore. Proxmox locks it for each allocation, and waits only ten seconds.

use std::collections::{BTreeSet, HashMap};
use std::sync::{Arc, Mutex};

use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use super::{Connection, lock};
use crate::api::Result;

pub(crate) const ALLOCATIONS_AT_ONCE: usize = 2;

/// A datastore's name, and its node unless it is shared.
type Place = (String, Option<String>);

#[derive(Default)]
pub(crate) struct Allocations(Mutex<HashMap<Place, Arc<Semaphore>>>);

impl Connection {
    /// Waits for a turn at each of `datastores`. It lasts until the result is dropped.
    pub(crate) async fn allocation_turn(
        &self,
        node: &str,
        datastores: &[String],
    ) -> Result<Vec<OwnedSemaphorePermit>> {
        // Taken in one order by all, so that no two wait for each other.
        let mut places = BTreeSet::new();
        for name in datastores {
            let is_shared = self.facts.is_shared(node, name).await?;
            places.insert((name.clone(), (!is_shared).then(|| node.to_owned())));
        }
        let mut turns = Vec::new();
        for place in places {
            let fresh = || Arc::new(Semaphore::new(ALLOCATIONS_AT_ONCE));
            let queue = lock(&self.allocations.0).entry(place).or_insert_with(fresh).clone();
            turns.extend(queue.acquire_owned().await);
        }
        Ok(turns)
    }
}
