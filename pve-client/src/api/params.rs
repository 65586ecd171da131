//! Parameters and guest options, as Proxmox spells them.

use std::fmt;

use iac_core::Secret;
use indexmap::IndexMap;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};

use super::reply::parse_flag;
use super::{DiskSize, PropertyString};

const ESCAPED_IN_SSH_KEYS: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_');

/// A value that has a spelling in the API. Booleans are `0` and `1`.
pub trait ToParam {
    /// That spelling.
    fn to_param(&self) -> String;
}

macro_rules! as_displayed {
    ($($type:ty),*) => {$(
        impl ToParam for $type {
            fn to_param(&self) -> String {
                self.to_string()
            }
        }
    )*};
}

as_displayed!(str, String, u8, u16, u32, u64, usize, i32, i64, f64, DiskSize, PropertyString);

impl ToParam for bool {
    fn to_param(&self) -> String {
        u8::from(*self).to_string()
    }
}

impl ToParam for Secret {
    fn to_param(&self) -> String {
        self.expose().clone()
    }
}

impl<T: ToParam + ?Sized> ToParam for &T {
    fn to_param(&self) -> String {
        T::to_param(self)
    }
}

/// An ordered map of a call's parameters or a guest's options, whether we know them or not.
///
/// Equality ignores order. `Debug` hides passwords, and URLs because they may hold one.
///
/// ```
/// let options = pve_client::api::Params::new().with("cores", 2).with("onboot", true);
/// assert_eq!(options.get("onboot"), Some("1"));
/// ```
#[derive(Clone, Default, PartialEq, Eq)]
pub struct Params(IndexMap<String, String>);

impl Params {
    /// An empty map.
    pub fn new() -> Self {
        Self::default()
    }

    /// The map with `key` set.
    #[must_use]
    pub fn with(mut self, key: impl Into<String>, value: impl ToParam) -> Self {
        self.set(key, value);
        self
    }

    /// The map with `key` set if there is a value.
    #[must_use]
    pub fn with_some(self, key: impl Into<String>, value: Option<impl ToParam>) -> Self {
        match value {
            Some(value) => self.with(key, value),
            None => self,
        }
    }

    /// Sets `key`, which keeps its place if it has one.
    pub fn set(&mut self, key: impl Into<String>, value: impl ToParam) {
        self.0.insert(key.into(), value.to_param());
    }

    /// The value of `key`.
    pub fn get(&self, key: &str) -> Option<&str> {
        self.0.get(key).map(String::as_str)
    }

    /// The value of `key`, if it is a boolean in any of its spellings.
    pub fn flag(&self, key: &str) -> Option<bool> {
        parse_flag(self.get(key)?)
    }

    /// Takes `key` out.
    pub fn remove(&mut self, key: &str) -> Option<String> {
        self.0.shift_remove(key)
    }

    /// Every key and value, in order.
    pub fn iter(&self) -> impl Iterator<Item = (&str, &str)> {
        self.0.iter().map(|(key, value)| (key.as_str(), value.as_str()))
    }

    /// Whether there are no keys.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Sets a VM's `sshkeys`, which Proxmox wants percent-encoded inside the form's own encoding.
    pub fn set_ssh_keys(&mut self, keys: impl IntoIterator<Item = impl AsRef<str>>) {
        let lines: Vec<String> = keys.into_iter().map(|key| key.as_ref().trim().into()).collect();
        let text = lines.join("\n");
        self.set("sshkeys", utf8_percent_encode(&text, ESCAPED_IN_SSH_KEYS).to_string());
    }

    /// The keys in a VM's `sshkeys`, decoded.
    pub fn ssh_keys(&self) -> Vec<String> {
        let text = percent_decode_str(self.get("sshkeys").unwrap_or_default()).decode_utf8_lossy();
        text.lines().map(str::trim).filter(|key| !key.is_empty()).map(str::to_owned).collect()
    }

    pub(super) fn secrets(&self) -> impl Iterator<Item = &str> {
        self.iter().filter(|(key, _)| is_secret(key)).map(|(_, value)| value)
    }
}

fn is_secret(key: &str) -> bool {
    ["password", "secret", "token", "tfa-challenge"].iter().any(|word| key.contains(word))
}

impl<K: Into<String>, V: ToParam> Extend<(K, V)> for Params {
    fn extend<I: IntoIterator<Item = (K, V)>>(&mut self, pairs: I) {
        pairs.into_iter().for_each(|(key, value)| self.set(key, value));
    }
}

impl<K: Into<String>, V: ToParam> FromIterator<(K, V)> for Params {
    fn from_iter<I: IntoIterator<Item = (K, V)>>(pairs: I) -> Self {
        let mut params = Self::new();
        params.extend(pairs);
        params
    }
}

impl fmt::Debug for Params {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let shown = self.iter().map(|(key, value)| {
            (key, if is_secret(key) || key == "url" { "(sensitive value)" } else { value })
        });
        f.debug_map().entries(shown).finish()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ssh_keys_are_encoded_once_and_read_back() {
        let mut options = Params::new();
        options.set_ssh_keys(["ssh-rsa A+/= a@b\n", "ssh-ed25519 B"]);
        let encoded = "ssh-rsa%20A%2B%2F%3D%20a%40b%0Assh-ed25519%20B";
        assert_eq!(options.get("sshkeys"), Some(encoded));
        assert_eq!(options.ssh_keys(), ["ssh-rsa A+/= a@b", "ssh-ed25519 B"]);
    }

    #[test]
    fn debug_hides_passwords() {
        let options = Params::new().with("name", "web").with("cipassword", "marker");
        assert_eq!(format!("{options:?}"), r#"{"name": "web", "cipassword": "(sensitive value)"}"#);
    }
}
