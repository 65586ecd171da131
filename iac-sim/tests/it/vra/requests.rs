//! A request's statuses, approvals and failures.

use std::time::Duration;

use iac_sim::vra::{Config, Quirk};
use iac_sim::{Fault, When};
use serde_json::{Value, json};

use super::client::{BLUEPRINT_REQUESTS, DEPLOYMENTS, Vra, both_ways, column, text};

fn next_post() -> When {
    When::request("POST", "**")
}

fn last_request(vra: &Vra) -> String {
    format!("/deployment/api/requests/{}", vra.requests().pop().unwrap().id)
}

/// The status of `web`, and the name and status of its last request.
fn statuses(vra: &Vra) -> [String; 3] {
    let web = vra.get(&format!("{}?expand=lastRequest", vra.web()));
    [&web["status"], &web["lastRequest"]["name"], &web["lastRequest"]["status"]].map(text)
}

#[test]
fn a_poller_sees_every_status_in_turn() {
    let vra = Vra::with(Config::default().task_reads(8).log_to_env_dir());
    vra.request(json!({"inputs": {"vmCount": 2}})).expect(202);
    let polls: Value = (0..9).map(|_| vra.get(&last_request(&vra))).collect();
    let expected = "CREATED PENDING INITIALIZATION CHECKING_APPROVAL INPROGRESS INPROGRESS INPROGRESS COMPLETION SUCCESSFUL";
    assert_eq!(column(&polls, "status"), Vec::from_iter(expected.split(' ')));
    assert_eq!(column(&polls, "completedTasks"), [0, 0, 0, 0, 0, 1, 2, 3, 4]);
}

#[test]
fn a_blueprint_request_is_answered_and_numbered_in_two_ways() {
    both_ways(Quirk::AnswersWhenFinished, |vra, on| {
        let refused =
            vra.request(json!({"inputs": {"vmCount": 0}})).expect(if on { 201 } else { 400 });
        assert!(text(&refused[if on { "failureMessage" } else { "message" }]).contains("vmCount"));
        assert_eq!(refused["deploymentId"], Value::Null);
        let accepted = vra.request(json!({})).expect(if on { 201 } else { 202 });
        assert_eq!(accepted["status"], if on { "FINISHED" } else { "CREATED" });
    });
    both_ways(Quirk::SharedRequestId, |vra, on| {
        let id = vra.request(json!({})).expect(202)["id"].take();
        assert_eq!(id == vra.requests()[0].id, on);
    });
    both_ways(Quirk::CreateEndsAsUpdate, |vra, on| {
        vra.request(json!({})).expect(202);
        assert_eq!(statuses(vra)[0], if on { "UPDATE_SUCCESSFUL" } else { "CREATE_SUCCESSFUL" });
    });
}

#[test]
fn a_failed_create_leaves_a_deployment_that_an_update_can_finish() {
    both_ways(Quirk::FailedCreateFreesName, |vra, on| {
        vra.inject(next_post(), Fault::fail_task("No placement exists", &["Tried zone east"]));
        let id = text(&vra.request(json!({"inputs": {"vmCount": 2}})).expect(202)["id"]);
        assert_eq!(
            vra.get(&format!("{BLUEPRINT_REQUESTS}/{id}"))["failureMessage"],
            "No placement exists"
        );
        assert_eq!(statuses(vra), ["CREATE_FAILED", "Create", "FAILED"]);
        let events = vra.listed(&format!("{}/events", last_request(vra)), "details");
        assert_eq!(events[..2], ["No placement exists", "Tried zone east"]);
        assert_eq!(vra.listed(&format!("{}/resources", vra.web()), "state"), ["PARTIAL", "OK"]);
        assert_eq!(
            vra.status_of(&format!("{DEPLOYMENTS}/names?name=web")),
            if on { 404 } else { 200 }
        );

        vra.act("Update", json!({"vmCount": 2})).expect(200);
        assert_eq!(vra.listed(&format!("{}/resources", vra.web()), "state"), ["OK"; 3]);
    });
}

#[test]
fn a_failed_update_shows_inputs_that_the_machines_do_not_have() {
    both_ways(Quirk::FailedUpdateKeepsInputs, |vra, on| {
        let web = vra.add_web(Value::Null);
        vra.inject(next_post(), Fault::fail_task("Out of memory", &[]));
        vra.act("Update", json!({"vmSize": "large"})).expect(200);
        assert_eq!(statuses(vra), ["UPDATE_FAILED", "Update", "FAILED"]);
        assert_eq!(vra.get(&web)["inputs"]["vmSize"], if on { "small" } else { "large" });
        assert_eq!(vra.machines("flavor"), ["small"]);
        assert_eq!(vra.deployment("web").unwrap().inputs["vmSize"], "small");

        vra.inject(When::request("DELETE", "**"), Fault::fail_task("Locked", &[]));
        vra.delete(&web).expect(200);
        assert_eq!(statuses(vra), ["DELETE_FAILED", "Delete", "FAILED"]);
    });
}

#[test]
fn a_deployment_runs_one_request_at_a_time() {
    both_ways(Quirk::BusyIsBadRequest, |vra, on| {
        let hold = vra.inject(next_post(), Fault::hold_task());
        vra.request(json!({})).expect(202);
        assert_eq!(statuses(vra), ["CREATE_INPROGRESS", "Create", "INPROGRESS"]);
        assert_eq!(column(&vra.get(&format!("{}/actions", vra.web())), "valid"), [false; 7]);
        let again = json!({"deploymentId": vra.deployment("web").unwrap().id});
        let refusals = [vra.act("PowerOff", json!({})), vra.delete(&vra.web()), vra.request(again)];
        assert_eq!(refusals.map(|reply| reply.status), [if on { 400 } else { 409 }; 3]);
        hold.cancel();
        assert_eq!(statuses(vra), ["CREATE_SUCCESSFUL", "Create", "SUCCESSFUL"]);
    });
}

#[test]
fn a_slow_request_ends_by_the_tenants_clock_or_is_cancelled() {
    let vra = Vra::logged();
    let hour = Duration::from_secs(3600);
    vra.inject(next_post().times(2), Fault::slow_task(hour));
    vra.request(json!({})).expect(202);
    assert_eq!(statuses(&vra)[2], "INPROGRESS");
    vra.advance_clock(hour);
    assert_eq!(statuses(&vra)[2], "SUCCESSFUL");

    vra.act("Update", json!({"vmCount": 2})).expect(200);
    let cancel = || vra.post(&format!("{}?action=cancel", last_request(&vra)), Value::Null).status;
    assert_eq!([cancel(), cancel()], [200, 400]);
    assert_eq!(statuses(&vra), ["UPDATE_FAILED", "Update", "ABORTED"]);
    assert_eq!(vra.machines("address").len(), 1);
}

#[test]
fn a_request_waits_for_approval() {
    both_ways(Quirk::LateStatus, |vra, on| {
        vra.add_web(Value::Null);
        vra.require_approval(true);
        vra.act("Update", json!({"vmCount": 2})).expect(200);
        assert_eq!(vra.get(&last_request(vra))["status"], "APPROVAL_PENDING");
        let previous = ["CREATE_SUCCESSFUL", "Create", "SUCCESSFUL"];
        assert_eq!(
            statuses(vra),
            if on { previous } else { ["UPDATE_INPROGRESS", "Update", "APPROVAL_PENDING"] }
        );
        let id = vra.waiting_requests().remove(0).id;
        vra.approve(&id).unwrap();
        assert_eq!(statuses(vra), ["UPDATE_SUCCESSFUL", "Update", "SUCCESSFUL"]);
        assert!(vra.reject(&id, "Too late").is_err());

        vra.require_interaction(true);
        vra.delete(&vra.web()).expect(200);
        assert_eq!(vra.waiting_requests()[0].status, "USER_INTERACTION_PENDING");
    });
}

#[test]
fn a_rejected_create_fails_or_vanishes() {
    both_ways(Quirk::RejectedCreateVanishes, |vra, on| {
        vra.require_approval(true);
        vra.request(json!({})).expect(202);
        vra.reject(&vra.waiting_requests()[0].id, "Over budget").unwrap();
        let request = vra.get(&last_request(vra));
        assert_eq!([&request["status"], &request["details"]], ["APPROVAL_REJECTED", "Over budget"]);
        let left = vra.deployment("web").map(|web| (web.status, web.resources));
        assert_eq!(left, (!on).then(|| ("CREATE_FAILED".into(), vec![])));
    });
}

#[test]
fn a_lost_reply_has_acted_and_an_injected_error_takes_any_form() {
    let vra = Vra::logged();
    let web = vra.add_web(Value::Null);
    for (message, body) in
        [("", ""), ("<h1>Down</h1>", "<h1>Down</h1>"), ("Down", r#""statusCode":503"#)]
    {
        vra.inject(
            When::request("GET", "/deployment/api/deployments/*"),
            Fault::status(503, message),
        );
        let reply = vra.call("GET", &web, Value::Null);
        assert!(
            reply.status == 503
                && reply.body.contains(body)
                && reply.body.is_empty() == body.is_empty()
        );
    }
    vra.inject(When::any(), Fault::lose_reply());
    assert!(vra.send("DELETE", &web, "", "").is_none());
    assert_eq!(vra.deployments(), []);
}

#[test]
fn a_hook_runs_before_the_task_ends() {
    let vra = Vra::logged();
    vra.before_task(next_post(), |tenant| tenant.cancel_request(&tenant.requests()[0].id).unwrap());
    vra.request(json!({})).expect(202);
    assert_eq!(statuses(&vra), ["CREATE_FAILED", "Create", "ABORTED"]);
}
