//! vApps, their networks, and changing many of their VMs at once.

use iac_core::http::Method;

use super::ids::Id;
use super::listing::equals;
use super::xml::Element;
use super::{
    Client, Named, NetworkId, Result, Status, Subnet, Task, TemplateVm, VappId, VdcId, Vm, VmId,
};

/// A vApp with all its VMs.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Vapp {
    /// Its id.
    pub id: VappId,
    /// Its name, which is unique in its VDC.
    pub name: String,
    /// Its description.
    pub description: String,
    /// Its state.
    pub status: Status,
    /// Whether it holds resources, which it may with every VM off.
    pub deployed: bool,
    /// The networks that its VMs can use.
    pub networks: Vec<VappNetwork>,
    /// Its VMs.
    pub vms: Vec<Vm>,
    /// The tasks at work on it.
    pub tasks: Vec<Task>,
}

/// A vApp as a listing has it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct VappRecord {
    /// Its id.
    pub id: VappId,
    /// Its name.
    pub name: String,
    /// Its VDC, if the server tells.
    pub vdc: Option<VdcId>,
}

/// A network of a vApp.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct VappNetwork {
    /// The name that NICs use.
    pub name: String,
    /// The organization's network that it is directly connected to.
    pub bridged_to: Option<Named<NetworkId>>,
    /// Its addresses, where the server lists them.
    pub subnets: Vec<Subnet>,
}

/// Changes to a vApp that are made in one task.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Recompose {
    id: VappId,
    /// The vApp's name afterwards.
    pub name: String,
    /// The vApp's description afterwards.
    pub description: String,
    /// VMs to add. They are left off.
    pub add: Vec<TemplateVm>,
    /// VMs to delete, which have to be undeployed.
    pub delete: Vec<VmId>,
    /// VMs as they were read, each with an edited clone, as for [`Client::reconfigure_vm`].
    pub reconfigure: Vec<(Vm, Vm)>,
}

impl Recompose {
    /// No change to `vapp` yet.
    pub fn of(vapp: &Vapp) -> Self {
        Self {
            id: vapp.id.clone(),
            name: vapp.name.clone(),
            description: vapp.description.clone(),
            add: Vec::new(),
            delete: Vec::new(),
            reconfigure: Vec::new(),
        }
    }
}

impl VappId {
    pub(super) fn path(&self) -> String {
        format!("api/vApp/vapp-{}", self.uuid())
    }
}

impl Vapp {
    pub(super) fn read(xml: &Element) -> Result<Self> {
        let id = VappId::of(xml)?;
        let vm = |xml| Ok(Vm { vapp_id: Some(id.clone()), ..Vm::read(xml)? });
        let networks = xml.listed("NetworkConfigSection", "NetworkConfig");
        Ok(Self {
            name: xml.string("name"),
            description: xml.text("Description").unwrap_or_default().to_owned(),
            status: Status::of(xml)?,
            deployed: xml.flag_attribute("deployed"),
            networks: networks.filter(is_real).map(VappNetwork::read).collect(),
            vms: xml.listed("Children", "Vm").map(vm).collect::<Result<_>>()?,
            tasks: Task::unfinished_in(xml)?,
            id,
        })
    }

    /// The VM with this id.
    pub fn vm(&self, id: &VmId) -> Option<&Vm> {
        self.vms.iter().find(|vm| vm.id == *id)
    }
}

/// The server lists a placeholder for NICs that are on no network.
fn is_real(config: &&Element) -> bool {
    config.attribute("networkName") != Some(super::vm::NO_NETWORK)
}

impl VappNetwork {
    fn read(xml: &Element) -> Self {
        let configuration = xml.child("Configuration");
        let bridged = configuration.filter(|found| found.text("FenceMode") == Some("bridged"));
        let scopes =
            configuration.into_iter().flat_map(|found| found.listed("IpScopes", "IpScope"));
        Self {
            name: xml.string("networkName"),
            bridged_to: bridged
                .and_then(|found| NetworkId::named(found.child("ParentNetwork")?).ok()),
            subnets: scopes.filter_map(Subnet::of_scope).collect(),
        }
    }
}

/// The root of a compose or a recompose. Both would start the vApp by default.
fn params(root: &str, name: &str, description: &str) -> Element {
    Element::new(root)
        .with_attribute("name", name)
        .with_attribute("deploy", false)
        .with_attribute("powerOn", false)
        .with_text("Description", description)
}

impl Client {
    /// The organization's vApps.
    pub async fn vapps(&self) -> Result<Vec<VappRecord>> {
        let read = |record: &Element| {
            let Named { id, name } = VappId::named(record)?;
            Ok(VappRecord { id, name, vdc: record.attribute("vdc").and_then(VdcId::at_end_of) })
        };
        self.query("vApp", "").await?.iter().map(read).collect()
    }

    /// The vApp of exactly this name.
    pub async fn find_vapp(&self, vdc: &VdcId, name: &str) -> Result<Option<VappId>> {
        let records = self.query("vApp", &equals("name", name)).await?;
        let fits = |record: &&Element| vdc.holds(record) && record.attribute("name") == Some(name);
        records.iter().find(fits).map(VappId::of).transpose()
    }

    /// Reads a vApp and all its VMs, in one request.
    pub async fn vapp(&self, id: &VappId) -> Result<Vapp> {
        Vapp::read(&self.get(&id.path(), "VApp").await?)
    }

    /// Makes an empty vApp. It is usable once the task has ended.
    pub async fn create_vapp(
        &self,
        vdc: &VdcId,
        name: &str,
        description: &str,
    ) -> Result<(VappId, Task)> {
        let body = ("composeVAppParams", params("ComposeVAppParams", name, description));
        let path = format!("{}/action/composeVApp", vdc.path());
        let vapp = self.submit(Method::Post, &path, Some(body), "VApp").await?;
        Ok((VappId::of(&vapp).map_err(|error| error.uncertain_if(true))?, Task::creating(&vapp)?))
    }

    /// Renames a vApp, and adds, deletes and changes any number of its VMs.
    ///
    /// A task that fails may have done a part of that, so read the vApp again.
    pub async fn recompose(&self, changes: &Recompose) -> Result<Task> {
        let deleted = |id: &VmId| Element::reference("DeleteItem", self.href(&id.path()));
        let changed = changes.reconfigure.iter().map(|(before, after)| {
            let item = self.reconfiguration("ReconfigureItem", before, after)?;
            Ok(item.with_attribute("href", self.href(&before.id.path())))
        });
        let body = params("RecomposeVAppParams", &changes.name, &changes.description)
            .with_all(changes.add.iter().map(|vm| self.sourced_item(vm)))
            .with_text("AllEULAsAccepted", true)
            .with_all(changes.delete.iter().map(deleted))
            .with_all(changed.collect::<Result<Vec<_>>>()?);
        let path = format!("{}/action/recomposeVApp", changes.id.path());
        self.start(Method::Post, &path, Some(("recomposeVAppParams", body))).await
    }

    /// Deletes an undeployed vApp, and every VM in it.
    pub async fn delete_vapp(&self, id: &VappId) -> Result<Task> {
        self.start(Method::Delete, &id.path(), None).await
    }

    /// Connects a vApp directly to an organization's network, and keeps its other networks.
    pub async fn attach_network(&self, vapp: &VappId, network: &Named<NetworkId>) -> Result<Task> {
        let parent = self.href(&format!("api/network/{}", network.id.uuid()));
        let configuration = Element::new("Configuration")
            .with(Element::reference("ParentNetwork", parent))
            .with_text("FenceMode", "bridged");
        let config = Element::new("NetworkConfig").with_attribute("networkName", &network.name);
        self.edit_networks(vapp, |section| section.push(config.with(configuration))).await
    }

    /// Removes a network from a vApp. From 10.4.1 on, the vApp has to be undeployed.
    pub async fn detach_network(&self, vapp: &VappId, name: &str) -> Result<Task> {
        let stays = |config: &Element| config.attribute("networkName") != Some(name);
        self.edit_networks(vapp, |section| section.retain(stays)).await
    }

    async fn edit_networks(&self, vapp: &VappId, edit: impl FnOnce(&mut Element)) -> Result<Task> {
        let path = format!("{}/networkConfigSection", vapp.path());
        let mut section = self.get(&path, "NetworkConfigSection").await?.without("Link");
        edit(&mut section);
        self.start(Method::Put, &path, Some(("networkConfigSection", section))).await
    }
}
