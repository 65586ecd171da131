//! Network cards and their addresses.

use std::fmt;
use std::net::{Ipv4Addr, Ipv6Addr};

use iac_core::backend::{FromText, Schema};
use iac_core::{Error, IntoOptional, IntoValue, Result, Value};
use ipnet::{Ipv4Net, Ipv6Net};
use serde::{Deserialize, Serialize};

use crate::resources::choice::choice;

/// One network card of a [`Vm`](crate::Vm). Its addresses reach the guest through cloud-init.
#[derive(Clone, Debug, Schema)]
#[non_exhaustive]
pub struct Nic {
    /// The `N` of Proxmox's `netN`, from 0 to 31. By default, its position among the VM's NICs.
    #[iac(key, computed)]
    pub index: Option<usize>,
    /// The bridge or SDN vnet that it is plugged into.
    pub bridge: String,
    /// The card that the guest sees. A new NIC is VirtIO by default.
    #[iac(computed)]
    pub model: Option<NicModel>,
    /// Its MAC address. By default Proxmox makes one up, which then stays.
    #[iac(computed)]
    pub mac: Option<String>,
    /// Its VLAN tag, from 1 to 4094.
    pub vlan: Option<u16>,
    /// Its MTU. 1 stands for the bridge's.
    pub mtu: Option<u16>,
    /// Whether Proxmox's firewall filters it.
    pub firewall: Option<bool>,
    /// Its IPv4 address, such as `192.0.2.10/24`, or `dhcp`.
    pub ipv4: Option<Ipv4Config>,
    /// The gateway for a static IPv4 address.
    pub gateway: Option<Ipv4Addr>,
    /// Its IPv6 address, such as `2001:db8::10/64`, or `dhcp` or `auto`.
    pub ipv6: Option<Ipv6Config>,
    /// The gateway for a static IPv6 address.
    pub gateway6: Option<Ipv6Addr>,
}

impl Nic {
    /// A NIC on `bridge`.
    pub fn bridge(bridge: impl IntoValue<String>) -> NicBuilder {
        Self::builder().bridge(bridge)
    }
}

choice! {
    /// The card that a [`Nic`] looks like.
    NicModel, "a NIC model" {
        /// Paravirtual, and the fastest.
        Virtio = "virtio",
        /// Intel E1000.
        E1000 = "e1000",
        /// Intel E1000E.
        E1000e = "e1000e",
        /// Realtek RTL8139.
        Rtl8139 = "rtl8139",
        /// VMware's paravirtual card.
        Vmxnet3 = "vmxnet3",
    }
}

macro_rules! address_config {
    ($(#[$doc:meta])* $name:ident($net:ty, $address:ty), $example:literal, $usual_prefix:literal {
        $($(#[$variant_doc:meta])* $variant:ident = $word:literal,)*
    }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
        #[serde(try_from = "String", into = "String")]
        #[non_exhaustive]
        pub enum $name {
            /// This address, with its network's prefix length.
            Static($net),
            $($(#[$variant_doc])* $variant,)*
        }

        impl FromText for $name {
            fn from_text(text: &str) -> Result<Self> {
                let text = text.trim();
                $(if text.eq_ignore_ascii_case($word) {
                    return Ok(Self::$variant);
                })*
                if text.parse::<$address>().is_ok() {
                    let advice = format!(
                        "Write \"{text}/{}\", or whichever length the network has.", $usual_prefix
                    );
                    let summary = format!("the address {text:?} has no prefix length");
                    return Err(Error::new(summary).with_detail(advice));
                }
                // The parser of networks takes an octet such as 010 for decimal. Guests may not.
                let is_plain = text.split('/').next().is_some_and(|it| it.parse::<$address>().is_ok());
                text.parse().ok().filter(|_| is_plain).map(Self::Static).ok_or_else(|| {
                    Error::new(format!("{text:?} is not an address with a prefix length"))
                        .with_detail(concat!("Write one like \"", $example, "\"" $(, ", or \"", $word, "\"")*, "."))
                })
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                match self {
                    Self::Static(address) => address.fmt(f),
                    $(Self::$variant => f.pad($word),)*
                }
            }
        }

        impl TryFrom<String> for $name {
            type Error = Error;

            fn try_from(text: String) -> Result<Self> {
                Self::from_text(&text)
            }
        }

        impl From<$name> for String {
            fn from(config: $name) -> Self {
                config.to_string()
            }
        }

        impl IntoOptional<$name> for $net {
            fn into_optional(self) -> Value<Option<$name>> {
                Value::new(Some($name::Static(self)))
            }
        }

        impl IntoOptional<$name> for Value<$net> {
            fn into_optional(self) -> Value<Option<$name>> {
                self.map(|address| Some($name::Static(*address)))
            }
        }
    };
}

address_config! {
    /// How a [`Nic`] gets its IPv4 address.
    Ipv4Config(Ipv4Net, Ipv4Addr), "192.0.2.10/24", 24 {
        /// From a DHCP server.
        Dhcp = "dhcp",
    }
}

address_config! {
    /// How a [`Nic`] gets its IPv6 address.
    Ipv6Config(Ipv6Net, Ipv6Addr), "2001:db8::10/64", 64 {
        /// From a DHCPv6 server.
        Dhcp = "dhcp",
        /// From router advertisements.
        Auto = "auto",
    }
}
