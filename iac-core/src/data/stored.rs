//! Conversion between [`Data`] and the JSON attributes in state.

use serde_json::Value as Json;

use super::{BlockSpec, Data, Shape, flags};
use crate::{Error, Result};

pub(crate) const DIGEST_PREFIX: &str = "iac-digest:";

/// Stands for a secret output. Nothing is compared with one, so it is spared the slow hash.
pub(crate) const WITHHELD: &str = "iac-digest:none";

pub(crate) fn is_digest(json: &Json) -> bool {
    json.as_str().is_some_and(|text| text.starts_with(DIGEST_PREFIX))
}

/// The attributes to store, with what `digest` gives in place of each secret.
pub(crate) fn to_json(
    spec: &BlockSpec,
    data: &Data,
    digest: &dyn Fn(&Json) -> Result<String>,
) -> Result<Json> {
    Ok(match data {
        Data::Unset | Data::Null | Data::Unknown { .. } => Json::Null,
        Data::Known(json) => json.clone(),
        Data::Secret(json) => digest(json)?.into(),
        Data::Digest(text) => text.as_str().into(),
        Data::Members(members) => {
            members.iter().map(|member| to_json(spec, member, digest)).collect::<Result<_>>()?
        }
        Data::Block(fields) => {
            let entries = spec.fields.iter().zip(fields).map(|(field, data)| {
                if data.is_secret() && field.has(flags::OUTPUT) && field.has(flags::SECRET) {
                    return Ok((field.name, WITHHELD.into()));
                }
                Ok((field.name, to_json(field.nested().unwrap_or(spec), data, digest)?))
            });
            entries.collect::<Result<_>>()?
        }
    })
}

pub(crate) fn from_json(spec: &BlockSpec, json: &Json) -> Result<Data> {
    let Json::Object(entries) = json else {
        return Err(Error::new(format!("the stored {} is not an object", spec.name)));
    };
    let fields = spec.fields.iter().map(|field| {
        Ok(match (&field.shape, entries.get(field.name).unwrap_or(&Json::Null)) {
            (Shape::Members(_), Json::Null) => Data::Members(Vec::new()),
            (_, Json::Null) => Data::Null,
            (Shape::Leaf, json @ Json::String(text))
                if field.takes_secrets() && is_digest(json) =>
            {
                Data::Digest(text.clone())
            }
            (Shape::Leaf, json) => Data::leaf(json.clone(), field.has(flags::SECRET)),
            (Shape::Block(spec), json) => from_json(spec, json)?,
            (Shape::Members(spec), Json::Array(members)) => Data::Members(
                members.iter().map(|member| from_json(spec, member)).collect::<Result<_>>()?,
            ),
            (Shape::Members(_), _) => {
                return Err(Error::new(format!("the stored `{}` is not a list", field.name)));
            }
        })
    });
    fields.collect::<Result<_>>().map(Data::Block)
}
