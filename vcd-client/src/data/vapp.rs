//! `data.vcd_vapp`.

use iac_core::backend::{DataSource, Schema, async_trait};
use iac_core::{IntoValue, Result};

use crate::{CloudDirector, Connection, VappId};

/// `data.vcd_vapp`: a vApp of the provider's VDC.
#[derive(Clone, Debug, Schema)]
#[non_exhaustive]
pub struct Vapp {
    /// Its name.
    pub name: String,
    /// Its id.
    #[iac(output)]
    pub id: Option<VappId>,
    /// Its description.
    #[iac(output)]
    pub description: String,
    /// The networks that its VMs can use.
    #[iac(output)]
    pub network_names: Vec<String>,
    /// Its VMs, in alphabetical order.
    #[iac(output)]
    pub vm_names: Vec<String>,
}

impl Vapp {
    /// Looks for the vApp with exactly this name.
    pub fn named(name: impl IntoValue<String>) -> VappBuilder {
        Self::builder().name(name.into_value())
    }
}

#[async_trait]
impl DataSource for Vapp {
    const TYPE_NAME: &'static str = "vcd_vapp";
    type Provider = CloudDirector;

    async fn read(&self, api: &Connection) -> Result<Self> {
        let vapp = api.existing_vapp(&api.vapp_named(&self.name).await?).await?;
        let mut vm_names: Vec<_> = vapp.vms.iter().map(|vm| vm.name.clone()).collect();
        vm_names.sort();
        Ok(Self {
            name: self.name.clone(),
            id: Some(vapp.id.clone()),
            description: vapp.description.clone(),
            network_names: vapp.networks.iter().map(|network| network.name.clone()).collect(),
            vm_names,
        })
    }
}
