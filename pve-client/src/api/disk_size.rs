//! Sizes such as `32G`.

use std::fmt;
use std::str::FromStr;

use super::Error;

const UNITS: [(char, u64); 4] = [('T', 1 << 40), ('G', 1 << 30), ('M', 1 << 20), ('K', 1 << 10)];

/// A disk's size. Units are binary, and a bare number is bytes.
///
/// It prints as Proxmox does, in the largest unit that divides it exactly.
///
/// ```
/// use pve_client::api::DiskSize;
///
/// assert_eq!("32768M".parse::<DiskSize>()?, DiskSize::from_gib(32));
/// assert_eq!(DiskSize::from_bytes(2252 << 20).to_string(), "2252M");
/// # Ok::<(), pve_client::api::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct DiskSize(u64);

impl DiskSize {
    /// A size in bytes.
    pub const fn from_bytes(bytes: u64) -> Self {
        Self(bytes)
    }

    /// A size in GiB.
    pub const fn from_gib(gib: u32) -> Self {
        Self((gib as u64) << 30)
    }

    /// The size in bytes.
    pub const fn bytes(self) -> u64 {
        self.0
    }
}

impl FromStr for DiskSize {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        parse(text).map(Self).ok_or_else(|| {
            Error::invalid(format!("{text:?} is not a disk size, such as 32G or 2252M"))
        })
    }
}

fn parse(text: &str) -> Option<u64> {
    let short = text.strip_suffix("iB").unwrap_or(text);
    let with_unit = |&(letter, unit)| Some((short.strip_suffix::<char>(letter)?, unit));
    let (number, unit): (&str, u64) = UNITS.iter().find_map(with_unit).unwrap_or((text, 1));
    let (whole, fraction) = number.split_once('.').unwrap_or((number, "0"));
    let digits = |text: &str| {
        text.bytes().all(|byte| byte.is_ascii_digit()).then(|| text.parse::<u128>().ok()).flatten()
    };
    let scale = 10u128.checked_pow(fraction.len().try_into().ok()?)?;
    let scaled = digits(whole)?.checked_mul(scale)?.checked_add(digits(fraction)?)?;
    (scaled.checked_mul(unit.into())? / scale).try_into().ok()
}

impl fmt::Display for DiskSize {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match UNITS.iter().find(|(_, unit)| self.0 > 0 && self.0.is_multiple_of(*unit)) {
            Some((letter, unit)) => write!(f, "{}{letter}", self.0 / unit),
            None => write!(f, "{}", self.0),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sizes_parse() {
        assert_eq!(parse("528K"), Some(528 << 10));
        assert_eq!(parse("1.5GiB"), Some(1536 << 20));
        assert_eq!(parse("1000"), Some(1000));
        for bad in ["", "G", "+4G", "-1", "1.G", ".5G", "1e3", "32g", "32GB", "1iB", "99999999T"] {
            assert_eq!(parse(bad), None, "{bad}");
        }
    }

    proptest::proptest! {
        #[test]
        fn printing_loses_nothing(number in 0..1u64 << 20, shift in 0..44) {
            let size = DiskSize::from_bytes(number << shift);
            proptest::prop_assert_eq!(size.to_string().parse::<DiskSize>().unwrap(), size);
        }
    }
}
