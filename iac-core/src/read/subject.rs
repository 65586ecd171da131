//! What reading an object and settling its operation both work on.

use crate::backend::Reading;
use crate::backend::erased::{Link, ResourceKind};
use crate::data::Data;
use crate::plan::Placed;

/// One object to be read.
pub(super) struct Subject<'a> {
    pub placed: &'a Placed<'a>,
    pub kind: &'static dyn ResourceKind,
    pub link: Option<&'a Link>,
    pub stored: Data,
    pub reading: Reading,
    /// Whether its platform says that it has failed for good.
    pub is_broken: bool,
}
