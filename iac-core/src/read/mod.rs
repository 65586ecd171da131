//! All the I/O that planning needs: logins, refresh, data sources and the backends' checks.

mod connect;
mod deletions;
mod interrupted;
mod refresh;
mod remote;
mod walk;

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use self::connect::Connections;
use self::refresh::Refresher;
use crate::builtin::Builtin;
use crate::event::Listeners;
use crate::plan::{Plan, Planner, Relocation};
use crate::stack::{Answers, Graph, Scope, Surroundings};
use crate::state::State;
use crate::{Address, Diagnostic, Encryption, Error, Result};

/// Each run of the stack function answers at least one more `known`, so only a stack that names
/// its look-ups differently every time gets this far.
const MOST_ROUNDS: usize = 1000;

pub(crate) type Stack = dyn Fn(&Scope) -> Result<()> + Send + Sync;

/// The outputs of data sources, as a test gives them.
pub(crate) type GivenAnswers = HashMap<Address, serde_json::Value>;

pub(crate) struct Request<'a> {
    pub stack: &'a (dyn Fn(&Scope) -> Result<()> + Sync),
    pub state: Arc<State>,
    pub workspace: &'a str,
    /// Also tried on other stacks' states.
    pub encryption: Option<&'a Encryption>,
    pub is_destroy: bool,
    /// Set to plan without any platform: nothing is connected, read or checked.
    pub offline: Option<&'a GivenAnswers>,
    pub accept_new_platform: bool,
    pub parallelism: usize,
    pub listeners: &'a Listeners,
}

pub(crate) async fn plan(request: &Request<'_>) -> Result<Plan> {
    deletions::checked(unchecked_plan(request).await?, request.parallelism).await
}

async fn unchecked_plan(request: &Request<'_>) -> Result<Plan> {
    let mut reader = Reader {
        request,
        connections: Connections::default(),
        refresher: Refresher::default(),
        answered: HashMap::new(),
    };
    let mut answers = Arc::new(Answers::default());
    let mut surroundings =
        Surroundings { workspace: request.workspace.to_owned(), ..Surroundings::default() };
    for _ in 0..MOST_ROUNDS {
        let mut graph = Scope::run(answers.clone(), Arc::new(surroundings.clone()), &|scope| {
            scope.provider(Builtin);
            (request.stack)(scope)
        });
        if remote::read_new(request, &graph, &mut surroundings).await {
            continue;
        }
        let declaring = std::mem::take(&mut graph.diagnostics);
        let graph = Arc::new(graph);
        if !graph.awaits_answers {
            return reader.conclude(graph, declaring).await;
        }
        let mut problems = Vec::new();
        let mut planner = reader.prepare(graph.clone(), false, &mut problems).await;
        walk::review_all(&mut planner, request, &mut reader.answered).await;
        problems.extend(planner.take_problems());
        if problems.iter().any(Diagnostic::is_error) {
            return reader.conclude_failed(graph, problems).await;
        }
        answers = Arc::new(Answers { offline: request.offline.is_some(), ..planner.answers() });
    }
    Err(Error::new(format!(
        "the stack still calls `known` on something new after {MOST_ROUNDS} runs"
    ))
    .with_detail("Declare all look-ups before the first `known`, under names that do not vary."))
}

/// What is kept between the runs of the stack function, so that nothing is read twice.
struct Reader<'a> {
    request: &'a Request<'a>,
    connections: Connections,
    refresher: Refresher,
    answered: walk::Answered,
}

impl Reader<'_> {
    /// Connects and refreshes: everything in state if `whole`, or else only what is declared.
    async fn prepare(
        &mut self,
        graph: Arc<Graph>,
        whole: bool,
        problems: &mut Vec<Diagnostic>,
    ) -> Planner {
        let request = self.request;
        let relocation = Relocation::new(&graph, &request.state, problems);
        let mut placed = relocation.place(problems);
        placed.retain(|placed| whole || graph.by_address.contains_key(&placed.id.address));
        let mut existing = BTreeMap::new();
        if request.offline.is_none() {
            let for_declarations = !(request.is_destroy && whole);
            self.connections.open(&graph, &placed, for_declarations, problems).await;
            let refresh =
                self.refresher.refresh(request, &graph, &relocation, &self.connections, &placed);
            let failures;
            (existing, failures) = refresh.await;
            problems.extend(failures);
        }
        let unread = placed.into_iter().map(|placed| placed.id);
        let unread = unread.filter(|id| !existing.contains_key(id)).collect();
        let links = self.connections.links.clone();
        Planner::new(graph.clone(), request.state.clone(), links, existing, unread)
    }

    async fn conclude(&mut self, graph: Arc<Graph>, declaring: Vec<Diagnostic>) -> Result<Plan> {
        if self.request.is_destroy {
            return self.destroy(graph, declaring).await;
        }
        let whole = !declaring.iter().any(Diagnostic::is_error);
        let mut problems = declaring;
        let mut planner = self.prepare(graph, whole, &mut problems).await;
        walk::review_all(&mut planner, self.request, &mut self.answered).await;
        planner.finish(false, problems)
    }

    /// Ends a plan whose stack function cannot get past a `known`.
    async fn conclude_failed(
        &mut self,
        graph: Arc<Graph>,
        problems: Vec<Diagnostic>,
    ) -> Result<Plan> {
        if !self.request.is_destroy {
            Error::check(problems.clone())?;
        }
        self.destroy(graph, problems).await
    }

    /// A destroy works from state, and needs only the stack's providers.
    async fn destroy(&mut self, graph: Arc<Graph>, declaring: Vec<Diagnostic>) -> Result<Plan> {
        let mut problems: Vec<Diagnostic> =
            declaring.into_iter().map(Diagnostic::downgraded).collect();
        self.prepare(graph, true, &mut problems).await.finish(true, problems)
    }
}
