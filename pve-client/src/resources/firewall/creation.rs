//! Creating what has no place for a token.
//!
//! An object is ours if the operation had got as far as sending its request, the request was not
//! refused, and the object is what was asked for.

use iac_core::backend::{Intent, Operation, Recovery, Resource, Verb};
use iac_core::{Error, Result};

use crate::{Connection, Proxmox, api};

pub(super) async fn begin(op: &Operation) -> Result<()> {
    op.checkpoint(&true).await
}

/// Sends the request that brings the object about. Proxmox refuses a name that is taken.
pub(super) async fn send(
    op: &Operation,
    request: impl Future<Output = api::Result<()>>,
) -> Result<()> {
    begin(op).await?;
    let outcome = request.await;
    if outcome.as_ref().is_err_and(|error| !error.is_uncertain()) {
        op.checkpoint(&false).await?;
    }
    Ok(outcome?)
}

pub(super) async fn recover<R: Resource<Provider = Proxmox>>(
    object: &R,
    api: &Connection,
    intent: &Intent,
    is_as_asked: impl Fn(&R) -> bool,
) -> Result<Recovery<R>> {
    let is_create = intent.verb() == Verb::Create;
    if is_create && intent.checkpoint()? != Some(true) {
        return Ok(Recovery::Absent);
    }
    Ok(match object.read(api, intent.reading()).await? {
        None => Recovery::Absent,
        Some(found) if is_create && !is_as_asked(&found) => {
            Recovery::Ambiguous("it exists, but is not what that run was making".to_owned())
        }
        Some(found) => Recovery::Ours(found),
    })
}

pub(super) fn taken(what: String, id: &str) -> Error {
    Error::new(format!("{what} exists already"))
        .with_detail(format!("To manage it here, import it as {id:?}."))
}

/// A comment that is set to nothing is none.
pub(super) fn comment(text: &Option<String>) -> Option<&str> {
    text.as_deref().filter(|text| !text.is_empty())
}
