//! `proxmox_virtual_environment_role`.

use iac_core::backend::{Operation, Review, Schema, async_trait};
use iac_core::text::choices;
use iac_core::{Error, Result};

use super::entry::{Entry, joined, resource, send_difference};
use super::own_rights;
use super::rules::{self, PLAIN_NAME, added, announce, is_plain_name};
use crate::Connection;
use crate::api::{self, Client, Params};

/// The role that has every privilege which the cluster's version knows.
const ADMINISTRATOR: &str = "Administrator";

/// A named set of privileges, which an [`Acl`](crate::Acl) gives to someone.
#[derive(Clone, Debug, Schema)]
#[non_exhaustive]
pub struct Role {
    /// Its name, which must not start with `PVE`.
    #[iac(replace, identity)]
    pub name: String,
    /// Its privileges, such as `VM.PowerMgmt`.
    #[iac(unordered)]
    pub privileges: Vec<String>,
}

resource!(Role, "proxmox_virtual_environment_role", aliases: [], import: ["NAME"]);

#[async_trait]
impl Entry for Role {
    const WHAT: &'static str = "role";

    fn id(&self) -> String {
        self.name.clone()
    }

    fn is_well_formed(id: &str) -> bool {
        is_plain_name(id)
    }

    fn options(&self) -> Params {
        Params::new().with_some("privs", joined(&self.privileges))
    }

    fn review(planned: &RolePlan, review: &mut Review<'_, Self>) {
        rules::name(review, (Self::NAME, &planned.name), is_plain_name, ("a role", PLAIN_NAME));
        if let Some(name) = planned.name.known().filter(|name| Self::is_built_in(name)) {
            let error = Error::new(format!("Proxmox keeps the name {name:?} for its own roles"))
                .with_detail("An `Acl` can name a built-in role without declaring it.");
            review.error(Self::NAME, error);
        }
    }

    async fn check(
        planned: &RolePlan,
        review: &mut Review<'_, Self>,
        api: &Connection,
    ) -> Result<()> {
        let new = added(&planned.privileges, review.prior().map(|role| &role.privileges));
        if !new.is_empty()
            && let Some(all) = Self::fetch(ADMINISTRATOR, api.client()).await?
        {
            for unknown in new.into_iter().filter(|name| !all.privileges.contains(name)) {
                let error = Error::new(format!("this Proxmox has no privilege {unknown:?}"))
                    .with_detail(choices(unknown, all.privileges.iter().map(String::as_str)));
                review.error(Self::PRIVILEGES, error);
            }
        }
        if let Some((prior, kept)) = review.prior().zip(planned.privileges.known())
            && prior.privileges.iter().any(|it| !kept.contains(it))
            && let Some(warning) =
                own_rights::warning(api.client(), |it| it.role == prior.name).await
        {
            review.warn(Self::PRIVILEGES, warning);
        }
        announce(review, api, Self::NAME, planned.name.known()).await
    }

    async fn check_delete(&self, api: &Connection) -> Result<Vec<String>> {
        Ok(Vec::from_iter(own_rights::warning(api.client(), |it| it.role == self.name).await))
    }

    async fn fetch(id: &str, client: &Client) -> Result<Option<Self>> {
        Ok(client
            .roles()
            .get(id)
            .await?
            .map(|it| Self { name: it.name, privileges: it.privileges }))
    }

    async fn names(client: &Client) -> Result<Vec<String>> {
        Ok(client.roles().list().await?.into_iter().map(|role| role.name).collect())
    }

    fn is_built_in(name: &str) -> bool {
        [ADMINISTRATOR, "NoAccess"].contains(&name) || name.to_ascii_uppercase().starts_with("PVE")
    }

    async fn add(&self, client: &Client) -> api::Result<Self> {
        client.roles().create(&self.name, &self.options()).await.map(|()| self.clone())
    }

    async fn change(&self, prior: &Self, client: &Client, _: &Operation) -> api::Result<()> {
        send_difference(client.roles(), &self.name, (prior, self), &[]).await
    }

    async fn remove(&self, client: &Client) -> api::Result<()> {
        client.roles().delete(&self.name).await
    }
}
