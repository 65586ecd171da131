//! The functions that a template can call.

mod collections;
mod encodings;
mod format;
mod networks;
mod numbers;
mod strings;
#[cfg(feature = "yaml")]
mod yamldecode;
mod yamlencode;

use std::borrow::Cow;
use std::ops::RangeInclusive;
use std::sync::Arc;

use crate::inputs::hcl::operators::{self, expected};
use crate::inputs::limits::{self, MOST_BYTES, MOST_VALUES};
use crate::inputs::node::{Entries, Flaw, Kind, Node, Place, Role};
use crate::inputs::number::Number;
use crate::text::nearest;

type Outcome<T = Node> = Result<T, String>;

/// A function's name, how many arguments it takes, and its body.
type Function = (&'static str, RangeInclusive<usize>, fn(Args<'_>) -> Outcome);

const MANY: usize = usize::MAX;

const LIBRARY: [&[Function]; 6] = [
    strings::FUNCTIONS,
    format::FUNCTIONS,
    collections::FUNCTIONS,
    numbers::FUNCTIONS,
    encodings::FUNCTIONS,
    networks::FUNCTIONS,
];

/// Refuses a name that is no function's. The evaluator has `can` and `try` itself.
pub(super) fn check(name: &str) -> Outcome<()> {
    if matches!(name, "can" | "try") { Ok(()) } else { find(name).map(drop) }
}

fn find(name: &str) -> Outcome<&'static Function> {
    let all = || LIBRARY.into_iter().flatten();
    all().find(|(known, ..)| *known == name).ok_or_else(|| {
        let hint = match nearest(name, all().map(|(known, ..)| *known)) {
            Some(near) => format!("did you mean {near:?}?"),
            None => "compute the value in Rust and pass it as a variable".to_owned(),
        };
        format!("there is no function {name:?}; {hint}")
    })
}

/// The result of the function `name`, and roughly how many steps it took.
pub(super) fn call(name: &str, arguments: &[Node]) -> Outcome<(Node, usize)> {
    let (_, arity, body) = find(name)?;
    if !arity.contains(&arguments.len()) {
        let wanted = match (*arity.start(), *arity.end()) {
            (least, MANY) => format!("at least {least}"),
            (least, most) if least == most => least.to_string(),
            (least, most) => format!("{least} to {most}"),
        };
        return Err(format!(
            "the number of arguments of {name} is {wanted}, not {}",
            arguments.len()
        ));
    }
    let read: usize = arguments.iter().map(Node::weight).sum();
    if read > MOST_VALUES {
        return Err(limits::too_many_values());
    }
    let result = body(Args(arguments)).map_err(|cause| format!("{name}: {cause}"))?;
    // These look at one member, and loops call them on whole inventories.
    let picks_one =
        matches!(name, "lookup" | "element" | "length") && arguments[0].to_text().is_none();
    let steps = if picks_one { 1 } else { read / 16 + result.weight() / 2 };
    Ok((result, steps))
}

/// A call's arguments, of which there are as many as its function takes.
#[derive(Clone, Copy)]
struct Args<'a>(&'a [Node]);

impl<'a> Args<'a> {
    fn get<T>(self, index: usize, convert: impl FnOnce(&'a Node) -> Outcome<T>) -> Outcome<T> {
        convert(&self.0[index]).map_err(|cause| format!("argument {}: {cause}", index + 1))
    }

    fn each<T>(self, from: usize, convert: impl Fn(&'a Node) -> Outcome<T>) -> Outcome<Vec<T>> {
        (from..self.0.len()).map(|index| self.get(index, &convert)).collect()
    }

    fn text(self, index: usize) -> Outcome<Cow<'a, str>> {
        self.get(index, operators::text)
    }

    fn number(self, index: usize) -> Outcome<Arc<Number>> {
        self.get(index, operators::number)
    }

    fn whole(self, index: usize) -> Outcome<i64> {
        self.get(index, as_whole)
    }

    fn list(self, index: usize) -> Outcome<&'a [Node]> {
        self.get(index, as_list)
    }

    fn map(self, index: usize) -> Outcome<&'a Entries> {
        self.get(index, as_map)
    }
}

fn as_whole<T: TryFrom<num_bigint::BigInt>>(value: &Node) -> Outcome<T> {
    operators::number(value)?.whole().ok_or_else(|| "expected a whole number in range".to_owned())
}

fn as_list(value: &Node) -> Outcome<&[Node]> {
    value.items().ok_or_else(|| expected("a list", value))
}

fn as_map(value: &Node) -> Outcome<&Entries> {
    value.entries().ok_or_else(|| expected("a map", value))
}

fn as_texts(value: &Node) -> Outcome<Vec<Cow<'_, str>>> {
    as_list(value)?.iter().map(operators::text).collect()
}

fn node(kind: Kind) -> Node {
    Node::new(kind, Place::default())
}

fn text(text: impl AsRef<str>) -> Node {
    Node::composed(text.as_ref(), Place::default())
}

fn number(number: impl Into<Number>) -> Node {
    node(Kind::Number(Arc::new(number.into())))
}

fn flag(flag: bool) -> Node {
    node(Kind::Bool(flag))
}

fn list(items: impl IntoIterator<Item = Node>) -> Outcome {
    let items = items.into_iter().take(MOST_VALUES).collect();
    Node::list(items, Role::Plain, Place::default()).map_err(|flaw| flaw.message)
}

fn map(entries: impl IntoIterator<Item = (Arc<str>, Node)>) -> Outcome {
    Node::map(entries.into_iter().collect(), Role::Plain, Place::default())
        .map_err(|flaw| flaw.message)
}

/// Refuses a text of `count` times `bytes` before any of it is made.
fn check_room(count: usize, bytes: usize) -> Outcome<()> {
    if count.saturating_mul(bytes) > MOST_BYTES {
        return Err(format!("the result is larger than the limit of {} MiB", MOST_BYTES >> 20));
    }
    Ok(())
}

fn in_argument(flaw: Flaw) -> String {
    format!("line {} of the text: {}", flaw.at.line, flaw.message)
}
