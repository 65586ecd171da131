//! The part of a stack and its state that `-target` and `-exclude` leave in a plan.

use std::collections::{HashMap, HashSet};

use super::Reach;
use crate::address::Target;
use crate::stack::{Graph, Node, NodeKind};
use crate::{Address, Diagnostic, text};

/// An object in state, with what it depends on.
pub(crate) type Holding = (Address, Vec<Address>);

pub(crate) struct Selection {
    /// By node.
    nodes: Vec<bool>,
    /// The objects in state that are left out.
    left_out: HashSet<Address>,
}

impl Selection {
    pub(crate) fn everything(graph: &Graph) -> Self {
        Self { nodes: vec![true; graph.nodes.len()], left_out: HashSet::new() }
    }

    /// What `Scope::known` needs, which no option can leave out.
    pub(crate) fn asked_for(graph: &Graph, held: &[Holding]) -> Self {
        let mut nodes = vec![false; graph.nodes.len()];
        graph.asked.iter().for_each(|node| nodes[*node] = true);
        add_dependencies(graph, &mut nodes);
        Self::of(graph, nodes, held, |_| false)
    }

    pub(crate) fn for_changes(graph: &Graph, reach: &Reach, held: &[Holding]) -> Self {
        let is_declared = |address: &Address| graph.by_address.contains_key(address);
        if !reach.targets.is_empty() {
            let mut nodes = matching(graph, &reach.targets);
            add_dependencies(graph, &mut nodes);
            complete_groups(graph, &mut nodes);
            // What a stack that was cut short lacks only seems to be undeclared.
            let undeclared =
                held.iter().filter(|(address, _)| !graph.is_partial && !is_declared(address));
            let undeclared: Vec<Holding> = undeclared.cloned().collect();
            let deleted = with_dependants(&undeclared, |address| names(&reach.targets, address));
            return Self::of(graph, nodes, held, |address| deleted.contains(address));
        }
        let mut excluded = matching(graph, &reach.excluded);
        for (index, node) in graph.nodes.iter().enumerate() {
            excluded[index] |= node.after.iter().any(|dependency| excluded[*dependency]);
        }
        let kept = with_dependencies(held, |address| match graph.by_address.get(address) {
            Some(node) => excluded[*node],
            None => names(&reach.excluded, address),
        });
        let nodes = excluded.iter().map(|excluded| !excluded).collect();
        Self::of(graph, nodes, held, |address| !kept.contains(address))
    }

    /// A node counts as selected if anything that it is or draws on is destroyed.
    pub(crate) fn for_destroy(graph: &Graph, reach: &Reach, held: &[Holding]) -> Self {
        let all = || held.iter().map(|(address, _)| address);
        let left_out: HashSet<Address> = if reach.targets.is_empty() {
            with_dependencies(held, |address| names(&reach.excluded, address))
        } else {
            let destroyed = with_dependants(held, |address| names(&reach.targets, address));
            all().filter(|address| !destroyed.contains(address)).cloned().collect()
        };
        let destroyed: HashSet<&Address> = all().filter(|one| !left_out.contains(one)).collect();
        let mut nodes: Vec<bool> = Vec::with_capacity(graph.nodes.len());
        for node in &graph.nodes {
            nodes.push(match node.kind {
                NodeKind::Resource(_) => destroyed.contains(node.address()),
                _ => node.after.iter().any(|source| nodes[*source]),
            });
        }
        Self { nodes, left_out }
    }

    pub(crate) fn has_node(&self, node: usize) -> bool {
        self.nodes.get(node) == Some(&true)
    }

    pub(crate) fn leaves_out(&self, object: &Address) -> bool {
        self.left_out.contains(object)
    }

    /// A declared object goes with its node, and `takes_undeclared` decides about the others.
    fn of(
        graph: &Graph,
        nodes: Vec<bool>,
        held: &[Holding],
        takes_undeclared: impl Fn(&Address) -> bool,
    ) -> Self {
        let is_taken = |address: &Address| match graph.by_address.get(address) {
            Some(node) => nodes[*node],
            None => takes_undeclared(address),
        };
        let addresses = held.iter().map(|(address, _)| address);
        Self { left_out: addresses.filter(|address| !is_taken(address)).cloned().collect(), nodes }
    }
}

/// A warning for each `-target` and `-exclude` that names nothing.
pub(crate) fn unmatched(graph: &Graph, reach: &Reach, held: &[Holding]) -> Vec<Diagnostic> {
    let known = || graph.nodes.iter().map(Node::address).chain(held.iter().map(|(one, _)| one));
    let given = [("-target", &reach.targets), ("-exclude", &reach.excluded)];
    let given = given.into_iter().flat_map(|(flag, all)| all.iter().map(move |one| (flag, one)));
    let idle = given.filter(|(_, target)| !known().any(|address| target.contains(address)));
    idle.map(|(flag, target)| {
        let name = target.as_str();
        Diagnostic::warning(format!("{flag} {name} matches nothing in the stack or its state"))
            .with_detail(text::choices(name, known().map(Address::as_str)))
    })
    .collect()
}

fn names(targets: &[Target], address: &Address) -> bool {
    targets.iter().any(|target| target.contains(address))
}

fn matching(graph: &Graph, targets: &[Target]) -> Vec<bool> {
    graph.nodes.iter().map(|node| names(targets, node.address())).collect()
}

fn add_dependencies(graph: &Graph, nodes: &mut [bool]) {
    for (index, node) in graph.nodes.iter().enumerate().rev() {
        if nodes[index] {
            node.after.iter().for_each(|dependency| nodes[*dependency] = true);
        }
    }
}

/// Naming every member of a `for_each` is as good as naming the whole.
fn complete_groups(graph: &Graph, nodes: &mut [bool]) {
    for (index, node) in graph.nodes.iter().enumerate() {
        let is_group = matches!(node.kind, NodeKind::Group) && !node.after.is_empty();
        nodes[index] |= is_group && node.after.iter().all(|member| nodes[*member]);
    }
}

fn with_dependants(held: &[Holding], is_seed: impl Fn(&Address) -> bool) -> HashSet<Address> {
    spread(held, is_seed, own_names, needed_names)
}

fn with_dependencies(held: &[Holding], is_seed: impl Fn(&Address) -> bool) -> HashSet<Address> {
    spread(held, is_seed, needed_names, own_names)
}

/// A dependency without a key stands for every instance.
fn own_names((address, _): &Holding) -> Vec<&str> {
    vec![address.as_str(), address.resource()]
}

fn needed_names((_, dependencies): &Holding) -> Vec<&str> {
    dependencies.iter().map(Address::as_str).collect()
}

/// The seeds, and each object that `answers` to a name which one of those taken `calls`.
fn spread(
    held: &[Holding],
    is_seed: impl Fn(&Address) -> bool,
    calls: fn(&Holding) -> Vec<&str>,
    answers: fn(&Holding) -> Vec<&str>,
) -> HashSet<Address> {
    let mut waiting: HashMap<&str, Vec<&Holding>> = HashMap::new();
    for holding in held {
        answers(holding)
            .into_iter()
            .for_each(|name| waiting.entry(name).or_default().push(holding));
    }
    let mut next: Vec<&Holding> = held.iter().filter(|(address, _)| is_seed(address)).collect();
    let mut taken = HashSet::new();
    while let Some(holding) = next.pop() {
        taken.insert(holding.0.clone());
        next.extend(calls(holding).into_iter().filter_map(|name| waiting.remove(name)).flatten());
    }
    taken
}
