//! The organization's networks.

use serde_json::{Value, json};

use super::fields::Fields;
use super::{Call, LARGEST_PAGE, Reply, single};
use crate::vcd::model::vm::Stage;
use crate::vcd::wire::error::{ApiError, Result, require};
use crate::vcd::wire::urn;
use crate::vcd::{Network, Subnet};

const LARGEST_NETWORK_PAGE: usize = 32;
const FILTERS: &str =
    "ownerRef.id orgVdc.id orgRef.id networkType connection.routerRef.id _context";
const NETWORK_FIELDS: &str = "id name description subnets backingNetworkId backingNetworkType \
    parentNetworkId networkType orgVdc ownerRef orgVdcIsNsxTBacked orgRef connection \
    isDefaultNetwork shared enableDualSubnetNetwork status lastTaskFailureMessage \
    guestVlanTaggingAllowed retainNicResources crossVdcNetworkId crossVdcNetworkLocationId \
    overlayId totalIpCount usedIpCount routeAdvertised securityGroups segmentProfileTemplateRef";
const SUBNET_FIELDS: &str = "gateway prefixLength dnsSuffix dnsServer1 dnsServer2 ipRanges enabled totalIpCount usedIpCount";

impl Call<'_> {
    pub(super) fn networks(&mut self, rest: &[&str]) -> Result<Reply> {
        let networks = &self.state.networks;
        match (self.method, rest) {
            ("GET", []) => {
                let values = networks.iter().map(|network| self.network_json(network));
                self.listing(values, FILTERS, LARGEST_NETWORK_PAGE)
            }
            ("GET", [id]) => single(self.network_json(networks.get(id)?)),
            ("GET", [id, "allocatedIpAddresses"]) => {
                let taken = self.state.addresses.get(&networks.get(id)?.id).into_iter().flatten();
                let values = taken.filter_map(|(ip, vm)| {
                    let vm = self.state.vms.lookup(vm)?;
                    Some(json!({
                        "ipAddress": ip,
                        "allocationType": "VM_ALLOCATED",
                        "deployed": vm.deployed,
                        "entityId": vm.id,
                        "entityName": vm.name,
                        "vAppName": self.state.name_of(&vm.vapp),
                    }))
                });
                self.listing(values, "ipAddress allocationType", LARGEST_PAGE)
            }
            ("POST", []) => self.save_network(urn::new("network"), Stage::Creating),
            ("PUT", [id]) => self.save_network(networks.get(id)?.id.clone(), Stage::Ready),
            ("DELETE", [id]) => {
                let Network { id, edge_gateway, .. } = networks.get(id)?.clone();
                let job =
                    self.state.admit("orgVdcNetworkDelete", &id, edge_gateway.as_slice(), &[])?;
                self.state.check_network_unused(&id)?;
                Ok(Reply::Task(self.state.start(job, move |state| state.remove(&id))))
            }
            _ => Err(ApiError::unknown_path()),
        }
    }

    fn save_network(&mut self, id: String, stage: Stage) -> Result<Reply> {
        let network = read_network(&self.json_body()?, id.clone())?;
        let is_new = stage == Stage::Creating;
        let operation = if is_new { "orgVdcNetworkCreate" } else { "orgVdcNetworkUpdate" };
        let mut job = self.state.admit(operation, &id, network.edge_gateway.as_slice(), &[])?;
        self.state.check_network(&network)?;
        if is_new {
            self.state.networks.put(Network { stage, ..network.clone() });
            let id = id.clone();
            job = job.undo(move |state| drop(state.networks.remove(&id)));
        }
        Ok(Reply::Task(
            self.state
                .start(job, move |state| state.networks.get_mut(&id).map(|old| *old = network)),
        ))
    }

    fn network_json(&self, network: &Network) -> Value {
        let Network { id, subnet, interface_type, .. } = network;
        let ranges = subnet
            .pool
            .iter()
            .map(|it| json!({"startAddress": it.start(), "endAddress": it.end()}));
        let dns = subnet.dns.map(|server| server.map(|ip| ip.to_string()).unwrap_or_default());
        let connection = network.edge_gateway.as_ref().map(|edge| {
            json!({
                "routerRef": self.entity_ref(edge),
                "connectionType": interface_type,
                "connectionTypeValue": interface_type,
                "connected": true,
            })
        });
        json!({
            "id": id,
            "name": network.name,
            "description": network.description,
            "status": if network.stage == Stage::Ready { "REALIZED" } else { "PENDING" },
            "networkType": if connection.is_some() { "NAT_ROUTED" } else { "ISOLATED" },
            "backingNetworkType": "NSXT_FLEXIBLE_SEGMENT",
            "ownerRef": self.entity_ref(&network.vdc),
            "orgVdc": self.entity_ref(&network.vdc),
            "orgRef": self.entity_ref(&self.state.org.id),
            "orgVdcIsNsxTBacked": true,
            "connection": connection,
            "subnets": {"values": [{
                "gateway": subnet.gateway,
                "prefixLength": subnet.prefix_length,
                "dnsSuffix": subnet.dns_suffix,
                "dnsServer1": dns[0],
                "dnsServer2": dns[1],
                "ipRanges": {"values": (!subnet.pool.is_empty()).then(|| ranges.collect::<Vec<_>>())},
                "enabled": true,
            }]},
            "shared": false,
            "enableDualSubnetNetwork": false,
            "guestVlanTaggingAllowed": network.guest_vlan_allowed,
            "routeAdvertised": network.route_advertised,
            "totalIpCount": subnet.pool_size(),
            "usedIpCount": self.state.used_addresses(id),
        })
    }
}

fn read_network(body: &Value, id: String) -> Result<Network> {
    let fields = Fields::of(body, NETWORK_FIELDS)?;
    let edge_gateway = fields.filled("connection.routerRef.id")?;
    let kind = fields.choice(&["networkType"], "NAT_ROUTED ISOLATED")?;
    require!(
        kind.is_some_and(|kind| (kind == "NAT_ROUTED") == edge_gateway.is_some()),
        "A network needs a networkType, and a connection.routerRef exactly if that is NAT_ROUTED."
    );
    let interface_type = fields.choice(
        &["connection.connectionTypeValue", "connection.connectionType"],
        "INTERNAL SUBINTERFACE DISTRIBUTED NON_DISTRIBUTED",
    )?;
    let [subnet] = &fields.list("subnets.values")?[..] else {
        return Err(ApiError::bad("A network needs exactly one subnet."));
    };
    Ok(Network {
        id,
        name: fields.required("name")?,
        description: fields.text("description")?,
        vdc: fields.filled("orgVdc.id")?.map_or_else(|| fields.required("ownerRef.id"), Ok)?,
        edge_gateway,
        subnet: read_subnet(subnet)?,
        interface_type: interface_type.unwrap_or_else(|| "INTERNAL".into()),
        guest_vlan_allowed: fields.get("guestVlanTaggingAllowed")?.unwrap_or(false),
        route_advertised: fields.get("routeAdvertised")?.unwrap_or(false),
        stage: Stage::Ready,
    })
}

fn read_subnet(subnet: &Value) -> Result<Subnet> {
    let fields = Fields::of(subnet, SUBNET_FIELDS)?;
    let server = |name| fields.filled(name)?.map(|_| fields.required(name)).transpose();
    let range = |range: &Value| {
        let range = Fields::of(range, "startAddress endAddress")?;
        Ok(range.required("startAddress")?..=range.required("endAddress")?)
    };
    Ok(Subnet {
        gateway: fields.required("gateway")?,
        prefix_length: fields.required("prefixLength")?,
        dns: [server("dnsServer1")?, server("dnsServer2")?],
        dns_suffix: fields.text("dnsSuffix")?,
        pool: fields.list("ipRanges.values")?.iter().map(range).collect::<Result<_>>()?,
    })
}
