//! The calls on one container. They answer in the same types as those on a VM.

use iac_core::http::Method;

use super::{
    Client, DestroyOptions, DiskSize, GuestInterface, GuestKind, Params, PendingConfig, Result,
    ShutdownOptions, Upid, VmConfig, VmHandle, VmStatus, VmUpdate,
};

/// The calls on one container of one node. The container need not exist.
#[derive(Clone, Debug)]
pub struct ContainerHandle(pub(crate) VmHandle);

impl Client {
    /// The calls on the container `vmid` of `node`. Nothing is sent yet.
    pub fn container(&self, node: &str, vmid: u32) -> ContainerHandle {
        ContainerHandle(self.guest(GuestKind::Container, node, vmid))
    }

    /// The live status of each container on `node` that the caller may audit.
    pub async fn containers(&self, node: &str) -> Result<Vec<VmStatus>> {
        self.statuses(GuestKind::Container, node).await
    }
}

impl ContainerHandle {
    /// Starts to create the container. `options` are its config, and `ostemplate`.
    pub async fn create(&self, options: &Params) -> Result<Upid> {
        self.0.create(options).await
    }

    /// Starts to copy it to `new_vmid`, with options such as `hostname`, `full` and `storage`.
    ///
    /// It is [locked](super::Error::is_config_locked) until the task ends, also to other clones.
    pub async fn clone_to(&self, new_vmid: u32, options: &Params) -> Result<Upid> {
        self.0.task(Method::Post, &["clone"], options.clone().with("newid", new_vmid)).await
    }

    /// The config, with pending changes shown as if applied.
    pub async fn config(&self) -> Result<VmConfig> {
        self.0.config().await
    }

    /// The config in effect, and the one after the next start.
    pub async fn pending(&self) -> Result<PendingConfig> {
        self.0.pending().await
    }

    /// Changes the config. On a running container, a change may stay [pending](Self::pending).
    pub async fn update(&self, update: &VmUpdate) -> Result<()> {
        self.0.update(update).await.map(drop)
    }

    /// Starts to grow `volume`, such as `rootfs` or `mp0`, to `size`. Its present size is refused.
    pub async fn resize(&self, volume: &str, size: DiskSize) -> Result<Upid> {
        self.0.resize(volume, size).await
    }

    /// Starts to move `volume` of the stopped container to `storage`, with options such as `delete`.
    pub async fn move_volume(&self, volume: &str, storage: &str, options: &Params) -> Result<Upid> {
        let params = options.clone().with("volume", volume).with("storage", storage);
        self.0.task(Method::Post, &["move_volume"], params).await
    }

    /// Starts to move the stopped container to the node `target`. Afterwards it needs a new handle.
    ///
    /// The option `target-storage` says where local volumes go: one storage, or pairs such as `a:b,c:d`.
    pub async fn migrate(&self, target: &str, options: &Params) -> Result<Upid> {
        let params = options.clone().with("target", target);
        self.0.task(Method::Post, &["migrate"], params).await
    }

    /// Starts to turn the stopped container into a template, for good.
    ///
    /// Proxmox does not name the task. It is the container's newest of the type `vztemplate`.
    pub async fn convert_to_template(&self) -> Result<()> {
        self.0.client.send(self.0.call(Method::Post, &["template"])).await.map(drop)
    }

    /// The live status.
    pub async fn status(&self) -> Result<VmStatus> {
        self.0.status().await
    }

    /// The network interfaces inside it. There are none while it is stopped.
    pub async fn interfaces(&self) -> Result<Vec<GuestInterface>> {
        self.0.client.send(self.0.call(Method::Get, &["interfaces"])).await?.parse(|data| {
            let listed = if data.is_null() { &[] } else { data.as_array()?.as_slice() };
            Some(listed.iter().filter_map(GuestInterface::parse).collect())
        })
    }

    /// Starts the container. Under HA the task [only hands over the request](Upid::is_ha_request).
    pub async fn start(&self) -> Result<Upid> {
        self.0.start().await
    }

    /// Kills its processes.
    pub async fn stop(&self) -> Result<Upid> {
        self.0.stop().await
    }

    /// Asks it to shut down.
    pub async fn shutdown(&self, options: &ShutdownOptions) -> Result<Upid> {
        self.0.shutdown(options).await
    }

    /// Starts to delete the stopped container and its volumes.
    pub async fn destroy(&self, options: &DestroyOptions) -> Result<Upid> {
        self.0.destroy(options).await
    }
}
