//! Reads other stacks' outputs.

use std::sync::Arc;

use super::{Given, Request};
use crate::stack::{Graph, Outputs, RemoteState, Surroundings};
use crate::state::{Access, State, StoredOutput};
use crate::store::in_workspace;
use crate::{Address, Error, Result};

/// Reads the states that `graph` asked for and was not given. Says whether there were any.
pub(super) async fn read_new(
    request: &Request<'_>,
    graph: &Graph,
    surroundings: &mut Surroundings,
) -> bool {
    let known = surroundings.remote.len();
    for (address, state) in &graph.remote_states {
        if !surroundings.remote.contains_key(address) {
            let outputs = match request.offline {
                Some(given) => answered(given, address),
                None => read(request, state).await,
            };
            surroundings.remote.insert(address.clone(), outputs.map(Arc::new));
        }
    }
    surroundings.remote.len() > known
}

async fn read(request: &Request<'_>, remote: &RemoteState) -> Result<Outputs> {
    let store = in_workspace(&remote.open()?, &remote.workspace)?;
    let stored = store.read().await?;
    if !stored.has_snapshot() {
        return Err(Error::new(format!("{store} holds no state"))
            .with_detail("Check the place and the workspace, or apply that stack first."));
    }
    let access = match &remote.encryption {
        Some(given) => Access::Exactly(Some(given)),
        None => Access::IfNeeded(request.encryption),
    };
    Ok(State::open(&store, &stored, access)?.outputs)
}

fn answered(given: &Given, address: &Address) -> Result<Outputs> {
    let answer = given.answers.get(address).ok_or_else(|| {
        Error::new("these outputs come from another stack, which a test does not read")
            .with_detail("Give them with `testing::Offline::answer`.")
    })?;
    let outputs = answer.as_object().ok_or("its answer has to be a JSON object")?.iter();
    Ok(outputs
        .map(|(name, value)| (name.clone(), StoredOutput::new(value.clone(), false)))
        .collect())
}
