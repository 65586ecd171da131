//! Users, groups, roles, tokens and the access control list.

use iac_sim::pve::Config;
use serde_json::json;

use super::{Pve, members};
use crate::pve::client::{FORM, Reply, VM, encode};

const USERS: &str = "/access/users";
const CI: &str = "/access/users/ci@pve";
const TOKEN: &str = "/access/users/ci@pve/token/deploy";
const ACL: &str = "/access/acl";

/// Makes `ci@pve!deploy`, and returns its secret.
fn new_token(pve: &Pve, params: &str) -> String {
    pve.post(USERS, "userid=ci@pve");
    pve.post(TOKEN, params)["value"].as_str().unwrap().into()
}

fn get_with(pve: &Pve, secret: &str, path: &str) -> Reply {
    let header = format!("Authorization: PVEAPIToken=ci@pve!deploy={secret}\r\n");
    pve.send("GET", path, &header, "").unwrap()
}

#[test]
fn a_separated_token_holds_only_what_both_it_and_its_user_are_granted() {
    let pve = Pve::logged().and_vm();
    let secret = new_token(&pve, "");
    let status = || get_with(&pve, &secret, &format!("{VM}/config")).status;
    let listed = || get_with(&pve, &secret, "/cluster/resources?type=vm").data();
    assert_eq!((status(), listed()), (403, json!([])));
    pve.put(ACL, "path=/vms&roles=PVEVMAdmin&tokens=ci@pve!deploy");
    assert_eq!(status(), 403);
    pve.put(ACL, "path=/&roles=PVEAuditor&users=ci@pve");
    assert_eq!((status(), &listed()[0]["vmid"]), (200, &json!(100)));
    let held = get_with(&pve, &secret, "/access/permissions").data();
    assert_eq!(held, json!({"/vms": {"VM.Audit": 1, "VM.GuestAgent.Audit": 1}}));

    pve.put(ACL, "path=/vms&roles=PVEVMAdmin&tokens=ci@pve!deploy&delete=1");
    assert_eq!(status(), 403);
    pve.put(TOKEN, "privsep=0");
    assert_eq!(status(), 200);
}

#[test]
fn a_token_stops_working_when_it_or_its_user_is_disabled_expired_or_gone() {
    let pve = Pve::logged();
    let secret = new_token(&pve, "comment=Releases");
    let status = || get_with(&pve, &secret, "/version").status;
    assert_eq!(pve.get(TOKEN), json!({"comment": "Releases", "expire": 0, "privsep": 1}));
    pve.refuses("POST", TOKEN, &["=> 400 Token already exists"]);
    let steps = [
        (CI, "enable=0", "enable=1"),
        (CI, "expire=1", "expire=0"),
        (TOKEN, "expire=1", "expire=0"),
    ];
    for (path, off, on) in steps {
        pve.put(path, off);
        assert_eq!(status(), 401, "{path} {off}");
        pve.put(path, on);
        assert_eq!(status(), 200);
    }
    pve.delete(TOKEN, "");
    assert_eq!(status(), 401);
    pve.refuses("GET", TOKEN, &["=> 500 no such token 'deploy'"]);
}

#[test]
fn a_new_user_logs_in_and_no_secret_reaches_the_log() {
    let log = tempfile::NamedTempFile::new().unwrap();
    let pve = Pve::with(Config::default().log_file(log.path()));
    let log_in = |password| {
        let form = encode(&format!("username=ci@pve&password={password}"));
        pve.send("POST", "/access/ticket", FORM, &form).unwrap().status
    };
    pve.post(USERS, "userid=ci@pve&password=first-secret");
    assert_eq!([log_in("first-secret"), log_in("second-secret")], [200, 401]);
    let change = "userid=ci@pve&password=second-secret => 403 not available with API token";
    pve.refuses("PUT", "/access/password", &[change]);
    pve.pvesh("PUT", "/access/password", &[("userid", "ci@pve"), ("password", "second-secret")])
        .unwrap();
    assert_eq!([log_in("first-secret"), log_in("second-secret")], [401, 200]);

    let secret = pve.post(TOKEN, "")["value"].as_str().unwrap().to_owned();
    drop(pve);
    let log = std::fs::read_to_string(log).unwrap();
    assert!(log.contains("full-tokenid") && !log.contains(&secret) && !log.contains("-secret"));
}

#[test]
fn the_deepest_entry_wins_and_a_users_own_beats_a_groups() {
    let pve = Pve::logged();
    let may = |path, privilege| pve.has_privilege("ci@pve", path, privilege);
    pve.post("/access/groups", "groupid=ops");
    pve.post(USERS, "userid=ci@pve&groups=ops");
    pve.post("/access/roles", "roleid=Operator&privs=VM.PowerMgmt");
    pve.put("/access/roles/Operator", "privs=VM.Console&append=1");
    pve.put(ACL, "path=/vms/&roles=Operator&groups=ops");
    pve.put(ACL, "path=/vms/101&roles=NoAccess&groups=ops");
    pve.put(ACL, "path=/storage&roles=PVEAuditor&groups=ops&propagate=0");
    assert!(may("/vms/100", "VM.PowerMgmt") && may("/vms/100", "VM.Console"));
    assert!(!may("/vms/101", "VM.PowerMgmt"));
    assert!(may("/storage", "Datastore.Audit") && !may("/storage/local", "Datastore.Audit"));
    pve.put(ACL, "path=/vms&roles=PVEAuditor&users=ci@pve");
    assert!(may("/vms/100", "VM.Audit") && !may("/vms/100", "VM.PowerMgmt"));
}

#[test]
fn entries_and_memberships_go_with_what_they_name() {
    let pve = Pve::logged().and_vm();
    new_token(&pve, "");
    pve.post("/access/groups", "groupid=ops&comment=Operations");
    pve.post("/access/roles", "roleid=Operator");
    pve.put(CI, "groups=ops&email=ci@example.com");
    assert_eq!(
        pve.get("/access/groups/ops"),
        json!({"comment": "Operations", "members": ["ci@pve"]})
    );
    let cases = [
        ("path=/nodes&roles=Operator&users=ci@pve", "/access/roles/Operator"),
        ("path=/nodes&roles=PVEAuditor&tokens=ci@pve!deploy", TOKEN),
        ("path=/vms/100&roles=PVEAuditor&users=ci@pve", VM),
        ("path=/nodes&roles=PVEAuditor&groups=ops", "/access/groups/ops"),
    ];
    for (entry, named) in cases {
        pve.put(ACL, entry);
        assert_eq!(pve.column(ACL, "path").len(), 2);
        pve.delete(named, "");
        assert_eq!(pve.column(ACL, "path"), ["/"], "{entry}");
    }
    assert_eq!(members(&pve.get(CI), "groups email enable"), json!([[], "ci@example.com", 1]));
    pve.delete(CI, "");
    pve.refuses("GET", CI, &["=> 500 no such user ('ci@pve')"]);
}

#[test]
fn names_that_lead_nowhere_are_refused() {
    let pve = Pve::new();
    let cases = [
        "userid=ci => 400 valid user name",
        "userid=iac@pve => 500 already exists",
        "userid=ci@pve&groups=ops => 500 no such group 'ops'",
        "userid=ci@pve&password=short => 400 at least 8 characters",
    ];
    pve.refuses("POST", USERS, &cases);
    assert_eq!(pve.column(USERS, "userid"), ["iac@pve", "root@pam"]);
    let cases = ["roleid=PveMine => 400 namespace", "roleid=Mine&privs=VM.Monitor => 400 invalid"];
    pve.refuses("POST", "/access/roles", &cases);
    pve.refuses("DELETE", "/access/roles/PVEAdmin", &["=> 500 auto-generated role"]);
    let cases = [
        "path=/vm/100&roles=PVEAuditor&users=iac@pve => 400 invalid ACL path",
        "path=/vms&roles=Nobody&users=iac@pve => 500 role 'Nobody' does not exist",
        "path=/vms&roles=PVEAuditor&users=ci@pve => 500 user 'ci@pve' does not exist",
        "path=/vms&roles=PVEAuditor => 400 is required",
    ];
    pve.refuses("PUT", ACL, &cases);
}

#[test]
fn whoever_owns_a_guest_shares_only_their_own_privileges() {
    let pve = Pve::logged();
    let secret = new_token(&pve, "privsep=0");
    pve.post(USERS, "userid=guest@pve");
    pve.put(ACL, "path=/vms&roles=PVEVMAdmin&users=ci@pve");
    let headers = format!("Authorization: PVEAPIToken=ci@pve!deploy={secret}\r\n{FORM}");
    let share = |(path, role)| {
        let form = encode(&format!("path={path}&roles={role}&users=guest@pve"));
        pve.send("PUT", ACL, &headers, &form).unwrap().status
    };
    let attempts =
        [("/vms/100", "PVEVMUser"), ("/vms/100", "Administrator"), ("/nodes", "PVEVMUser")];
    assert_eq!(attempts.map(share), [200, 500, 403]);
    assert!(!pve.has_privilege("guest@pve", "/vms/100", "Sys.Modify"));
}
