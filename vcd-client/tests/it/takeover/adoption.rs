//! States that OpenTofu and vmware/vcd 3.14.1 wrote for the stacks in `iac-sim/tests/outside/vcd`.
//!
//! Each simulator draws its own ids, so a test builds the objects again and puts their ids in.

use iac_core::prelude::*;
use iac_core::store::{MemoryStore, Store, Stored};
use iac_sim::vcd;
use serde_json::Value as Json;
use vcd_client::*;

use super::{import_blocks, take_over};
use crate::lab::{Lab, Stack, assert_says, block_on, stack};

const MACHINES: [(&str, [u8; 4], u64); 2] =
    [("web", [172, 30, 21, 100], 2048), ("db", [172, 30, 21, 101], 4096)];

fn script(ip: std::net::Ipv4Addr) -> String {
    format!("#!/bin/sh\n[ \"$1\" = postcustomization ] && echo '<{ip}/16>' > /etc/motd\n")
}

fn template(s: &Scope) -> Value<TemplateId> {
    let catalog = s.data("images", data::Catalog::builder().name("templates"));
    s.data("linux", data::VappTemplate::builder().catalog_id(catalog.id()).name("alma-9")).id()
}

/// `fleet.tf`, after the second apply that switches customization off.
pub fn fleet(mode: CustomizationMode) -> Stack {
    stack(move |s| {
        let template = template(s);
        s.for_each(
            "VMs",
            IndexMap::from(MACHINES.map(|vm| (vm.0, vm))),
            |name, (_, ip, memory)| {
                VappVm::builder()
                    .vapp_name("demo")
                    .name(name)
                    .computer_name(name)
                    .vapp_template_id(&template)
                    .cpus(2)
                    .cpu_cores(2)
                    .memory(MiB(memory))
                    .nic(Nic::manual("app-net", std::net::IpAddr::from(ip)))
                    .customization(
                        Customization::builder().mode(mode).initscript(script(ip.into())),
                    )
            },
        );
    })
}

/// `tenant.tf`, but for its `vcd_vm_internal_disk`.
pub fn tenant() -> Stack {
    stack(|s| {
        let template = template(s);
        let edge = s.data("edge", data::EdgeGateway::builder().name("edge"));
        let https = s.data("https", data::PortProfile::builder().name("HTTPS"));
        let size = s.data("size", data::SizingPolicy::builder().name("medium"));

        let dmz =
            RoutedNetwork::builder().edge_gateway_id(edge.id()).name("dmz").gateway("10.9.0.1");
        let dmz = s.resource(
            "dmz",
            dmz.prefix_length(24).dns1("10.9.0.2").static_ip_pool(["10.9.0.10-10.9.0.19"]),
        );
        let office = IpSet::builder().edge_gateway_id(edge.id()).name("office");
        let office = s.resource("office", office.ip_addresses(["198.51.100.0/24"]));
        let rule =
            FirewallRule::allow("office in").direction(Direction::In).ip_protocol(IpProtocol::Ipv4);
        let rule = rule.source_ids([office.id()]).app_port_profile_ids([https.id()]);
        s.resource("edge", Firewall::builder().edge_gateway_id(edge.id()).rule(rule));
        let nat =
            NatRule::builder().edge_gateway_id(edge.id()).name("shop").rule_type(NatType::Dnat);
        s.resource(
            "shop",
            nat.external_address(edge.primary_ip())
                .internal_address("10.9.0.10")
                .dnat_external_port("443"),
        );

        s.resource(
            "data",
            IndependentDisk::builder().name("data").size(GiB(1)).bus(DiskBus::Paravirtual),
        );
        let shop = s.resource("shop", Vapp::builder().name("shop").description("Carts"));
        let link = s.resource(
            "dmz",
            VappOrgNetwork::builder().vapp_name(shop.name()).org_network_name(dmz.name()),
        );
        let cart = VappVm::builder()
            .vapp_name(shop.name())
            .name("cart")
            .vapp_template_id(&template)
            .sizing_policy_id(size.id())
            .storage_profile("fast")
            .cpu_hot_add_enabled(true)
            .memory_hot_add_enabled(true)
            .guest_property(Entry::new("guestinfo.role", "cart"))
            .disk(Disk::scsi(0, 0).size(GiB(20)))
            .nics([Nic::pool(link.name()), Nic::dhcp(link.name()), Nic::none()])
            .metadata_entry(Entry::new("replicas", "1"));
        s.resource("cart", cart);
        let bastion = Vm::builder().name("bastion").vapp_template_id(&template).memory(MiB(512));
        s.resource("bastion", bastion.nic(Nic::pool("app-net")));
    })
}

/// Gives the lab Terraform's `state` in place of its own.
pub fn inherit(lab: &mut Lab, state: &str) {
    lab.store = MemoryStore::from(Stored::new(state.into(), Vec::new()));
}

/// `state`, with the id of each resource that the lab has a namesake of.
fn with_ids_of(lab: &Lab, state: &str) -> String {
    let (json, edge): (Json, _) =
        (serde_json::from_str(state).unwrap(), lab.sim.edge_gateway("edge").unwrap());
    let resources = json["resources"].as_array().unwrap().iter();
    resources.flat_map(|it| it["instances"].as_array().unwrap()).fold(
        state.to_owned(),
        |state, instance| {
            let [Some(id), Some(name)] =
                ["id", "name"].map(|key| instance["attributes"][key].as_str())
            else {
                return state;
            };
            let ours = match id.split(':').nth(2) {
                None => {
                    edge.nat_rules.first().and_then(|rule| rule["id"].as_str().map(str::to_owned))
                }
                Some(_) => lab.find_urn(name),
            };
            ours.map_or(state.clone(), |ours| state.replace(id, &ours))
        },
    )
}

fn fleet_by_hand(config: vcd::Config) -> (Lab, String) {
    let lab = Lab::with(config);
    for (name, ip, memory) in MACHINES {
        lab.sim.create_vm("demo", name, "alma-9").unwrap();
        let edit = |vm: &mut vcd::Vm| {
            (vm.cpus, vm.cores_per_socket, vm.memory_mb) = (2, 2, memory);
            vm.nics = vec![vcd::Nic::manual(0, "app-net", ip.into())];
            (vm.customization.enabled, vm.customization.script) = (false, Some(script(ip.into())));
            vm.customization.computer_name = name.to_owned();
        };
        lab.sim.edit_vm(name, edit).unwrap();
        lab.sim.power_on(name).unwrap();
    }
    let state = with_ids_of(&lab, include_str!("fleet.tfstate.json"));
    (lab, state)
}

#[test]
fn a_fleet_is_adopted_untouched_whether_its_customization_is_called_off_or_once() {
    for mode in [CustomizationMode::Off, CustomizationMode::Once] {
        let (mut lab, state) = fleet_by_hand(vcd::Config::default());
        inherit(&mut lab, &state);
        let plan = take_over(&lab, &fleet(mode));
        assert_says(&plan, &["2 to adopt"]);
        assert!(plan.warnings().is_empty(), "{:?}", plan.warnings());
        assert_says(
            import_blocks(&lab, &fleet(mode)),
            &["to = vcd_vapp_vm.VMs[\"db\"]\n  id = \"acme.Acme vDC.demo.db\""],
        );
    }
}

#[test]
fn what_differs_or_is_gone_shows_in_the_plan_that_adopts() {
    let (mut lab, state) = fleet_by_hand(vcd::Config::default());
    inherit(&mut lab, &state);
    lab.sim.delete("db").unwrap();
    lab.sim.edit_vm("web", |vm| vm.customization.script = Some("edited".to_owned())).unwrap();
    assert_says(
        lab.apply(&fleet(CustomizationMode::Off)),
        &["1 to add, 1 to change", "initscript"],
    );
    assert_eq!(lab.web().boots, 1);
}

#[test]
fn an_entry_of_another_vdc_is_refused() {
    let (mut lab, state) = fleet_by_hand(vcd::Config::default().vdcs(["Acme vDC", "Other"]));
    inherit(&mut lab, &state);
    lab.provider = crate::lab::login(&lab.sim).vdc("Other").into();
    assert_says(
        lab.refusal(&fleet(CustomizationMode::Off)),
        &["it is in the VDC \"Acme vDC\"", "`using`"],
    );
}

#[test]
fn every_type_is_adopted_and_one_that_we_lack_is_kept() {
    let mut lab = Lab::new();
    lab.apply(&tenant());
    let state = with_ids_of(&lab, include_str!("tenant.tfstate.json"));
    inherit(&mut lab, &state);
    assert_says(take_over(&lab, &tenant()), &["9 to adopt"]);
    lab.try_destroy().unwrap();
    assert_eq!(lab.census(), [0, 1, 1, 0, 0, 0, 0]);
    let stored = block_on(lab.store.read()).unwrap();
    assert_says(String::from_utf8_lossy(stored.snapshot()), &["vcd_vm_internal_disk"]);
}
