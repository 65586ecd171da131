//! The suite that every resource passes.

use iac_core::prelude::*;
use iac_core::testing::Lifecycle;
use pve_client::*;

use super::{lab_with_guests, provider};
use crate::resources::lab::Lab;

#[test]
fn a_pool() -> Result<()> {
    let lab = Lab::new();
    let declare = provider(&lab);
    let setup = move |s: &Scope| {
        declare(s);
        s.resource("prod", Pool::builder().name("prod")).name().map(|outer| format!("{outer}/web"))
    };
    Lifecycle::new(setup, |name| Pool::builder().name(name).comment("50% für a: b&c;d"))
        .update(|name| Pool::builder().name(name).comment(" Live "))
        .replace(|_| Pool::builder().name("other"))
        .run()
}

#[test]
fn a_pool_membership() -> Result<()> {
    let lab = lab_with_guests();
    lab.sim.pvesh("POST", "/pools", &[("poolid", "prod")]).unwrap();
    Lifecycle::new(provider(&lab), |()| PoolMembership::datastore("prod", "local"))
        .replace(|()| PoolMembership::datastore("prod", "local-lvm"))
        .run()?;
    Lifecycle::new(provider(&lab), |()| PoolMembership::guest("prod", 100))
        .without_discovery()
        .run()
}

#[test]
fn a_group() -> Result<()> {
    let lab = Lab::new();
    Lifecycle::new(provider(&lab), |()| Group::builder().name("ops").comment("On call"))
        .update(|()| Group::builder().name("ops").comment("Off duty"))
        .replace(|()| Group::builder().name("dev"))
        .run()
}

#[test]
fn a_role() -> Result<()> {
    let lab = Lab::new();
    let role = || Role::builder().name("Operator");
    Lifecycle::new(provider(&lab), move |()| role().privileges(["VM.PowerMgmt", "VM.Audit"]))
        .update(move |()| role().privileges(["VM.Audit"]))
        .update(move |()| role().privileges(Vec::<String>::new()))
        .run()
}

#[test]
fn a_user() -> Result<()> {
    let lab = Lab::new();
    let declare = provider(&lab);
    let setup = move |s: &Scope| {
        declare(s);
        s.resource("ops", Group::builder().name("ops")).name()
    };
    let user = || User::builder().id("ana+ci@example.com@pve").password("made-up-1");
    Lifecycle::new(setup, move |ops| {
        user().groups([ops]).email("ana@example.com").expires("2099-01-01")
    })
    .update(move |_| user().enabled(false).first_name("Ana").last_name("Ñ").comment("Away"))
    .replace(|_| User::builder().id("bo@pam"))
    .run()
}

#[test]
fn an_api_token() -> Result<()> {
    let lab = Lab::new();
    let declare = provider(&lab);
    let setup = move |s: &Scope| {
        declare(s);
        s.resource("ci", User::builder().id("ci@pve")).id()
    };
    let token = |user: &Value<String>| ApiToken::builder().user(user).name("deploy");
    Lifecycle::new(setup, move |user| token(user).comment("Releases"))
        .update(move |user| token(user).privilege_separation(false).expires("2099-01-01T12:00:00Z"))
        .replace(move |user| token(user).name("other"))
        .run()
}

#[test]
fn an_acl() -> Result<()> {
    let lab = Lab::new();
    lab.sim.pvesh("POST", "/access/groups", &[("groupid", "ops")]).unwrap();
    let acl = || Acl::builder().path("/vms/").principal("ops").role("PVEAuditor");
    Lifecycle::new(provider(&lab), move |()| acl())
        .update(move |()| acl().propagate(false))
        .replace(move |()| acl().path("/"))
        .run()
}

#[test]
fn an_ha_resource() -> Result<()> {
    let lab = lab_with_guests();
    Lifecycle::new(provider(&lab), |()| HaResource::vm(100).comment("Database"))
        .update(|()| HaResource::vm(100).state(HaState::Stopped).max_restart(3).failback(false))
        .replace(|()| HaResource::vm(101).state(HaState::Ignored))
        .run()
}

#[test]
fn an_ha_rule() -> Result<()> {
    let lab = lab_with_guests();
    let declare = provider(&lab);
    let setup = move |s: &Scope| {
        declare(s);
        [100, 101].map(|vmid| s.resource(&format!("vm{vmid}"), HaResource::vm(vmid)).id())
    };
    let rule = || HaRule::builder().name("home");
    Lifecycle::new(setup, move |[a, _]| rule().resources([a]).nodes(["pve2:0", "pve1:2"]))
        .update(move |[a, b]| rule().resources([b, a]).nodes(["pve1"]).strict(true).enabled(false))
        .replace(move |[a, b]| rule().resources([a, b]).affinity(HaAffinity::Apart))
        .update(move |[a, b]| {
            rule().resources([a, b]).affinity(HaAffinity::Together).comment("Near")
        })
        .run()
}

#[test]
fn a_backup_job() -> Result<()> {
    let lab = lab_with_guests();
    lab.sim.pvesh("POST", "/pools", &[("poolid", "prod")]).unwrap();
    let job = || BackupJob::builder().name("nightly").schedule("02:30").datastore("fast-ssd");
    let full = move || {
        (job().guests([101, 100]).mode(BackupMode::Stop).compression(BackupCompression::Zstd))
            .retention(Retention::builder().daily(7).last(2))
            .notes_template("{{guestname}}\\non {{node}}")
            .mail_to(["ops@example.com", "root"])
            .protected(true)
            .repeat_missed(true)
            .bandwidth_limit(5000)
            .comment("Databases")
    };
    Lifecycle::new(provider(&lab), move |()| full())
        .update(move |()| full().guests([100]).retention(Retention::builder().all(true)))
        .update(move |()| job().pool("prod").node("pve2").enabled(false))
        .update(move |()| job().all(true).exclude([101]).schedule("mon..fri 21:00"))
        .replace(move |()| full().name("weekly"))
        .run()
}
