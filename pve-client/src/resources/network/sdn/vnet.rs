//! `proxmox_virtual_environment_sdn_vnet`.

use iac_core::Planned::{Known, Unknown, Unset};
use iac_core::backend::{Review, Schema};
use iac_core::text::choices;
use iac_core::{Error, Result};

use super::{LARGEST_VLAN, LARGEST_VNI, left_behind, require_tag, review_name};
use crate::Connection;
use crate::api::network::SdnCollection;
use crate::connection::staging::DeclaredZone;
use crate::resources::mapping::{Setting, mapped};
use crate::resources::network::place::{Place, sdn_object};
use crate::resources::network::plugged;
use crate::resources::network::staged::{Family, Staged, check_place, staged};

const LONGEST_ALIAS: usize = 256;

/// A network in an SDN zone. Guests' NICs are plugged into it as into a bridge.
///
/// ```
/// let dmz = pve_client::SdnVnet::builder().name("dmz").zone("office").tag(30);
/// ```
#[derive(Clone, Debug, Default, Schema)]
#[non_exhaustive]
pub struct SdnVnet {
    /// Its name, of 2 to 8 letters and digits.
    #[iac(replace, identity)]
    pub name: String,
    /// The zone that it is in.
    #[iac(parent)]
    pub zone: String,
    /// Its VLAN tag or VXLAN id. In a simple zone it has none.
    pub tag: Option<u32>,
    /// What it is for.
    pub alias: Option<String>,
    /// Whether guests' own VLAN tags pass through it. It can then have no subnets.
    pub vlan_aware: Option<bool>,
    /// Whether its guests on one node are kept from reaching each other.
    pub isolate_ports: Option<bool>,
    /// Digests by which an interrupted run's staged edits are known. Otherwise empty.
    #[doc(hidden)]
    #[iac(output)]
    pub staged: Vec<String>,
}

mapped!(SdnVnet {
    zone: "zone",
    tag: "tag",
    alias: "alias",
    vlan_aware: "vlanaware",
    isolate_ports: "isolate-ports",
});

staged!(SdnVnet, "proxmox_virtual_environment_sdn_vnet", ["proxmox_sdn_vnet"], "NAME");

impl Staged for SdnVnet {
    const FAMILY: Family = Family::Vnet;
    const KIND: &'static str = "vnet";

    fn place(&self) -> Place {
        Place::of_sdn(&SdnCollection::Vnets, &self.name)
    }

    fn blank(place: &Place) -> Self {
        Self { name: place.name().to_owned(), ..Self::default() }
    }
}

impl SdnVnet {
    fn validate(planned: &SdnVnetPlan, review: &mut Review<'_, Self>) {
        review_name(&planned.name, Self::NAME, review);
        if let (Known(zone), Known(tag)) = (&planned.zone, planned.tag) {
            match require_tag(tag, LARGEST_VNI) {
                Ok(()) => review.claim(Self::TAG, format!("the tag {tag} of the zone {zone:?}")),
                Err(error) => review.error(Self::TAG, error),
            }
        }
        let Known(alias) = &planned.alias else { return };
        let is_allowed = |c: char| c.is_alphanumeric() || matches!(c, ' ' | '('..='_');
        if alias.chars().all(is_allowed) && alias.chars().count() <= LONGEST_ALIAS {
            review.set(Self::ALIAS, alias.trim().to_owned());
        } else {
            let error = Error::new(format!("Proxmox does not take the alias {alias:?}"))
                .with_detail(
                    "Write up to 256 letters, digits, spaces and signs such as ( ) - _ . ,",
                );
            review.error(Self::ALIAS, error);
        }
    }

    async fn check_site(
        planned: &SdnVnetPlan,
        review: &mut Review<'_, Self>,
        api: &Connection,
    ) -> Result<()> {
        let Known(name) = &planned.name else { return Ok(()) };
        let is_aware = planned.vlan_aware == Known(true);
        api.staging.declared().vnets.insert(name.clone(), is_aware);
        let zone = match &planned.zone {
            Known(zone) => {
                find_zone(zone, api).await.map_err(|it| review.error(Self::ZONE, it)).ok()
            }
            _ => None,
        };
        match zone.as_ref().map(|zone| &zone.nodes).filter(|nodes| !nodes.is_empty()) {
            Some(nodes) => nodes.iter().for_each(|node| api.facts.declare_bridge(name, Some(node))),
            None => api.facts.declare_bridge(name, None),
        }
        check_place(&Place::of_sdn(&SdnCollection::Vnets, name), Self::NAME, review, api).await?;
        let Some(DeclaredZone { kind, .. }) = zone else { return Ok(()) };
        let is_tunnelled = matches!(kind.as_str(), "vxlan" | "evpn");
        if let (true, Known(id)) = (is_tunnelled, planned.tag) {
            review.claim(Self::TAG, format!("the VXLAN id {id}"));
        }
        if review.prior().is_some() && review.changes().is_empty() {
            return Ok(());
        }
        if is_aware && kind == "evpn" {
            review.error(Self::VLAN_AWARE, "a vnet in an EVPN zone cannot be VLAN aware");
        }
        let is_dropped = review.changes().iter().any(|it| *it.path() == Self::TAG.into());
        let keeps_tag = !is_dropped && review.prior().is_some_and(|prior| prior.tag.is_some());
        let fits = match (kind.as_str(), planned.tag) {
            ("simple", Known(_) | Unknown) => Err("a vnet in a simple zone has no tag".into()),
            ("vlan" | "vxlan" | "evpn", Unset) if !keeps_tag => {
                Err(format!("a vnet in a zone of the type {kind} needs a tag").into())
            }
            (_, Known(tag)) => require_free_tag(planned, tag, is_tunnelled, api).await,
            _ => Ok(()),
        };
        fits.unwrap_or_else(|error| review.error(Self::TAG, error));
        Ok(())
    }

    async fn deletion_warnings(&self, api: &Connection) -> Result<Vec<String>> {
        if sdn_object(api, &SdnCollection::Vnets, &self.name).await?.is_none() {
            return Ok(Vec::new());
        }
        let collection = SdnCollection::Subnets(self.name.clone());
        let subnets = api.sdn_objects(&collection).await?;
        let mut warnings = left_behind(&collection, subnets.iter().map(|subnet| &subnet.id), api);
        warnings.extend(plugged::deletion_warning(&self.name, None, api).await?);
        Ok(warnings)
    }
}

async fn find_zone(name: &str, api: &Connection) -> Result<DeclaredZone> {
    if let Some(declared) = api.staging.declared().zones.get(name) {
        return Ok(declared.clone());
    }
    let zones = api.sdn_objects(&SdnCollection::Zones).await?;
    let zone = zones.iter().find(|zone| zone.id == name).ok_or_else(|| {
        Error::new(format!("there is no zone {name:?} that you may see"))
            .with_detail(choices(name, zones.iter().map(|zone| zone.id.as_str())))
    })?;
    let nodes = zone.settings.get("nodes").and_then(Setting::read).unwrap_or_default();
    Ok(DeclaredZone { kind: zone.kind.clone(), nodes })
}

/// The stack's own vnets are held apart by their claims.
async fn require_free_tag(
    planned: &SdnVnetPlan,
    tag: u32,
    is_tunnelled: bool,
    api: &Connection,
) -> Result<()> {
    if !is_tunnelled {
        require_tag(tag, LARGEST_VLAN)?;
    }
    let zones = api.sdn_objects(&SdnCollection::Zones).await?;
    let shares_tags = |zone: &str| match is_tunnelled {
        true => zones.iter().any(|it| it.id == zone && matches!(&*it.kind, "vxlan" | "evpn")),
        false => planned.zone.known().is_some_and(|own| own == zone),
    };
    for other in api.sdn_objects(&SdnCollection::Vnets).await?.iter() {
        let place = Place::of_sdn(&SdnCollection::Vnets, &other.id).to_string();
        if other.settings.get("tag") == Some(&tag.to_string())
            && other.settings.get("zone").is_some_and(shares_tags)
            && planned.name.known() != Some(&other.id)
            && !api.staging.declared().managed.contains(&place)
        {
            return Err(format!("the tag {tag} belongs to {place}").into());
        }
    }
    Ok(())
}
