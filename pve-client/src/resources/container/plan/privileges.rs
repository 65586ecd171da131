//! What Proxmox reserves for the `root@pam` login.

use iac_core::Planned::{self, Known, Unset};
use iac_core::{FieldPath, Key};

use super::ContainerReview;
use crate::resources::container::config::options;
use crate::resources::site::{report, require_root};
use crate::{Connection, Container, ContainerPlan, Features, MountPoint};

const RESERVED_FEATURES: &str = "features other than `nesting`";
const PRIVILEGED_FEATURES: &str = "the features of a privileged container";
const BIND_MOUNT: &str = "mounting a folder of the node";

/// `source` is the container that a new one is cloned from.
pub(super) fn refuse_what_is_roots(
    planned: &ContainerPlan,
    source: Option<&Container>,
    review: &mut ContainerReview<'_>,
    api: &Connection,
) {
    let reserved = match review.prior() {
        Some(prior) => in_changes(planned, prior, review),
        None => in_creation(planned, source),
    };
    for (field, what) in reserved {
        report(review, field, require_root(api, &what));
    }
}

fn in_creation(planned: &ContainerPlan, source: Option<&Container>) -> Vec<(FieldPath, String)> {
    let mut reserved = Vec::new();
    if let Some(features) = &planned.features {
        let none = Features::default();
        let had = source.and_then(|it| it.features.as_ref()).unwrap_or(&none);
        let flips =
            |now: Planned<bool>, had: Option<bool>| now != Unset && now != Known(had == Some(true));
        let mounts =
            features.mount.known().is_some_and(|it| *it != had.mount.clone().unwrap_or_default());
        let unprivileged =
            planned.unprivileged.known().copied().or(source.and_then(|it| it.unprivileged));
        if flips(features.keyctl, had.keyctl)
            || flips(features.fuse, had.fuse)
            || flips(features.mknod, had.mknod)
            || mounts
        {
            reserved.push((Container::FEATURES.into(), RESERVED_FEATURES.to_owned()));
        } else if flips(features.nesting, had.nesting) && unprivileged == Some(false) {
            reserved.push((Container::FEATURES.into(), PRIVILEGED_FEATURES.to_owned()));
        }
    }
    let folders = planned.mount_points.iter().filter(|mount| !mount.host_path.is_unset());
    for path in folders.filter_map(|mount| mount.path.known()) {
        let field = Container::MOUNT_POINTS.at(path.as_str()).field(MountPoint::HOST_PATH);
        reserved.push((field.into(), BIND_MOUNT.to_owned()));
    }
    for option in &planned.options {
        let Some(name) = option.name.known().filter(|name| options::is_for_root(name)) else {
            continue;
        };
        let inherited = source.and_then(|it| it.option(name));
        if inherited.is_none_or(|it| option.value.known() != Some(&it.value)) {
            reserved.push((
                Container::OPTIONS.at(name.as_str()).into(),
                format!("the option {name:?}"),
            ));
        }
    }
    reserved
}

fn in_changes(
    planned: &ContainerPlan,
    prior: &Container,
    review: &ContainerReview<'_>,
) -> Vec<(FieldPath, String)> {
    let has_reserved_features = prior.features.as_ref().is_some_and(|had| {
        [had.keyctl, had.fuse, had.mknod].contains(&Some(true))
            || had.mount.iter().flatten().next().is_some()
    });
    let reserved = review.changes().into_iter().filter_map(|change| {
        let path = change.path();
        // Off is what an unwritten flag means, so nothing is sent.
        let sends_nothing = change.is_removal() && change.before().is_some_and(|it| it == false);
        let is_folder = |at: &String| {
            planned
                .mount_points
                .iter()
                .any(|it| it.path.known() == Some(at) && !it.host_path.is_unset())
        };
        let what = match path.key() {
            _ if sends_nothing => return None,
            Some(Key::Name(name))
                if path.is_within(Container::OPTIONS) && options::is_for_root(name) =>
            {
                format!("the option {name:?}")
            }
            Some(Key::Name(at)) if path.is_within(Container::MOUNT_POINTS) && is_folder(at) => {
                BIND_MOUNT.to_owned()
            }
            _ if !path.is_within(Container::FEATURES) => return None,
            _ if prior.unprivileged == Some(false) => PRIVILEGED_FEATURES.to_owned(),
            _ if path.is(Container::FEATURES.field(Features::NESTING)) => return None,
            _ if path.is(Container::FEATURES) && !has_reserved_features => return None,
            _ => RESERVED_FEATURES.to_owned(),
        };
        Some((path.clone(), what))
    });
    reserved.collect()
}
