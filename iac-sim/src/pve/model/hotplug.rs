//! Putting pending changes into effect: all of them on a stopped VM, and some on a running one.

use std::collections::{BTreeMap, BTreeSet};

use super::State;
use super::drive::Drive;
use super::guest::Guest;
use crate::pve::wire::error::{ApiError, Result, fail};
use crate::pve::wire::options::{self, is_cloud_init, is_drive};
use crate::pve::wire::schema::family;

const AT_ONCE: [&str; 14] = [
    "cpulimit",
    "cpuunits",
    "description",
    "hookscript",
    "lock",
    "migrate_downtime",
    "migrate_speed",
    "name",
    "onboot",
    "protection",
    "shares",
    "startup",
    "tags",
    "vmstatestorage",
];
const DISK_KEYS_NEEDING_RESTART: [&str; 9] =
    ["aio", "cache", "discard", "iothread", "product", "queues", "ro", "ssd", "vendor"];
const NIC_KEYS_NEEDING_REPLUG: [&str; 4] = ["model", "macaddr", "mtu", "queues"];

impl State {
    pub(super) fn apply_pending(&mut self, node: &str, vmid: u32) -> Result<()> {
        let guest = self.guests.on(node, vmid)?;
        let names: Vec<_> =
            guest.pending_deletes.keys().chain(guest.pending.keys()).cloned().collect();
        names.iter().try_for_each(|name| self.apply_one(node, vmid, name))
    }

    /// Applies what a running VM can take. A change that fails stays pending.
    pub(super) fn hotplug(
        &mut self,
        node: &str,
        vmid: u32,
        changed: &BTreeSet<String>,
    ) -> Result<()> {
        let guest = self.guests.on(node, vmid)?;
        let waiting = guest.pending_deletes.keys().chain(guest.pending.keys());
        let names: Vec<_> =
            waiting.filter(|name| changed.contains(*name) || is_at_once(name)).cloned().collect();
        let mut problems = BTreeMap::new();
        for name in names {
            let outcome = match self.can_hotplug(self.guests.on(node, vmid)?, &name) {
                Ok(true) => self.apply_one(node, vmid, &name),
                other => other.map(drop),
            };
            if let Err(error) = outcome {
                problems.insert(name, format!("hotplug problem - {error}\n"));
            }
        }
        let guest = self.guests.on_mut(node, vmid)?;
        if guest.hotplugs("cloudinit") {
            guest.cloud_init_drive = guest.cloud_init_settings();
        }
        if problems.is_empty() { Ok(()) } else { Err(ApiError::parameters(problems)) }
    }

    fn apply_one(&mut self, node: &str, vmid: u32, name: &str) -> Result<()> {
        let guest = self.guests.on_mut(node, vmid)?;
        let old_drive = is_drive(name).then(|| guest.drive(name)).flatten();
        let destroy = guest.pending_deletes.remove(name).unwrap_or(false);
        match guest.pending.remove(name) {
            Some(value) => guest.set(name, value),
            None => drop(guest.options.remove(name)),
        }
        match old_drive.filter(|old| guest.drives().iter().all(|drive| drive.file != old.file)) {
            Some(old) => self.release_volume(node, vmid, &old, destroy),
            None => Ok(()),
        }
    }

    fn can_hotplug(&self, guest: &Guest, name: &str) -> Result<bool> {
        let (old, new) = (guest.get(name), guest.pending.get(name).map(String::as_str));
        let keys = |value| options::properties(name, value);
        Ok(match (family(name), old, new) {
            _ if is_at_once(name) => true,
            ("efidisk" | "tpmstate", ..) => false,
            _ if is_drive(name) => return can_hotplug_drive(guest, name, old, new),
            ("net", _, None) => guest.hotplugs("network"),
            ("net", _, Some(new)) => {
                let replugs = old
                    .is_none_or(|old| keys(old).differs_in(&keys(new), &NIC_KEYS_NEEDING_REPLUG));
                if replugs && !guest.hotplugs("network") {
                    return Ok(false);
                }
                self.check_bridge(&guest.node, new)?;
                true
            }
            ("balloon", ..) => (old == Some("0")) == (new == Some("0")),
            ("hotplug", ..) => {
                !old.into_iter().chain(new).any(|it| it.contains("cpu") || it.contains("memory"))
            }
            ("agent", Some(old), Some(new)) => !keys(old)
                .differs_in(&keys(new), &["enabled", "type", "freeze-fs", "guest-fsfreeze"]),
            ("tablet", ..) => guest.hotplugs("usb"),
            ("usb", ..) => {
                let plugs = guest.hotplugs("usb")
                    && matches!(guest.get("ostype"), Some("l26" | "win8" | "win10" | "win11"));
                if let Some(new) = new.filter(|_| plugs) {
                    self.check_host_device(&guest.node, name, new)?;
                }
                plugs
            }
            ("vcpus", ..) => guest.hotplugs("cpu"),
            ("memory", ..) => guest.hotplugs("memory"),
            _ => false,
        })
    }
}

fn is_at_once(name: &str) -> bool {
    AT_ONCE.contains(&name) || is_cloud_init(name)
}

fn can_hotplug_drive(
    guest: &Guest,
    slot: &str,
    old: Option<&str>,
    new: Option<&str>,
) -> Result<bool> {
    let can_plug = guest.hotplugs("disk") && matches!(family(slot), "scsi" | "virtio");
    let (Some(old), Some(new)) = (old, new) else { return Ok(can_plug) };
    let (old, new) = (Drive::parse(slot, old), Drive::parse(slot, new));
    if old.is_cdrom() != new.is_cdrom() {
        fail!("unable to change media type");
    }
    Ok(match () {
        () if old.is_cdrom() => true,
        () if old.file != new.file => can_plug,
        () => !old.keys.differs_in(&new.keys, &DISK_KEYS_NEEDING_RESTART),
    })
}
