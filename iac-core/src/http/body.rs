//! A request body that is read while it is sent.

use std::fs::File;
use std::io::{self, Read};
use std::path::PathBuf;
use std::pin::Pin;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};
use std::task::{Context, Poll};
use std::{fmt, thread};

use hyper::body::{Bytes, Frame, SizeHint};
use tokio::sync::mpsc;

const CHUNK_BYTES: u64 = 256 << 10;
const CHUNKS_AHEAD: usize = 2;

/// Bytes and files, sent one after another under a `Content-Length`, in constant memory.
///
/// Each attempt reads the files from their start. Clones share the count of what has been sent.
#[derive(Clone, Default)]
#[must_use]
pub struct Body {
    parts: Vec<Part>,
    sent: Arc<AtomicU64>,
}

#[derive(Clone)]
enum Part {
    Bytes(Bytes),
    File(PathBuf, u64),
}

impl Body {
    /// An empty body.
    pub fn new() -> Self {
        Self::default()
    }

    /// Appends `bytes`.
    pub fn bytes(mut self, bytes: impl Into<Vec<u8>>) -> Self {
        self.parts.push(Part::Bytes(bytes.into().into()));
        self
    }

    /// Appends the file at `path`. The request fails unless it has `size` bytes.
    pub fn file(mut self, path: impl Into<PathBuf>, size: u64) -> Self {
        self.parts.push(Part::File(path.into(), size));
        self
    }

    /// Its length in bytes.
    pub fn size(&self) -> u64 {
        let sizes = self.parts.iter().map(|part| match part {
            Part::Bytes(bytes) => bytes.len() as u64,
            Part::File(_, size) => *size,
        });
        sizes.fold(0, u64::saturating_add)
    }

    /// How many bytes the latest attempt has handed to its connection.
    pub fn sent(&self) -> u64 {
        self.sent.load(Ordering::Relaxed)
    }

    /// Starts an attempt. `fault` gets the reason if the body cannot be read to its end.
    pub(super) fn open(&self, fault: Arc<OnceLock<String>>) -> io::Result<reqwest::Body> {
        let (sender, chunks) = mpsc::channel(CHUNKS_AHEAD);
        let parts = self.parts.clone();
        thread::Builder::new().spawn(move || {
            for part in parts {
                match part {
                    Part::Bytes(bytes) => drop(sender.blocking_send(bytes)),
                    Part::File(path, size) => {
                        if let Err(error) = File::open(&path).and_then(|it| pump(it, size, &sender))
                        {
                            let _ = fault.set(format!("cannot read {path:?}: {error}"));
                            return;
                        }
                    }
                }
            }
        })?;
        self.sent.store(0, Ordering::Relaxed);
        Ok(reqwest::Body::wrap(Attempt { chunks, left: self.size(), sent: self.sent.clone() }))
    }
}

fn pump(mut file: File, size: u64, sender: &mpsc::Sender<Bytes>) -> io::Result<()> {
    let mut left = size;
    loop {
        // Before each chunk, so that a file which changes is never sent as if it were whole.
        if file.metadata()?.len() != size {
            return Err(io::Error::other(format!("it no longer has {size} bytes")));
        }
        let mut chunk = vec![0; left.min(CHUNK_BYTES) as usize];
        file.read_exact(&mut chunk)?;
        left -= chunk.len() as u64;
        if sender.blocking_send(chunk.into()).is_err() || left == 0 {
            return Ok(());
        }
    }
}

struct Attempt {
    chunks: mpsc::Receiver<Bytes>,
    left: u64,
    sent: Arc<AtomicU64>,
}

impl hyper::body::Body for Attempt {
    type Data = Bytes;
    type Error = io::Error;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
    ) -> Poll<Option<io::Result<Frame<Bytes>>>> {
        self.chunks.poll_recv(context).map(|chunk| match chunk {
            Some(chunk) => {
                self.left = self.left.saturating_sub(chunk.len() as u64);
                self.sent.fetch_add(chunk.len() as u64, Ordering::Relaxed);
                Some(Ok(Frame::data(chunk)))
            }
            None => (self.left > 0).then(|| Err(io::ErrorKind::UnexpectedEof.into())),
        })
    }

    fn size_hint(&self) -> SizeHint {
        SizeHint::with_exact(self.left)
    }
}

impl fmt::Debug for Body {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Body({} bytes)", self.size())
    }
}
