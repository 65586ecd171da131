//! Power and deployment.

use iac_sim::vcd::{Config, Nic, Quirk, Step, Template};

use super::client::{Vcd, memory, section, spec};

#[test]
fn a_vm_that_is_off_can_still_be_deployed_and_then_cannot_be_deleted() {
    for (vcd, status) in [(Vcd::logged(), "8"), (Vcd::quirky(Quirk::PartiallyPoweredOff), "20")] {
        let vcd = vcd.and_vms(&["a"]);
        vcd.undeploy_by("a", "powerOff").refused(400, "is not running");
        vcd.succeeds(vcd.power("a", "powerOn"));
        vcd.power("a", "powerOn").refused(400, "is already running");
        vcd.succeeds(vcd.power("a", "powerOff"));
        let vm = vcd.get(&vcd.href("a"));
        assert_eq!([vm.one("Vm@status"), vm.one("Vm@deployed")], [status, "true"]);

        vcd.recompose(&vcd.deletion("a")).refused(400, "Stop the VM and try again");
        vcd.succeeds(vcd.undeploy_by("a", "powerOff"));
        vcd.succeeds(vcd.recompose(&vcd.deletion("a")));
    }
}

#[test]
fn a_vapp_keeps_running_without_its_vms_and_so_keeps_its_network() {
    for (version, removal) in [("37.0", 202), ("37.1", 409)] {
        let vcd =
            Vcd::with(Config::default().api_version(version).log_to_env_dir()).and_vms(&["a"]);
        let path = format!("{}/networkConfigSection", vcd.href("demo"));
        let detach = || vcd.xml("PUT", &path, &section("NetworkConfig", ""));
        vcd.edit_vm("a", |vm| vm.nics = vec![Nic::pool(0, "app-net")]).unwrap();
        detach().refused(400, "is in use by VM");
        vcd.power_on("a").unwrap();
        vcd.delete("a").unwrap();

        assert_eq!(detach().status, removal);
        vcd.call("DELETE", &vcd.href("demo")).refused(409, "Stop the vApp and try again");
        vcd.succeeds(vcd.undeploy_by("demo", "powerOff"));
        vcd.undeploy_by("demo", "powerOff").refused(400, "is not running");
        vcd.succeeds(detach());
        vcd.succeeds(vcd.call("DELETE", &vcd.href("demo")));
    }
}

#[test]
fn a_vapp_starts_those_of_its_vms_that_are_off_and_can_start() {
    let vcd = Vcd::logged().and_vms(&["on", "broken", "off"]);
    vcd.power_on("on").unwrap();
    vcd.fail_vm("broken", Step::PowerOn, "No host fits.");
    assert_eq!(vcd.ended(&vcd.power("demo", "powerOn")).one("Task@status"), "error");
    assert_eq!(Vec::from_iter(vcd.vms().iter().map(|vm| vm.boots)), [1, 0, 1]);
}

#[test]
fn a_shutdown_needs_tools() {
    let config = Config::default().template(Template::new("alma-9").without_tools());
    let vcd = Vcd::with(config.log_to_env_dir()).and_vms(&["a"]);
    vcd.power_on("a").unwrap();
    assert!(vcd.ended(&vcd.undeploy_by("a", "shutdown")).one("Error@message").contains("VM tools"));
    assert!(vcd.vm("a").unwrap().powered_on);
    vcd.succeeds(vcd.undeploy_by("a", "powerOff"));
}

#[test]
fn a_running_vm_only_grows_and_only_with_hot_add() {
    let vcd = Vcd::logged().and_vms(&["cold", "hot"]);
    vcd.edit_vm("hot", |vm| (vm.cpus, vm.cpu_hot_add, vm.memory_hot_add) = (2, true, true))
        .unwrap();
    vcd.succeeds(vcd.power("demo", "powerOn"));
    let cpus = |count, cores| {
        spec(&format!("<NumCpus>{count}</NumCpus><NumCoresPerSocket>{cores}</NumCoresPerSocket>"))
    };
    let cases = [
        ("cold", memory(4096)),
        ("cold", cpus(2, 1)),
        ("hot", memory(1024)),
        ("hot", cpus(1, 1)),
        ("hot", cpus(2, 2)),
        ("hot", spec("<OsType>otherGuest64</OsType>")),
        ("hot", section("NetworkConnection", "")),
        ("hot", "<VmCapabilities/>".into()),
    ];
    for (vm, content) in cases {
        vcd.reconfigure(vm, &content).refused(400, "Stop the VM and try again");
    }
    vcd.succeeds(vcd.reconfigure("hot", &memory(4096)));
    vcd.succeeds(vcd.reconfigure("hot", &cpus(4, 1)));
    let vm = vcd.vm("hot").unwrap();
    assert_eq!((vm.cpus, vm.memory_mb, vm.boots), (4, 4096, 1));
}
