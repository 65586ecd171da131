//! Values in a template: literals, and the expressions that vRA works out at each request.

use std::marker::PhantomData;

use serde_json::Value as Json;

use super::yaml::Node;

/// A `T` in a [`Template`](super::Template): a literal, an input, or an expression over them.
///
/// ```
/// use vra_client::blueprint::{Input, Machine, Template};
///
/// let mut template = Template::new();
/// let image = template.input("image", Input::string());
/// let spec = image.starts_with("Windows").choose("windows", "linux");
/// template.machine("vm", Machine::vsphere().image(&image).customization_spec(spec));
/// ```
#[derive(Clone, Debug)]
pub struct Expr<T> {
    term: Term,
    holds: PhantomData<T>,
}

#[derive(Clone, Debug)]
enum Term {
    Literal(Json),
    /// Written as it is, with any `${..}` in it.
    Verbatim(Json),
    /// What stands between `${` and `}`.
    Code {
        code: String,
        is_compound: bool,
    },
    /// Why it cannot be written.
    Refused(String),
}

impl<T> Expr<T> {
    /// An expression in vRA's own language, without the `${` and `}` around it.
    pub fn code(code: impl Into<String>) -> Self {
        Self::of(Term::Code { code: code.into(), is_compound: true })
    }

    /// Whether this equals `other`.
    pub fn equals(&self, other: impl Into<Self>) -> Expr<bool> {
        Expr::built([self.operand(), other.into().operand()], true, |[a, b]| format!("{a} == {b}"))
    }

    pub(super) fn named(path: String) -> Self {
        Self::of(Term::Code { code: path, is_compound: false })
    }

    pub(super) fn into_node(self) -> Result<Node, String> {
        match self.term {
            Term::Literal(json) | Term::Verbatim(json) => Ok(json.into()),
            Term::Code { code, .. } => Ok(format!("${{{code}}}").into()),
            Term::Refused(why) => Err(why),
        }
    }

    fn of(term: Term) -> Self {
        Self { term, holds: PhantomData }
    }

    fn built<const N: usize>(
        operands: [Result<String, String>; N],
        is_compound: bool,
        write: impl FnOnce([String; N]) -> String,
    ) -> Self {
        Self::of(match operands.iter().find_map(|operand| operand.clone().err()) {
            Some(why) => Term::Refused(why),
            None => {
                Term::Code { code: write(operands.map(Result::unwrap_or_default)), is_compound }
            }
        })
    }

    fn operand(&self) -> Result<String, String> {
        match &self.term {
            Term::Literal(json) => Ok(json.to_string()),
            Term::Code { code, is_compound: true } => Ok(format!("({code})")),
            Term::Code { code, .. } => Ok(code.clone()),
            Term::Verbatim(_) => Err("JSON or text with bindings cannot be an operand".to_owned()),
            Term::Refused(why) => Err(why.clone()),
        }
    }
}

impl Expr<String> {
    /// Text in which vRA fills in each `${..}`, such as a cloud-init document. Plain text that
    /// holds `${` is refused, since vRA would not leave it alone.
    pub fn with_bindings(text: impl Into<String>) -> Self {
        Self::of(Term::Verbatim(text.into().into()))
    }

    /// Whether the text starts with `prefix`.
    pub fn starts_with(&self, prefix: impl Into<Self>) -> Expr<bool> {
        let operands = [self.operand(), prefix.into().operand()];
        Expr::built(operands, false, |[text, prefix]| format!("starts_with({text}, {prefix})"))
    }

    /// This text, and then `more`.
    pub fn concat(&self, more: impl Into<Self>) -> Self {
        Self::built([self.operand(), more.into().operand()], true, |[a, b]| format!("{a} + {b}"))
    }
}

impl Expr<bool> {
    /// `then` if this is true, and `otherwise` if not.
    pub fn choose<T>(&self, then: impl Into<Expr<T>>, otherwise: impl Into<Expr<T>>) -> Expr<T> {
        let operands = [self.operand(), then.into().operand(), otherwise.into().operand()];
        Expr::built(operands, true, |[test, a, b]| format!("{test} ? {a} : {b}"))
    }
}

impl<T> From<&Expr<T>> for Expr<T> {
    fn from(expr: &Self) -> Self {
        Self::of(expr.term.clone())
    }
}

impl From<&str> for Expr<String> {
    fn from(text: &str) -> Self {
        Self::of(if text.contains("${") {
            Term::Refused(
                "its text holds `${`, which vRA would read as an expression; if that is meant, \
                 use `Expr::with_bindings`"
                    .to_owned(),
            )
        } else {
            Term::Literal(text.into())
        })
    }
}

impl From<String> for Expr<String> {
    fn from(text: String) -> Self {
        text.as_str().into()
    }
}

impl From<&String> for Expr<String> {
    fn from(text: &String) -> Self {
        text.as_str().into()
    }
}

macro_rules! literals {
    ($($kind:ty),*) => {$(
        impl From<$kind> for Expr<$kind> {
            fn from(value: $kind) -> Self {
                Self::of(Term::Literal(value.into()))
            }
        }
    )*};
}

literals!(i64, f64, bool);

/// JSON is written as it is, so a `${..}` in it is a binding.
impl From<Json> for Expr<Json> {
    fn from(json: Json) -> Self {
        Self::of(Term::Verbatim(json))
    }
}
