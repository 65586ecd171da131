//! Digests of secrets that are only compared, and encryption of those that are read back.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use argon2::{Algorithm, Argon2, Params, Version};
use base64::prelude::{BASE64_STANDARD, Engine};
use chacha20poly1305::aead::Aead;
use chacha20poly1305::{KeyInit, XChaCha20Poly1305};
use serde_json::Value as Json;
use sha2::{Digest, Sha256};

use crate::data::{BlockSpec, DIGEST_PREFIX, Data, canonical, to_json};
use crate::sync::lock;
use crate::{Address, Error, Result, Secret};

const SEALED_PREFIX: &str = "iac-sealed:1:";
const DIGEST_SCHEME: &str = "1";
const NONCE_LENGTH: usize = 24;

struct Inner {
    /// The state's lineage, which is random and never changes.
    salt: [u8; 32],
    passphrase: Option<Secret>,
    /// The slow hash runs once for each distinct secret.
    stretched: Mutex<HashMap<String, [u8; 32]>>,
}

#[derive(Clone)]
pub(crate) struct Vault(Arc<Inner>);

impl Vault {
    pub(crate) fn new(lineage: &str, passphrase: Option<Secret>) -> Self {
        let salt = Sha256::digest(lineage).into();
        Self(Arc::new(Inner { salt, passphrase, stretched: Mutex::default() }))
    }

    pub(crate) fn can_encrypt(&self) -> bool {
        self.0.passphrase.is_some()
    }

    /// Equal secrets at two addresses get different digests. The digest holds what it was keyed
    /// with, so that it still matches after a move.
    pub(crate) fn digest(&self, secret: &Json, address: &Address) -> Result<String> {
        self.keyed_digest(secret, &hex::encode(&Sha256::digest(address.as_str())[..8]))
    }

    /// A digest for comparing a secret with nothing but its own later values.
    pub(crate) fn fingerprint(&self, secret: &Json) -> Result<String> {
        self.keyed_digest(secret, "trigger")
    }

    pub(crate) fn attributes(
        &self,
        spec: &BlockSpec,
        data: &Data,
        address: &Address,
    ) -> Result<Json> {
        to_json(spec, data, &|secret| self.digest(secret, address))
    }

    /// Replaces each digest in `stored` by the secret in `clear` that it is the digest of.
    pub(crate) fn recognise(&self, spec: &BlockSpec, stored: &mut Data, clear: &Data) {
        stored.zip_leaves(spec, clear, &mut |_, stored, clear| {
            if let (Data::Digest(digest), Some(secret)) = (&*stored, clear.json())
                && let Some(key) = digest.split(':').nth(2)
                && self.keyed_digest(secret, key).is_ok_and(|fresh| fresh == *digest)
            {
                *stored = Data::Secret(secret.clone());
            }
        });
    }

    pub(crate) fn is_sealed(json: &Json) -> bool {
        json.as_str().is_some_and(|text| text.starts_with(SEALED_PREFIX))
    }

    pub(crate) fn seal(&self, secret: &Json) -> Result<Json> {
        let mut nonce = [0; NONCE_LENGTH];
        getrandom::fill(&mut nonce).map_err(|cause| format!("cannot get random bytes: {cause}"))?;
        let sealed = self.cipher()?.encrypt(&nonce.into(), secret.to_string().as_bytes());
        let sealed = sealed.map_err(|_| "the secret is too long to encrypt")?;
        Ok(format!("{SEALED_PREFIX}{}", BASE64_STANDARD.encode([&nonce[..], &sealed].concat()))
            .into())
    }

    pub(crate) fn open(&self, sealed: &Json) -> Result<Json> {
        let cipher = self.cipher()?;
        let opened = || {
            let bytes =
                BASE64_STANDARD.decode(sealed.as_str()?.strip_prefix(SEALED_PREFIX)?).ok()?;
            let (nonce, sealed) = bytes.split_first_chunk::<NONCE_LENGTH>()?;
            serde_json::from_slice(&cipher.decrypt(&(*nonce).into(), sealed).ok()?).ok()
        };
        opened()
            .ok_or_else(|| Error::new("it was encrypted with another passphrase, or is damaged"))
    }

    fn cipher(&self) -> Result<XChaCha20Poly1305> {
        let passphrase = self.0.passphrase.as_ref().ok_or_else(|| {
            Error::new("it is encrypted, and there is no passphrase")
                .with_detail("Set IAC_PASSPHRASE.")
        })?;
        Ok(XChaCha20Poly1305::new(&self.stretch(format!("key:{}", passphrase.expose()))?.into()))
    }

    fn keyed_digest(&self, secret: &Json, key: &str) -> Result<String> {
        let stretched = self.stretch(format!("digest:{}", canonical(secret)))?;
        let digest = Sha256::new().chain_update(stretched).chain_update(key).finalize();
        Ok(format!("{DIGEST_PREFIX}{DIGEST_SCHEME}:{key}:{}", hex::encode(digest)))
    }

    fn stretch(&self, text: String) -> Result<[u8; 32]> {
        let mut known = lock(&self.0.stretched);
        if let Some(stretched) = known.get(&text) {
            return Ok(*stretched);
        }
        // Spelt out, because stored digests must not follow the crate's defaults.
        let mut stretched = [0; 32];
        Params::new(19 * 1024, 2, 1, None)
            .map(|cost| Argon2::new(Algorithm::Argon2id, Version::V0x13, cost))
            .and_then(|argon| {
                argon.hash_password_into(text.as_bytes(), &self.0.salt, &mut stretched)
            })
            .map_err(|cause| format!("cannot hash a secret: {cause}"))?;
        known.insert(text, stretched);
        Ok(stretched)
    }
}
