//! Resizing and moving disks.

use super::route::{Call, DIGEST, Reply, Route, VM, route, task};
use crate::pve::model::State;
use crate::pve::model::disks::DiskMove;
use crate::pve::wire::error::{ApiError, Result};
use crate::pve::wire::formats::{STORAGE, VMID};
use crate::pve::wire::options::{exists, is_drive};
use crate::pve::wire::schema::Kind::{Format, OneOf, Text};
use crate::pve::wire::schema::{Field, Kind, at_least, flag, optional, pattern, required};
use crate::pve::worker::LOCK_WAIT;

pub const NO_SUCH_SLOT: &str = "value '{}' does not have a value in the enumeration of drives";
pub const DRIVE_SLOT: Kind = Format(|slot| is_drive(slot) && exists(slot), NO_SUCH_SLOT);
const VOLUME_SLOT: Kind =
    Format(|slot| (is_drive(slot) || slot.starts_with("unused")) && exists(slot), NO_SUCH_SLOT);

pub const NEW_SIZE: Field = required("size", pattern!(r"\+?\d+(\.\d+)?[KMGT]?"));
pub const TO_ANOTHER_GUEST: &[Field] =
    &[optional("target-vmid", VMID), optional("target-digest", Text).longest(40)];
const RESIZE: &[Field] = &[required("disk", DRIVE_SLOT), NEW_SIZE, flag("skiplock"), DIGEST];
const MOVE: &[Field] = &[
    required("disk", VOLUME_SLOT),
    optional("storage", STORAGE),
    optional("format", OneOf("raw qcow2 vmdk")),
    optional("bwlimit", at_least(0)),
    optional("target-disk", VOLUME_SLOT),
    flag("delete"),
    DIGEST,
];

pub const ROUTES: &[Route] = &[
    route("PUT", "/nodes/{node}/qemu/{vmid}/resize", &[VM, RESIZE], resize)
        .needs_on_vm(&["VM.Config.Disk"]),
    route("POST", "/nodes/{node}/qemu/{vmid}/move_disk", &[VM, MOVE, TO_ANOTHER_GUEST], move_disk)
        .needs_on_vm(&["VM.Config.Disk"]),
];

/// Every check is in the task, even whether the VM exists.
fn resize(call: &Call, _: &mut State) -> Result<Reply> {
    let (call, vmid) = (call.clone(), call.vmid());
    task("resize", vmid, move |worker| async move {
        let (node, slot) = (call.node(), call.params.text("disk"));
        let _guest = worker.lock_guest(vmid, LOCK_WAIT).await?;
        {
            let state = worker.state();
            let guest = state.guests.on(node, vmid)?;
            guest.check_digest(call.params.get("digest"))?;
            if !call.params.flag("skiplock") {
                guest.check_unlocked()?;
            }
            if let Some(storage) = state.existing_drive(node, vmid, slot)?.storage() {
                state.access.require_space(&call.user, storage)?;
            }
        }
        worker.work().await?;
        worker.state().resize_disk(node, vmid, slot, call.params.text("size"))
    })
}

/// `slot` is the parameter that names what to move.
pub fn disk_move(call: &Call, state: &State, slot: &str) -> Result<DiskMove> {
    let storage = match (call.owned("storage"), call.params.get("target-vmid")) {
        (Some(storage), None) => storage,
        (None, Some(_)) => return Err(ApiError::not_simulated("moving a disk to another guest")),
        _ => {
            let why = "either set 'storage' or 'target-vmid', but not both";
            return Err(ApiError::parameters(
                ["storage", "target-vmid"].map(|name| (name.into(), why.into())).into(),
            ));
        }
    };
    state.access.require_space(&call.user, &storage)?;
    Ok(DiskMove {
        slot: call.params.text(slot).into(),
        storage,
        format: call.owned("format"),
        delete_source: call.params.flag("delete"),
        digest: call.owned("digest"),
    })
}

fn move_disk(call: &Call, state: &mut State) -> Result<Reply> {
    let (order, vmid) = (disk_move(call, state, "disk")?, call.vmid());
    state.check_disk_move(call.node(), vmid, &order)?;
    task("qmmove", vmid, move |worker| async move {
        let _guest = worker.lock_guest(vmid, LOCK_WAIT).await?;
        let drive = worker.state().check_disk_move(worker.node(), vmid, &order)?;
        worker.log(format!("create full clone of drive {} ({})", drive.slot, drive.file));
        let allocated = worker.allocate(worker.node(), vec![order.storage.clone()]).await;
        allocated.map_err(|error| error.prefixed("storage migration failed: "))?;
        worker.state().move_disk(worker.node(), vmid, &order)
    })
}
