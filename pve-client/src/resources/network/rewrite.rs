//! For any edit, Proxmox reads a node's whole `interfaces` file and writes it anew. This is what that
//! does to a file that was written by hand.

use std::collections::BTreeMap;
use std::net::IpAddr;

use iac_core::{Error, Result};

use super::present::Present;
use crate::Connection;
use crate::api::network::Interface;

/// The settings of `interface` that a rewrite leaves as they are.
pub(super) fn as_rewritten(interface: &Interface) -> BTreeMap<&str, Vec<&str>> {
    let settings = &interface.settings;
    let mode = settings.get("bond_mode").unwrap_or_default();
    let survives = |&(key, value): &(&str, &str)| match key {
        "autostart" => matches!(interface.kind.as_str(), "bridge" | "vlan"),
        "bridge_vids" => value != "2-4094" && settings.get("bridge_vlan_aware").is_some(),
        "bond_miimon" => value != "100",
        "bond_mode" => value != "balance-rr" && interface.kind == "bond",
        "bond_xmit_hash_policy" => matches!(mode, "balance-xor" | "802.3ad"),
        "bond-primary" => mode == "active-backup",
        "method" | "method6" => value != "manual",
        "broadcast" | "broadcast6" | "bridge_fd" | "bridge-disable-mac-learning" | "uplink-id" => {
            false
        }
        _ => value != "0",
    };
    let mut kept = BTreeMap::new();
    for (key, value) in settings.iter().filter(survives) {
        // `ovs_options` comes in another order at each reading.
        let mut words: Vec<&str> = value.split_whitespace().collect();
        words.sort_unstable();
        kept.insert(key, words);
    }
    kept
}

/// Fails if the first edit on `node`, of the interface `name` that was `edited`, drops an address
/// that it was not meant to. The API shows only one address a family, so only the diff tells.
pub(super) async fn refuse_lost_addresses(
    api: &Connection,
    node: &str,
    name: &str,
    edited: Option<&Present>,
) -> Result<()> {
    let network = api.node_network(node).await?;
    let deleted = network.interface(name).is_none().then_some(name);
    let mut lost = removed_addresses(network.changes.as_deref().unwrap_or_default(), deleted);
    let listed =
        network.interfaces.iter().map(|it| &it.settings).chain(edited.map(|it| &it.settings));
    let listed = listed.flat_map(|it| [it.get("cidr"), it.get("cidr6")]).flatten();
    let listed: Vec<IpAddr> = listed.filter_map(address).collect();
    lost.retain(|it| !listed.contains(it));
    let Some(address) = lost.first() else { return Ok(()) };
    Err(Error::new(format!(
        "any edit through the API would take the address {address} from {node}"
    ))
    .with_detail(
        "Proxmox keeps one `address` line a family for each interface. Nothing is staged. \
             Add the others with `post-up` lines, and run again.",
    ))
}

fn address(cidr: &str) -> Option<IpAddr> {
    cidr.split('/').next()?.parse().ok()
}

/// The addresses that `diff` removes and does not add again, other than with the interface `deleted`.
fn removed_addresses(diff: &str, deleted: Option<&str>) -> Vec<IpAddr> {
    let (mut removed, mut added, mut is_deleted) = (Vec::new(), Vec::new(), false);
    for (sign, line) in diff.lines().filter_map(|line| line.split_at_checked(1)) {
        let mut words = line.split_whitespace();
        match (sign, words.next(), words.next()) {
            ("@", ..) => is_deleted = false,
            ("-" | " ", Some("iface"), name) => is_deleted = name == deleted,
            ("-", Some("address"), Some(cidr)) if !is_deleted => removed.extend(address(cidr)),
            ("+", Some("address"), Some(cidr)) => added.extend(address(cidr)),
            _ => {}
        }
    }
    removed.retain(|it| !added.contains(it));
    removed
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::api::Params;

    #[test]
    fn the_order_of_open_vswitch_options_is_no_edit() {
        let [first, second] = ["a=1 b=2", "b=2 a=1"].map(|options| Interface {
            settings: Params::new().with("ovs_options", options),
            ..Interface::default()
        });
        assert_eq!(as_rewritten(&first), as_rewritten(&second));
    }

    #[test]
    fn an_address_that_is_respelt_or_goes_with_its_interface_is_not_lost() {
        let diff = "@@ -1,9 +1,3 @@\n-iface old inet static\n-\taddress 10.0.0.1/8\n \
                    iface kept inet static\n-\taddress 10.0.0.2/8\n-\taddress 10.0.0.3\n\
                    -\tnetmask 255.0.0.0\n+\taddress 10.0.0.3/8\n";
        assert_eq!(removed_addresses(diff, Some("old")), [IpAddr::from([10, 0, 0, 2])]);
    }
}
