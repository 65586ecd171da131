//! The less common devices, the options without a field, and what only `root@pam` may set.

use iac_core::prelude::*;
use iac_sim::pve;
use pve_client::{
    DisplayType, NumaNode, NumaPolicy, PciDevice, SerialPort, Tpm, UsbDevice, Vm, VmBuilder,
    VmOption,
};

use super::lab::*;
use super::mistakes::offline;

fn tpm(datastore: &str) -> pve_client::TpmBuilder {
    Tpm::builder().datastore(datastore)
}

fn numa_node(cpus: &str) -> pve_client::NumaNodeBuilder {
    NumaNode::builder().cpus(cpus).memory(GiB(1))
}

fn lab() -> Lab {
    let config =
        pve::Config::default().pci_mapping("gpu", ["pve1"]).usb_mapping("dongle", ["pve1"]);
    Lab::with(config.pool("lab").pool("prod").log_to_env_dir())
}

fn plain() -> VmBuilder {
    web().machine("q35").cores(4).memory(GiB(2))
}

pub fn equipped() -> VmBuilder {
    let bound = numa_node("2-3").host_nodes("0").policy(NumaPolicy::Bind);
    plain()
        .tpm(tpm("local-lvm"))
        .serial_port(SerialPort::socket())
        .display(DisplayType::Qxl)
        .display_memory(MiB(32))
        .numa_node(numa_node("0-1"))
        .numa_node(bound)
        .usb_device(UsbDevice::builder().host("spice").usb3(true))
        .start_order(2)
        .start_delay(30)
        .option(VmOption::new("watchdog", "model=i6300esb,action=reset"))
        .option(VmOption::new("tablet", "off"))
        .option(VmOption::new("cpulimit", "1.50"))
}

fn apply_as_root(lab: &Lab, stack: &Stack) {
    let root = lab.config().login(lab.sim.root_username(), lab.sim.password());
    let engine = lab.engine_with(root, stack);
    block_on(async { engine.apply(engine.plan().await?).await }).unwrap();
    assert!(lab.plan(stack).is_empty());
}

#[test]
fn each_is_set_put_back_after_drift_and_reset_once_dropped() {
    let lab = lab();
    let full = only(equipped().pool("lab"));
    lab.apply(&full);
    let made = lab.web();
    for (key, part, value) in [
        ("tpmstate0", "version", "v2.0"),
        ("vga", "type", "qxl"),
        ("vga", "memory", "32"),
        ("numa0", "cpus", "0-1"),
        ("numa1", "policy", "bind"),
        ("usb0", "host", "spice"),
        ("watchdog", "action", "reset"),
    ] {
        assert_eq!(made.property(key, part).as_deref(), Some(value), "{made:?}");
    }
    let whole = ["serial0", "numa", "tablet", "cpulimit", "startup"];
    assert_eq!(whole.map(|key| made.option(key).unwrap()), ["socket", "1", "0", "1.5", "2,up=30"]);
    assert_eq!(made.pool.as_deref(), Some("lab"));

    lab.sim.stop_vm(made.vmid).unwrap();
    for key in ["vga", "numa1", "usb0", "watchdog", "serial0", "startup"] {
        lab.sim.delete_option(made.vmid, key).unwrap();
    }
    lab.sim.set_option(made.vmid, "keyboard", "de").unwrap();
    lab.apply(&full);
    let mut mended = lab.web().config;
    assert_eq!(mended.remove("keyboard").as_deref(), Some("de"));
    assert_eq!(mended, made.config);

    lab.apply(&only(equipped().pool("prod")));
    assert_eq!(lab.web().pool.as_deref(), Some("prod"));
    assert_says(lab.refusal(&only(equipped().pool("prd"))), &["no pool \"prd\"", "\"prod\""]);

    assert_says(lab.apply(&only(plain())), &["detached: its data stays"]);
    let left = lab.web();
    for key in whole.into_iter().chain(["tpmstate0", "vga", "numa0", "usb0", "watchdog"]) {
        assert_eq!(left.option(key), None, "{key}");
    }
    assert_eq!((left.option("keyboard"), &left.pool, left.pending.len()), (Some("de"), &None, 0));
    lab.destroy_all();
}

#[test]
fn the_plan_shows_a_restart_exactly_where_one_is_needed() {
    let lab = lab();
    let option = |name: &str, value: &str| plain().option(VmOption::new(name, value));
    let changes = [
        (plain(), plain().start_order(1).stop_delay(5).pool("lab"), false),
        (plain(), option("cpuunits", "200"), false),
        (plain(), option("tablet", "0"), false),
        (plain(), option("localtime", "1"), true),
        (option("keyboard", "de"), plain(), true),
        (plain(), plain().tpm(tpm("local-lvm")), true),
        (plain().tpm(tpm("local-lvm")), plain().tpm(tpm("fast-ssd")), true),
        (plain(), plain().serial_port(SerialPort::socket()), true),
        (plain(), plain().display(DisplayType::Virtio), true),
        (plain(), plain().numa(true), true),
        (plain(), plain().numa_node(numa_node("0-1")).numa_node(numa_node("2-3")), true),
    ];
    for (before, after, restarts) in changes {
        lab.apply(&only(before));
        let plan = lab.plan(&only(after.clone()));
        assert_eq!(plan.changes().any(|it| it.restarts()), restarts, "{plan}");
        lab.apply(&only(after));
        let vm = lab.web();
        assert_eq!((vm.starts > 1, vm.pending.len(), vm.running), (restarts, 0, true), "{plan}");
        lab.destroy_all();
    }
}

#[test]
fn an_option_that_waits_for_a_reboot_gets_it_once_that_is_allowed() {
    let lab = lab();
    lab.apply(&only(web()));
    let local = || web().option(VmOption::new("localtime", "1"));
    assert_says(lab.apply(&only(local().allow_restart(false))), &["waits for a reboot"]);
    assert_eq!(lab.web().option("localtime"), None);
    lab.apply(&only(local()));
    assert_eq!((lab.web().option("localtime"), lab.web().starts), (Some("1"), 2));
}

#[test]
fn a_mapped_device_needs_only_a_token() {
    let lab = lab();
    let gpu = PciDevice::mapping("gpu").pcie(true).rom_bar(false);
    let vm = plain().pci_device(gpu).usb_device(UsbDevice::mapping("dongle"));
    lab.apply(&only(vm));
    assert_eq!(lab.web().option("hostpci0"), Some("mapping=gpu,pcie=1,rombar=0"));
    assert_eq!(lab.web().option("usb0"), Some("mapping=dongle"));
    lab.apply(&only(plain()));
    assert_eq!((lab.web().option("hostpci0"), lab.web().option("usb0")), (None, None));
}

#[test]
fn a_mapping_decides_the_node_and_one_that_does_not_fit_stops_the_plan() {
    let lab = Lab::with(pve::Config::default().pci_mapping("gpu", ["pve3"]).log_to_env_dir());
    let anywhere = || Vm::builder().name("web");
    let with = |vm: VmBuilder, name: &str| only(vm.pci_device(PciDevice::mapping(name)));
    lab.apply(&with(anywhere(), "gpu"));
    assert_eq!(lab.web().node, "pve3");
    assert_says(lab.refusal(&with(anywhere(), "gpus")), &["no pci mapping", "mean \"gpu\""]);
    let dongle = only(anywhere().usb_device(UsbDevice::mapping("dongle")));
    assert_says(lab.refusal(&dongle), &["usb_devices[0].mapping", "no usb mapping"]);
    assert_says(lab.refusal(&with(bare(), "gpu")), &["has no device on pve1", "\"pve3\""]);
}

#[test]
fn what_is_roots_is_a_plan_error_under_a_token_unless_it_stays_as_it_is() {
    let lab = lab();
    let off = || plain().started(false);
    for (vm, key, value) in [
        (off().pci_device(PciDevice::builder().host("0000:01:00.0")), "hostpci0", "0000:01:00.0"),
        (off().usb_device(UsbDevice::builder().host("046d:c52b")), "usb0", "046d:c52b"),
        (off().serial_port(SerialPort::builder().device("/dev/ttyS0")), "serial0", "/dev/ttyS0"),
        (off().option(VmOption::new("args", "-no-hpet")), "args", "-no-hpet"),
    ] {
        assert_says(lab.refusal(&only(vm.clone())), &["for root@pam", "No API token will do"]);
        apply_as_root(&lab, &only(vm.clone()));
        assert_says(lab.web().option(key).unwrap(), &[value]);

        lab.apply(&only(vm.description("by a token")));
        assert_says(lab.refusal(&only(off())), &["for root@pam"]);
        apply_as_root(&lab, &only(off()));
        assert_eq!(lab.web().option(key), None);
        lab.destroy_all();
    }
}

#[test]
fn a_vm_with_a_device_of_its_node_cannot_be_migrated() {
    let lab = lab();
    let vm = plain().started(false).pci_device(PciDevice::builder().host("01:00"));
    apply_as_root(&lab, &only(vm.clone()));
    assert_says(lab.refusal(&only(vm.node("pve2"))), &["cannot leave pve1", "Use a mapping"]);
}

#[test]
fn protection_stops_a_plan_that_would_destroy_the_vm_or_remove_a_drive() {
    let lab = lab();
    let guarded = || web().protection(true);
    lab.apply(&only(guarded().disk(disk(1, 1))));
    assert_eq!(lab.web().option("protection"), Some("1"));
    assert_says(lab.refusal(&stack(|_| {})), &["protection(false)"]);
    assert_says(lab.refusal(&only(guarded().disk(disk(1, 1)).vm_id(777))), &["is protected"]);
    assert_says(lab.refusal(&only(guarded())), &["removes no drive from a protected VM"]);

    lab.apply(&only(web().protection(false)));
    assert_eq!(lab.web().option("scsi1"), None);
    lab.destroy_all();
}

#[test]
fn mistakes_fail_offline() {
    let option = |name: &str, value: &str| bare().option(VmOption::new(name, value));
    let pci = |device| bare().pci_device(device);
    let mistakes: Vec<(VmBuilder, &[&str])> = vec![
        (option("cores", "2"), &["has a field: use `cores`"]),
        (option("scsi3", "local-lvm:8"), &["use `disks`"]),
        (option("delete", "scsi0"), &["not an option that can be declared"]),
        (option("smbios1", "uuid=0"), &["not an option that can be declared"]),
        (option("a&b", "1"), &["not an option that can be declared"]),
        (option("keyboard", "de\nargs: -x"), &["one line"]),
        (option("kvm", "maybe"), &["0 or 1"]),
        (pci(PciDevice::builder()), &["either a `mapping` or a `host`"]),
        (pci(PciDevice::mapping("gpu,romfile=x")), &["write one like \"gpu\""]),
        (pci(PciDevice::builder().host("1:0")), &["0000:01:00.0"]),
        (pci(PciDevice::mapping("gpu").pcie(true)), &["machine(\"q35\")"]),
        (bare().usb_device(UsbDevice::builder().host("mouse")), &["046d:c52b"]),
        (bare().serial_port(SerialPort::socket().index(4)), &["up to 3"]),
        (bare().display(DisplayType::Serial1), &["no serial port 1"]),
        (bare().display_memory(MiB(1)), &["4 to 512"]),
        (plain().numa_node(numa_node("0-3")), &["1024 MiB together"]),
        (bare().numa_node(numa_node("0")), &["the VM has 512 MiB"]),
        (plain().hotplug(["disk"]).numa_node(numa_node("0-3")), &["1024 MiB together"]),
        (plain().hotplug(["memory"]).numa_node(numa_node("0-3")), &["goes with neither"]),
        (plain().hotplug(["memory"]).numa(false), &["hot-plug needs NUMA"]),
        (bare().hotplug(["memory"]), &["cannot make 512 MiB: write 1024 MiB"]),
        (bare().hotplug(["memory"]).memory(MiB(2000)), &["write 2048 MiB"]),
        (bare().hotplug(["memory"]).memory(MiB(17920)), &["write 18432 MiB"]),
        (option("hugepages", "2"), &["need `numa(true)`"]),
        (option("cpuunits", "20000"), &["1 to 10000"]),
        (bare().numa_node(numa_node("3-1")), &["0-3;8"]),
        (bare().numa_node(numa_node("0").host_nodes("0")), &["needs a `policy`"]),
    ];
    for (vm, parts) in mistakes {
        assert_says(offline(&only(vm)), parts);
    }
    let misspelt = lab().plan(&only(option("watchdgo", "i6300esb")));
    assert_says(&misspelt.warnings()[0], &["Did you mean \"watchdog\""]);
}

#[test]
fn no_guest_is_shut_down_for_a_change_after_which_it_could_not_start() {
    let lab = lab();
    let plugged = || plain().hotplug(["memory"]);
    lab.apply(&only(plugged().numa(true)));
    lab.apply(&only(plugged()));
    assert_eq!((lab.web().option("numa"), lab.web().starts), (Some("1"), 1));
    lab.destroy_all();

    let gpu = || PciDevice::mapping("gpu").pcie(true);
    lab.apply(&only(plain().pci_device(gpu())));
    assert_says(lab.refusal(&only(web().pci_device(gpu()))), &["machine(\"q35\")"]);
    lab.destroy_all();

    lab.apply(&only(plain().numa(true)));
    lab.sim.stop_vm(lab.web().vmid).unwrap();
    lab.sim.set_option(lab.web().vmid, "numa0", "cpus=0-3,memory=2048").unwrap();
    assert_says(lab.refusal(&only(plain().numa(true).memory(GiB(4)))), &["2048 MiB together"]);
}

#[test]
fn a_pci_address_may_be_written_in_upper_case() {
    let lab = lab();
    let device = PciDevice::builder().host("0000:0A:00.0");
    apply_as_root(&lab, &only(plain().started(false).pci_device(device)));
    assert_eq!(lab.web().option("hostpci0"), Some("0000:0a:00.0"));
}

#[test]
fn a_mapped_device_moves_only_while_the_vm_is_off_and_to_a_node_that_has_one() {
    let lab = Lab::with(pve::Config::default().pci_mapping("gpu", ["pve1", "pve2"]));
    let vm = || plain().pci_device(PciDevice::mapping("gpu"));
    lab.apply(&only(vm()));
    assert_says(lab.refusal(&only(vm().node("pve2"))), &["while it runs with the pci device"]);
    for elsewhere in [vm().started(false), plain()] {
        assert_says(lab.refusal(&only(elsewhere.node("pve3"))), &["has no device on pve3"]);
    }
    lab.apply(&only(vm().node("pve2").started(false)));
    assert_eq!(lab.web().node, "pve2");
}

#[test]
fn a_token_may_clone_a_serial_port_and_roots_options() {
    let lab = lab();
    let options = [("serial0", "/dev/ttyS0"), ("args", "-no-hpet")];
    lab.sim.create_template("pve2", 9000, &options).unwrap();
    let clone = |args: &str| {
        let vm = Vm::builder().name("web").nodes(["pve1", "pve2"]).clone_of(9000);
        only(vm.started(false).option(VmOption::new("args", args)))
    };
    assert_says(lab.refusal(&clone("-other")), &["for root@pam"]);
    lab.apply(&clone("-no-hpet"));
    assert_eq!(
        (lab.web().node.as_str(), lab.web().option("serial0")),
        ("pve2", Some("/dev/ttyS0"))
    );
}

#[test]
fn a_vm_with_a_tpm_is_cloned_only_while_it_is_off() {
    let lab = lab();
    lab.sim.create_vm("pve1", 9000, &[("tpmstate0", "local-lvm:1")]).unwrap();
    let clone = only(bare().clone_of(9000));
    let engine = lab.engine(&clone);
    let outcome = block_on(async {
        let plan = engine.plan().await.unwrap();
        lab.sim.start_vm(9000).unwrap();
        engine.apply(plan).await
    });
    assert_says(outcome.unwrap_err(), &["cannot clone TPM state"]);
    assert_says(lab.refusal(&clone), &["only while it is off"]);
}
