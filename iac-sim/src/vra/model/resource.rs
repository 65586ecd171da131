//! One machine, network or other part of a deployment, and the properties that it reports.

use std::net::Ipv4Addr;

use serde_json::{Value, json};

use super::Meta;
use crate::vra::wire::{compact, extend, plain_text};

const FIRST_ADDRESS: Ipv4Addr = Ipv4Addr::new(10, 20, 0, 10);

#[derive(Clone)]
pub struct Resource {
    pub meta: Meta,
    /// Its key in the blueprint, and its place among the instances of that.
    pub key: (String, usize),
    pub kind: String,
    pub depends_on: Vec<String>,
    /// An object: the blueprint's properties, evaluated.
    pub declared: Value,
    /// The name on the hypervisor.
    pub resource_name: String,
    /// Set for a machine.
    pub guest: Option<Guest>,
    pub state: &'static str,
    pub missing: bool,
}

#[derive(Clone)]
pub struct Guest {
    pub number: u32,
    pub address: Option<String>,
    pub powered_on: bool,
}

impl Guest {
    /// The `number`th machine of the tenant, from 0.
    pub fn new(number: u32, declared: &Value) -> Self {
        let assigned = Ipv4Addr::from_bits(FIRST_ADDRESS.to_bits().wrapping_add(number));
        let fixed = declared["networks"][0]["address"].as_str().filter(|it| !it.is_empty());
        let address = fixed.map_or_else(|| assigned.to_string(), Into::into);
        Self { number, address: Some(address), powered_on: true }
    }
}

impl Resource {
    pub fn properties(&self) -> Value {
        let link = match &self.guest {
            Some(_) => format!("/resources/compute/{}", self.meta.id),
            None if self.kind.ends_with(".Network") => {
                format!("/provisioning/resources/compute-networks/{}", self.meta.id)
            }
            None => format!("/provisioning/resources/{}", self.meta.id),
        };
        let mut properties = json!({"name": self.key.0, "endpointType": "vsphere"});
        extend(&mut properties, self.declared.clone());
        let identity = json!({
            "id": link,
            "resourceLink": link,
            "resourceId": self.meta.id,
            "resourceName": self.resource_name,
        });
        extend(&mut properties, identity);
        if let Some(guest) = &self.guest {
            extend(&mut properties, self.machine_properties(guest));
        }
        properties
    }

    fn machine_properties(&self, guest: &Guest) -> Value {
        let (cpus, memory) = match plain_text(&self.declared["flavor"]).to_lowercase().as_str() {
            "micro" | "x-small" => (1, 1024),
            "medium" => (2, 4096),
            "large" => (4, 8192),
            "x-large" => (8, 16384),
            _ => (1, 2048),
        };
        let or = |key: &str, usual: u32| self.declared.get(key).cloned().unwrap_or(usual.into());
        let [_, high, middle, low] = guest.number.to_be_bytes();
        let mac = format!("00:50:56:{high:02x}:{middle:02x}:{low:02x}");
        let mut networks = self.declared["networks"].as_array().cloned().unwrap_or_default();
        for (index, network) in networks.iter_mut().enumerate() {
            *network = compact(network.take());
            extend(network, json!({"deviceIndex": index}));
            if index == 0 {
                extend(network, json!({"address": guest.address, "mac_address": mac}));
            }
        }
        let windows = plain_text(&self.declared["image"]).to_lowercase().contains("windows");
        json!({
            "componentType": if self.kind == "Cloud.Machine" { "Cloud.vSphere.Machine" } else { &self.kind },
            "address": guest.address,
            "powerState": if guest.powered_on { "ON" } else { "OFF" },
            "cpuCount": or("cpuCount", cpus),
            "totalMemoryMB": or("totalMemoryMB", memory),
            // A number as a string, as real servers have it.
            "provisionGB": "20",
            "osType": if windows { "WINDOWS" } else { "LINUX" },
            "primaryMAC": mac,
            "networks": networks,
        })
    }
}
