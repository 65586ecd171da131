//! Conversion between [`Data`] and the JSON attributes in state.

use std::sync::Arc;

use serde_json::Value as Json;

use super::{BlockSpec, Data, FieldSpec, Shape, flags};
use crate::{Error, Result};

pub(crate) const DIGEST_PREFIX: &str = "iac-digest:";

/// Stands for a secret output. Nothing is compared with one, so it is spared the slow hash.
pub(crate) const WITHHELD: &str = "iac-digest:none";

pub(crate) fn is_digest(json: &Json) -> bool {
    json.as_str().is_some_and(|text| text.starts_with(DIGEST_PREFIX))
}

/// Gives what is stored in place of a secret.
pub(crate) type Digester<'a> = &'a dyn Fn(&Json) -> Result<String>;

/// `data` as it is stored.
pub(crate) fn to_json(spec: &BlockSpec, data: &Data, digest: Digester<'_>) -> Result<Json> {
    Ok(match data {
        Data::Unset | Data::Null | Data::Unknown { .. } => Json::Null,
        Data::Known(json) => Json::clone(json),
        Data::Secret(json) => digest(json)?.into(),
        Data::Digest(text) => text.as_str().into(),
        Data::Members(members) => {
            members.iter().map(|member| to_json(spec, member, digest)).collect::<Result<_>>()?
        }
        Data::Block(fields) => {
            let entries = spec.fields.iter().zip(fields);
            let entries = entries
                .map(|(field, data)| Ok((field.name, field_to_json(spec, field, data, digest)?)));
            entries.collect::<Result<_>>()?
        }
    })
}

pub(super) fn field_to_json(
    spec: &BlockSpec,
    field: &FieldSpec,
    data: &Data,
    digest: Digester<'_>,
) -> Result<Json> {
    if data.is_secret() && field.has(flags::OUTPUT) && field.has(flags::SECRET) {
        return Ok(WITHHELD.into());
    }
    to_json(field.nested().unwrap_or(spec), data, digest)
}

pub(crate) fn from_json(spec: &BlockSpec, json: &Json) -> Result<Data> {
    let Json::Object(entries) = json else {
        return Err(Error::new(format!("the stored {} is not an object", spec.name)));
    };
    let fields = spec.fields.iter().map(|field| {
        let json = entries.get(field.name).unwrap_or(&Json::Null);
        field_from_json(field, json, || Arc::new(json.clone()))
    });
    fields.collect::<Result<_>>().map(Data::Block)
}

/// `shared` gives `json` again, for a leaf to keep.
pub(super) fn field_from_json(
    field: &FieldSpec,
    json: &Json,
    shared: impl FnOnce() -> Arc<Json>,
) -> Result<Data> {
    Ok(match (&field.shape, json) {
        (Shape::Members(_), Json::Null) => Data::Members(Vec::new()),
        (_, Json::Null) => Data::Null,
        (Shape::Leaf, Json::String(text)) if field.takes_secrets() && is_digest(json) => {
            Data::Digest(text.clone())
        }
        (Shape::Leaf, _) if field.has(flags::SECRET) => Data::Secret(shared()),
        (Shape::Leaf, _) => Data::Known(shared()),
        (Shape::Block(spec), json) => from_json(spec, json)?,
        (Shape::Members(spec), Json::Array(members)) => Data::Members(
            members.iter().map(|member| from_json(spec, member)).collect::<Result<_>>()?,
        ),
        (Shape::Members(_), _) => {
            return Err(Error::new(format!("the stored `{}` is not a list", field.name)));
        }
    })
}
