//! The live status of containers, and their addresses.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use serde_json::{Value, json};

use crate::pve::api::agent::{dhcp_lease, link_local};
use crate::pve::api::route::{Call, NODE, Reply, Route, VM, data, list, merged, route};
use crate::pve::api::vm_status::{ha_status, live, visible_guests};
use crate::pve::model::State;
use crate::pve::model::guest::Guest;
use crate::pve::wire::container::properties;
use crate::pve::wire::error::Result;
use crate::pve::wire::formats::parse_cidr;

pub const ROUTES: &[Route] = &[
    route("GET", "/nodes/{node}/lxc", &[NODE], |call, state| {
        let containers = visible_guests(call, state).filter(|(_, guest)| guest.is_container);
        list(containers.map(|(vmid, container)| status(vmid, container)))
    }),
    route("GET", "/nodes/{node}/lxc/{vmid}/status/current", &[VM], |call, state| {
        let status = status(call.vmid(), state.container(call.node(), call.vmid())?);
        data(merged(status, json!({"ha": ha_status(state, call.vmid())})))
    })
    .needs_on_vm(&["VM.Audit"]),
    route("GET", "/nodes/{node}/lxc/{vmid}/interfaces", &[VM], interfaces)
        .needs_on_vm(&["VM.Audit"]),
];

fn status(vmid: u32, container: &Guest) -> Value {
    let swap = container.number("swap").unwrap_or(0).saturating_mul(1 << 20);
    merged(live(vmid, container, false), json!({"type": "lxc", "swap": 0, "maxswap": swap}))
}

/// Null unless the container runs. A lease takes as long to arrive as a VM's agent to answer.
fn interfaces(call: &Call, state: &mut State) -> Result<Reply> {
    let container = state.container(call.node(), call.vmid()).ok();
    let Some((container, process)) = container.and_then(|it| Some((it, it.process.as_ref()?)))
    else {
        return data(Value::Null);
    };
    let has_lease = process.since.elapsed() >= call.world.config.agent_delay;
    let loopback = [(Ipv4Addr::LOCALHOST.into(), 8), (Ipv6Addr::LOCALHOST.into(), 128)];
    let nics = container.nics().map(|(index, nic)| {
        let keys = properties("net0", nic);
        let mac = keys.get("hwaddr").unwrap_or_default().to_lowercase();
        let ipv4 = match keys.get("ip") {
            Some("dhcp") => has_lease.then(|| dhcp_lease(call.vmid(), index)),
            ip => ip.and_then(parse_cidr),
        };
        let addresses = [ipv4, keys.get("ip6").and_then(parse_cidr), link_local(&mac)];
        interface(keys.get("name").unwrap_or_default(), &mac, addresses.into_iter().flatten())
    });
    list([interface("lo", "00:00:00:00:00:00", loopback)].into_iter().chain(nics))
}

fn interface(name: &str, mac: &str, addresses: impl IntoIterator<Item = (IpAddr, u8)>) -> Value {
    let mut interface = json!({"name": name, "hwaddr": mac, "hardware-address": mac});
    let mut all = Vec::new();
    for (address, prefix) in addresses {
        let family = if address.is_ipv4() { "inet" } else { "inet6" };
        // The last of a family wins, so `inet6` is the link-local one.
        interface[family] = format!("{address}/{prefix}").into();
        all.push(
            json!({"ip-address": address.to_string(), "ip-address-type": family, "prefix": prefix}),
        );
    }
    merged(interface, json!({"ip-addresses": all}))
}
