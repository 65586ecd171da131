//! Resources whose fields each stand for one of Proxmox's settings.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use ipnet::{Ipv4Net, Ipv6Net};

use crate::api::{Params, ToParam};

/// The value of a setting. Empty text is no value.
pub(crate) trait Setting: Sized {
    fn spell(&self) -> String;
    fn read(text: &str) -> Option<Self>;
}

/// Implements [`Setting`] through `Display` and the given parser.
macro_rules! setting {
    ($($type:ty),+ => |$text:ident| $parse:expr) => {$(
        impl $crate::resources::mapping::Setting for $type {
            fn spell(&self) -> String {
                self.to_string()
            }

            fn read($text: &str) -> Option<Self> {
                $parse
            }
        }
    )+};
}

setting!(String, u16, u32, IpAddr, Ipv4Addr, Ipv6Addr, Ipv4Net, Ipv6Net => |text| text.parse().ok());

impl Setting for bool {
    fn spell(&self) -> String {
        self.to_param()
    }

    // The cluster's `enable` may be any number.
    fn read(text: &str) -> Option<Self> {
        text.parse::<u64>().ok().map(|number| number > 0)
    }
}

impl<T: Setting> Setting for Option<T> {
    fn spell(&self) -> String {
        self.as_ref().map(T::spell).unwrap_or_default()
    }

    fn read(text: &str) -> Option<Self> {
        Some(T::read(text))
    }
}

/// All of these lists are unordered, so they are sorted to compare equal.
impl<T: Setting> Setting for Vec<T> {
    fn spell(&self) -> String {
        let mut words: Vec<String> = self.iter().map(T::spell).collect();
        words.sort();
        words.dedup();
        words.join(",")
    }

    fn read(text: &str) -> Option<Self> {
        text.split([',', ';', ' ']).filter(|word| !word.is_empty()).map(T::read).collect()
    }
}

pub(crate) trait Mapped {
    /// The settings that have a value.
    fn settings(&self) -> Params;

    /// Puts `settings` in place of all that are mapped.
    fn fill(&mut self, settings: &Params);
}

/// Implements [`Mapped`] from `field: "key"` pairs.
macro_rules! mapped {
    ($type:ty { $($field:ident: $key:literal,)* }) => {
        impl $crate::resources::mapping::Mapped for $type {
            fn settings(&self) -> $crate::api::Params {
                let all = [$(($key, $crate::resources::mapping::Setting::spell(&self.$field))),*];
                all.into_iter().filter(|(_, value)| !value.is_empty()).collect()
            }

            fn fill(&mut self, settings: &$crate::api::Params) {
                $(
                    let text = settings.get($key).map(str::trim_end).filter(|it| !it.is_empty());
                    self.$field =
                        text.and_then($crate::resources::mapping::Setting::read).unwrap_or_default();
                )*
            }
        }
    };
}

pub(crate) use {mapped, setting};

/// What to set and what to delete, to get from `old` to `new`.
pub(crate) fn difference(old: &Params, new: &Params) -> (Params, Vec<String>) {
    let set = new.iter().filter(|(key, value)| old.get(key) != Some(value));
    let deleted = old.iter().filter(|(key, _)| new.get(key).is_none());
    (set.collect(), deleted.map(|(key, _)| key.to_owned()).collect())
}

/// Makes a type that has `FromText` and `Display` a field that state holds as text.
macro_rules! stored_as_text {
    ($($type:ty),+) => {$(
        impl serde::Serialize for $type {
            fn serialize<S: serde::Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
                to.collect_str(self)
            }
        }

        impl<'de> serde::Deserialize<'de> for $type {
            fn deserialize<D: serde::Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
                let text = <String as serde::Deserialize>::deserialize(from)?;
                iac_core::backend::FromText::from_text(&text).map_err(serde::de::Error::custom)
            }
        }
    )+};
}

pub(crate) use stored_as_text;
