//! Sizes of memory and disks.

use std::borrow::Borrow;
use std::cmp::Ordering;
use std::fmt;
use std::iter::Sum;
use std::ops::{Add, Mul};
use std::str::FromStr;

use serde::de::{self, Deserialize, Deserializer, Unexpected, Visitor};
use serde::{Serialize, Serializer};

use crate::{Error, Result};

/// A size in mebibytes.
///
/// It is written as a bare number, and read from one or from text with a unit. Every unit is a
/// power of 1024, as on the platforms: `4G`, `4 GB`, `4Gi` and `4 GiB` are the same. Sums and
/// products stop at the largest size.
///
/// ```
/// use iac_core::{GiB, MiB};
///
/// assert_eq!("1.5G".parse(), Ok(MiB(1536)));
/// assert_eq!("4096".parse(), Ok(MiB::from(GiB(4))));
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct MiB(pub u64);

/// A size in gibibytes, written and read like [`MiB`].
///
/// ```
/// use iac_core::GiB;
///
/// assert_eq!("2T".parse(), Ok(GiB(2048)));
/// assert!("512M".parse::<GiB>().is_err());
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct GiB(pub u64);

/// A size too large for `MiB` becomes the largest there is.
impl From<GiB> for MiB {
    fn from(size: GiB) -> Self {
        Self(size.0.saturating_mul(1024))
    }
}

macro_rules! compare {
    ($($left:ident $right:ident),*) => {$(
        impl PartialEq<$right> for $left {
            fn eq(&self, other: &$right) -> bool {
                self.bytes() == other.bytes()
            }
        }

        impl PartialOrd<$right> for $left {
            fn partial_cmp(&self, other: &$right) -> Option<Ordering> {
                Some(self.bytes().cmp(&other.bytes()))
            }
        }
    )*};
}

compare!(MiB GiB, GiB MiB);

macro_rules! size {
    ($name:ident, $shift:literal) => {
        impl $name {
            const UNIT: Unit = Unit { name: stringify!($name), shift: $shift };

            fn bytes(self) -> u128 {
                u128::from(self.0) << $shift
            }
        }

        impl<Other: Into<Self>> Add<Other> for $name {
            type Output = Self;

            fn add(self, other: Other) -> Self {
                Self(self.0.saturating_add(other.into().0))
            }
        }

        impl Mul<u64> for $name {
            type Output = Self;

            fn mul(self, times: u64) -> Self {
                Self(self.0.saturating_mul(times))
            }
        }

        impl<Item: Borrow<Self>> Sum<Item> for $name {
            fn sum<I: Iterator<Item = Item>>(sizes: I) -> Self {
                sizes.fold(Self(0), |sum, size| sum + *size.borrow())
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.pad(&format!("{} {}", self.0, Self::UNIT.name))
            }
        }

        impl FromStr for $name {
            type Err = Error;

            fn from_str(text: &str) -> Result<Self> {
                let refuse = |expected| Error::new(format!("expected {expected}, found {text:?}"));
                Self::UNIT.count(text).map(Self).map_err(refuse)
            }
        }

        impl Serialize for $name {
            fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.serialize_u64(self.0)
            }
        }

        impl<'de> Deserialize<'de> for $name {
            fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                deserializer.deserialize_any(Self::UNIT).map(Self)
            }
        }
    };
}

size!(MiB, 20);
size!(GiB, 30);

/// A unit of `1 << shift` bytes.
#[derive(Clone, Copy)]
struct Unit {
    name: &'static str,
    shift: u32,
}

impl Unit {
    /// How many of this unit `text` stands for, or else what was expected.
    fn count(self, text: &str) -> Result<u64, String> {
        let text = text.trim();
        let (number, suffix) = text.split_at(text.find(char::is_alphabetic).unwrap_or(text.len()));
        let shift = self.shift_of(suffix).ok_or_else(|| self.forms())?;
        let number = number.trim_end();
        let (whole, fraction) = number.split_once(['.', ',']).unwrap_or((number, ""));
        if fraction.len() == 3 && (1..=3).contains(&whole.len()) && !whole.starts_with('0') {
            return Err(
                "a size whose point or comma cannot mean both thousands and decimals".into()
            );
        }
        // Spreadsheets show 4096 as `4 096` in many countries.
        let groups: Vec<&str> = whole.split(char::is_whitespace).collect();
        let is_grouped = groups.iter().skip(1).all(|group| group.len() == 3);
        let whole = if is_grouped { groups.concat() } else { whole.to_owned() };
        let digits = format!("{whole}{fraction}");
        if digits.is_empty() || !digits.bytes().all(|byte| byte.is_ascii_digit()) {
            return Err(self.forms());
        }

        let too_large = || "a smaller size".to_owned();
        let scaled = digits.parse::<u128>().ok().and_then(|digits| digits.checked_mul(1 << shift));
        let divisor = u32::try_from(fraction.len())
            .ok()
            .and_then(|places| 10u128.checked_pow(places)?.checked_mul(1 << self.shift));
        let (scaled, divisor) = scaled.zip(divisor).ok_or_else(too_large)?;
        if scaled % divisor != 0 {
            return Err(format!("a whole number of {}", self.name));
        }
        u64::try_from(scaled / divisor).map_err(|_| too_large())
    }

    fn shift_of(self, suffix: &str) -> Option<u32> {
        let suffix = suffix.to_ascii_lowercase();
        match suffix.as_bytes() {
            [] => Some(self.shift),
            [b'b'] => Some(0),
            [prefix] | [prefix, b'b' | b'i'] | [prefix, b'i', b'b'] => {
                b"kmgtp".iter().zip(1..).find(|(known, _)| *known == prefix).map(|(_, n)| n * 10)
            }
            _ => None,
        }
    }

    fn forms(self) -> String {
        format!("a size such as 4G or 4 GiB, or a number of {}", self.name)
    }
}

impl Visitor<'_> for Unit {
    type Value = u64;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.forms())
    }

    fn visit_u64<E: de::Error>(self, count: u64) -> Result<u64, E> {
        Ok(count)
    }

    fn visit_i64<E: de::Error>(self, count: i64) -> Result<u64, E> {
        u64::try_from(count).map_err(|_| E::invalid_value(Unexpected::Signed(count), &self))
    }

    fn visit_f64<E: de::Error>(self, count: f64) -> Result<u64, E> {
        self.count(&count.to_string())
            .map_err(|expected| E::invalid_value(Unexpected::Float(count), &expected.as_str()))
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<u64, E> {
        self.count(text)
            .map_err(|expected| E::invalid_value(Unexpected::Str(text), &expected.as_str()))
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{from_value, json, to_value};

    use super::*;

    #[test]
    fn every_spelling_of_a_size_is_the_same() {
        for text in ["4096", "4096.0", "4G", "4g", "4 GiB", "4GB", "4Gi", " 4\u{a0}G ", "4096M"] {
            assert_eq!(text.parse(), Ok(MiB(4096)), "{text}");
        }
        for text in ["1 536", "1\u{202f}536 MB", "1536,00", "1,5 GB"] {
            assert_eq!(text.parse(), Ok(MiB(1536)), "{text}");
        }
        assert_eq!("0.5T".parse(), Ok(GiB(512)));
        assert_eq!("34359738368 B".parse(), Ok(GiB(32)));
    }

    #[test]
    fn a_refusal_says_what_was_expected() {
        let refusal = |text: &str| text.parse::<GiB>().unwrap_err().to_string();
        assert_eq!(refusal("1500M"), r#"expected a whole number of GiB, found "1500M""#);
        for text in ["1,024", "2.000", "2.000 GB"] {
            assert!(refusal(text).contains("thousands and decimals"), "{text}");
        }
        assert!(refusal("99999999999999999999999P").contains("a smaller size"));
        for text in ["", ".", "G", "-1", "4 gigs", "1.2.3.4", "1 2", "1,048,576", "4G4", "1e3"] {
            assert!(refusal(text).contains("a size such as 4G"), "{text}");
        }
    }

    #[test]
    fn a_bare_number_is_in_the_types_own_unit() {
        assert_eq!(from_value::<GiB>(json!(32)).unwrap(), GiB(32));
        assert_eq!(from_value::<MiB>(json!(32.0)).unwrap(), MiB(32));
        assert_eq!(from_value::<MiB>(json!("2G")).unwrap(), MiB(2048));
        assert!(from_value::<MiB>(json!(-1)).is_err());
        assert!(from_value::<GiB>(json!(1.5)).is_err());
        assert_eq!(to_value(GiB(32)).unwrap(), json!(32));
    }

    #[test]
    fn what_is_displayed_reads_back() {
        assert_eq!(MiB(512).to_string(), "512 MiB");
        assert_eq!(GiB(u64::MAX).to_string().parse(), Ok(GiB(u64::MAX)));
    }

    #[test]
    fn sizes_compare_and_add_up_across_units() {
        assert!(MiB(2049) > GiB(2) && GiB(2) == MiB(2048) && GiB(u64::MAX) > MiB(u64::MAX));
        assert_eq!([MiB(512) * 3, MiB(512) + GiB(1)].iter().sum::<MiB>(), GiB(3));
    }

    #[test]
    fn a_huge_size_saturates() {
        assert_eq!(GiB(u64::MAX) * 2 + GiB(1), GiB(u64::MAX));
        assert_eq!(MiB::from(GiB(u64::MAX)), MiB(u64::MAX));
    }
}
