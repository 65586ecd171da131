//! The serde `Deserializer` over one value. Its generic methods are compiled in every user's
//! crate, so they only hand over what plain functions worked out.

use std::any::type_name;
use std::borrow::Cow;

use serde::de::{Deserializer, Visitor};

use super::fault::{Fault, Problem};
use super::forward::same_as;
use super::members::{Items, Members};
use super::names::Fields;
use super::reader::{Any, Reader, Step};
use super::session::count;
use super::variant::Variant;
use super::{buffered, probe, scalars};
use crate::inputs::node::{Kind, Node, Role};
use crate::inputs::number::Number;
use crate::secret;

impl<'a> Reader<'a> {
    fn boolean(&self) -> Result<bool, Fault> {
        scalars::boolean(self.node).map_err(Fault::expected)
    }

    fn text(&self) -> Result<Cow<'a, str>, Fault> {
        self.node.to_text().ok_or_else(|| Fault::expected("a string"))
    }

    fn number(&self) -> Result<Option<Cow<'a, Number>>, Fault> {
        scalars::number(self.node).map_err(Fault::expected)
    }

    fn whole(&self, least: i128, most: i128) -> Result<i128, Fault> {
        let number = self.number()?.filter(|number| number.is_whole());
        let whole = number.ok_or_else(|| Fault::expected("a whole number"))?.whole();
        whole
            .filter(|whole| (least..=most).contains(whole))
            .ok_or_else(|| Fault::expected(format!("a whole number from {least} to {most}")))
    }

    fn widest(&self) -> Result<u128, Fault> {
        let whole = self.number()?.and_then(|number| number.whole());
        whole.ok_or_else(|| Fault::expected("a whole number of up to 128 bits"))
    }

    fn float(&self) -> Result<f64, Fault> {
        self.number()?.and_then(|number| number.to_f64()).ok_or_else(|| Fault::expected("a number"))
    }

    /// This value where a list or a map is expected: the text of a `-var` is then HCL.
    fn collection(self, what: &'static str, fits: fn(&Node) -> bool) -> Result<Self, Fault> {
        let refuse = |detail| Err(Fault::new(Problem::ExpectedCollection(what, detail)));
        match &self.node.kind {
            Kind::Argument(argument) => match &argument.parsed {
                Ok(node) => Self { node, ..self }.collection(what, fits),
                Err(flaw) => refuse(format!(
                    r#"Write it in HCL, such as ["a", "b"] or {{ a = 1 }}: {}."#,
                    flaw.message
                )),
            },
            _ if fits(self.node) => Ok(self),
            _ => refuse(String::new()),
        }
    }

    fn as_map(self) -> Result<Self, Fault> {
        self.collection("a map", |node| node.entries().is_some())
    }

    /// A key with nothing under it, or an empty file, leaves every field of a struct unset.
    fn as_struct(self) -> Result<Self, Fault> {
        let is_blank = self.node.is_null() && !matches!(self.step, Step::Field(_) | Step::Index(_));
        if is_blank && !self.is_variable() { Ok(self) } else { self.as_map() }
    }

    fn as_list(self) -> Result<Self, Fault> {
        self.collection("a list", |node| {
            matches!(node.kind, Kind::List(_) | Kind::Cell(_)) || node.role() == Role::Inventory
        })
    }

    /// The reader for whatever this is, for the visitor of the type named `visitor`.
    fn any(self, visitor: &str) -> Result<(Self, Any<'a>), Fault> {
        let reader = match &self.node.kind {
            Kind::Argument(argument) => {
                let opens = argument
                    .literal
                    .to_text()
                    .is_some_and(|text| text.trim_start().starts_with(['[', '{']));
                Self {
                    node: argument
                        .parsed
                        .as_ref()
                        .ok()
                        .filter(|_| opens)
                        .unwrap_or(&argument.literal),
                    ..self
                }
            }
            _ => self,
        };
        if buffered::is_buffer(visitor)
            && let Some(any) = probe::intercept(&self)
        {
            return Ok((reader, any));
        }
        let any = match &reader.node.kind {
            Kind::Null => Any::Null,
            Kind::Bool(flag) => Any::Bool(*flag),
            Kind::Number(number) => match scalars::wide(number, visitor) {
                Some(whole) => Any::Wide(whole),
                None => reader.any_number(number)?,
            },
            Kind::Bare(text) => match scalars::untyped(text) {
                Some(Kind::Bool(flag)) => Any::Bool(flag),
                Some(Kind::Number(number)) if number.fits_untyped() => {
                    reader.any_number(&number)?
                }
                _ => Any::Text(Cow::Borrowed(text)),
            },
            Kind::Text(_) | Kind::Cell(_) | Kind::Argument(_) => Any::Text(reader.text()?),
            Kind::List(_) => Any::List,
            Kind::Map(_) => Any::Map,
        };
        Ok((reader, any))
    }

    fn check_unit(&self) -> Result<(), Fault> {
        if self.node.role() == Role::Variables {
            for (name, value) in self.node.entries().into_iter().flatten() {
                self.child(value, Step::Field(name)).note_unknown(&[]);
            }
        } else if !self.node.is_null() {
            return Err(Fault::expected("null"));
        }
        Ok(())
    }

    fn inside_newtype(self, name: &str) -> Self {
        if name == secret::SERDE_NAME {
            count(&self.session.secrets);
        }
        Self { secret: self.secret || name == secret::SERDE_NAME, ..self }
    }
}

macro_rules! integers {
    ($($method:ident $visit:ident $type:ty),*) => {$(
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
            visitor.$visit(self.whole(<$type>::MIN.into(), <$type>::MAX.into())? as $type)
        }
    )*};
}

impl<'de> Deserializer<'de> for Reader<'_> {
    type Error = Fault;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        let (reader, any) = self.any(type_name::<V>())?;
        match any {
            Any::Null => visitor.visit_unit(),
            Any::Bool(flag) => visitor.visit_bool(flag),
            Any::Unsigned(whole) => visitor.visit_u64(whole),
            Any::Signed(whole) => visitor.visit_i64(whole),
            Any::Wide(whole) => visitor.visit_i128(whole),
            Any::Float(float) => visitor.visit_f64(float),
            Any::Text(text) => visitor.visit_str(&text),
            Any::Bytes(bytes) => visitor.visit_bytes(bytes),
            Any::List => visitor.visit_seq(&mut Items::new(&reader)),
            Any::Map => visitor.visit_map(Members::new(&reader, None, type_name::<V>())),
        }
    }

    integers!(
        deserialize_u8 visit_u8 u8, deserialize_u16 visit_u16 u16, deserialize_u32 visit_u32 u32,
        deserialize_u64 visit_u64 u64, deserialize_i8 visit_i8 i8, deserialize_i16 visit_i16 i16,
        deserialize_i32 visit_i32 i32, deserialize_i64 visit_i64 i64, deserialize_i128 visit_i128 i128
    );

    fn deserialize_u128<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        visitor.visit_u128(self.widest()?)
    }

    fn deserialize_f32<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        let narrow = Some(self.float()? as f32).filter(|narrow| narrow.is_finite());
        visitor.visit_f32(narrow.ok_or_else(|| Fault::expected("a smaller number"))?)
    }

    fn deserialize_f64<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        visitor.visit_f64(self.float()?)
    }

    fn deserialize_bool<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        visitor.visit_bool(self.boolean()?)
    }

    fn deserialize_str<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        visitor.visit_str(&self.text()?)
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        let is_none = self.node.is_null() || self.session.nulls.contains(&self.node.identity());
        if is_none { visitor.visit_none() } else { visitor.visit_some(self) }
    }

    fn deserialize_unit<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        self.check_unit()?;
        visitor.visit_unit()
    }

    fn deserialize_ignored_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        visitor.visit_unit()
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(
        self,
        name: &'static str,
        visitor: V,
    ) -> Result<V::Value, Fault> {
        let (mark, inside) = (self.mark(), self.inside_newtype(name));
        visitor.visit_newtype_struct(inside).map_err(|fault| fault.or_blame(|| inside.blame(mark)))
    }

    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        let list = self.as_list()?;
        let mut items = Items::new(&list).resumed();
        let value = visitor.visit_seq(&mut items)?;
        items.finish().map(|()| value)
    }

    fn deserialize_map<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        visitor.visit_map(Members::new(&self.as_map()?, None, type_name::<V>()).resumed())
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        fields: Fields,
        visitor: V,
    ) -> Result<V::Value, Fault> {
        let map = self.as_struct()?;
        visitor
            .visit_map(Members::new(&map, Some(fields), ""))
            .map_err(|fault| fault.in_struct(fields))
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _: &'static str,
        variants: Fields,
        visitor: V,
    ) -> Result<V::Value, Fault> {
        let (reader, _) = self.any("")?;
        visitor.visit_enum(Variant::new(&reader, variants)?)
    }

    same_as!(deserialize_str: deserialize_string(), deserialize_char(), deserialize_identifier());
    same_as!(deserialize_any: deserialize_bytes(), deserialize_byte_buf());
    same_as!(deserialize_unit: deserialize_unit_struct(&'static str));
    same_as!(deserialize_seq: deserialize_tuple(usize), deserialize_tuple_struct(&'static str, usize));
}
