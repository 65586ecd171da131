//! Starting a container.

use std::time::Instant;

use crate::pve::model::State;
use crate::pve::model::guest::{Options, Process};
use crate::pve::wire::error::{Result, fail};

impl State {
    pub(in crate::pve::model) fn start_container(&mut self, node: &str, vmid: u32) -> Result<()> {
        let container = self.container(node, vmid)?;
        if container.is_template() {
            fail!("you can't start a CT if it's a template");
        }
        if container.is_running() {
            fail!("CT {vmid} already running");
        }
        let has_quota = container.drives().iter().any(|it| it.keys.get("quota") == Some("1"));
        if has_quota && container.get("unprivileged") == Some("1") {
            fail!("Quotas are not supported by unprivileged containers.");
        }
        // A change that fails stays pending, and does not stop the start.
        self.apply_container_pending(node, vmid, |_| true)?;

        let container = self.container(node, vmid)?;
        for mount in container.drives().iter().filter(|mount| mount.storage().is_some()) {
            self.storage.get(node, &mount.file)?;
        }
        if self.missing_bridge(node, vmid).is_some() {
            fail!("startup for container '{vmid}' failed");
        }
        let container = self.guests.on_mut(node, vmid)?;
        container.process = Some(Process { since: Instant::now(), cloud_init: Options::new() });
        container.starts += 1;
        Ok(())
    }

    /// The cause of a failed start, which shows only in the task's log.
    pub fn missing_bridge(&self, node: &str, vmid: u32) -> Option<String> {
        let mut nics = self.container(node, vmid).ok()?.nics();
        nics.find_map(|(_, nic)| self.check_bridge(node, nic).err()).map(|why| why.to_string())
    }
}
