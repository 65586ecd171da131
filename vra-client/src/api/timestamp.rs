//! A moment, as vRA writes it.

use std::fmt;
use std::time::SystemTime;

use iac_core::backend::FromText;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

/// A moment in time. As text it is RFC 3339, or a date, which means its start in UTC.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Timestamp(jiff::Timestamp);

impl Timestamp {
    pub(crate) fn now() -> Self {
        Self(jiff::Timestamp::now())
    }

    /// Negative if `other` is the later one.
    pub(crate) fn seconds_after(self, other: Self) -> i64 {
        self.0.as_second() - other.0.as_second()
    }

    pub(super) fn to_wire(self) -> String {
        format!("{:.3}", self.0)
    }
}

impl FromText for Timestamp {
    fn from_text(text: &str) -> iac_core::Result<Self> {
        let text = text.trim();
        let parsed = text.parse().or_else(|_| format!("{text}T00:00:00Z").parse());
        parsed.map(Self).map_err(|_| {
            format!("{text:?} is not a time such as 2030-01-31 or 2030-01-31T18:00:00+01:00").into()
        })
    }
}

impl TryFrom<Timestamp> for SystemTime {
    type Error = iac_core::Error;

    fn try_from(moment: Timestamp) -> iac_core::Result<Self> {
        moment.0.try_into().map_err(|_| "the system's clock cannot hold this time".into())
    }
}

impl TryFrom<SystemTime> for Timestamp {
    type Error = iac_core::Error;

    fn try_from(moment: SystemTime) -> iac_core::Result<Self> {
        moment.try_into().map(Self).map_err(|_| "the time is after the year 9999".into())
    }
}

impl fmt::Display for Timestamp {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl Serialize for Timestamp {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for Timestamp {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Self::from_text(&String::deserialize(deserializer)?).map_err(de::Error::custom)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_of_a_moment_is_the_same() {
        for text in [
            "2030-01-31",
            "2030-01-31T00:00:00Z",
            "2030-01-31T00:00:00.000Z",
            "2030-01-31T00:00:00.000000Z",
            "2030-01-31T03:00:00+03:00",
            "2030-01-31T00:00:00.000+0000",
        ] {
            assert_eq!(Timestamp::from_text(text).unwrap().to_wire(), "2030-01-31T00:00:00.000Z");
        }
        for text in ["31.01.2030", "2030-01-31T00:00:00", "2030-02-30"] {
            assert!(Timestamp::from_text(text).is_err(), "{text}");
        }
    }
}
