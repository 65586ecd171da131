//! What users' own tests are made of.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::Duration;

use iac_core::prelude::*;
use iac_core::testing::{self, Offline, Online};
use serde_json::json;

use crate::buckets::{Bucket, Flaw, Storage};
use crate::harness::*;
use crate::platform::{Lookup, Network, Server};

#[derive(Clone, Default)]
struct Vars {
    names: &'static [&'static str],
    memory: Option<u32>,
    vlan: Option<u16>,
    is_on_wan: bool,
    prefix: &'static str,
}

fn two() -> Vars {
    Vars { names: &["a", "b"], prefix: "on", ..Vars::default() }
}

fn site(s: &Scope, vars: &Vars) -> Result<()> {
    let lan = s.resource("lan", Network::builder().name("lan").vlan(vars.vlan));
    let wan = s.resource("wan", Network::builder().name("wan"));
    let password = s.resource("root", RandomPassword::builder().length(12));
    let old = s.data("old", Lookup::builder().prefix("old"));
    let (network, prefix) = (if vars.is_on_wan { &wan } else { &lan }, vars.prefix);
    let web =
        s.replace_triggered_by(&lan).for_each("web", vars.names.iter().copied(), |name, _| {
            (server(name).network(network.id()).memory(vars.memory).disk(disk("a", 8)))
                .description(lan.id().map(move |id| format!("{prefix} {}", id.0)))
                .password(password.result())
                .tags(old.names())
        });
    s.output("ids", web.collect(|server| server.id()));
    Ok(())
}

fn change_to(vars: Vars) -> Plan {
    testing::after(site, two()).unwrap().plan(site, vars).unwrap()
}

fn failure(assertion: impl FnOnce()) -> String {
    *catch_unwind(AssertUnwindSafe(assertion)).unwrap_err().downcast::<String>().unwrap()
}

#[test]
fn a_stack_planned_against_itself_is_empty_however_often() {
    change_to(two()).assert_empty();
    let three = || Vars { names: &["a", "b", "c"], vlan: Some(7), ..two() };
    let twice = testing::after(site, two()).unwrap().after(site, three()).unwrap();
    twice.plan(site, three()).unwrap().assert_empty();
}

#[test]
fn another_version_shows_exactly_what_it_would_do() {
    let added = change_to(Vars { names: &["a", "c"], ..two() });
    let expected = [r#"Create cloud_server.web["c"]"#, r#"Delete cloud_server.web["b"]"#];
    assert_eq!(actions(added.assert_replaces_nothing()), expected);

    // These two differ only in values that are known after an apply.
    for vars in [Vars { is_on_wan: true, ..two() }, Vars { prefix: "in", ..two() }] {
        change_to(vars).assert_action(r#"cloud_server.web["a"]"#, Action::Update);
    }
    let renewed = change_to(Vars { vlan: Some(7), ..two() });
    renewed.assert_action(r#"cloud_server.web["a"]"#, Action::Replace);
}

#[test]
fn moves_forgetting_and_protection_hold_between_versions() {
    let guarded = |s: &Scope, _: &()| {
        s.prevent_destroy().resource("web", server("web"));
        Ok(())
    };
    let before = testing::after(guarded, ()).unwrap();
    assert_has(before.plan(|s, ()| nothing(s), ()).unwrap_err(), &["prevent_destroy is set"]);
    let forgetting = |s: &Scope, _: &()| {
        s.forget("cloud_server.web");
        Ok(())
    };
    assert_eq!(before.plan(forgetting, ()).unwrap().snapshot(), "forget cloud_server.web\n");
    let renaming = |s: &Scope, _: &()| {
        s.moved("cloud_server.web", "cloud_server.www");
        s.resource("www", server("web"));
        Ok(())
    };
    before.plan(renaming, ()).unwrap().assert_action("cloud_server.www", Action::Keep);
}

#[test]
fn answers_take_the_place_of_made_up_values_and_known_never_sees_those() {
    let given = Offline::new().answer("cloud_network.lan", json!({ "id": "net-7" }));
    let plan = given.after(site, two()).unwrap().plan(site, two()).unwrap();
    let web = plan.get::<Server>(r#"cloud_server.web["a"]"#).unwrap();
    assert_eq!(web.description, Known("on net-7".to_owned()));

    let asking = |s: &Scope, _: &()| {
        s.known(s.data("old", Lookup::builder().prefix("old")).names()).map(drop)
    };
    assert_has(testing::after(asking, ()).unwrap_err(), &["Offline::answer"]);
}

#[test]
fn dependencies_and_options_can_be_read() {
    let stack = |s: &Scope, _: &()| {
        let pair = s.count("pair", 2, |n| server(&format!("pair{n}")));
        let careful = s.depends_on(&pair).prevent_destroy().create_before_destroy().rolling(2);
        let careful = careful.timeouts(Timeouts::all(Duration::from_secs(5)));
        careful.ignore_changes(Server::TAGS).resource("db", server("db"));
        Ok(())
    };
    let plan = testing::plan(stack, ()).unwrap();
    let needs = plan.dependencies("cloud_server.db").unwrap();
    let needs: Vec<_> = needs.iter().map(|address| address.as_str()).collect();
    assert_eq!(needs, ["cloud_server.pair[0]", "cloud_server.pair[1]"]);
    let [db, pair] = ["cloud_server.db", needs[0]].map(|at| plan.resource(at).unwrap());
    assert!(db.prevents_destroy() && db.ignores(Server::TAGS) && !db.ignores(Server::CORES));
    assert!(!pair.prevents_destroy() && pair.creates_before_destroy());
    assert_eq!((db.rolling_limit(), pair.rolling_limit()), (Some(2), None));
    assert_eq!(db.timeouts(), Timeouts::all(Duration::from_secs(5)));
    assert_has(plan.get::<Network>("cloud_server.db").unwrap_err(), &["as a cloud_network"]);
}

#[test]
fn a_snapshot_has_this_layout() {
    let first = |s: &Scope, _: &()| only(server("web").password("hunter2").disk(disk("a", 8)))(s);
    let created = "create cloud_server.web\n  cores = 1\n  disks[\"a\"].size = 8 GiB\n  \
        image = \"debian\"\n  name = \"web\"\n  password = (secret)\n";
    assert_eq!(testing::plan(first, ()).unwrap().snapshot(), created);

    let second = server("web").password("hunter2").memory(512).description("odd");
    let plan = testing::after(first, ()).unwrap().plan(|s, ()| only(second.clone())(s), ());
    let updated = "update and restart cloud_server.web (loses data)\n  \
        description = null -> \"odd\"\n  \
        disks[\"a\"] = { size = 8 GiB, slot = \"a\" } -> null\n  memory = null -> 512 MiB\n\
        warning cloud_server.web description: \"odd\" is odd\n";
    assert_eq!(plan.unwrap().snapshot(), updated);
}

#[test]
fn a_failed_assertion_shows_the_relevant_part_and_no_other() {
    let plan = change_to(Vars { vlan: Some(7), names: &["c"], ..two() });
    let text = failure(|| _ = plan.assert_replaces_nothing());
    assert_has(&text, &["cloud_network.lan must be replaced", "vlan"]);
    assert!(!text.contains("cloud_server"), "{text}");
    assert_has(failure(|| _ = plan.assert_destroys_nothing()), &[r#"web["a"] will be destroyed"#]);
    assert_has(failure(|| _ = plan.assert_empty()), &["Plan: 2 to add"]);
    assert_has(failure(|| _ = plan.assert_warns("odd")), &["none of the 0 warnings"]);
    let text = failure(|| _ = plan.assert_action("cloud_network.lan", Action::Keep));
    assert_has(text, &["Replace, not Keep", "vlan"]);

    let text = failure(|| _ = plan.assert_all::<Network>(|it| it.vlan == Known(7)));
    assert!(text.contains("name = \"wan\"") && !text.contains(".lan"), "{text}");
    assert_has(
        failure(|| _ = plan.assert_all::<Bucket>(|_| true)),
        &["declares no storage_bucket"],
    );
    let larger = change_to(Vars { memory: Some(512), ..two() });
    assert_has(failure(|| _ = larger.assert_restarts_nothing()), &["restarted", "512"]);
}

fn buckets(s: &Scope, (production, size): &(Storage, u32)) -> Result<()> {
    s.provider(production.clone());
    s.resource("logs", Bucket::builder().name("logs").quota(GiB((*size).into())));
    Ok(())
}

#[test]
fn an_online_test_reaches_only_the_provider_that_it_gives() {
    let (production, lab) = (Storage::default(), Storage::default());
    let test = Online::new(buckets, (production.clone(), 1));
    assert_has(test.apply().unwrap_err(), &["does not replace the provider storage"]);

    let test = test.provider(lab.clone());
    assert!(test.apply_and_kill(2).unwrap());
    test.assert_converges();
    lab.contents().buckets.clear();
    assert_eq!(test.plan().unwrap().drift().len(), 1);
    test.assert_converges();
    assert_eq!(test.state().unwrap().get::<Bucket>("storage_bucket.logs").unwrap().id, "b-2");
    test.destroy().unwrap();
    assert!(lab.contents().buckets.is_empty() && production.contents().buckets.is_empty());
}

#[test]
fn a_stack_that_does_not_converge_fails_with_its_plan() {
    let flawed = Storage { flaw: Some(Flaw::UpdateDoesNothing), ..Storage::default() };
    let test = Online::new(buckets, (flawed.clone(), 1)).own_providers();
    test.assert_converges();
    let text = failure(|| _ = test.edited(buckets, (flawed, 2)).assert_converges());
    assert_has(text, &["does not converge", "~ quota"]);
}

#[test]
fn a_name_in_place_of_an_address_is_answered_with_the_address() {
    let plan = testing::plan(site, two()).unwrap();
    assert_has(plan.resource("lan").unwrap_err(), &["Did you mean cloud_network.lan?"]);
}
