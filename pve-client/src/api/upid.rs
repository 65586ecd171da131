//! The id of a task.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::Error;

/// The id of a task. It serializes as the server's own string.
///
/// ```
/// let task: pve_client::api::Upid =
///     "UPID:pve1:0000A1B2:0012C3D4:67000000:qmstart:100:deploy@pve!ci:".parse()?;
/// assert_eq!((task.node(), task.kind(), task.vmid()), ("pve1", "qmstart", Some(100)));
/// # Ok::<(), pve_client::api::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Upid(String);

impl Upid {
    fn field(&self, index: usize) -> &str {
        self.0.split(':').nth(index).unwrap_or_default()
    }

    /// The node that runs the task.
    pub fn node(&self) -> &str {
        self.field(1)
    }

    /// When it started, in seconds since 1970 by the node's clock.
    pub fn start_time(&self) -> u64 {
        u64::from_str_radix(self.field(4), 16).unwrap_or_default()
    }

    /// Its type, such as `qmcreate` or `download`.
    pub fn kind(&self) -> &str {
        self.field(5)
    }

    /// What it works on, which may be empty. For a clone it is the source's VMID.
    pub fn id(&self) -> &str {
        self.field(6)
    }

    /// Its [`id`](Self::id), if that is a number.
    pub fn vmid(&self) -> Option<u32> {
        self.id().parse().ok()
    }

    /// Who started it: `user@realm` or `user@realm!token`.
    pub fn user(&self) -> &str {
        self.field(7)
    }

    /// Whether it only hands a request to the HA manager, so that its end does not mean that the
    /// guest has started, stopped or moved.
    pub fn is_ha_request(&self) -> bool {
        matches!(self.kind(), "hastart" | "hastop" | "hamigrate")
    }

    /// The server's own string.
    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub(super) fn describe(&self) -> String {
        let space = if self.id().is_empty() { "" } else { " " };
        format!("task {}{space}{} on {}", self.kind(), self.id(), self.node())
    }
}

impl FromStr for Upid {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let is_hex = |field: &str| {
            (8..=16).contains(&field.len()) && field.bytes().all(|byte| byte.is_ascii_hexdigit())
        };
        match text.split(':').collect::<Vec<_>>()[..] {
            ["UPID", node, pid, pstart, start, kind, _, user, ""]
                if [pid, pstart, start].into_iter().all(is_hex)
                    && ![node, kind, user].contains(&"")
                    && !text.contains(|c: char| c == '/' || c.is_control()) =>
            {
                Ok(Self(text.to_owned()))
            }
            _ => Err(Error::invalid(format!("{text:?} is not the id of a Proxmox task"))),
        }
    }
}

impl fmt::Display for Upid {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl Serialize for Upid {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&self.0)
    }
}

impl<'de> Deserialize<'de> for Upid {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer)?.parse().map_err(serde::de::Error::custom)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const TEXT: &str = "UPID:pve1:0000A1B2:10012C3D4:67000000:srvreload::root@pam:";

    #[test]
    fn an_empty_id_and_a_long_pstart_round_trip() {
        let task: Upid = serde_json::from_value(TEXT.into()).unwrap();
        assert_eq!((task.id(), task.user(), task.start_time()), ("", "root@pam", 0x6700_0000));
        assert_eq!(serde_json::to_value(&task).unwrap(), TEXT);
    }

    #[test]
    fn damaged_ids_are_refused() {
        for (from, to) in [("pam:", "pam"), ("pve1", ""), ("pve1", "a/b"), ("A1B2", "XXXX")] {
            assert!(TEXT.replace(from, to).parse::<Upid>().is_err(), "{from} as {to}");
        }
    }
}
