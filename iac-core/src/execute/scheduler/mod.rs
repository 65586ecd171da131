//! Starts each step once those before it have succeeded.

mod begin;
mod bookkeeping;
mod commit;
mod conclude;
mod policing;

use std::collections::{HashMap, HashSet, VecDeque};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use futures_util::FutureExt;
use tokio::sync::Semaphore;
use tokio::sync::mpsc::{UnboundedReceiver, unbounded_channel};
use tokio::task::JoinSet;
use tokio::time::Instant;

use self::commit::Staging;
use self::policing::Policing;
use super::Settings;
use super::order::{Order, Step};
use super::queue::{LimitKey, Queue, Start};
use super::recorder::Recorder;
use super::task::Task;
use super::worker::{Handle, Launch, Message, Shared};
use crate::backend::erased::Links;
use crate::backend::{Operation, Ticket};
use crate::event::Interrupt;
use crate::plan::{Action, Change, Claims, Identity, Outcomes, Plan};
use crate::stack::Graph;
use crate::state::{ObjectId, Vault};
use crate::{Diagnostic, Event, Summary};

const MOST_SKIPPED_LISTED: usize = 10;

pub(super) struct Scheduler {
    graph: Arc<Graph>,
    changes: Arc<Vec<Change>>,
    links: Links,
    is_destroy: bool,
    untouched_outputs: HashSet<String>,
    /// The instances that leave Terraform's entries.
    released: HashSet<ObjectId>,
    warned: HashSet<Diagnostic>,
    vault: Vault,
    outcomes: Outcomes,
    claims: Claims,
    order: Order,

    /// By step: how many it still waits for. A step behind a failure never reaches 0.
    awaited: Vec<usize>,
    succeeded: Vec<bool>,
    failed: Vec<bool>,
    ready: VecDeque<usize>,
    queue: Queue,
    tasks: HashMap<usize, Box<Task>>,
    /// Running launches that hold limits, each with the number of operations that need them.
    limited: HashMap<usize, (Vec<LimitKey>, usize)>,
    /// Where `create_before_destroy` has put old objects, by change.
    deposed: HashMap<usize, ObjectId>,
    /// The identities that finished operations have given up.
    freed: HashSet<Identity>,
    staging: Staging,
    policing: Option<Policing>,

    shared: Arc<Shared>,
    inbox: UnboundedReceiver<Message>,
    workers: JoinSet<()>,
    /// Bounds the reviews, look-ups and recoveries that run beside the operations.
    side_slots: Arc<Semaphore>,
    launches: usize,
    in_background: usize,
    in_review: usize,
    interrupt: Interrupt,

    summary: Summary,
    problems: Vec<Diagnostic>,
}

impl Scheduler {
    pub(super) fn new(
        plan: Plan,
        order: Order,
        recorder: Arc<Recorder>,
        settings: &Settings<'_>,
    ) -> Self {
        let mut awaited = vec![0; order.steps.len()];
        order.followers.iter().flatten().for_each(|follower| awaited[*follower] += 1);
        let (messages, inbox) = unbounded_channel();
        Self {
            policing: Policing::of(&plan),
            released: plan.released(),
            untouched_outputs: plan.untouched_outputs,
            graph: plan.graph,
            changes: plan.resources.into(),
            links: plan.links,
            is_destroy: plan.is_destroy,
            warned: plan.warnings.into_iter().collect(),
            vault: plan.state.vault.clone(),
            outcomes: plan.outcomes.renewed(),
            claims: plan.claims,
            ready: (0..awaited.len()).filter(|step| awaited[*step] == 0).collect(),
            succeeded: vec![false; awaited.len()],
            failed: vec![false; awaited.len()],
            awaited,
            order,
            queue: Queue::new(settings.parallelism),
            tasks: HashMap::new(),
            limited: HashMap::new(),
            deposed: HashMap::new(),
            freed: HashSet::new(),
            staging: Staging::default(),
            shared: Arc::new(Shared { recorder, listeners: settings.listeners.clone(), messages }),
            inbox,
            workers: JoinSet::new(),
            side_slots: Arc::new(Semaphore::new(settings.parallelism.min(Semaphore::MAX_PERMITS))),
            launches: 0,
            in_background: 0,
            in_review: 0,
            interrupt: settings.interrupt.clone(),
            summary: Summary::default(),
            problems: Vec::new(),
        }
    }

    pub(super) async fn run(mut self) -> (Summary, Vec<Diagnostic>) {
        if let Err(error) = self.record_observations() {
            return (self.summary, error.into_diagnostics());
        }
        let operations =
            self.order.steps.iter().filter(|step| self.operation_of(**step).is_some()).count();
        self.shared.listeners.tell(&Event::Applying { operations });
        self.report_takeovers();
        loop {
            self.start_what_can();
            if self.in_background == 0 && !self.commit_staged() {
                break;
            }
            let Some(message) = self.inbox.recv().await else { break };
            self.handle(message);
            while let Ok(message) = self.inbox.try_recv() {
                self.handle(message);
            }
            self.police();
            while self.workers.try_join_next().is_some() {}
        }
        self.record_outputs();
        self.report_skipped();
        (self.summary, self.problems)
    }

    fn is_stopping(&self) -> bool {
        self.interrupt.is_raised() || self.shared.recorder.failure().is_some()
    }

    fn start_what_can(&mut self) {
        while !self.is_stopping() {
            if let Some(step) = self.ready.pop_front() {
                if let Err(error) = self.begin(step) {
                    self.fail(step, error);
                }
            } else if let Some(start) = self.queue.pop(self.in_review > 0) {
                self.launch(start);
            } else {
                return;
            }
        }
    }

    fn launch(&mut self, Start { steps, limits }: Start) {
        self.launches += 1;
        let mut launch: Option<Launch> = None;
        for step in steps {
            if self.order.rollouts.bars(step) {
                self.tasks.remove(&step);
            }
            let Some(task) = self.tasks.get_mut(&step) else { continue };
            task.started = Instant::now();
            task.previous =
                self.shared.recorder.with_state(|state| state.objects.get(&task.id).cloned());
            match task.opening(&self.vault) {
                Ok(records) => self.shared.recorder.record(records),
                Err(error) => {
                    self.fail(step, error);
                    continue;
                }
            }
            self.shared
                .listeners
                .tell(&Event::Started { address: task.id.address.clone(), verb: task.verb() });
            let launch = launch.get_or_insert_with(|| Launch {
                shared: self.shared.clone(),
                number: self.launches,
                kind: task.kind,
                link: task.link.clone(),
                timeout: task.timeout,
                jobs: Vec::new(),
            });
            launch.timeout = launch.timeout.max(task.timeout);
            launch.jobs.push((task.work.clone(), operation(task, step, launch)));
        }
        let holders = launch.as_ref().map_or(0, |launch| launch.jobs.len());
        self.limited.insert(self.launches, (limits, holders));
        self.in_background += 1;
        match launch {
            // These rarely wait, and handing one to another thread costs more than running it.
            Some(launch) if launch.kind.info().state_only => {
                let mut run = Box::pin(launch.run());
                if run.as_mut().now_or_never().is_none() {
                    self.workers.spawn(run);
                }
            }
            Some(launch) => drop(self.workers.spawn(launch.run())),
            None => self.shared.send(Message::Ended { launch: self.launches }),
        }
    }

    /// Runs `work` beside the operations. Its message has to lower `in_background` again.
    fn spawn(&mut self, work: impl Future<Output = Message> + Send + 'static) {
        let (shared, slots) = (self.shared.clone(), self.side_slots.clone());
        self.in_background += 1;
        self.workers.spawn(async move {
            let _slot = slots.acquire().await;
            shared.send(work.await);
        });
    }

    /// Tells `followers` that one of the steps which they wait for is over.
    fn release(&mut self, followers: Vec<usize>) {
        for follower in followers {
            self.awaited[follower] -= 1;
            if self.awaited[follower] == 0 {
                self.ready.push_back(follower);
            }
        }
    }

    fn succeed(&mut self, step: usize) {
        self.succeeded[step] = true;
        let followers = std::mem::take(&mut self.order.followers[step]);
        self.release(followers);
    }

    /// The change whose object `step` creates, updates or deletes.
    fn operation_of(&self, step: Step) -> Option<&Change> {
        match step {
            Step::Declare { change, .. } => Some(&self.changes[change?])
                .filter(|c| c.action.creates() || c.action == Action::Update),
            Step::Remove { change } => {
                Some(&self.changes[change]).filter(|change| change.action.deletes())
            }
            Step::Barrier => None,
        }
    }

    fn report_skipped(&mut self) {
        let undone = (0..self.order.steps.len())
            .filter(|step| !self.succeeded[*step] && !self.failed[*step]);
        let undone = undone.filter_map(|step| self.operation_of(self.order.steps[step]));
        let mut names: Vec<&str> = undone.map(|change| change.address().as_str()).collect();
        names.sort_unstable();
        names.dedup();
        let is_cut_short = self.interrupt.is_raised() && self.succeeded.contains(&false);
        if names.is_empty() && !is_cut_short {
            return;
        }
        let mut problem = match names.len() {
            _ if is_cut_short => Diagnostic::error("the apply was interrupted"),
            1 => Diagnostic::warning("1 change was not made, because of the errors above"),
            count => Diagnostic::warning(format!(
                "{count} changes were not made, because of the errors above"
            )),
        };
        problem = names
            .iter()
            .take(MOST_SKIPPED_LISTED)
            .fold(problem, |p, name| p.with_detail(format!("not made: {name}")));
        if names.len() > MOST_SKIPPED_LISTED {
            problem =
                problem.with_detail(format!("and {} more", names.len() - MOST_SKIPPED_LISTED));
        }
        self.problems.push(problem);
    }
}

fn operation(task: &Task, step: usize, launch: &Launch) -> Operation {
    let ticket = Ticket {
        reading: task.reading.clone(),
        token: task.token.clone(),
        changes: task.changes.clone(),
        managed: task.notes.managed.clone(),
        timeout: task.timeout,
        resumes: task.previous.as_ref().is_some_and(|previous| previous.notes.unfinished)
            && task.depose_to.is_none(),
    };
    let handle = Handle {
        shared: launch.shared.clone(),
        step,
        launch: launch.number,
        id: task.id.clone(),
        secrets: [task.target().secrets(), task.origin().secrets()].concat(),
        checkpointed: AtomicBool::new(false),
        released: AtomicBool::new(false),
        finished: AtomicBool::new(false),
    };
    Operation { ticket, supervisor: Arc::new(handle) }
}
