//! How far each long collection has been read.
//!
//! After the first error, passes only look for more. They go on from where the last one stopped,
//! so that fifty errors at the end of an inventory do not cost fifty readings of it.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;

use super::buffered::{MOST_FIELDS, address};
use crate::inputs::node::{Node, Role};

#[derive(Default)]
pub(super) struct Progress {
    /// Whether there is an error, so that no pass's value will be used.
    pub(super) is_doomed: bool,
    pub(super) has_skipped: Cell<bool>,
    reached: RefCell<HashMap<usize, usize>>,
}

impl Progress {
    /// The index to go on from, if the members of `collection` before it can be skipped.
    pub(super) fn resume(&self, collection: &Node) -> Option<usize> {
        let reached = self.reached.borrow().get(&address(collection)).copied();
        reached.filter(|_| self.is_doomed).inspect(|_| self.has_skipped.set(true))
    }

    /// Notes that the members of `collection` before `index` hold no further error.
    pub(super) fn reach(&self, collection: &Node, index: usize) {
        if index > MOST_FIELDS && collection.role() != Role::Variables {
            self.reached.borrow_mut().insert(address(collection), index);
        }
    }
}
