//! The rules for NICs and their addresses.

use std::net::IpAddr;

use iac_core::Planned::{self, Known, Unknown, Unset};
use iac_core::{Error, Field, FieldPath};
use ipnet::IpNet;

use super::VmReview;
use crate::{Ipv4Config, Ipv6Config, Nic, NicPlan, Vm, VmPlan};

const LAST_INDEX: usize = 31;
const SHORTEST_PREFIX: u8 = 8;

pub(super) fn validate(planned: &VmPlan, review: &mut VmReview<'_>) {
    for nic in &planned.nics {
        let Known(index) = nic.index else { continue };
        let at = Vm::NICS.at(index);
        if index > LAST_INDEX {
            review.error(at.clone(), format!("a NIC's index goes up to {LAST_INDEX}, not {index}"));
        }
        card(nic, &at, review);
        let ipv4 = Addressing {
            address: map(nic.ipv4, |config| match config {
                Ipv4Config::Static(address) => Some(address.into()),
                _ => None,
            }),
            gateway: map(nic.gateway, IpAddr::V4),
            address_field: at.clone().field(Nic::IPV4).into(),
            gateway_field: at.clone().field(Nic::GATEWAY).into(),
        };
        let ipv6 = Addressing {
            address: map(nic.ipv6, |config| match config {
                Ipv6Config::Static(address) => Some(address.into()),
                _ => None,
            }),
            gateway: map(nic.gateway6, IpAddr::V6),
            address_field: at.clone().field(Nic::IPV6).into(),
            gateway_field: at.field(Nic::GATEWAY6).into(),
        };
        // A template never runs, so its address is only a default for its clones.
        let network = network_name(nic).filter(|_| planned.template != Known(true));
        for family in [ipv4, ipv6] {
            family.validate(network.as_deref(), !planned.clone_of.is_unset(), review);
        }
    }
}

fn map<T, U>(planned: Planned<T>, convert: impl FnOnce(T) -> U) -> Planned<U> {
    match planned {
        Known(value) => Known(convert(value)),
        Unknown => Unknown,
        Unset => Unset,
    }
}

fn network_name(nic: &NicPlan) -> Option<String> {
    let bridge = nic.bridge.known()?;
    match nic.vlan {
        Known(vlan) => Some(format!("VLAN {vlan} of {bridge}")),
        Unset => Some(bridge.clone()),
        Unknown => None,
    }
}

fn card(nic: &NicPlan, at: &Field<Vm, Nic>, review: &mut VmReview<'_>) {
    let is_name = |name: &str| {
        !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
    };
    if let Some(bridge) = nic.bridge.known().filter(|bridge| !is_name(bridge)) {
        review.error(at.clone().field(Nic::BRIDGE), format!("{bridge:?} is not a bridge's name"));
    }
    if let Some(vlan) = nic.vlan.known().filter(|vlan| !(1..=4094).contains(*vlan)) {
        let error = Error::new(format!("a VLAN tag lies between 1 and 4094, and {vlan} does not"))
            .with_detail("For an untagged NIC, leave it out.");
        review.error(at.clone().field(Nic::VLAN), error);
    }
    if let Some(mtu) = nic.mtu.known().filter(|mtu| **mtu != 1 && !(576..=65520).contains(*mtu)) {
        let problem = format!("an MTU is 1, for the bridge's, or from 576 to 65520, and not {mtu}");
        review.error(at.clone().field(Nic::MTU), problem);
    }
    if let Known(text) = &nic.mac {
        let field = at.clone().field(Nic::MAC);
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

pub(crate) fn unicast_mac(text: &str) -> Option<String> {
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
    fn validate(self, network: Option<&str>, may_inherit: bool, review: &mut VmReview<'_>) {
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
