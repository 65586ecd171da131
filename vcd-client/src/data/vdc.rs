//! A VDC, and the storage profiles and sizing policies that it offers.

use iac_core::backend::{DataSource, Schema, async_trait};
use iac_core::{IntoValue, MiB, Result};

use super::only;
use crate::{CloudDirector, Connection, SizingPolicyId, StorageProfileId, VdcId};

/// `data.vcd_org_vdc`: a virtual data center.
#[derive(Clone, Debug, Schema)]
#[non_exhaustive]
pub struct Vdc {
    /// Its name. The default is the provider's VDC.
    #[iac(computed)]
    pub name: Option<String>,
    /// Its id.
    #[iac(output)]
    pub id: Option<VdcId>,
    /// Its description.
    #[iac(output)]
    pub description: String,
    /// Its networks.
    #[iac(output)]
    pub network_names: Vec<String>,
    /// Its storage profiles.
    #[iac(output)]
    pub storage_profile_names: Vec<String>,
}

impl Vdc {
    /// Looks for the VDC with exactly this name.
    pub fn named(name: impl IntoValue<String>) -> VdcBuilder {
        Self::builder().name(name.into_value())
    }
}

#[async_trait]
impl DataSource for Vdc {
    const TYPE_NAME: &'static str = "vcd_org_vdc";
    type Provider = CloudDirector;

    async fn read(&self, api: &Connection) -> Result<Self> {
        let vdc = match &self.name {
            None => api.vdc().await?,
            Some(name) => {
                let all = api.client().vdcs().await?;
                api.client().vdc(&only("VDC", name, &all, |vdc| &vdc.name)?.id).await?.into()
            }
        };
        Ok(Self {
            name: Some(vdc.name.clone()),
            id: Some(vdc.id.clone()),
            description: vdc.description.clone(),
            network_names: vdc.networks.iter().map(|network| network.name.clone()).collect(),
            storage_profile_names: vdc.storage_profiles.iter().map(|p| p.name.clone()).collect(),
        })
    }
}

/// `data.vcd_storage_profile`: a storage profile of the provider's VDC.
#[derive(Clone, Debug, Schema)]
#[non_exhaustive]
pub struct StorageProfile {
    /// Its name.
    pub name: String,
    /// Its id.
    #[iac(output)]
    pub id: Option<StorageProfileId>,
    /// Whether it holds what is given no profile.
    #[iac(output)]
    pub is_default: bool,
    /// Its quota, if it has one.
    #[iac(output, nullable, unit = "MiB")]
    pub limit: Option<MiB>,
}

impl StorageProfile {
    /// Looks for the storage profile with exactly this name.
    pub fn named(name: impl IntoValue<String>) -> StorageProfileBuilder {
        Self::builder().name(name.into_value())
    }
}

#[async_trait]
impl DataSource for StorageProfile {
    const TYPE_NAME: &'static str = "vcd_storage_profile";
    type Provider = CloudDirector;

    async fn read(&self, api: &Connection) -> Result<Self> {
        let id = api.storage_profile(&self.name).await?.id;
        let found = api.client().storage_profile(&id).await?;
        Ok(Self { id: Some(id), is_default: found.is_default, limit: found.limit, ..self.clone() })
    }
}

/// `data.vcd_vm_sizing_policy`: a sizing policy that the provider's VDC offers.
#[derive(Clone, Debug, Schema)]
#[non_exhaustive]
pub struct SizingPolicy {
    /// Its name.
    pub name: String,
    /// Its id.
    #[iac(output)]
    pub id: Option<SizingPolicyId>,
    /// The memory that it fixes.
    #[iac(output, nullable, unit = "MiB")]
    pub memory: Option<MiB>,
    /// The number of CPUs that it fixes.
    #[iac(output, nullable)]
    pub cpus: Option<u32>,
    /// The cores per socket that it fixes.
    #[iac(output, nullable)]
    pub cpu_cores: Option<u32>,
}

impl SizingPolicy {
    /// Looks for the sizing policy with exactly this name.
    pub fn named(name: impl IntoValue<String>) -> SizingPolicyBuilder {
        Self::builder().name(name.into_value())
    }
}

#[async_trait]
impl DataSource for SizingPolicy {
    const TYPE_NAME: &'static str = "vcd_vm_sizing_policy";
    type Provider = CloudDirector;

    async fn read(&self, api: &Connection) -> Result<Self> {
        let policies = api.sizing_policies().await?;
        let found = only("sizing policy", &self.name, &policies, |policy| &policy.name)?;
        Ok(Self {
            name: self.name.clone(),
            id: Some(found.id.clone()),
            memory: found.memory,
            cpus: found.cpus,
            cpu_cores: found.cpu_cores,
        })
    }
}
