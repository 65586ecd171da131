//! What a written scalar means for a field of each type. An error is what was expected.

use std::borrow::Cow;

use crate::inputs::node::{Kind, Node};
use crate::inputs::number::Number;

/// People type these, and Excel writes its own language's words for TRUE and FALSE.
const TRUE_WORDS: [&str; 15] = [
    "true",
    "yes",
    "y",
    "on",
    "1",
    "wahr",
    "vrai",
    "verdadero",
    "verdadeiro",
    "vero",
    "waar",
    "pravda",
    "prawda",
    "истина",
    "sant",
];
const FALSE_WORDS: [&str; 14] = [
    "false", "no", "n", "off", "0", "falsch", "faux", "falso", "onwaar", "nepravda", "fałsz",
    "ложь", "falskt", "usant",
];

pub(super) fn boolean(node: &Node) -> Result<bool, &'static str> {
    match &node.kind {
        Kind::Bool(flag) => Ok(*flag),
        Kind::Argument(argument) => boolean(&argument.literal),
        Kind::Text(text) if matches!(&**text, "true" | "True" | "1") => Ok(true),
        Kind::Text(text) if matches!(&**text, "false" | "False" | "0") => Ok(false),
        Kind::Bare(text) | Kind::Cell(text) => match text.to_lowercase().as_str() {
            word if TRUE_WORDS.contains(&word) => Ok(true),
            word if FALSE_WORDS.contains(&word) => Ok(false),
            _ => Err("true or false"),
        },
        _ => Err("true or false"),
    }
}

/// The number, or else `None` for something that is not one and an error for an ambiguous one.
pub(super) fn number(node: &Node) -> Result<Option<Cow<'_, Number>>, &'static str> {
    let parsed = match &node.kind {
        Kind::Number(number) => return Ok(Some(Cow::Borrowed(number))),
        Kind::Argument(argument) => return number(&argument.literal),
        Kind::Text(text) => Number::parse(text),
        Kind::Bare(text) if could_be_octal(text) => {
            return Err("a number without a leading zero, or 0o before an octal one");
        }
        Kind::Bare(text) => bare_number(text),
        Kind::Cell(text) if could_be_thousands(text) => {
            return Err("a number whose point or comma cannot mean both thousands and decimals");
        }
        Kind::Cell(text) => cell_number(text),
        _ => None,
    };
    Ok(parsed.map(Cow::Owned))
}

fn has_leading_zero(text: &str) -> bool {
    matches!(text.trim_start_matches(['-', '+']).as_bytes(), [b'0', b'0'..=b'9' | b'_', ..])
}

/// YAML 1.1 reads `0755` as 493, and YAML 1.2 as 755.
fn could_be_octal(text: &str) -> bool {
    has_leading_zero(text) && i128::from_str_radix(text, 8).is_ok_and(|octal| octal.abs() > 7)
}

fn bare_number(text: &str) -> Option<Number> {
    let digits = if text.starts_with('_') || text.ends_with('_') {
        text.into()
    } else {
        text.replace('_', "")
    };
    let radix = [("0x", 16), ("0o", 8), ("0b", 2)]
        .into_iter()
        .find_map(|(prefix, radix)| Some((digits.strip_prefix(prefix)?, radix)));
    match radix {
        Some((digits, radix)) => {
            u64::from_str_radix(digits, radix).ok().map(|whole| i128::from(whole).into())
        }
        None => Number::parse(&digits),
    }
}

/// `4,096` and `4.096` each mean 4096 in one country and about 4 in another.
fn could_be_thousands(text: &str) -> bool {
    text.trim_start_matches(['-', '+']).split_once([',', '.']).is_some_and(|(whole, fraction)| {
        (1..=3).contains(&whole.len())
            && !whole.starts_with('0')
            && fraction.len() == 3
            && whole.bytes().chain(fraction.bytes()).all(|byte| byte.is_ascii_digit())
    })
}

/// Reads a number in the forms that spreadsheets display: `1 024`, `1,048,576`, `2,5`, `1.024,5`.
fn cell_number(text: &str) -> Option<Number> {
    let point = text.rfind([',', '.']).filter(|at| text.matches(&text[*at..=*at]).count() == 1);
    let (whole, fraction) = point.map_or((text, ""), |at| (&text[..at], &text[at + 1..]));
    let is_separator = |c: char| c.is_whitespace() || matches!(c, ',' | '.' | '\'' | '’');
    let groups: Vec<&str> = whole.split(is_separator).collect();
    let grouped = groups[1..].iter().all(|group| group.len() == 3)
        && (1..=3).contains(&groups[0].trim_start_matches(['-', '+']).len());
    let point = if point.is_some() { "." } else { "" };
    (groups.len() == 1 || grouped).then(|| {
        Number::parse(&format!("{}{point}{fraction}", groups.concat()).replace('−', "-"))
    })?
}

/// What an unquoted scalar is where no field says: YAML 1.2's reading, but `0755` stays text.
pub(super) fn untyped(text: &str) -> Option<Kind> {
    match text {
        "true" | "True" | "TRUE" => Some(Kind::Bool(true)),
        "false" | "False" | "FALSE" => Some(Kind::Bool(false)),
        _ if has_leading_zero(text) || text.starts_with(char::is_alphabetic) => None,
        _ => bare_number(text).map(|number| Kind::Number(number.into())),
    }
}

/// A whole number beyond 64 bits, if `visitor` is known to hold it. That of `serde_json::Value` does
/// in a build with `arbitrary_precision`, which changes too much for a library to turn it on.
pub(super) fn wide(number: &Number, visitor: &str) -> Option<i128> {
    let holds =
        visitor.starts_with("serde_json::") && serde_json::Number::from_i128(i128::MAX).is_some();
    holds.then(|| number.whole())?.filter(|whole: &i128| whole.unsigned_abs() > u64::MAX.into())
}

/// The items of a cell that fills a list.
pub(super) fn cell_items(text: &str) -> impl Iterator<Item = &str> {
    let inside = text.strip_prefix('[').and_then(|rest| rest.strip_suffix(']'));
    let padding = move |c: char| c.is_whitespace() || (inside.is_some() && matches!(c, '"' | '\''));
    let items = inside.unwrap_or(text).split([',', ';', '|', '\n']);
    items.map(move |item| item.trim_matches(padding)).filter(|item| !item.is_empty())
}
