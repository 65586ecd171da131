//! `proxmox_virtual_environment_user_token`.

use iac_core::Planned::Known;
use iac_core::backend::{Operation, Recovery, Review, Schema, TerraformEntry, async_trait};
use iac_core::{Context, Result, Secret};

use super::entry::{Entry, filled, resource, send_difference};
use super::own_rights;
use super::principal::{USER_ID, is_user_id, split_id};
use super::rules::{self, announce, is_lettered_name, report, require};
use super::user::refuse_lockout;
use crate::api::{self, Client, Params};
use crate::resources::omit;
use crate::{Connection, Expiry, User};

/// An API token of a [`User`].
///
/// Proxmox reveals its secret once, so state has to hold that: encrypt the state, or call
/// `store_secrets_in_clear`. To get a new secret, replace the token.
#[derive(Clone, Debug, Schema)]
#[non_exhaustive]
pub struct ApiToken {
    /// Its user, such as `ci@pve`.
    #[iac(parent, identity)]
    pub user: String,
    /// Its name among that user's tokens.
    #[iac(replace, identity)]
    pub name: String,
    /// Whether it has only what its own [`Acl`](crate::Acl)s give it, as by default, and not all of
    /// its user's permissions.
    pub privilege_separation: Option<bool>,
    /// When it stops working. By default, when its user does.
    pub expires: Option<Expiry>,
    /// Its comment.
    pub comment: Option<String>,
    /// `user@realm!name`, by which an [`Acl`](crate::Acl) names it.
    #[iac(output)]
    pub id: String,
    /// `user@realm!name=secret`, as a client takes it. An imported token has none.
    #[iac(output, kept)]
    pub value: Option<Secret>,
}

resource!(
    ApiToken,
    "proxmox_virtual_environment_user_token",
    aliases: ["proxmox_user_token"],
    import: ["USER@REALM!NAME"]
);

#[async_trait]
impl Entry for ApiToken {
    const WHAT: &'static str = "API token";

    fn id(&self) -> String {
        format!("{}!{}", self.user, self.name)
    }

    fn is_well_formed(id: &str) -> bool {
        split_id(id).is_some()
    }

    fn options(&self) -> Params {
        Params::new()
            .with("privsep", self.privilege_separation.unwrap_or(true))
            .with("expire", Expiry::to_option(self.expires))
            .with_some("comment", filled(&self.comment))
    }

    fn review(planned: &ApiTokenPlan, review: &mut Review<'_, Self>) {
        let advice = "Use two or more letters, digits, `.`, `-` and `_`, and start with a letter.";
        rules::name(review, (Self::NAME, &planned.name), is_lettered_name, ("a token", advice));
        rules::name(review, (Self::USER, &planned.user), is_user_id, USER_ID);
        rules::remark(review, Self::COMMENT, &planned.comment, usize::MAX);
        if let Some(id) = planned_id(planned) {
            review.set(Self::ID, id);
        }
    }

    async fn check(
        planned: &ApiTokenPlan,
        review: &mut Review<'_, Self>,
        api: &Connection,
    ) -> Result<()> {
        if let (Known(user), None) = (&planned.user, review.prior()) {
            report(review, Self::USER, require::<User>(api, user).await);
        }
        if review.prior().is_some_and(|prior| api.client().user() == Some(&prior.id)) {
            own_rights::refuse_expiry(review, Self::EXPIRES, planned.expires);
        }
        announce(review, api, Self::NAME, planned_id(planned)).await
    }

    async fn check_delete(&self, api: &Connection) -> Result<Vec<String>> {
        refuse_lockout(api.client().user() == Some(&self.id()), &self.id())
    }

    async fn fetch(id: &str, client: &Client) -> Result<Option<Self>> {
        // What follows an `=` would be the secret, which no message may quote.
        let parts = split_id(id).context("the id does not name a user and one of its tokens");
        let (user, name) = parts?;
        let found = unless_user_is_gone(client, user, client.tokens(user).get(name).await).await?;
        Ok(found.map(|token| Self {
            user: user.to_owned(),
            name: token.name,
            privilege_separation: Some(token.privilege_separation),
            expires: token.expires.map(Expiry::at),
            comment: token.comment,
            id: id.to_owned(),
            value: None,
        }))
    }

    async fn names(client: &Client) -> Result<Vec<String>> {
        let mut ids = Vec::new();
        for user in client.users().list().await? {
            let tokens = match client.tokens(&user.id).list().await {
                Err(error) if error.is_permission_denied() => continue,
                tokens => tokens?,
            };
            ids.extend(tokens.iter().map(|token| format!("{}!{}", user.id, token.name)));
        }
        Ok(ids)
    }

    fn omit_defaults(&mut self) {
        omit(&mut self.privilege_separation, true);
    }

    async fn add(&self, client: &Client) -> api::Result<Self> {
        let value = client.create_token(&self.user, &self.name, &self.options()).await?;
        Ok(Self { id: self.id(), value: Some(value), ..self.clone() })
    }

    async fn change(&self, prior: &Self, client: &Client, _: &Operation) -> api::Result<()> {
        send_difference(client.tokens(&self.user), &self.name, (prior, self), &[]).await
    }

    async fn remove(&self, client: &Client) -> api::Result<()> {
        let outcome = client.tokens(&self.user).delete(&self.name).await;
        unless_user_is_gone(client, &self.user, outcome).await
    }

    fn completed(self, known: &Self) -> Self {
        Self { value: known.value.clone(), ..self }
    }

    fn adopted(self, entry: TerraformEntry<'_>) -> Self {
        Self { value: entry.optional("value").map(Secret::from), ..self }
    }

    /// The secret went with the reply, so nobody can ever use this token.
    fn rediscovered(self) -> Recovery<Self> {
        Recovery::Broken(self)
    }
}

/// Proxmox denies any call on the tokens of a user that does not exist.
async fn unless_user_is_gone<T: Default>(
    client: &Client,
    user: &str,
    outcome: api::Result<T>,
) -> api::Result<T> {
    let is_denied = outcome.as_ref().is_err_and(api::Error::is_permission_denied);
    if is_denied && matches!(client.users().get(user).await, Ok(None)) {
        Ok(T::default())
    } else {
        outcome
    }
}

fn planned_id(planned: &ApiTokenPlan) -> Option<String> {
    Some(format!("{}!{}", planned.user.known()?, planned.name.known()?))
}
