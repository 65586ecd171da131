//! The nodes and their certificates.

use serde_json::{Value, json};

use super::route::{Call, NODE, Reply, Route, data, list, merged, route};
use crate::pve::model::{NODE_CPUS, Node, State};
use crate::pve::wire::error::Result;

pub const ROUTES: &[Route] = &[
    route("GET", "/nodes", &[], nodes),
    route("GET", "/nodes/{node}/version", &[NODE], version),
    route("GET", "/nodes/{node}/status", &[NODE], status).needs("/nodes/{node}", &["Sys.Audit"]),
    route("GET", "/nodes/{node}/certificates/info", &[NODE], certificates),
];

pub fn version(_: &Call, _: &mut State) -> Result<Reply> {
    data(json!({"version": "9.1.1", "release": "9.1", "repoid": "0123456789abcdef"}))
}

pub fn summary(call: &Call, state: &State, node: &Node) -> Value {
    let entry = json!({
        "id": format!("node/{}", node.name),
        "type": "node",
        "node": node.name,
        "status": if node.online { "online" } else { "offline" },
    });
    if !node.online
        || !state.access.allows(&call.user, &format!("/nodes/{}", node.name), &["Sys.Audit"])
    {
        return entry;
    }
    let usage = json!({
        "level": "",
        "cpu": 0.02,
        "maxcpu": NODE_CPUS,
        "mem": state.memory_used(node),
        "maxmem": node.memory,
        "disk": 8u64 << 30,
        "maxdisk": 100u64 << 30,
        "uptime": 86_400,
    });
    merged(entry, usage)
}

fn nodes(call: &Call, state: &mut State) -> Result<Reply> {
    let fingerprint = json!({"ssl_fingerprint": call.world.identity.server.fingerprint});
    list(state.nodes.iter().map(|node| merged(summary(call, state, node), fingerprint.clone())))
}

fn status(call: &Call, state: &mut State) -> Result<Reply> {
    let node = state.node(call.node())?;
    let (total, used) = (node.memory, state.memory_used(node));
    data(json!({
        "uptime": 86_400,
        "cpu": 0.02,
        "loadavg": ["0.10", "0.10", "0.10"],
        "cpuinfo": {"cpus": NODE_CPUS, "cores": NODE_CPUS / 2, "sockets": 1, "model": "Simulated"},
        "memory": {"total": total, "used": used, "free": total - used, "available": total - used},
        "rootfs": {"total": 100u64 << 30, "used": 8u64 << 30, "free": 92u64 << 30, "avail": 92u64 << 30},
        "boot-info": {"mode": "efi"},
        "current-kernel": {"sysname": "Linux", "release": "6.17.2-1-pve", "version": "#1", "machine": "x86_64"},
        "pveversion": "pve-manager/9.1.1/0123456789abcdef",
    }))
}

fn certificates(call: &Call, _: &mut State) -> Result<Reply> {
    let identity = &call.world.identity;
    let files = [
        ("pve-root-ca.pem", &identity.authority, json!([])),
        ("pve-ssl.pem", &identity.server, json!(["localhost", "127.0.0.1"])),
    ];
    list(files.map(|(filename, certificate, names)| {
        json!({
            "filename": filename,
            "fingerprint": certificate.fingerprint,
            "subject": certificate.subject,
            "issuer": identity.authority.subject,
            "notbefore": certificate.not_before,
            "notafter": certificate.not_after,
            "pem": certificate.pem,
            "public-key-type": "id-ecPublicKey",
            "public-key-bits": 256,
            "san": names,
        })
    }))
}
