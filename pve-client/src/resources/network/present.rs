//! A network object as the server shows it.

use crate::api::Params;

/// An object as it is staged.
pub(super) struct Present {
    /// What the API calls it.
    pub id: String,
    pub kind: String,
    pub settings: Params,
}
