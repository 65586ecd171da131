//! Who holds a lock.

use std::time::SystemTime;

use serde::{Deserialize, Serialize};

use crate::Error;

/// The record of a lock, which serialises as Terraform's does.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
#[non_exhaustive]
pub struct LockInfo {
    /// The lock's own id.
    #[serde(rename = "ID")]
    pub id: String,
    /// What the holder is doing, such as `OperationTypeApply`.
    pub operation: String,
    /// Free text.
    pub info: String,
    /// `user@host`.
    pub who: String,
    /// The holder's version.
    pub version: String,
    /// When it was taken, in RFC 3339.
    pub created: String,
    /// The state that it locks.
    pub path: String,
}

impl LockInfo {
    /// A record for this process, now.
    pub fn new(operation: impl Into<String>) -> Self {
        let user = std::env::var("USER").or_else(|_| std::env::var("USERNAME"));
        let host = gethostname::gethostname();
        Self {
            id: uuid::Uuid::new_v4().to_string(),
            operation: operation.into(),
            who: format!("{}@{}", user.as_deref().unwrap_or("unknown"), host.to_string_lossy()),
            version: env!("CARGO_PKG_VERSION").to_owned(),
            created: humantime::format_rfc3339_seconds(SystemTime::now()).to_string(),
            ..Self::default()
        }
    }

    /// The error for a lock that `holder`, or someone unknown, has already.
    pub fn contention(holder: Option<&Self>) -> Error {
        let error = Error::new("Error acquiring the state lock");
        error.with_detail(match holder {
            Some(Self { id, operation, who, created, path, .. }) => format!(
                "Another run holds it. Try again when that has ended.\n\
                 ID:        {id}\nPath:      {path}\nOperation: {operation}\n\
                 Who:       {who}\nCreated:   {created}"
            ),
            None => "Another run holds it. Try again when that has ended.".to_owned(),
        })
    }
}
