//! The guest agent.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use serde_json::{Value, json};

use super::route::{Call, Reply, Route, VM, data, route};
use crate::pve::model::State;
use crate::pve::model::guest::{Guest, Process};
use crate::pve::wire::error::{Result, fail};
use crate::pve::wire::formats::parse_cidr;
use crate::pve::wire::options::properties;

const AUDIT: &[&str] = &["VM.GuestAgent.Audit", "VM.GuestAgent.Unrestricted"];

pub const ROUTES: &[Route] = &[
    route("GET", "/nodes/{node}/qemu/{vmid}/agent/network-get-interfaces", &[VM], interfaces)
        .needs_on_vm(AUDIT),
    route("GET", "/nodes/{node}/qemu/{vmid}/agent/get-host-name", &[VM], host_name)
        .needs_on_vm(AUDIT),
    route("POST", "/nodes/{node}/qemu/{vmid}/agent/ping", &[VM], |call, state| {
        reach(call, state).and_then(|_| data(json!({"result": {}})))
    })
    .needs_on_vm(AUDIT),
];

fn reach<'a>(call: &Call, state: &'a State) -> Result<(&'a Guest, &'a Process)> {
    let vmid = call.vmid();
    let guest = state.guests.on(call.node(), vmid)?;
    if !guest.has_agent_enabled() {
        fail!("No QEMU guest agent configured");
    }
    let Some(process) = &guest.process else { fail!("VM {vmid} is not running") };
    if state.lacking_agent.contains(&vmid)
        || process.since.elapsed() < call.world.config.agent_delay
    {
        fail!("QEMU guest agent is not running");
    }
    Ok((guest, process))
}

fn host_name(call: &Call, state: &mut State) -> Result<Reply> {
    let name = reach(call, state)?.1.cloud_init.get("name").map_or("localhost", String::as_str);
    data(json!({"result": {"host-name": name}}))
}

fn interfaces(call: &Call, state: &mut State) -> Result<Reply> {
    let (guest, process) = reach(call, state)?;
    let loopback = [(Ipv4Addr::LOCALHOST.into(), 8), (Ipv6Addr::LOCALHOST.into(), 128)];
    let mut result = vec![interface("lo", "00:00:00:00:00:00", loopback)];
    for (index, nic) in guest.nics() {
        let mac = properties("net0", nic).remove("macaddr").unwrap_or_default().to_lowercase();
        let config = process.cloud_init.get(&format!("ipconfig{index}"));
        let config = properties("ipconfig0", config.map_or("", String::as_str));
        let ipv4 = match config.get("ip") {
            Some("manual") => None,
            ip => ip.and_then(parse_cidr).or(Some(dhcp_lease(call.vmid(), index))),
        };
        let ipv6 = config.get("ip6").and_then(parse_cidr);
        result.push(interface(
            &format!("eth{index}"),
            &mac,
            [ipv4, ipv6, link_local(&mac)].into_iter().flatten(),
        ));
    }
    data(json!({"result": result}))
}

fn interface(name: &str, mac: &str, addresses: impl IntoIterator<Item = (IpAddr, u8)>) -> Value {
    let addresses = addresses.into_iter().map(|(address, prefix)| {
        let family = if address.is_ipv4() { "ipv4" } else { "ipv6" };
        json!({"ip-address": address.to_string(), "ip-address-type": family, "prefix": prefix})
    });
    json!({"name": name, "hardware-address": mac, "ip-addresses": Value::from_iter(addresses)})
}

/// The same for a VM each time, and different among VMs with nearby ids.
pub fn dhcp_lease(vmid: u32, nic: u32) -> (IpAddr, u8) {
    (Ipv4Addr::new(10, 200 + nic as u8, (vmid / 250) as u8, (vmid % 250) as u8 + 2).into(), 16)
}

pub fn link_local(mac: &str) -> Option<(IpAddr, u8)> {
    let [a, b, c, d, e, f] = hex::decode(mac.replace(':', "")).ok()?.try_into().ok()?;
    Some((IpAddr::from([0xfe, 0x80, 0, 0, 0, 0, 0, 0, a ^ 2, b, c, 0xff, 0xfe, d, e, f]), 64))
}
