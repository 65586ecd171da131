//! What takes the place of the platforms in an offline plan.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use serde_json::Value as Json;

use crate::backend::erased::ResourceKind;
use crate::data::{BlockSpec, Data, from_json};
use crate::plan::{Existing, Placed};
use crate::stack::Graph;
use crate::state::ObjectId;
use crate::{Address, Context, Diagnostic, Error, Result, text};

#[derive(Clone, Default)]
pub(crate) struct Given {
    /// The outputs of data sources, and of resources whose apply is pretended.
    pub answers: HashMap<Address, Json>,
    /// The types in a pretended state. A test's stack need not declare their provider.
    pub types: HashMap<&'static str, &'static dyn ResourceKind>,
    /// Each declaration as it was when its apply was pretended.
    pub declarations: HashMap<Address, Data>,
    /// Whether a data source without an answer gets made-up outputs.
    pub invents_answers: bool,
    /// Whether each resource is taken as applied, with made-up outputs, once it is planned.
    pub pretends: bool,
}

impl Given {
    /// `object`, with the outputs that are given for `address` laid over it, if there are any.
    pub(super) fn answer(
        &self,
        address: &Address,
        spec: &BlockSpec,
        object: &Data,
    ) -> Option<Result<Data>> {
        self.answers.get(address).map(|outputs| overlaid(spec, object, outputs))
    }

    /// The objects as state has them.
    pub(super) fn existing(
        &self,
        graph: &Graph,
        placed: &[Placed<'_>],
        problems: &mut Vec<Diagnostic>,
    ) -> BTreeMap<ObjectId, Arc<Existing>> {
        let read = |one: &Placed<'_>| {
            let name = one.id.address.type_name();
            let kind = graph.types.get(name).or(self.types.get(name));
            let kind = *kind.context(format_args!("the type {name} is unknown"))?;
            Ok::<_, Error>(Existing {
                stored_as: one.stored_as.clone(),
                kind,
                link: None,
                is_forgotten: one.forgotten,
                notes: one.object.notes.clone(),
                then: None,
                now: Some(one.object.data(kind)?),
                takeover: None,
            })
        };
        let mut existing = BTreeMap::new();
        for one in placed {
            match read(one) {
                Ok(found) => drop(existing.insert(one.id.clone(), Arc::new(found))),
                Err(error) => problems.extend(error.into_diagnostics()),
            }
        }
        existing
    }
}

fn overlaid(spec: &BlockSpec, object: &Data, outputs: &Json) -> Result<Data> {
    let names = || spec.fields.iter().map(|field| field.name);
    let given = outputs.as_object().ok_or("its answer has to be a JSON object")?;
    if let Some(unknown) = given.keys().find(|key| spec.field(key).is_none()) {
        let error = Error::new(format!("its answer has the unknown field {unknown:?}"));
        return Err(error.with_detail(text::choices(unknown, names())));
    }
    let answer = from_json(spec, outputs)?;
    let fields = names().enumerate().map(|(index, name)| match object.field(index) {
        own if !given.contains_key(name) && !own.is_absent() => own.clone(),
        _ => answer.field(index).clone(),
    });
    Ok(Data::Block(fields.collect()))
}
