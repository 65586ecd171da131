//! A node's bridges, bonds and VLAN interfaces.

mod bond;
mod bridge;
mod checks;
mod vlan;

pub use bond::*;
pub use bridge::*;
pub use vlan::*;

/// Declares an interface type from the fields and settings that it adds to those that all have.
macro_rules! interface {
    (
        $(#[$doc:meta])*
        $type:ident: $kind:literal { $($fields:tt)* }
        settings { $($settings:tt)* }
    ) => {
        $(#[$doc])*
        #[derive(Clone, Debug, Default, iac_core::backend::Schema)]
        #[non_exhaustive]
        pub struct $type {
            /// The node that has it.
            #[iac(replace, identity)]
            pub node: String,
            /// Its name.
            #[iac(replace, identity)]
            pub name: String,
            $($fields)*
            /// The node's IPv4 address on it, such as `192.0.2.11/24`.
            pub address: Option<ipnet::Ipv4Net>,
            /// The node's default IPv4 gateway, which only one interface can have.
            pub gateway: Option<std::net::Ipv4Addr>,
            /// The node's IPv6 address on it, such as `2001:db8::11/64`.
            pub address6: Option<ipnet::Ipv6Net>,
            /// The node's default IPv6 gateway.
            pub gateway6: Option<std::net::Ipv6Addr>,
            /// Its MTU, from 1280 to 65520.
            pub mtu: Option<u16>,
            /// Whether it is brought up at boot and by a reload. A new one is by default.
            #[iac(computed)]
            pub autostart: Option<bool>,
            /// What it is for.
            pub comment: Option<String>,
            /// Digests by which an interrupted run's staged edits are known. Otherwise empty.
            #[doc(hidden)]
            #[iac(output)]
            pub staged: Vec<String>,
        }

        $crate::resources::mapping::mapped!($type {
            $($settings)*
            address: "cidr",
            gateway: "gateway",
            address6: "cidr6",
            gateway6: "gateway6",
            mtu: "mtu",
            autostart: "autostart",
            comment: "comments",
        });

        const _: () = {
            use $crate::resources::network::interfaces::checks::{Common, Interface};
            use $crate::resources::network::place::Place;
            use $crate::resources::network::staged::{Family, Staged};

            impl Staged for $type {
                const FAMILY: Family = Family::Interface;
                const KIND: &'static str = $kind;

                fn place(&self) -> Place {
                    Place::Interface { node: self.node.clone(), name: self.name.clone() }
                }

                fn blank(place: &Place) -> Self {
                    let Place::Interface { node, name } = place.clone() else {
                        return Self::default();
                    };
                    Self { node, name, ..Self::default() }
                }
            }

            impl Interface for $type {
                fn common(planned: &Self::Planned) -> Common<'_, Self> {
                    Common {
                        node: (&planned.node, Self::NODE),
                        name: (&planned.name, Self::NAME),
                        address: (&planned.address, Self::ADDRESS),
                        gateway: (&planned.gateway, Self::GATEWAY),
                        address6: (&planned.address6, Self::ADDRESS6),
                        gateway6: (&planned.gateway6, Self::GATEWAY6),
                        mtu: (&planned.mtu, Self::MTU),
                        autostart: (&planned.autostart, Self::AUTOSTART),
                        comment: (&planned.comment, Self::COMMENT),
                    }
                }
            }

            impl $type {
                async fn deletion_warnings(
                    &self,
                    api: &$crate::Connection,
                ) -> iac_core::Result<Vec<String>> {
                    super::checks::deletion_warnings(&self.node, &self.name, api).await
                }
            }
        };
    };
}

use interface;
