//! Storages, their volumes, downloads and uploads.

mod upload;

use iac_core::http::Method;
use serde_json::Value;
pub use upload::Upload;

use super::call::Call;
use super::reply::Fields;
use super::{Client, Error, Params, Result, Upid};

/// A storage as one node sees it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Storage {
    /// Its name.
    pub name: String,
    /// Its type, such as `dir`, `lvmthin` or `nfs`.
    pub kind: String,
    /// What it takes, such as `images`, `iso` and `import`.
    pub content: Vec<String>,
    /// Whether all nodes see the same volumes.
    pub shared: bool,
    /// Whether it is enabled for this node.
    pub enabled: bool,
    /// Whether this node can reach it now.
    pub active: bool,
    /// Its size, in bytes.
    pub total: Option<u64>,
    /// The bytes in use.
    pub used: Option<u64>,
    /// The bytes free.
    pub available: Option<u64>,
}

impl Storage {
    fn parse(entry: &Value) -> Option<Self> {
        Some(Self {
            name: entry.text("storage")?,
            kind: entry.text("type").unwrap_or_default(),
            content: entry.words("content"),
            shared: entry.flag("shared"),
            enabled: entry.optional_flag("enabled").unwrap_or(true),
            active: entry.flag("active"),
            total: entry.number("total"),
            used: entry.number("used"),
            available: entry.number("avail"),
        })
    }
}

/// A file or disk in a storage's listing.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Volume {
    /// Its id, such as `local:iso/debian.iso`.
    pub id: String,
    /// Its content type, such as `iso`.
    pub content: Option<String>,
    /// Its format, such as `qcow2`.
    pub format: Option<String>,
    /// Its size, in bytes.
    pub size: Option<u64>,
    /// When it was made, in seconds since 1970.
    pub created: Option<u64>,
    /// The guest that owns it.
    pub vmid: Option<u32>,
}

impl Volume {
    fn parse(entry: &Value) -> Option<Self> {
        Some(Self {
            id: entry.text("volid")?,
            content: entry.text("content"),
            format: entry.text("format"),
            size: entry.number("size"),
            created: entry.number("ctime"),
            vmid: entry.small_number("vmid"),
        })
    }
}

/// What a node finds when it examines one volume.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct VolumeInfo {
    /// Its size in bytes. For a disk image, the size that a guest sees.
    pub size: u64,
    /// The bytes that it takes up.
    pub used: Option<u64>,
    /// Its format, such as `qcow2`.
    pub format: Option<String>,
    /// Its path on the node.
    pub path: Option<String>,
}

/// What a web server tells a node about a URL.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct UrlMetadata {
    /// The file's name.
    pub file_name: Option<String>,
    /// Its size, in bytes.
    pub size: Option<u64>,
    /// Its media type.
    pub mime_type: Option<String>,
}

/// A file for a node to download.
#[derive(Clone, Debug)]
#[must_use]
pub struct Download(Params);

impl Download {
    /// Saves `url` as `file_name`. `content` is `iso`, `vztmpl` or `import`.
    pub fn new(url: &str, content: &str, file_name: &str) -> Self {
        Self(Params::new().with("url", url).with("content", content).with("filename", file_name))
    }

    /// Checks the bytes, before any decompression, against a digest in bare hex.
    pub fn checksum(self, algorithm: &str, hex: &str) -> Self {
        Self(self.0.with("checksum-algorithm", algorithm).with("checksum", hex))
    }

    /// Unpacks `gz`, `lzo`, `zst` or `bz2`. Proxmox does this only for `iso` content.
    pub fn decompress(self, algorithm: &str) -> Self {
        Self(self.0.with("compression", algorithm))
    }

    /// Whether the node checks the web server's certificate, as it does by default.
    pub fn verify_certificates(self, verify: bool) -> Self {
        Self(self.0.with("verify-certificates", verify))
    }
}

/// The calls on one storage of one node.
#[derive(Clone, Debug)]
pub struct StorageHandle {
    client: Client,
    node: String,
    name: String,
}

impl Client {
    /// The storages that `node` has and the caller may see.
    pub async fn storages(&self, node: &str) -> Result<Vec<Storage>> {
        self.send(Call::get(&["nodes", node, "storage"])).await?.list(Storage::parse)
    }

    /// The calls on the storage `name`, through `node`. Nothing is sent yet.
    pub fn storage(&self, node: &str, name: &str) -> StorageHandle {
        StorageHandle { client: self.clone(), node: node.to_owned(), name: name.to_owned() }
    }

    /// Has `node` send a `HEAD` request to `url`.
    pub async fn url_metadata(
        &self,
        node: &str,
        url: &str,
        verify_certificates: bool,
    ) -> Result<UrlMetadata> {
        let params =
            Params::new().with("url", url).with("verify-certificates", verify_certificates);
        let call = with_url(Call::get(&["nodes", node, "query-url-metadata"]), params);
        self.send(call).await?.parse(|data| {
            data.is_object().then(|| UrlMetadata {
                file_name: data.text("filename"),
                size: data.number("size"),
                mime_type: data.text("mimetype"),
            })
        })
    }
}

/// Keeps a URL that may hold a password or a signature out of the request log.
fn with_url(call: Call, params: Params) -> Call {
    let may_hold_secret = params.get("url").is_some_and(|url| url.contains(['@', '?']));
    if may_hold_secret { call.params(params).sensitive() } else { call.params(params) }
}

impl StorageHandle {
    fn call(&self, method: Method, rest: &[&str]) -> Call {
        Call::new(method, &[&["nodes", &self.node, "storage", &self.name], rest].concat())
    }

    fn volume_call(&self, method: Method, id: &str) -> Result<Call> {
        match id.split_once(':') {
            Some((storage, name)) if storage == self.name && !name.is_empty() => {
                Ok(self.call(method, &["content", id]))
            }
            _ => Err(Error::invalid(format!("{id:?} is not a volume of storage {:?}", self.name))),
        }
    }

    /// The volumes that the caller may see, of one content type or of all.
    pub async fn volumes(&self, content: Option<&str>) -> Result<Vec<Volume>> {
        let params = Params::new().with_some("content", content);
        let call = self.call(Method::Get, &["content"]).params(params);
        self.client.send(call).await?.list(Volume::parse)
    }

    /// Examines the volume with the full id `id`.
    ///
    /// # Errors
    ///
    /// A missing volume fails just as an unreadable one does. Use [`volumes`](Self::volumes) to
    /// learn whether it exists.
    pub async fn volume(&self, id: &str) -> Result<VolumeInfo> {
        self.client.send(self.volume_call(Method::Get, id)?).await?.parse(|data| {
            Some(VolumeInfo {
                size: data.number("size")?,
                used: data.number("used"),
                format: data.text("format"),
                path: data.text("path"),
            })
        })
    }

    /// Starts to delete the volume with the full id `id`. A file that is already gone is no error.
    pub async fn delete_volume(&self, id: &str) -> Result<Upid> {
        self.client.send(self.volume_call(Method::Delete, id)?).await?.upid()
    }

    /// Starts a download. It never overwrites, but accepts a file that has the given checksum.
    pub async fn download(&self, download: &Download) -> Result<Upid> {
        let call = with_url(self.call(Method::Post, &["download-url"]), download.0.clone());
        self.client.send(call).await?.upid()
    }
}
