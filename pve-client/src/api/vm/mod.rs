//! The calls on one VM.

mod config;
mod options;
mod status;

use std::time::Duration;

use iac_core::http::Method;

pub use config::{PendingConfig, VmConfig};
pub use options::{
    CloneOptions, DestroyOptions, MigrateOptions, MoveDiskOptions, ShutdownOptions, VmUpdate,
};
pub use status::{PowerState, VmStatus};

use super::call::Call;
use super::{Client, DiskSize, GuestKind, Params, Result, Upid};

/// The calls on one VM of one node. The VM need not exist.
#[derive(Clone, Debug)]
pub struct VmHandle {
    pub(super) client: Client,
    /// Inside this crate it also stands for a container, in the calls that both kinds have.
    kind: GuestKind,
    node: String,
    vmid: u32,
}

impl Client {
    /// The calls on the VM `vmid` of `node`. Nothing is sent yet.
    pub fn vm(&self, node: &str, vmid: u32) -> VmHandle {
        self.guest(GuestKind::Vm, node, vmid)
    }

    pub(crate) fn guest(&self, kind: GuestKind, node: &str, vmid: u32) -> VmHandle {
        VmHandle { client: self.clone(), kind, node: node.to_owned(), vmid }
    }

    /// The live status of each VM on `node` that the caller may audit.
    pub async fn vms(&self, node: &str) -> Result<Vec<VmStatus>> {
        self.statuses(GuestKind::Vm, node).await
    }

    pub(crate) async fn statuses(&self, kind: GuestKind, node: &str) -> Result<Vec<VmStatus>> {
        let reply = self.send(Call::get(&["nodes", node, kind.segment()])).await?;
        reply.list(|entry| VmStatus::parse(entry, None))
    }
}

impl VmHandle {
    /// The node that calls go to.
    pub fn node(&self) -> &str {
        &self.node
    }

    /// The VM's id.
    pub fn vmid(&self) -> u32 {
        self.vmid
    }

    pub(crate) fn kind(&self) -> GuestKind {
        self.kind
    }

    pub(super) fn call(&self, method: Method, rest: &[&str]) -> Call {
        let own = ["nodes", &self.node, self.kind.segment(), &self.vmid.to_string()];
        Call::new(method, &[&own, rest].concat())
    }

    pub(super) async fn task(&self, method: Method, rest: &[&str], params: Params) -> Result<Upid> {
        self.client.send(self.call(method, rest).params(params)).await?.upid()
    }

    /// Starts to create the VM. `options` are its config, and any other parameter such as `pool`.
    ///
    /// # Errors
    ///
    /// The id is claimed before the reply, so a [taken](super::Error::is_vmid_taken) one fails here.
    pub async fn create(&self, options: &Params) -> Result<Upid> {
        let params = options.clone().with("vmid", self.vmid);
        let call = Call::post(&["nodes", &self.node, self.kind.segment()]);
        self.client.send(call.params(params)).await?.upid()
    }

    /// Starts to copy this VM to `new_vmid`. The id is claimed only in the task, which may find it
    /// taken.
    pub async fn clone_to(&self, new_vmid: u32, options: &CloneOptions) -> Result<Upid> {
        self.task(Method::Post, &["clone"], options.0.clone().with("newid", new_vmid)).await
    }

    /// The config, with pending changes shown as if applied. [`pending`](Self::pending) tells
    /// them apart at the same cost.
    pub async fn config(&self) -> Result<VmConfig> {
        self.client.send(self.call(Method::Get, &["config"])).await?.parse(VmConfig::parse)
    }

    /// The config in effect, and the one after the next start.
    pub async fn pending(&self) -> Result<PendingConfig> {
        self.client.send(self.call(Method::Get, &["pending"])).await?.parse(PendingConfig::parse)
    }

    /// Changes the config, and returns the task if there is one to wait for.
    ///
    /// An update is not atomic, and on a running VM it may succeed and stay
    /// [pending](Self::pending). An empty one sends nothing.
    pub async fn update(&self, update: &VmUpdate) -> Result<Option<Upid>> {
        if update.is_empty() {
            return Ok(None);
        }
        let method = if self.kind == GuestKind::Container { Method::Put } else { Method::Post };
        let call = self.call(method, &["config"]).params(update.params()?);
        self.client.send(call).await?.optional_upid()
    }

    /// Starts to grow `disk`, such as `scsi0`, to `size`. The task refuses to shrink it.
    pub async fn resize(&self, disk: &str, size: DiskSize) -> Result<Upid> {
        self.task(Method::Put, &["resize"], Params::new().with("disk", disk).with("size", size))
            .await
    }

    /// Starts to move `disk` to `storage`.
    pub async fn move_disk(
        &self,
        disk: &str,
        storage: &str,
        options: &MoveDiskOptions,
    ) -> Result<Upid> {
        let params = options.0.clone().with("disk", disk).with("storage", storage);
        self.task(Method::Post, &["move_disk"], params).await
    }

    /// Starts to move the VM to the node `target`. Afterwards it needs a new handle.
    pub async fn migrate(&self, target: &str, options: &MigrateOptions) -> Result<Upid> {
        self.task(Method::Post, &["migrate"], options.0.clone().with("target", target)).await
    }

    /// Starts to turn the stopped VM into a template, for good.
    pub async fn convert_to_template(&self) -> Result<Upid> {
        self.task(Method::Post, &["template"], Params::new()).await
    }

    /// The live status.
    pub async fn status(&self) -> Result<VmStatus> {
        let reply = self.client.send(self.call(Method::Get, &["status", "current"])).await?;
        reply.parse(|data| data.get("status").and(VmStatus::parse(data, Some(self.vmid))))
    }

    /// Starts the VM. Under HA the task [only hands over the request](Upid::is_ha_request).
    pub async fn start(&self) -> Result<Upid> {
        self.task(Method::Post, &["status", "start"], Params::new()).await
    }

    /// Cuts the power.
    pub async fn stop(&self) -> Result<Upid> {
        self.task(Method::Post, &["status", "stop"], Params::new()).await
    }

    /// Asks the guest to shut down.
    pub async fn shutdown(&self, options: &ShutdownOptions) -> Result<Upid> {
        self.task(Method::Post, &["status", "shutdown"], options.0.clone()).await
    }

    /// Shuts the VM down, waiting at most `timeout`, and starts it with its pending changes.
    pub async fn reboot(&self, timeout: Option<Duration>) -> Result<Upid> {
        let params = Params::new().with_some("timeout", timeout.map(options::whole_seconds));
        self.task(Method::Post, &["status", "reboot"], params).await
    }

    /// Starts to delete the stopped VM and its disks.
    pub async fn destroy(&self, options: &DestroyOptions) -> Result<Upid> {
        self.task(Method::Delete, &[], options.0.clone()).await
    }

    /// Rebuilds the cloud-init drive from the config, as every start does.
    pub async fn regenerate_cloud_init(&self) -> Result<()> {
        self.client.send(self.call(Method::Put, &["cloudinit"]).idempotent()).await.map(drop)
    }
}
