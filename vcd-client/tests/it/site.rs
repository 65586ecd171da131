//! A stack with every resource, in two versions that differ in each of them.

use iac_core::prelude::*;
use vcd_client::*;

use crate::lab::{Stack, stack};

/// What [`Lab::census`](crate::lab::Lab::census) gives once either version is applied.
pub const CENSUS: [usize; 7] = [3, 2, 2, 1, 1, 1, 1];

pub fn site(version: u32) -> Stack {
    stack(move |s| {
        let (label, size) = (format!("version {version}"), u64::from(version));
        let catalog = s.data("catalog", data::Catalog::builder().name("templates"));
        let template = data::VappTemplate::builder().catalog_id(catalog.id()).name("alma-9");
        let template = s.data("alma", template);
        let edge = s.data("edge", data::EdgeGateway::builder().name("edge"));
        let ssh = s.data("ssh", data::PortProfile::builder().name("SSH"));

        let network = RoutedNetwork::builder().name("back").edge_gateway_id(edge.id());
        let network = network.gateway("10.1.0.1").prefix_length(24).description(&label);
        let network = s.resource("back", network.static_ip_pool(["10.1.0.100-10.1.0.199"]));
        let vapp = s.resource("shop", Vapp::builder().name("shop").description(&label));
        let link =
            VappOrgNetwork::builder().vapp_name(vapp.name()).org_network_name(network.name());
        let link = s.resource("back", link);

        s.for_each("app", ["a", "b"], |name, _| {
            VappVm::builder()
                .vapp_name(vapp.name())
                .name(name)
                .computer_name(name)
                .vapp_template_id(template.id())
                .memory(GiB(size))
                .nic(Nic::pool(link.name()))
                .disk(Disk::scsi(0, 1).size(GiB(size)))
                .metadata_entry(Entry::new("label", &label))
                .guest_property(Entry::new("label", &label))
                .customization(Customization::once().initscript("setup"))
        });
        let solo = Vm::builder().name("solo").vapp_template_id(template.id()).cpus(version);
        let solo = s.resource("solo", solo.nic(Nic::manual(network.name(), "10.1.0.9")));
        let disk = s.resource("data", IndependentDisk::builder().name("data").size(GiB(size)));
        s.resource("data", DiskAttachment::builder().disk_id(disk.id()).vm_id(solo.id()));

        let set = IpSet::builder().edge_gateway_id(edge.id()).name("admins");
        let set = s.resource("admins", set.ip_addresses([format!("198.51.100.{version}")]));
        let rule =
            FirewallRule::allow("ssh").source_ids([set.id()]).app_port_profile_ids([ssh.id()]);
        s.resource(
            "edge",
            Firewall::builder().edge_gateway_id(edge.id()).rule(rule.logging(version > 1)),
        );
        let nat =
            NatRule::builder().edge_gateway_id(edge.id()).name("ssh").rule_type(NatType::Dnat);
        let nat =
            nat.external_address(edge.primary_ip()).internal_address(solo.nic(0).ip().required());
        s.resource(
            "ssh",
            nat.dnat_external_port(format!("220{version}")).app_port_profile_id(ssh.id()),
        );
    })
}
