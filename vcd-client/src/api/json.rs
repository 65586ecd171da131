//! What the JSON documents under `/cloudapi` share.

use std::fmt::Display;
use std::str::FromStr;

use serde::de::{DeserializeOwned, Error as _};
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::{Value as Json, json};

use super::{Error, Named, Result};

/// The fields of a document that we have no name for.
pub(super) type Rest = serde_json::Map<String, Json>;

pub(super) fn decode<T: DeserializeOwned>(json: Json) -> Result<T> {
    serde_json::from_value(json).map_err(Error::unexpected)
}

pub(super) fn encode(value: &impl Serialize) -> Result<Json> {
    serde_json::to_value(value).map_err(|error| Error::invalid(error.to_string()))
}

/// The server writes `null` for an empty text or list.
pub(super) fn or_default<'de, D, T>(deserializer: D) -> Result<T, D::Error>
where
    D: Deserializer<'de>,
    T: Deserialize<'de> + Default,
{
    Ok(Option::deserialize(deserializer)?.unwrap_or_default())
}

/// An optional value that is written as text, with the empty text for none.
pub(super) mod blank {
    use super::*;

    pub(in crate::api) fn serialize<S: Serializer, T: Display>(
        value: &Option<T>,
        serializer: S,
    ) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&value.as_ref().map(T::to_string).unwrap_or_default())
    }

    pub(in crate::api) fn deserialize<'de, D: Deserializer<'de>, T: FromStr<Err: Display>>(
        deserializer: D,
    ) -> Result<Option<T>, D::Error> {
        let text: String = or_default(deserializer)?;
        let is_blank = text.is_empty() || text.eq_ignore_ascii_case("any");
        (!is_blank).then(|| text.parse().map_err(D::Error::custom)).transpose()
    }
}

/// An optional id that is written as `{"id": ..}`.
pub(super) mod reference {
    use super::*;

    pub(in crate::api) fn serialize<S: Serializer, T: Serialize>(
        id: &Option<T>,
        serializer: S,
    ) -> Result<S::Ok, S::Error> {
        id.as_ref().map(|id| json!({ "id": id })).serialize(serializer)
    }

    pub(in crate::api) fn deserialize<'de, D: Deserializer<'de>, T: Deserialize<'de>>(
        deserializer: D,
    ) -> Result<Option<T>, D::Error> {
        Ok(Option::<Named<T>>::deserialize(deserializer)?.map(|named| named.id))
    }
}

/// Ids that are written as a list of `{"id": ..}`.
pub(super) mod references {
    use super::*;

    pub(in crate::api) fn serialize<S: Serializer, T: Serialize>(
        ids: &[T],
        serializer: S,
    ) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(ids.iter().map(|id| json!({ "id": id })))
    }

    pub(in crate::api) fn deserialize<'de, D: Deserializer<'de>, T: Deserialize<'de>>(
        deserializer: D,
    ) -> Result<Vec<T>, D::Error> {
        let list: Vec<Named<T>> = or_default(deserializer)?;
        Ok(list.into_iter().map(|named| named.id).collect())
    }
}

/// The members of a list that may be `null`.
pub(super) fn members(list: &Json) -> impl Iterator<Item = &Json> {
    list.as_array().into_iter().flatten()
}

pub(super) fn text(json: &Json) -> String {
    json.as_str().unwrap_or_default().to_owned()
}

pub(super) fn parsed<T: FromStr>(json: &Json) -> Option<T> {
    json.as_str()?.parse().ok()
}
