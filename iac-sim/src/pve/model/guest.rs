//! One VM or container: its config file and its process.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Instant;

use aws_lc_rs::digest;

use super::NODE_CPUS;
use super::drive::Drive;
use crate::pve::wire::error::{Result, fail};
use crate::pve::wire::options;
use crate::pve::wire::schema::{family, split_list, split_slot};

pub type Options = BTreeMap<String, String>;

#[derive(Clone, Debug, Default)]
pub struct Guest {
    pub node: String,
    pub pool: Option<String>,
    pub is_container: bool,
    pub setup: Setup,
    /// In effect.
    pub options: Options,
    pub pending: Options,
    /// Options to be removed, and whether their volume is to be destroyed.
    pub pending_deletes: BTreeMap<String, bool>,
    /// The settings with which the cloud-init drive was last built.
    pub cloud_init_drive: Options,
    /// The volumes that snapshots refer to. The latest snapshot's name is the option `parent`.
    pub snapshotted: BTreeSet<String>,
    pub process: Option<Process>,
    pub starts: u32,
    pub reboots: u32,
}

#[derive(Clone, Debug)]
pub struct Process {
    pub since: Instant,
    /// What the guest read from its cloud-init drive as it booted.
    pub cloud_init: Options,
}

/// What a node reports about a guest from time to time.
#[derive(Clone, Debug)]
pub struct Statistics {
    pub is_container: bool,
    pub name: Option<String>,
    pub running_since: Option<Instant>,
    pub template: bool,
    pub cpus: u64,
    pub memory: u64,
    pub boot_disk: u64,
}

impl Guest {
    pub fn locked(node: &str, lock: &str) -> Self {
        Self {
            node: node.into(),
            options: [("lock".into(), lock.into())].into(),
            ..Self::default()
        }
    }

    pub fn get(&self, name: &str) -> Option<&str> {
        self.options.get(name).map(String::as_str)
    }

    pub fn set(&mut self, name: &str, value: impl Into<String>) {
        self.options.insert(name.to_owned(), value.into());
    }

    /// What messages call it.
    pub fn label(&self) -> &'static str {
        if self.is_container { "CT" } else { "VM" }
    }

    pub fn name(&self) -> Option<&str> {
        self.get(if self.is_container { "hostname" } else { "name" })
    }

    /// The content type that a datastore needs to hold its volumes.
    pub fn volume_content(&self) -> &'static str {
        if self.is_container { "rootdir" } else { "images" }
    }

    pub fn is_running(&self) -> bool {
        self.process.is_some()
    }

    pub fn is_template(&self) -> bool {
        self.get("template") == Some("1")
    }

    pub fn has_agent_enabled(&self) -> bool {
        self.get("agent")
            .is_some_and(|agent| options::properties("agent", agent).get("enabled") == Some("1"))
    }

    pub fn hotplugs(&self, feature: &str) -> bool {
        let features =
            self.get("hotplug").filter(|&text| text != "1").unwrap_or("network,disk,usb");
        split_list(features).any(|name| name == feature)
    }

    pub fn check_unlocked(&self) -> Result<()> {
        match self.get("lock") {
            Some(lock) => fail!("{} is locked ({lock})", self.label()),
            None => Ok(()),
        }
    }

    pub fn check_unprotected(&self, action: &str) -> Result<()> {
        if self.get("protection") == Some("1") {
            fail!("{action} - protection mode enabled");
        }
        Ok(())
    }

    /// Whether it is in effect or waiting to be.
    pub fn has(&self, name: &str) -> bool {
        self.options.contains_key(name) || self.pending.contains_key(name)
    }

    /// The pending value, or else the one in effect.
    pub fn latest(&self, name: &str) -> Option<&str> {
        self.pending.get(name).map(String::as_str).or(self.get(name))
    }

    pub fn digest(&self) -> String {
        let mut hash = digest::Context::new(&digest::SHA1_FOR_LEGACY_USE_ONLY);
        for section in [&self.options, &self.pending] {
            for (name, value) in section {
                [name, ": ", value, "\n"].iter().for_each(|part| hash.update(part.as_bytes()));
            }
            hash.update(b"\n");
        }
        hash.update(format!("{:?}", self.pending_deletes).as_bytes());
        hex::encode(hash.finish())
    }

    pub fn check_digest(&self, digest: Option<&str>) -> Result<()> {
        if digest.is_some_and(|digest| !digest.is_empty() && digest != self.digest()) {
            fail!("checksum mismatch (file change by other user?)");
        }
        Ok(())
    }

    /// As [`check_digest`](Self::check_digest), in the words that most endpoints use.
    pub fn check_unmodified(&self, digest: Option<&str>) -> Result<()> {
        if self.check_digest(digest).is_err() {
            fail!("detected modified configuration - file changed by other user? Try again.");
        }
        Ok(())
    }

    /// Makes a value pending, or with `None` the option's removal.
    pub fn stage(&mut self, name: &str, value: Option<String>) {
        self.pending_deletes.remove(name);
        self.pending.remove(name);
        match value {
            Some(value) => drop(self.pending.insert(name.into(), value)),
            None => drop(self.pending_deletes.insert(name.into(), false)),
        }
    }

    /// Forgets pending changes that would change nothing.
    pub fn drop_idle_changes(&mut self) {
        let Self { options, pending, pending_deletes, .. } = self;
        pending.retain(|name, value| options.get(name) != Some(value));
        pending_deletes.retain(|name, _| options.contains_key(name));
    }

    /// The config as it will be once the pending changes are applied.
    pub fn future_options(&self) -> Options {
        let mut options = self.options.clone();
        options.extend(self.pending.clone());
        options.retain(|name, _| !self.pending_deletes.contains_key(name));
        options
    }

    pub fn drive(&self, slot: &str) -> Option<Drive> {
        Some(Drive::parse(slot, self.get(slot)?))
    }

    /// Attached drives, in the order in which Proxmox looks for one to boot from.
    pub fn drives(&self) -> Vec<Drive> {
        let slots = self.options.iter().filter(|(name, _)| options::is_drive(name));
        let mut drives: Vec<_> = slots.map(|(slot, value)| Drive::parse(slot, value)).collect();
        drives.sort_by_key(|drive| {
            let (bus, index) = split_slot(&drive.slot).unwrap_or_default();
            // A root volume has no bus.
            let rank = ["", "ide", "scsi", "virtio", "sata"].iter().position(|&name| name == bus);
            (rank.unwrap_or(usize::MAX), index)
        });
        drives
    }

    /// Attached, pending and unused.
    pub fn all_drives(&self) -> impl Iterator<Item = Drive> {
        let all = self.options.iter().chain(&self.pending);
        all.filter(|(name, _)| options::is_drive(name) || family(name) == "unused")
            .map(|(slot, value)| Drive::parse(slot, value))
    }

    pub fn nics(&self) -> impl Iterator<Item = (u32, &str)> {
        self.options.iter().filter_map(|(name, value)| match split_slot(name)? {
            ("net", index) => Some((index, value.as_str())),
            _ => None,
        })
    }

    pub fn boot_order(&self) -> Vec<String> {
        let boot = options::properties("boot", self.get("boot").unwrap_or_default());
        split_list(boot.get("order").unwrap_or_default()).map(Into::into).collect()
    }

    /// What would go on the cloud-init drive now: nothing, if there is no such drive.
    pub fn cloud_init_settings(&self) -> Options {
        if !self.drives().iter().any(Drive::is_cloud_init) {
            return Options::new();
        }
        let mut settings = self.options.clone();
        settings.retain(|name, _| {
            options::is_cloud_init(name) || matches!(family(name), "name" | "net")
        });
        settings
    }

    pub fn add_unused(&mut self, volid: &str) {
        let is_listed =
            |(name, value): (&String, &String)| name.starts_with("unused") && value == volid;
        if !self.options.iter().any(is_listed)
            && let Some(slot) = (0..256).map(|n| format!("unused{n}")).find(|slot| !self.has(slot))
        {
            self.set(&slot, volid);
        }
    }

    /// A volume that has been attached again is no longer listed as unused.
    pub fn forget_attached_unused(&mut self) {
        let attached = self.all_drives().filter(|drive| options::is_drive(&drive.slot));
        let attached: Vec<_> = attached.map(|drive| drive.file).collect();
        self.options.retain(|name, value| !name.starts_with("unused") || !attached.contains(value));
    }

    pub fn most_cpus(&self) -> u64 {
        self.number("cores").unwrap_or(1).saturating_mul(self.number("sockets").unwrap_or(1))
    }

    /// In bytes.
    pub fn memory(&self) -> u64 {
        memory_mib(self.get("memory")).saturating_mul(1 << 20)
    }

    pub fn number(&self, name: &str) -> Option<u64> {
        self.get(name)?.parse().ok()
    }

    pub fn statistics(&self) -> Statistics {
        let (boot_order, cpus) = if self.is_container {
            (vec!["rootfs".into()], self.number("cores").unwrap_or(NODE_CPUS))
        } else {
            (self.boot_order(), self.number("vcpus").unwrap_or(self.most_cpus()))
        };
        let boot_drives = boot_order.into_iter().filter(|slot| options::is_drive(slot));
        let boot_disk =
            boot_drives.filter_map(|slot| self.drive(&slot)).find(|drive| !drive.is_cdrom());
        Statistics {
            is_container: self.is_container,
            name: self.name().map(Into::into),
            running_since: self.process.as_ref().map(|process| process.since),
            template: self.is_template(),
            cpus,
            memory: self.memory(),
            boot_disk: boot_disk.and_then(|drive| drive.size()).unwrap_or(0),
        }
    }
}

pub fn memory_mib(option: Option<&str>) -> u64 {
    option.and_then(|text| text.trim_start_matches("current=").parse().ok()).unwrap_or(512)
}

pub fn print_boot_order(devices: &[String]) -> String {
    // An empty value reads back as a space.
    if devices.is_empty() { " ".into() } else { format!("order={}", devices.join(";")) }
}

/// Windows guests are pinned to a machine version, so that their hardware never changes.
pub fn pinned_machine(ostype: Option<&str>, machine: Option<&str>) -> Option<String> {
    ostype.filter(|ostype| ostype.starts_with('w'))?;
    let keys = options::properties("machine", machine.unwrap_or_default());
    let pinned = match keys.get("type") {
        None | Some("pc") => "pc-i440fx-10.1",
        Some("q35") => "pc-q35-10.1",
        Some(_) => return None,
    };
    Some(keys.print(pinned, &["type"]))
}

/// What a container was set up with. No endpoint reads it back.
#[derive(Clone, Debug, Default)]
pub struct Setup {
    pub ostemplate: Option<String>,
    pub password: Option<String>,
    pub ssh_keys: Option<String>,
}
