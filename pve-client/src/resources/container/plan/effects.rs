//! What each change does to a container, and to its outputs.

use iac_core::Planned::Known;
use iac_core::{Effect, Error, FieldChange, Key};

use super::{ContainerReview, is_started};
use crate::resources::container::config::options;
use crate::{Container, ContainerNic, ContainerPlan, Ipv4Config, MountPoint};

pub(super) fn explain(
    planned: &ContainerPlan,
    prior: &Container,
    review: &mut ContainerReview<'_>,
) {
    let keeps_running = prior.started == Some(true) && is_started(planned, review);
    let may_restart = planned.allow_restart != Known(false);
    let changes = review.changes();
    let is_protected = prior.protection == Some(true)
        && changes.iter().all(|change| !change.path().is(Container::PROTECTION));
    let mut leaves_pending = false;
    for change in changes.iter().filter(|change| change.effect() != Effect::Replace) {
        let path = change.path();
        let restarts = keeps_running && needs_restart(change);
        review.effect(
            path.clone(),
            match () {
                () if path.is(Container::TEMPLATE) && prior.template == Some(true) => {
                    Effect::Replace
                }
                () if restarts && may_restart => Effect::Restart,
                () => Effect::Live,
            },
        );
        let waits = restarts && !may_restart;
        leaves_pending |= waits;
        let notes = [note(change, prior, keeps_running), waits.then_some("waits for a reboot")];
        let notes: Vec<&str> = notes.into_iter().flatten().collect();
        if !notes.is_empty() {
            review.note(path.clone(), notes.join("; "));
        }
        if waits && (path.is(Container::NODE) || moves_volume(change)) {
            let error =
                Error::new("Proxmox moves a container or its volumes only while it is stopped")
                    .with_detail("Allow a restart, or set `started` to false.");
            review.error(path.clone(), error);
        }
        let is_resize = path.is(Container::MOUNT_POINTS.field(MountPoint::SIZE));
        if is_protected
            && path.is_within(Container::MOUNT_POINTS)
            && !is_resize
            && !moves_volume(change)
        {
            let error =
                Error::new("Proxmox does not change the mount points of a protected container")
                    .with_detail("Set `protection` to false for this change.");
            review.error(path.clone(), error);
        }
    }
    if leaves_pending && review.wants(Container::PENDING) {
        review.set_unknown(Container::PENDING);
    }
    pending(planned, prior, keeps_running, review);
}

pub(super) fn moves_volume(change: &FieldChange) -> bool {
    let path = change.path();
    path.is(Container::DATASTORE) || path.is(Container::MOUNT_POINTS.field(MountPoint::DATASTORE))
}

/// Whether Proxmox would refuse the change on a running container, or leave it pending.
fn needs_restart(change: &FieldChange) -> bool {
    let path = change.path();
    let is_off = |value: Option<&serde_json::Value>| value.is_some_and(|value| value == false);
    match path.key() {
        Some(Key::Name(name)) if path.is_within(Container::OPTIONS) => {
            !(options::is_live(name) || (change.is_removal() && options::is_detected(name)))
        }
        _ if path.is(Container::MOUNT_POINTS) => change.is_removal(),
        // Proxmox unplugs only net0 to net9 from a running container.
        Some(Key::Index(index)) if path.is(Container::NICS) => change.is_removal() && *index > 9,
        // Proxmox saves a new MTU, but a running container keeps the old one.
        _ if path.is(Container::NICS.field(ContainerNic::MTU)) => true,
        // Off is what an unwritten flag means, so nothing is sent.
        _ if change.is_removal() && is_off(change.before()) => false,
        _ => change.effect() == Effect::Restart,
    }
}

fn note(change: &FieldChange, prior: &Container, keeps_running: bool) -> Option<&'static str> {
    let path = change.path();
    let name = match path.key() {
        Some(Key::Name(name)) => name.as_str(),
        _ => "",
    };
    let is_volume = prior.mount_point(name).is_some_and(|mount| mount.host_path.is_none());
    Some(match () {
        () if path.is(Container::MOUNT_POINTS) && change.is_removal() && is_volume => {
            "detached: its data stays, as an unused volume"
        }
        () if path.is(Container::OPTIONS) && change.is_removal() && options::is_detected(name) => {
            "no longer managed, and left as it is"
        }
        () if moves_volume(change) => "moves the volume",
        () if path.is(Container::NODE) => "migrates the container",
        () if path.is(Container::TEMPLATE) && prior.template != Some(true) => "cannot be undone",
        () if path.is(Container::STARTED) && prior.started == Some(true) => "shuts it down",
        () if path.is(Container::NAME) && keeps_running => {
            "the container sees this at its next start"
        }
        () => return None,
    })
}

/// Plans the restart that the stack is owed, and says what else a restart would bring.
fn pending(
    planned: &ContainerPlan,
    prior: &Container,
    keeps_running: bool,
    review: &mut ContainerReview<'_>,
) {
    if prior.pending.is_empty() {
        return;
    }
    let is_declared = |key: &String| match options::field_for(key) {
        Some("features") => planned.features.is_some(),
        Some("dns_servers") => !planned.dns_servers.is_unset(),
        Some("dns_domain") => !planned.dns_domain.is_unset(),
        Some("mount_points") => !planned.mount_points.is_empty(),
        Some(_) => false,
        None => planned.options.iter().any(|option| option.name.known() == Some(key)),
    };
    let restarts = review.changes().iter().any(|change| change.effect() == Effect::Restart);
    let is_owed = keeps_running
        && planned.allow_restart != Known(false)
        && prior.pending.iter().any(is_declared);
    if is_owed && !restarts {
        review.set(Container::PENDING, Vec::new());
        review.effect(Container::PENDING, Effect::Restart);
    }
    let keys = prior.pending.join(", ");
    let warning = match is_owed || restarts || (!keeps_running && is_started(planned, review)) {
        true => format!("this also puts earlier, pending changes into effect: {keys}"),
        false => format!("waiting for a reboot, which will put these into effect: {keys}"),
    };
    review.warn(Container::PENDING, warning);
}

pub(super) fn foresee_outputs(planned: &ContainerPlan, review: &mut ContainerReview<'_>) {
    let declared = planned.nics.iter().find_map(|nic| match (nic.index, nic.ipv4) {
        (Known(0), Known(Ipv4Config::Static(address))) => Some(address.addr()),
        _ => None,
    });
    declared.into_iter().for_each(|address| review.set(Container::IPV4, address));
    let Some(prior) = review.prior() else { return review.set(Container::PENDING, Vec::new()) };

    let changes = review.changes();
    let can_ask =
        is_started(planned, review) && !(planned.nics.is_empty() && prior.nics.is_empty());
    let rewires = |index: Option<usize>| {
        changes.iter().map(FieldChange::path).any(|path| {
            let is_incidental = path.is(Container::NICS.field(ContainerNic::FIREWALL))
                || path.is(Container::NICS.field(ContainerNic::MTU));
            let is_concerned = index.is_none_or(|index| path.key() == Some(&Key::Index(index)));
            path.is_within(Container::NICS) && is_concerned && !is_incidental
        })
    };
    let is_stopped = prior.started != Some(true);
    let asks = review.wants(Container::IPV4) && can_ask && (is_stopped || prior.ipv4.is_none());
    let stays_static = prior.static_ipv4().is_some() && !rewires(Some(0));
    if declared.is_none() && !stays_static && (asks || (prior.ipv4.is_some() && rewires(Some(0)))) {
        review.set_unknown(Container::IPV4);
    }
    if review.wants(Container::ADDRESSES)
        && can_ask
        && (is_stopped || rewires(None) || prior.addresses.is_empty())
    {
        review.set_unknown(Container::ADDRESSES);
    }
    // A volume's name depends on its datastore, and on what else is on it.
    let renames_all = review.wants(Container::MOUNT_POINTS)
        && changes
            .iter()
            .any(|it| it.path().is(Container::NODE) || it.path().is(Container::TEMPLATE));
    for path in planned.mount_points.iter().filter_map(|mount| mount.path.known()) {
        let at = || Container::MOUNT_POINTS.at(path.as_str());
        if renames_all || changes.iter().any(|it| it.path().is(at().field(MountPoint::DATASTORE))) {
            review.set_unknown(at().field(MountPoint::VOLUME_ID));
        }
    }
}
