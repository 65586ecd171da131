//! Nested pools, and the privileges that pools pass on.

use serde_json::json;

use super::Pve;
use crate::pve::client::FORM;

#[test]
fn pools_nest_and_are_deleted_from_the_inside_out() {
    let pve = Pve::logged();
    let cases = ["poolid=prod/db => 500 parent 'prod'", "poolid=1st => 500 start with a letter"];
    pve.refuses("POST", "/pools", &cases);
    pve.post("/pools", "poolid=prod");
    pve.post("/pools", "poolid=prod/db");
    pve.put("/pools", "poolid=prod/db&storage=local-lvm");
    let cases = ["poolid=prod => 500 contains pool 'prod/db'", "poolid=prod/db => 500 storage"];
    pve.refuses("DELETE", "/pools", &cases);
    pve.put("/pools", "poolid=prod/db&storage=local-lvm&delete=1");
    pve.delete("/pools", "poolid=prod/db");
    pve.delete("/pools/prod", "");
    assert_eq!(pve.get("/pools"), json!([]));
}

#[test]
fn a_role_on_a_pool_reaches_its_members_and_goes_with_the_pool() {
    let pve = Pve::logged().and_vm();
    let may_start = || pve.has_privilege("ci@pve", "/vms/100", "VM.PowerMgmt");
    pve.post("/pools", "poolid=prod");
    pve.post("/access/users", "userid=ci@pve");
    pve.put("/access/acl", "path=/pool/prod&roles=PVEVMUser&users=ci@pve");
    assert!(!may_start());
    pve.put("/pools", "poolid=prod&vms=100");
    assert!(may_start());
    pve.put("/pools", "poolid=prod&vms=100&delete=1");
    assert!(!may_start());
    pve.delete("/pools", "poolid=prod");
    assert_eq!(pve.column("/access/acl", "path"), ["/"]);
}

#[test]
fn a_token_that_is_limited_to_a_pool_creates_guests_only_there() {
    let pve = Pve::logged();
    pve.post("/pools", "poolid=prod");
    pve.post("/access/users", "userid=ci@pve");
    pve.put("/access/acl", "path=/pool/prod&roles=PVEVMAdmin&users=ci@pve");
    let secret = pve.post("/access/users/ci@pve/token/deploy", "privsep=0")["value"].take();
    let token = format!("PVEAPIToken=ci@pve!deploy={}", secret.as_str().unwrap());
    let headers = format!("Authorization: {token}\r\n{FORM}");
    let status = |(path, form)| pve.send("POST", path, &headers, form).unwrap().status;
    let requests = [
        ("/nodes/pve1/qemu", "vmid=100&cores=2"),
        ("/nodes/pve1/qemu", "vmid=100&cores=2&pool=prod"),
        ("/nodes/pve1/qemu/100/clone", "newid=101"),
        ("/nodes/pve1/qemu/100/clone", "newid=101&pool=prod"),
    ];
    assert_eq!(requests.map(status), [403, 200, 403, 200]);
    assert_eq!(pve.column("/cluster/resources?type=vm", "pool"), ["prod", "prod"]);
}
