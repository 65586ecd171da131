//! `check` on a cluster.

use iac_core::check::Report;
use iac_sim::{Fault, When, pve};
use pve_client::{FirewallOptions, Pool};

use super::lab::{Lab, Stack, WEB, assert_says, block_on, image, only, stack, web};

fn site() -> Stack {
    stack(|s| {
        s.resource("web", image());
        s.resource("web", Pool::builder().name("web"));
        let vm = s.resource("web", web().vm_id(100));
        s.resource("web", FirewallOptions::builder().vm_id(vm.vm_id()).enabled(true));
    })
}

fn check(lab: &Lab, stack: &Stack) -> Report {
    let (report, requests) = lab.requests(|| block_on(lab.engine(stack).check()));
    assert!(!requests.is_empty() && requests.iter().all(|it| it.method == "GET"));
    report
}

fn missing(report: &Report) -> Vec<&str> {
    report.platforms[0].missing_permissions.keys().map(String::as_str).collect()
}

#[test]
fn a_healthy_stack_passes_before_and_after_its_apply() {
    let lab = Lab::new();
    let before = check(&lab, &site());
    lab.apply(&site());
    for report in [before, check(&lab, &site())] {
        assert!(report.passed() && report.diagnostics.is_empty(), "{report}");
        assert_says(report, &["Proxmox VE 9.", "(written for Proxmox VE 9)", "iac@pve!sim"]);
    }
}

#[test]
fn only_the_privileges_that_the_stack_needs_are_missed() {
    let lab = Lab::new();
    for (path, privilege) in [
        ("/storage/local-lvm", "Datastore.AllocateSpace"),
        ("/sdn/zones/localnetwork/vmbr0", "SDN.Use"),
        ("/vms/100", "VM.Config.Network"),
        ("/vms/101", "VM.Allocate"),
        ("/", "Sys.Console"),
        // Sys.Modify stands in for it.
        ("/", "Sys.AccessNetwork"),
    ] {
        lab.sim.deny(path, privilege).unwrap();
    }
    let report = check(&lab, &site());
    let expected = [
        "Datastore.AllocateSpace on /storage/local-lvm",
        "SDN.Use on /sdn/zones/localnetwork/vmbr0",
        "VM.Config.Network on /vms/100",
    ];
    assert_eq!((missing(&report), report.passed()), (expected.into(), false), "{report}");
    assert_says(report, &["firewall_options and proxmox_virtual_environment_vm"]);
}

#[test]
fn an_object_that_is_only_in_state_needs_its_privileges_too() {
    let lab = Lab::new();
    lab.apply(&only(web().vm_id(100)));
    lab.sim.deny("/vms", "VM.Allocate").unwrap();
    assert_eq!(missing(&check(&lab, &stack(|_| {}))), ["VM.Allocate on /vms/100"]);
}

#[test]
fn a_garbled_reply_is_told_from_other_errors() {
    let lab = Lab::with(pve::Config::default());
    lab.apply(&site());
    let garbled = When::request("GET", "/nodes/*/qemu/100/*").always();
    lab.sim.inject(garbled, Fault::status(200, "hunter2"));
    lab.sim.inject(When::request("GET", "/version").always(), Fault::status(403, "no"));

    let report = check(&lab, &site());
    let [reply] = &report.unreadable_replies[..] else { panic!("{report}") };
    assert_says(reply, &["GET /nodes/pve1/qemu/100/", WEB]);
    assert_says(&report, &["Error: GET /version", "iac@pve!sim", "1 unreadable reply and 1 error"]);
    assert!(!report.to_string().contains("hunter2"));
}

#[test]
fn a_wrong_password_is_tried_once() {
    let lab = Lab::with(pve::Config::default());
    let engine = lab.engine_with(lab.config().login("iac@pve", "hunter2"), &site());
    let (report, requests) = lab.requests(|| block_on(engine.check()));
    assert_eq!(requests.len(), 1);
    assert_says(&report, &["login      failed", "provider proxmox", "with 1 error."]);
    assert!(!report.to_string().contains("hunter2"));
}
