//! The firewall's small vocabularies, names and comments.

use std::fmt;

use iac_core::backend::{FromText, Review};
use iac_core::{Error, Field, Planned, Result};

use crate::api::PropertyString;
use crate::resources::choice::choice;
use crate::resources::mapping::{setting, stored_as_text};

choice! {
    /// What becomes of a packet that no rule matches.
    FirewallPolicy, "a firewall policy" {
        /// It passes.
        Accept = "ACCEPT",
        /// It is discarded silently.
        Drop = "DROP",
        /// It is discarded, and its sender is told.
        Reject = "REJECT",
    }
}

choice! {
    /// The syslog level at which the firewall logs packets.
    FirewallLogLevel, "a log level" {
        /// `emerg`.
        Emergency = "emerg",
        /// `alert`.
        Alert = "alert",
        /// `crit`.
        Critical = "crit",
        /// `err`.
        Error = "err",
        /// `warning`.
        Warning = "warning",
        /// `notice`.
        Notice = "notice",
        /// `info`.
        Info = "info",
        /// `debug`.
        Debug = "debug",
        /// Nothing is logged.
        Off = "nolog",
    }
}

/// How much the firewall may log, written like `rate=10/second,burst=20`, or `enable=0`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LogRateLimit {
    enabled: bool,
    burst: u32,
    rate: String,
}

impl FromText for LogRateLimit {
    fn from_text(text: &str) -> Result<Self> {
        let read = || {
            let parts = PropertyString::parse(text, Some("enable")).ok()?;
            let rate = parts.get("rate").unwrap_or("1/second");
            let (count, unit) = rate.split_once('/')?;
            let count = count.parse::<std::num::NonZeroU32>().ok()?;
            let is_sound = ["second", "minute", "hour", "day"].contains(&unit)
                && parts.iter().all(|(key, _)| ["enable", "burst", "rate"].contains(&key));
            is_sound.then_some(Self {
                enabled: parts.get("enable").map_or(Some(true), |_| parts.flag("enable"))?,
                burst: parts.get("burst").unwrap_or("5").parse().ok()?,
                rate: format!("{count}/{unit}"),
            })
        };
        read().ok_or_else(|| {
            Error::new(format!("{text:?} is not a log rate limit"))
                .with_detail("Write one like \"rate=10/second,burst=20\", or \"enable=0\".")
        })
    }
}

impl fmt::Display for LogRateLimit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "enable={},burst={},rate={}", u8::from(self.enabled), self.burst, self.rate)
    }
}

stored_as_text!(LogRateLimit);
setting!(FirewallPolicy, FirewallLogLevel => |text| Self::parse(text));
setting!(LogRateLimit => |text| Self::from_text(text).ok());

pub(super) const LONGEST_NAME: usize = 64;
pub(super) const LONGEST_GROUP_NAME: usize = 18;

pub(super) fn is_name(name: &str) -> bool {
    name.len() >= 2
        && name.starts_with(|c: char| c.is_ascii_alphabetic())
        && name.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c))
}

pub(super) fn require_name(name: &str, longest: usize) -> Result<()> {
    if is_name(name) && name.len() <= longest {
        return Ok(());
    }
    Err(Error::new(format!("{name:?} is not a name that the firewall takes")).with_detail(format!(
        "Write 2 to {longest} letters, digits, dashes and underscores, starting with a letter."
    )))
}

/// A comment as it will read back. Proxmox would write a second line into its file as a rule.
pub(super) fn comment(text: &str) -> Result<Option<String>> {
    match text.trim() {
        "" => Ok(None),
        "0" | "-" => Err(format!("Proxmox drops the comment {text:?}").into()),
        text if text.contains(|c: char| c.is_control() && c != '\t') => {
            Err(format!("the comment {text:?} is not one line of text").into())
        }
        // Proxmox trims its file as bytes, and takes this one for a blank.
        text if text.as_bytes().ends_with(&[0xA0]) => {
            Err(Error::new(format!("Proxmox would garble the last letter of the comment {text:?}"))
                .with_detail("Put something after it, such as a full stop."))
        }
        text => Ok(Some(text.to_owned())),
    }
}

pub(super) fn review_comment<R>(
    planned: &Planned<String>,
    field: Field<R, String>,
    review: &mut Review<'_, R>,
) {
    match planned.known().map(|text| comment(text)) {
        Some(Ok(text)) => review.set(field, text.unwrap_or_default()),
        Some(Err(error)) => review.error(field, error),
        None => {}
    }
}

/// Checks a name, and spells it in lower case as Proxmox will.
pub(super) fn review_name<R>(
    planned: &Planned<String>,
    longest: usize,
    field: Field<R, String>,
    review: &mut Review<'_, R>,
) -> Option<String> {
    let name = planned.known()?;
    require_name(name, longest).map_err(|error| review.error(field.clone(), error)).ok()?;
    review.set(field, name.to_lowercase());
    Some(name.to_lowercase())
}
