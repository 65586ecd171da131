//! Points in time, which the services write with 0, 3 or 6 fractional digits.

use std::time::{Duration, SystemTime, UNIX_EPOCH};

use time::OffsetDateTime;
use time::format_description::well_known::Rfc3339;

/// The end of the year 9999, past which a time cannot be written.
const LATEST: Duration = Duration::from_secs(253_402_300_799);

/// The time since 1970.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Stamp(Duration);

impl Stamp {
    pub fn parse(text: &str) -> Option<Self> {
        OffsetDateTime::parse(text, &Rfc3339).ok().map(|time| SystemTime::from(time).into())
    }

    pub fn plus(self, duration: Duration) -> Self {
        Self(self.0.saturating_add(duration).min(LATEST))
    }

    pub fn since(self, earlier: Self) -> Duration {
        self.0.saturating_sub(earlier.0)
    }

    pub fn whole_seconds(self) -> Self {
        Self(Duration::from_secs(self.0.as_secs()))
    }

    pub fn seconds(self) -> String {
        self.write("")
    }

    pub fn millis(self) -> String {
        self.write(&format!(".{:03}", self.0.subsec_millis()))
    }

    pub fn micros(self) -> String {
        self.write(&format!(".{:06}", self.0.subsec_micros()))
    }

    fn write(self, fraction: &str) -> String {
        let time = OffsetDateTime::UNIX_EPOCH + self.0;
        let (hour, minute, second) = time.to_hms();
        format!("{}T{hour:02}:{minute:02}:{second:02}{fraction}Z", time.date())
    }
}

impl From<SystemTime> for Stamp {
    fn from(time: SystemTime) -> Self {
        Self::default().plus(time.duration_since(UNIX_EPOCH).unwrap_or_default())
    }
}

impl From<Stamp> for SystemTime {
    fn from(stamp: Stamp) -> Self {
        UNIX_EPOCH + stamp.0
    }
}
