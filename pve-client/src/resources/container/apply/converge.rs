//! The steps that bring a container to its declaration. A new one goes through the same ones.

use std::collections::BTreeMap;

use iac_core::{Context, Effect, Result};

use super::{addresses, find};
use crate::Container;
use crate::api::ContainerHandle;
use crate::api::{DiskSize, TaskFilter};
use crate::resources::container::config::{Mount, encode};
use crate::resources::guest::{Action, Machine};
use crate::resources::task::finish;
use crate::resources::vm::config::Transition;

pub(super) struct Work<'a> {
    pub machine: Machine<'a>,
    pub change: Transition<'a, Container>,
}

impl Work<'_> {
    /// A restart is a stop before the changes and a start after them. Moves need it that way, and a
    /// run that is killed in between leaves a stopped container, which the next plan sees.
    pub(super) async fn converge(mut self) -> Result<Container> {
        let (after, op) = (self.change.after, self.machine.op);
        let power = after.started.filter(|_| self.differs(|it| it.started));
        let becomes_template = after.template == Some(true) && self.differs(|it| it.template);
        let restarts = self.machine.is_running
            && op.changes().iter().any(|change| change.effect() == Effect::Restart);
        self.take_back_removals().await?;
        if restarts || becomes_template || power == Some(false) {
            self.machine.shut_down().await?;
        }
        let changed = self.reconfigure().await;
        op.release_limits();
        let starts = power.unwrap_or(restarts) && !becomes_template;
        if let Err(error) = changed {
            // A refused change is no reason to leave the service down.
            if restarts && starts && !error.is_uncertain() {
                let _ = self.machine.start().await;
            }
            return Err(error);
        }
        if becomes_template {
            self.convert_to_template().await?;
        } else if starts {
            self.machine.start().await?;
        }

        let is_running = self.machine.is_running;
        let found = self.machine.now().await?;
        let observed = find::observe(found, after, is_running);
        if !observed.pending.is_empty() {
            op.progress(format!("waiting for a reboot: {}", observed.pending.join(", ")));
        }
        addresses::wait_for_wanted(observed, found, op).await
    }

    fn differs<T: PartialEq>(&self, get: impl Fn(&Container) -> T) -> bool {
        self.change.before.is_none_or(|before| get(before) != get(self.change.after))
    }

    async fn reconfigure(&mut self) -> Result<()> {
        let (Transition { before, after, resets }, api) = (&self.change, self.machine.api);
        let (before, after, resets) = (*before, *after, *resets);
        let is_protected = self.machine.now().await?.config.next.flag("protection") == Some(true);
        let stays_protected = match self.differs(|it| it.protection) {
            true => after.protection.unwrap_or(is_protected && !resets),
            false => is_protected,
        };
        // A clone inherits its source's protection, and has yet to get its own mount points.
        let is_new = !resets || self.machine.op.resumes();
        if is_protected && (!stays_protected || is_new) {
            self.machine.set_protection(false).await?;
        }
        if let Some(before) = before.filter(|before| before.pool != after.pool) {
            let vmid = self.machine.handle().vmid();
            let (from, to) =
                (before.pool.as_deref(), after.pool.as_deref().filter(|it| !it.is_empty()));
            api.facts.guest_changed(vmid);
            api.client().move_to_pool(vmid, from, to).await?;
        }
        if let Some(node) = after.node.as_ref().filter(|_| self.differs(|it| it.node.clone()))
            && self.machine.handle().node() != node
        {
            self.migrate(node).await?;
        }
        self.move_and_grow_volumes().await?;
        let change = &self.change;
        self.machine.edit(&|config| encode(change, config)).await?;
        self.machine.set_protection(stays_protected).await
    }

    /// Keeps each declared volume whose removal is pending, where a new one would be empty.
    async fn take_back_removals(&mut self) -> Result<()> {
        for mount in &self.change.after.mount_points {
            let config = &self.machine.now().await?.config;
            let in_effect = Mount::at(&config.current, Some(&mount.path));
            if let Some(leaving) = in_effect.filter(|it| config.next.get(&it.slot).is_none()) {
                self.machine.revert(&leaving.slot).await?;
            }
        }
        Ok(())
    }

    async fn migrate(&mut self, node: &str) -> Result<()> {
        let api = self.machine.api;
        let mut pairs = BTreeMap::new();
        for (path, declared, _) in self.change.after.volumes() {
            let mount = Mount::at(&self.machine.now().await?.config.current, path);
            // A move afterwards converts between any two types of datastore. A migration does not.
            if let Some((from, to)) = mount.and_then(|it| it.datastore()).zip(declared)
                && api.facts.storage(node, &from).await?.is_none_or(|there| !there.enabled)
            {
                pairs.entry(from).or_insert(to);
            }
        }
        let storages = pairs.iter().map(|(from, to)| format!("{from}:{to}")).collect();
        self.machine.op.progress(format!("migrating to {node}"));
        self.machine.run(Action::Migrate { node: node.to_owned(), storages, online: false }).await
    }

    async fn move_and_grow_volumes(&mut self) -> Result<()> {
        for (path, datastore, size) in self.change.after.volumes() {
            let Some(mount) = Mount::at(&self.machine.now().await?.config.current, path) else {
                continue;
            };
            let slot = || mount.slot.clone();
            let was_there = (self.change.before.iter().flat_map(|it| it.volumes()))
                .any(|old| (old.0, old.1) == (path, datastore));
            let is_planned = !was_there || self.differs(|it| it.node.clone());
            if let Some((from, to)) = mount.datastore().zip(datastore).filter(|_| is_planned)
                && from != to
            {
                // A pending change would go on naming the old volume.
                self.machine.revert(&mount.slot).await?;
                let (api, datastores) = (self.machine.api, [to.to_owned()]);
                let _turn = api.allocation_turn(self.machine.handle().node(), &datastores).await?;
                self.machine
                    .op
                    .progress(format!("moving {} to {to}", path.unwrap_or("the root disk")));
                self.machine.run(Action::Move { slot: slot(), datastore: to.to_owned() }).await?;
            }
            if let Some(size) = size.filter(|size| mount.size().is_some_and(|now| now < *size)) {
                let size = DiskSize::from_bytes(size.0.saturating_mul(1 << 30));
                self.machine.run(Action::Resize { slot: slot(), size }).await?;
            }
        }
        Ok(())
    }

    async fn convert_to_template(&mut self) -> Result<()> {
        let (Machine { api, op, .. }, handle) = (&self.machine, self.machine.handle());
        ContainerHandle(handle.clone()).convert_to_template().await?;
        let newest = TaskFilter::new().kind("vztemplate").vmid(handle.vmid()).limit(1);
        let task = api.client().tasks(handle.node(), &newest).await?.pop();
        let task = task.context("the node lists no task for the conversion to a template")?;
        finish(api, op, &task.upid).await?;
        self.machine.expect_changes();
        Ok(())
    }
}
