//! API versions.

use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Version(u8, u8);

impl Version {
    pub const V10_4: Self = Self(37, 0);
    pub const V10_4_1: Self = Self(37, 1);
    pub const V10_5_1: Self = Self(38, 1);

    pub const ALL: [Self; 12] = [
        Self(36, 0),
        Self(36, 1),
        Self(36, 2),
        Self(36, 3),
        Self(37, 0),
        Self(37, 1),
        Self(37, 2),
        Self(37, 3),
        Self(38, 0),
        Self(38, 1),
        Self(39, 0),
        Self(39, 1),
    ];

    pub fn parse(text: &str) -> Option<Self> {
        let (major, minor) = text.split_once('.')?;
        Some(Self(major.parse().ok()?, minor.parse().ok()?))
    }

    /// The `version` parameter of an `Accept` header.
    pub fn accepted_by(accept: &str) -> Option<Self> {
        accept.split([';', ',']).find_map(|part| Self::parse(part.trim().strip_prefix("version=")?))
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.0, self.1)
    }
}
