//! Azure Blob Storage.

use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;

use object_store::azure::{AzureConfigKey as Key, MicrosoftAzureBuilder};

use super::client::{self, Client};
use super::{BucketStore, Layout};
use crate::store::settings::Settings;
use crate::store::{Store, StoreConfig};
use crate::{Error, Result, Secret};

/// State in an Azure storage container, laid out as by Terraform's `azurerm` backend.
///
/// The lock is a blob of its own, where Terraform leases the state's. The two do not see each other.
#[derive(Clone)]
#[must_use]
pub struct AzureConfig {
    account: String,
    container: String,
    key: String,
    endpoint: Option<String>,
    credentials: Option<Credentials>,
}

#[derive(Clone)]
enum Credentials {
    AccessKey(Secret),
    Sas(Secret),
    ClientSecret { tenant: String, client: String, secret: Secret },
    Federated { tenant: String, client: String, token_file: PathBuf },
    Cli,
    ManagedIdentity { client: Option<String> },
}

impl AzureConfig {
    /// The default workspace's state is the blob `key`. It reads no environment.
    pub fn new(
        account: impl Into<String>,
        container: impl Into<String>,
        key: impl Into<String>,
    ) -> Self {
        let (account, container, key) = (account.into(), container.into(), key.into());
        Self { account, container, key, endpoint: None, credentials: None }
    }

    /// Like [`new`](Self::new), with the credentials that the usual `ARM_*` variables give.
    pub fn from_env(
        account: impl Into<String>,
        container: impl Into<String>,
        key: impl Into<String>,
    ) -> Result<Self> {
        let config = StoreConfig::from_env("azurerm")
            .set("storage_account_name", account.into())
            .set("container_name", container.into())
            .set("key", key.into());
        Self::from_settings(&mut config.reader())
    }

    /// The account's address, if it is not `https://ACCOUNT.blob.core.windows.net`.
    pub fn endpoint(self, url: impl Into<String>) -> Self {
        Self { endpoint: Some(url.into()), ..self }
    }

    /// Signs in with one of the account's keys.
    pub fn access_key(self, key: impl Into<Secret>) -> Self {
        self.with(Credentials::AccessKey(key.into()))
    }

    /// Signs in with a shared access signature.
    pub fn sas_token(self, token: impl Into<Secret>) -> Self {
        self.with(Credentials::Sas(token.into()))
    }

    /// Signs in as a service principal, with its secret.
    pub fn client_secret(
        self,
        tenant_id: impl Into<String>,
        client_id: impl Into<String>,
        secret: impl Into<Secret>,
    ) -> Self {
        let (tenant, client, secret) = (tenant_id.into(), client_id.into(), secret.into());
        self.with(Credentials::ClientSecret { tenant, client, secret })
    }

    /// Signs in as a service principal, with the OpenID Connect token in a file.
    pub fn oidc_token_file(
        self,
        tenant_id: impl Into<String>,
        client_id: impl Into<String>,
        path: impl Into<PathBuf>,
    ) -> Self {
        let (tenant, client, token_file) = (tenant_id.into(), client_id.into(), path.into());
        self.with(Credentials::Federated { tenant, client, token_file })
    }

    /// Asks the `az` program for a token.
    pub fn azure_cli(self) -> Self {
        self.with(Credentials::Cli)
    }

    /// Asks the machine's metadata service for credentials, which is never done otherwise.
    pub fn instance_credentials(self) -> Self {
        self.with(Credentials::ManagedIdentity { client: None })
    }

    fn with(self, credentials: Credentials) -> Self {
        Self { credentials: Some(credentials), ..self }
    }

    /// The store, in its default workspace. Nothing is sent yet.
    ///
    /// # Errors
    ///
    /// If there are no usable credentials, or a name or address is not valid.
    pub fn open(&self) -> Result<Arc<dyn Store>> {
        let account = client::name("a storage account", &self.account)?;
        let container = client::name("a container", &self.container)?;
        let endpoint = self.endpoint.as_deref().map(client::endpoint).transpose()?;
        let mut builder = MicrosoftAzureBuilder::new()
            .with_account(account)
            .with_container_name(container)
            .with_client_options(client::options(endpoint.as_ref(), None)?)
            .with_retry(client::retries(client::DEFAULT_RETRIES));
        if let Some(url) = &endpoint {
            builder = builder.with_endpoint(url.as_str().trim_end_matches('/').to_owned());
        }
        let mut secrets = Vec::new();
        let built = self.signed_in(builder, &mut secrets)?.build();
        let (origin, key) = (format!("azure://{account}/{container}"), self.key.clone());
        BucketStore::open(Client::new(built, secrets)?, origin, endpoint, Layout::Azure { key })
    }

    /// Names the kind of credential, so that the library cannot fall back to the metadata service.
    fn signed_in(
        &self,
        builder: MicrosoftAzureBuilder,
        secrets: &mut Vec<String>,
    ) -> Result<MicrosoftAzureBuilder> {
        let mut reveal = |what, secret: &Secret| {
            client::credential(what, secret.expose()).inspect(|text| secrets.push(text.clone()))
        };
        let principal = |tenant, client| -> Result<_> {
            Ok(builder
                .clone()
                .with_tenant_id(client::name("a tenant", tenant)?)
                .with_client_id(client))
        };
        let (kind, builder) = match &self.credentials {
            Some(Credentials::AccessKey(key)) => {
                ("access_key", builder.with_access_key(reveal("the access key", key)?))
            }
            Some(Credentials::Sas(token)) => {
                let token = reveal("the SAS token", token)?;
                secrets.extend(signature_spellings(&token));
                ("sas_token", builder.with_config(Key::SasKey, token))
            }
            Some(Credentials::ClientSecret { tenant, client, secret }) => {
                let secret = reveal("the client secret", secret)?;
                ("client_secret", principal(tenant, client)?.with_client_secret(secret))
            }
            Some(Credentials::Federated { tenant, client, token_file }) => {
                let path = token_file.to_string_lossy();
                ("workload_identity", principal(tenant, client)?.with_federated_token_file(path))
            }
            Some(Credentials::Cli) => ("azure_cli", builder),
            Some(Credentials::ManagedIdentity { client }) => (
                "managed_identity",
                client.iter().fold(builder, MicrosoftAzureBuilder::with_client_id),
            ),
            None => {
                return Err(Error::new("the azurerm backend has no credentials").with_detail(
                    "Set ARM_ACCESS_KEY, ARM_SAS_TOKEN or ARM_CLIENT_SECRET, or use_cli = true. The \
                     instance metadata service is asked only with use_msi = true.",
                ));
            }
        };
        Ok(builder.with_credential_type(kind))
    }

    pub(in crate::store) fn from_settings(s: &mut Settings<'_>) -> Result<Self> {
        let [account, container, key] =
            ["storage_account_name", "container_name", "key"].map(|name| s.required(name, &[]));
        let mut config = Self::new(account, container, key);
        config.endpoint = s.text("blob_endpoint", &[]);
        config.credentials = credentials(s);
        if s.text("environment", &["ARM_ENVIRONMENT"]).is_some_and(|cloud| cloud != "public")
            && config.endpoint.is_none()
        {
            s.reject("environment", "can only be \"public\": for another cloud give blob_endpoint");
        }
        s.refuse(&["snapshot"], "Turn on versioning for the storage account.");
        s.refuse(
            &["client_certificate_path", "client_certificate", "oidc_token", "oidc_request_url"],
            "Use access_key, sas_token, client_secret, oidc_token_file_path, use_cli or use_msi.",
        );
        s.ignore(&["resource_group_name", "subscription_id", "use_azuread_auth", "use_oidc"]);
        s.finish().map(|()| config)
    }
}

fn credentials(s: &mut Settings<'_>) -> Option<Credentials> {
    let access_key = s.text("access_key", &["ARM_ACCESS_KEY"]);
    let sas = s.text("sas_token", &["ARM_SAS_TOKEN"]);
    let secret = s.text("client_secret", &["ARM_CLIENT_SECRET"]);
    let token_file = s.text("oidc_token_file_path", &["ARM_OIDC_TOKEN_FILE_PATH"]);
    let client = s.text("client_id", &["ARM_CLIENT_ID"]);
    s.ignore(&["tenant_id"]);
    let managed = s.flag("use_msi", &["ARM_USE_MSI"]).unwrap_or(false);
    let cli = s.flag("use_cli", &["ARM_USE_CLI"]).unwrap_or(false);
    let mut principal = || {
        (s.required("tenant_id", &["ARM_TENANT_ID"]), s.required("client_id", &["ARM_CLIENT_ID"]))
    };
    if let Some(key) = access_key {
        Some(Credentials::AccessKey(key.into()))
    } else if let Some(token) = sas {
        Some(Credentials::Sas(token.into()))
    } else if let Some(secret) = secret {
        let (tenant, client) = principal();
        Some(Credentials::ClientSecret { tenant, client, secret: secret.into() })
    } else if let Some(path) = token_file {
        let (tenant, client) = principal();
        Some(Credentials::Federated { tenant, client, token_file: path.into() })
    } else if managed {
        Some(Credentials::ManagedIdentity { client })
    } else {
        cli.then_some(Credentials::Cli)
    }
}

/// The secret part of a SAS token, as it stands in a URL and out of one.
fn signature_spellings(token: &str) -> Vec<String> {
    let pairs = token.trim_start_matches('?').split('&');
    let given = pairs.filter_map(|pair| pair.strip_prefix("sig="));
    let spellings = given.flat_map(|given| {
        let plain = percent_encoding::percent_decode_str(given).decode_utf8_lossy().into_owned();
        [url::form_urlencoded::byte_serialize(plain.as_bytes()).collect(), plain, given.to_owned()]
    });
    spellings.collect()
}

impl fmt::Debug for AzureConfig {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut shown = f.debug_struct("AzureConfig");
        shown.field("account", &self.account).field("container", &self.container);
        shown.field("key", &self.key).finish_non_exhaustive()
    }
}
