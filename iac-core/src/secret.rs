//! A value that must not be printed or stored.

use std::fmt;
use std::marker::PhantomData;

use serde::de::{Deserialize, Deserializer, Visitor};

/// The newtype name by which our deserializers know to keep a value out of their errors.
pub(crate) const SERDE_NAME: &str = "$iac::Secret";

pub(crate) const MASK: &str = "(sensitive value)";

/// `text` with each of `secrets` masked, also where it stands quoted.
pub(crate) fn without_secrets(text: &str, secrets: &[String]) -> String {
    // Masking a letter or two would garble the message, and so give them away.
    let mut secrets: Vec<&String> = secrets.iter().filter(|secret| secret.len() > 3).collect();
    // One may be part of another.
    secrets.sort_by_key(|secret| std::cmp::Reverse(secret.len()));
    secrets.into_iter().fold(text.to_owned(), |text, secret| {
        let spellings = [format!("{secret:?}"), serde_json::json!(secret).to_string()];
        let escaped = spellings.iter().map(|quoted| &quoted[1..quoted.len() - 1]);
        escaped.chain([secret.as_str()]).fold(text, |text, spelling| text.replace(spelling, MASK))
    })
}

/// A password, token or key.
///
/// It has no `Display` and no `Serialize`, and its `Debug` shows nothing. Use it as the type of a
/// variable or of a resource's field.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct Secret<T = String>(T);

impl<T> Secret<T> {
    /// Marks `value` as secret.
    pub fn new(value: T) -> Self {
        Self(value)
    }

    /// The value itself.
    pub fn expose(&self) -> &T {
        &self.0
    }
}

impl From<String> for Secret {
    fn from(value: String) -> Self {
        Self(value)
    }
}

impl<T: Clone> From<&Secret<T>> for Secret<T> {
    fn from(secret: &Self) -> Self {
        secret.clone()
    }
}

impl From<&String> for Secret {
    fn from(text: &String) -> Self {
        text.as_str().into()
    }
}

impl From<&str> for Secret {
    fn from(value: &str) -> Self {
        Self(value.to_owned())
    }
}

impl<T> fmt::Debug for Secret<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(MASK)
    }
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for Secret<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Inner<T>(PhantomData<T>);

        impl<'de, T: Deserialize<'de>> Visitor<'de> for Inner<T> {
            type Value = T;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("a secret value")
            }

            fn visit_newtype_struct<D: Deserializer<'de>>(self, inner: D) -> Result<T, D::Error> {
                T::deserialize(inner)
            }
        }

        deserializer.deserialize_newtype_struct(SERDE_NAME, Inner(PhantomData)).map(Self)
    }
}
