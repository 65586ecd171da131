//! What a setter accepts.
//!
//! `Into<Value<T>>` would not do: a backend could not let `&str` stand for its own types.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use ipnet::{IpNet, Ipv4Net, Ipv6Net};
use serde::Serialize;
use serde_json::Value as Json;

use super::{Plain, Value};
use crate::{Context, GiB, MiB, Result, Secret};

/// A literal or a [`Value`] that can fill a required field of type `T`.
#[diagnostic::on_unimplemented(
    message = "this field takes a `{T}`, and `{Self}` is not one",
    label = "expected `{T}` or `Value<{T}>`",
    note = "write a size as `MiB(512)` or `GiB(4)`, and convert another integer with `as` or `try_into()`",
    note = "convert a `Value` with `.map(..)`, and unwrap a `Value<Option<_>>` with `.required()`"
)]
pub trait IntoValue<T> {
    /// The value for the field.
    fn into_value(self) -> Value<T>;
}

/// A literal or a [`Value`] that can fill an optional field of type `T`. `None` leaves it unset.
#[diagnostic::on_unimplemented(
    message = "this field takes a `{T}`, and `{Self}` is not one",
    label = "expected `{T}`, `Option<{T}>` or a `Value` of either",
    note = "write a size as `MiB(512)` or `GiB(4)`, and convert another integer with `as` or `try_into()`",
    note = "convert a `Value` or an `Option` with `.map(..)`"
)]
pub trait IntoOptional<T> {
    /// The value for the field.
    fn into_optional(self) -> Value<Option<T>>;
}

/// A field type that may also be given as text. Bad text fails the plan and names the field.
#[diagnostic::on_unimplemented(
    message = "this field takes a `{Self}`, which cannot be given as text",
    label = "expected `{Self}`",
    note = "give the variable that type, or convert a `Value` with `.try_map(..)`"
)]
pub trait FromText: Plain {
    /// Parses `text`, or says what to write instead.
    fn from_text(text: &str) -> Result<Self>;
}

/// Implements both setter traits from one conversion.
macro_rules! accept {
    ($([$($generics:tt)*] $from:ty => $to:ty, |$given:ident| $value:expr;)*) => {$(
        impl<$($generics)*> IntoValue<$to> for $from {
            fn into_value(self) -> Value<$to> {
                let $given = self;
                $value
            }
        }

        impl<$($generics)*> IntoOptional<$to> for $from {
            fn into_optional(self) -> Value<Option<$to>> {
                IntoValue::<$to>::into_value(self).map(|value| Some(value.clone()))
            }
        }
    )*};
}

accept! {
    [T: Plain] T => T, |given| Value::new(given);
    [T: Plain] &T => T, |given| Value::new(given.clone());
    [T: Plain] Value<T> => T, |given| given;
    [T: Plain] &Value<T> => T, |given| given.clone();
    [T: Plain] Secret<T> => T, |given| given.value();
    [T: Plain] &Secret<T> => T, |given| given.value();

    [] &str => String, |given| Value::new(given.to_owned());
    [T: FromText] &str => T, |given| T::from_text(given).map_or_else(Value::error, Value::new);
    [T: FromText] String => T, |given| given.as_str().into_value();
    [T: FromText] &String => T, |given| given.as_str().into_value();
    [T: FromText] Value<String> => T, |given| given.convert(|text| T::from_text(text));
    [T: FromText] &Value<String> => T, |given| given.convert(|text| T::from_text(text));

    [T: Plain, V: IntoValue<T>, const N: usize] [V; N] => Vec<T>, |given| each(given);
    [T: Plain] &[T] => Vec<T>, |given| Value::new(given.to_vec());
    [T: Plain] Vec<Value<T>> => Vec<T>, |given| Value::all(given);
    [] Vec<&str> => Vec<String>, |given| each(given);
    [T: FromText] Vec<String> => Vec<T>, |given| each(given);
    [T: FromText] &Vec<String> => Vec<T>, |given| each(given);

    [] GiB => MiB, |given| Value::new(given.into());
    [] &GiB => MiB, |given| Value::new((*given).into());
}

/// Lets an address of one family fill a field that takes either.
macro_rules! widen {
    ($($from:ty => $to:ty),*) => {$(
        accept! {
            [] $from => $to, |given| Value::new(given.into());
            [] &$from => $to, |given| Value::new((*given).into());
            [] Value<$from> => $to, |given| given.map(|narrow| (*narrow).into());
            [] &Value<$from> => $to, |given| given.map(|narrow| (*narrow).into());
            [] Vec<$from> => Vec<$to>, |given| each(given);
            [] &Vec<$from> => Vec<$to>, |given| each(given);
        }

        impl IntoOptional<$to> for &Option<$from> {
            fn into_optional(self) -> Value<Option<$to>> {
                Value::new(self.map(Into::into))
            }
        }
    )*};
}

widen!(
    Ipv4Addr => IpAddr,
    Ipv6Addr => IpAddr,
    Ipv4Net => IpNet,
    Ipv6Net => IpNet
);

/// Lets an address of either family, as `cidrhost` gives for text, fill a field that takes one.
macro_rules! narrow {
    ($($from:ident::$family:ident => $to:ty),*) => {$(
        accept! {
            [] $from => $to, |given| Value::new(given).into_value();
            [] &$from => $to, |given| Value::new(*given).into_value();
            [] Value<$from> => $to, |given| given.convert(|either| match either {
                $from::$family(narrow) => Ok(*narrow),
                other => <$to>::from_text(&other.to_string()),
            });
            [] &Value<$from> => $to, |given| given.clone().into_value();
        }
    )*};
}

narrow!(IpAddr::V4 => Ipv4Addr, IpAddr::V6 => Ipv6Addr, IpNet::V4 => Ipv4Net, IpNet::V6 => Ipv6Net);

fn each<T: Plain>(items: impl IntoIterator<Item = impl IntoValue<T>>) -> Value<Vec<T>> {
    Value::all(items.into_iter().map(IntoValue::into_value))
}

impl<T: Plain> IntoOptional<T> for Option<T> {
    fn into_optional(self) -> Value<Option<T>> {
        Value::new(self)
    }
}

impl<T: Plain> IntoOptional<T> for &Option<T> {
    fn into_optional(self) -> Value<Option<T>> {
        Value::new(self.clone())
    }
}

impl<T: FromText> IntoOptional<T> for &Option<String> {
    fn into_optional(self) -> Value<Option<T>> {
        self.as_deref().map_or_else(|| Value::new(None), IntoOptional::into_optional)
    }
}

impl<T: Plain> IntoOptional<T> for Value<Option<T>> {
    fn into_optional(self) -> Value<Option<T>> {
        self
    }
}

impl<T: Plain> IntoOptional<T> for &Value<Option<T>> {
    fn into_optional(self) -> Value<Option<T>> {
        self.clone()
    }
}

impl<T: Plain> Secret<T> {
    /// The secret as a [`Value`] that stays secret through `map` and `interpolate!`.
    pub fn value(&self) -> Value<T> {
        Value::new(self.expose().clone()).secret()
    }
}

impl FromText for Secret {
    fn from_text(text: &str) -> Result<Self> {
        Ok(text.into())
    }
}

macro_rules! parsed {
    ($($target:ty: $what:literal),*) => {$(
        impl FromText for $target {
            fn from_text(text: &str) -> Result<Self> {
                text.parse().map_err(|_| format!("{text:?} is not {}", $what).into())
            }
        }
    )*};
}

parsed!(
    IpAddr: "an IP address such as 192.0.2.1",
    Ipv4Addr: "an IPv4 address such as 192.0.2.1",
    Ipv6Addr: "an IPv6 address such as 2001:db8::1",
    IpNet: "an address with a prefix length, such as 192.0.2.1/24",
    Ipv4Net: "an IPv4 address with a prefix length, such as 192.0.2.1/24",
    Ipv6Net: "an IPv6 address with a prefix length, such as 2001:db8::1/64"
);

impl FromText for MiB {
    fn from_text(text: &str) -> Result<Self> {
        text.parse()
    }
}

impl FromText for GiB {
    fn from_text(text: &str) -> Result<Self> {
        text.parse()
    }
}

/// Anything that can be an output or a free-form field: a `Serialize` type or a [`Value`] of one.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be written as JSON",
    note = "of a resource, pick a field; gather several `Value`s with `vars!(name = value)`",
    note = "derive `Serialize` for a type of your own"
)]
pub trait IntoJson {
    /// The value as JSON.
    fn into_json(self) -> Value<Json>;
}

fn to_json(value: &impl Serialize) -> Result<Json> {
    serde_json::to_value(value).context("the value cannot be written as JSON")
}

impl<T: Serialize> IntoJson for T {
    fn into_json(self) -> Value<Json> {
        to_json(&self).map_or_else(Value::error, Value::new)
    }
}

impl<T: Serialize + Plain> IntoJson for &Value<T> {
    fn into_json(self) -> Value<Json> {
        self.convert(to_json)
    }
}

impl<T: Serialize + Plain> IntoJson for Value<T> {
    fn into_json(self) -> Value<Json> {
        self.convert(to_json)
    }
}

impl<T: Serialize + Plain> IntoJson for &Secret<T> {
    fn into_json(self) -> Value<Json> {
        self.value().into_json()
    }
}

impl<T: Serialize + Plain> IntoJson for Secret<T> {
    fn into_json(self) -> Value<Json> {
        self.value().into_json()
    }
}

impl<T: Serialize + Plain> IntoJson for &Value<Secret<T>> {
    fn into_json(self) -> Value<Json> {
        self.secret().convert(|secret| to_json(secret.expose()))
    }
}

impl<T: Serialize + Plain> IntoJson for Value<Secret<T>> {
    fn into_json(self) -> Value<Json> {
        (&self).into_json()
    }
}
