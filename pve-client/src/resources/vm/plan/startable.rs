//! Settings that Proxmox saves, and refuses only when the VM starts, which may be after a shutdown.

use iac_core::Planned::{self, Known, Unknown, Unset};
use iac_core::{Field, FieldPath, MiB};

use super::VmReview;
use super::placement::PROXMOX_MEMORY;
use crate::resources::vm::config::options;
use crate::{Hotplug, PciDevice, Vm, VmPlan};

/// In MiB: what cannot be unplugged, and the first modules that are added to it.
const FIXED_MEMORY: u64 = 1024;
const FIRST_MODULE: u64 = 512;
/// After this many modules, their size doubles.
const MODULES_OF_A_SIZE: u64 = 32;

pub(super) fn validate(
    planned: &VmPlan,
    base: Option<&Vm>,
    is_started: bool,
    review: &mut VmReview<'_>,
) {
    let hotplug =
        outcome(&planned.hotplug, Vm::HOTPLUG, base.and_then(|vm| vm.hotplug.clone()), review);
    let plugs_memory = hotplug.known().is_some_and(|it| it.contains(&Hotplug::Memory));
    if plugs_memory && planned.numa == Known(false) {
        review.error(Vm::NUMA, "memory hot-plug needs NUMA: leave `numa` out");
    } else if plugs_memory && is_removed(Vm::NUMA, review) {
        review.set(Vm::NUMA, true);
    }
    if !is_started && review.prior().is_some() {
        return;
    }
    let numa = outcome(&planned.numa, Vm::NUMA, base.and_then(|vm| vm.numa), review);
    let has_numa =
        plugs_memory || !planned.numa_nodes.is_empty() || matches!(numa, Known(true) | Unknown);
    let has_huge_pages = has_option("hugepages", planned, base, review);
    if has_huge_pages && !has_numa {
        review.error(Vm::NUMA, "huge pages need `numa(true)`");
    }
    let memory = match outcome(&planned.memory, Vm::MEMORY, base.and_then(|vm| vm.memory), review) {
        Unset => Some(PROXMOX_MEMORY),
        memory => memory.known().copied(),
    };
    let shares = numa_shares(planned, base, review);
    if plugs_memory {
        if !shares.is_empty() || has_option("virtiofs#", planned, base, review) {
            let problem = "memory hot-plug goes with neither `numa_nodes` nor a `virtiofs` option";
            review.error(Vm::HOTPLUG, problem);
        }
        // Huge pages come in modules of other sizes.
        if let Some(memory) = memory.filter(|it| !has_huge_pages && pluggable(*it) != *it) {
            let next = pluggable(memory);
            review.error(Vm::MEMORY, format!("memory hot-plug cannot make {memory}: write {next}"));
        }
    } else if has_numa && !shares.is_empty() {
        let sum =
            shares.iter().try_fold(0, |sum: u64, share| Some(sum.saturating_add((*share)?.0)));
        if let Some((sum, memory)) = sum.map(MiB).zip(memory).filter(|(sum, memory)| sum != memory)
        {
            let problem = format!("the NUMA nodes have {sum} together, and the VM has {memory}");
            review.error(Vm::NUMA_NODES, problem);
        }
    }
    pci_express(planned, base, review);
}

/// What a field will hold, whether it is declared, ignored, inherited or reset.
fn outcome<T: Clone>(
    declared: &Planned<T>,
    field: Field<Vm, T>,
    present: Option<T>,
    review: &VmReview<'_>,
) -> Planned<T> {
    let stays =
        review.ignores(field.clone()) || (declared.is_unset() && !is_removed(field, review));
    if stays { present.map_or(Unset, Known) } else { declared.clone() }
}

fn is_removed(field: impl Into<FieldPath>, review: &VmReview<'_>) -> bool {
    let field = field.into();
    review.changes().iter().any(|change| change.is_removal() && *change.path() == field)
}

fn has_option(pattern: &str, planned: &VmPlan, base: Option<&Vm>, review: &VmReview<'_>) -> bool {
    let declared = planned.options.iter().filter_map(|option| option.name.known());
    let present = base.iter().flat_map(|vm| &vm.options).map(|option| &option.name);
    let mut named = declared.chain(present).filter(|name| options::is_among(pattern, name));
    named.any(|name| !is_removed(Vm::OPTIONS.at(name.as_str()), review))
}

/// The memory of each NUMA node that the VM will have, where that is known.
fn numa_shares(planned: &VmPlan, base: Option<&Vm>, review: &VmReview<'_>) -> Vec<Option<MiB>> {
    let is_kept = |index: usize| {
        planned.numa_nodes.iter().all(|node| node.index != Known(index))
            && !is_removed(Vm::NUMA_NODES.at(index), review)
    };
    let kept = base.iter().flat_map(|vm| &vm.numa_nodes).filter(|it| it.index.is_some_and(is_kept));
    let declared = planned.numa_nodes.iter().map(|node| node.memory.known().copied());
    declared.chain(kept.map(|node| node.memory)).collect()
}

/// The least amount that whole modules make, and that is not below `memory`.
fn pluggable(memory: MiB) -> MiB {
    let (mut total, mut module) = (FIXED_MEMORY, FIRST_MODULE);
    while total < memory.0 {
        let count = (memory.0 - total).div_ceil(module).min(MODULES_OF_A_SIZE);
        total = total.saturating_add(count.saturating_mul(module));
        module = module.saturating_mul(2);
    }
    MiB(total)
}

fn pci_express(planned: &VmPlan, base: Option<&Vm>, review: &mut VmReview<'_>) {
    let machine =
        outcome(&planned.machine, Vm::MACHINE, base.and_then(|vm| vm.machine.clone()), review);
    if machine.is_unknown() || machine.known().is_some_and(|it| it.contains("q35")) {
        return;
    }
    let declared = planned.pci_devices.iter().filter(|device| device.pcie == Known(true));
    for index in declared.filter_map(|device| device.index.known()) {
        let field = Vm::PCI_DEVICES.at(*index).field(PciDevice::PCIE);
        review.error(field, "PCI Express needs `machine(\"q35\")`");
    }
}
