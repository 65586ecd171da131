//! What this plan has promised of each node, so that two guests do not count on the same room.

use std::collections::{BTreeMap, HashMap};
use std::sync::{Mutex, MutexGuard};

use tokio::sync::OnceCell;

use super::{Connection, lock};
use crate::api::{PowerState, Result};

#[derive(Default)]
pub(crate) struct Placements {
    turn: tokio::sync::Mutex<()>,
    /// Kept apart from the listing, which later counts the guests that this run makes.
    memory_at_first: OnceCell<HashMap<String, u64>>,
    ledger: Mutex<Ledger>,
}

/// Memory, or else a datastore, and the node unless all share it.
pub(crate) type Supply = (Option<String>, Option<String>);

#[derive(Default)]
pub(crate) struct Ledger {
    /// The bytes promised so far.
    pub promised: HashMap<Supply, u64>,
    /// By address. A guest may be reviewed several times, and must count once.
    pub bookings: HashMap<String, Booking>,
    /// For each group, the node of each member.
    pub groups: HashMap<String, BTreeMap<String, String>>,
}

#[derive(Clone)]
pub(crate) struct Booking {
    pub node: String,
    pub amounts: BTreeMap<Supply, u64>,
    pub warnings: Vec<String>,
}

impl Placements {
    /// Hold it from the first `await` of a check, and guests are placed in the order of the stack,
    /// whichever answers come first. So two plans of one stack agree.
    pub(crate) async fn turn(&self) -> tokio::sync::MutexGuard<'_, ()> {
        // A task that has used up its budget would otherwise be passed over before it queues.
        tokio::task::unconstrained(self.turn.lock()).await
    }

    pub(crate) fn ledger(&self) -> MutexGuard<'_, Ledger> {
        lock(&self.ledger)
    }

    /// Notes where a member of a group is. Call it when reading, which precedes every choice.
    pub(crate) fn locate(&self, group: &str, address: &str, node: &str) {
        let mut ledger = self.ledger();
        ledger.groups.entry(group.to_owned()).or_default().insert(address.into(), node.into());
    }
}

impl Connection {
    /// The memory that the running guests of `node` were given. Unlike what they use, it holds
    /// still between a plan and its apply.
    pub(crate) async fn committed_memory(&self, node: &str) -> Result<u64> {
        let count = || async {
            let mut by_node = HashMap::<String, u64>::new();
            for guest in self.facts.guests().await?.values() {
                if guest.power == PowerState::Running {
                    let sum = by_node.entry(guest.node.clone()).or_default();
                    *sum = sum.saturating_add(guest.memory.unwrap_or(0));
                }
            }
            Result::Ok(by_node)
        };
        let by_node = self.placements.memory_at_first.get_or_try_init(count).await?;
        Ok(by_node.get(node).copied().unwrap_or(0))
    }
}
