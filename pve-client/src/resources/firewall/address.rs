//! What rules, aliases and IP sets match.

use std::fmt;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use iac_core::backend::FromText;
use iac_core::{Error, IntoValue, Result, Value};
use ipnet::{IpNet, Ipv4Net, Ipv6Net};

use super::words::is_name;
use crate::api::firewall::IpSetMember;
use crate::resources::mapping::stored_as_text;

/// What a firewall rule's source or destination is.
///
/// | Text | Meaning |
/// |---|---|
/// | `192.0.2.1`, `192.0.2.0/24` | An address or a network, or several with commas between. |
/// | `192.0.2.10-192.0.2.19` | A range. |
/// | `dc/office`, `guest/office`, `office` | An alias of the cluster, the guest, or either. |
/// | `+dc/admins`, `+guest/admins`, `+admins`, `+sdn/lan-all` | An IP set. |
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FirewallAddress(String);

/// The name of an alias or an IP set.
#[derive(Clone, Copy)]
pub(super) struct Mention<'a> {
    pub is_set: bool,
    /// `dc`, `guest` or `sdn`.
    pub scope: Option<&'a str>,
    pub name: &'a str,
}

impl<'a> Mention<'a> {
    pub(super) fn of(text: &'a str) -> Option<Self> {
        let (is_set, rest) = text.strip_prefix('+').map_or((false, text), |rest| (true, rest));
        let (scope, name) = rest.split_once('/').map_or((None, rest), |(a, b)| (Some(a), b));
        let has_scope =
            matches!(scope, None | Some("dc" | "guest")) || (is_set && scope == Some("sdn"));
        (has_scope && is_name(name)).then_some(Self { is_set, scope, name })
    }
}

/// An address or a network. An octet such as `010` is refused, since not all read it alike.
pub(super) fn network(text: &str) -> Option<IpNet> {
    let address: IpAddr = text.split('/').next()?.parse().ok()?;
    if text.contains('/') { text.parse().ok() } else { Some(address.into()) }
}

/// As Proxmox lists it: one address has no prefix length.
pub(super) fn shortest(network: IpNet) -> String {
    match network.prefix_len() == network.max_prefix_len() {
        true => network.addr().to_string(),
        false => network.to_string(),
    }
}

/// The networks in a list, or the two ends of a range.
pub(super) fn networks(text: &str) -> Option<Vec<IpNet>> {
    match text.split_once('-') {
        Some((first, last)) => {
            let ends: [IpAddr; 2] = [first.parse().ok()?, last.parse().ok()?];
            (ends[0] <= ends[1]).then(|| ends.map(IpNet::from).to_vec())
        }
        None => text.split(',').map(network).collect(),
    }
}

impl FirewallAddress {
    /// The text that Proxmox takes.
    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub(super) fn mentioning(is_set: bool, in_guest: bool, name: &str) -> Self {
        let scope = if in_guest { "guest" } else { "dc" };
        Self(format!("{}{scope}/{name}", if is_set { "+" } else { "" }))
    }
}

impl FromText for FirewallAddress {
    fn from_text(text: &str) -> Result<Self> {
        let tight = text.split(',').map(str::trim).collect::<Vec<_>>().join(",");
        if Mention::of(&tight).is_some() || networks(&tight).is_some() {
            return Ok(Self(tight));
        }
        Err(Error::new(format!("{text:?} is not an address that the firewall takes")).with_detail(
            "Write addresses or networks with commas between, one range such as \
             \"192.0.2.10-192.0.2.19\", an alias such as \"dc/office\", or an IP set such as \
             \"+dc/admins\".",
        ))
    }
}

impl fmt::Display for FirewallAddress {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}

/// One entry of a [`FirewallIpSet`](crate::FirewallIpSet): an address, a network or an alias.
///
/// As text, a leading `!` makes it an exception to the others, and a comment may follow:
/// `!192.0.2.7 # the printer`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct IpSetEntry(pub(super) IpSetMember);

impl IpSetEntry {
    /// `member` in the one spelling by which entries are compared.
    pub(super) fn of(mut member: IpSetMember) -> Self {
        member.cidr = network(&member.cidr).map_or(member.cidr, |it| shortest(it.trunc()));
        Self(member)
    }
}

impl FromText for IpSetEntry {
    fn from_text(text: &str) -> Result<Self> {
        let (entry, comment) = text.trim().split_once('#').unwrap_or((text.trim(), ""));
        let mut member = IpSetMember::new(entry.strip_prefix('!').unwrap_or(entry).trim());
        member.nomatch = entry.starts_with('!');
        member.comment = Some(comment.trim().to_owned()).filter(|comment| !comment.is_empty());
        if network(&member.cidr).is_none() && Mention::of(&member.cidr).is_none_or(|it| it.is_set) {
            return Err(
                format!("{:?} is not an address, a network or an alias", member.cidr).into()
            );
        }
        Ok(Self::of(member))
    }
}

impl fmt::Display for IpSetEntry {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", if self.0.nomatch { "!" } else { "" }, self.0.cidr)?;
        self.0.comment.iter().try_for_each(|comment| write!(f, " # {comment}"))
    }
}

stored_as_text!(FirewallAddress, IpSetEntry);

/// Lets addresses and networks, known or not, stand for both types.
macro_rules! from_addresses {
    ($($from:ty),*) => {$(
        from_addresses!($from => FirewallAddress, |text| FirewallAddress(text));
        from_addresses!($from => IpSetEntry, |text| IpSetEntry::of(IpSetMember::new(text)));
    )*};
    ($from:ty => $to:ty, |$text:ident| $value:expr) => {
        impl From<$from> for $to {
            fn from(address: $from) -> Self {
                let $text = address.to_string();
                $value
            }
        }

        impl IntoValue<$to> for $from {
            fn into_value(self) -> Value<$to> {
                Value::new(self.into())
            }
        }

        impl IntoValue<$to> for Value<$from> {
            fn into_value(self) -> Value<$to> {
                self.map(|address| (*address).into())
            }
        }
    };
}

from_addresses!(IpAddr, Ipv4Addr, Ipv6Addr, IpNet, Ipv4Net, Ipv6Net);

impl IntoValue<IpSetEntry> for Value<FirewallAddress> {
    fn into_value(self) -> Value<IpSetEntry> {
        self.map(FirewallAddress::to_string).into_value()
    }
}
