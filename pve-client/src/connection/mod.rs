//! What the resources of one plan and its apply share.

mod allocations;
mod cache;
mod facts;
mod firewall_names;
mod placements;
pub(crate) mod staging;
mod vmids;

use std::fmt;
use std::sync::{Mutex, MutexGuard, PoisonError};

pub(crate) use allocations::{ALLOCATIONS_AT_ONCE, Allocations};
pub(crate) use facts::Facts;
pub(crate) use firewall_names::FirewallName;
pub(crate) use placements::{Booking, Placements, Supply};
pub(crate) use vmids::Vmids;

use crate::api::Client;

/// A logged-in [`Proxmox`](crate::Proxmox) provider, as a resource's calls receive it.
pub struct Connection {
    client: Client,
    pub(crate) facts: Facts,
    pub(crate) vmids: Vmids,
    pub(crate) allocations: Allocations,
    pub(crate) placements: Placements,
    firewall_names: firewall_names::FirewallNames,
    pub(crate) staging: staging::Staging,
}

impl Connection {
    pub(crate) fn new(client: Client) -> Self {
        let facts = Facts::new(client.clone());
        Self {
            client,
            facts,
            vmids: Vmids::default(),
            allocations: Allocations::default(),
            placements: Placements::default(),
            firewall_names: Default::default(),
            staging: Default::default(),
        }
    }

    /// The API client, for a resource of your own.
    pub fn client(&self) -> &Client {
        &self.client
    }
}

impl fmt::Debug for Connection {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Connection").field(&self.client).finish()
    }
}

/// No update of what these locks guard can be left half done.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
