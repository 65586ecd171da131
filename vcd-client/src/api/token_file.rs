//! The JSON file that holds an API token or a service account's token.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use serde_json::Value as Json;
use tempfile::NamedTempFile;

use super::{Error, Result};

pub(super) struct TokenFile {
    path: PathBuf,
    contents: Json,
}

impl TokenFile {
    pub(super) fn read(path: &Path) -> Result<Self> {
        let unreadable = |error| problem(path, "cannot read", error);
        let text = fs::read_to_string(path).map_err(unreadable)?;
        let contents: Json =
            serde_json::from_str(text.trim_start_matches('\u{feff}')).unwrap_or_default();
        if !contents["refresh_token"].is_string() {
            return Err(Error::invalid(format!(
                "the token file {} is not JSON with a `refresh_token`",
                path.display()
            )));
        }
        Ok(Self { path: fs::canonicalize(path).map_err(unreadable)?, contents })
    }

    pub(super) fn token(&self) -> &str {
        self.contents["refresh_token"].as_str().unwrap_or_default()
    }

    /// Makes sure that the next token can be kept, before this one is spent.
    pub(super) fn prepare(&self) -> Result<NamedTempFile> {
        NamedTempFile::new_in(self.path.parent().unwrap_or(&self.path))
            .map_err(|error| problem(&self.path, "cannot write beside", error))
    }

    pub(super) fn replace(mut self, mut draft: NamedTempFile, token: &str) -> Result<()> {
        self.contents["refresh_token"] = token.into();
        let text = format!("{:#}\n", self.contents);
        let renamed = (draft.write_all(text.as_bytes()))
            .and_then(|()| draft.as_file().sync_all())
            .and_then(|()| Ok(draft.persist(&self.path).map(drop)?));
        // A file that is mounted into a container can be written, but not renamed over.
        renamed.or_else(|_| fs::write(&self.path, text)).map_err(|error| {
            problem(&self.path, "cannot save the new token in", error)
                .with_detail("The old one is spent, so the account has to be authorized again.")
        })
    }
}

fn problem(path: &Path, what: &str, error: io::Error) -> Error {
    Error::invalid(format!("{what} the token file {}: {error}", path.display()))
}
