//! A node's own devices in a VM: who may add them, and how they tie the VM to that node.

use super::State;
use super::access::ROOT;
use super::guest::Guest;
use crate::pve::config::Mapping;
use crate::pve::wire::error::{ApiError, Result, fail};
use crate::pve::wire::options::properties;
use crate::pve::wire::schema::family;

/// What an option takes from the host.
#[derive(Debug, PartialEq, Eq)]
enum HostDevice {
    /// By its address or path.
    Raw(String),
    /// A bus, and the id of a mapping on it.
    Mapped(&'static str, String),
    /// A PCI or USB option that names no device.
    Unnamed,
}

impl HostDevice {
    fn of(name: &str, value: &str) -> Option<Self> {
        let bus = match family(name) {
            // The value of an option that is deleted without being set.
            _ if value.is_empty() => return None,
            "hostpci" => "pci",
            "usb" => "usb",
            "serial" | "parallel" if value != "socket" => return Some(Self::Raw(value.into())),
            _ => return None,
        };
        let mut keys = properties(name, value);
        match (keys.remove("host"), keys.remove("mapping")) {
            (Some(host), _) if host.eq_ignore_ascii_case("spice") => None,
            (Some(host), _) => Some(Self::Raw(host)),
            (None, Some(id)) => Some(Self::Mapped(bus, id)),
            (None, None) => Some(Self::Unnamed),
        }
    }
}

fn host_devices(guest: &Guest) -> impl Iterator<Item = (&str, HostDevice)> {
    let options = guest.options.iter();
    options.filter_map(|(name, value)| Some((name.as_str(), HostDevice::of(name, value)?)))
}

impl State {
    pub fn mapping(&self, bus: &str, id: &str) -> Option<&Mapping> {
        self.mappings.iter().find(|mapping| mapping.bus == bus && mapping.id == id)
    }

    fn is_mapped_on(&self, node: &str, bus: &str, id: &str) -> bool {
        self.mapping(bus, id).is_some_and(|mapping| mapping.is_on(node))
    }

    pub(super) fn check_may_pass_through(&self, user: &str, name: &str, value: &str) -> Result<()> {
        let may_use = |path: &str| self.access.require(user, path, &["Mapping.Use"]);
        match (family(name), HostDevice::of(name, value)) {
            _ if user == ROOT => Ok(()),
            ("rng", _) if value.contains("/dev/hwrng") => may_use("/mapping/hwrng"),
            ("parallel", _) | (_, None) => Ok(()),
            ("hostpci", Some(HostDevice::Raw(_))) => {
                fail!("only root can set '{name}' config for non-mapped devices")
            }
            (_, Some(HostDevice::Raw(_))) => {
                fail!("only root can set '{name}' config for real devices")
            }
            (_, Some(HostDevice::Unnamed)) => fail!("either 'host' or 'mapping' must be set."),
            (_, Some(HostDevice::Mapped(bus, id))) => {
                may_use(&format!("/mapping/{bus}/{id}"))?;
                if properties(name, value).get("romfile").is_some() {
                    let why = "only root@pam can set 'romfile' option";
                    return Err(ApiError::parameter(name, why));
                }
                Ok(())
            }
        }
    }

    /// Whether the device that an option names is there to be taken.
    pub(super) fn check_host_device(&self, node: &str, name: &str, value: &str) -> Result<()> {
        match HostDevice::of(name, value) {
            Some(HostDevice::Unnamed) => fail!("Either 'host' or 'mapping' must be set."),
            Some(HostDevice::Mapped(bus, id)) if !self.is_mapped_on(node, bus, &id) => {
                fail!("{} device mapping not found for '{id}'", bus.to_uppercase())
            }
            _ => Ok(()),
        }
    }

    pub(super) fn check_host_devices(&self, guest: &Guest) -> Result<()> {
        let is_q35 = guest.get("machine").is_some_and(|machine| machine.contains("q35"));
        for (name, device) in host_devices(guest) {
            let value = guest.get(name).unwrap_or_default();
            self.check_host_device(&guest.node, name, value)?;
            if family(name) != "hostpci" {
                continue;
            }
            let keys = properties(name, value);
            if keys.get("host").is_some() && keys.get("mapping").is_some() {
                fail!("Cannot set both 'host' and 'mapping'.");
            }
            if keys.get("pcie") == Some("1") && !is_q35 {
                fail!("q35 machine model is not enabled");
            }
            // A mapping stands for one device a node, which only mediation can share.
            let mut running = self.running_on(&guest.node);
            if keys.get("mdev").is_none()
                && running.any(|other| host_devices(other).any(|(_, taken)| taken == device))
            {
                fail!("could not find a free device for '{name}'");
            }
        }
        Ok(())
    }

    /// `force` lets a stopped VM leave with devices that are named by address.
    pub(super) fn check_devices_can_move(
        &self,
        guest: &Guest,
        to: &str,
        force: bool,
    ) -> Result<()> {
        let (mut local, mut missing, mut mapped) = (Vec::new(), Vec::new(), Vec::new());
        for (name, device) in host_devices(guest) {
            match device {
                HostDevice::Mapped(bus, id) if !self.is_mapped_on(to, bus, &id) => {
                    missing.push(name);
                }
                HostDevice::Mapped(_, id) => mapped.push(format!("{name}:{id}")),
                HostDevice::Raw(_) | HostDevice::Unnamed => local.push(name),
            }
        }
        if !local.is_empty() && (guest.is_running() || !force) {
            fail!("can't migrate VM which uses local devices: {}", local.join(", "));
        }
        if !missing.is_empty() {
            fail!("can't migrate to '{to}': missing mapped devices {}", missing.join(", "));
        }
        if !mapped.is_empty() && guest.is_running() {
            let mapped = mapped.join(", ");
            fail!("can't live migrate running VM which uses following mapped devices: {mapped}");
        }
        Ok(())
    }
}
