//! A firewall rule, whose edits are staged until a commit. It has the default `recover`.

use iac_core::Result;
use iac_core::backend::*;

use super::Cloud;

#[derive(Clone, Debug, Schema)]
pub struct Rule {
    #[iac(replace, identity)]
    pub name: String,
    pub allow: String,
}

#[async_trait]
impl Resource for Rule {
    const TYPE_NAME: &'static str = "cloud_rule";
    const COMMIT_GROUP: Option<&'static str> = Some("firewall");
    type Provider = Cloud;

    async fn create(&self, cloud: &Cloud, _: &Operation) -> Result<Self> {
        cloud
            .change(format!("stage {}", self.name), |world| {
                world.rules.insert(self.name.clone(), self.allow.clone());
                Ok(self.clone())
            })
            .await
    }

    async fn read(&self, cloud: &Cloud, _: &Reading) -> Result<Option<Self>> {
        let world = cloud.world();
        let allow = world.rules.get(&self.name).or(world.active_rules.get(&self.name));
        Ok(allow.map(|allow| Self { allow: allow.clone(), ..self.clone() }))
    }

    async fn update(&self, _: &Self, cloud: &Cloud, op: &Operation) -> Result<Self> {
        self.create(cloud, op).await
    }

    async fn delete(&self, cloud: &Cloud, _: &Operation) -> Result<()> {
        cloud
            .change(format!("unstage {}", self.name), |world| {
                world.rules.remove(&self.name);
                Ok(())
            })
            .await
    }
}
