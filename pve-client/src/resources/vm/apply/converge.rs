//! The steps that bring a VM to its declaration. A new VM goes through the same ones.

use std::collections::BTreeMap;

use iac_core::{Effect, Error, Result};

use super::addresses::wait_for_wanted;
use super::recover::Uploading;
use super::{Action, Machine, seed};
use crate::Vm;
use crate::api::DiskSize;
use crate::resources::vm::config::{
    Drive, EFI_DISK, Edit, TPM, Transition, boot_order, drives, encode, encode_boot_order,
};
use crate::resources::vm::plan::require_room_for_image;

impl Machine<'_> {
    pub(super) async fn converge(&mut self, vm: &Transition<'_, Vm>) -> Result<Vm> {
        let after = vm.after;
        let power = after.started.filter(|_| differs(vm, |vm| vm.started));
        let becomes_template = after.template == Some(true) && differs(vm, |vm| vm.template);
        // Before anything stops the VM, which would carry those removals out.
        let boot_order = self.take_back_removals(vm).await?;
        let may_restart = self.op.changes().iter().any(|change| change.effect() == Effect::Restart);
        let pauses = self.is_running && may_restart && power.is_none() && moves_tpm(vm);
        if power == Some(false) || becomes_template || pauses {
            self.shut_down().await?;
        }
        self.lift_protection(vm).await?;
        self.change_pool(vm).await?;

        let renews_iso = after.cloud_init_iso.is_none();
        let old_isos = match vm.before {
            Some(before) if renews_iso => seed::all_of(before),
            before => before.map(|vm| vm.cloud_init_leftovers.clone()).unwrap_or_default(),
        };
        let slot = self.eject_cloud_init(vm).await?;
        let after =
            &Vm { cloud_init_slot: after.cloud_init_slot.clone().or(slot), ..after.clone() };
        let vm = &Transition { after, ..*vm };
        if let Some(node) = after.node.as_ref().filter(|_| differs(vm, |vm| vm.node.clone()))
            && self.handle().node() != node
        {
            self.migrate(vm).await?;
        }

        // Existing disks first: an option that is left pending names its volume and size.
        let earlier = self.now().await?.config.next.clone();
        self.move_disks(vm).await?;
        self.grow_disks(after).await?;
        require_room_for_images(self.api, self.handle().node(), vm).await?;
        self.edit(&|config| encode(vm, config, &earlier)).await?;
        self.edit(&|config| Ok(encode_boot_order(&boot_order, config))).await?;
        self.grow_disks(after).await?;

        let mut iso = after.cloud_init_iso.clone();
        if renews_iso && after.has_custom_data() {
            // A creation's own checkpoint has to stay.
            if vm.resets {
                self.op.checkpoint(&Uploading { uploading: true }).await?;
            }
            iso = Some(self.attach_seed(after).await?);
            // Proxmox adds a CD drive to the boot order whenever its medium is set.
            self.edit(&|config| Ok(encode_boot_order(&boot_order, config))).await?;
        }
        let misplaced_drive = self.misplaced_cloud_init_drive(vm).await?;
        let restarts = self.is_running
            && may_restart
            && (misplaced_drive.is_some() || !self.now().await?.config.pending.is_empty());
        if restarts {
            self.shut_down().await?;
            self.grow_disks(after).await?;
        }
        if let Some(slot) = misplaced_drive {
            self.remake_cloud_init_drive(&slot, after).await?;
        }
        self.protect(vm).await?;
        self.op.release_limits();

        if becomes_template {
            self.run(Action::ConvertToTemplate).await?;
        } else if restarts || pauses || power == Some(true) {
            self.start().await?;
        }
        // Last, so that a failure to tidy up leaves no guest switched off.
        seed::delete(&old_isos, iso.as_ref(), self.api, self.op).await?;
        let is_running = self.is_running;
        let settled = Vm { cloud_init_iso: iso, cloud_init_leftovers: Vec::new(), ..after.clone() };
        let observed = self.now().await?.observe(&settled, is_running);
        if !observed.pending.is_empty() {
            self.op.progress(format!("waiting for a reboot: {}", observed.pending.join(", ")));
        }
        wait_for_wanted(observed, self.handle(), self.op).await
    }

    /// First, and `protect` last, so that the same update can remove drives.
    async fn lift_protection(&mut self, vm: &Transition<'_, Vm>) -> Result<()> {
        let is_lifted = vm.after.protection != Some(true) && differs(vm, |vm| vm.protection);
        if is_lifted && (vm.resets || vm.after.protection.is_some()) {
            self.remove("protection").await?;
        }
        Ok(())
    }

    async fn protect(&mut self, vm: &Transition<'_, Vm>) -> Result<()> {
        let is_wanted = vm.after.protection == Some(true) && differs(vm, |vm| vm.protection);
        if is_wanted { self.set_protection(true).await } else { Ok(()) }
    }

    /// A new VM is made in its pool, which may be where its maker's privileges come from.
    async fn change_pool(&mut self, vm: &Transition<'_, Vm>) -> Result<()> {
        let Some(before) = vm.before.filter(|before| before.pool != vm.after.pool) else {
            return Ok(());
        };
        let (vmid, from, to) =
            (self.handle().vmid(), before.pool.as_deref(), vm.after.pool.as_deref());
        self.api.facts.guest_changed(vmid);
        Ok(self.api.client().move_to_pool(vmid, from, to).await?)
    }

    /// Keeps each declared device whose removal is pending, where a new one would be empty.
    ///
    /// Returns the boot order to end with, since Proxmox has taken those devices out of it.
    async fn take_back_removals(&mut self, vm: &Transition<'_, Vm>) -> Result<Vec<String>> {
        let config = self.now().await?.config.clone();
        let is_leaving =
            |key: &String| config.current.get(key).is_some() && config.next.get(key).is_none();
        let mut order = vm.after.boot_order.clone().unwrap_or_default();
        for device in vm.after.devices().into_iter().filter(is_leaving) {
            self.revert(&device).await?;
            let in_effect = boot_order(&config.current);
            if in_effect.contains(&device) && !differs(vm, |vm| vm.boot_order.clone()) {
                order = in_effect;
            }
        }
        Ok(order)
    }

    async fn migrate(&mut self, vm: &Transition<'_, Vm>) -> Result<()> {
        self.eject_outgoing_images(vm).await?;
        let mut pairs = Vec::new();
        for (from, to) in self.destinations(vm.after).await? {
            // A move afterwards converts between any two types of datastore. A migration does not.
            let on_target = self.api.facts.storage(vm.after.node_name(), &from).await?;
            if on_target.is_none_or(|datastore| !datastore.enabled) {
                pairs.push(format!("{from}:{to}"));
            }
        }
        self.op.progress(format!("migrating to {}", vm.after.node_name()));
        let node = vm.after.node_name().to_owned();
        self.run(Action::Migrate { node, storages: pairs, online: self.is_running }).await
    }

    /// Where the first declared disk on each datastore is to be. The others are moved afterwards.
    async fn destinations(&mut self, vm: &Vm) -> Result<BTreeMap<String, String>> {
        let current = &self.now().await?.config.current;
        let pairs = placements(vm).into_iter().rev().filter_map(|(slot, datastore)| {
            Some((Drive::read(current, slot).datastore()?, datastore.to_owned()))
        });
        Ok(pairs.collect())
    }

    /// An image on a local datastore would block the migration.
    async fn eject_outgoing_images(&mut self, vm: &Transition<'_, Vm>) -> Result<()> {
        let outgoing = vm.before.iter().flat_map(|before| &before.cdroms).filter(|cdrom| {
            let declared = vm.after.cdrom(&cdrom.slot).and_then(|it| it.iso.as_ref());
            cdrom.iso.is_some()
                && declared != cdrom.iso.as_ref()
                && (vm.resets || declared.is_some())
        });
        let slots: Vec<&str> = outgoing.map(|cdrom| cdrom.slot.as_str()).collect();
        self.edit(&|config| {
            let mut edit = Edit::new(&config.next);
            let loaded =
                slots.iter().filter(|slot| Drive::read(&config.next, slot).volume().is_some());
            edit.set.extend(loaded.map(|slot| (*slot, "none,media=cdrom")));
            Ok(edit)
        })
        .await
    }

    /// The disk in `slot`, unless a restart will put another volume there.
    async fn settled_disk(&mut self, slot: &str) -> Result<Option<Drive>> {
        let config = &self.now().await?.config;
        let disk = Drive::read(&config.current, slot);
        Ok((disk.volume() == Drive::read(&config.next, slot).volume()).then_some(disk))
    }

    async fn move_disks(&mut self, vm: &Transition<'_, Vm>) -> Result<()> {
        let before = vm.before.map(placements).unwrap_or_default();
        let migrated = differs(vm, |vm| vm.node.clone());
        for (slot, datastore) in placements(vm.after) {
            let present = self.settled_disk(slot).await?.and_then(|disk| disk.datastore());
            let is_planned = migrated || !before.contains(&(slot, datastore));
            if is_planned && present.is_some_and(|present| present != datastore) {
                self.revert(slot).await?;
                let (slot, datastore) = (slot.to_owned(), datastore.to_owned());
                let datastores = std::slice::from_ref(&datastore);
                let _turn = self.api.allocation_turn(self.handle().node(), datastores).await?;
                self.op.progress(format!("moving {slot} to {datastore}"));
                self.run(Action::Move { slot, datastore }).await?;
            }
        }
        Ok(())
    }

    /// Grows the disks that are in effect. One that waits for a restart has its turn after that.
    async fn grow_disks(&mut self, vm: &Vm) -> Result<()> {
        for disk in &vm.disks {
            let Some(size) = disk.size else { continue };
            let present = self.settled_disk(&disk.slot).await?.and_then(|disk| disk.bytes());
            if present.is_some_and(|bytes| bytes >> 30 < size.0) {
                self.revert(&disk.slot).await?;
                let size = DiskSize::from_bytes(size.0.saturating_mul(1 << 30));
                self.run(Action::Resize { slot: disk.slot.clone(), size }).await?;
            }
        }
        Ok(())
    }

    async fn misplaced_cloud_init_drive(
        &mut self,
        vm: &Transition<'_, Vm>,
    ) -> Result<Option<String>> {
        let slot = vm.after.cloud_init_slot.clone();
        let slot = slot.filter(|_| differs(vm, |vm| vm.cloud_init_slot.clone()));
        let datastore = vm.after.cloud_init_datastore.clone();
        let datastore = datastore.filter(|_| differs(vm, |vm| vm.cloud_init_datastore.clone()));
        let drive = drives(&self.now().await?.config.next).into_iter().find(Drive::is_cloud_init);
        let misplaced = drive.filter(|drive| {
            slot.is_some_and(|slot| slot != drive.slot)
                || (datastore.is_some() && datastore != drive.datastore())
        });
        Ok(misplaced.map(|drive| drive.slot))
    }

    /// The drive holds nothing that Proxmox does not generate at every start.
    async fn remake_cloud_init_drive(&mut self, slot: &str, vm: &Vm) -> Result<()> {
        if self.is_running {
            return Err(Error::new("the VM has been started since the plan was made")
                .with_detail("Moving its cloud-init drive now needs a restart. Plan again."));
        }
        let old = Drive::read(&self.now().await?.config.next, slot);
        let placed = Vm {
            cloud_init_slot: vm.cloud_init_slot.clone().or(Some(old.slot.clone())),
            cloud_init_datastore: vm.cloud_init_datastore.clone().or(old.datastore()),
            ..Vm::default()
        };
        self.remove(slot).await?;
        let adding = Transition { before: Some(&Vm::default()), after: &placed, resets: false };
        self.edit(&|config| encode(&adding, config, &config.next)).await
    }
}

fn differs<T: PartialEq>(vm: &Transition<'_, Vm>, get: impl Fn(&Vm) -> T) -> bool {
    vm.before.is_none_or(|before| get(before) != get(vm.after))
}

/// The slot and datastore of each disk that has one.
fn placements(vm: &Vm) -> Vec<(&str, &str)> {
    let disks = vm.disks.iter().filter_map(|it| Some((it.slot.as_str(), it.datastore.as_deref()?)));
    let efi_disk = vm.efi_disk.iter().map(|disk| (EFI_DISK, disk.datastore.as_str()));
    disks.chain(efi_disk).chain(vm.tpm.iter().map(|tpm| (TPM, tpm.datastore.as_str()))).collect()
}

/// Proxmox moves a TPM's state only while the VM is off.
fn moves_tpm(vm: &Transition<'_, Vm>) -> bool {
    let before = vm.before.and_then(|vm| vm.tpm.as_ref());
    before.zip(vm.after.tpm.as_ref()).is_some_and(|(old, new)| old.datastore != new.datastore)
}

/// The plan could not check an image that had yet to be downloaded.
pub(super) async fn require_room_for_images(
    api: &crate::Connection,
    node: &str,
    vm: &Transition<'_, Vm>,
) -> Result<()> {
    for disk in &vm.after.disks {
        if let (Some(image), Some(size)) = (&disk.import_from, disk.size)
            && vm.before.is_none_or(|before| before.disk(&disk.slot).is_none())
        {
            require_room_for_image(api, node, image, size).await?;
        }
    }
    Ok(())
}
