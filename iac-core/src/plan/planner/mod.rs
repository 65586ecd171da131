//! Gathers the decisions about all declarations, in dependency order.

mod finish;
mod reach;
mod stranded;
mod witness;

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;

pub(crate) use self::witness::{Seen, Witness};
use super::outputs::SAFE_WAYS;
use super::{
    Action, Case, Change, Claims, Desired, Existing, Outcomes, PlanOptions, Reason, Selection,
    Verdict,
};
use crate::backend::erased::Links;
use crate::data::{Data, flags};
use crate::diff;
use crate::stack::{Answers, Declared, Graph, Lookup, Node};
use crate::state::{ObjectId, State};
use crate::{Address, Diagnostic, Result};

/// A data source with its arguments filled in.
pub(crate) struct Query {
    pub config: Data,
    /// Whether it has to wait for the apply.
    pub deferred: bool,
    problems: Vec<Diagnostic>,
}

/// What was read about the objects that a plan concerns.
pub(crate) struct Survey {
    pub links: Links,
    pub existing: BTreeMap<ObjectId, Arc<Existing>>,
    pub unread: HashSet<ObjectId>,
    pub selection: Selection,
    pub replaced: Vec<Address>,
}

pub(crate) struct Planner {
    pub graph: Arc<Graph>,
    pub state: Arc<State>,
    pub links: Links,
    existing: BTreeMap<ObjectId, Arc<Existing>>,
    /// Objects in state that could not be read, which has been reported.
    unread: HashSet<ObjectId>,
    options: PlanOptions,
    selection: Selection,
    /// What `-replace` names.
    replaced: Vec<Address>,
    outcomes: Outcomes,
    create_before_destroy: Vec<bool>,
    /// By node.
    changes: Vec<Option<Change>>,
    /// By node: whether it, or something that it depends on, has an error.
    failed: Vec<bool>,
    claims: Claims,
    occupied: Vec<(usize, Vec<Diagnostic>)>,
    /// Each with the node that it concerns, to be reported in the order declared.
    problems: Vec<(usize, Diagnostic)>,
}

impl Planner {
    pub(crate) fn new(
        graph: Arc<Graph>,
        state: Arc<State>,
        options: PlanOptions,
        survey: Survey,
    ) -> Self {
        let Survey { links, existing, unread, selection, replaced } = survey;
        let count = graph.nodes.len();
        let mut create_before_destroy = vec![false; count];
        for (index, node) in graph.nodes.iter().enumerate().rev() {
            create_before_destroy[index] |=
                node.declared().is_some_and(|d| d.options.create_before_destroy);
            if create_before_destroy[index] {
                node.after.iter().for_each(|dependency| create_before_destroy[*dependency] = true);
            }
        }
        Self {
            graph,
            state,
            links,
            existing,
            unread,
            options,
            selection,
            replaced,
            outcomes: Outcomes::new(count),
            create_before_destroy,
            changes: vec![None; count],
            failed: vec![false; count],
            claims: Claims::default(),
            occupied: Vec::new(),
            problems: Vec::new(),
        }
    }

    /// The selected nodes, in groups that depend only on earlier groups.
    pub(crate) fn waves(&self) -> Vec<Vec<usize>> {
        let mut depths: Vec<usize> = Vec::with_capacity(self.graph.nodes.len());
        let mut waves: Vec<Vec<usize>> = Vec::new();
        for (index, node) in self.graph.nodes.iter().enumerate() {
            let depth =
                node.after.iter().map(|dependency| depths[*dependency] + 1).max().unwrap_or(0);
            depths.push(depth);
            waves.resize_with(waves.len().max(depth + 1), Vec::new);
            waves[depth].extend(self.selection.has_node(index).then_some(index));
        }
        waves
    }

    pub(crate) fn open_case<'a>(&'a self, node: &'a Node, declared: &'a Declared) -> Case<'a> {
        let mut problems = Vec::new();
        let config = declared.config.evaluate(&self.outcomes, &mut problems);
        let id = ObjectId::current(node.address().clone());
        let existing = self.existing.get(&id).cloned();
        let fingerprints =
            self.outcomes.fingerprints(&declared.options.triggers, &self.state.vault);
        let fingerprints = fingerprints.map_err(|error| problems.extend(error.into_diagnostics()));
        let mut reasons = Vec::new();
        if let Some(existing) = &existing {
            let was_elsewhere =
                existing.link.as_ref().is_some_and(|link| link.name != declared.provider);
            // An adoption touches no machine, so Terraform's taint waits for the next plan.
            let is_tainted = existing.notes.tainted && existing.takeover.is_none();
            reasons.extend(is_tainted.then_some(Reason::Tainted));
            reasons.extend(self.replaced.contains(node.address()).then_some(Reason::Requested));
            reasons.extend(was_elsewhere.then_some(Reason::OtherPlatform));
            let fired = fingerprints.is_ok_and(|now| has_fired(&existing.notes.triggers, &now));
            reasons.extend(fired.then_some(Reason::Triggered));
            let parents = declared.config.dependencies(|field| field.has(flags::PARENT));
            let renewed = parents
                .handles()
                .iter()
                .filter_map(|parent| self.changes.get(parent.index())?.as_ref());
            let renewed = renewed.filter(|parent| parent.action.replaces());
            reasons.extend(renewed.map(|parent| Reason::Parent(parent.address().clone())));
        }
        Case {
            node,
            declared,
            // Checked as a creation, an unread object would seem to be in its own way.
            link: self.links.get(&declared.provider).filter(|_| !self.unread.contains(&id)),
            config,
            existing,
            reasons,
            create_before_destroy: self.create_before_destroy[node.handle.index()],
            problems,
        }
    }

    pub(crate) fn close_case(&mut self, node: &Node, verdict: Verdict) {
        let Verdict { change, claims, mut problems, occupied } = verdict;
        let (index, Some(declared)) = (node.handle.index(), node.declared()) else { return };
        let realm =
            self.links.get(&declared.provider).map_or(&declared.provider, |link| &link.realm);
        let config = change.desired.as_ref().map_or(&Data::Unset, |desired| &desired.config);
        problems.extend(self.claims.enter(&self.graph, node, realm, claims, config));
        problems.extend(self.unsafe_secret(&change));
        self.report(node, problems);
        // After an error, values read as unknown, and a replacement may only seem to be needed.
        if declared.options.prevent_destroy && change.is_destructive() && !self.failed[index] {
            self.report(node, vec![finish::protected(&change)]);
        }
        if !occupied.is_empty() {
            self.occupied.push((index, occupied));
        }
        let kept = change.existing.as_ref().filter(|_| change.action == Action::Keep);
        let after = change.desired.as_ref().map(|desired| desired.after.clone());
        self.outcomes.set(index, after, kept.map(|existing| existing.notes.revision.clone()));
        self.changes[index] = Some(change);
    }

    /// Takes a decided resource as applied, and as having turned out like `after`.
    pub(crate) fn pretend(&mut self, node: &Node, after: Result<Data>) {
        let index = node.handle.index();
        let after = match after {
            Ok(after) => Arc::new(after),
            Err(error) => return self.report(node, error.into_diagnostics()),
        };
        let revision = self.outcomes.revision(index).map(str::to_owned);
        let revision = revision.unwrap_or_else(|| format!("{} {index}", self.state.serial));
        self.outcomes.set(index, Some(after.clone()), Some(revision));
        if let Some(Change { desired: Some(desired), .. }) = &mut self.changes[index] {
            desired.after = after;
        }
    }

    /// Takes a resource as it is, for a plan that only refreshes.
    pub(crate) fn observe(&mut self, node: &Node) {
        let id = ObjectId::current(node.address().clone());
        let Some((existing, declared)) = self.existing.get_mut(&id).zip(node.declared()) else {
            return;
        };
        let Existing { now: Some(now), notes, .. } = Arc::make_mut(existing) else { return };
        // Only the declaration can turn a digest back into the secret that an output needs.
        let (spec, config) =
            (declared.kind.info().spec, declared.config.evaluate(&self.outcomes, &mut Vec::new()));
        now.hide_like(spec, &config);
        self.state.vault.recognise(spec, now, &config);
        self.outcomes.set(
            node.handle.index(),
            Some(Arc::new(now.clone())),
            Some(notes.revision.clone()),
        );
    }

    pub(crate) fn open_query(&self, node: &Node, lookup: &Lookup) -> Query {
        let mut problems = Vec::new();
        let config = lookup.config.evaluate(&self.outcomes, &mut problems);
        let waits = node.after.iter().any(|dependency| self.outcomes.is_pending(*dependency));
        Query { deferred: waits || config.has_unknowns(), config, problems }
    }

    /// `answer` is `None` if the data source was not read.
    pub(crate) fn close_query(
        &mut self,
        node: &Node,
        lookup: &Lookup,
        query: Query,
        answer: Option<Result<Arc<Data>>>,
    ) {
        let Query { config, mut problems, .. } = query;
        let index = node.handle.index();
        match answer {
            Some(Ok(answer)) => {
                self.outcomes.set_answer(index, lookup.spec, answer, &self.state.vault)
            }
            Some(Err(error)) => {
                let secrets = config.secrets();
                problems.extend(
                    error.map(|problem| problem.without_secrets(&secrets)).into_diagnostics(),
                );
            }
            None if self.options.refresh_only => {}
            None => {
                let diff = diff::compare(lookup.spec, &config, None);
                let after = Arc::new(diff.after);
                self.outcomes.set(index, Some(after.clone()), None);
                self.changes[index] = Some(Change {
                    id: ObjectId::current(node.address().clone()),
                    spec: lookup.spec,
                    action: Action::Read,
                    reasons: Vec::new(),
                    fields: Vec::new(),
                    existing: None,
                    desired: Some(Desired {
                        node: index,
                        config,
                        after,
                        identity: None,
                        managed: diff.managed,
                        create_before_destroy: false,
                        options: None,
                    }),
                    protection: None,
                });
            }
        }
        self.report(node, problems);
    }

    pub(crate) fn close_group(&mut self, node: &Node) {
        self.outcomes.set_group(node);
        self.report(node, Vec::new());
    }

    /// What `Scope::known` may use in the next run of the stack function.
    pub(crate) fn answers(&self) -> Answers {
        let answers = self.outcomes.by_address(&self.graph.nodes).enumerate();
        Answers {
            by_address: answers
                .filter(|(node, _)| self.selection.has_node(*node))
                .map(|(_, answer)| answer)
                .collect(),
            ..Answers::default()
        }
    }

    pub(crate) fn take_problems(&mut self) -> Vec<Diagnostic> {
        self.problems.sort_by_key(|(node, _)| *node);
        self.problems.drain(..).map(|(_, problem)| problem).collect()
    }

    fn unsafe_secret(&self, change: &Change) -> Option<Diagnostic> {
        let after = &change.desired.as_ref()?.after;
        let (_, field) = change.spec.kept_fields().find(|(at, _)| !after.field(*at).is_blank())?;
        let problem =
            "this secret is revealed only once, so it has to be stored, and there is no safe way";
        (!self.state.is_encrypted() && !self.graph.secrets_in_clear)
            .then(|| Diagnostic::error(problem).with_field(field.name).with_detail(SAFE_WAYS))
    }

    fn report(&mut self, node: &Node, problems: Vec<Diagnostic>) {
        let index = node.handle.index();
        self.failed[index] |= problems.iter().any(Diagnostic::is_error)
            || self.unread.contains(&ObjectId::current(node.address().clone()))
            || node.after.iter().any(|dependency| self.failed[*dependency]);
        self.problems.extend(problems.into_iter().map(|problem| (index, node.locate(problem))));
    }
}

/// Whether a trigger has changed. Only adding one, or only removing one, is no change.
fn has_fired(stored: &[String], now: &[Option<String>]) -> bool {
    // Two triggers may have the same value, so each stored one is matched only once.
    let mut lost: Vec<&String> = stored.iter().collect();
    let mut gained = false;
    for new in now {
        match lost.iter().position(|old| Some(*old) == new.as_ref()) {
            Some(at) => drop(lost.swap_remove(at)),
            None => gained = true,
        }
    }
    gained && !lost.is_empty()
}
