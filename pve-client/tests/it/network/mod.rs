//! The firewall, node networks and SDN, applied to the simulator.

mod adoption;
mod firewall;
mod hand_written;
mod lifecycles;
mod mistakes;
mod staging;

use iac_core::prelude::*;
use iac_sim::pve::Cluster;
use pve_client::{LinuxBridge, LinuxBridgeBuilder, Proxmox};

use crate::resources::lab::Lab;

fn bridge(name: &str) -> LinuxBridgeBuilder {
    LinuxBridge::builder().node("pve1").name(name)
}

/// Declares the provider for `lab`'s cluster.
fn provider(lab: &Lab) -> impl Fn(&Scope) + Clone + Send + Sync + use<> {
    let config = config(lab);
    move |s| s.provider(Proxmox::from(config.clone()))
}

/// Someone else's request. `params` is like `iface=vmbr7 type=bridge`.
#[track_caller]
fn pvesh(cluster: &Cluster, request: &str, params: &str) -> serde_json::Value {
    let (method, path) = request.split_once(' ').unwrap();
    let params: Vec<_> = params.split_whitespace().map(|it| it.split_once('=').unwrap()).collect();
    cluster.pvesh(method, path, &params).unwrap()
}

fn config(lab: &Lab) -> pve_client::api::Config {
    lab.config().api_token(lab.sim.api_token())
}

fn commit_by_hand(lab: &Lab) {
    crate::resources::lab::block_on(async {
        let client = pve_client::api::Client::connect(&config(lab)).await?;
        let task = client.put(&["cluster", "sdn"], &pve_client::api::Params::new()).await?;
        client.wait(&task.as_str().unwrap().parse()?, std::time::Duration::from_secs(60)).await
    })
    .unwrap();
}
