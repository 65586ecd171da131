//! A VM's less common devices, and the options that have no field.

use iac_core::backend::Schema;
use iac_core::{IntoOptional, IntoValue, MiB};

use crate::resources::choice::choice;

/// A virtual TPM, as Windows 11 needs. Its state is a small disk.
#[derive(Clone, Debug, Schema)]
#[non_exhaustive]
pub struct Tpm {
    /// The datastore that holds its state. A change moves it, for which the VM has to be off.
    pub datastore: String,
    /// Its version. 2.0 by default.
    #[iac(create_only)]
    pub version: Option<TpmVersion>,
}

choice! {
    /// The version of a [`Tpm`].
    TpmVersion, "a TPM version" {
        /// 1.2.
        V1_2 = "v1.2",
        /// 2.0.
        V2_0 = "v2.0",
    }
}

/// One serial port of a [`Vm`](crate::Vm).
#[derive(Clone, Debug, Schema)]
#[non_exhaustive]
pub struct SerialPort {
    /// The `N` of Proxmox's `serialN`, from 0 to 3. By default, its position.
    #[iac(key, computed)]
    pub index: Option<usize>,
    /// `socket`, or a device of the node such as `/dev/ttyS0`, which only `root@pam` may name.
    #[iac(restart, default = "socket".to_owned())]
    pub device: String,
}

impl SerialPort {
    /// A port that Proxmox's console can connect to.
    pub fn socket() -> SerialPortBuilder {
        Self::builder()
    }
}

/// One NUMA node that a [`Vm`](crate::Vm) shows its guest.
#[derive(Clone, Debug, Schema)]
#[non_exhaustive]
pub struct NumaNode {
    /// The `N` of Proxmox's `numaN`, from 0 to 7. By default, its position.
    #[iac(key, computed)]
    pub index: Option<usize>,
    /// The guest's CPUs in it, such as `0-3;8`.
    #[iac(restart)]
    pub cpus: String,
    /// Its share of the VM's memory.
    #[iac(restart, unit = "MiB")]
    pub memory: Option<MiB>,
    /// The host's NUMA nodes that back it, such as `0-1`. It needs a `policy`.
    #[iac(restart)]
    pub host_nodes: Option<String>,
    /// How its memory is taken from those.
    #[iac(restart)]
    pub policy: Option<NumaPolicy>,
}

choice! {
    /// How a [`NumaNode`] takes its memory from the host's.
    NumaPolicy, "a NUMA policy" {
        /// From those, while they have any.
        Preferred = "preferred",
        /// From those alone.
        Bind = "bind",
        /// From each in turn.
        Interleave = "interleave",
    }
}

/// A PCI device of the node that is passed through. It takes a `mapping` or a `host`.
#[derive(Clone, Debug, Schema)]
#[non_exhaustive]
pub struct PciDevice {
    /// The `N` of Proxmox's `hostpciN`, from 0 to 15. By default, its position.
    #[iac(key, computed)]
    pub index: Option<usize>,
    /// The name of one of the datacenter's resource mappings.
    #[iac(restart)]
    pub mapping: Option<String>,
    /// Its address on the node, such as `0000:01:00.0`. Only `root@pam` may set this.
    #[iac(restart)]
    pub host: Option<String>,
    /// Whether it sits on PCI Express, which needs a `q35` machine.
    #[iac(restart)]
    pub pcie: Option<bool>,
    /// Whether the guest sees its ROM, as it does by default.
    #[iac(restart)]
    pub rom_bar: Option<bool>,
    /// Whether it is the guest's primary display.
    #[iac(restart)]
    pub primary_gpu: Option<bool>,
    /// The type of mediated device to make of it, such as `nvidia-63`.
    #[iac(restart)]
    pub mdev: Option<String>,
}

impl PciDevice {
    /// The device that the resource mapping `name` stands for.
    pub fn mapping(name: impl IntoOptional<String>) -> PciDeviceBuilder {
        Self::builder().mapping(name)
    }
}

/// A USB device of the node that is passed through. It takes a `mapping` or a `host`.
#[derive(Clone, Debug, Schema)]
#[non_exhaustive]
pub struct UsbDevice {
    /// The `N` of Proxmox's `usbN`, from 0 to 13. By default, its position.
    #[iac(key, computed)]
    pub index: Option<usize>,
    /// The name of one of the datacenter's resource mappings.
    #[iac(restart)]
    pub mapping: Option<String>,
    /// `spice`; or, for `root@pam` alone, a port such as `1-2.3` or an id such as `046d:c52b`.
    #[iac(restart)]
    pub host: Option<String>,
    /// Whether it is a USB 3 device. Recent machine types treat all alike.
    #[iac(restart)]
    pub usb3: Option<bool>,
}

impl UsbDevice {
    /// The device that the resource mapping `name` stands for.
    pub fn mapping(name: impl IntoOptional<String>) -> UsbDeviceBuilder {
        Self::builder().mapping(name)
    }
}

/// One of Proxmox's options for which a [`Vm`](crate::Vm) has no field.
#[derive(Clone, Debug, Schema)]
#[non_exhaustive]
pub struct VmOption {
    /// Its name in `qm.conf`, such as `watchdog`.
    #[iac(key)]
    pub name: String,
    /// Its value, spelt as Proxmox gives it back: `model=i6300esb,action=reset`, or `0` for off.
    pub value: String,
}

impl VmOption {
    /// The option `name`, set to `value`.
    #[expect(clippy::new_ret_no_self, reason = "declarations are made of builders")]
    pub fn new(name: impl IntoValue<String>, value: impl IntoValue<String>) -> VmOptionBuilder {
        Self::builder().name(name).value(value)
    }
}
