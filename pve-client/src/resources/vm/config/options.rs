//! What is known about Proxmox's options, for those that are declared by name.

use super::Bus;

/// The options that a field stands for. A `#` stands for a number.
const WITH_A_FIELD: &[(&str, &[&str])] = &[
    ("name", &["name"]),
    ("description", &["description"]),
    ("tags", &["tags"]),
    ("pool", &["pool"]),
    ("on_boot", &["onboot"]),
    ("template", &["template"]),
    ("protection", &["protection"]),
    ("start_order", &["startup"]),
    ("cores", &["cores"]),
    ("sockets", &["sockets", "smp"]),
    ("cpu_type", &["cpu"]),
    ("memory", &["memory"]),
    ("balloon", &["balloon"]),
    ("bios", &["bios"]),
    ("machine", &["machine"]),
    ("os_type", &["ostype"]),
    ("scsi_controller", &["scsihw"]),
    ("boot_order", &["boot", "bootdisk"]),
    ("hotplug", &["hotplug"]),
    ("agent", &["agent"]),
    ("display", &["vga"]),
    ("numa", &["numa"]),
    ("numa_nodes", &["numa#"]),
    ("efi_disk", &["efidisk#"]),
    ("tpm", &["tpmstate#"]),
    ("cdroms", &["cdrom"]),
    ("nics", &["net#", "ipconfig#"]),
    ("serial_ports", &["serial#"]),
    ("pci_devices", &["hostpci#"]),
    ("usb_devices", &["usb#"]),
    ("cloud_init", &["ciuser", "cipassword", "sshkeys", "ciupgrade", "cicustom"]),
    ("cloud_init", &["nameserver", "searchdomain"]),
];

/// Proxmox's own records, and the parameters that steer a request.
const NOT_SETTINGS: &str = "smbios1 vmgenid meta lock parent unused# vmstate snaptime snapstate \
    runningcpu runningmachine running-nets-host-mtu cloudinit digest delete revert force skiplock \
    background_delay node vmid start archive storage unique bwlimit live-restore ha-managed \
    import-working-storage";

/// Those without a privilege of their own, in qemu-server's `check_vm_modify_config_perm`.
const FOR_ROOT: &str = "affinity amd-sev arch args hookscript hugepages intel-tdx ivshmem \
    keephugepages parallel# spice_enhancements";

const FLAGS: &str = "acpi allow-ksm autostart freeze keephugepages kvm localtime reboot tablet tdf";

const LIVE: &str =
    "citype cpulimit cpuunits hookscript migrate_downtime migrate_speed shares vmstatestorage";

const OTHERS: &str = "audio0 keyboard rng0 startdate vcpus virtiofs# watchdog";

fn matches(pattern: &str, name: &str) -> bool {
    match pattern.strip_suffix('#') {
        Some(stem) => name.strip_prefix(stem).is_some_and(|number| number.parse::<u8>().is_ok()),
        None => pattern == name,
    }
}

pub(crate) fn is_among(list: &str, name: &str) -> bool {
    list.split(' ').any(|pattern| matches(pattern, name))
}

pub(crate) fn field_for(name: &str) -> Option<&'static str> {
    let found = WITH_A_FIELD.iter().find(|(_, list)| list.iter().any(|it| matches(it, name)));
    found.map(|(field, _)| *field).or(Bus::of(name).map(|_| "disks"))
}

/// Whether it can be declared by name.
pub(crate) fn is_free(name: &str) -> bool {
    field_for(name).is_none() && !is_among(NOT_SETTINGS, name)
}

pub(crate) fn is_for_root(name: &str) -> bool {
    is_among(FOR_ROOT, name)
}

pub(crate) fn is_flag(name: &str) -> bool {
    is_among(FLAGS, name)
}

/// Whether a change takes effect on a running VM, whatever its `hotplug`.
pub(crate) fn is_live(name: &str) -> bool {
    is_among(LIVE, name)
}

pub(crate) fn known() -> impl Iterator<Item = &'static str> {
    [FOR_ROOT, FLAGS, LIVE, OTHERS].into_iter().flat_map(|list| list.split(' '))
}

pub(crate) fn is_known(name: &str) -> bool {
    known().any(|pattern| matches(pattern, name))
}
