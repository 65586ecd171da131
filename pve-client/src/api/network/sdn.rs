//! The cluster's software-defined network.

use iac_core::http::Method;
use serde_json::Value;

use crate::api::call::Call;
use crate::api::reply::{Fields, scalars};
use crate::api::{Client, Params, Result, Upid};

const DHCP_RANGE: &str = "dhcp-range";

/// A list of SDN objects.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum SdnCollection {
    /// The zones.
    Zones,
    /// The vnets of all zones.
    Vnets,
    /// The subnets of this vnet.
    Subnets(String),
    /// The routing controllers.
    Controllers,
}

impl SdnCollection {
    fn path<'a>(&'a self, id: Option<&'a str>) -> Vec<&'a str> {
        let collection = match self {
            Self::Zones => vec!["zones"],
            Self::Vnets => vec!["vnets"],
            Self::Subnets(vnet) => vec!["vnets", vnet, "subnets"],
            Self::Controllers => vec!["controllers"],
        };
        ["cluster", "sdn"].into_iter().chain(collection).chain(id).collect()
    }

    /// What one member is called, which is also the parameter that holds its id.
    pub(crate) fn noun(&self) -> &'static str {
        match self {
            Self::Zones => "zone",
            Self::Vnets => "vnet",
            Self::Subnets(_) => "subnet",
            Self::Controllers => "controller",
        }
    }
}

/// A zone, vnet, subnet or controller, as it is staged.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct SdnObject {
    /// Its id. A subnet's is like `ZONE-10.0.0.0-24`.
    pub id: String,
    /// Its type, such as `vlan` or `vnet`.
    pub kind: String,
    /// Its settings, under the API's names. `dhcp-range` is written `FIRST-LAST,FIRST-LAST`.
    pub settings: Params,
}

impl SdnObject {
    fn parse(entry: &Value, noun: &str) -> Option<Self> {
        let mut settings = scalars(entry)?;
        settings.remove("digest");
        let range =
            |it: &Value| Some(format!("{}-{}", it.text("start-address")?, it.text("end-address")?));
        let ranges = entry[DHCP_RANGE].as_array().into_iter().flatten().map(range);
        let ranges = ranges.collect::<Option<Vec<_>>>()?;
        let (id, kind) = (settings.remove(noun)?, settings.remove("type")?);
        let settings =
            settings.with_some(DHCP_RANGE, (!ranges.is_empty()).then(|| ranges.join(",")));
        Some(Self { id, kind, settings })
    }
}

/// How a zone stands on one node.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ZoneStatus {
    /// It is in effect.
    Available,
    /// The node has not been reloaded since the last commit.
    Pending,
    /// The node's interfaces are not what the zone asks for.
    Failed,
}

impl Client {
    /// The objects in `collection` that the caller may see, as they will be after the next commit.
    pub(crate) async fn sdn_objects(&self, collection: &SdnCollection) -> Result<Vec<SdnObject>> {
        self.send(Call::get(&collection.path(None))).await?.parse(|data| {
            data.as_array()?.iter().map(|it| SdnObject::parse(it, collection.noun())).collect()
        })
    }

    /// Whether there is an object `id`. A missing permission is an error, as it is not in a listing.
    pub(crate) async fn has_sdn_object(
        &self,
        collection: &SdnCollection,
        id: &str,
    ) -> Result<bool> {
        match self.get(&collection.path(Some(id)), &Params::new()).await {
            Err(error) if error.message().contains(&format!("'{id}' does not exist")) => Ok(false),
            outcome => outcome.map(|_| true),
        }
    }

    /// The ids of the objects that the next commit creates, changes or deletes.
    pub(crate) async fn sdn_pending(&self, collection: &SdnCollection) -> Result<Vec<String>> {
        let call = Call::get(&collection.path(None)).params(Params::new().with("pending", true));
        self.send(call).await?.parse(|data| {
            let pending = data.as_array()?.iter().filter(|it| it.text("state").is_some());
            pending.map(|it| it.text(collection.noun())).collect()
        })
    }

    /// Whether the next commit changes a fabric. Versions without fabrics answer no.
    pub(crate) async fn has_pending_fabrics(&self) -> Result<bool> {
        let params = Params::new().with("pending", true);
        match self.get(&["cluster", "sdn", "fabrics", "all"], &params).await {
            Err(error) if error.status() == Some(501) => Ok(false),
            outcome => outcome.map(|data| {
                let lists = ["fabrics", "nodes"].into_iter().filter_map(|it| data[it].as_array());
                lists.flatten().any(|it| it.text("state").is_some())
            }),
        }
    }

    /// Stages a new object of the type `kind`. For a subnet, `id` is its network.
    pub(crate) async fn create_sdn_object(
        &self,
        collection: &SdnCollection,
        id: &str,
        kind: &str,
        settings: &Params,
    ) -> Result<()> {
        let params = settings.clone().with(collection.noun(), id).with("type", kind);
        self.send(with_ranges(Call::post(&collection.path(None)), params)).await.map(drop)
    }

    /// Stages a change: some settings are set, and those in `delete` removed.
    pub(crate) async fn update_sdn_object(
        &self,
        collection: &SdnCollection,
        id: &str,
        set: &Params,
        delete: &[String],
    ) -> Result<()> {
        let params =
            set.clone().with_some("delete", (!delete.is_empty()).then(|| delete.join(",")));
        let call = Call::new(Method::Put, &collection.path(Some(id)));
        self.send(with_ranges(call, params)).await.map(drop)
    }

    /// Stages a removal.
    pub(crate) async fn delete_sdn_object(
        &self,
        collection: &SdnCollection,
        id: &str,
    ) -> Result<()> {
        self.delete(&collection.path(Some(id)), &Params::new()).await.map(drop)
    }

    /// Puts everyone's staged SDN edits into effect, and starts a reload of every node's network.
    ///
    /// The task neither waits for those reloads nor fails with them.
    pub(crate) async fn commit_sdn(&self) -> Result<Upid> {
        self.send(Call::new(Method::Put, &["cluster", "sdn"])).await?.upid()
    }

    /// The committed zones that `node` is to have, and how each stands there.
    pub(crate) async fn zone_statuses(&self, node: &str) -> Result<Vec<(String, ZoneStatus)>> {
        self.send(Call::get(&["nodes", node, "sdn", "zones"])).await?.list(|entry| {
            let status = match entry.text("status")?.as_str() {
                "available" => ZoneStatus::Available,
                "pending" => ZoneStatus::Pending,
                _ => ZoneStatus::Failed,
            };
            Some((entry.text("zone")?, status))
        })
    }
}

fn with_ranges(call: Call, mut params: Params) -> Call {
    let ranges = params.remove(DHCP_RANGE).unwrap_or_default();
    let ranges = ranges.split(',').filter_map(|range| range.split_once('-'));
    let ranges = ranges.map(|(first, last)| format!("start-address={first},end-address={last}"));
    call.params(params).array(DHCP_RANGE, ranges)
}
