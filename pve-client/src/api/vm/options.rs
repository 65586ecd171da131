//! The optional parameters of the calls on a VM. What is not set is left to the server.

use std::time::Duration;

use crate::api::property_string::check_key;
use crate::api::{Params, Result, ToParam};

/// A change to a VM's config. Options that it does not name are untouched.
///
/// ```
/// let update = pve_client::api::VmUpdate::new().set("cores", 4).delete("description");
/// assert!(!update.is_empty());
/// ```
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct VmUpdate {
    set: Params,
    delete: Vec<String>,
    revert: Vec<String>,
    digest: Option<String>,
}

impl VmUpdate {
    /// A change of nothing.
    pub fn new() -> Self {
        Self::default()
    }

    /// Replaces an option whole: a NIC without its MAC gets a new one.
    pub fn set(mut self, key: impl Into<String>, value: impl ToParam) -> Self {
        self.set.set(key, value);
        self
    }

    /// Removes an option. A disk is detached to `unusedN`; deleting that destroys its data.
    pub fn delete(mut self, key: impl Into<String>) -> Self {
        self.delete.push(key.into());
        self
    }

    /// Drops an option's pending change.
    pub fn revert(mut self, key: impl Into<String>) -> Self {
        self.revert.push(key.into());
        self
    }

    /// Makes the update fail if the config has changed since it had this digest.
    pub fn digest(mut self, digest: impl Into<String>) -> Self {
        self.digest = Some(digest.into());
        self
    }

    /// Whether it changes nothing.
    pub fn is_empty(&self) -> bool {
        self.set.is_empty() && self.delete.is_empty() && self.revert.is_empty()
    }

    pub(super) fn params(&self) -> Result<Params> {
        self.delete.iter().chain(&self.revert).try_for_each(|key| check_key(key))?;
        let list = |keys: &[String]| (!keys.is_empty()).then(|| keys.join(","));
        Ok((self.set.clone())
            .with_some("delete", list(&self.delete))
            .with_some("revert", list(&self.revert))
            .with_some("digest", self.digest.as_ref()))
    }
}

/// A change that sets each of the options.
impl From<Params> for VmUpdate {
    fn from(set: Params) -> Self {
        Self { set, ..Self::default() }
    }
}

macro_rules! options {
    ($(#[$doc:meta])* $name:ident {
        $($(#[$setter_doc:meta])* $setter:ident($type:ty) => $key:literal,)*
    }) => {
        $(#[$doc])*
        #[derive(Clone, Debug, Default)]
        #[must_use]
        pub struct $name(pub(super) Params);

        impl $name {
            /// The server's defaults.
            pub fn new() -> Self {
                Self::default()
            }

            $(
                $(#[$setter_doc])*
                pub fn $setter(self, value: $type) -> Self {
                    Self(self.0.with($key, value))
                }
            )*
        }
    };
}

options! {
    /// How to [clone](super::VmHandle::clone_to) a VM.
    CloneOptions {
        /// The copy's name.
        name(&str) => "name",
        /// The copy's description.
        description(&str) => "description",
        /// The pool that the copy joins.
        pool(&str) => "pool",
        /// Copies the disks and does not link to them. The default, except for a template.
        full(bool) => "full",
        /// The storage for a full clone's disks.
        storage(&str) => "storage",
        /// The format of a full clone's disks: `raw`, `qcow2` or `vmdk`.
        format(&str) => "format",
        /// The node that gets the copy. Another node needs shared storage.
        target_node(&str) => "target",
        /// The snapshot to copy.
        snapshot(&str) => "snapname",
    }
}

options! {
    /// How to [move a disk](super::VmHandle::move_disk).
    MoveDiskOptions {
        /// Deletes the old volume, which otherwise stays as `unusedN`.
        delete_source(bool) => "delete",
        /// The new volume's format: `raw`, `qcow2` or `vmdk`.
        format(&str) => "format",
        /// Fails if the config has changed since it had this digest.
        digest(&str) => "digest",
    }
}

options! {
    /// How to [migrate](super::VmHandle::migrate) a VM.
    MigrateOptions {
        /// Moves it while it runs. A running VM needs this.
        online(bool) => "online",
        /// Also moves a running VM's local disks.
        with_local_disks(bool) => "with-local-disks",
        /// Where local disks go: one storage, or pairs such as `a:b,c:d`.
        target_storage(&str) => "targetstorage",
    }
}

options! {
    /// How to [destroy](super::VmHandle::destroy) a VM.
    DestroyOptions {
        /// Also takes it out of HA, backup jobs and replication. A VM under HA needs this.
        purge(bool) => "purge",
        /// Also deletes volumes that bear its VMID but are not in its config.
        destroy_unreferenced_disks(bool) => "destroy-unreferenced-disks",
    }
}

options! {
    /// How to [shut down](super::VmHandle::shutdown) a VM.
    ShutdownOptions {
        /// Cuts the power after the timeout, where the task would otherwise fail.
        force_stop(bool) => "forceStop",
    }
}

impl ShutdownOptions {
    /// How long the guest gets. The default is a minute.
    pub fn timeout(self, timeout: Duration) -> Self {
        Self(self.0.with("timeout", whole_seconds(timeout)))
    }
}

/// Rounds up, so that a short timeout does not become none.
pub(super) fn whole_seconds(time: Duration) -> u64 {
    time.as_secs().saturating_add((time.subsec_nanos() > 0).into())
}
