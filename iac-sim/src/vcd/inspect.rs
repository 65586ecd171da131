//! What a test can see of the tenant. Everything returned is a copy.

use super::{EdgeGateway, IndependentDisk, IpSet, Network, Task, Tenant, Vapp, Vm};

impl Tenant {
    /// The vApps, without the hidden ones around standalone VMs.
    pub fn vapps(&self) -> Vec<Vapp> {
        self.world.state().vapps.iter().filter(|vapp| !vapp.hidden).cloned().collect()
    }

    /// One vApp.
    pub fn vapp(&self, vapp: &str) -> Option<Vapp> {
        self.world.state().vapps.find(vapp).cloned()
    }

    /// Every VM, oldest first, including those that a task is still creating.
    pub fn vms(&self) -> Vec<Vm> {
        self.world.state().vms.iter().cloned().collect()
    }

    /// The VMs of one vApp.
    pub fn vms_in(&self, vapp: &str) -> Vec<Vm> {
        let state = self.world.state();
        state.vapps.find(vapp).iter().flat_map(|vapp| state.vms_of(vapp)).cloned().collect()
    }

    /// One VM.
    pub fn vm(&self, vm: &str) -> Option<Vm> {
        self.world.state().vms.find(vm).cloned()
    }

    /// The organization's networks.
    pub fn networks(&self) -> Vec<Network> {
        self.world.state().networks.iter().cloned().collect()
    }

    /// One of the organization's networks.
    pub fn network(&self, network: &str) -> Option<Network> {
        self.world.state().networks.find(network).cloned()
    }

    /// The independent disks.
    pub fn disks(&self) -> Vec<IndependentDisk> {
        self.world.state().disks.iter().cloned().collect()
    }

    /// One independent disk.
    pub fn disk(&self, disk: &str) -> Option<IndependentDisk> {
        self.world.state().disks.find(disk).cloned()
    }

    /// An edge gateway, with its NAT and firewall rules.
    pub fn edge_gateway(&self, gateway: &str) -> Option<EdgeGateway> {
        self.world.state().edges.find(gateway).cloned()
    }

    /// The IP sets.
    pub fn ip_sets(&self) -> Vec<IpSet> {
        self.world.state().ip_sets.iter().cloned().collect()
    }

    /// The URN of a VDC, catalog, template, storage profile, sizing policy or application port
    /// profile (`HTTP`, `HTTPS`, `SSH`), searched in that order.
    pub fn urn_of(&self, name: &str) -> Option<String> {
        let state = self.world.state();
        (state.vdcs.id_of(name))
            .or_else(|| state.catalogs.id_of(name))
            .or_else(|| state.templates.id_of(name))
            .or_else(|| state.storage_profiles.id_of(name))
            .or_else(|| state.policies.id_of(name))
            .or_else(|| state.port_profiles.id_of(name))
    }

    /// Every task, oldest first.
    pub fn tasks(&self) -> Vec<Task> {
        self.world.state().tasks.iter().cloned().collect()
    }

    /// How many tasks have been started on this vApp itself, and so have held its lock, even if it
    /// has been deleted since. Tasks on its single VMs do not count.
    pub fn tasks_holding(&self, vapp: &str) -> usize {
        let state = self.world.state();
        let id = state.vapps.id_of(vapp);
        let is_wanted = |task: &Task| match &id {
            Some(id) => task.owner == *id,
            None => task.owner == vapp || task.owner_name == vapp,
        };
        let on_vapps = state.tasks.iter().filter(|task| task.owner.starts_with("urn:vcloud:vapp:"));
        on_vapps.filter(|task| !task.refused && is_wanted(task)).count()
    }

    /// The most tasks that have been unfinished at one moment.
    pub fn most_tasks_at_once(&self) -> usize {
        self.world.state().locks.most_running
    }

    /// How many requests were turned away as `BUSY_ENTITY` or `OPERATION_LIMITS_EXCEEDED`.
    pub fn busy_refusals(&self) -> usize {
        self.world.state().locks.refusals
    }

    /// How many logins by password or refresh token have succeeded.
    pub fn logins(&self) -> usize {
        self.world.state().access.logins
    }

    /// How many sessions have been neither closed nor found expired.
    pub fn open_sessions(&self) -> usize {
        self.world.state().access.session_count()
    }

    /// The API versions that requests have asked for and got, lowest first.
    pub fn api_versions_used(&self) -> Vec<String> {
        self.world.state().versions_used.iter().map(ToString::to_string).collect()
    }
}
