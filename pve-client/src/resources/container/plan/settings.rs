//! The rules for a container's plain settings, and their normal forms.

use std::collections::HashSet;

use iac_core::Error;
use iac_core::Planned::{Known, Unset};
use iac_core::text::choices;

use super::ContainerReview;
use crate::resources::container::KIND;
use crate::resources::container::config::options;
use crate::resources::guest::network::planned_nic;
use crate::resources::guest::rules;
use crate::resources::site::report;
use crate::resources::vm::plan::ssh_keys;
use crate::{Container, ContainerNic, ContainerOption, ContainerPlan, Features};

const SHORTEST_PASSWORD: usize = 5;
const LONGEST_NAME: usize = 255;
const MOST_CORES: u32 = 8192;

/// The kernel's limit.
const LONGEST_INTERFACE_NAME: usize = 15;

pub(super) fn validate(planned: &ContainerPlan, review: &mut ContainerReview<'_>) {
    if let Known(name) = &planned.name
        && review.prior().is_none_or(|prior| prior.name != *name)
    {
        report(review, Container::NAME, rules::require_dns_name(name));
        if name.len() > LONGEST_NAME {
            review.error(Container::NAME, format!("it has more than {LONGEST_NAME} characters"));
        }
    }
    rules::vmid(review, Container::VM_ID, planned.vm_id);
    rules::claim_vmid(review, Container::VM_ID, planned.vm_id);
    rules::vmid(review, Container::CLONE_OF, planned.clone_of);
    rules::description(review, Container::DESCRIPTION, &planned.description);
    rules::tags(review, Container::TAGS, &planned.tags);
    rules::memory(review, Container::MEMORY, planned.memory, KIND);
    rules::domains(review, Container::DNS_DOMAIN, &planned.dns_domain);
    if let Some(cores) = planned.cores.known().filter(|cores| !(1..=MOST_CORES).contains(*cores)) {
        review.error(
            Container::CORES,
            format!("a container has 1 to {MOST_CORES} cores, not {cores}"),
        );
    }
    if planned.template == Known(true) && planned.started == Known(true) {
        review.error(Container::STARTED, "a template cannot be started: leave `started` out");
    }
    let is_word = |name: &str| {
        !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
    };
    let types = planned.features.iter().filter_map(|features| features.mount.known()).flatten();
    for name in types.filter(|name| !is_word(name)) {
        let problem = format!("{name:?} is not a type of file system, such as \"nfs\"");
        review.error(Container::FEATURES.field(Features::MOUNT), problem);
    }
    origin(planned, review);
    nics(planned, review);
    other_options(planned, review);
}

fn origin(planned: &ContainerPlan, review: &mut ContainerReview<'_>) {
    let is_clone = !planned.clone_of.is_unset();
    match (&planned.os_template, is_clone) {
        (Unset, false) if review.prior().is_none() => {
            review.error(
                Container::OS_TEMPLATE,
                "a new container needs an `os_template` or `clone_of`",
            );
        }
        (Unset, _) => {}
        (_, true) => review.error(Container::OS_TEMPLATE, "a clone takes no `os_template`"),
        (Known(archive), _) if archive.folder() != Some("vztmpl") => {
            let error = Error::new(format!("{:?} is not a container's archive", archive.as_str()))
                .with_detail("Write one like \"local:vztmpl/debian-13.tar.zst\".");
            review.error(Container::OS_TEMPLATE, error);
        }
        _ => {}
    }
    if planned.linked_clone == Known(true) && !is_clone {
        review.error(Container::LINKED_CLONE, "a linked clone needs a template: set `clone_of`");
    }
    let keeps_login = "Proxmox cannot give a clone this: it keeps the logins of its source";
    match &planned.password {
        Unset => {}
        _ if is_clone => review.error(Container::PASSWORD, keeps_login),
        Known(it)
            if it.expose().chars().count() < SHORTEST_PASSWORD
                || it.expose().contains(['\n', '\r']) =>
        {
            let problem =
                format!("a password is one line of at least {SHORTEST_PASSWORD} characters");
            review.error(Container::PASSWORD, problem);
        }
        _ => {}
    }
    match &planned.ssh_keys {
        Unset => {}
        _ if is_clone => review.error(Container::SSH_KEYS, keeps_login),
        Known(texts) => {
            if let Some(keys) = report(review, Container::SSH_KEYS, ssh_keys::split(texts)) {
                review.set(Container::SSH_KEYS, keys);
            }
        }
        _ => {}
    }
}

fn nics(planned: &ContainerPlan, review: &mut ContainerReview<'_>) {
    let (is_template, may_inherit) =
        (planned.template == Known(true), !planned.clone_of.is_unset());
    let mut names = HashSet::new();
    for nic in &planned.nics {
        let Known(index) = nic.index else { continue };
        let at = || Container::NICS.at(index);
        planned_nic!(nic, ContainerNic, Container::NICS, index).validate(
            is_template,
            may_inherit,
            review,
        );
        if let Some(mtu) = nic.mtu.known().filter(|mtu| **mtu < 64) {
            review
                .error(at().field(ContainerNic::MTU), format!("an MTU is at least 64, not {mtu}"));
        }
        let present = review.prior().and_then(|prior| prior.nic(Some(index))?.name.clone());
        let name = nic.name.known().cloned().or(present).unwrap_or(format!("eth{index}"));
        let is_allowed = |c: char| c.is_ascii_alphanumeric() || "-_.".contains(c);
        if !(1..=LONGEST_INTERFACE_NAME).contains(&name.len()) || !name.chars().all(is_allowed) {
            let problem = format!("{name:?} is not an interface's name, such as \"eth0\"");
            review.error(at().field(ContainerNic::NAME), problem);
        } else if !nic.name.is_unknown() && !names.insert(name.clone()) {
            review.error(at().field(ContainerNic::NAME), format!("two NICs are called {name:?}"));
        }
    }
}

fn other_options(planned: &ContainerPlan, review: &mut ContainerReview<'_>) {
    for option in &planned.options {
        let Known(name) = &option.name else { continue };
        let at = || Container::OPTIONS.at(name.as_str());
        let is_key =
            !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c));
        let is_present = review.prior().is_some_and(|prior| prior.option(name).is_some());
        if let Some(field) = options::field_for(name) {
            review.error(at(), format!("{name:?} has a field of its own: set `{field}`"));
        } else if !is_key || !options::is_free(name) {
            review.error(at(), format!("{name:?} is not an option that can be declared"));
        } else if !options::is_among(options::KNOWN, name) && !is_present {
            let known = choices(name, options::KNOWN.split(' '));
            review.warn(at(), format!("{name:?} is not a known option of a container. {known}"));
        }
        if option
            .value
            .known()
            .is_some_and(|it| it.is_empty() || it.trim() != it || it.contains(char::is_control))
        {
            let problem = "a value is one line, and neither empty nor padded";
            review.error(at().field(ContainerOption::VALUE), problem);
        }
    }
}
