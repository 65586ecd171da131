//! Scheduled backups.

use serde_json::Value;

use super::collection::{Addressing, Collection, Layout};
use crate::api::reply;
use crate::api::{Client, Params};

/// A scheduled backup.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct BackupJobInfo {
    /// Its id.
    pub id: String,
    /// Its options, spelt as they are sent. Defaults are not filled in.
    pub options: Params,
}

const JOBS: Layout<BackupJobInfo> = Layout {
    id_key: "id",
    addressing: Addressing::Usual,
    has_delete: true,
    absent: &["No such job"],
    parse: |id, entry| {
        let fields = entry.as_object()?.iter();
        let options = fields.filter(|(key, _)| !["id", "type", "next-run"].contains(&key.as_str()));
        let options = options.filter_map(|(key, value)| Some((key, as_sent(value)?))).collect();
        Some(BackupJobInfo { id, options })
    },
};

/// Options such as `prune-backups` are sent as property strings, and read back as objects.
fn as_sent(value: &Value) -> Option<String> {
    let parts: Vec<String> = match value {
        Value::Object(properties) => (properties.iter())
            .filter_map(|(key, value)| Some(format!("{key}={}", reply::text(value)?)))
            .collect(),
        Value::Array(items) => items.iter().filter_map(reply::text).collect(),
        scalar => return reply::text(scalar),
    };
    Some(parts.join(","))
}

impl Client {
    /// The backup jobs.
    pub(crate) fn backup_jobs(&self) -> Collection<BackupJobInfo> {
        Collection::new(self, &["cluster", "backup"], &JOBS)
    }
}
