//! Changes made behind a client's back.

mod content;
mod deployments;

use std::time::Duration;

use serde_json::Value;

use super::model::project::ProjectChange;
use super::{Quirk, Role, Tenant};
use crate::Error;
use crate::server::secret;

/// The server, the user and projects.
impl Tenant {
    /// Turns a quirk on or off, as an upgrade might.
    pub fn set_quirk(&self, quirk: Quirk, on: bool) {
        let quirks = &mut self.state().config.quirks;
        quirks.remove(&quirk);
        quirks.extend(on.then_some(quirk));
    }

    /// Moves the tenant's clock forward, for tokens, tasks, addresses and leases alike.
    pub fn advance_clock(&self, by: Duration) {
        let clock = &mut self.state().clock;
        clock.ahead = clock.ahead.saturating_add(by);
    }

    /// Ends every access token. The refresh token stays valid.
    pub fn expire_sessions(&self) {
        self.state().access.access_tokens.clear();
    }

    /// Replaces the refresh token, so that a client with the old one cannot log in again.
    pub fn revoke_refresh_token(&self) {
        self.state().access.refresh_token = secret();
    }

    /// Replaces the user's roles, at once for every token.
    pub fn set_roles(&self, roles: impl IntoIterator<Item = Role>) {
        self.state().config.roles = roles.into_iter().collect();
    }

    /// Creates a project of which the user is a member, and returns its id.
    pub fn create_project(&self, name: &str) -> Result<String, Error> {
        Ok(self.state().create_project_for_user(name)?)
    }

    /// Changes a project as a `PATCH` with this body would: `json!({"members": []})`.
    pub fn edit_project(&self, project: &str, change: Value) -> Result<(), Error> {
        let mut state = self.state();
        let id = state.projects.resolve(project)?;
        Ok(state.update_project(&id, ProjectChange::from_json(change)?)?)
    }

    /// Deletes a project that is not in use.
    pub fn delete_project(&self, project: &str) -> Result<(), Error> {
        let mut state = self.state();
        let id = state.projects.resolve(project)?;
        Ok(state.delete_project(&id)?)
    }
}
