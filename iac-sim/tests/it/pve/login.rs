//! Tokens, tickets and privileges.

use std::time::Duration;

use iac_sim::pve::Config;
use serde_json::Value;

use crate::pve::client::{FORM, Pve, Reply, VM, encode};

fn log_in(pve: &Pve, user: &str, password: &str, more: &str) -> Reply {
    let form = encode(&format!("username={user}&password={password}&{more}"));
    pve.send("POST", "/access/ticket", FORM, &form).unwrap()
}

fn cookie(login: &Value) -> String {
    format!("Cookie: PVEAuthCookie={}\r\n", login["ticket"].as_str().unwrap())
}

fn cookie_and_csrf(login: &Value) -> String {
    format!(
        "{}CSRFPreventionToken: {}\r\n",
        cookie(login),
        login["CSRFPreventionToken"].as_str().unwrap()
    )
}

fn version(pve: &Pve, headers: &str) -> String {
    pve.send("GET", "/version", headers, "").unwrap().line()
}

#[test]
fn bad_credentials_get_a_401() {
    let pve = Pve::new();
    assert_eq!(version(&pve, ""), "401 No ticket");
    assert_eq!(version(&pve, &Pve::new().token_header()), "401 Authentication failed!");
    let stale_cookie = pve.token_header() + "Cookie: PVEAuthCookie=old\r\n";
    assert_eq!(version(&pve, &stale_cookie), "401 Authentication failed!");
    assert_eq!(log_in(&pve, pve.username(), "wrong", "").line(), "401 authentication failure");
}

#[test]
fn a_ticket_needs_its_csrf_token_to_write_and_can_be_renewed_until_it_expires() {
    let pve = Pve::logged().and_vm();
    let login = log_in(&pve, pve.root_username(), pve.password(), "").data();
    assert_eq!(version(&pve, &cookie(&login)), "200 OK");
    let write = |headers: String| {
        pve.send("PUT", &format!("{VM}/config"), &headers, "args=-S").unwrap().line()
    };
    assert_eq!(write(cookie(&login)), "401 Permission denied - invalid csrf token");
    assert_eq!(write(cookie_and_csrf(&login)), "200 OK");

    let renew = || log_in(&pve, pve.root_username(), login["ticket"].as_str().unwrap(), "");
    let renewed = renew().data();
    assert_ne!(renewed["ticket"], login["ticket"]);
    assert_eq!(version(&pve, &cookie(&renewed)), "200 OK");

    pve.expire_sessions();
    assert_eq!(version(&pve, &cookie(&renewed)), "401 Authentication failed!");
    assert_eq!(renew().status, 401);
    assert_eq!(version(&pve, &pve.token_header()), "200 OK");
}

#[test]
fn a_ticket_ends_with_its_lifetime() {
    let pve = Pve::with(Config::default().ticket_lifetime(Duration::ZERO));
    let login = log_in(&pve, pve.username(), pve.password(), "").data();
    assert_eq!(version(&pve, &cookie(&login)), "401 Authentication failed!");
}

#[test]
fn a_second_factor_comes_as_a_200_with_a_useless_ticket() {
    let pve = Pve::logged();
    pve.require_totp("123456");
    let half = log_in(&pve, pve.username(), pve.password(), "").data();
    assert_eq!(half["NeedTFA"], 1);
    assert_eq!(version(&pve, &cookie(&half)), "401 Authentication failed!");

    let challenge = format!("tfa-challenge={}", half["ticket"].as_str().unwrap());
    assert_eq!(log_in(&pve, pve.username(), "totp:000000", &challenge).status, 401);
    let answered = log_in(&pve, pve.username(), "totp:123456", &challenge).data();
    assert_eq!(version(&pve, &cookie(&answered)), "200 OK");
    let at_once = log_in(&pve, pve.username(), pve.password(), "otp=123456").data();
    assert_eq!(version(&pve, &cookie(&at_once)), "200 OK");
}

#[test]
fn a_missing_privilege_is_a_403_before_anything_else_and_hides_things_from_listings() {
    let pve = Pve::new().and_vm();
    pve.create_vm("pve1", 1000, &[]).unwrap();
    pve.deny("/vms/100", "VM.Audit").unwrap();
    assert_eq!(
        pve.on_vm("GET", "config", "bad=1").line(),
        "403 Permission check failed (/vms/100, VM.Audit)"
    );
    assert_eq!(pve.column("/cluster/resources?type=vm", "vmid"), [1000]);
    assert_eq!(pve.column("/nodes/pve1/qemu", "vmid"), [1000]);
    let held = pve.get("/access/permissions");
    assert!(held["/vms/100"]["VM.Audit"].is_null() && held["/vms"]["VM.Audit"] == 1);

    pve.allow("/vms/100", "VM.Audit");
    assert_eq!(pve.config()["name"], "web");
    pve.deny("/", "SDN.Use").unwrap();
    assert_eq!(
        pve.on_vm("PUT", "config", "net1=virtio,bridge=vmbr0").line(),
        "403 Permission check failed (/sdn/zones/localnetwork/vmbr0, SDN.Use)"
    );
    assert!(pve.deny("/", "VM.Adit").is_err());
}
