//! Whether the cluster has the node, datastore, bridge or file that a declaration names.

pub(crate) mod placement;

use iac_core::backend::Review;
use iac_core::text::choices;
use iac_core::{Error, FieldPath, Result};

use crate::api::{Node, Storage};
use crate::{Connection, VolumeId};

/// What uploading a file needs on its datastore.
pub(crate) const MAY_UPLOAD: &str = "Datastore.AllocateTemplate";
/// What deleting a file needs on its datastore, and so does seeing a snippet.
pub(crate) const MAY_MANAGE: &str = "Datastore.Allocate";

pub(crate) async fn require_node(api: &Connection, name: &str) -> Result<Node> {
    let nodes = api.facts.nodes().await?;
    match nodes.iter().find(|node| node.name == name) {
        Some(node) if node.online => Ok(node.clone()),
        Some(_) => Err(format!("the node {name:?} is offline").into()),
        None => Err(Error::new(format!("the cluster has no node {name:?}"))
            .with_detail(choices(name, nodes.iter().map(|node| node.name.as_str())))),
    }
}

/// A node that is offline will do, since nothing is sent to it.
pub(crate) async fn require_member_node(api: &Connection, name: &str) -> Result<()> {
    if api.facts.nodes().await?.iter().any(|node| node.name == name) {
        return Ok(());
    }
    require_node(api, name).await.map(drop)
}

/// Fails the plan at `field` if `outcome` is an error.
pub(crate) fn report<R, T>(
    review: &mut Review<'_, R>,
    field: impl Into<FieldPath>,
    outcome: Result<T>,
) -> Option<T> {
    outcome.map_err(|error| review.error(field, error)).ok()
}

/// The datastore `name`, if `node` can store `content` on it.
pub(crate) async fn require_datastore(
    api: &Connection,
    node: &str,
    name: &str,
    content: &str,
) -> Result<Storage> {
    let storages = api.facts.storages(node).await?;
    let takes_it = |storage: &Storage| storage.content.iter().any(|taken| taken == content);
    let problem = match storages.iter().find(|storage| storage.name == name && storage.enabled) {
        None => Error::new(format!("the node {node} has no datastore {name:?}"))
            .with_detail("If it exists, the login lacks Datastore.Audit on it."),
        Some(storage) if !takes_it(storage) => Error::new(format!(
            "the datastore {name:?} does not take `{content}` content, only {}",
            storage.content.join(", ")
        )),
        Some(storage) if !storage.active => {
            Error::new(format!("the datastore {name:?} is not active on {node}"))
        }
        Some(storage) => return Ok(storage.clone()),
    };
    let usable = storages.iter().filter(|it| it.enabled && it.active && takes_it(it));
    let usable: Vec<&str> = usable.map(|storage| storage.name.as_str()).collect();
    Err(problem.with_detail(if usable.is_empty() {
        format!(
            "No datastore that you may use on {node} takes `{content}`. Enable that content type \
             under Datacenter > Storage."
        )
    } else {
        format!("Name one that takes `{content}`. {}", choices(name, usable))
    }))
}

/// Refuses `what`, such as "an upload", unless the caller has `privilege` on `datastore`.
pub(crate) async fn require_privilege(
    api: &Connection,
    datastore: &str,
    privilege: &str,
    what: &str,
) -> Result<()> {
    if api.facts.allows(datastore, privilege).await? {
        return Ok(());
    }
    Err(Error::new(format!("{what} needs the privilege {privilege} on /storage/{datastore}"))
        .with_detail("The role PVEDatastoreAdmin has it."))
}

pub(crate) async fn require_bridge(api: &Connection, node: &str, name: &str) -> Result<()> {
    if api.facts.declares_bridge(name, node) {
        return Ok(());
    }
    let bridges = api.facts.bridges(node).await?;
    if bridges.iter().any(|bridge| bridge.name == name) {
        return Ok(());
    }
    Err(Error::new(format!("the node {node} has no bridge {name:?} that you may use"))
        .with_detail(choices(name, bridges.iter().map(|bridge| bridge.name.as_str()))))
}

pub(crate) async fn require_pool(api: &Connection, name: &str) -> Result<()> {
    if api.facts.declares_pool(name) {
        return Ok(());
    }
    let pools = api.facts.pools().await?;
    if pools.iter().any(|pool| pool == name) {
        return Ok(());
    }
    Err(Error::new(format!("the cluster has no pool {name:?} that you may see"))
        .with_detail(choices(name, pools.iter().map(String::as_str))))
}

/// Refuses `what`, such as "a bind mount", unless the login is `root@pam` itself.
pub(crate) fn require_root(api: &Connection, what: &str) -> Result<()> {
    if api.client().is_root() {
        return Ok(());
    }
    Err(Error::new(format!("Proxmox reserves {what} for root@pam"))
        .with_detail("No API token will do, not even root's. Log in with root's password."))
}

/// Whether `node` has `file`, or will have it from this stack.
pub(crate) async fn require_file(api: &Connection, node: &str, file: &VolumeId) -> Result<()> {
    // A VM's disk, or one inside an OVA, is not in a listing of files.
    let Some(content @ ("iso" | "import" | "vztmpl" | "snippets")) = file.folder() else {
        return Ok(());
    };
    let datastore = require_datastore(api, node, file.datastore(), content).await?;
    let declared_on = api.facts.declared_nodes(file);
    if declared_on.iter().any(|on| datastore.shared || on.as_deref().is_none_or(|on| on == node)) {
        return Ok(());
    }
    let files = api.facts.files(node, &datastore.name, content).await?;
    let holds = |id: &str| {
        file.as_str().strip_prefix(id).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
    };
    if files.iter().any(|listed| holds(&listed.id)) {
        return Ok(());
    }
    // Proxmox hides snippets from others, and still lets their VMs use them.
    if content == "snippets" && !api.facts.allows(&datastore.name, MAY_MANAGE).await? {
        return Ok(());
    }
    let advice = match declared_on.into_iter().flatten().next() {
        Some(other) => format!(
            "It is downloaded to {other}, and {:?} is not shared. Download it to {node} as well, \
             or to a shared datastore.",
            datastore.name
        ),
        None => choices(file.as_str(), files.iter().map(|listed| listed.id.as_str())),
    };
    Err(Error::new(format!("the node {node} has no file {:?}", file.as_str())).with_detail(advice))
}
