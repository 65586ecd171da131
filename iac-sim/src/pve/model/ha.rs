//! High availability: the manager takes requests at once and carries them out later.

use std::collections::{BTreeMap, VecDeque};
use std::time::{Duration, Instant};

use super::State;
use super::migrate::Migration;
use super::record::Record;
use crate::pve::wire::error::Result;

#[derive(Debug)]
pub enum HaRequest {
    Start,
    Stop,
    Migrate(String),
}

#[derive(Debug, Default)]
pub struct Service {
    /// Its section of `resources.cfg`.
    pub options: Record,
    start_failed: bool,
}

#[derive(Debug, Default)]
pub struct Ha {
    pub services: BTreeMap<u32, Service>,
    requests: VecDeque<(Instant, u32, HaRequest)>,
}

impl Ha {
    pub fn is_configured(&self, vmid: u32) -> bool {
        self.services.contains_key(&vmid)
    }

    pub fn manages(&self, vmid: u32) -> bool {
        self.services.get(&vmid).is_some_and(|it| it.options.text("state") != "ignored")
    }

    /// Starting and stopping also change the configured state.
    pub fn request(&mut self, vmid: u32, request: HaRequest) {
        if let Some(Service { options, .. }) = self.services.get_mut(&vmid) {
            match request {
                HaRequest::Start => options.set("state", "started"),
                HaRequest::Stop => options.set("state", "stopped"),
                HaRequest::Migrate(_) => {}
            }
        }
        self.requests.push_back((Instant::now(), vmid, request));
    }

    /// Adds or changes a resource, and has the manager bring the guest to its state.
    pub fn configure(&mut self, vmid: u32, options: Record) {
        let request = match options.text("state") {
            "ignored" => None,
            "stopped" | "disabled" => Some(HaRequest::Stop),
            _ => Some(HaRequest::Start),
        };
        if request.is_none() {
            self.release(vmid);
        }
        self.requests.extend(request.map(|request| (Instant::now(), vmid, request)));
        self.services.insert(vmid, Service { options, start_failed: false });
    }

    pub fn release(&mut self, vmid: u32) {
        self.services.remove(&vmid);
        self.requests.retain(|(_, other, _)| *other != vmid);
    }
}

impl State {
    /// Such as `vm:100`.
    pub fn ha_sid(&self, vmid: u32) -> String {
        let is_container = self.guests.find(vmid).is_some_and(|guest| guest.is_container);
        format!("{}:{vmid}", if is_container { "ct" } else { "vm" })
    }

    /// Puts a guest under HA with the power state that it has.
    pub fn manage_as_it_is(&mut self, vmid: u32) {
        let running = self.guests.find(vmid).is_some_and(|guest| guest.is_running());
        let options = Record::from_iter([("state", if running { "started" } else { "stopped" })]);
        self.ha.services.entry(vmid).or_insert(Service { options, start_failed: false });
    }

    /// `None` for a VM that is not managed.
    pub fn ha_state(&self, vmid: u32) -> Option<&'static str> {
        let service = self.ha.services.get(&vmid)?;
        let wanted = service.options.text("state");
        let next = self.ha.requests.iter().find(|(_, other, _)| *other == vmid);
        Some(match (next.map(|(.., request)| request), self.guests.find(vmid)?.is_running()) {
            _ if wanted == "ignored" => "ignored",
            // Already while the VM is still off.
            (Some(HaRequest::Start), _) | (None, true) => "started",
            (Some(HaRequest::Stop), _) => "request_stop",
            (Some(HaRequest::Migrate(_)), true) => "migrate",
            (Some(HaRequest::Migrate(_)), false) => "relocate",
            (None, false) if service.start_failed => "error",
            (None, false) if wanted == "disabled" => "disabled",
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
            if let Some(service) = self.ha.services.get_mut(&vmid) {
                service.start_failed = failed && matches!(request, HaRequest::Start);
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
