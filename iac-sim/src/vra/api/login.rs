//! Telling the products apart, and the ways to log in.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde::Deserialize;
use serde_json::json;

use super::route::{Call, Reply, Route, ok, reply, route};
use crate::server::secret;
use crate::vra::Quirk;
use crate::vra::model::State;
use crate::vra::model::access::Needs::Nothing;
use crate::vra::model::access::{DOMAIN, USER};
use crate::vra::wire::error::{ApiError, Result, bad_request, given};
use crate::vra::wire::query::Query;

pub const IAAS_ROUTES: &[Route] = &[route("POST", "login", Nothing, iaas_login)];

pub const ROUTES: &[Route] = &[
    route("GET", "automation/config.json", Nothing, product),
    route("POST", "csp/gateway/am/api/login", Nothing, password_login),
    route("POST", "tm/oauth/tenant/{}/token", Nothing, oauth_login),
    route("POST", "oauth/tenant/{}/token", Nothing, oauth_login),
];

pub(super) fn no_such_page() -> ApiError {
    ApiError::new(404, "<html><body><h1>404 Not Found</h1></body></html>")
}

fn product(_: &Call, state: &mut State) -> Result<Reply> {
    match state.config.organization {
        Some(_) => {
            ok(json!({"applicationVersion": STANDARD.encode("VCF Automation 9.0.0.0.24701403")}))
        }
        None if state.has(Quirk::ConfigWithoutVersion) => ok(json!({"deployment": "onprem"})),
        None => Err(no_such_page()),
    }
}

fn takes_vra8_login(state: &State) -> bool {
    state.config.organization.is_none() || state.has(Quirk::UpgradedOrganization)
}

fn iaas_login(call: &Call, state: &mut State) -> Result<Reply> {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Login {
        refresh_token: String,
    }
    let login: Login = call.body()?;
    if !takes_vra8_login(state) || login.refresh_token != state.access.refresh_token {
        return Err(bad_request("Invalid refresh token"));
    }
    ok(json!({"tokenType": "Bearer", "token": state.issue_access_token()}))
}

fn password_login(call: &Call, state: &mut State) -> Result<Reply> {
    #[derive(Deserialize)]
    struct Login {
        username: String,
        password: String,
        domain: Option<String>,
    }
    if !takes_vra8_login(state) {
        return Err(no_such_page());
    }
    let Login { username, password, domain } = call.body()?;
    if username != USER
        || password != state.access.password
        || given(domain).is_some_and(|it| it != DOMAIN)
    {
        return Err(bad_request("Invalid username or password"));
    }
    match call.query.get("access_token") {
        Some(_) => ok(json!({"refresh_token": state.access.refresh_token})),
        // A token that no service accepts.
        None => ok(json!({"cspAuthToken": secret()})),
    }
}

fn oauth_login(call: &Call, state: &mut State) -> Result<Reply> {
    let hidden = state.has(Quirk::TokenPathNeedsTm) && !call.request.path.starts_with("/tm/");
    let organization =
        state.config.organization.as_ref().filter(|_| !hidden).ok_or_else(no_such_page)?;
    call.require_content_type("application/x-www-form-urlencoded")?;
    let form = Query::parse(&call.request.body);
    let refuse = |error, why| reply(400, json!({"error": error, "error_description": why}));
    if form.get("grant_type") != Some("refresh_token") {
        return refuse("unsupported_grant_type", "The grant type must be refresh_token");
    }
    if !organization.eq_ignore_ascii_case(call.id())
        || form.get("refresh_token") != Some(&state.access.refresh_token)
        || state.has(Quirk::UpgradedOrganization)
    {
        return refuse("invalid_grant", "Invalid refresh token");
    }
    let mut tokens = json!({
        "access_token": state.issue_access_token(),
        "token_type": "Bearer",
        "expires_in": state.token_lifetime().as_secs(),
    });
    if state.has(Quirk::RotatingRefreshToken) {
        state.access.refresh_token = secret();
        tokens["refresh_token"] = state.access.refresh_token.clone().into();
    }
    ok(tokens)
}
