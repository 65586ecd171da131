//! The keys of one state, and the digests that it holds in place of secrets.
//!
//! A digest is `iac-digest:SCHEME:TAG:HASH`. It carries the tag that it was made with, so that it
//! still matches after a move.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use serde_json::Value as Json;
use sha2::{Digest, Sha256};

use super::Encryption;
use super::encryption::{Cipher, KeyBytes, argon2id, mac, random};
use crate::data::{Attributes, BlockSpec, DIGEST_PREFIX, Data, canonical};
use crate::sync::lock;
use crate::{Address, Result};

/// The slow hash of the secret, for a state in clear.
const SLOW: &str = "1";
/// A keyed hash, for an encrypted state.
const KEYED: &str = "2";
/// The slow hash of a keyed one, left by decrypting a state. Its tag is the key.
const HARDENED: &str = "3";

#[derive(Clone)]
pub(super) struct Keys {
    pub cipher: Cipher,
    /// Random, and kept through a change of passphrase, so that no secret then reads as changed.
    pub for_digests: KeyBytes,
}

impl Keys {
    pub(super) fn new(encryption: &Encryption) -> Result<Self> {
        Ok(Self { cipher: encryption.cipher()?, for_digests: random()? })
    }
}

struct Inner {
    /// The state's lineage, which is random and never changes.
    salt: [u8; 32],
    keys: Option<Keys>,
    /// The slow hash runs once for each distinct secret.
    stretched: Mutex<HashMap<String, [u8; 32]>>,
}

#[derive(Clone)]
pub(crate) struct Vault(Arc<Inner>);

impl Vault {
    pub(super) fn new(lineage: &str, keys: Option<Keys>) -> Self {
        let salt = Sha256::digest(lineage).into();
        Self(Arc::new(Inner { salt, keys, stretched: Mutex::default() }))
    }

    pub(super) fn keys(&self) -> Option<&Keys> {
        self.0.keys.as_ref()
    }

    /// `None` for a state in clear.
    pub(crate) fn cipher(&self) -> Option<&Cipher> {
        self.keys().map(|keys| &keys.cipher)
    }

    /// A digest for comparing a secret with nothing but its own later values. Those are compared as
    /// text, so it must not depend on whether state is encrypted.
    pub(crate) fn fingerprint(&self, secret: &Json) -> Result<String> {
        self.digest(SLOW, "trigger", secret)
    }

    /// The hash that a saved plan holds of a secret at `address`. It is quick where the plan is
    /// encrypted, and takes no key, because a state that was never written has none yet.
    pub(crate) fn plan_hash(&self, secret: &Json, address: &str) -> Result<String> {
        let text = format!("plan:{address}");
        let key = match self.keys() {
            Some(_) => mac(&self.0.salt, &canonical(secret))?,
            None => self.stretch(format!("digest:{}", canonical(secret)))?,
        };
        mac(&key, &text).map(hex::encode)
    }

    /// The attributes to store. Equal secrets at two addresses get different digests.
    pub(crate) fn attributes(
        &self,
        spec: &BlockSpec,
        data: &Data,
        address: &Address,
    ) -> Result<Attributes> {
        let scheme = if self.keys().is_some() { KEYED } else { SLOW };
        Attributes::new(spec, data, &|secret| {
            self.digest(scheme, &hex::encode(&Sha256::digest(address.as_str())[..8]), secret)
        })
    }

    /// Replaces each digest in `stored` by the secret in `clear` that it is the digest of.
    pub(crate) fn recognise(&self, spec: &BlockSpec, stored: &mut Data, clear: &Data) {
        stored.zip_leaves(spec, clear, &mut |_, stored, clear| {
            if let (Data::Digest(digest), Some(secret)) = (&*stored, clear.json())
                && let Some([scheme, tag, _]) = parts(digest)
                && self.digest(scheme, tag, secret).is_ok_and(|fresh| fresh == *digest)
            {
                *stored = Data::leaf(secret.clone(), true);
            }
        });
    }

    /// Makes each keyed digest in `json` fit for a state in clear: it then needs no key, and is as
    /// slow to guess as any other.
    pub(super) fn harden(&self, json: &mut Json) -> Result<()> {
        match json {
            Json::Array(items) => items.iter_mut().try_for_each(|item| self.harden(item)),
            Json::Object(entries) => entries.values_mut().try_for_each(|item| self.harden(item)),
            Json::String(text) => {
                if let Some([KEYED, tag, hash]) = parts(text) {
                    let hardened = self.stretch(format!("keyed:{hash}"))?;
                    *text = written(HARDENED, &self.key_for(tag)?, &hardened);
                }
                Ok(())
            }
            _ => Ok(()),
        }
    }

    fn digest(&self, scheme: &str, tag: &str, secret: &Json) -> Result<String> {
        let text = canonical(secret);
        let hash = match scheme {
            SLOW => {
                let stretched = self.stretch(format!("digest:{text}"))?;
                Sha256::new().chain_update(stretched).chain_update(tag).finalize().into()
            }
            KEYED => mac(self.key_for(tag)?.as_bytes(), &text)?,
            HARDENED => {
                self.stretch(format!("keyed:{}", hex::encode(mac(tag.as_bytes(), &text)?)))?
            }
            _ => return Err("a digest has an unknown scheme".into()),
        };
        Ok(written(scheme, tag, &hash))
    }

    fn key_for(&self, tag: &str) -> Result<String> {
        let keys = self.keys().ok_or("a keyed digest is in a state that has no key")?;
        mac(&keys.for_digests, tag).map(hex::encode)
    }

    fn stretch(&self, text: String) -> Result<[u8; 32]> {
        let mut known = lock(&self.0.stretched);
        if let Some(stretched) = known.get(&text) {
            return Ok(*stretched);
        }
        let stretched = argon2id(text.as_bytes(), &self.0.salt, 19 * 1024, 2)?;
        known.insert(text, stretched);
        Ok(stretched)
    }
}

fn written(scheme: &str, tag: &str, hash: &[u8; 32]) -> String {
    format!("{DIGEST_PREFIX}{scheme}:{tag}:{}", hex::encode(hash))
}

fn parts(digest: &str) -> Option<[&str; 3]> {
    digest.strip_prefix(DIGEST_PREFIX)?.split(':').collect::<Vec<_>>().try_into().ok()
}
