//! One guest during an operation: its tasks, one at a time, and when each may be tried again.

use std::time::Duration;

use iac_core::backend::Operation;
use iac_core::http::poll;
use iac_core::{Context, Error, Result};

use super::Found;
use crate::Connection;
use crate::api::ContainerHandle;
use crate::api::{
    self, DestroyOptions, DiskSize, GuestKind, MigrateOptions, MoveDiskOptions, Params,
    PendingConfig, PowerState, ShutdownOptions, Upid, VmHandle,
};
use crate::resources::task::{finish, is_contention, is_unanswered};
use crate::resources::vm::config::Edit;

const DEFAULT_SHUTDOWN_SECONDS: u32 = 180;

pub(crate) enum Action {
    Start,
    Shutdown(Duration),
    Resize {
        slot: String,
        size: DiskSize,
    },
    Move {
        slot: String,
        datastore: String,
    },
    /// `storages` are pairs such as `a:b`, for volumes whose datastore `node` lacks.
    Migrate {
        node: String,
        storages: Vec<String>,
        online: bool,
    },
    ConvertToTemplate,
    Destroy,
}

impl Action {
    async fn send(&self, vm: &VmHandle) -> api::Result<Upid> {
        let container = (vm.kind() == GuestKind::Container).then(|| ContainerHandle(vm.clone()));
        match self {
            Self::Start => vm.start().await,
            Self::Shutdown(timeout) => {
                vm.shutdown(&ShutdownOptions::new().timeout(*timeout).force_stop(true)).await
            }
            Self::Resize { slot, size } => vm.resize(slot, *size).await,
            Self::Move { slot, datastore } => match container {
                Some(container) => {
                    container
                        .move_volume(slot, datastore, &Params::new().with("delete", true))
                        .await
                }
                None => {
                    vm.move_disk(slot, datastore, &MoveDiskOptions::new().delete_source(true)).await
                }
            },
            Self::Migrate { node, storages, online } => {
                let storages = Some(storages.join(",")).filter(|pairs| !pairs.is_empty());
                if let Some(container) = container {
                    let options = Params::new().with_some("target-storage", storages.as_deref());
                    return container.migrate(node, &options).await;
                }
                let mut options = MigrateOptions::new();
                if *online {
                    options = options.online(true).with_local_disks(true);
                }
                vm.migrate(
                    node,
                    &storages.iter().fold(options, |it, pairs| it.target_storage(pairs)),
                )
                .await
            }
            Self::ConvertToTemplate => vm.convert_to_template().await,
            Self::Destroy => vm.destroy(&DestroyOptions::new().purge(true)).await,
        }
    }

    /// Whether `error` only says that the guest is as this would leave it.
    fn is_done(&self, error: &api::Error) -> bool {
        match self {
            Self::Start => error.is_already_running(),
            Self::Shutdown(_) => error.is_not_running(),
            Self::Resize { .. } => error.message().contains("already at specified size"),
            _ => false,
        }
    }

    /// Whether doing it twice is the same as once. After a destroy, the id may be someone else's.
    fn is_idempotent(&self) -> bool {
        matches!(self, Self::Start | Self::Shutdown(_) | Self::Resize { .. })
    }
}

pub(crate) struct Machine<'a> {
    pub api: &'a Connection,
    pub op: &'a Operation,
    pub is_running: bool,
    shutdown_timeout: Duration,
    found: Found,
    config_is_stale: bool,
}

impl<'a> Machine<'a> {
    pub(crate) fn new(
        api: &'a Connection,
        op: &'a Operation,
        shutdown_seconds: Option<u32>,
        found: Found,
        is_running: bool,
    ) -> Self {
        let seconds = shutdown_seconds.unwrap_or(DEFAULT_SHUTDOWN_SECONDS);
        let shutdown_timeout = Duration::from_secs(seconds.into());
        Self { api, op, is_running, shutdown_timeout, found, config_is_stale: false }
    }

    pub(crate) fn handle(&self) -> &VmHandle {
        &self.found.handle
    }

    /// The guest with its config as it is now.
    pub(crate) async fn now(&mut self) -> Result<&Found> {
        if self.config_is_stale {
            self.found.config = self.found.handle.pending().await?;
            self.config_is_stale = false;
        }
        Ok(&self.found)
    }

    pub(crate) fn expect_changes(&mut self) {
        self.config_is_stale = true;
        self.api.facts.guest_changed(self.handle().vmid());
    }

    pub(crate) async fn run(&mut self, action: Action) -> Result<()> {
        let mut backoff = self.api.client().retry().start();
        let outcome = loop {
            let error = match self.attempt(&action).await {
                Err(error) if !action.is_done(&error) => error,
                outcome => break Ok(outcome.unwrap_or(false)),
            };
            let may_repeat =
                is_contention(&error) || action.is_idempotent() && is_unanswered(&error);
            if !may_repeat || !self.pause_after(&error, backoff.pause()).await {
                break Err(error);
            }
        };
        self.expect_changes();
        let was_handed_to_ha = outcome?;
        match action {
            Action::Start => self.is_running = true,
            Action::Shutdown(_) => self.is_running = false,
            Action::Migrate { node, .. } => {
                self.found.handle =
                    self.api.client().guest(self.handle().kind(), &node, self.handle().vmid());
            }
            _ => {}
        }
        if was_handed_to_ha { self.wait_for_ha().await } else { Ok(()) }
    }

    /// Returns whether the task only handed the request to the HA manager.
    async fn attempt(&self, action: &Action) -> api::Result<bool> {
        let task = action.send(self.handle()).await?;
        finish(self.api, self.op, &task).await.map(|()| task.is_ha_request())
    }

    async fn pause_after(&self, error: &api::Error, pause: impl Future<Output = bool>) -> bool {
        self.op.progress(format!("trying again after: {}", error.message()));
        pause.await
    }

    async fn wait_for_ha(&self) -> Result<()> {
        self.op.progress("waiting for the HA manager");
        let settled = poll(self.op.timeout(), |_| async move {
            match self.handle().status().await {
                Err(error) if error.is_guest_not_found() => Ok(None),
                Err(error) => Err(Error::from(error)),
                Ok(status) if status.ha_state.as_deref() == Some("error") => {
                    Err(Error::new("the HA manager has given up on the guest")
                        .with_detail("Its tasks on the node say why."))
                }
                Ok(status) => {
                    let has_power = (status.power == PowerState::Running) == self.is_running;
                    Ok((has_power && status.lock.is_none()).then_some(()))
                }
            }
        });
        settled.await?.context("the HA manager has not carried out the request")
    }

    pub(crate) async fn start(&mut self) -> Result<()> {
        if self.is_running { Ok(()) } else { self.run(Action::Start).await }
    }

    pub(crate) async fn shut_down(&mut self) -> Result<()> {
        if !self.is_running {
            return Ok(());
        }
        self.op.progress("shutting the guest down");
        self.run(Action::Shutdown(self.shutdown_timeout)).await
    }

    /// Sends what `compose` makes of the config.
    ///
    /// An update is not atomic, so each try starts from the config as it then is. The digest keeps
    /// a try whose reply was lost from allocating a disk twice.
    pub(crate) async fn edit(
        &mut self,
        compose: &(dyn for<'c> Fn(&'c PendingConfig) -> Result<Edit<'c>> + Sync),
    ) -> Result<()> {
        let mut backoff = self.api.client().retry().start();
        let (mut tried, mut deleted) = (Params::new(), Vec::new());
        loop {
            let config = self.now().await?.config.clone();
            let mut edit = compose(&config)?;
            edit.repeat(&tried, &deleted, &config.pending);
            (tried, deleted) = (edit.set.clone(), edit.delete.clone());
            if edit.is_empty() {
                return Ok(());
            }
            let turn = self.api.allocation_turn(self.handle().node(), &edit.datastores).await?;
            let update =
                config.digest.iter().fold(edit.into_update(), |it, digest| it.digest(digest));
            let outcome = match self.handle().update(&update).await {
                Ok(Some(task)) => finish(self.api, self.op, &task).await,
                outcome => outcome.map(drop),
            };
            drop(turn);
            self.expect_changes();
            let Err(error) = outcome else { return Ok(()) };
            let may_repeat =
                is_contention(&error) || error.is_stale_digest() || is_unanswered(&error);
            if !may_repeat || !self.pause_after(&error, backoff.pause()).await {
                return Err(error.into());
            }
        }
    }

    pub(crate) async fn remove(&mut self, key: &str) -> Result<()> {
        self.edit(&|config| {
            let mut edit = Edit::new(&config.next);
            edit.delete.extend(config.next.get(key).map(|_| key.to_owned()));
            Ok(edit)
        })
        .await
    }

    /// Sets or lifts the guest's protection.
    pub(crate) async fn set_protection(&mut self, is_on: bool) -> Result<()> {
        if !is_on {
            return self.remove("protection").await;
        }
        self.edit(&|config| {
            let mut edit = Edit::new(&config.next);
            let is_missing = config.next.flag("protection") != Some(true);
            edit.set.extend(is_missing.then_some(("protection", true)));
            Ok(edit)
        })
        .await
    }

    /// Drops the pending change of the option `key`.
    pub(crate) async fn revert(&mut self, key: &str) -> Result<()> {
        self.edit(&|config| {
            let mut edit = Edit::new(&config.next);
            let is_pending = config.pending.iter().any(|pending| pending == key);
            edit.set.extend(is_pending.then_some(("revert", key)));
            Ok(edit)
        })
        .await
    }
}
