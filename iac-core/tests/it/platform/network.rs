//! A network, which cannot be deleted while a server is attached to it.

use iac_core::backend::*;
use iac_core::{Context, Result};
use serde::{Deserialize, Serialize};

use super::Cloud;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct NetworkId(pub String);

#[derive(Clone, Debug, Schema)]
pub struct Network {
    #[iac(replace, identity)]
    pub name: String,
    #[iac(replace)]
    pub vlan: Option<u16>,
    pub mtu: Option<u32>,
    #[iac(output)]
    pub id: NetworkId,
}

#[async_trait]
impl Resource for Network {
    const TYPE_NAME: &'static str = "cloud_network";
    type Provider = Cloud;

    async fn create(&self, cloud: &Cloud, op: &Operation) -> Result<Self> {
        cloud
            .change(format!("create {}", self.name), |world| {
                if world.networks.contains_key(&self.name) {
                    return Err(format!("the network {} exists already", self.name).into());
                }
                let network =
                    Self { id: NetworkId(world.new_id("net", op.token())), ..self.clone() };
                world.networks.insert(self.name.clone(), network.clone());
                Ok(network)
            })
            .await
    }

    async fn read(&self, cloud: &Cloud, _: &Reading) -> Result<Option<Self>> {
        cloud.ask(&format!("read {}", self.name), |world| {
            Ok(world.networks.get(&self.name).cloned())
        })
    }

    async fn update(&self, _: &Self, cloud: &Cloud, _: &Operation) -> Result<Self> {
        cloud
            .change(format!("update {}", self.name), |world| {
                *world.networks.get_mut(&self.name).context("no such network")? = self.clone();
                Ok(self.clone())
            })
            .await
    }

    async fn delete(&self, cloud: &Cloud, _: &Operation) -> Result<()> {
        cloud
            .change(format!("delete {}", self.name), |world| {
                if world.servers.values().any(|server| server.network.as_ref() == Some(&self.id)) {
                    return Err(format!("the network {} is in use", self.name).into());
                }
                world.networks.remove(&self.name).map(drop).context("no such network")
            })
            .await
    }

    async fn import(name: &str, cloud: &Cloud, _: &Reading) -> Result<Option<Self>> {
        cloud.ask(&format!("import {name}"), |world| Ok(world.networks.get(name).cloned()))
    }

    async fn import_id(&self, _: &Cloud) -> Result<Option<String>> {
        Ok(Some(self.name.clone()))
    }

    async fn recover(&self, cloud: &Cloud, intent: &Intent) -> Result<Recovery<Self>> {
        let found = self.read(cloud, intent.reading()).await?;
        let is_ours = |found: &Self| {
            intent.verb() != Verb::Create
                || cloud.world().stamps.get(intent.token()) == Some(&found.id.0)
        };
        Ok(found.filter(is_ours).map_or(Recovery::Absent, Recovery::Ours))
    }
}
