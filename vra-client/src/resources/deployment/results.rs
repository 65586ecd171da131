//! What a deployment gives the rest of the stack.

use std::collections::BTreeMap;
use std::net::IpAddr;

use iac_core::Value;
use iac_core::backend::Host;
use indexmap::IndexMap;
use serde::Serialize;
use serde_json::{Map, Value as Json};

use super::{Deployment, DeploymentRef};
use crate::{DeploymentResource, data};

/// One virtual machine of a deployment.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct DeployedMachine {
    /// Its name on its cloud, such as `web-752`.
    pub name: String,
    /// Its name in the blueprint, such as `web[0]`.
    pub resource: String,
    /// Its primary address, once its guest has reported one.
    pub address: Option<IpAddr>,
}

fn present_machines(resources: &[DeploymentResource]) -> impl Iterator<Item = &DeploymentResource> {
    resources.iter().filter(|one| one.is_machine() && !one.is_missing())
}

/// A resource's tags, spelled as vRA's filters spell them: `key:value`.
pub(super) fn tags(resource: &DeploymentResource) -> impl Iterator<Item = String> {
    let tags = resource.properties.get("tags").and_then(Json::as_array).into_iter().flatten();
    tags.filter_map(|tag| {
        let key = tag["key"].as_str()?;
        Some(match tag["value"].as_str().unwrap_or_default() {
            "" => key.to_owned(),
            value => format!("{key}:{value}"),
        })
    })
}

pub(super) fn hosts(deployment: &Deployment) -> Vec<Host> {
    let host = |one: &DeploymentResource| {
        Host::new(one.resource_name().unwrap_or(&one.name))
            .address(one.address())
            .tags(tags(one))
            .variable("vra_deployment", &*deployment.name)
            .variable("vra_deployment_id", deployment.id.as_str())
            .variable("vra_resource", &*one.name)
    };
    present_machines(&deployment.resources).map(host).collect()
}

fn machines(resources: &[DeploymentResource]) -> Vec<DeployedMachine> {
    let machine = |one: &DeploymentResource| DeployedMachine {
        name: one.resource_name().unwrap_or(&one.name).to_owned(),
        resource: one.name.clone(),
        address: one.address(),
    };
    present_machines(resources).map(machine).collect()
}

fn addresses(resources: &[DeploymentResource]) -> IndexMap<String, IpAddr> {
    machines(resources).into_iter().filter_map(|vm| Some((vm.name, vm.address?))).collect()
}

/// Some releases give every instance of a `count` the same name. They get the usual index here.
fn properties(resources: &[DeploymentResource]) -> IndexMap<String, Map<String, Json>> {
    let mut by_name: BTreeMap<&str, (usize, usize)> = BTreeMap::new();
    resources.iter().for_each(|one| by_name.entry(&one.name).or_default().0 += 1);
    let named = resources.iter().map(|one| {
        let (all, seen) = by_name.entry(&one.name).or_default();
        let name = if *all > 1 { format!("{}[{seen}]", one.name) } else { one.name.clone() };
        *seen += 1;
        (name, one.properties.clone())
    });
    named.collect()
}

macro_rules! results {
    ($($reference:ty),*) => {$(
        impl $reference {
            /// Its machines, in the order of their names in the blueprint.
            pub fn machines(&self) -> Value<Vec<DeployedMachine>> {
                self.resources().map(|resources| machines(resources))
            }

            /// The address of each machine that has one, by the machine's name on its cloud.
            pub fn addresses_by_vm_name(&self) -> Value<IndexMap<String, IpAddr>> {
                self.resources().map(|resources| addresses(resources))
            }

            /// The address of its first machine that has one. It is an error if none has.
            #[track_caller]
            pub fn ip_address(&self) -> Value<IpAddr> {
                self.resources().try_map(|resources| {
                    let first = addresses(resources).into_values().next();
                    first.ok_or("no machine of the deployment has reported an address")
                })
            }

            /// The properties of each resource, by its name in the blueprint.
            pub fn resource_properties_by_name(&self) -> Value<IndexMap<String, Map<String, Json>>> {
                self.resources().map(|resources| properties(resources))
            }
        }
    )*};
}

results!(DeploymentRef, data::DeploymentRef);
