//! Reading the local file.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use iac_core::{Context, Result};
use sha2::Digest;

use crate::ChecksumAlgorithm;

/// The digest of the file at `path` in bare hex, in constant memory.
pub(super) async fn digest(path: &str, algorithm: ChecksumAlgorithm) -> Result<String> {
    let hash = match algorithm {
        ChecksumAlgorithm::Md5 => hash::<md5::Md5>,
        ChecksumAlgorithm::Sha1 => hash::<sha1::Sha1>,
        ChecksumAlgorithm::Sha224 => hash::<sha2::Sha224>,
        ChecksumAlgorithm::Sha256 => hash::<sha2::Sha256>,
        ChecksumAlgorithm::Sha384 => hash::<sha2::Sha384>,
        ChecksumAlgorithm::Sha512 => hash::<sha2::Sha512>,
    };
    let owned = path.to_owned();
    let outcome = tokio::task::spawn_blocking(move || hash(owned.as_ref())).await;
    outcome.map_err(io::Error::other).flatten().context(format_args!("cannot read {path:?}"))
}

fn hash<D: Digest>(path: &Path) -> io::Result<String> {
    // Before opening, which would wait for a pipe's other end.
    let metadata = path.metadata()?;
    if !metadata.is_file() {
        return Err(io::Error::other("it is not a plain file"));
    }
    if metadata.len() == 0 {
        return Err(io::Error::other("it is empty"));
    }
    let (mut file, mut hasher, mut buffer) = (File::open(path)?, D::new(), vec![0; 256 << 10]);
    loop {
        match file.read(&mut buffer) {
            Ok(0) => return Ok(hex::encode(hasher.finalize())),
            Ok(read) => hasher.update(&buffer[..read]),
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            Err(error) => return Err(error),
        }
    }
}
