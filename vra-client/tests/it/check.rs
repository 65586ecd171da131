//! `check` on an organisation.

use iac_core::prelude::*;
use iac_sim::vra::{Config, Role};
use iac_sim::{Fault, When};
use serde_json::json;
use vra_client::Project;

use crate::lab::{Lab, WEB, from_blueprint, from_catalog};

fn project_and_item(s: &Scope) {
    s.resource("shop", Project::builder().name("shop"));
    s.resource("web", from_catalog(s));
}

fn sized(count: u32) -> impl crate::lab::Stack {
    move |s: &Scope| {
        drop(s.resource("web", from_blueprint(s, WEB).inputs(json!({"vmCount": count}))))
    }
}

#[tokio::test]
async fn a_healthy_stack_passes_and_nothing_is_changed() {
    let lab = Lab::start(Config::default());
    let before = lab.engine(sized(1)).check().await;
    assert!(lab.writes().is_empty());
    lab.apply(sized(1)).await;
    let (writes, machines) = (lab.writes(), lab.machine_ids());
    for report in [before, lab.engine(sized(2)).check().await] {
        assert!(report.passed() && report.platforms[0].unchecked.is_empty(), "{report}");
        assert_holds!(report, "vRA 8 with API 2021-07-15", "login      iac\n");
    }
    assert_eq!((lab.writes(), lab.machine_ids()), (writes, machines));
}

#[tokio::test]
async fn a_missing_role_is_found_whether_or_not_the_server_lists_roles() {
    for is_vcf in [false, true] {
        let config = Config::default().roles([Role::BrokerAdministrator]);
        let lab = Lab::start(if is_vcf { config.vcf_automation("acme") } else { config });
        let vra = lab.config().organization("acme").into();
        let report = lab.engine_with(vra, project_and_item).check().await;
        let platform = &report.platforms[0];
        assert_eq!(platform.missing_permissions.len(), 1, "{report}");
        assert_holds!(report, "the role Cloud Assembly Administrator, for vra_project", "failed");
        assert_eq!(platform.unchecked.len(), if is_vcf { 2 } else { 0 }, "{report}");
        assert_eq!(report.to_string().contains("VCF Automation 9.0.0.0"), is_vcf);
        assert!(lab.writes().iter().all(|write| write.ends_with("/token")));
    }
}

#[tokio::test]
async fn a_login_with_no_role_is_told_which_it_needs() {
    let lab = Lab::start(Config::default().roles([]));
    let report = lab.engine(project_and_item).check().await;
    assert_holds!(
        report,
        "login      iac\n",
        "the role Cloud Assembly Administrator, for vra_project"
    );
    assert!(!report.passed() && lab.writes().is_empty());
}

#[tokio::test]
async fn a_login_with_no_role_cannot_plan() {
    let project = |s: &Scope| drop(s.resource("shop", Project::builder().name("shop")));
    for is_applied in [false, true] {
        let lab = Lab::start(Config::default());
        if is_applied {
            lab.apply(project).await;
        }
        lab.set_roles([]);
        assert_holds!(lab.engine(project).plan().await.unwrap_err(), "HTTP 403");
    }
}

#[tokio::test]
async fn a_garbled_reply_is_told_from_other_errors() {
    let lab = Lab::unlogged(Config::default());
    lab.apply(project_and_item).await;
    let garbled = When::request("GET", "/deployment/api/deployments/*").always();
    lab.inject(garbled, Fault::status(200, "hunter2"));
    lab.inject(When::request("GET", "/iaas/api/about").always(), Fault::status(400, "no"));

    let report = lab.engine(project_and_item).check().await;
    let [reply] = &report.unreadable_replies[..] else { panic!("{report}") };
    assert_holds!(reply, "GET /deployment/api/deployments/", "vra_deployment.web");
    assert_holds!(report, "Error: GET /iaas/api/about", "1 unreadable reply and 1 error");
    assert!(!report.to_string().contains("hunter2"));
}

#[tokio::test]
async fn a_wrong_password_is_tried_once() {
    let lab = Lab::unlogged(Config::default());
    let vra = lab.without_credentials().login(lab.username(), "hunter2").into();
    let report = lab.engine_with(vra, project_and_item).check().await;
    assert_eq!(lab.request_count(), 1);
    assert_holds!(report, "login      failed", "the login was refused", "with 1 error.");
    assert!(!report.to_string().contains("hunter2"));
}
