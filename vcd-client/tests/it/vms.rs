//! One VM's life, in a vApp and standing alone.

use iac_core::prelude::*;
use iac_sim::vcd::{self, Allocation, Template};
use vcd_client::{Disk, Entry, Nic, VappVm, Vm};

use crate::lab::{Lab, WEB, assert_says, only};

#[test]
fn a_vm_gets_all_that_is_declared_before_its_one_boot() {
    let lab = Lab::new();
    let vm = (lab.bare().description("front").computer_name("web-1").storage_profile("fast"))
        .memory(GiB(6))
        .cpus(4)
        .cpu_cores(2)
        .cpu_hot_add_enabled(true)
        .nic(Nic::pool("app-net"))
        .nic(Nic::manual("app-net", "172.30.0.9").mac("00:50:56:AA:00:01").adapter_type("e1000e"))
        .nic(Nic::dhcp("app-net"))
        .nic(Nic::none())
        .primary_nic(1)
        .disk(Disk::scsi(0, 0).size(GiB(20)))
        .disk(Disk::sata(0, 0).size(GiB(5)).storage_profile("standard"))
        .metadata_entry(Entry::new("role", "web"))
        .guest_property(Entry::new("hostname", "web-1"));
    lab.apply(&only(vm));

    let vm = lab.web();
    assert_eq!((vm.memory_mb, vm.cpus, vm.cores_per_socket, vm.boots), (6144, 4, 2, 1));
    assert_eq!((&*vm.description, &*vm.customization.computer_name), ("front", "web-1"));
    assert_eq!((vm.cpu_hot_add, vm.memory_hot_add, &*vm.storage_profile), (true, false, "fast"));
    let modes: Vec<_> = vm.nics.iter().map(|nic| nic.allocation).collect();
    assert_eq!(modes, [Allocation::Pool, Allocation::Manual, Allocation::Dhcp, Allocation::None]);
    let manual = &vm.nics[1];
    assert_eq!((manual.ip, vm.primary_nic), (Some([172, 30, 0, 9].into()), 1));
    assert_eq!((&*manual.mac, &*manual.adapter.to_uppercase()), ("00:50:56:aa:00:01", "E1000E"));
    let disks: Vec<_> = vm.disks.iter().map(|disk| (disk.adapter, disk.size_mb)).collect();
    assert_eq!(disks, [(5, 20480), (6, 5120)]);
    assert_eq!(vm.disks[1].storage_profile.as_deref(), Some("standard"));
    assert_eq!((&*vm.metadata["role"], &*vm.guest_properties["hostname"]), ("web", "web-1"));

    let stored: VappVm = lab.state().get(WEB).unwrap();
    assert_eq!(stored.id.unwrap().to_string(), vm.id);
    assert_eq!(stored.nics[0].ip, vm.nics[0].ip.map(Into::into));
    lab.destroy_all();
}

#[test]
fn the_plan_says_which_changes_need_the_vm_off() {
    let lab = Lab::new();
    let hot =
        lab.vm().memory_hot_add_enabled(true).cpu_hot_add_enabled(true).memory(GiB(2)).cpus(2);
    lab.apply(&only(hot.clone()));

    let grown = hot.memory(GiB(4)).cpus(4).description("new").storage_profile("fast");
    let steps = [
        (grown.clone(), false),
        (grown.clone().memory(GiB(3)), true),
        (grown.clone().memory(GiB(3)).cpu_cores(2), true),
        (grown.clone().cpu_hot_add_enabled(false), true),
        (grown.clone().cpu_hot_add_enabled(false).cpus(6), true),
        (grown.cpu_hot_add_enabled(false).cpus(6).disk(Disk::ide(0, 0).size(GiB(1))), true),
    ];
    for (vm, is_cold) in steps {
        let (stack, boots) = (only(vm), lab.web().boots);
        assert_eq!(lab.plan(&stack).resource(WEB).unwrap().restarts(), is_cold);
        assert_eq!(lab.apply(&stack).contains("needs the VM off"), is_cold);
        assert_eq!((lab.web().boots, lab.web().powered_on), (boots + usize::from(is_cold), true));
    }
}

#[test]
fn a_vm_that_is_off_is_changed_without_a_start() {
    let lab = Lab::new();
    lab.apply(&only(lab.vm().power_on(false)));
    let resized = lab.vm().power_on(false).memory(GiB(1));
    assert!(!lab.plan(&only(resized.clone())).resource(WEB).unwrap().restarts());
    lab.apply(&only(resized.clone()));
    assert_eq!((lab.web().memory_mb, lab.web().boots), (1024, 0));

    lab.apply(&only(resized.clone().power_on(true)));
    assert_says(lab.apply(&only(resized)), &["shuts the VM down"]);
    assert!(!lab.web().deployed);
}

#[test]
fn a_restart_that_the_plan_did_not_show_is_not_made() {
    let lab = Lab::new();
    lab.apply(&only(lab.vm().power_on(false)));
    let outcome =
        lab.apply_after(&only(lab.vm().memory(GiB(1))), || lab.sim.power_on("web").unwrap());
    assert_says(outcome.unwrap_err(), &["would restart the VM, which the plan did not show"]);
    assert_eq!((lab.web().boots, lab.web().memory_mb), (1, 2048));
}

#[test]
fn a_vm_that_was_started_after_the_plan_is_not_stopped() {
    let lab = Lab::new();
    let off = lab.vm().power_on(false);
    let start = || lab.sim.power_on("web").unwrap();
    lab.apply(&only(off.clone().disk(Disk::scsi(0, 1).size(GiB(1)))));
    // This plan deletes a disk, which is no leave to restart the VM.
    let outcome = lab.apply_after(&only(lab.vm().memory(GiB(1))), start);
    assert_says(outcome.unwrap_err(), &["would restart the VM, which the plan did not show"]);

    lab.apply(&only(off.clone()));
    let outcome = lab.apply_after(&only(off.description("new")), start);
    assert_says(outcome.unwrap_err(), &["would stop the VM, which the plan did not show"]);
    assert_eq!((lab.web().powered_on, lab.web().boots), (true, 2));
}

#[test]
fn a_nic_that_is_dropped_from_an_unfinished_vm_is_removed() {
    let lab = Lab::new();
    let too_small = lab.vm().nic(Nic::dhcp("app-net")).disk(Disk::scsi(0, 0).size(GiB(1)));
    assert_says(lab.try_apply(&only(too_small)).unwrap_err(), &["cannot shrink"]);
    assert_eq!(lab.web().nics.len(), 2);
    lab.apply(&only(lab.vm()));
    assert_eq!(lab.web().nics.len(), 1);
}

#[test]
fn a_guest_without_tools_is_stopped_all_the_same() {
    let lab = Lab::with(vcd::Config::default().template(Template::new("alma-9").without_tools()));
    lab.apply(&only(lab.vm()));
    lab.apply(&only(lab.vm().cpus(2)));
    assert_says(lab.progress(), &["its power is cut"]);
    assert_eq!((lab.web().cpus, lab.web().powered_on), (2, true));
}

#[test]
fn drift_is_repaired_and_what_was_never_declared_is_kept() {
    let lab = Lab::new();
    let stack = only(lab.vm().memory(GiB(4)).metadata_entry(Entry::new("role", "web")));
    lab.apply(&stack);
    let theirs = |vm: &mut vcd::Vm| {
        vm.cpus = 3;
        vm.description = "theirs".to_owned();
        vm.metadata.insert("backup".to_owned(), "daily".to_owned());
        vm.disks.push(vcd::VmDisk::paravirtual(1, 0, 512));
        vm.nics.push(vcd::Nic::pool(4, "app-net"));
    };
    lab.sim.edit_vm("web", theirs).unwrap();
    assert!(lab.plan(&stack).is_empty());

    let ours = |vm: &mut vcd::Vm| {
        (vm.memory_mb, vm.name, vm.nics[0].connected) = (8192, "renamed".to_owned(), false);
        vm.metadata.insert("role".to_owned(), "db".to_owned());
    };
    lab.sim.edit_vm("web", ours).unwrap();
    lab.repair(&stack);
    let vm = lab.web();
    assert_eq!((vm.memory_mb, &*vm.metadata["role"], vm.nics[0].connected), (4096, "web", true));
    assert_eq!((vm.cpus, &*vm.description, &*vm.metadata["backup"]), (3, "theirs", "daily"));
    assert_eq!((vm.disks.len(), vm.nics.len()), (2, 2));

    lab.sim.delete("web").unwrap();
    lab.repair(&stack);
    assert_ne!(lab.web().id, vm.id);
}

#[test]
fn what_is_no_longer_declared_is_reset() {
    let lab = Lab::new();
    let entries = || [Entry::new("a/b c?", "1"), Entry::new("kept", "2")];
    let full = lab.vm().description("d").memory_hot_add_enabled(true).memory(GiB(4));
    lab.apply(&only(
        full.nic(Nic::dhcp("app-net")).metadata(entries()).guest_properties(entries()),
    ));

    let kept = Entry::new("kept", "3");
    lab.apply(&only(lab.vm().metadata_entry(kept.clone()).guest_property(kept)));
    let vm = lab.web();
    assert_eq!(
        (&*vm.description, vm.memory_hot_add, vm.nics.len(), vm.memory_mb),
        ("", false, 1, 4096)
    );
    assert_eq!(vm.metadata, [("kept".to_owned(), "3".to_owned())].into());
    assert_eq!(vm.guest_properties, vm.metadata);
}

#[test]
fn nics_change_in_place_and_keep_their_mac() {
    let lab = Lab::new();
    lab.apply(&only(lab.vm()));
    let mac = lab.web().nics[0].mac.clone();
    for (nic, mode) in [
        (Nic::manual("app-net", "172.30.0.7"), Allocation::Manual),
        (Nic::dhcp("app-net"), Allocation::Dhcp),
        (Nic::none(), Allocation::None),
        (Nic::pool("app-net"), Allocation::Pool),
    ] {
        lab.apply(&only(lab.bare().nic(nic)));
        let vm = lab.web();
        assert_eq!((vm.nics[0].allocation, &vm.nics[0].mac, vm.boots), (mode, &mac, 1));
    }

    let second = Nic::pool("app-net").index(1);
    lab.apply(&only(lab.vm().nic(second.clone())));
    assert_says(lab.apply(&only(lab.bare().nic(second))), &["needs the VM off"]);
    assert_eq!((lab.web().nics.len(), lab.web().primary_nic), (1, 1));
}

#[test]
fn text_stays_text() {
    let lab = Lab::new();
    let (name, text) = (r#"a<b>&"c", (d); e\*ř%41"#, "</Description>]]> &amp;\r\n\t'x' ");
    let vm = lab.vm().name(name).description(text).metadata_entry(Entry::new(name, text));
    lab.apply(&only(vm.guest_property(Entry::new(name, text))));
    let vm = lab.sim.vm(name).unwrap();
    assert_eq!([&*vm.description, &vm.metadata[name], &vm.guest_properties[name]], [text; 3]);
}

#[test]
fn a_standalone_vm_from_creation_to_deletion() {
    let lab = Lab::new();
    let vm =
        Vm::builder().name("web").vapp_template_id(lab.urn("alma-9")).nic(Nic::pool("app-net"));
    lab.apply(&only(vm.clone().sizing_policy_id(lab.urn("large")).storage_profile("fast")));
    let made = lab.web();
    assert_eq!(
        (made.cpus, made.memory_mb, &*made.description, made.powered_on),
        (4, 8192, "", true)
    );
    assert!(lab.sim.vms_in("demo").is_empty());

    let stack = only(
        vm.name("app").sizing_policy_id(lab.urn("small")).disk(Disk::scsi(0, 0).size(GiB(30))),
    );
    lab.apply(&stack);
    let changed = lab.sim.vm("app").unwrap();
    assert_eq!((&changed.id, changed.memory_mb, changed.disks[0].size_mb), (&made.id, 1024, 30720));

    lab.sim.undeploy("app").unwrap();
    lab.repair(&stack);
    assert!(lab.sim.vm("app").unwrap().powered_on);
    lab.sim.delete("app").unwrap();
    lab.repair(&stack);
    assert_eq!(lab.vm_names(), ["app"]);
    lab.destroy_all();
}
