//! What the server says of itself and of the user.

use serde_json::json;

use super::login::no_such_page;
use super::route::{Call, Reply, Route, ok, route};
use crate::vra::Role;
use crate::vra::model::State;
use crate::vra::model::access::Needs::{Login, Nothing};
use crate::vra::model::access::{DOMAIN, USER};
use crate::vra::wire::error::Result;

pub const IAAS_ROUTES: &[Route] = &[route("GET", "about", Nothing, about)];

pub const ROUTES: &[Route] = &[
    route("GET", "csp/gateway/am/api/loggedin/user", Login, user),
    route("GET", "csp/gateway/am/api/loggedin/user/orgs/{uuid}/service-roles", Login, roles),
];

fn about(_: &Call, _: &mut State) -> Result<Reply> {
    let supported = ["2021-07-15", "2019-01-15"]
        .map(|version| json!({"apiVersion": version, "documentationLink": "/iaas/api/swagger"}));
    ok(json!({"latestApiVersion": "2021-07-15", "supportedApis": supported}))
}

fn require_vra8(state: &State) -> Result<()> {
    if state.config.organization.is_some() { Err(no_such_page()) } else { Ok(()) }
}

fn user(_: &Call, state: &mut State) -> Result<Reply> {
    require_vra8(state)?;
    ok(json!({"username": USER, "acct": USER, "domain": DOMAIN}))
}

fn roles(_: &Call, state: &mut State) -> Result<Reply> {
    require_vra8(state)?;
    let services = state.config.roles.iter().map(|role| {
        let name = match role {
            Role::AssemblerAdministrator => "automationservice:cloud_admin",
            Role::AssemblerUser => "automationservice:user",
            Role::BrokerAdministrator => "catalog:admin",
            Role::BrokerUser => "catalog:user",
        };
        json!({"serviceRoleNames": [name]})
    });
    ok(json!({"serviceRoles": Vec::from_iter(services)}))
}
