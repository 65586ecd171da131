//! A VM's live status.

use serde_json::Value;

use crate::api::reply::Fields;

/// Whether a guest runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum PowerState {
    /// It has a process, though that may be paused.
    Running,
    /// It has none.
    Stopped,
    /// The server does not say, as for a new guest or one on a node that is down.
    Unknown,
}

impl PowerState {
    pub(in crate::api) fn parse(entry: &Value) -> Self {
        match entry["status"].as_str() {
            Some("running" | "paused") => Self::Running,
            Some("stopped") => Self::Stopped,
            _ => Self::Unknown,
        }
    }
}

/// A VM's live status, from its node.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct VmStatus {
    /// Its id.
    pub vmid: u32,
    /// Its name.
    pub name: Option<String>,
    /// Whether it runs.
    pub power: PowerState,
    /// QEMU's finer state, such as `paused` or `io-error`. Absent in a node's listing.
    pub qemu_state: Option<String>,
    /// The lock in its config, such as `clone`.
    pub lock: Option<String>,
    /// Whether it is a template.
    pub template: bool,
    /// Its tags.
    pub tags: Vec<String>,
    /// Whether the HA manager has it. Absent in a node's listing.
    pub ha_managed: Option<bool>,
    /// Its state in the HA manager, such as `started` or `error`. Absent in a node's listing.
    pub ha_state: Option<String>,
    /// Its virtual CPUs.
    pub cpus: Option<u32>,
    /// Its memory, in bytes.
    pub memory: Option<u64>,
    /// The seconds since it started.
    pub uptime: Option<u64>,
}

impl VmStatus {
    pub(super) fn parse(entry: &Value, vmid: Option<u32>) -> Option<Self> {
        Some(Self {
            vmid: vmid.or_else(|| entry.small_number("vmid"))?,
            name: entry.text("name"),
            power: PowerState::parse(entry),
            qemu_state: entry.text("qmpstatus"),
            lock: entry.text("lock"),
            template: entry.flag("template"),
            tags: entry.words("tags"),
            ha_managed: entry["ha"].optional_flag("managed"),
            ha_state: entry["ha"].text("state"),
            cpus: entry.small_number("cpus"),
            memory: entry.number("maxmem"),
            uptime: entry.number("uptime"),
        })
    }
}
