//! A lock on a whole file that Terraform respects, and that ends with the process.

use std::fs::File;
use std::io;
use std::path::Path;

/// Takes the lock, or returns `false` if someone else has it.
///
/// Terraform uses `fcntl`, which on Linux does not see `flock`. The open-file-description kind
/// also excludes other handles in this process, and survives their closing.
#[cfg(target_os = "linux")]
pub(super) fn try_lock(file: &File) -> io::Result<bool> {
    use nix::errno::Errno;

    match set_lock(file, nix::libc::F_WRLCK as _) {
        Ok(()) => Ok(true),
        Err(Errno::EAGAIN | Errno::EACCES) => Ok(false),
        Err(other) => Err(other.into()),
    }
}

/// Closing the file is not enough: a child process shares it for a moment while it starts.
#[cfg(target_os = "linux")]
pub(super) fn unlock(file: &File) -> io::Result<()> {
    Ok(set_lock(file, nix::libc::F_UNLCK as _)?)
}

#[cfg(target_os = "linux")]
fn set_lock(file: &File, l_type: nix::libc::c_short) -> nix::Result<()> {
    use nix::fcntl::{FcntlArg, fcntl};
    use nix::libc::{SEEK_SET, flock};

    let whole_file = flock { l_type, l_whence: SEEK_SET as _, l_start: 0, l_len: 0, l_pid: 0 };
    fcntl(file, FcntlArg::F_OFD_SETLK(&whole_file)).map(drop)
}

#[cfg(not(target_os = "linux"))]
pub(super) fn unlock(file: &File) -> io::Result<()> {
    file.unlock()
}

/// Takes the lock, or returns `false` if someone else has it.
#[cfg(not(target_os = "linux"))]
pub(super) fn try_lock(file: &File) -> io::Result<bool> {
    match file.try_lock() {
        Ok(()) => Ok(true),
        Err(std::fs::TryLockError::WouldBlock) => Ok(false),
        Err(std::fs::TryLockError::Error(error)) => Err(error),
    }
}

/// Whether `path` still names `file`. A lock stays with the file when another takes its name.
#[cfg(unix)]
pub(super) fn is_at(file: &File, path: &Path) -> io::Result<bool> {
    use std::os::unix::fs::MetadataExt;

    let held = file.metadata()?;
    match std::fs::metadata(path) {
        Ok(named) => Ok((named.dev(), named.ino()) == (held.dev(), held.ino())),
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(false),
        Err(error) => Err(error),
    }
}

/// Whether `path` still names a file.
#[cfg(not(unix))]
pub(super) fn is_at(_: &File, path: &Path) -> io::Result<bool> {
    path.try_exists()
}
