//! `check` on a tenant.
//!
//! The check of the traffic does not know `roles/{id}/rights`, which go-vcloud-director reads in
//! `GetExtendedSessionInfo`. So these simulators keep no log.

use iac_core::check::Report;
use iac_sim::vcd::Config;
use iac_sim::{Fault, When};

use crate::lab::{Lab, WEB, assert_says, block_on, login, only};

fn check(lab: &Lab) -> Report {
    let mut report = None;
    let requests = lab.requests(|| report = Some(block_on(lab.engine(&only(lab.vm())).check())));
    let writes: Vec<_> =
        requests.iter().filter(|it| it.method != "GET").map(|it| &it.path).collect();
    assert_eq!(writes, ["/cloudapi/1.0.0/sessions"]);
    report.unwrap()
}

#[test]
fn a_healthy_stack_passes_before_and_after_its_apply() {
    let lab = Lab::with(Config::default().largest_page(10));
    let before = check(&lab);
    lab.apply(&only(lab.vm()));
    for report in [before, check(&lab)] {
        assert!(report.passed() && report.platforms[0].unchecked.is_empty(), "{report}");
        assert_says(report, &["10.6 with API 39.0", "iac@acme (Organization Administrator)"]);
    }
}

#[test]
fn only_the_rights_that_the_stack_needs_are_missed() {
    let config = Config::default().without_right("vApp: Edit VM CPU");
    let report = check(&Lab::with(config.without_right("Organization vDC Named Disk: Create")));
    let verdict = "failed, with 1 missing permission.";
    assert_says(report, &["missing    vApp: Edit VM CPU, for vcd_vapp_vm", verdict]);
}

#[test]
fn rights_that_cannot_be_read_are_listed_as_unchecked() {
    let report = check(&Lab::with(Config::default().without_right("General: Administrator View")));
    assert!(report.passed(), "{report}");
    assert_says(&report.platforms[0].unchecked[0], &["may not read the role", "vApp: Delete"]);
}

#[test]
fn a_garbled_reply_names_its_request() {
    let lab = Lab::unlogged(Config::default());
    lab.apply(&only(lab.vm()));
    for path in ["/api/vApp/**", "/cloudapi/1.0.0/roles/**"] {
        lab.sim.inject(When::request("GET", path).always(), Fault::status(200, "hunter2"));
    }
    let report = check(&lab);
    let [vm, rights] = &report.unreadable_replies[..] else { panic!("{report}") };
    assert_says(vm, &["GET /api/vApp/", WEB]);
    assert_says(rights, &["GET /cloudapi/1.0.0/roles/urn:vcloud:role:", "provider vcd"]);
    assert_says(&report, &["iac@acme", "failed, with 2 unreadable replies."]);
    assert!(!report.to_string().contains("hunter2"));
}

#[test]
fn a_wrong_password_is_tried_once() {
    let mut lab = Lab::unlogged(Config::default());
    lab.provider = login(&lab.sim).password("hunter2").into();
    let report = check(&lab);
    assert_says(&report, &["login      failed", "was refused", "with 1 error."]);
    assert!(!report.to_string().contains("hunter2"));
}
