//! All the I/O that planning needs: logins, refresh, data sources and the backends' checks.

mod connect;
mod deletions;
mod interrupted;
mod offline;
mod refresh;
mod remote;
mod subject;
mod survey;
mod takeover;
mod walk;

use std::collections::HashMap;
use std::sync::Arc;

pub(crate) use self::connect::undeclared;
pub(crate) use self::offline::Given;
use self::survey::{Extent, Surveyor};
use crate::builtin::Builtin;
use crate::event::Listeners;
use crate::plan::{Plan, PlanOptions, Witness};
use crate::stack::{Answers, Graph, Scope, Surroundings};
use crate::state::State;
use crate::{Diagnostic, Encryption, Error, Location, Result};

/// Each run of the stack function answers at least one more `known`, so only a stack that names
/// its look-ups differently every time gets this far.
const MOST_ROUNDS: usize = 1000;

pub(crate) type Stack = dyn Fn(&Scope) -> Result<()> + Send + Sync;

pub(crate) struct Request<'a> {
    pub stack: &'a (dyn Fn(&Scope) -> Result<()> + Sync),
    pub state: Arc<State>,
    pub workspace: &'a str,
    /// Also tried on other stacks' states.
    pub encryption: Option<&'a Encryption>,
    pub options: &'a PlanOptions,
    /// Set to plan without any platform: nothing is connected, read or checked.
    pub offline: Option<&'a Given>,
    pub accept_new_platform: bool,
    pub parallelism: usize,
    pub listeners: &'a Listeners,
}

pub(crate) async fn plan(request: &Request<'_>) -> Result<Plan> {
    let plan = deletions::checked(unchecked_plan(request).await?, request.parallelism).await?;
    if request.options.skips_policies { Ok(plan) } else { plan.policed() }
}

async fn unchecked_plan(request: &Request<'_>) -> Result<Plan> {
    let options = request.options;
    let surveyor = Surveyor::new(request, options.reach()?);
    let mut reader = Reader { request, surveyor, answered: HashMap::new() };
    let mut answers = Arc::new(Answers::default());
    let mut surroundings = Surroundings {
        workspace: request.workspace.to_owned(),
        is_outline: options.is_outline,
        ..Surroundings::default()
    };
    for _ in 0..MOST_ROUNDS {
        let mut graph = Scope::run(answers.clone(), Arc::new(surroundings.clone()), &|scope| {
            scope.provider(Builtin);
            (request.stack)(scope)
        });
        if remote::read_new(request, &graph, &mut surroundings).await {
            continue;
        }
        let is_past_errors = options.witness.as_ref().is_some_and(Witness::has_problems);
        if options.is_outline || !options.targets.is_empty() || is_past_errors {
            settle_for_part(&mut graph);
        }
        let declaring = std::mem::take(&mut graph.diagnostics);
        let graph = Arc::new(graph);
        if !graph.awaits_answers {
            return reader.conclude(graph, declaring).await;
        }
        let mut problems = Vec::new();
        let mut planner =
            reader.surveyor.survey(graph.clone(), Extent::Answers, &mut problems).await;
        walk::review_all(&mut planner, request, &mut reader.answered).await;
        problems.extend(planner.take_problems());
        if problems.iter().any(Diagnostic::is_error) {
            match &options.witness {
                Some(witness) => witness.keep(problems),
                None => return reader.conclude_failed(graph, problems).await,
            }
        }
        answers = Arc::new(Answers { offline: request.offline.is_some(), ..planner.answers() });
    }
    Err(Error::new(format!(
        "the stack still calls `known` on something new after {MOST_ROUNDS} runs"
    ))
    .with_detail("Declare all look-ups before the first `known`, under names that do not vary."))
}

/// Takes each run of the stack function as far as it can go.
struct Reader<'a> {
    request: &'a Request<'a>,
    surveyor: Surveyor<'a>,
    answered: walk::Answered,
}

impl Reader<'_> {
    async fn conclude(&mut self, graph: Arc<Graph>, declaring: Vec<Diagnostic>) -> Result<Plan> {
        if self.request.options.destroy {
            return self.destroy(graph, declaring).await;
        }
        let is_sound = !declaring.iter().any(Diagnostic::is_error);
        let extent = if is_sound { Extent::Whole } else { Extent::Declared };
        let mut problems = declaring;
        let mut planner = self.surveyor.survey(graph, extent, &mut problems).await;
        walk::review_all(&mut planner, self.request, &mut self.answered).await;
        planner.finish(problems)
    }

    /// Ends a plan whose stack function cannot get past a `known`.
    async fn conclude_failed(
        &mut self,
        graph: Arc<Graph>,
        problems: Vec<Diagnostic>,
    ) -> Result<Plan> {
        if !self.request.options.destroy {
            Error::check(problems.clone())?;
        }
        self.destroy(graph, problems).await
    }

    /// A destroy works from state, and needs only the stack's providers.
    async fn destroy(&mut self, graph: Arc<Graph>, declaring: Vec<Diagnostic>) -> Result<Plan> {
        let mut problems: Vec<Diagnostic> =
            declaring.into_iter().map(Diagnostic::downgraded).collect();
        self.surveyor.survey(graph, Extent::Whole, &mut problems).await.finish(problems)
    }
}

/// Goes on with a stack that ended where it asked for something that this plan cannot know.
fn settle_for_part(graph: &mut Graph) {
    let places: Vec<Location> = graph.unanswerable.iter().map(|caller| (*caller).into()).collect();
    for problem in &mut graph.diagnostics {
        if let Some(place) = places.iter().find(|place| problem.location() == Some(place)) {
            *problem = Diagnostic::warning("what the stack declares from here on is left out")
                .with_detail("It needs a value that is not known yet.")
                .with_location(place.clone());
            graph.is_partial = true;
        }
    }
}
