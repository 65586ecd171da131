//! What VMs and containers share: an id, a creation that is provably ours, tasks and NICs.

mod find;
mod machine;
pub(crate) mod network;
mod order;
mod recovery;
pub(crate) mod rules;

pub(crate) use find::{Found, by_id, discover, locate, parse_import_id};
pub(crate) use machine::{Action, Machine};
pub(crate) use order::{Order, Request};
use recovery::{Checkpoint, fate_of_creation};
pub(crate) use recovery::{at_rest, prove};
