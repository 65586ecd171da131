//! Who holds a lock.

use std::fmt;
use std::time::SystemTime;

use serde::{Deserialize, Serialize};

use super::Store;
use crate::text::printable;
use crate::{Error, Result};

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
        let holder = holder.cloned().unwrap_or_default();
        let mut error = Error::new("Error acquiring the state lock").with_detail(format!(
            "Another run holds it. Try again when that has ended.{}",
            holder.lines()
        ));
        error.lock = Some(LockFault::Held(Box::new(holder)));
        error
    }

    /// The error for a write that is refused because the lock is no longer ours.
    pub fn lost(because: impl fmt::Display) -> Error {
        let mut error = Error::new(format!("the lock is lost, because {because}"));
        error.lock = Some(LockFault::Lost);
        error
    }

    /// Fails unless `holder` is the lock that `force-unlock` was given the `id` of.
    pub(super) fn check_id(
        holder: Option<&Self>,
        id: &str,
        store: &dyn fmt::Display,
    ) -> Result<()> {
        match holder {
            None => Err(format!("{store} is not locked").into()),
            Some(holder) if holder.id == id => Ok(()),
            Some(holder) => {
                Err(Error::new(format!("the lock of {store} does not have the id {id:?}"))
                    .with_detail(format!("It has been left as it is.{}", holder.lines())))
            }
        }
    }

    fn lines(&self) -> String {
        let Self { id, operation, who, created, path, info, .. } = self;
        let fields = [
            ("ID:", id),
            ("Path:", path),
            ("Operation:", operation),
            ("Who:", who),
            ("Created:", created),
            ("Info:", info),
        ];
        let known = fields.iter().filter(|(_, value)| !value.is_empty());
        known.map(|(label, value)| format!("\n{label:<11}{}", printable(value))).collect()
    }
}

/// The answer to `force-unlock` where a lock ends with its process.
pub(super) async fn refuse_force(store: &dyn Store) -> Result<()> {
    let error = match store.lock(&LockInfo::new("force-unlock")).await {
        Ok(lease) => return lease.release().await.and(LockInfo::check_id(None, "", &store)),
        Err(error) => error,
    };
    let Some(holder) = error.lock_holder() else { return Err(error) };
    Err(Error::new(format!("the lock of {store} belongs to a process that is still running"))
        .with_detail(format!("It ends with that process, and needs no freeing.{}", holder.lines())))
}

/// What an [`Error`] has to do with a lock.
#[derive(Clone, PartialEq, Eq)]
pub(crate) enum LockFault {
    Held(Box<LockInfo>),
    Lost,
}

impl Error {
    /// Who holds the state's lock, if that is what went wrong. What is not known is empty.
    pub fn lock_holder(&self) -> Option<&LockInfo> {
        match &self.lock {
            Some(LockFault::Held(holder)) => Some(holder),
            _ => None,
        }
    }

    /// Whether state was not written because the run no longer holds its lock.
    pub fn is_lock_lost(&self) -> bool {
        self.lock == Some(LockFault::Lost)
    }
}
