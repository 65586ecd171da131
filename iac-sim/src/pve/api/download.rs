//! Fetching a URL onto a datastore, and asking about one first.

use reqwest::Method;
use serde_json::json;

use super::route::{Call, NODE, Reply, Route, route, task, without_nulls};
use super::storage::{PATH, STORAGE};
use crate::pve::Remote;
use crate::pve::model::State;
use crate::pve::model::remote::{self, Answer, Checksum, Origin};
use crate::pve::model::storage::{Volume, has_valid_ending};
use crate::pve::wire::error::{ApiError, Result, fail};
use crate::pve::wire::formats;
use crate::pve::wire::schema::Kind::{OneOf, Text};
use crate::pve::wire::schema::{Field, flag, optional, required};
use crate::pve::worker::Worker;

/// Nothing is really decompressed: the file just grows by this factor.
const COMPRESSION_RATIO: u64 = 3;
const URL: &[Field] = &[required("url", formats::URL), flag("verify-certificates")];
pub const FILE: &[Field] = &[
    required("content", OneOf("iso vztmpl import")),
    required("filename", Text).longest(255),
    optional("checksum", Text).needs("checksum-algorithm"),
    optional("checksum-algorithm", OneOf("md5 sha1 sha224 sha256 sha384 sha512")).needs("checksum"),
];

pub const ROUTES: &[Route] = &[
    route("GET", "/nodes/{node}/query-url-metadata", &[NODE, URL], metadata),
    route(
        "POST",
        "/nodes/{node}/storage/{storage}/download-url",
        &[NODE, STORAGE, URL, FILE, &[optional("compression", Text)]],
        download,
    )
    .needs(PATH, &["Datastore.AllocateTemplate"]),
];

fn check_network_access(call: &Call, state: &State) -> Result<()> {
    if ["Sys.Audit", "Sys.Modify"]
        .iter()
        .all(|privilege| state.access.allows(&call.user, "/", &[privilege]))
    {
        return Ok(());
    }
    state.access.require(&call.user, &format!("/nodes/{}", call.node()), &["Sys.AccessNetwork"])
}

async fn request(call: &Call, method: Method) -> Result<Answer> {
    remote::request(
        method,
        call.params.text("url"),
        call.params.get("verify-certificates") != Some("0"),
    )
    .await
}

/// The size that a made-up image's server reports.
fn reported_size(call: &Call, url: &str) -> Result<Option<u64>> {
    match call.world.state().remotes.get(url) {
        None => Ok(Some(remote::made_up_size(url))),
        Some(Remote::Size(size)) => Ok(Some(*size)),
        Some(Remote::UnknownSize) => Ok(None),
        Some(Remote::NotFound) => fail!("404 Not Found"),
    }
}

fn metadata(call: &Call, state: &mut State) -> Result<Reply> {
    check_network_access(call, state)?;
    let call = call.clone();
    Ok(Reply::Later(Box::pin(async move {
        let found = request(&call, Method::HEAD).await.and_then(|answer| match answer {
            Answer::Loopback(response) => Ok(remote::metadata(&response)),
            Answer::Elsewhere(url) => {
                Ok((reported_size(&call, &url)?, Some("application/octet-stream".into())))
            }
        });
        let (size, mimetype) =
            found.map_err(|why| ApiError::failed(format!("invalid server response: '{why}'")))?;
        let path = call.params.text("url").split(['?', '#']).next().unwrap_or_default();
        let filename = path.rsplit('/').next().filter(|name| !name.is_empty());
        Ok(without_nulls(json!({"filename": filename, "size": size, "mimetype": mimetype})))
    })))
}

fn download(call: &Call, state: &mut State) -> Result<Reply> {
    check_network_access(call, state)?;
    let (storage, content) = (call.params.text("storage"), call.params.text("content"));
    let datastore = state.storage.datastore_on(call.node(), storage)?;
    if !datastore.is_file_based() {
        fail!("can't upload to storage type '{}', not a file based storage!", datastore.kind);
    }
    if !datastore.takes(content) {
        fail!("storage '{storage}' is not configured for content-type '{content}'");
    }
    let volid = new_file(call)?;
    let download = Download {
        path: state.storage.path(&state.storage.parse(&volid)?),
        call: call.clone(),
        volid,
    };
    let filename = normalize(call.params.text("filename"));
    task("download", filename, |worker| async move { download.run(&worker).await })
}

/// The id of the volume that a download or an upload makes.
pub fn new_file(call: &Call) -> Result<String> {
    let (storage, content) = (call.params.text("storage"), call.params.text("content"));
    let filename = normalize(call.params.text("filename"));
    if !has_valid_ending(content, &filename) {
        let why = if content == "import" {
            "invalid filename or wrong extension"
        } else {
            "wrong file extension"
        };
        return Err(ApiError::parameter("filename", why));
    }
    Ok(format!("{storage}:{content}/{filename}"))
}

pub fn checksum(call: &Call) -> Option<Checksum> {
    let hex = call.params.get("checksum").filter(|hex| !hex.is_empty())?.to_ascii_lowercase();
    Some(Checksum { algorithm: call.owned("checksum-algorithm")?, hex })
}

fn normalize(filename: &str) -> String {
    let last = filename.trim_end_matches('\n').rsplit(['/', '\\']).next().unwrap_or_default();
    last.replace(|c: char| !c.is_ascii_alphanumeric() && !"_.-".contains(c), "_")
}

struct Download {
    call: Call,
    volid: String,
    path: String,
}

impl Download {
    async fn run(&self, worker: &Worker) -> Result<()> {
        let Self { call, volid, path } = self;
        let (url, content) = (call.params.text("url"), call.params.text("content"));
        let compression = call.params.get("compression").filter(|name| !name.is_empty());
        match compression {
            Some(_) if content != "iso" => fail!("decompression not supported for {content}"),
            None | Some("gz" | "lzo" | "zst" | "bz2") => {}
            Some(_) => fail!("no decompression method found"),
        }
        let existing =
            worker.state().storage.find(call.node(), volid).and_then(|file| file.origin.clone());
        if let Some(existing) = existing {
            if checksum(call).is_none() {
                fail!("refusing to override existing file '{path}'");
            }
            self.verify(&existing)?;
            worker.log("calculating checksum of existing file...OK, got correct file already, no need to download");
            return Ok(());
        }

        worker.log(format!("downloading {url} to {path}"));
        worker.work().await?;
        let origin = self.fetch().await.map_err(|why| {
            worker.log(format!("ERROR {why}."));
            ApiError::failed("download failed: exit code 8")
        })?;
        self.verify(&origin)?;
        let mut file = origin.into_volume(volid);
        if compression.is_some() {
            let size = file.size.saturating_mul(COMPRESSION_RATIO);
            file = Volume { size, disk_size: size, origin: Some(Origin::Decompressed), ..file };
        }
        worker.state().storage.put_file(call.node(), volid, file)?;
        worker.log(format!("download of '{url}' to '{path}' finished"));
        Ok(())
    }

    async fn fetch(&self) -> Result<Origin> {
        match request(&self.call, Method::GET).await? {
            Answer::Loopback(response) => remote::read_body(response).await,
            Answer::Elsewhere(last) => Ok(Origin::MadeUp {
                size: reported_size(&self.call, &last)?
                    .unwrap_or_else(|| remote::made_up_size(&last)),
                url: self.call.params.text("url").into(),
                claimed: checksum(&self.call).filter(Checksum::is_well_formed),
            }),
        }
    }

    fn verify(&self, origin: &Origin) -> Result<()> {
        let url = self.call.params.text("url");
        checksum(&self.call).map_or(Ok(()), |expected| origin.verify(url, &expected))
    }
}
