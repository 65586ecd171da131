//! The user's credentials, and what the user may reach.

use std::collections::BTreeMap;
use std::time::Duration;

use super::State;
use crate::server::secret;
use crate::vra::wire::error::{ApiError, Result};
use crate::vra::wire::stamp::Stamp;
use crate::vra::{Quirk, Role};

pub const USER: &str = "iac";
pub const DOMAIN: &str = "System Domain";
/// Who is said to have made the changes that come from the library.
pub const ADMINISTRATOR: &str = "admin";

pub struct Access {
    pub password: String,
    pub refresh_token: String,
    /// Each with its expiry.
    pub access_tokens: BTreeMap<String, Stamp>,
}

impl Access {
    pub fn new() -> Self {
        Self { password: secret(), refresh_token: secret(), access_tokens: BTreeMap::new() }
    }
}

/// What an endpoint asks of its caller.
#[derive(Clone, Copy, PartialEq)]
pub enum Needs {
    Nothing,
    Login,
    AnyRole,
    Assembler,
    AssemblerAdministrator,
    BlueprintReader,
    Broker,
    BrokerAdministrator,
}

impl State {
    pub fn token_lifetime(&self) -> Duration {
        let hours = if self.config.organization.is_some() { 1 } else { 8 };
        self.config.token_lifetime.unwrap_or(Duration::from_secs(hours * 3600))
    }

    pub fn issue_access_token(&mut self) -> String {
        let (token, expiry) = (secret(), self.clock.now.plus(self.token_lifetime()));
        self.access.access_tokens.insert(token.clone(), expiry);
        token
    }

    pub fn authorize(&self, authorization: Option<&str>, needs: Needs) -> Result<()> {
        let token = authorization.and_then(|header| header.split_once(' '));
        let token = token.filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer"));
        let expiry = token.and_then(|(_, token)| self.access.access_tokens.get(token));
        if needs != Needs::Nothing && expiry.is_none_or(|&expiry| expiry <= self.clock.now) {
            return Err(ApiError::new(401, ""));
        }
        if self.meets(needs) { Ok(()) } else { Err(ApiError::forbidden()) }
    }

    fn meets(&self, needs: Needs) -> bool {
        let is = |role| self.config.roles.contains(&role);
        let assembler = is(Role::AssemblerAdministrator) || is(Role::AssemblerUser);
        let broker = is(Role::BrokerAdministrator) || is(Role::BrokerUser);
        match needs {
            Needs::Nothing | Needs::Login => true,
            Needs::AnyRole => assembler || broker,
            Needs::Assembler => assembler,
            Needs::AssemblerAdministrator => is(Role::AssemblerAdministrator),
            Needs::BlueprintReader => {
                assembler || (broker && self.has(Quirk::BrokerUserReadsBlueprints))
            }
            Needs::Broker => broker,
            Needs::BrokerAdministrator => {
                is(Role::BrokerAdministrator) || (broker && self.has(Quirk::BrokerUserAdministers))
            }
        }
    }

    pub fn can_use(&self, project_id: &str) -> bool {
        let administers = [Role::AssemblerAdministrator, Role::BrokerAdministrator];
        administers.iter().any(|role| self.config.roles.contains(role))
            || self.has(Quirk::MembershipNotNeeded)
            || self.projects.get(project_id).is_ok_and(|project| project.has_member(USER))
    }

    pub fn require_project(&self, project_id: &str) -> Result<()> {
        self.projects.get(project_id).map_err(ApiError::in_body)?;
        if self.can_use(project_id) { Ok(()) } else { Err(ApiError::forbidden()) }
    }
}
