//! Which node a VM goes to, and whether there is room for it.

use iac_core::Planned::{self, Known, Unknown, Unset};
use iac_core::{GiB, MiB, Result};

use super::{VmReview, custom_data, defaults, is_new_clone, mappings};
use crate::resources::guest::rules;
use crate::resources::site::placement::{Needs, book, choose};
use crate::resources::site::{report, require_datastore, require_member_node, require_node};
use crate::{Connection, Vm, VmPlan};

pub(super) const PROXMOX_MEMORY: MiB = MiB(512);

/// A VM stays wherever it is allowed to be.
pub(super) fn keep_or_move(planned: &VmPlan, review: &mut VmReview<'_>) {
    let present = review.prior().map(Vm::node_name);
    rules::keep_or_move(review, (Vm::NODE, &planned.node), (Vm::NODES, &planned.nodes), present);
}

/// The node that the VM is to be on, once that can be told. `base` is what it starts from.
pub(super) async fn place(
    planned: &VmPlan,
    base: Option<&Vm>,
    review: &mut VmReview<'_>,
    api: &Connection,
) -> Result<Option<String>> {
    for name in planned.nodes.known().into_iter().flatten() {
        report(review, Vm::NODES, require_member_node(api, name).await);
    }
    let address = review.address().to_string();
    let present = review.prior().map(Vm::node_name);
    let must_leave = present.is_some_and(|present| {
        planned.nodes.known().is_some_and(|nodes| !nodes.iter().any(|node| node == present))
    });
    let node = match (&planned.node, present) {
        (Known(node), _) => node.clone(),
        (_, Some(present)) if review.ignores(Vm::NODE) => present.to_owned(),
        (Unset, Some(present)) => present.to_owned(),
        (Unknown, _) if !must_leave => return Ok(None),
        _ if awaits_a_value(planned) => return Ok(None),
        // Apply leaves it beside its source, the one place that is sure to do.
        _ if is_new_clone(planned, review)
            && base.is_none()
            && planned.linked_clone == Known(true) =>
        {
            return Ok(None);
        }
        _ => {
            let mut needs = needs(planned, base, None, review);
            mappings::narrow(&mut needs.nodes, planned, base, api).await?;
            narrow_for_iso(&mut needs.nodes, planned, api).await?;
            if let Some(base) = base.filter(|_| present.is_none())
                && is_bound(planned, base, api).await?
                && needs
                    .nodes
                    .as_ref()
                    .is_none_or(|nodes| nodes.iter().any(|it| it == base.node_name()))
            {
                needs.nodes = Some(vec![base.node_name().to_owned()]);
            }
            let Some(node) = report(review, Vm::NODE, choose(api, &address, &needs).await) else {
                return Ok(None);
            };
            review.set(Vm::NODE, node.clone());
            node
        }
    };
    let here = review.prior().filter(|prior| prior.node_name() == node);
    let needs = needs(planned, base, here, review);
    if let Some(group) = &needs.spread {
        api.placements.locate(group, &address, &node);
    }
    let asks_for_more = needs.memory > 0 || needs.volumes.iter().any(|(_, bytes)| *bytes > 0);
    if (here.is_none() || asks_for_more) && require_node(api, &node).await.is_ok() {
        for warning in book(api, &address, &node, &needs).await? {
            review.warn(Vm::NODE, warning);
        }
    }
    Ok(Some(node))
}

/// Whether something that rules nodes out is unknown. The VM is reviewed again once it is known.
fn awaits_a_value(planned: &VmPlan) -> bool {
    planned.nodes.is_unknown()
        || planned.spread.is_unknown()
        || planned.clone_of.is_unknown()
        || planned.disks.iter().any(|it| it.datastore.is_unknown() || it.import_from.is_unknown())
        || planned.cdroms.iter().any(|cdrom| cdrom.iso.is_unknown())
        || planned.nics.iter().any(|nic| nic.bridge.is_unknown())
}

/// Whether a clone cannot leave the node of its source.
async fn is_bound(planned: &VmPlan, source: &Vm, api: &Connection) -> Result<bool> {
    let is_linked = planned.linked_clone == Known(true);
    let disks = source.disks.iter().filter(|_| is_linked).filter_map(|it| it.datastore.as_deref());
    let images = source.cdroms.iter().filter_map(|cdrom| Some(cdrom.iso.as_ref()?.datastore()));
    for datastore in disks.chain(images).collect::<Vec<_>>() {
        if !api.facts.is_shared(source.node_name(), datastore).await? {
            return Ok(true);
        }
    }
    Ok(mappings::is_tied_to_node(source))
}

/// Leaves the `nodes` that have the ISO's datastore. With none, a later check says what is missing.
async fn narrow_for_iso(
    nodes: &mut Option<Vec<String>>,
    planned: &VmPlan,
    api: &Connection,
) -> Result<()> {
    let Some(Known(datastore)) = planned.cloud_init.as_ref().map(|it| &it.iso_datastore) else {
        return Ok(());
    };
    let mut left = Vec::new();
    for node in api.facts.nodes().await?.iter().filter(|node| node.online) {
        if nodes.as_ref().is_none_or(|nodes| nodes.contains(&node.name))
            && require_datastore(api, &node.name, datastore, "iso").await.is_ok()
        {
            left.push(node.name.clone());
        }
    }
    if !left.is_empty() {
        *nodes = Some(left);
    }
    Ok(())
}

/// What the VM asks of a node, beyond what it has there as `here`.
fn needs(planned: &VmPlan, base: Option<&Vm>, here: Option<&Vm>, review: &VmReview<'_>) -> Needs {
    fn or<T: Clone>(declared: &Planned<T>, inherited: Option<T>) -> Option<T> {
        declared.known().cloned().or(inherited)
    }
    let memory_of = |vm: &Vm| vm.memory.unwrap_or(PROXMOX_MEMORY);
    let runs = defaults::is_started(planned, review);
    let memory = or(&planned.memory, base.map(memory_of)).unwrap_or(PROXMOX_MEMORY).0;
    let held = here.filter(|vm| vm.started == Some(true)).map_or(0, |vm| memory_of(vm).0);
    let count = |declared, inherited| u64::from(or(declared, inherited).unwrap_or(1));
    let cpus = count(&planned.cores, base.and_then(|vm| vm.cores))
        * count(&planned.sockets, base.and_then(|vm| vm.sockets));

    let mut disks: Vec<(&String, Option<String>, Option<GiB>)> = Vec::new();
    for disk in &planned.disks {
        let Known(slot) = &disk.slot else { continue };
        let old = base.and_then(|vm| vm.disk(slot));
        let datastore = or(&disk.datastore, old.and_then(|it| it.datastore.clone()));
        disks.push((slot, datastore, or(&disk.size, old.and_then(|it| it.size))));
    }
    for disk in base.iter().flat_map(|vm| &vm.disks) {
        if disks.iter().all(|(slot, ..)| **slot != disk.slot) {
            disks.push((&disk.slot, disk.datastore.clone(), disk.size));
        }
    }
    let is_linked = review.prior().is_none() && planned.linked_clone == Known(true);
    let volumes = disks.into_iter().filter_map(|(slot, datastore, size)| {
        let old = here.or(base.filter(|_| is_linked)).and_then(|vm| vm.disk(slot));
        let held = old.filter(|old| old.datastore == datastore).and_then(|old| old.size);
        let more = size.map_or(0, |it| it.0).saturating_sub(held.map_or(0, |it| it.0));
        Some((datastore?, more.saturating_mul(1 << 30)))
    });
    let small = planned
        .efi_disk
        .iter()
        .map(|it| &it.datastore)
        .chain(planned.tpm.iter().map(|it| &it.datastore))
        // That of a VM which exists goes along with its disks.
        .chain(review.prior().is_none().then_some(&planned.cloud_init_datastore));
    let small = small.filter_map(|datastore| Some((datastore.known()?.clone(), 0)));

    let is_inherited = |index| planned.nics.iter().all(|nic| nic.index.known() != index);
    let inherited =
        base.iter().flat_map(|vm| &vm.nics).filter(|nic| is_inherited(nic.index.as_ref()));
    let inherited = inherited.map(|nic| &nic.bridge).filter(|bridge| !bridge.is_empty());
    let bridges = planned.nics.iter().filter_map(|nic| nic.bridge.known()).chain(inherited);

    let images =
        planned.disks.iter().filter(|_| review.prior().is_none()).map(|it| &it.import_from);
    let snippets = planned.cloud_init.iter().flat_map(custom_data::snippets).map(|(_, file)| file);
    let files = images.chain(planned.cdroms.iter().map(|cdrom| &cdrom.iso)).chain(snippets);
    Needs {
        nodes: planned.nodes.known().cloned(),
        spread: planned.spread.known().cloned(),
        beside: base.and_then(|vm| vm.node.clone()),
        memory: if runs { memory.saturating_sub(held).saturating_mul(1 << 20) } else { 0 },
        cpus: if runs { cpus } else { 0 },
        volumes: volumes.chain(small).collect(),
        content: "images",
        bridges: bridges.cloned().collect(),
        files: files.filter_map(|file| file.known().cloned()).collect(),
    }
}
