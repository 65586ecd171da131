//! Stacks that need no platform. Each declares as many resources as the list has entries.

use iac_core::prelude::*;
use serde::{Deserialize, Serialize};

#[derive(Clone, Deserialize)]
pub struct Vars {
    vm_list: IndexMap<String, Machine>,
}

#[derive(Clone, Deserialize, Serialize)]
struct Machine {
    ip: String,
    ram: u32,
    cpus: u32,
}

pub fn flat(s: &Scope, vars: &Vars) -> Result<()> {
    s.for_each("vm", &vars.vm_list, |_, machine| TerraformData::builder().input(machine));
    Ok(())
}

/// Two collections, in which each member of the second refers to its partner in the first.
pub fn pairs(s: &Scope, vars: &Vars) -> Result<()> {
    let half = || vars.vm_list.iter().take(vars.vm_list.len() / 2);
    let vms = s.for_each("vm", half(), |_, machine| TerraformData::builder().input(machine));
    s.for_each("dns", half(), |name, _| Ok(TerraformData::builder().input(vms.get(name)?.id())));
    Ok(())
}

pub fn chain(s: &Scope, vars: &Vars) -> Result<()> {
    let mut previous = Value::new(String::new());
    for name in vars.vm_list.keys() {
        previous = s.resource(name, TerraformData::builder().input(previous)).id();
    }
    Ok(())
}
