//! `proxmox_virtual_environment_group`.

use iac_core::Result;
use iac_core::backend::{Operation, Review, Schema, async_trait};

use super::entry::{Entry, filled, resource, send_difference};
use super::own_rights;
use super::rules::{self, PLAIN_NAME, announce, is_plain_name};
use crate::Connection;
use crate::api::{self, Client, Params};

/// A group of users. Each [`User`](crate::User) names its groups.
#[derive(Clone, Debug, Schema)]
#[non_exhaustive]
pub struct Group {
    /// Its name.
    #[iac(replace, identity)]
    pub name: String,
    /// Its comment.
    pub comment: Option<String>,
}

resource!(Group, "proxmox_virtual_environment_group", aliases: [], import: ["NAME"]);

#[async_trait]
impl Entry for Group {
    const WHAT: &'static str = "group";

    fn id(&self) -> String {
        self.name.clone()
    }

    fn is_well_formed(id: &str) -> bool {
        is_plain_name(id)
    }

    fn options(&self) -> Params {
        Params::new().with_some("comment", filled(&self.comment))
    }

    fn review(planned: &GroupPlan, review: &mut Review<'_, Self>) {
        rules::name(review, (Self::NAME, &planned.name), is_plain_name, ("a group", PLAIN_NAME));
        rules::remark(review, Self::COMMENT, &planned.comment, usize::MAX);
    }

    async fn check(
        planned: &GroupPlan,
        review: &mut Review<'_, Self>,
        api: &Connection,
    ) -> Result<()> {
        announce(review, api, Self::NAME, planned.name.known()).await
    }

    async fn check_delete(&self, api: &Connection) -> Result<Vec<String>> {
        Ok(Vec::from_iter(own_rights::warning(api.client(), |it| it.principal == self.name).await))
    }

    async fn fetch(id: &str, client: &Client) -> Result<Option<Self>> {
        Ok(client.groups().get(id).await?.map(|it| Self { name: it.name, comment: it.comment }))
    }

    async fn names(client: &Client) -> Result<Vec<String>> {
        Ok(client.groups().list().await?.into_iter().map(|group| group.name).collect())
    }

    async fn add(&self, client: &Client) -> api::Result<Self> {
        client.groups().create(&self.name, &self.options()).await.map(|()| self.clone())
    }

    async fn change(&self, prior: &Self, client: &Client, _: &Operation) -> api::Result<()> {
        send_difference(client.groups(), &self.name, (prior, self), &[]).await
    }

    async fn remove(&self, client: &Client) -> api::Result<()> {
        client.groups().delete(&self.name).await
    }
}
