//! Logging in, and doing so again when the session has expired.

use std::path::PathBuf;

use base64::prelude::{BASE64_STANDARD, Engine};
use iac_core::Secret;
use iac_core::http::{Method, Request};
use serde_json::Value as Json;
use tokio::sync::Mutex;

use super::token_file::TokenFile;
use super::transport::{Transport, json_of, segment};
use super::{Error, Result};

/// Two connections of one program must not spend the same single-use token.
static SERVICE_ACCOUNT_LOGIN: Mutex<()> = Mutex::const_new(());

#[derive(Clone, Debug)]
pub(super) enum Credentials {
    Password { user: String, password: Secret },
    ApiToken(Secret),
    ApiTokenFile(PathBuf),
    ServiceAccount(PathBuf),
    Bearer(Secret),
}

pub(super) struct Session {
    org: String,
    credentials: Credentials,
    /// A refusal is kept, because many failed logins lock the account.
    token: Mutex<Result<Secret>>,
}

impl Session {
    pub(super) async fn open(
        transport: &Transport,
        org: String,
        credentials: Credentials,
    ) -> Result<Self> {
        let token = log_in(transport, &org, &credentials).await?;
        Ok(Self { org, credentials, token: Mutex::new(Ok(token)) })
    }

    pub(super) async fn token(&self) -> Result<Secret> {
        self.token.lock().await.clone()
    }

    /// A token in place of `refused`. Callers that fail together share one login.
    pub(super) async fn renew(&self, transport: &Transport, refused: &Secret) -> Result<Secret> {
        if let Credentials::Bearer(_) = self.credentials {
            return Ok(refused.clone());
        }
        let mut current = self.token.lock().await;
        if current.as_ref() == Ok(refused) {
            match log_in(transport, &self.org, &self.credentials).await {
                Err(error) if !matches!(error.status(), Some(400 | 401)) => return Err(error),
                outcome => *current = outcome,
            }
        }
        current.clone()
    }

    pub(super) fn explain_refusal(&self) -> &'static str {
        match self.credentials {
            Credentials::Bearer(_) => {
                "The bearer token is wrong or has expired, and cannot be renewed. Use an API token."
            }
            _ => "The server refused a session that it had just opened.",
        }
    }
}

async fn log_in(transport: &Transport, org: &str, credentials: &Credentials) -> Result<Secret> {
    let outcome = match credentials {
        Credentials::Bearer(token) => {
            let token = token.expose().trim();
            Ok(token.strip_prefix("Bearer ").unwrap_or(token).into())
        }
        Credentials::Password { user, password } => {
            with_password(transport, &format!("{user}@{org}:{}", password.expose())).await
        }
        Credentials::ApiToken(token) => with_api_token(transport, org, token.expose()).await,
        Credentials::ApiTokenFile(path) => {
            with_api_token(transport, org, TokenFile::read(path)?.token()).await
        }
        Credentials::ServiceAccount(path) => {
            let _alone = SERVICE_ACCOUNT_LOGIN.lock().await;
            as_service_account(transport, org, TokenFile::read(path)?).await
        }
    };
    // Whatever became of the login, the request that needed it has changed nothing.
    outcome.map_err(|error| match error.status() {
        Some(400..=403) => error
            .about(format_args!("the login to the organization {org:?} was refused"))
            .with_detail("Check the organization's name and the credentials."),
        _ => error.uncertain_if(false),
    })
}

async fn with_password(transport: &Transport, login: &str) -> Result<Secret> {
    let request = transport
        .json_request(Method::Post, "cloudapi/1.0.0/sessions")
        .secret_header("Authorization", format!("Basic {}", BASE64_STANDARD.encode(login)));
    let request = request.idempotent(true);
    let response = transport.send(&request).await?;
    let token = response.header("X-VMWARE-VCLOUD-ACCESS-TOKEN");
    token.map(Secret::from).ok_or_else(|| no_token(&request))
}

async fn with_api_token(transport: &Transport, org: &str, token: &str) -> Result<Secret> {
    let request = token_request(transport, org, token).idempotent(true);
    access_token(&grant(transport, &request).await?, &request)
}

async fn as_service_account(transport: &Transport, org: &str, file: TokenFile) -> Result<Secret> {
    let draft = file.prepare()?;
    let request = token_request(transport, org, file.token());
    let grant = grant(transport, &request).await?;
    if let Some(next) = grant["refresh_token"].as_str() {
        file.replace(draft, next)?;
    }
    access_token(&grant, &request)
}

fn token_request(transport: &Transport, org: &str, token: &str) -> Request {
    let path = format!("oauth/tenant/{}/token", segment(org));
    let form = [("grant_type", "refresh_token"), ("refresh_token", token.trim())];
    transport.json_request(Method::Post, &path).form(form).sensitive()
}

async fn grant(transport: &Transport, request: &Request) -> Result<Json> {
    json_of(&transport.send(request).await?).map_err(|error| error.about(request))
}

fn access_token(grant: &Json, request: &Request) -> Result<Secret> {
    let token = grant["access_token"].as_str();
    token.map(Secret::from).ok_or_else(|| no_token(request))
}

fn no_token(request: &Request) -> Error {
    Error::unexpected("the login gave no token").about(request)
}
