//! The VM itself.

use std::net::{IpAddr, Ipv4Addr};

use iac_core::MiB;
use iac_core::backend::Schema;

use super::{
    Bios, Cdrom, CloudInit, Disk, DisplayType, EfiDisk, Hotplug, Nic, NumaNode, OsType, PciDevice,
    ScsiController, SerialPort, Tpm, UsbDevice, VmOption,
};
use crate::VolumeId;

/// A QEMU virtual machine, or a template of one.
///
/// What is never set belongs to Proxmox, or to the template that the VM was cloned from, and is not
/// drift. What stops being set is reset.
///
/// ```
/// use iac_core::GiB;
/// use pve_client::{Cdrom, CloudInit, Disk, Nic, Vm};
///
/// let from_image = Vm::builder()
///     .name("web")
///     .node("pve1")
///     .disk(Disk::scsi(0).datastore("local-lvm").size(GiB(32)).import_from("local:import/a.qcow2"))
///     .nic(Nic::bridge("vmbr0").vlan(20).ipv4("dhcp"))
///     .cloud_init(CloudInit::builder().user("ops"));
///
/// let from_iso = Vm::builder()
///     .name("firewall")
///     .node("pve1")
///     .disk(Disk::scsi(0).datastore("local-lvm").size(GiB(8)))
///     .cdrom(Cdrom::iso("local:iso/installer.iso"));
///
/// let from_template = Vm::builder().name("db").node("pve2").clone_of(9000).memory(GiB(8));
/// ```
#[derive(Clone, Debug, Default, Schema)]
#[non_exhaustive]
pub struct Vm {
    /// Its name, which cloud-init makes its host name: letters, digits, `-` and `.`.
    pub name: String,
    /// The node that runs it. A change migrates it. By default, one that has room, where it stays.
    #[iac(computed)]
    pub node: Option<String>,
    /// The nodes that it may be on. It starts on `node`, or else on one of these, and is left on any.
    #[iac(write_only, unordered)]
    pub nodes: Option<Vec<String>>,
    /// A name that it shares with the guests of this stack that it should not share a node with.
    /// It counts when a node is chosen, and never causes a migration.
    #[iac(write_only)]
    pub spread: Option<String>,
    /// Its id in the cluster. By default a free one.
    #[iac(computed, replace, identity)]
    pub vm_id: Option<u32>,
    /// The id of the VM or template to start as a copy of.
    #[iac(create_only)]
    pub clone_of: Option<u32>,
    /// Shares the template's disks instead of copying them.
    #[iac(create_only)]
    pub linked_clone: Option<bool>,
    /// Its notes, which Proxmox shows as Markdown.
    pub description: Option<String>,
    /// Its tags. They are kept in lower case.
    #[iac(unordered)]
    pub tags: Option<Vec<String>>,
    /// Whether it runs. It does by default, unless it is a template.
    pub started: Option<bool>,
    /// Whether it starts when its node does.
    pub on_boot: Option<bool>,
    /// Its turn among the guests that start with their node. They stop in reverse order.
    pub start_order: Option<u32>,
    /// How long the node waits after starting it, before the next guest.
    #[iac(unit = "s")]
    pub start_delay: Option<u32>,
    /// How long the node waits for it when shutting down.
    #[iac(unit = "s")]
    pub stop_delay: Option<u32>,
    /// Whether Proxmox refuses to destroy it or to remove its drives.
    pub protection: Option<bool>,
    /// The resource pool that it is in.
    pub pool: Option<String>,
    /// Makes it a template. Proxmox cannot undo that, so setting `false` afterwards replaces it.
    pub template: Option<bool>,

    /// The cores of each socket.
    #[iac(restart)]
    pub cores: Option<u32>,
    /// Its CPU sockets.
    #[iac(restart)]
    pub sockets: Option<u32>,
    /// The CPU model, such as `host`. A VM that is no clone starts with `x86-64-v2-AES`.
    #[iac(restart)]
    pub cpu_type: Option<String>,
    /// Its memory.
    #[iac(restart, unit = "MiB")]
    pub memory: Option<MiB>,
    /// The memory that ballooning leaves it at least. Zero switches ballooning off.
    #[iac(unit = "MiB")]
    pub balloon: Option<MiB>,
    /// Its firmware.
    #[iac(restart)]
    pub bios: Option<Bios>,
    /// The machine type, such as `q35` or `pc-q35-9.2`.
    #[iac(restart)]
    pub machine: Option<String>,
    /// The guest's operating system, for which Proxmox tunes the hardware.
    #[iac(restart)]
    pub os_type: Option<OsType>,
    /// The controller of its SCSI disks. A VM that is no clone starts with `virtio-scsi-single`.
    #[iac(restart)]
    pub scsi_controller: Option<ScsiController>,
    /// The devices to boot from, such as `scsi0` and `net0`.
    #[iac(computed, nullable, restart)]
    pub boot_order: Option<Vec<String>>,
    /// What may be changed while it runs. By default network, disk and USB.
    #[iac(unordered)]
    pub hotplug: Option<Vec<Hotplug>>,
    /// Whether the guest runs the QEMU guest agent, which reports its addresses.
    #[iac(restart)]
    pub agent: Option<bool>,
    /// Its graphics card.
    #[iac(restart)]
    pub display: Option<DisplayType>,
    /// The memory of its graphics card, from 4 to 512 MiB.
    #[iac(restart, unit = "MiB")]
    pub display_memory: Option<MiB>,
    /// Whether the guest sees NUMA nodes: those in `numa_nodes`, or else one a socket.
    #[iac(restart)]
    pub numa: Option<bool>,
    /// Its NUMA nodes, matched by index. Their memory adds up to the VM's.
    #[iac(each = "numa_node")]
    pub numa_nodes: Vec<NumaNode>,

    /// Its disks, matched by slot.
    #[iac(each = "disk")]
    pub disks: Vec<Disk>,
    /// Where [`Bios::Ovmf`] keeps its settings.
    #[iac(block)]
    pub efi_disk: Option<EfiDisk>,
    /// Its TPM.
    #[iac(block)]
    pub tpm: Option<Tpm>,
    /// Its CD drives, matched by slot.
    #[iac(each = "cdrom")]
    pub cdroms: Vec<Cdrom>,
    /// Its network cards, matched by index.
    #[iac(each = "nic")]
    pub nics: Vec<Nic>,
    /// Its serial ports, matched by index. A VM made from an image starts with a socket at 0.
    #[iac(each = "serial_port")]
    pub serial_ports: Vec<SerialPort>,
    /// The node's PCI devices that it gets, matched by index.
    #[iac(each = "pci_device")]
    pub pci_devices: Vec<PciDevice>,
    /// The node's USB devices that it gets, matched by index.
    #[iac(each = "usb_device")]
    pub usb_devices: Vec<UsbDevice>,
    /// Any options that have no field, matched by name.
    #[iac(each = "option")]
    pub options: Vec<VmOption>,
    /// What cloud-init sets up, beside the NICs' addresses.
    #[iac(block)]
    pub cloud_init: Option<CloudInit>,
    /// The datastore of the cloud-init drive. By default, that of the first disk.
    #[iac(restart)]
    pub cloud_init_datastore: Option<String>,
    /// The slot of the cloud-init drive. By default `ide2`, or the next that is free.
    #[iac(restart)]
    pub cloud_init_slot: Option<String>,

    /// Whether apply may restart it for a change. If not, every plan says that the change is waiting.
    /// On by default.
    #[iac(write_only)]
    pub allow_restart: Option<bool>,
    /// Whether a disk that is no longer declared is destroyed. By default it is only detached, and
    /// Proxmox keeps it as an unused disk for as long as the VM exists.
    #[iac(write_only)]
    pub destroy_removed_disks: Option<bool>,
    /// How long the guest gets to shut down before its power is cut. 180 seconds by default.
    #[iac(write_only, unit = "s")]
    pub shutdown_timeout: Option<u32>,
    /// How long apply waits for an address that the stack uses. 300 seconds by default.
    #[iac(write_only, unit = "s")]
    pub agent_timeout: Option<u32>,

    /// The address of the NIC with index 0: the declared one, or else what the agent reports.
    #[iac(output)]
    pub ipv4: Option<Ipv4Addr>,
    /// Every address that the agent reports, other than loopback and link-local ones.
    #[iac(output)]
    pub addresses: Vec<IpAddr>,
    /// Its SMBIOS UUID, which tells it from a later VM with the same id.
    #[iac(output)]
    pub uuid: String,
    /// Proxmox's names for the options that take effect at its next restart.
    #[iac(output)]
    pub pending: Vec<String>,
    /// The slots whose disks its next restart destroys.
    #[doc(hidden)]
    #[iac(output)]
    pub doomed_disks: Vec<String>,
    /// The ISO that carries its custom cloud-init data.
    #[iac(output, nullable)]
    pub cloud_init_iso: Option<VolumeId>,
    /// Whether that ISO is missing, or may hold something else than is declared.
    #[doc(hidden)]
    #[iac(output)]
    pub cloud_init_outdated: bool,
    /// Its earlier ISOs that have yet to be deleted, as `NODE/VOLUME`.
    #[doc(hidden)]
    #[iac(output)]
    pub cloud_init_leftovers: Vec<String>,
}

impl Vm {
    /// Only a declaration can lack one.
    pub(crate) fn node_name(&self) -> &str {
        self.node.as_deref().unwrap_or_default()
    }

    pub(crate) fn uses_cloud_init(&self) -> bool {
        self.cloud_init.is_some()
            || self.nics.iter().any(|nic| nic.ipv4.is_some() || nic.ipv6.is_some())
    }
}

impl VmPlan {
    pub(crate) fn uses_cloud_init(&self) -> bool {
        self.cloud_init.is_some()
            || self.nics.iter().any(|nic| !nic.ipv4.is_unset() || !nic.ipv6.is_unset())
    }
}

impl VmRef {
    /// [`ipv4`](Self::ipv4), under the name that every platform has.
    pub fn ip_address(&self) -> iac_core::Value<std::net::IpAddr> {
        self.ipv4().map(|ip| (*ip).into())
    }
}
