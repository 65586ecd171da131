//! VMs, in a vApp or standing alone.

mod customization;
mod documents;
mod hardware;
mod nic;

use iac_core::http::Method;

pub use customization::{Customization, CustomizationStatus};
pub use hardware::{Bus, Disk, Hardware, Slot};
pub(super) use nic::NO_NETWORK;
pub use nic::{AllocationMode, Nic};

use super::ids::Id;
use super::listing::equals;
use super::xml::Element;
use super::{
    Client, Error, Named, Result, SizingPolicyId, Status, StorageProfileId, Task, TemplateVm,
    VappId, Vdc, VmId,
};

/// A VM. To change it, edit a clone and pass both to [`Client::reconfigure_vm`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Vm {
    /// Its id.
    pub id: VmId,
    /// Its vApp, which for a standalone VM is a hidden one.
    pub vapp_id: Option<VappId>,
    /// Its name, which is unique in its vApp.
    pub name: String,
    /// Its description.
    pub description: String,
    /// Its state.
    pub status: Status,
    /// Whether it holds resources, which it may while it is off.
    pub deployed: bool,
    /// Its CPUs, memory and disks. A vApp or a template may list its VMs without them.
    pub hardware: Option<Hardware>,
    /// Its NICs, by index.
    pub nics: Vec<Nic>,
    /// The index of its primary NIC.
    pub primary_nic: Option<usize>,
    /// How its guest is customized.
    pub customization: Customization,
    /// What can be added while it runs. Change it with [`Client::set_hot_add`].
    pub hot_add: Option<HotAdd>,
    /// Where it is stored.
    pub storage_profile: Option<Named<StorageProfileId>>,
    /// Its sizing policy.
    pub sizing_policy: Option<SizingPolicyId>,
    /// The tasks at work on it.
    pub tasks: Vec<Task>,
    pub(super) placement_policy: Option<Element>,
}

/// What can be added to a running VM.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct HotAdd {
    /// Whether memory can.
    pub memory: bool,
    /// Whether CPUs can.
    pub cpu: bool,
}

/// A VM in a listing.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct VmRecord {
    /// Its id.
    pub id: VmId,
    /// Its name.
    pub name: String,
    /// Its number of CPUs.
    pub cpus: Option<u32>,
    /// Its operating system, such as `Microsoft Windows 10 (64-bit)`.
    pub guest_os: String,
}

impl VmId {
    pub(super) fn path(&self) -> String {
        format!("api/vApp/vm-{}", self.uuid())
    }
}

impl Vm {
    pub(super) fn read(xml: &Element) -> Result<Self> {
        let parent = xml.children("Link").find(|link| link.attribute("rel") == Some("up"));
        let connections = xml.child("NetworkConnectionSection");
        let nics = xml.listed("NetworkConnectionSection", "NetworkConnection").map(Nic::read);
        let mut nics = nics.collect::<Result<Vec<_>>>()?;
        nics.sort_by_key(|nic| nic.index);
        let primary = connections.and_then(|found| found.text("PrimaryNetworkConnectionIndex"));
        let policy = |name| xml.child("ComputePolicy")?.child(name);
        Ok(Self {
            id: VmId::of(xml)?,
            vapp_id: parent.and_then(|link| link.attribute("href")?.parse().ok()),
            name: xml.string("name"),
            description: xml.text("Description").unwrap_or_default().to_owned(),
            status: Status::of(xml)?,
            deployed: xml.flag_attribute("deployed"),
            hardware: xml.child("VmSpecSection").map(Hardware::read).transpose()?,
            primary_nic: primary.and_then(|index| index.parse().ok()).filter(|_| !nics.is_empty()),
            nics,
            customization: Customization::read(xml.child("GuestCustomizationSection")),
            hot_add: xml.child("VmCapabilities").map(|flags| HotAdd {
                memory: flags.flag("MemoryHotAddEnabled").unwrap_or_default(),
                cpu: flags.flag("CpuHotAddEnabled").unwrap_or_default(),
            }),
            storage_profile: xml
                .child("StorageProfile")
                .map(StorageProfileId::named)
                .transpose()?,
            sizing_policy: policy("VmSizingPolicy")
                .and_then(|found| SizingPolicyId::of(found).ok()),
            tasks: Task::unfinished_in(xml)?,
            placement_policy: policy("VmPlacementPolicy").cloned(),
        })
    }

    /// Its disks, if its [`hardware`](Self::hardware) is known.
    pub fn disks(&self) -> &[Disk] {
        self.hardware.as_ref().map_or(&[], |hardware| &hardware.disks)
    }
}

impl VmRecord {
    pub(super) fn read(record: &Element) -> Result<Self> {
        Ok(Self {
            id: VmId::of(record)?,
            name: record.string("name"),
            cpus: record.attribute("numberOfCpus").and_then(|cpus| cpus.parse().ok()),
            guest_os: record.string("guestOs"),
        })
    }
}

impl Client {
    /// The organization's VMs, or those of exactly this name.
    pub async fn vms(&self, name: Option<&str>) -> Result<Vec<VmRecord>> {
        let by_name = name.map(|name| format!(";{}", equals("name", name))).unwrap_or_default();
        let records = self.query("vm", &format!("isVAppTemplate==false{by_name}")).await?;
        let fits = |record: &&Element| name.is_none() || record.attribute("name") == name;
        records.iter().filter(fits).map(VmRecord::read).collect()
    }

    /// A template's VM as listings have it. The template itself tells nothing of its hardware.
    pub(crate) async fn template_vm(&self, vm: &TemplateVm) -> Result<Option<VmRecord>> {
        let filter = format!("isVAppTemplate==true;{}", equals("name", &vm.settings.name));
        let records = self.query("vm", &filter).await?;
        Ok(records.iter().flat_map(VmRecord::read).find(|record| record.id == vm.settings.id))
    }

    /// Reads a VM.
    pub async fn vm(&self, id: &VmId) -> Result<Vm> {
        Vm::read(&self.get(&id.path(), "Vm").await?)
    }

    /// Makes a standalone VM, and leaves it off. The task's owner is its hidden vApp.
    pub async fn create_vm(&self, vdc: &Vdc, vm: &TemplateVm) -> Result<Task> {
        let path = vdc.instantiate_vm_path.as_ref().ok_or_else(|| {
            Error::invalid(format!("this user may not make standalone VMs in {:?}", vdc.name))
        })?;
        let body = ("instantiateVmTemplateParams", self.instantiation(vm));
        self.start(Method::Post, path, Some(body)).await
    }

    /// Sends the sections in which `after` differs from `before`, which is the VM as it was read.
    pub async fn reconfigure_vm(&self, before: &Vm, after: &Vm) -> Result<Task> {
        let body = ("vm", self.reconfiguration("Vm", before, after)?);
        let path = format!("{}/action/reconfigureVm", before.id.path());
        self.start(Method::Post, &path, Some(body)).await
    }

    /// Sets the hot-add flags of a VM that is off.
    pub async fn set_hot_add(&self, id: &VmId, flags: HotAdd) -> Result<Task> {
        let body = ("vmCapabilitiesSection", documents::capabilities(flags));
        self.start(Method::Put, &format!("{}/vmCapabilities", id.path()), Some(body)).await
    }

    /// Turns the linked clones of a VM that is off into full disks, so that they can grow.
    pub async fn consolidate(&self, id: &VmId) -> Result<Task> {
        self.start(Method::Post, &format!("{}/action/consolidate", id.path()), None).await
    }

    /// Deletes an undeployed VM.
    pub async fn delete_vm(&self, id: &VmId) -> Result<Task> {
        self.start(Method::Delete, &id.path(), None).await
    }
}
