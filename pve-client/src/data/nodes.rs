//! `data.proxmox_virtual_environment_nodes`.

use iac_core::backend::{DataSource, Schema, async_trait};
use iac_core::{MiB, Result};
use serde::{Deserialize, Serialize};

use super::MIB;
use crate::{Connection, Proxmox};

/// The cluster's nodes, in order of name.
#[derive(Clone, Debug, Schema)]
#[non_exhaustive]
pub struct Nodes {
    /// Only those that are online, or only the others.
    pub online: Option<bool>,
    /// Their names.
    #[iac(output)]
    pub names: Vec<String>,
    /// Their names and figures.
    #[iac(output)]
    pub nodes: Vec<NodeInfo>,
}

/// One of [`Nodes`]. Its figures are absent while it is offline, or without `Sys.Audit`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct NodeInfo {
    /// Its name.
    pub name: String,
    /// Whether it is online.
    pub online: bool,
    /// Its logical CPUs.
    pub cpus: Option<u32>,
    /// Its memory.
    pub memory: Option<MiB>,
    /// The memory in use.
    pub memory_used: Option<MiB>,
}

#[async_trait]
impl DataSource for Nodes {
    const TYPE_NAME: &'static str = "proxmox_virtual_environment_nodes";
    type Provider = Proxmox;

    async fn read(&self, api: &Connection) -> Result<Self> {
        let all = api.facts.nodes().await?;
        let chosen = all.iter().filter(|node| self.online.is_none_or(|it| it == node.online));
        let nodes: Vec<_> = chosen
            .map(|node| NodeInfo {
                name: node.name.clone(),
                online: node.online,
                cpus: node.cpus,
                memory: node.memory.map(|bytes| MiB(bytes / MIB)),
                memory_used: node.memory_used.map(|bytes| MiB(bytes / MIB)),
            })
            .collect();
        let names = nodes.iter().map(|node| node.name.clone()).collect();
        Ok(Self { online: self.online, names, nodes })
    }
}
