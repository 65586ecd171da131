//! The keys of each device's property string.

use super::formats::*;
use super::schema::Kind::{Bool, Int, Number, OneOf, Text};
use super::schema::{Field, Fields, Kind, at_least, flag, optional, pattern, required};

const NIC_MODELS: &str = "e1000 e1000-82540em e1000-82544gc e1000-82545em e1000e i82551 \
    i82557b i82559er ne2k_isa ne2k_pci pcnet rtl8139 virtio vmxnet3";

const ANY_INT: Kind = at_least(i64::MIN);
const ANY_NUMBER: Kind = Number(f64::MIN, f64::MAX);
const RANGES: Kind = pattern!(r"\d+(-\d+)?(;\d+(-\d+)?)*");
const BASE64: Kind = pattern!("[A-Za-z0-9+/]+={0,2}");
const PCI_ID: Kind = pattern!("0x[0-9a-fA-F]{4}");

const VOLUME_KEYS: &[Field] = &[
    required("file", DRIVE_FILE).default_key().alias("volume"),
    optional("format", OneOf("raw qcow qed qcow2 vmdk cloop")),
    optional("import-from", VOLUME_OR_PATH),
    optional("size", DISK_SIZE),
];

const DISK_KEYS: &[Field] = &[
    optional("aio", OneOf("native threads io_uring")),
    flag("backup"),
    optional("cache", OneOf("none writethrough writeback unsafe directsync")),
    flag("detect_zeroes"),
    optional("discard", OneOf("ignore on")),
    optional("media", OneOf("cdrom disk")),
    flag("replicate"),
    optional("rerror", OneOf("ignore report stop")),
    optional("serial", URL_ENCODED).longest(60),
    flag("shared"),
    flag("snapshot"),
    optional("werror", OneOf("enospc ignore report stop")),
];

const THROTTLE_KEYS: &[Field] = &[
    optional("bps", ANY_INT),
    optional("bps_rd", ANY_INT),
    optional("bps_wr", ANY_INT),
    optional("bps_max_length", at_least(1)),
    optional("bps_rd_max_length", at_least(1)).alias("bps_rd_length"),
    optional("bps_wr_max_length", at_least(1)).alias("bps_wr_length"),
    optional("iops", ANY_INT),
    optional("iops_rd", ANY_INT),
    optional("iops_wr", ANY_INT),
    optional("iops_max", ANY_INT),
    optional("iops_rd_max", ANY_INT),
    optional("iops_wr_max", ANY_INT),
    optional("iops_max_length", at_least(1)),
    optional("iops_rd_max_length", at_least(1)).alias("iops_rd_length"),
    optional("iops_wr_max_length", at_least(1)).alias("iops_wr_length"),
    optional("mbps", ANY_NUMBER),
    optional("mbps_rd", ANY_NUMBER),
    optional("mbps_wr", ANY_NUMBER),
    optional("mbps_max", ANY_NUMBER),
    optional("mbps_rd_max", ANY_NUMBER),
    optional("mbps_wr_max", ANY_NUMBER),
];

const EMULATED_KEYS: &[Field] = &[flag("ssd"), optional("wwn", pattern!("0x[0-9a-fA-F]{16}"))];
const PARAVIRTUAL_KEYS: &[Field] = &[flag("iothread"), flag("ro")];
const IDE_KEYS: &[Field] = &[optional("model", URL_ENCODED).longest(120)];
const SCSI_KEYS: &[Field] = &[
    optional("product", pattern!(r"[\w\s-]{0,16}")),
    optional("queues", at_least(2)),
    flag("scsiblock"),
    optional("vendor", pattern!(r"[\w\s-]{0,8}")),
];

pub const IDE: Fields = &[VOLUME_KEYS, DISK_KEYS, THROTTLE_KEYS, EMULATED_KEYS, IDE_KEYS];
pub const SATA: Fields = &[VOLUME_KEYS, DISK_KEYS, THROTTLE_KEYS, EMULATED_KEYS];
pub const SCSI: Fields =
    &[VOLUME_KEYS, DISK_KEYS, THROTTLE_KEYS, EMULATED_KEYS, PARAVIRTUAL_KEYS, SCSI_KEYS];
pub const VIRTIO: Fields = &[VOLUME_KEYS, DISK_KEYS, THROTTLE_KEYS, PARAVIRTUAL_KEYS];
pub const EFI_DISK: Fields = &[
    VOLUME_KEYS,
    &[
        optional("efitype", OneOf("2m 4m")),
        optional("ms-cert", OneOf("2011 2023 2023w 2023k")),
        flag("pre-enrolled-keys"),
    ],
];
pub const TPM_STATE: Fields = &[VOLUME_KEYS, &[optional("version", OneOf("v1.2 v2.0"))]];
pub const UNUSED: Fields = &[&[required("file", VOLUME).default_key().alias("volume")]];

pub const NIC: Fields = &[&[
    required("model", OneOf(NIC_MODELS)).default_key(),
    optional("bridge", BRIDGE),
    flag("firewall"),
    flag("host-tunnel"),
    flag("link_down"),
    optional("macaddr", MAC),
    optional("mtu", Int(1, 65520)),
    optional("queues", Int(0, 64)),
    optional("rate", Number(0.0, f64::MAX)),
    optional("tag", Int(1, 4094)),
    optional("trunks", RANGES),
]];

pub const IP_CONFIG: Fields = &[&[
    optional("ip", IPV4_CONFIG),
    optional("gw", IPV4).needs("ip"),
    optional("ip6", IPV6_CONFIG),
    optional("gw6", IPV6).needs("ip6"),
]];

pub const CUSTOM_CLOUD_INIT: Fields = &[&[
    optional("meta", VOLUME),
    optional("network", VOLUME),
    optional("user", VOLUME),
    optional("vendor", VOLUME),
]];

pub const AGENT: Fields = &[&[
    required("enabled", Bool).default_key(),
    flag("freeze-fs").alias("freeze-fs-on-backup"),
    flag("guest-fsfreeze"),
    flag("fstrim_cloned_disks"),
    optional("type", OneOf("virtio isa")),
]];

pub const AUDIO: Fields = &[&[
    required("device", OneOf("ich9-intel-hda intel-hda AC97")),
    optional("driver", OneOf("spice none")),
]];

pub const CPU: Fields = &[&[
    required("cputype", Text).default_key(),
    optional("flags", pattern!(r"[+-][\w.-]+(;[+-][\w.-]+)*")),
    optional("guest-phys-bits", Int(32, 64)),
    flag("hidden"),
    optional("hv-vendor-id", pattern!("[a-zA-Z0-9]{1,12}")),
    optional("level", Int(0, u32::MAX as i64)),
    optional("phys-bits", pattern!(r"host|\d+")),
]];

pub const HOST_PCI: Fields = &[&[
    optional("host", pattern!(r"(([a-f0-9]{4,}:)?[a-f0-9]{2}:[a-f0-9]{2}(\.[a-f0-9])?(;|$))+"))
        .default_key(),
    optional("mapping", CONFIG_ID),
    optional("driver", OneOf("vfio keep")),
    optional("mdev", pattern!("[^/.:]+")),
    optional("romfile", pattern!("[^,;]+")),
    flag("legacy-igd"),
    flag("pcie"),
    flag("rombar"),
    flag("x-vga"),
    optional("device-id", PCI_ID),
    optional("vendor-id", PCI_ID),
    optional("sub-device-id", PCI_ID),
    optional("sub-vendor-id", PCI_ID),
]];

pub const MACHINE: Fields = &[&[
    optional(
        "type",
        pattern!(r"pc|q35|pc(-i440fx|-q35)?-\d+(\.\d+)+(\+pve\d+)?(\.pxe)?|virt(-\d+(\.\d+)+)?(\+pve\d+)?"),
    )
    .default_key()
    .longest(40),
    optional("aw-bits", Number(32.0, 64.0)),
    flag("enable-s3"),
    flag("enable-s4"),
    optional("viommu", OneOf("intel virtio")),
]];

pub const MEMORY: Fields = &[&[required("current", at_least(16)).default_key()]];

pub const NUMA_NODE: Fields = &[&[
    required("cpus", RANGES),
    optional("hostnodes", RANGES),
    optional("memory", ANY_NUMBER),
    optional("policy", OneOf("preferred bind interleave")),
]];

pub const RNG: Fields = &[&[
    required("source", OneOf("/dev/urandom /dev/random /dev/hwrng")).default_key(),
    optional("max_bytes", ANY_INT),
    optional("period", ANY_INT),
]];

pub const SHARED_MEMORY: Fields =
    &[&[optional("name", pattern!("[a-zA-Z0-9-]+")), required("size", at_least(1))]];

pub const SMBIOS: Fields = &[&[
    optional("uuid", pattern!("(?i)[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")),
    flag("base64"),
    optional("family", BASE64),
    optional("manufacturer", BASE64),
    optional("product", BASE64),
    optional("serial", BASE64),
    optional("sku", BASE64),
    optional("version", BASE64),
]];

pub const SPICE: Fields =
    &[&[flag("foldersharing"), optional("videostreaming", OneOf("off all filter"))]];

pub const USB: Fields = &[&[
    optional("host", pattern!(r"(?i)(0x)?[0-9a-f]{4}:(0x)?[0-9a-f]{4}|\d+-\d+(\.\d+)*|spice"))
        .default_key(),
    optional("mapping", CONFIG_ID),
    flag("usb3"),
]];

pub const VGA: Fields = &[&[
    optional(
        "type",
        OneOf("cirrus qxl qxl2 qxl3 qxl4 none serial0 serial1 serial2 serial3 std virtio virtio-gl vmware"),
    )
    .default_key(),
    optional("clipboard", OneOf("vnc")),
    optional("memory", Int(4, 512)),
]];

pub const VIRTIOFS: Fields = &[&[
    required("dirid", CONFIG_ID).default_key(),
    optional("cache", OneOf("auto always metadata never")),
    flag("direct-io"),
    flag("expose-acl"),
    flag("expose-xattr"),
]];

pub const WATCHDOG: Fields = &[&[
    optional("model", OneOf("i6300esb ib700")).default_key(),
    optional("action", OneOf("reset shutdown poweroff pause debug none")),
]];
