//! What can be said of a declared VM without the server.

use std::net::IpAddr;

use iac_core::backend::Review;
use iac_core::{Field, Planned};

use super::schema::Machine;
use super::{Customization, CustomizationMode, Disk, Entry, EntryPlan, Nic, NicPlan, Vm, VmPlan};
use crate::api::{AllocationMode, Bus, Slot};
use crate::resources::checks;

const LONGEST_COMPUTER_NAME: usize = 63;
const LONGEST_KEY: usize = 256;
const MOST_NICS: usize = 10;

pub(super) fn review<R: Machine>(planned: &VmPlan, review: &mut Review<'_, R>) {
    let prior = review.prior().map(R::settings);
    let prior = prior.as_ref();
    checks::name(review, Vm::NAME, &planned.name);
    checks::text(review, Vm::DESCRIPTION, planned.description.known());
    if let Some(name) = planned.computer_name.known().filter(|name| !is_computer_name(name))
        && !checks::is_unchanged(review, Vm::COMPUTER_NAME)
    {
        let problem = iac_core::Error::new(format!("{name:?} is not a valid computer name"));
        review.error(Vm::COMPUTER_NAME, problem.with_detail(format!(
            "Use up to {LONGEST_COMPUTER_NAME} ASCII letters, digits and inner hyphens, not digits alone."
        )));
    }
    if let Some(memory) = planned.memory.known().filter(|size| size.0 == 0 || size.0 % 4 != 0) {
        review.error(Vm::MEMORY, format!("{memory} is not a positive multiple of 4 MiB"));
    }
    for (field, count) in [(Vm::CPUS, &planned.cpus), (Vm::CPU_CORES, &planned.cpu_cores)] {
        if *count == Planned::Known(0) {
            review.error(field, "it cannot be 0");
        }
    }
    if let (Some(cpus), Some(cores)) = (planned.cpus.known(), planned.cpu_cores.known()) {
        sockets(review, *cpus, *cores);
    }

    planned.nics.iter().for_each(|declared| nic(review, declared, prior));
    if let Some(primary) = planned.primary_nic.known()
        && !planned.nics.iter().any(|nic| nic.index.known() == Some(primary))
    {
        review.error(Vm::PRIMARY_NIC, format!("no NIC with the index {primary} is declared"));
    }
    for disk in &planned.disks {
        let Some(slot) = disk.slot.known() else { continue };
        let field = Vm::DISKS.at(slot.to_string());
        if let Some(limits) = beyond_limits(*slot) {
            review.error(field.clone(), format!("there is no slot {slot}: {limits}"));
        }
        let now = prior.and_then(|prior| prior.disk(*slot)).map(|disk| disk.size);
        checks::disk_size(review, field.field(Disk::SIZE), &disk.size, now);
    }
    entries(review, Vm::METADATA, &planned.metadata);
    entries(review, Vm::GUEST_PROPERTIES, &planned.guest_properties);
    customization(review, planned, prior);
}

fn is_computer_name(name: &str) -> bool {
    name.len() <= LONGEST_COMPUTER_NAME
        && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-')
        && !name.bytes().all(|byte| byte.is_ascii_digit())
        && name.trim_matches('-') == name
}

pub(super) fn sockets<R>(review: &mut Review<'_, R>, cpus: u32, cores: u32) {
    if cpus.checked_rem(cores).is_some_and(|rest| rest != 0) {
        let divisors = (1..=cpus.min(1024)).filter(|cores| cpus.is_multiple_of(*cores));
        let divisors: Vec<_> = divisors.map(|cores| cores.to_string()).collect();
        let problem = format!("{cpus} CPUs cannot be divided into sockets of {cores} cores");
        let remedy = format!("For {cpus} CPUs, `cpu_cores` can be {}.", divisors.join(", "));
        review.error(Vm::CPUS, iac_core::Error::new(problem).with_detail(remedy));
    }
}

fn beyond_limits(Slot { bus, controller, unit }: Slot) -> Option<&'static str> {
    let (fits, limits) = match bus {
        Bus::Ide => (controller < 2 && unit < 2, "IDE has controllers 0 to 1, with units 0 to 1"),
        Bus::Scsi => (
            controller < 4 && unit < 65 && unit != 7,
            "SCSI has controllers 0 to 3, with units 0 to 64 except 7",
        ),
        Bus::Sata => {
            (controller < 4 && unit < 30, "SATA has controllers 0 to 3, with units 0 to 29")
        }
        Bus::Nvme => {
            (controller < 4 && unit < 64, "NVMe has controllers 0 to 3, with units 0 to 63")
        }
    };
    (!fits).then_some(limits)
}

fn nic<R: Machine>(review: &mut Review<'_, R>, nic: &NicPlan, prior: Option<&Vm>) {
    let (Some(&index), Some(&mode)) = (nic.index.known(), nic.mode.known()) else { return };
    let here = R::NICS.at(index);
    let [network, mac, adapter] =
        [Nic::NETWORK, Nic::MAC, Nic::ADAPTER_TYPE].map(|field| here.clone().field(field));
    let ip = here.clone().field(Nic::IP);
    if index >= MOST_NICS {
        review.error(here.clone(), format!("a VM has NICs 0 to {}", MOST_NICS - 1));
    }
    match (mode == AllocationMode::None, nic.network.is_unset()) {
        (true, false) => review.error(network, "a NIC in the mode None takes no network"),
        (false, true) => {
            review.error(network, format!("a NIC in the mode {mode:?} needs a network"))
        }
        (true, true) => review.set(here.field(Nic::CONNECTED), false),
        (false, false) => {}
    }
    match (mode == AllocationMode::Manual, nic.ip.is_unset()) {
        (true, true) => review.error(ip.clone(), "a NIC in the mode Manual needs an address"),
        (false, false) => {
            review.error(ip.clone(), "only a NIC in the mode Manual takes an address")
        }
        _ => {}
    }
    if let Some(text) = nic.mac.known() {
        let is_pair = |part: &str| part.len() == 2 && part.bytes().all(|b| b.is_ascii_hexdigit());
        if text.split(':').count() != 6 || !text.split(':').all(is_pair) {
            review.error(
                mac.clone(),
                format!("{text:?} is not a MAC address such as 00:50:56:01:02:03"),
            );
        }
    }

    let old = prior.and_then(|prior| prior.nic(index));
    if let (Some(new), Some(old)) =
        (nic.adapter_type.known(), old.and_then(|old| old.adapter_type.as_ref()))
        && !new.eq_ignore_ascii_case(old)
    {
        let problem =
            format!("a NIC cannot change from {old:?} to {new:?}: add one with another index");
        review.error(adapter, problem);
    }
    let stays = old.filter(|old| old.mode == mode && old.network.as_ref() == nic.network.known());
    if old.is_some() && stays.is_none() && nic.ip.is_unset() {
        review.set_unknown(ip.clone());
    }
    // An address that a VM has drawn from the pool is as much its own as a manual one.
    let drawn = stays.filter(|_| mode == AllocationMode::Pool).and_then(|old| old.ip);
    let address: Option<IpAddr> = nic.ip.known().copied().or(drawn);
    if let (Some(address), Some(network)) = (address, nic.network.known()) {
        review.claim(ip, format!("the address {address} on the network {network:?}"));
    }
}

fn entries<R>(review: &mut Review<'_, R>, field: Field<Vm, Vec<Entry>>, entries: &[EntryPlan]) {
    for entry in entries {
        let Some(key) = entry.key.known() else { continue };
        let here = field.clone().at(key.as_str());
        if matches!(key.trim(), "" | "." | "..") || key.chars().count() > LONGEST_KEY {
            review
                .error(here.clone(), format!("a key is a name of up to {LONGEST_KEY} characters"));
        }
        checks::text(review, here.clone(), Some(key));
        checks::text(review, here.field(Entry::VALUE), entry.value.known());
    }
}

fn customization<R>(review: &mut Review<'_, R>, planned: &VmPlan, prior: Option<&Vm>) {
    let Some(block) = &planned.customization else { return };
    checks::text(
        review,
        Vm::CUSTOMIZATION.field(Customization::INITSCRIPT),
        block.initscript.known(),
    );
    let old_script = prior.and_then(|vm| vm.customization.as_ref()?.initscript.as_ref());
    if checks::newly(&block.initscript, old_script)
        .is_some_and(|new| new.starts_with("#!") && new.contains('\r'))
    {
        review.warn(
            Vm::CUSTOMIZATION.field(Customization::INITSCRIPT),
            "this Unix script has Windows line ends, which a shell takes for text: save it with LF",
        );
    }
    let password = block.admin_password.known().map(iac_core::Secret::expose);
    checks::text(review, Vm::CUSTOMIZATION.field(Customization::ADMIN_PASSWORD), password);
    let cannot_run = block.mode == Planned::Known(CustomizationMode::Off)
        || planned.power_on == Planned::Known(false);
    if cannot_run && prior.is_some_and(|prior| planned.forces_customization(prior)) {
        review.error(
            Vm::CUSTOMIZATION.field(Customization::FORCE),
            "customizing again needs `power_on`, and the mode On or Once",
        );
    }
}

impl VmPlan {
    pub(super) fn forces_customization(&self, prior: &Vm) -> bool {
        let force = self.customization.as_ref().map(|block| &block.force);
        force.is_some_and(|force| {
            force.is_unknown() || checks::newly(force, prior.force()).is_some()
        })
    }
}
