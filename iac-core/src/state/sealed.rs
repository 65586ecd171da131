//! The envelope around an encrypted file.
//!
//! It has no `version`, so Terraform refuses it instead of reading an empty state.

use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use super::encryption::{Cipher, Derivation};
use super::{Encryption, damaged};
use crate::{Error, Result};

const VERSION: u64 = 1;

/// The keys by which each of our own files says what it is.
#[derive(Deserialize)]
pub(crate) struct Label {
    #[serde(default)]
    format: Json,
    #[serde(default)]
    format_version: Json,
}

impl Label {
    pub(crate) fn of(json: &[u8]) -> Result<Self> {
        serde_json::from_slice(json).map_err(damaged)
    }

    /// Whether the file has this format. A version that this program does not read is an error.
    pub(crate) fn is(&self, format: &str, version: u64) -> Result<bool> {
        match self.format_version.as_u64() {
            _ if self.format != format => Ok(false),
            Some(found) if found == version => Ok(true),
            Some(found) => {
                Err(format!("it has format version {found}, and this program reads {version}")
                    .into())
            }
            None => Err("it is damaged: it has no `format_version`".into()),
        }
    }
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Sealed {
    format: String,
    format_version: u64,
    /// In clear, because GitLab numbers a state's versions by it.
    serial: u64,
    lineage: String,
    key: Derivation,
    key_check: String,
    data: String,
}

impl Sealed {
    pub(crate) fn new(
        format: &str,
        (lineage, serial): (&str, u64),
        cipher: &Cipher,
        content: &[u8],
    ) -> Result<Self> {
        let empty = Self {
            format: format.to_owned(),
            format_version: VERSION,
            serial,
            lineage: lineage.to_owned(),
            key: cipher.derivation.clone(),
            key_check: cipher.check.clone(),
            data: String::new(),
        };
        Ok(Self { data: cipher.seal(&empty.context(), content)?, ..empty })
    }

    /// The envelope, if `json` is one of this format.
    pub(crate) fn find(format: &str, json: &[u8]) -> Result<Option<Self>> {
        let is_sealed = Label::of(json)?.is(format, VERSION)?;
        is_sealed.then(|| serde_json::from_slice(json).map_err(damaged)).transpose()
    }

    pub(crate) fn to_bytes(&self) -> Result<Vec<u8>> {
        Ok([serde_json::to_vec_pretty(self)?, vec![b'\n']].concat())
    }

    /// Fails unless `encryption` is what this was encrypted with.
    pub(crate) fn cipher(&self, encryption: Option<&Encryption>) -> Result<Cipher> {
        let (noun, variable) = match self.key {
            Derivation::Argon2id { .. } => ("passphrase", "IAC_PASSPHRASE"),
            Derivation::HmacSha256 { .. } => ("key", "IAC_ENCRYPTION_KEY"),
        };
        let Some(encryption) = encryption else {
            return Err(Error::new(format!("it is encrypted, and there is no {noun}"))
                .with_detail(format!("Set {variable}.")));
        };
        let cipher = encryption.derive(&self.key)?;
        if cipher.check != self.key_check {
            return Err(format!("it was encrypted with another {noun}").into());
        }
        Ok(cipher)
    }

    pub(crate) fn open(&self, cipher: &Cipher) -> Result<Vec<u8>> {
        cipher.open(&self.context(), &self.data)
    }

    fn context(&self) -> String {
        format!("{}:{}:{}:{}", self.format, self.format_version, self.serial, self.lineage)
    }
}
