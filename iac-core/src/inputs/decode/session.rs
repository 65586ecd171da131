//! What the passes over one input share.

use std::cell::{Cell, RefCell};
use std::collections::{HashMap, HashSet};

use super::{buffered, progress, unknown};
use crate::Diagnostic;
use crate::inputs::node::Place;

/// What earlier passes taught, and what the current one sees. Values go by [`Node::identity`].
#[derive(Default)]
pub(super) struct Session {
    /// Values that were reported, and are left out.
    pub(super) failed: HashSet<usize>,
    /// Values that are left out with no harm done.
    pub(super) ignored: HashSet<usize>,
    /// Values of `-var` that are the text `null`, for a collection.
    pub(super) nulls: HashSet<usize>,
    /// The required fields that each map lacks.
    pub(super) absent: HashMap<usize, Vec<&'static str>>,
    /// Fields without a default, which get a null instead of going unset.
    pub(super) takes_null: HashSet<(usize, &'static str)>,
    /// How many stand-ins each type has refused.
    pub(super) refused: HashMap<&'static str, usize>,
    pub(super) buffers: buffered::Lessons,
    pub(super) progress: progress::Progress,

    /// Counts values left out or stood in for: an error above one may be its consequence.
    pub(super) patches: Cell<usize>,
    /// Counts the secrets met.
    pub(super) secrets: Cell<usize>,
    pub(super) secret_variables: RefCell<HashMap<&'static str, bool>>,
    pub(super) unknown: RefCell<unknown::Keys>,
    pub(super) rounded: RefCell<Vec<(Diagnostic, Place)>>,
}

pub(super) fn count(counter: &Cell<usize>) {
    counter.set(counter.get() + 1);
}
