//! `ansible_host` and `ansible_group`: entries of an inventory, which exist only in state.

use serde_json::Value as Json;

use super::Builtin;
use crate::backend::{
    Operation, Reading, Resource, Review, Schema, TerraformEntry, Types, async_trait,
};
use crate::data::from_json;
use crate::inventory::names;
use crate::schema::Config;
use crate::{Field, IntoJson, Planned, Result};

pub(super) fn register(types: &mut Types<Builtin>) {
    types.add::<AnsibleHost>().add::<AnsibleGroup>();
}

/// `ansible_host`: a host of the [inventory](crate::inventory). One that has the name of a managed
/// machine adds to that machine's groups and variables.
///
/// ```
/// use iac_core::prelude::*;
///
/// fn stack(s: &Scope, _: &()) -> Result<()> {
///     let port = s.resource("port", RandomInteger::builder().min(2000).max(2999));
///     let host = AnsibleHost::builder().name("web-1").groups(["web"]);
///     s.resource("web", host.variable("ansible_port", port.result()));
///     Ok(())
/// }
/// # iac_core::testing::plan(stack, ())?;
/// # Ok::<(), Error>(())
/// ```
#[derive(Clone, Debug, Schema)]
#[non_exhaustive]
pub struct AnsibleHost {
    /// Its name in the inventory.
    pub name: String,
    /// The groups that it is in.
    pub groups: Option<Vec<String>>,
    /// A map or a struct of host variables. They are stored in clear.
    #[iac(json)]
    pub variables: Option<Json>,
    /// The same as `name`.
    #[iac(output)]
    pub id: String,
}

/// `ansible_group`: a group of the [inventory](crate::inventory), or more about one that it has
/// anyway, such as `all` or `tag_web`.
#[derive(Clone, Debug, Schema)]
#[non_exhaustive]
pub struct AnsibleGroup {
    /// Its name in the inventory.
    pub name: String,
    /// The groups that are in it.
    pub children: Option<Vec<String>>,
    /// A map or a struct of group variables. They are stored in clear.
    #[iac(json)]
    pub variables: Option<Json>,
    /// The same as `name`.
    #[iac(output)]
    pub id: String,
}

macro_rules! inventory_entry {
    ($name:ident, $builder:ident, $type_name:literal, $groups:ident, $review:ident) => {
        impl<HasName> $builder<HasName> {
            /// Adds one variable to [`variables`](Self::variables). It may come from another resource.
            pub fn variable(self, name: &str, value: impl IntoJson) -> Self {
                Self(with_variable::<$name>(self.0, name, value), self.1)
            }
        }

        #[async_trait]
        impl Resource for $name {
            const TYPE_NAME: &'static str = $type_name;
            const IMPORT_FORMS: &'static [&'static str] = &["NAME"];
            const TERRAFORM_SOURCE: Option<&'static str> = Some("ansible/ansible");
            const TERRAFORM_IMPORTS: bool = false;
            type Provider = Builtin;

            fn review(planned: &Self::Planned, review: &mut Review<'_, Self>) {
                review.copy(Self::NAME, Self::ID);
                review_names(review, Self::NAME, planned.name.known());
                review_variables(review, Self::VARIABLES, &planned.variables);
                $review(planned, review);
            }

            async fn create(&self, _: &(), _: &Operation) -> Result<Self> {
                Ok(self.clone())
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
                let (name, id) = (id.to_owned(), id.to_owned());
                Ok(Some(Self { name, $groups: None, variables: None, id }))
            }

            async fn adopt(entry: TerraformEntry<'_>, _: &(), _: &Reading) -> Result<Option<Self>> {
                let stored = Self::decode(&from_json(Self::SPEC, entry.attributes())?)?;
                // They would be stored, and shown, in clear.
                let variables = stored.variables.filter(|_| !entry.is_sensitive("variables"));
                // Terraform's id stays behind after a renaming.
                Ok(Some(Self { id: stored.name.clone(), variables, ..stored }))
            }

            async fn import_id(&self, _: &()) -> Result<Option<String>> {
                Ok(Some(self.name.clone()))
            }
        }
    };
}

inventory_entry!(AnsibleHost, AnsibleHostBuilder, "ansible_host", groups, review_host);
inventory_entry!(AnsibleGroup, AnsibleGroupBuilder, "ansible_group", children, review_group);

fn with_variable<R: Schema>(config: Config, name: &str, value: impl IntoJson) -> Config {
    let Some((index, _)) = R::SPEC.field("variables") else { return config };
    let name = name.to_owned();
    let merged = config.json(index).zip(&value.into_json()).map(move |(all, value)| {
        let mut all = all.clone();
        // Anything else is not a map, which the review reports.
        if all.is_null() || all.is_object() {
            all[&name] = value.clone();
        }
        all
    });
    config.required(index, merged)
}

fn review_host(planned: &AnsibleHostPlan, review: &mut Review<'_, AnsibleHost>) {
    if let Some(name) = planned.name.known() {
        review.claim(AnsibleHost::NAME, format!("the inventory's host {}", names::host(name)));
    }
    review_names(review, AnsibleHost::GROUPS, planned.groups.known().into_iter().flatten());
}

fn review_group(planned: &AnsibleGroupPlan, review: &mut Review<'_, AnsibleGroup>) {
    let children = || planned.children.known().into_iter().flatten();
    review_names(review, AnsibleGroup::CHILDREN, children());
    for child in children().filter(|it| *it == names::ALL || Some(*it) == planned.name.known()) {
        review.error(AnsibleGroup::CHILDREN, format!("the group {child:?} would be inside itself"));
    }
}

fn review_names<'a, R, T>(
    review: &mut Review<'_, R>,
    field: Field<R, T>,
    given: impl IntoIterator<Item = &'a String>,
) {
    for name in given {
        match names::host(name) {
            _ if name.is_empty() => review.error(field.clone(), "a name cannot be empty"),
            listed if listed != *name => review.warn(
                field.clone(),
                format!("Ansible would misread {name:?}, so `inventory` lists it as {listed}"),
            ),
            _ => {}
        }
    }
}

fn review_variables<R>(review: &mut Review<'_, R>, field: Field<R, Json>, given: &Planned<Json>) {
    match given.known() {
        None => {}
        Some(variables) if !variables.is_object() => {
            review.error(field, "the variables must be a map or a struct");
        }
        Some(variables) => {
            if let Some(key) = names::reserved_key(variables) {
                review.error(field, format!("Ansible keeps the key {key:?} for its own encoding"));
            }
        }
    }
}
