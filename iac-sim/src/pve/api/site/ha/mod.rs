//! The configuration of high availability: resources and rules.

mod feasibility;
pub mod resources;
pub mod rules;

use crate::pve::model::record::Record;
use crate::pve::wire::form::unescape;

/// A parameter goes through the decoder that is meant for the file.
fn decode_comment(record: &mut Record) {
    if let Some(comment) = record.get_mut("comment") {
        *comment = unescape(comment);
    }
}
