//! The untyped form of a resource, on which the engine works.

mod attributes;
mod equality;
mod kept;
mod path;
mod spec;
mod stored;

use std::sync::Arc;

use serde_json::Value as Json;

pub(crate) use attributes::Attributes;
pub(crate) use equality::{canonical, same_json};
pub(crate) use kept::Kept;
pub use path::FieldPath;
pub(crate) use path::{FieldSet, Step};
pub use spec::{BlockSpec, FieldSpec, Setter, Shape, flags};
pub(crate) use stored::{DIGEST_PREFIX, WITHHELD, from_json, is_digest, to_json};

use crate::Key;

/// A resource, or a part of one, laid out as its [`BlockSpec`] says.
#[derive(Clone, Default, PartialEq)]
pub enum Data {
    /// Left to the platform.
    #[default]
    Unset,
    /// Known to have no value.
    Null,
    /// Known only after apply.
    Unknown {
        /// Whether it will be a secret.
        secret: bool,
    },
    /// A plain value.
    Known(Arc<Json>),
    /// A value that is neither shown nor stored.
    Secret(Arc<Json>),
    /// What state holds in place of a secret.
    Digest(String),
    /// One entry for each field of the block.
    Block(Vec<Data>),
    /// The blocks of a keyed list.
    Members(Vec<Data>),
}

static UNSET: Data = Data::Unset;

impl Data {
    pub(crate) const UNKNOWN: Self = Self::Unknown { secret: false };

    pub(crate) fn leaf(json: Json, secret: bool) -> Self {
        match json {
            Json::Null => Self::Null,
            json if secret => Self::Secret(Arc::new(json)),
            json => Self::Known(Arc::new(json)),
        }
    }

    pub(crate) fn is_absent(&self) -> bool {
        matches!(self, Self::Unset | Self::Null)
    }

    pub(crate) fn is_secret(&self) -> bool {
        matches!(self, Self::Secret(_) | Self::Digest(_) | Self::Unknown { secret: true })
    }

    /// The value of a leaf, secret or not.
    pub(crate) fn json(&self) -> Option<&Json> {
        match self {
            Self::Known(json) | Self::Secret(json) => Some(json),
            _ => None,
        }
    }

    pub(crate) fn field(&self, index: usize) -> &Self {
        match self {
            Self::Block(fields) => fields.get(index).unwrap_or(&UNSET),
            _ => &UNSET,
        }
    }

    pub(crate) fn members(&self) -> &[Self] {
        match self {
            Self::Members(members) => members,
            _ => &[],
        }
    }

    /// The key of this member of a list.
    pub(crate) fn key(&self, spec: &BlockSpec) -> Option<Key> {
        Some(match self.field(spec.key_index()?).json()? {
            Json::String(name) => Key::Name(name.clone()),
            other => match other.as_u64().and_then(|index| usize::try_from(index).ok()) {
                Some(index) => Key::Index(index),
                None => Key::Name(other.to_string()),
            },
        })
    }

    pub(crate) fn member(&self, spec: &BlockSpec, key: &Key) -> Option<&Self> {
        self.members().iter().find(|member| member.key(spec).as_ref() == Some(key))
    }

    pub(crate) fn has_unknowns(&self) -> bool {
        match self {
            Self::Unknown { .. } => true,
            Self::Block(parts) | Self::Members(parts) => parts.iter().any(Self::has_unknowns),
            _ => false,
        }
    }

    /// The text of every secret inside.
    pub(crate) fn secrets(&self) -> Vec<String> {
        let mut found = Vec::new();
        self.collect_secrets(&mut found);
        found
    }

    fn collect_secrets(&self, found: &mut Vec<String>) {
        fn texts(json: &Json, found: &mut Vec<String>) {
            match json {
                Json::String(text) if !text.is_empty() => found.push(text.clone()),
                Json::Array(items) => items.iter().for_each(|item| texts(item, found)),
                Json::Object(entries) => entries.values().for_each(|item| texts(item, found)),
                _ => {}
            }
        }
        match self {
            Self::Secret(json) => texts(json, found),
            Self::Block(parts) | Self::Members(parts) => {
                parts.iter().for_each(|part| part.collect_secrets(found));
            }
            _ => {}
        }
    }

    /// What lies at `steps`, or `None` if a list has no such member.
    pub(crate) fn at(&self, mut spec: &BlockSpec, steps: &[Step]) -> Option<&Self> {
        let mut data = self;
        for step in steps {
            data = match step {
                _ if matches!(data, Self::Unset | Self::Unknown { .. }) => return Some(data),
                Step::Key(key) => data.member(spec, key)?,
                Step::Field(_) if !matches!(data, Self::Block(_)) => return Some(data),
                Step::Field(name) => {
                    let (index, field) = spec.field(name)?;
                    spec = field.nested().unwrap_or(spec);
                    data.field(index)
                }
            };
        }
        Some(data)
    }

    pub(crate) fn at_mut(&mut self, mut spec: &BlockSpec, steps: &[Step]) -> Option<&mut Self> {
        let mut data = self;
        for step in steps {
            data = match (step, data) {
                (Step::Key(key), Self::Members(members)) => {
                    members.iter_mut().find(|member| member.key(spec).as_ref() == Some(key))?
                }
                (Step::Field(name), Self::Block(fields)) => {
                    let (index, field) = spec.field(name)?;
                    spec = field.nested().unwrap_or(spec);
                    fields.get_mut(index)?
                }
                _ => return None,
            };
        }
        Some(data)
    }

    /// Visits every leaf together with its counterpart in `other`, matching members by key.
    pub(crate) fn zip_leaves(
        &mut self,
        spec: &BlockSpec,
        other: &Self,
        visit: &mut dyn FnMut(&FieldSpec, &mut Self, &Self),
    ) {
        let Self::Block(fields) = self else { return };
        for (index, (field, data)) in spec.fields.iter().zip(fields).enumerate() {
            let counterpart = other.field(index);
            match (&field.shape, data) {
                (Shape::Leaf, data) => visit(field, data, counterpart),
                (Shape::Block(spec), data) => data.zip_leaves(spec, counterpart, visit),
                (Shape::Members(spec), Self::Members(members)) => {
                    for member in members {
                        let twin = member.key(spec).and_then(|key| counterpart.member(spec, &key));
                        member.zip_leaves(spec, twin.unwrap_or(&UNSET), visit);
                    }
                }
                (Shape::Members(_), _) => {}
            }
        }
    }

    /// Gives an object that a backend returned what only the engine knows: the values that the
    /// platform does not report, which values are secret, and the declared spelling of the rest.
    pub(crate) fn completed_from(mut self, spec: &BlockSpec, known: &Self) -> Self {
        self.zip_leaves(spec, known, &mut |field, observed, known| {
            let echoes_digest = matches!(
                (observed.json(), known),
                (Some(Json::String(text)), Self::Digest(digest)) if text == digest
            );
            let is_unreported = !known.has_unknowns()
                && (field.has(flags::WRITE_ONLY)
                    || (field.has(flags::KEPT) && observed.is_blank()));
            if is_unreported || echoes_digest || observed.same(known, field) {
                if !known.is_absent() {
                    *observed = known.clone();
                } else if !observed.is_blank() {
                    *observed = Self::Null;
                }
            } else if known.is_secret() {
                observed.hide();
            }
        });
        self
    }

    /// As [`completed_from`](Self::completed_from), after an update of `prior` was cut short.
    /// State does not say whether the values that it was sending are secret, so any may be.
    pub(crate) fn completed_after_update(self, spec: &BlockSpec, prior: &Self) -> Self {
        let mut found = self.completed_from(spec, prior);
        found.zip_leaves(spec, prior, &mut |field, found, prior| {
            if field.takes_secrets() && !field.has(flags::OUTPUT) && !found.same(prior, field) {
                found.hide();
            }
        });
        found
    }

    /// Makes secret each value whose counterpart in `declared` is.
    pub(crate) fn hide_like(&mut self, spec: &BlockSpec, declared: &Self) {
        self.zip_leaves(spec, declared, &mut |_, own, declared| {
            if declared.is_secret() {
                own.hide();
            }
        });
    }

    pub(crate) fn hide(&mut self) {
        if let Self::Known(json) = self {
            *self = Self::Secret(json.clone());
        }
    }

    /// Whether a field that tells the object from all others is known only after apply.
    pub(crate) fn has_unknown_identity(&self, spec: &BlockSpec) -> bool {
        let mut fields = spec.fields.iter().enumerate();
        fields.any(|(index, field)| field.has(flags::IDENTITY) && self.field(index).has_unknowns())
    }

    /// The values of the fields that tell the object from all others, if all are known.
    pub(crate) fn identity(&self, spec: &BlockSpec) -> Option<String> {
        let marked = spec.fields.iter().enumerate().filter(|(_, f)| f.has(flags::IDENTITY));
        let parts = marked.map(|(index, field)| match self.field(index) {
            Self::Known(json) => Some(format!("{} = {json}", field.name)),
            _ => None,
        });
        let parts: Vec<String> = parts.collect::<Option<_>>()?;
        (!parts.is_empty()).then(|| parts.join(", "))
    }
}

impl std::fmt::Debug for Data {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Unset | Self::Null => f.write_str("null"),
            Self::Unknown { .. } => f.write_str("(known after apply)"),
            Self::Known(json) => write!(f, "{json}"),
            Self::Secret(_) | Self::Digest(_) => f.write_str(crate::secret::MASK),
            Self::Block(parts) | Self::Members(parts) => f.debug_list().entries(parts).finish(),
        }
    }
}
