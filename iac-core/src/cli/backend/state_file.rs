//! `-state`.

use std::fmt;
use std::path::Path;
use std::sync::Arc;

use async_trait::async_trait;

use super::LOCAL;
use super::record::Record;
use crate::cli::Session;
use crate::store::{Lease, LocalStore, LockInfo, Store, Stored};
use crate::{Error, Result};

/// One file, which is the state of whichever workspace is selected.
#[derive(Clone)]
pub(in crate::cli) struct StateFile(LocalStore);

impl StateFile {
    pub(in crate::cli) fn new(path: &Path) -> Self {
        Self(LocalStore::new(path))
    }
}

/// Beside a remote state, a file would be a second one that creates everything again.
pub(in crate::cli) fn refuse_beside_remote(session: &Session) -> Result<()> {
    let given = Record::load()?.map(|record| record.given(&session.in_code)).transpose()?;
    match session.in_code.kind(&given.unwrap_or_default()) {
        None | Some(LOCAL) => Ok(()),
        Some(kind) => Err(Error::new(format!(
            "-state names a file, and this folder keeps its state in the {kind} backend"
        ))
        .with_detail("Leave it out, or work in another folder.")),
    }
}

impl fmt::Display for StateFile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

#[async_trait]
impl Store for StateFile {
    async fn read(&self) -> Result<Stored> {
        self.0.read().await
    }

    async fn lock(&self, info: &LockInfo) -> Result<Box<dyn Lease>> {
        self.0.lock(info).await
    }

    fn workspace(&self, _: &str) -> Result<Arc<dyn Store>> {
        Ok(Arc::new(self.clone()))
    }

    fn has_backup(&self) -> bool {
        self.0.has_backup()
    }

    fn way_back(&self) -> Option<String> {
        self.0.way_back()
    }
}
