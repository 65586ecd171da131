//! `vcd_network_routed_v2`.

use std::net::IpAddr;

use iac_core::backend::{
    Found, Intent, Limit, Operation, Reading, Recovery, Resource, Review, Schema, TerraformEntry,
    Verb, async_trait,
};
use iac_core::{Context, Result};
use ipnet::IpNet;

use crate::api::{self, EdgeGatewayId, IpRange, NetworkId, OrgNetwork, Subnet, Task};
use crate::connection::{Kind, NetworkFacts, unless_gone};
use crate::resources::checks::{self, newly, stored};
use crate::resources::creation::{self, Stamped};
use crate::{CloudDirector, Connection};

/// `vcd_network_routed_v2`: a network of the organization, behind an edge gateway.
#[derive(Clone, Debug, Schema)]
#[non_exhaustive]
pub struct RoutedNetwork {
    /// Its name, unique in the VDC.
    #[iac(identity)]
    pub name: String,
    /// Its description.
    pub description: Option<String>,
    /// The gateway that routes it.
    #[iac(replace)]
    pub edge_gateway_id: EdgeGatewayId,
    /// The gateway's address in it.
    #[iac(replace)]
    pub gateway: IpAddr,
    /// Its prefix length.
    #[iac(replace)]
    pub prefix_length: u8,
    /// The first name server.
    pub dns1: Option<IpAddr>,
    /// The second name server.
    pub dns2: Option<IpAddr>,
    /// The search domain.
    pub dns_suffix: Option<String>,
    /// The ranges that [`Nic::pool`](crate::Nic::pool) draws from, such as `"10.0.0.10-10.0.0.99"`.
    #[iac(unordered)]
    pub static_ip_pool: Option<Vec<IpRange>>,
    /// Its id.
    #[iac(output)]
    pub id: Option<NetworkId>,
}

impl RoutedNetworkPlan {
    fn subnet(&self) -> Option<IpNet> {
        IpNet::new(*self.gateway.known()?, *self.prefix_length.known()?).ok()
    }
}

#[async_trait]
impl Resource for RoutedNetwork {
    const TYPE_NAME: &'static str = "vcd_network_routed_v2";
    const IMPORT_FORMS: &'static [&'static str] = &["ORG.VDC.NETWORK", "UUID"];
    const TERRAFORM_IGNORES: &'static [&'static str] = &["org"];
    type Provider = CloudDirector;

    fn review(planned: &RoutedNetworkPlan, review: &mut Review<'_, Self>) {
        checks::name(review, Self::NAME, &planned.name);
        let Some(subnet) = planned.subnet() else {
            if let (Some(gateway), Some(length)) =
                (planned.gateway.known(), planned.prefix_length.known())
            {
                review.error(Self::PREFIX_LENGTH, format!("{length} is too long for {gateway}"));
            }
            return;
        };
        let pool = planned.static_ip_pool.known().map_or(&[][..], Vec::as_slice);
        for (index, range) in pool.iter().enumerate() {
            let overlaps =
                |other: &&IpRange| other.contains(range.first()) || range.contains(other.first());
            let problem = if !(subnet.contains(&range.first()) && subnet.contains(&range.last())) {
                format!("lies outside the network {}", subnet.trunc())
            } else if range.contains(subnet.addr()) {
                format!("includes the gateway {}", subnet.addr())
            } else if let Some(other) = pool[..index].iter().find(overlaps) {
                format!("overlaps {other}")
            } else {
                continue;
            };
            review.error(Self::STATIC_IP_POOL, format!("{range} {problem}"));
        }
    }

    async fn check(
        planned: &RoutedNetworkPlan,
        review: &mut Review<'_, Self>,
        api: &Connection,
    ) -> Result<()> {
        let prior = review.prior();
        super::check_gateway(api, review, Self::EDGE_GATEWAY_ID, &planned.edge_gateway_id).await;
        if let Some(name) = planned.name.known() {
            let id = prior.and_then(|prior| prior.id.clone());
            let facts =
                NetworkFacts { name: name.clone(), id, gateways: Vec::from_iter(planned.subnet()) };
            api.roster().networks.insert(name.clone(), facts);
        }
        if let Some(name) = newly(&planned.name, prior.map(|prior| &prior.name))
            && api.vdc().await?.networks.iter().any(|network| network.name == *name)
        {
            review.occupied(Self::NAME, format!("the VDC has a network {name:?} already"));
        }
        Ok(())
    }

    fn limits(&self, _: Verb) -> Vec<Limit> {
        super::limits(&self.edge_gateway_id)
    }

    async fn create(&self, api: &Connection, op: &Operation) -> Result<Self> {
        let made = creation::create(self, api, op).await?;
        made.update(&made, api, op).await
    }

    async fn read(&self, api: &Connection, _: &Reading) -> Result<Option<Self>> {
        let found = fetch(stored(&self.id)?, api).await?;
        found.map(|network| self.as_found(&network)).transpose()
    }

    async fn update(&self, _: &Self, api: &Connection, op: &Operation) -> Result<Self> {
        let (id, client) = (stored(&self.id)?, api.client());
        let replace = || async {
            let mut network = client.network(id).await?;
            network.name.clone_from(&self.name);
            network.description = self.description.clone().unwrap_or_default();
            network.subnets.iter_mut().take(1).for_each(|subnet| self.fill(subnet));
            client.update_network(id, &network).await
        };
        api.perform(op, replace).await?;
        self.as_found(&client.network(id).await?)
    }

    async fn delete(&self, api: &Connection, op: &Operation) -> Result<()> {
        let id = stored(&self.id)?;
        Ok(api.perform(op, || api.client().delete_network(id)).await.map(drop)?)
    }

    async fn recover(&self, api: &Connection, intent: &Intent) -> Result<Recovery<Self>> {
        creation::recover(self, api, intent).await
    }

    async fn import(id: &str, api: &Connection, _: &Reading) -> Result<Option<Self>> {
        let Some(place) = api.locate(Kind::RoutedNetwork, id).await? else { return Ok(None) };
        Self::load(&place.id()?, api).await
    }

    async fn adopt(
        entry: TerraformEntry<'_>,
        api: &Connection,
        _: &Reading,
    ) -> Result<Option<Self>> {
        Self::load(&api.adopted(Kind::RoutedNetwork, entry, "id").await?, api).await
    }

    async fn import_id(&self, api: &Connection) -> Result<Option<String>> {
        api.import_id(Kind::RoutedNetwork, stored(&self.id)?, None).await
    }

    async fn discover(api: &Connection) -> Result<Vec<Found>> {
        api.discover(Kind::RoutedNetwork).await
    }
}

async fn fetch(id: &NetworkId, api: &Connection) -> api::Result<Option<OrgNetwork>> {
    let is_listed = async { Ok(api.all_networks().await?.iter().any(|(found, _)| found == id)) };
    unless_gone(api.client().network(id).await, is_listed).await
}

impl RoutedNetwork {
    async fn load(id: &NetworkId, api: &Connection) -> Result<Option<Self>> {
        let Some(network) = fetch(id, api).await? else { return Ok(None) };
        let edge = network.edge_gateway().context("no gateway routes the network")?;
        Self::of(id, edge, &network).map(Some)
    }

    fn fill(&self, subnet: &mut Subnet) {
        (subnet.dns1, subnet.dns2) = (self.dns1, self.dns2);
        subnet.dns_suffix = self.dns_suffix.clone().unwrap_or_default();
        subnet.pool = self.static_ip_pool.clone().unwrap_or_default();
    }

    fn as_found(&self, network: &OrgNetwork) -> Result<Self> {
        let edge = network.edge_gateway().unwrap_or_else(|| self.edge_gateway_id.clone());
        Self::of(stored(&self.id)?, edge, network)
    }

    fn of(id: &NetworkId, edge_gateway_id: EdgeGatewayId, network: &OrgNetwork) -> Result<Self> {
        let subnet = network.subnets.first().context("the network has no subnet")?;
        Ok(Self {
            name: network.name.clone(),
            description: creation::description(&network.description),
            edge_gateway_id,
            gateway: subnet.gateway.addr(),
            prefix_length: subnet.gateway.prefix_len(),
            dns1: subnet.dns1,
            dns2: subnet.dns2,
            dns_suffix: Some(subnet.dns_suffix.clone()),
            static_ip_pool: Some(subnet.pool.clone()),
            id: Some(id.clone()),
        })
    }
}

#[async_trait]
impl Stamped for RoutedNetwork {
    type Id = NetworkId;

    fn id(&self) -> Option<&NetworkId> {
        self.id.as_ref()
    }

    fn with_id(&self, id: NetworkId) -> Self {
        Self { id: Some(id), ..self.clone() }
    }

    fn name(&self) -> &str {
        &self.name
    }

    async fn start(&self, api: &Connection, stamp: &str) -> api::Result<Task> {
        let gateway = IpNet::new(self.gateway, self.prefix_length)
            .context("prefix_length")
            .map_err(api::Error::of_core)?;
        let mut subnet = Subnet::new(gateway);
        self.fill(&mut subnet);
        let edge = api.edge_gateway(&self.edge_gateway_id).await?;
        let mut network = OrgNetwork::routed(&self.name, &edge, subnet);
        network.description = stamp.to_owned();
        api.client().create_network(&network).await
    }

    async fn find(&self, api: &Connection, stamp: &str) -> api::Result<Option<NetworkId>> {
        let all = api.all_networks().await?;
        Ok(all.iter().find(|(_, network)| network.description == stamp).map(|(id, _)| id.clone()))
    }

    async fn is_broken(&self, api: &Connection) -> Result<bool> {
        Ok(api.client().network(stored(&self.id)?).await?.has_failed())
    }
}
