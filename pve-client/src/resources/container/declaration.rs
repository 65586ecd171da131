//! A container and its parts, as users declare them.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use iac_core::backend::Schema;
use iac_core::{GiB, IntoValue, MiB, Secret};

use crate::{Ipv4Config, Ipv6Config, VolumeId};

/// An LXC container, or a template of one.
///
/// What is never set belongs to Proxmox, or to the container that this was cloned from, and is not
/// drift. What stops being set is reset.
///
/// ```
/// use iac_core::GiB;
/// use pve_client::{Container, ContainerNic, MountPoint};
///
/// let from_archive = Container::builder()
///     .name("dns")
///     .os_template("local:vztmpl/debian-13.tar.zst")
///     .datastore("local-lvm")
///     .mount_point(MountPoint::at("/var/lib/bind").datastore("local-lvm").size(GiB(2)))
///     .nic(ContainerNic::bridge("vmbr0").ipv4("192.0.2.53/24").gateway("192.0.2.1"));
///
/// let from_template = Container::builder().name("cache").clone_of(9100).memory(GiB(2));
/// ```
#[derive(Clone, Debug, Default, Schema)]
#[non_exhaustive]
pub struct Container {
    /// Its host name: letters, digits, `-` and `.`.
    pub name: String,
    /// The node that runs it. By default, one that has room, where it stays. A change migrates it,
    /// for which it is shut down.
    #[iac(computed, restart)]
    pub node: Option<String>,
    /// The nodes that it may be on. It starts on `node`, or else on one of these, and is left on any.
    #[iac(write_only, unordered)]
    pub nodes: Option<Vec<String>>,
    /// A name that it shares with the guests of this stack that it should not share a node with.
    #[iac(write_only)]
    pub spread: Option<String>,
    /// Its id in the cluster. By default a free one.
    #[iac(computed, replace, identity)]
    pub vm_id: Option<u32>,

    /// The archive that it is unpacked from, such as `local:vztmpl/debian-13.tar.zst`.
    #[iac(create_only)]
    pub os_template: Option<VolumeId>,
    /// The id of the container template, or stopped container, to start as a copy of.
    #[iac(create_only)]
    pub clone_of: Option<u32>,
    /// Shares the template's volumes instead of copying them.
    #[iac(create_only)]
    pub linked_clone: Option<bool>,
    /// Whether its root is an ordinary user on the node, as it is by default.
    #[iac(replace)]
    pub unprivileged: Option<bool>,
    /// Root's first password. Not for a clone.
    #[iac(create_only)]
    pub password: Option<Secret>,
    /// The public keys that may log in as root at first. Not for a clone.
    #[iac(create_only)]
    pub ssh_keys: Option<Vec<String>>,

    /// Its notes, which Proxmox shows as Markdown.
    pub description: Option<String>,
    /// Its tags. They are kept in lower case.
    #[iac(unordered)]
    pub tags: Option<Vec<String>>,
    /// The resource pool that it is in.
    pub pool: Option<String>,
    /// Whether it runs. It does by default, unless it is a template.
    pub started: Option<bool>,
    /// Whether it starts when its node does.
    pub on_boot: Option<bool>,
    /// Its turn among the guests that start with their node. They stop in reverse order.
    pub start_order: Option<u32>,
    /// How long the node waits after starting it, before the next guest.
    #[iac(unit = "s")]
    pub start_delay: Option<u32>,
    /// How long the node waits for it when shutting down.
    #[iac(unit = "s")]
    pub stop_delay: Option<u32>,
    /// Whether Proxmox refuses to destroy it or to change its mount points.
    pub protection: Option<bool>,
    /// Makes it a template. Proxmox cannot undo that, so setting `false` afterwards replaces it.
    pub template: Option<bool>,

    /// The cores that it may use. By default, all.
    pub cores: Option<u32>,
    /// Its memory. 512 MiB by default.
    #[iac(unit = "MiB")]
    pub memory: Option<MiB>,
    /// The swap that it may use. 512 MiB by default.
    #[iac(unit = "MiB")]
    pub swap: Option<MiB>,
    /// The datastore of its root disk. A change moves that.
    #[iac(computed, restart)]
    pub datastore: Option<String>,
    /// The size of its root disk, 4 GiB by default. It can grow and never shrinks.
    #[iac(computed, unit = "GiB")]
    pub disk_size: Option<GiB>,
    /// Its further volumes and bind mounts, matched by path.
    #[iac(each = "mount_point")]
    pub mount_points: Vec<MountPoint>,
    /// Its network interfaces, matched by index.
    #[iac(each = "nic")]
    pub nics: Vec<ContainerNic>,
    /// The name servers. By default, the node's.
    #[iac(restart)]
    pub dns_servers: Option<Vec<IpAddr>>,
    /// The search domain. By default, the node's.
    #[iac(restart)]
    pub dns_domain: Option<String>,
    /// What it may do that a container usually may not.
    #[iac(block, restart)]
    pub features: Option<Features>,
    /// Any options that have no field, matched by name.
    #[iac(each = "option", restart)]
    pub options: Vec<ContainerOption>,

    /// Whether apply may restart it for a change. If not, every plan says that the change is waiting.
    /// On by default.
    #[iac(write_only)]
    pub allow_restart: Option<bool>,
    /// How long it gets to shut down before it is killed. 180 seconds by default.
    #[iac(write_only, unit = "s")]
    pub shutdown_timeout: Option<u32>,
    /// How long apply waits for an address that the stack uses. 120 seconds by default.
    #[iac(write_only, unit = "s")]
    pub address_timeout: Option<u32>,

    /// The address of the NIC with index 0: the declared one, or else the one that it has got.
    #[iac(output)]
    pub ipv4: Option<Ipv4Addr>,
    /// Every address that it has, other than loopback and link-local ones.
    #[iac(output)]
    pub addresses: Vec<IpAddr>,
    /// Proxmox's names for the options that take effect at its next restart.
    #[iac(output)]
    pub pending: Vec<String>,
}

/// A volume of a [`Container`], or a folder of its node.
///
/// One that is no longer declared is detached, and Proxmox keeps its volume as an unused one.
#[derive(Clone, Debug, Schema)]
#[non_exhaustive]
pub struct MountPoint {
    /// Where it appears in the container. Another path is another, empty volume.
    #[iac(key)]
    pub path: String,
    /// The datastore that holds it. A change moves it.
    #[iac(computed, nullable, restart)]
    pub datastore: Option<String>,
    /// Its size, rounded down when read. It can grow and never shrinks.
    #[iac(computed, nullable, unit = "GiB")]
    pub size: Option<GiB>,
    /// The node's folder to mount in place of a volume. It takes the `root@pam` login.
    #[iac(restart)]
    pub host_path: Option<String>,
    /// Whether the container may only read it.
    #[iac(restart)]
    pub read_only: Option<bool>,
    /// Whether backups include it. By default they do not.
    #[iac(restart)]
    pub backup: Option<bool>,
    /// The volume that holds its data.
    #[iac(output, nullable)]
    pub volume_id: Option<VolumeId>,
}

impl MountPoint {
    /// What appears at `path`. Give it a datastore and a size, or a host path.
    pub fn at(path: impl IntoValue<String>) -> MountPointBuilder {
        Self::builder().path(path)
    }
}

/// One network interface of a [`Container`].
#[derive(Clone, Debug, Schema)]
#[non_exhaustive]
pub struct ContainerNic {
    /// The `N` of Proxmox's `netN`, from 0 to 31. By default, its position among the NICs.
    #[iac(key, computed)]
    pub index: Option<usize>,
    /// The bridge or SDN vnet that it is plugged into.
    pub bridge: String,
    /// Its name inside the container. By default `eth` and its index.
    #[iac(computed)]
    pub name: Option<String>,
    /// Its MAC address. By default Proxmox makes one up, which then stays.
    #[iac(computed)]
    pub mac: Option<String>,
    /// Its VLAN tag, from 1 to 4094.
    pub vlan: Option<u16>,
    /// Its MTU. By default, the bridge's.
    pub mtu: Option<u16>,
    /// Whether Proxmox's firewall filters it.
    pub firewall: Option<bool>,
    /// Its IPv4 address, such as `192.0.2.10/24`, or `dhcp`.
    pub ipv4: Option<Ipv4Config>,
    /// The gateway for a static IPv4 address.
    pub gateway: Option<Ipv4Addr>,
    /// Its IPv6 address, such as `2001:db8::10/64`, or `dhcp` or `auto`.
    pub ipv6: Option<Ipv6Config>,
    /// The gateway for a static IPv6 address.
    pub gateway6: Option<Ipv6Addr>,
}

impl ContainerNic {
    /// A NIC on `bridge`.
    pub fn bridge(bridge: impl IntoValue<String>) -> ContainerNicBuilder {
        Self::builder().bridge(bridge)
    }
}

/// What a [`Container`] may do beyond the usual.
///
/// An API token can change only `nesting`, and only of an unprivileged container.
#[derive(Clone, Debug, Default, PartialEq, Schema)]
#[non_exhaustive]
pub struct Features {
    /// Running containers of its own. Recent versions of systemd need this too.
    pub nesting: Option<bool>,
    /// The `keyctl` system call, which Docker needs in an unprivileged container.
    pub keyctl: Option<bool>,
    /// FUSE file systems.
    pub fuse: Option<bool>,
    /// Making device nodes.
    pub mknod: Option<bool>,
    /// The types of file system that it may mount, such as `nfs`.
    #[iac(unordered)]
    pub mount: Option<Vec<String>>,
}

/// One of Proxmox's options for which a [`Container`] has no field.
#[derive(Clone, Debug, Schema)]
#[non_exhaustive]
pub struct ContainerOption {
    /// Its name in `pct.conf`, such as `timezone`, `cpulimit` or `dev0`.
    #[iac(key)]
    pub name: String,
    /// Its value, spelt as Proxmox gives it back.
    pub value: String,
}

impl ContainerOption {
    /// The option `name`, set to `value`.
    #[expect(clippy::new_ret_no_self, reason = "declarations are made of builders")]
    pub fn new(
        name: impl IntoValue<String>,
        value: impl IntoValue<String>,
    ) -> ContainerOptionBuilder {
        Self::builder().name(name).value(value)
    }
}

impl Container {
    pub(super) fn node_name(&self) -> &str {
        self.node.as_deref().unwrap_or_default()
    }

    pub(super) fn mount_point(&self, path: &str) -> Option<&MountPoint> {
        self.mount_points.iter().find(|mount| mount.path == path)
    }

    pub(super) fn nic(&self, index: Option<usize>) -> Option<&ContainerNic> {
        self.nics.iter().find(|nic| nic.index == index)
    }

    pub(super) fn option(&self, name: &str) -> Option<&ContainerOption> {
        self.options.iter().find(|option| option.name == name)
    }

    pub(super) fn static_ipv4(&self) -> Option<Ipv4Addr> {
        match self.nic(Some(0))?.ipv4? {
            Ipv4Config::Static(address) => Some(address.addr()),
            _ => None,
        }
    }

    /// The path, datastore and size of the root disk, which has no path, and of each volume.
    pub(super) fn volumes(
        &self,
    ) -> impl Iterator<Item = (Option<&str>, Option<&str>, Option<GiB>)> {
        let mounts = self.mount_points.iter().filter(|mount| mount.host_path.is_none());
        let mounts = mounts.map(|it| (Some(it.path.as_str()), it.datastore.as_deref(), it.size));
        [(None, self.datastore.as_deref(), self.disk_size)].into_iter().chain(mounts)
    }
}

impl ContainerRef {
    /// [`ipv4`](Self::ipv4), under the name that every platform has.
    pub fn ip_address(&self) -> iac_core::Value<std::net::IpAddr> {
        self.ipv4().map(|ip| (*ip).into())
    }
}
