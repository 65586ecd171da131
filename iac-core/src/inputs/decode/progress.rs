//! How far each long collection has been read.
//!
//! After the first error, passes only look for more. They go on from where the last one stopped,
//! so that fifty errors at the end of an inventory do not cost fifty readings of it.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;

use super::buffered::{MOST_FIELDS, address};
use super::count;
use super::reader::Reader;
use crate::inputs::node::Role;

#[derive(Default)]
pub(super) struct Progress {
    /// Whether there is an error, so that no pass's value will be used.
    pub(super) is_doomed: bool,
    pub(super) has_skipped: Cell<bool>,
    reached: RefCell<HashMap<usize, usize>>,
}

/// The index of the first member of `collection` that is worth reading.
pub(super) fn start(collection: &Reader<'_>) -> usize {
    let progress = &collection.session.progress;
    let reached = progress.reached.borrow().get(&address(collection.node)).copied();
    let Some(start) = reached.filter(|_| progress.is_doomed) else { return 0 };
    progress.has_skipped.set(true);
    count(&collection.session.patches);
    start
}

/// Notes that the members of `collection` before `index` hold no further error.
pub(super) fn reach(collection: &Reader<'_>, index: usize) {
    if index > MOST_FIELDS && collection.node.role() != Role::Variables {
        collection.session.progress.reached.borrow_mut().insert(address(collection.node), index);
    }
}
