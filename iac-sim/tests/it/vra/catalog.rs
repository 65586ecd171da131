//! Sources, sharing, items and their versions.

use iac_sim::vra::Quirk;
use iac_sim::{Fault, When};
use serde_json::{Value, json};

use super::client::{Reply, Vra, both_ways, column, text};

const SOURCES: &str = "/catalog/api/admin/sources";
const ENTITLEMENTS: &str = "/catalog/api/admin/entitlements";
const POLICIES: &str = "/policy/api/policies";

/// Adds the project `lab` with the released blueprint `db`, and returns the body for its source.
fn lab_source(vra: &Vra) -> Value {
    let lab = vra.create_project("lab").unwrap();
    vra.create_blueprint("lab", "db", "resources: {vm: {type: Cloud.Machine}}").unwrap();
    vra.create_version("db", "1", true).unwrap();
    json!({"name": "lab", "typeId": "com.vmw.blueprint", "config": {"sourceProjectId": lab}})
}

fn request(vra: &Vra, project: &str, version: Option<&str>) -> Reply {
    let body = json!({"deploymentName": "web", "projectId": project, "version": version, "reason": "Demo"});
    vra.post(&format!("{}/request", vra.linux_vm_item()), body)
}

fn offered(vra: &Vra) -> Vec<Value> {
    vra.listed("/catalog/api/items", "name")
}

#[test]
fn a_blueprint_needs_a_source_and_an_entitlement_to_be_offered() {
    both_ways(Quirk::ImportsAtOnce, |vra, on| {
        let source = vra.post(SOURCES, lab_source(vra)).expect(201);
        assert_eq!(source["lastImportCompletedAt"].is_string(), on);
        let path = format!("{SOURCES}/{}", text(&source["id"]));
        assert_eq!(vra.get(&path)["itemsImported"], 1);
        assert_eq!(vra.listed("/catalog/api/admin/items", "name"), ["db", "linux-vm"]);
        assert_eq!(offered(vra), ["linux-vm"]);

        let definition = json!({"id": source["id"], "type": "CatalogSourceIdentifier"});
        let entitlement = json!({"projectId": vra.platform(), "definition": definition});
        let id = vra.post(ENTITLEMENTS, entitlement.clone()).expect(201)["id"].take();
        assert_eq!(vra.post(ENTITLEMENTS, entitlement).expect(200)["id"], id);
        assert_eq!(
            column(&vra.get(&format!("{ENTITLEMENTS}?projectId={}", vra.platform())), "id")[1],
            id
        );
        assert_eq!(offered(vra), ["db", "linux-vm"]);
        vra.delete(&path).expect(204);
        assert_eq!((offered(vra).len(), vra.sharing_ids().len()), (1, 1));
    });
}

#[test]
fn a_policy_shares_too_and_is_updated_by_a_post() {
    let vra = Vra::logged();
    let lab = vra.create_project("lab").unwrap();
    assert_eq!(
        request(&vra, &lab, None).refusal(400),
        "The catalog item is not shared with the project"
    );
    let item = vra.catalog_item("linux-vm").unwrap().id;
    let mut policy = json!({
        "name": "share", "typeId": "com.vmware.policy.catalog.entitlement", "projectId": lab,
        "definition": {"entitledUsers": [{
            "userType": "USER",
            "principals": [{"type": "PROJECT", "referenceId": ""}],
            "items": [{"id": item, "type": "CatalogItemIdentifier"}],
        }]},
    });
    assert!(
        vra.post(POLICIES, policy.clone()).refusal(400).ends_with("nor CATALOG_ITEM_IDENTIFIER")
    );
    policy["definition"]["entitledUsers"][0]["items"][0]["type"] = "CATALOG_ITEM_IDENTIFIER".into();
    policy["id"] = vra.post(POLICIES, policy.clone()).expect(201)["id"].take();
    request(&vra, &lab, None).expect(200);
    assert_eq!(vra.listed(&format!("{POLICIES}?search=sha"), "definition"), [Value::Null]);

    policy["definition"]["entitledUsers"][0]["items"] = json!([]);
    vra.post(POLICIES, policy.clone()).expect(201);
    assert_eq!(vra.catalog_item("linux-vm").unwrap().project_ids, [vra.platform()]);
    let path = format!("{POLICIES}/{}", text(&policy["id"]));
    assert_eq!(vra.get(&path)["definition"], policy["definition"]);
    vra.delete(&path).expect(204);
    assert_eq!(vra.status_of(&path), 404);
}

#[test]
fn a_release_is_offered_after_an_import_that_succeeds() {
    both_ways(Quirk::CatalogFollowsReleases, |vra, on| {
        let versions = || vra.listed(&format!("{}/versions", vra.linux_vm_item()), "id");
        vra.post(&format!("{}/versions", vra.linux_vm()), json!({"version": "2", "release": true}))
            .expect(201);
        let source = vra.get(SOURCES)["content"][0].take();
        vra.inject(When::request("POST", SOURCES), Fault::fail_task("Assembler is down", &[]));
        vra.post(SOURCES, source.clone()).expect(201);
        assert_eq!(vra.listed(SOURCES, "lastImportErrors"), [json!(["Assembler is down"])]);
        assert_eq!(versions().len(), if on { 2 } else { 1 });
        vra.post(SOURCES, source).expect(201);
        assert_eq!(versions(), ["2", "1"]);
    });
}

#[test]
fn an_unreleased_version_cannot_be_requested_but_its_deployment_can_be_updated() {
    both_ways(Quirk::UnreleasedVersionReadable, |vra, on| {
        let created = request(vra, &vra.platform(), None).expect(200);
        let web = vra.get(&vra.web());
        assert_eq!(created, json!([{"deploymentId": web["id"], "deploymentName": "web"}]));
        assert_eq!([&web["catalogItemVersion"], &web["description"]], ["1", "Demo"]);
        assert_ne!(web["catalogItemId"], web["blueprintId"]);

        vra.create_version("linux-vm", "2", true).unwrap();
        vra.set_released("linux-vm", "1", false).unwrap();
        assert_eq!(
            vra.status_of(&format!("{}/versions/1", vra.linux_vm_item())),
            if on { 200 } else { 404 }
        );
        assert_eq!(request(vra, &vra.platform(), Some("1")).status, 404);
        let action = vra.get(&format!("{}/actions/Deployment.Update", vra.web()));
        assert_eq!(action["schema"], vra.get(&vra.linux_vm_item())["schema"]);
        assert!(
            vra.act("Update", json!({"vmSize": "huge"})).refusal(400).contains("[micro, small")
        );
        vra.act("Update", json!({"vmSize": "large"})).expect(200);
        assert_eq!(vra.machines("flavor"), ["large"]);
    });
}

#[test]
fn a_blueprint_request_may_move_a_catalog_deployment_to_another_version() {
    let upgrade = |vra: &Vra| {
        let web = vra.add_web(Value::Null);
        vra.create_version("linux-vm", "2", true).unwrap();
        let id = vra.deployment("web").unwrap().id;
        let status = vra.request(json!({"deploymentId": id, "blueprintVersion": "2"})).status;
        assert_eq!(vra.machines("resourceName"), ["vm-001"]);
        let web = vra.get(&web);
        json!([status, web["blueprintVersion"], web["catalogItemVersion"]])
    };
    both_ways(Quirk::CatalogDeploymentsPinned, |vra, on| {
        assert_eq!(upgrade(vra), if on { json!([400, "1", "1"]) } else { json!([202, "2", "2"]) });
    });
    both_ways(Quirk::CatalogVersionGoesStale, |vra, on| {
        assert_eq!(upgrade(vra)[2], if on { "1" } else { "2" });
    });
}
