//! Whether the cluster can do what a VM's declaration asks. What does not change is not looked up.

use iac_core::Planned::{self, Known};
use iac_core::{Error, FieldPath, GiB, Result};

use super::migration::Migration;
use super::{
    VmReview, custom_data, defaults, fit, is_new_clone, mappings, pending, placement, privileges,
    snapshots,
};
use crate::api::{GuestKind, Node, PowerState};
use crate::resources::guest::rules;
use crate::resources::site::{
    report, require_bridge, require_datastore, require_file, require_node, require_pool,
};
use crate::resources::vm::config::decode;
use crate::{
    Cdrom, Connection, Disk, DiskFormat, DiskPlan, EfiDisk, Nic, Tpm, Vm, VmPlan, VolumeId,
};

/// The types of datastore that hold only raw disks.
const BLOCK_STORAGES: [&str; 6] = ["lvmthin", "zfspool", "zfs", "rbd", "iscsi", "iscsidirect"];

pub(crate) async fn check_against_cluster(
    planned: &VmPlan,
    review: &mut VmReview<'_>,
    api: &Connection,
) -> Result<()> {
    let is_changing = review.prior().is_none() || !review.changes().is_empty();
    let vmid = planned.vm_id.known().copied().or(review.prior().and_then(|vm| vm.vm_id));
    vmid.into_iter().for_each(|vmid| api.vmids.declare(vmid, is_changing));
    let turn = if is_changing { Some(api.placements.turn().await) } else { None };
    if let Some(vmid) = vmid.filter(|_| review.prior().is_none()) {
        rules::refuse_taken_vmid(review, Vm::VM_ID, vmid, api).await?;
    }
    let source = match planned.clone_of {
        Known(vmid) if is_new_clone(planned, review) => source(vmid, planned, review, api).await?,
        _ => None,
    };
    let base = review.prior().or(source.as_ref());
    let name = placement::place(planned, base, review, api).await?;
    drop(turn);

    privileges::refuse_what_is_roots(planned, source.as_ref(), review, api);
    if let Some(pool) = planned
        .pool
        .known()
        .filter(|it| review.prior().is_none_or(|vm| vm.pool.as_ref() != Some(it)))
    {
        report(review, Vm::POOL, require_pool(api, pool).await);
    }
    let Some(name) = &name else { return Ok(()) };
    let Some(node) = report(review, Vm::NODE, require_node(api, name).await) else { return Ok(()) };
    custom_data::check(planned, name, review, api).await?;
    mappings::check(planned, name, review, api).await?;

    let here = base.filter(|base| base.node_name() == name);
    let mut site = Site { api, node: &node, here, review };
    site.processors(planned);
    site.drives(planned, base).await?;
    for nic in &planned.nics {
        let (Known(index), Known(bridge)) = (nic.index, &nic.bridge) else { continue };
        if here.and_then(|vm| vm.nic(Some(index))).is_none_or(|nic| nic.bridge != *bridge) {
            let field = Vm::NICS.at(index).field(Nic::BRIDGE);
            report(site.review, field, require_bridge(api, name, bridge).await);
        }
    }
    if let Some(base) = base.filter(|_| here.is_none()) {
        Migration { api, planned, base, node: name, review }.check().await?;
    }
    if let Some(prior) = review.prior() {
        snapshots::refuse_what_they_block(planned, prior, review, api).await?;
        pending::review_pending(planned, prior, review, api).await?;
    }
    Ok(())
}

/// The VM to be cloned, unless this run has yet to create or change it.
async fn source(
    vmid: u32,
    planned: &VmPlan,
    review: &mut VmReview<'_>,
    api: &Connection,
) -> Result<Option<Vm>> {
    if api.vmids.is_changing(vmid) {
        return Ok(None);
    }
    let found = rules::require_source(api, GuestKind::Vm, vmid).await?;
    let Some(guest) = report(review, Vm::CLONE_OF, found) else { return Ok(None) };
    let options = api.facts.config(&guest).await?;
    let source = decode(&options, &Vm { node: Some(guest.node), ..Vm::default() });
    if planned.linked_clone == Known(true) && source.template != Some(true) {
        review.error(
            Vm::LINKED_CLONE,
            format!("VM {vmid} is no template, so it cannot be linked to"),
        );
    }
    if source.tpm.is_some() && source.template != Some(true) {
        let statuses = api.facts.statuses(GuestKind::Vm, source.node_name()).await?;
        if statuses.get(&vmid).is_some_and(|status| status.power == PowerState::Running) {
            let problem = format!("VM {vmid} has a TPM, so it can be cloned only while it is off");
            review.error(Vm::CLONE_OF, problem);
        }
    }
    fit::validate(planned, Some(&source), defaults::is_started(planned, review), review);
    Ok(Some(source))
}

/// The node that the VM is to be on.
struct Site<'a, 'r> {
    api: &'a Connection,
    node: &'a Node,
    /// What the VM starts from, if that is on this node already.
    here: Option<&'a Vm>,
    review: &'a mut VmReview<'r>,
}

impl Site<'_, '_> {
    fn processors(&mut self, planned: &VmPlan) {
        let count = |count: Planned<u32>| u64::from(count.known().copied().unwrap_or(1));
        let wanted = count(planned.cores) * count(planned.sockets);
        if let Some(present) = self.node.cpus.filter(|present| wanted > u64::from(*present))
            && defaults::is_started(planned, self.review)
        {
            let name = &self.node.name;
            let problem =
                format!("{name} has {present} CPUs, so it cannot start a VM with {wanted}");
            self.review.error(Vm::CORES, problem);
        }
    }

    async fn drives(&mut self, planned: &VmPlan, base: Option<&Vm>) -> Result<()> {
        for disk in &planned.disks {
            let Known(slot) = &disk.slot else { continue };
            let present = self.here.and_then(|vm| vm.disk(slot)?.datastore.as_ref());
            let field = Vm::DISKS.at(slot.as_str()).field(Disk::DATASTORE);
            self.datastore(field.into(), &disk.datastore, present).await;
            if base.is_none_or(|base| base.disk(slot).is_none()) {
                self.new_disk(disk, slot).await?;
            }
        }
        if let Some(efi_disk) = &planned.efi_disk {
            let present = self.here.and_then(|vm| Some(&vm.efi_disk.as_ref()?.datastore));
            let field = Vm::EFI_DISK.field(EfiDisk::DATASTORE);
            self.datastore(field.into(), &efi_disk.datastore, present).await;
        }
        if let Some(tpm) = &planned.tpm {
            let present = self.here.and_then(|vm| Some(&vm.tpm.as_ref()?.datastore));
            self.datastore(Vm::TPM.field(Tpm::DATASTORE).into(), &tpm.datastore, present).await;
        }
        // By default it is a disk's datastore, whose faults have been reported.
        let drive = &planned.cloud_init_datastore;
        let follows_migration =
            base.is_some_and(|it| it.cloud_init_datastore.as_ref() == drive.known());
        if !follows_migration && !planned.disks.iter().any(|disk| disk.datastore == *drive) {
            self.datastore(Vm::CLOUD_INIT_DATASTORE.into(), drive, None).await;
        }
        for cdrom in &planned.cdroms {
            let (Known(slot), Known(iso)) = (&cdrom.slot, &cdrom.iso) else { continue };
            if self.here.and_then(|vm| vm.cdrom(slot)?.iso.as_ref()) != Some(iso) {
                let field = Vm::CDROMS.at(slot.as_str()).field(Cdrom::ISO);
                report(self.review, field, require_file(self.api, &self.node.name, iso).await);
            }
        }
        Ok(())
    }

    async fn datastore(
        &mut self,
        field: FieldPath,
        name: &Planned<String>,
        present: Option<&String>,
    ) {
        if let Some(name) = name.known().filter(|name| Some(*name) != present) {
            let found = require_datastore(self.api, &self.node.name, name, "images").await;
            report(self.review, field, found);
        }
    }

    async fn new_disk(&mut self, disk: &DiskPlan, slot: &str) -> Result<()> {
        let (node, at) = (self.node.name.as_str(), || Vm::DISKS.at(slot));
        if let (Known(name), Known(format)) = (&disk.datastore, disk.format)
            && format != DiskFormat::Raw
            && let Some(storage) = self.api.facts.storage(node, name).await?
            && BLOCK_STORAGES.contains(&storage.kind.as_str())
        {
            let error = Error::new(format!("{name:?} holds only raw disks, not {format}"))
                .with_detail("Leave the format out.");
            self.review.error(at().field(Disk::FORMAT), error);
        }
        let Known(image) = &disk.import_from else { return Ok(()) };
        if image.folder() == Some("iso") {
            return Ok(());
        }
        let found = require_file(self.api, node, image).await;
        if report(self.review, at().field(Disk::IMPORT_FROM), found).is_some()
            && let Known(size) = disk.size
        {
            let fits = require_room_for_image(self.api, node, image, size).await;
            report(self.review, at().field(Disk::SIZE), fits);
        }
        Ok(())
    }
}

/// An imported disk starts at its image's size. Before the image exists, that cannot be known.
pub(crate) async fn require_room_for_image(
    api: &Connection,
    node: &str,
    image: &VolumeId,
    size: GiB,
) -> Result<()> {
    match api.facts.image_size(node, image).await {
        Some(bytes) if bytes >> 30 > size.0 => {
            let least = GiB(bytes.div_ceil(1 << 30));
            Err(Error::new(format!("the disk in {image} does not fit in {size}"))
                .with_detail(format!("Write a size of at least {least}, or leave the size out.")))
        }
        _ => Ok(()),
    }
}
