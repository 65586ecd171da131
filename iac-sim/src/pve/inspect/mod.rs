//! Copies of the cluster's state, for assertions.

mod site;

use std::collections::BTreeMap;

use super::Cluster;
use super::model::State;
use super::model::guest::{Guest, Setup};
use super::model::remote::Origin;
use super::wire::error::ApiError;
use super::wire::{container, options};
use crate::Error;

/// A VM or template as it was when asked for.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Vm {
    /// Its id.
    pub vmid: u32,
    /// The node that it is on.
    pub node: String,
    /// Its resource pool.
    pub pool: Option<String>,
    /// Whether it is powered on.
    pub running: bool,
    /// Whether it is a template.
    pub template: bool,
    /// The options in effect, as Proxmox stores them, but with `cipassword` in clear.
    pub config: BTreeMap<String, String>,
    /// The changes that wait for a restart. `None` removes the option.
    pub pending: BTreeMap<String, Option<String>>,
    /// The cloud-init options that the running guest booted with. Empty without a cloud-init drive.
    pub booted_cloud_init: BTreeMap<String, String>,
    /// How often it has booted, reboots included.
    pub starts: u32,
    /// How often it has been rebooted by the `reboot` call.
    pub reboots: u32,
}

impl Vm {
    fn new(vmid: u32, guest: &Guest) -> Self {
        Self {
            vmid,
            node: guest.node.clone(),
            pool: guest.pool.clone(),
            running: guest.is_running(),
            template: guest.is_template(),
            config: guest.options.clone(),
            pending: pending(guest),
            booted_cloud_init: guest
                .process
                .as_ref()
                .map(|it| it.cloud_init.clone())
                .unwrap_or_default(),
            starts: guest.starts,
            reboots: guest.reboots,
        }
    }

    /// An option in effect.
    pub fn option(&self, name: &str) -> Option<&str> {
        self.config.get(name).map(String::as_str)
    }

    /// One key of an option in effect: `("scsi0", "size")`, `("scsi0", "file")`, `("net0", "macaddr")`.
    pub fn property(&self, option: &str, key: &str) -> Option<String> {
        options::properties(option, self.option(option)?).remove(key)
    }

    /// The option `name`.
    pub fn name(&self) -> Option<&str> {
        self.option("name")
    }
}

/// A container or a container template as it was when asked for.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Container {
    /// Its id.
    pub vmid: u32,
    /// The node that it is on.
    pub node: String,
    /// Its resource pool.
    pub pool: Option<String>,
    /// Whether it runs.
    pub running: bool,
    /// Whether it is a template.
    pub template: bool,
    /// The options in effect, as Proxmox stores them.
    pub config: BTreeMap<String, String>,
    /// The changes that wait for a restart. `None` removes the option.
    pub pending: BTreeMap<String, Option<String>>,
    /// The archive that it, or the container that it is a clone of, was unpacked from.
    pub ostemplate: Option<String>,
    /// The root password that it was created with.
    pub password: Option<String>,
    /// The SSH keys that it was created with, one a line.
    pub ssh_keys: Option<String>,
    /// How often it has started, reboots and migrations included.
    pub starts: u32,
    /// How often it has been rebooted by the `reboot` call.
    pub reboots: u32,
}

impl Container {
    fn new(vmid: u32, guest: &Guest) -> Self {
        let Vm { node, pool, running, template, config, pending, starts, reboots, .. } =
            Vm::new(vmid, guest);
        let Setup { ostemplate, password, ssh_keys } = guest.setup.clone();
        Self {
            vmid,
            node,
            pool,
            running,
            template,
            config,
            pending,
            ostemplate,
            password,
            ssh_keys,
            starts,
            reboots,
        }
    }

    /// An option in effect.
    pub fn option(&self, name: &str) -> Option<&str> {
        self.config.get(name).map(String::as_str)
    }

    /// One key of an option in effect: `("rootfs", "size")`, `("mp0", "volume")`, `("net0", "hwaddr")`.
    pub fn property(&self, option: &str, key: &str) -> Option<String> {
        container::properties(option, self.option(option)?).remove(key)
    }
}

fn pending(guest: &Guest) -> BTreeMap<String, Option<String>> {
    let values = guest.pending.iter().map(|(name, value)| (name.clone(), Some(value.clone())));
    values.chain(guest.pending_deletes.keys().map(|name| (name.clone(), None))).collect()
}

/// A disk or a file on a datastore.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Volume {
    /// Such as `local:import/debian.qcow2` or `local-lvm:vm-100-disk-0`.
    pub volid: String,
    /// The node that has it, or `None` on a shared datastore.
    pub node: Option<String>,
    /// `images` for a VM's disk, `rootdir` for a container's, or `iso`, `import` and so on.
    pub content: String,
    /// In bytes, as a listing shows it.
    pub size: u64,
    /// In bytes, as a guest sees it. A disk imported from this file gets this size.
    pub disk_size: u64,
    /// The guest whose disk it is.
    pub owner: Option<u32>,
}

/// A task, running or ended.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Task {
    /// Its id in the API.
    pub upid: String,
    /// The node that ran it.
    pub node: String,
    /// Such as `qmcreate`.
    pub kind: String,
    /// What it works on, usually a VMID. For a clone, the source's.
    pub id: String,
    /// `OK`, `WARNINGS: n` or the error. `None` while it runs.
    pub exit_status: Option<String>,
    /// Its output so far.
    pub log: Vec<String>,
}

impl Task {
    /// Whether it has ended in an error.
    pub fn failed(&self) -> bool {
        self.exit_status
            .as_ref()
            .is_some_and(|status| status != "OK" && !status.starts_with("WARNINGS: "))
    }
}

impl Cluster {
    /// Every VM and template, by id.
    pub fn vms(&self) -> Vec<Vm> {
        let state = self.world.state();
        let vms = state.guests.iter().filter(|(_, guest)| !guest.is_container);
        vms.map(|(vmid, guest)| Vm::new(vmid, guest)).collect()
    }

    /// The VM with this id.
    pub fn vm(&self, vmid: u32) -> Option<Vm> {
        let state = self.world.state();
        state
            .guests
            .find(vmid)
            .filter(|guest| !guest.is_container)
            .map(|guest| Vm::new(vmid, guest))
    }

    /// The VM with this name, or the one with the lowest id if there are several.
    pub fn vm_named(&self, name: &str) -> Option<Vm> {
        let state = self.world.state();
        let named = state.guests.iter().find(|(_, guest)| guest.get("name") == Some(name));
        named.map(|(vmid, guest)| Vm::new(vmid, guest))
    }

    /// Every container and container template, by id.
    pub fn containers(&self) -> Vec<Container> {
        let state = self.world.state();
        let containers = state.guests.iter().filter(|(_, guest)| guest.is_container);
        containers.map(|(vmid, guest)| Container::new(vmid, guest)).collect()
    }

    /// The container with this id.
    pub fn container(&self, vmid: u32) -> Option<Container> {
        self.containers().into_iter().find(|container| container.vmid == vmid)
    }

    /// The container with this host name, or the one with the lowest id if there are several.
    pub fn container_named(&self, hostname: &str) -> Option<Container> {
        self.containers().into_iter().find(|it| it.option("hostname") == Some(hostname))
    }

    /// The disks and files that one node sees on one datastore.
    pub fn volumes(&self, node: &str, datastore: &str) -> Vec<Volume> {
        volumes(&self.world.state(), node, datastore).collect()
    }

    /// The disks and files of the whole cluster, each once.
    pub fn all_volumes(&self) -> Vec<Volume> {
        let state = self.world.state();
        let mut all = Vec::new();
        for datastore in &state.storage.datastores {
            let nodes = state.nodes.iter().filter(|node| datastore.is_on(&node.name));
            for node in nodes.take(if datastore.shared { 1 } else { usize::MAX }) {
                all.extend(volumes(&state, &node.name, &datastore.name));
            }
        }
        all
    }

    /// The content of a file that was uploaded, put there, or downloaded from loopback.
    pub fn read_file(&self, node: &str, volid: &str) -> Result<Vec<u8>, Error> {
        let origin = self.world.state().storage.get(node, volid)?.origin.clone();
        match origin {
            Some(Origin::Bytes(content)) => Ok(content.to_vec().map_err(ApiError::from)?),
            _ => Err(Error::Refused(format!("the content of '{volid}' is not simulated"))),
        }
    }

    /// Every task so far, oldest first.
    pub fn tasks(&self) -> Vec<Task> {
        let tasks = self.world.tasks();
        let copies = tasks.records.iter().map(|task| Task {
            upid: task.upid.clone(),
            node: task.node.clone(),
            kind: task.kind.into(),
            id: task.id.clone(),
            exit_status: task.exit_status().map(Into::into),
            log: task.log.clone(),
        });
        copies.collect()
    }
}

fn volumes(state: &State, node: &str, datastore: &str) -> impl Iterator<Item = Volume> {
    let storage = &state.storage;
    storage.list(node, datastore).filter_map(move |(volid, volume)| {
        let name = storage.parse(&volid).ok()?;
        Some(Volume {
            volid,
            node: (!storage.is_shared(datastore)).then(|| node.to_owned()),
            content: state.content_type(&name).into(),
            size: volume.size,
            disk_size: volume.disk_size,
            owner: name.owner,
        })
    })
}
