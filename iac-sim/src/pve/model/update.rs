//! Checking the options of a create or an update, and writing an update as pending changes.

use std::collections::BTreeSet;

use super::State;
use super::access::ROOT;
use super::drive::{Drive, storage_of};
use super::guest::{Guest, Options, memory_mib, pinned_machine, print_boot_order};
use super::stamps::new_uuid;
use crate::pve::wire::error::{ApiError, Result, fail};
use crate::pve::wire::form::unescape;
use crate::pve::wire::formats::check_ssh_keys;
use crate::pve::wire::options::{self, is_drive};
use crate::pve::wire::params::Params;
use crate::pve::wire::schema::{family, split_list};

#[derive(Clone, Debug, Default)]
pub struct Update {
    pub set: Options,
    pub delete: Vec<String>,
    pub revert: Vec<String>,
    /// Destroys the volumes of deleted drives.
    pub force: bool,
    pub digest: Option<String>,
    pub skip_lock: bool,
}

impl Update {
    pub(super) fn check_names(&self, exists: fn(&str) -> bool) -> Result<()> {
        for (verb, names) in [("revert", &self.revert), ("delete", &self.delete)] {
            for name in names {
                if self.set.contains_key(name) {
                    let why =
                        format!("you can't use '-{name}' and -{verb} {name}' at the same time");
                    return Err(ApiError::parameter("delete", why));
                }
                if !exists(name) {
                    return Err(ApiError::parameter(verb, format!("unknown option '{name}'")));
                }
            }
        }
        if let Some(name) = self.delete.iter().find(|name| self.revert.contains(name)) {
            let why =
                format!("you can't use '-delete {name}' and -revert {name}' at the same time");
            return Err(ApiError::parameter("revert", why));
        }
        Ok(())
    }
}

impl State {
    /// Picks the VM options out of a request, refuses what no VM could take, and fills in MACs.
    pub fn accept_options(&mut self, user: &str, vmid: u32, params: &Params) -> Result<Options> {
        let mut accepted = params.0.clone();
        accepted.retain(|name, _| options::exists(name));
        if let Some(medium) = accepted.remove("cdrom") {
            let mut drive = Drive::parse("ide2", &medium);
            drive.keys.set("media", "cdrom");
            accepted.insert("ide2".into(), drive.print());
        }
        for (name, value) in &mut accepted {
            if name != "description" && name != "cipassword" && value.contains(['\n', '\r']) {
                fail!("property contains a line feed");
            }
            self.check_may_change(user, vmid, name, value)?;
            if let Some(old) = self.guests.find(vmid).and_then(|guest| guest.get(name)) {
                self.check_may_pass_through(user, name, old)?;
            }
            match family(name) {
                _ if is_drive(name) => *value = self.accept_drive(user, name, value)?,
                "unused" => *value = Drive::parse(name, value).file,
                "net" => *value = self.stored_nic(value, true),
                "vga" => check_clipboard(value)?,
                "tags" => *value = unique_tags(value),
                "vmgenid" if value == "1" => *value = new_uuid(),
                "sshkeys" => check_ssh_keys(&unescape(value))?,
                _ => {}
            }
        }
        Ok(accepted)
    }

    pub fn accept_update(&mut self, user: &str, vmid: u32, params: &Params) -> Result<Update> {
        let names = |list| {
            params.list(list).map(|name| if name == "cdrom" { "ide2" } else { name }.to_owned())
        };
        let update = Update {
            set: self.accept_options(user, vmid, params)?,
            delete: names("delete").collect(),
            revert: names("revert").collect(),
            force: params.flag("force"),
            digest: params.get("digest").map(Into::into),
            skip_lock: params.flag("skiplock"),
        };
        if update.set.is_empty() && update.delete.is_empty() && update.revert.is_empty() {
            fail!("no options specified");
        }
        update.check_names(options::exists)?;
        for name in &update.delete {
            let old = self.guests.find(vmid).and_then(|guest| guest.latest(name));
            self.check_may_change(user, vmid, name, old.unwrap_or_default())?;
        }
        Ok(update)
    }

    fn check_may_change(&self, user: &str, vmid: u32, name: &str, value: &str) -> Result<()> {
        if user == ROOT {
            return Ok(());
        }
        let require = |any_of: &[&str]| self.access.require(user, &format!("/vms/{vmid}"), any_of);
        self.check_may_pass_through(user, name, value)?;
        match family(name) {
            _ if is_drive(name) => {
                let drive = Drive::parse(name, value);
                if drive.is_cloud_init() {
                    require(&["VM.Config.Cloudinit"])?;
                }
                let is_cd = drive.is_cdrom() || drive.is_cloud_init();
                return require(&[if is_cd { "VM.Config.CDROM" } else { "VM.Config.Disk" }]);
            }
            "startup" => self.access.require(user, "/", &["Sys.Modify"])?,
            "net" => self.check_may_use_bridge(user, value)?,
            _ => {}
        }
        match options::privileges(name) {
            [] => fail!("only root can set '{name}' config"),
            any_of => require(any_of),
        }
    }

    pub(super) fn check_may_use_bridge(&self, user: &str, nic: &str) -> Result<()> {
        let keys = options::properties("net0", nic);
        let Some(bridge) = keys.get("bridge") else { return Ok(()) };
        let vlan = keys.get("tag").map(|tag| format!("/{tag}")).unwrap_or_default();
        let zone = self.site.zone_of(bridge);
        self.access.require(user, &format!("/sdn/zones/{zone}/{bridge}{vlan}"), &["SDN.Use"])
    }

    fn accept_drive(&self, user: &str, slot: &str, value: &str) -> Result<String> {
        let refuse = |why: &str| Err(ApiError::parameter(slot, why));
        let drive = Drive::parse(slot, value);
        let source = drive.keys.get("import-from");
        if drive.is_contradictory() {
            return refuse("unable to parse drive options");
        }
        if source.is_some() && drive.wanted_size() != Some(0) {
            return refuse(
                "'import-from' requires special syntax - use <storage ID>:0,import-from=<source>",
            );
        }
        if user != ROOT
            && source.into_iter().chain([&*drive.file]).any(|file| file.starts_with('/'))
        {
            fail!("Only root can pass arbitrary filesystem paths.");
        }
        match drive.allocates_on() {
            Some(_) if drive.wants_cloud_init_volume() => {}
            Some(storage) => {
                self.access.require_space(user, storage)?;
                self.storage.check_takes_disks(storage)?;
            }
            None if drive.file == "cdrom" => self.access.require(user, "/", &["Sys.Console"])?,
            None if drive.storage().is_none() => {}
            None => match self.storage.parse(&drive.file)?.content {
                "iso" if !drive.is_cdrom() => {
                    return refuse("explicit 'media=cdrom' is required for iso images");
                }
                "iso" | "images" => {}
                _ => return refuse("content type needs to be 'images' or 'iso'"),
            },
        }
        if let Some(source) = source.filter(|source| storage_of(source).is_some()) {
            let content = self.storage.parse(source)?.content;
            if content != "images" && content != "import" {
                return refuse(&format!(
                    "{source} has wrong type '{content}' - needs to be 'images' or 'import'"
                ));
            }
        }
        Ok(drive.print())
    }

    /// The checks made both before and after waiting for the VM's lock.
    pub fn check_update(&self, node: &str, vmid: u32, update: &Update) -> Result<()> {
        let guest = self.guests.on(node, vmid)?;
        guest.check_digest(update.digest.as_deref())?;
        if !update.skip_lock {
            guest.check_unlocked()?;
        }
        if update.set.contains_key("memory") || update.set.contains_key("balloon") {
            let sections = [&update.set, &guest.pending, &guest.options];
            let latest =
                |name| sections.iter().find_map(|section| section.get(name)).map(String::as_str);
            let balloon = latest("balloon").and_then(|mib| mib.parse().ok()).unwrap_or(0);
            if memory_mib(latest("memory")) < balloon {
                fail!("balloon value too large (must be smaller than assigned memory)");
            }
        }
        Ok(())
    }

    /// Not atomic, as on a real server: what was written before an error stays pending.
    pub fn update(&mut self, node: &str, vmid: u32, update: &Update) -> Result<()> {
        self.check_update(node, vmid, update)?;
        let guest = self.guests.on(node, vmid)?;
        let mut boot_order = guest.boot_order();
        let pending_before = guest.pending.get("boot").cloned();

        for name in &update.revert {
            self.drop_pending(node, vmid, name)?;
        }
        for name in &update.delete {
            self.stage_delete(node, vmid, name, update.force, &mut boot_order)?;
        }
        for (name, value) in &update.set {
            self.stage_value(node, vmid, name, value, update, &mut boot_order)?;
        }

        let guest = self.guests.on_mut(node, vmid)?;
        guest.drop_idle_changes();
        guest.forget_attached_unused();
        if !guest.is_running() {
            return self.apply_pending(node, vmid);
        }
        let mut changed: BTreeSet<_> = update.set.keys().chain(&update.delete).cloned().collect();
        if guest.pending.get("boot") != pending_before.as_ref() {
            changed.insert("boot".into());
        }
        self.hotplug(node, vmid, &changed)
    }

    /// Forgets what is pending for an option, and lets go of a volume that was made only for that.
    fn drop_pending(&mut self, node: &str, vmid: u32, name: &str) -> Result<()> {
        let guest = self.guests.on_mut(node, vmid)?;
        guest.pending_deletes.remove(name);
        let Some(value) = guest.pending.remove(name).filter(|_| is_drive(name)) else {
            return Ok(());
        };
        let dropped = Drive::parse(name, &value);
        if guest.drive(name).is_some_and(|current| current.file == dropped.file) {
            return Ok(());
        }
        self.release_volume(node, vmid, &dropped, false)
    }

    fn stage_delete(
        &mut self,
        node: &str,
        vmid: u32,
        name: &str,
        force: bool,
        boot_order: &mut Vec<String>,
    ) -> Result<()> {
        let guest = self.guests.on(node, vmid)?;
        if !guest.has(name) {
            return Ok(());
        }
        if let Some(drive) = guest.drive(name).filter(|_| family(name) == "unused") {
            guest.check_unprotected(&format!("can't remove unused disk '{}'", drive.file))?;
            self.release_volume(node, vmid, &drive, true)?;
            self.guests.on_mut(node, vmid)?.options.remove(name);
            return Ok(());
        }
        if is_drive(name) {
            guest.check_unprotected(&format!("can't remove drive '{name}'"))?;
        }
        self.drop_pending(node, vmid, name)?;
        let guest = self.guests.on_mut(node, vmid)?;
        guest.pending_deletes.insert(name.into(), force);
        if boot_order.iter().any(|device| device == name) {
            boot_order.retain(|device| device != name);
            guest.pending.insert("boot".into(), print_boot_order(boot_order));
        }
        Ok(())
    }

    fn stage_value(
        &mut self,
        node: &str,
        vmid: u32,
        name: &str,
        value: &str,
        update: &Update,
        boot_order: &mut Vec<String>,
    ) -> Result<()> {
        let guest = self.guests.on_mut(node, vmid)?;
        let value = match name {
            _ if guest.pending.get(name).is_some_and(|pending| pending == value) => return Ok(()),
            _ if is_drive(name) => {
                let mut drive = Drive::parse(name, value);
                let is_new_cd = drive.is_plain_cdrom() && !boot_order.contains(&drive.slot);
                if is_new_cd && !boot_order.is_empty() && !update.set.contains_key("boot") {
                    boot_order.push(name.into());
                    guest.pending.insert("boot".into(), print_boot_order(boot_order));
                }
                self.provide_volume(node, vmid, &mut drive)?;
                self.drop_pending(node, vmid, name)?;
                Some(drive.print())
            }
            "boot" => Some(checked_boot_order(guest, value, update)?),
            "ostype"
                if !update.set.contains_key("machine")
                    && !guest.pending.contains_key("machine") =>
            {
                if let Some(machine) = pinned_machine(Some(value), guest.get("machine")) {
                    guest.pending.insert("machine".into(), machine);
                }
                Some(value.into())
            }
            _ => options::as_stored(name, value),
        };
        self.guests.on_mut(node, vmid)?.stage(name, value);
        Ok(())
    }
}

fn checked_boot_order(guest: &Guest, value: &str, update: &Update) -> Result<String> {
    let Some(order) = options::properties("boot", value).remove("order") else {
        return Ok(options::as_stored("boot", value).unwrap_or_default());
    };
    let devices: Vec<_> = split_list(&order).map(String::from).collect();
    for device in &devices {
        if !(guest.has(device) || update.set.contains_key(device)) || update.delete.contains(device)
        {
            fail!("invalid bootorder: device '{device}' does not exist'");
        }
    }
    Ok(print_boot_order(&devices))
}

fn check_clipboard(vga: &str) -> Result<()> {
    let keys = options::properties("vga", vga);
    let has_no_screen = |kind: &str| kind == "none" || kind.starts_with("serial");
    if keys.get("clipboard").is_some() && keys.get("type").is_some_and(has_no_screen) {
        fail!("vga type {} is not compatible with VNC clipboard", keys.get("type").unwrap_or(""));
    }
    Ok(())
}

pub(super) fn unique_tags(tags: &str) -> String {
    let unique: BTreeSet<_> = split_list(tags).map(str::to_lowercase).collect();
    Vec::from_iter(unique).join(";")
}
