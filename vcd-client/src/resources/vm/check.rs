//! What the server has to say about a declared VM. It is asked only about what changes.

use std::net::IpAddr;

use iac_core::backend::{Attribute, Review};
use iac_core::{Address, Error, Field, Planned, Result};

use super::schema::Machine;
use super::takeover::UNKNOWN_TEMPLATE;
use super::{Disk, Nic, NicPlan, Vm, VmPlan, effects, review, shape};
use crate::Connection;
use crate::api::{self, SizingPolicy, VmRecord};
use crate::connection::NetworkFacts;
use crate::connection::unknown;
use crate::resources::checks::{newly, require};

/// The length of a NetBIOS name.
const LONGEST_WINDOWS_NAME: usize = 15;

/// `networks` gives those that the VM can use, or `None` if that is not known yet.
pub(super) async fn check<R: Machine>(
    planned: &VmPlan,
    review: &mut Review<'_, R>,
    api: &Connection,
    networks: impl Future<Output = api::Result<Option<Vec<NetworkFacts>>>>,
) -> Result<()> {
    let prior = review.prior().map(R::settings);
    let prior = prior.as_ref();
    enroll(planned, prior, review.address(), api);

    let inherited = match prior {
        None => template(planned, review, api).await,
        Some(_) => None,
    };
    sizing(planned, prior, inherited.as_ref(), review, api).await?;
    storage(planned, prior, review, api).await;

    let is_moved = |nic: &&NicPlan| {
        let old = prior.zip(nic.index.known()).and_then(|(prior, index)| prior.nic(*index));
        newly(&nic.network, old.and_then(|old| old.network.as_ref())).is_some()
            || newly(&nic.ip, old.and_then(|old| old.ip.as_ref())).is_some()
    };
    let moved: Vec<_> = planned.nics.iter().filter(is_moved).collect();
    if !moved.is_empty()
        && let Some(networks) = networks.await?
    {
        for declared in moved {
            nic(declared, &networks, review, api).await?;
        }
    }
    if let Some(prior) = prior {
        effects::describe(planned, prior, review);
    }
    Ok(())
}

/// Notes what later checks and the apply have to know of the declaration.
fn enroll(planned: &VmPlan, prior: Option<&Vm>, address: &Address, api: &Connection) {
    let mut roster = api.roster();
    let Some((prior, id)) = prior.and_then(|prior| Some((prior, prior.id.as_ref()?))) else {
        roster.staying_vms.remove(address);
        return;
    };
    roster.staying_vms.insert(address.clone(), id.clone());
    let networks = planned.nics.iter().filter_map(|nic| nic.network.known().cloned());
    roster.declared_networks.insert(id.clone(), networks.collect());
    let moves = newly(&planned.storage_profile, prior.storage_profile.as_ref()).is_some();
    let placed = planned.disks.iter().filter(|disk| moves && !disk.storage_profile.is_unset());
    roster
        .placed_disks
        .insert(id.clone(), placed.filter_map(|disk| disk.slot.known().copied()).collect());
}

/// Checks a new VM against its template, and gives what is known of the VM that it is copied from.
async fn template<R>(
    planned: &VmPlan,
    review: &mut Review<'_, R>,
    api: &Connection,
) -> Option<VmRecord> {
    let id =
        planned.vapp_template_id.known().filter(|_| !planned.vm_name_in_template.is_unknown())?;
    if id.uuid() == UNKNOWN_TEMPLATE {
        let problem = Error::new("this id only stands in for the template of an imported VM");
        review.error(
            Vm::VAPP_TEMPLATE_ID,
            problem
                .with_detail("To build the VM anew, look a template up with `data::VappTemplate`."),
        );
        return None;
    }
    let found = api.template(id).await.map_err(|error| match error.is_not_found_or_denied() {
        true => api::Error::invalid(format!("there is no template {id} that this user can see"))
            .with_detail("Look it up by name with `data::VappTemplate`, which lists the choices."),
        false => error,
    });
    let template = require(review, Vm::VAPP_TEMPLATE_ID, found)?;
    let source = shape::source(&template, planned.vm_name_in_template.known());
    let found = api.template_vm(require(review, Vm::VM_NAME_IN_TEMPLATE, source)?).await;
    let source = require(review, Vm::VAPP_TEMPLATE_ID, found)??;
    if let Some(name) = planned.computer_name.known()
        && name.len() > LONGEST_WINDOWS_NAME
        && source.guest_os.to_lowercase().contains("windows")
    {
        let problem = format!(
            "{name:?} is longer than the {LONGEST_WINDOWS_NAME} characters that Windows allows"
        );
        review.error(Vm::COMPUTER_NAME, problem);
    }
    Some(source)
}

/// Plans the values that the policy fixes, so that a VM which lacks them is always work to do.
async fn sizing<R: Machine>(
    planned: &VmPlan,
    prior: Option<&Vm>,
    inherited: Option<&VmRecord>,
    review: &mut Review<'_, R>,
    api: &Connection,
) -> Result<()> {
    let is_resized = newly(&planned.memory, prior.and_then(|vm| vm.memory.as_ref())).is_some()
        || newly(&planned.cpus, prior.and_then(|vm| vm.cpus.as_ref())).is_some()
        || newly(&planned.cpu_cores, prior.and_then(|vm| vm.cpu_cores.as_ref())).is_some();
    let id = match (&planned.sizing_policy_id, prior) {
        (Planned::Known(id), _) => Some(id.clone()),
        (Planned::Unset, Some(prior)) if is_resized => prior.sizing_policy_id.clone(),
        (Planned::Unset, None) if is_resized => api.vdc().await?.default_sizing_policy.clone(),
        _ => None,
    };
    let mut policy = None;
    if let Some(id) = id {
        let all = api.sizing_policies().await?;
        policy = all.iter().find(|policy| policy.id == id).cloned();
        if policy.is_none()
            && newly(&planned.sizing_policy_id, prior.and_then(|vm| vm.sizing_policy_id.as_ref()))
                .is_some()
        {
            let known: Vec<_> =
                all.iter().map(|known| format!("{} ({})", known.id, known.name)).collect();
            let problem =
                unknown("sizing policy", &id.to_string(), known.iter().map(String::as_str));
            review.error(Vm::SIZING_POLICY_ID, problem);
        }
    }
    let (mut cpus, mut cores) = (planned.cpus, planned.cpu_cores);
    if let Some(policy) = &policy {
        fix(review, policy, R::MEMORY, planned.memory, policy.memory);
        cpus = fix(review, policy, R::CPUS, cpus, policy.cpus);
        cores = fix(review, policy, R::CPU_CORES, cores, policy.cpu_cores);
    }

    // Where both are declared, the review has compared them already.
    if planned.cpus.is_unset() || planned.cpu_cores.is_unset() {
        let or = |declared: Planned<u32>, now: Option<u32>| match declared {
            Planned::Unset => now,
            declared => declared.known().copied(),
        };
        let cpus = or(cpus, prior.and_then(|vm| vm.cpus).or(inherited.and_then(|had| had.cpus)));
        let cores = or(cores, prior.and_then(|vm| vm.cpu_cores));
        if let (Some(cpus), Some(cores)) = (cpus, cores) {
            review::sockets(review, cpus, cores);
        }
    }
    Ok(())
}

fn fix<R, T: Attribute + Copy + PartialEq + std::fmt::Display>(
    review: &mut Review<'_, R>,
    policy: &SizingPolicy,
    field: Field<R, T>,
    declared: Planned<T>,
    fixed: Option<T>,
) -> Planned<T> {
    match (declared, fixed) {
        (Planned::Unset, Some(fixed)) => {
            review.set(field, fixed);
            return Planned::Known(fixed);
        }
        (Planned::Known(value), Some(fixed)) if value != fixed => {
            let problem =
                format!("the sizing policy {:?} fixes this at {fixed}, not {value}", policy.name);
            review.error(
                field,
                Error::new(problem).with_detail("Leave it unset, or choose another policy."),
            );
        }
        _ => {}
    }
    declared
}

async fn storage<R>(
    planned: &VmPlan,
    prior: Option<&Vm>,
    review: &mut Review<'_, R>,
    api: &Connection,
) {
    let own = newly(&planned.storage_profile, prior.and_then(|vm| vm.storage_profile.as_ref()));
    let mut profiles = vec![(Vm::STORAGE_PROFILE, own)];
    for disk in &planned.disks {
        let Some(slot) = disk.slot.known() else { continue };
        let old = prior.and_then(|vm| vm.disk(*slot)?.storage_profile.as_ref());
        let field = Vm::DISKS.at(slot.to_string()).field(Disk::STORAGE_PROFILE);
        profiles.push((field, newly(&disk.storage_profile, old)));
    }
    for (field, name) in profiles {
        if let Some(name) = name {
            let found = api.storage_profile(name).await;
            require(review, field, found);
        }
    }
}

async fn nic<R>(
    nic: &NicPlan,
    networks: &[NetworkFacts],
    review: &mut Review<'_, R>,
    api: &Connection,
) -> Result<()> {
    let (Some(index), Some(name)) = (nic.index.known(), nic.network.known()) else { return Ok(()) };
    let here = Vm::NICS.at(*index);
    let Some(network) = networks.iter().find(|network| network.name == *name) else {
        let mut problem = unknown("network", name, networks.iter().map(|network| &*network.name));
        if api.planned_networks().await?.iter().any(|network| network.name == *name) {
            problem = problem.with_detail(
                "The VDC has it, but the vApp does not. Declare a `VappOrgNetwork`, and use its `name()`.",
            );
        }
        review.error(here.field(Nic::NETWORK), problem);
        return Ok(());
    };
    let (Some(&ip), field) = (nic.ip.known(), here.field(Nic::IP)) else { return Ok(()) };
    if let Some(problem) = unusable(ip, network) {
        review.error(field, format!("{ip} {problem}"));
        return Ok(());
    }
    // If one of the stack's own VMs has it, that one either gives it up or claims it too.
    let is_ours = api.roster().stored_addresses.contains(&(name.clone(), ip));
    let Some(id) = network.id.as_ref().filter(|_| !is_ours) else { return Ok(()) };
    match api.allocations(id).await {
        Ok(taken) => {
            if let Some(taken) = taken.iter().find(|taken| taken.ip == ip) {
                review.error(
                    field,
                    format!("{ip} is taken on the network {name:?}, by {:?}", taken.holder),
                );
            }
        }
        Err(error) if error.is_not_found_or_denied() => {
            review.warn(field, format!("this user may not see whether {ip} is taken"));
        }
        Err(error) => return Err(error.into()),
    }
    Ok(())
}

fn unusable(ip: IpAddr, NetworkFacts { name, gateways, .. }: &NetworkFacts) -> Option<String> {
    let Some(subnet) = gateways.iter().find(|subnet| subnet.contains(&ip)) else {
        let subnets: Vec<_> = gateways.iter().map(|subnet| subnet.trunc().to_string()).collect();
        return (!subnets.is_empty()).then(|| {
            format!("is outside the network {name:?}, which is {}", subnets.join(" and "))
        });
    };
    if ip == subnet.addr() {
        return Some(format!("is the gateway of the network {name:?}"));
    }
    (ip.is_ipv4() && (ip == subnet.network() || ip == subnet.broadcast()))
        .then(|| format!("is not a host's address in {}", subnet.trunc()))
}
