//! Builds the tenant that a configuration describes.

use std::time::SystemTime;

use super::State;
use super::access::Access;
use super::catalog::{DEFAULT_POLICY, Named, Policy, StorageProfile, VappTemplate};
use crate::vcd::wire::error::{ApiError, Result, require};
use crate::vcd::wire::urn;
use crate::vcd::wire::version::Version;
use crate::vcd::{Config, EdgeGateway, Nic, SizingPolicy, Subnet, Template, Vm, VmDisk};

impl State {
    pub fn new(config: Config, release: Version) -> Result<Self> {
        let vdcs: Vec<_> = config.vdcs.iter().map(|name| Named::new("vdc", name)).collect();
        let home_vdc = vdcs.first().cloned().ok_or_else(|| ApiError::bad("there is no VDC"))?;
        let storage_profiles = vdcs.iter().flat_map(|vdc| {
            config.storage_profiles.iter().map(|name| StorageProfile {
                id: urn::new("vdcstorageProfile"),
                name: name.clone(),
                vdc: vdc.id.clone(),
            })
        });
        let policies = [SizingPolicy::new(DEFAULT_POLICY)].into_iter();
        let port_profile = |name| Named::new("applicationPortProfile", name);
        let mut state = Self {
            release,
            versions_used: Default::default(),
            started: SystemTime::now(),
            access: Access::new(config.session_idle_time),
            org: Named::new("org", &config.org),
            catalogs: Default::default(),
            templates: Default::default(),
            storage_profiles: storage_profiles.collect(),
            policies: policies.chain(config.sizing_policies.clone()).map(Policy::new).collect(),
            port_profiles: ["HTTP", "HTTPS", "SSH"].into_iter().map(port_profile).collect(),
            vapps: Default::default(),
            vms: Default::default(),
            disks: Default::default(),
            networks: Default::default(),
            edges: [EdgeGateway::new("edge", &home_vdc.id)].into_iter().collect(),
            ip_sets: Default::default(),
            tasks: Default::default(),
            locks: Default::default(),
            sabotage: Vec::new(),
            forbidden: Vec::new(),
            addresses: Default::default(),
            metadata_types: Default::default(),
            last_mac: Default::default(),
            vdcs: vdcs.into_iter().collect(),
            home_vdc,
            config: config.clone(),
        };
        config.templates.iter().try_for_each(|template| state.add_template(template))?;
        let mut networks = Vec::new();
        for (name, gateway) in &config.networks {
            networks.push(state.add_routed_network(name, Subnet::around(gateway)?)?);
        }
        networks.truncate(1);
        for name in &config.vapps {
            state.add_ready_vapp(&state.home_vdc.id.clone(), name, &networks)?;
        }
        Ok(state)
    }

    fn add_template(&mut self, template: &Template) -> Result<()> {
        require!(template.disks_mb.len() <= 7, "template '{}' has over 7 disks", template.name);
        let catalog = self.catalogs.id_of(&template.catalog).unwrap_or_else(|| {
            let catalog = Named::new("catalog", &template.catalog);
            self.catalogs.put(catalog.clone());
            catalog.id
        });
        let (id, name) = (urn::new("vapptemplate"), template.name.clone());
        let names = if template.vms.is_empty() { &vec![name.clone()] } else { &template.vms };
        let vms = names.iter().map(|name| {
            let mut vm = Vm::blank(name, &id, self.default_storage_profile());
            (vm.cpus, vm.memory_mb, vm.tools) = (template.cpus, template.memory_mb, template.tools);
            vm.os_type.clone_from(&template.os_type);
            let sizes = (0..).zip(&template.disks_mb);
            vm.disks = sizes.map(|(unit, size)| VmDisk::paravirtual(0, unit, *size)).collect();
            vm.nics = vec![Nic::unconnected(0)];
            vm.customization.enabled = template.script.is_some();
            vm.customization.script.clone_from(&template.script);
            vm.settle_disks()?;
            self.check_hardware(&vm).map(|()| vm)
        });
        let vms = vms.collect::<Result<_>>()?;
        self.templates.put(VappTemplate { id, name, catalog, item: urn::new("catalogitem"), vms });
        Ok(())
    }
}
