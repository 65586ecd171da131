//! From Proxmox's options to a [`Vm`]. A value that makes no sense reads as unset.

use iac_core::backend::FromText;
use iac_core::{GiB, MiB};

use super::extras::{decode_all, decode_options};
use super::lenient::{number, properties};
use super::{Bus, EFI_DISK, TPM};
use crate::api::{DiskSize, Params, PropertyString};
use crate::resources::vm::seed;
use crate::{
    Bios, Cdrom, CloudInit, Disk, DiskCache, DisplayType, EfiDisk, Hotplug, Ipv4Config, Nic,
    NicModel, OsType, ScsiController, Tpm, Vm, VolumeId,
};

const MOST_NICS: usize = 32;
const MARKER: &str = "Being created by iac, operation ";

/// The description that proves a clone ours, since a clone cannot be given a UUID.
pub(crate) fn marker(token: &str) -> String {
    format!("{MARKER}{token}")
}

pub(crate) fn is_marker(description: &str) -> bool {
    description.starts_with(MARKER)
}

pub(crate) fn uuid(options: &Params) -> Option<String> {
    Some(properties(options, "smbios1", None).get("uuid")?.to_ascii_lowercase())
}

/// The VM that `options` describe. What they cannot tell is taken from `known`.
pub(crate) fn decode(options: &Params, known: &Vm) -> Vm {
    let text = |key| options.get(key).map(str::to_owned);
    let part = |key, part| properties(options, key, Some(part)).get(part).map(str::to_owned);
    let drives = drives(options);
    let uuid = uuid(options).unwrap_or_default();
    // An emptied drive keeps its purpose, so that the next medium needs no new one.
    let is_vacated =
        |drive: &&Drive| drive.is_empty() && known.cloud_init_slot.as_ref() == Some(&drive.slot);
    let cloud_init_drive = drives.iter().find(|drive| drive.is_cloud_init() || drive.is_seed());
    let cloud_init_drive = cloud_init_drive.or_else(|| drives.iter().find(is_vacated));
    let cloud_init_slot = cloud_init_drive.map(|drive| drive.slot.clone());
    let iso = cloud_init_drive
        .and_then(Drive::volume)
        .filter(|it| seed::belongs_to(it.as_str(), known.vm_id, &uuid));
    let has_medium = cloud_init_drive.is_some_and(|drive| !drive.is_empty());
    let startup = properties(options, "startup", Some("order"));
    let nics: Vec<Nic> = (0..MOST_NICS).filter_map(|index| nic(options, index)).collect();
    let declared_ipv4 = nics.first().and_then(|nic| match (nic.index, nic.ipv4) {
        (Some(0), Some(Ipv4Config::Static(address))) => Some(address.addr()),
        _ => None,
    });
    let description = options.get("description").map(str::trim_end);
    let efi_disk = options.get(EFI_DISK).map(|_| Drive::read(options, EFI_DISK));
    Vm {
        name: text("name").unwrap_or_default(),
        description: description.filter(|text| !is_marker(text)).map(str::to_owned),
        tags: Some(tags(options)),
        on_boot: Some(options.flag("onboot").unwrap_or(false)),
        template: Some(options.flag("template").unwrap_or(false)),
        start_order: number(startup.get("order")),
        start_delay: number(startup.get("up")),
        stop_delay: number(startup.get("down")),
        protection: Some(options.flag("protection").unwrap_or(false)),
        cores: number(options.get("cores")),
        sockets: number(options.get("sockets")),
        cpu_type: part("cpu", "cputype"),
        memory: number(part("memory", "current").as_deref()).map(MiB),
        balloon: number(options.get("balloon")).map(MiB),
        bios: options.get("bios").and_then(Bios::parse),
        machine: part("machine", "type").map(|it| unpinned(it, known.machine.as_deref())),
        os_type: options.get("ostype").and_then(OsType::parse),
        scsi_controller: options.get("scsihw").and_then(ScsiController::parse),
        boot_order: Some(boot_order(options)),
        hotplug: Some(hotplug(options.get("hotplug"))),
        agent: Some(properties(options, "agent", Some("enabled")).flag("enabled").unwrap_or(false)),
        display: part("vga", "type").as_deref().and_then(DisplayType::parse),
        display_memory: number(properties(options, "vga", Some("type")).get("memory")).map(MiB),
        numa: Some(options.flag("numa").unwrap_or(false)),
        numa_nodes: decode_all(options),
        disks: drives.iter().filter(|drive| drive.is_disk()).map(Drive::as_disk).collect(),
        efi_disk: efi_disk.map(|drive| EfiDisk {
            datastore: drive.datastore().unwrap_or_default(),
            pre_enrolled_keys: None,
        }),
        tpm: options.get(TPM).map(|_| Tpm {
            datastore: Drive::read(options, TPM).datastore().unwrap_or_default(),
            version: None,
        }),
        cdroms: (drives.iter())
            .filter(|drive| drive.is_cdrom() && cloud_init_slot.as_ref() != Some(&drive.slot))
            .map(Drive::as_cdrom)
            .collect(),
        nics,
        serial_ports: decode_all(options),
        pci_devices: decode_all(options),
        usb_devices: decode_all(options),
        options: decode_options(options),
        cloud_init: cloud_init(options, known, has_medium, iso.as_ref()),
        cloud_init_datastore: cloud_init_drive
            .filter(|it| it.is_cloud_init())
            .and_then(Drive::datastore),
        cloud_init_slot,
        cloud_init_iso: iso,
        ipv4: declared_ipv4.or(known.ipv4),
        uuid,
        ..known.clone()
    }
}

/// Proxmox pins a Windows guest's machine to a version, which is still the machine declared.
fn unpinned(machine: String, declared: Option<&str>) -> String {
    let families = [("q35", "pc-q35-"), ("pc", "pc-i440fx-")];
    let family = families
        .iter()
        .find(|(name, pinned)| declared == Some(name) && machine.starts_with(pinned));
    family.map_or(machine, |(name, _)| (*name).to_owned())
}

pub(crate) fn words(text: Option<&str>) -> impl Iterator<Item = &str> {
    let is_separator = |c: char| c == ',' || c == ';' || c.is_whitespace();
    text.unwrap_or_default().split(is_separator).filter(|word| !word.is_empty())
}

/// The datacenter's tag style may keep case and order.
pub(crate) fn tags(options: &Params) -> Vec<String> {
    let mut tags: Vec<String> = words(options.get("tags")).map(str::to_lowercase).collect();
    tags.sort();
    tags.dedup();
    tags
}

pub(crate) fn boot_order(options: &Params) -> Vec<String> {
    words(properties(options, "boot", Some("legacy")).get("order")).map(str::to_owned).collect()
}

fn hotplug(text: Option<&str>) -> Vec<Hotplug> {
    match text {
        None | Some("1") => vec![Hotplug::Network, Hotplug::Disk, Hotplug::Usb],
        listed => words(listed).filter_map(Hotplug::parse).collect(),
    }
}

fn cloud_init(
    options: &Params,
    vm: &Vm,
    has_medium: bool,
    iso: Option<&VolumeId>,
) -> Option<CloudInit> {
    let keys =
        ["ciuser", "cipassword", "sshkeys", "nameserver", "searchdomain", "ciupgrade", "cicustom"];
    let is_there =
        has_medium || vm.has_custom_data() || keys.iter().any(|key| options.get(key).is_some());
    let known = vm.cloud_init.clone().unwrap_or(CloudInit::NONE);
    let snippets = properties(options, "cicustom", None);
    let snippet = |kind| VolumeId::from_text(snippets.get(kind)?).ok();
    is_there.then(|| CloudInit {
        user: options.get("ciuser").map(str::to_owned),
        // It reads as stars, which says only that there is one.
        password: options.get("cipassword").and(known.password),
        ssh_keys: Some(options.ssh_keys()),
        dns_servers: Some(words(options.get("nameserver")).flat_map(str::parse).collect()),
        dns_domain: options.get("searchdomain").map(str::to_owned),
        upgrade: Some(options.flag("ciupgrade").unwrap_or(true)),
        iso_datastore: iso.map(|iso| iso.datastore().to_owned()),
        user_snippet: snippet("user"),
        network_snippet: snippet("network"),
        vendor_snippet: snippet("vendor"),
        meta_snippet: snippet("meta"),
        ..known
    })
}

/// A NIC's properties, with `virtio=MAC` spelt out as `model` and `macaddr`.
pub(super) fn nic_properties(text: &str) -> crate::api::Result<PropertyString> {
    let mut nic = PropertyString::parse(text, Some("model"))?;
    let is_mac = |value: &str| value.len() == 17 && value.matches(':').count() == 5;
    let shorthand = nic.iter().find(|(key, value)| *key != "macaddr" && is_mac(value));
    if let Some((model, mac)) = shorthand.map(|(key, value)| (key.to_owned(), value.to_owned())) {
        nic.remove(&model);
        nic.set("model", model)?;
        nic.set("macaddr", mac)?;
    }
    Ok(nic)
}

fn nic(options: &Params, index: usize) -> Option<Nic> {
    let card = nic_properties(options.get(&format!("net{index}"))?).unwrap_or_default();
    let addresses = properties(options, &format!("ipconfig{index}"), None);
    Some(Nic {
        index: Some(index),
        bridge: card.get("bridge").unwrap_or_default().to_owned(),
        model: card.get("model").and_then(NicModel::parse),
        mac: card.get("macaddr").map(str::to_ascii_uppercase),
        vlan: number(card.get("tag")),
        mtu: number(card.get("mtu")),
        firewall: Some(card.flag("firewall").unwrap_or(false)),
        ipv4: addresses.get("ip").and_then(|text| FromText::from_text(text).ok()),
        gateway: number(addresses.get("gw")),
        ipv6: addresses.get("ip6").and_then(|text| FromText::from_text(text).ok()),
        gateway6: number(addresses.get("gw6")),
    })
}

/// A disk, a CD drive or the cloud-init drive.
pub(crate) struct Drive {
    pub slot: String,
    properties: PropertyString,
}

pub(crate) fn drives(options: &Params) -> Vec<Drive> {
    let mut slots: Vec<&str> =
        options.iter().map(|(key, _)| key).filter(|key| Bus::of(key).is_some()).collect();
    slots.sort_by_key(|slot| (Bus::of(slot).map(|bus| bus as u8), slot.len(), *slot));
    slots.into_iter().map(|slot| Drive::read(options, slot)).collect()
}

impl Drive {
    /// Whatever is in `slot`, which may be nothing.
    pub(crate) fn read(options: &Params, slot: &str) -> Self {
        Self { slot: slot.to_owned(), properties: properties(options, slot, Some("file")) }
    }

    /// `None` for an empty drive, and for a device that is passed through.
    pub(crate) fn volume(&self) -> Option<VolumeId> {
        VolumeId::from_text(self.properties.get("file")?).ok()
    }

    pub(crate) fn datastore(&self) -> Option<String> {
        self.volume().map(|volume| volume.datastore().to_owned())
    }

    pub(crate) fn bytes(&self) -> Option<u64> {
        number(self.properties.get("size")).map(DiskSize::bytes)
    }

    pub(crate) fn is_cloud_init(&self) -> bool {
        let file = self.properties.get("file").unwrap_or_default();
        let name = file.rsplit([':', '/']).next().unwrap_or(file);
        let stem = name.split('.').next().unwrap_or(name);
        let is_ours =
            stem == "cloudinit" || stem.starts_with("vm-") && stem.ends_with("-cloudinit");
        is_ours && !file.contains(":iso/")
    }

    /// Whether it holds an ISO of custom cloud-init data.
    pub(crate) fn is_seed(&self) -> bool {
        self.properties.get("file").is_some_and(seed::is_seed)
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.is_cdrom() && self.properties.get("file") == Some("none")
    }

    pub(crate) fn is_cdrom(&self) -> bool {
        self.properties.get("media") == Some("cdrom") && !self.is_cloud_init()
    }

    pub(crate) fn is_disk(&self) -> bool {
        !self.is_cdrom() && !self.is_cloud_init()
    }

    fn as_disk(&self) -> Disk {
        let flag = |key, default| Some(self.properties.flag(key).unwrap_or(default));
        Disk {
            slot: self.slot.clone(),
            datastore: self.datastore(),
            size: self.bytes().map(|bytes| GiB(bytes >> 30)),
            import_from: None,
            format: None,
            cache: self.properties.get("cache").and_then(DiskCache::parse),
            discard: Some(self.properties.get("discard") == Some("on")),
            ssd: flag("ssd", false),
            iothread: flag("iothread", false),
            backup: flag("backup", true),
            volume_id: self.volume(),
        }
    }

    fn as_cdrom(&self) -> Cdrom {
        Cdrom { slot: self.slot.clone(), iso: self.volume() }
    }
}
