//! High availability: the manager takes requests at once and carries them out later.

use std::collections::{BTreeMap, VecDeque};
use std::time::{Duration, Instant};

use super::State;
use super::migrate::Migration;
use crate::pve::wire::error::Result;

#[derive(Debug)]
pub enum HaRequest {
    Start,
    Stop,
    Migrate(String),
}

#[derive(Debug, Default)]
pub struct Ha {
    /// The managed VMs, and whether the last attempt to start each failed.
    pub managed: BTreeMap<u32, bool>,
    requests: VecDeque<(Instant, u32, HaRequest)>,
}

impl Ha {
    pub fn manages(&self, vmid: u32) -> bool {
        self.managed.contains_key(&vmid)
    }

    pub fn request(&mut self, vmid: u32, request: HaRequest) {
        self.requests.push_back((Instant::now(), vmid, request));
    }

    pub fn release(&mut self, vmid: u32) {
        self.managed.remove(&vmid);
        self.requests.retain(|(_, other, _)| *other != vmid);
    }
}

impl State {
    /// `None` for a VM that is not managed.
    pub fn ha_state(&self, vmid: u32) -> Option<&'static str> {
        let failed = *self.ha.managed.get(&vmid)?;
        let next = self.ha.requests.iter().find(|(_, other, _)| *other == vmid);
        Some(match (next.map(|(.., request)| request), self.guests.find(vmid)?.is_running()) {
            // Already while the VM is still off.
            (Some(HaRequest::Start), _) | (None, true) => "started",
            (Some(HaRequest::Stop), _) => "request_stop",
            (Some(HaRequest::Migrate(_)), true) => "migrate",
            (Some(HaRequest::Migrate(_)), false) => "relocate",
            (None, false) if failed => "error",
            (None, false) => "stopped",
        })
    }

    /// Carries out the requests that have waited at least this long.
    pub fn run_ha_requests(&mut self, age: Duration) {
        while self.ha.requests.front().is_some_and(|(made, ..)| made.elapsed() >= age)
            && let Some((_, vmid, request)) = self.ha.requests.pop_front()
        {
            // The task that asked has ended well, so nobody is told of a failure.
            let failed = self.carry_out(vmid, &request).is_err();
            if let Some(start_failed) = self.ha.managed.get_mut(&vmid) {
                *start_failed = failed && matches!(request, HaRequest::Start);
            }
        }
    }

    fn carry_out(&mut self, vmid: u32, request: &HaRequest) -> Result<()> {
        let node = self.guests.node_of(vmid)?;
        let guest = self.guests.on(&node, vmid)?;
        guest.check_unlocked()?;
        match request {
            HaRequest::Start if guest.is_running() => Ok(()),
            HaRequest::Start => self.start(&node, vmid),
            HaRequest::Stop => self.stop(&node, vmid),
            HaRequest::Migrate(to) => {
                // The manager is told only the node, so every disk stays on its datastore.
                let (from, to) = (node, to.clone());
                let order =
                    Migration { vmid, from, to, with_local_disks: true, ..Migration::default() };
                self.migration_storages(&order)?;
                let possible =
                    order.from != order.to && self.migration_obstacles(&order)?.is_empty();
                if possible { self.migrate(&order) } else { Ok(()) }
            }
        }
    }
}
