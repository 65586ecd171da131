//! What fails the plan, before anything is changed.

use iac_core::prelude::*;
use iac_sim::vcd::{self, Config, Template};
use vcd_client::*;

use crate::lab::{Lab, assert_says, fleet, only, stack};
use crate::networking::edge;

const NO_SUCH_ID: &str = "00000000-0000-4000-8000-000000000000";

#[test]
fn unknown_names_come_with_the_choices() {
    let lab = Lab::new();
    let error = lab.refusal(&stack(|s| {
        s.data("typo", data::Catalog::builder().name("Templates"));
        let catalog = s.data("good", data::Catalog::builder().name("templates"));
        s.data("typo", data::VappTemplate::builder().catalog_id(catalog.id()).name("alma-*"));
        s.data("typo", data::SizingPolicy::builder().name("smal"));
        s.data("typo", data::OrgNetwork::builder().name("app_net"));
        s.data("typo", data::EdgeGateway::builder().name("egde"));
    }));
    for choice in ["templates", "alma-9", "small", "app-net", "edge"] {
        assert_says(&error, &[&format!("Did you mean \"{choice}\"?")]);
    }
}

#[test]
fn what_the_server_would_refuse_of_a_vm() {
    let pair = Template::new("pair").vms(["db", "app"]);
    let windows = Template::new("windows").os_type("windows2019srv_64Guest");
    let lab =
        Lab::with(Config::default().network("dmz", "10.9.0.1/24").template(pair).template(windows));
    lab.sim.create_vm("demo", "theirs", "alma-9").unwrap();
    let taken = vcd::Nic::manual(0, "app-net", [172, 30, 0, 9].into());
    lab.sim.edit_vm("theirs", |vm| vm.nics = vec![taken]).unwrap();

    let at = |ip| lab.bare().nic(Nic::manual("app-net", ip));
    let cases: [(VappVmBuilder, &[&str]); 15] = [
        (lab.vm().vapp_name("dmeo"), &["vapp_name", "no vApp \"dmeo\"", "Did you mean \"demo\""]),
        (lab.vm().name("theirs"), &["has a VM \"theirs\" already"]),
        (lab.vm().vapp_template_id(NO_SUCH_ID), &["vapp_template_id", "there is no template"]),
        (lab.vm().vapp_template_id(lab.urn("templates")), &["is not the id of a vApp template"]),
        (lab.vm().vapp_template_id(lab.urn("pair")), &["vm_name_in_template", "\"db\", \"app\""]),
        (
            lab.vm().vapp_template_id(lab.urn("windows")).computer_name("sixteen-letters1"),
            &["15 characters"],
        ),
        (
            lab.bare().nic(Nic::pool("app")),
            &["nics[0].network", "no network \"app\"", "\"app-net\""],
        ),
        (lab.bare().nic(Nic::pool("dmz")), &["VappOrgNetwork"]),
        (at("10.0.0.9"), &["nics[0].ip", "10.0.0.9 is outside", "172.30.0.0/16"]),
        (at("172.30.0.1"), &["is the gateway"]),
        (at("172.30.0.9"), &["172.30.0.9 is taken", "\"theirs\""]),
        (
            lab.vm().sizing_policy_id(NO_SUCH_ID),
            &["sizing_policy_id", "no sizing policy", "(small)"],
        ),
        (
            lab.vm().sizing_policy_id(lab.urn("small")).memory(GiB(2)),
            &["memory", "fixes this at 1024 MiB"],
        ),
        (lab.vm().storage_profile("fats"), &["storage_profile", "Did you mean \"fast\""]),
        (lab.vm().cpu_cores(2), &["1 CPUs cannot be divided into sockets of 2"]),
    ];
    for (vm, words) in cases {
        assert_says(lab.refusal(&only(vm)), &[&["vcd_vapp_vm.web"], words].concat());
    }
    lab.apply(&only(lab.vm().vapp_template_id(lab.urn("pair")).vm_name_in_template("db")));
}

#[test]
fn a_disk_smaller_than_that_of_the_template_is_never_shrunk() {
    let lab = Lab::new();
    let sized = |size| only(lab.vm().disk(Disk::scsi(0, 0).size(GiB(size))));
    // A template does not tell the size of its disks, so only the copy shows it.
    assert_says(
        lab.try_apply(&sized(8)).unwrap_err(),
        &["cannot shrink from 16384 MiB to 8192 MiB"],
    );
    assert_says(lab.refusal(&sized(8)), &["give at least 16384 MiB"]);
    lab.apply(&sized(16));
    assert_eq!((lab.sim.vms().len(), lab.web().boots), (1, 1));
}

#[test]
fn an_address_that_one_of_our_vms_drew_from_the_pool_is_taken() {
    let lab = Lab::new();
    lab.apply(&only(lab.vm()));
    let (web, ip) = (lab.vm(), lab.web().nics[0].ip.unwrap().to_string());
    let new = lab.bare().name("new").nic(Nic::manual("app-net", &ip));
    let both =
        stack(move |s| drop((s.resource("web", web.clone()), s.resource("new", new.clone()))));
    assert_says(lab.refusal(&both), &[&ip, "vcd_vapp_vm.web has it too"]);
}

#[test]
fn an_address_is_checked_against_a_network_that_is_only_planned() {
    let lab = Lab::new();
    let (edge, vm) = (edge(&lab), lab.bare());
    let error = lab.refusal(&stack(move |s| {
        let network = RoutedNetwork::builder().name("back").edge_gateway_id(&edge);
        let network = s.resource("back", network.gateway("10.1.0.1").prefix_length(24));
        let link = VappOrgNetwork::builder().vapp_name("demo").org_network_name(network.name());
        s.resource("web", vm.clone().nic(Nic::manual(s.resource("back", link).name(), "10.1.1.9")));
    }));
    assert_says(error, &["10.1.1.9 is outside the network \"back\", which is 10.1.0.0/24"]);
}

#[test]
fn objects_that_exist_are_not_taken_over() {
    let lab = Lab::new();
    let edge = edge(&lab);
    let error = lab.refusal(&stack(move |s| {
        s.resource("it", Vapp::builder().name("demo"));
        let network = RoutedNetwork::builder().name("app-net").edge_gateway_id(&edge);
        s.resource("it", network.gateway("10.1.0.1").prefix_length(24));
        s.resource("it", Firewall::builder().edge_gateway_id(NO_SUCH_ID));
    }));
    assert_says(
        error,
        &["a vApp \"demo\" already", "a network \"app-net\" already", "no edge gateway"],
    );
    let link = VappOrgNetwork::builder().vapp_name("demo").org_network_name("app-net");
    assert_says(lab.refusal(&only(link)), &["the vApp has a network \"app-net\" already"]);
}

#[test]
fn what_needs_no_server_fails_in_a_unit_test_too() {
    let refusal = |stack: crate::lab::Stack| {
        let declare = |s: &Scope, (): &()| {
            s.provider(CloudDirector::from(vcd_client::api::Config::new()));
            stack(s);
            Ok(())
        };
        iac_core::testing::plan(declare, ()).unwrap_err()
    };
    let vm = || VappVm::builder().vapp_name("demo").name("web").vapp_template_id(NO_SUCH_ID);
    let nat = NatRule::builder().edge_gateway_id(NO_SUCH_ID).name("n").rule_type(NatType::Snat);
    let network =
        RoutedNetwork::builder().name("n").edge_gateway_id(NO_SUCH_ID).gateway("10.1.0.1");
    let cases: [(_, &[&str]); 13] = [
        (only(vm().cpus(6).cpu_cores(4)), &["6 CPUs cannot be divided", "can be 1, 2, 3, 6"]),
        (only(vm().memory(MiB(1001))), &["1001 MiB is not a positive multiple of 4"]),
        (only(vm().name("web ")), &["a space at an end"]),
        (only(vm().description("a\u{1b}b")), &["description", "cannot be sent"]),
        (only(vm().nic(Nic::pool("n").ip("10.0.0.2"))), &["only a NIC in the mode Manual"]),
        (only(vm().nic(Nic::pool("n").mac("00-50"))), &["\"00-50\" is not a MAC"]),
        (only(vm().nic(Nic::pool("n")).primary_nic(1)), &["no NIC with the index 1"]),
        (only(vm().disk(Disk::scsi(0, 7).size(GiB(1)))), &["no slot scsi0:7"]),
        (only(vm().metadata_entry(Entry::new("..", "x"))), &["a key is a name"]),
        (
            fleet(vm().nic(Nic::manual("n", "10.0.0.2")), 2),
            &["the address 10.0.0.2", "declared twice"],
        ),
        (only(nat.dnat_external_port("http")), &["\"http\" is not a port", "needs this address"]),
        (only(network.clone().prefix_length(33)), &["33 is too long"]),
        (
            only(network.prefix_length(24).static_ip_pool(["10.1.0.9-10.1.1.9"])),
            &["outside the network"],
        ),
    ];
    for (stack, words) in cases {
        assert_says(refusal(stack), words);
    }
    for name in ["web_1", "-web", "123", "", "wéb", "a.b", &"a".repeat(64)] {
        assert_says(
            refusal(only(vm().computer_name(name))),
            &["computer_name", "is not a valid computer name"],
        );
    }
}
