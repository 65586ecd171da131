//! The schemas of the resource types.

use std::any::TypeId;

use serde_json::{Value as Json, json};

use super::{provider_name, put};
use crate::data::{BlockSpec, FieldSpec, Shape, flags};
use crate::stack::NodeKind;
use crate::{Engine, GiB, MiB};

/// What `providers schema -json` prints: every resource type of the providers that the stack
/// declares, and the data sources that it uses.
///
/// The stack function runs only as far as it gets without a platform, and its errors are ignored.
pub fn schemas(engine: &Engine) -> Json {
    let graph = engine.declarations();
    let mut providers = json!({});
    let mut add = |provider: &str, section: &str, name: &str, version: u64, spec: &BlockSpec| {
        let provider = &mut providers[provider_name(provider)];
        // Credentials are set in Rust, so a provider itself has no attributes.
        provider["provider"] = json!({ "version": 0 });
        provider[section][name] = json!({ "version": version, "block": block(spec) });
    };
    for info in graph.types.values().map(|kind| kind.info()) {
        add(info.provider, "resource_schemas", info.name, info.schema_version, info.spec);
    }
    for node in &graph.nodes {
        if let NodeKind::Lookup(lookup) = &node.kind {
            let name = node.address().type_name();
            add(&lookup.provider, "data_source_schemas", name, 0, lookup.spec);
        }
    }
    providers.sort_all_objects();
    json!({ "format_version": "1.0", "provider_schemas": providers })
}

fn block(spec: &BlockSpec) -> Json {
    let mut block = json!({ "description_kind": "plain" });
    for field in spec.fields {
        let nested = |mode, spec| json!({ "nesting_mode": mode, "block": self::block(spec) });
        let (section, schema) = match field.shape {
            Shape::Leaf => ("attributes", attribute(field)),
            Shape::Block(spec) => ("block_types", nested("single", spec)),
            Shape::Members(spec) => ("block_types", nested("list", spec)),
        };
        block[section][field.name] = schema;
    }
    block
}

fn attribute(field: &FieldSpec) -> Json {
    let mut attribute = json!({ "type": value_type(field), "description_kind": "plain" });
    for (key, holds) in [
        ("required", field.has(flags::REQUIRED)),
        ("optional", !field.has(flags::REQUIRED | flags::OUTPUT)),
        ("computed", field.has(flags::OUTPUT | flags::COMPUTED)),
        ("sensitive", field.has(flags::SECRET)),
    ] {
        put(&mut attribute, key, holds.then_some(true));
    }
    attribute
}

fn value_type(field: &FieldSpec) -> Json {
    // A size is read from text as well, but always written as a number.
    if [TypeId::of::<MiB>(), TypeId::of::<GiB>()].contains(&(field.setter.type_id)()) {
        return json!("number");
    }
    let mut found = field.value_type.map_or(json!("dynamic"), |find| find());
    if field.has(flags::UNORDERED) && found[0] == "list" {
        found[0] = json!("set");
    }
    found
}
