//! A VM in an inventory.

use iac_core::backend::{Host, is_digest};

use super::Vm;

/// A metadata entry as a tag.
pub(super) fn tag(key: &str, value: &str) -> String {
    if value.is_empty() { key.to_owned() } else { format!("{key}={value}") }
}

impl Vm {
    pub(super) fn host(&self) -> Host {
        let primary = self.primary_nic.and_then(|index| self.nic(index));
        let connected = primary.into_iter().chain(&self.nics).filter(|nic| nic.connected);
        let open = self.metadata.iter().filter(|entry| !is_digest(&entry.value));
        Host::new(&self.name)
            .address(connected.filter_map(|nic| nic.ip).next())
            .tags(open.map(|entry| tag(&entry.key, &entry.value)))
            .variable("vcd_id", self.id.as_ref().map(ToString::to_string))
            .variable("vcd_computer_name", self.computer_name.clone())
            .variable("vcd_power_on", self.power_on)
    }
}

macro_rules! ip_address {
    ($($reference:ident),*) => {$(
        impl super::$reference {
            /// The address of the NIC with index 0. It is an error if that has none.
            #[track_caller]
            pub fn ip_address(&self) -> iac_core::Value<std::net::IpAddr> {
                self.nic(0).ip().try_map(|ip| ip.ok_or("the VM's first NIC has no known address"))
            }
        }
    )*};
}

ip_address!(VmRef, VappVmRef);
