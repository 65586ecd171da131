//! Whether what a VM brings along can go with it to another node.

use iac_core::Planned::Known;
use iac_core::{Effect, Error, Result};

use super::{VmReview, custom_data, defaults, mappings};
use crate::api::Storage;
use crate::resources::site::report;
use crate::resources::site::{require_bridge, require_datastore};
use crate::resources::vm::config::options;
use crate::{Cdrom, Connection, Vm, VmOption, VmPlan};

/// A VM, or a new clone, that is on `base.node` and is to be on `node`.
pub(super) struct Migration<'a, 'r> {
    pub api: &'a Connection,
    pub planned: &'a VmPlan,
    pub base: &'a Vm,
    pub node: &'a str,
    pub review: &'a mut VmReview<'r>,
}

impl Migration<'_, '_> {
    pub(super) async fn check(&mut self) -> Result<()> {
        self.devices().await?;
        self.bridges().await;
        self.images().await?;
        self.volumes().await
    }

    fn is_live(&self) -> bool {
        self.review.prior().is_some_and(|prior| prior.started == Some(true))
            && defaults::is_started(self.planned, self.review)
    }

    fn refuse(&mut self, why: String, advice: &str) {
        let error = Error::new(format!("the VM cannot leave {} {why}", self.base.node_name()));
        self.review.error(Vm::NODE, error.with_detail(advice));
    }

    async fn devices(&mut self) -> Result<()> {
        const STOP: &str = "Set `started` to false for the move.";
        let base = self.base;
        if mappings::is_tied_to_node(base) {
            self.refuse(
                "while it has a device of that node".into(),
                "Use a mapping, or remove it first.",
            );
        }
        for VmOption { name, .. } in &base.options {
            if options::is_among("amd-sev intel-tdx virtiofs#", name) && self.is_live() {
                self.refuse(format!("while it runs with {name}"), STOP);
            }
        }
        // It moves with the devices that it has, whatever is declared.
        for (bus, name) in mappings::present(base) {
            let visible = self.api.facts.mappings(bus).await?;
            let Some(mapping) = visible.iter().find(|it| it.id == *name) else { continue };
            if mapping.nodes.iter().all(|node| node != self.node) {
                let why =
                    format!("with the mapping {name:?}, which has no device on {}", self.node);
                self.refuse(why, "Add one to the mapping, or remove the VM's device first.");
            } else if !mapping.migrates_live && self.is_live() {
                self.refuse(format!("while it runs with the {bus} device {name:?}"), STOP);
            }
        }
        Ok(())
    }

    async fn bridges(&mut self) {
        for nic in self.base.nics.iter().filter(|nic| !nic.bridge.is_empty()) {
            let declared =
                self.planned.nics.iter().find(|it| it.index.known() == nic.index.as_ref());
            let found = require_bridge(self.api, self.node, &nic.bridge).await;
            match declared {
                None => drop(report(self.review, Vm::NODE, found)),
                // A running VM arrives with the NICs that it has.
                Some(new)
                    if found.is_err()
                        && new.bridge.known() != Some(&nic.bridge)
                        && self.is_live() =>
                {
                    let why =
                        format!("while it runs on {:?}, which {} lacks", nic.bridge, self.node);
                    self.refuse(
                        why,
                        "Change the bridge first, or set `started` to false for the move.",
                    );
                }
                Some(_) => {}
            }
        }
    }

    async fn images(&mut self) -> Result<()> {
        let changes = self.review.changes();
        for Cdrom { slot, iso } in &self.base.cdroms {
            let Some(iso) = iso else { continue };
            let declared =
                self.planned.cdroms.iter().find(|cdrom| cdrom.slot.known() == Some(slot));
            let is_ejected = changes
                .iter()
                .any(|it| it.path().is_within(Vm::CDROMS.at(slot.as_str())))
                || declared.and_then(|cdrom| cdrom.iso.known()).is_some_and(|other| other != iso);
            if !is_ejected
                && !self.api.facts.is_shared(self.base.node_name(), iso.datastore()).await?
            {
                let advice = "Eject the image, or use one on a shared datastore.";
                self.refuse(format!("while {slot} holds {iso}"), advice);
            }
        }
        Ok(())
    }

    async fn volumes(&mut self) -> Result<()> {
        let (planned, base) = (self.planned, self.base);
        let is_clone = self.review.prior().is_none();
        let is_linked = is_clone && planned.linked_clone == Known(true);
        let mut destination_of_drive = None;
        let disks = base.disks.iter().map(|disk| {
            let declared = planned.disks.iter().find(|it| it.slot.known() == Some(&disk.slot));
            let volume = disk.volume_id.as_ref().map_or("", |volume| volume.as_str());
            let is_linked =
                is_linked || (!is_clone && volume.contains("base-") && volume.contains("vm-"));
            (disk.datastore.as_ref(), declared.and_then(|it| it.datastore.known()), is_linked)
        });
        let efi_disk = base.efi_disk.iter().map(|disk| {
            (
                Some(&disk.datastore),
                planned.efi_disk.as_ref().and_then(|it| it.datastore.known()),
                false,
            )
        });
        let tpm = base.tpm.iter().map(|tpm| {
            (Some(&tpm.datastore), planned.tpm.as_ref().and_then(|it| it.datastore.known()), false)
        });
        for (from, to, is_linked) in disks.chain(efi_disk).chain(tpm).collect::<Vec<_>>() {
            let Some(from) = self.local(from).await? else { continue };
            if is_linked {
                let why = format!("while it is linked to a template on {:?}", from.name);
                self.refuse(why, "Make a full clone, or keep the template on a shared datastore.");
            }
            if self.is_on_target(&from.name).await? {
                continue;
            }
            let Some(to) = to else {
                self.require(&from.name).await;
                continue;
            };
            let is_copied_there = is_clone
                && self.api.facts.storage(base.node_name(), to).await?.is_some_and(|it| it.active);
            let holds_drive = base.cloud_init_datastore.as_ref() == Some(&from.name);
            if !is_copied_there && (holds_drive || !self.is_live()) {
                self.require_common_format(&from, to).await?;
            }
            destination_of_drive = destination_of_drive.or(holds_drive.then_some(to));
        }
        self.cloud_init_drive(destination_of_drive).await
    }

    /// The drive goes along with the disks beside it, if it cannot stay on its datastore.
    async fn cloud_init_drive(&mut self, destination: Option<&String>) -> Result<()> {
        let kept = self
            .base
            .cloud_init_datastore
            .as_ref()
            .filter(|_| !custom_data::is_declared(self.planned));
        let Some(from) = self.local(kept).await? else {
            return Ok(());
        };
        match destination {
            Some(to) if self.planned.cloud_init_datastore.known() == Some(&from.name) => {
                self.review.set(Vm::CLOUD_INIT_DATASTORE, to.clone());
                self.review.effect(Vm::CLOUD_INIT_DATASTORE, Effect::Live);
            }
            None if self
                .base
                .disks
                .iter()
                .all(|disk| disk.datastore.as_ref() != Some(&from.name)) =>
            {
                self.require(&from.name).await;
            }
            _ => {}
        }
        Ok(())
    }

    /// The datastore `name` on the node that the VM leaves, unless the target shares it.
    async fn local(&self, name: Option<&String>) -> Result<Option<Storage>> {
        let Some(name) = name else { return Ok(None) };
        let is_on_target = self.is_on_target(name).await?;
        let storage = self.api.facts.storage(self.base.node_name(), name).await?;
        Ok(storage.filter(|storage| !(storage.shared && is_on_target)))
    }

    async fn is_on_target(&self, name: &str) -> Result<bool> {
        Ok(self.api.facts.storage(self.node, name).await?.is_some_and(|storage| storage.enabled))
    }

    async fn require(&mut self, name: &str) {
        report(self.review, Vm::NODE, require_datastore(self.api, self.node, name, "images").await);
    }

    /// Only a running guest's disks are converted on the way. All else is copied as it is.
    async fn require_common_format(&mut self, from: &Storage, to: &str) -> Result<()> {
        let Some(to) = self.api.facts.storage(self.node, to).await? else { return Ok(()) };
        let is_lvm = |storage: &Storage| storage.kind.starts_with("lvm");
        if (from.kind == "zfspool") != (to.kind == "zfspool") || (is_lvm(&to) && !is_lvm(from)) {
            let why = format!(
                "with volumes on {:?} ({}), which Proxmox cannot copy to {:?} ({})",
                from.name, from.kind, to.name, to.kind
            );
            self.refuse(
                why,
                "First move its disks and its cloud-init drive to a shared datastore.",
            );
        }
        Ok(())
    }
}
