//! The provider.

use std::time::Duration;

use iac_core::Result;
use iac_core::backend::{Inspection, Provider, Types, async_trait};

use super::{
    DiskAttachment, Firewall, IndependentDisk, IpSet, NatRule, RoutedNetwork, Tenant, Vapp,
    VappOrgNetwork, VappVm, Vm,
};
use crate::api::Config;

const DEFAULT_BATCH_SIZE: usize = 50;
const DEFAULT_CUSTOMIZATION_TIMEOUT: Duration = Duration::from_secs(15 * 60);

/// The provider for one VDC of a Cloud Director organization.
///
/// ```
/// use vcd_client::{CloudDirector, Config};
///
/// let provider = CloudDirector::from(Config::from_env().vdc("Production")).batch_size(20);
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct CloudDirector {
    pub(super) config: Config,
    pub(super) batch_size: usize,
    pub(super) customization_timeout: Duration,
}

impl CloudDirector {
    /// A provider that takes its settings from the `VCD_*` variables: see [`Config::from_env`].
    pub fn from_env() -> Self {
        Config::from_env().into()
    }

    /// The most VMs of a vApp that are added, changed or deleted together. The default is 50.
    pub fn batch_size(self, most: usize) -> Self {
        Self { batch_size: most.max(1), ..self }
    }

    /// How long to wait for a guest that is customized once. The default is 15 minutes.
    pub fn customization_timeout(self, timeout: Duration) -> Self {
        Self { customization_timeout: timeout, ..self }
    }
}

impl From<Config> for CloudDirector {
    fn from(config: Config) -> Self {
        Self {
            config,
            batch_size: DEFAULT_BATCH_SIZE,
            customization_timeout: DEFAULT_CUSTOMIZATION_TIMEOUT,
        }
    }
}

#[async_trait]
impl Provider for CloudDirector {
    const NAME: &'static str = "vcd";
    const TERRAFORM_SOURCE: Option<&'static str> = Some("vmware/vcd");
    type Connection = Tenant;

    async fn connect(&self) -> Result<Tenant> {
        Tenant::open(self).await
    }

    fn register(types: &mut Types<Self>) {
        types.add::<Vapp>().add::<VappOrgNetwork>().add::<VappVm>().add::<Vm>();
        types.add::<IndependentDisk>().add::<DiskAttachment>();
        types.add::<RoutedNetwork>().add::<NatRule>().add::<IpSet>().add::<Firewall>();
    }

    // The VDC is a part of it, because names of vApps and networks mean something only inside one.
    async fn platform_id(tenant: &Tenant) -> Result<Option<String>> {
        Ok(Some(format!("{}/{}", tenant.client().org().id, tenant.vdc_id())))
    }

    async fn inspect(tenant: &Tenant, report: &mut Inspection<'_>) -> Result<()> {
        super::inspection::inspect(tenant.client(), report).await
    }
}
