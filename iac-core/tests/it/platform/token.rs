//! An API token, whose value only its creation reveals.

use iac_core::backend::*;
use iac_core::{Result, Secret};

use super::Cloud;

#[derive(Clone, Debug, Schema)]
pub struct Token {
    #[iac(replace, identity)]
    pub name: String,
    pub comment: Option<String>,
    #[iac(output, kept)]
    pub value: Option<Secret>,
}

#[async_trait]
impl Resource for Token {
    const TYPE_NAME: &'static str = "cloud_token";
    type Provider = Cloud;

    async fn create(&self, cloud: &Cloud, op: &Operation) -> Result<Self> {
        let value = cloud.world().new_id("revealed-once", op.token());
        Ok(Self { value: Some(value.into()), ..self.clone() })
    }

    async fn read(&self, _: &Cloud, _: &Reading) -> Result<Option<Self>> {
        Ok(Some(Self { value: None, ..self.clone() }))
    }

    async fn update(&self, _: &Self, _: &Cloud, _: &Operation) -> Result<Self> {
        Ok(Self { value: None, ..self.clone() })
    }

    async fn delete(&self, _: &Cloud, _: &Operation) -> Result<()> {
        Ok(())
    }
}
