//! Work on state itself, which touches no platform.

use std::sync::Arc;

use super::workspaces::some_of;
use super::{Engine, Locked};
use crate::state::{Access, State};
use crate::store::Store;
use crate::store::in_workspace;
use crate::{Address, Context, Encryption, Error, Result};

impl Engine {
    /// Drops instances, resources or modules from state, and leaves the objects as they are.
    pub async fn remove_from_state(&self, addresses: &[&str]) -> Result<Vec<Address>> {
        self.edit("state-rm", |state| state.remove(addresses)).await
    }

    /// Gives an instance, a resource or a module another address in state, and names each
    /// instance's old and new one. [`Scope::moved`](crate::Scope::moved) does that in a plan.
    ///
    /// # Errors
    ///
    /// If a new address is taken or has another type, or an entry is another tool's.
    pub async fn move_in_state(&self, from: &str, to: &str) -> Result<Vec<(Address, Address)>> {
        self.edit("state-mv", |state| state.relocate(from, to)).await
    }

    /// Has the next plan replace the instance at `address`.
    pub async fn taint(&self, address: &str) -> Result<()> {
        self.edit("taint", |state| state.set_tainted(address, true)).await
    }

    /// Takes that mark off. An instance without it is an error.
    pub async fn untaint(&self, address: &str) -> Result<()> {
        self.edit("untaint", |state| state.set_tainted(address, false)).await
    }

    /// The whole state as a file in Terraform's format, if there is any. An encrypted one comes in
    /// clear, less its sensitive outputs.
    pub async fn pull_state(&self) -> Result<Option<String>> {
        Ok(self.pull().await?.map(|(file, _)| file))
    }

    /// As [`pull_state`](Self::pull_state), and whether an output is left out.
    pub(crate) async fn pull(&self) -> Result<Option<(String, bool)>> {
        let store = self.own_store()?;
        let stored = store.read().await?;
        let state = State::open(&store, &stored, self.access())?;
        if !stored.has_snapshot() {
            return Ok(None);
        }
        let outputs = state.outputs.len();
        let clear = state.rekeyed(None).context("cannot give the state in clear")?;
        let file = String::from_utf8_lossy(&clear.encode()?).into_owned();
        Ok(Some((file, clear.outputs.len() < outputs)))
    }

    /// Stores the state in `file` in place of the present one, encrypted if this engine encrypts.
    ///
    /// # Errors
    ///
    /// Unless `force`: if the present state is damaged, has another lineage or a higher serial, or
    /// has the same serial and other content.
    pub async fn push_state(&self, file: &[u8], force: bool) -> Result<()> {
        let encryption = self.encryption.as_ref();
        let pushed = State::parse(file, encryption).context("cannot push this state")?;
        let open = |store: &dyn Store, stored: &_| match force {
            true if State::is_damaged(stored, self.access()) => State::empty(encryption),
            _ => State::open(store, stored, self.access()),
        };
        let mut locked = self.lock_and_open("state-push", open).await?;
        let written = async {
            if !force && !supersedes(&pushed, &locked.basis.state)? {
                return Ok(());
            }
            let pushed = if pushed.is_encrypted() { pushed } else { pushed.rekeyed(encryption)? };
            locked.replace(pushed).await
        };
        let written = written.await;
        locked.release_after(written).await
    }

    async fn edit<T>(
        &self,
        operation: &str,
        edit: impl FnOnce(&mut State) -> Result<T>,
    ) -> Result<T> {
        let mut locked = self.lock(operation).await?;
        let mut state = State::clone(&locked.basis.state);
        let edited = match edit(&mut state) {
            Ok(value) => locked.replace(state).await.map(|()| value),
            refusal => refusal,
        };
        locked.release_after(edited).await
    }

    /// Frees the lock with this id, which a dead run left.
    pub async fn force_unlock(&self, id: &str) -> Result<()> {
        self.own_store()?.force_unlock(id).await
    }

    /// Rewrites this workspace's state, and its backup, under this engine's
    /// [`encryption`](Self::encryption). `previous` is what it has now: `None` for clear text.
    ///
    /// An engine without encryption writes it in clear, less the sensitive outputs. After a
    /// failure, call it again in the same way.
    pub async fn rekey(&self, previous: Option<&Encryption>) -> Result<()> {
        let open = |store: &dyn Store, stored: &_| {
            // An earlier attempt may have got this far.
            State::open(store, stored, self.access()).or_else(|error| {
                match (State::open(store, stored, Access::IfNeeded(previous)), previous) {
                    (Ok(state), Some(_)) if !state.is_encrypted() => {
                        Err(format!("the state in {store} is in clear, so it has no old key")
                            .into())
                    }
                    (Err(_), None) => Err(error),
                    (state, _) => state,
                }
            })
        };
        // A store backs up what it held when the lock was taken. The second round replaces that.
        for _ in 0..2 {
            let mut locked = self.lock_and_open("state-rekey", open).await?;
            let written = match State::clone(&locked.basis.state).rekeyed(self.encryption.as_ref())
            {
                Ok(state) if locked.basis.exists => locked.replace(state).await,
                Ok(_) => Err(format!("{} holds no state", self.own_store()?).into()),
                Err(error) => Err(error),
            };
            locked.release_after(written).await?;
        }
        Ok(())
    }

    /// Copies the state of every workspace to `destination`, and names those that it lacked. This
    /// engine's store stays as it is. After a failure, call it again.
    ///
    /// # Errors
    ///
    /// If `destination` holds a newer state, or tracks other objects. That is never overwritten.
    /// Or if this engine encrypts, and a state to copy is in clear.
    pub async fn migrate_state(&self, destination: impl Store) -> Result<Vec<String>> {
        let destination: Arc<dyn Store> = Arc::new(destination);
        let mut names = Vec::new();
        // What can be foreseen stops the migration before anything is copied.
        for name in self.used_workspaces().await? {
            let (from, to) =
                (in_workspace(&self.store, &name)?, in_workspace(&destination, &name)?);
            let ours = State::open(&from, &from.read().await?, self.as_it_is())?;
            let theirs = State::open(&to, &to.read().await?, self.as_it_is())?;
            if !needs_copy(&ours, &theirs, &to)? {
                continue;
            } else if self.encryption.is_some() && !ours.is_encrypted() {
                return Err(left_in_clear(&name));
            }
            names.push(name);
        }
        for name in &names {
            let from = self.clone().workspace(name);
            let source = from.lock_as_it_is("migration source state").await?;
            let copied = from.clone().store(destination.clone()).receive(&source).await;
            source.release_after(copied).await?;
        }
        Ok(names)
    }

    /// Leaves no state in this workspace. A local store keeps a backup of it.
    #[cfg(feature = "cli")]
    pub(crate) async fn clear_state(&self) -> Result<()> {
        let mut locked = self.lock_as_it_is("migration source state").await?;
        if locked.basis.has_journal {
            // Only a snapshot is backed up.
            let folded = locked.replace(State::clone(&locked.basis.state)).await;
            locked.release_after(folded).await?;
            locked = self.lock_as_it_is("migration source state").await?;
        }
        let cleared = locked.lease.write(Vec::new()).await;
        locked.release_after(cleared).await
    }

    /// The workspaces that have a state.
    pub(crate) async fn used_workspaces(&self) -> Result<Vec<String>> {
        let mut used = Vec::new();
        for name in self.workspaces().await? {
            let stored = in_workspace(&self.store, &name)?.read().await?;
            used.extend(stored.has_snapshot().then_some(name));
        }
        Ok(used)
    }

    pub(super) async fn lock_as_it_is(&self, operation: &str) -> Result<Locked<'_>> {
        self.lock_and_open(operation, |store, stored| State::open(store, stored, self.as_it_is()))
            .await
    }

    fn as_it_is(&self) -> Access<'_> {
        Access::IfNeeded(self.encryption.as_ref())
    }

    async fn receive(&self, source: &Locked<'_>) -> Result<()> {
        let mut state = State::clone(&source.basis.state);
        state.serial += u64::from(source.basis.has_journal);
        let store = self.own_store()?;
        let mut locked = self.lock_as_it_is("migration destination state").await?;
        let copied = match needs_copy(&source.basis.state, &locked.basis.state, &store) {
            Ok(true) => locked.replace(state).await,
            other => other.map(drop),
        };
        locked.release_after(copied).await
    }
}

fn left_in_clear(workspace: &str) -> Error {
    Error::new(format!("a key is set, but the state of the workspace {workspace} is in clear"))
        .with_detail(
            "Nothing has been copied. Go back to the old store and run `state encrypt` in that \
             workspace, or migrate without the key.",
        )
}

/// Whether `theirs`, in `store`, has to be replaced by `ours`. It is an error if that loses anything.
fn needs_copy(ours: &State, theirs: &State, store: &dyn Store) -> Result<bool> {
    let is_related = ours.lineage == theirs.lineage;
    if is_related && ours.has_content_of(theirs) {
        return Ok(false);
    }
    let refusal = |what| {
        Error::new(format!("{store} already holds {what}")).with_detail(
            "It has not been changed. Choose another place, or use it as it is with \
             `init -reconfigure`.",
        )
    };
    if !is_related {
        let is_free = theirs.addresses().is_empty();
        return if is_free { Ok(true) } else { Err(refusal("another stack's state")) };
    } else if theirs.serial >= ours.serial {
        return Err(refusal("a newer state"));
    }
    // Where both copies have been applied since they parted, the serials say nothing.
    let (kept, mut lost) = (ours.addresses(), theirs.addresses());
    lost.retain(|address| kept.binary_search(address).is_err());
    if lost.is_empty() {
        return Ok(true);
    }
    Err(refusal("a state that tracks other objects").with_detail(format!(
        "Only that one has {}. If all that is gone, remove that state and migrate again.",
        some_of(&lost)
    )))
}

/// Whether `pushed` says anything new. It is an error if it does not build on `present`.
fn supersedes(pushed: &State, present: &State) -> Result<bool> {
    let (theirs, ours) = (pushed.serial, present.serial);
    let is_what_was_pulled =
        || present.clone().rekeyed(None).is_ok_and(|pulled| pulled.has_content_of(pushed));
    let refusal = if pushed.lineage != present.lineage {
        if present.addresses().is_empty() && present.outputs.is_empty() {
            return Ok(true);
        }
        "it has another lineage, so it is another stack's".to_owned()
    } else if theirs > ours {
        return Ok(true);
    } else if theirs < ours {
        format!("its serial is {theirs}, and the stored one has reached {ours}")
    } else if present.has_content_of(pushed) || is_what_was_pulled() {
        return Ok(false);
    } else {
        format!("it differs from the stored one, and both have the serial {ours}")
    };
    Err(Error::new(format!("cannot push this state: {refusal}"))
        .with_detail("Nothing has been changed. Add -force to overwrite the stored state."))
}
