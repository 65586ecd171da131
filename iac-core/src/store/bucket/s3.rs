//! S3, and servers that speak its protocol.

use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;

use object_store::aws::{AmazonS3Builder, AmazonS3ConfigKey as Key};
use url::{Host, Url};

use super::client::{self, Client};
use super::{BucketStore, Layout};
use crate::store::Store;
use crate::{Context, Error, Result, Secret};

/// State in an S3 bucket, laid out and locked as by Terraform's `s3` backend with `use_lockfile`.
///
/// ```
/// use iac_core::store::S3Config;
///
/// let store = S3Config::new("states", "lab/terraform.tfstate")
///     .endpoint("https://minio.example.com")
///     .path_style(true)
///     .keys("lab", "its secret key")
///     .open()?;
/// assert_eq!(store.to_string(), "s3://states/lab/terraform.tfstate at https://minio.example.com");
/// # Ok::<(), iac_core::Error>(())
/// ```
#[derive(Clone)]
#[must_use]
pub struct S3Config {
    bucket: String,
    key: String,
    pub(super) region: String,
    pub(super) workspace_key_prefix: String,
    pub(super) endpoint: Option<String>,
    pub(super) path_style: bool,
    pub(super) credentials: Option<Credentials>,
    pub(super) session_token: Option<Secret>,
    pub(super) encryption: Option<Encryption>,
    pub(super) ca_pem: Option<Vec<u8>>,
    pub(super) insecure: bool,
    pub(super) max_retries: u32,
}

#[derive(Clone)]
pub(super) enum Credentials {
    Keys { id: Secret, secret: Secret },
    WebIdentity { role_arn: String, token_file: PathBuf },
    Instance,
}

#[derive(Clone)]
pub(super) enum Encryption {
    Managed,
    Kms(String),
    CustomerKey(Secret),
}

impl S3Config {
    /// The default workspace's state is the object `key`. It reads no environment.
    pub fn new(bucket: impl Into<String>, key: impl Into<String>) -> Self {
        Self {
            bucket: bucket.into(),
            key: key.into(),
            region: "us-east-1".to_owned(),
            workspace_key_prefix: "env:".to_owned(),
            endpoint: None,
            path_style: false,
            credentials: None,
            session_token: None,
            encryption: None,
            ca_pem: None,
            insecure: false,
            max_retries: client::DEFAULT_RETRIES,
        }
    }

    /// The bucket's region. The default is `us-east-1`, which most other servers accept.
    pub fn region(self, region: impl Into<String>) -> Self {
        Self { region: region.into(), ..self }
    }

    /// Keeps other workspaces at `PREFIX/NAME/KEY`. The default is `env:`.
    pub fn workspace_key_prefix(self, prefix: impl Into<String>) -> Self {
        Self { workspace_key_prefix: prefix.into(), ..self }
    }

    /// The address of a server other than Amazon's.
    pub fn endpoint(self, url: impl Into<String>) -> Self {
        Self { endpoint: Some(url.into()), ..self }
    }

    /// Names the bucket in the path and not in the host, as most other servers need.
    pub fn path_style(self, path_style: bool) -> Self {
        Self { path_style, ..self }
    }

    /// Signs in with an access key.
    pub fn keys(self, access_key: impl Into<Secret>, secret_key: impl Into<Secret>) -> Self {
        let keys = Credentials::Keys { id: access_key.into(), secret: secret_key.into() };
        Self { credentials: Some(keys), session_token: None, ..self }
    }

    /// The token that goes with temporary [`keys`](Self::keys). Give it after them.
    pub fn session_token(self, token: impl Into<Secret>) -> Self {
        Self { session_token: Some(token.into()), ..self }
    }

    /// Assumes a role with the OpenID Connect token in a file.
    pub fn web_identity(self, role_arn: impl Into<String>, token_file: impl Into<PathBuf>) -> Self {
        let (role_arn, token_file) = (role_arn.into(), token_file.into());
        Self { credentials: Some(Credentials::WebIdentity { role_arn, token_file }), ..self }
    }

    /// Asks the EC2 metadata service for credentials, which is never done otherwise.
    pub fn instance_credentials(self) -> Self {
        Self { credentials: Some(Credentials::Instance), ..self }
    }

    /// Has the server encrypt what is written, with its own key.
    pub fn encrypt(self) -> Self {
        Self { encryption: Some(Encryption::Managed), ..self }
    }

    /// Has the server encrypt what is written, with this KMS key.
    pub fn kms_key_id(self, id: impl Into<String>) -> Self {
        Self { encryption: Some(Encryption::Kms(id.into())), ..self }
    }

    /// Has the server encrypt what is written, with these 32 bytes in base64.
    pub fn sse_customer_key(self, key: impl Into<Secret>) -> Self {
        Self { encryption: Some(Encryption::CustomerKey(key.into())), ..self }
    }

    /// Trusts the certificates in `pem` instead of the system's.
    pub fn ca_pem(self, pem: impl Into<Vec<u8>>) -> Self {
        Self { ca_pem: Some(pem.into()), ..self }
    }

    /// Accepts any certificate. Anyone on the network path can then read the state.
    pub fn insecure(self, insecure: bool) -> Self {
        Self { insecure, ..self }
    }

    /// How often a request is repeated after a passing fault. The default is 7.
    pub fn max_retries(self, max_retries: u32) -> Self {
        Self { max_retries, ..self }
    }

    /// The store, in its default workspace. Nothing is sent yet.
    ///
    /// # Errors
    ///
    /// If there are no credentials, or a name or address is not valid.
    pub fn open(&self) -> Result<Arc<dyn Store>> {
        let bucket = client::name("a bucket", &self.bucket)?;
        let endpoint = self.endpoint.as_deref().map(client::endpoint).transpose()?;
        let options = client::options(endpoint.as_ref(), self.ca_pem.as_deref())?;
        let builder = AmazonS3Builder::new()
            .with_bucket_name(bucket)
            .with_region(client::name("a region", &self.region)?)
            .with_client_options(options.with_allow_invalid_certificates(self.insecure))
            .with_retry(client::retries(self.max_retries))
            // Not every server has the request that deletes many.
            .with_disable_bulk_delete(true);
        let mut secrets = Vec::new();
        let builder = self.addressed(builder, endpoint.clone())?;
        let builder = self.signed_in(builder, &mut secrets)?;
        let builder = self.encrypting(builder, &mut secrets)?;
        let layout =
            Layout::S3 { key: self.key.clone(), prefix: self.workspace_key_prefix.clone() };
        BucketStore::open(
            Client::new(builder.build(), secrets)?,
            format!("s3://{bucket}"),
            endpoint,
            layout,
        )
    }

    fn addressed(
        &self,
        builder: AmazonS3Builder,
        endpoint: Option<Url>,
    ) -> Result<AmazonS3Builder> {
        // Such a name is not valid in a host's, or not covered by its certificate.
        let is_label = !self.bucket.contains(|c: char| c == '.' || c == '_' || c.is_uppercase());
        let in_host = is_label && !self.path_style;
        let Some(mut url) = endpoint else {
            return Ok(builder.with_virtual_hosted_style_request(in_host));
        };
        let host = match url.host() {
            Some(Host::Domain(name)) if in_host => Some(format!("{}.{name}", self.bucket)),
            _ => None,
        };
        if let Some(host) = &host {
            url.set_host(Some(host)).context("the bucket cannot be part of the endpoint's host")?;
        }
        let builder = builder.with_virtual_hosted_style_request(host.is_some());
        Ok(builder.with_endpoint(url.as_str().trim_end_matches('/')))
    }

    fn signed_in(
        &self,
        builder: AmazonS3Builder,
        secrets: &mut Vec<String>,
    ) -> Result<AmazonS3Builder> {
        let mut reveal = |what, secret: &Secret| {
            client::credential(what, secret.expose()).inspect(|text| secrets.push(text.clone()))
        };
        match &self.credentials {
            Some(Credentials::Keys { id, secret }) => {
                let builder = builder
                    .with_access_key_id(reveal("the access key", id)?)
                    .with_secret_access_key(reveal("the secret key", secret)?);
                match &self.session_token {
                    Some(token) => Ok(builder.with_token(reveal("the session token", token)?)),
                    None => Ok(builder),
                }
            }
            Some(Credentials::WebIdentity { role_arn, token_file }) => Ok(builder
                .with_config(Key::RoleArn, role_arn)
                .with_config(Key::WebIdentityTokenFile, token_file.to_string_lossy())),
            // This is what the library falls back to.
            Some(Credentials::Instance) => Ok(builder),
            None => Err(Error::new("the s3 backend has no credentials").with_detail(
                "Set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or name a profile. The instance \
                 metadata service is asked only with instance_credentials = true.",
            )),
        }
    }

    fn encrypting(
        &self,
        builder: AmazonS3Builder,
        secrets: &mut Vec<String>,
    ) -> Result<AmazonS3Builder> {
        Ok(match &self.encryption {
            None => builder,
            Some(Encryption::Managed) => {
                // The library does not export this key's type.
                let key = "aws_server_side_encryption".parse().context("asking for encryption")?;
                builder.with_config(key, "AES256")
            }
            Some(Encryption::Kms(id)) => builder.with_sse_kms_encryption(id),
            Some(Encryption::CustomerKey(key)) => {
                let key = client::credential("the customer key", key.expose())?;
                secrets.push(key.clone());
                builder.with_ssec_encryption(key)
            }
        })
    }
}

impl fmt::Debug for S3Config {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut shown = f.debug_struct("S3Config");
        shown.field("bucket", &self.bucket).field("key", &self.key).finish_non_exhaustive()
    }
}
