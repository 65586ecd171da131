//! The parsers, tried on replies that real servers gave.

use std::path::Path;

use super::client::choose_version;
use super::xml::Element;
use super::*;

fn sample(name: &str) -> Element {
    let shared = std::env::var("IAC_SHARED_DIR").expect("IAC_SHARED_DIR is not set");
    let path = Path::new(&shared).join("api/vcd/samples").join(name);
    Element::parse(&std::fs::read_to_string(path).unwrap()).unwrap()
}

#[test]
#[ignore = "needs the recorded replies in IAC_SHARED_DIR"]
fn vms_and_vapps_from_shared() {
    let vm = Vm::read(&sample("vm.xml")).unwrap();
    assert_eq!(vm.id.uuid(), "314172f1-1835-4598-b049-5c1d4dce39ad");
    assert_eq!((&*vm.name, vm.status, vm.deployed), ("Web Server VM", Status::PoweredOff, false));
    assert_eq!(vm.nics[1].network.as_deref(), Some("Localhost"));
    assert_eq!((vm.nics[0].mode, vm.primary_nic), (AllocationMode::Dhcp, Some(0)));
    assert_eq!(vm.customization.computer_name, "web-vm");
    assert_eq!(vm.hot_add, Some(HotAdd { memory: true, cpu: true }));
    assert!(vm.vapp_id.is_some() && vm.storage_profile.is_some());

    let vapp = Vapp::read(&sample("vapp-two-vms.xml")).unwrap();
    assert_eq!(vapp.vms.len(), 2);
    assert!(vapp.vms.iter().all(|vm| !vm.customization.computer_name.is_empty()));

    let empty = Vapp::read(&sample("vapp-empty.xml")).unwrap();
    assert!(empty.vms.is_empty());
    let subnet = &empty.networks[0].subnets[0];
    assert_eq!(subnet.gateway.to_string(), "192.168.254.1/24");
    assert_eq!(subnet.pool[0].to_string(), "192.168.254.100-192.168.254.199");

    let template = Template::read(&sample("vapp-template.xml")).unwrap();
    assert_eq!(template.vms[0].settings.name, "spec2-vm1");
}

#[test]
#[ignore = "needs the recorded replies in IAC_SHARED_DIR"]
fn tasks_and_errors_from_shared() {
    for name in ["task-queued.xml", "task-running.xml"] {
        assert_eq!(Task::read(&sample(name)).unwrap().outcome, None);
    }
    let failure = Task::read(&sample("task-error.xml")).unwrap().outcome.unwrap().unwrap_err();
    assert!(failure.is_task_failure() && failure.message().contains("VMware Tools is not running"));
    assert!(Error::of_xml(&sample("error-403.xml")).is_not_found_or_denied());
}

#[test]
#[ignore = "needs the recorded replies in IAC_SHARED_DIR"]
fn listings_from_shared() {
    assert_eq!(choose_version(&sample("versions.xml")).unwrap(), "37.0");

    let vdc = Vdc::read(&sample("vdc.xml")).unwrap();
    assert_eq!((vdc.networks.len(), &*vdc.storage_profiles[0].name), (4, "*"));

    let records = sample("query-vm.xml");
    let record = VmRecord::read(records.child("VMRecord").unwrap()).unwrap();
    assert_eq!((&*record.name, record.cpus), ("testVm2", Some(2)));
    assert!(record.guest_os.contains("Windows"));
    assert!(<OrgId as ids::Id>::of(&sample("org.xml")).is_ok());
}
