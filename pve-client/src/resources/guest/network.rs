//! The rules for NICs and their addresses.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use iac_core::Planned::{self, Known, Unknown, Unset};
use iac_core::backend::Review;
use iac_core::{Error, Field, FieldPath};
use ipnet::IpNet;

use crate::{Ipv4Config, Ipv6Config};

const LAST_INDEX: usize = 31;
const SHORTEST_PREFIX: u8 = 8;

/// A planned value, and the field of the guest `R` that it is in.
type Located<'a, R, T> = (&'a Planned<T>, Field<R, T>);

/// What the NICs of VMs and containers have in common. Make one with [`planned_nic!`].
pub(crate) struct PlannedNic<'a, R> {
    pub index: usize,
    pub at: FieldPath,
    pub bridge: Located<'a, R, String>,
    pub vlan: Located<'a, R, u16>,
    pub mac: Located<'a, R, String>,
    pub ipv4: Located<'a, R, Ipv4Config>,
    pub gateway: Located<'a, R, Ipv4Addr>,
    pub ipv6: Located<'a, R, Ipv6Config>,
    pub gateway6: Located<'a, R, Ipv6Addr>,
}

/// The [`PlannedNic`] for `$nic`, of the type `$type`, which has `$index` in the list `$list`.
macro_rules! planned_nic {
    ($nic:expr, $type:ident, $list:expr, $index:expr) => {
        $crate::resources::guest::network::PlannedNic {
            index: $index,
            at: $list.at($index).into(),
            bridge: (&$nic.bridge, $list.at($index).field($type::BRIDGE)),
            vlan: (&$nic.vlan, $list.at($index).field($type::VLAN)),
            mac: (&$nic.mac, $list.at($index).field($type::MAC)),
            ipv4: (&$nic.ipv4, $list.at($index).field($type::IPV4)),
            gateway: (&$nic.gateway, $list.at($index).field($type::GATEWAY)),
            ipv6: (&$nic.ipv6, $list.at($index).field($type::IPV6)),
            gateway6: (&$nic.gateway6, $list.at($index).field($type::GATEWAY6)),
        }
    };
}

pub(crate) use planned_nic;

impl<R> PlannedNic<'_, R> {
    pub(crate) fn validate(self, is_template: bool, may_inherit: bool, review: &mut Review<'_, R>) {
        if self.index > LAST_INDEX {
            let problem = format!("a NIC's index goes up to {LAST_INDEX}, not {}", self.index);
            review.error(self.at.clone(), problem);
        }
        card(&self, review);
        // A template never runs, so its address is only a default for its clones.
        let network = self.network_name().filter(|_| !is_template);
        let ipv4 = Addressing {
            address: map(*self.ipv4.0, |config| match config {
                Ipv4Config::Static(address) => Some(address.into()),
                _ => None,
            }),
            gateway: map(*self.gateway.0, IpAddr::V4),
            address_field: self.ipv4.1.into(),
            gateway_field: self.gateway.1.into(),
        };
        let ipv6 = Addressing {
            address: map(*self.ipv6.0, |config| match config {
                Ipv6Config::Static(address) => Some(address.into()),
                _ => None,
            }),
            gateway: map(*self.gateway6.0, IpAddr::V6),
            address_field: self.ipv6.1.into(),
            gateway_field: self.gateway6.1.into(),
        };
        for family in [ipv4, ipv6] {
            family.validate(network.as_deref(), may_inherit, review);
        }
    }

    fn network_name(&self) -> Option<String> {
        let bridge = self.bridge.0.known()?;
        match self.vlan.0 {
            Known(vlan) => Some(format!("VLAN {vlan} of {bridge}")),
            Unset => Some(bridge.clone()),
            Unknown => None,
        }
    }
}

/// Whether others can reach a guest at `ip`.
pub(crate) fn is_reachable(ip: &IpAddr) -> bool {
    let is_link_local = match ip {
        IpAddr::V4(ip) => ip.is_link_local(),
        IpAddr::V6(ip) => ip.is_unicast_link_local(),
    };
    !(is_link_local || ip.is_loopback() || ip.is_unspecified())
}

fn map<T, U>(planned: Planned<T>, convert: impl FnOnce(T) -> U) -> Planned<U> {
    match planned {
        Known(value) => Known(convert(value)),
        Unknown => Unknown,
        Unset => Unset,
    }
}

fn card<R>(nic: &PlannedNic<'_, R>, review: &mut Review<'_, R>) {
    let is_name = |name: &str| {
        !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
    };
    if let Some(bridge) = nic.bridge.0.known().filter(|bridge| !is_name(bridge)) {
        review.error(nic.bridge.1.clone(), format!("{bridge:?} is not a bridge's name"));
    }
    if let Some(vlan) = nic.vlan.0.known().filter(|vlan| !(1..=4094).contains(*vlan)) {
        let error = Error::new(format!("a VLAN tag lies between 1 and 4094, and {vlan} does not"))
            .with_detail("For an untagged NIC, leave it out.");
        review.error(nic.vlan.1.clone(), error);
    }
    if let Known(text) = nic.mac.0 {
        let field = nic.mac.1.clone();
        match unicast_mac(text) {
            Some(mac) => {
                review.claim(field.clone(), format!("the MAC address {mac}"));
                review.set(field, mac);
            }
            None => review.error(
                field,
                format!("{text:?} is not a unicast MAC address, such as \"BC:24:11:00:00:01\""),
            ),
        }
    }
}

fn unicast_mac(text: &str) -> Option<String> {
    let octets: Vec<&str> = text.split([':', '-']).collect();
    let is_octet = |octet: &&str| octet.len() == 2 && octet.chars().all(|c| c.is_ascii_hexdigit());
    let is_unicast = u8::from_str_radix(octets.first()?, 16).ok()? % 2 == 0;
    (octets.len() == 6 && octets.iter().all(is_octet) && is_unicast)
        .then(|| octets.join(":").to_ascii_uppercase())
}

/// One address family of a NIC.
struct Addressing {
    /// `Known(None)` where the guest gets it by itself.
    address: Planned<Option<IpNet>>,
    gateway: Planned<IpAddr>,
    address_field: FieldPath,
    gateway_field: FieldPath,
}

impl Addressing {
    fn validate<R>(self, network: Option<&str>, may_inherit: bool, review: &mut Review<'_, R>) {
        let address = match self.address {
            Known(Some(address)) => address,
            Unknown => return,
            Unset if may_inherit => return,
            _ if self.gateway.is_unset() => return,
            _ => {
                let error = Error::new("a gateway needs a static address")
                    .with_detail("Give the NIC one, or leave the gateway out.");
                return review.error(self.gateway_field, error);
            }
        };
        let ip = address.addr();
        let has_reserved_ends = ip.is_ipv4() && address.prefix_len() < 31;
        if address.prefix_len() < SHORTEST_PREFIX {
            let problem =
                format!("Proxmox takes no prefix under /{SHORTEST_PREFIX}, as {address} has");
            review.error(self.address_field, problem);
        } else if has_reserved_ends && [address.network(), address.broadcast()].contains(&ip) {
            let problem = format!("{ip} is the first or last address of {}", address.trunc());
            let advice = "Those two stand for the network itself. Write one between them.";
            review.error(self.address_field, Error::new(problem).with_detail(advice));
        } else if self.gateway == Known(ip) {
            review.error(self.address_field, format!("{ip} is also the NIC's gateway"));
        } else if let Some(network) = network {
            review.claim(self.address_field, format!("the address {ip} on {network}"));
        }
        // Some hosters route a lone address through a gateway elsewhere, so this is no error.
        if let Known(gateway @ IpAddr::V4(_)) = self.gateway
            && has_reserved_ends
            && !address.contains(&gateway)
        {
            review.warn(self.gateway_field, format!("{gateway} lies outside {}", address.trunc()));
        }
    }
}
