//! Which server a client may hand its credentials to.

use std::path::PathBuf;

use url::Url;

use super::{Environment, Options};
use crate::{Context, Result};

/// The TLS settings that a user has made in code.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Trust {
    ca: Option<Ca>,
    insecure: Option<bool>,
}

#[derive(Clone, Debug)]
enum Ca {
    Pem(Vec<u8>),
    File(PathBuf),
}

impl Trust {
    /// Trusts this CA in place of the system's.
    pub fn ca_pem(self, pem: impl Into<Vec<u8>>) -> Self {
        Self { ca: Some(Ca::Pem(pem.into())), ..self }
    }

    /// Trusts the CA in this PEM file in place of the system's.
    pub fn ca_file(self, path: impl Into<PathBuf>) -> Self {
        Self { ca: Some(Ca::File(path.into())), ..self }
    }

    /// Whether to accept any certificate.
    pub fn insecure(self, insecure: bool) -> Self {
        Self { insecure: Some(insecure), ..self }
    }

    /// Options with these settings, and the two variables for what they leave open.
    ///
    /// A CA that is set in code is always verified against, whatever `insecure_variable` says.
    pub fn options(
        &self,
        environment: &Environment,
        ca_variable: &str,
        insecure_variable: &str,
    ) -> Result<Options> {
        let options = Options::new().insecure(match self.insecure {
            Some(insecure) => insecure,
            None => self.ca.is_none() && environment.flag(insecure_variable)?,
        });
        let from_environment = || Some(Ca::File(environment.text(ca_variable)?.into()));
        Ok(match self.ca.clone().or_else(from_environment) {
            Some(Ca::Pem(pem)) => options.ca_pem(pem),
            Some(Ca::File(path)) => {
                let failure = format!("cannot read the CA file {}", path.display());
                options.ca_pem(std::fs::read(&path).context(failure)?)
            }
            None => options,
        })
    }
}

/// Reads a server's address, or completes the sentence "the address ..." without quoting it.
pub fn parse_endpoint(text: &str) -> Result<Url, String> {
    let text = text.trim();
    if !text.to_ascii_lowercase().starts_with("https://") {
        return Err("must start with https://".to_owned());
    }
    let mut url = Url::parse(text).map_err(|error| format!("is not a URL: {error}"))?;
    if !url.username().is_empty() || url.password().is_some() {
        return Err("must not hold a user name or password".to_owned());
    }
    // An address copied from a web interface has one.
    url.set_fragment(None);
    Ok(url)
}
