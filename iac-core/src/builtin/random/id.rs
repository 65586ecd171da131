//! `random_id`.

use base64::prelude::{BASE64_STANDARD, BASE64_URL_SAFE_NO_PAD, Engine};
use serde_json::Value as Json;

use super::{SOURCE, adopted, fill, malformed};
use crate::Result;
use crate::backend::{Operation, Reading, Resource, Review, Schema, TerraformEntry, async_trait};
use crate::builtin::Builtin;

const MOST_BYTES: usize = 1024;

/// `random_id`: random bytes that stay the same until an argument changes. They are not secret.
#[derive(Clone, Debug, Schema)]
#[non_exhaustive]
pub struct RandomId {
    /// How many bytes, from 1 to 1024.
    #[iac(replace)]
    pub byte_length: usize,
    /// Text to put before every form but `id`.
    #[iac(replace)]
    pub prefix: Option<String>,
    /// Any value. A change draws new bytes.
    #[iac(json, sensitive, replace)]
    pub keepers: Option<Json>,
    /// The bytes in URL-safe base64, without the prefix.
    #[iac(output)]
    pub id: String,
    /// The bytes in hexadecimal.
    #[iac(output)]
    pub hex: String,
    /// The bytes as a decimal number.
    #[iac(output)]
    pub dec: String,
    /// The bytes in base64.
    #[iac(output)]
    pub b64_std: String,
    /// The bytes in URL-safe base64.
    #[iac(output)]
    pub b64_url: String,
}

impl RandomId {
    fn of(bytes: &[u8], prefix: Option<String>) -> Self {
        let prefixed = |text: &str| format!("{}{text}", prefix.as_deref().unwrap_or_default());
        let id = BASE64_URL_SAFE_NO_PAD.encode(bytes);
        Self {
            byte_length: bytes.len(),
            hex: prefixed(&hex::encode(bytes)),
            dec: prefixed(&decimal(bytes)),
            b64_std: prefixed(&BASE64_STANDARD.encode(bytes)),
            b64_url: prefixed(&id),
            id,
            prefix,
            keepers: None,
        }
    }
}

#[async_trait]
impl Resource for RandomId {
    const TYPE_NAME: &'static str = "random_id";
    const IMPORT_FORMS: &'static [&'static str] = &["BASE64URL", "PREFIX,BASE64URL"];
    const TERRAFORM_SOURCE: Option<&'static str> = SOURCE;
    type Provider = Builtin;

    fn review(planned: &RandomIdPlan, review: &mut Review<'_, Self>) {
        if let Some(length) = planned.byte_length.known().filter(|n| !(1..=MOST_BYTES).contains(n))
        {
            review.error(Self::BYTE_LENGTH, format!("{length} is not between 1 and {MOST_BYTES}"));
        }
    }

    async fn create(&self, _: &(), _: &Operation) -> Result<Self> {
        let mut bytes = vec![0; self.byte_length];
        fill(&mut bytes)?;
        Ok(Self { keepers: self.keepers.clone(), ..Self::of(&bytes, self.prefix.clone()) })
    }

    async fn read(&self, _: &(), _: &Reading) -> Result<Option<Self>> {
        Ok(Some(self.clone()))
    }

    async fn delete(&self, _: &(), _: &Operation) -> Result<()> {
        Ok(())
    }

    async fn import(id: &str, _: &(), _: &Reading) -> Result<Option<Self>> {
        let (prefix, encoded) = id.rsplit_once(',').unwrap_or(("", id));
        let bytes = BASE64_URL_SAFE_NO_PAD.decode(encoded).ok();
        let bytes = bytes.filter(|bytes| (1..=MOST_BYTES).contains(&bytes.len()));
        let bytes = bytes.ok_or_else(|| malformed::<Self>(id))?;
        Ok(Some(Self::of(&bytes, Some(prefix.to_owned()).filter(|prefix| !prefix.is_empty()))))
    }

    async fn adopt(entry: TerraformEntry<'_>, _: &(), _: &Reading) -> Result<Option<Self>> {
        adopted(entry, "hex")
    }

    async fn import_id(&self, _: &()) -> Result<Option<String>> {
        let prefix = self.prefix.iter().filter(|prefix| !prefix.is_empty());
        Ok(Some(prefix.map(|prefix| format!("{prefix},")).collect::<String>() + &self.id))
    }
}

/// Big-endian `bytes` as a decimal number.
fn decimal(bytes: &[u8]) -> String {
    let mut digits = vec![0];
    for byte in bytes {
        let mut carry = u32::from(*byte);
        for digit in &mut digits {
            carry += *digit * 256;
            (*digit, carry) = (carry % 10, carry / 10);
        }
        while carry > 0 {
            digits.push(carry % 10);
            carry /= 10;
        }
    }
    digits.iter().rev().map(u32::to_string).collect()
}

#[cfg(test)]
mod tests {
    use super::decimal;

    #[test]
    fn decimal_agrees_with_integers() {
        for number in [0, 9, 256, 1_000_000, u128::MAX] {
            assert_eq!(decimal(&number.to_be_bytes()), number.to_string());
        }
    }
}
