//! VMs that this stack did not create.

use futures_util::FutureExt;
use iac_core::backend::Found;
use iac_core::{Context, Result};

use super::host::tag;
use super::{Customization, CustomizationMode, Entry, EntryPlan, Nic, Vm, VmPlan};
use crate::Connection;
use crate::api::{AllocationMode, TemplateId, VmId};
use crate::connection::{Kind, several};
use crate::resources::checks::stored;

/// The server does not say which template a VM was copied from. A declared one takes this place.
pub(super) const UNKNOWN_TEMPLATE: &str = "00000000-0000-0000-0000-000000000000";

pub(super) const TERRAFORM_IGNORES: &[&str] =
    &["org", "vdc", "vm_name_in_template", "override_template_disk"];

pub(super) async fn discover(kind: Kind, api: &Connection) -> Result<Vec<Found>> {
    let tagged = api.survey(kind).await?.into_iter().map(|(found, place)| {
        let read = async move {
            Ok(match api.client().metadata(&place.id()?).await {
                Ok(metadata) => found.tags(metadata.iter().map(|(key, value)| tag(key, value))),
                // Its import will say whether it is gone or forbidden.
                Err(error) if error.is_not_found_or_denied() => found,
                Err(error) => return Err(error.into()),
            })
        };
        read.boxed()
    });
    several(tagged.collect()).await.into_iter().collect()
}

impl Vm {
    fn blank(vapp_template_id: TemplateId) -> Self {
        Self {
            name: String::new(),
            vapp_template_id,
            vm_name_in_template: None,
            consolidate_disks_on_create: None,
            description: None,
            computer_name: None,
            memory: None,
            cpus: None,
            cpu_cores: None,
            memory_hot_add_enabled: None,
            cpu_hot_add_enabled: None,
            sizing_policy_id: None,
            storage_profile: None,
            nics: Vec::new(),
            primary_nic: None,
            disks: Vec::new(),
            metadata: Vec::new(),
            guest_properties: Vec::new(),
            customization: None,
            power_on: false,
            id: None,
            vapp_id: None,
        }
    }

    /// The VM with nothing of what is read only where it is declared.
    pub(super) async fn load(id: &VmId, api: &Connection) -> Result<Option<Self>> {
        let Some(found) = api.vm(id).await? else { return Ok(None) };
        let mode = found.customization.enabled.then_some(CustomizationMode::On);
        let outline =
            Self { customization: mode.map(outline), ..Self::blank(UNKNOWN_TEMPLATE.parse()?) };
        Ok(Some(outline.observed(api, &found).await?))
    }

    /// The VM as somebody would declare it: without what the server chose, and without the script
    /// and guest properties, which may hold secrets.
    pub(super) async fn imported(id: &VmId, api: &Connection) -> Result<Option<Self>> {
        let Some(mut vm) = Self::load(id, api).await? else { return Ok(None) };
        let metadata = api.client().metadata(id).await?;
        vm.metadata = metadata.into_iter().map(|(key, value)| Entry { key, value }).collect();
        for nic in &mut vm.nics {
            nic.ip = nic.ip.filter(|_| nic.mode == AllocationMode::Manual);
            nic.mac = None;
        }
        for disk in &mut vm.disks {
            disk.storage_profile.take_if(|own| Some(&*own) == vm.storage_profile.as_ref());
        }
        Ok(Some(vm))
    }

    /// The VM as a refresh would see it, had it been created from `planned`.
    pub(super) async fn aligned(&self, planned: &VmPlan, api: &Connection) -> Result<Self> {
        let found = api.vm(stored(&self.id)?).await?.context("the VM has just vanished")?;
        let nics = self.nics.iter().map(|nic| {
            let declared = planned.nics.iter().find(|it| it.index.known() == nic.index.as_ref());
            Nic {
                mac: declared.and_then(|it| it.mac.known().cloned()),
                adapter_type: declared.and_then(|it| it.adapter_type.known().cloned()),
                ..nic.clone()
            }
        });
        let customization = planned.customization.as_ref().map(|declared| {
            let script = &declared.initscript;
            Customization {
                initscript: (!script.is_unset())
                    .then(|| script.known().cloned().unwrap_or_default()),
                ..outline(declared.mode.known().copied().unwrap_or(CustomizationMode::On))
            }
        });
        let declared = Self {
            nics: nics.collect(),
            metadata: keys(&planned.metadata),
            guest_properties: keys(&planned.guest_properties),
            customization,
            ..self.clone()
        };
        Ok(declared.observed(api, &found).await?)
    }
}

fn outline(mode: CustomizationMode) -> Customization {
    Customization { mode, initscript: None, admin_password: None, change_sid: None, force: None }
}

fn keys(declared: &[EntryPlan]) -> Vec<Entry> {
    let keys = declared.iter().filter_map(|entry| entry.key.known().cloned());
    keys.map(|key| Entry { key, value: String::new() }).collect()
}
