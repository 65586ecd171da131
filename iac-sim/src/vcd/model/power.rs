//! Power and deployment, which are two states.

use std::time::Instant;

use super::State;
use super::vm::Stage;
use crate::vcd::wire::error::{ApiError, Result, require};
use crate::vcd::{Quirk, Step, Vapp, Vm};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Power {
    On {
        force_customization: bool,
    },
    /// Reserves resources and does not start.
    Deploy,
    /// Stops, and stays deployed.
    Off {
        gracefully: bool,
    },
    Undeploy {
        gracefully: bool,
    },
    Restart {
        gracefully: bool,
    },
}

impl Power {
    pub fn operation(self) -> &'static str {
        match self {
            Self::On { .. } | Self::Deploy => "vappDeploy",
            Self::Off { gracefully: false } => "vappPowerOff",
            Self::Off { gracefully: true } => "vappShutdownGuest",
            Self::Undeploy { .. } => "vappUndeployPowerOff",
            Self::Restart { gracefully: false } => "vappReset",
            Self::Restart { gracefully: true } => "vappRebootGuest",
        }
    }

    fn applies_to(self, vm: &Vm) -> bool {
        vm.is_ready()
            && match self {
                Self::On { .. } => !vm.powered_on,
                Self::Deploy => !vm.deployed,
                Self::Off { .. } | Self::Restart { .. } => vm.powered_on,
                Self::Undeploy { .. } => vm.deployed,
            }
    }

    fn needs_tools(self) -> bool {
        match self {
            Self::On { .. } | Self::Deploy => false,
            Self::Off { gracefully }
            | Self::Undeploy { gracefully }
            | Self::Restart { gracefully } => gracefully,
        }
    }

    fn refusal(self, noun: &str, name: &str) -> ApiError {
        let is = if matches!(self, Self::On { .. } | Self::Deploy) { "already" } else { "not" };
        ApiError::bad(format!(
            "The requested operation could not be executed since {noun} \"{name}\" is {is} running."
        ))
    }
}

/// The number in an entity's document, and the word in its query record.
pub type Status = (i8, &'static str);

const POWERED_ON: Status = (4, "POWERED_ON");
const POWERED_OFF: Status = (8, "POWERED_OFF");
const PARTIALLY_POWERED_OFF: Status = (20, "PARTIALLY_POWERED_OFF");

impl Stage {
    pub fn status(self) -> Status {
        match self {
            Self::Failed => (-1, "FAILED_CREATION"),
            Self::Creating => (0, "UNRESOLVED"),
            Self::Ready => (1, "RESOLVED"),
        }
    }
}

impl State {
    pub fn vm_status(&self, vm: &Vm) -> Status {
        match vm {
            Vm { stage: Stage::Ready, powered_on: true, .. } => POWERED_ON,
            Vm { deployed: true, .. } if self.has(Quirk::PartiallyPoweredOff) => {
                PARTIALLY_POWERED_OFF
            }
            Vm { stage: Stage::Ready, .. } => POWERED_OFF,
            Vm { stage, .. } => stage.status(),
        }
    }

    pub fn vapp_status(&self, vapp: &Vapp) -> Status {
        let ready = || self.vms_of(vapp).filter(|vm| vm.is_ready());
        let (all, on) = (ready().count(), ready().filter(|vm| vm.powered_on).count());
        match on {
            _ if vapp.stage != Stage::Ready || (all == 0 && !vapp.deployed) => vapp.stage.status(),
            _ if on == all => POWERED_ON,
            0 if vapp.deployed => PARTIALLY_POWERED_OFF,
            0 => POWERED_OFF,
            _ => (10, "MIXED"),
        }
    }

    /// The VMs that a power action on a VM or a vApp works on.
    pub fn power_targets(&self, id: &str, power: Power) -> Result<Vec<String>> {
        let Some(vapp) = self.vapps.lookup(id) else {
            let vm = self.vms.get(id)?;
            vm.check_ready()?;
            if power == (Power::On { force_customization: true }) {
                let name = &vm.name;
                if vm.deployed {
                    return Err(ApiError::stop_the_vm(
                        name,
                        "forced customization needs it undeployed",
                    ));
                }
                require!(vm.customization.enabled, "Guest customization is off for VM \"{name}\".");
            }
            let targets = power.applies_to(vm).then(|| vec![vm.id.clone()]);
            return targets.ok_or_else(|| power.refusal("VM", &vm.name));
        };
        let targets = self.vms_of(vapp).filter(|vm| power.applies_to(vm));
        let targets: Vec<_> = targets.map(|vm| vm.id.clone()).collect();
        let is_allowed = match power {
            Power::Undeploy { .. } => vapp.deployed,
            Power::On { .. } | Power::Deploy => !targets.is_empty() || vapp.vms.is_empty(),
            Power::Off { .. } | Power::Restart { .. } => !targets.is_empty(),
        };
        if is_allowed { Ok(targets) } else { Err(power.refusal("vApp", &vapp.name)) }
    }

    /// Tries every target, and returns the first failure.
    pub fn switch(&mut self, id: &str, power: Power) -> Result<()> {
        let targets = self.power_targets(id, power)?;
        let outcomes: Vec<_> = targets.iter().map(|vm| self.switch_vm(vm, power)).collect();
        outcomes.into_iter().collect::<Result<()>>()?;
        // Undeploying its VMs one by one does not do this.
        if let (Power::Undeploy { .. }, Ok(vapp)) = (power, self.vapps.get_mut(id)) {
            vapp.deployed = false;
        }
        Ok(())
    }

    pub fn switch_vm(&mut self, id: &str, power: Power) -> Result<()> {
        let mut vm = self.vms.get(id)?.clone();
        if !power.applies_to(&vm) {
            return Ok(());
        }
        if power.needs_tools() && vm.powered_on && !vm.tools {
            return Err(ApiError::internal(format!(
                "Failed to shutdown guest os for the VM \"{}\" as required VM tools were found \
                 unavailable.",
                vm.name
            )));
        }
        match power {
            Power::On { force_customization } => {
                self.attempt(Step::PowerOn, id)?;
                (vm.powered_on, vm.deployed, vm.booted) = (true, true, Some(Instant::now()));
                vm.boots += 1;
                vm.boot_options.insert("EnterBIOSSetup".into(), "false".into());
                vm.needs_customization |= force_customization;
                self.customize(&mut vm);
            }
            Power::Deploy => vm.deployed = true,
            Power::Restart { .. } => vm.boots += 1,
            Power::Off { .. } | Power::Undeploy { .. } => {
                (vm.powered_on, vm.deployed) = (false, matches!(power, Power::Off { .. }));
                self.interrupt_customization(&mut vm);
            }
        }
        let vm = self.settled(vm)?;
        let vapp = self.vapps.get_mut(&vm.vapp)?;
        vapp.deployed = vm.deployed || (vapp.deployed && !vapp.hidden);
        self.store_vm(vm);
        Ok(())
    }
}
