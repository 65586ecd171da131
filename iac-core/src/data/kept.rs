//! Secrets that a platform reveals only once, so that state has to hold them.

use std::collections::BTreeMap;

use serde_json::Value as Json;

use super::{BlockSpec, Data, FieldSpec, flags};

/// The values of an object's `kept` fields, by name.
pub(crate) type Kept = BTreeMap<String, Json>;

impl BlockSpec {
    pub(crate) fn kept_fields(&self) -> impl Iterator<Item = (usize, &'static FieldSpec)> {
        self.fields.iter().enumerate().filter(|(_, field)| field.has(flags::KEPT))
    }
}

impl Data {
    pub(crate) fn kept(&self, spec: &BlockSpec) -> Kept {
        let present = spec.kept_fields().filter(|(index, _)| !self.field(*index).is_blank());
        let values = present.filter_map(|(index, field)| {
            Some((field.name.to_owned(), self.field(index).json()?.clone()))
        });
        values.collect()
    }

    pub(crate) fn with_kept(mut self, spec: &BlockSpec, kept: &Kept) -> Self {
        let Self::Block(fields) = &mut self else { return self };
        for (index, field) in spec.kept_fields() {
            if let Some(slot) = fields.get_mut(index) {
                *slot =
                    kept.get(field.name).map_or(Self::Null, |json| Self::leaf(json.clone(), true));
            }
        }
        self
    }
}
