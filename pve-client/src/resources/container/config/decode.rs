//! From Proxmox's options to a [`Container`]. A value that makes no sense reads as unset.

use iac_core::backend::FromText;
use iac_core::{GiB, MiB};

use super::{DEFAULT_MEMORY, ROOT_DISK, options};
use crate::api::{DiskSize, Params, PropertyString};
use crate::resources::vm::config::{is_marker, number, properties, tags, words};
use crate::{Container, ContainerNic, ContainerOption, Features, MountPoint, VolumeId};

/// The container that `options` describe. What they cannot tell is taken from `known`.
pub(crate) fn decode(options: &Params, known: &Container) -> Container {
    let flag = |key| Some(options.flag(key).unwrap_or(false));
    let size = |key| Some(number(options.get(key)).map_or(DEFAULT_MEMORY, MiB));
    let startup = properties(options, "startup", Some("order"));
    let root = Mount::read(options, ROOT_DISK);
    let description = options.get("description").map(str::trim_end);
    let others = options.iter().filter(|(name, _)| options::is_free(name));
    let container = Container {
        name: options.get("hostname").unwrap_or_default().to_owned(),
        unprivileged: flag("unprivileged"),
        description: description.filter(|text| !is_marker(text)).map(str::to_owned),
        tags: Some(tags(options)),
        on_boot: flag("onboot"),
        start_order: number(startup.get("order")),
        start_delay: number(startup.get("up")),
        stop_delay: number(startup.get("down")),
        protection: flag("protection"),
        template: flag("template"),
        cores: number(options.get("cores")),
        memory: size("memory"),
        swap: size("swap"),
        datastore: root.datastore(),
        disk_size: root.size(),
        mount_points: Mount::all(options).iter().filter_map(Mount::as_mount_point).collect(),
        nics: numbered(options, "net").into_iter().map(|index| nic(options, index)).collect(),
        dns_servers: Some(words(options.get("nameserver")).flat_map(str::parse).collect()),
        dns_domain: options.get("searchdomain").map(str::to_owned),
        features: Some(features(&properties(options, "features", None))),
        options: others
            .map(|(name, value)| ContainerOption { name: name.into(), value: value.into() })
            .collect(),
        ..known.clone()
    };
    Container { ipv4: container.static_ipv4().or(known.ipv4), ..container }
}

/// The numbers of the options such as `net0` that are there, in order.
fn numbered(options: &Params, stem: &str) -> Vec<usize> {
    let mut numbers: Vec<usize> =
        options.iter().filter_map(|(key, _)| number(key.strip_prefix(stem))).collect();
    numbers.sort_unstable();
    numbers
}

fn nic(options: &Params, index: usize) -> ContainerNic {
    let nic = properties(options, &format!("net{index}"), None);
    ContainerNic {
        index: Some(index),
        bridge: nic.get("bridge").unwrap_or_default().to_owned(),
        name: nic.get("name").map(str::to_owned),
        mac: nic.get("hwaddr").map(str::to_ascii_uppercase),
        vlan: number(nic.get("tag")),
        mtu: number(nic.get("mtu")),
        firewall: Some(nic.flag("firewall").unwrap_or(false)),
        ipv4: nic.get("ip").and_then(|text| FromText::from_text(text).ok()),
        gateway: number(nic.get("gw")),
        ipv6: nic.get("ip6").and_then(|text| FromText::from_text(text).ok()),
        gateway6: number(nic.get("gw6")),
    }
}

fn features(features: &PropertyString) -> Features {
    let flag = |key| Some(features.flag(key).unwrap_or(false));
    Features {
        nesting: flag("nesting"),
        keyctl: flag("keyctl"),
        fuse: flag("fuse"),
        mknod: flag("mknod"),
        mount: Some(words(features.get("mount")).map(str::to_owned).collect()),
    }
}

/// The option `rootfs`, or one such as `mp0`.
pub(crate) struct Mount {
    pub slot: String,
    pub properties: PropertyString,
}

impl Mount {
    pub(crate) fn read(options: &Params, slot: &str) -> Self {
        Self { slot: slot.to_owned(), properties: properties(options, slot, Some("volume")) }
    }

    /// The mount points, without the root disk.
    pub(crate) fn all(options: &Params) -> Vec<Self> {
        numbered(options, "mp").iter().map(|it| Self::read(options, &format!("mp{it}"))).collect()
    }

    /// What is mounted at `path`. `None` asks for the root disk.
    pub(crate) fn at(options: &Params, path: Option<&str>) -> Option<Self> {
        match path {
            None => Some(Self::read(options, ROOT_DISK)),
            path => Self::all(options).into_iter().find(|mount| mount.properties.get("mp") == path),
        }
    }

    pub(crate) fn volume(&self) -> Option<VolumeId> {
        VolumeId::from_text(self.properties.get("volume")?).ok()
    }

    pub(crate) fn datastore(&self) -> Option<String> {
        Some(self.volume()?.datastore().to_owned())
    }

    pub(crate) fn size(&self) -> Option<GiB> {
        Some(GiB(number::<DiskSize>(self.properties.get("size"))?.bytes() >> 30))
    }

    fn as_mount_point(&self) -> Option<MountPoint> {
        let host_path = self.properties.get("volume").filter(|volume| volume.starts_with('/'));
        Some(MountPoint {
            path: self.properties.get("mp")?.to_owned(),
            datastore: self.datastore(),
            size: self.size().filter(|_| host_path.is_none()),
            host_path: host_path.map(str::to_owned),
            read_only: Some(self.properties.flag("ro").unwrap_or(false)),
            backup: Some(self.properties.flag("backup").unwrap_or(false)),
            volume_id: self.volume(),
        })
    }
}
