//! What a stack can learn about its own run, and about other stacks.

use std::panic::Location;

use serde::de::DeserializeOwned;

use super::Scope;
use crate::stack::remote::{RemoteState, typed};
use crate::{Diagnostic, Error, Result};

const REMOTE_STATE: &str = "terraform_remote_state";

impl Scope {
    /// The name of the workspace that is being planned: `default`, unless another was chosen.
    pub fn workspace(&self) -> &str {
        &self.surroundings.workspace
    }

    /// The outputs of another stack, each in the field of `T` that has its name.
    ///
    /// A sensitive output needs a [`Secret`](crate::Secret) field. Pass the error on with `?`: the
    /// engine then reads that state and runs the stack function again. Declare providers before it.
    /// A unit test gives the outputs as the answer of `data.terraform_remote_state.NAME`.
    ///
    /// ```
    /// use iac_core::prelude::*;
    /// use iac_core::{RemoteState, store::LocalStore, testing::Offline};
    ///
    /// #[derive(serde::Deserialize)]
    /// struct Network {
    ///     vlan: u16,
    /// }
    ///
    /// fn stack(s: &Scope, _: &()) -> Result<()> {
    ///     let state = RemoteState::store(LocalStore::new("../network/terraform.tfstate"));
    ///     let network: Network = s.remote_outputs("network", state.workspace(s.workspace()))?;
    ///     s.output("segment", format!("{}-{}", s.workspace(), network.vlan));
    ///     Ok(())
    /// }
    ///
    /// let plan = Offline::new()
    ///     .workspace("prod")
    ///     .answer("data.terraform_remote_state.network", serde_json::json!({ "vlan": 30 }))
    ///     .plan(stack, ())?;
    /// assert!(plan.to_string().contains("prod-30"));
    /// # Ok::<(), Error>(())
    /// ```
    #[track_caller]
    pub fn remote_outputs<T: DeserializeOwned>(&self, name: &str, state: RemoteState) -> Result<T> {
        let caller = Location::caller();
        let address = self.reserve(true, REMOTE_STATE, name, caller);
        self.graph().remote_states.push((address.clone(), state));
        if self.surroundings.is_outline {
            self.graph().unanswerable.push(caller);
        }
        let outputs = self.surroundings.remote.get(&address).cloned();
        let outputs = outputs.unwrap_or_else(|| Err(Error::new("it has not been read yet")));
        let locate = |problem: Diagnostic| problem.with_address(&address).with_location(caller);
        outputs.and_then(|outputs| typed(&outputs)).map_err(|error| error.map(locate))
    }
}
