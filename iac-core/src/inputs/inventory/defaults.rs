//! Merges each entry of an inventory over its defaults.

use crate::inputs::node::{Entries, Flaw, Node, Role};
use crate::inputs::{decode, limits};

pub(super) fn with_defaults(inventory: &Node, defaults: &Node) -> Result<Node, Flaw> {
    if defaults.is_null() {
        return Ok(inventory.clone());
    }
    if defaults.entries().is_none() {
        return Err(defaults
            .at
            .flaw(format!("expected a map of defaults, found {}", defaults.sort())));
    }
    let count =
        inventory.entries().map_or_else(|| inventory.items().map_or(0, <[_]>::len), Entries::len);
    if count.saturating_mul(defaults.weight()) > limits::MOST_VALUES {
        return Err(defaults.at.flaw(limits::too_many_values()));
    }
    let entry = |entry: &Node| {
        if entry.is_null() {
            Ok(defaults.clone().placed(entry.at))
        } else {
            merged(entry, defaults)
        }
    };
    match (inventory.entries(), inventory.items()) {
        (Some(entries), _) => {
            let entries = entries.iter().map(|(key, value)| Ok((key.clone(), entry(value)?)));
            Node::map(entries.collect::<Result<_, _>>()?, inventory.role(), inventory.at)
        }
        (_, Some(items)) => Node::list(
            items.iter().map(entry).collect::<Result<_, _>>()?,
            Role::Plain,
            inventory.at,
        ),
        _ => Ok(inventory.clone()),
    }
}

fn merged(value: &Node, defaults: &Node) -> Result<Node, Flaw> {
    let (Some(own), Some(fallbacks)) = (value.entries(), defaults.entries()) else {
        return Ok(value.clone());
    };
    let is_row = matches!(value.role(), Role::Row { .. });
    let mut entries = own.clone();
    for (key, fallback) in fallbacks {
        match entries.get_mut(key) {
            Some(own) => *own = merged(own, fallback)?,
            None if is_row && decode::entry_for(value, key).is_some() => {}
            None => drop(entries.insert(key.clone(), fallback.clone())),
        }
    }
    Node::map(entries, value.role(), value.at)
}
