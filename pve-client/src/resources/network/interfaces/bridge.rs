//! `proxmox_virtual_environment_network_linux_bridge`.

use iac_core::Planned::Known;
use iac_core::backend::Review;
use iac_core::{Error, Result};

use super::{checks, interface};
use crate::Connection;
use crate::resources::network::staged::staged;

interface! {
    /// A Linux bridge on one node, which guests' NICs are plugged into.
    ///
    /// ```
    /// use pve_client::LinuxBridge;
    ///
    /// let trunk = LinuxBridge::builder().node("pve1").name("vmbr1").ports(["eno2"]).vlan_aware(true);
    /// ```
    LinuxBridge: "bridge" {
        /// The NICs, bonds and VLAN interfaces that connect it to the outside.
        #[iac(unordered)]
        pub ports: Option<Vec<String>>,
        /// Whether guests' VLAN tags pass through it.
        pub vlan_aware: Option<bool>,
        /// The VLANs that a VLAN aware bridge lets through, such as `10 20-29`. By default `2-4094`.
        pub vids: Option<String>,
    }
    settings {
        ports: "bridge_ports",
        vlan_aware: "bridge_vlan_aware",
        vids: "bridge_vids",
    }
}

staged!(
    LinuxBridge,
    "proxmox_virtual_environment_network_linux_bridge",
    ["proxmox_network_linux_bridge"],
    "NODE:NAME"
);

impl LinuxBridge {
    fn validate(planned: &LinuxBridgePlan, review: &mut Review<'_, Self>) {
        checks::validate(planned, review);
        checks::validate_members(&planned.node, &planned.ports, Self::PORTS, review);
        if let Some(name) = planned.name.known().filter(|name| name.contains('.')) {
            review.error(Self::NAME, format!("{name:?} has a dot, so it would name a VLAN"));
        }
        let Known(vids) = &planned.vids else { return };
        let was_aware = review.prior().and_then(|prior| prior.vlan_aware);
        if !planned.vlan_aware.is_unknown()
            && planned.vlan_aware.known().copied().or(was_aware) != Some(true)
        {
            review.error(Self::VIDS, "only a VLAN aware bridge has VLAN ids; set `vlan_aware`");
        }
        match vlan_list(vids) {
            Ok(vids) => review.set(Self::VIDS, vids),
            Err(error) => review.error(Self::VIDS, error),
        }
    }

    async fn check_site(
        planned: &LinuxBridgePlan,
        review: &mut Review<'_, Self>,
        api: &Connection,
    ) -> Result<()> {
        if let Known(name) = &planned.name {
            api.facts.declare_bridge(name, planned.node.known().map(String::as_str));
        }
        if let Some(site) = checks::site(planned, review, api).await? {
            let kinds = ["eth", "bond", "vlan", "vxlan", "dummy", "unknown"];
            site.require_members(&planned.ports, &kinds, Self::PORTS, review);
        }
        Ok(())
    }
}

/// The list as it reads back, with spaces between its items.
fn vlan_list(text: &str) -> Result<String> {
    let items: Vec<&str> = text.split([' ', ',', ';']).filter(|item| !item.is_empty()).collect();
    let id = |text: &str| {
        text.parse::<u16>().ok().filter(|id| (2..=4094).contains(id) && checks::is_number(text))
    };
    let is_sound = |item: &&str| match item.split_once('-') {
        Some((first, last)) => id(first).zip(id(last)).is_some_and(|(first, last)| first < last),
        None => id(item).is_some(),
    };
    if !items.is_empty() && items.iter().all(is_sound) {
        return Ok(items.join(" "));
    }
    Err(Error::new(format!("{text:?} is not a list of VLAN ids"))
        .with_detail("Write ids and ranges from 2 to 4094, like \"10 20-29\"."))
}
