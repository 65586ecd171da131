//! Changes what goes into serde's buffers, to convert it or to see whether it is used.

use std::collections::HashSet;

use super::buffered::{MOST_KEYS, address};
use super::presented::Sort;
use super::reader::{Any, Attempt, Reader, Step};
use super::scalars;
use super::session::Session;
use crate::inputs::node::{Node, Role};

/// What to put in the buffer, if not the value as it is.
pub(super) fn intercept<'a>(reader: &Reader<'a>) -> Option<Any<'a>> {
    let lessons = &reader.session.buffers;
    if lessons.spoilt.first() == Some(&address(reader.node)) {
        return Some(Any::Bytes(&[0xff]));
    }
    let upwards = || std::iter::successors(Some(reader), |reader| reader.parent);
    let names_row = reader.parent.is_some_and(|row| match (row.node.role(), row.node.entries()) {
        (Role::Row { key }, Some(cells)) => address(&cells[key as usize]) == address(reader.node),
        _ => false,
    });
    let mut seen = lessons.seen.borrow_mut();
    if let Step::Field(key) = reader.step
        && seen.len() < MOST_KEYS
        && !names_row
    {
        let above = || upwards().map(|reader| address(reader.node)).collect();
        seen.entry((key.to_owned(), upwards().count()))
            .or_insert_with(|| (reader.as_unknown(&[]), above()));
    }
    match lessons.wanted.get(upwards().find_map(Reader::name)?)? {
        Sort::Text => reader.node.to_text().map(Any::Text),
        Sort::Number => reader.any_number(scalars::number(reader.node).ok()??.as_ref()).ok(),
        Sort::Bool => scalars::boolean(reader.node).ok().map(Any::Bool),
    }
}

pub(super) fn find_dropped_keys(root: &Node, session: &mut Session, attempt: Attempt<'_>) {
    let (mut unknown, rounded) = (session.unknown.take(), session.rounded.take());
    let (mut dropped, mut ignored, mut taken) = (HashSet::new(), Vec::new(), Vec::new());
    for ((name, _), (key, above)) in session.buffers.seen.take() {
        if above.iter().any(|value| dropped.contains(value)) {
            continue;
        }
        session.buffers.spoilt = above;
        if attempt(Reader::root(root, session)).is_ok() {
            dropped.extend(session.buffers.spoilt.first().copied());
            ignored.push(key);
        } else {
            taken.push(name);
        }
    }
    // The fields are out of sight, so the keys that were taken elsewhere stand in for them.
    ignored.into_iter().for_each(|key| unknown.add(key.suggesting(&taken)));
    (*session.unknown.get_mut(), *session.rounded.get_mut()) = (unknown, rounded);
}
