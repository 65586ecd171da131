//! Which discovered objects refer to which, so that the code gives the engine their order.

use std::any::TypeId;
use std::collections::HashMap;

use serde_json::Value as Json;

use super::Object;
use super::literal::is_commonplace;
use super::names::snake_case;
use crate::data::{Data, FieldSpec, flags};

/// A field of the object with this index.
pub(super) type Source = (usize, &'static FieldSpec);

/// The fields by which objects are known, under their type and value.
pub(super) struct Links<'a> {
    objects: &'a [&'a Object],
    sources: HashMap<(TypeId, String), Vec<Source>>,
}

impl<'a> Links<'a> {
    pub(super) fn among(objects: &'a [&'a Object]) -> Self {
        let mut sources: HashMap<_, Vec<Source>> = HashMap::new();
        for (index, object) in objects.iter().enumerate() {
            for (position, field) in object.spec.fields.iter().enumerate() {
                if let Data::Known(value) = object.data.field(position)
                    && names_its_object(object, field)
                {
                    let key = ((field.setter.type_id)(), value.to_string());
                    sources.entry(key).or_default().push((index, field));
                }
            }
        }
        Self { objects, sources }
    }

    /// The one other object that `field` of the object `user` names by `value`.
    pub(super) fn source(&self, user: usize, field: &FieldSpec, value: &Json) -> Option<Source> {
        let candidates = self.sources.get(&((field.setter.type_id)(), value.to_string()))?;
        let mut fitting = candidates.iter().filter(|(index, source)| {
            let spec = self.objects[*index].spec;
            let is_named_after = is_named_after(field, &snake_case(spec.name), source);
            spec.name != self.objects[user].spec.name
                && (is_named_after || !is_commonplace(&field.setter))
                && !(source.setter.refers_to_option && field.has(flags::REQUIRED))
        });
        fitting.next().filter(|_| fitting.next().is_none()).copied()
    }

    /// The objects that a list of ids names, if all of them were found and are of one type.
    pub(super) fn sources(&self, field: &FieldSpec, value: &Json) -> Option<Vec<Source>> {
        let ids = value.as_array().filter(|ids| !ids.is_empty() && field.name.ends_with("_ids"))?;
        let types = self.objects.iter().flat_map(|object| object.spec.fields);
        let mut types = types.filter(|id| id.name == "id" && !is_commonplace(&id.setter));
        types.find_map(|id_field| {
            let only = |id: &Json| match self
                .sources
                .get(&((id_field.setter.type_id)(), id.to_string()))?[..]
            {
                [only] => Some(only),
                _ => None,
            };
            ids.iter().map(only).collect()
        })
    }
}

/// As `pool`, `vapp_name` and `vm_id` are, and `zone` after the name of an `sdn_zone_vlan`.
fn is_named_after(field: &FieldSpec, kind: &str, source: &FieldSpec) -> bool {
    field.name == kind
        || field.name == format!("{kind}_{}", source.name)
        || (field.name == source.name && field.name == format!("{kind}_id"))
        || (source.name == "name" && kind.split('_').skip(1).any(|word| word == field.name))
}

fn names_its_object(object: &Object, field: &FieldSpec) -> bool {
    let identity = object.spec.fields.iter().filter(|field| field.has(flags::IDENTITY));
    // A firewall is identified by its gateway's id, and is not that gateway.
    let is_own = |kind: &str| snake_case(object.spec.name).ends_with(kind);
    matches!(field.name, "id" | "name" | "volume_id")
        || (field.has(flags::IDENTITY)
            && identity.count() == 1
            && field.name.strip_suffix("_id").is_none_or(is_own))
}
