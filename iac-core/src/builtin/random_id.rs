//! `random_id`.

use base64::prelude::{BASE64_STANDARD, BASE64_URL_SAFE_NO_PAD, Engine};
use serde_json::Value as Json;

use super::Builtin;
use crate::Result;
use crate::backend::{Operation, Reading, Resource, Review, Schema, async_trait};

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

#[async_trait]
impl Resource for RandomId {
    const TYPE_NAME: &'static str = "random_id";
    type Provider = Builtin;

    fn review(planned: &RandomIdPlan, review: &mut Review<'_, Self>) {
        if let Some(length) = planned.byte_length.known().filter(|n| !(1..=MOST_BYTES).contains(n))
        {
            review.error(Self::BYTE_LENGTH, format!("{length} is not between 1 and {MOST_BYTES}"));
        }
    }

    async fn create(&self, _: &(), _: &Operation) -> Result<Self> {
        let mut bytes = vec![0; self.byte_length];
        getrandom::fill(&mut bytes).map_err(|cause| format!("cannot get random bytes: {cause}"))?;
        let prefixed = |text: &str| format!("{}{text}", self.prefix.as_deref().unwrap_or_default());
        let id = BASE64_URL_SAFE_NO_PAD.encode(&bytes);
        Ok(Self {
            hex: prefixed(&hex::encode(&bytes)),
            dec: prefixed(&decimal(&bytes)),
            b64_std: prefixed(&BASE64_STANDARD.encode(&bytes)),
            b64_url: prefixed(&id),
            id,
            ..self.clone()
        })
    }

    async fn read(&self, _: &(), _: &Reading) -> Result<Option<Self>> {
        Ok(Some(self.clone()))
    }

    async fn delete(&self, _: &(), _: &Operation) -> Result<()> {
        Ok(())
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
