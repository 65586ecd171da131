//! Where a staged object is, and what can be seen there.

use std::collections::BTreeMap;
use std::fmt;

use iac_core::Result;
use ipnet::IpNet;
use sha2::{Digest, Sha256};

use super::present::Present;
use super::rewrite::as_rewritten;
use crate::Connection;
use crate::api::Params;
use crate::api::network::{NodeNetwork, SdnCollection, SdnObject};

const DIGEST_BYTES: usize = 12;

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Place {
    Interface {
        node: String,
        name: String,
    },
    /// A subnet's name is its network.
    Sdn {
        collection: SdnCollection,
        name: String,
    },
}

pub(super) struct Sight {
    pub present: Option<Present>,
    /// Whether anything is staged in its node's file, or for the SDN object itself.
    pub is_pending: bool,
    /// Whether it is still in effect, although it is no longer listed.
    pub is_leaving: bool,
    /// The digest of what is staged there.
    pub mark: String,
    /// The digest of the node's other interfaces, which an edit of this one leaves as it is.
    pub rest: String,
}

impl Place {
    pub(super) fn name(&self) -> &str {
        let (Self::Interface { name, .. } | Self::Sdn { name, .. }) = self;
        name
    }

    pub(super) fn of_sdn(collection: &SdnCollection, id: &str) -> Self {
        let network =
            subnet_network(id).filter(|_| matches!(collection, SdnCollection::Subnets(_)));
        let name = network.map_or(id.to_owned(), |network| network.to_string());
        Self::Sdn { collection: collection.clone(), name }
    }

    pub(super) async fn look(&self, api: &Connection) -> Result<Sight> {
        match self {
            Self::Interface { node, name } => {
                Ok(interface_sight(&*api.node_network(node).await?, node, name))
            }
            Self::Sdn { collection, .. } => self.sdn_sight(collection, api).await,
        }
    }

    async fn sdn_sight(&self, collection: &SdnCollection, api: &Connection) -> Result<Sight> {
        let is_here = |id: &str| Self::of_sdn(collection, id) == *self;
        let (object, is_pending) = match collection {
            // The subnets of a vnet that is staged for deletion cannot be listed. They go with it.
            SdnCollection::Subnets(vnet)
                if sdn_object(api, &SdnCollection::Vnets, vnet).await?.is_none() =>
            {
                (None, api.sdn_pending(&SdnCollection::Vnets).await?.contains(vnet))
            }
            _ => (
                api.sdn_objects(collection).await?.iter().find(|it| is_here(&it.id)).cloned(),
                api.sdn_pending(collection).await?.iter().any(|id| is_here(id)),
            ),
        };
        let content = object.as_ref().map(|it| (&it.id, &it.kind, sorted(&it.settings)));
        Ok(Sight {
            mark: digest(&(self.to_string(), content)),
            rest: String::new(),
            is_pending,
            is_leaving: is_pending && object.is_none(),
            present: object.map(|SdnObject { id, kind, settings }| Present { id, kind, settings }),
        })
    }

    /// Listings leave out what the caller may not see, so this asks for the object itself.
    pub(super) async fn require_gone(&self, api: &Connection) -> Result<()> {
        let (client, vnets) = (api.client(), SdnCollection::Vnets);
        let is_hidden = match self {
            Self::Interface { node, name } => client.network(node).has(name).await?,
            Self::Sdn { collection: SdnCollection::Subnets(vnet), .. } => {
                sdn_object(api, &vnets, vnet).await?.is_none()
                    && client.has_sdn_object(&vnets, vnet).await?
            }
            Self::Sdn { collection, name } => client.has_sdn_object(collection, name).await?,
        };
        match is_hidden {
            true => Err(format!("{self} exists, but you lack SDN.Audit on it").into()),
            false => Ok(()),
        }
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Interface { node, name } => write!(f, "the interface {name:?} of {node}"),
            Self::Sdn { collection: SdnCollection::Subnets(vnet), name } => {
                write!(f, "the subnet {name:?} of {vnet:?}")
            }
            Self::Sdn { collection, name } => write!(f, "the {} {name:?}", collection.noun()),
        }
    }
}

pub(super) async fn sdn_object(
    api: &Connection,
    collection: &SdnCollection,
    id: &str,
) -> Result<Option<SdnObject>> {
    Ok(api.sdn_objects(collection).await?.iter().find(|object| object.id == id).cloned())
}

/// The network in a subnet's id, such as `ZONE-10.0.0.0-24`.
pub(super) fn subnet_network(id: &str) -> Option<IpNet> {
    id.split_once('-')?.1.replace('-', "/").parse().ok()
}

/// The mark of what is staged on `node`. A diff's head has the files' times, so it is left out.
pub(super) fn node_mark(network: &NodeNetwork, node: &str) -> String {
    let diff = network.changes.as_deref().unwrap_or_default();
    digest(&(node, diff.split_once("\n@@").map_or(diff, |(_, hunks)| hunks)))
}

fn interface_sight(network: &NodeNetwork, node: &str, name: &str) -> Sight {
    let others = network.interfaces.iter().filter(|other| other.name != name);
    let others: Vec<_> = others.map(|it| (&it.name, &it.kind, as_rewritten(it))).collect();
    let present = network.interface(name).map(|interface| {
        let mut settings = Params::new().with("autostart", false).with("bridge_vlan_aware", false);
        settings.extend(interface.settings.iter());
        Present { id: name.to_owned(), kind: interface.kind.clone(), settings }
    });
    let mut diff = network.changes.iter().flat_map(|diff| diff.lines());
    let removes = |line: &str| line.split_whitespace().take(2).eq(["-iface", name]);
    Sight {
        is_pending: network.changes.is_some(),
        is_leaving: present.is_none() && diff.any(removes),
        present,
        mark: node_mark(network, node),
        rest: digest(&others),
    }
}

fn sorted(settings: &Params) -> BTreeMap<&str, &str> {
    settings.iter().collect()
}

fn digest(content: &impl serde::Serialize) -> String {
    let json = serde_json::to_vec(content).unwrap_or_default();
    hex::encode(&Sha256::digest(json)[..DIGEST_BYTES])
}
