//! A node's `/etc/network/interfaces`.

use iac_core::http::Method;
use serde_json::Value;

use crate::api::call::Call;
use crate::api::reply::{Fields, scalars};
use crate::api::{Client, Params, Result, Upid};

const VLAN_AWARE: &str = "bridge_vlan_aware";

/// One interface, as it is staged.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Interface {
    /// Its name.
    pub name: String,
    /// Its type, such as `eth`, `bridge`, `bond` or `vlan`.
    pub kind: String,
    /// The other names of a physical NIC.
    pub other_names: Vec<String>,
    /// Its settings, under the API's names, such as `cidr` and `bridge_ports`.
    pub settings: Params,
    /// The lines that the API has no setting for, such as `post-up`, in its IPv4 stanza.
    pub other_lines: Vec<String>,
    /// The same in its IPv6 stanza.
    pub other_lines6: Vec<String>,
}

impl Interface {
    fn parse(entry: &Value) -> Option<Self> {
        let mut settings = scalars(entry)?;
        let (name, kind) = (settings.remove("iface")?, settings.remove("type")?);
        for observation in ["active", "exists", "priority"] {
            settings.remove(observation);
        }
        let [other_names, other_lines, other_lines6] =
            ["altnames", "options", "options6"].map(|key| {
                let items = entry[key].as_array().into_iter().flatten();
                items.filter_map(Value::as_str).map(str::to_owned).collect()
            });
        Some(Self { name, kind, other_names, settings, other_lines, other_lines6 })
    }

    /// The interfaces that this bridge or bond is made of.
    pub(crate) fn members(&self) -> impl Iterator<Item = &str> {
        let lists = ["bridge_ports", "slaves", "ovs_ports", "ovs_bonds"].into_iter();
        lists.filter_map(|key| self.settings.get(key)).flat_map(str::split_whitespace)
    }
}

/// A node's interfaces, as they will be after the next reload.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct NodeNetwork {
    /// The interfaces, in order of name. Bridges that the caller may not see are left out.
    pub interfaces: Vec<Interface>,
    /// What is staged, as a unified diff.
    pub changes: Option<String>,
}

impl NodeNetwork {
    /// The interface `name`.
    pub(crate) fn interface(&self, name: &str) -> Option<&Interface> {
        self.interfaces.iter().find(|interface| interface.name == name)
    }
}

/// The calls on one node's network.
#[derive(Clone, Debug)]
pub(crate) struct NetworkHandle {
    client: Client,
    node: String,
}

impl Client {
    /// The network of `node`. This sends nothing.
    pub(crate) fn network(&self, node: &str) -> NetworkHandle {
        NetworkHandle { client: self.clone(), node: node.to_owned() }
    }
}

impl NetworkHandle {
    /// Reads the interfaces, and what is staged.
    pub(crate) async fn read(&self) -> Result<NodeNetwork> {
        let reply = self.client.send(Call::get(&["nodes", &self.node, "network"])).await?;
        let mut interfaces = reply.list(Interface::parse)?;
        interfaces.sort_by(|a, b| a.name.cmp(&b.name));
        let changes = reply.envelope().text("changes").filter(|diff| !diff.is_empty());
        Ok(NodeNetwork { interfaces, changes })
    }

    /// Whether the node has the interface `name`, counting bridges that the caller may not see.
    pub(crate) async fn has(&self, name: &str) -> Result<bool> {
        match self.client.get(&["nodes", &self.node, "network", name], &Params::new()).await {
            Err(error) if error.parameter_errors().any(|(_, why)| why.contains("not exist")) => {
                Ok(false)
            }
            outcome => outcome.map(|_| true),
        }
    }

    /// Stages a new interface of the type `kind`.
    pub(crate) async fn create(&self, name: &str, kind: &str, settings: &Params) -> Result<()> {
        let params = spelled(settings).with("iface", name).with("type", kind);
        self.client.post(&["nodes", &self.node, "network"], &params).await.map(drop)
    }

    /// Stages a change of `current`: some settings are set, and those in `delete` removed.
    pub(crate) async fn update(
        &self,
        current: &Interface,
        set: &Params,
        delete: &[String],
    ) -> Result<()> {
        let mut params = spelled(set).with("type", &current.kind);
        let mut delete = delete.to_vec();
        delete.extend((set.flag(VLAN_AWARE) == Some(false)).then(|| VLAN_AWARE.to_owned()));
        // An update without its address would turn the interface's method to `manual`.
        for key in ["cidr", "cidr6"] {
            if set.get(key).is_none() && !delete.iter().any(|deleted| deleted == key) {
                params = params.with_some(key, current.settings.get(key));
            }
        }
        let params = params.with_some("delete", (!delete.is_empty()).then(|| delete.join(",")));
        self.client.put(&["nodes", &self.node, "network", &current.name], &params).await.map(drop)
    }

    /// Stages the removal of an interface.
    pub(crate) async fn delete(&self, name: &str) -> Result<()> {
        self.client.delete(&["nodes", &self.node, "network", name], &Params::new()).await.map(drop)
    }

    /// Puts everyone's staged edits into effect.
    pub(crate) async fn reload(&self) -> Result<Upid> {
        self.client.send(Call::new(Method::Put, &["nodes", &self.node, "network"])).await?.upid()
    }

    /// Discards everyone's staged edits.
    pub(crate) async fn revert(&self) -> Result<()> {
        self.client.delete(&["nodes", &self.node, "network"], &Params::new()).await.map(drop)
    }
}

/// The API lets commas pass in lists, but then looks for an interface named `a,b`. And it makes a
/// bridge VLAN aware whatever value that setting has.
fn spelled(settings: &Params) -> Params {
    let spell = |key: &str, value: &str| match key {
        "bridge_ports" | "slaves" => value.replace(',', " "),
        _ => value.to_owned(),
    };
    let settings = settings.iter().filter(|setting| *setting != (VLAN_AWARE, "0"));
    settings.map(|(key, value)| (key, spell(key, value))).collect()
}
