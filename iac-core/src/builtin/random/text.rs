//! `random_string` and `random_password`, which differ only in the secrecy of their result.

use serde_json::Value as Json;

use super::alphabet::Recipe;
use super::{SOURCE, adopted};
use crate::backend::{Operation, Reading, Resource, Review, Schema, TerraformEntry, async_trait};
use crate::builtin::Builtin;
use crate::{Result, Secret};

macro_rules! random_text {
    (
        $(#[$doc:meta])* $name:ident, $plan:ident, $type_name:literal,
        { $($result:tt)* },
        { $($hooks:tt)* }
    ) => {
        $(#[$doc])*
        #[derive(Clone, Debug, Schema)]
        #[non_exhaustive]
        pub struct $name {
            /// How many characters, from 1 to 4096.
            #[iac(replace)]
            pub length: usize,
            /// Whether it draws on upper-case letters.
            #[iac(replace, default = true)]
            pub upper: bool,
            /// Whether it draws on lower-case letters.
            #[iac(replace, default = true)]
            pub lower: bool,
            /// Whether it draws on digits.
            #[iac(replace, default = true)]
            pub numeric: bool,
            /// Whether it draws on special characters.
            #[iac(replace, default = true)]
            pub special: bool,
            /// The fewest upper-case letters.
            #[iac(replace, default = 0)]
            pub min_upper: usize,
            /// The fewest lower-case letters.
            #[iac(replace, default = 0)]
            pub min_lower: usize,
            /// The fewest digits.
            #[iac(replace, default = 0)]
            pub min_numeric: usize,
            /// The fewest special characters.
            #[iac(replace, default = 0)]
            pub min_special: usize,
            /// The special characters, in place of `!@#$%&*()-_=+[]{}<>:?`.
            #[iac(replace)]
            pub override_special: Option<String>,
            /// Any value. A change draws new text.
            #[iac(json, sensitive, replace)]
            pub keepers: Option<Json>,
            $($result)*
        }

        impl $plan {
            fn recipe(&self) -> Option<Recipe<'_>> {
                Some(Recipe {
                    length: *self.length.known()?,
                    classes: [
                        (*self.upper.known()?, *self.min_upper.known()?),
                        (*self.lower.known()?, *self.min_lower.known()?),
                        (*self.numeric.known()?, *self.min_numeric.known()?),
                        (*self.special.known()?, *self.min_special.known()?),
                    ],
                    special: self.override_special.known().map(String::as_str),
                })
            }
        }

        #[async_trait]
        impl Resource for $name {
            const TYPE_NAME: &'static str = $type_name;
            const TERRAFORM_SOURCE: Option<&'static str> = SOURCE;
            type Provider = Builtin;

            fn review(planned: &$plan, review: &mut Review<'_, Self>) {
                if let Some(Err(error)) = planned.recipe().map(|recipe| recipe.check()) {
                    review.error(Self::LENGTH, error);
                }
            }

            async fn create(&self, _: &(), _: &Operation) -> Result<Self> {
                let planned = Self::view(&self.encode()?);
                let recipe = planned.recipe().ok_or("an argument has no value")?;
                Ok(Self { result: recipe.draw()?.into(), ..self.clone() })
            }

            async fn read(&self, _: &(), _: &Reading) -> Result<Option<Self>> {
                Ok(Some(self.clone()))
            }

            async fn delete(&self, _: &(), _: &Operation) -> Result<()> {
                Ok(())
            }

            async fn adopt(entry: TerraformEntry<'_>, _: &(), _: &Reading) -> Result<Option<Self>> {
                adopted(entry, "result")
            }

            $($hooks)*
        }
    };
}

random_text! {
    /// `random_string`: text that stays the same until an argument changes. It is not secret.
    RandomString, RandomStringPlan, "random_string",
    {
        /// The text.
        #[iac(output)]
        pub result: String,
    },
    {
        const IMPORT_FORMS: &'static [&'static str] = &["TEXT"];

        async fn import(id: &str, _: &(), _: &Reading) -> Result<Option<Self>> {
            Ok(Some(Self {
                length: id.chars().count(),
                upper: true,
                lower: true,
                numeric: true,
                special: true,
                min_upper: 0,
                min_lower: 0,
                min_numeric: 0,
                min_special: 0,
                override_special: None,
                keepers: None,
                result: id.to_owned(),
            }))
        }

        async fn import_id(&self, _: &()) -> Result<Option<String>> {
            Ok(Some(self.result.clone()))
        }
    }
}

random_text! {
    /// `random_password`: a secret that stays the same until an argument changes.
    ///
    /// State has to hold it, so it needs either an encrypted state or
    /// [`store_secrets_in_clear`](crate::Scope::store_secrets_in_clear). It can be adopted, but not
    /// imported: its id would be the secret, and plans show ids.
    RandomPassword, RandomPasswordPlan, "random_password",
    {
        /// The password.
        #[iac(output, kept)]
        pub result: Secret,
    },
    {}
}
