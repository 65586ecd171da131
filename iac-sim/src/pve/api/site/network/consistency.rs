//! What is checked whenever the file is written, so for every interface at every edit.

use crate::pve::model::record::{Record, is_among};
use crate::pve::model::site::network::file::{Interfaces, split_vlan};
use crate::pve::wire::error::{Result, fail};
use crate::pve::wire::schema::{is_match, split_list};

/// Also makes the members of bonds start by themselves.
pub fn check(interfaces: &mut Interfaces) -> Result<()> {
    let mut enslaved = Vec::new();
    for (name, interface) in &*interfaces {
        match interface.text("type") {
            "bond" => {
                check_bond(interfaces, name, interface)?;
                enslaved.extend(split_list(interface.text("slaves")).map(str::to_owned));
            }
            "vlan" => check_vlan(interfaces, name, interface)?,
            "bridge" => check_bridge(interfaces, name, interface)?,
            _ => {}
        }
    }
    for name in enslaved {
        interfaces.entry(name).or_default().set("autostart", "1");
    }
    Ok(())
}

fn check_mtu((parent, below): (&str, &Record), (child, above): (&str, &Record)) -> Result<()> {
    let Ok(needed) = above.text("mtu").parse::<u32>() else { return Ok(()) };
    let default = if below.text("type") == "bond" { needed } else { 1500 };
    match below.text("mtu").parse().unwrap_or(default) {
        mtu if mtu < needed => {
            fail!("interface '{parent}' - mtu {mtu} is lower than '{child}' - mtu {needed}")
        }
        _ => Ok(()),
    }
}

fn check_bond(interfaces: &Interfaces, name: &str, bond: &Record) -> Result<()> {
    for member in split_list(bond.text("slaves")) {
        let Some(slave) = interfaces.get(member) else {
            fail!("bond '{name}' - wrong interface type on slave '{member}' ('' != 'eth or bond')");
        };
        let kind = slave.text("type");
        if !is_among("eth bond", kind) {
            fail!(
                "bond '{name}' - wrong interface type on slave '{member}' ('{kind}' != 'eth or bond')"
            );
        }
        check_mtu((name, bond), (member, slave))?;
    }
    let is_slave = |primary| split_list(bond.text("slaves")).any(|member| member == primary);
    if bond.has("slaves") && !bond.truthy("bond-primary").is_none_or(is_slave) {
        fail!("bond '{name}' - bond-primary interface is not a slave");
    }
    Ok(())
}

fn check_vlan(interfaces: &Interfaces, name: &str, vlan: &Record) -> Result<()> {
    let (parent, id) = match (split_vlan(name), vlan.truthy("vlan-raw-device")) {
        (Some(in_name), _) => in_name,
        (None, None) => fail!("missing vlan-raw-device option"),
        (None, Some(parent)) if is_match!(r"vlan\d+", name) => {
            (parent, name.trim_start_matches("vlan"))
        }
        (None, Some(_)) if !vlan.has("vlan-id") => fail!("missing vlan-id option"),
        (None, Some(parent)) => (parent, vlan.text("vlan-id")),
    };
    if !id.parse().is_ok_and(|id: u32| id <= 4094) {
        fail!("vlan '{name}' - vlan-id {id} should be <= 4094");
    }
    let Some(below) = interfaces.get(parent) else {
        fail!("vlan '{name}' - unable to find parent '{parent}'");
    };
    let kind = below.text("type");
    if !is_among("eth bond bridge vlan", kind) {
        fail!(
            "vlan '{name}' - wrong interface type on parent '{parent}' ('{kind}' != 'eth|bond|bridge|vlan' )"
        );
    }
    check_mtu((parent, below), (name, vlan))
}

fn check_bridge(interfaces: &Interfaces, name: &str, bridge: &Record) -> Result<()> {
    for member in split_list(bridge.text("bridge_ports")) {
        // A port such as `eno2.20` needs no entry of its own.
        let implied = split_vlan(member).map(|(parent, _)| {
            let mtu = interfaces.get(parent).and_then(|parent| parent.truthy("mtu"));
            Record::from_iter(mtu.map(|mtu| ("mtu", mtu)))
        });
        let Some(port) = interfaces.get(member).or(implied.as_ref()) else {
            fail!("bridge '{name}' - unable to find bridge port '{member}'");
        };
        if [port.text("method"), port.text("method6")].contains(&"static") {
            fail!("iface {member} - ip address can't be set on interface if bridged in {name}");
        }
        check_mtu((member, port), (name, bridge))?;
    }
    Ok(())
}
