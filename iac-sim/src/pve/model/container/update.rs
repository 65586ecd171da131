//! Changing a container's options, at once or at its next start.

use std::collections::BTreeMap;

use crate::pve::model::State;
use crate::pve::model::drive::Drive;
use crate::pve::model::guest::Guest;
use crate::pve::model::update::{Update, unique_tags};
use crate::pve::wire::container::{self, as_stored, is_mount, properties};
use crate::pve::wire::error::{ApiError, Result, fail};
use crate::pve::wire::schema::{family, split_list};

/// A running container takes any change to these.
const AT_ONCE: &str = "cores cpulimit cpuunits description hookscript hostname lock memory net \
    onboot protection startup swap tags";

impl State {
    /// Unlike a VM's, a container's config is written once, so an error leaves it as it was.
    pub fn update_container(
        &mut self,
        user: &str,
        (node, vmid): (&str, u32),
        update: &Update,
    ) -> Result<()> {
        let before = self.container(node, vmid)?.clone();
        if !update.skip_lock {
            before.check_unlocked()?;
        }
        before.check_unmodified(update.digest.as_deref())?;
        update.check_names(container::exists)?;
        let removals = update.delete.iter().chain(&update.revert).map(|name| (name, None));
        for (name, new) in removals.chain(update.set.iter().map(|(name, new)| (name, Some(&**new))))
        {
            self.check_may_change_container((user, vmid), &before.options, name, new)?;
        }

        let staged = self.stage_container_update(before.clone(), vmid, update)?;
        *self.guests.on_mut(node, vmid)? = staged;
        let is_changed = |name: &str| {
            update.set.contains_key(name) || update.delete.iter().any(|other| other == name)
        };
        let problems = self.apply_container_pending(node, vmid, is_changed)?;
        if problems.is_empty() {
            return Ok(());
        }
        *self.guests.on_mut(node, vmid)? = before;
        Err(ApiError::parameters(problems))
    }

    fn stage_container_update(
        &self,
        mut guest: Guest,
        vmid: u32,
        update: &Update,
    ) -> Result<Guest> {
        for name in &update.revert {
            guest.pending.remove(name);
            guest.pending_deletes.remove(name);
        }
        for name in &update.delete {
            match family(name) {
                _ if !guest.has(name) => continue,
                "memory" | "rootfs" | "ostype" => {
                    fail!("unable to delete required option '{name}'")
                }
                "unprivileged" => fail!("unable to delete read-only option: '{name}'"),
                "mp" | "unused" => {
                    guest.check_unprotected(&format!("can't remove CT {vmid} drive '{name}'"))?;
                }
                _ => {}
            }
            guest.stage(name, None);
        }
        for (name, value) in &update.set {
            if is_mount(name) {
                guest.check_unprotected(&format!("can't update CT {vmid} drive '{name}'"))?;
            }
            guest.stage(
                name,
                as_stored(name, &self.accept_container_value(&guest.node, name, value)?),
            );
        }
        guest.drop_idle_changes();
        Ok(guest)
    }

    pub(super) fn accept_container_value(
        &self,
        node: &str,
        name: &str,
        value: &str,
    ) -> Result<String> {
        if name != "description" && value.contains('\n') {
            fail!("detected invalid newline inside property '{name}'");
        }
        let keys = properties(name, value);
        match family(name) {
            "unprivileged" => fail!("unable to modify read-only option: '{name}'"),
            "nameserver" | "searchdomain" => return Ok(Vec::from_iter(split_list(value)).join(" ")),
            "tags" => return Ok(unique_tags(value)),
            "rootfs" | "mp" => {
                if let Some(storage) = Drive::parse(name, value).mount_storage()?
                    && !self.storage.datastore(storage)?.takes("rootdir")
                {
                    fail!("storage '{storage}' does not allow content type 'rootdir' (Container)");
                }
            }
            "hookscript" if self.storage.find(node, value).is_none() => {
                fail!("script '{value}' does not exist")
            }
            "dev" if keys.get("path").is_none() => {
                fail!("Path is not defined for passthrough device {name}")
            }
            "net" if keys.get("host-managed") == Some("1") && keys.get("ip6") == Some("auto") => {
                fail!("{name}: SLAAC is not supported for host-managed network configuration.")
            }
            _ => {}
        }
        Ok(value.into())
    }

    /// Gives a mount point its volume and a NIC its address, as they take effect.
    pub(super) fn realize_container_value(
        &mut self,
        node: &str,
        vmid: u32,
        name: &str,
        value: &str,
    ) -> Result<String> {
        match family(name) {
            "rootfs" | "mp" => self.provide_mount(node, vmid, Drive::parse(name, value)),
            "net" => Ok(self.stored_container_nic(value, true)),
            _ => Ok(value.into()),
        }
    }

    pub(super) fn stored_container_nic(&mut self, nic: &str, keep_mac: bool) -> String {
        let mut keys = properties("net0", nic);
        keys.set("type", "veth");
        if !keep_mac || keys.get("hwaddr").is_none() {
            keys.set("hwaddr", self.new_mac());
        }
        keys.print(&format!("name={}", keys.get("name").unwrap_or_default()), &["name"])
    }

    /// Applies the selected changes that the container can take now. Returns those that failed.
    pub(in crate::pve::model) fn apply_container_pending(
        &mut self,
        node: &str,
        vmid: u32,
        is_selected: impl Fn(&str) -> bool,
    ) -> Result<BTreeMap<String, String>> {
        let guest = self.container(node, vmid)?;
        let running = guest.is_running();
        let waiting = guest.pending_deletes.keys().chain(guest.pending.keys());
        let due =
            waiting.filter(|name| is_selected(name) && (!running || can_hotplug(guest, name)));
        let mut problems = BTreeMap::new();
        for name in Vec::from_iter(due.cloned()) {
            let why = match self.apply_container_change(node, vmid, &name) {
                Ok(()) => continue,
                Err(why) if running => format!("unable to hotplug {name}: {why}\n"),
                Err(why) => format!("unable to apply pending change {name} : {why}\n"),
            };
            problems.insert(name, why);
        }
        self.guests.on_mut(node, vmid)?.forget_attached_unused();
        Ok(problems)
    }

    fn apply_container_change(&mut self, node: &str, vmid: u32, name: &str) -> Result<()> {
        let guest = self.container(node, vmid)?;
        let old = matches!(family(name), "mp" | "unused").then(|| guest.drive(name)).flatten();
        let new = match guest.pending.get(name).cloned() {
            // Stored as it was sent, even if it asks for a new volume.
            Some(value) if name == "rootfs" => Some(value),
            Some(value) => {
                if guest.is_running() && family(name) == "net" {
                    self.check_bridge(node, &value)?;
                }
                Some(self.realize_container_value(node, vmid, name, &value)?)
            }
            None => None,
        };
        let guest = self.guests.on_mut(node, vmid)?;
        guest.pending.remove(name);
        guest.pending_deletes.remove(name);
        let destroy = new.is_none() && family(name) == "unused";
        match new {
            Some(value) => guest.set(name, value),
            None => drop(guest.options.remove(name)),
        }
        match old.filter(|old| guest.all_drives().all(|mount| mount.file != old.file)) {
            Some(old) => self.release_volume(node, vmid, &old, destroy),
            None => Ok(()),
        }
    }
}

fn can_hotplug(guest: &Guest, name: &str) -> bool {
    match family(name) {
        // They can be added, but not changed or removed.
        "mp" | "dev" => guest.get(name).is_none(),
        "unused" => guest.pending_deletes.contains_key(name),
        family => AT_ONCE.split(' ').any(|at_once| at_once == family),
    }
}
