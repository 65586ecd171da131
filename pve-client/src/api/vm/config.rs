//! A VM's config as the server reports it.

use serde_json::Value;

use crate::api::Params;
use crate::api::reply::{self, Fields};

/// A VM's config. Defaults are not filled in, and `cipassword` reads as stars.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct VmConfig {
    /// Every option but `digest` and `lock`.
    pub options: Params,
    /// Identifies this version of the config, for [`VmUpdate::digest`](super::VmUpdate::digest).
    pub digest: Option<String>,
    /// What holds the VM, such as `create`, `clone` or `backup`.
    pub lock: Option<String>,
}

impl VmConfig {
    pub(super) fn parse(data: &Value) -> Option<Self> {
        let fields = data.as_object()?.iter();
        let mut options: Params =
            fields.filter_map(|(key, value)| Some((key, option_text(value)?))).collect();
        Some(Self { digest: options.remove("digest"), lock: options.remove("lock"), options })
    }
}

/// A VM's config now and after its next start. A restart inside the guest does not count.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct PendingConfig {
    /// The options in effect, without `digest` and `lock`.
    pub current: Params,
    /// The options after the next start.
    pub next: Params,
    /// The keys that wait to be added, changed or deleted, sorted.
    pub pending: Vec<String>,
    /// Those of them that wait to be deleted by force, which destroys a disk's data.
    pub forced_deletions: Vec<String>,
    /// Identifies this version of the config, for [`VmUpdate::digest`](super::VmUpdate::digest).
    pub digest: Option<String>,
    /// What holds the VM, such as `create`, `clone` or `backup`.
    pub lock: Option<String>,
}

impl PendingConfig {
    pub(super) fn parse(data: &Value) -> Option<Self> {
        // The server lists them in a different order each time.
        let mut entries: Vec<&Value> = data.as_array()?.iter().collect();
        entries.sort_by_key(|entry| entry["key"].as_str());
        let mut config = Self::default();
        for entry in entries {
            let key = entry["key"].as_str()?;
            let (value, pending) = (option_text(&entry["value"]), option_text(&entry["pending"]));
            let deleted = entry.number("delete").is_some_and(|delete| delete > 0);
            match key {
                "digest" => config.digest = value,
                "lock" => config.lock = value,
                _ => {
                    if deleted || pending.is_some() {
                        config.pending.push(key.to_owned());
                    }
                    if entry.number("delete") == Some(2) {
                        config.forced_deletions.push(key.to_owned());
                    }
                    let next = pending.as_ref().or(value.as_ref()).filter(|_| !deleted);
                    config.next.extend(next.map(|next| (key, next)));
                    config.current.extend(value.map(|value| (key, value)));
                }
            }
        }
        Some(config)
    }
}

/// A list or an object, which no known option is, is kept as its JSON.
fn option_text(value: &Value) -> Option<String> {
    reply::text(value).or_else(|| (!value.is_null()).then(|| value.to_string()))
}
