//! The attributes of each kind of query record, besides `href`, `id` and `name`.

use crate::server::timestamp;
use crate::vcd::model::access::USER;
use crate::vcd::model::catalog::{Named, StorageProfile, VappTemplate};
use crate::vcd::model::table::{Entity, entity};
use crate::vcd::view::View;
use crate::vcd::wire::urn;
use crate::vcd::{EdgeGateway, IndependentDisk, Network, Nic, Task, Vapp, Vm};

pub enum Cell {
    Text(String),
    /// A URN, which the format `records` shows as an href.
    Object(String),
    /// The vendor's SDK filters by it, and the schema has no such attribute.
    Unshown(String),
    Empty,
}

type Column<T> = (&'static str, fn(View, &T) -> Cell);

pub struct Kind<T: 'static> {
    pub element: &'static str,
    pub id: fn(&T) -> &str,
    pub columns: &'static [Column<T>],
}

const fn kind<T: Entity>(element: &'static str, columns: &'static [Column<T>]) -> Kind<T> {
    Kind { element, id: T::id, columns }
}

fn text(value: impl ToString) -> Cell {
    Cell::Text(value.to_string())
}

fn maybe(value: Option<impl ToString>) -> Cell {
    value.map_or(Cell::Empty, text)
}

fn object(id: &str) -> Cell {
    Cell::Object(id.to_owned())
}

fn name_of(view: View, id: &str) -> Cell {
    maybe(view.state.name_of(id))
}

fn is_busy(view: View, id: &str) -> Cell {
    text(view.state.locks.is_held(id))
}

fn primary_nic(vm: &Vm) -> Option<&Nic> {
    vm.nics.iter().find(|nic| nic.index == vm.primary_nic)
}

pub const VM: Kind<Vm> = kind(
    "VMRecord",
    &[
        ("container", |_, vm| object(&vm.vapp)),
        ("containerName", |view, vm| name_of(view, &vm.vapp)),
        ("vdc", |view, vm| object(view.vdc_of(vm))),
        ("vdcName", |view, vm| name_of(view, view.vdc_of(vm))),
        ("catalogName", |view, vm| {
            view.state
                .templates
                .lookup(&vm.vapp)
                .map_or(Cell::Empty, |it| name_of(view, &it.catalog))
        }),
        ("description", |_, vm| text(&vm.description)),
        ("ownerName", |_, _| text(USER)),
        ("isVAppTemplate", |_, vm| text(urn::kind(&vm.vapp) == "vapptemplate")),
        ("isAutoNature", |view, vm| {
            text(view.state.vapps.lookup(&vm.vapp).is_some_and(|it| it.hidden))
        }),
        ("isDeleted", |_, _| text(false)),
        ("isExpired", |_, _| text(false)),
        ("isBusy", |view, vm| is_busy(view, &vm.id)),
        ("isDeployed", |_, vm| text(vm.deployed)),
        ("status", |view, vm| text(view.state.vm_status(vm).1)),
        ("gcStatus", |view, vm| text(view.state.customization_status(vm))),
        ("guestOs", |_, vm| text(&vm.os_type)),
        ("numberOfCpus", |_, vm| text(vm.cpus)),
        ("memoryMB", |_, vm| text(vm.memory_mb)),
        ("hardwareVersion", |_, vm| maybe(vm.hardware_number())),
        ("networkName", |_, vm| maybe(primary_nic(vm).map(|nic| &nic.network))),
        ("ipAddress", |view, vm| {
            maybe(primary_nic(vm).and_then(|it| view.state.reported_ip(vm, it)))
        }),
        ("storageProfileName", |_, vm| text(&vm.storage_profile)),
        ("totalStorageAllocatedMb", |_, vm| {
            text(vm.disks.iter().map(|it| it.size_mb).sum::<u64>())
        }),
        ("vmSizingPolicyId", |view, vm| {
            maybe(view.state.policies.find(&vm.sizing_policy).map(|policy| urn::uuid(&policy.id)))
        }),
        ("isComputePolicyCompliant", |view, vm| text(view.state.is_compliant(vm))),
        ("dateCreated", |_, vm| text(timestamp(vm.created))),
    ],
);

pub const VAPP: Kind<Vapp> = kind(
    "VAppRecord",
    &[
        ("vdc", |_, vapp| object(&vapp.vdc)),
        ("vdcName", |view, vapp| name_of(view, &vapp.vdc)),
        ("description", |_, vapp| text(&vapp.description)),
        ("ownerName", |_, _| text(USER)),
        ("status", |view, vapp| text(view.state.vapp_status(vapp).1)),
        ("isAutoNature", |_, vapp| text(vapp.hidden)),
        ("isBusy", |view, vapp| is_busy(view, &vapp.id)),
        ("isDeployed", |_, vapp| text(vapp.deployed)),
        ("isEnabled", |_, _| text(true)),
        ("isExpired", |_, _| text(false)),
        ("numberOfVMs", |_, vapp| text(vapp.vms.len())),
        ("creationDate", |_, vapp| text(timestamp(vapp.created))),
    ],
);

pub struct VappNetworkRow {
    id: String,
    name: String,
    vapp: String,
    is_linked: bool,
}

entity!(VappNetworkRow, "vApp network");

impl VappNetworkRow {
    pub fn all_of(vapp: &Vapp) -> impl Iterator<Item = Self> {
        vapp.networks.iter().map(|network| Self {
            id: network.id.clone(),
            name: network.name.clone(),
            vapp: vapp.id.clone(),
            is_linked: network.parent.is_some() && network.subnet.is_none(),
        })
    }
}

pub const VAPP_NETWORK: Kind<VappNetworkRow> = kind(
    "VAppNetworkRecord",
    &[
        ("vApp", |_, network| object(&network.vapp)),
        ("vAppName", |view, network| name_of(view, &network.vapp)),
        ("isLinked", |_, network| Cell::Unshown(network.is_linked.to_string())),
    ],
);

pub const TEMPLATE: Kind<VappTemplate> = kind(
    "VAppTemplateRecord",
    &[
        ("catalog", |_, template| object(&template.catalog)),
        ("catalogName", |view, template| name_of(view, &template.catalog)),
        ("catalogItem", |_, template| object(&template.item)),
        ("org", |view, _| object(&view.state.org.id)),
        ("vdc", |view, _| object(&view.state.home_vdc().id)),
        ("vdcName", |view, _| text(&view.state.home_vdc().name)),
        ("description", |_, _| text("")),
        ("ownerName", |_, _| text(USER)),
        ("status", |_, _| text("RESOLVED")),
        ("isExpired", |_, _| text(false)),
        ("isInCatalog", |_, _| text(true)),
        ("numberOfVMs", |_, template| text(template.vms.len())),
        ("creationDate", |view, _| text(timestamp(view.state.started))),
    ],
);

pub const CATALOG_ITEM: Kind<VappTemplate> = Kind {
    element: "CatalogItemRecord",
    id: |template| &template.item,
    columns: &[
        ("entity", |_, template| object(&template.id)),
        ("entityName", |_, template| text(&template.name)),
        ("entityType", |_, _| text("vapptemplate")),
        ("catalog", |_, template| object(&template.catalog)),
        ("catalogName", |view, template| name_of(view, &template.catalog)),
        ("vdc", |view, _| object(&view.state.home_vdc().id)),
        ("status", |_, _| text("RESOLVED")),
    ],
};

pub const CATALOG: Kind<Named> = kind(
    "CatalogRecord",
    &[
        ("orgName", |view, _| text(&view.state.org.name)),
        ("description", |_, _| text("")),
        ("ownerName", |_, _| text(USER)),
        ("isPublished", |_, _| text(false)),
        ("isShared", |_, _| text(false)),
        ("isLocal", |_, _| text(true)),
        ("numberOfVAppTemplates", |view, catalog| {
            text(view.state.templates.iter().filter(|it| it.catalog == catalog.id).count())
        }),
        ("numberOfMedia", |_, _| text(0)),
        ("version", |_, _| text(1)),
        ("creationDate", |view, _| text(timestamp(view.state.started))),
    ],
);

/// There are never any.
pub const MEDIA: Kind<Named> =
    kind("MediaRecord", &[("catalog", |_, _| Cell::Empty), ("catalogName", |_, _| Cell::Empty)]);

pub const ORG: Kind<Named> = kind(
    "OrgRecord",
    &[("displayName", |_, org| text(&org.name)), ("isEnabled", |_, _| text(true))],
);

pub const VDC: Kind<Named> = kind(
    "OrgVdcRecord",
    &[
        ("org", |view, _| object(&view.state.org.id)),
        ("orgName", |view, _| text(&view.state.org.name)),
        ("description", |_, _| text("")),
        ("status", |_, _| text("READY")),
        ("isEnabled", |_, _| text(true)),
        ("isThinProvisioned", |_, _| text(true)),
        ("isFastProvisioned", |_, _| text(false)),
    ],
);

pub const NETWORK: Kind<Network> = kind(
    "OrgVdcNetworkRecord",
    &[
        ("vdc", |_, network| object(&network.vdc)),
        ("vdcName", |view, network| name_of(view, &network.vdc)),
        ("defaultGateway", |_, network| text(network.subnet.gateway)),
        ("netmask", |_, network| text(network.subnet.net().netmask())),
        ("subnetPrefixLength", |_, network| text(network.subnet.prefix_length)),
        ("dns1", |_, network| maybe(network.subnet.dns[0])),
        ("dns2", |_, network| maybe(network.subnet.dns[1])),
        ("dnsSuffix", |_, network| text(&network.subnet.dns_suffix)),
        ("linkType", |_, network| text(if network.edge_gateway.is_some() { 1 } else { 2 })),
        ("connectedTo", |view, network| {
            name_of(view, network.edge_gateway.as_deref().unwrap_or(""))
        }),
        ("isBusy", |view, network| is_busy(view, &network.id)),
        ("isShared", |_, _| text(false)),
        ("usedIpCount", |view, network| text(view.state.used_addresses(&network.id))),
        ("totalIpCount", |_, network| text(network.subnet.pool_size())),
    ],
);

pub const PROFILE: Kind<StorageProfile> = kind(
    "OrgVdcStorageProfileRecord",
    &[
        ("vdc", |_, profile| object(&profile.vdc)),
        ("vdcName", |view, profile| name_of(view, &profile.vdc)),
        ("isEnabled", |_, _| text(true)),
        ("isDefaultStorageProfile", |view, it| {
            text(it.name == view.state.default_storage_profile())
        }),
        ("storageLimitMB", |_, _| text(0)),
        ("storageUsedMB", |_, _| text(0)),
    ],
);

pub const DISK: Kind<IndependentDisk> = kind(
    "DiskRecord",
    &[
        ("vdc", |_, disk| object(&disk.vdc)),
        ("vdcName", |view, disk| name_of(view, &disk.vdc)),
        ("description", |_, disk| text(&disk.description)),
        ("ownerName", |_, _| text(USER)),
        ("status", |_, disk| text(disk.stage.status().1)),
        ("sizeMb", |_, disk| text(disk.size_mb)),
        ("busType", |_, disk| text(&disk.bus_type)),
        ("busSubType", |_, disk| text(&disk.bus_sub_type)),
        ("storageProfileName", |_, disk| text(&disk.storage_profile)),
        ("sharingType", |_, disk| text(&disk.sharing_type)),
        ("isShareable", |_, disk| text(disk.is_shareable())),
        ("isAttached", |view, disk| text(view.state.check_detached(&disk.id).is_err())),
        ("attachedVmCount", |view, disk| text(view.state.vms_with_disk(&disk.id).count())),
    ],
);

pub const EDGE: Kind<EdgeGateway> = kind(
    "EdgeGatewayRecord",
    &[
        ("vdc", |_, edge| object(&edge.vdc)),
        ("orgVdcName", |view, edge| name_of(view, &edge.vdc)),
        ("edgeGatewayType", |_, _| text("NSXT_BACKED")),
        ("gatewayStatus", |_, _| text("READY")),
        ("isBusy", |view, edge| is_busy(view, &edge.id)),
    ],
);

pub const TASK: Kind<Task> = kind(
    "TaskRecord",
    &[
        ("object", |_, task| object(&task.owner)),
        ("objectName", |_, task| text(&task.owner_name)),
        ("objectType", |_, task| text(urn::kind(&task.owner))),
        ("ownerName", |_, _| text(USER)),
        ("status", |view, task| text(view.task_status(task))),
        ("startDate", |_, task| text(timestamp(task.started))),
        ("endDate", |_, task| maybe(task.ended.map(timestamp))),
    ],
);
