//! Moving a guest, and its local volumes, to another node.

use super::State;
use super::drive::Drive;
use super::storage::VolumeName;
use crate::pve::wire::error::{ApiError, Result, fail};
use crate::pve::wire::options::is_drive;
use crate::pve::wire::schema::split_list;

#[derive(Clone, Debug, Default)]
pub struct Migration {
    pub vmid: u32,
    pub from: String,
    pub to: String,
    pub with_local_disks: bool,
    /// Whether a stopped VM may leave with devices of this node.
    pub force: bool,
    /// `a:b` pairs, and at most one bare datastore for all the rest.
    pub storage_map: String,
}

impl Migration {
    fn destination<'a>(&'a self, storage: &'a str) -> &'a str {
        let entries = || split_list(&self.storage_map).filter(|&entry| entry != "1");
        let paired = entries().find_map(|entry| entry.strip_prefix(storage)?.strip_prefix(':'));
        paired.or_else(|| entries().find(|entry| !entry.contains(':'))).unwrap_or(storage)
    }
}

impl State {
    pub fn check_migration_target(&self, order: &Migration) -> Result<()> {
        if order.to == order.from {
            return Err(ApiError::parameter("target", "target is local node."));
        }
        self.node(&order.to).map(drop)
    }

    fn local_drives(&self, order: &Migration) -> Result<Vec<Drive>> {
        let drives = self.guests.on(&order.from, order.vmid)?.all_drives();
        Ok(drives
            .filter(|drive| drive.wanted_size().is_none())
            .filter(|drive| drive.storage().is_some_and(|it| !self.storage.is_shared(it)))
            .collect())
    }

    /// Returns the datastores that get volumes on the target.
    pub fn migration_storages(&self, order: &Migration) -> Result<Vec<String>> {
        let mut storages = Vec::new();
        let guest = self.guests.on(&order.from, order.vmid)?;
        let content = guest.volume_content();
        for drive in guest.all_drives() {
            match drive.storage() {
                Some(storage) if self.storage.is_shared(storage) => {
                    self.storage.datastore_on(&order.to, storage)?;
                }
                Some(storage) if !drive.is_plain_cdrom() => {
                    let storage = order.destination(storage);
                    if !self.storage.datastore_on(&order.to, storage)?.takes(content) {
                        fail!(
                            "{}: content type '{content}' is not available on storage '{storage}'",
                            drive.file
                        );
                    }
                    storages.push(storage.to_owned());
                }
                _ => {}
            }
        }
        Ok(storages)
    }

    /// What the worker finds in the way. It logs these and gives up.
    pub fn migration_obstacles(&self, order: &Migration) -> Result<Vec<String>> {
        if !self.node(&order.to)?.online {
            return Ok(vec!["Can't connect to destination address using public key".into()]);
        }
        let guest = self.guests.on(&order.from, order.vmid)?;
        if let Err(why) = self.check_devices_can_move(guest, &order.to, order.force) {
            return Ok(vec![why.to_string()]);
        }
        // A container is shut down for the move.
        let is_live = guest.is_running() && !guest.is_container;
        let mut obstacles = Vec::new();
        for mount in guest.drives().iter().filter(|_| guest.is_container) {
            if let Some(kind) =
                mount.host_mount_type().filter(|_| mount.keys.get("shared") != Some("1"))
            {
                obstacles.push(format!("cannot migrate local {kind} mount point '{}'", mount.slot));
            }
        }
        for drive in self.local_drives(order)? {
            let volid = &drive.file;
            let is_attached_disk = is_drive(&drive.slot) && !drive.is_cloud_init();
            let (volume, snapshotted) =
                (self.storage.parse(volid)?, guest.snapshotted.contains(volid));
            let keeps_snapshots = volume.format == "qcow2"
                || matches!(&*self.storage.datastore(&volume.storage)?.kind, "zfspool" | "btrfs");
            let why = match () {
                () if drive.is_plain_cdrom() => "local cdrom image",
                () if volume.name.contains("base") && !volume.is_base() => {
                    "it's a clone of a template's disk"
                }
                () if self.storage.owner(volid) != Some(order.vmid) => "owned by other VM",
                () if snapshotted && is_live => {
                    "online storage migration not possible if non-replicated snapshot exists"
                }
                () if snapshotted && !keeps_snapshots => "non-migratable snapshot exists",
                () if is_attached_disk && is_live && !order.with_local_disks => {
                    "can't live migrate attached local disks without with-local-disks option"
                }
                // QEMU mirrors these, into any format. The rest are copied by the storage layer.
                () if is_attached_disk && is_live && drive.slot != "tpmstate0" => {
                    continue;
                }
                () => {
                    let target = order.destination(&volume.storage);
                    if let Err(why) = self.check_transfer(&volume, target, snapshotted) {
                        obstacles.push(format!(
                            "storage migration for '{volid}' to storage '{target}' failed - {why}"
                        ));
                    }
                    continue;
                }
            };
            obstacles.push(format!("can't migrate local disk '{volid}': {why}"));
        }
        if is_live {
            let missing =
                guest.nics().filter_map(|(_, nic)| self.check_bridge(&order.to, nic).err());
            obstacles.extend(missing.map(|error| format!("[{}] {error}", order.to)));
        }
        Ok(obstacles)
    }

    /// An offline copy converts nothing, so both ends must speak the same stream format.
    fn check_transfer(&self, volume: &VolumeName, target: &str, snapshotted: bool) -> Result<()> {
        let (from, to) =
            (&self.storage.datastore(&volume.storage)?.kind, self.storage.datastore(target)?);
        if !matches!(&*volume.format, "raw" | "subvol") && !to.is_file_based() {
            fail!("unsupported format '{}' for storage type {}", volume.format, to.kind);
        }
        let own_stream =
            from == "zfspool" || (from == "btrfs" && snapshotted && volume.format == "raw");
        if *from != to.kind && (own_stream || to.kind == "zfspool") {
            fail!("cannot migrate from storage type '{from}' to '{}'", to.kind);
        }
        Ok(())
    }

    pub fn migrate(&mut self, order: &Migration) -> Result<()> {
        let Migration { vmid, from, to, .. } = order;
        let guest = self.guests.on(from, *vmid)?;
        if !(guest.is_container && guest.is_running()) {
            return self.relocate(order);
        }
        self.stop(from, *vmid)?;
        self.relocate(order)?;
        self.start(to, *vmid)
    }

    fn relocate(&mut self, order: &Migration) -> Result<()> {
        let Migration { vmid, from, to, .. } = order;
        let mut sources = self.local_drives(order)?;
        sources.retain(|drive| self.storage.owner(&drive.file) == Some(*vmid));
        sources.sort_by(|a, b| a.file.cmp(&b.file));
        sources.dedup_by(|a, b| a.file == b.file);
        for source in &sources {
            self.storage.get(from, &source.file)?;
        }
        for source in sources {
            let storage = source.storage().map(|storage| order.destination(storage));
            let copy = self.copy_disk((from, to), *vmid, &source, storage, None)?;
            self.storage.free(from, &source.file);
            let guest = self.guests.on_mut(from, *vmid)?;
            if guest.snapshotted.remove(&source.file) {
                guest.snapshotted.insert(copy.file.clone());
            }
            let values = guest.options.iter_mut().chain(&mut guest.pending);
            for (_, value) in
                values.filter(|(name, _)| is_drive(name) || name.starts_with("unused"))
            {
                if value.split(',').next() == Some(&source.file) {
                    value.replace_range(..source.file.len(), &copy.file);
                }
            }
        }
        self.guests.on_mut(from, *vmid)?.node = to.clone();
        Ok(())
    }
}
