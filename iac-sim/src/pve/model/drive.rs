//! The value of a VM's drive option or a container's mount, taken apart.

use crate::pve::wire::error::{Result, fail};
use crate::pve::wire::property::{Properties, parse_size, print_size};
use crate::pve::wire::schema::is_match;
use crate::pve::wire::{container, options};

#[derive(Clone, Debug)]
pub struct Drive {
    pub slot: String,
    /// A volume id, a path, `none`, `cdrom`, or a request such as `store:32`.
    pub file: String,
    pub keys: Properties,
}

impl Drive {
    pub fn parse(slot: &str, value: &str) -> Self {
        let (mut keys, file_key) = if container::is_mount(slot) {
            (container::properties(slot, value), "volume")
        } else {
            (options::properties(slot, value), "file")
        };
        Self { slot: slot.to_owned(), file: keys.remove(file_key).unwrap_or_default(), keys }
    }

    pub fn print(&self) -> String {
        match self.keys.get("mp") {
            // Required keys come before the others.
            Some(path) => self.keys.print(&format!("{},mp={path}", self.file), &["mp"]),
            None => self.keys.print(&self.file, &[]),
        }
    }

    /// `bind` or `device`, for a container's mount of something on the host.
    pub fn host_mount_type(&self) -> Option<&'static str> {
        let path = self.file.strip_prefix('/')?;
        Some(if path.starts_with("dev/") { "device" } else { "bind" })
    }

    /// The storage of a container's mount, unless it is of something on the host.
    pub fn mount_storage(&self) -> Result<Option<&str>> {
        if self.storage().is_none() && self.host_mount_type().is_none() {
            fail!("unable to parse volume ID '{}'", self.file);
        }
        Ok(self.storage())
    }

    /// The storage, unless the file is a path or no file at all.
    pub fn storage(&self) -> Option<&str> {
        storage_of(&self.file)
    }

    pub fn is_cdrom(&self) -> bool {
        self.keys.get("media") == Some("cdrom")
    }

    pub fn is_cloud_init(&self) -> bool {
        let stem =
            self.file.trim_end_matches(".qcow2").trim_end_matches(".raw").trim_end_matches(".vmdk");
        stem.ends_with(":cloudinit") || stem.ends_with("-cloudinit")
    }

    /// A CD drive other than cloud-init's, so one whose medium is not the VM's own.
    pub fn is_plain_cdrom(&self) -> bool {
        self.is_cdrom() && !self.is_cloud_init()
    }

    pub fn wants_cloud_init_volume(&self) -> bool {
        self.storage().is_some() && self.file.ends_with(":cloudinit")
    }

    /// The bytes that `store:GIB` asks for.
    pub fn wanted_size(&self) -> Option<u64> {
        let (_, gib) = self.file.split_once(':')?;
        let is_number =
            gib.ends_with(|c: char| c.is_ascii_digit()) && is_match!(r"\d+(\.\d+)?", gib);
        let bytes =
            parse_size(&format!("{gib}G")).filter(|_| is_number && self.storage().is_some())?;
        Some(bytes / 1024 * 1024)
    }

    /// The storage on which this value makes a volume, if it makes one.
    pub fn allocates_on(&self) -> Option<&str> {
        self.storage().filter(|_| self.wants_cloud_init_volume() || self.wanted_size().is_some())
    }

    pub fn size(&self) -> Option<u64> {
        parse_size(self.keys.get("size")?)
    }

    pub fn set_size(&mut self, bytes: u64) {
        self.keys.set("size", print_size(bytes));
    }

    /// Whether the keys contradict each other.
    pub fn is_contradictory(&self) -> bool {
        let is_set = |key: &str| self.keys.get(key).is_some_and(|value| value != "0");
        let bursts = ["mbps", "mbps_rd", "mbps_wr"];
        let totals =
            [("mbps", "mbps_rd"), ("mbps", "mbps_wr"), ("iops", "iops_rd"), ("iops", "iops_wr")];
        bursts.iter().any(|limit| is_set(&format!("{limit}_max")) && !is_set(limit))
            || totals.iter().any(|(total, part)| is_set(total) && is_set(part))
            || self.is_cdrom()
                && (is_set("snapshot") || is_set("format") || self.slot.starts_with("virtio"))
    }
}

pub fn storage_of(file: &str) -> Option<&str> {
    file.split_once(':').filter(|_| !file.starts_with('/')).map(|(storage, _)| storage)
}
