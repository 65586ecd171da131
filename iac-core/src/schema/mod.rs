//! The typed face of a resource: what `#[derive(Schema)]` implements and builds on.

mod attribute;
mod config;
mod field;
mod json_text;
mod planned;
mod probe;
mod reference;
mod value_type;

use std::fmt::Debug;

pub use attribute::{Attribute, Reader, encode};
pub use config::{Builder, Config, Missing, Set};
pub(crate) use config::{Lazy, evaluate_leaf};
pub use field::{Field, Holds};
pub use json_text::{JsonText, from_json};
pub use planned::Planned;
pub use probe::{Probe, TakesNoText, takes};
pub use reference::{RawRef, Reference};

use crate::data::{BlockSpec, Data};
use crate::{Plain, Result};

/// A struct whose fields describe a resource, a data source or a block inside one.
///
/// Always derive it: see [`macro@crate::backend::Schema`].
pub trait Schema: Plain {
    /// The struct as a plan sees it, with [`Planned`] leaves.
    type Planned: Debug + Clone + Send + Sync;

    /// What declaring it gives back, with a method for each field.
    type Ref: Reference;

    #[doc(hidden)]
    const SPEC: &'static BlockSpec;

    #[doc(hidden)]
    fn encode(&self) -> Result<Data>;

    #[doc(hidden)]
    fn decode(data: &Data) -> Result<Self>;

    #[doc(hidden)]
    fn view(data: &Data) -> Self::Planned;
}
