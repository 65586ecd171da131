//! Which node a container goes to, and whether there is room for it.

use iac_core::Planned::{Known, Unknown, Unset};
use iac_core::{GiB, Result};

use super::volumes::Volume;
use super::{ContainerReview, is_new_clone, is_started};
use crate::resources::container::config::{DEFAULT_DISK_SIZE, DEFAULT_MEMORY};
use crate::resources::site::placement::{Needs, book, choose};
use crate::resources::site::{report, require_member_node, require_node};
use crate::{Connection, Container, ContainerPlan};

/// The node that the container is to be on, once that can be told. `base` is what it starts from.
pub(super) async fn place(
    planned: &ContainerPlan,
    base: Option<&Container>,
    review: &mut ContainerReview<'_>,
    api: &Connection,
) -> Result<Option<String>> {
    let allowed = planned.nodes.known();
    for name in allowed.into_iter().flatten() {
        report(review, Container::NODES, require_member_node(api, name).await);
    }
    let is_allowed = |name: &str| allowed.is_none_or(|nodes| nodes.iter().any(|it| it == name));
    let (address, present) =
        (review.address().to_string(), review.prior().map(Container::node_name));
    let is_linked = is_new_clone(planned, review) && planned.linked_clone == Known(true);
    let node = match (&planned.node, present) {
        (Known(node), _) => node.clone(),
        (node, Some(present)) if *node == Unset || review.ignores(Container::NODE) => {
            present.to_owned()
        }
        (Unknown, present) if present.is_none_or(is_allowed) => return Ok(None),
        // Apply leaves a linked clone beside its source, the one place that is sure to do.
        _ if awaits_a_value(planned) || (is_linked && base.is_none()) => return Ok(None),
        _ => {
            let mut needs = needs(planned, base, None, review);
            if let Some(source) = base.filter(|source| is_linked && is_allowed(source.node_name()))
                && has_local_volume(source, api).await?
            {
                needs.nodes = Some(vec![source.node_name().to_owned()]);
            }
            let chosen = choose(api, &address, &needs).await;
            let Some(node) = report(review, Container::NODE, chosen) else { return Ok(None) };
            review.set(Container::NODE, node.clone());
            node
        }
    };
    let here = review.prior().filter(|_| present == Some(&node));
    let needs = needs(planned, base, here, review);
    needs.spread.iter().for_each(|group| api.placements.locate(group, &address, &node));
    let grows = needs.memory > 0 || needs.volumes.iter().any(|(_, bytes)| *bytes > 0);
    if (grows || here.is_none()) && require_node(api, &node).await.is_ok() {
        let warnings = book(api, &address, &node, &needs).await?;
        warnings.into_iter().for_each(|warning| review.warn(Container::NODE, warning));
    }
    Ok(Some(node))
}

/// Whether something that rules nodes out is unknown. It is reviewed again once that is known.
fn awaits_a_value(planned: &ContainerPlan) -> bool {
    planned.nodes.is_unknown()
        || planned.spread.is_unknown()
        || planned.clone_of.is_unknown()
        || planned.os_template.is_unknown()
        || Volume::all(planned).iter().any(|volume| volume.datastore.is_unknown())
        || planned.nics.iter().any(|nic| nic.bridge.is_unknown())
}

pub(super) async fn has_local_volume(container: &Container, api: &Connection) -> Result<bool> {
    let datastores: Vec<&str> = container.volumes().filter_map(|(_, on, _)| on).collect();
    for datastore in datastores {
        if !api.facts.is_shared(container.node_name(), datastore).await? {
            return Ok(true);
        }
    }
    Ok(false)
}

/// The datastore and size of each volume afterwards, by path.
pub(super) fn volumes_after<'a>(
    planned: &'a ContainerPlan,
    base: Option<&'a Container>,
) -> Vec<(Option<&'a str>, &'a str, GiB)> {
    let declared = Volume::all(planned);
    let is_undeclared = |path| declared.iter().all(|volume| volume.path != path);
    let kept = base.into_iter().flat_map(Container::volumes).filter(|it| is_undeclared(it.0));
    let merged = declared.iter().map(|volume| {
        let (datastore, size) = volume.within(base).unwrap_or_default();
        let datastore = volume.datastore.known().map(String::as_str).or(datastore);
        (volume.path, datastore, volume.size.known().copied().or(size))
    });
    let all = merged.chain(kept);
    all.filter_map(|(path, on, size)| Some((path, on?, size.unwrap_or(DEFAULT_DISK_SIZE))))
        .collect()
}

/// The bridges of the NICs that the container has and the declaration does not mention.
pub(super) fn inherited_bridges<'a>(
    planned: &ContainerPlan,
    base: Option<&'a Container>,
) -> Vec<&'a String> {
    let nics = base.into_iter().flat_map(|base| &base.nics).filter(|nic| !nic.bridge.is_empty());
    let kept =
        nics.filter(|nic| planned.nics.iter().all(|it| it.index.known() != nic.index.as_ref()));
    kept.map(|nic| &nic.bridge).collect()
}

/// What the container asks of a node, beyond what it has there as `here`.
fn needs(
    planned: &ContainerPlan,
    base: Option<&Container>,
    here: Option<&Container>,
    review: &ContainerReview<'_>,
) -> Needs {
    let memory = planned.memory.known().copied().or(base.and_then(|it| it.memory));
    let held = here.filter(|it| it.started == Some(true)).and_then(|it| it.memory);
    let memory = memory.unwrap_or(DEFAULT_MEMORY).0.saturating_sub(held.map_or(0, |it| it.0));
    let is_new = review.prior().is_none();
    let holder = here.or(base.filter(|_| is_new && planned.linked_clone == Known(true)));
    let volumes = volumes_after(planned, base).into_iter().map(|(path, datastore, size)| {
        let mut present = holder.into_iter().flat_map(Container::volumes);
        let held = present.find(|it| (it.0, it.1) == (path, Some(datastore))).and_then(|it| it.2);
        (
            datastore.to_owned(),
            size.0.saturating_sub(held.map_or(0, |it| it.0)).saturating_mul(1 << 30),
        )
    });
    let bridges = planned.nics.iter().filter_map(|nic| nic.bridge.known());
    Needs {
        nodes: planned.nodes.known().cloned(),
        spread: planned.spread.known().cloned(),
        beside: base.and_then(|it| it.node.clone()),
        memory: if is_started(planned, review) { memory.saturating_mul(1 << 20) } else { 0 },
        // Its cores are a limit, which a smaller node meets too.
        cpus: 0,
        volumes: volumes.collect(),
        content: "rootdir",
        bridges: bridges.chain(inherited_bridges(planned, base)).cloned().collect(),
        files: planned.os_template.known().filter(|_| is_new).cloned().into_iter().collect(),
    }
}
