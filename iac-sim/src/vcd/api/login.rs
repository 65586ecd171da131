//! Versions, logins and sessions.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::{Value, json};

use super::{Call, Reply};
use crate::server::Response;
use crate::vcd::model::access::USER;
use crate::vcd::wire::error::{ApiError, Result};
use crate::vcd::wire::version::Version;
use crate::vcd::wire::write::{Element, PROLOG};

const TOKEN_LIFE_SECONDS: u32 = 30 * 24 * 3600;

impl Call<'_> {
    pub(super) fn versions(&self) -> Reply {
        let login = format!("{}/cloudapi/1.0.0/sessions", self.base);
        let info = |version: String, deprecated: bool| {
            Element::new("VersionInfo")
                .attr("deprecated", deprecated)
                .leaf("Version", version)
                .leaf("LoginUrl", &login)
                .leaf("ProviderLoginUrl", format_args!("{login}/provider"))
        };
        let offered = Version::ALL.into_iter().filter(|version| *version <= self.state.release);
        let mut body = PROLOG.to_owned();
        Element::new("SupportedVersions")
            .attr("xmlns", "http://www.vmware.com/vcloud/versions")
            .children(offered.map(|version| info(version.to_string(), version < Version::V10_4)))
            // Real lists are sorted as text, which puts the oldest last.
            .child(info("5.5".into(), true))
            .write(&mut body);
        Reply::Whole(Response::new(200).with_body("text/xml", body))
    }

    fn credentials(&self, scheme: &str) -> Option<&str> {
        let (sent, credentials) = self.request.header("authorization")?.split_once(' ')?;
        sent.eq_ignore_ascii_case(scheme).then_some(credentials)
    }

    pub(super) fn log_in(&mut self) -> Result<Reply> {
        let basic = self.credentials("basic").and_then(|text| STANDARD.decode(text).ok());
        let basic = String::from_utf8(basic.unwrap_or_default()).unwrap_or_default();
        let (name, password) = basic.split_once(':').unwrap_or_default();
        let expected = format!("{USER}@{}", self.state.org.name);
        if name.to_lowercase() != expected.to_lowercase() || password != self.state.access.password
        {
            return Err(ApiError::bare(401));
        }
        let token = self.state.access.log_in();
        let session = self.state.access.touch(&token).unwrap_or_default();
        let response = (self.json(&self.session_json(&session), None))
            .with_header("x-vmware-vcloud-access-token", token)
            .with_header("x-vmware-vcloud-token-type", "Bearer");
        Ok(Reply::Whole(response))
    }

    pub(super) fn token(&mut self, org: &str) -> Reply {
        let is_form = self.content_type() == "application/x-www-form-urlencoded";
        let field = |name| {
            let mut form = url::form_urlencoded::parse(&self.request.body).filter(|_| is_form);
            form.find(|(key, _)| key == name)
                .map(|(_, value)| value.into_owned())
                .or(self.param(name))
        };
        let is_for_us = org.to_lowercase() == self.state.org.name.to_lowercase()
            && field("grant_type").is_some_and(|grant| grant == "refresh_token");
        let refresh_token = field("refresh_token").filter(|_| is_for_us);
        let (status, body) = match refresh_token.and_then(|token| self.state.access.redeem(&token))
        {
            Some((access_token, refresh_token)) => (
                200,
                json!({
                    "access_token": access_token,
                    "token_type": "Bearer",
                    "expires_in": TOKEN_LIFE_SECONDS,
                    "refresh_token": refresh_token,
                }),
            ),
            None => (
                400,
                json!({"error": "invalid_grant", "error_description": "Invalid refresh token"}),
            ),
        };
        Reply::Whole(Response::new(status).with_body("application/json", body.to_string()))
    }

    /// Returns the session's id.
    pub(super) fn authenticate(&mut self) -> Result<String> {
        let token = self.credentials("bearer").unwrap_or_default().to_owned();
        self.state.access.touch(&token).ok_or_else(|| ApiError::bare(401))
    }

    pub(super) fn session(&mut self, session: &str, asked_for: &str) -> Result<Reply> {
        if asked_for != "current" && asked_for != session {
            return Err(ApiError::no_access(asked_for));
        }
        if self.method == "DELETE" {
            self.state.access.close_session(session);
            return Ok(Reply::Whole(Response::new(204)));
        }
        self.only("GET").map(|()| Reply::Json(self.session_json(session), None))
    }

    fn session_json(&self, id: &str) -> Value {
        let (org, access) = (&self.state.org, &self.state.access);
        json!({
            "id": id,
            "user": {"name": USER, "id": access.user_id},
            "org": {"name": org.name, "id": org.id},
            "roles": ["Organization Administrator"],
            "roleRefs": [self.role_ref()],
            "sessionIdleTimeoutMinutes": access.idle_time.as_secs().div_ceil(60),
        })
    }
}
