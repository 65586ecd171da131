//! The ways of getting an access token, on vRA 8 and on VCF Automation.

use std::path::{Path, PathBuf};
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use iac_core::Secret;
use serde_json::{Value as Json, json};

use super::call::{Call, Transport};
use super::{Error, Result};

const FIRST_VCF_RELEASE: u32 = 9;
const TOKEN_ADVICE: &str = "Check the refresh token. It belongs to one organisation, and expires.";

#[derive(Clone, Debug)]
pub(super) enum Credentials {
    RefreshToken(Secret),
    RefreshTokenFile(PathBuf),
    AccessToken(Secret),
    Password { user: String, password: Secret },
}

pub(super) struct Account {
    pub credentials: Credentials,
    pub domain: Option<String>,
    pub organization: Option<String>,
}

pub(super) struct Grant {
    pub token: Secret,
    pub lifetime: Option<Duration>,
    next_refresh_token: Option<Secret>,
}

impl Grant {
    fn lasting(token: Secret) -> Self {
        Self { token, lifetime: None, next_refresh_token: None }
    }
}

impl Account {
    pub(super) fn can_renew(&self) -> bool {
        !matches!(self.credentials, Credentials::AccessToken(_))
    }

    pub(super) async fn log_in(&mut self, transport: &Transport) -> Result<Grant> {
        let refresh_token = match &self.credentials {
            Credentials::AccessToken(token) => return tidied(token).map(Grant::lasting),
            Credentials::Password { user, password } => {
                let token = self.password_login(transport, user, password).await?;
                return classic_login(transport, &token).await;
            }
            Credentials::RefreshToken(token) => tidied(token)?,
            Credentials::RefreshTokenFile(path) => tidied(&read_token(path)?)?,
        };
        let grant = if is_vcf_automation(transport).await? {
            self.vcf_login(transport, &refresh_token).await?
        } else {
            classic_login(transport, &refresh_token).await?
        };
        if let Some(next) = grant.next_refresh_token.clone().filter(|next| *next != refresh_token) {
            match &self.credentials {
                Credentials::RefreshTokenFile(path) => write_token(path, &next)?,
                _ => self.credentials = Credentials::RefreshToken(next),
            }
        }
        Ok(grant)
    }

    async fn password_login(
        &self,
        transport: &Transport,
        user: &str,
        password: &Secret,
    ) -> Result<Secret> {
        let body = json!({"username": user, "password": password.expose(), "domain": self.domain});
        let call = Call::post(&["csp", "gateway", "am", "api", "login"]).query("access_token", "");
        let call = call.json(body).login(password);
        let reply = transport.send(&call, None).await.map_err(|error| {
            let advice = match error.status() {
                Some(404) => "This server takes no passwords. Use a refresh token (an API token).",
                _ => "Check the user name and the password, and VRA_DOMAIN for a directory user.",
            };
            error.into_refused_login(advice)
        })?;
        token_in(&call, &reply, "refresh_token")
    }

    async fn vcf_login(&self, transport: &Transport, refresh_token: &Secret) -> Result<Grant> {
        let refusal = match self.organization.as_deref() {
            None => Error::invalid("this is VCF Automation, which needs the organisation's name")
                .with_detail("Give it with `organization` or in VCFA_ORGANIZATION."),
            Some(name) if name.eq_ignore_ascii_case("system") => {
                return Err(Error::invalid("the organisation `system` holds no projects")
                    .with_detail("Name a tenant organisation in VCFA_ORGANIZATION."));
            }
            Some(name) => match tenant_login(transport, name, refresh_token).await {
                Err(error) if error.is_refusal() => error.into_refused_login(TOKEN_ADVICE),
                outcome => return outcome,
            },
        };
        // An organisation that was upgraded from vRA 8 may have kept that login.
        let classic = classic_login(transport, refresh_token).await;
        classic.map_err(|error| if error.is_transient() { error } else { refusal })
    }
}

async fn classic_login(transport: &Transport, refresh_token: &Secret) -> Result<Grant> {
    let body = json!({"refreshToken": refresh_token.expose()});
    let call = Call::post(&["iaas", "api", "login"]).json(body).login(refresh_token);
    let reply = transport.send(&call, None).await;
    let reply = reply.map_err(|error| error.into_refused_login(TOKEN_ADVICE))?;
    token_in(&call, &reply, "token").map(Grant::lasting)
}

async fn tenant_login(transport: &Transport, name: &str, refresh_token: &Secret) -> Result<Grant> {
    let form = [("grant_type", "refresh_token"), ("refresh_token", refresh_token.expose())];
    let path = ["tm", "oauth", "tenant", name, "token"];
    let [call, unprefixed] =
        [&path[..], &path[1..]].map(|path| Call::post(path).form(&form).login(refresh_token));
    let reply = match transport.send(&call, None).await {
        Err(error) if error.status() == Some(404) => transport.send(&unprefixed, None).await?,
        outcome => outcome?,
    };
    Ok(Grant {
        token: token_in(&call, &reply, "access_token")?,
        lifetime: reply["expires_in"].as_u64().map(Duration::from_secs),
        next_refresh_token: token_in(&call, &reply, "refresh_token").ok(),
    })
}

async fn is_vcf_automation(transport: &Transport) -> Result<bool> {
    let reply = match transport.send(&Call::get(&["automation", "config.json"]), None).await {
        // Whatever else answers there, the login itself is the better judge.
        Err(error) if error.status().is_some() && !error.is_transient() => return Ok(false),
        outcome => outcome?,
    };
    let name = reply["applicationVersion"].as_str().and_then(product_name);
    let release = name.as_deref().and_then(major_release);
    Ok(release.is_some_and(|release| release >= FIRST_VCF_RELEASE))
}

pub(super) fn product_name(encoded: &str) -> Option<String> {
    String::from_utf8(BASE64_STANDARD.decode(encoded).ok()?).ok()
}

/// The first of the four numbers in a product name such as `Automation 9.0.0.0`.
pub(crate) fn major_release(name: &str) -> Option<u32> {
    let mut numbers = name.split(|c: char| !c.is_ascii_digit() && c != '.');
    numbers.find(|number| number.matches('.').count() >= 3)?.split('.').next()?.parse().ok()
}

fn token_in(call: &Call, reply: &Json, field: &str) -> Result<Secret> {
    let token = reply[field].as_str().filter(|token| !token.is_empty());
    token.map(Secret::from).ok_or_else(|| Error::unexpected_reply(call, "it holds no token"))
}

/// A token as people paste it: with a line end, a byte-order mark or the header's first word.
fn tidied(token: &Secret) -> Result<Secret> {
    let token = token.expose().trim_start_matches('\u{feff}').trim();
    let token = token.strip_prefix("Bearer ").unwrap_or(token);
    if token.is_empty() || !token.chars().all(|c| c.is_ascii_graphic()) {
        return Err(Error::invalid("the vRA token is empty, or holds a space or an odd character"));
    }
    Ok(token.into())
}

fn read_token(path: &Path) -> Result<Secret> {
    std::fs::read_to_string(path).map(Secret::new).map_err(|cause| {
        Error::invalid(format!("cannot read the token file {}: {cause}", path.display()))
    })
}

/// In place, so that the file keeps its owner and mode.
fn write_token(path: &Path, token: &Secret) -> Result<()> {
    std::fs::write(path, token.expose()).map_err(|cause| {
        Error::other(format!("cannot save the new refresh token in {}: {cause}", path.display()))
            .with_detail("The old one may be used up. Make the file writable, and issue another.")
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_release_is_found_inside_the_product_name() {
        let release = |name| major_release(&product_name(&BASE64_STANDARD.encode(name))?);
        assert_eq!(release("VCF Automation 9.0.1.0 (24701403)"), Some(9));
        assert_eq!(release("Suite 2 v10.0.0.0"), Some(10));
        assert_eq!(release("Aria Automation 8.18.1.36791"), Some(8));
        assert_eq!(release("9.0"), None);
    }
}
