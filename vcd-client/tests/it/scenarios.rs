//! What goes wrong for people who use the Terraform provider, and must not here.

use std::time::Duration;

use iac_core::Action;
use iac_core::prelude::*;
use iac_sim::vcd::{self, Quirk, Step, Template};
use iac_sim::{Fault, When};
use vcd_client::{
    CloudDirector, Customization, Disk, Nic, RoutedNetwork, Vapp, VappOrgNetwork, data,
};

use crate::lab::{Lab, WEB, assert_says, fleet, login, nothing, only, recompose, stack};
use crate::vapps::shop;

#[test]
fn vms_in_one_vapp_are_built_and_deleted_together() {
    let tasks_for = |count| {
        let lab = Lab::new();
        lab.apply(&fleet(lab.vm().memory(GiB(4)), count));
        assert!(lab.sim.vms().iter().all(|vm| vm.powered_on && vm.memory_mb == 4096));
        let built = (lab.sim.vms().len(), lab.sim.tasks().len());
        lab.destroy_all();
        (built, lab.sim.tasks().len())
    };
    assert_eq!([tasks_for(2), tasks_for(24)], [((2, 3), 5), ((24, 3), 5)]);
}

#[test]
fn a_busy_entity_is_waited_for() {
    for quirks in [&[][..], &[Quirk::BusyInsideTask]] {
        for busy in ["web", "demo", "app-net"] {
            let lab = Lab::with(quirks.iter().fold(vcd::Config::default(), |c, q| c.quirk(*q)));
            lab.apply(&only(lab.vm()));
            let (vm, hold) = (lab.vm(), lab.sim.hold_busy(busy).unwrap());
            let changed = stack(move |s| {
                s.resource("web", vm.clone().description("changed"));
                s.resource("new", vm.clone().name("new"));
            });
            std::thread::scope(|threads| {
                let apply = threads.spawn(|| lab.apply(&changed));
                while lab.sim.busy_refusals() < 2 && !apply.is_finished() {
                    std::thread::sleep(Duration::from_millis(5));
                }
                drop(hold);
            });
            assert_says(lab.progress(), &["waiting", "is busy"]);
            assert_eq!((&*lab.web().description, lab.sim.vms().len()), ("changed", 2));
        }
    }
}

#[test]
fn the_wait_for_a_busy_entity_ends_and_other_refusals_are_not_retried() {
    let mut lab = Lab::unlogged(vcd::Config::default());
    lab.provider =
        CloudDirector::from(login(&lab.sim).max_retry_timeout(Duration::from_millis(150)));
    let hold = lab.sim.hold_busy("demo").unwrap();
    assert_says(
        lab.try_apply(&fleet(lab.vm(), 4)).unwrap_err(),
        &["BUSY_ENTITY", "max_retry_timeout"],
    );
    drop(hold);

    let refusal = lab.sim.inject(recompose().always(), Fault::status(400, "no capacity"));
    assert_says(lab.try_apply(&only(lab.vm())).unwrap_err(), &["no capacity"]);
    assert_eq!((refusal.hits(), lab.state().addresses().len()), (1, 0));
}

#[test]
fn a_vapp_is_used_only_after_its_task_has_ended() {
    let lab = Lab::new();
    let compose = When::request("POST", "/api/vdc/*/action/composeVApp");
    lab.sim.inject(compose, Fault::slow_task(Duration::from_millis(200)));
    lab.apply(&shop(&lab, "shop"));
    assert_eq!(lab.sim.busy_refusals(), 0);
}

#[test]
fn renaming_a_vm_or_its_vapp_keeps_the_vm_running() {
    let lab = Lab::new();
    lab.apply(&only(lab.vm()));
    let (id, renamed) = (lab.web().id, only(lab.vm().name("web-new")));
    assert_eq!(lab.plan(&renamed).resource(WEB).unwrap().action(), Action::Update);
    lab.apply(&renamed);
    let vm = lab.sim.vm("web-new").unwrap();
    assert_eq!((vm.id, vm.boots), (id, 1));

    let lab = Lab::new();
    lab.apply(&shop(&lab, "shop"));
    let (before, tasks) = (lab.web(), lab.sim.tasks().len());
    assert_eq!(lab.plan(&shop(&lab, "store")).summary().destroy, 0);
    lab.apply(&shop(&lab, "store"));
    assert_eq!((lab.sim.vms_in("store"), lab.sim.tasks().len()), (vec![before], tasks + 1));
}

#[test]
fn the_template_reference_never_threatens_a_vm() {
    let lab = Lab::with(vcd::Config::default().template(Template::new("alma-10")));
    let vm = lab.vm();
    lab.apply(&stack(move |s| {
        let catalog = s.data("catalog", data::Catalog::builder().name("templates"));
        let template = data::VappTemplate::builder().catalog_id(catalog.id()).name("alma-9");
        s.resource("web", vm.clone().vapp_template_id(s.data("alma", template).id()));
    }));
    let urn = lab.urn("alma-9");
    for spelling in [&urn, urn.rsplit(':').next().unwrap()] {
        let plan = lab.plan(&only(lab.vm().vapp_template_id(spelling)));
        assert!(plan.is_empty() && plan.warnings().is_empty());
    }
    let other = lab.plan(&only(lab.vm().vapp_template_id(lab.urn("alma-10"))));
    assert!(other.is_empty());
    assert_says(&other.warnings()[0], &["vapp_template_id", "only at creation"]);
}

#[test]
fn the_boot_disk_grows_in_place() {
    let config = vcd::Config::default().template(Template::new("alma-9").disks_mb([16384, 512]));
    let lab = Lab::with(config.quirk(Quirk::DisksShrink));
    let sized = |size| only(lab.vm().disk(Disk::scsi(0, 0).size(GiB(size))));
    let disks =
        || Vec::from_iter(lab.web().disks.into_iter().map(|disk| (disk.serial, disk.size_mb)));
    lab.apply(&sized(80));
    let mut expected = disks();
    lab.apply(&sized(100));
    expected[0].1 = 102_400;
    assert_eq!((disks(), lab.web().boots), (expected, 1));

    assert_says(
        lab.refusal(&sized(90)),
        &["scsi0:0", "cannot shrink from 102400 MiB to 92160 MiB"],
    );
    lab.sim.edit_vm("web", |vm| vm.disks[0].size_mb = 122_880).unwrap();
    assert_says(lab.refusal(&sized(100)), &["give at least 122880 MiB"]);
    assert_eq!(
        lab.plan(&sized(120)).drift()[0].fields()[0].path().to_string(),
        r#"disks["scsi0:0"].size"#
    );
}

#[test]
fn destroy_gets_past_the_network_from_any_power_state() {
    type Tamper = fn(&vcd::Simulator);
    let states: [Tamper; 4] = [
        |_| {},
        |sim| sim.power_off("web").unwrap(),
        |sim| sim.undeploy("web").unwrap(),
        |sim| sim.delete("web").unwrap(),
    ];
    for tamper in states {
        let lab = Lab::new();
        lab.apply(&shop(&lab, "shop"));
        tamper(&lab.sim);
        assert!(!lab.destroy_all().contains("stopping"));
    }
}

#[test]
fn removing_a_network_from_a_vapp_that_stays_is_announced() {
    let lab = Lab::with(vcd::Config::default().network("dmz", "10.9.0.1/24"));
    let link = only(VappOrgNetwork::builder().vapp_name("demo").org_network_name("dmz"));
    lab.apply(&link);
    for name in ["running", "stopped"] {
        lab.sim.create_vm("demo", name, "alma-9").unwrap();
    }
    let unannounced = lab.apply_after(&nothing(), || lab.sim.power_on("running").unwrap());
    assert_says(
        unannounced.unwrap_err(),
        &["stop the VM \"running\", which the plan did not show"],
    );

    let plan = lab.apply(&nothing());
    assert_says(plan, &["means stopping the vApp \"demo\"", "the VMs \"running\" are shut down"]);
    assert_eq!(lab.sim.vapp("demo").unwrap().networks.len(), 1);
    assert_eq!(Vec::from_iter(lab.sim.vms().iter().map(|vm| vm.powered_on)), [true, false]);
}

#[test]
fn a_failed_resize_is_not_recorded_as_done() {
    let lab = Lab::new();
    let sized =
        |policy| only(lab.vm().memory_hot_add_enabled(true).sizing_policy_id(lab.urn(policy)));
    lab.apply(&sized("medium"));
    assert!(lab.plan(&sized("small")).resource(WEB).unwrap().restarts());

    let failure = lab.sim.fail_vm("web", Step::Reconfigure, "the resize failed");
    assert_says(lab.try_apply(&sized("small")).unwrap_err(), &["the resize failed"]);
    assert!(lab.web().powered_on);
    failure.cancel();
    // The server has been seen to store the policy all the same.
    lab.sim.edit_vm("web", |vm| vm.sizing_policy = "small".to_owned()).unwrap();
    assert_eq!(lab.web().memory_mb, 2048);
    assert_says(lab.apply(&sized("small")), &["memory", "needs the VM off"]);
    assert_eq!((lab.web().memory_mb, lab.web().cpus), (1024, 1));
}

#[test]
fn setting_the_host_name_keeps_the_script_of_the_template() {
    for once in [false, true] {
        let lab =
            Lab::with(vcd::Config::default().template(Template::new("alma-9").script("harden")));
        let vm = lab.vm().computer_name("web-1");
        lab.apply(&only(if once { vm.customization(Customization::once()) } else { vm }));
        let vm = lab.web();
        let runs: Vec<_> = vm
            .customization_runs
            .iter()
            .map(|run| (&*run.computer_name, run.script.as_deref()))
            .collect();
        assert_eq!((runs, vm.customization.enabled), (vec![("web-1", Some("harden"))], !once));
        assert!(!lab.state_text().contains("harden"));
    }
}

#[test]
fn renaming_a_network_leaves_what_uses_it_alone() {
    let lab = Lab::new();
    let named = |name: &'static str| {
        let (edge, vm) = (lab.sim.edge_gateway("edge").unwrap().id, lab.bare());
        stack(move |s| {
            let network = RoutedNetwork::builder().name(name).edge_gateway_id(&edge);
            let network = s.resource("net", network.gateway("10.1.0.1").prefix_length(24));
            let vapp = s.resource("shop", Vapp::builder().name("shop"));
            let link =
                VappOrgNetwork::builder().vapp_name(vapp.name()).org_network_name(network.name());
            let nic = Nic::manual(s.resource("net", link).name(), "10.1.0.9");
            s.resource("web", vm.clone().vapp_name(vapp.name()).nic(nic));
        })
    };
    lab.apply(&named("old"));
    let before = lab.web();
    assert_eq!(lab.plan(&named("new")).summary().destroy, 0);
    lab.apply(&named("new"));
    assert_eq!(lab.web(), before);
}
