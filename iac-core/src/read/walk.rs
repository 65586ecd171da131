//! Takes each declaration through its backend's review, and reads the data sources.

use std::collections::HashMap;
use std::sync::Arc;

use futures_util::{FutureExt, StreamExt, stream};
use serde_json::Value as Json;

use super::Request;
use crate::data::{BlockSpec, Data, from_json};
use crate::plan::{Case, Planner, Query, Verdict};
use crate::stack::{Lookup, Node, NodeKind};
use crate::state::Vault;
use crate::{Address, Error, Result, text};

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
    for wave in planner.waves() {
        let (nodes, known, earlier) = (&graph.nodes, &*planner, &*answered);
        let reviews = stream::iter(wave).map(|index| async move {
            (index, review(known, &nodes[index], earlier, request).await)
        });
        let mut findings: Vec<_> =
            reviews.buffer_unordered(request.parallelism).collect().boxed().await;
        findings.sort_by_key(|(index, _)| *index);
        for (index, finding) in findings {
            let node = &graph.nodes[index];
            match finding {
                Finding::Resource(verdict) => planner.close_case(node, *verdict),
                Finding::Observation => planner.observe(node),
                Finding::Group => planner.close_group(node),
                Finding::Lookup(lookup, query, answer) => {
                    if let Some(Ok(answer)) = &answer {
                        answered
                            .insert(node.address().clone(), (query.config.clone(), answer.clone()));
                    }
                    planner.close_query(node, lookup, query, answer);
                }
            }
        }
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
            decide(planner.open_case(node, declared), &planner.state.vault).await,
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
                (None, None) => (given.and_then(|given| given.get(node.address())))
                    .map(|outputs| given_answer(lookup.spec, &query.config, outputs).map(Arc::new)),
            };
            Finding::Lookup(lookup, query, answer)
        }
    }
}

async fn decide(mut case: Case<'_>, vault: &Vault) -> Verdict {
    let kind = case.declared.kind;
    let mut differences = Vec::new();
    if let Some(draft) = case.as_update(vault) {
        let draft = draft.reviewed(kind, case.link).await;
        let diff = draft.diff();
        if case.allows_update(&diff) {
            return case.update(draft, diff);
        }
        differences = diff.changes;
    }
    let draft = case.as_creation().reviewed(kind, case.link).await;
    case.create(draft, differences)
}

/// The query, with the `outputs` that a test gives laid over it.
fn given_answer(spec: &BlockSpec, query: &Data, outputs: &Json) -> Result<Data> {
    let names = || spec.fields.iter().map(|field| field.name);
    let given = outputs.as_object().ok_or("its answer has to be a JSON object")?;
    if let Some(unknown) = given.keys().find(|key| spec.field(key).is_none()) {
        let error = Error::new(format!("its answer has the unknown field {unknown:?}"));
        return Err(error.with_detail(text::choices(unknown, names())));
    }
    let answer = from_json(spec, outputs)?;
    let fields = names().enumerate().map(|(index, name)| match query.field(index) {
        asked if !given.contains_key(name) && !asked.is_absent() => asked.clone(),
        _ => answer.field(index).clone(),
    });
    Ok(Data::Block(fields.collect()))
}
