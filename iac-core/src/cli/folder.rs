//! The files in which a working folder remembers its store and its workspace.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use crate::private_file::private;
use crate::{Context, Result};

/// A file in `TF_DATA_DIR`, or else in `.terraform`.
pub(super) fn data_file(name: &str) -> PathBuf {
    path_in_env("TF_DATA_DIR").unwrap_or_else(|| ".terraform".into()).join(name)
}

pub(super) fn path_in_env(variable: &str) -> Option<PathBuf> {
    std::env::var_os(variable).filter(|path| !path.is_empty()).map(PathBuf::from)
}

pub(super) fn read_if_there(path: &Path) -> Result<Option<Vec<u8>>> {
    match fs::read(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        bytes => bytes.map(Some).context(format_args!("cannot read {}", path.display())),
    }
}

/// Puts `bytes` at `path` in one step, with mode 0600.
pub(super) fn replace(path: &Path, bytes: &[u8]) -> Result<()> {
    publish(path, bytes, |draft| fs::rename(draft, path))
}

/// As [`replace`], but a file that is there stays.
pub(super) fn create(path: &Path, bytes: &[u8]) -> Result<()> {
    publish(path, bytes, |draft| match fs::hard_link(draft, path) {
        Err(_) if path.exists() => Ok(()),
        // Not every file system has links.
        linked => linked.or_else(|_| fs::rename(draft, path)),
    })
}

fn publish(path: &Path, bytes: &[u8], name: impl FnOnce(&Path) -> io::Result<()>) -> Result<()> {
    let draft = path.with_extension(format!("{}.tmp", uuid::Uuid::new_v4().simple()));
    let written = path.parent().map_or(Ok(()), fs::create_dir_all).and_then(|()| {
        let mut file = private().write(true).create_new(true).open(&draft)?;
        file.write_all(bytes)?;
        file.sync_all()?;
        name(&draft)
    });
    let _ = fs::remove_file(&draft);
    written.context(format_args!("cannot write {}", path.display()))
}
