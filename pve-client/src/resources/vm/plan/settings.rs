//! The rules for a VM's plain settings, and their normal forms.

use iac_core::Error;
use iac_core::Planned::Known;

use super::{VmReview, ssh_keys};
use crate::api::GuestKind;
use crate::resources::guest::rules;
use crate::resources::site::report;
use crate::{Bios, CloudInit, CloudInitPlan, Vm, VmPlan};

pub(super) fn validate(planned: &VmPlan, review: &mut VmReview<'_>) {
    identity(planned, review);
    rules::description(review, Vm::DESCRIPTION, &planned.description);
    rules::tags(review, Vm::TAGS, &planned.tags);
    hardware(planned, review);
    if let Some(settings) = &planned.cloud_init {
        cloud_init(settings, review);
    }
}

fn identity(planned: &VmPlan, review: &mut VmReview<'_>) {
    // A VM that was made by hand may have none.
    let is_present = |name: &String| review.prior().is_some_and(|prior| prior.name == *name);
    if let Some(name) = planned.name.known().filter(|name| !is_present(name)) {
        report(review, Vm::NAME, rules::require_dns_name(name));
    }
    rules::vmid(review, Vm::VM_ID, planned.vm_id);
    rules::claim_vmid(review, Vm::VM_ID, planned.vm_id);
    rules::vmid(review, Vm::CLONE_OF, planned.clone_of);
    if planned.linked_clone == Known(true) && planned.clone_of.is_unset() {
        review.error(Vm::LINKED_CLONE, "a linked clone needs a template: set `clone_of`");
    }
    if planned.template == Known(true) && planned.started == Known(true) {
        review.error(Vm::STARTED, "a template cannot be started: leave `started` out");
    }
}

fn hardware(planned: &VmPlan, review: &mut VmReview<'_>) {
    for (field, count) in [(Vm::CORES, planned.cores), (Vm::SOCKETS, planned.sockets)] {
        if count == Known(0) {
            review.error(field, "a VM needs at least 1, not 0");
        }
    }
    rules::memory(review, Vm::MEMORY, planned.memory, GuestKind::Vm);
    if let (Known(balloon), Known(memory)) = (planned.balloon, planned.memory)
        && balloon > memory
    {
        review.error(Vm::BALLOON, format!("{balloon} is more than the memory, which is {memory}"));
    }
    let is_word = |text: &str| {
        !text.is_empty() && text.chars().all(|c| c.is_ascii_alphanumeric() || "-_.+".contains(c))
    };
    if let Some(model) = planned.cpu_type.known().filter(|model| !is_word(model)) {
        review.error(Vm::CPU_TYPE, format!("{model:?} is not a CPU model, such as \"host\""));
    }
    let is_machine =
        |text: &str| is_word(text) && ["pc", "q35", "virt"].iter().any(|it| text.starts_with(it));
    if let Some(machine) = planned.machine.known().filter(|machine| !is_machine(machine)) {
        let problem = format!("{machine:?} is not a machine type, such as \"q35\" or \"pc\"");
        review.error(Vm::MACHINE, problem);
    }
    let inherits = !planned.clone_of.is_unset();
    let has_efi_disk =
        planned.efi_disk.is_some() || review.prior().is_some_and(|vm| vm.efi_disk.is_some());
    if planned.bios == Known(Bios::Ovmf) && !has_efi_disk && !inherits {
        review.warn(Vm::BIOS, "without an `efi_disk`, UEFI forgets its boot entries at every stop");
    }
}

fn cloud_init(settings: &CloudInitPlan, review: &mut VmReview<'_>) {
    let is_one_word = |text: &str| !text.contains(|c: char| c.is_whitespace() || c.is_control());
    if let Some(user) = settings.user.known().filter(|user| !is_one_word(user)) {
        let field = Vm::CLOUD_INIT.field(CloudInit::USER);
        review.error(field, format!("{user:?} cannot be a login name"));
    }
    if settings.password.known().is_some_and(|it| it.expose().contains(['\n', '\r'])) {
        let error = Error::new("the password holds a line break")
            .with_detail("If it comes from a file, trim its end.");
        review.error(Vm::CLOUD_INIT.field(CloudInit::PASSWORD), error);
    }
    rules::domains(review, Vm::CLOUD_INIT.field(CloudInit::DNS_DOMAIN), &settings.dns_domain);
    if let Known(texts) = &settings.ssh_keys {
        let field = Vm::CLOUD_INIT.field(CloudInit::SSH_KEYS);
        match ssh_keys::split(texts) {
            Ok(keys) => review.set(field, keys),
            Err(error) => review.error(field, error),
        }
    }
}
