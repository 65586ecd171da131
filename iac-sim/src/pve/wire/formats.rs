//! The named formats of single values.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;

use super::error::{Result, fail};
use super::schema::{Kind, is_match, pattern, split_list};

pub const VMID: Kind = Kind::Format(
    |text| {
        text.parse().is_ok_and(|id: u32| (100..=999_999_999).contains(&id))
            && !text.starts_with(['0', '+'])
    },
    "value does not look like a valid VM ID",
);
pub const NODE: Kind = Kind::Format(is_label, "value does not look like a valid node name");
pub const DNS_NAME: Kind = Kind::Format(is_dns_name, "value does not look like a valid DNS name");
pub const STORAGE: Kind = Kind::Format(is_storage, "storage ID '{}' contains illegal characters");
pub const VOLUME: Kind = Kind::Format(is_volume, "unable to parse volume ID '{}'");
pub const VOLUME_OR_PATH: Kind =
    Kind::Format(|text| text.starts_with('/') || is_volume(text), "unable to parse volume ID '{}'");
pub const DRIVE_FILE: Kind = Kind::Format(
    |text| matches!(text, "none" | "cdrom") || text.starts_with('/') || is_volume(text),
    "unable to parse volume ID '{}'",
);
pub const STORAGE_PAIR: Kind = Kind::Format(
    |text| text == "1" || text.splitn(2, ':').all(is_storage),
    "storage ID '{}' contains illegal characters",
);
pub const CONTENT: Kind =
    pattern!("images|rootdir|vztmpl|iso|backup|snippets|import|none", "invalid content type '{}'");
pub const POOL: Kind =
    pattern!(r"[\w.-]+(/[\w.-]+){0,2}", "pool name '{}' contains invalid characters");
pub const BRIDGE: Kind = pattern!(r"[\w.-]+", "invalid bridge id '{}'");
pub const CONFIG_ID: Kind = pattern!(r"[a-zA-Z][\w-]+", "invalid configuration ID '{}'");
pub const TAG: Kind = pattern!(r"\w[\w+.-]*", "invalid characters in tag");
pub const DISK_SIZE: Kind =
    pattern!(r"\d+(\.\d+)?([KMGT](iB)?)?", "value does not look like a valid disk size");
pub const MAC: Kind = pattern!(
    r"(?i)[0-9a-f][02468ace](:[0-9a-f]{2}){5}",
    "value does not look like a valid unicast MAC address"
);
pub const URL: Kind = pattern!("https?://.*");
pub const URL_ENCODED: Kind = Kind::Format(
    |text| text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_%.!~*'()-".contains(&byte)),
    "invalid urlencoded string: {}",
);
pub const STARTUP: Kind = Kind::Format(
    |text| !text.is_empty() && is_match!(r"((order=|up=|down=)?\d+(,|$)|\s*,)*", text),
    "unable to parse startup options",
);
pub const CPU_SET: Kind = pattern!(r"\d+(-\d+)?(,\d+(-\d+)?)*", "invalid range: '{}'");
pub const HOTPLUG: Kind = Kind::Format(
    |text| {
        let features = ["network", "disk", "cpu", "memory", "usb", "cloudinit"];
        matches!(text, "0" | "1") || split_list(text).all(|item| features.contains(&item))
    },
    "invalid hotplug feature '{}'",
);
pub const ADDRESS: Kind = Kind::Format(
    |text| text.parse::<IpAddr>().is_ok() || is_dns_name(text),
    "value does not look like a valid address",
);
pub const IPV4: Kind = Kind::Format(
    |text| text.parse::<Ipv4Addr>().is_ok(),
    "value does not look like a valid IPv4 address",
);
pub const IPV6: Kind = Kind::Format(
    |text| text.parse::<Ipv6Addr>().is_ok(),
    "value does not look like a valid IPv6 address",
);
pub const CIDR: Kind = Kind::Format(
    |text| parse_cidr(text).is_some(),
    "value does not look like a valid CIDR network",
);
pub const IPV4_CONFIG: Kind = Kind::Format(
    |text| {
        matches!(text, "dhcp" | "manual") || parse_cidr(text).is_some_and(|(ip, _)| ip.is_ipv4())
    },
    "value does not look like a valid ipv4 network configuration",
);
pub const IPV6_CONFIG: Kind = Kind::Format(
    |text| {
        matches!(text, "auto" | "dhcp" | "manual")
            || parse_cidr(text).is_some_and(|(ip, _)| ip.is_ipv6())
    },
    "value does not look like a valid ipv6 network configuration",
);

fn is_label(text: &str) -> bool {
    !text.is_empty()
        && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-')
        && !text.starts_with('-')
        && !text.ends_with('-')
}

fn is_dns_name(text: &str) -> bool {
    text.split('.').all(is_label)
}

fn is_storage(text: &str) -> bool {
    is_match!(r"[a-zA-Z][\w.-]*[a-zA-Z0-9]", text)
}

fn is_volume(text: &str) -> bool {
    text.split_once(':').is_some_and(|(storage, name)| is_storage(storage) && !name.is_empty())
}

pub fn parse_cidr(text: &str) -> Option<(IpAddr, u8)> {
    let (address, prefix) = text.split_once('/').filter(|(_, prefix)| !prefix.starts_with('+'))?;
    let (address, prefix): (IpAddr, u8) = (address.parse().ok()?, prefix.parse().ok()?);
    (8..=if address.is_ipv4() { 32 } else { 128 }).contains(&prefix).then_some((address, prefix))
}

pub fn check_ssh_keys(lines: &str) -> Result<()> {
    if !lines.lines().all(|line| line.trim().is_empty() || is_ssh_key(line)) {
        fail!("SSH public key validation error");
    }
    Ok(())
}

/// Whether a line holds a key type followed by a blob of that type, roughly as `ssh-keygen` asks.
fn is_ssh_key(line: &str) -> bool {
    let words: Vec<_> = line.split_whitespace().collect();
    words.windows(2).any(|pair| {
        let (kind, Ok(blob)) = (pair[0], STANDARD.decode(pair[1])) else { return false };
        let header = [&(kind.len() as u32).to_be_bytes(), kind.as_bytes()].concat();
        let long_enough = if kind == "ssh-ed25519" { blob.len() == 51 } else { blob.len() > 51 };
        ["ssh-", "ecdsa-", "sk-"].iter().any(|family| kind.starts_with(family))
            && blob.starts_with(&header)
            && long_enough
    })
}
