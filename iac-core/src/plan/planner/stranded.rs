//! Objects that a plan leaves alone while it destroys what they need.
//!
//! Destroying a container takes its contents along, which a plan has to show or not do.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};

use serde_json::Value as Json;

use super::Planner;
use crate::data::{Data, flags};
use crate::plan::{Change, Relocation};
use crate::state::ObjectId;
use crate::{Address, Diagnostic};

/// Why an object is none of the plan's business.
#[derive(Clone, Copy)]
enum Standing {
    LeftOut,
    Forgotten,
    Terraforms,
}

struct Bystander<'a> {
    id: ObjectId,
    /// Our name for its type.
    type_name: String,
    attributes: Cow<'a, Json>,
    dependencies: Vec<Address>,
    standing: Standing,
}

/// What a plan destroys, under each name that a recorded dependency may have for it.
#[derive(Default)]
struct Losses<'a> {
    by_name: HashMap<String, &'a Address>,
    /// Also under each value that contents may know it by.
    by_value: HashMap<(String, String), &'a Address>,
}

impl Planner {
    pub(super) fn check_stranded(&self, removed: &[Change], problems: &mut Vec<Diagnostic>) {
        let changes = self.changes.iter().flatten().chain(removed);
        let destroyed: Vec<&Change> = changes.filter(|change| change.action.deletes()).collect();
        if destroyed.is_empty() {
            return;
        }
        let refused = self.check_declared_contents(problems);
        let bystanders = self.bystanders();
        if bystanders.is_empty() {
            return;
        }
        let losses = Losses::of(&destroyed);
        for one in bystanders.iter().filter(|one| !refused.contains(&one.id.address)) {
            let kind = self.graph.types.get(one.type_name.as_str());
            let fields = kind.into_iter().flat_map(|kind| kind.info().spec.fields);
            let parents = fields.filter(|field| field.has(flags::PARENT));
            let mut parents = parents.filter_map(|field| scalar(&one.attributes[field.name]));
            let problem = match parents.find_map(|value| losses.holder(&one.dependencies, &value)) {
                Some(holder) => Some(one.standing.held_by(holder, "destroyed")),
                None => (one.dependencies.iter())
                    .find_map(|name| losses.by_name.get(name.as_str()))
                    .map(|needed| one.standing.needs(needed)),
            };
            problems.extend(problem.map(|problem| self.graph.locate(&one.id, problem)));
        }
    }

    /// A declaration says exactly what holds it. Gives the addresses that are refused.
    fn check_declared_contents(&self, problems: &mut Vec<Diagnostic>) -> HashSet<&Address> {
        let mut refused = HashSet::new();
        let left_out =
            self.graph.nodes.iter().filter(|node| self.selection.leaves_out(node.address()));
        for (node, declared) in left_out.filter_map(|node| Some((node, node.declared()?))) {
            let parents = declared.config.dependencies(|field| field.has(flags::PARENT));
            let parents = parents.handles().iter();
            let mut parents =
                parents.filter_map(|parent| self.changes.get(parent.index())?.as_ref());
            if let Some(parent) = parents.find(|parent| parent.action.replaces()) {
                problems.push(node.locate(Standing::LeftOut.held_by(parent.address(), "replaced")));
                refused.insert(node.address());
            }
        }
        refused
    }

    fn bystanders(&self) -> Vec<Bystander<'_>> {
        let (graph, state) = (&*self.graph, &*self.state);
        if !self.options.is_narrowed() && graph.forgotten.is_empty() && state.foreign.is_empty() {
            return Vec::new();
        }
        // Faults in the moves have been reported.
        let relocation = Relocation::new(graph, state, &mut Vec::new());
        let ours = relocation.place(&mut Vec::new()).into_iter().filter_map(|placed| {
            let standing = match self.selection.leaves_out(&placed.id.address) {
                _ if placed.forgotten => Standing::Forgotten,
                true => Standing::LeftOut,
                false => return None,
            };
            let recorded = placed.object.notes.dependencies.iter();
            Some(Bystander {
                type_name: placed.id.address.type_name().to_owned(),
                attributes: Cow::Owned(placed.object.attributes.to_json()),
                dependencies: recorded.map(|it| relocation.dependency(it)).collect(),
                id: placed.id,
                standing,
            })
        });
        let theirs = self.left_to_terraform().map(|object| {
            let (address, recorded) = (&object.id.address, object.dependencies.iter());
            Bystander {
                type_name: relocation.own_spelling(address).type_name().to_owned(),
                attributes: Cow::Borrowed(object.attributes),
                dependencies: recorded
                    .flat_map(|it| [relocation.terraform_dependency(address, it), it.clone()])
                    .collect(),
                id: object.id,
                standing: Standing::Terraforms,
            }
        });
        ours.chain(theirs).collect()
    }
}

impl<'a> Losses<'a> {
    fn of(destroyed: &[&'a Change]) -> Self {
        let mut losses = Self::default();
        for change in destroyed {
            let (address, Some(existing)) = (change.address(), &change.existing) else { continue };
            let names = [
                address.as_str().to_owned(),
                address.resource().to_owned(),
                address.without_keys(),
                existing.stored_as.address.without_keys(),
            ];
            let fields = change.spec.fields.iter().enumerate().filter(|(_, field)| {
                field.has(flags::IDENTITY | flags::OUTPUT) || matches!(field.name, "id" | "name")
            });
            for (index, _) in fields {
                let Some(Data::Known(json)) = existing.now.as_ref().map(|now| now.field(index))
                else {
                    continue;
                };
                let keys = names.iter().filter_map(|name| Some((name.clone(), scalar(json)?)));
                losses.by_value.extend(keys.map(|key| (key, address)));
            }
            losses.by_name.extend(names.map(|name| (name, address)));
        }
        losses
    }

    /// The one among `dependencies` that a `parent` field names by `value`.
    fn holder(&self, dependencies: &[Address], value: &str) -> Option<&'a Address> {
        let mut keys = dependencies.iter().map(|name| (name.as_str().to_owned(), value.to_owned()));
        keys.find_map(|key| self.by_value.get(&key).copied())
    }
}

impl Standing {
    fn clause(self) -> &'static str {
        match self {
            Self::LeftOut => "this is left out",
            Self::Forgotten => "this is only forgotten",
            Self::Terraforms => "this entry of Terraform's stays",
        }
    }

    fn held_by(self, holder: &Address, fate: &str) -> Diagnostic {
        let remedy = match self {
            Self::LeftOut => "Include both in the plan, or neither.",
            Self::Forgotten => "Forget both, or neither.",
            Self::Terraforms => {
                "Declare it, so that the plan shows what becomes of it, or drop the entry with \
                 `state rm`."
            }
        };
        Diagnostic::error(format!("{}, but {holder}, which holds it, is {fate}", self.clause()))
            .with_detail(remedy)
    }

    fn needs(self, needed: &Address) -> Diagnostic {
        Diagnostic::warning(format!(
            "{}, but depends on {needed}, which is destroyed",
            self.clause()
        ))
    }
}

/// Providers differ on whether an id is a number or text.
fn scalar(json: &Json) -> Option<String> {
    match json {
        Json::String(text) if !text.is_empty() => Some(text.clone()),
        Json::Number(number) => Some(number.to_string()),
        _ => None,
    }
}
