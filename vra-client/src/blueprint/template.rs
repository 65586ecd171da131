//! A blueprint that is built in Rust.

use iac_core::backend::FromText;
use iac_core::{Diagnostic, Error, IntoOptional, IntoValue, Result, Value};

use super::yaml::{self, Fields, Node};
use super::{Component, ComponentRef, Content, Expr, Input, Machine, Network, NetworkRef};

/// A blueprint that is built in Rust. Any field that takes [`Content`] takes one.
///
/// Declaring an input or a resource gives back a typed handle to use further on. See the
/// [module's example](super).
#[derive(Clone, Debug, Default)]
pub struct Template {
    inputs: Fields,
    resources: Fields,
    problems: Vec<String>,
}

impl Template {
    /// A template with no inputs and no resources.
    pub fn new() -> Self {
        Self::default()
    }

    /// Declares an input.
    pub fn input<T>(&mut self, name: &str, input: Input<T>) -> Expr<T> {
        if self.inputs.insert(name.to_owned(), Node::Map(input.keywords)).is_some() {
            self.problems.push(format!("the input {name:?} is declared twice"));
        }
        Expr::named(member("input", name))
    }

    /// Declares a machine.
    pub fn machine(&mut self, name: &str, machine: Machine) -> ComponentRef {
        self.component(name, machine.0)
    }

    /// Declares a network.
    pub fn network(&mut self, name: &str, network: Network) -> NetworkRef {
        NetworkRef(self.component(name, network.0))
    }

    /// Declares a resource of any other type.
    pub fn component(&mut self, name: &str, component: Component) -> ComponentRef {
        self.problems.extend(component.problems.iter().map(|problem| format!("{name}.{problem}")));
        if self.resources.insert(name.to_owned(), component.into_node()).is_some() {
            self.problems.push(format!("the resource {name:?} is declared twice"));
        }
        ComponentRef(member("resource", name))
    }

    /// The template as YAML.
    ///
    /// # Errors
    ///
    /// If a name is used twice, or plain text would be read as an expression.
    pub fn to_content(&self) -> Result<Content> {
        Error::check(self.problems.iter().map(Diagnostic::error).collect())?;
        let sections = [
            ("formatVersion", Node::from(1)),
            ("inputs", Node::Map(self.inputs.clone())),
            ("resources", Node::Map(self.resources.clone())),
        ];
        let sections = sections.into_iter().map(|(key, value)| (key.to_owned(), value));
        Content::from_text(&yaml::document(&sections.collect()))
    }
}

fn member(owner: &str, name: &str) -> String {
    let is_identifier = name.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
        && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    if is_identifier {
        format!("{owner}.{name}")
    } else {
        format!("{owner}[{}]", serde_json::Value::from(name))
    }
}

macro_rules! fills_content {
    ($($template:ty),*) => {$(
        impl IntoValue<Content> for $template {
            fn into_value(self) -> Value<Content> {
                self.to_content().map_or_else(Value::error, Value::new)
            }
        }

        impl IntoOptional<Content> for $template {
            fn into_optional(self) -> Value<Option<Content>> {
                IntoValue::<Content>::into_value(self).into_optional()
            }
        }
    )*};
}

fills_content!(Template, &Template);
