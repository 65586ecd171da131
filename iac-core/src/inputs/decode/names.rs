//! How keys are matched to fields, and shown in paths.

use crate::inputs::node::{Node, Role};
use crate::inputs::report::quoted_key;

/// A struct's field names. Their address tells one struct type from another.
pub(super) type Fields = &'static [&'static str];

/// A heading or a field's name without what people vary: case, spaces, hyphens and underscores.
pub(crate) fn folded(name: &str) -> String {
    let kept = name.chars().filter(|c| !c.is_whitespace() && !matches!(c, '_' | '-'));
    kept.flat_map(char::to_lowercase).collect()
}

pub(super) fn spelling_in(names: Fields, given: &str) -> Option<&'static str> {
    let exact = names.iter().find(|name| **name == given);
    let loose = || {
        let given = folded(given);
        names.iter().find(|name| folded(name) == given)
    };
    exact.or_else(loose).copied()
}

/// The entry of `map` that fills `field`.
pub(crate) fn entry_for<'a>(map: &'a Node, field: &str) -> Option<&'a Node> {
    let entries = map.entries()?;
    if !matches!(map.role(), Role::Row { .. }) {
        return entries.get(field);
    }
    let field = folded(field);
    entries.iter().find(|(heading, _)| folded(heading) == field).map(|(_, cell)| cell)
}

/// `above.name`, or `above["name"]` for a name that is not a plain word.
pub(super) fn joined(above: &str, name: &str) -> String {
    let is_word = (1..80).contains(&name.len())
        && name.chars().all(|c| c.is_alphanumeric() || matches!(c, '_' | '-'));
    match (is_word, above) {
        (true, "") => name.to_owned(),
        (true, _) => format!("{above}.{name}"),
        (false, _) => format!("{above}[{}]", quoted_key(name)),
    }
}
