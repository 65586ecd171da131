//! Adding, changing and deleting many VMs of a vApp in one task.

use std::collections::BTreeSet;

use super::State;
use super::change::Change;
use super::customization::Progress;
use super::power::Power;
use super::task::{Job, Started};
use super::vm::Stage;
use crate::vcd::wire::error::{ApiError, Result, require};
use crate::vcd::wire::urn;
use crate::vcd::{Allocation, Quirk, Step, VappNetwork, Vm};

/// A VM to be made.
#[derive(Debug)]
pub struct Blueprint {
    /// The URN of the VM to copy. Without one, the VM is blank.
    pub source: Option<String>,
    pub change: Change,
    pub power: Option<Power>,
}

impl Blueprint {
    pub fn named(name: &str, source: Option<String>) -> Self {
        Self {
            source,
            change: Change { name: Some(name.into()), ..Change::default() },
            power: None,
        }
    }
}

#[derive(Debug, Default)]
pub struct Recomposition {
    pub name: Option<String>,
    pub description: Option<String>,
    pub networks: Option<Vec<VappNetwork>>,
    pub add: Vec<Blueprint>,
    pub delete: Vec<String>,
    pub reconfigure: Vec<(String, Change)>,
}

impl Recomposition {
    fn items(&self) -> usize {
        self.add.len() + self.delete.len() + self.reconfigure.len()
    }

    fn existing_vms(&self) -> impl Iterator<Item = &String> {
        self.delete.iter().chain(self.reconfigure.iter().map(|(id, _)| id))
    }
}

impl State {
    /// Adds a VM that a task has still to complete. It has its name and addresses from now on.
    pub fn begin_vm(&mut self, vapp: &str, blueprint: &Blueprint) -> Result<String> {
        let mut change = blueprint.change.clone();
        let base = match &blueprint.source {
            Some(source) => self.copy_of(source, vapp)?,
            None => {
                let name = change.name.as_deref().unwrap_or_default();
                Vm::blank(name, vapp, self.default_storage_profile())
            }
        };
        // A MAC address in the first request is not applied.
        change.nics.iter_mut().flat_map(|(nics, _)| nics).for_each(|nic| nic.mac.clear());
        let vm = Vm { stage: Stage::Creating, ..self.revised(&base, &change)? };
        let id = vm.id.clone();
        self.store_vm(vm);
        Ok(id)
    }

    fn copy_of(&self, id: &str, vapp: &str) -> Result<Vm> {
        require!(urn::kind(id) == "vm", "The source must be a VM, such as one in a template.");
        let source = self.template_vm(id).map_or_else(|| self.vms.get(id), Ok)?;
        source.check_ready()?;
        if source.powered_on {
            return Err(ApiError::stop_the_vm(&source.name, "a source cannot be running"));
        }
        let mut vm = Vm {
            id: urn::new("vm"),
            vapp: vapp.to_owned(),
            template: self.templates.lookup(&source.vapp).map(|template| template.id.clone()),
            deployed: false,
            boots: 0,
            needs_customization: true,
            customization_runs: Vec::new(),
            progress: Progress::Pending,
            created: std::time::SystemTime::now(),
            ..source.clone()
        };
        for disk in &mut vm.disks {
            require!(disk.independent.is_none(), "VM \"{}\" has a named disk.", source.name);
            disk.serial = uuid::Uuid::new_v4().to_string();
        }
        for nic in &mut vm.nics {
            nic.mac.clear();
            nic.ip = nic.ip.filter(|_| nic.allocation == Allocation::Manual);
        }
        Ok(vm)
    }

    pub fn complete_vm(&mut self, id: &str) {
        if let Ok(vm) = self.vms.get_mut(id) {
            vm.stage = Stage::Ready;
        }
    }

    /// What must be free for a recomposition to start, besides the vApp.
    pub fn needed_for(&self, vapp: &str, plan: &Recomposition) -> Vec<String> {
        let added = plan.add.iter().map(|blueprint| &blueprint.change);
        let changes = added.chain(plan.reconfigure.iter().map(|(_, change)| change));
        let of_nics = changes.flat_map(|change| self.networks_touched(vapp, change));
        let parents = plan.networks.iter().flatten().filter_map(|network| network.parent.clone());
        plan.existing_vms().cloned().chain(parents).chain(of_nics).collect()
    }

    /// Starts the task. A vApp that is still being created is completed by it, or removed.
    pub fn recompose(&mut self, job: Job, id: &str, plan: Recomposition) -> Result<Started> {
        let vapp = self.vapps.get(id)?;
        let (id, is_new) = (id.to_owned(), vapp.stage == Stage::Creating);
        let networks = vapp.networks.clone();
        let undo = {
            let id = id.clone();
            move |state: &mut Self| state.roll_back(&id, is_new, networks)
        };
        match self.prepare(&id, &plan) {
            Ok(new) => {
                let job = job.items(plan.items()).undo(undo);
                Ok(self.start(job, move |state| state.carry_out(&id, plan, &new)))
            }
            Err(error) => {
                undo(self);
                Err(error)
            }
        }
    }

    fn roll_back(&mut self, id: &str, is_new: bool, networks: Vec<VappNetwork>) {
        let Some(vapp) = self.vapps.lookup(id).filter(|_| !is_new) else {
            return self.remove_vapp(id);
        };
        let unfinished = self.vms_of(vapp).filter(|vm| vm.stage == Stage::Creating);
        for vm in unfinished.map(|vm| vm.id.clone()).collect::<Vec<_>>() {
            self.remove_vm(&vm);
        }
        if let Ok(vapp) = self.vapps.get_mut(id) {
            vapp.networks = networks;
        }
    }

    /// Checks the whole request, and returns the URNs of the new VMs.
    fn prepare(&mut self, id: &str, plan: &Recomposition) -> Result<Vec<String>> {
        let largest = self.config.largest_batch;
        require!(plan.items() <= largest, "A request can have at most {largest} items.");
        require!(
            plan.add.is_empty()
                || plan.delete.is_empty()
                || !self.has(Quirk::MixedRecomposeRefused),
            "Items cannot be added and deleted in one request."
        );
        if let Some(name) = &plan.name {
            self.check_vapp_name(id, &self.vapps.get(id)?.vdc, name)?;
        }
        let mut seen = BTreeSet::new();
        for vm in plan.existing_vms() {
            let Vm { name, vapp, .. } = self.vms.get(vm)?;
            require!(vapp == id, "VM \"{name}\" is not in this vApp.");
            require!(seen.insert(vm), "VM \"{name}\" is in two items.");
        }
        plan.delete.iter().try_for_each(|vm| self.check_vm_removable(vm))?;
        if let Some(networks) = &plan.networks {
            self.vapps.get_mut(id)?.networks = self.replaced_networks(id, networks)?;
        }
        plan.reconfigure.iter().try_for_each(|(vm, change)| self.check_change(vm, change))?;
        plan.add.iter().map(|blueprint| self.begin_vm(id, blueprint)).collect()
    }

    /// Deletions and changes that came before a failure stay done.
    fn carry_out(&mut self, id: &str, plan: Recomposition, new: &[String]) -> Result<()> {
        let vapp = self.vapps.get_mut(id)?;
        vapp.stage = Stage::Ready;
        vapp.name = plan.name.unwrap_or_else(|| vapp.name.clone());
        vapp.description = plan.description.unwrap_or_else(|| vapp.description.clone());

        let carries_on = self.has(Quirk::FailedBatchKeepsOthers);
        let mut failures = Vec::new();
        for vm in &plan.delete {
            if failures.is_empty() || carries_on {
                failures.extend(self.attempt(Step::Delete, vm).map(|()| self.remove_vm(vm)).err());
            }
        }
        for (vm, change) in &plan.reconfigure {
            if failures.is_empty() || carries_on {
                failures.extend(self.reconfigure(vm, change).err());
            }
        }
        let outcomes: Vec<_> = new.iter().map(|vm| self.attempt(Step::Create, vm)).collect();
        failures.extend(outcomes.iter().filter_map(|outcome| outcome.clone().err()));
        let keeps_new = failures.is_empty() || carries_on;
        for ((vm, outcome), blueprint) in new.iter().zip(outcomes).zip(&plan.add) {
            if outcome.is_ok() && keeps_new {
                self.complete_vm(vm);
                failures.extend(blueprint.power.and_then(|power| self.switch_vm(vm, power).err()));
            } else if let (true, Ok(vm)) =
                (outcome.is_err() && self.has(Quirk::FailedVmRemains), self.vms.get_mut(vm))
            {
                vm.stage = Stage::Failed;
            } else {
                self.remove_vm(vm);
            }
        }
        failures.into_iter().next().map_or(Ok(()), Err)
    }
}
