//! Locks that a server keeps as a record, and that outlive their run.

use serde_json::{Map, Value as Json};

use super::LockInfo;
use crate::Error;
use crate::text::printable;

impl LockInfo {
    /// Servers send null for what they do not know.
    pub(super) fn parse(record: &[u8]) -> Option<Self> {
        let mut fields: Map<String, Json> = serde_json::from_slice(record).ok()?;
        fields.retain(|_, value| value.is_string());
        serde_json::from_value(fields.into()).ok()
    }

    /// The error for the run whose lock this one has replaced.
    pub(super) fn took_over(&self) -> Error {
        let [who, since] = [&self.who, &self.created].map(|text| printable(text));
        Self::lost(format_args!("it was freed by force, and {who} has held it since {since}"))
    }

    /// Adds the way out, for a failure that may have left this lock behind.
    pub(super) fn may_remain(&self, error: Error) -> Error {
        if error.is_lock_lost() {
            return error;
        }
        error.with_detail(format!(
            "If the lock has stayed, free it with `force-unlock {}`.",
            self.id
        ))
    }
}
