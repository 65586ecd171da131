//! Finds out which objects one run of the stack function concerns, and how they are now.

use std::collections::HashSet;
use std::sync::Arc;

use super::Request;
use super::connect::Connections;
use super::refresh::Refresher;
use super::takeover::{self, Candidate, Newcomers, Source};
use crate::Diagnostic;
use crate::plan::{Holding, Placed, Planner, Reach, Relocation, Selection, Survey, unmatched};
use crate::stack::{Graph, Node};
use crate::state::ObjectId;

/// How much of state a run looks at.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Extent {
    /// What is declared, so that `Scope::known` can be answered.
    Answers,
    /// What is declared, since the stack has an error.
    Declared,
    Whole,
}

/// What is kept between the runs of the stack function, so that nothing is read twice.
pub(super) struct Surveyor<'a> {
    request: &'a Request<'a>,
    reach: Reach,
    connections: Connections,
    refresher: Refresher,
    newcomers: Newcomers,
}

impl<'a> Surveyor<'a> {
    pub(super) fn new(request: &'a Request<'a>, reach: Reach) -> Self {
        let (connections, refresher, newcomers) = Default::default();
        Self { request, reach, connections, refresher, newcomers }
    }

    /// Connects and refreshes.
    pub(super) async fn survey(
        &mut self,
        graph: Arc<Graph>,
        extent: Extent,
        problems: &mut Vec<Diagnostic>,
    ) -> Planner {
        let (request, options) = (self.request, self.request.options);
        let relocation = Relocation::new(&graph, &request.state, problems);
        let mut placed = relocation.place(problems);
        let mut candidates = match request.offline {
            None => takeover::candidates(request, &graph, &relocation, &placed, problems),
            Some(_) => Vec::new(),
        };
        placed.retain(|one| {
            extent == Extent::Whole || graph.by_address.contains_key(&one.id.address)
        });
        if options.refresh_only {
            placed.retain(|placed| !placed.forgotten);
            problems.extend(unadopted(&candidates));
        }
        // `known` needs their values, but a refresh of state takes nothing over.
        candidates.retain(|_| !options.refresh_only || extent == Extent::Answers);

        let selection = match options.is_narrowed() {
            true => self.select(
                &graph,
                extent,
                &held(&graph, &relocation, &placed, &candidates),
                problems,
            ),
            false => Selection::everything(&graph),
        };
        let (left_out, placed): (Vec<_>, Vec<_>) =
            placed.into_iter().partition(|placed| selection.leaves_out(&placed.id.address));
        problems.extend(left_out.iter().filter_map(left_open));
        candidates.retain(|candidate| !selection.leaves_out(candidate.node.address()));

        let mut existing;
        if let Some(given) = request.offline {
            existing = given.existing(&graph, &placed, problems);
        } else {
            let users: Vec<&Node> = match options.destroy && extent == Extent::Whole {
                true => candidates.iter().map(|candidate| candidate.node).collect(),
                false => {
                    graph.nodes.iter().filter(|it| selection.has_node(it.handle.index())).collect()
                }
            };
            let aliases = takeover::terraform_providers(&request.state, &candidates);
            self.connections.open(&graph, &users, &placed, &aliases, problems).await;
            let refresh =
                self.refresher.refresh(request, &graph, &relocation, &self.connections, &placed);
            let failures;
            (existing, failures) = refresh.await;
            problems.extend(failures);
            let links = &self.connections.links;
            problems.extend(
                self.newcomers.read(request, &graph, links, &candidates, &mut existing).await,
            );
            if extent == Extent::Whole {
                problems.extend(
                    takeover::duplicates(request, &graph, links, &existing, &left_out).await,
                );
            }
        }
        let arriving = candidates.iter().map(|it| ObjectId::current(it.node.address().clone()));
        let expected = placed.into_iter().map(|placed| placed.id).chain(arriving);
        let unread: HashSet<ObjectId> = expected.filter(|id| !existing.contains_key(id)).collect();
        let survey = Survey {
            links: self.connections.links.clone(),
            existing,
            unread,
            selection,
            replaced: self.reach.replaced.clone(),
        };
        Planner::new(graph.clone(), request.state.clone(), options.clone(), survey)
    }

    fn select(
        &self,
        graph: &Graph,
        extent: Extent,
        held: &[Holding],
        problems: &mut Vec<Diagnostic>,
    ) -> Selection {
        if extent == Extent::Answers {
            return Selection::asked_for(graph, held);
        }
        problems.push(
            Diagnostic::warning("this plan covers only a part of the stack")
                .with_detail("Plan again without -target or -exclude to see the rest."),
        );
        problems.extend(unmatched(graph, &self.reach, held));
        match self.request.options.destroy {
            true => Selection::for_destroy(graph, &self.reach, held),
            false => Selection::for_changes(graph, &self.reach, held),
        }
    }
}

/// Each object with what state and the stack say that it depends on.
fn held(
    graph: &Graph,
    relocation: &Relocation<'_>,
    placed: &[Placed<'_>],
    candidates: &[Candidate<'_>],
) -> Vec<Holding> {
    let declared = graph.recorded_dependencies();
    let stored = placed.iter().map(|Placed { id, object, .. }| {
        let recorded = object.notes.dependencies.iter().map(|one| relocation.dependency(one));
        let declared =
            graph.by_address.get(&id.address).into_iter().flat_map(|node| &declared[*node]);
        (id.address.clone(), recorded.chain(declared.cloned()).collect())
    });
    let arriving = candidates.iter().map(|it| (it.node.address().clone(), it.dependencies.clone()));
    stored.chain(arriving).collect()
}

fn left_open(Placed { id, object, .. }: &Placed<'_>) -> Option<Diagnostic> {
    (object.notes.intent.is_some() || object.notes.unfinished).then(|| {
        Diagnostic::warning("an earlier run did not finish its work on this, and it is left out")
            .with_detail("A plan that includes it carries on from there.")
            .with_address(id)
    })
}

fn unadopted(candidates: &[Candidate<'_>]) -> Option<Diagnostic> {
    candidates.iter().any(|it| matches!(it.source, Source::Terraform { .. })).then(|| {
        Diagnostic::warning("-refresh-only leaves Terraform's entries as they are")
            .with_detail("Adopt them with an ordinary apply first.")
    })
}
