//! The rules for a VM's plain settings, and their normal forms.

use std::ops::RangeInclusive;

use iac_core::Planned::Known;
use iac_core::{Error, MiB};

use super::{VmReview, ssh_keys};
use crate::{Bios, CloudInit, CloudInitPlan, Vm, VmPlan};

pub(crate) const VMIDS: RangeInclusive<u32> = 100..=999_999_999;
const LEAST_MEMORY: MiB = MiB(16);
const LONGEST_DESCRIPTION: usize = 8192;

pub(super) fn validate(planned: &VmPlan, review: &mut VmReview<'_>) {
    identity(planned, review);
    labels(planned, review);
    hardware(planned, review);
    if let Some(settings) = &planned.cloud_init {
        cloud_init(settings, review);
    }
}

pub(crate) fn is_dns_name(name: &str) -> bool {
    name.split('.').all(|label| {
        !label.is_empty()
            && label.trim_matches('-') == label
            && label.chars().all(|c| c.is_ascii_alphanumeric() || c == '-')
    })
}

fn identity(planned: &VmPlan, review: &mut VmReview<'_>) {
    // A VM that was made by hand may have none.
    let is_present = |name: &String| review.prior().is_some_and(|prior| prior.name == *name);
    if let Some(name) = planned.name.known().filter(|name| !is_dns_name(name) && !is_present(name))
    {
        let mended = name.replace(|c: char| !c.is_ascii_alphanumeric() && c != '.', "-");
        let mended = Some(mended.trim_matches(['-', '.'])).filter(|name| is_dns_name(name));
        let suggestion = mended.map(|name| format!(": write {name:?}")).unwrap_or_default();
        let advice = format!("Use letters, digits, and `-` or `.` between them{suggestion}.");
        review
            .error(Vm::NAME, Error::new(format!("{name:?} is not a DNS name")).with_detail(advice));
    }
    for (field, id) in [(Vm::VM_ID, planned.vm_id), (Vm::CLONE_OF, planned.clone_of)] {
        if let Some(id) = id.known().filter(|id| !VMIDS.contains(id)) {
            let (least, most) = VMIDS.into_inner();
            review
                .error(field, format!("a VMID lies between {least} and {most}, and {id} does not"));
        }
    }
    if planned.linked_clone == Known(true) && planned.clone_of.is_unset() {
        review.error(Vm::LINKED_CLONE, "a linked clone needs a template: set `clone_of`");
    }
    if planned.template == Known(true) && planned.started == Known(true) {
        review.error(Vm::STARTED, "a template cannot be started: leave `started` out");
    }
}

fn labels(planned: &VmPlan, review: &mut VmReview<'_>) {
    if let Known(description) = &planned.description {
        if description.chars().count() > LONGEST_DESCRIPTION {
            review.error(
                Vm::DESCRIPTION,
                format!("it has more than {LONGEST_DESCRIPTION} characters"),
            );
        }
        review.set(Vm::DESCRIPTION, description.trim_end().to_owned());
    }
    let Known(tags) = &planned.tags else { return };
    match normal_tags(tags) {
        Ok(tags) => review.set(Vm::TAGS, tags),
        Err(errors) => errors.into_iter().for_each(|error| review.error(Vm::TAGS, error)),
    }
}

/// The tags as Proxmox keeps them, or an error for each that it would refuse.
pub(crate) fn normal_tags(tags: &[String]) -> Result<Vec<String>, Vec<Error>> {
    let is_first = |c: char| c.is_ascii_alphanumeric() || c == '_';
    let is_allowed = |c: char| is_first(c) || "+.-".contains(c);
    let refuse = |tag: &String| {
        let mended = tag.replace(|c| !is_allowed(c), "-");
        let mended = Some(mended.trim_matches(['+', '.', '-'])).filter(|tag| !tag.is_empty());
        let suggestion = mended.map(|tag| format!(": write {tag:?}")).unwrap_or_default();
        let advice = format!("Use letters, digits and `_`, and after those `+.-`{suggestion}.");
        Error::new(format!("{tag:?} cannot be a tag")).with_detail(advice)
    };
    let invalid = tags.iter().filter(|it| !it.starts_with(is_first) || !it.chars().all(is_allowed));
    let errors: Vec<Error> = invalid.map(refuse).collect();
    let mut tags: Vec<String> = tags.iter().map(|tag| tag.to_ascii_lowercase()).collect();
    tags.sort();
    tags.dedup();
    if errors.is_empty() { Ok(tags) } else { Err(errors) }
}

fn hardware(planned: &VmPlan, review: &mut VmReview<'_>) {
    for (field, count) in [(Vm::CORES, planned.cores), (Vm::SOCKETS, planned.sockets)] {
        if count == Known(0) {
            review.error(field, "a VM needs at least 1, not 0");
        }
    }
    if let Some(memory) = planned.memory.known().filter(|memory| **memory < LEAST_MEMORY) {
        let advice =
            format!("A bare number is MiB. For {0} GiB, write {1}.", memory.0, memory.0 * 1024);
        let error = Error::new(format!("a VM needs at least {LEAST_MEMORY}, not {memory}"));
        review.error(Vm::MEMORY, if memory.0 > 0 { error.with_detail(advice) } else { error });
    }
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
    if let Known(domains) = &settings.dns_domain {
        let field = Vm::CLOUD_INIT.field(CloudInit::DNS_DOMAIN);
        let names: Vec<&str> = domains.split_whitespace().collect();
        match names.iter().find(|name| !is_dns_name(name.strip_suffix('.').unwrap_or(name))) {
            Some(name) => review.error(field, format!("{name:?} is not a domain name")),
            None => review.set(field, names.join(" ")),
        }
    }
    if let Known(texts) = &settings.ssh_keys {
        let field = Vm::CLOUD_INIT.field(CloudInit::SSH_KEYS);
        match ssh_keys::split(texts) {
            Ok(keys) => review.set(field, keys),
            Err(error) => review.error(field, error),
        }
    }
}
