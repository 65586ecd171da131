//! Create, clone, template, migrate and destroy.

use super::ha::hand_over;
use super::route::{Call, Reply, Route, VM, route, task};
use super::vm_disks::DRIVE_SLOT;
use super::vm_power::MIGRATION;
use crate::pve::model::State;
use crate::pve::model::access::ROOT;
use crate::pve::model::clone::CloneOrder;
use crate::pve::model::disks::allocating_storages;
use crate::pve::model::guest::Options;
use crate::pve::model::ha::HaRequest;
use crate::pve::model::migrate::Migration;
use crate::pve::wire::error::{ApiError, Result, fail};
use crate::pve::wire::formats::{CONFIG_ID, DNS_NAME, NODE, POOL, STORAGE, VMID};
use crate::pve::wire::options::VM_OPTIONS;
use crate::pve::wire::schema::Kind::{OneOf, Text};
use crate::pve::wire::schema::{Field, at_least, flag, optional, required};
use crate::pve::worker::{LOCK_WAIT, Worker};

/// Create and clone workers hardly wait for a guest's lock.
const SHORT_LOCK_WAIT: u32 = 1;
const BANDWIDTH: Field = optional("bwlimit", at_least(0));
const CREATE: &[Field] = &[
    optional("pool", POOL),
    optional("storage", STORAGE),
    optional("import-working-storage", STORAGE),
    optional("archive", Text).longest(255),
    flag("force").needs("archive"),
    flag("unique").needs("archive"),
    flag("live-restore"),
    flag("ha-managed"),
    flag("start"),
    BANDWIDTH,
];
pub const CLONE: &[Field] = &[
    required("newid", VMID),
    optional("description", Text),
    optional("pool", POOL),
    optional("snapname", CONFIG_ID).longest(40),
    optional("storage", STORAGE),
    optional("target", NODE),
    flag("full"),
];
const CLONE_AS: &[Field] =
    &[optional("name", DNS_NAME), optional("format", OneOf("raw qcow2 vmdk")), BANDWIDTH];
const MIGRATE: &[Field] =
    &[required("target", NODE), flag("online"), flag("force"), flag("with-local-disks"), BANDWIDTH];
const DESTROY: &[Field] = &[flag("purge"), flag("destroy-unreferenced-disks"), flag("skiplock")];

pub const ROUTES: &[Route] = &[
    route("POST", "/nodes/{node}/qemu", &[VM, VM_OPTIONS, CREATE], create)
        .needs_on_vm(&["VM.Allocate"]),
    route("POST", "/nodes/{node}/qemu/{vmid}/clone", &[VM, CLONE, CLONE_AS], clone)
        .needs_on_vm(&["VM.Clone"]),
    route(
        "POST",
        "/nodes/{node}/qemu/{vmid}/template",
        &[VM, &[optional("disk", DRIVE_SLOT)]],
        template,
    )
    .needs_on_vm(&["VM.Allocate"]),
    route("POST", "/nodes/{node}/qemu/{vmid}/migrate", &[VM, MIGRATE, MIGRATION], migrate)
        .needs_on_vm(&["VM.Migrate"]),
    route("DELETE", "/nodes/{node}/qemu/{vmid}", &[VM, DESTROY], destroy)
        .needs_on_vm(&["VM.Allocate"]),
];

pub fn check_pool_exists(call: &Call, state: &State) -> Result<()> {
    match call.params.get("pool").filter(|pool| !state.pools.contains_key(*pool)) {
        Some(pool) => Err(ApiError::new(
            403,
            format!("Permission check failed (pool '{pool}' does not exist)"),
        )),
        None => Ok(()),
    }
}

fn create(call: &Call, state: &mut State) -> Result<Reply> {
    let (call, vmid) = (call.clone(), call.vmid());
    if call.params.get("archive").is_some() || call.params.flag("ha-managed") {
        return Err(ApiError::not_simulated("creating a VM from a backup or under HA"));
    }
    check_pool_exists(&call, state)?;
    if call.params.flag("start") {
        state.access.require(&call.user, &format!("/vms/{vmid}"), &["VM.PowerMgmt"])?;
    }
    let options = state.accept_options(&call.user, vmid, &call.params)?;
    state.reserve(call.node(), vmid)?;
    task("qmcreate", vmid, move |worker| async move {
        if let Err(error) = build(&call, &worker, &options).await {
            worker.state().discard(vmid);
            return Err(error.prefixed(format!("unable to create VM {vmid} - ")));
        }
        if call.params.flag("start") {
            worker.log("Execute autostart");
            // Only logged: the task succeeds all the same.
            if let Err(error) = worker.state().start(call.node(), vmid) {
                worker.log(error.to_string());
            }
        }
        Ok(())
    })
}

async fn build(call: &Call, worker: &Worker, options: &Options) -> Result<()> {
    let (node, vmid) = (call.node(), call.vmid());
    let _guest = worker.lock_guest(vmid, SHORT_LOCK_WAIT).await?;
    worker.allocate(node, allocating_storages(options)).await?;
    let mut state = worker.state();
    state.build(node, vmid, options)?;
    let guest = state.guests.on_mut(node, vmid)?;
    guest.pool = call.owned("pool");
    for drive in guest.drives().iter().filter(|drive| !drive.is_plain_cdrom()) {
        worker.log(format!("{}: successfully created disk '{}'", drive.slot, drive.print()));
    }
    Ok(())
}

/// `name` is the parameter that names the clone.
pub fn clone_order(call: &Call, state: &State, name: &str) -> Result<CloneOrder> {
    let order = CloneOrder {
        user: call.user.clone(),
        node: call.node().into(),
        source: call.vmid(),
        new_id: call.params.number("newid").unwrap_or_default(),
        full: call.params.get("full").map(|full| full == "1"),
        target: call
            .owned("target")
            .filter(|target| target != call.node() && target != "localhost"),
        storage: call.owned("storage"),
        format: call.owned("format"),
        name: call.owned(name),
        description: call.owned("description"),
        pool: call.owned("pool"),
    };
    state.access.require(&call.user, &format!("/vms/{}", order.new_id), &["VM.Allocate"])?;
    Ok(order)
}

fn clone(call: &Call, state: &mut State) -> Result<Reply> {
    let order = clone_order(call, state, "name")?;
    state.check_clone(&order)?;
    if let Some(snapshot) = call.params.get("snapname") {
        fail!("snapshot '{snapshot}' does not exist");
    }
    let source_runs = state.guests.on(&order.node, order.source)?.is_running();
    task("qmclone", order.source, move |worker| async move {
        // The new id stays free for a moment after the reply, which is what lets two clones race.
        worker.wait(1).await;
        if source_runs {
            let _source = worker.lock_guest(order.source, SHORT_LOCK_WAIT).await?;
            run_clone(&order, &worker).await
        } else {
            let _source = worker.share_guest(order.source, SHORT_LOCK_WAIT).await?;
            run_clone(&order, &worker).await
        }
    })
}

async fn run_clone(order: &CloneOrder, worker: &Worker) -> Result<()> {
    let _clone = worker.lock_guest(order.new_id, SHORT_LOCK_WAIT).await?;
    let storages = worker.state().begin_clone(order)?;
    worker.log(format!("creating a clone of VM {} with ID {}", order.source, order.new_id));
    let allocated = worker.allocate(&order.node, storages).await;
    let mut state = worker.state();
    allocated.and_then(|()| state.finish_clone(order)).map_err(|error| {
        state.discard(order.new_id);
        error.prefixed("clone failed: ")
    })
}

fn template(call: &Call, state: &mut State) -> Result<Reply> {
    if call.params.get("disk").is_some() {
        return Err(ApiError::not_simulated("converting a single disk"));
    }
    let vmid = call.vmid();
    state.check_template(call.node(), vmid)?;
    task("qmtemplate", vmid, move |worker| async move {
        let _guest = worker.lock_guest(vmid, LOCK_WAIT).await?;
        worker.state().check_template(worker.node(), vmid)?;
        worker.work().await?;
        worker.state().make_template(worker.node(), vmid)
    })
}

fn migrate(call: &Call, state: &mut State) -> Result<Reply> {
    let order = Migration {
        vmid: call.vmid(),
        from: call.node().into(),
        to: call.params.text("target").into(),
        with_local_disks: call.params.flag("with-local-disks"),
        force: call.params.flag("force"),
        storage_map: call.params.text("targetstorage").into(),
    };
    if order.force && call.user != ROOT {
        return Err(ApiError::parameter("force", "Only root may use this option."));
    }
    state.check_migration_target(&order)?;
    let guest = state.guests.on(&order.from, order.vmid)?;
    guest.check_unlocked()?;
    if guest.is_running() && !call.params.flag("online") {
        fail!("can't migrate running VM without --online");
    }
    let storages = state.migration_storages(&order)?;
    if state.ha.manages(order.vmid) {
        return hand_over(order.vmid, HaRequest::Migrate(order.to));
    }
    task("qmigrate", order.vmid, move |worker| async move {
        run_migration(&order, storages, &worker).await
    })
}

pub async fn run_migration(
    order: &Migration,
    storages: Vec<String>,
    worker: &Worker,
) -> Result<()> {
    let Migration { vmid, from, to, .. } = order;
    {
        let _guest = worker.lock_guest(*vmid, LOCK_WAIT).await?;
        let mut state = worker.state();
        let guest = state.guests.on(from, *vmid)?;
        guest.check_unlocked()?;
        worker.log(format!("starting migration of {} {vmid} to node '{to}'", guest.label()));
        let obstacles = state.migration_obstacles(order)?;
        if !obstacles.is_empty() {
            obstacles.iter().for_each(|obstacle| worker.log(format!("ERROR: {obstacle}")));
            fail!("migration aborted");
        }
        state.guests.on_mut(from, *vmid)?.set("lock", "migrate");
    }
    let allocated = worker.allocate(to, storages).await;
    let mut state = worker.state();
    state.guests.anywhere_mut(*vmid)?.options.remove("lock");
    allocated.and_then(|()| state.migrate(order)).map_err(|error| {
        worker.log(format!("ERROR: {error}"));
        ApiError::failed("migration aborted")
    })
}

fn destroy(call: &Call, state: &mut State) -> Result<Reply> {
    let (call, vmid) = (call.clone(), call.vmid());
    state.guests.on(call.node(), vmid)?;
    if state.ha.is_configured(vmid) && !call.params.flag("purge") {
        fail!("unable to remove VM {vmid} - used in HA resources and purge parameter not set.");
    }
    state.check_destroy(call.node(), vmid)?;
    task("qmdestroy", vmid, move |worker| async move {
        let node = call.node();
        let _guest = worker.lock_guest(vmid, LOCK_WAIT).await?;
        worker.state().check_destroy(node, vmid)?;
        if !call.params.flag("skiplock") {
            worker.state().guests.on(node, vmid)?.check_unlocked()?;
        }
        worker.work().await?;
        let mut state = worker.state();
        state.destroy(node, vmid, call.params.flag("destroy-unreferenced-disks"))?;
        if call.params.flag("purge") {
            state.site.purge_guest(vmid);
        }
        Ok(())
    })
}
