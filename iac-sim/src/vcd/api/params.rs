//! Reads what requests say about VMs and vApp networks.

use std::collections::{BTreeMap, BTreeSet};
use std::net::Ipv4Addr;

use super::Call;
use crate::vcd::model::change::{Change, PolicyChange};
use crate::vcd::model::compose::Blueprint;
use crate::vcd::model::customization::{FIELDS, FLAG};
use crate::vcd::model::vm::BOOT_OPTIONS;
use crate::vcd::wire::error::{ApiError, Result, require};
use crate::vcd::wire::read::Node;
use crate::vcd::wire::urn;
use crate::vcd::wire::version::Version;
use crate::vcd::{Allocation, Customization, Nic, Quirk, Subnet, VappNetwork, VmDisk};

impl Call<'_> {
    /// A `Vm`, or an item of that type. A missing `Description` clears the VM's.
    pub(super) fn read_vm(&self, vm: Node) -> Result<Change> {
        let mut change = Change {
            name: Some(vm.required_attr("name")?.to_owned()),
            description: Some(vm.text("Description").unwrap_or_default()),
            ..Change::default()
        };
        self.read_sections(vm, &mut change)?;
        vm.children("VmSpecSection").try_for_each(|spec| self.read_spec(spec, &mut change))?;
        read_settings(vm, &mut change)?;
        if self.state.has(Quirk::CapabilitiesNeedOwnRequest) && !vm.name().starts_with("Create") {
            (change.cpu_hot_add, change.memory_hot_add) = (None, None);
        }
        for (name, default) in BOOT_OPTIONS {
            let Some(options) = vm.child("BootOptions") else { break };
            let value = match default {
                "false" => options.flag(name)?.map(|flag| flag.to_string()),
                "IPv4" => options.filled(name),
                _ => options.value::<u32>(name)?.map(|number| number.to_string()),
            };
            let is_old = BOOT_OPTIONS.iter().take(2).any(|(old, _)| *old == name);
            if let Some(value) = value {
                self.check_version(name, is_old)?;
                change.boot_options.insert(name.into(), value);
            }
        }
        Ok(change)
    }

    /// A `SourcedItem` or a `SourcedVmTemplateItem`.
    pub(super) fn read_sourced(&self, item: Node) -> Result<Blueprint> {
        let source = item.required("Source")?;
        let source_name = source.attr("name").filter(|name| !name.is_empty()).map(Into::into);
        let mut change = Change {
            name: item.filled("VmGeneralParams/Name").or(source_name),
            description: item.text("VmGeneralParams/Description"),
            needs_customization: item.flag("VmGeneralParams/NeedsCustomization")?,
            ..Change::default()
        };
        let sections = ["InstantiationParams", "VmTemplateInstantiationParams"];
        if let Some(sections) = sections.into_iter().find_map(|name| item.child(name)) {
            self.read_sections(sections, &mut change)?;
            if let Some(spec) = self.extra_section(sections, "VmSpecSection")? {
                self.read_spec(spec, &mut change)?;
            }
        }
        read_settings(item, &mut change)?;
        Ok(Blueprint { source: Some(source.target()?), change, power: None })
    }

    fn read_sections(&self, parent: Node, change: &mut Change) -> Result<()> {
        if let Some(hardware) = parent.child("ovf:VirtualHardwareSection") {
            hardware.children("ovf:Item").try_for_each(|item| read_item(item, change))?;
        }
        let os = parent.child("ovf:OperatingSystemSection");
        change.os_type = os.and_then(|os| os.attr("vmw:osType")).map(Into::into);
        change.nics = parent.child("NetworkConnectionSection").map(read_nics).transpose()?;
        let customization = parent.child("GuestCustomizationSection");
        change.customization = customization.map(read_customization).transpose()?;
        if self.extra_section(parent, "ovf:ProductSection")?.is_some() {
            change.properties = Some(read_properties(parent)?);
        }
        Ok(())
    }

    /// A section that the schema allows here and the documentation does not list.
    fn extra_section<'a>(&self, parent: Node<'a>, name: &str) -> Result<Option<Node<'a>>> {
        let section = parent.child(name);
        require!(
            section.is_none() || !self.state.has(Quirk::ExtraSectionsRefused),
            "Section {name} is not supported in {}.",
            parent.name()
        );
        Ok(section.filter(|_| self.state.has(Quirk::ExtraSectionsApplied)))
    }

    fn read_spec(&self, spec: Node, change: &mut Change) -> Result<()> {
        let hardware_version = spec.required("HardwareVersion")?.content();
        self.check_version("Firmware", spec.child("Firmware").is_none())?;
        if spec.attr_flag("Modified")? != Some(true)
            && !self.state.has(Quirk::UnmodifiedSpecApplied)
        {
            return Ok(());
        }
        if self.state.has(Quirk::PartialSpecRefused) {
            let whole = ["OsType", "NumCpus", "NumCoresPerSocket", "MemoryResourceMb"];
            whole.into_iter().try_for_each(|name| spec.required(name).map(drop))?;
        }
        change.hardware_version = Some(hardware_version);
        change.os_type = spec.filled("OsType").or(change.os_type.take());
        change.firmware = spec.filled("Firmware");
        change.cpus = spec.value("NumCpus")?.or(change.cpus);
        change.cores_per_socket = spec.value("NumCoresPerSocket")?.or(change.cores_per_socket);
        change.memory_mb = spec.value("MemoryResourceMb/Configured")?.or(change.memory_mb);
        if let Some(disks) = spec.child("DiskSection") {
            change.disks =
                Some(disks.children("DiskSettings").map(read_disk).collect::<Result<_>>()?);
        }
        Ok(())
    }

    fn check_version(&self, element: &str, is_old: bool) -> Result<()> {
        require!(
            is_old || self.version >= Version::V10_4_1,
            "Bad request: element '{element}' is not supported in API version {}.",
            self.version
        );
        Ok(())
    }
}

fn read_settings(parent: Node, change: &mut Change) -> Result<()> {
    parent.children("VmCapabilities").try_for_each(|it| read_capabilities(it, change))?;
    change.storage_profile = parent.reference("StorageProfile")?;
    change.policy = read_policy(parent)?;
    Ok(())
}

pub fn read_policy(parent: Node) -> Result<PolicyChange> {
    let Some(policy) = parent.child("ComputePolicy") else { return Ok(PolicyChange::Omitted) };
    if let Some(placement) = policy.reference("VmPlacementPolicy")? {
        return Err(ApiError::no_access(&placement));
    }
    Ok(PolicyChange::Set(policy.reference("VmSizingPolicy")?))
}

pub fn read_capabilities(capabilities: Node, change: &mut Change) -> Result<()> {
    change.memory_hot_add = Some(capabilities.flag("MemoryHotAddEnabled")?.unwrap_or(false));
    change.cpu_hot_add = Some(capabilities.flag("CpuHotAddEnabled")?.unwrap_or(false));
    Ok(())
}

/// Of the OVF items, only the CPUs and the memory are read.
pub fn read_item(item: Node, change: &mut Change) -> Result<()> {
    match item.required_value("rasd:ResourceType")? {
        3_u32 => {
            change.cpus = item.value("rasd:VirtualQuantity")?;
            change.cores_per_socket = item.value("vmw:CoresPerSocket")?;
        }
        4 => change.memory_mb = item.value("rasd:VirtualQuantity")?,
        _ => {}
    }
    Ok(())
}

fn read_disk(disk: Node) -> Result<VmDisk> {
    let overrides = disk.flag("overrideVmDefault")?.unwrap_or(false);
    let (bus, unit) = (disk.required_value("BusNumber")?, disk.required_value("UnitNumber")?);
    disk.required("ThinProvisioned")?;
    Ok(VmDisk {
        id: disk.value("DiskId")?.unwrap_or(0),
        adapter: disk.required_value("AdapterType")?,
        thin: disk.flag("ThinProvisioned")?.unwrap_or(true),
        storage_profile: disk.reference("StorageProfile")?.filter(|_| overrides),
        independent: disk.reference("Disk")?,
        ..VmDisk::paravirtual(bus, unit, disk.required_value("SizeMb")?)
    })
}

pub fn read_nics(section: Node) -> Result<(Vec<Nic>, u32)> {
    let read = |nic: Node| {
        let mode = nic.text("IpAddressAllocationMode").unwrap_or_default();
        let allocation =
            Allocation::ALL.into_iter().find(|it| it.word() == mode).ok_or_else(|| {
                ApiError::bad(format!(
                    "Invalid network parameter: Unknown IP Addressing Mode \"{mode}\"."
                ))
            })?;
        nic.required("IsConnected")?;
        Ok(Nic {
            index: nic.required_value("NetworkConnectionIndex")?,
            network: nic.required_attr("network")?.to_owned(),
            allocation,
            ip: if allocation == Allocation::Manual { nic.value("IpAddress")? } else { None },
            connected: nic.flag("IsConnected")?.unwrap_or(false),
            mac: nic.text("MACAddress").unwrap_or_default(),
            adapter: nic.text("NetworkAdapterType").unwrap_or_default(),
        })
    };
    let nics = section.children("NetworkConnection").map(read).collect::<Result<Vec<_>>>()?;
    let lowest = nics.iter().map(|nic| nic.index).min();
    Ok((nics, section.value("PrimaryNetworkConnectionIndex")?.or(lowest).unwrap_or(0)))
}

pub fn read_customization(section: Node) -> Result<Customization> {
    let mut settings = BTreeMap::new();
    for (name, default) in FIELDS.into_iter().filter(|(name, _)| *name != "VirtualMachineId") {
        let value = match default {
            FLAG => section.flag(name)?.filter(|is_set| *is_set).map(|flag| flag.to_string()),
            Some(_) => section.value::<u8>(name)?.filter(|it| *it > 0).map(|it| it.to_string()),
            None => section.filled(name),
        };
        settings.extend(value.map(|value| (name.to_owned(), value)));
    }
    Ok(Customization {
        enabled: section.flag("Enabled")?.unwrap_or(false),
        computer_name: section.text("ComputerName").unwrap_or_default(),
        script: section.filled("CustomizationScript"),
        settings,
    })
}

/// The values in the `ProductSection`s of `parent`, and the keys that only have a default.
pub fn read_properties(parent: Node) -> Result<(BTreeMap<String, String>, BTreeSet<String>)> {
    let (mut values, mut defaults) = (BTreeMap::new(), BTreeSet::new());
    for property in parent.children("ovf:ProductSection").flat_map(|it| it.children("ovf:Property"))
    {
        let key = property.required_attr("ovf:key")?;
        property.required_attr("ovf:type")?;
        let holder = property.child("ovf:Value").unwrap_or_else(|| {
            defaults.insert(key.to_owned());
            property
        });
        let value = holder.attr("ovf:value").unwrap_or_default();
        require!(
            values.insert(key.into(), value.into()).is_none(),
            "Property {key} is given twice."
        );
    }
    Ok((values, defaults))
}

pub fn read_networks(section: Node) -> Result<Vec<VappNetwork>> {
    let read = |network: Node| {
        let configuration = network.required("Configuration")?;
        let fence_mode = configuration.required("FenceMode")?.content();
        let scope = configuration.child("IpScopes/IpScope").filter(|_| fence_mode != "bridged");
        Ok(VappNetwork {
            id: urn::new("network"),
            name: network.required_attr("networkName")?.to_owned(),
            description: network.text("Description").unwrap_or_default(),
            parent: configuration.reference("ParentNetwork")?,
            retains_addresses: configuration.flag("RetainNetInfoAcrossDeployments")? == Some(true),
            subnet: scope.map(read_own_subnet).transpose()?.flatten(),
            fence_mode,
        })
    };
    section.children("NetworkConfig").map(read).collect()
}

fn read_own_subnet(scope: Node) -> Result<Option<Subnet>> {
    if scope.flag("IsInherited")? == Some(true) {
        return Ok(None);
    }
    let prefix_length = match scope.value::<Ipv4Addr>("Netmask")? {
        Some(mask) => ipnet::ipv4_mask_to_prefix(mask)
            .map_err(|_| ApiError::bad(format!("{mask} is not a valid netmask.")))?,
        None => scope.required_value("SubnetPrefixLength")?,
    };
    let ranges = scope.children("IpRanges").flat_map(|ranges| ranges.children("IpRange"));
    let range =
        |it: Node| Ok(it.required_value("StartAddress")?..=it.required_value("EndAddress")?);
    Ok(Some(Subnet {
        gateway: scope.required_value("Gateway")?,
        prefix_length,
        dns: [scope.value("Dns1")?, scope.value("Dns2")?],
        dns_suffix: scope.text("DnsSuffix").unwrap_or_default(),
        pool: ranges.map(range).collect::<Result<_>>()?,
    }))
}
