//! A field's type in Terraform's terms, found by watching what its `Deserialize` asks for.

use serde::de::value::{Error, StrDeserializer, U32Deserializer};
use serde::de::{self, DeserializeOwned, DeserializeSeed, Deserializer, Error as _, Visitor};
use serde_json::{Value as Json, json};

const DYNAMIC: &str = "dynamic";

/// `"string"`, `["list", "number"]` and the like. A struct, or whatever takes several forms, is
/// `"dynamic"`.
pub(super) fn of<T: DeserializeOwned>() -> Json {
    let run = |variant| {
        let mut seen = Seen { variant, variants: 0, collections: Vec::new(), leaf: DYNAMIC };
        // It is given no value, so it always fails.
        let _ = T::deserialize(&mut seen);
        seen
    };
    let first = run(0);
    let is_uniform = (1..first.variants).all(|variant| run(variant).leaf == first.leaf);
    let leaf = if is_uniform { first.leaf } else { DYNAMIC };
    first.collections.iter().rev().fold(json!(leaf), |inner, kind| json!([kind, inner]))
}

struct Seen {
    /// Which variant of an enum to try, of how many.
    variant: u32,
    variants: u32,
    collections: Vec<&'static str>,
    leaf: &'static str,
}

impl Seen {
    fn end<T>(&mut self, leaf: &'static str) -> Result<T, Error> {
        self.leaf = leaf;
        Err(Error::custom(""))
    }

    /// A type may hold itself.
    fn enter(&mut self, collection: &'static str) -> Result<&mut Self, Error> {
        if self.collections.len() == 8 {
            return self.end(DYNAMIC);
        }
        self.collections.push(collection);
        Ok(self)
    }
}

macro_rules! leaves {
    ($leaf:literal: $($method:ident)*) => {$(
        fn $method<V: Visitor<'de>>(self, _: V) -> Result<V::Value, Error> {
            self.end($leaf)
        }
    )*};
}

impl<'de> Deserializer<'de> for &mut Seen {
    type Error = Error;

    leaves!("dynamic": deserialize_any);
    leaves!("bool": deserialize_bool);
    leaves!("string": deserialize_char deserialize_str deserialize_string);
    leaves!("number": deserialize_u8 deserialize_u16 deserialize_u32 deserialize_u64);
    leaves!("number": deserialize_i8 deserialize_i16 deserialize_i32 deserialize_i64);
    leaves!("number": deserialize_f32 deserialize_f64);
    serde::forward_to_deserialize_any! {
        bytes byte_buf unit unit_struct tuple tuple_struct struct identifier ignored_any
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        visitor.visit_some(self)
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(
        self,
        _: &str,
        visitor: V,
    ) -> Result<V::Value, Error> {
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        visitor.visit_seq(self.enter("list")?)
    }

    fn deserialize_map<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        visitor.visit_map(self.enter("map")?)
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _: &str,
        variants: &[&str],
        visitor: V,
    ) -> Result<V::Value, Error> {
        self.variants = variants.len().try_into().unwrap_or_default();
        visitor.visit_enum(self)
    }
}

impl<'de> de::SeqAccess<'de> for Seen {
    type Error = Error;

    fn next_element_seed<S: DeserializeSeed<'de>>(
        &mut self,
        seed: S,
    ) -> Result<Option<S::Value>, Error> {
        seed.deserialize(self).map(Some)
    }
}

impl<'de> de::MapAccess<'de> for Seen {
    type Error = Error;

    fn next_key_seed<S: DeserializeSeed<'de>>(
        &mut self,
        seed: S,
    ) -> Result<Option<S::Value>, Error> {
        seed.deserialize(StrDeserializer::new("key")).map(Some)
    }

    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<S::Value, Error> {
        seed.deserialize(self)
    }
}

impl<'de> de::EnumAccess<'de> for &mut Seen {
    type Error = Error;
    type Variant = Self;

    fn variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Result<(S::Value, Self), Error> {
        // Aliases are counted among the variants, so the last indexes may name none.
        self.leaf = "string";
        Ok((seed.deserialize(U32Deserializer::<Error>::new(self.variant))?, self))
    }
}

impl<'de> de::VariantAccess<'de> for &mut Seen {
    type Error = Error;

    fn unit_variant(self) -> Result<(), Error> {
        self.end("string")
    }

    fn newtype_variant_seed<S: DeserializeSeed<'de>>(self, _: S) -> Result<S::Value, Error> {
        self.end(DYNAMIC)
    }

    fn tuple_variant<V: Visitor<'de>>(self, _: usize, _: V) -> Result<V::Value, Error> {
        self.end(DYNAMIC)
    }

    fn struct_variant<V: Visitor<'de>>(self, _: &[&str], _: V) -> Result<V::Value, Error> {
        self.end(DYNAMIC)
    }
}

#[cfg(test)]
#[allow(dead_code)]
mod tests {
    use std::collections::BTreeMap;
    use std::net::IpAddr;

    use super::*;

    #[derive(serde::Deserialize)]
    enum Words {
        #[serde(alias = "a")]
        One,
        Two,
    }

    #[derive(serde::Deserialize)]
    enum Mixed {
        Word,
        Data(u8),
    }

    #[derive(serde::Deserialize)]
    struct Id(u32);

    #[test]
    fn a_type_is_what_its_json_looks_like() {
        assert_eq!([of::<Id>(), of::<Words>(), of::<Mixed>()], ["number", "string", "dynamic"]);
        assert_eq!(of::<BTreeMap<String, Vec<IpAddr>>>(), json!(["map", ["list", "string"]]));
        assert_eq!([of::<Json>(), of::<Option<bool>>()], ["dynamic", "bool"]);
    }
}
