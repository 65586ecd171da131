//! `proxmox_virtual_environment_acl`.

use iac_core::Planned::Known;
use iac_core::backend::{Operation, Review, Schema, async_trait};
use iac_core::text::choices;
use iac_core::{Error, Result};

use super::entry::{Entry, resource};
use super::own_rights;
use super::principal::{is_user_id, split_id};
use super::rules::{self, PLAIN_NAME, announce, is_plain_name, report, require};
use super::user::ROOT;
use crate::api::admin::AclEntry;
use crate::api::{self, Client, Params};
use crate::resources::omit;
use crate::{ApiToken, Connection, Group, Role, User};

/// The first part of a path, and how many may follow.
const TREES: [(&str, usize); 7] = [
    ("access", 2),
    ("mapping", 2),
    ("nodes", 1),
    ("pool", 3),
    ("sdn", 4),
    ("storage", 1),
    ("vms", 1),
];

/// A role that a user, a group or an API token has on a path. Other entries there are left alone.
#[derive(Clone, Debug, Schema)]
#[non_exhaustive]
pub struct Acl {
    /// The path, such as `/`, `/vms/100`, `/pool/web` or `/storage/local`.
    #[iac(parent, identity)]
    pub path: String,
    /// Who has the role: a `group`, a `user@realm` or a `user@realm!token`.
    #[iac(parent, identity)]
    pub principal: String,
    /// The name of a [`Role`], or of a built-in one such as `PVEAuditor`.
    #[iac(parent, identity)]
    pub role: String,
    /// Whether it also holds below the path, as it does by default.
    pub propagate: Option<bool>,
}

resource!(
    Acl,
    "proxmox_virtual_environment_acl",
    aliases: ["proxmox_acl"],
    import: ["PATH?GROUP?ROLE", "PATH?USER@REALM?ROLE", "PATH?USER@REALM!TOKEN?ROLE"]
);

#[async_trait]
impl Entry for Acl {
    const WHAT: &'static str = "permission";

    fn id(&self) -> String {
        format!("{}?{}?{}", self.path, self.principal, self.role)
    }

    fn options(&self) -> Params {
        Params::new().with("propagate", self.propagate.unwrap_or(true))
    }

    fn review(planned: &AclPlan, review: &mut Review<'_, Self>) {
        if let Known(path) = &planned.path
            && let Some(path) = report(review, Self::PATH, normal_path(path))
        {
            review.set(Self::PATH, path);
        }
        rules::name(review, (Self::ROLE, &planned.role), is_plain_name, ("a role", PLAIN_NAME));
        let Known(principal) = &planned.principal else { return };
        if principal == ROOT {
            review.error(Self::PRINCIPAL, "root@pam may do everything, and has no entries");
        } else if !(is_plain_name(principal)
            || is_user_id(principal)
            || split_id(principal).is_some())
        {
            // It may be a token with its secret.
            let shown = principal.split('=').next().unwrap_or_default();
            let error = Error::new(format!("{shown:?} does not name a group, a user or a token"))
                .with_detail("Write \"ops\", \"ana@pve\" or \"ci@pve!deploy\", without a secret.");
            review.error(Self::PRINCIPAL, error);
        }
    }

    async fn check(
        planned: &AclPlan,
        review: &mut Review<'_, Self>,
        api: &Connection,
    ) -> Result<()> {
        let (Known(principal), Known(role), None) =
            (&planned.principal, &planned.role, review.prior())
        else {
            return Ok(());
        };
        let exists = match split_id(principal) {
            Some(_) => require::<ApiToken>(api, principal).await,
            None if is_user_id(principal) => require::<User>(api, principal).await,
            None => require::<Group>(api, principal).await,
        };
        report(review, Self::PRINCIPAL, exists);
        report(review, Self::ROLE, require::<Role>(api, role).await);
        let id = planned.path.known().map(|path| format!("{path}?{principal}?{role}"));
        announce(review, api, Self::PATH, id).await
    }

    async fn check_delete(&self, api: &Connection) -> Result<Vec<String>> {
        let is_this = |it: &AclEntry| {
            (&it.path, &it.principal, &it.role) == (&self.path, &self.principal, &self.role)
        };
        Ok(Vec::from_iter(own_rights::warning(api.client(), is_this).await))
    }

    async fn fetch(id: &str, client: &Client) -> Result<Option<Self>> {
        let parts =
            id.split_once('?').and_then(|(path, rest)| Some((path, rest.rsplit_once('?')?)));
        let Some((path, (principal, role))) = parts else {
            return Err(format!("{id:?} does not name a path, a principal and a role").into());
        };
        let path = normal_path(path)?;
        let mut here = client.acl().await?;
        here.retain(|entry| entry.path == path);
        if here.is_empty() {
            require_sight(client, &path).await?;
        }
        let found = here.into_iter().find(|it| it.principal == principal && it.role == role);
        Ok(found.map(|entry| Self {
            path: entry.path,
            principal: entry.principal,
            role: entry.role,
            propagate: Some(entry.propagate),
        }))
    }

    async fn names(client: &Client) -> Result<Vec<String>> {
        let entries = client.acl().await?.into_iter();
        let mut ids: Vec<_> =
            entries.map(|it| format!("{}?{}?{}", it.path, it.principal, it.role)).collect();
        ids.sort();
        Ok(ids)
    }

    fn omit_defaults(&mut self) {
        omit(&mut self.propagate, true);
    }

    async fn add(&self, client: &Client) -> api::Result<Self> {
        let propagate = self.propagate.unwrap_or(true);
        client
            .grant(&self.path, &self.principal, &self.role, propagate)
            .await
            .map(|()| self.clone())
    }

    async fn change(&self, _: &Self, client: &Client, _: &Operation) -> api::Result<()> {
        self.add(client).await.map(drop)
    }

    async fn remove(&self, client: &Client) -> api::Result<()> {
        // The entry has gone with its role or its principal.
        let is_moot =
            |text: &str| ["' does not exist", "no such "].iter().any(|it| text.contains(it));
        match client.revoke(&self.path, &self.principal, &self.role).await {
            Err(error) if error.status() == Some(500) && is_moot(error.message()) => Ok(()),
            outcome => outcome,
        }
    }
}

/// The listing leaves out, without a word, the paths whose entries the caller may not see.
async fn require_sight(client: &Client, path: &str) -> Result<()> {
    let substitute = match path.split('/').collect::<Vec<_>>()[..] {
        [_, "vms", _] => "VM.Allocate",
        [_, "storage", _] => "Datastore.Allocate",
        [_, "pool", _, ..] => "Pool.Allocate",
        _ => "Permissions.Modify",
    };
    let held = client.privileges(path).await?;
    if held.iter().any(|it| it == "Permissions.Modify" || it == substitute)
        || client.privileges("/access").await?.iter().any(|it| it == "Sys.Audit")
    {
        return Ok(());
    }
    Err(Error::new(format!("you may not see the permissions on {path}"))
        .with_detail("That takes Permissions.Modify there, or Sys.Audit on /access."))
}

/// The path as Proxmox keeps it.
fn normal_path(path: &str) -> Result<String> {
    let parts: Vec<&str> = path.split('/').filter(|part| !part.is_empty()).collect();
    let refuse = |advice: String| {
        Err(Error::new(format!("{path:?} is not a path that takes permissions"))
            .with_detail(advice))
    };
    let Some((tree, below)) = parts.split_first() else {
        return if path.is_empty() {
            refuse("For everything, write \"/\".".into())
        } else {
            Ok("/".into())
        };
    };
    let Some((_, depth)) = TREES.iter().find(|(name, _)| name == tree) else {
        return refuse(choices(tree, TREES.map(|(name, _)| name)));
    };
    let is_known = match (*tree, below.first()) {
        ("vms", Some(id)) => id.parse::<u32>().is_ok_and(|it| it >= 100 && it.to_string() == *id),
        ("access", Some(kind)) => ["groups", "realm"].contains(kind),
        _ => true,
    };
    if !is_known || below.len() > *depth || !below.iter().all(|part| is_plain_name(part)) {
        return refuse("Write one like \"/vms/100\", \"/pool/web\" or \"/access/groups\".".into());
    }
    Ok(format!("/{}", parts.join("/")))
}
