//! Versions, logins and sessions.

use std::time::Duration;

use iac_sim::vcd::{Config, Quirk};

use super::client::{Reply, Vcd, section};

fn log_in(vcd: &Vcd, user: &str, password: &str) -> Reply {
    let request = vcd.bare("POST", "/cloudapi/1.0.0/sessions").basic_auth(user, Some(password));
    vcd.send(request.header("Accept", "application/json;version=37.0"))
}

fn redeem(vcd: &Vcd, token: &str) -> Reply {
    let request = vcd.bare("POST", "/oauth/tenant/acme/token");
    let request = request.header("Content-Type", "application/x-www-form-urlencoded");
    vcd.send(request.body(format!("grant_type=refresh_token&refresh_token={token}")))
}

#[test]
fn only_the_offered_versions_and_formats_are_accepted() {
    let ask = |vcd: &Vcd, accept: &str| {
        vcd.send(vcd.bare("GET", "/api/org").bearer_auth(&vcd.token).header("Accept", accept))
    };
    let vcd = Vcd::with(Config::default().api_version("37.1"));
    let offered = vcd.send(vcd.bare("GET", "/api/versions")).all("Version");
    assert_eq!(offered[offered.len() - 3..], ["37.0", "37.1", "5.5"]);

    let reply = ask(&vcd, "application/*+xml;version=37.1");
    assert_eq!(
        reply.header("content-type"),
        Some("application/vnd.vmware.vcloud.orglist+xml;version=37.1")
    );
    for accept in ["application/*+xml;version=38.0", "application/*+xml", "text/html;version=37.0"]
    {
        let reply = ask(&vcd, accept);
        assert_eq!((reply.status, &*reply.body), (406, ""), "{accept}");
    }
    assert_eq!(vcd.api_versions_used(), ["37.1"]);
    ask(&Vcd::quirky(Quirk::VersionIsBadRequest), "application/*+xml;version=99.0")
        .refused(400, "version");
}

#[test]
fn a_password_opens_a_session_until_logout() {
    let mut vcd = Vcd::logged();
    assert_eq!(vcd.send(vcd.bare("GET", "/api/versions")).status, 200);
    for (user, password) in
        [("iac@acme", "guess"), ("iac", vcd.password()), ("iac@System", vcd.password())]
    {
        let reply = log_in(&vcd, user, password);
        assert_eq!((reply.status, &*reply.body), (401, ""));
    }
    let reply = log_in(&vcd, "iac@acme", vcd.password());
    assert_eq!(reply.json()["sessionIdleTimeoutMinutes"], 30);
    vcd.token = reply.header("x-vmware-vcloud-access-token").unwrap().into();

    assert_eq!(vcd.get("/cloudapi/1.0.0/sessions/current").json()["org"]["name"], "acme");
    assert_eq!(vcd.call("DELETE", "/cloudapi/1.0.0/sessions/current").status, 204);
    assert_eq!((vcd.get("/api/org").status, vcd.logins()), (401, 1));
}

#[test]
fn an_api_token_lasts_and_a_service_accounts_is_used_up() {
    let mut vcd = Vcd::logged();
    for _ in 0..2 {
        vcd.token = redeem(&vcd, vcd.api_token()).json()["access_token"].as_str().unwrap().into();
        assert_eq!(vcd.get("/api/org").one("Org@name"), "acme");
    }
    let first = vcd.service_account_token();
    assert_eq!(redeem(&vcd, &first).json()["refresh_token"], vcd.service_account_token());
    redeem(&vcd, &first).refused(400, "invalid_grant");
    assert_eq!(redeem(&vcd, &vcd.service_account_token()).status, 200);
}

#[test]
fn sessions_expire() {
    let vcd = Vcd::new();
    vcd.expire_sessions();
    let reply = vcd.get("/api/org");
    assert_eq!((reply.status, &*reply.body), (401, ""));

    let vcd = Vcd::with(Config::default().session_idle_time(Duration::from_millis(1)));
    std::thread::sleep(Duration::from_millis(2));
    assert_eq!((vcd.get("/api/org").status, vcd.open_sessions()), (401, 0));
}

#[test]
fn the_log_has_no_secrets() {
    let log = tempfile::NamedTempFile::new().unwrap();
    let vcd = Vcd::with(Config::default().log_file(log.path())).and_vms(&["web"]);
    let first = vcd.service_account_token();
    let tokens = redeem(&vcd, &first).json();
    let passwords = "<DomainUserPassword>d0main&amp;x</DomainUserPassword>\
        <AdminPasswordEnabled>true</AdminPasswordEnabled><AdminPassword><![CDATA[adm1n\n<x]]></AdminPassword>";
    vcd.succeeds(vcd.reconfigure("web", &section("GuestCustomization", passwords)));
    assert_eq!(vcd.get(&vcd.href("web")).one("AdminPassword"), "adm1n\n<x");

    let log = std::fs::read_to_string(log).unwrap();
    let shown = format!("{log} {:?} {:?} {:?}", vcd.exchanges(), vcd.vms(), *vcd);
    let issued = ["access_token", "refresh_token"].map(|name| tokens[name].as_str().unwrap());
    for secret in issued.into_iter().chain([&first, "d0main", "adm1n", &vcd.token]) {
        assert!(!shown.contains(secret), "{secret}");
    }
    assert!(log.contains("<AdminPasswordEnabled>true<"));
}
