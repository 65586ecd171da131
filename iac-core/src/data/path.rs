//! Where a field lies inside a resource.

use std::fmt;
use std::sync::Arc;

use crate::Key;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Step {
    Field(&'static str),
    Key(Key),
}

/// The path of a field inside a resource, such as `disks["scsi0"].size`.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct FieldPath(pub(crate) Vec<Step>);

impl FieldPath {
    /// The key of the outermost list member on the path.
    pub fn key(&self) -> Option<&Key> {
        self.0.iter().find_map(|step| match step {
            Step::Key(key) => Some(key),
            Step::Field(_) => None,
        })
    }

    /// Whether this is the path of `field`. A list without a key stands for each of its members.
    pub fn is(&self, field: impl Into<FieldPath>) -> bool {
        self.after(&field.into()).is_some_and(|rest| matches!(rest, [] | [Step::Key(_)]))
    }

    /// Whether this is the path of `field` or of something inside it.
    pub fn is_within(&self, field: impl Into<FieldPath>) -> bool {
        self.after(&field.into()).is_some()
    }

    /// The steps that are left after `pattern`, if the path starts with it.
    pub(crate) fn after(&self, pattern: &Self) -> Option<&[Step]> {
        let mut rest = self.0.as_slice();
        for wanted in &pattern.0 {
            if let (Step::Field(_), [Step::Key(_), tail @ ..]) = (wanted, rest) {
                rest = tail;
            }
            rest = rest.strip_prefix(std::slice::from_ref(wanted))?;
        }
        Some(rest)
    }

    pub(crate) fn top_field(&self) -> Option<&'static str> {
        match self.0.first()? {
            Step::Field(name) => Some(name),
            Step::Key(_) => None,
        }
    }

    pub(crate) fn join(&self, step: Step) -> Self {
        let mut steps = self.0.clone();
        steps.push(step);
        Self(steps)
    }
}

impl From<&FieldPath> for FieldPath {
    fn from(path: &FieldPath) -> Self {
        path.clone()
    }
}

impl fmt::Display for FieldPath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (index, step) in self.0.iter().enumerate() {
            match step {
                Step::Field(name) if index == 0 => f.write_str(name)?,
                Step::Field(name) => write!(f, ".{name}")?,
                Step::Key(key) => write!(f, "[{key}]")?,
            }
        }
        Ok(())
    }
}

impl fmt::Debug for FieldPath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// The printed paths of the fields that the user set.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct FieldSet(Arc<[String]>);

impl FieldSet {
    pub(crate) fn contains(&self, path: &str) -> bool {
        self.0.binary_search_by(|known| known.as_str().cmp(path)).is_ok()
    }

    pub(crate) fn paths(&self) -> &[String] {
        &self.0
    }

    pub(crate) fn union(&self, other: &Self) -> Self {
        [self.paths(), other.paths()].concat().into()
    }
}

impl From<Vec<String>> for FieldSet {
    fn from(mut paths: Vec<String>) -> Self {
        paths.sort_unstable();
        paths.dedup();
        Self(paths.into())
    }
}
