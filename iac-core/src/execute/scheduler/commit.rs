//! Edits that a platform only stages, until their group is committed.

use std::collections::HashMap;
use std::sync::Arc;

use indexmap::IndexMap;

use super::Scheduler;
use crate::data::Data;
use crate::execute::order::Step;
use crate::execute::worker::{Message, unless_it_panics};
use crate::plan::Action;
use crate::{Error, Result};

/// A provider's name and a commit group of it.
type Group = (Arc<str>, &'static str);

/// A step, and the object that it has brought about.
type Staged = (usize, Option<Arc<Data>>);

#[derive(Default)]
pub(super) struct Staging {
    /// Steps that are done but for their group's commit. Their intents stay open until then.
    staged: IndexMap<Group, Vec<Staged>>,
    /// Steps that were let through to build on a group's uncommitted edits.
    ahead: HashMap<usize, Group>,
}

impl Scheduler {
    /// The group that has to be committed after the operation of `step`.
    pub(super) fn group_of(&self, step: usize) -> Option<Group> {
        let (provider, kind) = match self.order.steps[step] {
            Step::Declare { node, .. } => {
                self.graph.nodes[node].declared().map(|d| (&d.provider, d.kind))?
            }
            Step::Remove { change } => {
                let existing = self.changes[change].existing.as_ref()?;
                (&existing.link.as_ref()?.name, existing.kind)
            }
            Step::Barrier => return None,
        };
        Some((provider.clone(), kind.info().commit_group?))
    }

    /// Holds `step` back until the commit. Only its own group may build on it before.
    pub(super) fn stage(&mut self, step: usize, group: Group, object: Option<Arc<Data>>) {
        let followers = std::mem::take(&mut self.order.followers[step]);
        let (now, later): (Vec<usize>, Vec<usize>) =
            followers.into_iter().partition(|next| self.may_precede_commit(*next, &group));
        self.order.followers[step] = later;
        self.staging.ahead.extend(now.iter().map(|next| (*next, group.clone())));
        self.staging.staged.entry(group).or_default().push((step, object));
        self.release(now);
    }

    /// Ends a step that needed no operation. It passes on the wait for a commit.
    pub(super) fn pass(&mut self, step: usize) {
        match self.staging.ahead.get(&step).cloned() {
            Some(group) => self.stage(step, group, None),
            None => self.succeed(step),
        }
    }

    /// Commits one group, and says whether there was any. It is called only when nothing else can
    /// run, so that a group is committed as few times as possible.
    pub(super) fn commit_staged(&mut self) -> bool {
        let first =
            self.staging.staged.first().filter(|_| self.shared.recorder.failure().is_none());
        let Some((whole @ (provider, group), _)) = first else { return false };
        let (link, group) = (self.require_whole(whole).and_then(|()| self.link(provider)), *group);
        self.spawn(async move {
            Message::Committed(unless_it_panics(async { link?.commit(group).await }).await)
        });
        true
    }

    /// Half of a change can be worse than either end, as when a gateway has left one interface and
    /// not reached the next.
    fn require_whole(&self, group: &Group) -> Result<()> {
        let is_cut_off = |step: usize| {
            self.interrupt.is_raised()
                && !self.succeeded[step]
                && self.staging.staged[group].iter().all(|(staged, _)| *staged != step)
        };
        let is_missing = |step: usize| {
            (self.failed[step] || is_cut_off(step))
                && self.operation_of(self.order.steps[step]).is_some()
                && self.group_of(step).as_ref() == Some(group)
        };
        if !(0..self.order.steps.len()).any(is_missing) {
            return Ok(());
        }
        let problem = format!(
            "it is staged but not in effect, since another `{}` edit was not made",
            group.1
        );
        Err(Error::new(problem).with_detail("The next apply commits them together."))
    }

    pub(super) fn committed(&mut self, outcome: &Result<()>) {
        let Some((group, steps)) = self.staging.staged.shift_remove_index(0) else { return };
        for (step, _) in self.staging.ahead.extract_if(|_, awaited| *awaited == group) {
            // What still waits for something else must now wait for good.
            self.awaited[step] += usize::from(outcome.is_err());
        }
        for (step, object) in steps {
            match outcome.clone().and_then(|()| self.complete(step, object.as_deref())) {
                Err(error) if self.tasks.contains_key(&step) => self.fail(step, error),
                _ => {}
            }
        }
    }

    fn may_precede_commit(&self, step: usize, group: &Group) -> bool {
        let only_waits = match self.order.steps[step] {
            Step::Declare { change: Some(change), .. } => {
                self.changes[change].action == Action::Keep
            }
            other => self.operation_of(other).is_none(),
        };
        self.staging.ahead.get(&step).is_none_or(|awaited| awaited == group)
            && (only_waits || self.group_of(step).as_ref() == Some(group))
    }
}
