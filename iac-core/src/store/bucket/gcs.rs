//! Google Cloud Storage.

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use object_store::gcp::GoogleCloudStorageBuilder;
use serde_json::Value as Json;

use super::client::{self, Client};
use super::{BucketStore, Layout};
use crate::store::settings::Settings;
use crate::store::{Store, StoreConfig};
use crate::{Context, Error, Result, Secret};

/// State in a Google Cloud Storage bucket, laid out and locked as by Terraform's `gcs` backend.
#[derive(Clone)]
#[must_use]
pub struct GcsConfig {
    bucket: String,
    prefix: String,
    endpoint: Option<String>,
    credentials: Option<Credentials>,
}

#[derive(Clone)]
enum Credentials {
    Token(Secret),
    Key(Secret),
    File(PathBuf),
    Instance,
}

impl GcsConfig {
    /// Each workspace is the object `PREFIX/NAME.tfstate`. It reads no environment.
    pub fn new(bucket: impl Into<String>, prefix: impl Into<String>) -> Self {
        Self { bucket: bucket.into(), prefix: prefix.into(), endpoint: None, credentials: None }
    }

    /// Like [`new`](Self::new), with the credentials that the usual `GOOGLE_*` variables or
    /// `gcloud auth application-default login` give.
    pub fn from_env(bucket: impl Into<String>, prefix: impl Into<String>) -> Result<Self> {
        let config = StoreConfig::from_env("gcs").set("bucket", bucket.into());
        Self::from_settings(&mut config.set("prefix", prefix.into()).reader())
    }

    /// The address of a server other than `https://storage.googleapis.com`.
    pub fn endpoint(self, url: impl Into<String>) -> Self {
        Self { endpoint: Some(url.into()), ..self }
    }

    /// Signs in with an OAuth token, which is not renewed.
    pub fn access_token(self, token: impl Into<Secret>) -> Self {
        Self { credentials: Some(Credentials::Token(token.into())), ..self }
    }

    /// Signs in with the JSON of a service account's key.
    pub fn service_account_key(self, json: impl Into<Secret>) -> Self {
        Self { credentials: Some(Credentials::Key(json.into())), ..self }
    }

    /// Signs in with the file of a service account's key, or of a user's `gcloud` login.
    pub fn credentials_file(self, path: impl Into<PathBuf>) -> Self {
        Self { credentials: Some(Credentials::File(path.into())), ..self }
    }

    /// Lets the machine's metadata service be asked for credentials, which is never done otherwise.
    pub fn instance_credentials(self) -> Self {
        Self { credentials: Some(Credentials::Instance), ..self }
    }

    /// The store, in its default workspace. Nothing is sent yet.
    ///
    /// # Errors
    ///
    /// If there are no usable credentials, or a name or address is not valid.
    pub fn open(&self) -> Result<Arc<dyn Store>> {
        let bucket = client::name("a bucket", &self.bucket)?;
        let endpoint = self.endpoint.as_deref().map(client::endpoint).transpose()?;
        let mut builder = GoogleCloudStorageBuilder::new()
            .with_bucket_name(bucket)
            .with_client_options(client::options(endpoint.as_ref(), None)?)
            .with_retry(client::retries(client::DEFAULT_RETRIES));
        if let Some(url) = &endpoint {
            // Terraform's setting names the JSON API, and the library speaks the XML one.
            let root = url.as_str().trim_end_matches('/').trim_end_matches("/b");
            builder = builder.with_base_url(root.trim_end_matches("/storage/v1"));
        }
        let (builder, secrets) = match &self.credentials {
            Some(Credentials::Token(token)) => {
                let token = client::credential("the access token", token.expose())?;
                (builder.with_bearer_token(&token), vec![token])
            }
            Some(Credentials::Key(key)) => {
                (builder.with_service_account_key(key.expose()), secrets_in(key.expose())?)
            }
            Some(Credentials::File(path)) => {
                // The setting holds a path or a key, so a damaged key may have ended up here.
                let json =
                    std::fs::read_to_string(path).context("cannot read the credentials file")?;
                (builder.with_application_credentials(path.to_string_lossy()), secrets_in(&json)?)
            }
            // This is what the library falls back to.
            Some(Credentials::Instance) => (builder, Vec::new()),
            None => {
                return Err(Error::new("the gcs backend has no credentials").with_detail(
                    "Set GOOGLE_CREDENTIALS or GOOGLE_OAUTH_ACCESS_TOKEN. The instance metadata \
                     service is asked only with instance_credentials = true.",
                ));
            }
        };
        let layout = Layout::Gcs { prefix: self.prefix.clone() };
        BucketStore::open(
            Client::new(builder.build(), secrets)?,
            format!("gs://{bucket}"),
            endpoint,
            layout,
        )
    }

    pub(in crate::store) fn from_settings(s: &mut Settings<'_>) -> Result<Self> {
        let mut config =
            Self::new(s.required("bucket", &[]), s.text("prefix", &[]).unwrap_or_default());
        config.endpoint = s.text(
            "storage_custom_endpoint",
            &["GOOGLE_BACKEND_STORAGE_CUSTOM_ENDPOINT", "GOOGLE_STORAGE_CUSTOM_ENDPOINT"],
        );
        let token = s.text("access_token", &["GOOGLE_OAUTH_ACCESS_TOKEN"]);
        let key_or_path = s.text(
            "credentials",
            &["GOOGLE_BACKEND_CREDENTIALS", "GOOGLE_CREDENTIALS", "GOOGLE_APPLICATION_CREDENTIALS"],
        );
        let instance = s.flag("instance_credentials", &[]).unwrap_or(false);
        let keys = "Give the bucket a default key, or encrypt the state itself.";
        s.refuse(&["encryption_key", "kms_encryption_key"], keys);
        s.refuse_variables(&["GOOGLE_ENCRYPTION_KEY", "GOOGLE_KMS_ENCRYPTION_KEY"], keys);
        let accounts = "Give that account's token as access_token.";
        s.refuse(
            &["impersonate_service_account", "impersonate_service_account_delegates"],
            accounts,
        );
        s.refuse_variables(
            &["GOOGLE_BACKEND_IMPERSONATE_SERVICE_ACCOUNT", "GOOGLE_IMPERSONATE_SERVICE_ACCOUNT"],
            accounts,
        );
        s.finish()?;

        let settings =
            s.variable(&["APPDATA"]).or(s.variable(&["HOME"]).map(|home| home + "/.config"));
        let login =
            settings.map(|all| Path::new(&all).join("gcloud/application_default_credentials.json"));
        config.credentials = match (token, key_or_path) {
            (Some(token), _) => Some(Credentials::Token(token.into())),
            (_, Some(key)) if key.trim_start().starts_with('{') => {
                Some(Credentials::Key(key.into()))
            }
            (_, Some(path)) => Some(Credentials::File(path.into())),
            _ if instance => Some(Credentials::Instance),
            _ => login.filter(|path| path.exists()).map(Credentials::File),
        };
        Ok(config)
    }
}

fn secrets_in(credentials: &str) -> Result<Vec<String>> {
    let json = serde_json::from_str::<Json>(credentials).ok().filter(Json::is_object);
    let json = json.context("the Google credentials are not a JSON object")?;
    let fields = ["private_key", "private_key_id", "client_secret", "refresh_token"];
    Ok(fields.iter().filter_map(|field| json[field].as_str().map(str::to_owned)).collect())
}

impl fmt::Debug for GcsConfig {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut shown = f.debug_struct("GcsConfig");
        shown.field("bucket", &self.bucket).field("prefix", &self.prefix).finish_non_exhaustive()
    }
}
