//! Making a VM exist, under an id that is provably ours.

use iac_core::backend::{Operation, Recovery};
use iac_core::http::poll;
use iac_core::{Context, Error, Result};

use super::converge::require_room_for_images;
use super::recover::{Checkpoint, fate_of_creation};
use super::{Found, Machine};
use crate::api::{self, CloneOptions, Params, PendingConfig, Upid, VmHandle};
use crate::resources::task::{finish, is_contention, is_unanswered};
use crate::resources::vm::config::{Drive, Transition, drives, encode, marker, uuid};
use crate::{Connection, Vm};

/// How often someone else may take the chosen id first.
const MOST_COLLISIONS: u32 = 20;

pub(crate) async fn create(vm: &Vm, api: &Connection, op: &Operation) -> Result<Vm> {
    let order = match vm.clone_of {
        Some(source) => Order::for_clone(vm, source, api, op.token()).await?,
        None => Order::for_new(vm, api, op.token()).await?,
    };
    let found = {
        let _turn = api.allocation_turn(&order.node, &order.datastores).await?;
        order.place(vm.vm_id, api, op).await?
    };
    api.facts.guest_changed(found.handle.vmid());
    op.release_limits();

    let mut fresh = found.observe(vm, false);
    if vm.clone_of.is_some() {
        // The next step removes the marker, after which only the UUID proves the clone ours.
        let (vmid, node) = (found.handle.vmid(), order.node.clone());
        op.checkpoint(&Checkpoint { vmid, node, task: None, uuid: uuid(&found.config.current) })
            .await?;
        fresh.forget_password();
    }
    let mut machine = Machine::new(api, op, vm, found, false);
    machine.converge(&Transition { before: Some(&fresh), after: vm, resets: false }).await
}

/// The request that makes the VM.
struct Order {
    /// Where the VM appears. A clone appears beside its source, and is migrated afterwards.
    node: String,
    datastores: Vec<String>,
    request: Request,
}

enum Request {
    Create(Params),
    Clone(VmHandle, CloneOptions),
}

impl Order {
    async fn for_new(vm: &Vm, api: &Connection, token: &str) -> Result<Self> {
        let creation = Transition { before: None, after: vm, resets: false };
        let node = vm.node.clone().context("the plan has chosen no node")?;
        require_room_for_images(api, &node, &creation).await?;
        let nothing = PendingConfig::default();
        let edit = encode(&creation, &nothing, &nothing.next)?;
        let options = edit.set.with("smbios1", format!("uuid={token}"));
        let request = Request::Create(options.with_some("pool", vm.pool.as_ref()));
        Ok(Self { node, datastores: edit.datastores, request })
    }

    async fn for_clone(vm: &Vm, source: u32, api: &Connection, token: &str) -> Result<Self> {
        let source =
            &api.facts.guest(source).await?.context(format!("there is no VM {source} to clone"))?;
        let inherited = drives(&*api.facts.config(source).await?);
        let is_full = vm.linked_clone != Some(true);
        let mut options =
            CloneOptions::new().name(&vm.name).description(&marker(token)).full(is_full);
        if let Some(pool) = &vm.pool {
            options = options.pool(pool);
        }

        // Copying straight to the declared datastore saves a move.
        let mut disks = inherited.iter().filter(|drive| drive.is_disk());
        let declared = disks.find_map(|drive| vm.disk(&drive.slot)?.datastore.as_ref());
        let target = match declared.filter(|_| is_full) {
            Some(name) => api.facts.storage(&source.node, name).await?.filter(|it| it.active),
            None => None,
        };
        let datastores = match target {
            Some(target) => {
                options = options.storage(&target.name);
                vec![target.name]
            }
            None => {
                inherited.iter().filter(|it| !it.is_cdrom()).filter_map(Drive::datastore).collect()
            }
        };
        let request = Request::Clone(api.client().vm(&source.node, source.vmid), options);
        Ok(Self { node: source.node.clone(), datastores, request })
    }

    async fn send(&self, vmid: u32, api: &Connection) -> api::Result<Upid> {
        match &self.request {
            Request::Create(options) => api.client().vm(&self.node, vmid).create(options).await,
            Request::Clone(source, options) => source.clone_to(vmid, options).await,
        }
    }

    /// Sends the request until a VM of ours exists.
    ///
    /// An id admits one VM, so repeating a request under the same id cannot make two. The id is
    /// given up only once someone else's VM is seen to have it.
    async fn place(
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
                Ok(()) => return Ok(Found::at(api.client().vm(&self.node, vmid)).await?),
                Err(error) if is_contention(&error) || error.is_vmid_taken() => error,
                Err(error) if is_unanswered(&error) => error,
                Err(error) => return Err(error.into()),
            };
            is_in_doubt |= is_unanswered(&error);
            if is_in_doubt && let Some(found) = settle(&checkpoint, api, op).await? {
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

/// Waits until it is clear whether the id holds a VM of ours.
async fn settle(
    checkpoint: &Checkpoint,
    api: &Connection,
    op: &Operation,
) -> Result<Option<Found>> {
    let settled = poll(op.timeout(), |_| async move {
        match fate_of_creation(checkpoint, op.token(), api).await? {
            Recovery::Ours(found) => Ok(Some(Some(found))),
            Recovery::Ambiguous(why) => Err(Error::new(why)),
            Recovery::Running(_) => Ok(None),
            _ => Ok(Some(None)),
        }
    });
    settled.await?.context(format!("VM {} is still being created", checkpoint.vmid))
}
