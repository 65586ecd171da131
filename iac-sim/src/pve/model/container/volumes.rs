//! Making, growing and moving a container's volumes.

use crate::pve::model::State;
use crate::pve::model::disks::{DiskMove, requested_size};
use crate::pve::model::drive::Drive;
use crate::pve::model::storage::{Allocation, DiskKind};
use crate::pve::wire::container::is_mount;
use crate::pve::wire::error::{Result, fail};

impl State {
    pub(super) fn provide_mount(
        &mut self,
        node: &str,
        vmid: u32,
        mut mount: Drive,
    ) -> Result<String> {
        let Some(storage) = mount.storage() else { return Ok(mount.print()) };
        let size = match mount.wanted_size() {
            Some(bytes) => {
                let size = bytes >> 20 << 20;
                let format = self.storage.mount_format(storage, size);
                if size == 0 && format == "raw" {
                    fail!("unable to create image: the size may not be zero");
                }
                let volume =
                    Allocation { storage, owner: vmid, format, size, kind: DiskKind::Plain };
                mount.file = self.storage.allocate(node, &volume)?;
                size
            }
            None => self.storage.get(node, &mount.file)?.size,
        };
        mount.set_size(size);
        Ok(mount.print())
    }

    /// Made at the request and again in the worker.
    pub fn check_mount_resize(
        &self,
        user: &str,
        (node, vmid): (&str, u32),
        slot: &str,
        size: &str,
    ) -> Result<()> {
        let mount = self.existing_drive(node, vmid, slot)?;
        let name = self.storage.parse(&mount.file)?;
        if let Some(owner) = name.owner.filter(|&owner| owner != vmid) {
            fail!("can't resize mount point owned by another container ({owner})");
        }
        self.access.require_space(user, &name.storage)?;
        let current = self.storage.get(node, &mount.file)?.size;
        match requested_size(current, size)? {
            wanted if wanted < current => fail!("unable to shrink disk size"),
            wanted if wanted == current => fail!("disk is already at specified size"),
            _ => Ok(()),
        }
    }

    pub fn check_mount_move(&self, node: &str, vmid: u32, order: &DiskMove) -> Result<()> {
        let (container, slot) = (self.unlocked_container(node, vmid)?, &order.slot);
        if container.is_running() {
            fail!("cannot move volumes of a running container");
        }
        if !is_mount(slot) {
            fail!(
                "cannot move volume '{slot}', only configured volumes can be moved to another storage"
            );
        }
        let mount = self.existing_drive(node, vmid, slot)?;
        if order.delete_source && container.snapshotted.contains(&mount.file) {
            fail!("you can't move a volume with snapshots and delete the source");
        }
        container.check_unmodified(order.digest.as_deref())
    }

    /// A copy of a volume may land only where containers can live.
    pub fn check_takes_mounts(&self, node: &str, storage: &str) -> Result<()> {
        if !self.storage.datastore_on(node, storage)?.takes("rootdir") {
            fail!("content type 'rootdir' is not available or configured on storage '{storage}'");
        }
        Ok(())
    }
}
