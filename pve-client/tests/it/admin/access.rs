//! Users, groups, roles, permissions and API tokens.

use iac_core::PlanOptions;
use iac_sim::{Fault, When};
use pve_client::api::Client;
use pve_client::{Acl, ApiToken, Group, Role, User};

use super::{apply_as_root, get};
use crate::resources::lab::*;

const TOKEN: &str = "proxmox_virtual_environment_user_token.deploy";

fn pipeline() -> Stack {
    stack(|s| {
        s.store_secrets_in_clear();
        let role =
            s.resource("operator", Role::builder().name("Operator").privileges(["VM.Audit"]));
        let group = s.resource("ops", Group::builder().name("ops"));
        let user = s.resource("ci", User::builder().id("ci@pve").groups([group.name()]));
        let token = s.resource("deploy", ApiToken::builder().user(user.id()).name("deploy"));
        for (name, principal) in [("group", group.name()), ("token", token.id())] {
            s.resource(name, Acl::builder().path("/vms").principal(principal).role(role.name()));
        }
        s.sensitive_output("token", token.value());
    })
}

fn secret(lab: &Lab) -> String {
    lab.state().output("token").unwrap().value().unwrap()
}

fn can_audit(lab: &Lab, token: &str) -> bool {
    block_on(async {
        Client::connect(&lab.config().api_token(token)).await?.privileges("/vms").await
    })
    .is_ok_and(|held| held == ["VM.Audit"])
}

#[test]
fn a_new_token_works_and_only_the_output_shows_it() {
    let lab = Lab::new();
    let text = lab.apply(&pipeline());
    let token = secret(&lab);
    assert!(can_audit(&lab, &token));
    let (_, uuid) = token.split_once('=').unwrap();
    let shown = format!(
        "{text}{}{:?}{}",
        lab.plan(&pipeline()),
        lab.state().get::<ApiToken>(TOKEN),
        lab.progress()
    );
    assert!(!shown.contains(uuid));
    lab.destroy_all();
    assert!(!can_audit(&lab, &token));
}

#[test]
fn replacing_a_token_gives_it_a_new_secret_and_its_permissions_back() {
    let lab = Lab::new();
    lab.apply(&pipeline());
    let (old, engine) = (secret(&lab), lab.engine(&pipeline()));
    let plan = block_on(engine.plan_with(&PlanOptions::new().replace(TOKEN))).unwrap();
    block_on(engine.apply(plan)).unwrap();
    assert!(!can_audit(&lab, &old) && can_audit(&lab, &secret(&lab)));
    assert!(lab.plan(&pipeline()).is_empty());
}

#[test]
fn a_token_whose_secret_was_lost_with_the_reply_is_replaced() {
    let lab = Lab::new();
    lab.sim.inject(When::request("POST", "/access/users/*/token/*"), Fault::lose_reply());
    lab.try_apply(&pipeline()).unwrap_err();
    assert_says(lab.apply(&pipeline()), &["1 to destroy"]);
    assert!(can_audit(&lab, &secret(&lab)));
}

#[test]
fn a_lost_reply_makes_no_second_entry_and_loses_none() {
    let lab = Lab::new();
    lab.sim.inject(When::request("POST", "/access/groups"), Fault::lose_reply());
    let group = only(Group::builder().name("ops").comment("Ours"));
    lab.try_apply(&group).unwrap_err();
    assert_says(lab.apply(&group), &["0 to add"]);
    assert_eq!(lab.state().addresses().len(), 1);
}

#[test]
fn an_entry_that_someone_else_made_at_the_same_moment_is_not_taken_over() {
    for (comment, fault) in [("Ours", None), ("Theirs", Some(Fault::lose_reply()))] {
        let (lab, is_lost) = (Lab::new(), fault.is_some());
        let post = || When::request("POST", "/access/groups");
        lab.sim.before_request(post(), move |cluster| {
            cluster
                .pvesh("POST", "/access/groups", &[("groupid", "ops"), ("comment", comment)])
                .unwrap();
        });
        let _fault = fault.map(|fault| lab.sim.inject(post(), fault));
        let group = only(Group::builder().name("ops").comment("Ours"));
        lab.try_apply(&group).unwrap_err();
        let expected =
            if is_lost { "with another `comment`" } else { "import it with the id \"ops\"" };
        assert_says(lab.refusal(&group), &[expected]);
        assert_eq!(get(&lab, "/access/groups/ops")["comment"], comment);
    }
}

#[test]
fn only_the_root_login_changes_a_password() {
    let lab = Lab::new();
    let with = |password: &str| only(User::builder().id("ana@pve").password(password));
    let logs_in =
        |password| block_on(Client::connect(&lab.config().login("ana@pve", password))).is_ok();
    lab.apply(&with("first-made-up"));
    lab.apply(&only(User::builder().id("ana@pve").password("first-made-up").comment("Kept")));
    assert!(logs_in("first-made-up"));

    assert_says(lab.refusal(&with("second-made-up")), &["password", "root@pam login"]);
    apply_as_root(&lab, &with("second-made-up"));
    assert_says(lab.apply(&only(User::builder().id("ana@pve"))), &["keeps the password"]);
    assert!(logs_in("second-made-up") && !logs_in("first-made-up"));
}

#[test]
fn a_run_does_not_lock_itself_out() {
    let lab = Lab::new();
    let admin = |enabled: bool| {
        stack(move |s| {
            s.store_secrets_in_clear();
            let user = s.resource("ci", User::builder().id("ci@pve").enabled(enabled));
            s.resource("all", Acl::builder().path("/").principal(user.id()).role("Administrator"));
            let token = ApiToken::builder().user(user.id()).name("run").privilege_separation(false);
            s.sensitive_output("token", s.resource("run", token).value());
        })
    };
    lab.apply(&admin(true));
    let itself = |stack| lab.engine_with(lab.config().api_token(secret(&lab)), &stack);
    assert_says(block_on(itself(admin(false)).plan()).unwrap_err(), &["lock itself out"]);
    let error = block_on(itself(admin(true)).plan_destroy()).unwrap_err();
    assert_says(error, &["acts as ci@pve,", "acts as ci@pve!run,"]);
}

#[test]
fn a_permission_that_the_caller_may_not_see_is_not_taken_for_gone() {
    let lab = Lab::new();
    lab.sim
        .pvesh("POST", "/access/users", &[("userid", "ana@pve"), ("password", "made-up-1")])
        .unwrap();
    let acl = only(Acl::builder().path("/nodes").principal("ana@pve").role("PVEAuditor"));
    lab.apply(&acl);
    let engine = lab.engine_with(lab.config().login("ana@pve", "made-up-1"), &acl);
    assert_says(block_on(engine.plan()).unwrap_err(), &["may not see the permissions on /nodes"]);
}

#[test]
fn mistakes_fail_the_plan() {
    let lab = Lab::new();
    let acl = || Acl::builder().path("/").principal("root@pam!other").role("PVEAuditor");
    let user = || User::builder().id("ana@pve");
    let role =
        |name: &str, privilege: &str| only(Role::builder().name(name).privileges([privilege]));
    for (stack, expected) in [
        (only(user().id("ana")), "NAME@REALM"),
        (only(user().id("ana@pvx")), "no realm \"pvx\""),
        (only(user().id("root@pam")), "exists already"),
        (only(user().groups(["ops"])), "no group \"ops\""),
        (only(user().groups(["ops,admins"])), "cannot name a group"),
        (only(user().password("short")), "8 to 64"),
        (only(user().email("ana")), "not a mail address"),
        (only(user().expires("tomorrow")), "2030-01-31"),
        (only(user().comment("a\nb")), "one line"),
        (only(user().comment("0")), "as no text"),
        (only(Group::builder().name("on call")), "cannot name a group"),
        (role("PveMine", "VM.Audit"), "its own roles"),
        (role("Mine", "VM.Audti"), "VM.Audit"),
        (only(acl()), "no API token \"root@pam!other\""),
        (only(acl().principal("root@pam")), "may do everything"),
        (only(acl().principal("a@pve,b@pve")), "does not name a group"),
        (only(acl().role("PVEAuditr")), "PVEAuditor"),
        (only(acl().path("/pools/web")), "\"pool\""),
        (only(acl().path("/vms/web")), "/vms/100"),
        (only(ApiToken::builder().user("root@pam").name("ci")), "revealed only once"),
        (only(ApiToken::builder().user("ana@pve").name("ci")), "no user \"ana@pve\""),
    ] {
        assert_says(lab.refusal(&stack), &[expected]);
    }
}

#[test]
fn discovery_lists_what_people_made_and_leaves_defaults_out() {
    let mut lab = Lab::new();
    lab.apply(&pipeline());
    lab.store = iac_core::store::MemoryStore::new();
    let found =
        block_on(lab.engine(&stack(|_| {})).discover(&iac_core::discover::Filter::new())).unwrap();
    let ids: Vec<&str> = found.objects().iter().map(|object| object.id()).collect();
    for id in ["Operator", "ops", "ci@pve", "ci@pve!deploy", "/vms?ops?Operator"] {
        assert!(ids.contains(&id), "{id} is not in {ids:?}");
    }
    assert!(!ids.contains(&"root@pam") && !ids.contains(&"PVEAuditor"), "{ids:?}");
    assert!(found.warnings().is_empty() && !found.rust().contains("propagate"), "{}", found.rust());
}

#[test]
fn a_run_is_told_when_it_gives_up_its_own_rights() {
    let lab = Lab::new();
    let site = |without: &'static str| {
        stack(move |s| {
            s.store_secrets_in_clear();
            let privileges =
                ["Sys.Audit", "User.Modify", "VM.Audit"].into_iter().filter(|it| *it != without);
            let role = Role::builder().name("Runner").privileges(privileges.collect::<Vec<_>>());
            let (role, group) =
                (s.resource("runner", role), s.resource("ci", Group::builder().name("ci")));
            let user = User::builder().id("ci@pve");
            let user = s.resource(
                "ci",
                if without == "group" { user } else { user.groups([group.name()]) },
            );
            if without != "acl" {
                s.resource(
                    "own",
                    Acl::builder().path("/").principal(group.name()).role(role.name()),
                );
            }
            if without != "another's acl" {
                let other = s.resource("ops", Group::builder().name("ops"));
                s.resource(
                    "other",
                    Acl::builder().path("/").principal(other.name()).role(role.name()),
                );
            }
            let token = ApiToken::builder().user(user.id()).name("run").privilege_separation(false);
            let token = token.expires(if without == "time" { "2001-01-01" } else { "2999-01-01" });
            s.sensitive_output("token", s.resource("run", token).value());
        })
    };
    lab.apply(&site(""));
    let plan = |without| {
        block_on(lab.engine_with(lab.config().api_token(secret(&lab)), &site(without)).plan())
    };
    for without in ["acl", "group", "VM.Audit"] {
        assert_says(plan(without).unwrap(), &["ci@pve!run, which has Runner on /"]);
    }
    assert!(!plan("another's acl").unwrap().to_string().contains("lock itself out"));
    assert_says(plan("time").unwrap_err(), &["has passed"]);
}
