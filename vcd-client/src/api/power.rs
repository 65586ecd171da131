//! Starting and stopping VMs and vApps.

use iac_core::http::Method;

use super::xml::Element;
use super::{Client, Result, Task, VappId, VmId};

/// The state of a VM, a vApp or a disk.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Status {
    /// Its creation failed, and it can only be deleted.
    FailedCreation,
    /// It is still being created.
    Unresolved,
    /// It is ready, and has no power state: a disk, or an empty vApp.
    Resolved,
    /// It is suspended.
    Suspended,
    /// It is running.
    PoweredOn,
    /// It is not running, though it may still be deployed.
    PoweredOff,
    /// Some of the vApp's VMs are running.
    Mixed,
    /// Another state, by its number.
    Other(i32),
}

impl Status {
    pub(super) fn of(entity: &Element) -> Result<Self> {
        let code = entity.attribute("status").and_then(|code| code.parse().ok());
        Ok(match code.ok_or_else(|| entity.malformed("status"))? {
            -1 => Self::FailedCreation,
            0 => Self::Unresolved,
            1 => Self::Resolved,
            3 => Self::Suspended,
            4 => Self::PoweredOn,
            8 | 20 => Self::PoweredOff,
            10 => Self::Mixed,
            other => Self::Other(other),
        })
    }
}

/// How to stop a running guest.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Stop {
    /// Ask it to shut down, which fails without VMware Tools.
    Shutdown,
    /// Cut its power.
    PowerOff,
}

impl Client {
    /// Deploys and starts a VM.
    pub async fn power_on_vm(&self, id: &VmId) -> Result<Task> {
        self.start(Method::Post, &format!("{}/power/action/powerOn", id.path()), None).await
    }

    /// Starts an undeployed VM, and has its guest customized again.
    pub async fn power_on_and_customize(&self, id: &VmId) -> Result<Task> {
        let params = Element::new("DeployVAppParams")
            .with_attribute("powerOn", true)
            .with_attribute("forceCustomization", true);
        let path = format!("{}/action/deploy", id.path());
        self.start(Method::Post, &path, Some(("deployVAppParams", params))).await
    }

    /// Starts every VM of a vApp.
    pub async fn power_on_vapp(&self, id: &VappId) -> Result<Task> {
        self.start(Method::Post, &format!("{}/power/action/powerOn", id.path()), None).await
    }

    /// Stops a VM and frees its resources, as deleting it requires.
    pub async fn undeploy_vm(&self, id: &VmId, how: Stop) -> Result<Task> {
        self.undeploy(&id.path(), how).await
    }

    /// Stops a vApp with all its VMs.
    pub async fn undeploy_vapp(&self, id: &VappId, how: Stop) -> Result<Task> {
        self.undeploy(&id.path(), how).await
    }

    async fn undeploy(&self, entity: &str, how: Stop) -> Result<Task> {
        let action = match how {
            Stop::Shutdown => "shutdown",
            Stop::PowerOff => "powerOff",
        };
        let params = Element::new("UndeployVAppParams").with_text("UndeployPowerAction", action);
        let path = format!("{entity}/action/undeploy");
        self.start(Method::Post, &path, Some(("undeployVAppParams", params))).await
    }
}
