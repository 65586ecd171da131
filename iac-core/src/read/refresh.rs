//! Reads each object in state from its platform, and settles interrupted operations.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::Arc;

use futures_util::{FutureExt, StreamExt, stream};
use indexmap::IndexMap;

use super::Request;
use super::connect::Connections;
use super::interrupted::{reinstate, settle};
use super::subject::Subject;
use crate::backend::{Batch, Reading, Verb};
use crate::data::{Data, flags};
use crate::plan::{Existing, Placed, Relocation};
use crate::stack::Graph;
use crate::state::ObjectId;
use crate::{Diagnostic, Error, Event, Result};

type Finding = Result<Option<Data>>;

#[derive(Default)]
pub(super) struct Refresher {
    /// What earlier runs of the stack function have read, and which fields they wanted.
    seen: HashMap<ObjectId, (Vec<&'static str>, Arc<Existing>)>,
}

impl Refresher {
    pub(super) async fn refresh(
        &mut self,
        request: &Request<'_>,
        graph: &Graph,
        relocation: &Relocation<'_>,
        connections: &Connections,
        placed: &[Placed<'_>],
    ) -> (BTreeMap<ObjectId, Arc<Existing>>, Vec<Diagnostic>) {
        let mut problems = Vec::new();
        let mut reported = HashSet::new();
        let mut findings: Vec<(Subject<'_>, Finding)> = Vec::new();
        let mut unread = Vec::new();
        for placed in placed {
            let subject = match subject(request, graph, connections, placed) {
                Ok(Some(subject)) => subject,
                Ok(None) => continue,
                Err(error) => {
                    // A wrong cluster or a missing provider is the same news for every object.
                    if reported.insert(error.to_string()) {
                        problems.extend(
                            error
                                .map(|problem| problem.with_address(&placed.id))
                                .into_diagnostics(),
                        );
                    }
                    continue;
                }
            };
            let seen = self
                .seen
                .get(placed.stored_as)
                .filter(|(wanted, _)| *wanted == subject.reading.wanted);
            let is_spared = request.options.skip_refresh || subject.kind.info().state_only;
            match seen {
                _ if subject.link.is_none() || (is_spared && subject.is_complete()) => {
                    let stored = subject.stored.clone();
                    findings.push((subject, Ok(Some(stored))));
                }
                Some((_, existing)) => {
                    let subject = Subject { is_broken: existing.notes.tainted, ..subject };
                    findings.push((subject, Ok(existing.now.clone())));
                }
                None => unread.push(subject),
            }
        }
        findings.extend(read_all(request, unread).await);

        let mut found = Vec::with_capacity(findings.len());
        for (subject, finding) in findings {
            let Subject { placed, reading, .. } = &subject;
            let (id, stored_as, wanted) =
                (placed.id.clone(), placed.stored_as.clone(), reading.wanted.clone());
            match finding {
                Ok(now) => {
                    let existing = Arc::new(subject.into_existing(now, relocation));
                    if graph.awaits_answers {
                        self.seen.insert(stored_as, (wanted, existing.clone()));
                    }
                    found.push((id, existing));
                }
                Err(error) => {
                    problems
                        .extend(error.map(|problem| graph.locate(&id, problem)).into_diagnostics());
                }
            }
        }
        let mut found = BTreeMap::from_iter(found);
        reinstate(placed, &mut found);
        (found, problems)
    }
}

/// `None` where the provider could not connect, which has been reported.
fn subject<'a>(
    request: &Request<'_>,
    graph: &Graph,
    connections: &'a Connections,
    placed: &'a Placed<'a>,
) -> Result<Option<Subject<'a>>> {
    let Placed { id, object, .. } = placed;
    let node = graph.node_at(&id.address);
    let platform = &object.notes.platform;
    // The same platform under another alias needs no replacement.
    let declared = node.and_then(|node| connections.links.get(node.provider()?));
    let same_platform = declared.filter(|link| platform.is_some() && link.platform == *platform);
    let link = same_platform
        .or_else(|| connections.links.get(&object.provider))
        .filter(|_| !placed.forgotten);
    let provider = &object.provider;
    if link.is_none() && !placed.forgotten {
        if graph.providers.contains_key(provider) {
            return Ok(None);
        }
        return Err(Error::new(format!(
            "state has objects of the provider {provider}, which is not declared"
        ))
        .with_detail("Declare the provider until they are destroyed or forgotten."));
    }
    if let (Some(then), Some(now)) = (platform, link.and_then(|link| link.platform.as_ref()))
        && then != now
        && !request.accept_new_platform
    {
        return Err(Error::new(format!("the provider {provider} reaches another platform than the one in state"))
            .with_detail(format!(
                "State was written for {then}.\nThe server is {now}.\nCheck the endpoint and the folder. If the \
                 platform was rebuilt or restored, run once with -accept-new-platform."
            )));
    }
    let type_name = id.address.type_name();
    let kind = *graph.types.get(type_name).ok_or_else(|| {
        Error::new(format!(
            "state has objects of the type {type_name}, which this program does not know"
        ))
        .with_detail("Declare its provider, or call `register::<TYPE>()` on the scope.")
    })?;
    let wanted = node
        .filter(|_| !request.options.destroy || graph.awaits_answers)
        .map(|node| node.handle.wanted());
    let reading = Reading { address: id.address.clone(), wanted: wanted.unwrap_or_default() };
    Ok(Some(Subject { placed, kind, link, stored: object.data(kind)?, reading, is_broken: false }))
}

async fn read_all<'a>(
    request: &Request<'_>,
    subjects: Vec<Subject<'a>>,
) -> Vec<(Subject<'a>, Finding)> {
    let remote = subjects.iter().filter(|subject| !subject.kind.info().state_only).count();
    if remote > 0 {
        request.listeners.tell(&Event::Refreshing { objects: remote });
    }
    let mut groups: Vec<Vec<Subject<'a>>> = Vec::new();
    let mut batches: IndexMap<(&str, Arc<str>, Batch), Vec<Subject<'a>>> = IndexMap::new();
    for subject in subjects {
        let terms = subject.kind.terms(&subject.stored, Verb::Update).ok();
        match (
            terms.and_then(|terms| terms.batch),
            subject.link,
            &subject.placed.object.notes.intent,
        ) {
            (Some(batch), Some(link), None) => {
                batches
                    .entry((subject.kind.info().name, link.name.clone(), batch))
                    .or_default()
                    .push(subject);
            }
            _ => groups.push(vec![subject]),
        }
    }
    groups.extend(batches.into_values());
    let reads = stream::iter(groups)
        .map(|group| read_group(request, group))
        .buffer_unordered(request.parallelism);
    let mut findings = reads.concat().boxed().await;
    findings.sort_by(|a, b| a.0.placed.id.cmp(&b.0.placed.id));
    findings
}

async fn read_group<'a>(
    request: &Request<'_>,
    mut group: Vec<Subject<'a>>,
) -> Vec<(Subject<'a>, Finding)> {
    let Some(&Subject { placed, kind, link: Some(link), .. }) = group.first() else {
        return Vec::new();
    };
    let found = match &placed.object.notes.intent {
        Some(intent) => settle(request, &mut group[0], link, intent).await.map(|found| vec![found]),
        None => {
            let objects = group.iter().map(|one| (&one.stored, one.reading.clone()));
            kind.read(link, objects.collect()).await
        }
    };
    let findings: Vec<Finding> = match found {
        Ok(found) => found.into_iter().map(Ok).collect(),
        Err(error) => vec![Err(error); group.len()],
    };
    let pairs = group.into_iter().zip(findings).map(|(subject, finding)| {
        let info = subject.kind.info();
        if !info.state_only {
            request.listeners.tell(&Event::Refreshed { address: subject.reading.address.clone() });
        }
        let complete = match &subject.placed.object.notes.intent {
            Some(intent) if intent.verb == Verb::Update => Data::completed_after_update,
            _ => Data::completed_from,
        };
        let finding = finding.map(|now| now.map(|now| complete(now, info.spec, &subject.stored)));
        (subject, finding)
    });
    pairs.collect()
}

impl Subject<'_> {
    /// Whether state knows how the object was left, and holds all that the stack refers to.
    fn is_complete(&self) -> bool {
        let mut wanted =
            self.reading.wanted.iter().filter_map(|it| self.kind.info().spec.field(it));
        let notes = &self.placed.object.notes;
        notes.intent.is_none()
            && !notes.unfinished
            && !wanted.any(|(index, field)| {
                let stored = self.stored.field(index);
                field.has(flags::OUTPUT)
                    && (stored.is_absent() || matches!(stored, Data::Digest(_)))
            })
    }

    fn into_existing(self, now: Option<Data>, relocation: &Relocation<'_>) -> Existing {
        let mut notes = self.placed.object.notes.clone();
        notes.tainted |= self.is_broken;
        let was_interrupted = notes.intent.is_some();
        notes.close_intent(self.kind.info().commit_group.is_some());
        for dependency in &mut notes.dependencies {
            *dependency = relocation.dependency(dependency);
        }
        let is_of_use = self.placed.forgotten || now.as_ref() != Some(&self.stored);
        Existing {
            stored_as: self.placed.stored_as.clone(),
            kind: self.kind,
            link: self.link.cloned(),
            is_forgotten: self.placed.forgotten,
            notes,
            then: (is_of_use && !was_interrupted).then_some(self.stored),
            now,
            takeover: None,
        }
    }
}
