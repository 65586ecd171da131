//! The options of a VM: their formats, their classes and how they read back.

use serde_json::Value;

use super::devices::*;
use super::formats::*;
use super::property::Properties;
use super::schema::Kind::{Int, List, Number, OneOf, Properties as Keys, Text};
use super::schema::{
    self, Field, Kind, at_least, family, flag, is_match, optional, pattern, split_slot,
};

const BOOT_DEVICE: Kind = Kind::Format(
    |text| is_match!(r"(ide|sata|scsi|virtio|net|usb|hostpci)\d+", text) && exists(text),
    "invalid boot device '{}'",
);

const BOOT: schema::Fields = &[&[
    optional("legacy", pattern!("[acdn]{1,4}")).default_key(),
    optional("order", List(&BOOT_DEVICE)),
]];

pub const VM_OPTIONS: &[Field] = &[
    flag("acpi"),
    optional("affinity", CPU_SET),
    optional("agent", Keys(AGENT)),
    flag("allow-ksm"),
    optional("amd-sev", Text),
    optional("arch", OneOf("x86_64 aarch64")),
    optional("args", Text),
    optional("audio0", Keys(AUDIO)),
    flag("autostart"),
    optional("balloon", at_least(0)),
    optional("bios", OneOf("seabios ovmf")),
    optional("boot", Keys(BOOT)),
    optional("bootdisk", pattern!(r"(ide|sata|scsi|virtio)\d+")),
    optional("cdrom", Keys(IDE)),
    optional("cicustom", Keys(CUSTOM_CLOUD_INIT)),
    optional("cipassword", Text),
    optional("citype", OneOf("configdrive2 nocloud opennebula")),
    flag("ciupgrade"),
    optional("ciuser", Text),
    optional("cores", at_least(1)),
    optional("cpu", Keys(CPU)),
    optional("cpulimit", Number(0.0, 128.0)),
    optional("cpuunits", Int(1, 262_144)),
    optional("description", Text).longest(8192),
    optional("efidisk0", Keys(EFI_DISK)),
    flag("freeze"),
    optional("hookscript", VOLUME),
    optional("hostpci", Keys(HOST_PCI)).slots(16),
    optional("hotplug", HOTPLUG),
    optional("hugepages", OneOf("any 2 1024")),
    optional("ide", Keys(IDE)).slots(4),
    optional("intel-tdx", Text),
    optional("ipconfig", Keys(IP_CONFIG)).slots(32),
    optional("ivshmem", Keys(SHARED_MEMORY)),
    flag("keephugepages"),
    optional(
        "keyboard",
        OneOf(
            "de de-ch da en-gb en-us es fi fr fr-be fr-ca fr-ch hu is it ja lt mk nl no pl pt pt-br sv sl tr",
        ),
    ),
    flag("kvm"),
    flag("localtime"),
    optional(
        "lock",
        OneOf("backup clone create migrate rollback snapshot snapshot-delete suspending suspended"),
    ),
    optional("machine", Keys(MACHINE)),
    optional("memory", Keys(MEMORY)),
    optional("migrate_downtime", Number(0.0, f64::MAX)),
    optional("migrate_speed", at_least(0)),
    optional("name", DNS_NAME),
    optional("nameserver", List(&ADDRESS)),
    optional("net", Keys(NIC)).slots(32),
    flag("numa"),
    optional("numa", Keys(NUMA_NODE)).slots(8),
    flag("onboot"),
    optional(
        "ostype",
        OneOf("other wxp w2k w2k3 w2k8 wvista win7 win8 win10 win11 l24 l26 solaris"),
    ),
    optional("parallel", pattern!(r"/dev/parport\d+|/dev/usb/lp\d+")).slots(3),
    flag("protection"),
    flag("reboot"),
    optional("rng0", Keys(RNG)),
    optional("sata", Keys(SATA)).slots(6),
    optional("scsi", Keys(SCSI)).slots(31),
    optional("scsihw", OneOf("lsi lsi53c810 virtio-scsi-pci virtio-scsi-single megasas pvscsi")),
    optional("searchdomain", Text),
    optional("serial", pattern!("/dev/.+|socket")).slots(4),
    optional("shares", Int(0, 50_000)),
    optional("smbios1", Keys(SMBIOS)).longest(512),
    optional("smp", at_least(1)),
    optional("sockets", at_least(1)),
    optional("spice_enhancements", Keys(SPICE)),
    optional("sshkeys", URL_ENCODED),
    optional("startdate", pattern!(r"now|\d{4}-\d{1,2}-\d{1,2}(T\d{1,2}:\d{1,2}:\d{1,2})?")),
    optional("startup", STARTUP),
    flag("tablet"),
    optional("tags", List(&TAG)),
    flag("tdf"),
    flag("template"),
    optional("tpmstate0", Keys(TPM_STATE)),
    optional("unused", Keys(UNUSED)).slots(256),
    optional("usb", Keys(USB)).slots(14),
    optional("vcpus", at_least(1)),
    optional("vga", Keys(VGA)),
    optional("virtio", Keys(VIRTIO)).slots(16),
    optional("virtiofs", Keys(VIRTIOFS)).slots(10),
    optional("vmgenid", pattern!("(?i)[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}|[01]")),
    optional("vmstatestorage", STORAGE),
    optional("watchdog", Keys(WATCHDOG)),
];

fn kind(name: &str) -> Option<Kind> {
    schema::find(&[VM_OPTIONS], name).map(|field| field.kind)
}

pub fn exists(name: &str) -> bool {
    kind(name).is_some()
}

/// Whether it is an attached drive or a container's mount, which an unused volume is not.
pub fn is_drive(name: &str) -> bool {
    matches!(
        split_slot(name),
        Some(("ide" | "sata" | "scsi" | "virtio" | "efidisk" | "tpmstate", _))
    ) || super::container::is_mount(name)
}

pub fn is_cloud_init(name: &str) -> bool {
    matches!(
        family(name),
        "cicustom"
            | "cipassword"
            | "citype"
            | "ciupgrade"
            | "ciuser"
            | "ipconfig"
            | "nameserver"
            | "searchdomain"
            | "sshkeys"
    )
}

/// The keys of a value that has been validated.
pub fn properties(name: &str, value: &str) -> Properties {
    match kind(name) {
        Some(Keys(fields)) => Properties::parse(fields, value).unwrap_or_default(),
        _ => Properties::default(),
    }
}

/// What is left of a value once it has been written to the config file and parsed again.
pub fn as_stored(name: &str, value: &str) -> Option<String> {
    if name == "description" {
        return Some(value.trim_end().to_owned()).filter(|text| !text.is_empty());
    }
    match value.trim() {
        // The parser takes the space after the colon for the value.
        "" => kind(name)?.check(name, " ").ok().map(|()| " ".to_owned()),
        trimmed => Some(trimmed.to_owned()),
    }
}

pub fn to_json(name: &str, value: &str) -> Value {
    match (kind(name), value.parse::<i64>()) {
        _ if name == "cipassword" => "**********".into(),
        (Some(Kind::Bool | Int(..)), Ok(number)) => number.into(),
        _ => value.into(),
    }
}

/// The privileges of which one allows setting an option, or none if only `root@pam` may.
/// Drives and host devices depend on their value, and are not answered here.
pub fn privileges(name: &str) -> &'static [&'static str] {
    match family(name) {
        "cores" | "cpu" | "cpulimit" | "cpuunits" | "numa" | "smp" | "sockets" | "vcpus" => {
            &["VM.Config.CPU"]
        }
        "memory" | "balloon" | "shares" | "allow-ksm" => &["VM.Config.Memory"],
        "acpi" | "hotplug" | "kvm" | "machine" | "scsihw" | "smbios" | "tablet" | "vga"
        | "watchdog" | "audio" | "rng" | "serial" | "usb" | "hostpci" => &["VM.Config.HWType"],
        "agent" | "autostart" | "bios" | "description" | "keyboard" | "localtime"
        | "migrate_downtime" | "migrate_speed" | "name" | "onboot" | "ostype" | "protection"
        | "reboot" | "startdate" | "startup" | "tags" | "tdf" | "template" => {
            &["VM.Config.Options"]
        }
        "freeze" => &["VM.PowerMgmt"],
        "boot" | "bootdisk" | "vmstatestorage" | "unused" | "virtiofs" => &["VM.Config.Disk"],
        "net" => &["VM.Config.Network"],
        _ if is_cloud_init(name) => &["VM.Config.Cloudinit", "VM.Config.Network"],
        _ => &[],
    }
}
