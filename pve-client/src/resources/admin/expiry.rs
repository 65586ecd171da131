//! The end of a user's or a token's life.

use std::fmt;
use std::time::{Duration, UNIX_EPOCH};

use iac_core::backend::FromText;
use iac_core::{Error, Result};
use serde::{Deserialize, Serialize};

/// The last second of the year 9999, after which a date has no spelling.
const LATEST: u64 = 253_402_300_799;

/// When a [`User`](crate::User) or an [`ApiToken`](crate::ApiToken) stops working.
///
/// Write `2030-01-31T12:00:00Z`, or `2030-01-31` for the start of that day in UTC.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Expiry(u64);

impl Expiry {
    pub(super) fn at(seconds: u64) -> Self {
        Self(seconds.min(LATEST))
    }

    pub(super) fn has_passed(self) -> bool {
        UNIX_EPOCH.elapsed().is_ok_and(|now| now.as_secs() >= self.0)
    }

    /// Proxmox's `expire`, in which 0 is never.
    pub(super) fn to_option(expiry: Option<Self>) -> u64 {
        expiry.map_or(0, |expiry| expiry.0)
    }
}

impl FromText for Expiry {
    fn from_text(text: &str) -> Result<Self> {
        let midnight = if text.contains('T') { "" } else { "T00:00:00Z" };
        let time = humantime::parse_rfc3339(&format!("{text}{midnight}")).ok();
        let seconds = time.and_then(|time| time.duration_since(UNIX_EPOCH).ok());
        seconds.map(|it| it.as_secs()).filter(|it| *it > 0).map(Self::at).ok_or_else(|| {
            Error::new(format!("{text:?} is not a date or a time in UTC"))
                .with_detail("Write one like \"2030-01-31\" or \"2030-01-31T12:00:00Z\".")
        })
    }
}

impl fmt::Display for Expiry {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        humantime::format_rfc3339_seconds(UNIX_EPOCH + Duration::from_secs(self.0)).fmt(f)
    }
}

impl TryFrom<String> for Expiry {
    type Error = Error;

    fn try_from(text: String) -> Result<Self> {
        Self::from_text(&text)
    }
}

impl From<Expiry> for String {
    fn from(expiry: Expiry) -> Self {
        expiry.to_string()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn dates_and_times_are_read_and_the_rest_is_refused() {
        assert_eq!(Expiry::from_text("2030-01-01").unwrap(), Expiry(1_893_456_000));
        assert_eq!(Expiry::from_text("2030-01-01T00:01:00Z").unwrap(), Expiry(1_893_456_060));
        assert_eq!(Expiry::at(u64::MAX).to_string(), "9999-12-31T23:59:59Z");
        for text in ["", "never", "2030-02-30", "1970-01-01", "2030-01-01T00:00:00+02:00", "ééééé"]
        {
            assert!(Expiry::from_text(text).is_err(), "{text}");
        }
    }
}
