//! A VM's network cards.

use std::net::IpAddr;

use serde::{Deserialize, Serialize};

use crate::api::Result;
use crate::api::text::as_words;
use crate::api::xml::Element;

/// What stands for the network of a NIC that is on none.
pub(in crate::api) const NO_NETWORK: &str = "none";

const ORDER: &[&str] = &[
    "NetworkConnectionIndex",
    "IpAddress",
    "IpType",
    "SecondaryIpAddress",
    "SecondaryIpType",
    "ExternalIpAddress",
    "IsConnected",
    "MACAddress",
    "IpAddressAllocationMode",
    "SecondaryIpAddressAllocationMode",
    "NetworkAdapterType",
];

/// How a NIC gets its address.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
#[non_exhaustive]
pub enum AllocationMode {
    /// From the network's static pool.
    Pool,
    /// From a DHCP server. The address is known late, or never.
    Dhcp,
    /// As given.
    Manual,
    /// It has no address and no network.
    None,
}

as_words!(AllocationMode, "a way to allocate an address": Pool Dhcp Manual None);

impl AllocationMode {
    const ALL: [Self; 4] = [Self::Pool, Self::Dhcp, Self::Manual, Self::None];

    fn word(self) -> &'static str {
        match self {
            Self::Pool => "POOL",
            Self::Dhcp => "DHCP",
            Self::Manual => "MANUAL",
            Self::None => "NONE",
        }
    }
}

/// A network card.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Nic {
    /// Its position, from 0.
    pub index: usize,
    /// The name of its network.
    pub network: Option<String>,
    /// How it gets its address.
    pub mode: AllocationMode,
    /// Its address.
    pub ip: Option<IpAddr>,
    /// Whether its cable is plugged in.
    pub connected: bool,
    /// Its MAC address. The request that creates a VM ignores it.
    pub mac: Option<String>,
    /// Its model, such as `VMXNET3`, which cannot be changed.
    pub adapter_type: Option<String>,
    source: Element,
}

impl Nic {
    /// A new NIC that is on no network.
    pub fn new(index: usize) -> Self {
        Self {
            index,
            network: None,
            mode: AllocationMode::None,
            ip: None,
            connected: false,
            mac: None,
            adapter_type: None,
            source: Element::new("NetworkConnection"),
        }
    }

    pub(super) fn read(xml: &Element) -> Result<Self> {
        let word = xml.text("IpAddressAllocationMode").unwrap_or("NONE");
        let mode = AllocationMode::ALL.into_iter().find(|mode| mode.word() == word);
        Ok(Self {
            index: xml.required("NetworkConnectionIndex")?,
            network: xml.attribute("network").filter(|name| *name != NO_NETWORK).map(str::to_owned),
            mode: mode.ok_or_else(|| xml.malformed("IpAddressAllocationMode"))?,
            // A guest may report anything here.
            ip: xml.value("IpAddress").unwrap_or_default(),
            connected: xml.flag("IsConnected").unwrap_or_default(),
            mac: xml.value("MACAddress")?,
            adapter_type: xml.value("NetworkAdapterType")?,
            source: xml.clone(),
        })
    }

    pub(super) fn write(&self) -> Element {
        let network = self.network.as_deref().unwrap_or(NO_NETWORK);
        let mut xml = self.source.clone().with_attribute("network", network);
        let is_static = matches!(self.mode, AllocationMode::Pool | AllocationMode::Manual);
        let ip = self.ip.filter(|_| is_static);
        xml.set(ORDER, "NetworkConnectionIndex", Some(self.index));
        xml.set(ORDER, "IpAddress", ip);
        if let Some(ip) = ip {
            xml.set(ORDER, "IpType", Some(if ip.is_ipv4() { "IPV4" } else { "IPV6" }));
        }
        xml.set(ORDER, "IsConnected", Some(self.connected));
        xml.set(ORDER, "MACAddress", self.mac.as_ref());
        xml.set(ORDER, "IpAddressAllocationMode", Some(self.mode.word()));
        xml.set(ORDER, "NetworkAdapterType", self.adapter_type.as_ref());
        xml
    }
}
