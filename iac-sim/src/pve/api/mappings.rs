//! The names under which PCI and USB devices can be passed through without being root.

use serde_json::{Value, json};

use super::route::{Call, Reply, Route, data, list, route};
use crate::pve::config::Mapping;
use crate::pve::model::State;
use crate::pve::wire::error::{Result, fail};
use crate::pve::wire::formats::{CONFIG_ID, NODE};
use crate::pve::wire::schema::{Fields, optional, required};

const SEE: &[&str] = &["Mapping.Modify", "Mapping.Use", "Mapping.Audit"];
const INDEX: Fields = &[&[optional("check-node", NODE)]];
const ID: Fields = &[&[required("id", CONFIG_ID)]];

pub const ROUTES: &[Route] = &[
    route("GET", "/cluster/mapping/pci", INDEX, |call, state| index("pci", call, state)),
    route("GET", "/cluster/mapping/usb", INDEX, |call, state| index("usb", call, state)),
    route("GET", "/cluster/mapping/pci/{id}", ID, |call, state| read("pci", call, state))
        .needs("/mapping/pci/{id}", SEE),
    route("GET", "/cluster/mapping/usb/{id}", ID, |call, state| read("usb", call, state))
        .needs("/mapping/usb/{id}", SEE),
];

fn describe(mapping: &Mapping) -> Value {
    let device = match mapping.bus {
        "pci" => "id=1b36:0005,iommugroup=1,node={},path=0000:01:00.0",
        _ => "id=1d6b:0104,node={}",
    };
    let map = Vec::from_iter(mapping.nodes.iter().map(|node| device.replace("{}", node)));
    json!({"id": mapping.id, "type": mapping.bus, "description": "", "map": map})
}

fn index(bus: &str, call: &Call, state: &State) -> Result<Reply> {
    let visible = state.mappings.iter().filter(|mapping| {
        mapping.bus == bus
            && state.access.allows(&call.user, &format!("/mapping/{bus}/{}", mapping.id), SEE)
    });
    list(visible.map(|mapping| {
        let mut entry = describe(mapping);
        if let Some(node) = call.params.get("check-node") {
            let missing = (!mapping.is_on(node)).then(
                || json!({"severity": "warning", "message": format!("No mapping for node {node}.")}),
            );
            entry[if bus == "pci" { "checks" } else { "errors" }] = Value::from_iter(missing);
        }
        entry
    }))
}

fn read(bus: &str, call: &Call, state: &State) -> Result<Reply> {
    let id = call.params.text("id");
    match state.mapping(bus, id) {
        Some(mapping) => data(describe(mapping)),
        None => fail!("mapping '{id}' not found"),
    }
}
