//! The choices of firmware, controller and operating system.

use crate::resources::choice::choice;

choice! {
    /// A VM's firmware.
    Bios, "a firmware" {
        /// The classic BIOS, and Proxmox's default.
        Seabios = "seabios",
        /// UEFI. Give the VM an [`EfiDisk`](crate::EfiDisk) too.
        Ovmf = "ovmf",
    }
}

choice! {
    /// The controller of a VM's SCSI disks.
    ScsiController, "a SCSI controller" {
        /// VirtIO, with a controller for each disk, as `iothread` needs.
        VirtioScsiSingle = "virtio-scsi-single",
        /// VirtIO, with one controller for all.
        VirtioScsiPci = "virtio-scsi-pci",
        /// LSI 53C895A.
        Lsi = "lsi",
        /// LSI 53C810.
        Lsi53c810 = "lsi53c810",
        /// MegaRAID SAS.
        Megasas = "megasas",
        /// VMware's paravirtual controller.
        Pvscsi = "pvscsi",
    }
}

choice! {
    /// A guest's operating system.
    OsType, "an operating system type" {
        /// Linux 2.6 and later.
        Linux = "l26",
        /// Linux 2.4.
        Linux24 = "l24",
        /// Windows 11, and Server 2022 and 2025.
        Windows11 = "win11",
        /// Windows 10, and Server 2016 and 2019.
        Windows10 = "win10",
        /// Windows 8, and Server 2012.
        Windows8 = "win8",
        /// Windows 7.
        Windows7 = "win7",
        /// Windows Vista.
        WindowsVista = "wvista",
        /// Windows Server 2008.
        Windows2008 = "w2k8",
        /// Windows Server 2003.
        Windows2003 = "w2k3",
        /// Windows 2000.
        Windows2000 = "w2k",
        /// Windows XP.
        WindowsXp = "wxp",
        /// Solaris and its descendants.
        Solaris = "solaris",
        /// Anything else, and Proxmox's default.
        Other = "other",
    }
}

choice! {
    /// Something that may be changed while a VM runs.
    Hotplug, "a hot-plug feature" {
        /// Adding, replacing and removing NICs.
        Network = "network",
        /// Adding and removing SCSI and VirtIO disks.
        Disk = "disk",
        /// USB devices.
        Usb = "usb",
        /// Memory. Proxmox wants NUMA on for this.
        Memory = "memory",
        /// The number of active CPUs.
        Cpu = "cpu",
        /// Rebuilding the cloud-init drive as its settings change.
        CloudInit = "cloudinit",
    }
}

choice! {
    /// A VM's graphics card.
    DisplayType, "a display type" {
        /// Standard VGA, and Proxmox's default.
        Standard = "std",
        /// Cirrus Logic, for old guests.
        Cirrus = "cirrus",
        /// VMware's.
        Vmware = "vmware",
        /// SPICE.
        Qxl = "qxl",
        /// SPICE, with two monitors.
        Qxl2 = "qxl2",
        /// SPICE, with three monitors.
        Qxl3 = "qxl3",
        /// SPICE, with four monitors.
        Qxl4 = "qxl4",
        /// Paravirtual.
        Virtio = "virtio",
        /// Paravirtual, with 3D from the node's GPU.
        VirtioGl = "virtio-gl",
        /// None: the console is serial port 0.
        Serial0 = "serial0",
        /// None: the console is serial port 1.
        Serial1 = "serial1",
        /// None: the console is serial port 2.
        Serial2 = "serial2",
        /// None: the console is serial port 3.
        Serial3 = "serial3",
        /// None at all.
        None = "none",
    }
}
