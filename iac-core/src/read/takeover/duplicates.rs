//! Refuses to take over an object that another address manages.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::Arc;

use futures_util::{FutureExt, StreamExt, stream};

use crate::backend::Reading;
use crate::backend::TerraformEntry;
use crate::backend::erased::{Link, Links, ResourceKind};
use crate::data::Data;
use crate::plan::{Existing, Placed, Takeover};
use crate::read::Request;
use crate::stack::Graph;
use crate::state::{ForeignObject, ObjectId};
use crate::{Diagnostic, Result};

/// An object, and the address that has it or is about to.
struct Holder<'a> {
    id: &'a ObjectId,
    kind: &'static dyn ResourceKind,
    link: &'a Link,
    object: Held<'a>,
    is_new: bool,
}

enum Held<'a> {
    Ours(Data),
    Terraforms(&'a ForeignObject<'a>),
}

/// `unread` are the objects in state that this plan leaves out.
pub(in crate::read) async fn duplicates(
    request: &Request<'_>,
    graph: &Graph,
    links: &Links,
    existing: &BTreeMap<ObjectId, Arc<Existing>>,
    unread: &[Placed<'_>],
) -> Vec<Diagnostic> {
    let new = || existing.values().filter(|it| it.takeover.is_some() && !it.kind.info().state_only);
    let types: HashSet<&str> = new().map(|it| it.kind.info().name).collect();
    if types.is_empty() {
        return Vec::new();
    }
    let mut holders = Vec::new();
    for (id, it) in existing.iter().filter(|(id, _)| types.contains(id.address.type_name())) {
        let (Some(link), Some(now)) = (&it.link, &it.now) else { continue };
        let (object, is_new) = (Held::Ours(now.clone()), it.takeover.is_some());
        holders.push(Holder { id, kind: it.kind, link, object, is_new });
    }
    for Placed { id, object, .. } in unread.iter().filter(|placed| !placed.forgotten) {
        let same_platform =
            |link: &&Link| link.platform.is_some() && link.platform == object.notes.platform;
        let link = links.get(&object.provider).or_else(|| links.values().find(same_platform));
        if let Some((kind, link)) = graph.types.get(id.address.type_name()).zip(link)
            && types.contains(kind.info().name)
            && let Ok(stored) = object.data(*kind)
        {
            holders.push(Holder {
                id,
                kind: *kind,
                link,
                object: Held::Ours(stored),
                is_new: false,
            });
        }
    }

    let imports = new().filter(|it| matches!(it.takeover, Some(Takeover::Import(_))));
    let places: BTreeMap<_, _> = imports
        .filter_map(|it| it.link.as_ref().map(|link| (it.kind, link)))
        .map(|(kind, link)| ((kind.info().name, &link.realm), (kind, link)))
        .collect();
    let adopted: HashSet<&ObjectId> = new().map(|it| &it.stored_as).collect();
    let left: Vec<_> = (places.into_values())
        .map(|(kind, link)| (kind, link, request.state.foreign_of(kind.info())))
        .collect();
    for (kind, link, objects) in &left {
        for theirs in objects.iter().filter(|it| !adopted.contains(&it.id)) {
            // Under an alias that the stack lacks, it may be on any platform.
            let own = links.get(&theirs.provider_named(kind.info().provider)).unwrap_or(link);
            if own.realm == link.realm {
                let (id, object) = (&theirs.id, Held::Terraforms(theirs));
                holders.push(Holder { id, kind: *kind, link: own, object, is_new: false });
            }
        }
    }

    holders.sort_by_key(|holder| holder.is_new);
    let names: Vec<_> = holders.iter().map(Holder::name).collect();
    let names: Vec<_> = stream::iter(names).buffered(request.parallelism).collect().boxed().await;
    let mut first = HashMap::new();
    let mut problems = Vec::new();
    for (holder, name) in holders.iter().zip(names) {
        let locate = |problem| graph.locate(holder.id, problem);
        match name {
            Ok(Some(name)) => {
                let key = (&holder.link.realm, holder.kind.info().name, name);
                let other = *first.entry(key).or_insert(holder);
                if holder.is_new && other.id != holder.id {
                    problems.push(locate(already_managed(other)));
                }
            }
            Ok(None) => {}
            // An entry that the stack does not declare must not be able to stop it.
            Err(error) if matches!(holder.object, Held::Terraforms(_)) => {
                let doubt = "cannot check that no import takes this object of Terraform's";
                let found = error.into_diagnostics().into_iter();
                problems.extend(found.map(|it| locate(it.prefixed(doubt).downgraded())));
            }
            Err(error) => problems.extend(error.map(locate).into_diagnostics()),
        }
    }
    problems
}

impl Holder<'_> {
    /// What tells the object from all others of its type on its platform.
    async fn name(&self) -> Result<Option<String>> {
        let found;
        let object = match self.object {
            Held::Ours(ref object) => object,
            Held::Terraforms(theirs) => {
                let entry = TerraformEntry::of(theirs);
                let reading = Reading { address: theirs.id.address.clone(), wanted: Vec::new() };
                found = self.kind.adopt(self.link, entry, &reading).await?;
                let Some(object) = &found else { return Ok(None) };
                object
            }
        };
        match object.identity(self.kind.info().spec) {
            Some(identity) => Ok(Some(identity)),
            None => self.kind.import_id(self.link, object).await,
        }
    }
}

fn already_managed(other: &Holder<'_>) -> Diagnostic {
    let remedy = match other.object {
        _ if other.is_new => "Two addresses cannot share one object. Take one of them away.",
        Held::Ours(_) => "To give it another address, use `moved`.",
        Held::Terraforms(_) => "That entry is Terraform's. To adopt it here, use `moved`.",
    };
    Diagnostic::error(format!("the object is already managed as {}", other.id)).with_detail(remedy)
}
