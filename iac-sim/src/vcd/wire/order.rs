//! Which children the elements of a request may have, and in what order.

use super::error::{Result, require};
use super::namespace::{OVF, VCLOUD};
use super::read::Node;

const ENTITY: &str = "Link* Description Tasks Files";
const COMPOSE: &str =
    "Description VAppParent InstantiationParams SourcedItem* CreateItem* AllEULAsAccepted";

/// `*` repeats, `Section*` is any section, and `A|B` may come either way round.
fn children_of(parent: &str, element: &str) -> Option<[&'static str; 2]> {
    Some(match (parent, element) {
        (_, "ComposeVAppParams") => [COMPOSE, ""],
        (_, "RecomposeVAppParams") => [COMPOSE, "DeleteItem* ReconfigureItem*"],
        (_, "SourcedItem") => [
            "Source VmGeneralParams VAppScopedLocalId InstantiationParams NetworkAssignment*",
            "StorageProfile VdcComputePolicy ComputePolicy LocalityParams VmCapabilities",
        ],
        (_, "InstantiateVmTemplateParams") => {
            ["Description SourcedVmTemplateItem AllEULAsAccepted ComputePolicy", ""]
        }
        (_, "SourcedVmTemplateItem") => [
            "Source VmGeneralParams VmTemplateInstantiationParams",
            "StorageProfile LocalityParams VmCapabilities",
        ],
        (_, "CreateVmParams") => ["Description CreateVm Media", ""],
        (_, "VmGeneralParams") => ["Name Description NeedsCustomization RegenerateBiosUuid", ""],
        (_, "InstantiationParams" | "VmTemplateInstantiationParams") => ["Section*", ""],
        (_, "Vm" | "CreateVm" | "CreateItem" | "ReconfigureItem") => [
            ENTITY,
            "VAppParent Section* DateCreated VAppScopedLocalId VmCapabilities StorageProfile \
             VdcComputePolicy ComputePolicy ComputePolicyCompliance IsComputePolicyCompliant \
             BootOptions Media",
        ],
        (_, "VApp") => {
            [ENTITY, "VAppParent Section* DateCreated Owner autoNature InMaintenanceMode Children"]
        }
        (_, "VmSpecSection") => [
            "OsType Firmware NumCpus NumCoresPerSocket CpuResourceMhz MemoryResourceMb",
            "MediaSection DiskSection HardwareVersion VmToolsVersion ToolsGuestOsId \
             VirtualCpuType TimeSyncWithHost",
        ],
        (_, "CpuResourceMhz" | "MemoryResourceMb") => {
            ["Configured Reservation Limit SharesLevel Shares", ""]
        }
        (_, "DiskSection") => ["DiskSettings*", ""],
        // The vendor's Go SDK swaps the quantity and its unit, and real servers take that.
        (_, "DiskSettings") => [
            "DiskId SizeMb UnitNumber BusNumber AdapterType ThinProvisioned Disk StorageProfile",
            "overrideVmDefault IopsAllocation VirtualQuantityUnit|VirtualQuantity resizable \
             encrypted shareable sharingType",
        ],
        (_, "ComputePolicy") => [
            "Link* VmPlacementPolicy VmPlacementPolicyFinal VmSizingPolicy VmSizingPolicyFinal",
            "",
        ],
        (_, "VmCapabilities") => ["Link* MemoryHotAddEnabled CpuHotAddEnabled", ""],
        (_, "BootOptions") => [
            "Link* BootDelay EnterBIOSSetup BootRetryEnabled BootRetryDelay",
            "EfiSecureBootEnabled NetworkBootProtocol",
        ],
        (_, "GuestCustomizationSection") => [
            "Enabled ChangeSid VirtualMachineId JoinDomainEnabled UseOrgSettings DomainName \
             DomainUserName DomainUserPassword MachineObjectOU",
            "AdminPasswordEnabled AdminPasswordAuto AdminPassword AdminAutoLogonEnabled \
             AdminAutoLogonCount ResetPasswordRequired CustomizationScript ComputerName Link*",
        ],
        (_, "NetworkConnectionSection") => {
            ["PrimaryNetworkConnectionIndex NetworkConnection* Link*", ""]
        }
        (_, "NetworkConnection") => [
            "NetworkConnectionIndex IpAddress IpType SecondaryIpAddress SecondaryIpType",
            "ExternalIpAddress IsConnected MACAddress IpAddressAllocationMode \
             SecondaryIpAddressAllocationMode NetworkAdapterType",
        ],
        (_, "NetworkConfigSection") => ["Link* NetworkConfig*", ""],
        (_, "NetworkConfig") => ["Link* Description Configuration IsDeployed", ""],
        (_, "Configuration") => [
            "BackwardCompatibilityMode IpScopes ParentNetwork FenceMode",
            "RetainNetInfoAcrossDeployments Features SyslogServerSettings RouterInfo SubInterface \
             DistributedInterface ServiceInterface GuestVlanAllowed Connected DualStackNetwork",
        ],
        (_, "IpScope") => [
            "IsInherited Gateway Netmask SubnetPrefixLength Dns1 Dns2 DnsSuffix IsEnabled",
            "IpRanges AllocatedIpAddresses SubAllocations",
        ],
        (_, "LeaseSettingsSection") => [
            "Link* DeploymentLeaseInSeconds StorageLeaseInSeconds",
            "DeploymentLeaseExpiration StorageLeaseExpiration",
        ],
        (_, "UndeployVAppParams") => ["UndeployPowerAction", ""],
        (_, "DiskCreateParams") => ["Disk Locality", ""],
        ("" | "DiskCreateParams", "Disk") => [ENTITY, "StorageProfile Owner IopsAllocation"],
        (_, "DiskAttachOrDetachParams") => ["Disk BusNumber UnitNumber", ""],
        (_, "Metadata") => ["Link* MetadataEntry*", ""],
        (_, "MetadataEntry") => ["Link* Domain Key TypedValue", ""],
        (_, "MetadataValue") => ["Link* Domain TypedValue", ""],
        _ => return None,
    })
}

pub fn check(root: Node) -> Result<()> {
    check_below("", root)
}

fn check_below(parent: &str, node: Node) -> Result<()> {
    // Despite its name, `DiskSection` is a plain element.
    if is_section(node) && !["DiskSection", "MediaSection"].contains(&node.name()) {
        let starts_well = node.elements().next().is_some_and(|first| first.is("ovf:Info"));
        require!(
            starts_well,
            "Bad request: cvc-complex-type.2.4.a: '{}' must start with '{{{OVF}}}Info'.",
            node.name()
        );
    }
    if let Some(parts) = children_of(parent, node.name()) {
        let slots: Vec<_> = parts.iter().flat_map(|part| part.split_whitespace()).collect();
        let (mut position, mut previous) = (0, "");
        for child in node.elements().filter(|child| !is_foreign(*child)) {
            let found = slots.iter().skip(position).position(|slot| {
                let repeats = slot.ends_with('*');
                let mut names = slot.trim_end_matches('*').split('|');
                (repeats || child.name() != previous)
                    && names.any(|name| child.is(name) || (name == "Section" && is_section(child)))
            });
            require!(
                found.is_some(),
                "Bad request: cvc-complex-type.2.4.a: Invalid content was found starting with \
                 element '{}' in '{}'. One of '{{{}}}' is expected.",
                child.name(),
                node.name(),
                slots[position..].join(", ").replace('*', "")
            );
            position += found.unwrap_or_default();
            previous = child.name();
        }
    }
    node.elements().try_for_each(|child| check_below(node.name(), child))
}

fn is_section(node: Node) -> bool {
    node.name().ends_with("Section") && matches!(node.namespace(), Some(VCLOUD | OVF))
}

/// The schemas let through what is in other namespaces.
fn is_foreign(node: Node) -> bool {
    !is_section(node) && node.namespace().is_some_and(|namespace| namespace != VCLOUD)
}
