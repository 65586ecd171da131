//! `random_uuid`.

use serde_json::Value as Json;

use super::{SOURCE, adopted, malformed};
use crate::Result;
use crate::backend::{Operation, Reading, Resource, Schema, TerraformEntry, async_trait};
use crate::builtin::Builtin;

/// `random_uuid`: a UUID that stays the same until `keepers` changes.
#[derive(Clone, Debug, Schema)]
#[non_exhaustive]
pub struct RandomUuid {
    /// Any value. A change draws a new UUID.
    #[iac(json, sensitive, replace)]
    pub keepers: Option<Json>,
    /// The UUID, in lower case and with hyphens.
    #[iac(output)]
    pub result: String,
    /// The same as `result`.
    #[iac(output)]
    pub id: String,
}

#[async_trait]
impl Resource for RandomUuid {
    const TYPE_NAME: &'static str = "random_uuid";
    const IMPORT_FORMS: &'static [&'static str] = &["UUID"];
    const TERRAFORM_SOURCE: Option<&'static str> = SOURCE;
    type Provider = Builtin;

    async fn create(&self, _: &(), _: &Operation) -> Result<Self> {
        let result = uuid::Uuid::new_v4().to_string();
        Ok(Self { id: result.clone(), result, ..self.clone() })
    }

    async fn read(&self, _: &(), _: &Reading) -> Result<Option<Self>> {
        Ok(Some(self.clone()))
    }

    async fn delete(&self, _: &(), _: &Operation) -> Result<()> {
        Ok(())
    }

    async fn import(id: &str, _: &(), _: &Reading) -> Result<Option<Self>> {
        let result = uuid::Uuid::try_parse(id).map_err(|_| malformed::<Self>(id))?.to_string();
        Ok(Some(Self { keepers: None, id: result.clone(), result }))
    }

    async fn adopt(entry: TerraformEntry<'_>, _: &(), _: &Reading) -> Result<Option<Self>> {
        adopted(entry, "result")
    }

    async fn import_id(&self, _: &()) -> Result<Option<String>> {
        Ok(Some(self.result.clone()))
    }
}
