//! Uploading a file to a datastore.

use super::download::{FILE, checksum, new_file};
use super::route::{Call, NODE, NewTask, Reply, Route, route};
use super::storage::{PATH, STORAGE};
use crate::pve::model::State;
use crate::pve::model::remote::{Origin, check_image};
use crate::pve::wire::error::{Result, fail};
use crate::pve::worker::{Worker, job};
use crate::server::Blob;

pub const ROUTES: &[Route] =
    &[route("POST", "/nodes/{node}/storage/{storage}/upload", &[NODE, STORAGE, FILE], upload)
        .needs(PATH, &["Datastore.AllocateTemplate"])];

fn upload(call: &Call, state: &mut State) -> Result<Reply> {
    let (storage, content) = (call.params.text("storage"), call.params.text("content"));
    let datastore = state.storage.datastore_on(call.node(), storage)?;
    if !datastore.is_file_based() {
        fail!("can't upload to storage type '{}'", datastore.kind);
    }
    let Some(file) = call.file.clone() else { fail!("missing temporary file name") };
    let volid = new_file(call)?;
    if !datastore.takes(content) {
        fail!("storage '{storage}' does not support '{content}' content");
    }
    if !state.node(call.node())?.online {
        fail!("can't activate storage '{storage}' on node '{}': No route to host", call.node());
    }
    let call = call.clone();
    let job = job(|worker| async move { copy(&call, &worker, &volid, file).await });
    // The request is not relayed: the node that took it copies the file across.
    let task = NewTask { kind: "imgcopy", id: String::new(), job, patience: None };
    Ok(Reply::TaskOn(state.answering_node().into(), task))
}

async fn copy(call: &Call, worker: &Worker, volid: &str, file: Blob) -> Result<()> {
    let temporary = format!("/var/tmp/pveupload-{}", uuid::Uuid::new_v4().simple());
    worker.log(format!("starting file import from: {temporary}"));
    let origin = Origin::Bytes(file.clone());
    if let Some(expected) = checksum(call) {
        origin.verify("", &expected)?;
        worker.log("calculating checksum...OK, checksum verified");
    }
    check_image(volid, &file)?;
    worker.log(format!("target node: {}", call.node()));
    worker.log(format!("file size is: {}", file.len()));
    worker.work().await?;
    let stored = worker.state().storage.put_file(call.node(), volid, origin.into_volume(volid));
    stored.map_err(|error| error.prefixed("import failed: "))?;
    worker.log("finished file import successfully");
    Ok(())
}
