//! Guest customization.

use std::time::Duration;

use iac_core::prelude::*;
use iac_sim::vcd::{Config, Quirk, Step, Template};
use vcd_client::{Customization, Entry, Nic};

use crate::lab::{Lab, WEB, assert_says, fleet, only};

const SCRIPT: &str = "#!/bin/sh\r\n[ \"$1\" = postcustomization ] && echo '<ready>' >> /log\n";

fn slow_guests() -> Lab {
    Lab::with(Config::default().guest_time(Duration::from_millis(150)))
}

#[test]
fn once_runs_the_script_to_its_end_and_never_again() {
    let lab = slow_guests();
    let once = Customization::once().initscript(SCRIPT);
    lab.apply(&fleet(lab.vm().customization(once.clone()), 3));
    let later = lab.bare().nic(Nic::dhcp("app-net")).computer_name("other").cpus(2);
    lab.apply(&fleet(later.customization(once), 3));
    for vm in lab.sim.vms() {
        let runs: Vec<_> = vm
            .customization_runs
            .iter()
            .map(|run| (run.script.as_deref(), run.interrupted))
            .collect();
        assert_eq!(
            (runs, vm.customization.enabled, vm.boots),
            (vec![(Some(SCRIPT), false)], false, 2)
        );
    }
}

#[test]
fn windows_line_ends_in_a_unix_script_are_pointed_out_and_can_be_mended() {
    let lab = Lab::new();
    let with = |script| only(lab.vm().customization(Customization::on().initscript(script)));
    assert_says(lab.apply(&with("#!/bin/sh\r\nrun\r\n")), &["Windows line ends"]);
    assert!(!lab.apply(&with("#!/bin/sh\nrun\n")).contains("Windows line ends"));
    assert_eq!(lab.web().customization.script.as_deref(), Some("#!/bin/sh\nrun\n"));
}

#[test]
fn on_and_off_are_plain_switches() {
    let lab = Lab::new();
    let on = only(lab.vm().customization(Customization::on().initscript("a")));
    lab.apply(&on);
    assert!(lab.web().customization.enabled);
    lab.sim.edit_vm("web", |vm| vm.customization.script = Some("b".to_owned())).unwrap();
    lab.repair(&on);
    assert_eq!(lab.web().customization.script.as_deref(), Some("a"));

    lab.apply(&only(lab.vm().customization(Customization::off().initscript("a"))));
    assert!(!lab.web().customization.enabled);
    let plan = lab.apply(&only(lab.vm().customization(Customization::once().initscript("c"))));
    assert_says(plan, &["only when it is next customized"]);
    lab.apply(&only(lab.vm()));
    let vm = lab.web();
    assert_eq!(
        (vm.script_runs(), vm.boots, vm.customization.script.unwrap_or_default()),
        (1, 1, String::new())
    );
}

#[test]
fn once_waits_for_a_first_start_that_comes_later() {
    for by_hand in [false, true] {
        let lab = slow_guests();
        let vm = lab.vm().customization(Customization::once().initscript("a"));
        lab.apply(&only(vm.clone().power_on(false)));
        assert!(lab.web().customization.enabled);
        if by_hand {
            lab.sim.power_on("web").unwrap();
        }
        lab.apply(&only(vm));
        let vm = lab.web();
        assert_eq!(
            (vm.script_runs(), vm.customization_runs[0].interrupted, vm.customization.enabled),
            (1, false, false)
        );
    }
}

#[test]
fn customizing_again_takes_a_new_value_of_force() {
    let lab = slow_guests();
    let vm = |script, force| {
        lab.vm().customization(Customization::once().initscript(script).force(force))
    };
    lab.apply(&only(vm("a", "first")));
    assert!(lab.plan(&only(vm("b", "second"))).resource(WEB).unwrap().restarts());
    assert_says(
        lab.refusal(&only(vm("b", "second").power_on(false))),
        &["force", "needs `power_on`"],
    );
    assert_says(lab.apply(&only(vm("b", "second"))), &["customizes the guest again"]);
    let vm = lab.web();
    let runs: Vec<_> =
        vm.customization_runs.iter().map(|run| (run.script.as_deref(), run.interrupted)).collect();
    assert_eq!(
        (runs, vm.customization.enabled),
        (vec![(Some("a"), false), (Some("b"), false)], false)
    );
}

#[test]
fn a_guest_that_fails_is_reported_and_kept() {
    let lab = Lab::new();
    let failure = lab.sim.fail_vm("web", Step::Customize, "");
    let once = Customization::once().initscript("a");
    let stack = only(lab.vm().customization(once.clone()));
    assert_says(lab.try_apply(&stack).unwrap_err(), &["customization failed", "`force`"]);
    assert_eq!((lab.plan(&stack).summary().change, lab.plan(&stack).summary().destroy), (1, 0));

    failure.cancel();
    lab.apply(&only(lab.vm().customization(once.force("again"))));
    assert!(!lab.web().customization.enabled);
}

#[test]
fn the_wait_for_a_guest_without_tools_ends() {
    let config = || Config::default().template(Template::new("alma-9").without_tools());
    for (config, words) in
        [(config(), "VMware Tools"), (config().quirk(Quirk::NoToolsFailsCustomization), "failed")]
    {
        let mut lab = Lab::with(config);
        lab.provider = lab.provider.clone().customization_timeout(Duration::from_millis(50));
        assert_says(
            lab.try_apply(&only(lab.vm().customization(Customization::once()))).unwrap_err(),
            &[words],
        );
        lab.apply(&only(lab.vm().customization(Customization::off())));
        assert_eq!(lab.web().boots, 1);
    }
}

#[test]
fn secrets_reach_the_guest_and_nothing_else() {
    let lab = Lab::new();
    let vm = |password: &str| {
        let secret = Secret::from("marker in a script");
        let block = Customization::on().admin_password(password).initscript(&secret);
        lab.vm().customization(block).guest_property(Entry::new("user-data", &secret))
    };
    let mut plans = lab.apply(&only(vm("marker-1")));
    plans += &lab.apply(&only(vm("marker-2")));
    plans += &lab.apply(&only(vm("marker-2").description("unrelated")));
    let found = lab.web();
    assert_eq!(found.customization.settings["AdminPassword"], "marker-2");
    assert_eq!(found.customization.script.as_deref(), Some("marker in a script"));
    assert_eq!(found.guest_properties["user-data"], "marker in a script");
    assert!(![plans, lab.state_text(), lab.progress()].concat().contains("marker"));
}
