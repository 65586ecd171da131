//! Sending a file to a storage.

use std::fmt;
use std::hash::{BuildHasher, RandomState};
use std::path::PathBuf;
use std::pin::pin;
use std::time::Duration;

use iac_core::http::{Body, Method};

use super::StorageHandle;
use crate::api::{Error, Result, Upid};

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(1800);
const PROGRESS_INTERVAL: Duration = Duration::from_secs(1);

/// A file to [upload](StorageHandle::upload).
#[derive(Clone)]
#[must_use]
pub struct Upload {
    source: Source,
    file_name: String,
    /// In the order that the server reads them.
    fields: Vec<(&'static str, String)>,
    timeout: Duration,
}

#[derive(Clone)]
enum Source {
    File(PathBuf),
    Bytes(Vec<u8>),
}

impl Upload {
    /// Saves the file at `path` as `file_name`. `content` is `iso`, `vztmpl` or `import`.
    pub fn file(path: impl Into<PathBuf>, content: &str, file_name: &str) -> Self {
        Self::new(Source::File(path.into()), content, file_name)
    }

    /// Like [`file`](Self::file), from memory.
    pub fn bytes(bytes: impl Into<Vec<u8>>, content: &str, file_name: &str) -> Self {
        Self::new(Source::Bytes(bytes.into()), content, file_name)
    }

    fn new(source: Source, content: &str, file_name: &str) -> Self {
        let fields = vec![("content", content.to_owned())];
        Self { source, file_name: file_name.to_owned(), fields, timeout: DEFAULT_TIMEOUT }
    }

    /// Has the node check what arrives against a digest in bare hex.
    pub fn checksum(mut self, algorithm: &str, hex: &str) -> Self {
        self.fields.truncate(1);
        self.fields.extend([("checksum-algorithm", algorithm.into()), ("checksum", hex.into())]);
        self
    }

    /// How long sending may take. The default is half an hour.
    pub fn timeout(self, timeout: Duration) -> Self {
        Self { timeout, ..self }
    }

    fn multipart(&self, boundary: &str) -> Result<Body> {
        let is_plain = |c: char| c.is_ascii_alphanumeric() || "_.-".contains(c);
        let mut texts = self.fields.iter().map(|(_, value)| value).chain([&self.file_name]);
        if let Some(text) = texts.find(|text| text.is_empty() || !text.chars().all(is_plain)) {
            let problem = format!("an upload takes letters, digits and `_.-`, and not {text:?}");
            return Err(Error::invalid(problem));
        }
        let part =
            |name| format!("--{boundary}\r\nContent-Disposition: form-data; name=\"{name}\"");
        let mut head = String::new();
        for (name, value) in &self.fields {
            head += &format!("{}\r\n\r\n{value}\r\n", part(*name));
        }
        head += &format!("{}; filename=\"{}\"\r\n", part("filename"), self.file_name);
        head += "Content-Type: application/octet-stream\r\n\r\n";
        let body = Body::new().bytes(head);
        let body = match &self.source {
            Source::Bytes(bytes) => body.bytes(bytes.clone()),
            Source::File(path) => {
                let unreadable = |error| Error::invalid(format!("cannot read {path:?}: {error}"));
                body.file(path, path.metadata().map_err(unreadable)?.len())
            }
        };
        Ok(body.bytes(format!("\r\n--{boundary}--\r\n")))
    }
}

impl fmt::Debug for Upload {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Upload").field("file_name", &self.file_name).finish_non_exhaustive()
    }
}

impl StorageHandle {
    /// Sends a file in constant memory, and returns the task that puts it in its place. A file of
    /// that name is overwritten without a word.
    ///
    /// `progress` gets the bytes sent and the total, every second and at the end.
    pub async fn upload(
        &self,
        upload: &Upload,
        progress: impl Fn(u64, u64) + Send + Sync,
    ) -> Result<Upid> {
        let random = || RandomState::new().hash_one(());
        let boundary = format!("{:016x}{:016x}", random(), random());
        let body = upload.multipart(&boundary)?;
        let content_type = format!("multipart/form-data; boundary={boundary}");
        let call = self.call(Method::Post, &["upload"]);
        let call = call.stream(content_type, body.clone(), upload.timeout);
        let mut sending = pin!(self.client.send(call));
        loop {
            let outcome = tokio::time::timeout(PROGRESS_INTERVAL, &mut sending).await;
            progress(body.sent(), body.size());
            if let Ok(reply) = outcome {
                return reply?.upid();
            }
        }
    }
}
