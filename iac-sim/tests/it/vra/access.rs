//! Logins, tokens, roles and projects.

use std::time::Duration;

use base64::Engine;
use iac_sim::vra::{Config, Quirk, Role};
use serde_json::{Value, json};

use super::client::{BLUEPRINTS, DEPLOYMENTS, FORM, Reply, Vra, both_ways, text};

const PROJECTS: &str = "/iaas/api/projects";

fn oauth(vra: &Vra, prefix: &str, organization: &str, token: &str) -> Reply {
    let path = format!("{prefix}/oauth/tenant/{organization}/token");
    vra.send("POST", &path, FORM, &format!("grant_type=refresh_token&refresh_token={token}"))
        .unwrap()
}

fn iaas_login(vra: &Vra, token: &str) -> Reply {
    vra.post("/iaas/api/login", json!({"refreshToken": token}))
}

#[test]
fn a_password_gives_a_refresh_token_which_gives_an_access_token_for_eight_hours() {
    let mut vra = Vra::logged();
    let login = |password| {
        let credentials = json!({"username": vra.username(), "password": password});
        vra.post("/csp/gateway/am/api/login?access_token", credentials)
    };
    assert_eq!(login("wrong").refusal(400), "Invalid username or password");
    let refresh_token = text(&login(vra.password()).expect(200)["refresh_token"]);
    assert_eq!(iaas_login(&vra, "wrong").refusal(400), "Invalid refresh token");
    assert_eq!(oauth(&vra, "/tm", "acme", &refresh_token).status, 404);

    vra.token = refresh_token.clone();
    assert_eq!(vra.status_of(PROJECTS), 401);
    vra.token = text(&iaas_login(&vra, &refresh_token).expect(200)["token"]);
    vra.advance_clock(Duration::from_secs(7 * 3600));
    assert_eq!(vra.status_of(PROJECTS), 200);
    vra.advance_clock(Duration::from_secs(3600));
    let expired = vra.call("GET", PROJECTS, Value::Null);
    assert_eq!((expired.status, expired.body.as_str()), (401, ""));

    vra.token = vra.access_token();
    vra.expire_sessions();
    assert_eq!(vra.status_of(PROJECTS), 401);
    vra.revoke_refresh_token();
    assert_eq!(iaas_login(&vra, &refresh_token).status, 400);
}

#[test]
fn vcf_automation_announces_itself_and_has_its_own_login() {
    let mut vra = Vra::with(Config::default().vcf_automation("acme").log_to_env_dir());
    let version = text(&vra.get("/automation/config.json")["applicationVersion"]);
    let version = base64::engine::general_purpose::STANDARD.decode(version).unwrap();
    assert!(String::from_utf8(version).unwrap().contains(" 9.0.0.0"));
    assert!(vra.env().contains(&("VCFA_ORGANIZATION".into(), "acme".into())));

    let refresh_token = vra.refresh_token();
    assert_eq!(iaas_login(&vra, &refresh_token).status, 400);
    assert_eq!(oauth(&vra, "/tm", "system", &refresh_token).expect(400)["error"], "invalid_grant");
    let tokens = oauth(&vra, "", "acme", &refresh_token).expect(200);
    assert_eq!((&tokens["expires_in"], &tokens["refresh_token"]), (&json!(3600), &Value::Null));
    vra.token = text(&tokens["access_token"]);
    assert_eq!(vra.status_of(PROJECTS), 200);

    vra.set_quirk(Quirk::TokenPathNeedsTm, true);
    assert_eq!(oauth(&vra, "", "acme", &refresh_token).status, 404);
    vra.set_quirk(Quirk::RotatingRefreshToken, true);
    let next = text(&oauth(&vra, "/tm", "acme", &refresh_token).expect(200)["refresh_token"]);
    assert_eq!(oauth(&vra, "/tm", "acme", &refresh_token).status, 400);
    vra.set_quirk(Quirk::UpgradedOrganization, true);
    assert_eq!(
        (oauth(&vra, "/tm", "acme", &next).status, iaas_login(&vra, &next).status),
        (400, 200)
    );
}

#[test]
fn vra_8_has_no_version_to_announce() {
    both_ways(Quirk::ConfigWithoutVersion, |vra, on| {
        let config = vra.call("GET", "/automation/config.json", Value::Null);
        assert_eq!(config.expect(if on { 200 } else { 404 })["applicationVersion"], Value::Null);
    });
}

#[test]
fn no_credential_is_recorded() {
    let folder = tempfile::tempdir().unwrap();
    let log = folder.path().join("log");
    let vra = Vra::with(Config::default().log_file(&log));
    let credentials = json!({"username": vra.username(), "password": vra.password()});
    vra.post("/csp/gateway/am/api/login?access_token", credentials).expect(200);
    let token = text(&iaas_login(&vra, &vra.refresh_token()).expect(200)["token"]);
    oauth(&vra, "/tm", "acme", &vra.refresh_token());
    let cut_short = format!(r#"{{"refreshToken": "{}"#, vra.refresh_token());
    vra.send("POST", "/iaas/api/login", "application/json", &cut_short).unwrap().expect(400);

    let record = std::fs::read_to_string(log).unwrap() + &format!("{:?}", (&*vra, vra.exchanges()));
    assert!(record.contains("Bearer") && record.contains("grant_type=refresh_token"));
    for secret in [vra.password(), &vra.refresh_token(), &token] {
        assert!(!record.contains(secret), "{record}");
    }
}

#[test]
fn each_service_needs_its_role() {
    let vra = Vra::logged();
    let paths = [
        PROJECTS,
        "/project-service/api/projects",
        BLUEPRINTS,
        DEPLOYMENTS,
        "/catalog/api/items",
        "/catalog/api/admin/sources",
    ];
    let statuses = |roles: &[Role]| {
        vra.set_roles(roles.iter().copied());
        paths.map(|path| vra.status_of(path))
    };
    assert_eq!(statuses(&[]), [403; 6]);
    assert_eq!(statuses(&[Role::AssemblerUser]), [200, 200, 200, 200, 403, 403]);
    assert_eq!(vra.post(PROJECTS, json!({"name": "mine"})).status, 403);
    assert_eq!(statuses(&[Role::BrokerUser]), [403, 200, 403, 200, 200, 403]);
    vra.set_quirk(Quirk::BrokerUserAdministers, true);
    vra.set_quirk(Quirk::BrokerUserReadsBlueprints, true);
    assert_eq!(statuses(&[Role::BrokerUser]), [403, 200, 200, 200, 200, 200]);
    assert_eq!(vra.request(json!({})).status, 403);
}

#[test]
fn a_user_sees_only_the_projects_that_they_are_in() {
    both_ways(Quirk::MembershipNotNeeded, |vra, on| {
        let web = vra.add_web(Value::Null);
        vra.set_roles([Role::AssemblerUser, Role::BrokerUser]);
        vra.edit_project("platform", json!({"members": []})).unwrap();
        for path in [PROJECTS, BLUEPRINTS, DEPLOYMENTS, "/catalog/api/items"] {
            assert_eq!(vra.listed(path, "id").len(), usize::from(on), "{path}");
        }
        assert_eq!(vra.status_of(&web), if on { 200 } else { 404 });
        assert_eq!(vra.request(json!({"deploymentName": "db"})).status, if on { 202 } else { 403 });
    });
}

#[test]
fn a_project_reads_back_in_another_form_and_is_deleted_only_when_unused() {
    let vra = Vra::logged();
    let body = json!({
        "name": "lab",
        "description": "Experiments",
        "members": [{"email": "ada@example.com"}],
        "zoneAssignmentConfigurations": [{"zoneId": "east", "memoryLimitMB": 4096}],
    });
    let project = vra.post(PROJECTS, body.clone()).expect(201);
    assert_eq!(project["members"], json!([{"email": "ada@example.com", "type": "user"}]));
    assert_eq!(project["zones"][0]["memoryLimitMB"], 4096);
    assert_eq!(vra.post(PROJECTS, body).refusal(400), "A project named 'lab' already exists");

    let path = format!("{PROJECTS}/{}", text(&project["id"]));
    assert!(vra.delete(&path).refusal(409).ends_with("cloud zones"));
    let change = json!({"name": "lab-2", "zoneAssignmentConfigurations": [], "members": null});
    let changed = vra.call("PATCH", &path, change).expect(200);
    assert_eq!(
        (&changed["description"], &changed["members"]),
        (&project["description"], &project["members"])
    );
    vra.create_blueprint("lab-2", "draft", "").unwrap();
    assert!(vra.delete(&path).refusal(409).ends_with("blueprints"));
    vra.delete_blueprint("draft").unwrap();
    vra.delete(&path).expect(204);
    assert_eq!(vra.status_of(&path), 404);
}

#[test]
fn malformed_requests_are_refused_with_a_reason() {
    let vra = Vra::unlogged();
    let refusal = |path: &str, status| vra.call("GET", path, Value::Null).refusal(status);
    assert_eq!(refusal(&format!("{DEPLOYMENTS}/web"), 400), "Invalid UUID string: web");
    assert_eq!(
        refusal(&format!("{BLUEPRINTS}?apiVersion=2020-08-25"), 400),
        "Unknown apiVersion '2020-08-25'"
    );
    assert!(refusal(&format!("{BLUEPRINTS}?$top=-1"), 400).contains("'$top' must be"));
    assert!(refusal(&format!("{DEPLOYMENTS}?expand=all"), 400).contains("'all'"));
    assert!(refusal(&format!("{DEPLOYMENTS}?cloudTypes=aws"), 501).contains("cloudTypes"));
    assert!(refusal("/iaas/api/machines", 501).contains("GET /iaas/api/machines"));
    assert_eq!(vra.send("POST", PROJECTS, FORM, "name=lab").unwrap().status, 415);
    assert!(vra.post(PROJECTS, json!({"name": 7})).refusal(400).starts_with("JSON parse error"));
    assert_eq!(vra.post(PROJECTS, json!({})).refusal(400), "'name' must not be empty");
    let inline_id = vra.request(json!({"blueprintId": "inline-blueprint"}));
    assert_eq!(inline_id.refusal(400), "Invalid UUID string: inline-blueprint");
}

#[test]
fn a_configuration_that_cannot_work_is_refused() {
    let error = |json| Config::from_json(json).unwrap_err().to_string();
    assert!(error(r#"{"quirks": ["floats"]}"#).contains("unknown variant `floats`"));
    assert!(error(r#"{"organization": "System"}"#).contains("'System' cannot be"));
    assert!(error(r#"{"largest_page": 0}"#).contains("at least one item"));
}
