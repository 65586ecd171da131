//! `random_integer`.

use serde_json::Value as Json;

use super::{SOURCE, adopted, malformed, up_to};
use crate::Result;
use crate::backend::{Operation, Reading, Resource, Review, Schema, TerraformEntry, async_trait};
use crate::builtin::Builtin;

/// `random_integer`: a number that stays the same until an argument changes. It takes no seed.
#[derive(Clone, Debug, Schema)]
#[non_exhaustive]
pub struct RandomInteger {
    /// The lowest that may be drawn.
    #[iac(replace)]
    pub min: i64,
    /// The highest that may be drawn.
    #[iac(replace)]
    pub max: i64,
    /// Any value. A change draws a new number.
    #[iac(json, sensitive, replace)]
    pub keepers: Option<Json>,
    /// The number.
    #[iac(output)]
    pub result: i64,
    /// The number as text.
    #[iac(output)]
    pub id: String,
}

#[async_trait]
impl Resource for RandomInteger {
    const TYPE_NAME: &'static str = "random_integer";
    const IMPORT_FORMS: &'static [&'static str] = &["RESULT,MIN,MAX"];
    const TERRAFORM_SOURCE: Option<&'static str> = SOURCE;
    type Provider = Builtin;

    fn review(planned: &RandomIntegerPlan, review: &mut Review<'_, Self>) {
        if let Some((min, max)) = planned.min.known().zip(planned.max.known())
            && min > max
        {
            review.error(Self::MAX, format!("{max} is less than `min`, which is {min}"));
        }
    }

    async fn create(&self, _: &(), _: &Operation) -> Result<Self> {
        let result = self.min.saturating_add_unsigned(up_to(self.max.abs_diff(self.min))?);
        Ok(Self { result, id: result.to_string(), ..self.clone() })
    }

    async fn read(&self, _: &(), _: &Reading) -> Result<Option<Self>> {
        Ok(Some(self.clone()))
    }

    async fn delete(&self, _: &(), _: &Operation) -> Result<()> {
        Ok(())
    }

    async fn import(id: &str, _: &(), _: &Reading) -> Result<Option<Self>> {
        let numbers: Option<Vec<i64>> = id.split(',').map(|part| part.parse().ok()).collect();
        match numbers.as_deref() {
            Some(&[result, min, max]) if (min..=max).contains(&result) => {
                Ok(Some(Self { min, max, keepers: None, result, id: result.to_string() }))
            }
            _ => Err(malformed::<Self>(id)),
        }
    }

    async fn adopt(entry: TerraformEntry<'_>, _: &(), _: &Reading) -> Result<Option<Self>> {
        adopted(entry, "result")
    }

    async fn import_id(&self, _: &()) -> Result<Option<String>> {
        Ok(Some(format!("{},{},{}", self.result, self.min, self.max)))
    }
}
