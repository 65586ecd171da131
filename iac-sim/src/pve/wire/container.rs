//! The options of a container: their formats and how they read back.

use serde_json::Value;

use super::devices::UNUSED;
use super::formats::*;
use super::property::Properties;
use super::schema::Kind::{Format, Int, List, Number, OneOf, Properties as Keys, Text};
use super::schema::{
    self, Field, Fields, Kind, at_least, family, flag, optional, pattern, required,
};

const MOUNT_PATH: Kind = Format(is_plain_path, "{} contains illegal character sequences");
const INTERFACE: Kind = pattern!(r"[\w.-]+");
const NAME_SERVER: Kind = Format(
    |text| {
        let link_local = text.split_once('%').filter(|_| text.starts_with("fe80:"));
        link_local.map_or(text, |(address, _)| address).parse::<std::net::IpAddr>().is_ok()
    },
    "value does not look like a valid IP address",
);

const VOLUME_KEYS: &[Field] = &[
    required("volume", MOUNT_PATH).default_key(),
    flag("acl"),
    optional("mountoptions", pattern!("((discard|lazytime|noatime|nodev|noexec|nosuid)(;|$))+")),
    flag("quota"),
    flag("replicate"),
    flag("ro"),
    flag("shared"),
    optional("size", DISK_SIZE),
];
const MOUNT_POINT: Fields =
    &[VOLUME_KEYS, &[required("mp", MOUNT_PATH), flag("backup"), flag("keepattrs")]];

const NIC: Fields = &[&[
    required("name", INTERFACE),
    optional("bridge", INTERFACE),
    flag("firewall"),
    optional("gw", IPV4),
    optional("gw6", IPV6),
    flag("host-managed"),
    optional("hwaddr", MAC),
    optional("ip", IPV4_CONFIG),
    optional("ip6", IPV6_CONFIG),
    flag("link_down"),
    optional("mtu", Int(64, 65535)),
    optional("rate", Number(f64::MIN, f64::MAX)),
    optional("tag", Int(1, 4094)),
    optional("trunks", pattern!(r"\d+(;\d+)*")),
    optional("type", OneOf("veth")),
]];

const FEATURES: Fields = &[&[
    flag("force_rw_sys"),
    flag("fuse"),
    flag("keyctl"),
    flag("mknod"),
    optional("mount", pattern!(r"[\w; ]+")),
    flag("nesting"),
]];

const DEVICE: Fields = &[&[
    optional(
        "path",
        Format(
            |path| path.starts_with("/dev/") && is_plain_path(path),
            "{} is not a valid device path",
        ),
    )
    .default_key(),
    flag("deny-write"),
    optional("gid", at_least(0)),
    optional("mode", pattern!("0[0-7]{3}")),
    optional("uid", at_least(0)),
]];

pub const OS_TYPES: &str =
    "debian devuan ubuntu centos fedora opensuse archlinux alpine gentoo nixos unmanaged";

pub const CONTAINER_OPTIONS: &[Field] = &[
    optional("arch", OneOf("amd64 i386 arm64 armhf riscv32 riscv64")),
    optional("cmode", OneOf("shell console tty")),
    flag("console"),
    optional("cores", Int(1, 8192)),
    optional("cpulimit", Number(0.0, 8192.0)),
    optional("cpuunits", Int(0, 500_000)),
    flag("debug"),
    optional("description", Text).longest(8192),
    optional("dev", Keys(DEVICE)).slots(256),
    optional("entrypoint", pattern!(r"[^\x00-\x08\x10-\x1F\x7F]+")),
    optional("env", pattern!(r"(\w+=[^\x00-\x08\x10-\x1F\x7F]*(\x00|$))+")),
    optional("features", Keys(FEATURES)),
    optional("hookscript", VOLUME),
    optional("hostname", DNS_NAME).longest(255),
    optional(
        "lock",
        OneOf(
            "backup create destroyed disk fstrim migrate mounted rollback snapshot snapshot-delete",
        ),
    ),
    optional("memory", at_least(16)),
    optional("mp", Keys(MOUNT_POINT)).slots(256),
    optional("nameserver", List(&NAME_SERVER)),
    optional("net", Keys(NIC)).slots(32),
    flag("onboot"),
    optional("ostype", OneOf(OS_TYPES)),
    flag("protection"),
    optional("rootfs", Keys(&[VOLUME_KEYS])),
    optional("searchdomain", List(&DNS_NAME)),
    optional("startup", STARTUP),
    optional("swap", at_least(0)),
    optional("tags", List(&TAG)),
    flag("template"),
    optional("timezone", pattern!(r"host|UTC|[A-Z][A-Za-z]+(/[\w+-]+)+", "invalid time zone '{}'")),
    optional("tty", Int(0, 6)),
    flag("unprivileged"),
    optional("unused", Keys(UNUSED)).slots(256),
];

fn is_plain_path(path: &str) -> bool {
    !path.starts_with("../") && !path.split('/').skip(1).any(|part| part == "." || part == "..")
}

fn kind(name: &str) -> Option<Kind> {
    schema::find(&[CONTAINER_OPTIONS], name).map(|field| field.kind)
}

pub fn exists(name: &str) -> bool {
    kind(name).is_some()
}

/// Whether it is the root volume or a mount point.
pub fn is_mount(name: &str) -> bool {
    matches!(family(name), "rootfs" | "mp")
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
    match (name, value.trim()) {
        // It is written as comment lines.
        ("description", _) => {
            let text = value.trim_end_matches('\n');
            (!text.is_empty()).then(|| format!("{text}\n"))
        }
        (_, "") => Some(" ".into()),
        (_, trimmed) => Some(trimmed.into()),
    }
}

pub fn to_json(name: &str, value: &str) -> Value {
    match (kind(name), value.parse::<i64>()) {
        (Some(Kind::Bool | Int(..)), Ok(number)) => number.into(),
        _ => value.into(),
    }
}
