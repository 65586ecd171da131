use iac_core::{GiB, MiB, Scope};
use pve_client::{Cdrom, CloudInit, Disk, DownloadFile, EfiDisk, Nic, PciDevice, SerialPort, Tpm, Vm, VmOption};

/// Declares and imports what was found on `proxmox`. Pass it the stack's scope.
pub fn import_proxmox(s: &Scope) {
    let download_file_2024_iso_download_file = s.resource(
        "download_file_2024_iso",
        DownloadFile::builder()
            .node("pve2")
            .datastore("local")
            .url("")
            .content_type("iso")
            .file_name("2024.iso"),
    );
    s.import(&download_file_2024_iso_download_file, "pve2/local:iso/2024.iso");

    let type_qcow2_download_file = s.resource(
        "type_qcow2",
        DownloadFile::builder()
            .node("pve1")
            .datastore("fast-ssd")
            .url("")
            .content_type("import")
            .file_name("type.qcow2"),
    );
    s.import(&type_qcow2_download_file, "pve1/fast-ssd:import/type.qcow2");

    let vm_1st_lab_example_vm = s.resource(
        "vm_1st_lab_example",
        Vm::builder()
            .name("1st.lab.example")
            .node("pve2")
            .vm_id(100)
            .description("\"quoted\" \\ {braces}\nžluťoučký")
            .start_order(2)
            .start_delay(30)
            .protection(true)
            .bios("ovmf")
            .machine("q35")
            .boot_order(["scsi0", "ide0", "net2"])
            .display("serial0")
            .disk(Disk::builder().slot("scsi0").datastore("local-lvm").size(GiB(8)).ssd(true))
            .disk(Disk::builder().slot("virtio3").datastore("local-lvm"))
            .efi_disk(EfiDisk::builder().datastore("local-lvm"))
            .tpm(Tpm::builder().datastore("local-lvm"))
            .cdrom(
                Cdrom::builder()
                    .slot("ide0")
                    .iso(download_file_2024_iso_download_file.volume_id()),
            )
            .nic(
                Nic::builder()
                    .index(2)
                    .bridge("vmbr0")
                    .model("e1000")
                    .mac("BC:24:11:00:00:01")
                    .vlan(20)
                    .ipv4("192.0.2.10/24")
                    .gateway("192.0.2.1"),
            )
            .serial_port(SerialPort::builder().device("socket"))
            .pci_device(PciDevice::builder().index(1).mapping("gpu").pcie(true))
            .option(VmOption::builder().name("args").value("-no-hpet"))
            .option(VmOption::builder().name("tablet").value("0"))
            .cloud_init(CloudInit::builder().vendor_snippet("fast-ssd:snippets/a.yaml"))
            .cloud_init_datastore("fast-ssd")
            .cloud_init_slot("sata1"),
    );
    s.import(&vm_1st_lab_example_vm, "pve2/100");

    let vm_103_vm = s.resource(
        "vm_103",
        Vm::builder().name("").node("pve3").vm_id(103).started(false),
    );
    s.import(&vm_103_vm, "pve3/103");

    let golden_vm = s.resource(
        "golden",
        Vm::builder()
            .name("golden")
            .node("pve1")
            .vm_id(9000)
            .tags(["golden"])
            .template(true)
            .cores(2)
            .balloon(MiB(256))
            .boot_order(["scsi0", "ide2"])
            .disk(Disk::builder().slot("scsi0").datastore("local-lvm").size(GiB(8)))
            .cloud_init(CloudInit::builder().user("ops"))
            .cloud_init_datastore("local-lvm")
            .cloud_init_slot("ide2"),
    );
    s.import(&golden_vm, "pve1/9000");

    let match_vm = s.resource(
        "match",
        Vm::builder().name("match").node("pve1").vm_id(101).started(false),
    );
    s.import(&match_vm, "pve1/101");

    let match_2_vm = s.resource(
        "match_2",
        Vm::builder().name("match").node("pve1").vm_id(102).started(false),
    );
    s.import(&match_2_vm, "pve1/102");
}
