//! Where Terraform's backends keep each workspace.

use object_store::path::Path;

use crate::{Error, Result};

#[derive(Clone)]
pub(super) enum Layout {
    /// `KEY`, and `PREFIX/NAME/KEY`.
    #[cfg(feature = "store-s3")]
    S3 { key: String, prefix: String },
    /// `PREFIX/NAME.tfstate`, the default workspace included.
    #[cfg(feature = "store-gcs")]
    Gcs { prefix: String },
    /// `KEY`, and `KEYenv:NAME`.
    #[cfg(feature = "store-azure")]
    Azure { key: String },
}

#[derive(Clone)]
pub(super) struct Paths {
    pub state: Path,
    pub lock: Path,
    pub journal: Path,
}

impl Paths {
    /// Named after the journal, which no layout takes for a workspace.
    pub(super) fn copy(&self, label: &str) -> Result<Path> {
        let journal = self.journal.as_ref();
        path(&format!("{}.{label}", journal.strip_suffix(".journal").unwrap_or(journal)))
    }
}

impl Layout {
    pub(super) fn paths(&self, workspace: Option<&str>) -> Result<Paths> {
        let (before, after) = self.around_name();
        let named = workspace.map(|name| format!("{before}{name}{after}"));
        let (state, lock, journal) = match self {
            #[cfg(feature = "store-s3")]
            Self::S3 { key, .. } => {
                let state = named.unwrap_or_else(|| key.clone());
                (state.clone(), format!("{state}.tflock"), format!("{state}.journal"))
            }
            #[cfg(feature = "store-gcs")]
            Self::Gcs { .. } => {
                let state = named.unwrap_or_else(|| format!("{before}default{after}"));
                let stem = state.strip_suffix(&after).unwrap_or(&state);
                (state.clone(), format!("{stem}.tflock"), format!("{state}.journal"))
            }
            // Any name that went on from the state's would be taken for another workspace.
            #[cfg(feature = "store-azure")]
            Self::Azure { key } => {
                let name = workspace.unwrap_or(crate::store::DEFAULT_WORKSPACE);
                let beside = |kind| format!("{key}.{kind}/{name}.{kind}");
                (named.unwrap_or_else(|| key.clone()), beside("tflock"), beside("journal"))
            }
        };
        Ok(Paths { state: path(&state)?, lock: path(&lock)?, journal: path(&journal)? })
    }

    /// The folder under which all named workspaces lie.
    pub(super) fn folder(&self) -> Result<Path> {
        let (before, _) = self.around_name();
        before.rsplit_once('/').map_or(Ok(Path::default()), |(folder, _)| path(folder))
    }

    pub(super) fn workspace_at<'a>(&self, key: &'a str) -> Option<&'a str> {
        let (before, after) = self.around_name();
        key.strip_prefix(&before)?.strip_suffix(&after)
    }

    /// What stands before and after a workspace's name in the key of its state.
    fn around_name(&self) -> (String, String) {
        match self {
            #[cfg(feature = "store-s3")]
            Self::S3 { key, prefix } => (as_folder(prefix), format!("/{key}")),
            #[cfg(feature = "store-gcs")]
            Self::Gcs { prefix } => (as_folder(prefix), ".tfstate".to_owned()),
            #[cfg(feature = "store-azure")]
            Self::Azure { key } => (format!("{key}env:"), String::new()),
        }
    }
}

#[cfg(any(feature = "store-s3", feature = "store-gcs"))]
fn as_folder(prefix: &str) -> String {
    match prefix.trim_matches('/') {
        "" => String::new(),
        prefix => format!("{prefix}/"),
    }
}

/// Refuses a key that the client would turn into another.
fn path(key: &str) -> Result<Path> {
    Path::parse(key).ok().filter(|path| !key.is_empty() && path.as_ref() == key).ok_or_else(|| {
        Error::new(format!("{key:?} cannot be the key of an object")).with_detail(
            "No part between slashes may be empty, \".\" or \"..\", or hold a control character.",
        )
    })
}
