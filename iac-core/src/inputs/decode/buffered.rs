//! Conversions and unknown keys behind `#[serde(flatten)]` and tagged enums.
//!
//! For those, serde copies values into a buffer before it knows their fields, so it never asks for
//! a type and drops unknown keys unseen. Types are learnt from its errors instead, and a dropped
//! key is one whose value can be spoilt without an error.

use std::cell::RefCell;
use std::collections::{HashMap, HashSet};

use indexmap::IndexMap;

use super::fault::{Blame, Problem};
use super::names::joined;
use super::presented::{Presented, Sort, natural_sort};
use super::unknown::Unknown;
use crate::inputs::node::{Kind, Node, Role};

/// Each conversion and each key that is tested takes a pass.
pub(super) const MOST_KEYS: usize = 200;

/// A collection with more members than this is not a struct, so a test may skip the others.
pub(super) const MOST_FIELDS: usize = 100;

/// A key that may have been dropped, and the values from it up to the root.
type Suspect = (Unknown, Vec<usize>);

#[derive(Default)]
pub(super) struct Lessons {
    /// The sort wanted under each key.
    pub(super) wanted: HashMap<String, Sort>,
    tried: HashSet<(String, Sort)>,
    /// The first buffered use of each key at each depth.
    pub(super) seen: RefCell<IndexMap<(String, usize), Suspect>>,
    /// The value to spoil in this pass, and those above it.
    pub(super) spoilt: Vec<usize>,
}

/// Serde's buffers are private, so only their names tell. The tests fail if those change.
pub(super) fn is_buffer(visitor: &str) -> bool {
    visitor.starts_with("serde") && visitor.contains("ContentVisitor")
}

pub(super) fn address(node: &Node) -> usize {
    std::ptr::from_ref(node).addr()
}

/// Calls `visit` with the path, the nearest key and the value of each scalar, until it says true.
fn any_scalar(
    node: &Node,
    path: &str,
    key: &str,
    visit: &mut dyn FnMut(&str, &str, &Node) -> bool,
) -> bool {
    match &node.parsed().kind {
        Kind::List(list) => list
            .items
            .iter()
            .enumerate()
            .any(|(index, item)| any_scalar(item, &format!("{path}[{index}]"), key, visit)),
        Kind::Map(map) => {
            map.items.iter().any(|(key, value)| any_scalar(value, &joined(path, key), key, visit))
        }
        _ => !key.is_empty() && visit(path, key, node),
    }
}

impl Lessons {
    pub(super) fn begin_pass(&mut self) {
        self.seen.get_mut().clear();
    }

    pub(super) fn is_testing(&self) -> bool {
        !self.spoilt.is_empty()
    }

    pub(super) fn skips(&self, member: &Node, parent: &Node) -> bool {
        let size =
            || parent.entries().map_or_else(|| parent.items().map_or(0, <[_]>::len), IndexMap::len);
        self.is_testing()
            && size() > MOST_FIELDS
            && parent.role() != Role::Variables
            && !self.spoilt.contains(&address(member))
    }

    /// Whether a conversion inside `owner` that has not been tried yet may cure `problem`.
    pub(super) fn learn_conversion(&mut self, problem: &Problem, owner: &Node) -> bool {
        let Problem::Expected(what, Some(found)) = problem else { return false };
        let sort = match what.as_bytes() {
            b"a boolean" => Sort::Bool,
            [b'u' | b'i' | b'f', b'1'..=b'9', ..] | b"usize" | b"isize" => Sort::Number,
            _ if what.starts_with("a nonzero") => Sort::Number,
            _ => Sort::Text,
        };
        sort != found.0
            && self.tried.len() < MOST_KEYS
            && any_scalar(owner, "", "", &mut |_, key, node| {
                let before =
                    self.wanted.get(key).copied().unwrap_or_else(|| natural_sort(&node.kind));
                let cures = Presented::of(node, before).as_ref() == Some(found)
                    && Presented::of(node, sort).is_some()
                    && self.tried.insert((key.to_owned(), sort));
                if cures {
                    self.wanted.insert(key.to_owned(), sort);
                }
                cures
            })
    }
}

/// Points an error from a buffer at the one scalar that can have caused it.
pub(super) fn narrow(problem: &Problem, blame: &mut Blame) {
    let Problem::Expected(_, Some(found)) = problem else { return };
    let mut causes = Vec::new();
    any_scalar(&blame.node, &blame.path, "", &mut |path, _, node| {
        if Presented::of(node, found.0).as_ref() == Some(found) {
            causes.push((path.to_owned(), node.clone()));
        }
        causes.len() > 1
    });
    if let Some((path, node)) = causes.pop().filter(|_| causes.is_empty() && !blame.secret) {
        // Its field's type is out of sight, and may be a secret.
        (blame.path, blame.node, blame.secret) = (path, node, true);
    }
}
