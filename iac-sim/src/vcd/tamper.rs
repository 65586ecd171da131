//! Changes made behind a client's back.

use super::model::State;
use super::model::compose::Blueprint;
use super::model::power::Power;
use super::model::table::{Entity, Table};
use super::model::vm::Sabotage;
use super::{EdgeGateway, IndependentDisk, IpSet, Network, Step, Subnet, Task, Tenant, Vapp, Vm};
use crate::{Error, Injection};

/// Keeps an object busy, or forbidden, until it is dropped.
#[derive(Debug)]
#[must_use = "the object is free again as soon as this is dropped"]
pub struct Hold {
    tenant: Tenant,
    id: String,
    forbids: bool,
}

impl Drop for Hold {
    fn drop(&mut self) {
        let mut state = self.tenant.world.state();
        if self.forbids {
            state.forbidden.retain(|id| *id != self.id);
        } else {
            state.locks.release(&self.id);
        }
    }
}

/// Locks and power states are ignored. An `edit` function must not call back into the tenant, and
/// a change that it makes to the id is dropped.
impl Tenant {
    /// Creates an empty vApp on these organization networks, and returns its URN.
    pub fn create_vapp(&self, vdc: &str, name: &str, networks: &[&str]) -> Result<String, Error> {
        let mut state = self.world.state();
        let vdc = id_of(&state.vdcs, vdc)?;
        let networks = networks.iter().map(|network| id_of(&state.networks, network));
        let networks = networks.collect::<Result<Vec<_>, _>>()?;
        Ok(state.add_ready_vapp(&vdc, name, &networks)?)
    }

    /// Creates a stopped VM from a template's first VM, and returns its URN.
    pub fn create_vm(&self, vapp: &str, name: &str, template: &str) -> Result<String, Error> {
        let mut state = self.world.state();
        let vapp = id_of(&state.vapps, vapp)?;
        let template = state.templates.get(&id_of(&state.templates, template)?)?;
        let source = template.vms.first().map(|vm| vm.id.clone());
        let id = state.begin_vm(&vapp, &Blueprint::named(name, source))?;
        state.complete_vm(&id);
        Ok(id)
    }

    /// Creates a routed network on the first edge gateway, and returns its URN. `gateway` is as in
    /// [`Config::network`](super::Config::network).
    pub fn create_network(&self, name: &str, gateway: &str) -> Result<String, Error> {
        Ok(self.world.state().add_routed_network(name, Subnet::around(gateway)?)?)
    }

    /// Edits a VM. The result must be a valid VM, whose addresses are free.
    ///
    /// ```
    /// # use iac_sim::vcd::{Config, Nic, Simulator};
    /// # let sim = Simulator::start(Config::default())?;
    /// # sim.create_vm("demo", "web", "alma-9")?;
    /// sim.edit_vm("web", |vm| {
    ///     vm.disks[0].size_mb *= 2;
    ///     vm.nics = vec![Nic::manual(0, "app-net", [172, 30, 0, 9].into())];
    /// })?;
    /// # Ok::<(), iac_sim::Error>(())
    /// ```
    pub fn edit_vm(&self, vm: &str, edit: impl FnOnce(&mut Vm)) -> Result<(), Error> {
        let mut state = self.world.state();
        let old = state.vms.get(&id_of(&state.vms, vm)?)?;
        let mut new = old.clone();
        edit(&mut new);
        (new.id, new.vapp) = (old.id.clone(), old.vapp.clone());
        (new.powered_on, new.deployed) = (old.powered_on, old.deployed);
        let new = state.settled(new)?;
        state.store_vm(new);
        Ok(())
    }

    /// Edits a vApp.
    pub fn edit_vapp(&self, vapp: &str, edit: impl FnOnce(&mut Vapp)) -> Result<(), Error> {
        edit_in(&mut self.world.state().vapps, vapp, edit)
    }

    /// Edits one of the organization's networks.
    pub fn edit_network(&self, name: &str, edit: impl FnOnce(&mut Network)) -> Result<(), Error> {
        edit_in(&mut self.world.state().networks, name, edit)
    }

    /// Edits an independent disk.
    pub fn edit_disk(
        &self,
        disk: &str,
        edit: impl FnOnce(&mut IndependentDisk),
    ) -> Result<(), Error> {
        edit_in(&mut self.world.state().disks, disk, edit)
    }

    /// Edits an edge gateway's rules. One that is added without an `id` is given one.
    pub fn edit_edge_gateway(
        &self,
        gateway: &str,
        edit: impl FnOnce(&mut EdgeGateway),
    ) -> Result<(), Error> {
        edit_in(&mut self.world.state().edges, gateway, |gateway| {
            edit(gateway);
            gateway.identify_rules();
        })
    }

    /// Edits an IP set.
    pub fn edit_ip_set(&self, ip_set: &str, edit: impl FnOnce(&mut IpSet)) -> Result<(), Error> {
        edit_in(&mut self.world.state().ip_sets, ip_set, edit)
    }

    /// Starts a VM, which runs its customization if that is due.
    pub fn power_on(&self, vm: &str) -> Result<(), Error> {
        self.switch(vm, Power::On { force_customization: false })
    }

    /// Stops a VM and leaves it deployed, as a shutdown from inside the guest does.
    pub fn power_off(&self, vm: &str) -> Result<(), Error> {
        self.switch(vm, Power::Off { gracefully: false })
    }

    /// Stops a VM and undeploys it, as "Power Off" in the portal does.
    pub fn undeploy(&self, vm: &str) -> Result<(), Error> {
        self.switch(vm, Power::Undeploy { gracefully: false })
    }

    /// Deletes a VM, vApp, independent disk, network or IP set, searched in that order.
    pub fn delete(&self, name: &str) -> Result<(), Error> {
        let mut state = self.world.state();
        let id = any_id(&state, name)?;
        Ok(state.remove(&id)?)
    }

    /// Makes a VM, vApp, independent disk, network, IP set or edge gateway (searched in that order)
    /// answer `BUSY_ENTITY`. No task shows why, as when the hosting company's automation is at work.
    pub fn hold_busy(&self, name: &str) -> Result<Hold, Error> {
        let mut state = self.world.state();
        let id = any_id(&state, name)?;
        state.locks.acquire(&id);
        Ok(Hold { tenant: self.clone(), id, forbids: false })
    }

    /// Makes requests for an object answer 403 as if it were deleted, while listings and its parent
    /// still show it. It is found as by [`hold_busy`](Self::hold_busy).
    pub fn forbid(&self, name: &str) -> Result<Hold, Error> {
        let mut state = self.world.state();
        let id = any_id(&state, name)?;
        state.forbidden.push(id.clone());
        Ok(Hold { tenant: self.clone(), id, forbids: true })
    }

    /// Makes this step fail for every VM with this name, alone or in a batch, until cancelled.
    ///
    /// The task fails with 500 and exactly this message, which need not name the VM.
    pub fn fail_vm(&self, name: &str, step: Step, message: &str) -> Injection {
        let injection = Injection::new();
        let (vm, message) = (name.to_owned(), message.to_owned());
        let sabotage = Sabotage { vm, step, message, injection: injection.clone() };
        self.world.state().sabotage.push(sabotage);
        injection
    }

    /// Cancels every unfinished task. Each ends as `aborted`, with its work undone.
    pub fn abort_tasks(&self) {
        self.world.state().tasks.iter_mut().for_each(Task::cancel);
    }

    /// Ends every session, so that its next request gets 401.
    pub fn expire_sessions(&self) {
        self.world.state().access.close_all_sessions();
    }

    fn switch(&self, vm: &str, power: Power) -> Result<(), Error> {
        let mut state = self.world.state();
        let id = id_of(&state.vms, vm)?;
        Ok(state.switch_vm(&id, power)?)
    }
}

fn id_of<T: Entity>(table: &Table<T>, name: &str) -> Result<String, Error> {
    table.id_of(name).ok_or_else(|| Error::Refused(format!("there is no {} '{name}'", T::NOUN)))
}

fn any_id(state: &State, name: &str) -> Result<String, Error> {
    (state.vms.id_of(name))
        .or_else(|| state.vapps.id_of(name))
        .or_else(|| state.disks.id_of(name))
        .or_else(|| state.networks.id_of(name))
        .or_else(|| state.ip_sets.id_of(name))
        .or_else(|| state.edges.id_of(name))
        .ok_or_else(|| Error::Refused(format!("nothing is named '{name}'")))
}

fn edit_in<T: Entity>(
    table: &mut Table<T>,
    name: &str,
    edit: impl FnOnce(&mut T),
) -> Result<(), Error> {
    let id = id_of(table, name)?;
    let object = table.get_mut(&id)?;
    edit(object);
    *object.id_mut() = id;
    Ok(())
}
