//! Network cards, and the addresses that they take.

use std::collections::BTreeMap;
use std::net::Ipv4Addr;

use ipnet::Ipv4AddrRange;

use super::State;
use crate::vcd::wire::error::{ApiError, Result, require};
use crate::vcd::{Subnet, Vapp, Vm};

pub const NO_NETWORK: &str = "none";
const ADAPTERS: [&str; 8] = [
    "VMXNET3",
    "VMXNET3VRDMA",
    "VMXNET2",
    "E1000",
    "E1000E",
    "SRIOVETHERNETCARD",
    "PCNet32",
    "FLEXIBLE",
];

/// How a NIC gets its address.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Allocation {
    /// The lowest free one in the network's static pool.
    Pool,
    /// The one that was asked for.
    Manual,
    /// One from the top of the subnet, while the VM runs and if it has VMware Tools.
    Dhcp,
    /// It has none.
    None,
}

impl Allocation {
    pub(crate) const ALL: [Self; 4] = [Self::Pool, Self::Manual, Self::Dhcp, Self::None];

    pub(crate) fn word(self) -> &'static str {
        match self {
            Self::Pool => "POOL",
            Self::Manual => "MANUAL",
            Self::Dhcp => "DHCP",
            Self::None => "NONE",
        }
    }
}

/// A VM's network card.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Nic {
    /// From 0 to 9.
    pub index: u32,
    /// The name of one of the vApp's networks, or `none`.
    pub network: String,
    /// How it gets its address.
    pub allocation: Allocation,
    /// Its address.
    pub ip: Option<Ipv4Addr>,
    /// Whether its cable is in.
    pub connected: bool,
    /// In lower case. Left empty, one is chosen.
    pub mac: String,
    /// Such as `VMXNET3`.
    pub adapter: String,
}

impl Nic {
    /// A connected NIC with this address.
    pub fn manual(index: u32, network: &str, ip: Ipv4Addr) -> Self {
        Self { allocation: Allocation::Manual, ip: Some(ip), ..Self::pool(index, network) }
    }

    /// A connected NIC with an address from the pool.
    pub fn pool(index: u32, network: &str) -> Self {
        let (network, allocation) = (network.to_owned(), Allocation::Pool);
        Self { network, allocation, connected: true, ..Self::unconnected(index) }
    }

    pub(crate) fn unconnected(index: u32) -> Self {
        Self {
            index,
            network: NO_NETWORK.into(),
            allocation: Allocation::None,
            ip: None,
            connected: false,
            mac: String::new(),
            adapter: String::new(),
        }
    }

    /// Fills in what a request may leave out, and drops an address that is not the client's to set.
    pub(super) fn succeed(&mut self, old: Option<&Self>) {
        if self.allocation != Allocation::Manual {
            let same =
                |old: &&Self| (&old.network, old.allocation) == (&self.network, self.allocation);
            self.ip = old.filter(same).and_then(|old| old.ip);
        }
        let Some(old) = old else { return };
        if self.mac.is_empty() {
            self.mac.clone_from(&old.mac);
        }
        if self.adapter.is_empty() {
            self.adapter.clone_from(&old.adapter);
        }
    }

    /// What the guest would have to be told.
    pub(super) fn guest_settings(&self) -> (u32, &str, Allocation, Option<Ipv4Addr>) {
        (self.index, &self.network, self.allocation, self.ip)
    }
}

fn is_mac(text: &str) -> bool {
    let is_octet = |octet: &str| octet.len() == 2 && octet.bytes().all(|it| it.is_ascii_hexdigit());
    text.len() == 17 && text.split(':').all(is_octet)
}

/// Who has which address on one network.
struct Leases<'a> {
    name: &'a str,
    subnet: &'a Subnet,
    taken: &'a BTreeMap<Ipv4Addr, String>,
    /// Given to the VM's earlier NICs.
    given: Vec<Ipv4Addr>,
}

impl Leases<'_> {
    fn address_for(&self, vm: &Vm, nic: &Nic) -> Result<Option<Ipv4Addr>> {
        match (nic.allocation, nic.ip) {
            (Allocation::None, _) => Ok(None),
            (Allocation::Dhcp, _) if !(vm.powered_on && vm.tools && nic.connected) => Ok(None),
            (_, Some(ip)) => self.check(vm, ip).map(|()| Some(ip)),
            (Allocation::Dhcp, None) => Ok(self.dhcp_address()),
            (Allocation::Manual, None) => {
                Err(ApiError::bad("Invalid network parameter: a MANUAL NIC needs an IP address."))
            }
            (Allocation::Pool, None) => self.pool_address().map(Some).ok_or_else(|| {
                ApiError::bad(format!(
                    "There are insufficient IP addresses to complete the operation. Add IP \
                     addresses to the network \"{}\".",
                    self.name
                ))
            }),
        }
    }

    fn check(&self, vm: &Vm, ip: Ipv4Addr) -> Result<()> {
        let (name, owner) = (self.name, self.taken.get(&ip));
        require!(
            owner.is_some() || self.subnet.has_host(ip),
            "Invalid network parameter: IP address {ip} does not belong to the network \"{name}\"."
        );
        require!(
            owner.is_none_or(|owner| *owner == vm.id) && self.is_spare(ip),
            "Invalid network parameter: IP address {ip} is already in use on network \"{name}\"."
        );
        Ok(())
    }

    fn is_spare(&self, ip: Ipv4Addr) -> bool {
        ip != self.subnet.gateway && !self.given.contains(&ip)
    }

    fn pool_address(&self) -> Option<Ipv4Addr> {
        self.subnet.pool.iter().find_map(|range| {
            // Walked side by side, as a look-up for each address is slow with thousands of VMs.
            let mut taken = self.taken.range(range.start()..).map(|(ip, _)| ip).peekable();
            Ipv4AddrRange::new(*range.start(), *range.end())
                .find(|ip| taken.next_if_eq(&ip).is_none() && self.is_spare(*ip))
        })
    }

    fn dhcp_address(&self) -> Option<Ipv4Addr> {
        let in_pool = |ip: &Ipv4Addr| self.subnet.pool.iter().any(|range| range.contains(ip));
        let from_top = self.subnet.net().hosts().rev().take_while(|ip| !in_pool(ip));
        { from_top }.find(|ip| !self.taken.contains_key(ip) && self.is_spare(*ip))
    }
}

impl State {
    pub(super) fn settle_nics(&self, vapp: &Vapp, vm: &mut Vm) -> Result<()> {
        static NOTHING: BTreeMap<Ipv4Addr, String> = BTreeMap::new();
        let mut nics = std::mem::take(&mut vm.nics);
        nics.sort_by_key(|nic| nic.index);
        for mut nic in nics {
            let index = nic.index;
            require!(
                index <= 9 && vm.nics.iter().all(|other| other.index != index),
                "Invalid network parameter: NIC index {index} is above 9 or is used twice."
            );
            self.settle_hardware(&mut nic)?;
            if nic.network == NO_NETWORK {
                require!(
                    nic.allocation == Allocation::None,
                    "Invalid network parameter: NIC {index} has no network, so its mode must be NONE."
                );
                nic.ip = None;
            } else {
                let name = &nic.network;
                require!(
                    nic.allocation != Allocation::None,
                    "Invalid network parameter: Unknown IP Addressing Mode NONE for NIC {index} \
                     connected to network \"{name}\"."
                );
                let (id, subnet) = self.subnet_of(vapp, name).ok_or_else(|| {
                    ApiError::bad(format!("The VCD entity network {name} does not exist."))
                })?;
                let earlier = vm.nics.iter().filter(|other| other.network == *name);
                let given = earlier.filter_map(|other| other.ip).collect();
                let taken = self.addresses.get(id).unwrap_or(&NOTHING);
                nic.ip = Leases { name, subnet, taken, given }.address_for(vm, &nic)?;
            }
            vm.nics.push(nic);
        }
        require!(
            vm.nics.is_empty() || vm.nics.iter().any(|nic| nic.index == vm.primary_nic),
            "Invalid network parameter: there is no NIC with the primary index {}.",
            vm.primary_nic
        );
        Ok(())
    }

    fn settle_hardware(&self, nic: &mut Nic) -> Result<()> {
        if nic.mac.is_empty() {
            let [_, a, b, c] = (0x01_0000 + self.last_mac.get()).to_be_bytes();
            self.last_mac.set(self.last_mac.get() + 1);
            nic.mac = format!("00:50:56:{a:02x}:{b:02x}:{c:02x}");
        }
        nic.mac.make_ascii_lowercase();
        require!(is_mac(&nic.mac), "Invalid network parameter: bad MAC address {}.", nic.mac);
        let wanted = if nic.adapter.is_empty() { ADAPTERS[0] } else { &nic.adapter };
        let adapter = ADAPTERS.iter().find(|adapter| adapter.eq_ignore_ascii_case(wanted));
        let unknown = || ApiError::bad(format!("Invalid network adapter type \"{wanted}\"."));
        nic.adapter = (*adapter.ok_or_else(unknown)?).to_owned();
        Ok(())
    }

    pub(super) fn claim_addresses(&mut self, vm: &str) {
        for (network, ip) in self.addresses_of(vm) {
            self.addresses.entry(network).or_default().insert(ip, vm.to_owned());
        }
    }

    pub(super) fn release_addresses(&mut self, vm: &str) {
        for (network, ip) in self.addresses_of(vm) {
            self.addresses.entry(network).or_default().remove(&ip);
        }
    }

    fn addresses_of(&self, vm: &str) -> Vec<(String, Ipv4Addr)> {
        let Some(vm) = self.vms.lookup(vm) else { return Vec::new() };
        let address = |nic: &Nic| {
            let (network, _) = self.subnet_of(self.vapps.lookup(&vm.vapp)?, &nic.network)?;
            Some((network.to_owned(), nic.ip?))
        };
        vm.nics.iter().filter_map(address).collect()
    }

    /// A DHCP address is known only once the guest has reported it.
    pub fn reported_ip(&self, vm: &Vm, nic: &Nic) -> Option<Ipv4Addr> {
        let is_up = || vm.booted.is_some_and(|at| at.elapsed() >= self.config.guest_time);
        nic.ip.filter(|_| nic.allocation != Allocation::Dhcp || is_up())
    }
}
