//! Addresses from the guest agent.

use std::net::{IpAddr, Ipv4Addr};
use std::time::Duration;

use iac_sim::{Exchange, pve};
use pve_client::{Nic, VmBuilder};

use super::lab::*;

fn leased() -> VmBuilder {
    bare().vm_id(100).agent(true).disk(disk(0, 8)).nic(Nic::bridge("vmbr0").ipv4("dhcp"))
}

fn asking(vm: VmBuilder) -> Stack {
    stack(move |s| {
        let web = s.resource("web", vm.clone());
        s.output("ipv4", web.ipv4());
        s.output("all", web.addresses());
    })
}

fn questions(requests: &[Exchange]) -> usize {
    requests.iter().filter(|request| request.path.contains("/agent/")).count()
}

#[test]
fn apply_waits_for_an_address_that_the_stack_uses_and_says_so() {
    let lab =
        Lab::with(pve::Config::default().agent_delay(Duration::from_millis(50)).log_to_env_dir());
    lab.apply(&asking(leased()));
    assert_says(lab.progress(), &["for the guest agent to report an address"]);
    let state = lab.state();
    let ipv4: Ipv4Addr = state.output("ipv4").unwrap().value().unwrap();
    let all: Vec<IpAddr> = state.output("all").unwrap().value().unwrap();
    assert!(all.contains(&ipv4.into()) && !all.iter().any(IpAddr::is_loopback), "{all:?}");
    lab.destroy_all();
}

#[test]
fn a_missing_agent_holds_up_nothing_that_does_not_need_it() {
    let lab = Lab::new();
    lab.sim.set_agent_installed(100, false);
    assert_eq!(questions(&lab.requests(|| lab.apply(&only(leased()))).1), 0);

    let needy = asking(leased().agent_timeout(0));
    assert_eq!(questions(&lab.requests(|| lab.plan(&needy)).1), 1);
    assert_says(lab.try_apply(&needy).unwrap_err(), &["no address within 0 s", "qemu-guest-agent"]);

    lab.sim.set_agent_installed(100, true);
    lab.apply(&needy);
    assert_eq!(lab.web().starts, 1);
}

#[test]
fn the_last_address_stays_while_the_agent_is_silent() {
    let lab = Lab::new();
    lab.apply(&asking(leased()));
    lab.sim.set_agent_installed(100, false);
    assert!(lab.plan(&asking(leased())).is_empty());
    assert!(lab.plan(&asking(leased().started(false))).outputs().is_empty());
}

#[test]
fn a_missing_permission_ends_the_wait_at_once() {
    let lab = Lab::new();
    for privilege in ["VM.GuestAgent.Audit", "VM.GuestAgent.Unrestricted"] {
        lab.sim.deny("/vms", privilege).unwrap();
    }
    let (outcome, requests) = lab.requests(|| lab.try_apply(&asking(leased())));
    assert_says(outcome.unwrap_err(), &["VM.GuestAgent", "is in state"]);
    // The second is asked while the VM is put in state.
    assert_eq!(questions(&requests), 2);
}

#[test]
fn a_static_address_is_known_when_planning_and_needs_no_agent() {
    let lab = Lab::new();
    let at = |address: &'static str| {
        stack(move |s| {
            let vm = bare().agent(true).disk(disk(0, 8)).nic(Nic::bridge("vmbr0").ipv4(address));
            s.output("ipv4", s.resource("web", vm).ipv4());
        })
    };
    let (text, requests) = lab.requests(|| lab.apply(&at("192.0.2.10/24")));
    assert_says(text, &[r#"+ ipv4 = "192.0.2.10""#]);
    assert_eq!(questions(&requests), 0);
    assert_says(lab.apply(&at("192.0.2.11/24")), &[r#"~ ipv4 = "192.0.2.10" -> "192.0.2.11""#]);
    assert_says(lab.apply(&at("dhcp")), &[r#"~ ipv4 = "192.0.2.11" -> (known after apply)"#]);
}

#[test]
fn an_address_that_nothing_can_give_is_a_plan_error() {
    let lab = Lab::new();
    assert_says(
        lab.refusal(&asking(leased().agent(false))),
        &["neither a static address nor an agent"],
    );
    assert_says(lab.refusal(&asking(leased().started(false))), &["while it is stopped"]);
    assert_says(lab.refusal(&asking(bare().agent(true))), &["no NIC"]);
}
