//! `format!` for values that may not be known yet.

use std::cell::RefCell;
use std::fmt::{self, Display, Write};

use super::{Plain, Value};
use crate::Secret;

/// Like `format!`, where arguments may also be [`Value`]s or [`Secret`]s. A variable that only the
/// text names has to be plain data: pass a value as `name = name`.
///
/// ```
/// use iac_core::prelude::*;
///
/// fn stack(s: &Scope, _: &()) -> Result<()> {
///     let suffix = s.resource("suffix", RandomId::builder().byte_length(4));
///     let port = 8080;
///     s.output("url", interpolate!("https://web-{}.example:{port}", suffix.hex()));
///     Ok(())
/// }
/// ```
#[macro_export]
macro_rules! interpolate {
    ($format:literal $(, $($arguments:tt)*)?) => {{
        let text = $crate::__private::Interpolation::default();
        $crate::interpolate!(@write text [$format] $($($arguments)*)?);
        text.finish()
    }};
    (@write $text:ident [$($done:tt)*]) => {
        $text.write(::core::format_args!($($done)*))
    };
    (@write $text:ident [$($done:tt)*] $name:ident = $value:expr $(, $($rest:tt)*)?) => {
        $crate::interpolate!(@write $text [$($done)*, $name = $text.argument(&$value)] $($($rest)*)?)
    };
    (@write $text:ident [$($done:tt)*] $value:expr $(, $($rest:tt)*)?) => {
        $crate::interpolate!(@write $text [$($done)*, $text.argument(&$value)] $($($rest)*)?)
    };
}

/// Collects the pieces of one `interpolate!` in order.
#[derive(Debug, Default)]
pub struct Interpolation(RefCell<Vec<Value<String>>>);

impl Interpolation {
    /// Stands in for `piece` in the format arguments.
    pub fn argument<'a>(&'a self, piece: &'a dyn Piece) -> impl Display + 'a {
        struct Argument<'a>(&'a Interpolation, &'a dyn Piece);

        impl Display for Argument<'_> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                self.1.add_to(self.0, f)
            }
        }

        Argument(self, piece)
    }

    /// Runs the format.
    pub fn write(&self, arguments: fmt::Arguments<'_>) {
        struct Literals<'a>(&'a Interpolation);

        impl Write for Literals<'_> {
            fn write_str(&mut self, text: &str) -> fmt::Result {
                self.0.push(Value::new(text.to_owned()));
                Ok(())
            }
        }

        if Literals(self).write_fmt(arguments).is_err() {
            self.push(Value::error("an argument of `interpolate!` could not be formatted"));
        }
    }

    /// The whole text.
    pub fn finish(self) -> Value<String> {
        Value::all(self.0.into_inner()).map(|pieces| pieces.concat())
    }

    fn push(&self, piece: Value<String>) {
        self.0.borrow_mut().push(piece);
    }
}

/// An argument of `interpolate!`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is neither `Display` nor a `Value` of such a type"
)]
pub trait Piece {
    /// Writes plain data to `f`, and hands a value to `text`.
    fn add_to(&self, text: &Interpolation, f: &mut fmt::Formatter<'_>) -> fmt::Result;
}

impl<T: Display> Piece for T {
    fn add_to(&self, _: &Interpolation, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.fmt(f)
    }
}

impl<T: Display + Plain> Piece for Value<T> {
    fn add_to(&self, text: &Interpolation, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        text.push(if f.width().is_some() || f.precision().is_some() || f.sign_plus() {
            Value::error("`interpolate!` takes only `{}` for a `Value`: pad it in `.map(..)`")
        } else {
            self.map(T::to_string)
        });
        Ok(())
    }
}

impl<T: Display + Plain> Piece for &Value<T> {
    fn add_to(&self, text: &Interpolation, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        Value::add_to(self, text, f)
    }
}

impl<T: Display + Plain> Piece for Secret<T> {
    fn add_to(&self, text: &Interpolation, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.value().add_to(text, f)
    }
}

impl<T: Display + Plain> Piece for &Secret<T> {
    fn add_to(&self, text: &Interpolation, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.value().add_to(text, f)
    }
}
