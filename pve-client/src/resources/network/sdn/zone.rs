//! What all kinds of zone share.

use iac_core::Planned::{self, Known};
use iac_core::backend::Review;
use iac_core::text::choices;
use iac_core::{Error, Field, Result};

use super::left_behind;
use crate::Connection;
use crate::api::network::SdnCollection;
use crate::connection::staging::DeclaredZone;
use crate::resources::network::ownership::online_nodes;
use crate::resources::network::place::Place;
use crate::resources::network::staged::{Marked, Staged, check_place};
use crate::resources::site::require_bridge;

/// Declares a zone type from the fields and settings that it adds to those that all have. The type
/// itself has `validate_kind` and `check_kind`.
macro_rules! zone {
    (
        $(#[$doc:meta])*
        $type:ident: $kind:literal, $name:literal, $alias:literal { $($fields:tt)* }
        settings { $($settings:tt)* }
    ) => {
        $(#[$doc])*
        #[derive(Clone, Debug, Default, iac_core::backend::Schema)]
        #[non_exhaustive]
        pub struct $type {
            /// Its name, of 2 to 8 letters and digits.
            #[iac(replace, identity)]
            pub name: String,
            $($fields)*
            /// The nodes that have it. By default, all.
            #[iac(unordered)]
            pub nodes: Option<Vec<String>>,
            /// The MTU of its vnets.
            pub mtu: Option<u16>,
            /// What keeps track of its addresses, such as the built-in `pve`.
            pub ipam: Option<String>,
            /// The DNS plugin that its guests are registered with.
            pub dns: Option<String>,
            /// The DNS plugin for reverse look-ups.
            pub reverse_dns: Option<String>,
            /// The domain that its guests are registered in.
            pub dns_zone: Option<String>,
            /// Digests by which an interrupted run's staged edits are known. Otherwise empty.
            #[doc(hidden)]
            #[iac(output)]
            pub staged: Vec<String>,
        }

        $crate::resources::mapping::mapped!($type {
            $($settings)*
            nodes: "nodes",
            mtu: "mtu",
            ipam: "ipam",
            dns: "dns",
            reverse_dns: "reversedns",
            dns_zone: "dnszone",
        });

        $crate::resources::network::staged::staged!($type, $name, [$alias], "NAME");

        const _: () = {
            use iac_core::backend::Schema;
            use $crate::resources::network::place::Place;
            use $crate::resources::network::sdn::{require_dns_name, review_name, zone};
            use $crate::resources::network::staged::{Family, Staged};

            impl Staged for $type {
                const FAMILY: Family = Family::Zone;
                const KIND: &'static str = $kind;

                fn place(&self) -> Place {
                    Place::of_sdn(&SdnCollection::Zones, &self.name)
                }

                fn blank(place: &Place) -> Self {
                    Self { name: place.name().to_owned(), ..Self::default() }
                }
            }

            impl $type {
                fn validate(planned: &<Self as Schema>::Planned, review: &mut Review<'_, Self>) {
                    review_name(&planned.name, Self::NAME, review);
                    if let Some(name) = planned.name.known() {
                        review.claim(Self::NAME, format!("the zone {name:?}"));
                    }
                    if let Some(Err(error)) = planned.dns_zone.known().map(|it| require_dns_name(it)) {
                        review.error(Self::DNS_ZONE, error);
                    }
                    let has_dns = !planned.dns.is_unset() || review.prior().is_some_and(|it| it.dns.is_some());
                    if !planned.dns_zone.is_unset() && !has_dns {
                        review.error(Self::DNS_ZONE, "a DNS zone needs `dns` beside it");
                    }
                    Self::validate_kind(planned, review);
                }

                async fn check_site(
                    planned: &<Self as Schema>::Planned,
                    review: &mut Review<'_, Self>,
                    api: &Connection,
                ) -> Result<()> {
                    let (name, nodes) = ((&planned.name, Self::NAME), (&planned.nodes, Self::NODES));
                    let Some(nodes) = zone::check(name, nodes, review, api).await? else { return Ok(()) };
                    if let Some(prior) = review.prior()
                        && review.changes().iter().any(|it| *it.path() == Self::IPAM.into())
                        && zone::has_subnets(&prior.name, api).await?
                    {
                        review.error(Self::IPAM, "Proxmox keeps a zone's IPAM while the zone has subnets");
                    }
                    Self::check_kind(planned, &nodes, review, api).await
                }

                async fn deletion_warnings(&self, api: &Connection) -> Result<Vec<String>> {
                    zone::deletion_warnings(&self.name, api).await
                }
            }
        };
    };
}

pub(super) use zone;

/// Gives the online nodes that are to have the zone, or `None` if there is no more to check.
pub(super) async fn check<R: Staged + Marked>(
    (name, name_field): (&Planned<String>, Field<R, String>),
    (nodes, nodes_field): (&Planned<Vec<String>>, Field<R, Vec<String>>),
    review: &mut Review<'_, R>,
    api: &Connection,
) -> Result<Option<Vec<String>>> {
    let Known(name) = name else { return Ok(None) };
    let listed = nodes.known().cloned().unwrap_or_default();
    let declared = DeclaredZone { kind: R::KIND.to_owned(), nodes: listed.clone() };
    api.staging.declared().zones.insert(name.clone(), declared);
    check_place(&Place::of_sdn(&SdnCollection::Zones, name), name_field, review, api).await?;
    if review.prior().is_some() && review.changes().is_empty() {
        return Ok(None);
    }
    require_nodes(&listed, nodes_field, review, api).await?;
    // Nodes that the stack does not name may have been chosen on the platform.
    let kept = review.prior().map(|prior| prior.settings()).filter(|_| nodes.is_unset());
    let kept = kept.as_ref().and_then(|settings| settings.get("nodes"));
    let listed = kept.map_or(listed, |nodes| nodes.split(',').map(str::to_owned).collect());
    let mut online = online_nodes(api).await?;
    online.retain(|node| !nodes.is_unknown() && (listed.is_empty() || listed.contains(node)));
    Ok(Some(online))
}

pub(super) async fn require_nodes<R>(
    names: &[String],
    field: Field<R, Vec<String>>,
    review: &mut Review<'_, R>,
    api: &Connection,
) -> Result<()> {
    let nodes = api.facts.nodes().await?;
    for name in names.iter().filter(|name| !nodes.iter().any(|node| node.name == **name)) {
        let error = Error::new(format!("the cluster has no node {name:?}"))
            .with_detail(choices(name, nodes.iter().map(|node| node.name.as_str())));
        review.error(field.clone(), error);
    }
    Ok(())
}

/// Proxmox takes any name here, and the zone then fails on the nodes.
pub(super) async fn require_bridge_on<R>(
    nodes: &[String],
    (bridge, field): (&Planned<String>, Field<R, String>),
    review: &mut Review<'_, R>,
    api: &Connection,
) -> Result<()> {
    let Known(bridge) = bridge else { return Ok(()) };
    for node in nodes {
        if let Err(error) = require_bridge(api, node, bridge).await {
            review.error(
                field.clone(),
                error.with_detail("Add it there, or limit the zone's `nodes`."),
            );
        }
    }
    Ok(())
}

async fn vnets(zone: &str, api: &Connection) -> Result<Vec<String>> {
    let vnets = api.sdn_objects(&SdnCollection::Vnets).await?;
    let inside = vnets.iter().filter(|vnet| vnet.settings.get("zone") == Some(zone));
    Ok(inside.map(|vnet| vnet.id.clone()).collect())
}

pub(super) async fn has_subnets(zone: &str, api: &Connection) -> Result<bool> {
    for vnet in vnets(zone, api).await? {
        if !api.sdn_objects(&SdnCollection::Subnets(vnet)).await?.is_empty() {
            return Ok(true);
        }
    }
    Ok(false)
}

pub(super) async fn deletion_warnings(zone: &str, api: &Connection) -> Result<Vec<String>> {
    Ok(left_behind(&SdnCollection::Vnets, vnets(zone, api).await?.iter(), api))
}
