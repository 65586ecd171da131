//! Which declarations have an object that is not ours yet.

use std::collections::HashMap;

use crate::plan::{Placed, Relocation};
use crate::read::Request;
use crate::stack::{Caller, Declared, Graph, Node};
use crate::state::{Foreign, ForeignObject, ObjectId};
use crate::{Address, Diagnostic};

pub(in crate::read) enum Source<'a> {
    Import { id: String, caller: Option<Caller> },
    Terraform { object: ForeignObject<'a> },
}

pub(in crate::read) struct Candidate<'a> {
    pub node: &'a Node,
    pub declared: &'a Declared,
    pub source: Source<'a>,
    /// The declared ones, and those that Terraform recorded.
    pub dependencies: Vec<Address>,
}

/// Terraform's objects at declared addresses, and then the imports that are still to be done.
pub(in crate::read) fn candidates<'a>(
    request: &'a Request<'_>,
    graph: &'a Graph,
    relocation: &Relocation<'_>,
    placed: &[Placed<'_>],
    problems: &mut Vec<Diagnostic>,
) -> Vec<Candidate<'a>> {
    let (state, options) = (&request.state, request.options);
    if state.foreign.is_empty() && graph.imports.is_empty() && options.import.is_none() {
        return Vec::new();
    }
    let current = placed.iter().filter(|placed| placed.id.deposed.is_none());
    let mut holders: HashMap<Address, ObjectId> =
        current.map(|placed| (placed.id.address.clone(), placed.stored_as.clone())).collect();
    let mut sources = Vec::new();
    for (entry, object) in
        state.foreign.iter().flat_map(|e| e.objects().into_iter().map(move |o| (e, o)))
    {
        let Some(node) = declaration_of(graph, relocation, &object.id.address) else { continue };
        let source = node.declared().and_then(|declared| declared.kind.info().terraform_source);
        let problem = if !source.is_some_and(|source| entry.is_from(source)) {
            unadoptable(&object.id, entry, options.destroy)
        } else if object.id.deposed.is_some() {
            Diagnostic::warning(format!("Terraform did not get to destroy {}", object.id))
                .with_detail("It is left as it is. Destroy it with Terraform first, or by hand.")
        } else if let Some(other) = holders.insert(node.address().clone(), object.id.clone()) {
            Diagnostic::error(format!("both {other} and Terraform's {} belong here", object.id))
                .with_detail("Move one of them elsewhere, or drop it with `state rm`.")
        } else {
            sources.push((node, Source::Terraform { object }));
            continue;
        };
        problems.push(node.locate(problem));
    }

    let asked = options.import.iter().map(|(address, id)| (address, id, None));
    let declared = graph.imports.iter().map(|(address, it)| (address, &it.id, Some(it.caller)));
    for (address, id, caller) in asked.chain(declared).filter(|_| !options.destroy) {
        if let Some(node) = graph.node_at(address).filter(|_| !holders.contains_key(address)) {
            holders.insert(address.clone(), ObjectId::current(address.clone()));
            sources.push((node, Source::Import { id: id.clone(), caller }));
        }
    }

    let needs = if sources.is_empty() { Vec::new() } else { graph.recorded_dependencies() };
    let candidates = sources.into_iter().filter_map(|(node, source)| {
        let mut dependencies = needs.get(node.handle.index())?.clone();
        if let Source::Terraform { object } = &source {
            let recorded = object.dependencies.iter().filter(|address| !address.is_data());
            dependencies.extend(
                recorded
                    .map(|address| relocation.terraform_dependency(&object.id.address, address)),
            );
        }
        dependencies.sort();
        dependencies.dedup();
        Some(Candidate { node, declared: node.declared()?, source, dependencies })
    });
    candidates.collect()
}

fn declaration_of<'a>(
    graph: &'a Graph,
    relocation: &Relocation<'_>,
    stored: &Address,
) -> Option<&'a Node> {
    let address = relocation.home(stored)?;
    graph.node_at(&address).filter(|node| node.declared().is_some())
}

fn unadoptable(id: &ObjectId, entry: &Foreign, is_destroy: bool) -> Diagnostic {
    let problem =
        Diagnostic::error(format!("state holds {id} for another tool, under {}", entry.provider))
            .with_detail(
                "That provider's entries cannot be adopted, and are left as they are. Declare this \
                 under another name, or drop the entry with `state rm` and import the object.",
            );
    if is_destroy { problem.downgraded() } else { problem }
}
