//! The `values` of a state or a plan: outputs, and resources in their modules.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value as Json, json};

use super::masked::Masked;
use super::{TERRAFORM_VERSION, provider_name, put};
use crate::backend::Verb;
use crate::builtin::{AnsibleGroup, AnsibleHost};
use crate::state::{Foreign, ForeignObject, Notes, Object, ObjectId};
use crate::{Address, Key, Output, State, backend::Resource};

/// What `show -json` prints for a state.
///
/// Of another tool's entries only `ansible_host` and `ansible_group` have values, since the others
/// may hold secrets that nothing marks.
pub fn state(state: &State) -> Json {
    let outputs = state.outputs().map(|output| (output.name(), stored_output(output)));
    document(values(stored_resources(state), outputs.collect()))
}

pub(super) fn document(values: Json) -> Json {
    if values == json!({ "root_module": {} }) {
        // Ansible recognises "no state" by this and nothing else.
        return json!({ "format_version": "1.0" });
    }
    json!({ "format_version": "1.0", "terraform_version": TERRAFORM_VERSION, "values": values })
}

pub(super) fn values(resources: BTreeMap<ObjectId, Json>, outputs: Json) -> Json {
    let mut root = Module::default();
    for (id, resource) in resources {
        let path = id.address.modules().map(|(address, ..)| address);
        let module = path.fold(&mut root, |parent, at| parent.children.entry(at).or_default());
        module.resources.push(resource);
    }
    let mut values = json!({ "root_module": root.into_json(None) });
    put(&mut values, "outputs", outputs);
    values
}

#[derive(Default)]
struct Module {
    resources: Vec<Json>,
    children: BTreeMap<String, Module>,
}

impl Module {
    fn into_json(self, address: Option<String>) -> Json {
        let children = self.children.into_iter().map(|(at, child)| child.into_json(Some(at)));
        let mut module = json!({});
        put(&mut module, "address", address);
        put(&mut module, "resources", self.resources);
        put(&mut module, "child_modules", children.collect::<Json>());
        module
    }
}

pub(super) fn stored_output(output: Output<'_>) -> Json {
    if output.is_sensitive() {
        // Even its type may tell something, such as the keys of a map.
        return json!({ "sensitive": true });
    }
    output.to_json().unwrap_or_default()
}

pub(super) fn stored_resources(state: &State) -> BTreeMap<ObjectId, Json> {
    let theirs = state.foreign.iter().flat_map(|entry| {
        entry.objects().into_iter().map(move |object| (object.id.clone(), foreign(entry, &object)))
    });
    let ours = state.objects.iter().map(|(id, object)| (id.clone(), own(id, object)));
    theirs.chain(ours).collect()
}

fn own(id: &ObjectId, object: &Object) -> Json {
    let values = Masked::of_stored(&object.attributes.to_json());
    let provider = provider_name(&object.provider);
    with_notes(resource(id, &provider, object.schema_version, values), &object.notes)
}

fn foreign(entry: &Foreign, object: &ForeignObject<'_>) -> Json {
    let type_name = object.id.address.type_name();
    let is_shown = [AnsibleHost::TYPE_NAME, AnsibleGroup::TYPE_NAME].contains(&type_name);
    let attributes = object.attributes.as_object().filter(|_| is_shown).into_iter().flatten();
    let values = Masked::object(attributes.map(|(name, value)| {
        let is_secret = object.sensitive.contains(name);
        (name.as_str(), if is_secret { Masked::secret() } else { Masked::plain(value.clone()) })
    }));
    let resource = resource(&object.id, entry.source(), object.schema_version, values);
    with_history(resource, &object.dependencies, object.tainted)
}

pub(super) fn with_notes(resource: Json, notes: &Notes) -> Json {
    let mut resource = with_history(resource, &notes.dependencies, notes.tainted);
    let is_unconfirmed = notes.intent.as_ref().is_some_and(|intent| intent.verb == Verb::Create);
    put(&mut resource, "unfinished", (is_unconfirmed || notes.unfinished).then_some(true));
    resource
}

fn with_history(mut resource: Json, dependencies: &[Address], is_tainted: bool) -> Json {
    let dependencies: BTreeSet<String> = dependencies.iter().map(Address::without_keys).collect();
    put(&mut resource, "depends_on", Json::from_iter(dependencies));
    put(&mut resource, "tainted", is_tainted.then_some(true));
    resource
}

pub(super) fn resource(id: &ObjectId, provider: &str, version: u64, values: Masked) -> Json {
    let (mut resource, values) = (heading(&id.address, provider), values.whole());
    resource["schema_version"] = version.into();
    resource["values"] = values.value;
    resource["sensitive_values"] = values.sensitive;
    put(&mut resource, "deposed_key", id.deposed.clone());
    resource
}

/// The keys that a resource and its change have in common.
pub(super) fn heading(address: &Address, provider: &str) -> Json {
    let mut heading = json!({
        "address": address.as_str(),
        "mode": if address.is_data() { "data" } else { "managed" },
        "type": address.type_name(),
        "name": address.name(),
        "provider_name": provider,
    });
    put(&mut heading, "index", address.key().map(index));
    heading
}

pub(super) fn index(key: &Key) -> Json {
    match key {
        Key::Index(index) => json!(index),
        Key::Name(name) => json!(name),
    }
}
