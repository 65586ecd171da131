//! Conversion between a struct's fields and [`Data`].

use std::fmt::Debug;

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value as Json;

use super::{Planned, Schema};
use crate::data::{BlockSpec, Data};
use crate::{Context, Error, Plain, Result, Secret};

/// The type of a plain field: anything that serde can write and read back, or a [`Secret`] of it.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be a plain field",
    note = "derive `Clone`, `Debug`, `Serialize` and `Deserialize` for it; \
            mark a nested `Schema` struct `#[iac(block)]`"
)]
pub trait Attribute: Plain + Debug {
    #[doc(hidden)]
    const FLAGS: u32 = 0;

    #[doc(hidden)]
    fn to_data(&self) -> Result<Data>;

    #[doc(hidden)]
    fn from_json(json: &Json) -> Result<Self>;

    #[doc(hidden)]
    fn value_type() -> Json;
}

impl<T: Serialize + DeserializeOwned + Plain + Debug> Attribute for T {
    fn to_data(&self) -> Result<Data> {
        Ok(Data::leaf(serde_json::to_value(self)?, false))
    }

    fn from_json(json: &Json) -> Result<Self> {
        Ok(T::deserialize(json)?)
    }

    fn value_type() -> Json {
        super::value_type::of::<T>()
    }
}

impl<T: Serialize + DeserializeOwned + Plain> Attribute for Secret<T> {
    const FLAGS: u32 = crate::data::flags::SECRET;

    fn to_data(&self) -> Result<Data> {
        Ok(Data::leaf(serde_json::to_value(self.expose())?, true))
    }

    fn from_json(json: &Json) -> Result<Self> {
        T::deserialize(json).map(Self::new).map_err(|_| "the secret has another type".into())
    }

    fn value_type() -> Json {
        super::value_type::of::<T>()
    }
}

pub(crate) fn decode_optional<T: Attribute>(data: &Data) -> Result<Option<T>> {
    match data {
        Data::Known(json) => T::from_json(json).map(Some),
        Data::Secret(json) => {
            T::from_json(json).map(Some).map_err(|_| "the secret has another type".into())
        }
        // A backend sees the digest in place of a stored secret, and hands it back unchanged.
        Data::Digest(digest) => Ok(T::from_json(&digest.as_str().into()).ok()),
        _ => Ok(None),
    }
}

pub(crate) fn decode_required<T: Attribute>(data: &Data) -> Result<T> {
    decode_optional(data)?.ok_or_else(|| match data {
        Data::Digest(_) => Error::new("its type cannot hold the digest of a stored secret")
            .with_detail("Make the field text, JSON or an `Option`."),
        _ => Error::new("it has no value"),
    })
}

/// What derived code calls to write a field.
#[allow(missing_docs)]
pub mod encode {
    use super::{Attribute, Data, Result, Schema};

    pub fn optional<T: Attribute>(value: &Option<T>) -> Result<Data> {
        value.as_ref().map_or(Ok(Data::Null), T::to_data)
    }

    pub fn block<B: Schema>(block: &Option<B>) -> Result<Data> {
        block.as_ref().map_or(Ok(Data::Null), B::encode)
    }

    pub fn members<B: Schema>(members: &[B]) -> Result<Data> {
        members.iter().map(B::encode).collect::<Result<_>>().map(Data::Members)
    }
}

/// What derived code calls to read a field.
#[derive(Debug)]
pub struct Reader<'a>(pub &'static BlockSpec, pub &'a Data);

#[allow(missing_docs)]
impl Reader<'_> {
    pub fn required<T: Attribute>(&self, index: usize) -> Result<T> {
        self.read(index, decode_required)
    }

    pub fn optional<T: Attribute>(&self, index: usize) -> Result<Option<T>> {
        self.read(index, decode_optional)
    }

    pub fn or_default<T: Attribute + Default>(&self, index: usize) -> Result<T> {
        self.optional(index).map(Option::unwrap_or_default)
    }

    pub fn block<B: Schema>(&self, index: usize) -> Result<Option<B>> {
        self.read(index, |data| matches!(data, Data::Block(_)).then(|| B::decode(data)).transpose())
    }

    pub fn members<B: Schema>(&self, index: usize) -> Result<Vec<B>> {
        self.read(index, |data| data.members().iter().map(B::decode).collect())
    }

    pub fn planned<T: Attribute>(&self, index: usize) -> Planned<T> {
        match self.1.field(index) {
            _ if matches!(self.1, Data::Unknown { .. }) => Planned::Unknown,
            Data::Unset | Data::Null => Planned::Unset,
            data => match data.json().map(T::from_json) {
                Some(Ok(value)) => Planned::Known(value),
                _ => Planned::Unknown,
            },
        }
    }

    pub fn planned_block<B: Schema>(&self, index: usize) -> Option<B::Planned> {
        let data = self.1.field(index);
        (!data.is_absent()).then(|| B::view(data))
    }

    pub fn planned_members<B: Schema>(&self, index: usize) -> Vec<B::Planned> {
        self.1.field(index).members().iter().map(B::view).collect()
    }

    fn read<T>(&self, index: usize, decode: fn(&Data) -> Result<T>) -> Result<T> {
        let name = self.0.fields.get(index).map_or("", |field| field.name);
        decode(self.1.field(index)).context(format_args!("cannot read {}.{name}", self.0.name))
    }
}
