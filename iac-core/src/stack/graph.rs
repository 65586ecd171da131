//! What one run of a stack function declared.
//!
//! A reference exists only after its declaration, so the nodes are in dependency order and there
//! can be no cycle.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::sync::Arc;

use indexmap::IndexMap;

use super::options::Caller;
use super::{Options, RemoteState};
use crate::address::Target;
use crate::backend::erased::{AnyProvider, DataKind, ResourceKind};
use crate::data::{BlockSpec, Data};
use crate::schema::{Config, Lazy};
use crate::state::ObjectId;
use crate::value::{Dependencies, Epoch, Handle, Results};
use crate::{Address, Diagnostic};

pub(crate) struct Declared {
    pub kind: &'static dyn ResourceKind,
    pub config: Config,
    pub provider: Arc<str>,
    pub options: Arc<Options>,
}

pub(crate) struct Lookup {
    pub kind: &'static dyn DataKind,
    pub spec: &'static BlockSpec,
    pub config: Config,
    pub provider: Arc<str>,
}

pub(crate) enum NodeKind {
    Resource(Declared),
    Lookup(Lookup),
    /// Stands for all instances of a resource, so that depending on them is one edge.
    Group,
}

pub(crate) struct Node {
    pub handle: Handle,
    pub caller: Caller,
    /// The indexes of the nodes that it depends on.
    pub after: Vec<usize>,
    pub kind: NodeKind,
}

impl Node {
    pub(crate) fn address(&self) -> &Address {
        self.handle.address()
    }

    pub(crate) fn declared(&self) -> Option<&Declared> {
        match &self.kind {
            NodeKind::Resource(declared) => Some(declared),
            _ => None,
        }
    }

    pub(crate) fn provider(&self) -> Option<&Arc<str>> {
        match &self.kind {
            NodeKind::Resource(Declared { provider, .. })
            | NodeKind::Lookup(Lookup { provider, .. }) => Some(provider),
            NodeKind::Group => None,
        }
    }

    /// Points `diagnostic` at this declaration.
    pub(crate) fn locate(&self, diagnostic: Diagnostic) -> Diagnostic {
        diagnostic.with_address(self.address()).with_location(self.caller)
    }
}

pub(crate) struct OutputNode {
    pub value: Lazy,
    pub sensitive: bool,
    pub caller: Caller,
}

pub(crate) struct Move {
    pub from: Target,
    pub to: Target,
    pub caller: Caller,
}

pub(crate) struct Policy {
    pub name: String,
    pub judge: Box<Judge>,
    pub caller: Caller,
}

type Judge = dyn Fn(&crate::Plan) -> Vec<Diagnostic> + Send + Sync;

pub(crate) struct Import {
    pub id: String,
    pub caller: Caller,
}

/// What an earlier run of the stack function led to, for `Scope::known`.
pub(crate) struct Answers {
    pub epoch: Epoch,
    pub by_address: HashMap<Address, Answer>,
    pub offline: bool,
}

pub(crate) struct Answer {
    pub data: Option<Arc<Data>>,
    /// The fields that the stack referred to. A backend may have left other outputs unread.
    pub wanted: Vec<&'static str>,
}

impl Answers {
    /// Whether `node` was read with all that the stack now wants of it.
    pub(super) fn cover(&self, graph: &Graph, node: &Node) -> bool {
        let Some(answer) = self.by_address.get(node.address()) else { return false };
        match node.kind {
            NodeKind::Resource(_) => node.handle.wanted().iter().all(|f| answer.wanted.contains(f)),
            NodeKind::Group => {
                node.after.iter().all(|member| self.cover(graph, &graph.nodes[*member]))
            }
            NodeKind::Lookup(_) => true,
        }
    }
}

impl Default for Answers {
    fn default() -> Self {
        Self { epoch: Epoch::next(), by_address: HashMap::new(), offline: false }
    }
}

impl Results for Answers {
    fn epoch(&self) -> Epoch {
        self.epoch
    }

    fn of(&self, handle: &Handle) -> Option<&Data> {
        self.by_address.get(handle.address())?.data.as_deref()
    }
}

pub(crate) struct Graph {
    run: Epoch,
    pub nodes: Vec<Node>,
    /// Resources and data sources, without groups.
    pub by_address: HashMap<Address, usize>,
    /// The resource, module and provider names that are taken.
    names: HashMap<String, Caller>,
    pub providers: IndexMap<Arc<str>, (Arc<dyn AnyProvider>, Caller)>,
    pub types: HashMap<&'static str, &'static dyn ResourceKind>,
    pub outputs: IndexMap<String, OutputNode>,
    pub moves: Vec<Move>,
    pub forgotten: Vec<Target>,
    pub imports: IndexMap<Address, Import>,
    pub policies: Vec<Policy>,
    /// Providers that are declared, and that a test keeps from connecting.
    pub withheld: Vec<Arc<str>>,
    /// How often `Scope::rolling` was called.
    pub rollouts: usize,
    pub ignore_rules: Vec<Arc<super::options::IgnoreRule>>,
    pub remote_states: Vec<(Address, RemoteState)>,
    pub secrets_in_clear: bool,
    /// Whether `Scope::known` asked about something that has not been read yet.
    pub awaits_answers: bool,
    /// The nodes that `Scope::known` asked about.
    pub asked: Vec<usize>,
    /// Where the stack asked for something that this plan cannot know.
    pub unanswerable: Vec<Caller>,
    /// Whether the stack function ended there, and the plan goes on with what it has.
    pub is_partial: bool,
    pub diagnostics: Vec<Diagnostic>,
}

impl Default for Graph {
    fn default() -> Self {
        Self {
            run: Epoch::next(),
            nodes: Vec::new(),
            by_address: HashMap::new(),
            names: HashMap::new(),
            providers: IndexMap::new(),
            types: HashMap::new(),
            outputs: IndexMap::new(),
            moves: Vec::new(),
            forgotten: Vec::new(),
            imports: IndexMap::new(),
            policies: Vec::new(),
            withheld: Vec::new(),
            rollouts: 0,
            ignore_rules: Vec::new(),
            remote_states: Vec::new(),
            secrets_in_clear: false,
            awaits_answers: false,
            asked: Vec::new(),
            unanswerable: Vec::new(),
            is_partial: false,
            diagnostics: Vec::new(),
        }
    }
}

impl Graph {
    pub(crate) fn node_at(&self, address: &Address) -> Option<&Node> {
        self.nodes.get(*self.by_address.get(address)?)
    }

    /// By node: what state is to record as its dependencies. State holds no data sources, so a
    /// dependency on one becomes one on what it depends on.
    pub(crate) fn recorded_dependencies(&self) -> Vec<Vec<Address>> {
        let mut all: Vec<Vec<Address>> = Vec::with_capacity(self.nodes.len());
        for node in &self.nodes {
            let mut own = Vec::new();
            let stands_for_itself =
                matches!(node.kind, NodeKind::Group) && !node.address().is_data();
            for index in node.after.iter().filter(|_| !stands_for_itself) {
                match self.nodes[*index].address() {
                    address if address.is_data() => own.extend_from_slice(&all[*index]),
                    address => own.push(address.clone()),
                }
            }
            own.sort();
            own.dedup();
            all.push(own);
        }
        all
    }

    /// Whether objects of `kind` have a kept secret, which the stack allows in clear.
    pub(crate) fn keeps_in_clear(&self, kind: &dyn ResourceKind) -> bool {
        self.secrets_in_clear && kind.info().spec.kept_fields().next().is_some()
    }

    /// Points `diagnostic` at an object, and at its declaration if it has one.
    pub(crate) fn locate(&self, id: &ObjectId, diagnostic: Diagnostic) -> Diagnostic {
        let node = self.node_at(&id.address);
        node.into_iter().fold(diagnostic.with_address(id), |found, node| node.locate(found))
    }

    pub(super) fn report(&mut self, diagnostic: Diagnostic, caller: Caller) {
        self.diagnostics.push(diagnostic.with_location(caller));
    }

    /// Takes `name`, or reports where it was taken before.
    pub(super) fn reserve(&mut self, name: &str, caller: Caller) -> bool {
        match self.names.entry(name.to_owned()) {
            Entry::Vacant(free) => {
                free.insert(caller);
                true
            }
            Entry::Occupied(taken) => {
                let first = crate::Location::from(*taken.get());
                let problem = Diagnostic::error(format!("{name} is declared twice"));
                self.report(problem.with_detail(format!("The first is at {first}.")), caller);
                false
            }
        }
    }

    /// The indexes of `dependencies`, which have to come from this run.
    pub(super) fn indexes(&mut self, dependencies: &Dependencies, caller: Caller) -> Vec<usize> {
        let (own, stale): (Vec<&Handle>, Vec<&Handle>) =
            dependencies.handles().iter().partition(|handle| handle.run() == self.run);
        for handle in stale {
            let problem = format!("the reference to {} comes from another run", handle.address());
            let remedy = "A stack function runs many times, so keep no reference outside it.";
            self.report(Diagnostic::error(problem).with_detail(remedy), caller);
        }
        own.into_iter().map(Handle::index).collect()
    }

    pub(super) fn add(
        &mut self,
        address: Address,
        kind: NodeKind,
        after: &Dependencies,
        caller: Caller,
    ) -> Handle {
        let index = self.nodes.len();
        if !matches!(kind, NodeKind::Group) {
            self.by_address.entry(address.clone()).or_insert(index);
        }
        let handle = Handle::new(self.run, index, address);
        let after = self.indexes(after, caller);
        self.nodes.push(Node { handle: handle.clone(), caller, after, kind });
        handle
    }
}
