//! What reaches the guest through cloud-init.

use iac_core::Action;
use pve_client::{CloudInit, CloudInitBuilder, Nic, VmBuilder};

use super::lab::*;

const PASSWORD: &str = "marker&pass=word";

fn login() -> CloudInitBuilder {
    let keys = format!("# admins\r\n{SSH_KEY}\r\n");
    let settings = CloudInit::builder().user("ops").password(PASSWORD).ssh_keys([keys]);
    settings.dns_servers(["192.0.2.53", "2001:db8::53"]).dns_domain("lab.example").upgrade(false)
}

fn server(address: &str) -> VmBuilder {
    let nic = Nic::bridge("vmbr0").ipv4(address).ipv6("2001:db8::10/64").gateway6("2001:db8::1");
    bare().disk(disk(0, 8)).nic(nic)
}

#[test]
fn the_guest_boots_with_every_setting() {
    let lab = Lab::new();
    lab.apply(&only(server("dhcp").cloud_init(login())));
    let vm = lab.web();
    let booted = |key: &str| vm.booted_cloud_init[key].as_str();
    assert_eq!((booted("ciuser"), booted("cipassword")), ("ops", PASSWORD));
    assert_eq!(
        percent_encoding::percent_decode_str(booted("sshkeys")).decode_utf8().unwrap(),
        SSH_KEY
    );
    assert_eq!(
        (booted("nameserver"), booted("searchdomain")),
        ("192.0.2.53 2001:db8::53", "lab.example")
    );
    assert_eq!(booted("ipconfig0"), "ip=dhcp,ip6=2001:db8::10/64,gw6=2001:db8::1");
    assert_eq!(vm.option("ciupgrade"), Some("0"));
    lab.destroy_all();
}

#[test]
fn editing_or_removing_it_neither_replaces_nor_restarts() {
    let lab = Lab::new();
    lab.apply(&only(server("dhcp").cloud_init(login())));
    let before = lab.web();
    let edited = server("192.0.2.10/24").cloud_init(login().user("admin"));
    for (vm, user) in [(edited, Some("admin")), (web(), None)] {
        let plan = lab.plan(&only(vm.clone()));
        assert_eq!(plan.resource(WEB).unwrap().action(), Action::Update);
        assert_says(lab.apply(&only(vm)), &["the guest sees this at its next start"]);
        let after = lab.web();
        assert_eq!((after.option("ciuser"), after.starts), (user, 1));
        assert_eq!(after.option("scsi0"), before.option("scsi0"));
    }
    assert_eq!((lab.web().option("cipassword"), lab.web().option("ipconfig0")), (None, None));
}

#[test]
fn the_password_is_sent_only_when_it_changes_and_is_kept_nowhere() {
    let lab = Lab::new();
    let with = |settings| only(web().cloud_init(settings));
    let mut seen = lab.apply(&with(login()));
    let (text, requests) = lab.requests(|| lab.apply(&with(login().user("admin"))));
    assert!(requests.iter().all(|request| request.param("cipassword").is_none()));
    seen += &text;

    let changed = with(login().password("marker2"));
    seen += &lab.apply(&changed);
    assert_eq!(lab.web().option("cipassword"), Some("marker2"));
    lab.sim.delete_option(lab.web().vmid, "cipassword").unwrap();
    seen += &lab.apply(&changed);
    assert_eq!(lab.web().option("cipassword"), Some("marker2"));

    let state = lab.state();
    seen += &state.attributes(state.addresses()[0]).unwrap().to_string();
    assert!(!(seen + &lab.progress()).contains("marker"));
}

#[test]
fn its_drive_is_put_back_and_can_be_moved() {
    let lab = Lab::new();
    lab.apply(&only(server("dhcp")));
    let vmid = lab.web().vmid;
    lab.sim.stop_vm(vmid).unwrap();
    lab.sim.delete_option(vmid, "ide2").unwrap();
    lab.apply(&only(server("dhcp")));
    assert_says(lab.web().option("ide2").unwrap(), &["local-lvm:", "cloudinit"]);

    let moved = || server("dhcp").cloud_init_datastore("fast-ssd").cloud_init_slot("scsi30");
    assert_says(lab.refusal(&only(moved().allow_restart(false))), &["only while the VM is off"]);
    lab.apply(&only(moved()));
    assert_says(lab.web().option("scsi30").unwrap(), &["fast-ssd:", "cloudinit"]);
    assert_eq!((lab.web().option("ide2"), lab.web().running), (None, true));
    lab.destroy_all();
}
