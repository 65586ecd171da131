//! Import ids: paths of names, such as `org.vdc.vapp.vm`.
//!
//! Any name may hold the separator, so an id is never split. It is compared with the path of each
//! object of its kind.

use std::collections::HashSet;
use std::str::FromStr;
use std::sync::Arc;

use futures_util::FutureExt;
use iac_core::backend::{Found, TerraformEntry};
use iac_core::{Error, Result};

use super::{Connection, several};
use crate::api::{self, Record};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Kind {
    Vapp,
    VappNetwork,
    VappVm,
    StandaloneVm,
    Disk,
    RoutedNetwork,
    EdgeGateway,
    NatRule,
    IpSet,
}

impl Kind {
    /// Whether Terraform's provider takes an id in place of the last name.
    fn takes_ids(self) -> bool {
        matches!(self, Self::VappVm | Self::StandaloneVm | Self::Disk | Self::NatRule)
    }
}

/// Where an object is.
#[derive(Clone)]
pub(crate) struct Place {
    id: String,
    /// The id of its vApp or gateway.
    parent: String,
    pub name: String,
    /// The path as far as its own name, with the last separator.
    prefix: String,
    /// The name of its VDC, if that is not the provider's.
    elsewhere: Option<String>,
}

impl Place {
    pub(crate) fn id<Id: FromStr<Err = api::Error>>(&self) -> api::Result<Id> {
        self.id.parse()
    }

    pub(crate) fn parent<Id: FromStr<Err = api::Error>>(&self) -> api::Result<Id> {
        self.parent.parse()
    }

    fn uuid(&self) -> &str {
        self.id.rsplit(':').next().unwrap_or_default()
    }

    fn has_path(&self, path: &str) -> bool {
        path.strip_prefix(&self.prefix) == Some(&self.name)
    }

    fn has_id(&self, text: &str) -> bool {
        let last = text.strip_prefix(&self.prefix).unwrap_or(text);
        last.eq_ignore_ascii_case(&self.id) || last.eq_ignore_ascii_case(self.uuid())
    }

    fn path_by_id(&self) -> String {
        format!("{}{}", self.prefix, self.uuid())
    }

    fn require_here(&self) -> Result<()> {
        self.elsewhere.as_deref().map_or(Ok(()), |vdc| Err(elsewhere("VDC", vdc)))
    }
}

fn elsewhere(kind: &str, name: &str) -> Error {
    Error::new(format!("it is in the {kind} {name:?}, which is not this provider's"))
        .with_detail(format!("Declare it through `using`, with a provider for that {kind}."))
}

impl Connection {
    /// The object that an import id names.
    pub(crate) async fn locate(&self, kind: Kind, id: &str) -> Result<Option<Place>> {
        let all = self.places(kind).await?;
        let mut fitting: Vec<_> = all.iter().filter(|place| place.has_id(id)).collect();
        if fitting.is_empty() {
            fitting.extend(all.iter().filter(|place| place.has_path(id)));
        }
        match fitting.as_slice() {
            [] => Ok(None),
            [only] => only.require_here().map(|()| Some(Place::clone(only))),
            several => {
                let problem = Error::new(format!("{} objects have the id {id:?}", several.len()));
                let choice = |it: &&Place| format!("{:?} names one of them.", it.path_by_id());
                Err(several.iter().map(choice).fold(problem, Error::with_detail))
            }
        }
    }

    /// The id in an attribute of Terraform's entry, which has to be within this provider's reach.
    pub(crate) async fn adopted<Id: FromStr<Err = api::Error> + ToString>(
        &self,
        kind: Kind,
        entry: TerraformEntry<'_>,
        attribute: &str,
    ) -> Result<Id> {
        self.require_org(entry)?;
        let id: Id = entry.text(attribute)?.parse()?;
        let (all, text) = (self.places(kind).await?, id.to_string());
        all.iter().filter(|place| place.id == text).try_for_each(Place::require_here)?;
        Ok(id)
    }

    /// For an entry that gives only names, which mean something else in another VDC.
    pub(crate) fn require_vdc(&self, entry: TerraformEntry<'_>) -> Result<()> {
        self.require_org(entry)?;
        let other = entry.optional("vdc").filter(|vdc| *vdc != self.vdc.name);
        other.map_or(Ok(()), |vdc| Err(elsewhere("VDC", &vdc)))
    }

    fn require_org(&self, entry: TerraformEntry<'_>) -> Result<()> {
        let ours = &self.client.org().name;
        let other = entry.optional("org").filter(|org| !org.eq_ignore_ascii_case(ours));
        other.map_or(Ok(()), |org| Err(elsewhere("organization", &org)))
    }

    /// The import id of the object with this `id`, inside `parent` if that matters.
    pub(crate) async fn import_id(
        &self,
        kind: Kind,
        id: &(impl ToString + Sync),
        parent: Option<String>,
    ) -> Result<Option<String>> {
        let (all, id) = (self.places(kind).await?, id.to_string());
        let is_it =
            |it: &&Place| it.id == id && parent.as_ref().is_none_or(|own| it.parent == *own);
        Ok(all.iter().find(is_it).map(|place| self.spell(kind, place, &all)))
    }

    /// The objects of the provider's VDC, each with its place.
    pub(crate) async fn survey(&self, kind: Kind) -> Result<Vec<(Found, Place)>> {
        let all = self.places(kind).await?;
        let mut seen = HashSet::new();
        let here = all.iter().filter(|place| place.elsewhere.is_none());
        // The gateways of a VDC group share its IP sets.
        let here = here.filter(|place| kind != Kind::IpSet || seen.insert(&place.id));
        Ok(here.map(|it| (Found::new(self.spell(kind, it, &all), &it.name), it.clone())).collect())
    }

    pub(crate) async fn discover(&self, kind: Kind) -> Result<Vec<Found>> {
        Ok(self.survey(kind).await?.into_iter().map(|(found, _)| found).collect())
    }

    /// Names where they are enough, for us and for Terraform's provider.
    fn spell(&self, kind: Kind, place: &Place, all: &[Place]) -> String {
        let path = format!("{}{}", place.prefix, place.name);
        let is_shared = all.iter().filter(|other| other.has_path(&path)).nth(1).is_some();
        let splits_badly = kind.takes_ids() && place.name.contains(&self.import_separator);
        // The provider finds a disk by nothing but its id.
        if is_shared || splits_badly || kind == Kind::Disk { place.path_by_id() } else { path }
    }

    async fn places(&self, kind: Kind) -> api::Result<Arc<Vec<Place>>> {
        let ask = async { self.list_places(kind).await.map(Arc::new) };
        self.facts().places.get(&kind, ask.boxed()).await
    }

    async fn list_places(&self, kind: Kind) -> api::Result<Vec<Place>> {
        let client = &self.client;
        let mut records = match kind {
            Kind::Vapp | Kind::VappNetwork => client.vapp_records().await?,
            Kind::VappVm | Kind::StandaloneVm => client.vm_records().await?,
            Kind::Disk => client.disk_records().await?,
            Kind::RoutedNetwork => client.routed_network_records().await?,
            Kind::EdgeGateway | Kind::NatRule | Kind::IpSet => {
                client.edge_gateway_records().await?
            }
        };
        records.retain(|record| record.vapp.is_some() == (kind == Kind::VappVm));
        let places = records.into_iter().map(|record| self.place_of(record));
        if !matches!(kind, Kind::VappNetwork | Kind::NatRule | Kind::IpSet) {
            return Ok(places.collect());
        }
        let parents = places.filter(|parent| parent.elsewhere.is_none());
        let lists =
            several(parents.map(|parent| self.inside(parent, kind).boxed()).collect()).await;
        Ok(lists.into_iter().collect::<api::Result<Vec<_>>>()?.concat())
    }

    fn place_of(&self, Record { id, name, vdc, owner_name, vapp }: Record) -> Place {
        let is_here = vdc.as_ref() == Some(&self.vdc.id);
        let owner = if is_here { &self.vdc.name } else { &owner_name };
        let names = [&self.client.org().name, owner].into_iter();
        let names = names.chain(vapp.as_ref().map(|(_, name)| name));
        let prefix = names.flat_map(|name| [&**name, &*self.import_separator]).collect();
        let elsewhere = (vdc.is_some() && !is_here).then_some(owner_name);
        Place { id, parent: vapp.map(|(id, _)| id).unwrap_or_default(), name, prefix, elsewhere }
    }

    async fn inside(&self, parent: Place, kind: Kind) -> api::Result<Vec<Place>> {
        let records = match kind {
            Kind::NatRule => self.client.nat_rule_records(&parent.id()?).await?,
            Kind::IpSet => self.client.ip_set_records(&parent.id()?).await?,
            _ => self.attached_networks(&parent).await?,
        };
        let prefix = format!("{}{}{}", parent.prefix, parent.name, self.import_separator);
        let place = |Record { id, name, .. }| Place {
            id,
            parent: parent.id.clone(),
            name,
            prefix: prefix.clone(),
            elsewhere: None,
        };
        Ok(records.into_iter().map(place).collect())
    }

    /// Each under the id of the organization's network, and the name that the vApp has for it.
    async fn attached_networks(&self, vapp: &Place) -> api::Result<Vec<Record>> {
        let vapp = self.vapp(&vapp.id()?).await?;
        let attached = vapp.iter().flat_map(|vapp| &vapp.networks).filter_map(|network| {
            let id = network.bridged_to.as_ref()?.id.to_string();
            Some(Record { id, name: network.name.clone(), ..Record::default() })
        });
        Ok(attached.collect())
    }
}
