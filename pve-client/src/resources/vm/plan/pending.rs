//! Changes that Proxmox has saved for a VM's next restart, whoever made them.

use iac_core::Planned::{self, Known};
use iac_core::{Effect, Field, Result};

use super::{VmReview, defaults};
use crate::resources::vm::config::{Numbered, decode};
use crate::{Connection, Disk, Nic, NumaNode, PciDevice, SerialPort, UsbDevice, Vm, VmPlan};

/// Plans the restart that the stack is owed, and says what else a restart would bring.
pub(super) async fn review_pending(
    planned: &VmPlan,
    prior: &Vm,
    review: &mut VmReview<'_>,
    api: &Connection,
) -> Result<()> {
    let Some(vmid) = prior.vm_id.filter(|_| !prior.pending.is_empty()) else { return Ok(()) };
    let changes = review.changes();
    let is_running = prior.started == Some(true);
    let mut takes_effect = is_running != defaults::is_started(planned, review)
        || changes.iter().any(|change| change.effect() == Effect::Restart || !is_running);

    if is_running && !takes_effect && planned.allow_restart != Known(false) {
        let config = api.client().vm(prior.node_name(), vmid).pending().await?;
        let gap = Gap { planned, next: prior, in_effect: &decode(&config.current, prior), review };
        if gap.concerns_the_stack()
            || gap.declared_keys().iter().any(|key| config.pending.contains(key))
        {
            review.set(Vm::PENDING, Vec::new());
            review.effect(Vm::PENDING, Effect::Restart);
            takes_effect = true;
        }
    }
    let options = prior.pending.join(", ");
    let warning = match takes_effect {
        true => format!("this also puts earlier, pending changes into effect: {options}"),
        false => format!("waiting for a reboot, which will put these into effect: {options}"),
    };
    review.warn(Vm::PENDING, warning);
    if takes_effect && !prior.doomed_disks.is_empty() {
        review.set(Vm::DOOMED_DISKS, Vec::new());
        review.effect(Vm::DOOMED_DISKS, Effect::Destructive);
        let disks = prior.doomed_disks.join(", ");
        review.note(Vm::DOOMED_DISKS, format!("a pending change destroys {disks}"));
    }
    Ok(())
}

/// The difference between the running guest and its next start.
struct Gap<'a, 'r> {
    planned: &'a VmPlan,
    next: &'a Vm,
    in_effect: &'a Vm,
    review: &'a VmReview<'r>,
}

impl Gap<'_, '_> {
    /// Whether a field that the stack manages is not in effect. Nothing else earns a restart.
    fn concerns_the_stack(&self) -> bool {
        macro_rules! lags {
            ($planned:expr, $next:expr, $in_effect:expr, $at:expr, $($name:ident $field:expr),*) => {
                $(self.manages(&$planned.$name, $at($field)) && $next.$name != $in_effect.$name)||*
            };
        }
        let Self { planned, next, in_effect, review } = self;
        let settings = lags!(
            planned, next, in_effect, |field| field,
            cores Vm::CORES, sockets Vm::SOCKETS, cpu_type Vm::CPU_TYPE, memory Vm::MEMORY,
            balloon Vm::BALLOON, bios Vm::BIOS, machine Vm::MACHINE, os_type Vm::OS_TYPE,
            scsi_controller Vm::SCSI_CONTROLLER, boot_order Vm::BOOT_ORDER, hotplug Vm::HOTPLUG,
            agent Vm::AGENT, display Vm::DISPLAY, display_memory Vm::DISPLAY_MEMORY, numa Vm::NUMA
        );
        let disks = planned.disks.iter().any(|disk| {
            let Known(slot) = &disk.slot else { return false };
            let at = || Vm::DISKS.at(slot.as_str());
            match (next.disk(slot), in_effect.disk(slot)) {
                (Some(next), Some(in_effect)) => lags!(
                    disk, next, in_effect, |field| at().field::<Disk, _>(field),
                    cache Disk::CACHE, discard Disk::DISCARD, ssd Disk::SSD, iothread Disk::IOTHREAD
                ),
                (next, _) => next.is_some() && !review.ignores(at()),
            }
        });
        let nics = planned.nics.iter().any(|nic| {
            let Known(index) = nic.index else { return false };
            let at = || Vm::NICS.at(index);
            match (next.nic(Some(index)), in_effect.nic(Some(index))) {
                (Some(next), Some(in_effect)) => lags!(
                    nic, next, in_effect, |field| at().field::<Nic, _>(field),
                    bridge Nic::BRIDGE, model Nic::MODEL, mac Nic::MAC, vlan Nic::VLAN, mtu Nic::MTU,
                    firewall Nic::FIREWALL
                ),
                (next, _) => next.is_some() && !review.ignores(at()),
            }
        });
        settings || disks || nics || self.lacks_a_drive()
    }

    /// The options that the stack declares whole.
    fn declared_keys(&self) -> Vec<String> {
        let mut keys = Vec::new();
        macro_rules! numbered {
            ($($list:ident $field:expr, $device:ty;)*) => {$(
                let indices = self.planned.$list.iter().filter_map(|it| it.index.known());
                let managed = indices.filter(|index| !self.review.ignores($field.at(**index)));
                keys.extend(managed.map(|index| format!("{}{index}", <$device>::STEM)));
            )*};
        }
        numbered! {
            serial_ports Vm::SERIAL_PORTS, SerialPort;
            numa_nodes Vm::NUMA_NODES, NumaNode;
            pci_devices Vm::PCI_DEVICES, PciDevice;
            usb_devices Vm::USB_DEVICES, UsbDevice;
        }
        let names = self.planned.options.iter().filter_map(|option| option.name.known());
        keys.extend(
            names.filter(|name| !self.review.ignores(Vm::OPTIONS.at(name.as_str()))).cloned(),
        );
        keys
    }

    fn manages<T>(&self, declared: &Planned<T>, field: Field<Vm, T>) -> bool {
        !declared.is_unset() && !self.review.ignores(field)
    }

    fn lacks_a_drive(&self) -> bool {
        let Self { planned, next, in_effect, .. } = self;
        let is_waiting =
            |slot: &String| next.cdrom(slot).is_some() && in_effect.cdrom(slot).is_none();
        planned.cdroms.iter().filter_map(|cdrom| cdrom.slot.known()).any(is_waiting)
            || (planned.efi_disk.is_some()
                && next.efi_disk.is_some()
                && in_effect.efi_disk.is_none())
            || (planned.tpm.is_some() && next.tpm.is_some() && in_effect.tpm.is_none())
            || (planned.uses_cloud_init() && next.cloud_init_slot != in_effect.cloud_init_slot)
    }
}
