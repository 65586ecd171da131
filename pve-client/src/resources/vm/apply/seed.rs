//! Uploading, attaching and deleting the ISO with a VM's custom cloud-init data.
//!
//! An ISO is uploaded only for a VM that is in state, under a name that says whose it is. One that
//! is not attached is in `cloud_init_leftovers` until it has been deleted.

use iac_core::backend::{FromText, Operation};
use iac_core::{Context, Result};
use sha2::{Digest, Sha256};

use super::Machine;
use crate::api::Upload;
use crate::resources::task::finish;
use crate::resources::vm::config::{Drive, Edit, Transition, cloud_init_slot, drives};
use crate::resources::vm::plan::usual_datastore;
use crate::resources::vm::seed;
use crate::{Connection, Vm, VolumeId};

const EMPTY_DRIVE: &str = "none,media=cdrom";

impl Machine<'_> {
    /// Takes out the cloud-init medium that cannot stay, and returns its slot.
    ///
    /// An ISO that a newer one replaces stays until then, so that the guest is never without.
    pub(super) async fn eject_cloud_init(
        &mut self,
        vm: &Transition<'_, Vm>,
    ) -> Result<Option<String>> {
        let after = vm.after;
        let drives = drives(&self.now().await?.config.next);
        let Some(drive) = drives.iter().find(|drive| drive.is_cloud_init() || drive.is_seed())
        else {
            return Ok(None);
        };
        let node = self.handle().node().to_owned();
        let changes_slot = after.cloud_init_slot.as_ref().is_some_and(|slot| *slot != drive.slot);
        let must_go = match (drive.is_seed(), after.has_custom_data()) {
            (false, is_replaced) => is_replaced,
            (true, _) if after.cloud_init_iso.is_some() => false,
            // A clone gives up its source's, which holds the source's name and addresses.
            (true, false) => {
                let is_dropped = vm.before.is_some_and(|before| before.cloud_init_iso.is_some());
                !vm.resets
                    || self.op.resumes()
                    || is_dropped
                    || after.cloud_init_datastore.is_some()
            }
            (true, true) => {
                let datastore = drive.datastore().unwrap_or_default();
                let leaves = after.node.as_ref().is_some_and(|target| *target != node);
                changes_slot || (leaves && !self.api.facts.is_shared(&node, &datastore).await?)
            }
        };
        if must_go {
            // Emptying the drive is also what frees Proxmox's own volume on a running VM.
            self.insert(&drive.slot, EMPTY_DRIVE).await?;
        }
        if must_go && changes_slot {
            self.remove(&drive.slot).await?;
        }
        Ok(Some(drive.slot.clone()))
    }

    async fn insert(&mut self, slot: &str, medium: &str) -> Result<()> {
        self.edit(&|config| {
            let mut edit = Edit::new(&config.next);
            let present = Drive::read(&config.next, slot);
            if config.next.get(slot).is_some() && present.is_disk() {
                return Err(format!("{slot} holds a disk, and cannot take cloud-init's ISO").into());
            }
            let file = present.volume().map(|volume| volume.to_string());
            if config.next.get(slot).is_none()
                || file.as_deref().unwrap_or("none") != file_of(medium)
            {
                edit.set.set(slot, medium);
            }
            Ok(edit)
        })
        .await
    }

    /// Makes an ISO of `vm`'s data and of the settings that the VM has by now, and attaches it.
    pub(super) async fn attach_seed(&mut self, vm: &Vm) -> Result<VolumeId> {
        let found = self.now().await?;
        let (present, slot) = (found.observe(vm, false), cloud_init_slot(vm, &found.config.next)?);
        let node = self.handle().node().to_owned();
        let datastore = match vm.cloud_init.as_ref().and_then(|it| it.iso_datastore.clone()) {
            Some(datastore) => datastore,
            None => usual_datastore(self.api, &node).await?,
        };
        let image = seed::build(&present)?;
        let volume = seed::volume(&present, &datastore, self.op.token())?;
        let name = volume.as_str().rsplit('/').next().unwrap_or_default();
        let digest = hex::encode(Sha256::digest(&image));
        let upload = Upload::bytes(image, "iso", name).checksum("sha256", &digest);
        self.op.progress("uploading the cloud-init ISO");
        let task = self.api.client().storage(&node, &datastore).upload(&upload, |_, _| {}).await?;
        finish(self.api, self.op, &task).await?;
        self.insert(&slot, &format!("{volume},media=cdrom")).await?;
        Ok(volume)
    }
}

fn file_of(medium: &str) -> &str {
    medium.split(',').next().unwrap_or(medium)
}

/// `NODE/VOLUME` of each ISO that `vm` is known to have.
pub(super) fn all_of(vm: &Vm) -> Vec<String> {
    let attached = vm.cloud_init_iso.iter().map(|iso| format!("{}/{iso}", vm.node_name()));
    vm.cloud_init_leftovers.iter().cloned().chain(attached).collect()
}

/// Deletes `places`, but for the volume `kept`. A file that is gone already is no error.
pub(super) async fn delete(
    places: &[String],
    kept: Option<&VolumeId>,
    api: &Connection,
    op: &Operation,
) -> Result<()> {
    for place in places {
        let (node, volume) = place.split_once('/').context("state names no node for an ISO")?;
        let volume = VolumeId::from_text(volume)?;
        if Some(&volume) == kept || !seed::is_seed(volume.as_str()) {
            continue;
        }
        match api.client().storage(node, volume.datastore()).delete_volume(volume.as_str()).await {
            Err(error) if error.is_storage_not_found() => {}
            task => finish(api, op, &task?).await?,
        }
    }
    Ok(())
}

/// Notes an ISO that is attached and no longer on its datastore, with which the VM cannot start.
pub(super) async fn notice_loss(vm: &mut Vm, api: &Connection) -> Result<()> {
    if let Some(iso) = &vm.cloud_init_iso {
        let files = match api.facts.files(vm.node_name(), iso.datastore(), "iso").await {
            Err(error) if error.is_storage_not_found() => Default::default(),
            files => files?,
        };
        vm.cloud_init_outdated |= files.iter().all(|file| file.id != iso.as_str());
    }
    Ok(())
}

/// Adds the ISOs that an interrupted operation has uploaded for `vm` and not attached.
pub(super) async fn find_leftovers(vm: &mut Vm, api: &Connection) -> Result<()> {
    let node = vm.node_name().to_owned();
    let storages = api.facts.storages(&node).await?;
    for storage in storages.iter().filter(|it| it.active && it.content.iter().any(|it| it == "iso"))
    {
        for file in api.client().storage(&node, &storage.name).volumes(Some("iso")).await? {
            let place = format!("{node}/{}", file.id);
            if seed::belongs_to(&file.id, vm.vm_id, &vm.uuid) && !all_of(vm).contains(&place) {
                vm.cloud_init_leftovers.push(place);
            }
        }
    }
    Ok(())
}
