//! The settings of Terraform's `s3` backend, and where it looks for credentials.

use std::collections::BTreeMap;
use std::io;

use super::s3::{Credentials, Encryption, S3Config};
use crate::store::StoreConfig;
use crate::store::settings::Settings;
use crate::{Context, Error, Result, text};

impl S3Config {
    /// Like [`new`](Self::new), with the region, endpoint and credentials that the usual `AWS_*`
    /// variables and the shared credentials file give.
    ///
    /// # Errors
    ///
    /// If they give half a key, or name a profile or file that is not there.
    pub fn from_env(bucket: impl Into<String>, key: impl Into<String>) -> Result<Self> {
        let config =
            StoreConfig::from_env("s3").set("bucket", bucket.into()).set("key", key.into());
        Self::from_settings(&mut config.reader())
    }

    pub(in crate::store) fn from_settings(s: &mut Settings<'_>) -> Result<Self> {
        let mut config = Self::new(s.required("bucket", &[]), s.required("key", &[]));
        config.region =
            s.text("region", &["AWS_REGION", "AWS_DEFAULT_REGION"]).unwrap_or(config.region);
        config.workspace_key_prefix =
            s.verbatim("workspace_key_prefix").unwrap_or(config.workspace_key_prefix);
        let variables = ["AWS_ENDPOINT_URL_S3", "AWS_S3_ENDPOINT", "AWS_ENDPOINT_URL"];
        config.endpoint = s.text("endpoints.s3", &[]).or(s.text("endpoint", &variables));
        config.path_style =
            s.flag("use_path_style", &[]).or(s.flag("force_path_style", &[])).unwrap_or(false);
        config.insecure = s.flag("insecure", &[]).unwrap_or(false);
        config.max_retries = s.number("max_retries", &[]).unwrap_or(config.max_retries);
        config.encryption = encryption(s);
        let ca_file = s.text("custom_ca_bundle", &["AWS_CA_BUNDLE"]);
        let sources = Sources::new(s);
        pass_over_the_rest(s);
        s.finish()?;

        let read =
            |path| std::fs::read(&path).context(format_args!("cannot read the CA in {path}"));
        config.ca_pem = ca_file.map(read).transpose()?;
        sources.sign_in(config, s)
    }
}

fn encryption(s: &mut Settings<'_>) -> Option<Encryption> {
    let managed = s.flag("encrypt", &[]).unwrap_or(false);
    match (s.text("kms_key_id", &[]), s.text("sse_customer_key", &["AWS_SSE_CUSTOMER_KEY"])) {
        (Some(_), Some(_)) => {
            s.reject("kms_key_id", "cannot go with sse_customer_key");
            None
        }
        // Terraform uses either key only with `encrypt`, and could not read the state otherwise.
        _ if !managed => None,
        (Some(id), None) => Some(Encryption::Kms(id)),
        (None, Some(key)) => Some(Encryption::CustomerKey(key.into())),
        (None, None) => Some(Encryption::Managed),
    }
}

fn pass_over_the_rest(s: &mut Settings<'_>) {
    s.refuse(
        &["dynamodb_table", "dynamodb_endpoint", "endpoints.dynamodb"],
        "State is locked with a file beside it, KEY.tflock. Remove this setting. Where Terraform \
         shares the state, give it use_lockfile = true, so that each sees the other's lock.",
    );
    if s.flag("use_lockfile", &[]) == Some(false) {
        s.reject("use_lockfile", "cannot be false: state is always locked with KEY.tflock");
    }
    s.refuse(
        &["assume_role", "assume_role_with_web_identity", "role_arn"],
        "Assume the role first, as with `aws configure export-credentials`, or set AWS_ROLE_ARN \
         and AWS_WEB_IDENTITY_TOKEN_FILE.",
    );
    s.refuse(
        &["http_proxy", "https_proxy", "no_proxy"],
        "Set the variable of that name, in capitals.",
    );
    s.refuse(&["use_fips_endpoint", "use_dualstack_endpoint"], "Give its address as endpoints.s3.");
    s.refuse(
        &["acl", "allowed_account_ids", "forbidden_account_ids"],
        "Say who may use the bucket in its policy.",
    );
    s.ignore(&[
        "endpoints.iam",
        "endpoints.sso",
        "endpoints.sts",
        "iam_endpoint",
        "retry_mode",
        "skip_credentials_validation",
        "skip_metadata_api_check",
        "skip_region_validation",
        "skip_requesting_account_id",
        "skip_s3_checksum",
        "sts_endpoint",
    ]);
}

/// An access key, its secret and its session token, each if given.
type Keys = [Option<String>; 3];

struct Sources {
    keys: Keys,
    profile: Option<String>,
    files: Vec<String>,
    instance: bool,
}

impl Sources {
    fn new(s: &mut Settings<'_>) -> Self {
        let mut files = s.list("shared_credentials_files");
        files.extend(s.text("shared_credentials_file", &[]));
        Self {
            keys: ["access_key", "secret_key", "token"].map(|name| s.text(name, &[])),
            profile: s.text("profile", &[]),
            files,
            instance: s.flag("instance_credentials", &[]).unwrap_or(false),
        }
    }

    /// What the settings say comes before what the environment does. The two are never mixed.
    fn sign_in(self, mut config: S3Config, s: &Settings<'_>) -> Result<S3Config> {
        let in_env = ["AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN"]
            .map(|name| s.variable(&[name]));
        let has_key = |keys: &Keys| keys[0].is_some() || keys[1].is_some();
        let role = s.variable(&["AWS_ROLE_ARN"]).zip(s.variable(&["AWS_WEB_IDENTITY_TOKEN_FILE"]));
        let (keys, source) = if has_key(&self.keys) {
            (self.keys, "the settings access_key and secret_key")
        } else if self.profile.is_none() && has_key(&in_env) {
            (in_env, "AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY")
        } else if let Some((role_arn, token_file)) = role.filter(|_| self.profile.is_none()) {
            return Ok(config.web_identity(role_arn, token_file));
        } else if let Some(keys) = self.profile_keys(s)? {
            (keys, "aws_access_key_id and aws_secret_access_key in its profile")
        } else {
            let is_off = s.variable(&["AWS_EC2_METADATA_DISABLED"]);
            if self.instance && is_off.is_some_and(|off| off.eq_ignore_ascii_case("true")) {
                return Err(
                    "instance_credentials is set, but so is AWS_EC2_METADATA_DISABLED".into()
                );
            }
            config.credentials = self.instance.then_some(Credentials::Instance);
            return Ok(config);
        };
        let [Some(id), Some(secret), token] = keys else {
            return Err(format!("the s3 backend needs both of {source}").into());
        };
        config = config.keys(id, secret);
        config.session_token = token.map(Into::into);
        Ok(config)
    }

    fn profile_keys(&self, s: &Settings<'_>) -> Result<Option<Keys>> {
        let home = s.variable(&["HOME", "USERPROFILE"]);
        let usual = s.variable(&["AWS_SHARED_CREDENTIALS_FILE"]);
        let usual = [usual.unwrap_or_else(|| "~/.aws/credentials".to_owned())];
        let mut profiles = BTreeMap::new();
        for file in if self.files.is_empty() { &usual[..] } else { &self.files } {
            let path = match (file.strip_prefix("~/"), &home) {
                (Some(rest), Some(home)) => format!("{home}/{rest}"),
                _ => file.clone(),
            };
            match std::fs::read_to_string(&path) {
                Err(error) if error.kind() == io::ErrorKind::NotFound && self.files.is_empty() => {}
                text => profiles.extend(parse(&text.context(format_args!("cannot read {path}"))?)),
            }
        }
        let Some(name) = self.profile.clone().or_else(|| s.variable(&["AWS_PROFILE"])) else {
            return Ok(profiles.remove("default"));
        };
        profiles.get(&name).cloned().map(Some).ok_or_else(|| {
            Error::new(format!("the shared credentials file has no profile {name:?}"))
                .with_detail(text::choices(&name, profiles.keys().map(String::as_str)))
                .with_detail("For any other kind, use `aws configure export-credentials`.")
        })
    }
}

fn parse(file: &str) -> BTreeMap<String, Keys> {
    const NAMES: [&str; 3] = ["aws_access_key_id", "aws_secret_access_key", "aws_session_token"];
    let mut profiles: BTreeMap<String, Keys> = BTreeMap::new();
    let mut current = None;
    for line in file.trim_start_matches('\u{feff}').lines().map(str::trim) {
        if let Some((name, _)) = line.strip_prefix('[').and_then(|rest| rest.split_once(']')) {
            current = Some(profiles.entry(name.trim().to_owned()).or_default());
        } else if let (Some(keys), Some((name, value))) = (&mut current, line.split_once('='))
            && let Some(index) =
                NAMES.iter().position(|known| name.trim().eq_ignore_ascii_case(known))
        {
            // A comment may follow.
            let value = value.split(" #").flat_map(|rest| rest.split(" ;")).next();
            keys[index] = value.map(|value| value.trim().trim_matches('"').to_owned());
        }
    }
    profiles
}
