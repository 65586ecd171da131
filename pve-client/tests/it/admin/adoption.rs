//! `written.json` is the state that OpenTofu and bpg/proxmox 0.111.1 wrote on the simulator for
//! `iac-sim/tests/outside/pve/site/admin.tf`. Its password and token are made up.

use std::fs;

use iac_core::prelude::*;
use iac_core::store::LocalStore;
use iac_core::{Engine, State};
use pve_client::*;
use tempfile::TempDir;

use crate::resources::lab::*;

const WRITTEN: &str = include_str!("written.json");
const PASSWORD: &str = "only-for-the-simulator";

/// What that configuration makes, one call a line.
const MADE: &str = "\
    POST /pools poolid=prod&comment=Production
    PUT /pools poolid=prod&vms=100&storage=local-lvm
    POST /cluster/ha/resources sid=vm:100&state=started&comment=Database&max_restart=2&failback=0
    POST /cluster/ha/resources sid=vm:101&state=started&comment=Database&max_restart=2&failback=0
    POST /cluster/ha/rules rule=home&type=node-affinity&resources=vm:100&nodes=pve1:2,pve2:2
    POST /cluster/ha/rules rule=apart&type=resource-affinity&resources=vm:100,vm:101&affinity=negative
    POST /cluster/backup id=nightly&schedule=*-*-*+02:00&storage=fast-ssd&vmid=100,101&compress=zstd
    PUT /cluster/backup/nightly prune-backups=keep-daily=7,keep-weekly=4&performance=max-workers=4
    POST /cluster/backup id=weekly&schedule=sun+01:00&storage=fast-ssd&pool=prod&enabled=0
    POST /access/roles roleid=Operator&privs=VM.Audit,VM.PowerMgmt
    POST /access/groups groupid=ops&comment=Operations
    POST /access/users userid=ci@pve&groups=ops&expire=4070908800&email=ci@example.com
    POST /access/users/ci@pve/token/deploy comment=Deployments
    PUT /access/acl path=/pool/prod&roles=Operator&groups=ops
    PUT /access/acl path=/storage&roles=PVEAuditor&users=ci@pve&propagate=0
    PUT /access/acl path=/vms&roles=Operator&tokens=ci@pve!deploy";

fn cluster() -> Lab {
    let lab = Lab::new();
    for (vmid, name) in [(100, "db-0"), (101, "db-1")] {
        lab.sim.create_vm("pve1", vmid, &[("name", name)]).unwrap();
        lab.sim.start_vm(vmid).unwrap();
    }
    for line in MADE.lines() {
        let words: Vec<&str> = line.split_whitespace().collect();
        let form: Vec<_> = url::form_urlencoded::parse(words[2].as_bytes()).collect();
        let form: Vec<(&str, &str)> = form.iter().map(|(key, value)| (&**key, &**value)).collect();
        lab.sim.pvesh(words[0], words[1], &form).unwrap();
    }
    lab
}

fn site(s: &Scope, password: &str) {
    s.store_secrets_in_clear();
    s.count("db", 2, |index| bare().name(format!("db-{index}")).vm_id(100 + index as u32));
    let pool = s.resource("prod", Pool::builder().name("prod").comment("Production"));
    s.resource("db", PoolMembership::guest(pool.name(), 100));
    s.resource("disks", PoolMembership::datastore(pool.name(), "local-lvm"));
    s.count("db", 2, |index| HaResource::vm(100 + index as u32).max_restart(2).failback(false));
    let rule = |name: &str| HaRule::builder().name(name);
    s.resource("home", rule("home").resources(["vm:100"]).nodes(["pve1:2", "pve2:2"]));
    s.resource("apart", rule("apart").resources(["vm:100", "vm:101"]).affinity(HaAffinity::Apart));
    let job = |name: &str, when: &str| {
        BackupJob::builder().name(name).schedule(when).datastore("fast-ssd")
    };
    let kept = Retention::builder().daily(7).weekly(4);
    s.resource("nightly", job("nightly", "*-*-* 02:00").guests([100, 101]).retention(kept));
    s.resource("pool", job("weekly", "sun 01:00").pool(pool.name()).enabled(false));

    s.resource(
        "operator",
        Role::builder().name("Operator").privileges(["VM.PowerMgmt", "VM.Audit"]),
    );
    s.resource("ops", Group::builder().name("ops"));
    let user =
        User::builder().id("ci@pve").password(password).groups(["ops"]).expires("2099-01-01");
    let token = ApiToken::builder().user(s.resource("ci", user).id()).name("deploy");
    let token = s.resource("deploy", token);
    let acl = |path: &str| Acl::builder().path(path).role("Operator");
    s.resource("group", acl("/pool/prod").principal("ops"));
    s.resource("user", acl("/storage").principal("ci@pve").role("PVEAuditor").propagate(false));
    s.resource("token", acl("/vms").principal(token.id()));
    s.sensitive_output("token", token.value());
}

/// An engine on a state file that holds `written`, and the folder of that file.
pub fn engine_on(lab: &Lab, written: &str, declared: &Stack) -> (Engine, TempDir) {
    let folder = TempDir::new().unwrap();
    let path = folder.path().join("state");
    fs::write(&path, written).unwrap();
    (lab.engine(declared).store(LocalStore::new(&path)), folder)
}

/// Adopts `objects` without a write or a trace of `password`, and gives the `import` blocks.
#[track_caller]
pub fn adopt(
    lab: &Lab,
    written: &str,
    declared: &Stack,
    objects: usize,
    password: &str,
) -> (State, String) {
    let (engine, folder) = engine_on(lab, written, declared);
    let ((), requests) = lab.requests(|| {
        let plan = block_on(engine.plan()).unwrap();
        assert_says(&plan, &[&format!("{objects} to adopt, 0 to add, 0 to change, 0 to")]);
        block_on(engine.apply(plan)).unwrap();
        let next = block_on(engine.plan()).unwrap();
        assert!(next.is_empty() && next.drift().is_empty(), "{next}");
    });
    assert!(!requests.iter().any(|request| request.is_write()));
    assert!(written.contains(password));
    assert!(!fs::read_to_string(folder.path().join("state")).unwrap().contains(password));
    (block_on(engine.state()).unwrap(), block_on(engine.import_blocks()).unwrap())
}

#[test]
fn the_providers_entries_are_adopted_under_both_names_with_the_tokens_secret() {
    let (state, blocks) = adopt(&cluster(), WRITTEN, &stack(|s| site(s, PASSWORD)), 18, PASSWORD);
    let theirs: serde_json::Value = serde_json::from_str(WRITTEN).unwrap();
    let token: ApiToken = state.get("proxmox_virtual_environment_user_token.deploy").unwrap();
    assert_eq!(theirs["outputs"]["token"]["value"], token.value.unwrap().expose().as_str());

    let resources = theirs["resources"].as_array().unwrap().iter();
    let resources = resources.filter(|it| it["type"] != "proxmox_virtual_environment_vm");
    for instance in resources.flat_map(|it| it["instances"].as_array().unwrap()) {
        assert_says(&blocks, &[&format!("id = {}", instance["attributes"]["id"])]);
    }
}

#[test]
fn a_password_that_differs_from_terraforms_is_a_change() {
    let lab = cluster();
    let (engine, _folder) = engine_on(&lab, WRITTEN, &stack(|s| site(s, "another-made-up-one")));
    assert_says(block_on(engine.plan()).unwrap_err(), &["changing a password"]);
}
