//! Handing out VMIDs. Proxmox names the lowest free one and reserves nothing.

use std::collections::{HashMap, HashSet};
use std::sync::Mutex;

use super::{Connection, lock};
use crate::api::Result;

#[derive(Default)]
pub(crate) struct Vmids {
    /// The ids of the stack's VMs, and whether this run creates or changes each.
    declared: Mutex<HashMap<u32, bool>>,
    /// The ids of the guests in state.
    managed: Mutex<HashSet<u32>>,
    /// Where the search goes on, and the ids that were in use when it began.
    search: tokio::sync::Mutex<Option<(u32, HashSet<u32>)>>,
}

impl Vmids {
    /// Keeps an id that the stack names from being handed to another VM.
    pub(crate) fn declare(&self, vmid: u32, is_changing: bool) {
        lock(&self.declared).insert(vmid, is_changing);
    }

    pub(crate) fn is_changing(&self, vmid: u32) -> bool {
        lock(&self.declared).get(&vmid) == Some(&true)
    }

    pub(crate) fn manage(&self, vmid: u32) {
        lock(&self.managed).insert(vmid);
    }

    /// Whether the guest is in state and no longer declared.
    pub(crate) fn is_leaving(&self, vmid: u32) -> bool {
        lock(&self.managed).contains(&vmid) && !self.is_declared(vmid)
    }

    fn is_declared(&self, vmid: u32) -> bool {
        lock(&self.declared).contains_key(&vmid)
    }
}

impl Connection {
    /// An id that is free now, and that this run has not handed out before.
    pub(crate) async fn spare_vmid(&self) -> Result<u32> {
        loop {
            let candidate = self.next_candidate().await?;
            // The listing leaves out guests that the caller may not see.
            if self.client.is_vmid_free(candidate).await? {
                return Ok(candidate);
            }
        }
    }

    async fn next_candidate(&self) -> Result<u32> {
        let mut search = self.vmids.search.lock().await;
        let (next, used) = match &mut *search {
            Some(search) => search,
            // Starting at the server's answer honours the datacenter's lower bound.
            empty => empty.insert((
                self.client.next_vmid().await?,
                self.facts.guests().await?.keys().copied().collect(),
            )),
        };
        let is_spare = |id: &u32| !used.contains(id) && !self.vmids.is_declared(*id);
        let candidate = (*next..u32::MAX).find(is_spare).unwrap_or(u32::MAX);
        *next = candidate.saturating_add(1);
        Ok(candidate)
    }
}
