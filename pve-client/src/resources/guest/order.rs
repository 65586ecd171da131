//! Making a guest exist, under an id that is provably ours.

use iac_core::backend::{Operation, Recovery};
use iac_core::http::poll;
use iac_core::{Context, Error, Result};

use super::{Checkpoint, Found, fate_of_creation};
use crate::Connection;
use crate::api::ContainerHandle;
use crate::api::{self, CloneOptions, GuestKind, Params, Upid, VmHandle};
use crate::resources::task::{finish, is_contention, is_unanswered};

/// How often someone else may take the chosen id first.
const MOST_COLLISIONS: u32 = 20;

/// The request that makes the guest.
pub(crate) struct Order {
    pub kind: GuestKind,
    /// Where it appears. A clone appears beside its source, and is migrated afterwards.
    pub node: String,
    pub datastores: Vec<String>,
    pub request: Request,
}

pub(crate) enum Request {
    Create(Params),
    Clone(VmHandle, CloneOptions),
    CloneContainer(ContainerHandle, Params),
}

impl Order {
    /// Makes the guest, under the `declared` id or a spare one, and frees the operation's limits.
    pub(crate) async fn place(
        &self,
        declared: Option<u32>,
        api: &Connection,
        op: &Operation,
    ) -> Result<Found> {
        let _turn = api.allocation_turn(&self.node, &self.datastores).await?;
        let found = self.insist(declared, api, op).await?;
        api.facts.guest_changed(found.handle.vmid());
        op.release_limits();
        Ok(found)
    }

    async fn send(&self, vmid: u32, api: &Connection) -> api::Result<Upid> {
        match &self.request {
            Request::Create(options) => {
                api.client().guest(self.kind, &self.node, vmid).create(options).await
            }
            Request::Clone(source, options) => source.clone_to(vmid, options).await,
            Request::CloneContainer(source, options) => source.clone_to(vmid, options).await,
        }
    }

    /// Sends the request until a guest of ours exists.
    ///
    /// An id admits one guest, so repeating a request under the same id cannot make two. The id is
    /// given up only once someone else's guest is seen to have it.
    async fn insist(
        &self,
        declared: Option<u32>,
        api: &Connection,
        op: &Operation,
    ) -> Result<Found> {
        let mut backoff = api.client().retry().start();
        let (mut collisions, mut is_in_doubt) = (0, false);
        let mut vmid = match declared {
            Some(vmid) => vmid,
            None => api.spare_vmid().await?,
        };
        loop {
            let mut checkpoint =
                Checkpoint { vmid, node: self.node.clone(), task: None, uuid: None };
            op.checkpoint(&checkpoint).await?;
            let outcome = match self.send(vmid, api).await {
                Ok(task) => {
                    checkpoint.task = Some(task.to_string());
                    op.checkpoint(&checkpoint).await?;
                    finish(api, op, &task).await
                }
                Err(error) if is_in_doubt || error.is_uncertain() => Err(error),
                Err(refusal) => {
                    // Whatever has this id is not ours, however unfinished it looks.
                    op.checkpoint(&None::<Checkpoint>).await?;
                    Err(refusal)
                }
            };
            let error = match outcome {
                Ok(()) => {
                    return Ok(Found::at(api.client().guest(self.kind, &self.node, vmid)).await?);
                }
                Err(error) if is_contention(&error) || error.is_vmid_taken() => error,
                Err(error) if is_unanswered(&error) => error,
                Err(error) => return Err(error.into()),
            };
            is_in_doubt |= is_unanswered(&error);
            if is_in_doubt && let Some(found) = settle(self.kind, &checkpoint, api, op).await? {
                return Ok(found);
            }
            if api.client().is_vmid_free(vmid).await? {
                op.progress(format!("trying again after: {}", error.message()));
                if backoff.pause().await {
                    continue;
                }
            } else if declared.is_none() && collisions < MOST_COLLISIONS {
                (collisions, is_in_doubt) = (collisions + 1, false);
                vmid = api.spare_vmid().await?;
                continue;
            }
            return Err(error.into());
        }
    }
}

/// Waits until it is clear whether the id holds a guest of ours.
async fn settle(
    kind: GuestKind,
    checkpoint: &Checkpoint,
    api: &Connection,
    op: &Operation,
) -> Result<Option<Found>> {
    let settled = poll(op.timeout(), |_| async move {
        match fate_of_creation(kind, checkpoint, op.token(), api).await? {
            Recovery::Ours(found) => Ok(Some(Some(found))),
            Recovery::Ambiguous(why) => Err(Error::new(why)),
            Recovery::Running(_) => Ok(None),
            _ => Ok(Some(None)),
        }
    });
    settled.await?.context(format!("{} {} is still being created", kind.noun(), checkpoint.vmid))
}
