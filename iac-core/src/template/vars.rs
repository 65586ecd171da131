//! The variables that a template is given.

use indexmap::IndexMap;
use serde::Serialize;
use serde_json::{Map, Value as Json};

use crate::inputs::limits::{self, MOST_DEPTH};
use crate::inputs::node::{Flaw, Kind, Node, Place, Role, compose};
use crate::inputs::number::Number;
use crate::{Context, Error, IntoJson, Result, Value};

/// Values by name, for a template, an output or a free-form field. Each is a `Serialize` type, a
/// [`Value`], a [`Secret`](crate::Secret) or more `vars!`. It borrows them, as `format!` does.
///
/// `name` alone is short for `name = name`. A leading `..other` starts from the fields of a struct
/// or a map.
///
/// ```
/// use iac_core::prelude::*;
///
/// #[derive(serde::Serialize)]
/// struct Site {
///     domain: String,
/// }
///
/// let (site, name) = (Site { domain: "example.org".into() }, "web");
/// let password = Secret::new("swordfish");
/// let variables = vars! { ..site, name, password, port = Value::new(8080) };
/// ```
#[macro_export]
macro_rules! vars {
    (..$base:expr $(, $name:ident $(= $value:expr)?)* $(,)?) => {
        $crate::template::TemplateVars::from(&$base)
            $(.with(::core::stringify!($name), $crate::vars!(@json $name $($value)?)))*
    };
    ($($name:ident $(= $value:expr)?),* $(,)?) => {
        $crate::vars!(..() $(, $name $(= $value)?)*)
    };
    (@json $name:ident) => {
        $crate::vars!(@json $name $name)
    };
    // A method call sees through any number of references.
    (@json $name:ident $value:expr) => {{
        use $crate::IntoJson as _;
        (&$value).into_json()
    }};
}

/// A template's variables, some of which may not be known yet.
///
/// Make them with [`vars!`](crate::vars), from a struct or a map, or by collecting pairs.
#[derive(Clone, Debug)]
#[must_use]
pub struct TemplateVars(Result<IndexMap<String, Value<Json>>>);

impl TemplateVars {
    /// Adds a variable, or replaces the one of that name.
    pub fn with(mut self, name: impl Into<String>, value: impl IntoJson) -> Self {
        if let Ok(values) = &mut self.0 {
            values.insert(name.into(), value.into_json());
        }
        self
    }

    pub(super) fn into_values(self) -> Result<IndexMap<String, Value<Json>>> {
        self.0
    }
}

impl Default for TemplateVars {
    fn default() -> Self {
        Self(Ok(IndexMap::new()))
    }
}

impl IntoJson for TemplateVars {
    fn into_json(self) -> Value<Json> {
        let object = |values| Value::all_by_key(values).into_json();
        self.0.map_or_else(Value::error, object)
    }
}

impl IntoJson for &TemplateVars {
    fn into_json(self) -> Value<Json> {
        self.clone().into_json()
    }
}

/// The fields of a struct or a map, or none for `()`. Anything else fails the plan.
impl<T: Serialize> From<T> for TemplateVars {
    fn from(variables: T) -> Self {
        let known = |(name, value)| (name, Value::new(value));
        Self(fields(&variables).map(|fields| fields.into_iter().map(known).collect()))
    }
}

impl<N: Into<String>, V: IntoJson> FromIterator<(N, V)> for TemplateVars {
    fn from_iter<I: IntoIterator<Item = (N, V)>>(pairs: I) -> Self {
        pairs.into_iter().fold(Self::default(), |all, (name, value)| all.with(name, value))
    }
}

pub(super) fn fields(variables: &impl Serialize) -> Result<Map<String, Json>> {
    match serde_json::to_value(variables).context("cannot read the template's variables")? {
        Json::Object(fields) => Ok(fields),
        Json::Null => Ok(Map::new()),
        _ => Err(Error::new("a template's variables must be a struct or a map")
            .with_detail("Name single values with `vars! { name = value }`.")),
    }
}

pub(super) fn to_node(value: &Json, depth: usize) -> Result<Node, Flaw> {
    let at = Place::default();
    match value {
        _ if depth > MOST_DEPTH => Err(at.flaw(limits::too_deep())),
        Json::Null => Ok(Node::new(Kind::Null, at)),
        Json::Bool(flag) => Ok(Node::new(Kind::Bool(*flag), at)),
        Json::Number(number) => Number::parse(&number.to_string())
            .map(|number| Node::new(Kind::Number(number.into()), at))
            .ok_or_else(|| at.flaw("a variable's number is out of range")),
        Json::String(text) => Ok(Node::composed(text, at)),
        Json::Array(items) => {
            let items = items.iter().map(|item| to_node(item, depth + 1));
            Node::list(items.collect::<Result<_, _>>()?, Role::Plain, at)
        }
        Json::Object(members) => {
            let entries = members
                .iter()
                .map(|(key, value)| Ok((compose(key).into(), to_node(value, depth + 1)?)));
            Node::map(entries.collect::<Result<_, _>>()?, Role::Plain, at)
        }
    }
}
