//! A value, with the masks that say which parts of it are unknown or secret.

use serde_json::{Map, Value as Json, json};

use crate::data::{BlockSpec, Data, is_digest};

/// A mask is `false` where nothing inside is marked. Terraform spells out `[false]` for a list,
/// which Ansible takes for a secret and blanks.
#[derive(Clone)]
pub(super) struct Masked {
    pub value: Json,
    pub unknown: Json,
    pub sensitive: Json,
}

impl Masked {
    pub(super) fn plain(value: Json) -> Self {
        Self { value, unknown: false.into(), sensitive: false.into() }
    }

    pub(super) fn secret() -> Self {
        Self { sensitive: true.into(), ..Self::plain(Json::Null) }
    }

    /// A leaf needs no `spec`.
    pub(super) fn of(spec: Option<&BlockSpec>, data: &Data) -> Self {
        match data {
            Data::Unset | Data::Null => Self::plain(Json::Null),
            Data::Known(json) => Self::plain(Json::clone(json)),
            Data::Secret(_) | Data::Digest(_) => Self::secret(),
            Data::Unknown { secret } => {
                Self { value: Json::Null, unknown: true.into(), sensitive: (*secret).into() }
            }
            Data::Members(members) => Self::list(members.iter().map(|one| Self::of(spec, one))),
            Data::Block(values) => {
                let fields = spec.iter().flat_map(|spec| spec.fields).zip(values);
                Self::object(fields.map(|(field, it)| (field.name, Self::of(field.nested(), it))))
            }
        }
    }

    /// Attributes as state holds them, in which a digest stands for each secret.
    pub(super) fn of_stored(json: &Json) -> Self {
        match json {
            Json::Array(items) => Self::list(items.iter().map(Self::of_stored)),
            Json::Object(entries) => {
                Self::object(entries.iter().map(|(key, it)| (key.as_str(), Self::of_stored(it))))
            }
            _ if is_digest(json) => Self::secret(),
            _ => Self::plain(json.clone()),
        }
    }

    pub(super) fn object<'a>(parts: impl Iterator<Item = (&'a str, Self)>) -> Self {
        let (mut value, mut unknown, mut sensitive) = (Map::new(), Map::new(), Map::new());
        for (name, part) in parts {
            if part.unknown != true {
                value.insert(name.to_owned(), part.value);
            }
            for (mask, marks) in [(&mut unknown, part.unknown), (&mut sensitive, part.sensitive)] {
                if marks != false {
                    mask.insert(name.to_owned(), marks);
                }
            }
        }
        let mask = |marks: Map<_, _>| if marks.is_empty() { false.into() } else { marks.into() };
        Self { value: value.into(), unknown: mask(unknown), sensitive: mask(sensitive) }
    }

    fn list(parts: impl Iterator<Item = Self>) -> Self {
        let (value, unknown, sensitive): (Vec<_>, Vec<_>, Vec<_>) =
            parts.map(|part| (part.value, part.unknown, part.sensitive)).collect();
        let mask = |marks: Vec<Json>| {
            if marks.iter().all(|mark| mark == false) { false.into() } else { marks.into() }
        };
        Self { value: value.into(), unknown: mask(unknown), sensitive: mask(sensitive) }
    }

    /// The masks of a whole resource are objects, even if they mark nothing.
    pub(super) fn whole(self) -> Self {
        let object = |mask: Json| if mask == false { json!({}) } else { mask };
        Self { value: self.value, unknown: object(self.unknown), sensitive: object(self.sensitive) }
    }
}
