//! From the objects in state to hosts and groups.

use std::collections::{BTreeMap, BTreeSet};

use petgraph::algo::kosaraju_scc;
use petgraph::graph::DiGraph;
use serde_json::{Value as Json, json};

use super::names::{self, ALL};
use super::{AnsibleInventory, Group, Variables};
use crate::backend::{Host, Resource, Verb};
use crate::builtin::{AnsibleGroup, AnsibleHost};
use crate::data::DIGEST_PREFIX;
use crate::stack::Graph;
use crate::state::Object;
use crate::text::listed;
use crate::{Address, Context, Diagnostic, Error, Key, Result, State};

struct Machine<'a> {
    address: &'a Address,
    provider: &'static str,
    host: Host,
}

#[derive(Default)]
struct Gatherer {
    inventory: AnsibleInventory,
    /// By group: the tags, or the modules, that it was made from.
    sources: BTreeMap<String, BTreeSet<String>>,
}

pub(super) fn gather(state: &State, graph: &Graph) -> Result<AnsibleInventory> {
    let current = state.objects.iter().filter(|(id, _)| id.deposed.is_none());
    let mut machines: BTreeMap<String, Vec<Machine<'_>>> = BTreeMap::new();
    let (mut gatherer, mut declared) = (Gatherer::default(), Vec::new());
    for (address, object) in current.map(|(id, object)| (&id.address, object)) {
        if [AnsibleHost::TYPE_NAME, AnsibleGroup::TYPE_NAME].contains(&address.type_name()) {
            declared.push(address);
            continue;
        }
        let found = machines_of(address, object, graph);
        for machine in found.map_err(|error| error.map(|it| it.with_address(address)))? {
            if object.notes.intent.as_ref().is_some_and(|intent| intent.verb == Verb::Create) {
                gatherer
                    .warn(address, "this machine is left out, since its creation has not ended");
            } else {
                machines.entry(names::host(&machine.host.name)).or_default().push(machine);
            }
        }
    }

    // Those with a name of their own go first, so that no name made for a namesake displaces one.
    let (single, shared): (Vec<_>, Vec<_>) =
        machines.into_iter().partition(|(_, machines)| machines.len() == 1);
    for (name, machines) in single {
        machines.into_iter().for_each(|machine| gatherer.add_machine(&name, machine));
    }
    for (name, machines) in shared {
        machines.into_iter().for_each(|machine| gatherer.add_namesake(&name, machine));
    }
    for address in declared {
        if address.type_name() == AnsibleHost::TYPE_NAME {
            gatherer.add_host(address, state.get(address.as_str()).context(address)?);
        } else {
            gatherer.add_group(address, state.get(address.as_str()).context(address)?);
        }
    }
    gatherer.finish()
}

fn machines_of<'a>(
    address: &'a Address,
    object: &Object,
    graph: &Graph,
) -> Result<Vec<Machine<'a>>> {
    let kind = *graph.types.get(address.type_name()).ok_or_else(|| {
        Error::new(format!("the inventory cannot read the type {}", address.type_name()))
            .with_detail("Declare its provider first in the stack, whatever the variables are.")
    })?;
    let hosts = kind.hosts(&object.data(kind)?)?.into_iter();
    Ok(hosts.map(|host| Machine { address, provider: kind.info().provider, host }).collect())
}

impl Gatherer {
    /// None of them keeps the bare name, or a play for it could reach another machine tomorrow.
    fn add_namesake(&mut self, shared: &str, machine: Machine<'_>) {
        let words = machine.address.as_str().split(|c: char| !c.is_alphanumeric());
        let words: Vec<&str> = words.filter(|word| !word.is_empty()).collect();
        let mut name = names::host(&format!("{shared}_{}", words.join("_")));
        while self.inventory.hosts.contains_key(&name) {
            name.push('_');
        }
        let problem = format!("several machines are named {shared}, so this one is {name}");
        self.warn(machine.address, problem);
        self.add_machine(&name, machine);
    }

    fn add_machine(&mut self, name: &str, Machine { address, provider, host }: Machine<'_>) {
        let mut variables = host.variables;
        variables.extend(host.address.map(|ip| ("ansible_host".to_owned(), ip.into())));
        variables.insert("iac_address".to_owned(), address.as_str().into());
        let variables = self.admitted(address, variables);
        self.inventory.hosts.insert(name.to_owned(), variables);

        self.group(&names::group("platform", provider)).hosts.insert(name.to_owned());
        for tag in host.tags.iter().filter(|tag| !tag.starts_with(DIGEST_PREFIX)) {
            let group = names::group("tag", tag);
            self.derived(&group, format!("{tag:?}")).hosts.insert(name.to_owned());
        }
        self.join_modules(name, address);
    }

    /// `module.a["x"].module.b` gives `module_a`, in it `module_a_x`, and in that `module_a_x_b`.
    fn join_modules(&mut self, host: &str, address: &Address) {
        let mut groups: Vec<String> = Vec::new();
        for (whole, name, key) in address.modules() {
            let suffix = key.as_ref().map(|key| format!("[{key}]")).unwrap_or_default();
            let call = (name.to_owned(), whole.strip_suffix(&suffix).unwrap_or(&whole));
            let instance = key.map(|key| match key {
                Key::Index(index) => (index.to_string(), whole.as_str()),
                Key::Name(name) => (name, whole.as_str()),
            });
            for (word, source) in [call].into_iter().chain(instance) {
                let group = names::group(groups.last().map_or("module", String::as_str), &word);
                self.derived(&group, source.to_owned());
                if let Some(parent) = groups.last() {
                    self.group(parent).children.insert(group.clone());
                }
                groups.push(group);
            }
        }
        if let Some(innermost) = groups.last() {
            self.group(innermost).hosts.insert(host.to_owned());
        }
    }

    fn add_host(&mut self, address: &Address, host: AnsibleHost) {
        let name = names::host(&host.name);
        let variables = self.admitted(address, entries(host.variables));
        self.inventory.hosts.entry(name.clone()).or_default().extend(variables);
        for group in host.groups.iter().flatten() {
            self.group(&names::host(group)).hosts.insert(name.clone());
        }
        self.join_modules(&name, address);
    }

    fn add_group(&mut self, address: &Address, group: AnsibleGroup) {
        let name = names::host(&group.name);
        let variables = self.admitted(address, entries(group.variables));
        self.group(&name).variables.extend(variables);
        for child in group.children.iter().flatten().map(|child| names::host(child)) {
            self.group(&child);
            self.group(&name).children.insert(child);
        }
    }

    /// `variables` without those that are secret, or that Ansible would decode as something else.
    fn admitted(&mut self, address: &Address, mut variables: Variables) -> Variables {
        variables.retain(|name, value| {
            let is_reserved = names::reserved_key(&json!({ name.as_str(): value })).is_some();
            if is_reserved {
                self.warn(address, format!("{name:?} is left out: it has a key of Ansible's own"));
            }
            !is_reserved && !value.to_string().contains(DIGEST_PREFIX)
        });
        variables
    }

    fn group(&mut self, name: &str) -> &mut Group {
        self.inventory.groups.entry(name.to_owned()).or_default()
    }

    fn derived(&mut self, name: &str, source: String) -> &mut Group {
        self.sources.entry(name.to_owned()).or_default().insert(source);
        self.group(name)
    }

    fn warn(&mut self, address: &Address, problem: impl Into<String>) {
        self.inventory.warnings.push(Diagnostic::warning(problem).with_address(address));
    }

    fn finish(self) -> Result<AnsibleInventory> {
        let mut inventory = self.inventory;
        for (group, sources) in self.sources.into_iter().filter(|(_, sources)| sources.len() > 1) {
            let sources = listed(sources.into_iter().collect());
            let problem = format!("{sources} share the group {group}");
            inventory.warnings.push(Diagnostic::warning(problem));
        }
        inventory.groups.entry(ALL.to_owned()).or_default();
        refuse_circles(&inventory.groups).map(|()| inventory)
    }
}

fn entries(variables: Option<Json>) -> Variables {
    match variables {
        Some(Json::Object(entries)) => entries.into_iter().collect(),
        _ => Variables::new(),
    }
}

fn refuse_circles(groups: &BTreeMap<String, Group>) -> Result<()> {
    let mut graph = DiGraph::<&str, ()>::new();
    let nodes: BTreeMap<&String, _> = groups.keys().map(|it| (it, graph.add_node(it))).collect();
    for (name, group) in groups {
        graph.extend_with_edges(group.children.iter().map(|child| (nodes[name], nodes[child])));
    }
    match kosaraju_scc(&graph).into_iter().find(|circle| circle.len() > 1) {
        None => Ok(()),
        Some(circle) => {
            let names: BTreeSet<String> = circle.iter().map(|at| graph[*at].to_owned()).collect();
            let names = listed(names.into_iter().collect());
            Err(Error::new(format!("the groups {names} are inside each other"))
                .with_detail("Change the `children` of an `AnsibleGroup`, and apply."))
        }
    }
}
