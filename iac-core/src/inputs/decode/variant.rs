//! Gives serde an enum's variant and its contents.

use serde::de::value::StrDeserializer;
use serde::de::{DeserializeSeed, Deserializer, EnumAccess, VariantAccess, Visitor};

use super::fault::{Fault, Problem};
use super::members::is_left_out;
use super::names::{Fields, spelling_in};
use super::reader::{Reader, Step};
use crate::inputs::node::{Entries, Kind};

/// An enum: its variant's name alone, or a map from that name to its contents.
pub(super) struct Variant<'a> {
    name: String,
    contents: Option<Reader<'a>>,
}

impl<'a> Variant<'a> {
    pub(super) fn new(reader: &'a Reader<'a>, variants: Fields) -> Result<Self, Fault> {
        let only =
            reader.node.entries().filter(|entries| entries.len() == 1).and_then(Entries::first);
        match (&reader.node.kind, reader.node.to_text(), only) {
            (Kind::Cell(text), ..) => Ok(Self {
                name: spelling_in(variants, text).unwrap_or(text).to_owned(),
                contents: None,
            }),
            (_, Some(name), _) => Ok(Self { name: name.into_owned(), contents: None }),
            (.., Some((name, contents))) => {
                let contents = reader.child(contents, Step::Field(name));
                Ok(Self { name: name.to_string(), contents: Some(contents) })
            }
            _ => Err(Fault::new(Problem::UnknownVariant(String::new(), variants))),
        }
    }

    fn contents(&self) -> Result<Reader<'a>, Fault> {
        let contents = self
            .contents
            .ok_or_else(|| Fault::expected("a map from this choice to its settings"))?;
        if is_left_out(contents.node, &contents) {
            Err(Fault::expected("valid settings"))
        } else {
            Ok(contents)
        }
    }
}

impl<'de> EnumAccess<'de> for Variant<'_> {
    type Error = Fault;
    type Variant = Self;

    fn variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Result<(S::Value, Self), Fault> {
        Ok((seed.deserialize(StrDeserializer::<Fault>::new(&self.name))?, self))
    }
}

impl<'de> VariantAccess<'de> for Variant<'_> {
    type Error = Fault;

    fn unit_variant(self) -> Result<(), Fault> {
        match self.contents {
            Some(contents) if !contents.node.is_null() => {
                Err(Fault::expected("the choice's name alone"))
            }
            _ => Ok(()),
        }
    }

    fn newtype_variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Result<S::Value, Fault> {
        self.contents()?.read(seed)
    }

    fn tuple_variant<V: Visitor<'de>>(self, _: usize, visitor: V) -> Result<V::Value, Fault> {
        let contents = self.contents()?;
        let mark = contents.mark();
        contents.deserialize_seq(visitor).map_err(|fault| fault.or_blame(|| contents.blame(mark)))
    }

    fn struct_variant<V: Visitor<'de>>(
        self,
        fields: Fields,
        visitor: V,
    ) -> Result<V::Value, Fault> {
        let contents = self.contents()?;
        let mark = contents.mark();
        contents
            .deserialize_struct("", fields, visitor)
            .map_err(|fault| fault.or_blame(|| contents.blame(mark)))
    }
}
