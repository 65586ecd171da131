//! The privileges that it takes to create, read, change and delete each object.
//!
//! They are the `permissions` of the API's schema. Those of guests are checked inside the calls,
//! by `check_vm_modify_config_perm` and `check_ct_modify_config_perm`.

use std::collections::HashMap;
use std::fmt::Display;

use iac_core::Planned::{self, Known, Unknown, Unset};
use iac_core::backend::{Inspection, Resource};

use crate::resources::*;

/// The zone of every bridge that is no VNet.
const LOCAL_ZONE: &str = "localnetwork";
const SYSTEM: &[&str] = &["Sys.Audit", "Sys.Modify"];
const GUEST: &[&str] = &[
    "VM.Allocate",
    "VM.Audit",
    "VM.PowerMgmt",
    "VM.Config.Options",
    "VM.Config.CPU",
    "VM.Config.Memory",
];

pub(super) struct Need {
    pub type_name: &'static str,
    /// Privileges with their paths, of which one is enough.
    pub any_of: Vec<(&'static str, String)>,
}

/// `zones` has the zone of each VNet that exists.
pub(super) fn of(stack: &Inspection<'_>, mut zones: HashMap<String, String>) -> Vec<Need> {
    let vnets = stack.objects::<SdnVnet>();
    zones.extend(
        vnets.iter().filter_map(|it| it.name.known().cloned().zip(it.zone.known().cloned())),
    );
    let mut needs = Needs { stack, zones, type_name: "", found: Vec::new() };
    needs.each::<Vm>(Needs::vm);
    needs.each::<Container>(Needs::container);
    needs.files();
    needs.networks();
    needs.firewalls();
    needs.cluster();
    needs.access();
    needs.found
}

/// The path of `name`, or that of all its kind while it is unknown.
fn below(parent: &str, name: &Planned<impl Display>) -> String {
    name.known().map_or_else(|| parent.to_owned(), |name| format!("{parent}/{name}"))
}

/// A guest has the privileges of its pool as well.
fn guest_paths(vm_id: &Planned<u32>, pool: &Planned<String>) -> Vec<String> {
    let pool = (!pool.is_unset()).then(|| below("/pool", pool));
    [below("/vms", vm_id)].into_iter().chain(pool).collect()
}

struct Needs<'a> {
    stack: &'a Inspection<'a>,
    zones: HashMap<String, String>,
    /// Whose needs are being added.
    type_name: &'static str,
    found: Vec<Need>,
}

impl Needs<'_> {
    fn each<R: Resource>(&mut self, add: impl Fn(&mut Self, &R::Planned)) {
        self.type_name = R::TYPE_NAME;
        self.stack.objects::<R>().iter().for_each(|object| add(self, object));
    }

    fn any_of(&mut self, any_of: impl IntoIterator<Item = (&'static str, String)>) {
        self.found.push(Need { type_name: self.type_name, any_of: Vec::from_iter(any_of) });
    }

    fn on(&mut self, path: &str, privileges: &[&'static str]) {
        self.on_any(&[path.to_owned()], privileges);
    }

    fn on_any(&mut self, paths: &[String], privileges: &[&'static str]) {
        for privilege in privileges {
            self.any_of(paths.iter().map(|path| (*privilege, path.clone())));
        }
    }

    /// A name that is unknown may well be one that the login has the privilege for.
    fn on_named(
        &mut self,
        parent: &str,
        name: &Planned<impl Display>,
        privileges: &[&'static str],
    ) {
        if name.known().is_some() {
            self.on(&below(parent, name), privileges);
        }
    }

    fn space(&mut self, datastore: &Planned<String>) {
        self.on_named("/storage", datastore, &["Datastore.AllocateSpace"]);
    }

    /// Without one of these, a datastore is in no listing.
    fn sight_of(&mut self, datastore: &Planned<String>) {
        if datastore.known().is_some() {
            let path = below("/storage", datastore);
            self.any_of(
                ["Datastore.Audit", "Datastore.AllocateSpace"].map(|it| (it, path.clone())),
            );
        }
    }

    fn file(&mut self, datastore: &Planned<String>) {
        // It takes the second to delete a file.
        self.on_named("/storage", datastore, &["Datastore.AllocateTemplate", "Datastore.Allocate"]);
        self.sight_of(datastore);
    }

    fn bridge(&mut self, bridge: &Planned<String>, vlan: Planned<u16>) {
        let Known(bridge) = bridge else { return };
        let zone = self.zones.get(bridge).map_or(LOCAL_ZONE, String::as_str);
        let whole = format!("/sdn/zones/{zone}/{bridge}");
        let tagged = vlan.known().map(|vlan| format!("{whole}/{vlan}"));
        self.on_any(&Vec::from_iter([whole].into_iter().chain(tagged)), &["SDN.Use"]);
    }

    /// Without one of these, a bridge is in no listing.
    fn sight_of_bridge(&mut self, bridge: &Planned<String>) {
        let Known(bridge) = bridge else { return };
        let path = format!("/sdn/zones/{LOCAL_ZONE}/{bridge}");
        self.any_of(["SDN.Audit", "SDN.Use"].map(|it| (it, path.clone())));
    }

    fn start_order(&mut self, settings: [Planned<u32>; 3]) {
        if settings.iter().any(|it| it.known().is_some()) {
            self.on("/", &["Sys.Modify"]);
        }
    }

    fn vm(&mut self, vm: &VmPlan) {
        let paths = guest_paths(&vm.vm_id, &vm.pool);
        self.on_any(&paths, GUEST);
        let by_part = [
            (true, "VM.Config.HWType"),
            (!vm.disks.is_empty() || vm.efi_disk.is_some() || vm.tpm.is_some(), "VM.Config.Disk"),
            (!vm.nics.is_empty(), "VM.Config.Network"),
            (!vm.cdroms.is_empty() || vm.uses_cloud_init(), "VM.Config.CDROM"),
            (vm.uses_cloud_init(), "VM.Config.Cloudinit"),
            (vm.agent == Known(true), "VM.GuestAgent.Audit"),
        ];
        for (_, privilege) in by_part.into_iter().filter(|(has_part, _)| *has_part) {
            self.on_any(&paths, &[privilege]);
        }
        self.on_named("/vms", &vm.clone_of, &["VM.Clone"]);
        self.start_order([vm.start_order, vm.start_delay, vm.stop_delay]);
        (vm.disks.iter().map(|it| &it.datastore))
            .chain(vm.efi_disk.iter().map(|it| &it.datastore))
            .chain(vm.tpm.iter().map(|it| &it.datastore))
            .chain([&vm.cloud_init_datastore])
            .for_each(|datastore| self.space(datastore));
        vm.cloud_init.iter().for_each(|it| self.file(&it.iso_datastore));
        vm.nics.iter().for_each(|nic| self.bridge(&nic.bridge, nic.vlan));
        for device in &vm.pci_devices {
            self.on_named("/mapping/pci", &device.mapping, &["Mapping.Use"]);
        }
        for device in &vm.usb_devices {
            self.on_named("/mapping/usb", &device.mapping, &["Mapping.Use"]);
        }
    }

    fn container(&mut self, it: &ContainerPlan) {
        let paths = guest_paths(&it.vm_id, &it.pool);
        self.on_any(&paths, GUEST);
        // The host name counts as a network setting.
        self.on_any(&paths, &["VM.Config.Disk", "VM.Config.Network"]);
        self.on_named("/vms", &it.clone_of, &["VM.Clone"]);
        self.start_order([it.start_order, it.start_delay, it.stop_delay]);
        if it.unprivileged == Known(false) {
            self.on("/", &["Sys.Modify"]);
        }
        self.space(&it.datastore);
        it.mount_points.iter().for_each(|mount| self.space(&mount.datastore));
        it.nics.iter().for_each(|nic| self.bridge(&nic.bridge, nic.vlan));
    }

    fn files(&mut self) {
        self.each::<UploadFile>(|needs, it| needs.file(&it.datastore));
        self.each::<DownloadFile>(|needs, it| {
            needs.file(&it.datastore);
            let node = below("/nodes", &it.node);
            needs.any_of([("Sys.AccessNetwork", node), ("Sys.Modify", "/".to_owned())]);
        });
    }

    fn networks(&mut self) {
        self.each::<LinuxBridge>(|needs, it| {
            needs.on_named("/nodes", &it.node, &["Sys.Modify"]);
            needs.sight_of_bridge(&it.name);
        });
        self.each::<LinuxBond>(|needs, it| needs.on_named("/nodes", &it.node, &["Sys.Modify"]));
        self.each::<LinuxVlan>(|needs, it| needs.on_named("/nodes", &it.node, &["Sys.Modify"]));
        self.zone::<SdnZoneSimple>();
        self.zone::<SdnZoneVlan>();
        self.zone::<SdnZoneQinq>();
        self.each::<SdnZoneVlan>(|needs, it| needs.sight_of_bridge(&it.bridge));
        self.each::<SdnZoneQinq>(|needs, it| needs.sight_of_bridge(&it.bridge));
        self.zone::<SdnZoneVxlan>();
        self.zone::<SdnZoneEvpn>();
        self.each::<SdnVnet>(|needs, it| needs.sdn(&below("/sdn/zones", &it.zone)));
        self.each::<SdnSubnet>(|needs, it| {
            let zone = it.vnet.known().and_then(|vnet| needs.zones.get(vnet));
            let path = zone.map(|zone| below(&format!("/sdn/zones/{zone}"), &it.vnet));
            needs.sdn(path.as_deref().unwrap_or("/sdn"));
        });
    }

    fn zone<R: Resource>(&mut self) {
        self.each::<R>(|needs, _| needs.sdn("/sdn/zones"));
    }

    /// Every edit also takes the lock, and is committed.
    fn sdn(&mut self, path: &str) {
        self.on(path, &["SDN.Allocate"]);
        self.on("/sdn", &["SDN.Allocate"]);
    }

    fn firewalls(&mut self) {
        self.each::<ClusterFirewall>(|needs, _| needs.firewall(&Unset, Unset));
        self.each::<SecurityGroup>(|needs, _| needs.firewall(&Unset, Unset));
        self.each::<NodeFirewall>(|needs, it| needs.firewall(&it.node, Unset));
        self.each::<FirewallRules>(|needs, it| needs.firewall(&it.node, it.vm_id));
        self.each::<FirewallOptions>(|needs, it| needs.firewall(&Unset, it.vm_id));
        self.each::<FirewallAlias>(|needs, it| needs.firewall(&Unset, it.vm_id));
        self.each::<FirewallIpSet>(|needs, it| needs.firewall(&Unset, it.vm_id));
    }

    fn firewall(&mut self, node: &Planned<String>, vm_id: Planned<u32>) {
        let of_guest = &["VM.Audit", "VM.Config.Network"];
        match (node, vm_id) {
            (_, Known(_) | Unknown) => {
                let vms = self.stack.objects::<Vm>().into_iter().map(|it| (it.vm_id, it.pool));
                let containers = self.stack.objects::<Container>().into_iter();
                let mut guests = vms.chain(containers.map(|it| (it.vm_id, it.pool)));
                let pool = guests.find(|(id, _)| *id == vm_id).map_or(Unset, |(_, pool)| pool);
                self.on_any(&guest_paths(&vm_id, &pool), of_guest);
            }
            (Unset, Unset) => self.on("/", SYSTEM),
            (node, Unset) => self.on_named("/nodes", node, SYSTEM),
        }
    }

    fn cluster(&mut self) {
        let (of_pool, of_ha) = (&["Pool.Allocate", "Pool.Audit"], &["Sys.Audit", "Sys.Console"]);
        self.each::<Pool>(|needs, it| needs.on(&below("/pool", &it.name), of_pool));
        self.each::<PoolMembership>(|needs, it| needs.on(&below("/pool", &it.pool), of_pool));
        self.each::<HaResource>(|needs, _| needs.on("/", of_ha));
        self.each::<HaRule>(|needs, _| needs.on("/", of_ha));
        self.each::<BackupJob>(|needs, it| {
            needs.on("/", SYSTEM);
            needs.on_named("/storage", &it.datastore, &["Datastore.Allocate"]);
            needs.sight_of(&it.datastore);
            needs.on_named("/pool", &it.pool, &["VM.Backup"]);
        });
    }

    fn access(&mut self) {
        self.each::<Group>(|needs, _| needs.on("/access/groups", &["Group.Allocate"]));
        self.each::<Role>(|needs, _| needs.on("/access", &["Sys.Modify"]));
        self.each::<User>(|needs, it| {
            if let Some((_, realm)) = it.id.known().and_then(|id| id.rsplit_once('@')) {
                needs.on(&format!("/access/realm/{realm}"), &["Realm.AllocateUser"]);
            }
            let groups = it.groups.known().into_iter().flatten();
            let paths: Vec<_> = groups.map(|group| format!("/access/groups/{group}")).collect();
            if paths.is_empty() {
                needs.on("/access/groups", &["User.Modify"]);
            }
            paths.iter().for_each(|path| needs.on(path, &["User.Modify"]));
        });
        self.each::<Acl>(|needs, it| {
            let Known(path) = &it.path else { return };
            let substitute = match path.split('/').collect::<Vec<_>>()[..] {
                [_, "vms", _] => Some("VM.Allocate"),
                [_, "storage", _] => Some("Datastore.Allocate"),
                [_, "pool", _, ..] => Some("Pool.Allocate"),
                _ => None,
            };
            let any_of = ["Permissions.Modify"].into_iter().chain(substitute);
            needs.any_of(any_of.map(|privilege| (privilege, path.clone())));
        });
    }
}
