//! Work on state itself, which touches no platform.

use std::sync::Arc;

use super::workspaces::some_of;
use super::{Engine, Locked, in_workspace};
use crate::address::Target;
use crate::state::{Access, ObjectId, Record, State};
use crate::store::Store;
use crate::{Address, Encryption, Error, Result};

impl Engine {
    /// Drops instances, resources or modules from state, and leaves the objects as they are.
    pub async fn remove_from_state(&self, addresses: &[&str]) -> Result<Vec<Address>> {
        let targets: Vec<Target> =
            addresses.iter().map(|text| text.parse()).collect::<Result<_>>()?;
        let mut locked = self.lock("state-rm").await?;
        let removed = locked.remove(&targets).await;
        locked.release_after(removed).await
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
    pub async fn migrate_state(&self, destination: impl Store) -> Result<Vec<String>> {
        let destination: Arc<dyn Store> = Arc::new(destination);
        let mut names = Vec::new();
        // What can be foreseen stops the migration before anything is copied.
        for name in self.used_workspaces().await? {
            let (from, to) =
                (in_workspace(&self.store, &name)?, in_workspace(&destination, &name)?);
            let ours = State::open(&from, &from.read().await?, self.as_it_is())?;
            let theirs = State::open(&to, &to.read().await?, self.as_it_is())?;
            names.extend(needs_copy(&ours, &theirs, &to)?.then_some(name));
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

impl Locked<'_> {
    async fn remove(&mut self, targets: &[Target]) -> Result<Vec<Address>> {
        let mut state = State::clone(&self.basis.state);
        let mut removed: Vec<ObjectId> = Vec::new();
        for target in targets {
            let before = removed.len();
            removed.extend(state.objects.keys().filter(|id| target.contains(&id.address)).cloned());
            if removed.len() == before {
                return Err(format!("this stack's state has nothing at {}", target.as_str()).into());
            }
        }
        removed.sort();
        removed.dedup();
        removed.iter().for_each(|id| state.apply(Record::Remove(id.clone())));
        self.replace(state).await?;
        Ok(removed.into_iter().map(|id| id.address).collect())
    }
}
