//! Every resource, through the shared suite.

use iac_core::prelude::*;
use iac_core::testing::Lifecycle;
use iac_sim::vcd::Config;
use vcd_client::*;

use crate::lab::Lab;

/// Declares the provider, and gives the id of the simulator's object `name`.
fn with_id(lab: &Lab, name: &str) -> impl Fn(&Scope) -> String + Send + Sync + use<> {
    let (provider, id) = (lab.provider.clone(), lab.urn(name));
    move |s| {
        s.provider(provider.clone());
        id.clone()
    }
}

#[test]
fn vapp() -> Result<()> {
    let lab = Lab::new();
    Lifecycle::new(with_id(&lab, "demo"), |_| Vapp::builder().name("shop").description("first"))
        .update(|_| Vapp::builder().name("shop.example, (b); c").description("second"))
        .run()
}

#[test]
fn vapp_org_network() -> Result<()> {
    let lab =
        Lab::with(Config::default().network("dmz", "10.9.0.1/24").network("a.b", "10.8.0.1/24"));
    let link = |name| VappOrgNetwork::builder().vapp_name("demo").org_network_name(name);
    Lifecycle::new(with_id(&lab, "demo"), move |_| link("dmz")).replace(move |_| link("a.b")).run()
}

#[test]
fn vapp_vm() -> Result<()> {
    let lab = Lab::with(Config::default().vapps(["demo", "other.one"]));
    let vm = |template: &String, size| {
        VappVm::builder()
            .vapp_name("demo")
            .name("web")
            .vapp_template_id(template)
            .memory(GiB(size))
            .nic(Nic::pool("app-net").adapter_type("vmxnet3"))
            .metadata_entry(Entry::new("size", size.to_string()))
            .guest_property(Entry::new("token", Value::new("hunter2".to_owned()).secret()))
            .customization(Customization::once().initscript("setup").admin_password("hunter3"))
    };
    let grown = move |template: &String| {
        vm(template, 2).name("web.example.com").disk(Disk::scsi(0, 0).size(GiB(40)))
    };
    Lifecycle::new(with_id(&lab, "alma-9"), move |template| vm(template, 1))
        .update(move |template| vm(template, 2).name("web.example.com"))
        .one_way_update(grown)
        .replace(move |template| grown(template).vapp_name("other.one"))
        .run()
}

#[test]
fn standalone_vm() -> Result<()> {
    let lab = Lab::new();
    let vm = |template: &String| Vm::builder().vapp_template_id(template).nic(Nic::pool("app-net"));
    Lifecycle::new(with_id(&lab, "alma-9"), move |template| vm(template).name("web").cpus(1))
        .update(move |template| vm(template).name("web.example.com").cpus(2))
        .run()
}

#[test]
fn independent_disk() -> Result<()> {
    let lab = Lab::new();
    let disk =
        |name, size| IndependentDisk::builder().name(name).size(GiB(size)).bus(DiskBus::Sata);
    Lifecycle::new(with_id(&lab, "demo"), move |_| disk("data", 1))
        .update(move |_| disk("logs", 1))
        .one_way_update(move |_| disk("logs", 2).storage_profile("fast"))
        .replace(move |_| disk("logs", 2).bus(DiskBus::Paravirtual))
        .run()
}

#[test]
fn disk_attachment() -> Result<()> {
    let lab = Lab::new();
    lab.sim.create_vm("demo", "web", "alma-9").unwrap();
    let vm = with_id(&lab, "web");
    let setup = move |s: &Scope| {
        let vm = vm(s);
        let disk = s.resource("data", IndependentDisk::builder().name("data").size(GiB(1)));
        DiskAttachment::builder().disk_id(disk.id()).vm_id(vm)
    };
    Lifecycle::new(setup, Clone::clone)
        .replace(|attachment| attachment.clone().bus_number(1).unit_number(3))
        .run()
}

#[test]
fn routed_network() -> Result<()> {
    let lab = Lab::new();
    let network = |edge: &String| {
        RoutedNetwork::builder()
            .name("back")
            .edge_gateway_id(edge)
            .gateway("10.1.0.1")
            .prefix_length(24)
    };
    Lifecycle::new(with_id(&lab, "edge"), move |edge| network(edge).dns1("10.1.0.2"))
        .update(move |edge| {
            network(edge).name("10.1.0.0/24").static_ip_pool(["10.1.0.50-10.1.0.59"])
        })
        .replace(move |edge| network(edge).prefix_length(23))
        .run()
}

#[test]
fn nat_rule() -> Result<()> {
    let lab = Lab::new();
    let rule = |edge: &String| {
        let rule = NatRule::builder().edge_gateway_id(edge).name("in").rule_type(NatType::Dnat);
        rule.external_address("203.0.113.10").internal_address("172.30.0.10")
    };
    Lifecycle::new(with_id(&lab, "edge"), rule)
        .update(move |edge| rule(edge).name("to 172.30.0.10").dnat_external_port("8443"))
        .run()
}

#[test]
fn ip_set() -> Result<()> {
    let lab = Lab::new();
    let set = |edge: &String, name| IpSet::builder().edge_gateway_id(edge).name(name);
    Lifecycle::new(with_id(&lab, "edge"), move |edge| {
        set(edge, "admins").ip_addresses(["192.0.2.1"])
    })
    .update(move |edge| set(edge, "v1.2").ip_addresses(["192.0.2.1-192.0.2.9", "198.51.100.0/24"]))
    .run()
}

#[test]
fn firewall() -> Result<()> {
    let lab = Lab::new();
    let on = |edge: &String| Firewall::builder().edge_gateway_id(edge);
    let (allow, drop) = (FirewallRule::allow, FirewallRule::drop);
    Lifecycle::new(with_id(&lab, "edge"), move |edge| on(edge).rules([allow("a"), allow("b")]))
        .update(move |edge| on(edge).rules([drop("b"), allow("a")]))
        .one_way_update(move |edge| on(edge).rules([drop("b"), allow("c")]))
        .run()
}
