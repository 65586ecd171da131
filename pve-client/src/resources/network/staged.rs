//! What all staged resources do alike.

use iac_core::backend::{Found, Resource, Review};
use iac_core::{Address, Error, FieldPath, Result};

use super::ownership::{online_nodes, require_only_ours};
use super::place::{Place, Sight, subnet_network};
use crate::api::network::SdnCollection;
use crate::resources::mapping::Mapped;
use crate::{Connection, Proxmox};

#[derive(Clone, Copy)]
pub(super) enum Family {
    Interface,
    Zone,
    Vnet,
    Subnet,
}

pub(super) trait Staged: Mapped + Resource<Provider = Proxmox> {
    const FAMILY: Family;

    /// Proxmox's word for the type.
    const KIND: &'static str;

    fn place(&self) -> Place;

    /// An object at `place` with no settings.
    fn blank(place: &Place) -> Self;
}

/// The `staged` field, which carries an edit's marks on once its intent is closed.
pub(super) trait Marked {
    fn marks(&mut self) -> &mut Vec<String>;
}

/// The object that `sight` shows at `object`'s place, unless it is of another type.
pub(super) fn decode<R: Staged>(object: &R, sight: &Sight) -> Option<R> {
    let present = sight.present.as_ref().filter(|present| present.kind == R::KIND)?;
    let mut found = R::blank(&object.place());
    found.fill(&present.settings);
    Some(found)
}

/// The object as state is to have it. One whose deletion is only staged is still there.
pub(super) async fn observe<R: Staged + Marked>(
    stored: &R,
    sight: &Sight,
    owner: &Address,
    api: &Connection,
) -> Result<Option<R>> {
    let (place, mut stored) = (stored.place(), stored.clone());
    let marks = api.staging.vouch(owner, std::mem::take(stored.marks()));
    api.staging.declared().managed.insert(place.to_string());
    let awaits_commit = sight.is_leaving || (sight.is_pending && marks.contains(&sight.mark));
    let mut found = match decode(&stored, sight) {
        Some(found) => found,
        None if sight.present.is_some() => return Ok(None),
        None if awaits_commit => stored,
        None => return place.require_gone(api).await.map(|()| None),
    };
    if sight.is_pending {
        *found.marks() = marks;
    }
    Ok(Some(found))
}

pub(super) async fn import<R: Staged + Marked>(
    id: &str,
    owner: &Address,
    api: &Connection,
) -> Result<Option<R>> {
    let sdn = |collection, name: &str| Some(Place::Sdn { collection, name: name.to_owned() });
    let place = match R::FAMILY {
        Family::Interface => (id.split_once(':'))
            .map(|(node, name)| Place::Interface { node: node.into(), name: name.into() }),
        Family::Zone => sdn(SdnCollection::Zones, id),
        Family::Vnet => sdn(SdnCollection::Vnets, id),
        Family::Subnet => id.split_once('/').and_then(|(vnet, subnet)| {
            sdn(SdnCollection::Subnets(vnet.to_owned()), &subnet_network(subnet)?.to_string())
        }),
    };
    let place = place.ok_or_else(|| {
        Error::new(format!("{id:?} is not an id of this type"))
            .with_detail(format!("Write {}.", R::IMPORT_FORMS.join(" or ")))
    })?;
    if let Place::Interface { node, .. } = &place {
        crate::resources::require_node(api, node).await?;
    }
    let sight = place.look(api).await?;
    match &sight.present {
        Some(other) if other.kind != R::KIND => {
            Err(format!("{place} is of the type {:?}, not {:?}", other.kind, R::KIND).into())
        }
        None if sight.is_leaving => Err(format!("{place} is staged for deletion").into()),
        _ => observe(&R::blank(&place), &sight, owner, api).await,
    }
}

pub(super) async fn import_id(place: &Place, api: &Connection) -> Result<Option<String>> {
    Ok(match place {
        Place::Interface { node, name } => Some(format!("{node}:{name}")),
        Place::Sdn { collection: SdnCollection::Subnets(vnet), .. } => {
            place.look(api).await?.present.map(|subnet| format!("{vnet}/{}", subnet.id))
        }
        Place::Sdn { name, .. } => Some(name.clone()),
    })
}

pub(super) async fn discover(family: Family, kind: &str, api: &Connection) -> Result<Vec<Found>> {
    let mut found = Vec::new();
    match family {
        Family::Interface => {
            for node in online_nodes(api).await? {
                let network = api.node_network(&node).await?;
                found.extend(network.interfaces.iter().filter(|it| it.kind == kind).map(|it| {
                    Found::new(format!("{node}:{}", it.name), format!("{node}-{}", it.name))
                }));
            }
        }
        Family::Zone | Family::Vnet => {
            let is_zone = matches!(family, Family::Zone);
            let collection = if is_zone { SdnCollection::Zones } else { SdnCollection::Vnets };
            let objects = api.sdn_objects(&collection).await?;
            let objects = objects.iter().filter(|it| it.kind == kind);
            found.extend(objects.map(|it| Found::new(&it.id, &it.id)));
        }
        Family::Subnet => {
            for vnet in api.sdn_objects(&SdnCollection::Vnets).await?.iter() {
                let subnets = api.sdn_objects(&SdnCollection::Subnets(vnet.id.clone())).await?;
                let id = |subnet: &str| format!("{}/{subnet}", vnet.id);
                found.extend(subnets.iter().map(|it| Found::new(id(&it.id), &it.id)));
            }
        }
    }
    Ok(found)
}

/// Refuses a new object's place if it is taken, and any change while a stranger's is staged.
pub(super) async fn check_place<R: Staged + Marked>(
    place: &Place,
    field: impl Into<FieldPath>,
    review: &mut Review<'_, R>,
    api: &Connection,
) -> Result<()> {
    let is_unfinished = |prior: &R| !prior.clone().marks().is_empty();
    if review.prior().is_none_or(is_unfinished) || !review.changes().is_empty() {
        require_no_stranger(place, api).await?;
    }
    if review.prior().is_none() && place.look(api).await?.present.is_some() {
        let id = import_id(place, api).await?.unwrap_or_default();
        let error = Error::new(format!("{place} exists already"))
            .with_detail(format!("To manage it here, import it as {id:?}."));
        review.occupied(field, error);
    }
    Ok(())
}

pub(super) async fn require_no_stranger(place: &Place, api: &Connection) -> Result<()> {
    let _turn = api.staging.turn.lock().await;
    require_only_ours(api, place).await
}

/// Implements `Resource` for a [`Staged`] type. The type itself has `validate`, `check_site` and
/// `deletion_warnings`, for the three checks of a plan.
macro_rules! staged {
    ($type:ident, $name:literal, $aliases:expr, $form:literal) => {
        const _: () = {
            use iac_core::Result;
            use iac_core::backend::*;
            use $crate::Connection;
            use $crate::resources::network::edit::{Edit, recover, stage};
            use $crate::resources::network::staged::{self, Family, Marked, Staged};

            impl Marked for $type {
                fn marks(&mut self) -> &mut Vec<String> {
                    &mut self.staged
                }
            }

            #[async_trait]
            impl Resource for $type {
                const TYPE_NAME: &'static str = $name;
                const TERRAFORM_ALIASES: &'static [&'static str] = &$aliases;
                const IMPORT_FORMS: &'static [&'static str] = &[$form];
                const COMMIT_GROUP: Option<&'static str> =
                    Some($crate::resources::network::COMMIT_GROUP);
                type Provider = $crate::Proxmox;

                fn review(planned: &Self::Planned, review: &mut Review<'_, Self>) {
                    if review.prior().is_none() {
                        review.set(Self::STAGED, Vec::new());
                    }
                    Self::validate(planned, review);
                }

                async fn check(
                    planned: &Self::Planned,
                    review: &mut Review<'_, Self>,
                    api: &Connection,
                ) -> Result<()> {
                    Self::check_site(planned, review, api).await
                }

                async fn check_delete(&self, api: &Connection) -> Result<Vec<String>> {
                    staged::require_no_stranger(&self.place(), api).await?;
                    self.deletion_warnings(api).await
                }

                async fn create(&self, api: &Connection, op: &Operation) -> Result<Self> {
                    Ok(stage(self, Edit::Create, api, op).await?.ok_or(staged::UNLISTED)?)
                }

                async fn read(&self, api: &Connection, reading: &Reading) -> Result<Option<Self>> {
                    let sight = self.place().look(api).await?;
                    staged::observe(self, &sight, reading.address(), api).await
                }

                async fn update(
                    &self,
                    prior: &Self,
                    api: &Connection,
                    op: &Operation,
                ) -> Result<Self> {
                    Ok(stage(self, Edit::Update { prior }, api, op)
                        .await?
                        .ok_or(staged::UNLISTED)?)
                }

                async fn delete(&self, api: &Connection, op: &Operation) -> Result<()> {
                    stage(self, Edit::Delete, api, op).await.map(drop)
                }

                async fn recover(
                    &self,
                    api: &Connection,
                    intent: &Intent,
                ) -> Result<Recovery<Self>> {
                    recover(self, api, intent).await
                }

                async fn import(
                    id: &str,
                    api: &Connection,
                    reading: &Reading,
                ) -> Result<Option<Self>> {
                    staged::import(id, reading.address(), api).await
                }

                async fn adopt(
                    entry: TerraformEntry<'_>,
                    api: &Connection,
                    reading: &Reading,
                ) -> Result<Option<Self>> {
                    let id = match Self::FAMILY {
                        Family::Subnet => format!("{}/{}", entry.text("vnet")?, entry.text("id")?),
                        _ => entry.text("id")?,
                    };
                    staged::import(&id, reading.address(), api).await
                }

                async fn import_id(&self, api: &Connection) -> Result<Option<String>> {
                    staged::import_id(&self.place(), api).await
                }

                async fn discover(api: &Connection) -> Result<Vec<Found>> {
                    staged::discover(Self::FAMILY, Self::KIND, api).await
                }
            }
        };
    };
}

pub(super) use staged;

pub(super) const UNLISTED: &str = "it was staged, but is not listed; check that you have SDN.Audit";
