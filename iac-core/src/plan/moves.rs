//! Where each object in state belongs, after `moved` and `forget`.

use std::collections::{HashMap, HashSet};

use crate::address::Target;
use crate::stack::{Graph, Move};
use crate::state::{Object, ObjectId, State};
use crate::{Address, Diagnostic, Key};

pub(crate) struct Placed<'a> {
    pub id: ObjectId,
    pub stored_as: &'a ObjectId,
    pub object: &'a Object,
    pub forgotten: bool,
}

pub(crate) struct Relocation<'a> {
    graph: &'a Graph,
    state: &'a State,
    by_source: HashMap<&'a str, &'a Move>,
    forgotten: HashSet<&'a str>,
}

impl<'a> Relocation<'a> {
    pub(crate) fn new(graph: &'a Graph, state: &'a State, problems: &mut Vec<Diagnostic>) -> Self {
        let mut by_source: HashMap<&str, &Move> = HashMap::new();
        for step in &graph.moves {
            let earlier = by_source.insert(step.from.as_str(), step);
            if earlier.is_some_and(|earlier| earlier.to.as_str() != step.to.as_str()) {
                let problem = format!("{} is moved to two places", step.from.as_str());
                problems.push(Diagnostic::error(problem).with_location(step.caller));
            }
        }
        let forgotten = graph.forgotten.iter().map(Target::as_str).collect();
        let relocation = Self { graph, state, by_source, forgotten };
        if !graph.moves.is_empty() || !graph.forgotten.is_empty() {
            relocation.refuse_declared_sources(problems);
        }
        relocation
    }

    /// The new name of a recorded dependency. One without a key already covers every instance.
    pub(crate) fn dependency(&self, recorded: &Address) -> Address {
        let moved = self.destination(recorded).unwrap_or_else(|| recorded.clone());
        if moved.key().is_some() { self.counted(moved) } else { moved }
    }

    /// Where the object that Terraform has at `address` belongs.
    pub(crate) fn home(&self, address: &Address) -> Option<Address> {
        self.destination(&self.own_spelling(address)).map(|address| self.counted(address))
    }

    /// The new name of a dependency that Terraform recorded for `owner`.
    pub(crate) fn terraform_dependency(&self, owner: &Address, recorded: &Address) -> Address {
        // It records no keys of modules. Inside its own module, `owner` means its own instance.
        let sibling =
            Address::new(owner.module(), false, recorded.type_name(), recorded.name(), None);
        let is_sibling = sibling.without_keys() == recorded.as_str();
        self.dependency(&self.own_spelling(if is_sibling { &sibling } else { recorded }))
    }

    /// `address` under our name for its type, where Terraform's provider has several.
    pub(crate) fn own_spelling(&self, address: &Address) -> Address {
        let type_name = address.type_name();
        if address.is_data() || self.graph.types.contains_key(type_name) {
            return address.clone();
        }
        let mut types = self.graph.types.values().map(|kind| kind.info());
        let own = types.find(|info| info.terraform_aliases.contains(&type_name));
        let own = own.map_or(type_name, |info| info.name);
        Address::new(address.module(), false, own, address.name(), address.key().cloned())
    }

    /// Where `address` ends up. A chain of moves is followed; `None` means that it never ends.
    fn destination(&self, address: &Address) -> Option<Address> {
        let mut address = address.clone();
        for _ in 0..=self.graph.moves.len() {
            match self.step(&address) {
                Some((_, next)) => address = next,
                None => return Some(address),
            }
        }
        None
    }

    pub(crate) fn place(&self, problems: &mut Vec<Diagnostic>) -> Vec<Placed<'a>> {
        let state = self.state;
        let mut sources: HashMap<ObjectId, &ObjectId> = HashMap::new();
        let mut placed = Vec::with_capacity(state.objects.len());
        for (stored_as, object) in &state.objects {
            let Some(address) = self.destination(&stored_as.address) else {
                problems.push(
                    Diagnostic::error("its moves go round in a circle").with_address(stored_as),
                );
                continue;
            };
            let id =
                ObjectId { address: self.counted(address), deposed: stored_as.deposed.clone() };
            if !self.by_source.is_empty()
                && let Some(other) = sources.insert(id.clone(), stored_as)
            {
                let problem = format!("`moved` would put both {other} and {stored_as} at {id}");
                problems.push(
                    Diagnostic::error(problem).with_detail("Destroy or forget one of them first."),
                );
                continue;
            }
            let forgotten = self.is_forgotten(&id.address);
            placed.push(Placed { id, stored_as, object, forgotten });
        }
        placed
    }

    /// As in Terraform, adding `count` to a resource or taking it away keeps the first object.
    fn counted(&self, address: Address) -> Address {
        let twin = match address.key() {
            _ if self.graph.by_address.contains_key(&address) => return address,
            None => address.with_key(Some(Key::Index(0))),
            Some(Key::Index(0)) => address.with_key(None),
            Some(_) => return address,
        };
        let is_free = !self.state.objects.contains_key(&ObjectId::current(twin.clone()));
        let takes_over = is_free && self.graph.by_address.contains_key(&twin);
        if takes_over && !self.is_forgotten(&address) { twin } else { address }
    }

    fn is_forgotten(&self, address: &Address) -> bool {
        !self.forgotten.is_empty()
            && address.prefixes().any(|prefix| self.forgotten.contains(prefix))
    }

    /// The narrowest move that covers `address`, and where it leads.
    fn step(&self, address: &Address) -> Option<(&'a Move, Address)> {
        if self.by_source.is_empty() {
            return None;
        }
        address.prefixes().find_map(|prefix| {
            let step = *self.by_source.get(prefix)?;
            let (rest, to) = (&address.as_str()[prefix.len()..], step.to.as_str());
            // A move to one instance takes only the source without a key, not all its instances.
            let has_other_key = rest.starts_with('[') && to.ends_with(']');
            // A move into a module's own child leaves alone what is there already.
            let has_arrived = to.len() > prefix.len() && step.to.contains(address);
            let applies = !has_other_key && !has_arrived;
            applies.then(|| Some((step, format!("{to}{rest}").parse().ok()?)))?
        })
    }

    fn refuse_declared_sources(&self, problems: &mut Vec<Diagnostic>) {
        for node in self.graph.nodes.iter().filter(|node| node.declared().is_some()) {
            if let Some((step, to)) = self.step(node.address()) {
                let problem =
                    Diagnostic::error(format!("this is moved to {to}, but is still declared"));
                problems.push(node.locate(problem.with_location(step.caller)));
            } else if self.is_forgotten(node.address()) {
                let problem = Diagnostic::error("this is forgotten, but is still declared")
                    .with_detail(
                        "It would be created again. Remove the declaration or the `forget`.",
                    );
                problems.push(node.locate(problem));
            }
        }
    }
}
