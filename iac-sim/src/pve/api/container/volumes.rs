//! Resizing and moving a container's volumes.

use super::BANDWIDTH;
use crate::pve::api::route::{Call, DIGEST, Reply, Route, VM, route, task};
use crate::pve::api::vm_disks::{NEW_SIZE, NO_SUCH_SLOT, TO_ANOTHER_GUEST, disk_move};
use crate::pve::model::State;
use crate::pve::wire::container::{exists, is_mount};
use crate::pve::wire::error::Result;
use crate::pve::wire::formats::STORAGE;
use crate::pve::wire::schema::Kind::Format;
use crate::pve::wire::schema::{Field, Kind, flag, optional, required};
use crate::pve::worker::LOCK_WAIT;

const MOUNT_SLOT: Kind = Format(|slot| is_mount(slot) && exists(slot), NO_SUCH_SLOT);
const VOLUME_SLOT: Kind =
    Format(|slot| (is_mount(slot) || slot.starts_with("unused")) && exists(slot), NO_SUCH_SLOT);
const RESIZE: &[Field] = &[required("disk", MOUNT_SLOT), NEW_SIZE, DIGEST];
const MOVE: &[Field] = &[
    required("volume", VOLUME_SLOT),
    optional("storage", STORAGE),
    optional("target-volume", VOLUME_SLOT),
    flag("delete"),
    BANDWIDTH,
    DIGEST,
];

pub const ROUTES: &[Route] = &[
    route("PUT", "/nodes/{node}/lxc/{vmid}/resize", &[VM, RESIZE], resize)
        .needs_on_vm(&["VM.Config.Disk"]),
    route(
        "POST",
        "/nodes/{node}/lxc/{vmid}/move_volume",
        &[VM, MOVE, TO_ANOTHER_GUEST],
        move_volume,
    )
    .needs_on_vm(&["VM.Config.Disk"]),
];

fn check_resize(call: &Call, state: &State) -> Result<()> {
    let Call { user, params, .. } = call;
    state.unlocked_container(call.node(), call.vmid())?.check_unmodified(params.get("digest"))?;
    state.check_mount_resize(
        user,
        (call.node(), call.vmid()),
        params.text("disk"),
        params.text("size"),
    )
}

fn resize(call: &Call, state: &mut State) -> Result<Reply> {
    check_resize(call, state)?;
    let (call, vmid) = (call.clone(), call.vmid());
    task("resize", vmid, move |worker| async move {
        let _guest = worker.lock_guest(vmid, LOCK_WAIT).await?;
        check_resize(&call, &worker.state())?;
        worker.work().await?;
        worker.state().resize_disk(
            call.node(),
            vmid,
            call.params.text("disk"),
            call.params.text("size"),
        )
    })
}

fn move_volume(call: &Call, state: &mut State) -> Result<Reply> {
    let (order, vmid) = (disk_move(call, state, "volume")?, call.vmid());
    state.check_mount_move(call.node(), vmid, &order)?;
    state.guests.on_mut(call.node(), vmid)?.set("lock", "disk");
    task("move_volume", vmid, move |worker| async move {
        let node = worker.node();
        let allocated = worker.allocate(node, vec![order.storage.clone()]).await;
        let mut state = worker.state();
        state.guests.on_mut(node, vmid)?.options.remove("lock");
        allocated?;
        state.check_takes_mounts(node, &order.storage)?;
        let source = state.existing_drive(node, vmid, &order.slot)?;
        state.replace_with_copy(node, vmid, &source, &order)
    })
}
