//! Deployments, their resources, plans and day-2 actions.

use std::time::{Duration, SystemTime};

use iac_sim::vra::{Config, Quirk};
use serde_json::{Value, json};

use super::client::{BLUEPRINT_REQUESTS, DEPLOYMENTS, Vra, both_ways, column, text};

const DAY: Duration = Duration::from_secs(24 * 3600);

/// Each resource's name and reason in the plan for `web` with these inputs.
fn plan(vra: &Vra, inputs: Value) -> Vec<String> {
    let id = vra.deployment("web").map(|web| web.id);
    let request =
        vra.request(json!({"plan": true, "deploymentId": id, "inputs": inputs})).expect(202);
    let path = format!("{BLUEPRINT_REQUESTS}/{}", text(&request["id"]));
    assert_eq!(vra.get(&path)["status"], "FINISHED");
    let plan = vra.get(&format!("{path}/resources-plan"));
    assert_eq!(
        column(&vra.get(&format!("{path}/plan"))["tasks"], "resourceName"),
        column(&plan["resources"], "resourceName")
    );
    let line =
        |it: &Value| format!("{} {}", text(&it["resourceName"]), text(&it["resourceReason"]));
    plan["resources"].as_array().unwrap().iter().map(line).collect()
}

#[test]
fn a_deployment_is_created_read_renamed_and_deleted() {
    let vra = Vra::logged();
    let name_check = format!("{DEPLOYMENTS}/names?name=web");
    assert_eq!(vra.status_of(&name_check), 404);
    vra.request(json!({"description": "Front", "inputs": {"vmCount": 2}})).expect(202);
    assert_eq!(vra.status_of(&name_check), 200);
    assert_eq!(vra.request(json!({})).refusal(400), "A deployment named 'web' already exists");

    let web = vra.web();
    let plain = vra.get(&web);
    assert_eq!(
        json!([plain["status"], plain["resources"], plain["leaseExpireAt"]]),
        json!(["CREATE_SUCCESSFUL", null, null])
    );
    let full = vra.get(&format!("{web}?expand=resources,project,blueprint&expand=lastRequest"));
    assert_eq!(full["lastRequest"]["blueprintId"], format!("{}:1", text(&full["blueprint"]["id"])));
    assert_eq!(column(&full["resources"], "name"), ["net", "vm[0]", "vm[1]"]);
    let [network, machine] = [0, 2].map(|index| &full["resources"][index]["properties"]);
    assert_eq!((&network["address"], &network["componentType"]), (&Value::Null, &Value::Null));
    assert_eq!([&machine["resourceName"], &machine["address"]], ["vm-002", "10.20.0.11"]);
    assert_eq!(machine["networks"][0]["network"], network["id"]);

    let renamed = vra.call("PATCH", &web, json!({"name": "front"})).expect(200);
    assert_eq!([&renamed["name"], &renamed["description"]], ["front", "Front"]);
    assert_eq!(vra.delete(&web).expect(200)["status"], "PENDING");
    assert_eq!(vra.status_of(&web), 404);
    assert_eq!(vra.get(&format!("{web}?deleted=true"))["status"], "DELETE_SUCCESSFUL");
    assert_eq!(vra.listed(&format!("{DEPLOYMENTS}?deleted=true"), "name"), ["front"]);
}

#[test]
fn a_plan_says_what_an_update_then_does() {
    let vra = Vra::logged();
    assert_eq!(plan(&vra, json!({})), ["net CREATE", "vm[0] CREATE"]);
    assert_eq!((vra.deployments(), vra.requests()), (vec![], vec![]));
    vra.add_web(json!({"vmCount": 2}));
    assert_eq!(plan(&vra, json!({"vmCount": 2})), ["net READ", "vm[0] READ", "vm[1] READ"]);

    let larger = json!({"vmCount": 3, "vmSize": "large"});
    assert_eq!(
        plan(&vra, larger.clone()),
        ["net READ", "vm[0] UPDATE", "vm[1] UPDATE", "vm[2] CREATE"]
    );
    vra.act("Update", larger).expect(200);
    assert_eq!(vra.machines("resourceName"), ["vm-001", "vm-002", "vm-003"]);
    assert_eq!(vra.machines("cpuCount"), [4; 3]);

    let other_image = json!({"imageName": "debian"});
    assert_eq!(
        plan(&vra, other_image.clone()),
        ["net READ", "vm[0] RECREATE", "vm[1] DELETE", "vm[2] DELETE"]
    );
    let id = vra.deployment("web").unwrap().id;
    assert_eq!(
        vra.request(json!({"deploymentId": id, "inputs": other_image})).expect(202)["deploymentId"],
        id
    );
    assert_eq!(vra.machines("resourceName"), ["vm-004"]);
    assert_eq!(
        vra.listed(&format!("{BLUEPRINT_REQUESTS}?deploymentId={id}"), "status"),
        ["FINISHED"]
    );
}

#[test]
fn a_plan_may_be_empty_until_it_has_finished_and_its_deployment_does_not_exist() {
    for on in [false, true] {
        let quirks =
            [Quirk::PlanReadyAtOnce, Quirk::PlanWithoutDeploymentId].into_iter().filter(|_| on);
        let vra = Vra::with(Config::default().task_reads(8).quirks(quirks).log_to_env_dir());
        let request = vra.request(json!({"plan": true})).expect(202);
        let early =
            vra.get(&format!("{BLUEPRINT_REQUESTS}/{}/resources-plan", text(&request["id"])));
        assert_eq!(column(&early["resources"], "resourceName").len(), if on { 2 } else { 0 });
        let named = request["deploymentId"]
            .as_str()
            .map(|id| vra.status_of(&format!("{DEPLOYMENTS}/{id}")));
        assert_eq!(named, (!on).then_some(404));
    }
}

#[test]
fn an_update_restores_machines_that_were_deleted_or_lost() {
    let vra = Vra::logged();
    let resources = format!("{}/resources?$orderby=name", vra.add_web(json!({"vmCount": 3})));
    vra.delete_machine("web", "vm[0]").unwrap();
    vra.lose_machine("web", "vm-003").unwrap();
    assert_eq!(vra.listed(&resources, "syncStatus"), ["SUCCESS", "SUCCESS", "MISSING"]);
    assert_eq!(
        plan(&vra, json!({"vmCount": 3})),
        ["net READ", "vm[0] CREATE", "vm[1] READ", "vm[2] RECREATE"]
    );
    vra.act("Update", json!({"vmCount": 3})).expect(200);
    assert_eq!(vra.machines("resourceName"), ["vm-004", "vm-002", "vm-005"]);
    assert_eq!(vra.lose_machine("web", "net").unwrap_err().to_string(), "Machine 'net' not found");
}

#[test]
fn an_update_resets_the_inputs_that_it_omits() {
    both_ways(Quirk::OmittedInputsKept, |vra, on| {
        vra.add_web(json!({"vmSize": "large"}));
        vra.act("Update", json!({"vmCount": 1})).expect(200);
        assert_eq!(vra.machines("flavor"), [if on { "large" } else { "small" }]);
    });
}

#[test]
fn resources_are_named_and_expanded_in_more_than_one_way() {
    let names = |vra: &Vra, count| {
        vra.listed(
            &format!("{}/resources?$orderby=name", vra.add_web(json!({"vmCount": count}))),
            "name",
        )
    };
    both_ways(Quirk::SingleInstanceUnindexed, |vra, on| {
        assert_eq!(names(vra, 1)[1], if on { "vm" } else { "vm[0]" });
    });
    both_ways(Quirk::InstancesShareName, |vra, on| {
        assert_eq!(names(vra, 2)[2], if on { "vm" } else { "vm[1]" });
    });
    both_ways(Quirk::SummaryResources, |vra, on| {
        let web = vra.add_web(Value::Null);
        let machine = vra.get(&format!("{web}?expand=resources"))["resources"][1].take();
        assert_eq!(machine["properties"]["address"].is_null(), on);
        let machine = vra.get(&format!("{web}/resources/{}", text(&machine["id"])));
        assert_eq!(machine["properties"]["address"], "10.20.0.10");
    });
}

#[test]
fn an_address_appears_when_the_guest_reports_it() {
    let vra = Vra::with(Config::default().address_delay(DAY));
    vra.add_web(Value::Null);
    assert_eq!(vra.machines("address"), [Value::Null]);
    vra.advance_clock(DAY);
    assert_eq!(vra.machines("address"), ["10.20.0.10"]);
    vra.set_address("web", "vm[0]", Some("192.0.2.7")).unwrap();
    assert_eq!(vra.machines("address"), ["192.0.2.7"]);
}

#[test]
fn a_lease_follows_its_policy_and_its_end_stops_the_machines() {
    let vra = Vra::with(Config::default().lease(DAY * 365 * 200).log_to_env_dir());
    let web = vra.add_web(Value::Null);
    assert!(
        vra.deployment("web").unwrap().lease_expiry.unwrap() > SystemTime::now() + DAY * 365 * 199
    );
    vra.set_lease_expiry("web", Some(SystemTime::UNIX_EPOCH + DAY)).unwrap();
    assert_eq!(vra.get(&web)["leaseExpireAt"], "1970-01-02T00:00:00Z");
    assert_eq!(vra.machines("powerState"), ["OFF"]);
    assert_eq!(vra.get(&format!("{web}/actions/Deployment.Update"))["valid"], false);
    assert!(vra.act("Update", json!({})).refusal(400).ends_with("the lease has expired"));

    let extend = |to| vra.act("ChangeLease", json!({"Lease Expiration Date": to}));
    assert!(extend("2999-01-01T00:00:00Z").refusal(400).contains("lease policy"));
    assert!(extend("1960-01-01T00:00:00Z").refusal(400).ends_with("in the past"));
    assert!(extend("2150-01-01").refusal(400).ends_with("not a date and time"));
    extend("2150-01-01T03:00:00.5+03:00").expect(200);
    assert_eq!(vra.get(&web)["leaseExpireAt"], "2150-01-01T00:00:00Z");
    assert_eq!(vra.machines("powerState"), ["ON"]);
}

#[test]
fn other_actions_change_the_owner_the_tags_and_the_power() {
    both_ways(Quirk::ActionsCountAsUpdates, |vra, on| {
        let web = vra.add_web(Value::Null);
        assert!(
            vra.act("ChangeOwner", json!({"newOwner": "ada"})).refusal(400).contains("'New Owner'")
        );
        vra.act("ChangeOwner", json!({"New Owner": "ada"})).expect(200);
        vra.act("EditTags", json!({"Tags": [{"key": "tier", "value": "web"}]})).expect(200);
        vra.act("PowerOff", json!({})).expect(200);
        assert_eq!(vra.machines("powerState"), ["OFF"]);
        let status = vra.listed(&format!("{DEPLOYMENTS}?ownedBy=ada&tags=tier:web"), "status");
        assert_eq!(status, [if on { "UPDATE_SUCCESSFUL" } else { "CREATE_SUCCESSFUL" }]);

        vra.withhold_actions(&["Deployment.Update"]);
        assert!(
            !column(&vra.get(&format!("{web}/actions")), "id")
                .contains(&json!("Deployment.Update"))
        );
        assert_eq!(
            (vra.act("Update", json!({})).status, vra.act("Fly", json!({})).status),
            (403, 404)
        );
    });
}

#[test]
fn a_deleted_deployment_may_linger_or_take_its_requests_along() {
    both_ways(Quirk::DeletedLingers, |vra, on| {
        let web = vra.add_web(Value::Null);
        vra.delete(&web).expect(200);
        assert_eq!([vra.status_of(&web), vra.status_of(&web)], [if on { 200 } else { 404 }, 404]);
    });
    both_ways(Quirk::RequestsGoWithDeployment, |vra, on| {
        let id = text(&vra.delete(&vra.add_web(Value::Null)).expect(200)["id"]);
        assert_eq!(
            vra.status_of(&format!("/deployment/api/requests/{id}")),
            if on { 404 } else { 200 }
        );
    });
}
