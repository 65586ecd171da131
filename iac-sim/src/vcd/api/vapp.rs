//! Requests on vApps, and those that create a vApp or a standalone VM.

use std::collections::BTreeSet;

use super::params::{read_networks, read_policy, read_properties};
use super::{Call, Reply};
use crate::vcd::model::compose::{Blueprint, Recomposition};
use crate::vcd::model::power::Power;
use crate::vcd::wire::error::{ApiError, Result, require};
use crate::vcd::wire::read::Node;
use crate::vcd::wire::urn;
use crate::vcd::wire::write::Element;
use crate::vcd::{Quirk, Vapp};

const START: Power = Power::On { force_customization: false };

impl Call<'_> {
    pub(super) fn vapp(&mut self, id: &str, rest: &[&str]) -> Result<Reply> {
        let (vapp, view) = (self.state.vapps.get(id)?, self.view());
        match (self.method, rest) {
            ("GET", []) => Ok(Reply::Xml("vApp", view.vapp(vapp))),
            ("GET", ["networkConfigSection"]) => Ok(Reply::Xml(
                "networkConfigSection",
                view.network_config_section(id, &vapp.networks),
            )),
            ("GET", ["leaseSettingsSection"]) => {
                Ok(Reply::Xml("leaseSettingsSection", view.vapp_lease_section(vapp)))
            }
            ("GET", ["productSections"]) => {
                let section = view.product_section(&vapp.guest_properties, &BTreeSet::new());
                Ok(Reply::Xml(
                    "productSections",
                    Element::new("ProductSectionList").children(section),
                ))
            }
            ("PUT", []) => {
                let (name, description) = self.body("VApp", "vApp", |root| {
                    let description = root.text("Description").unwrap_or_default();
                    Ok((Some(root.required_attr("name")?.to_owned()), Some(description)))
                })?;
                self.recompose(
                    "vdcUpdateVapp",
                    id,
                    Recomposition { name, description, ..Default::default() },
                )
            }
            ("PUT", ["networkConfigSection"]) => {
                let networks = Some(self.body("NetworkConfigSection", rest[0], read_networks)?);
                self.recompose(
                    "vdcUpdateVappNetworkSection",
                    id,
                    Recomposition { networks, ..Default::default() },
                )
            }
            ("PUT", ["leaseSettingsSection"]) => {
                let (runtime, storage) = self.body("LeaseSettingsSection", rest[0], |root| {
                    Ok((
                        root.value("DeploymentLeaseInSeconds")?,
                        root.value("StorageLeaseInSeconds")?,
                    ))
                })?;
                self.edit_vapp(id, move |vapp| {
                    vapp.runtime_lease_seconds = runtime.unwrap_or(0);
                    vapp.storage_lease_seconds = storage.unwrap_or(0);
                })
            }
            ("PUT", ["productSections"]) => {
                let (values, _) = self.body("ProductSectionList", rest[0], read_properties)?;
                self.edit_vapp(id, move |vapp| vapp.guest_properties = values)
            }
            ("POST", ["action", "recomposeVApp"]) => {
                let plan = self.body("RecomposeVAppParams", "recomposeVAppParams", |root| {
                    self.read_recomposition(root)
                })?;
                require!(!vapp.hidden, "The vApp of a standalone VM cannot be recomposed.");
                self.recompose("vdcRecomposeVapp", id, plan)
            }
            ("DELETE", []) => {
                let job =
                    self.state.admit("vdcDeleteVapp", id, &[], &vapp.vms)?.items(vapp.vms.len());
                self.state.check_vapp_removable(id)?;
                let id = id.to_owned();
                Ok(Reply::Task(self.state.start(job, move |state| state.remove(&id))))
            }
            _ => self.power(id, rest),
        }
    }

    /// The same as a `NetworkConfigSection` without this vApp network.
    pub(super) fn detach_network(&mut self, id: &str) -> Result<Reply> {
        let has_it = |vapp: &&Vapp| vapp.networks.iter().any(|network| network.id == id);
        let vapp = self.state.vapps.iter().find(has_it).ok_or_else(|| ApiError::no_access(id))?;
        let networks = Some(vapp.networks.iter().filter(|it| it.id != id).cloned().collect());
        let plan = Recomposition { networks, ..Default::default() };
        self.recompose("vdcUpdateVappNetworkSection", &vapp.id.clone(), plan)
    }

    /// For a vApp or a VM.
    pub(super) fn power(&mut self, id: &str, rest: &[&str]) -> Result<Reply> {
        let power = match rest {
            ["power", "action", "powerOn"] => START,
            ["power", "action", "powerOff"] => Power::Off { gracefully: false },
            ["power", "action", "shutdown"] => Power::Off { gracefully: true },
            ["power", "action", "reset"] => Power::Restart { gracefully: false },
            ["power", "action", "reboot"] => Power::Restart { gracefully: true },
            ["action", "deploy"] => {
                self.body("DeployVAppParams", "deployVAppParams", read_deploy)?
            }
            ["action", "undeploy"] => {
                self.body("UndeployVAppParams", "undeployVAppParams", read_undeploy)?
            }
            _ => return Err(ApiError::unknown_path()),
        };
        self.only("POST")?;
        let vms = self.state.vapps.lookup(id).map_or(&[][..], |vapp| &vapp.vms);
        let job = self.state.admit(power.operation(), id, &[], vms)?;
        let job = job.items(self.state.power_targets(id, power)?.len());
        let id = id.to_owned();
        Ok(Reply::Task(self.state.start(job, move |state| state.switch(&id, power))))
    }

    pub(super) fn create_in_vdc(&mut self, vdc: &str, action: &str) -> Result<Reply> {
        self.state.vdcs.get(vdc)?;
        self.only("POST")?;
        let [from_template, blank] = self.view().standalone_actions();
        let blueprint = if action == from_template {
            self.body("InstantiateVmTemplateParams", "instantiateVmTemplateParams", |root| {
                let mut blueprint = self.read_sourced(root.required("SourcedVmTemplateItem")?)?;
                blueprint.change.policy = read_policy(root)?;
                standalone(root, blueprint)
            })?
        } else if action == blank {
            self.body("CreateVmParams", "createVmParams", |root| {
                let change = self.read_vm(root.required("CreateVm")?)?;
                standalone(root, Blueprint { source: None, change, power: None })
            })?
        } else if action == "composeVApp" {
            return self.compose(vdc);
        } else {
            return Err(ApiError::unknown_path());
        };
        let id = urn::new("vapp");
        let networks = self.state.networks.iter().filter(|network| {
            let mut nics = blueprint.change.nics.iter().flat_map(|(nics, _)| nics);
            network.vdc == vdc && nics.any(|nic| nic.network == network.name)
        });
        let networks: Vec<_> = networks.map(|network| network.id.clone()).collect();
        let job = self.state.admit("vdcCreateVm", &id, &[], &networks)?;
        let stem: String =
            blueprint.change.name.iter().flat_map(|it| it.chars()).take(64).collect();
        self.state.begin_vapp(&id, vdc, &format!("{stem}-{}", urn::uuid(&id)), true)?;
        let plan = Recomposition { add: vec![blueprint], ..Default::default() };
        self.state.recompose(job, &id, plan).map(Reply::Task)
    }

    fn compose(&mut self, vdc: &str) -> Result<Reply> {
        let plan = self
            .body("ComposeVAppParams", "composeVAppParams", |root| self.read_recomposition(root))?;
        let id = urn::new("vapp");
        let job =
            self.state.admit("vdcComposeVapp", &id, &[], &self.state.needed_for(&id, &plan))?;
        self.state.begin_vapp(&id, vdc, plan.name.as_deref().unwrap_or_default(), false)?;
        self.state.vapps.get_mut(&id)?.description = plan.description.clone().unwrap_or_default();
        let task = self.state.recompose(job, &id, plan)?;
        Ok(Reply::Created(task, "vApp", self.view().vapp(self.state.vapps.get(&id)?)))
    }

    fn read_recomposition(&self, root: Node) -> Result<Recomposition> {
        let (deploy, power_on) = (root.attr_flag("deploy")?, root.attr_flag("powerOn")?);
        let power = match (power_on, deploy) {
            (None | Some(true), _) => Some(START),
            (_, None | Some(true)) => Some(Power::Deploy),
            _ => None,
        };
        let sourced = |item| Ok(Blueprint { power, ..self.read_sourced(item)? });
        // The vendor's SDK leaves both flags out for a blank VM, and then finds it off.
        let blank = |item| {
            let power = (power_on == Some(true)).then_some(START);
            Ok(Blueprint { source: None, change: self.read_vm(item)?, power })
        };
        let added =
            root.children("SourcedItem").map(sourced).chain(root.children("CreateItem").map(blank));
        let reconfigure = |item: Node| Ok((item.target()?, self.read_vm(item)?));
        let clears = self.state.has(Quirk::RecomposeClearsDescription);
        let networks = root.child("InstantiationParams/NetworkConfigSection");
        Ok(Recomposition {
            name: root.attr("name").map(Into::into),
            description: root.text("Description").or(clears.then(String::new)),
            networks: networks.map(read_networks).transpose()?,
            add: added.collect::<Result<_>>()?,
            delete: root.children("DeleteItem").map(Node::target).collect::<Result<_>>()?,
            reconfigure: root
                .children("ReconfigureItem")
                .map(reconfigure)
                .collect::<Result<_>>()?,
        })
    }

    fn recompose(
        &mut self,
        operation: &'static str,
        id: &str,
        plan: Recomposition,
    ) -> Result<Reply> {
        let job = self.state.admit(operation, id, &[], &self.state.needed_for(id, &plan))?;
        self.state.recompose(job, id, plan).map(Reply::Task)
    }

    fn edit_vapp(
        &mut self,
        id: &str,
        edit: impl FnOnce(&mut Vapp) + Send + 'static,
    ) -> Result<Reply> {
        let (job, id) = (self.state.admit("vdcUpdateVapp", id, &[], &[])?, id.to_owned());
        Ok(Reply::Task(self.state.start(job, move |state| state.vapps.get_mut(&id).map(edit))))
    }
}

/// The root's name and description are the VM's.
fn standalone(root: Node, mut blueprint: Blueprint) -> Result<Blueprint> {
    let change = &mut blueprint.change;
    change.name = root.attr("name").map(Into::into).or(change.name.take());
    change.description = root.text("Description").or(change.description.take());
    blueprint.power = (root.attr_flag("powerOn")? == Some(true)).then_some(START);
    Ok(blueprint)
}

fn read_deploy(root: Node) -> Result<Power> {
    let force_customization = root.attr_flag("forceCustomization")? == Some(true);
    let power_on = root.attr_flag("powerOn")? == Some(true);
    Ok(if power_on { Power::On { force_customization } } else { Power::Deploy })
}

fn read_undeploy(root: Node) -> Result<Power> {
    let action = root.text("UndeployPowerAction").unwrap_or_else(|| "default".into());
    let known = ["powerOff", "shutdown", "force", "default"];
    require!(known.contains(&&*action), "The undeploy action \"{action}\" is not supported.");
    Ok(Power::Undeploy { gracefully: action == "shutdown" })
}
