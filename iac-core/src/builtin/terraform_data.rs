//! `terraform_data`.

use serde_json::Value as Json;

use super::Builtin;
use crate::Result;
use crate::backend::{Operation, Reading, Resource, Review, Schema, TerraformEntry, async_trait};

/// `terraform_data`: keeps a value in state, and gives other resources something to be replaced by.
#[derive(Clone, Debug, Schema)]
#[non_exhaustive]
pub struct TerraformData {
    /// A UUID, which is new after each replacement.
    #[iac(output)]
    pub id: String,
    /// Any value. A change is an update.
    #[iac(json, sensitive)]
    pub input: Option<Json>,
    /// The same as `input`.
    #[iac(output, nullable, sensitive)]
    pub output: Option<Json>,
    /// Any value. A change replaces the resource.
    #[iac(json, sensitive, replace)]
    pub triggers_replace: Option<Json>,
}

#[async_trait]
impl Resource for TerraformData {
    const TYPE_NAME: &'static str = "terraform_data";
    const IMPORT_FORMS: &'static [&'static str] = &["UUID"];
    const TERRAFORM_SOURCE: Option<&'static str> = Some("builtin/terraform");
    type Provider = Builtin;

    fn review(_: &TerraformDataPlan, review: &mut Review<'_, Self>) {
        review.copy(Self::INPUT, Self::OUTPUT);
    }

    async fn create(&self, _: &(), op: &Operation) -> Result<Self> {
        Ok(Self { id: op.token().to_owned(), ..self.clone() })
    }

    async fn read(&self, _: &(), _: &Reading) -> Result<Option<Self>> {
        Ok(Some(self.clone()))
    }

    async fn update(&self, _: &Self, _: &(), _: &Operation) -> Result<Self> {
        Ok(self.clone())
    }

    async fn delete(&self, _: &(), _: &Operation) -> Result<()> {
        Ok(())
    }

    async fn import(id: &str, _: &(), _: &Reading) -> Result<Option<Self>> {
        Ok(Some(Self { id: id.to_owned(), input: None, output: None, triggers_replace: None }))
    }

    async fn adopt(entry: TerraformEntry<'_>, _: &(), _: &Reading) -> Result<Option<Self>> {
        // Terraform stores a value of any type together with that type.
        let value =
            |name: &str| Some(entry.attributes()[name]["value"].clone()).filter(|it| !it.is_null());
        Ok(Some(Self {
            id: entry.text("id")?,
            input: value("input"),
            output: value("output"),
            triggers_replace: value("triggers_replace"),
        }))
    }

    async fn import_id(&self, _: &()) -> Result<Option<String>> {
        Ok(Some(self.id.clone()))
    }
}
