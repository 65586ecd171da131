//! `proxmox_virtual_environment_pool_membership`.

use iac_core::Planned::Known;
use iac_core::backend::{Operation, Review, Schema, async_trait};
use iac_core::text::choices;
use iac_core::{Error, IntoValue, Result};

use super::entry::{Entry, resource};
use super::rules::{self, announce, is_lettered_name, report, require, require_guest};
use crate::api::admin::PoolInfo;
use crate::api::{self, Client, Params};
use crate::{Connection, Pool};

/// The place in a [`Pool`] of a datastore, or of a guest that does not name its pool itself.
#[derive(Clone, Debug, Schema)]
#[non_exhaustive]
pub struct PoolMembership {
    /// The pool's name.
    #[iac(parent, identity)]
    pub pool: String,
    /// `vm/VMID` for a VM or a container, or `storage/NAME`.
    #[iac(parent, identity)]
    pub member: String,
}

impl PoolMembership {
    /// Puts the VM or container `vm_id` in `pool`.
    pub fn guest(
        pool: impl IntoValue<String>,
        vm_id: impl IntoValue<u32>,
    ) -> PoolMembershipBuilder {
        Self::builder().pool(pool).member(vm_id.into_value().map(|id| format!("vm/{id}")))
    }

    /// Puts the datastore `name` in `pool`.
    pub fn datastore(
        pool: impl IntoValue<String>,
        name: impl IntoValue<String>,
    ) -> PoolMembershipBuilder {
        Self::builder().pool(pool).member(name.into_value().map(|name| format!("storage/{name}")))
    }

    async fn send(&self, client: &Client, leaves: bool) -> api::Result<()> {
        let params = match self.member.split_once('/').unwrap_or_default() {
            ("vm", vmid) => {
                Params::new().with("vms", vmid).with_some("allow-move", (!leaves).then_some(true))
            }
            (_, name) => Params::new().with("storage", name),
        };
        let params = params.with("poolid", &self.pool).with_some("delete", leaves.then_some(true));
        client.put(&["pools"], &params).await.map(drop)
    }
}

resource!(
    PoolMembership,
    "proxmox_virtual_environment_pool_membership",
    aliases: ["proxmox_pool_membership"],
    import: ["POOL/vm/VMID", "POOL/storage/NAME"]
);

#[async_trait]
impl Entry for PoolMembership {
    const WHAT: &'static str = "pool membership";

    fn id(&self) -> String {
        format!("{}/{}", self.pool, self.member)
    }

    fn options(&self) -> Params {
        Params::new()
    }

    fn review(planned: &PoolMembershipPlan, review: &mut Review<'_, Self>) {
        let advice = "Write \"vm/100\" or \"storage/local\".";
        rules::name(
            review,
            (Self::MEMBER, &planned.member),
            is_member,
            ("a pool's member", advice),
        );
        if let Some(vmid) = planned.member.known().and_then(|member| guest_id(member)) {
            review.claim(Self::MEMBER, format!("the pool of guest {vmid}"));
        }
    }

    async fn check(
        planned: &PoolMembershipPlan,
        review: &mut Review<'_, Self>,
        api: &Connection,
    ) -> Result<()> {
        let (Known(pool), Known(member), None) = (&planned.pool, &planned.member, review.prior())
        else {
            return Ok(());
        };
        report(review, Self::POOL, require::<Pool>(api, pool).await);
        let exists = match guest_id(member) {
            Some(vmid) => require_guest(api, vmid).await.map(drop),
            None => require_storage(api, member.trim_start_matches("storage/")).await,
        };
        report(review, Self::MEMBER, exists);
        if let Some(vmid) = guest_id(member)
            && let Some(other) = api.facts.guest(vmid).await?.and_then(|guest| guest.pool)
            && other != *pool
        {
            review.warn(Self::MEMBER, format!("this takes guest {vmid} out of the pool {other:?}"));
        }
        announce(review, api, Self::MEMBER, Some(format!("{pool}/{member}"))).await
    }

    async fn fetch(id: &str, client: &Client) -> Result<Option<Self>> {
        let split = id.rmatch_indices('/').nth(1).map(|(at, _)| (&id[..at], &id[at + 1..]));
        let Some((pool, member)) = split.filter(|(_, member)| is_member(member)) else {
            return Err(format!("{id:?} does not name a pool and a member").into());
        };
        let found = client.pools().get(pool).await?;
        let is_there = found.is_some_and(|found| members(&found).any(|it| it == member));
        Ok(is_there.then(|| Self { pool: pool.to_owned(), member: member.to_owned() }))
    }

    /// Only datastores, since a guest is discovered with its pool.
    async fn names(client: &Client) -> Result<Vec<String>> {
        let mut ids = Vec::new();
        for name in client.pool_names().await? {
            let datastores =
                client.pools().get(&name).await?.into_iter().flat_map(|it| it.datastores);
            ids.extend(datastores.map(|datastore| format!("{name}/storage/{datastore}")));
        }
        Ok(ids)
    }

    async fn add(&self, client: &Client) -> api::Result<Self> {
        self.send(client, false).await.map(|()| self.clone())
    }

    async fn change(&self, _: &Self, _: &Client, _: &Operation) -> api::Result<()> {
        Ok(())
    }

    async fn remove(&self, client: &Client) -> api::Result<()> {
        match self.send(client, true).await {
            Err(error) if error.message().contains("is not a pool member") => Ok(()),
            outcome => outcome,
        }
    }
}

fn guest_id(member: &str) -> Option<u32> {
    member.strip_prefix("vm/")?.parse().ok().filter(|vmid| member == format!("vm/{vmid}"))
}

fn is_member(member: &str) -> bool {
    guest_id(member).is_some() || member.strip_prefix("storage/").is_some_and(is_lettered_name)
}

fn members(pool: &PoolInfo) -> impl Iterator<Item = String> {
    let guests = pool.guests.iter().map(|vmid| format!("vm/{vmid}"));
    guests.chain(pool.datastores.iter().map(|name| format!("storage/{name}")))
}

/// Whether any node has the datastore. One that is offline might.
async fn require_storage(api: &Connection, name: &str) -> Result<()> {
    let mut names = std::collections::BTreeSet::new();
    for node in api.facts.nodes().await?.iter() {
        if !node.online {
            return Ok(());
        }
        names.extend(api.facts.storages(&node.name).await?.iter().map(|it| it.name.clone()));
        if names.contains(name) {
            return Ok(());
        }
    }
    Err(Error::new(format!("the cluster has no datastore {name:?}"))
        .with_detail(choices(name, names.iter().map(String::as_str))))
}
