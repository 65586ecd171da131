//! `vcd_nsxt_ip_set`.

use iac_core::Result;
use iac_core::backend::{
    Found, Intent, Limit, Operation, Reading, Recovery, Resource, Review, Schema, TerraformEntry,
    Verb, async_trait,
};

use crate::api::{self, Addresses, EdgeGatewayId, IpSetId, Task};
use crate::connection::{Kind, unless_gone};
use crate::resources::checks::{self, newly, stored};
use crate::resources::creation::{self, Stamped};
use crate::{CloudDirector, Connection};

/// `vcd_nsxt_ip_set`: addresses for firewall rules to refer to.
#[derive(Clone, Debug, Schema)]
#[non_exhaustive]
pub struct IpSet {
    /// The gateway whose rules use it.
    #[iac(replace, identity)]
    pub edge_gateway_id: EdgeGatewayId,
    /// Its name, unique on the gateway.
    #[iac(identity)]
    pub name: String,
    /// Its description.
    pub description: Option<String>,
    /// Its addresses, networks and ranges.
    #[iac(unordered)]
    pub ip_addresses: Vec<Addresses>,
    /// Its id.
    #[iac(output)]
    pub id: Option<IpSetId>,
}

#[async_trait]
impl Resource for IpSet {
    const TYPE_NAME: &'static str = "vcd_nsxt_ip_set";
    const IMPORT_FORMS: &'static [&'static str] = &["ORG.VDC.GATEWAY.IP_SET", "UUID"];
    const TERRAFORM_IGNORES: &'static [&'static str] = &["org"];
    type Provider = CloudDirector;

    fn review(planned: &IpSetPlan, review: &mut Review<'_, Self>) {
        checks::name(review, Self::NAME, &planned.name);
    }

    async fn check(
        planned: &IpSetPlan,
        review: &mut Review<'_, Self>,
        api: &Connection,
    ) -> Result<()> {
        let edge =
            super::check_gateway(api, review, Self::EDGE_GATEWAY_ID, &planned.edge_gateway_id)
                .await;
        if let (Some(edge), Some(name)) =
            (edge, newly(&planned.name, review.prior().map(|prior| &prior.name)))
            && api.client().ip_sets(edge).await?.iter().any(|set| set.name == *name)
        {
            review.occupied(Self::NAME, format!("the gateway has an IP set {name:?} already"));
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
        Self::load(&self.edge_gateway_id, stored(&self.id)?, api).await
    }

    async fn update(&self, _: &Self, api: &Connection, op: &Operation) -> Result<Self> {
        let (id, client) = (stored(&self.id)?, api.client());
        let description = self.description.as_deref().unwrap_or_default();
        let replace = || async {
            client.update_ip_set(id, &self.laid_over(client.ip_set(id).await?, description)).await
        };
        api.perform(op, replace).await?;
        Ok(Self::of(&self.edge_gateway_id, id, client.ip_set(id).await?))
    }

    async fn delete(&self, api: &Connection, op: &Operation) -> Result<()> {
        let id = stored(&self.id)?;
        Ok(api.perform(op, || api.client().delete_ip_set(id)).await.map(drop)?)
    }

    async fn recover(&self, api: &Connection, intent: &Intent) -> Result<Recovery<Self>> {
        creation::recover(self, api, intent).await
    }

    async fn import(id: &str, api: &Connection, _: &Reading) -> Result<Option<Self>> {
        let Some(place) = api.locate(Kind::IpSet, id).await? else { return Ok(None) };
        Self::load(&place.parent()?, &place.id()?, api).await
    }

    async fn adopt(
        entry: TerraformEntry<'_>,
        api: &Connection,
        _: &Reading,
    ) -> Result<Option<Self>> {
        Self::load(
            &super::adopted_gateway(entry, api).await?,
            &api.adopted(Kind::IpSet, entry, "id").await?,
            api,
        )
        .await
    }

    async fn import_id(&self, api: &Connection) -> Result<Option<String>> {
        api.import_id(Kind::IpSet, stored(&self.id)?, Some(self.edge_gateway_id.to_string())).await
    }

    async fn discover(api: &Connection) -> Result<Vec<Found>> {
        api.discover(Kind::IpSet).await
    }
}

impl IpSet {
    fn laid_over(&self, mut set: api::IpSet, description: &str) -> api::IpSet {
        set.name.clone_from(&self.name);
        set.description = description.to_owned();
        set.ip_addresses.clone_from(&self.ip_addresses);
        set
    }

    async fn load(edge: &EdgeGatewayId, id: &IpSetId, api: &Connection) -> Result<Option<Self>> {
        let client = api.client();
        let is_listed = async {
            Ok(api.has_edge_gateway(edge).await?
                && client.ip_sets(edge).await?.iter().any(|set| set.id == *id))
        };
        Ok(unless_gone(client.ip_set(id).await, is_listed)
            .await?
            .map(|set| Self::of(edge, id, set)))
    }

    fn of(edge: &EdgeGatewayId, id: &IpSetId, set: api::IpSet) -> Self {
        Self {
            edge_gateway_id: edge.clone(),
            description: creation::description(&set.description),
            name: set.name,
            ip_addresses: set.ip_addresses,
            id: Some(id.clone()),
        }
    }
}

#[async_trait]
impl Stamped for IpSet {
    type Id = IpSetId;

    fn id(&self) -> Option<&IpSetId> {
        self.id.as_ref()
    }

    fn with_id(&self, id: IpSetId) -> Self {
        Self { id: Some(id), ..self.clone() }
    }

    fn name(&self) -> &str {
        &self.name
    }

    fn edge_gateway(&self) -> Option<&EdgeGatewayId> {
        Some(&self.edge_gateway_id)
    }

    async fn start(&self, api: &Connection, stamp: &str) -> api::Result<Task> {
        let edge = api.edge_gateway(&self.edge_gateway_id).await?;
        api.client().create_ip_set(&edge, &self.laid_over(api::IpSet::default(), stamp)).await
    }

    async fn find(&self, api: &Connection, stamp: &str) -> api::Result<Option<IpSetId>> {
        for set in api.client().ip_sets(&self.edge_gateway_id).await? {
            if set.name == self.name && api.client().ip_set(&set.id).await?.description == stamp {
                return Ok(Some(set.id));
            }
        }
        Ok(None)
    }
}
