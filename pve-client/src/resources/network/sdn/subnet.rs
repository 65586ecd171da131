//! `proxmox_virtual_environment_sdn_subnet`.

use std::fmt;
use std::net::IpAddr;

use iac_core::Planned::Known;
use iac_core::backend::{FromText, Review, Schema};
use iac_core::text::choices;
use iac_core::{Error, Result};
use ipnet::IpNet;

use super::require_dns_name;
use crate::Connection;
use crate::api::network::SdnCollection;
use crate::resources::mapping::{mapped, setting, stored_as_text};
use crate::resources::network::place::Place;
use crate::resources::network::staged::{Family, Staged, check_place, staged};

/// The addresses of an [`SdnVnet`](crate::SdnVnet).
///
/// ```
/// let subnet = pve_client::SdnSubnet::builder()
///     .vnet("dmz")
///     .cidr("192.0.2.0/24")
///     .gateway("192.0.2.1")
///     .dhcp_ranges(["192.0.2.100-192.0.2.199"]);
/// ```
#[derive(Clone, Debug, Default, Schema)]
#[non_exhaustive]
pub struct SdnSubnet {
    /// The vnet that it is in.
    #[iac(parent, identity)]
    pub vnet: String,
    /// Its network.
    #[iac(replace, identity)]
    pub cidr: IpNet,
    /// Its gateway. In a simple or EVPN zone the nodes take this address.
    pub gateway: Option<IpAddr>,
    /// Whether traffic that leaves it gets the node's address.
    pub snat: Option<bool>,
    /// The addresses that the zone's DHCP server hands out.
    #[iac(unordered)]
    pub dhcp_ranges: Option<Vec<DhcpRange>>,
    /// The DNS server that DHCP names.
    pub dhcp_dns_server: Option<IpAddr>,
    /// What goes between a guest's name and the zone's `dns_zone`.
    pub dns_zone_prefix: Option<String>,
    /// Digests by which an interrupted run's staged edits are known. Otherwise empty.
    #[doc(hidden)]
    #[iac(output)]
    pub staged: Vec<String>,
}

mapped!(SdnSubnet {
    gateway: "gateway",
    snat: "snat",
    dhcp_ranges: "dhcp-range",
    dhcp_dns_server: "dhcp-dns-server",
    dns_zone_prefix: "dnszoneprefix",
});

staged!(
    SdnSubnet,
    "proxmox_virtual_environment_sdn_subnet",
    ["proxmox_sdn_subnet"],
    "VNET/ZONE-ADDRESS-LENGTH"
);

fn place(vnet: &str, cidr: IpNet) -> Place {
    Place::Sdn { collection: SdnCollection::Subnets(vnet.to_owned()), name: cidr.to_string() }
}

impl Staged for SdnSubnet {
    const FAMILY: Family = Family::Subnet;
    const KIND: &'static str = "subnet";

    fn place(&self) -> Place {
        place(&self.vnet, self.cidr)
    }

    fn blank(place: &Place) -> Self {
        let Place::Sdn { collection: SdnCollection::Subnets(vnet), name } = place else {
            return Self::default();
        };
        Self { vnet: vnet.clone(), cidr: name.parse().unwrap_or_default(), ..Self::default() }
    }
}

impl SdnSubnet {
    fn validate(planned: &SdnSubnetPlan, review: &mut Review<'_, Self>) {
        if let Some(Err(error)) = planned.dns_zone_prefix.known().map(|it| require_dns_name(it)) {
            review.error(Self::DNS_ZONE_PREFIX, error);
        }
        let Known(cidr) = planned.cidr else { return };
        if review.prior().is_none() && cidr != cidr.trunc() {
            review.error(Self::CIDR, format!("{cidr} is no network; write \"{}\"", cidr.trunc()));
        } else if cidr.prefix_len() < 8 {
            review.error(Self::CIDR, format!("Proxmox takes no network as large as {cidr}"));
        }
        let is_point_to_point = cidr.addr().is_ipv4() && cidr.prefix_len() == 32;
        if let Known(gateway) = planned.gateway
            && !cidr.contains(&gateway)
            && !is_point_to_point
        {
            review.error(Self::GATEWAY, format!("{gateway} is not in {cidr}"));
        }
        let mut ranges = planned.dhcp_ranges.known().cloned().unwrap_or_default();
        ranges.sort_by_key(|range| range.first);
        for range in
            ranges.iter().filter(|it| !cidr.contains(&it.first) || !cidr.contains(&it.last))
        {
            review.error(Self::DHCP_RANGES, format!("{range} is not in {cidr}"));
        }
        for pair in ranges.windows(2).filter(|pair| pair[0].last >= pair[1].first) {
            review.error(Self::DHCP_RANGES, format!("{} overlaps {}", pair[0], pair[1]));
        }
    }

    async fn check_site(
        planned: &SdnSubnetPlan,
        review: &mut Review<'_, Self>,
        api: &Connection,
    ) -> Result<()> {
        let (Known(vnet), Known(cidr)) = (&planned.vnet, planned.cidr) else { return Ok(()) };
        let vnets = api.sdn_objects(&SdnCollection::Vnets).await?;
        let existing = vnets.iter().find(|it| it.id == *vnet);
        let declared = api.staging.declared().vnets.get(vnet).copied();
        match declared.or(existing.map(|it| it.settings.flag("vlanaware") == Some(true))) {
            Some(false) => {}
            Some(true) => review
                .error(Self::VNET, format!("{vnet:?} is VLAN aware, so it can have no subnet")),
            None if review.prior().is_some() => {}
            None => {
                let error = Error::new(format!("there is no vnet {vnet:?} that you may see"))
                    .with_detail(choices(vnet, vnets.iter().map(|it| it.id.as_str())));
                review.error(Self::VNET, error);
            }
        }
        check_place(&place(vnet, cidr), Self::CIDR, review, api).await
    }

    async fn deletion_warnings(&self, _: &Connection) -> Result<Vec<String>> {
        Ok(Vec::new())
    }
}

/// The addresses from one to another, written like `192.0.2.100-192.0.2.199`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct DhcpRange {
    first: IpAddr,
    last: IpAddr,
}

impl FromText for DhcpRange {
    fn from_text(text: &str) -> Result<Self> {
        let range = text.split_once('-').and_then(|(first, last)| {
            Some(Self { first: first.trim().parse().ok()?, last: last.trim().parse().ok()? })
        });
        let is_sound = |it: &Self| it.first <= it.last && it.first.is_ipv4() == it.last.is_ipv4();
        range.filter(is_sound).ok_or_else(|| {
            Error::new(format!("{text:?} is not a range of addresses"))
                .with_detail("Write one like \"192.0.2.100-192.0.2.199\".")
        })
    }
}

impl fmt::Display for DhcpRange {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}-{}", self.first, self.last)
    }
}

stored_as_text!(DhcpRange);
setting!(DhcpRange => |text| Self::from_text(text).ok());
