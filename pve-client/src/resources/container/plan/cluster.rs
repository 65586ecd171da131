//! Whether the cluster can do what a container's declaration asks. What does not change is not
//! looked up.

use iac_core::Planned::Known;
use iac_core::{Error, Result};

use super::effects::moves_volume;
use super::placement::{has_local_volume, inherited_bridges, place, volumes_after};
use super::volumes::{self, Volume};
use super::{ContainerReview, is_new_clone, privileges};
use crate::api::PowerState;
use crate::resources::container::KIND;
use crate::resources::container::config::{Mount, decode};
use crate::resources::guest::rules;
use crate::resources::site::{
    report, require_bridge, require_datastore, require_file, require_node, require_pool,
};
use crate::{Connection, Container, ContainerNic, ContainerPlan};

pub(crate) async fn check_against_cluster(
    planned: &ContainerPlan,
    review: &mut ContainerReview<'_>,
    api: &Connection,
) -> Result<()> {
    let prior = review.prior();
    let is_changing = prior.is_none() || !review.changes().is_empty();
    let vmid = planned.vm_id.known().copied().or(prior.and_then(|it| it.vm_id));
    vmid.into_iter().for_each(|vmid| api.vmids.declare(vmid, is_changing));
    let turn = if is_changing { Some(api.placements.turn().await) } else { None };
    if let (Some(vmid), None) = (vmid, prior) {
        rules::refuse_taken_vmid(review, Container::VM_ID, vmid, api).await?;
    }
    let source = match planned.clone_of {
        Known(vmid) if is_new_clone(planned, review) && !api.vmids.is_changing(vmid) => {
            source(vmid, planned, review, api).await?
        }
        _ => None,
    };
    let base = prior.or(source.as_ref());
    let node = place(planned, base, review, api).await?;
    drop(turn);

    privileges::refuse_what_is_roots(planned, source.as_ref(), review, api);
    let present_pool = prior.and_then(|it| it.pool.as_ref());
    if let Some(pool) =
        planned.pool.known().filter(|it| !it.is_empty() && Some(*it) != present_pool)
    {
        report(review, Container::POOL, require_pool(api, pool).await);
    }
    let Some(node) = node.as_deref().filter(|_| is_changing) else { return Ok(()) };
    if report(review, Container::NODE, require_node(api, node).await).is_none() {
        return Ok(());
    }
    let here = base.filter(|base| base.node_name() == node);
    require_parts(planned, here, node, review, api).await;
    if let Some(base) = base.filter(|_| here.is_none()) {
        migration(planned, base, node, review, api).await?;
    }
    refuse_what_snapshots_block(review, api).await
}

/// The container to be cloned.
async fn source(
    vmid: u32,
    planned: &ContainerPlan,
    review: &mut ContainerReview<'_>,
    api: &Connection,
) -> Result<Option<Container>> {
    let found = rules::require_source(api, KIND, vmid).await?;
    let Some(guest) = report(review, Container::CLONE_OF, found) else { return Ok(None) };
    let known = Container { node: Some(guest.node.clone()), ..Container::default() };
    let source = decode(&*api.facts.config(&guest).await?, &known);
    let statuses = api.facts.statuses(KIND, &guest.node).await?;
    if statuses.get(&vmid).is_some_and(|status| status.power == PowerState::Running) {
        let error = Error::new(format!("container {vmid} runs, so Proxmox will not copy it"))
            .with_detail("Stop it, or make it a template.");
        review.error(Container::CLONE_OF, error);
    }
    if let Some(mount) = source.mount_points.iter().find(|mount| mount.host_path.is_some()) {
        let problem = format!(
            "container {vmid} has a folder of its node at {:?}, so Proxmox will not copy it",
            mount.path
        );
        review.error(Container::CLONE_OF, problem);
    }
    if planned.linked_clone == Known(true) && source.template != Some(true) {
        let problem = format!("container {vmid} is no template, so it cannot be linked to");
        review.error(Container::LINKED_CLONE, problem);
    }
    if planned.unprivileged.known().is_some_and(|it| Some(*it) != source.unprivileged) {
        let problem = format!("a clone cannot differ in this from container {vmid}: leave it out");
        review.error(Container::UNPRIVILEGED, problem);
    }
    volumes::validate_against(planned, Some(&source), review);
    Ok(Some(source))
}

/// The archive, datastores and bridges that the container does not use yet as `here`.
async fn require_parts(
    planned: &ContainerPlan,
    here: Option<&Container>,
    node: &str,
    review: &mut ContainerReview<'_>,
    api: &Connection,
) {
    if let (Known(archive), None) = (&planned.os_template, review.prior()) {
        report(review, Container::OS_TEMPLATE, require_file(api, node, archive).await);
    }
    for volume in Volume::all(planned) {
        let present = volume.within(here).and_then(|(datastore, _)| datastore);
        if let Some(name) = volume.datastore.known().filter(|name| Some(name.as_str()) != present) {
            let found = require_datastore(api, node, name, "rootdir").await;
            report(review, volume.datastore_field(), found);
        }
    }
    for nic in &planned.nics {
        let (Known(index), Known(bridge)) = (nic.index, &nic.bridge) else { continue };
        if here.and_then(|it| it.nic(Some(index))).is_none_or(|it| it.bridge != *bridge) {
            let field = Container::NICS.at(index).field(ContainerNic::BRIDGE);
            report(review, field, require_bridge(api, node, bridge).await);
        }
    }
}

/// Whether what the container brings along from `base` can go with it to `node`.
async fn migration(
    planned: &ContainerPlan,
    base: &Container,
    node: &str,
    review: &mut ContainerReview<'_>,
    api: &Connection,
) -> Result<()> {
    for bridge in inherited_bridges(planned, Some(base)) {
        report(review, Container::NODE, require_bridge(api, node, bridge).await);
    }
    let declared = Volume::all(planned);
    for (path, datastore, _) in volumes_after(planned, Some(base)) {
        if declared.iter().all(|it| it.path != path || it.datastore.is_unset()) {
            report(
                review,
                Container::NODE,
                require_datastore(api, node, datastore, "rootdir").await,
            );
        }
    }
    let stuck = |why: &str| format!("the container cannot leave {}, since {why}", base.node_name());
    let mut is_linked = planned.linked_clone == Known(true) && review.prior().is_none();
    if let Some(options) = present_options(review, api).await? {
        let mut mounts = Mount::all(&options);
        mounts.extend(Mount::at(&options, None));
        let is_local_folder =
            |it: &Mount| it.volume().is_none() && it.properties.flag("shared") != Some(true);
        if mounts.iter().any(is_local_folder) {
            review.error(Container::NODE, stuck("it mounts a folder of that node"));
        }
        // The name of a linked volume starts with that of its base. On LVM it is a copy by itself.
        let names_base = |name: &str| {
            name.split('/').rev().skip(1).any(|it| it.starts_with("base") || it.contains(":base"))
        };
        is_linked = mounts.iter().filter_map(Mount::volume).any(|it| names_base(it.as_str()));
    }
    if is_linked && has_local_volume(base, api).await? {
        review.error(
            Container::NODE,
            stuck("it is a linked clone on a datastore that is not shared"),
        );
    }
    Ok(())
}

async fn present_options(
    review: &ContainerReview<'_>,
    api: &Connection,
) -> Result<Option<std::sync::Arc<crate::api::Params>>> {
    let Some(vmid) = review.prior().and_then(|prior| prior.vm_id) else { return Ok(None) };
    let Some(guest) = api.facts.guest(vmid).await? else { return Ok(None) };
    Ok(Some(api.facts.config(&guest).await?))
}

async fn refuse_what_snapshots_block(
    review: &mut ContainerReview<'_>,
    api: &Connection,
) -> Result<()> {
    for change in review.changes() {
        let converts =
            change.path().is(Container::TEMPLATE) && change.after().is_some_and(|it| it == true);
        if (converts || moves_volume(&change))
            && let Some(options) = present_options(review, api).await?
            && let Some(name) = options.get("parent")
        {
            let error = Error::new("Proxmox cannot do this to a container that has snapshots")
                .with_detail(format!("Delete {name:?} and any others first."));
            review.error(change.path().clone(), error);
        }
    }
    Ok(())
}
