//! The content of a file, which goes to a nameless temporary file when it is large.

use std::io::{self, Read, Seek, SeekFrom, Write};
use std::ops::Range;
use std::sync::{Arc, Mutex};

use tempfile::SpooledTempFile;

use super::lock;

/// Above this a blob costs a file descriptor instead of memory.
const LARGEST_IN_MEMORY: usize = 1 << 20;
const PIECE: u64 = 256 << 10;

/// A blob that is still being written.
pub(crate) struct Spool {
    file: SpooledTempFile,
    length: u64,
}

impl Spool {
    pub fn new() -> Self {
        Self { file: SpooledTempFile::new(LARGEST_IN_MEMORY), length: 0 }
    }

    pub fn push(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.length += bytes.len() as u64;
        self.file.write_all(bytes)
    }

    pub fn finish(self) -> Blob {
        Blob { file: Arc::new(Mutex::new(self.file)), range: 0..self.length }
    }
}

/// Cheap to clone.
#[derive(Clone)]
pub(crate) struct Blob {
    file: Arc<Mutex<SpooledTempFile>>,
    range: Range<u64>,
}

impl Blob {
    pub fn new(bytes: &[u8]) -> io::Result<Self> {
        let mut spool = Spool::new();
        spool.push(bytes)?;
        Ok(spool.finish())
    }

    pub fn len(&self) -> u64 {
        self.range.end - self.range.start
    }

    /// As much of this range as there is.
    pub fn slice(&self, range: Range<u64>) -> Self {
        let end = range.end.min(self.len());
        let range = self.range.start + range.start.min(end)..self.range.start + end;
        Self { file: Arc::clone(&self.file), range }
    }

    pub fn to_vec(&self) -> io::Result<Vec<u8>> {
        let mut bytes = vec![0; usize::try_from(self.len()).map_err(io::Error::other)?];
        let mut file = lock(&self.file);
        file.seek(SeekFrom::Start(self.range.start))?;
        file.read_exact(&mut bytes)?;
        Ok(bytes)
    }

    pub fn for_each_piece(&self, mut take: impl FnMut(&[u8])) -> io::Result<()> {
        (0..self.len().div_ceil(PIECE)).try_for_each(|index| {
            take(&self.slice(index * PIECE..(index + 1) * PIECE).to_vec()?);
            Ok(())
        })
    }
}

impl std::fmt::Debug for Blob {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "<{} bytes>", self.len())
    }
}
