//! Asks the platforms for their objects, and leaves out those that the stack has.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use futures_util::{StreamExt, stream};

use super::Object;
use super::filter::{self, Filter};
use super::names::{Names, identifier, snake_case};
use crate::address::Target;
use crate::backend::erased::{Link, Links, ResourceKind};
use crate::backend::{Found, Reading, TerraformEntry};
use crate::stack::Node;
use crate::state::ObjectId;
use crate::{Address, Context, Diagnostic, Error, Plan, Result, text};

const READS_AT_ONCE: usize = 10;

type Kind = &'static dyn ResourceKind;

pub(super) async fn unmanaged(
    plan: &Plan,
    filter: &Filter,
) -> Result<(Vec<Object>, Vec<Diagnostic>)> {
    let mut kinds: Vec<Kind> = plan.graph.types.values().copied().collect();
    kinds.retain(|kind| !kind.info().state_only);
    kinds.sort_by_key(|kind| kind.info().name);
    let providers = plan
        .graph
        .providers
        .iter()
        .filter(|(name, _)| kinds.iter().any(|kind| belongs(*kind, name)));
    let providers: Vec<_> = providers.collect();
    if providers.is_empty() {
        return Err(Error::new("the stack declares no provider, so there is nowhere to look")
            .with_detail("Call `provider(..)` on the scope."));
    }
    require_matches("provider", &filter.providers, providers.iter().map(|(name, _)| &***name))?;
    require_matches("type", &filter.types, kinds.iter().map(|kind| kind.info().name))?;
    kinds.retain(|kind| filter::meets(&filter.types, kind.info().name));

    let mut search = Search {
        plan,
        filter,
        links: plan.links.clone(),
        addresses: Names::except(taken_names(plan)),
        seen: HashSet::new(),
        objects: Vec::new(),
        warnings: Vec::new(),
    };
    for (name, _) in providers {
        let own: Vec<Kind> = kinds.iter().copied().filter(|kind| belongs(*kind, name)).collect();
        if own.is_empty() || !filter::meets(&filter.providers, name) {
            continue;
        }
        let Some(link) = search.link(name).await? else { continue };
        for kind in own {
            search.add_all(&link, kind).await?;
        }
    }
    Ok((search.objects, search.warnings))
}

/// The resources that the stack or its state has a use for, with or without an instance.
fn taken_names(plan: &Plan) -> impl Iterator<Item = String> {
    let graph = &plan.graph;
    let moved = graph.moves.iter().flat_map(|step| [&step.from, &step.to]);
    let named = moved.chain(&graph.forgotten).filter_map(|target| match target {
        Target::Resource(address) => Some(address),
        Target::Module(_) => None,
    });
    let all = graph.nodes.iter().map(Node::address).chain(plan.state.addresses()).chain(named);
    all.map(|address| address.resource().to_owned())
}

fn belongs(kind: Kind, provider: &str) -> bool {
    provider.split('.').next() == Some(kind.info().provider)
}

/// A misspelt filter would otherwise read as "everything is managed".
fn require_matches<'a>(
    what: &str,
    patterns: &[String],
    choices: impl Iterator<Item = &'a str> + Clone,
) -> Result<()> {
    let stray = patterns.iter().find(|it| !choices.clone().any(|name| filter::matches(it, name)));
    stray.map_or(Ok(()), |stray| {
        Err(Error::new(format!("no {what} of this stack matches {stray:?}"))
            .with_detail(text::choices(stray, choices)))
    })
}

struct Search<'a> {
    plan: &'a Plan,
    filter: &'a Filter,
    links: Links,
    addresses: Names,
    /// Platform, type and id. Two providers may reach one platform.
    seen: HashSet<(Arc<str>, &'static str, String)>,
    objects: Vec<Object>,
    warnings: Vec<Diagnostic>,
}

impl Search<'_> {
    /// `None` if the stack declares no such provider.
    async fn link(&mut self, name: &Arc<str>) -> Result<Option<Link>> {
        if let Some((provider, _)) = self.plan.graph.providers.get(name)
            && !self.links.contains_key(name)
        {
            let opened = Link::open(provider.clone(), name).await;
            self.links.insert(name.clone(), opened.context(format_args!("provider {name}"))?);
        }
        Ok(self.links.get(name).cloned())
    }

    async fn add_all(&mut self, link: &Link, kind: Kind) -> Result<()> {
        let info = kind.info();
        let mut listed = kind.discover(link).await.unwrap_or_else(|error| {
            self.warn(error, &format!("cannot list {}", info.name));
            Vec::new()
        });
        listed.retain(|found| self.filter.admits(found));
        if listed.is_empty() {
            return Ok(());
        }
        let managed = self.managed_ids(link, kind).await?;
        listed.retain(|found| {
            !managed.contains(&found.id)
                && self.seen.insert((link.realm.clone(), info.name, found.id.clone()))
        });
        let terraforms = self.terraforms_ids(link, kind).await?;
        listed.retain(|found| {
            let holder = terraforms.get(&found.id);
            self.warnings.extend(holder.map(|holder| still_terraforms(holder, found)));
            holder.is_none()
        });
        listed.sort_by(|a, b| (&a.name, &a.id).cmp(&(&b.name, &b.id)));

        let mut reads = Vec::new();
        for found in listed {
            let address = self.address_for(kind, &found)?;
            reads.push(async move {
                let reading = Reading { address: address.clone(), wanted: Vec::new() };
                (kind.import(link, &found.id, &reading).await, address, found)
            });
        }
        let read: Vec<_> = stream::iter(reads).buffered(READS_AT_ONCE).collect().await;
        for (outcome, address, found) in read {
            match outcome {
                Ok(data) => self.objects.extend(data.map(|data| Object {
                    address,
                    found,
                    provider: link.name.clone(),
                    spec: info.spec,
                    data,
                })),
                Err(error) => {
                    self.warn(error, &format!("{} {:?} is left out", info.name, found.id))
                }
            }
        }
        Ok(())
    }

    async fn managed_ids(&self, link: &Link, kind: Kind) -> Result<HashSet<String>> {
        let mut asked = Vec::new();
        for existing in self.plan.resources.iter().filter_map(|change| change.existing.as_ref()) {
            let own = existing.link.as_ref().filter(|own| own.realm == link.realm);
            if let Some((own, object)) = own.zip(existing.now.as_ref())
                && existing.kind.info().name == kind.info().name
            {
                asked.push(kind.import_id(own, object));
            }
        }
        let ids: Vec<_> = stream::iter(asked).buffered(READS_AT_ONCE).collect().await;
        ids.into_iter().filter_map(Result::transpose).collect()
    }

    /// The objects in the entries that stay Terraform's, which a plan would refuse to import.
    async fn terraforms_ids(
        &mut self,
        link: &Link,
        kind: Kind,
    ) -> Result<HashMap<String, ObjectId>> {
        let (plan, info) = (self.plan, kind.info());
        let adopted = plan.released();
        let mut asked = Vec::new();
        for theirs in plan.state.foreign_of(info) {
            let own = self.link(&theirs.provider_named(info.provider)).await?;
            if adopted.contains(&theirs.id) || own.is_some_and(|own| own.realm != link.realm) {
                continue;
            }
            asked.push(async move {
                let reading = Reading { address: theirs.id.address.clone(), wanted: Vec::new() };
                let id = match kind.adopt(link, TerraformEntry::of(&theirs), &reading).await {
                    Ok(Some(object)) => kind.import_id(link, &object).await,
                    other => other.map(|_| None),
                };
                (id, theirs.id)
            });
        }
        let answers: Vec<_> = stream::iter(asked).buffered(READS_AT_ONCE).collect().await;
        let mut ids = HashMap::new();
        for (id, holder) in answers {
            match id {
                Ok(id) => ids.extend(id.map(|id| (id, holder))),
                Err(error) => self.warn(error, &format!("Terraform's {holder} may be listed")),
            }
        }
        Ok(ids)
    }

    fn address_for(&mut self, kind: Kind, found: &Found) -> Result<Address> {
        let name = identifier(&found.name, &snake_case(kind.info().spec.name));
        self.addresses.take(&format!("{}.{name}", kind.info().name)).parse()
    }

    fn warn(&mut self, error: Error, what: &str) {
        let warnings = error.into_diagnostics().into_iter();
        self.warnings.extend(warnings.map(|problem| problem.prefixed(what).downgraded()));
    }
}

fn still_terraforms(holder: &ObjectId, found: &Found) -> Diagnostic {
    Diagnostic::warning(format!("{:?} is left out, because Terraform's entry has it", found.id))
        .with_detail("Declare it at that address to adopt it, or drop the entry with `state rm`.")
        .with_address(holder)
}
