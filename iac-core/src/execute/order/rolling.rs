//! Limits on how many resources restart or are replaced at once.
//!
//! A limit of N is N chains of edges, and not a count that is kept while running. A member that
//! holds its place may wait for any other step, and only edges show a deadlock before it happens.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::{Builder, Step, Strength};
use crate::plan::{Action, Reason};
use crate::stack::Rollout;
use crate::{Diagnostic, Result};

/// Which steps a failure keeps from starting. The numbers are those of [`Rollout`]s.
#[derive(Default)]
pub(in crate::execute) struct Rollouts {
    /// By step: the rollouts that its failure halts.
    members: HashMap<usize, Vec<usize>>,
    /// By step: the rollouts in which it takes a place.
    entrances: HashMap<usize, Vec<usize>>,
    halted: HashSet<usize>,
}

impl Rollouts {
    pub(in crate::execute) fn halt(&mut self, failed: usize) {
        self.halted.extend(self.members.get(&failed).into_iter().flatten());
    }

    pub(in crate::execute) fn bars(&self, step: usize) -> bool {
        self.entrances.get(&step).is_some_and(|own| own.iter().any(|it| self.halted.contains(it)))
    }
}

/// The steps between which a member holds a place.
#[derive(Clone, Copy)]
struct Span {
    first: usize,
    last: usize,
}

#[derive(Default)]
struct Members<'a> {
    disrupted: Vec<Span>,
    types: HashSet<&'a str>,
    /// Deletions of objects whose replacement is created first.
    retired: Vec<Span>,
    /// Members that an earlier failure may have left missing, half made or off, with their types.
    absent: Vec<(usize, &'a str)>,
}

/// By step: its neighbours on each side.
struct Neighbours {
    before: Vec<Vec<usize>>,
    after: Vec<Vec<usize>>,
}

impl<'a> Builder<'a> {
    pub(super) fn order_by_rollouts(&mut self) -> Result<Rollouts> {
        let mut rollouts = Rollouts::default();
        for (rollout, members) in self.members().into_values() {
            if members.disrupted.is_empty() {
                continue;
            }
            let neighbours = self.neighbours();
            // Otherwise each new attempt would take down one more, while the last is still down.
            let restored = self.push(Step::Barrier);
            let absent = members.absent.iter().filter(|(_, name)| members.types.contains(name));
            self.edges.extend(absent.map(|(step, _)| (*step, restored, Strength::Caution)));

            let disrupted = neighbours.in_order(&members.disrupted);
            for (position, span) in disrupted.iter().enumerate() {
                let gate = self.push(Step::Barrier);
                let previous = position.checked_sub(rollout.at_once).map(|at| disrupted[at].last);
                self.edges.extend(previous.map(|step| (step, gate, Strength::Required)));
                self.edges.push((restored, gate, Strength::Required));
                self.edges.push((gate, span.first, Strength::Required));
                let contents = self.contents(span.first, &neighbours);
                self.edges.extend(contents.iter().map(|step| (gate, *step, Strength::Caution)));
                for step in [gate, span.first] {
                    rollouts.entrances.entry(step).or_default().push(rollout.number);
                }
                for step in contents.into_iter().chain([span.first, span.last]) {
                    rollouts.members.entry(step).or_default().push(rollout.number);
                }
            }
            let retired = neighbours.in_order(&members.retired);
            for (earlier, later) in retired.iter().zip(retired.iter().skip(rollout.at_once)) {
                self.edges.push((earlier.last, later.first, Strength::Caution));
            }
            for span in retired {
                rollouts.members.entry(span.first).or_default().push(rollout.number);
            }
            self.check_rollout(rollout)?;
        }
        Ok(rollouts)
    }

    fn members(&self) -> BTreeMap<usize, (Rollout, Members<'a>)> {
        let mut all = BTreeMap::new();
        for (change, removal) in self.plan.resources.iter().zip(&self.removal_of) {
            let Some(node) = change.desired.as_ref().map(|desired| desired.node) else { continue };
            let Some(declared) = self.plan.graph.nodes[node].declared() else { continue };
            // Nothing is down while it is replaced, and that may lie inside its user's turn.
            if declared.kind.info().state_only {
                continue;
            }
            let type_name = change.address().type_name();
            for rollout in &declared.options.rollouts {
                let (_, members) =
                    all.entry(rollout.number).or_insert((*rollout, Members::default()));
                let first = match (change.action, *removal) {
                    (Action::Replace, Some(removal)) => removal,
                    (Action::ReplaceCreatingFirst, Some(removal)) => {
                        members.retired.push(Span { first: removal, last: removal });
                        node
                    }
                    _ if change.restarts() => node,
                    (action, _) => {
                        // An update may be all that is left of a restart that failed.
                        if matches!(action, Action::Create | Action::Update)
                            || change.reasons.contains(&Reason::Unfinished)
                        {
                            members.absent.push((node, type_name));
                        }
                        continue;
                    }
                };
                let is_down =
                    |reason: &Reason| matches!(reason, Reason::Tainted | Reason::Unfinished);
                let span = Span { first, last: node };
                match change.reasons.iter().any(is_down) {
                    true => members.disrupted.insert(0, span),
                    false => members.disrupted.push(span),
                }
                members.types.insert(type_name);
            }
        }
        all
    }

    fn neighbours(&self) -> Neighbours {
        let none = vec![Vec::new(); self.steps.len()];
        let mut neighbours = Neighbours { before: none.clone(), after: none };
        for (first, then, _) in &self.edges {
            neighbours.before[*then].push(*first);
            neighbours.after[*first].push(*then);
        }
        neighbours
    }

    /// The deletions that clear the way for `first` alone, such as that of a server's volume. They
    /// wait for its turn too.
    fn contents(&self, first: usize, neighbours: &Neighbours) -> Vec<usize> {
        let (mut found, mut next) = (vec![first], 0);
        while let Some(step) = found.get(next).copied() {
            next += 1;
            for earlier in &neighbours.before[step] {
                let own_creation = match self.steps[*earlier] {
                    Step::Barrier => None,
                    Step::Remove { change }
                        if self.plan.resources[change].action == Action::Replace =>
                    {
                        self.plan.resources[change].desired.as_ref().map(|desired| desired.node)
                    }
                    _ => continue,
                };
                let leads_here =
                    |later: &usize| found.contains(later) || Some(*later) == own_creation;
                if neighbours.after[*earlier].iter().all(leads_here) && !found.contains(earlier) {
                    found.push(*earlier);
                }
            }
        }
        found.retain(|step| *step != first && !matches!(self.steps[*step], Step::Barrier));
        found
    }

    fn check_rollout(&mut self, Rollout { at_once, caller, .. }: Rollout) -> Result<()> {
        self.drop_from_cycles(Strength::Caution, |_| true);
        let Some(cycle) = self.cycles(|_| true).pop() else { return Ok(()) };
        let problem = Diagnostic::error(format!(
            "`rolling({at_once})` cannot be kept, since more would have to be down at once"
        ))
        .with_detail(format!("These wait for each other: {}.", self.names_in(&cycle)))
        .with_detail("Use `create_before_destroy`, or raise the limit for this change.");
        Err(problem.with_location(caller).into())
    }
}

impl Neighbours {
    /// `spans` as given, except that each comes after those which either of its ends waits for.
    fn in_order(&self, spans: &[Span]) -> Vec<Span> {
        let by_end: HashMap<usize, Span> =
            spans.iter().flat_map(|span| [(span.first, *span), (span.last, *span)]).collect();
        let mut seen = vec![false; self.before.len()];
        let mut ordered = Vec::with_capacity(spans.len());
        // Each step is visited on the way down, and a span once more on the way up.
        let mut stack: Vec<(usize, bool)> = spans.iter().rev().map(|it| (it.last, false)).collect();
        while let Some((step, is_done)) = stack.pop() {
            let span = by_end.get(&step).copied();
            let Span { first, last } = span.unwrap_or(Span { first: step, last: step });
            if is_done {
                ordered.extend(span);
            } else if !std::mem::replace(&mut seen[last], true) {
                stack.push((step, true));
                let earlier = self.before[first].iter().chain(&self.before[last]);
                stack.extend(earlier.rev().map(|step| (*step, false)));
            }
        }
        ordered
    }
}
