//! Virtual data centers, with their storage profiles and sizing policies.

use iac_core::MiB;
use serde::Deserialize;
use url::Url;

use super::ids::Id;
use super::listing::PAGE_SIZE;
use super::xml::Element;
use super::{Client, Named, NetworkId, Result, SizingPolicyId, StorageProfileId, VdcId, json};

const INSTANTIATE_VM: &str = "application/vnd.vmware.vcloud.instantiateVmTemplateParams+xml";

/// A virtual data center.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Vdc {
    /// Its id.
    pub id: VdcId,
    /// Its name.
    pub name: String,
    /// Its description.
    pub description: String,
    /// The networks that it can use.
    pub networks: Vec<Named<NetworkId>>,
    /// Its storage profiles.
    pub storage_profiles: Vec<Named<StorageProfileId>>,
    /// The policy of a VM that is given none.
    pub default_sizing_policy: Option<SizingPolicyId>,
    /// Where standalone VMs are made. Only a link tells.
    pub(super) instantiate_vm_path: Option<String>,
}

/// A storage profile of a VDC.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct StorageProfile {
    /// Whether it holds what is given no profile.
    pub is_default: bool,
    /// Its quota, if it has one.
    pub limit: Option<MiB>,
    /// How much of it is in use.
    pub used: Option<MiB>,
}

/// A VM sizing policy. The values that it fixes beat a VM's own.
#[derive(Clone, Debug, Deserialize)]
#[non_exhaustive]
pub struct SizingPolicy {
    /// Its id.
    pub id: SizingPolicyId,
    /// Its name.
    pub name: String,
    /// The memory that it fixes.
    pub memory: Option<MiB>,
    /// The number of CPUs that it fixes.
    #[serde(rename = "cpuCount")]
    pub cpus: Option<u32>,
    /// The cores per socket that it fixes.
    #[serde(rename = "coresPerSocket")]
    pub cpu_cores: Option<u32>,
}

impl VdcId {
    pub(super) fn path(&self) -> String {
        format!("api/vdc/{}", self.uuid())
    }

    /// Whether a query's `record` lies in this VDC.
    pub(super) fn holds(&self, record: &Element) -> bool {
        record.attribute("vdc").and_then(Self::at_end_of).as_ref() == Some(self)
    }
}

impl Vdc {
    pub(super) fn read(xml: &Element) -> Result<Self> {
        let link = xml.children("Link").find(|link| {
            link.attribute("type").is_some_and(|kind| kind.eq_ignore_ascii_case(INSTANTIATE_VM))
        });
        let target = link.and_then(|link| Url::parse(link.attribute("href")?).ok());
        let networks = xml.listed("AvailableNetworks", "Network").map(NetworkId::named);
        let profiles = xml.listed("VdcStorageProfiles", "VdcStorageProfile");
        Ok(Self {
            id: VdcId::of(xml)?,
            name: xml.string("name"),
            description: xml.text("Description").unwrap_or_default().to_owned(),
            networks: networks.collect::<Result<_>>()?,
            storage_profiles: profiles.map(StorageProfileId::named).collect::<Result<_>>()?,
            default_sizing_policy: (xml.child("DefaultComputePolicy"))
                .and_then(|policy| SizingPolicyId::of(policy).ok()),
            instantiate_vm_path: target.map(|url| url.path().to_owned()),
        })
    }
}

impl Client {
    /// The organization's VDCs.
    pub async fn vdcs(&self) -> Result<Vec<Named<VdcId>>> {
        self.query("orgVdc", "").await?.iter().map(VdcId::named).collect()
    }

    /// Reads a VDC.
    pub async fn vdc(&self, id: &VdcId) -> Result<Vdc> {
        Vdc::read(&self.get(&id.path(), "Vdc").await?)
    }

    /// Reads a storage profile.
    pub async fn storage_profile(&self, id: &StorageProfileId) -> Result<StorageProfile> {
        let path = format!("api/vdcStorageProfile/{}", id.uuid());
        let xml = self.get(&path, "VdcStorageProfile").await?;
        Ok(StorageProfile {
            is_default: xml.flag("Default").unwrap_or_default(),
            limit: xml.value("Limit")?.filter(|limit| *limit > 0).map(MiB),
            used: xml.value("StorageUsedMB")?.map(MiB),
        })
    }

    /// The sizing policies that a VDC offers.
    pub async fn sizing_policies(&self, vdc: &VdcId) -> Result<Vec<SizingPolicy>> {
        let read = |policy: serde_json::Value| {
            (policy["isSizingOnly"] != false).then(|| json::decode(policy)).transpose()
        };
        let path = format!("2.0.0/vdcs/{vdc}/computePolicies");
        Ok(self.list_as(&path, "", PAGE_SIZE, read).await?.into_iter().flatten().collect())
    }

    pub(super) fn storage_reference(&self, id: &StorageProfileId) -> Element {
        let href = self.href(&format!("api/vdcStorageProfile/{}", id.uuid()));
        Element::reference("StorageProfile", href)
    }
}
