//! `proxmox_virtual_environment_user`.

use iac_core::Planned::Known;
use iac_core::backend::{Operation, Review, Schema, TerraformEntry, async_trait};
use iac_core::text::choices;
use iac_core::{Error, Result, Secret};

use super::entry::{Entry, filled, joined, resource, send_difference};
use super::own_rights;
use super::principal::{USER_ID, is_user_id};
use super::rules::{self, added, announce, report, require};
use crate::api::{self, Client, Params};
use crate::resources::omit;
use crate::{Connection, Expiry, Group};

pub(super) const ROOT: &str = "root@pam";

/// A user.
#[derive(Clone, Debug, Schema)]
#[non_exhaustive]
pub struct User {
    /// Its name and realm, such as `ana@pve`.
    #[iac(replace, identity)]
    pub id: String,
    /// Its password, of 8 to 64 characters. Changing it takes the `root@pam` login, and a change
    /// made in Proxmox cannot be seen.
    #[iac(write_only)]
    pub password: Option<Secret>,
    /// The names of all its groups.
    #[iac(unordered)]
    pub groups: Option<Vec<String>>,
    /// Whether it may log in, as it may by default.
    pub enabled: Option<bool>,
    /// When it stops working. By default, never.
    pub expires: Option<Expiry>,
    /// Its first name.
    pub first_name: Option<String>,
    /// Its last name.
    pub last_name: Option<String>,
    /// Its mail address.
    pub email: Option<String>,
    /// Its comment.
    pub comment: Option<String>,
}

resource!(User, "proxmox_virtual_environment_user", aliases: [], import: ["NAME@REALM"]);

#[async_trait]
impl Entry for User {
    const WHAT: &'static str = "user";

    fn id(&self) -> String {
        self.id.clone()
    }

    fn is_well_formed(id: &str) -> bool {
        is_user_id(id)
    }

    fn options(&self) -> Params {
        Params::new()
            .with("enable", self.enabled.unwrap_or(true))
            .with("expire", Expiry::to_option(self.expires))
            .with_some("groups", joined(self.groups.iter().flatten()))
            .with_some("firstname", filled(&self.first_name))
            .with_some("lastname", filled(&self.last_name))
            .with_some("email", filled(&self.email))
            .with_some("comment", filled(&self.comment))
    }

    fn review(planned: &UserPlan, review: &mut Review<'_, Self>) {
        rules::name(review, (Self::ID, &planned.id), is_user_id, USER_ID);
        rules::remark(review, Self::FIRST_NAME, &planned.first_name, 1024);
        rules::remark(review, Self::LAST_NAME, &planned.last_name, 1024);
        rules::remark(review, Self::COMMENT, &planned.comment, 2048);
        if let Some(email) = planned.email.known().filter(|it| !it.is_empty() && !is_email(it)) {
            review.error(Self::EMAIL, format!("{email:?} is not a mail address"));
        }
        for group in added(&planned.groups, None).into_iter().filter(|it| !rules::is_plain_name(it))
        {
            review.error(Self::GROUPS, format!("{group:?} cannot name a group"));
        }
        if planned
            .password
            .known()
            .is_some_and(|it| !(8..=64).contains(&it.expose().chars().count()))
        {
            review.error(Self::PASSWORD, "a password has 8 to 64 characters");
        }
        if planned.password.is_unset() {
            review.note(Self::PASSWORD, "the user keeps the password that it has");
        }
    }

    async fn check(
        planned: &UserPlan,
        review: &mut Review<'_, Self>,
        api: &Connection,
    ) -> Result<()> {
        let (client, prior) = (api.client(), review.prior());
        for group in added(&planned.groups, prior.and_then(|user| user.groups.as_ref())) {
            report(review, Self::GROUPS, require::<Group>(api, group).await);
        }
        let changes_password =
            review.changes().iter().any(|change| change.path().is(Self::PASSWORD));
        if changes_password && !planned.password.is_unset() && !client.is_root() {
            let error = Error::new("changing a password takes the root@pam login").with_detail(
                "Proxmox lets no API token do it. Log in with root's password, or change it in \
                 Proxmox and ignore changes to this field.",
            );
            review.error(Self::PASSWORD, error);
        }
        let Known(id) = &planned.id else { return Ok(()) };
        if planned.enabled == Known(false) && is_logged_in_as(client, id) {
            review
                .error(Self::ENABLED, format!("this run acts as {id}, and would lock itself out"));
        }
        if let Some(prior) = prior.filter(|_| is_logged_in_as(client, id)) {
            own_rights::refuse_expiry(review, Self::EXPIRES, planned.expires);
            let is_changed = review.changes().iter().any(|it| it.path().is_within(Self::GROUPS));
            let kept = planned.groups.known().cloned().unwrap_or_default();
            let left: Vec<_> = prior
                .groups
                .iter()
                .flatten()
                .filter(|it| is_changed && !kept.contains(it))
                .collect();
            if !left.is_empty() {
                let warning = own_rights::warning(client, |it| left.contains(&&it.principal)).await;
                warning.into_iter().for_each(|warning| review.warn(Self::GROUPS, warning));
            }
        }
        if let (None, Some((_, realm))) = (prior, id.rsplit_once('@')) {
            let realms = client.realms().await?;
            if !realms.iter().any(|known| known == realm) {
                let error = Error::new(format!("the cluster has no realm {realm:?}"))
                    .with_detail(choices(realm, realms.iter().map(String::as_str)));
                review.error(Self::ID, error);
            }
        }
        announce(review, api, Self::ID, Some(id)).await
    }

    async fn check_delete(&self, api: &Connection) -> Result<Vec<String>> {
        if self.id == ROOT {
            return Err(Error::new("root@pam cannot be deleted").with_detail("Use `forget`."));
        }
        refuse_lockout(is_logged_in_as(api.client(), &self.id), &self.id)
    }

    async fn fetch(id: &str, client: &Client) -> Result<Option<Self>> {
        Ok(client.users().get(id).await?.map(|user| Self {
            id: user.id,
            password: None,
            groups: Some(user.groups),
            enabled: Some(user.enabled),
            expires: user.expires.map(Expiry::at),
            first_name: user.first_name,
            last_name: user.last_name,
            email: user.email,
            comment: user.comment,
        }))
    }

    async fn names(client: &Client) -> Result<Vec<String>> {
        Ok(client.users().list().await?.into_iter().map(|user| user.id).collect())
    }

    fn is_built_in(id: &str) -> bool {
        id == ROOT
    }

    fn omit_defaults(&mut self) {
        omit(&mut self.enabled, true);
        omit(&mut self.groups, Vec::new());
    }

    async fn add(&self, client: &Client) -> api::Result<Self> {
        let options = self.options().with_some("password", self.password.as_ref());
        client.users().create(&self.id, &options).await.map(|()| self.clone())
    }

    async fn change(&self, prior: &Self, client: &Client, op: &Operation) -> api::Result<()> {
        send_difference(client.users(), &self.id, (prior, self), &[]).await?;
        match &self.password {
            Some(password) if op.changes().iter().any(|it| it.path().is(Self::PASSWORD)) => {
                client.set_password(&self.id, password).await
            }
            _ => Ok(()),
        }
    }

    async fn remove(&self, client: &Client) -> api::Result<()> {
        client.users().delete(&self.id).await
    }

    fn completed(self, known: &Self) -> Self {
        Self { password: known.password.clone(), ..self }
    }

    fn adopted(self, entry: TerraformEntry<'_>) -> Self {
        Self { password: entry.optional("password").map(Secret::from), ..self }
    }
}

pub(super) fn is_email(text: &str) -> bool {
    let is_made_of = |part: &str, extra: &str| {
        part.split('.').all(|word| {
            !word.is_empty() && word.chars().all(|c| c.is_ascii_alphanumeric() || extra.contains(c))
        })
    };
    text.len() <= 254
        && text
            .split_once('@')
            .is_some_and(|(name, host)| is_made_of(name, "_+-~") && is_made_of(host, "-"))
}

/// Whether the client acts as the user `id`, or with one of its tokens.
fn is_logged_in_as(client: &Client, id: &str) -> bool {
    let rest = client.user().and_then(|caller| caller.strip_prefix(id));
    rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('!'))
}

pub(super) fn refuse_lockout(is_own: bool, id: &str) -> Result<Vec<String>> {
    if !is_own {
        return Ok(Vec::new());
    }
    Err(Error::new(format!("this run acts as {id}, and would lock itself out"))
        .with_detail("Run it with other credentials."))
}
