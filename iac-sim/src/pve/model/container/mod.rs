//! Containers. They share ids, volumes, locks and pending changes with VMs, but few of the rules.

mod clone;
mod create;
mod power;
mod privileges;
mod update;
mod volumes;

use super::State;
use super::guest::Guest;
use super::registry::missing;
use crate::pve::wire::error::Result;

impl State {
    pub fn container(&self, node: &str, vmid: u32) -> Result<&Guest> {
        let found = self.guests.on(node, vmid).ok().filter(|guest| guest.is_container);
        found.ok_or_else(|| missing(node, "lxc", vmid))
    }

    pub fn unlocked_container(&self, node: &str, vmid: u32) -> Result<&Guest> {
        let container = self.container(node, vmid)?;
        container.check_unlocked()?;
        Ok(container)
    }
}
