//! vApps and their networks.

use std::collections::BTreeMap;
use std::time::SystemTime;

use super::nics::NO_NETWORK;
use super::table::entity;
use super::vm::Stage;
use super::{State, check_name};
use crate::vcd::wire::error::{ApiError, Result, require};
use crate::vcd::wire::urn;
use crate::vcd::wire::version::Version;
use crate::vcd::{Subnet, Vm};

/// One vApp.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Vapp {
    /// Its URN.
    pub id: String,
    /// Unique in its VDC.
    pub name: String,
    /// Empty if it has none.
    pub description: String,
    /// The URN of its VDC.
    pub vdc: String,
    /// True from when one of its VMs is deployed until the vApp itself is undeployed.
    pub deployed: bool,
    /// Its networks.
    pub networks: Vec<VappNetwork>,
    /// Its metadata.
    pub metadata: BTreeMap<String, String>,
    /// The values in its `ProductSection`.
    pub guest_properties: BTreeMap<String, String>,
    /// 0 for no limit. Leases are kept, and never run out.
    pub runtime_lease_seconds: u32,
    /// 0 for no limit.
    pub storage_lease_seconds: u32,
    pub(crate) vms: Vec<String>,
    /// It is only there to hold a standalone VM.
    pub(crate) hidden: bool,
    pub(crate) stage: Stage,
    pub(crate) created: SystemTime,
}

entity!(Vapp, "vApp");

/// A network in a vApp.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct VappNetwork {
    /// Its URN, which is not its parent's.
    pub id: String,
    /// What NICs call it.
    pub name: String,
    /// Empty if it has none.
    pub description: String,
    /// The URN of the organization network that it connects to.
    pub parent: Option<String>,
    /// `bridged`, `natRouted` or `isolated`.
    pub fence_mode: String,
    /// Its `RetainNetInfoAcrossDeployments`.
    pub retains_addresses: bool,
    /// Its addresses, unless they are the parent's.
    pub subnet: Option<Subnet>,
}

impl VappNetwork {
    /// A direct connection to the organization network with this URN.
    pub fn bridged(name: &str, parent: &str) -> Self {
        Self {
            id: urn::new("network"),
            name: name.to_owned(),
            description: String::new(),
            parent: Some(parent.to_owned()),
            fence_mode: "bridged".into(),
            retains_addresses: false,
            subnet: None,
        }
    }
}

impl State {
    pub fn vms_of<'a>(&'a self, vapp: &'a Vapp) -> impl Iterator<Item = &'a Vm> {
        vapp.vms.iter().filter_map(|id| self.vms.lookup(id))
    }

    /// Adds a vApp that a task has still to complete.
    pub fn begin_vapp(&mut self, id: &str, vdc: &str, name: &str, hidden: bool) -> Result<()> {
        self.check_vapp_name(id, vdc, name)?;
        self.vapps.put(Vapp {
            id: id.to_owned(),
            name: name.to_owned(),
            description: String::new(),
            vdc: vdc.to_owned(),
            deployed: false,
            networks: Vec::new(),
            metadata: BTreeMap::new(),
            guest_properties: BTreeMap::new(),
            runtime_lease_seconds: 0,
            storage_lease_seconds: 0,
            vms: Vec::new(),
            hidden,
            stage: Stage::Creating,
            created: SystemTime::now(),
        });
        Ok(())
    }

    pub fn add_ready_vapp(&mut self, vdc: &str, name: &str, parents: &[String]) -> Result<String> {
        let bridge = |id: &String| Ok(VappNetwork::bridged(&self.networks.get(id)?.name, id));
        let networks = parents.iter().map(bridge).collect::<Result<_>>()?;
        let id = urn::new("vapp");
        self.begin_vapp(&id, vdc, name, false)?;
        let vapp = self.vapps.get_mut(&id)?;
        (vapp.networks, vapp.stage) = (networks, Stage::Ready);
        Ok(id)
    }

    pub fn check_vapp_name(&self, id: &str, vdc: &str, name: &str) -> Result<()> {
        check_name(name)?;
        let is_rival = |other: &Vapp| other.name == name && other.vdc == vdc && other.id != id;
        if self.vapps.iter().any(is_rival) { Err(ApiError::duplicate(name)) } else { Ok(()) }
    }

    pub fn check_vapp_removable(&self, id: &str) -> Result<()> {
        let vapp = self.vapps.get(id)?;
        if vapp.deployed {
            return Err(ApiError::stop_the_vapp(&vapp.name));
        }
        vapp.vms.iter().try_for_each(|vm| self.check_vm_removable(vm))
    }

    pub fn remove_vapp(&mut self, id: &str) {
        let vms = self.vapps.lookup(id).map(|vapp| vapp.vms.clone()).unwrap_or_default();
        vms.iter().rev().for_each(|vm| self.remove_vm(vm));
        self.vapps.remove(id);
    }

    /// The addresses of the network that a NIC names, and the URN under which they are counted.
    pub fn subnet_of<'a>(&'a self, vapp: &'a Vapp, name: &str) -> Option<(&'a str, &'a Subnet)> {
        let parent = match vapp.networks.iter().find(|network| network.name == name) {
            Some(VappNetwork { id, subnet: Some(subnet), .. }) => return Some((id, subnet)),
            Some(network) => self.networks.lookup(network.parent.as_ref()?)?,
            None if vapp.hidden => {
                self.networks.iter().find(|it| it.name == name && it.vdc == vapp.vdc)?
            }
            None => return None,
        };
        Some((&parent.id, &parent.subnet))
    }

    /// The vApp's networks after a `NetworkConfigSection`. Those that stay keep their ids.
    pub fn replaced_networks(&self, id: &str, sent: &[VappNetwork]) -> Result<Vec<VappNetwork>> {
        let vapp = self.vapps.get(id)?;
        let mut networks = Vec::<VappNetwork>::new();
        for mut network in sent.iter().cloned() {
            self.check_vapp_network(vapp, &network)?;
            if networks.iter().any(|other| other.name == network.name) {
                return Err(ApiError::duplicate(&network.name));
            }
            if let Some(old) = vapp.networks.iter().find(|old| old.is_same_as(&network)) {
                network.id.clone_from(&old.id);
            }
            networks.push(network);
        }
        for old in vapp.networks.iter().filter(|old| networks.iter().all(|new| new.id != old.id)) {
            if vapp.deployed && self.release >= Version::V10_4_1 {
                return Err(ApiError::stop_the_vapp(&vapp.name));
            }
            let user =
                self.vms_of(vapp).find(|vm| vm.nics.iter().any(|nic| nic.network == old.name));
            if let Some(Vm { name, .. }) = user {
                let message = format!("Network \"{}\" is in use by VM \"{name}\".", old.name);
                return Err(ApiError::bad(message));
            }
        }
        Ok(networks)
    }

    fn check_vapp_network(&self, vapp: &Vapp, network: &VappNetwork) -> Result<()> {
        let VappNetwork { name, fence_mode, .. } = network;
        check_name(name)?;
        require!(name != NO_NETWORK, "The network name \"{name}\" is reserved.");
        network.subnet.iter().try_for_each(Subnet::check)?;
        match (fence_mode.as_str(), &network.parent) {
            ("isolated", None) if network.subnet.is_some() => Ok(()),
            ("bridged" | "natRouted", Some(parent)) => {
                let parent = self.networks.get(parent)?;
                require!(parent.vdc == vapp.vdc, "Network \"{}\" is in another VDC.", parent.name);
                Ok(())
            }
            _ => Err(ApiError::bad(format!(
                "Network \"{name}\" is not valid with fence mode \"{fence_mode}\": bridged and \
                 natRouted need a ParentNetwork, and isolated needs an IpScope and no parent."
            ))),
        }
    }

    /// A hidden vApp has just the networks that its VM names.
    pub(super) fn follow_standalone_vm(&mut self, id: &str) {
        let Some(vapp) = self.vapps.lookup(id).filter(|vapp| vapp.hidden) else { return };
        let mut networks = Vec::<VappNetwork>::new();
        for nic in self.vms_of(vapp).flat_map(|vm| &vm.nics) {
            let old = vapp.networks.iter().find(|old| old.name == nic.network).cloned();
            let new =
                || Some(VappNetwork::bridged(&nic.network, self.subnet_of(vapp, &nic.network)?.0));
            if networks.iter().all(|network| network.name != nic.network) {
                networks.extend(old.or_else(new));
            }
        }
        if let Ok(vapp) = self.vapps.get_mut(id) {
            vapp.networks = networks;
        }
    }
}

impl VappNetwork {
    fn is_same_as(&self, other: &Self) -> bool {
        (&self.name, &self.parent, self.subnet.is_some())
            == (&other.name, &other.parent, other.subnet.is_some())
    }
}
