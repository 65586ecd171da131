//! Listing, creating and deleting workspaces.

use super::Engine;
use crate::state::State;
use crate::store::{DEFAULT_WORKSPACE, Store};
use crate::{Address, Error, Result, text};

const MOST_NAMED: usize = 10;

/// The first few of `addresses`, and how many more there are.
pub(super) fn some_of(addresses: &[&Address]) -> String {
    let mut named: Vec<_> = addresses.iter().take(MOST_NAMED).map(|a| a.to_string()).collect();
    let others = addresses.len() - named.len();
    named.extend((others > 0).then(|| format!("{others} more")));
    text::listed(named)
}

impl Engine {
    /// The store's workspaces, `default` first. A store that has none gives only that.
    pub async fn workspaces(&self) -> Result<Vec<String>> {
        // Naming a workspace does no I/O, so a store that is down is not taken for one without any.
        match self.store.workspace("other") {
            Ok(_) => self.store.workspaces().await,
            Err(_) => Ok(vec![DEFAULT_WORKSPACE.to_owned()]),
        }
    }

    /// Creates the workspace `name` with an empty state. One that exists is an error.
    pub async fn create_workspace(&self, name: &str) -> Result<()> {
        let exists = || Error::new(format!("the workspace {name} exists already"));
        if self.workspaces().await?.iter().any(|known| known == name) {
            return Err(exists());
        }
        let engine = self.clone().workspace(name);
        let mut locked = engine.lock("workspace_new").await?;
        let created = match locked.basis.exists {
            true => Err(exists()),
            false => locked.replace(State::clone(&locked.basis.state)).await,
        };
        locked.release_after(created).await
    }

    /// Deletes the workspace `name` and its state.
    ///
    /// It has to be free of objects, unless `force`. They are then left as they are, untracked.
    pub async fn delete_workspace(&self, name: &str, force: bool) -> Result<()> {
        if name == DEFAULT_WORKSPACE {
            return Err("the default workspace cannot be deleted".into());
        }
        self.check_workspace(name).await?;
        let engine = self.clone().workspace(name);
        let mut locked = engine.lock_as_it_is("workspace_delete").await?;
        let addresses = locked.basis.state.addresses();
        let deleted = if force || addresses.is_empty() {
            locked.lease.delete_workspace().await
        } else {
            Err(Error::new(format!("the workspace {name} is not empty"))
                .with_detail(format!("It tracks {}.", some_of(&addresses)))
                .with_detail("Destroy them first, or add -force to lose track of them."))
        };
        locked.release_after(deleted).await
    }

    pub(crate) async fn check_workspace(&self, name: &str) -> Result<()> {
        let known = self.workspaces().await?;
        if known.iter().any(|known| known == name) {
            return Ok(());
        }
        Err(Error::new(format!("there is no workspace {name:?}"))
            .with_detail(text::choices(name, known.iter().map(String::as_str))))
    }
}
