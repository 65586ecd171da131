//! The managed machines, and the declared hosts and groups, as an Ansible inventory.
//!
//! A machine is in `platform_PROVIDER`, in `tag_TAG` for each of its tags, and in `module_NAME`.
//! [`AnsibleHost`](crate::builtin::AnsibleHost) and [`AnsibleGroup`](crate::builtin::AnsibleGroup)
//! add to that. No text in it is a template to Ansible.
//!
//! ```
//! use iac_core::prelude::*;
//! use iac_core::{Engine, store::MemoryStore};
//!
//! fn stack(s: &Scope, _: &()) -> Result<()> {
//!     s.resource("nas", AnsibleHost::builder().name("nas").groups(["storage"]));
//!     Ok(())
//! }
//!
//! # #[tokio::main(flavor = "current_thread")]
//! # async fn main() -> Result<()> {
//! let engine = Engine::new(stack, ()).store(MemoryStore::new());
//! engine.apply(engine.plan().await?).await?;
//! assert_eq!(engine.inventory().await?.list()["storage"]["hosts"][0], "nas");
//! # Ok(())
//! # }
//! ```

mod gather;
pub(crate) mod names;
mod yaml;

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value as Json, json};

use self::names::ALL;
use crate::{Diagnostic, Engine, Result};

type Variables = BTreeMap<String, Json>;

/// Hosts, their groups and their variables, from [`Engine::inventory`].
#[derive(Clone, Debug, Default)]
pub struct AnsibleInventory {
    hosts: BTreeMap<String, Variables>,
    groups: BTreeMap<String, Group>,
    warnings: Vec<Diagnostic>,
}

#[derive(Clone, Debug, Default)]
struct Group {
    hosts: BTreeSet<String>,
    children: BTreeSet<String>,
    variables: Variables,
}

impl Engine {
    /// The inventory as of the last apply. It takes no lock and asks no platform: the stack
    /// function runs only to make its providers known.
    pub async fn inventory(&self) -> Result<AnsibleInventory> {
        let state = self.state().await?;
        gather::gather(&state, &self.declarations())
    }
}

impl AnsibleInventory {
    /// What a dynamic inventory prints for `--list`, with every host's variables.
    pub fn list(&self) -> Json {
        let groups = self.groups.iter().map(|(name, Group { hosts, children, variables })| {
            let group =
                json!({ "hosts": hosts, "children": children, "vars": marked_all(variables) });
            (name.as_str(), group)
        });
        let mut list: Json = groups.collect();
        list[ALL]["hosts"] = self.hosts.keys().map(String::as_str).collect();
        let hosts = self.hosts.iter().map(|(name, own)| (name.as_str(), marked_all(own)));
        list["_meta"] = json!({ "hostvars": hosts.collect::<Json>() });
        list
    }

    /// What a dynamic inventory prints for `--host NAME`: `{}` if there is no such host.
    pub fn host(&self, name: &str) -> Json {
        self.hosts.get(name).map_or_else(|| json!({}), marked_all)
    }

    /// The same inventory as a YAML file.
    pub fn yaml(&self) -> String {
        let empty = |names: &BTreeSet<String>| -> Json {
            names.iter().map(|name| (name.as_str(), json!({}))).collect()
        };
        let groups = self.groups.iter().map(|(name, group)| {
            let parts = [
                ("hosts", empty(&group.hosts)),
                ("children", empty(&group.children)),
                ("vars", json!(group.variables)),
            ];
            let parts = parts.into_iter().filter(|(_, part)| *part != json!({}));
            (name.as_str(), parts.collect::<Json>())
        });
        let mut document: Json = groups.collect();
        document[ALL]["hosts"] = json!(self.hosts);
        yaml::write(&document)
    }

    /// Where names had to be told apart, or something was left out.
    pub fn warnings(&self) -> &[Diagnostic] {
        &self.warnings
    }
}

/// Whether Ansible would hand `text` to Jinja, which can run commands on the controller.
fn is_template(text: &str) -> bool {
    ["{{", "{%", "{#"].iter().any(|opening| text.contains(opening)) || text.starts_with("#jinja2")
}

fn marked_all(variables: &Variables) -> Json {
    variables.iter().map(|(name, value)| (name.as_str(), marked(value))).collect()
}

/// `value`, with Ansible's mark for "not a template" on each text that needs one.
fn marked(value: &Json) -> Json {
    match value {
        Json::String(text) if is_template(text) => json!({ "__ansible_unsafe": text }),
        Json::Array(items) => items.iter().map(marked).collect(),
        Json::Object(entries) => {
            entries.iter().map(|(key, it)| (key.as_str(), marked(it))).collect()
        }
        other => other.clone(),
    }
}
