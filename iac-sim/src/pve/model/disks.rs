//! Making, growing, moving and letting go of a VM's disks.

use super::State;
use super::drive::Drive;
use super::guest::{Guest, Options};
use super::storage::{Allocation, DiskKind, Volume, VolumeName};
use crate::pve::wire::error::{ApiError, Result, fail};
use crate::pve::wire::options;
use crate::pve::wire::property::parse_size;

const CLOUD_INIT_SIZE: u64 = 4 << 20;
const TPM_STATE_SIZE: u64 = 4 << 20;

#[derive(Clone, Debug)]
pub struct DiskMove {
    pub slot: String,
    pub storage: String,
    pub format: Option<String>,
    pub delete_source: bool,
    pub digest: Option<String>,
}

/// The datastores on which these options make volumes.
pub fn allocating_storages(options: &Options) -> Vec<String> {
    let drives = options.iter().filter(|(name, _)| options::is_drive(name));
    drives
        .filter_map(|(slot, value)| Drive::parse(slot, value).allocates_on().map(Into::into))
        .collect()
}

impl State {
    /// Turns a drive as it was asked for into one with a real volume.
    pub(super) fn provide_volume(
        &mut self,
        node: &str,
        vmid: u32,
        drive: &mut Drive,
    ) -> Result<()> {
        if drive.is_cloud_init() {
            let mut others = self.guests.on(node, vmid)?.all_drives();
            if let Some(other) =
                others.find(|other| other.slot != drive.slot && other.is_cloud_init())
            {
                fail!("{} - cloud-init drive is already attached at '{}'", drive.slot, other.slot);
            }
        }
        let Some(storage) = drive.allocates_on().map(String::from) else {
            return self.attach_existing(node, drive);
        };
        let wanted = drive.keys.remove("format");
        let (format, size, kind) = if drive.wants_cloud_init_volume() {
            let format = wanted.unwrap_or(self.storage.usable_format(&storage, "qcow2").into());
            (format, CLOUD_INIT_SIZE, DiskKind::CloudInit)
        } else if let Some(source) = drive.keys.remove("import-from") {
            let (size, format) = self.import_source(node, &source)?;
            let format = self.storage.usable_format(&storage, wanted.as_ref().unwrap_or(&format));
            (format.into(), size, DiskKind::Plain)
        } else {
            (wanted.unwrap_or("raw".into()), new_disk_size(drive)?, DiskKind::Plain)
        };
        let disk = Allocation { storage: &storage, owner: vmid, format: &format, size, kind };
        drive.file = self.storage.allocate(node, &disk)?;
        match kind {
            DiskKind::CloudInit => drive.keys.set("media", "cdrom"),
            _ => drive.set_size(size),
        }
        Ok(())
    }

    fn import_source(&self, node: &str, source: &str) -> Result<(u64, String)> {
        if source.starts_with('/') {
            fail!("unable to find file '{source}'");
        }
        let name = self.storage.parse(source)?;
        self.storage.datastore_on(node, &name.storage)?;
        match self.storage.find(node, source) {
            Some(volume) => Ok((volume.disk_size, name.format)),
            None => fail!("failed to stat '{}'", self.storage.path(&name)),
        }
    }

    fn attach_existing(&self, node: &str, drive: &mut Drive) -> Result<()> {
        if drive.storage().is_none() {
            drive.keys.remove("size");
            return Ok(());
        }
        let (name, volid) = (self.storage.parse(&drive.file)?, &drive.file);
        if let Some(format) = drive.keys.get("format").filter(|&format| format != name.format) {
            fail!(
                "drive '{}' - volume '{volid}' - 'format={format}' option different from storage format '{}'",
                drive.slot,
                name.format
            );
        }
        self.storage.datastore_on(node, &name.storage)?;
        let Some(volume) = self.storage.find(node, volid) else {
            fail!("volume {volid} does not exist")
        };
        drive.set_size(volume.disk_size);
        Ok(())
    }

    /// Lets go of a drive's volume: it becomes unused, or is freed if `destroy` or if it is cloud-init's.
    pub(super) fn release_volume(
        &mut self,
        node: &str,
        vmid: u32,
        drive: &Drive,
        destroy: bool,
    ) -> Result<()> {
        if drive.is_plain_cdrom() || self.storage.owner(&drive.file) != Some(vmid) {
            return Ok(());
        }
        if destroy && self.guests.on(node, vmid)?.snapshotted.contains(&drive.file) {
            fail!("unable to delete '{}' - volume is still in use (snapshot?)", drive.file);
        }
        if destroy || drive.is_cloud_init() {
            self.free_volume(node, &drive.file)
        } else {
            self.guests.on_mut(node, vmid)?.add_unused(&drive.file);
            Ok(())
        }
    }

    pub fn add_snapshot(&mut self, node: &str, vmid: u32, name: &str) -> Result<()> {
        let mut disks = self.guests.on(node, vmid)?.drives();
        disks.retain(|drive| drive.storage().is_some() && !drive.is_cdrom());
        for disk in &disks {
            let volume = self.storage.parse(&disk.file)?;
            let kind = self.storage.datastore(&volume.storage)?.kind.as_str();
            if volume.format != "qcow2" && !matches!(kind, "lvmthin" | "zfspool" | "rbd" | "btrfs")
            {
                fail!("snapshot feature is not available");
            }
        }
        let guest = self.guests.on_mut(node, vmid)?;
        guest.snapshotted.extend(disks.into_iter().map(|disk| disk.file));
        guest.set("parent", name);
        Ok(())
    }

    pub fn free_volume(&mut self, node: &str, volid: &str) -> Result<()> {
        if self.storage.has_linked_clones(node, volid) {
            fail!("base volume '{volid}' is still in use by linked clones");
        }
        self.storage.free(node, volid);
        Ok(())
    }

    pub fn resize_disk(&mut self, node: &str, vmid: u32, slot: &str, size: &str) -> Result<()> {
        let mut drive = self.existing_drive(node, vmid, slot)?;
        if drive.is_cdrom() {
            fail!("you can't resize a cdrom");
        }
        let volume = self.storage.get(node, &drive.file)?.clone();
        let size = requested_size(volume.size, size)?;
        if size < volume.size {
            fail!("shrinking disks is not supported");
        }
        if size > volume.size {
            let storage = drive.storage().unwrap_or_default();
            self.storage.check_room_for_disk(node, storage, size - volume.size)?;
            self.storage.put(node, &drive.file, Volume { size, disk_size: size, ..volume })?;
            drive.set_size(size);
            self.guests.on_mut(node, vmid)?.set(slot, drive.print());
        }
        Ok(())
    }

    pub fn existing_drive(&self, node: &str, vmid: u32, slot: &str) -> Result<Drive> {
        let drive = self.guests.on(node, vmid)?.drive(slot);
        drive.ok_or_else(|| ApiError::failed(format!("disk '{slot}' does not exist")))
    }

    pub fn check_disk_move(&self, node: &str, vmid: u32, order: &DiskMove) -> Result<Drive> {
        let guest = self.guests.on(node, vmid)?;
        guest.check_unlocked()?;
        guest.check_unmodified(order.digest.as_deref())?;
        let drive = self.existing_drive(node, vmid, &order.slot)?;
        if drive.is_plain_cdrom() {
            fail!("you can't move a cdrom");
        }
        let source = self.storage.parse(&drive.file)?;
        if source.storage == order.storage
            && order.format.as_ref().is_none_or(|format| *format == source.format)
        {
            fail!("you can't move to the same storage with same format");
        }
        if order.delete_source && guest.snapshotted.contains(&drive.file) {
            fail!("you can't move a disk with snapshots and delete the source");
        }
        self.storage.datastore_on(node, &order.storage)?;
        self.storage.check_takes_disks(&order.storage)?;
        Ok(drive)
    }

    pub fn move_disk(&mut self, node: &str, vmid: u32, order: &DiskMove) -> Result<()> {
        let source = self.check_disk_move(node, vmid, order)?;
        self.replace_with_copy(node, vmid, &source, order)
    }

    pub fn replace_with_copy(
        &mut self,
        node: &str,
        vmid: u32,
        source: &Drive,
        order: &DiskMove,
    ) -> Result<()> {
        let mut copy = self
            .copy_disk((node, node), vmid, source, Some(&order.storage), order.format.as_deref())
            .map_err(|error| error.prefixed("storage migration failed: "))?;
        if self.guests.on(node, vmid)?.is_template() && !copy.is_cloud_init() {
            copy.file = self.storage.make_base(node, &copy.file)?;
        }
        let value = if options::is_drive(&order.slot) { copy.print() } else { copy.file };
        self.guests.on_mut(node, vmid)?.set(&order.slot, value);
        let destroy = order.delete_source && !self.storage.has_linked_clones(node, &source.file);
        self.release_volume(node, vmid, source, destroy)
    }

    pub(super) fn copy_format<'a>(
        &self,
        source: &Drive,
        storage: &str,
        wanted: &'a str,
        size: u64,
    ) -> &'a str {
        let owner = self.storage.owner(&source.file).and_then(|vmid| self.guests.find(vmid));
        if owner.is_some_and(|guest| guest.is_container) {
            return self.storage.mount_format(storage, size);
        }
        self.storage.usable_format(storage, wanted)
    }

    /// As a listing shows it. Only its owner tells a container's volume from a VM's.
    pub fn content_type(&self, volume: &VolumeName) -> &'static str {
        let owner = volume.owner.and_then(|vmid| self.guests.find(vmid));
        owner.map_or(volume.content, Guest::volume_content)
    }

    /// A full copy for `owner`, made from the first node to the second.
    pub(super) fn copy_disk(
        &mut self,
        (from, to): (&str, &str),
        owner: u32,
        source: &Drive,
        storage: Option<&str>,
        format: Option<&str>,
    ) -> Result<Drive> {
        let name = self.storage.parse(&source.file)?;
        let size = self.storage.get(from, &source.file)?.size;
        let storage = storage.unwrap_or(&name.storage);
        let format = self.copy_format(source, storage, format.unwrap_or(&name.format), size);
        let kind = match () {
            () if source.is_cloud_init() => DiskKind::CloudInit,
            () if from != to && name.is_base() => DiskKind::Base,
            () => DiskKind::Plain,
        };
        let mut copy = source.clone();
        copy.file =
            self.storage.allocate(to, &Allocation { storage, owner, format, size, kind })?;
        copy.keys.remove("format");
        copy.set_size(size);
        Ok(copy)
    }
}

/// `size` is absolute, or relative after a `+`.
pub(super) fn requested_size(current: u64, size: &str) -> Result<u64> {
    let Some(bytes) = parse_size(size.trim_start_matches('+')) else {
        fail!("invalid size '{size}'")
    };
    Ok(if size.starts_with('+') { current.saturating_add(bytes) } else { bytes })
}

fn new_disk_size(drive: &Drive) -> Result<u64> {
    match (drive.slot.as_str(), drive.wanted_size()) {
        ("efidisk0", _) if drive.keys.get("efitype") == Some("4m") => Ok(528 << 10),
        ("efidisk0", _) => Ok(128 << 10),
        ("tpmstate0", _) => Ok(TPM_STATE_SIZE),
        (_, Some(size @ 1..)) => Ok(size),
        _ => fail!("unable to create image: the size may not be zero"),
    }
}
