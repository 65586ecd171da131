//! The steps of an apply, and which waits for which.

mod rolling;

use std::collections::HashMap;

use petgraph::algo::kosaraju_scc;
use petgraph::graph::{DiGraph, NodeIndex};

pub(super) use self::rolling::Rollouts;
use crate::plan::{Action, Change, Identity, Plan};
use crate::{Address, Error, Result};

#[derive(Clone, Copy, Debug)]
pub(super) enum Step {
    /// Brings a node of the graph about.
    Declare { node: usize, change: Option<usize> },
    /// Deletes the existing object of a change, if there is one to delete.
    Remove { change: usize },
    /// Only waits, so that many before many takes few edges.
    Barrier,
}

/// How much an edge matters. Where edges form a cycle, the weakest in it give way.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Strength {
    /// Destroy an object only once what its replacement needs is there.
    Caution,
    /// Update a dependant before deleting what it used to refer to.
    Release,
    /// Delete a dependant first. Dependencies in state may come from different applies.
    Recorded,
    Required,
}

pub(super) struct Order {
    pub steps: Vec<Step>,
    /// By step: those that wait for it.
    pub followers: Vec<Vec<usize>>,
    /// By node: what state is to record as its dependencies.
    pub dependencies: Vec<Vec<Address>>,
    pub rollouts: Rollouts,
}

/// Removals of one address or resource, by whether they make room for a replacement.
type Removals<'a> = HashMap<(&'a str, bool), Vec<usize>>;

struct Builder<'a> {
    plan: &'a Plan,
    steps: Vec<Step>,
    edges: Vec<(usize, usize, Strength)>,
    /// By change.
    removal_of: Vec<Option<usize>>,
    dependencies: Vec<Vec<Address>>,
}

pub(super) fn order(plan: &Plan) -> Result<Order> {
    let nodes = if plan.is_destroy { 0 } else { plan.graph.nodes.len() };
    let mut builder = Builder {
        plan,
        steps: (0..nodes).map(|node| Step::Declare { node, change: None }).collect(),
        edges: Vec::new(),
        removal_of: vec![None; plan.resources.len()],
        dependencies: plan.graph.recorded_dependencies(),
    };
    for (index, node) in plan.graph.nodes.iter().enumerate().take(nodes) {
        builder.edges.extend(node.after.iter().map(|first| (*first, index, Strength::Required)));
    }
    for (index, change) in plan.resources.iter().enumerate() {
        builder.add_change(index, change);
    }
    builder.order_by_recorded_dependencies();
    builder.order_by_identity();
    builder.order_by_unknown_identity();
    builder.break_cycles()?;
    let rollouts = builder.order_by_rollouts()?;
    let mut followers = vec![Vec::new(); builder.steps.len()];
    builder.edges.iter().for_each(|(first, then, _)| followers[*first].push(*then));
    Ok(Order { steps: builder.steps, followers, dependencies: builder.dependencies, rollouts })
}

impl<'a> Builder<'a> {
    fn push(&mut self, step: Step) -> usize {
        self.steps.push(step);
        self.steps.len() - 1
    }

    fn add_change(&mut self, index: usize, change: &Change) {
        let node = change.desired.as_ref().map(|desired| desired.node);
        if let Some(node) = node {
            self.steps[node] = Step::Declare { node, change: Some(index) };
        }
        if node.is_some() && !change.action.replaces() {
            return;
        }
        let removal = self.push(Step::Remove { change: index });
        self.removal_of[index] = Some(removal);
        match node {
            Some(node) if change.action == Action::Replace => {
                self.edges.push((removal, node, Strength::Required));
                let needed = &self.plan.graph.nodes[node].after;
                self.edges.extend(needed.iter().map(|first| (*first, removal, Strength::Caution)));
            }
            Some(node) => self.edges.push((node, removal, Strength::Required)),
            None if self.plan.is_destroy => {}
            None => {
                let successor = self.plan.graph.by_address.get(change.address());
                self.edges.extend(successor.map(|node| (*node, removal, Strength::Release)));
            }
        }
    }

    fn removals(&self) -> Removals<'a> {
        let mut removals = Removals::new();
        for (change, removal) in self.plan.resources.iter().zip(&self.removal_of) {
            let (Some(removal), address) = (removal, change.address()) else { continue };
            let makes_room = change.action == Action::Replace;
            for name in
                address.key().map(|_| address.resource()).into_iter().chain([address.as_str()])
            {
                removals.entry((name, makes_room)).or_default().push(*removal);
            }
        }
        removals
    }

    fn order_by_recorded_dependencies(&mut self) {
        let removals = self.removals();
        let mut barriers = HashMap::new();
        for (index, change) in self.plan.resources.iter().enumerate() {
            let recorded = change.existing.iter().flat_map(|existing| &existing.notes.dependencies);
            for (dependency, makes_room) in
                recorded.flat_map(|address| [(address, false), (address, true)])
            {
                let key = (dependency.as_str(), makes_room);
                let Some(targets) = removals.get(&key) else { continue };
                let barrier = *barriers.entry(key).or_insert_with(|| {
                    let barrier = self.push(Step::Barrier);
                    self.edges.extend(
                        targets.iter().map(|target| (barrier, *target, Strength::Required)),
                    );
                    barrier
                });
                self.edges
                    .extend(self.removal_of[index].map(|own| (own, barrier, Strength::Recorded)));
                if let Some(desired) = change.desired.as_ref().filter(|_| !change.action.replaces())
                    && !(makes_room
                        && self.dependencies[desired.node].binary_search(dependency).is_ok())
                {
                    self.edges.push((desired.node, barrier, Strength::Release));
                }
            }
        }
    }

    fn order_by_identity(&mut self) {
        let node = |change: &Change| Some(change.desired.as_ref()?.node);
        let freed: HashMap<Identity, usize> = (self.plan.resources.iter().zip(&self.removal_of))
            .filter_map(|(change, removal)| change.freed_identity().zip(removal.or(node(change))))
            .collect();
        self.edges.extend(self.plan.resources.iter().filter_map(|change| {
            Some((*freed.get(change.taken_identity()?)?, node(change)?, Strength::Required))
        }));
    }

    /// An identity that is not known yet may turn out to be that of an object which is deleted.
    fn order_by_unknown_identity(&mut self) {
        let mut barriers = HashMap::new();
        for change in self.plan.resources.iter().filter(|change| change.action.creates()) {
            let Some(desired) = &change.desired else { continue };
            if desired.config.has_unknown_identity(change.spec) {
                let barrier = barriers.entry(change.address().type_name());
                let barrier = *barrier.or_insert_with(|| self.push(Step::Barrier));
                self.edges.push((barrier, desired.node, Strength::Caution));
            }
        }
        for (change, removal) in self.plan.resources.iter().zip(&self.removal_of) {
            if let Some((removal, barrier)) =
                removal.zip(barriers.get(change.address().type_name()))
                && change.action == Action::Delete
            {
                self.edges.push((removal, *barrier, Strength::Required));
            }
        }
    }

    fn break_cycles(&mut self) -> Result<()> {
        for weakest in [Strength::Caution, Strength::Release] {
            if !self.drop_from_cycles(weakest, |_| true) {
                return Ok(());
            }
        }
        // In a cycle through a creation, giving way would break `create_before_destroy`.
        self.drop_from_cycles(Strength::Recorded, |step| !matches!(step, Step::Declare { .. }));
        self.cycles(|_| true).first().map_or(Ok(()), |cycle| Err(self.cycle_error(cycle)))
    }

    /// Drops edges up to `weakest` from the cycles of `chosen` steps, and says if there were any.
    fn drop_from_cycles(&mut self, weakest: Strength, chosen: fn(Step) -> bool) -> bool {
        let cycles = self.cycles(chosen);
        let mut cycle_of = vec![None; self.steps.len()];
        for (number, members) in cycles.iter().enumerate() {
            members.iter().for_each(|step| cycle_of[step.index()] = Some(number));
        }
        self.edges.retain(|(a, b, strength)| {
            *strength > weakest || cycle_of[*a].is_none() || cycle_of[*a] != cycle_of[*b]
        });
        !cycles.is_empty()
    }

    /// Each group of `chosen` steps that all wait for each other.
    fn cycles(&self, chosen: fn(Step) -> bool) -> Vec<Vec<NodeIndex>> {
        let mut graph = DiGraph::<(), ()>::with_capacity(self.steps.len(), self.edges.len());
        self.steps.iter().for_each(|_| _ = graph.add_node(()));
        let edges =
            self.edges.iter().filter(|(a, b, _)| chosen(self.steps[*a]) && chosen(self.steps[*b]));
        graph.extend_with_edges(edges.map(|(a, b, _)| (NodeIndex::new(*a), NodeIndex::new(*b))));
        kosaraju_scc(&graph).into_iter().filter(|members| members.len() > 1).collect()
    }

    fn names_in(&self, cycle: &[NodeIndex]) -> String {
        let mut names: Vec<&str> = (cycle.iter())
            .filter_map(|step| match self.steps[step.index()] {
                Step::Declare { node, .. } => Some(self.plan.graph.nodes[node].address().as_str()),
                Step::Remove { change } => Some(self.plan.resources[change].address().as_str()),
                Step::Barrier => None,
            })
            .collect();
        names.sort_unstable();
        names.dedup();
        names.join(", ")
    }

    fn cycle_error(&self, cycle: &[NodeIndex]) -> Error {
        Error::new(format!("these changes would each have to come first: {}", self.names_in(cycle)))
            .with_detail("One needs a name or an id that another has to keep until it is done.")
            .with_detail("Make them in two applies, or without `create_before_destroy`.")
    }
}
