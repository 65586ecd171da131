//! `data.proxmox_virtual_environment_datastores`.

use iac_core::backend::{DataSource, Schema, async_trait};
use iac_core::text::choices;
use iac_core::{Error, GiB, Result};
use serde::{Deserialize, Serialize};

use super::GIB;
use crate::resources::require_node;
use crate::{Connection, Proxmox};

const CONTENT_TYPES: [&str; 7] =
    ["images", "rootdir", "iso", "import", "vztmpl", "snippets", "backup"];

/// The datastores that are enabled on a node, in order of name.
#[derive(Clone, Debug, Schema)]
#[non_exhaustive]
pub struct Datastores {
    /// The node.
    pub node: String,
    /// Only those that take this content, such as `images` or `import`.
    pub content: Option<String>,
    /// Only those that all nodes share, or only the others.
    pub shared: Option<bool>,
    /// Their names.
    #[iac(output)]
    pub names: Vec<String>,
    /// Their names and figures.
    #[iac(output)]
    pub datastores: Vec<DatastoreInfo>,
}

/// One of [`Datastores`].
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct DatastoreInfo {
    /// Its name.
    pub name: String,
    /// Its type, such as `dir`, `lvmthin` or `nfs`.
    pub kind: String,
    /// The content that it takes, sorted.
    pub content: Vec<String>,
    /// Whether all nodes see the same volumes.
    pub shared: bool,
    /// Whether the node can reach it now.
    pub active: bool,
    /// Its size, rounded down.
    pub total: Option<GiB>,
    /// Its free space, rounded down.
    pub available: Option<GiB>,
}

#[async_trait]
impl DataSource for Datastores {
    const TYPE_NAME: &'static str = "proxmox_virtual_environment_datastores";
    type Provider = Proxmox;

    async fn read(&self, api: &Connection) -> Result<Self> {
        if let Some(content) = self.content.as_deref().filter(|it| !CONTENT_TYPES.contains(it)) {
            return Err(Error::new(format!("{content:?} is not a content type"))
                .with_detail(choices(content, CONTENT_TYPES)));
        }
        require_node(api, &self.node).await?;
        let all = api.facts.storages(&self.node).await?;
        let chosen = all.iter().filter(|storage| {
            storage.enabled
                && self.content.as_ref().is_none_or(|content| storage.content.contains(content))
                && self.shared.is_none_or(|shared| shared == storage.shared)
        });
        let mut datastores: Vec<_> = chosen
            .map(|storage| DatastoreInfo {
                name: storage.name.clone(),
                kind: storage.kind.clone(),
                content: storage.content.clone(),
                shared: storage.shared,
                active: storage.active,
                total: storage.total.map(|bytes| GiB(bytes / GIB)),
                available: storage.available.map(|bytes| GiB(bytes / GIB)),
            })
            .collect();
        // The server lists both in a different order each time.
        datastores.sort_by(|a, b| a.name.cmp(&b.name));
        datastores.iter_mut().for_each(|datastore| datastore.content.sort());
        let names = datastores.iter().map(|datastore| datastore.name.clone()).collect();
        Ok(Self { names, datastores, ..self.clone() })
    }
}
