//! Changes made behind a client's back.

use std::time::Duration;

use super::model::State;
use super::model::access::ROOT;
use super::model::access::roles::PRIVILEGES;
use super::model::guest::Setup;
use super::model::migrate::Migration;
use super::model::remote::Origin;
use super::model::update::Update;
use super::wire::container::CONTAINER_OPTIONS;
use super::wire::error::{ApiError, Result as ApiResult};
use super::wire::formats;
use super::wire::options::VM_OPTIONS;
use super::wire::params::{Params, validate};
use super::wire::schema::Fields;
use super::{Cluster, Remote};
use crate::Error;
use crate::server::Blob;

/// Options are written and checked as in a request by `root@pam`, and config locks are ignored.
/// What changes a VM by its id changes a container likewise.
impl Cluster {
    /// Creates a stopped VM, from options such as `("scsi0", "local-lvm:8")`.
    pub fn create_vm(&self, node: &str, vmid: u32, options: &[(&str, &str)]) -> Result<(), Error> {
        let mut state = self.world.state();
        check_place(&state, node, vmid)?;
        let options = state.accept_options(ROOT, vmid, &validated(&[VM_OPTIONS], options)?)?;
        state.reserve(node, vmid)?;
        Ok(state.build(node, vmid, &options).inspect_err(|_| state.discard(vmid))?)
    }

    /// Creates a template, from the same options as [`create_vm`](Self::create_vm).
    pub fn create_template(
        &self,
        node: &str,
        vmid: u32,
        options: &[(&str, &str)],
    ) -> Result<(), Error> {
        self.create_vm(node, vmid, &[options, &[("template", "1")]].concat())
    }

    /// Creates a stopped container, from options such as `("rootfs", "local-lvm:4")`.
    ///
    /// It needs no `ostemplate`. With `("template", "1")` it becomes a template.
    pub fn create_container(
        &self,
        node: &str,
        vmid: u32,
        options: &[(&str, &str)],
    ) -> Result<(), Error> {
        let mut state = self.world.state();
        check_place(&state, node, vmid)?;
        let params = validated(&[CONTAINER_OPTIONS], options)?;
        let options = state.accept_container(ROOT, (node, vmid), &params)?;
        state.reserve_container(node, vmid)?;
        let mut built = state.build_container(node, vmid, &options, Setup::default());
        if params.flag("template") {
            built = built.and_then(|()| state.make_container_template(node, vmid));
        }
        Ok(built.inspect_err(|_| state.discard(vmid))?)
    }

    /// Sets an option. On a running VM it stays pending unless it can be hot-plugged.
    pub fn set_option(&self, vmid: u32, name: &str, value: &str) -> Result<(), Error> {
        self.change_vm(vmid, |state, node| {
            if state.container(node, vmid).is_ok() {
                let set = validated(&[CONTAINER_OPTIONS], &[(name, value)])?.0;
                let update = Update { set, skip_lock: true, ..Update::default() };
                return state.update_container(ROOT, (node, vmid), &update);
            }
            let set =
                state.accept_options(ROOT, vmid, &validated(&[VM_OPTIONS], &[(name, value)])?)?;
            state.update(node, vmid, &Update { set, skip_lock: true, ..Update::default() })
        })
    }

    /// Removes an option. A disk is detached to `unusedN`, and removing that destroys it.
    pub fn delete_option(&self, vmid: u32, name: &str) -> Result<(), Error> {
        self.change_vm(vmid, |state, node| {
            if state.container(node, vmid).is_ok() {
                let update =
                    Update { delete: vec![name.into()], skip_lock: true, ..Update::default() };
                return state.update_container(ROOT, (node, vmid), &update);
            }
            let update = state.accept_update(
                ROOT,
                vmid,
                &Params([("delete".into(), name.into())].into()),
            )?;
            state.update(node, vmid, &Update { skip_lock: true, ..update })
        })
    }

    /// Grows the disk in a slot to a size such as `32G`, or by one such as `+4G`.
    pub fn grow_disk(&self, vmid: u32, slot: &str, size: &str) -> Result<(), Error> {
        self.change_vm(vmid, |state, node| state.resize_disk(node, vmid, slot, size))
    }

    /// Powers a VM on.
    pub fn start_vm(&self, vmid: u32) -> Result<(), Error> {
        self.change_vm(vmid, |state, node| state.start(node, vmid))
    }

    /// Powers a VM off, which applies its pending changes.
    pub fn stop_vm(&self, vmid: u32) -> Result<(), Error> {
        self.change_vm(vmid, |state, node| state.stop(node, vmid))
    }

    /// Moves a VM to another node, as a failover does. It keeps its power state and its disks.
    pub fn move_vm(&self, vmid: u32, node: &str) -> Result<(), Error> {
        self.change_vm(vmid, |state, from| {
            state.node(node)?;
            let order =
                Migration { vmid, from: from.into(), to: node.into(), ..Migration::default() };
            state.migration_storages(&order)?;
            if from == node { Ok(()) } else { state.migrate(&order) }
        })
    }

    /// Removes a VM and its disks, even if it is running or protected.
    pub fn delete_vm(&self, vmid: u32) -> Result<(), Error> {
        self.change_vm(vmid, |state, node| state.destroy(node, vmid, true))
    }

    /// Sets the `lock` in a VM's config, as a backup or a crashed task leaves it.
    pub fn lock_vm(&self, vmid: u32, lock: &str) -> Result<(), Error> {
        self.set_option(vmid, "lock", lock)
    }

    /// Clears the `lock` in a VM's config.
    pub fn unlock_vm(&self, vmid: u32) -> Result<(), Error> {
        self.delete_option(vmid, "lock")
    }

    /// Takes a snapshot of a VM's disks, which shows as `parent` in its config.
    ///
    /// The VM then cannot become a template, nor those disks be deleted or moved with `delete`.
    /// Local ones cannot migrate while it runs, nor from LVM at all. Raw files and thick LVM volumes
    /// take no snapshot.
    pub fn add_snapshot(&self, vmid: u32, name: &str) -> Result<(), Error> {
        self.change_vm(vmid, |state, node| {
            formats::CONFIG_ID
                .check("snapname", name)
                .map_err(|why| ApiError::parameter("snapname", why))?;
            state.add_snapshot(node, vmid, name)
        })
    }

    /// Deletes all of a VM's snapshots.
    pub fn delete_snapshots(&self, vmid: u32) -> Result<(), Error> {
        self.change_vm(vmid, |state, node| {
            let guest = state.guests.on_mut(node, vmid)?;
            guest.snapshotted.clear();
            guest.options.remove("parent");
            Ok(())
        })
    }

    /// Puts a VM under HA, or takes it out.
    ///
    /// Start, stop, shutdown and migrate then answer with `hastart`, `hastop` and `hamigrate` tasks
    /// that end well, and the effect follows after the [delay](super::Config::ha_delay). A start
    /// that fails shows only as the HA state `error`, and a migration that fails not at all.
    /// Destroying the VM needs `purge=1`.
    pub fn set_ha_managed(&self, vmid: u32, managed: bool) -> Result<(), Error> {
        self.change_vm(vmid, |state, _| {
            if managed {
                state.manage_as_it_is(vmid);
            } else {
                state.ha.release(vmid);
            }
            Ok(())
        })
    }

    /// Carries out what the HA manager has been asked so far, however long its delay.
    pub fn run_ha_manager(&self) {
        self.world.state().run_ha_requests(Duration::ZERO);
    }

    /// Whether the guest runs an agent, as all do at first. The VM need not exist yet.
    pub fn set_agent_installed(&self, vmid: u32, installed: bool) {
        let lacking = &mut self.world.state().lacking_agent;
        let _ = if installed { lacking.remove(&vmid) } else { lacking.insert(vmid) };
    }

    /// Whether the guest ignores requests to shut down or reboot. The VM need not exist yet.
    pub fn set_ignores_shutdown(&self, vmid: u32, ignores: bool) {
        let ignoring = &mut self.world.state().ignoring_shutdown;
        let _ = if ignores { ignoring.insert(vmid) } else { ignoring.remove(&vmid) };
    }

    /// Writes a file such as `local:import/debian.qcow2`, in place of any that is there.
    ///
    /// A `.qcow2` whose content has no qcow2 header stands for a disk of a few GiB.
    pub fn put_file(
        &self,
        node: &str,
        volid: &str,
        content: impl AsRef<[u8]>,
    ) -> Result<(), Error> {
        let mut state = self.world.state();
        state.node(node)?;
        let content = Blob::new(content.as_ref()).map_err(ApiError::from)?;
        let volume = Origin::Bytes(content).into_volume(volid);
        Ok(state.storage.put(node, volid, volume)?)
    }

    /// Removes a file or a disk, whether or not a VM uses it.
    pub fn delete_file(&self, node: &str, volid: &str) -> Result<(), Error> {
        let mut state = self.world.state();
        state.storage.get(node, volid)?;
        state.storage.free(node, volid);
        Ok(())
    }

    /// Changes what a URL that is not on loopback is said to hold.
    pub fn set_remote(&self, url: &str, remote: Remote) {
        self.world.state().remotes.insert(url.into(), remote);
    }

    /// Takes a node down or brings it back. Requests for a node that is down get 595, and without
    /// a majority of nodes the guests and pools cannot be changed.
    pub fn set_node_online(&self, node: &str, online: bool) -> Result<(), Error> {
        let mut state = self.world.state();
        state.node(node)?;
        state.nodes.iter_mut().filter(|it| it.name == node).for_each(|it| it.online = online);
        Ok(())
    }

    /// Brings `/cluster/resources` up to date, however long its delay.
    pub fn push_statistics(&self) {
        self.world.state().guests.report_statistics_now();
    }

    /// Ends every login. API tokens stay valid.
    pub fn expire_sessions(&self) {
        self.world.state().access.expire_sessions();
    }

    /// Makes logins by password need this one-time code as well.
    pub fn require_totp(&self, code: &str) {
        self.world.state().access.totp = Some(code.into());
    }

    /// Takes a privilege such as `VM.Audit` away from all but root, on a path such as `/vms/100`
    /// and below it. Calls that need it get 403, and listings silently leave things out.
    pub fn deny(&self, path: &str, privilege: &str) -> Result<(), Error> {
        if !PRIVILEGES.split(' ').any(|known| known == privilege) {
            return Err(Error::Refused(format!("invalid privilege '{privilege}'")));
        }
        self.world.state().access.denied.insert((path.into(), privilege.into()));
        Ok(())
    }

    /// Undoes a [`deny`](Self::deny) with the same arguments.
    pub fn allow(&self, path: &str, privilege: &str) {
        self.world.state().access.denied.remove(&(path.into(), privilege.into()));
    }

    fn change_vm(
        &self,
        vmid: u32,
        change: impl FnOnce(&mut State, &str) -> ApiResult<()>,
    ) -> Result<(), Error> {
        let mut state = self.world.state();
        let node = state.guests.node_of(vmid)?;
        Ok(change(&mut state, &node)?)
    }
}

fn check_place(state: &State, node: &str, vmid: u32) -> ApiResult<()> {
    state.node(node)?;
    formats::VMID.check("vmid", &vmid.to_string()).map_err(|why| ApiError::parameter("vmid", why))
}

fn validated(fields: Fields, options: &[(&str, &str)]) -> ApiResult<Params> {
    validate(fields, options.iter().map(|&(name, value)| (name.into(), value.into())).collect())
}
