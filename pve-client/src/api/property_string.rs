//! Values such as `local-lvm:vm-100-disk-0,size=32G,ssd=1`.

use std::fmt;

use super::{Error, Params, Result, ToParam};

/// A list of `key=value` properties, in which one key's name may be left out.
///
/// Order and unknown keys survive a round trip. Equality ignores order and spelling of the
/// default key.
///
/// ```
/// use pve_client::api::PropertyString;
///
/// let mut disk = PropertyString::parse("local-lvm:vm-100-disk-0,size=32G", Some("file"))?;
/// assert_eq!(disk.get("file"), Some("local-lvm:vm-100-disk-0"));
/// disk.set("ssd", true)?;
/// assert_eq!(disk.to_string(), "local-lvm:vm-100-disk-0,size=32G,ssd=1");
/// assert!(disk.set("serial", "a,backup=0").is_err());
/// # Ok::<(), pve_client::api::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct PropertyString {
    properties: Params,
    /// The key that is printed without its name.
    bare_key: Option<String>,
}

impl PropertyString {
    /// An empty list. `default_key` is the key whose name is left out, if the option has one.
    pub fn new(default_key: Option<&str>) -> Self {
        Self { properties: Params::new(), bare_key: default_key.map(str::to_owned) }
    }

    /// Reads `text`.
    ///
    /// # Errors
    ///
    /// Where the server would refuse it: a key twice, an empty key or value, or a value without a
    /// key when there is no default.
    pub fn parse(text: &str, default_key: Option<&str>) -> Result<Self> {
        let invalid = |problem| Error::invalid(format!("invalid property string: {problem}"));
        let mut parsed = Self::new(default_key);
        for part in text.split(',').filter(|part| !part.trim().is_empty()) {
            let (key, value) = match (part.split_once('='), default_key) {
                (Some(("", _)), _) | (None, None) => {
                    return Err(invalid("a value has no key".to_owned()));
                }
                (Some((key, "")), _) => return Err(invalid(format!("{key:?} has no value"))),
                (Some((key, value)), _) => {
                    parsed.bare_key.take_if(|bare| bare == key);
                    (key, value)
                }
                (None, Some(key)) => (key, part),
            };
            if parsed.get(key).is_some() {
                return Err(invalid(format!("{key:?} is given twice")));
            }
            parsed.properties.set(key, value);
        }
        Ok(parsed)
    }

    /// The value of `key`.
    pub fn get(&self, key: &str) -> Option<&str> {
        self.properties.get(key)
    }

    /// The value of `key`, if it is a boolean in any of its spellings.
    pub fn flag(&self, key: &str) -> Option<bool> {
        self.properties.flag(key)
    }

    /// Sets `key`, which keeps its place if it has one. The default key is added at the front.
    ///
    /// # Errors
    ///
    /// If the value is blank or holds a comma or a control character, or the key is not a plain
    /// word. The format has no quoting, so these would be read as other properties.
    pub fn set(&mut self, key: &str, value: impl ToParam) -> Result<()> {
        self.set_text(key, value.to_param())
    }

    /// Like [`set`](Self::set), for chaining.
    pub fn with(mut self, key: &str, value: impl ToParam) -> Result<Self> {
        self.set(key, value).map(|()| self)
    }

    fn set_text(&mut self, key: &str, value: String) -> Result<()> {
        check_key(key)?;
        if value.trim().is_empty() {
            return Err(Error::invalid(format!("the value of {key:?} must not be empty")));
        }
        if let Some(c) = value.chars().find(|c| *c == ',' || c.is_control()) {
            return Err(Error::invalid(format!("the value of {key:?} must not contain {c:?}")));
        }
        if self.bare_key.as_deref() == Some(key) && self.get(key).is_none() {
            let front = std::iter::once((key, value.as_str()));
            self.properties = front.chain(self.iter()).collect();
        } else {
            self.properties.set(key, value);
        }
        Ok(())
    }

    /// Takes `key` out.
    pub fn remove(&mut self, key: &str) -> Option<String> {
        self.properties.remove(key)
    }

    /// Every key and value, in order.
    pub fn iter(&self) -> impl Iterator<Item = (&str, &str)> {
        self.properties.iter()
    }

    /// Whether there are no properties.
    pub fn is_empty(&self) -> bool {
        self.properties.is_empty()
    }
}

/// Refuses a key that could be read as several.
pub(super) fn check_key(key: &str) -> Result<()> {
    if !key.is_empty() && key.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c)) {
        return Ok(());
    }
    Err(Error::invalid(format!("{key:?} is not a valid key")))
}

impl PartialEq for PropertyString {
    fn eq(&self, other: &Self) -> bool {
        self.properties == other.properties
    }
}

impl Eq for PropertyString {}

impl fmt::Display for PropertyString {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (index, (key, value)) in self.iter().enumerate() {
            let separator = if index == 0 { "" } else { "," };
            // A bare value that holds "=" would be read as another key.
            if self.bare_key.as_deref() == Some(key) && !value.contains('=') {
                write!(f, "{separator}{value}")?;
            } else {
                write!(f, "{separator}{key}={value}")?;
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn disk(text: &str) -> Result<PropertyString> {
        PropertyString::parse(text, Some("file"))
    }

    #[test]
    fn spelling_and_order_survive() {
        for text in ["", "a:b,z=1,new=x;y", "ssd=1,a:b", "file=a:b,serial=YQ=="] {
            assert_eq!(disk(text).unwrap().to_string(), text);
        }
        assert_eq!(disk("ssd=1,,a:b").unwrap(), disk("file=a:b,ssd=1").unwrap());
    }

    #[test]
    fn what_the_server_refuses_is_refused() {
        for text in ["a,b", "a,file=b", "file=b,a", "ssd=", "=1", "ssd=1,ssd=0"] {
            assert!(disk(text).is_err(), "{text}");
        }
        assert!(PropertyString::parse("virtio", None).is_err());
    }

    #[test]
    fn edits_keep_the_rest() {
        let mut edited = disk("ssd=on,cache=none,size=1G").unwrap();
        assert_eq!(edited.flag("ssd"), Some(true));
        edited.set("ssd", false).unwrap();
        edited.set("file", "a:8").unwrap();
        assert_eq!(edited.remove("cache").as_deref(), Some("none"));
        assert_eq!(edited.to_string(), "a:8,ssd=0,size=1G");
    }

    proptest::proptest! {
        #[test]
        fn a_value_never_becomes_another_key(key in "file|[a=,]{0,2}", value in "[a=,; \n]{0,6}") {
            if let Ok(set) = disk("ssd=1").unwrap().with(&key, &value) {
                let expected = Params::new().with("ssd", 1).with(key, value);
                proptest::prop_assert_eq!(disk(&set.to_string()).unwrap().properties, expected);
            }
        }
    }
}
