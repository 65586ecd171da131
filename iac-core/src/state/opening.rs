//! From a store's bytes to a [`State`] and back, in clear or encrypted.

use std::collections::BTreeMap;

use super::vault::Keys;
use super::{Encryption, Sealed, State, Vault, format, journal, utf8};
use crate::store::{Store, Stored};
use crate::{Error, Result};

const ENCRYPTED: &str = "iac-encrypted-state";

/// What a state is opened with.
#[derive(Clone, Copy)]
pub(crate) enum Access<'a> {
    /// With a key, only an encrypted state will do. Anyone can write one in clear, and a key that
    /// is set by accident must not lock a team out.
    Exactly(Option<&'a Encryption>),
    /// The key is used if the state is encrypted.
    IfNeeded(Option<&'a Encryption>),
}

enum Refusal {
    /// The file is sound, so the backup is no way out.
    Key(Error),
    Content(Error),
}

impl From<Error> for Refusal {
    fn from(error: Error) -> Self {
        Self::Content(error)
    }
}

impl State {
    pub(crate) fn empty(encryption: Option<&Encryption>) -> Result<Self> {
        Self::empty_of(uuid::Uuid::new_v4().to_string(), encryption)
    }

    pub(crate) fn empty_of(lineage: String, encryption: Option<&Encryption>) -> Result<Self> {
        Ok(Self {
            vault: Vault::new(&lineage, encryption.map(Keys::new).transpose()?),
            lineage,
            serial: 0,
            objects: BTreeMap::new(),
            outputs: BTreeMap::new(),
            foreign: Vec::new(),
            extra: serde_json::Map::new(),
        })
    }

    /// The state in `stored`, which was read from `store`.
    pub(crate) fn open(store: &dyn Store, stored: &Stored, access: Access<'_>) -> Result<Self> {
        Self::decode(stored, access).map_err(|refusal| {
            let (error, way_back) = match refusal {
                Refusal::Key(error) => (error, None),
                Refusal::Content(error) => (error, store.way_back()),
            };
            let doing = format!("cannot open the state in {store}");
            let error = error.map(|problem| problem.prefixed(&doing));
            let error = error.with_detail("It has not been changed.");
            way_back.into_iter().fold(error, Error::with_detail)
        })
    }

    /// The state in a file that belongs to no store.
    pub(crate) fn parse(bytes: &[u8], encryption: Option<&Encryption>) -> Result<Self> {
        let stored = Stored::new(bytes.to_vec(), Vec::new());
        if !stored.has_snapshot() {
            return Err("it is empty".into());
        }
        let state = Self::decode(&stored, Access::IfNeeded(encryption));
        state.map_err(|(Refusal::Key(error) | Refusal::Content(error))| error)
    }

    /// Whether `stored` cannot be opened, with whatever key.
    pub(crate) fn is_damaged(stored: &Stored, access: Access<'_>) -> bool {
        matches!(Self::decode(stored, access), Err(Refusal::Content(_)))
    }

    pub(crate) fn encode(&self) -> Result<Vec<u8>> {
        let snapshot = format::encode(self)?;
        let Some(Keys { cipher, for_digests }) = self.vault.keys() else { return Ok(snapshot) };
        let content = [&for_digests[..], &snapshot].concat();
        Sealed::new(ENCRYPTED, (&self.lineage, self.serial), cipher, &content)?.to_bytes()
    }

    /// The same state under another key, or in clear.
    pub(crate) fn rekeyed(mut self, encryption: Option<&Encryption>) -> Result<Self> {
        let keys = match (encryption, self.vault.keys()) {
            (Some(new), Some(old)) => Some(Keys { cipher: new.cipher()?, ..old.clone() }),
            (Some(new), None) => Some(Keys::new(new)?),
            (None, None) => None,
            (None, Some(_)) => {
                self.check_kept_secrets()?;
                // Only the stack can consent to its own being stored in clear. Terraform's came
                // that way, and nothing could work them out again.
                self.outputs.retain(|_, output| !output.sensitive || output.inherited);
                for object in self.objects.values_mut() {
                    object.attributes.values_mut().try_for_each(|json| self.vault.harden(json))?;
                }
                None
            }
        };
        Ok(Self { vault: Vault::new(&self.lineage, keys), ..self })
    }

    /// Unlike an output, a kept secret cannot be dropped and worked out again.
    fn check_kept_secrets(&self) -> Result<()> {
        let mut objects = self.objects.iter();
        match objects.find(|(_, it)| !it.notes.kept.is_empty() && !it.notes.kept_in_clear) {
            Some((id, _)) => Err(Error::new(format!("{id} has a secret that only state holds"))
                .with_detail("To allow it in clear, call `store_secrets_in_clear()` and apply.")),
            None => Ok(()),
        }
    }

    fn decode(stored: &Stored, access: Access<'_>) -> Result<Self, Refusal> {
        let (Access::Exactly(encryption) | Access::IfNeeded(encryption)) = access;
        let snapshot = utf8(stored.snapshot())?;
        let mut state = if !stored.has_snapshot() {
            Self::empty(encryption).map_err(Refusal::Key)?
        } else {
            match (format::decode(snapshot, None), access) {
                (Ok(_), Access::Exactly(Some(_))) => {
                    let error = Error::new("it is not encrypted, and a passphrase or key is set");
                    let remedy = "To encrypt it, run `state encrypt` (or `Engine::rekey`) once.";
                    return Err(Refusal::Key(error.with_detail(remedy)));
                }
                (Ok(state), _) => state,
                (Err(error), _) => match Sealed::find(ENCRYPTED, snapshot)? {
                    Some(sealed) => unseal(&sealed, encryption)?,
                    None => return Err(refusal(snapshot, error)),
                },
            }
        };
        journal::replay(&mut state, stored.journal())?;
        Ok(state)
    }
}

fn unseal(sealed: &Sealed, encryption: Option<&Encryption>) -> Result<State, Refusal> {
    let cipher = sealed.cipher(encryption).map_err(Refusal::Key)?;
    let content = sealed.open(&cipher)?;
    let (for_digests, snapshot) =
        content.split_first_chunk().ok_or_else(|| Error::new("it ends too early"))?;
    Ok(format::decode(snapshot, Some(Keys { cipher, for_digests: *for_digests }))?)
}

/// OpenTofu's encrypted state is sound, although nothing here can read it.
fn refusal(snapshot: &[u8], error: Error) -> Refusal {
    let file: serde_json::Value = serde_json::from_slice(snapshot).unwrap_or_default();
    if file.get("encryption_version").is_none() {
        return Refusal::Content(error);
    }
    Refusal::Key(Error::new("OpenTofu has encrypted it").with_detail(
        "Apply once with OpenTofu's `unencrypted` method, and the present one as its `fallback`. \
         `state encrypt` then encrypts it for this program.",
    ))
}
