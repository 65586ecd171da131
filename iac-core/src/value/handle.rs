//! How a value names the declarations that it comes from.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};

use crate::Address;
use crate::sync::lock;

struct Declared {
    run: Epoch,
    index: usize,
    address: Address,
    wanted: Mutex<Vec<&'static str>>,
}

/// One node of the graph that one run of a stack function made.
#[derive(Clone)]
pub(crate) struct Handle(Arc<Declared>);

impl Handle {
    pub(crate) fn new(run: Epoch, index: usize, address: Address) -> Self {
        Self(Arc::new(Declared { run, index, address, wanted: Mutex::default() }))
    }

    pub(crate) fn run(&self) -> Epoch {
        self.0.run
    }

    pub(crate) fn index(&self) -> usize {
        self.0.index
    }

    pub(crate) fn address(&self) -> &Address {
        &self.0.address
    }

    /// Notes that the stack refers to `field`, so that a backend fetches costly ones only then.
    pub(crate) fn want(&self, field: &'static str) {
        let mut wanted = lock(&self.0.wanted);
        if !wanted.contains(&field) {
            wanted.push(field);
        }
    }

    pub(crate) fn wanted(&self) -> Vec<&'static str> {
        lock(&self.0.wanted).clone()
    }
}

/// The declarations that something must wait for.
#[derive(Clone, Default)]
pub struct Dependencies(Option<Arc<[Handle]>>);

impl Dependencies {
    pub(crate) fn one(handle: Handle) -> Self {
        Self(Some(Arc::new([handle])))
    }

    pub(crate) fn merged<'a>(parts: impl IntoIterator<Item = &'a Self>) -> Self {
        let parts: Vec<&Self> = parts.into_iter().filter(|part| part.0.is_some()).collect();
        match parts.as_slice() {
            [] => Self::default(),
            [only] => (*only).clone(),
            many => many.iter().flat_map(|part| part.handles()).cloned().collect(),
        }
    }

    pub(crate) fn handles(&self) -> &[Handle] {
        self.0.as_deref().unwrap_or_default()
    }
}

impl FromIterator<Handle> for Dependencies {
    fn from_iter<I: IntoIterator<Item = Handle>>(handles: I) -> Self {
        let mut handles: Vec<Handle> = handles.into_iter().collect();
        handles.sort_by_key(Handle::index);
        handles.dedup_by(|a, b| Arc::ptr_eq(&a.0, &b.0));
        Self(Some(handles.into()))
    }
}

impl std::fmt::Debug for Dependencies {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_list().entries(self.handles().iter().map(Handle::address)).finish()
    }
}

/// One round of evaluation. Within it, an expression's result never changes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Epoch(u64);

impl Epoch {
    pub(crate) fn next() -> Self {
        static COUNTER: AtomicU64 = AtomicU64::new(0);
        Self(COUNTER.fetch_add(1, Ordering::Relaxed))
    }
}
