//! A made-up value for a missing field. It lets a pass go on to the next missing field, and shows
//! whether the field holds a secret. No result that contains one is ever planned.

use std::any::type_name;

use serde::de::{
    DeserializeSeed, Deserializer, EnumAccess, MapAccess, SeqAccess, VariantAccess, Visitor,
};

use super::buffered;
use super::fault::{Fault, Problem};
use super::forward::same_as;
use super::names::Fields;
use super::session::{Session, count};
use crate::secret;

/// Tried in turn on a type that parses its text.
pub(super) const TEXTS: [&str; 7] = ["1", "a", "0.0.0.0", "0.0.0.0/0", "::", "::/0", "a://a"];

/// Below this, options and collections are empty, so that a recursive type ends.
const MOST_EXPLORED: usize = 4;

#[derive(Clone, Copy)]
pub(super) struct StandIn<'a> {
    session: &'a Session,
    text: &'static str,
    depth: usize,
}

impl<'a> StandIn<'a> {
    pub(super) fn new(session: &'a Session) -> Self {
        Self { session, text: "", depth: 0 }
    }

    pub(super) fn read<'de, S: DeserializeSeed<'de>>(self, seed: S) -> Result<S::Value, Fault> {
        let name = type_name::<S::Value>();
        seed.deserialize(self.for_type(name)?)
            .map_err(|fault| refusal(fault.refusing_type().unwrap_or(name)))
    }

    fn for_type(self, name: &'static str) -> Result<Self, Fault> {
        let text = TEXTS.get(self.session.refused.get(name).copied().unwrap_or(0));
        let text = text.filter(|_| self.depth < 2 * MOST_EXPLORED).ok_or_else(|| refusal(name))?;
        Ok(Self { text, depth: self.depth + 1, ..self })
    }

    fn with_text(self, text: &'static str) -> Self {
        Self { text, ..self }
    }

    fn members(self, left: usize, fields: Fields) -> Members<'a> {
        Members { stand_in: self, left, fields }
    }

    fn explored(self) -> Members<'a> {
        self.members(usize::from(self.depth < MOST_EXPLORED), &[])
    }
}

fn refusal(type_name: &'static str) -> Fault {
    Fault::new(Problem::StandInRefused(type_name))
}

impl<'de> Deserializer<'de> for StandIn<'_> {
    type Error = Fault;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        // Behind `flatten` the type cannot be seen, and may be a secret.
        if buffered::is_buffer(type_name::<V>()) {
            count(&self.session.secrets);
        }
        visitor.visit_str(self.text)
    }

    fn deserialize_bool<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        visitor.visit_bool(false)
    }

    fn deserialize_u64<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        visitor.visit_u64(1)
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        if self.depth < MOST_EXPLORED { visitor.visit_some(self) } else { visitor.visit_none() }
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(
        self,
        name: &'static str,
        visitor: V,
    ) -> Result<V::Value, Fault> {
        if name == secret::SERDE_NAME {
            count(&self.session.secrets);
        }
        visitor.visit_newtype_struct(self.for_type(type_name::<V::Value>())?.with_text(self.text))
    }

    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        visitor.visit_seq(self.explored())
    }

    fn deserialize_tuple<V: Visitor<'de>>(
        self,
        length: usize,
        visitor: V,
    ) -> Result<V::Value, Fault> {
        visitor.visit_seq(self.members(length, &[]))
    }

    fn deserialize_map<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        visitor.visit_map(self.explored())
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        fields: Fields,
        visitor: V,
    ) -> Result<V::Value, Fault> {
        visitor.visit_map(self.members(fields.len(), fields))
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _: &'static str,
        variants: Fields,
        visitor: V,
    ) -> Result<V::Value, Fault> {
        visitor.visit_enum(self.members(0, variants))
    }

    same_as!(deserialize_u64: deserialize_u8(), deserialize_u16(), deserialize_u32(), deserialize_u128());
    same_as!(deserialize_u64: deserialize_i8(), deserialize_i16(), deserialize_i32(), deserialize_i64());
    same_as!(deserialize_u64: deserialize_i128(), deserialize_f32(), deserialize_f64());
    serde::forward_to_deserialize_any! {
        char str string bytes byte_buf unit unit_struct tuple_struct identifier ignored_any
    }
}

struct Members<'a> {
    stand_in: StandIn<'a>,
    left: usize,
    fields: Fields,
}

impl Members<'_> {
    fn take(&mut self) -> bool {
        self.left.checked_sub(1).map(|left| self.left = left).is_some()
    }
}

impl<'de> SeqAccess<'de> for Members<'_> {
    type Error = Fault;

    fn next_element_seed<S: DeserializeSeed<'de>>(
        &mut self,
        seed: S,
    ) -> Result<Option<S::Value>, Fault> {
        if self.take() { self.stand_in.read(seed).map(Some) } else { Ok(None) }
    }
}

impl<'de> MapAccess<'de> for Members<'_> {
    type Error = Fault;

    fn next_key_seed<S: DeserializeSeed<'de>>(
        &mut self,
        seed: S,
    ) -> Result<Option<S::Value>, Fault> {
        if !self.take() {
            return Ok(None);
        }
        let text = self.fields.get(self.left).copied().unwrap_or(self.stand_in.text);
        seed.deserialize(self.stand_in.with_text(text)).map(Some)
    }

    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<S::Value, Fault> {
        self.stand_in.read(seed)
    }
}

impl<'de> EnumAccess<'de> for Members<'_> {
    type Error = Fault;
    type Variant = Self;

    fn variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Result<(S::Value, Self), Fault> {
        let first = self.fields.first().copied().unwrap_or_default();
        Ok((seed.deserialize(self.stand_in.with_text(first))?, self))
    }
}

impl<'de> VariantAccess<'de> for Members<'_> {
    type Error = Fault;

    fn unit_variant(self) -> Result<(), Fault> {
        Ok(())
    }

    fn newtype_variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Result<S::Value, Fault> {
        // Another variant, which is not seen, may hold a secret.
        count(&self.stand_in.session.secrets);
        self.stand_in.read(seed)
    }

    fn tuple_variant<V: Visitor<'de>>(self, length: usize, visitor: V) -> Result<V::Value, Fault> {
        count(&self.stand_in.session.secrets);
        self.stand_in.deserialize_tuple(length, visitor)
    }

    fn struct_variant<V: Visitor<'de>>(
        self,
        fields: Fields,
        visitor: V,
    ) -> Result<V::Value, Fault> {
        count(&self.stand_in.session.secrets);
        self.stand_in.deserialize_struct("", fields, visitor)
    }
}
