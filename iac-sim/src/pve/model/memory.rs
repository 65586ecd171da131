//! How a VM's memory is laid out, and how much of a node's is in use.

use super::guest::{Guest, memory_mib};
use super::{Node, State};
use crate::pve::wire::error::{Result, fail};
use crate::pve::wire::options::properties;

/// What a node needs for itself.
const HOST_MEMORY: u64 = 1 << 30;
/// In MiB: the part that cannot be unplugged.
const STATIC_MEMORY: u64 = 1024;

impl State {
    pub(super) fn running_on(&self, node: &str) -> impl Iterator<Item = &Guest> {
        let guests = self.guests.iter().map(|(_, guest)| guest);
        guests.filter(move |guest| guest.is_running() && guest.node == node)
    }

    /// As if every running guest had touched all of its memory.
    pub fn memory_used(&self, node: &Node) -> u64 {
        let guests = self.running_on(&node.name).map(Guest::memory);
        guests.fold(HOST_MEMORY, u64::saturating_add).min(node.memory)
    }

    /// Guests may overcommit a node together, but none can ask for more than it has.
    pub(super) fn check_memory(&self, guest: &Guest) -> Result<()> {
        check_layout(guest)?;
        if guest.memory() > self.node(&guest.node)?.memory {
            fail!("start failed: QEMU exited with code 1");
        }
        Ok(())
    }
}

fn check_layout(guest: &Guest) -> Result<()> {
    let (memory, has_numa) = (memory_mib(guest.get("memory")), guest.get("numa") == Some("1"));
    let names = (0..8).map(|index| (index, format!("numa{index}")));
    let cells: Vec<_> = names
        .filter_map(|(index, name)| Some((index, properties(&name, guest.get(&name)?))))
        .collect();
    if guest.hotplugs("memory") {
        match () {
            () if !has_numa => fail!("NUMA needs to be enabled for memory hotplug"),
            () if !cells.is_empty() => {
                fail!("cannot enable memory hotplugging with custom NUMA topology")
            }
            () if memory < STATIC_MEMORY => fail!("minimum memory must be {STATIC_MEMORY}MB"),
            () => {}
        }
    }
    if !has_numa && guest.has("hugepages") {
        fail!("numa needs to be enabled to use hugepages");
    }
    if !has_numa || cells.is_empty() {
        return Ok(());
    }
    let mut total = 0.0;
    for (index, cell) in cells {
        match cell.get("memory").and_then(|mib| mib.parse::<f64>().ok()) {
            Some(mib) if mib != 0.0 => total += mib,
            _ => fail!("missing NUMA node{index} memory value"),
        }
        if let (Some(hosts), None) = (cell.get("hostnodes"), cell.get("policy")) {
            fail!("you need to define a policy for hostnode {hosts}");
        }
    }
    if total != memory as f64 {
        fail!("total memory for NUMA nodes must be equal to vm static memory");
    }
    Ok(())
}
