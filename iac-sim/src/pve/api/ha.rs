//! The tasks that hand a request to the HA manager.

use super::route::{Reply, task};
use crate::pve::model::guest::Guest;
use crate::pve::model::ha::HaRequest;
use crate::pve::wire::error::{Result, fail};

/// The task ends well whether or not the manager will succeed.
pub fn hand_over(vmid: u32, request: HaRequest) -> Result<Reply> {
    let (kind, verb, place) = match &request {
        HaRequest::Start => ("hastart", "start", String::new()),
        HaRequest::Stop => ("hastop", "stop", String::new()),
        HaRequest::Migrate(to) => ("hamigrate", "migration", format!(" to node {to}")),
    };
    task(kind, vmid, move |worker| async move {
        let label = worker.state().guests.find(vmid).map_or("VM", Guest::label);
        worker.log(format!("Requesting HA {verb} for {label} {vmid}{place}"));
        worker.work().await?;
        let mut state = worker.state();
        if !state.ha.manages(vmid) {
            fail!("no such resource '{}'", state.ha_sid(vmid));
        }
        state.ha.request(vmid, request);
        Ok(())
    })
}
