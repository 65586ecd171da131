//! The tasks that hand a request to the HA manager.

use super::route::{Reply, task};
use crate::pve::model::ha::HaRequest;
use crate::pve::wire::error::{Result, fail};

/// The task ends well whether or not the manager will succeed.
pub fn hand_over(vmid: u32, request: HaRequest) -> Result<Reply> {
    let (kind, line) = match &request {
        HaRequest::Start => ("hastart", format!("Requesting HA start for VM {vmid}")),
        HaRequest::Stop => ("hastop", format!("Requesting HA stop for VM {vmid}")),
        HaRequest::Migrate(to) => {
            ("hamigrate", format!("Requesting HA migration for VM {vmid} to node {to}"))
        }
    };
    task(kind, vmid, move |worker| async move {
        worker.log(line);
        worker.work().await?;
        let mut state = worker.state();
        if !state.ha.manages(vmid) {
            fail!("no such resource '{}'", state.ha_sid(vmid));
        }
        state.ha.request(vmid, request);
        Ok(())
    })
}
