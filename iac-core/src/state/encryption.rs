//! The passphrase or key that encrypts state, and the cipher that is derived from it.

use std::env::VarError;
use std::fmt;
use std::sync::{Arc, Mutex};

use argon2::{Algorithm, Argon2, Params, Version};
use base64::prelude::{BASE64_STANDARD, Engine};
use chacha20poly1305::XChaCha20Poly1305;
use chacha20poly1305::aead::{Aead, Payload};
use hmac::{Hmac, KeyInit, Mac};
use serde::{Deserialize, Serialize};
use sha2::Sha256;

use crate::sync::lock;
use crate::{Error, Result, Secret};

pub(crate) type KeyBytes = [u8; 32];

const NONCE_LENGTH: usize = 24;
/// The second choice of RFC 9106, in one lane.
const NEW_COST: (u32, u32) = (64 * 1024, 3);
/// A file names its own cost, and must not be able to exhaust the machine.
const HIGHEST_COST: (u32, u32) = (1024 * 1024, 16);

/// A passphrase or key that encrypts state, its journal and saved plans. `Debug` shows neither.
///
/// ```
/// use iac_core::store::MemoryStore;
/// use iac_core::{Encryption, Engine};
///
/// # #[tokio::main(flavor = "current_thread")]
/// # async fn main() -> iac_core::Result<()> {
/// let clear = Engine::new(|s, ()| Ok(s.output("answer", 42)), ()).store(MemoryStore::new());
/// clear.apply(clear.plan().await?).await?;
///
/// let encrypted = clear.clone().encryption(Encryption::passphrase("correct horse"));
/// encrypted.rekey(None).await?;
/// assert_eq!(encrypted.state().await?.output("answer")?.value::<u8>()?, 42);
/// assert!(clear.state().await.is_err());
/// # Ok(())
/// # }
/// ```
#[derive(Clone)]
pub struct Encryption {
    source: Source,
    /// A passphrase is stretched once for each salt.
    derived: Arc<Mutex<Vec<Cipher>>>,
}

#[derive(Clone)]
enum Source {
    Passphrase(Secret),
    Key(Secret<KeyBytes>),
}

impl Encryption {
    /// Encrypts with a key that Argon2id derives from `passphrase`.
    pub fn passphrase(passphrase: impl Into<Secret>) -> Self {
        Self { source: Source::Passphrase(passphrase.into()), derived: Arc::default() }
    }

    /// Encrypts with `key`, which has to be random.
    pub fn key(key: [u8; 32]) -> Self {
        Self { source: Source::Key(Secret::new(key)), derived: Arc::default() }
    }

    /// The passphrase in `IAC_PASSPHRASE`, or the key in `IAC_ENCRYPTION_KEY` as hex or base64.
    ///
    /// # Errors
    ///
    /// If both are set, or the key is not 32 bytes long.
    pub fn from_env() -> Result<Option<Self>> {
        Self::from_variables("IAC_PASSPHRASE", "IAC_ENCRYPTION_KEY")
    }

    pub(crate) fn from_variables(passphrase: &str, key: &str) -> Result<Option<Self>> {
        let read = |name| match std::env::var(name) {
            Err(VarError::NotUnicode(_)) => Err(format!("{name} is not valid UTF-8")),
            value => Ok(value.ok().filter(|value| !value.is_empty())),
        };
        match (read(passphrase)?, read(key)?) {
            (Some(_), Some(_)) => Err(format!("set only one of {passphrase} and {key}").into()),
            (passphrase, None) => Ok(passphrase.map(Self::passphrase)),
            (None, Some(text)) => Self::from_key_text(&text).map(Some).ok_or_else(|| {
                Error::new(format!("{key} is not 32 bytes in hex or base64"))
                    .with_detail("Make one with `openssl rand -hex 32`.")
            }),
        }
    }

    pub(crate) fn from_key_text(text: &str) -> Option<Self> {
        let text = text.trim();
        let bytes = hex::decode(text).ok().or_else(|| BASE64_STANDARD.decode(text).ok())?;
        Some(Self::key(bytes.try_into().ok()?))
    }

    /// The cipher for a new file.
    pub(crate) fn cipher(&self) -> Result<Cipher> {
        if let Some(known) = lock(&self.derived).first() {
            return Ok(known.clone());
        }
        let (salt, (memory_kib, passes)) = (hex::encode(random::<16>()?), NEW_COST);
        self.derive(&match self.source {
            Source::Passphrase(_) => Derivation::Argon2id { salt, memory_kib, passes },
            Source::Key(_) => Derivation::HmacSha256 { salt },
        })
    }

    pub(super) fn derive(&self, derivation: &Derivation) -> Result<Cipher> {
        let mut derived = lock(&self.derived);
        if let Some(known) = derived.iter().find(|known| known.derivation == *derivation) {
            return Ok(known.clone());
        }
        let root = match (&self.source, derivation) {
            (Source::Key(key), Derivation::HmacSha256 { salt }) => mac(key.expose(), salt)?,
            (Source::Key(_), _) => return Err("it needs a passphrase, and a key is set".into()),
            (Source::Passphrase(text), Derivation::Argon2id { salt, memory_kib, passes }) => {
                if text.expose().is_empty() {
                    return Err("the passphrase is empty".into());
                } else if *memory_kib > HIGHEST_COST.0 || *passes > HIGHEST_COST.1 {
                    return Err("its `key` asks for more than 1 GiB or 16 passes".into());
                }
                argon2id(text.expose().as_bytes(), salt.as_bytes(), *memory_kib, *passes)?
            }
            (Source::Passphrase(_), _) => {
                return Err("it needs a key, and a passphrase is set".into());
            }
        };
        let cipher = Cipher {
            derivation: derivation.clone(),
            check: hex::encode(&mac(&root, "check")?[..8]),
            key: mac(&root, "encrypt")?,
        };
        derived.push(cipher.clone());
        Ok(cipher)
    }
}

impl fmt::Debug for Encryption {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Encryption").finish_non_exhaustive()
    }
}

/// How a file's key comes from the user's. It is part of the file format.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "method", rename_all = "snake_case")]
pub(super) enum Derivation {
    Argon2id { salt: String, memory_kib: u32, passes: u32 },
    HmacSha256 { salt: String },
}

#[derive(Clone)]
pub(crate) struct Cipher {
    pub(super) derivation: Derivation,
    /// Tells a wrong key from a damaged file.
    pub(super) check: String,
    key: KeyBytes,
}

impl Cipher {
    /// Base64 of a random nonce and the encrypted `content`. It opens only in the same `context`.
    pub(super) fn seal(&self, context: &str, content: &[u8]) -> Result<String> {
        let nonce = random::<NONCE_LENGTH>()?;
        let payload = Payload { msg: content, aad: context.as_bytes() };
        let sealed = XChaCha20Poly1305::new(&self.key.into()).encrypt(&nonce.into(), payload);
        let sealed = sealed.map_err(|_| "it is too long to encrypt")?;
        Ok(BASE64_STANDARD.encode([&nonce[..], &sealed].concat()))
    }

    pub(super) fn open(&self, context: &str, sealed: &str) -> Result<Vec<u8>> {
        let opened = || {
            let bytes = BASE64_STANDARD.decode(sealed).ok()?;
            let (nonce, sealed) = bytes.split_first_chunk::<NONCE_LENGTH>()?;
            let payload = Payload { msg: sealed, aad: context.as_bytes() };
            XChaCha20Poly1305::new(&self.key.into()).decrypt(&(*nonce).into(), payload).ok()
        };
        opened().ok_or_else(|| "it is damaged: it was changed after it was encrypted".into())
    }
}

pub(crate) fn random<const N: usize>() -> Result<[u8; N]> {
    let mut bytes = [0; N];
    getrandom::fill(&mut bytes).map_err(|cause| format!("cannot get random bytes: {cause}"))?;
    Ok(bytes)
}

pub(super) fn mac(key: &[u8], text: &str) -> Result<KeyBytes> {
    let mac = Hmac::<Sha256>::new_from_slice(key).map_err(|_| "a key has the wrong length")?;
    Ok(mac.chain_update(text).finalize().into_bytes().into())
}

/// Everything is spelt out, because what is stored must not follow the crate's defaults.
pub(super) fn argon2id(text: &[u8], salt: &[u8], memory_kib: u32, passes: u32) -> Result<KeyBytes> {
    let mut stretched = [0; 32];
    Params::new(memory_kib, passes, 1, None)
        .map(|cost| Argon2::new(Algorithm::Argon2id, Version::V0x13, cost))
        .and_then(|argon| argon.hash_password_into(text, salt, &mut stretched))
        .map_err(|cause| format!("cannot hash a secret: {cause}"))?;
    Ok(stretched)
}
