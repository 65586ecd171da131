//! `proxmox_virtual_environment_pool`.

use iac_core::Result;
use iac_core::backend::{Operation, Review, Schema, async_trait};

use super::entry::{Entry, filled, resource, send_difference};
use super::rules::{self, announce, is_plain_name, report, require};
use crate::Connection;
use crate::api::{self, Client, Params};

/// A pool, by which guests are given permissions and backups together.
///
/// A guest joins through its own `pool` field, and anything else through a
/// [`PoolMembership`](crate::PoolMembership).
#[derive(Clone, Debug, Schema)]
#[non_exhaustive]
pub struct Pool {
    /// Its name. `prod/web` lies inside the pool `prod`.
    #[iac(parent, identity)]
    pub name: String,
    /// Its comment.
    pub comment: Option<String>,
}

resource!(Pool, "proxmox_virtual_environment_pool", aliases: [], import: ["NAME"]);

#[async_trait]
impl Entry for Pool {
    const WHAT: &'static str = "pool";

    fn id(&self) -> String {
        self.name.clone()
    }

    fn is_well_formed(id: &str) -> bool {
        id.split('/').count() <= 3 && id.split('/').all(is_plain_name)
    }

    fn options(&self) -> Params {
        Params::new().with_some("comment", filled(&self.comment))
    }

    fn review(planned: &PoolPlan, review: &mut Review<'_, Self>) {
        // Older versions took any first character, and their pools still work.
        if review.prior().is_none() {
            let advice = "Use letters, digits, `.`, `-` and `_`, and start with a letter. Pools \
                          nest with `/`, at most three deep.";
            rules::name(review, (Self::NAME, &planned.name), is_pool_name, ("a pool", advice));
        }
        rules::remark(review, Self::COMMENT, &planned.comment, usize::MAX);
    }

    async fn check(
        planned: &PoolPlan,
        review: &mut Review<'_, Self>,
        api: &Connection,
    ) -> Result<()> {
        let name = planned.name.known();
        if let Some((outer, _)) = name.and_then(|name| name.rsplit_once('/'))
            && review.prior().is_none()
        {
            report(review, Self::NAME, require::<Self>(api, outer).await);
        }
        announce(review, api, Self::NAME, name).await
    }

    async fn fetch(id: &str, client: &Client) -> Result<Option<Self>> {
        Ok(client.pools().get(id).await?.map(|it| Self { name: it.name, comment: it.comment }))
    }

    async fn names(client: &Client) -> Result<Vec<String>> {
        Ok(client.pool_names().await?)
    }

    async fn add(&self, client: &Client) -> api::Result<Self> {
        client.pools().create(&self.name, &self.options()).await.map(|()| self.clone())
    }

    async fn change(&self, prior: &Self, client: &Client, _: &Operation) -> api::Result<()> {
        send_difference(client.pools(), &self.name, (prior, self), &[]).await
    }

    /// A renamed pool is deleted before its guests can be moved to the new one. Guests that this run
    /// does not change stay, and so keep the pool from being deleted.
    async fn vacate(&self, api: &Connection) -> api::Result<()> {
        let guests = api.client().pools().get(&self.name).await?.map(|pool| pool.guests);
        let guests = guests.unwrap_or_default();
        if guests.iter().all(|vmid| api.vmids.is_changing(*vmid)) {
            for vmid in guests {
                api.facts.guest_changed(vmid);
                api.client().move_to_pool(vmid, Some(&self.name), None).await?;
            }
        }
        Ok(())
    }

    async fn remove(&self, client: &Client) -> api::Result<()> {
        client.pools().delete(&self.name).await
    }
}

fn is_pool_name(name: &str) -> bool {
    let own = name.rsplit('/').next().unwrap_or(name);
    Pool::is_well_formed(name) && own.starts_with(|c: char| c.is_ascii_alphabetic())
}
