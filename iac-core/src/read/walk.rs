//! Takes each declaration through its backend's review, and reads the data sources.

use std::collections::HashMap;
use std::sync::Arc;

use futures_util::{FutureExt, StreamExt, stream};

use super::{Given, Request};
use crate::data::Data;
use crate::plan::{Case, Change, Planner, Query, Verdict, with_stand_ins};
use crate::stack::{Graph, Lookup, Node, NodeKind};
use crate::state::Vault;
use crate::{Address, Result, diff};

/// How many findings are held at once, which bounds their memory.
const MOST_UNDECIDED: usize = 2048;

/// Each data source's arguments and answer, from earlier runs of the stack function.
pub(super) type Answered = HashMap<Address, (Data, Arc<Data>)>;

enum Finding<'a> {
    Resource(Box<Verdict>),
    Lookup(&'a Lookup, Query, Option<Result<Arc<Data>>>),
    Group,
    /// A resource that is only refreshed.
    Observation,
}

pub(super) async fn review_all(
    planner: &mut Planner,
    request: &Request<'_>,
    answered: &mut Answered,
) {
    let graph = planner.graph.clone();
    let waves = planner.waves();
    for wave in waves.iter().flat_map(|wave| wave.chunks(MOST_UNDECIDED)) {
        let (nodes, known, earlier) = (&graph.nodes, &*planner, &*answered);
        let reviews = stream::iter(wave.to_vec()).map(|index| async move {
            (index, review(known, &nodes[index], earlier, request).await)
        });
        let mut findings: Vec<_> =
            reviews.buffer_unordered(request.parallelism).collect().boxed().await;
        findings.sort_by_key(|(index, _)| *index);
        for (index, finding) in findings {
            let node = &graph.nodes[index];
            match finding {
                Finding::Resource(verdict) => {
                    let serial = request.state.serial;
                    let given = request.offline.filter(|_| !graph.awaits_answers);
                    let after = given.and_then(|it| pretended(it, node, &verdict.change, serial));
                    planner.close_case(node, *verdict);
                    after.into_iter().for_each(|after| planner.pretend(node, after));
                }
                Finding::Observation => planner.observe(node),
                Finding::Group => planner.close_group(node),
                Finding::Lookup(lookup, query, answer) => {
                    if let (Some(Ok(answer)), None) = (&answer, request.offline) {
                        answered
                            .insert(node.address().clone(), (query.config.clone(), answer.clone()));
                    }
                    planner.close_query(node, lookup, query, answer);
                }
            }
        }
    }
    if let Some(witness) = &request.options.witness {
        witness.watch(planner);
    }
}

async fn review<'a>(
    planner: &Planner,
    node: &'a Node,
    answered: &Answered,
    request: &Request<'_>,
) -> Finding<'a> {
    let given = request.offline;
    match &node.kind {
        NodeKind::Group => Finding::Group,
        NodeKind::Resource(_) if request.options.refresh_only => Finding::Observation,
        NodeKind::Resource(declared) => Finding::Resource(Box::new(
            decide(planner.open_case(node, declared), &planner.state.vault, given).await,
        )),
        NodeKind::Lookup(lookup) => {
            let query = planner.open_query(node, lookup);
            let earlier =
                answered.get(node.address()).filter(|(config, _)| *config == query.config);
            let answer = match (earlier, planner.links.get(&lookup.provider)) {
                _ if query.deferred => None,
                (Some((_, answer)), _) => Some(Ok(answer.clone())),
                (None, Some(link)) => {
                    Some(lookup.kind.read(link, &query.config).await.map(Arc::new))
                }
                (None, None) => given
                    .and_then(|it| offline_answer(it, &planner.graph, node, lookup, &query.config))
                    .map(|answer| answer.map(Arc::new)),
            };
            Finding::Lookup(lookup, query, answer)
        }
    }
}

async fn decide(mut case: Case<'_>, vault: &Vault, given: Option<&Given>) -> Verdict {
    let kind = case.declared.kind;
    let mut differences = Vec::new();
    if let Some(draft) = case.as_update(vault) {
        let draft = draft.reviewed(kind, case.link).await;
        let mut diff = draft.diff();
        // A backend's second plan is empty, and only made-up values could suggest otherwise.
        if let Some(prior) = &draft.prior
            && given.is_some_and(|given| case.is_among(&given.declarations))
        {
            diff.changes.clear();
            diff.after = prior.object.clone();
        }
        if case.allows_update(&diff) {
            return case.update(draft, diff);
        }
        differences = diff.changes;
    }
    let draft = case.as_creation().reviewed(kind, case.link).await;
    case.create(draft, differences)
}

/// What a test says that a data source answers, or else made-up outputs where those are wanted.
fn offline_answer(
    given: &Given,
    graph: &Graph,
    node: &Node,
    lookup: &Lookup,
    query: &Data,
) -> Option<Result<Data>> {
    given.answer(node.address(), lookup.spec, query).or_else(|| {
        let seed = format!("{} {query:?}", node.address());
        let unanswered = diff::compare(lookup.spec, query, None).after;
        // `known` would turn them into plain data, and the stack would act on that.
        let is_wanted = given.invents_answers && !graph.awaits_answers;
        is_wanted
            .then(|| Ok(with_stand_ins(lookup.spec, &unanswered, &node.handle.wanted(), &seed)))
    })
}

/// How a resource turns out if a test pretends to apply it.
fn pretended(given: &Given, node: &Node, change: &Change, serial: u64) -> Option<Result<Data>> {
    let after = &change.desired.as_ref().filter(|_| given.pretends)?.after;
    let made_up = with_stand_ins(
        change.spec,
        after,
        &node.handle.wanted(),
        &format!("{} {serial}", change.address()),
    );
    Some(given.answer(change.address(), change.spec, &made_up).unwrap_or(Ok(made_up)))
}
