//! Reads the objects that a plan takes over: those to import, and those in Terraform's entries.

mod candidates;
mod duplicates;

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::sync::Arc;

use futures_util::{FutureExt, StreamExt, stream};
use serde_json::Value as Json;

pub(super) use self::candidates::{Candidate, Source, candidates};
pub(super) use self::duplicates::duplicates;
use super::Request;
use crate::backend::TerraformEntry;
use crate::backend::erased::{Link, Links};
use crate::data::{BlockSpec, Data};
use crate::diff::Trust;
use crate::plan::{Case, Existing, Takeover};
use crate::stack::{Answers, Graph};
use crate::state::{ForeignObject, Notes, ObjectId, State};
use crate::text::listed;
use crate::{Address, Context, Diagnostic, Error, Event, Result};

/// What earlier runs of the stack function have read, and which fields they wanted.
#[derive(Default)]
pub(super) struct Newcomers(HashMap<Address, (Vec<&'static str>, Option<Data>)>);

impl Newcomers {
    pub(super) async fn read(
        &mut self,
        request: &Request<'_>,
        graph: &Graph,
        links: &Links,
        candidates: &[Candidate<'_>],
        existing: &mut BTreeMap<ObjectId, Arc<Existing>>,
    ) -> Vec<Diagnostic> {
        // A provider that could not connect has been reported.
        let linked =
            candidates.iter().filter_map(|it| Some((it, links.get(&it.declared.provider)?)));
        let linked: Vec<_> = linked.collect();
        let remote = linked.iter().filter(|(it, _)| self.needs_platform(it)).count();
        if remote > 0 {
            request.listeners.tell(&Event::Refreshing { objects: remote });
        }
        let reads = linked.iter().map(|(it, link)| self.find(request, links, it, link));
        let reads: Vec<_> = reads.collect();
        let findings: Vec<_> =
            stream::iter(reads).buffered(request.parallelism).collect().boxed().await;

        let mut problems = doubt_aliases(graph, candidates);
        let mut missing = Vec::new();
        for ((candidate, link), finding) in linked.into_iter().zip(findings) {
            let address = candidate.node.address();
            match finding {
                Ok(now) => {
                    missing.extend(now.is_none().then_some((candidate, link)));
                    if graph.awaits_answers {
                        self.0
                            .insert(address.clone(), (candidate.node.handle.wanted(), now.clone()));
                    }
                    let found = candidate.existing(graph, link, now);
                    existing.insert(ObjectId::current(address.clone()), Arc::new(found));
                }
                Err(error) => {
                    problems.extend(error.map(|one| candidate.locate(one)).into_diagnostics());
                }
            }
        }
        if !request.accept_new_platform && !graph.awaits_answers {
            problems.extend(doubt_platforms(request, &missing, existing));
        }
        problems
    }

    fn earlier(&self, candidate: &Candidate<'_>) -> Option<&Option<Data>> {
        let (wanted, found) = self.0.get(candidate.node.address())?;
        (*wanted == candidate.node.handle.wanted()).then_some(found)
    }

    fn needs_platform(&self, candidate: &Candidate<'_>) -> bool {
        !candidate.declared.kind.info().state_only && self.earlier(candidate).is_none()
    }

    async fn find(
        &self,
        request: &Request<'_>,
        links: &Links,
        candidate: &Candidate<'_>,
        link: &Link,
    ) -> Result<Option<Data>> {
        if let Some(found) = self.earlier(candidate) {
            return Ok(found.clone());
        }
        let found = candidate.find(links, link).await;
        if self.needs_platform(candidate) {
            request.listeners.tell(&Event::Refreshed { address: candidate.node.address().clone() });
        }
        found
    }
}

impl Candidate<'_> {
    /// Our name for the provider that Terraform has it under.
    fn terraform_provider(&self) -> Option<Arc<str>> {
        let Source::Terraform { object } = &self.source else { return None };
        Some(object.provider_named(self.declared.kind.info().provider))
    }

    async fn find(&self, links: &Links, link: &Link) -> Result<Option<Data>> {
        let (kind, reading) = (self.declared.kind, Case::reading(self.node));
        let spec = kind.info().spec;
        let trust = match &self.source {
            Source::Import { id, .. } => {
                let found = kind.import(link, id, &reading).await?;
                let found = found.ok_or_else(|| not_found(id, kind.info().import_forms))?;
                Trust { found, knows_secrets: false }
            }
            Source::Terraform { object } => {
                check_alias(self, link, links)?;
                let found = kind.adopt(link, TerraformEntry::of(object), &reading).await?;
                let Some(found) = found else { return Ok(None) };
                Trust { found: hidden(spec, found, object), knows_secrets: true }
            }
        };
        // The plan has to see what every later one will, and `import` may leave defaults out.
        let literals = self.declared.config.evaluate(&Answers::default(), &mut Vec::new());
        let known = trust.completed(spec, &literals);
        let secrets = known.secrets();
        let read = kind.read(link, vec![(&known, reading)]).await;
        let read = read.map_err(|error| error.map(|problem| problem.without_secrets(&secrets)))?;
        let now = read.into_iter().flatten().next().context("it was found, but cannot be read")?;
        Ok(Some(now.completed_from(spec, &known)))
    }

    fn existing(&self, graph: &Graph, link: &Link, now: Option<Data>) -> Existing {
        let (stored_as, takeover, tainted) = match &self.source {
            Source::Import { id, .. } => (
                ObjectId::current(self.node.address().clone()),
                Takeover::Import(id.clone()),
                false,
            ),
            Source::Terraform { object } => (object.id.clone(), Takeover::Adoption, object.tainted),
        };
        let notes = Notes {
            dependencies: self.dependencies.clone(),
            prevent_destroy: self.declared.options.prevent_destroy,
            kept_in_clear: graph.keeps_in_clear(self.declared.kind),
            tainted,
            ..Notes::default()
        };
        Existing {
            stored_as,
            kind: self.declared.kind,
            link: Some(link.clone()),
            is_forgotten: false,
            notes,
            // Terraform's layout cannot be compared with ours, so the only drift is being gone.
            then: now.is_none().then_some(Data::Unset),
            now,
            takeover: Some(takeover),
        }
    }

    fn locate(&self, problem: Diagnostic) -> Diagnostic {
        self.node.locate(match &self.source {
            Source::Import { caller: Some(caller), .. } => problem.with_location(*caller),
            Source::Import { .. } => problem,
            Source::Terraform { .. } => problem.prefixed("cannot adopt it from Terraform"),
        })
    }
}

/// Our names for the providers of Terraform's objects that are adopted, or that an import must
/// not take.
pub(super) fn terraform_providers(state: &State, candidates: &[Candidate<'_>]) -> Vec<Arc<str>> {
    let mut names: BTreeSet<_> =
        candidates.iter().filter_map(Candidate::terraform_provider).collect();
    let imports = candidates.iter().filter(|it| matches!(it.source, Source::Import { .. }));
    let mut types = HashSet::new();
    for info in imports.map(|it| it.declared.kind.info()).filter(|info| types.insert(info.name)) {
        names.extend(state.foreign_of(info).iter().map(|it| it.provider_named(info.provider)));
    }
    names.into_iter().collect()
}

/// Without Terraform's alias, nothing shows whether its id is looked up on the right platform.
fn doubt_aliases(graph: &Graph, candidates: &[Candidate<'_>]) -> Vec<Diagnostic> {
    let mut reported = HashSet::new();
    let doubts = candidates.iter().filter_map(|candidate| {
        let (theirs, ours) = (candidate.terraform_provider()?, &candidate.declared.provider);
        if graph.providers.contains_key(&theirs) || !reported.insert((theirs.clone(), ours)) {
            return None;
        }
        let problem = Diagnostic::warning(format!(
            "Terraform has it under the provider {theirs}, which the stack does not declare"
        ));
        Some(candidate.node.locate(problem.with_detail(format!(
            "It is looked for through {ours}. Check that this is the same platform, since the \
             same id may name another object elsewhere."
        ))))
    });
    doubts.collect()
}

fn not_found(id: &str, forms: &[&str]) -> Error {
    let error = Error::new(format!("there is nothing to import under the id {id:?}"));
    let forms = forms.iter().map(|form| format!("`{form}`")).collect::<Vec<_>>();
    let error = match forms.len() {
        0 => error,
        1 => error.with_detail(format!("The form of an id is {}.", listed(forms))),
        _ => error.with_detail(format!("The forms of an id are {}.", listed(forms))),
    };
    error.with_detail("To create the object instead, take the import away.")
}

/// The same id may name quite another object on another platform.
fn check_alias(candidate: &Candidate<'_>, declared: &Link, links: &Links) -> Result<()> {
    match candidate.terraform_provider().and_then(|name| links.get(&name)) {
        Some(theirs) if theirs.realm != declared.realm => Err(Error::new(format!(
            "Terraform has it under the provider {}, and it is declared under {}, which reaches \
             another platform",
            theirs.name, declared.name
        ))
        .with_detail("Declare it with the same alias, through `using`.")),
        _ => Ok(()),
    }
}

/// Makes secret what Terraform has marked as sensitive, and each copy of it. A field may have
/// another name or place there, so it is also recognised by its text.
fn hidden(spec: &BlockSpec, mut object: Data, theirs: &ForeignObject<'_>) -> Data {
    let named = theirs.sensitive.iter().filter_map(|name| object.field(spec.field(name)?.0).json());
    let named: Vec<Json> = named.cloned().collect();
    let texts = |json: &Json| Data::leaf(json.clone(), true).secrets();
    let marked: HashSet<String> = theirs.marked.iter().flat_map(|json| texts(json)).collect();
    let is_marked =
        |json: &Json| named.contains(json) || texts(json).iter().any(|text| marked.contains(text));
    object.zip_leaves(spec, &Data::Unset, &mut |field, leaf, _| {
        if field.takes_secrets() && leaf.json().is_some_and(is_marked) {
            leaf.hide();
        }
    });
    object
}

/// Terraform's state names no platform, so a wrong endpoint would read as "everything is gone".
fn doubt_platforms(
    request: &Request<'_>,
    missing: &[(&Candidate<'_>, &Link)],
    existing: &BTreeMap<ObjectId, Arc<Existing>>,
) -> Vec<Diagnostic> {
    let present = existing.values().filter(|one| one.now.is_some());
    let mut vouched: HashSet<&Arc<str>> =
        present.filter_map(|one| Some(&one.link.as_ref()?.realm)).collect();
    vouched.extend(request.state.objects.values().filter_map(|one| one.notes.platform.as_ref()));
    let doubtful = missing.iter().filter(|(_, link)| vouched.insert(&link.realm));
    let doubts = doubtful.map(|(candidate, link)| {
        let name = &link.name;
        let problem = Diagnostic::error(format!(
            "the provider {name} finds none of the objects that Terraform's state has for it"
        ))
        .with_detail(
            "Check the endpoint and the credentials. If they are really gone, run once with \
             -accept-new-platform.",
        );
        candidate.node.locate(problem)
    });
    doubts.collect()
}
