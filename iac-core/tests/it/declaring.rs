//! Collections, modules, aliases, look-ups and outputs.

use std::collections::{BTreeMap, BTreeSet};

use iac_core::prelude::*;
use iac_core::{Action, Plan, testing};
use serde_json::json;

use crate::harness::*;
use crate::platform::{Cloud, Lookup, Network, Server};

fn offline(stack: impl Stack) -> Result<Plan> {
    testing::plan(|s, ()| stack(s), ())
}

#[test]
fn collections_and_modules_have_terraforms_addresses() {
    let plan = offline(|s| {
        let sizes = BTreeMap::from([("small", 1), ("big \"x\"", 8)]);
        s.for_each("map", &sizes, |name, cores| server(name).cores(cores));
        s.for_each("set", BTreeSet::from(["s"]), |name, _| server(name));
        s.for_each_by("list", [("l", 2)], |item| item.0, |name, item| server(name).cores(item.1));
        s.count("count", 2, |index| server(&format!("c{index}")));
        s.modules("site", ["east"], |s, key, _| Ok(s.module("db").resource("main", server(key))))?;
        Ok(())
    })
    .unwrap();
    assert_eq!(
        actions(&plan),
        [
            "Create cloud_server.count[0]",
            "Create cloud_server.count[1]",
            r#"Create cloud_server.list["l"]"#,
            r#"Create cloud_server.map["big \"x\""]"#,
            r#"Create cloud_server.map["small"]"#,
            r#"Create cloud_server.set["s"]"#,
            r#"Create module.site["east"].module.db.cloud_server.main"#,
        ]
    );
    let big = plan.resource(r#"cloud_server.map["big \"x\""]"#).unwrap().after::<Server>().unwrap();
    assert_eq!((big.cores, big.memory, big.id), (Known(8), Unset, Unknown));
}

#[test]
fn all_mistakes_are_reported_together_with_their_lines() {
    let first_line = line!() as usize + 2;
    let error = offline(|s| {
        s.for_each("web", ["a", "a"], |name, _| server(name));
        s.resource("web", server("b"));
        s.resource("9 lives", server("c"));
        s.modules("site", ["x", "x"], |_, _, _| Ok(()))?;
        s.module("inner").output("id", 1);
        s.resource("none", server("d").cores(0));
        s.resource("twice", server("e").disks([disk("a", 1), disk("a", 2)]));
        s.for_each("unread", ["f"], |_, _| {
            Err::<crate::platform::ServerBuilder, _>(Error::new("no such size"))
        });
        Ok(())
    })
    .unwrap_err();
    let found = error.diagnostics().iter().map(|problem| {
        assert!(problem.location().unwrap().file().ends_with("declaring.rs"));
        (problem.location().unwrap().line().unwrap() - first_line, problem.summary())
    });
    assert_eq!(
        found.collect::<Vec<_>>(),
        [
            (0, "this key comes twice in one `for_each`"),
            (1, "cloud_server.web is declared twice"),
            (2, "\"9 lives\" cannot be a name"),
            (3, "this key comes twice in one `for_each`"),
            (4, "the output id is declared inside a module"),
            (5, "0 is too few"),
            (6, "\"a\" is declared twice"),
            (7, "no such size"),
        ]
    );
    assert_eq!(error.diagnostics()[0].address(), Some(r#"cloud_server.web["a"]"#));
    assert_eq!(error.diagnostics()[5].field(), Some("cores"));
}

#[test]
fn keyed_modules_are_used_as_collections_are() {
    let sites = |s: &Scope| {
        s.modules("site", ["east", "west"], |s, key, _| Ok(s.resource("main", server(key))))
    };
    let plan = offline(move |s| {
        let sites = sites(s)?;
        s.depends_on(&sites).resource("last", server("last"));
        s.output("names", sites.collect(|main| main.name()));
        Ok(())
    })
    .unwrap();
    assert_eq!(plan.dependencies("cloud_server.last").unwrap().len(), 2);
    assert!(plan.to_string().contains(r#"west = "west""#), "{plan}");
    assert_eq!(plan.summary().to_string(), "3 to add, 0 to change, 0 to destroy");

    let error = offline(move |s| sites(s)?.get("wets").map(drop)).unwrap_err().to_string();
    assert!(error.contains(r#"module.site has no member "wets""#) && error.contains("west"));
}

#[test]
fn a_missing_member_lists_the_keys() {
    let error =
        offline(|s| s.for_each("web", ["alpha"], |name, _| server(name)).get("alpah").map(drop));
    assert_has(error.unwrap_err(), &["has no member \"alpah\"", "Did you mean \"alpha\"?"]);
}

#[test]
fn one_identity_or_address_cannot_be_declared_twice() {
    let error = offline(|s| {
        s.resource("a", server("same").ip("192.0.2.1"));
        s.resource("b", server("same"));
        s.resource("c", server("other").ip("192.0.2.1"));
        Ok(())
    });
    let identity = "the cloud_server with name = \"same\" is declared twice";
    assert_has(
        error.unwrap_err(),
        &[identity, "the address 192.0.2.1 is declared twice", "cloud_server.a has it too"],
    );
}

#[tokio::test(start_paused = true)]
async fn what_the_platform_would_refuse_fails_the_plan() {
    let site = Site::new();
    let error = site.plan_error(only(server("web").image("debain"))).await;
    assert_has(
        error,
        &["cloud_server.web", "field image", "\"debain\"", "Did you mean \"debian\"?"],
    );

    let elsewhere = Site { cloud: site.cloud.clone(), ..Site::new() };
    elsewhere.apply(only(server("web"))).await;
    assert_has(site.plan_error(only(server("web"))).await, &["web exists already"]);
}

#[tokio::test(start_paused = true)]
async fn an_alias_reaches_a_second_platform() {
    let (site, remote) = (Site::new(), Cloud::named("remote"));
    let stack = |copy_is_remote: bool| {
        let remote = remote.clone();
        move |s: &Scope| {
            let alias = s.provider_as("remote", remote.clone());
            s.resource("near", server("web"));
            s.using(&alias).module("far").resource("far", server("web"));
            if copy_is_remote { s.using(&alias) } else { s.clone() }
                .resource("copy", server("copy"));
            Ok(())
        }
    };
    site.apply(stack(false)).await;
    assert_eq!(site.cloud.server_names(), ["copy", "web"]);
    assert_eq!(remote.server_names(), ["web"]);

    assert_eq!(actions(&site.plan(stack(true)).await), ["Replace cloud_server.copy"]);
    site.apply(stack(true)).await;
    assert_eq!(site.cloud.server_names(), ["web"]);
    assert_eq!(remote.server_names(), ["copy", "web"]);
}

#[tokio::test(start_paused = true)]
async fn another_alias_for_the_same_platform_changes_nothing() {
    let site = Site::with(only(server("web"))).await;
    let cloud = site.cloud.clone();
    site.apply(move |s: &Scope| {
        only(server("web"))(&s.using(&s.provider_as("admin", cloud.clone())))
    })
    .await;
    assert!(site.cloud.changes().is_empty());
    assert!(site.plan(only(server("web"))).await.is_empty());
}

fn backups(s: &Scope) -> Result<()> {
    let found = s.data("old", Lookup::builder().prefix("old"));
    s.for_each("backup", s.known(found.names())?, |name, _| server(&format!("backup-of-{name}")));
    Ok(())
}

#[tokio::test(start_paused = true)]
async fn known_turns_a_look_up_into_keys_and_reads_it_once() {
    let elsewhere = Site::with(only(server("old1"))).await;
    let site = Site { cloud: elsewhere.cloud.clone(), ..Site::new() };
    site.apply(backups).await;
    assert_eq!(site.addresses().await, [r#"cloud_server.backup["old1"]"#]);
    assert_eq!(site.cloud.questions(), ["login", "look up old"]);
}

#[tokio::test(start_paused = true)]
async fn known_fails_for_a_value_that_needs_an_apply() {
    let stack = |s: &Scope| {
        let id = s.known(s.resource("web", server("web")).id())?;
        s.output("id", id);
        Ok(())
    };
    let site = Site::new();
    assert_has(
        site.plan_error(stack).await,
        &["known only after apply", "cloud_server.web", "declaring.rs:"],
    );
    site.apply(only(server("web"))).await;
    let applied = site.apply(stack).await;
    assert_eq!(applied.state().output("id").unwrap().value::<String>().unwrap(), "srv-1");
}

#[tokio::test(start_paused = true)]
async fn a_costly_output_is_read_once_something_wants_it() {
    let declare = |s: &Scope| s.count("web", 1, |_| server("web"));
    let site = Site::with(move |s: &Scope| {
        declare(s);
        Ok(())
    })
    .await;
    assert_eq!(site.state().await.get::<Server>("cloud_server.web[0]").unwrap().load, None);
    let plan = site.plan(move |s: &Scope| {
        let web = declare(s);
        s.known(web.list(|server| server.id()))?;
        s.output("loads", s.known(web.list(|server| server.load()))?);
        Ok(())
    });
    assert_eq!(plan.await.outputs()[0].after(), Known(&json!([7])));
}

#[test]
fn a_test_can_answer_a_look_up() {
    assert_has(offline(backups).unwrap_err(), &["Offline::answer"]);
    let with = |address, answer| {
        testing::Offline::new().answer(address, answer).plan(|s, ()| backups(s), ())
    };
    let plan = with("data.cloud_servers.old", json!({ "names": ["a"] })).unwrap();
    assert_eq!(actions(&plan), [r#"Create cloud_server.backup["a"]"#]);
    assert_has(
        with("data.cloud_servers.old", json!({ "name": [] })).unwrap_err(),
        &["Did you mean \"names\"?"],
    );
    let stray =
        testing::Offline::new().answer("data.cloud_servers.x", json!({})).plan(|_, ()| Ok(()), ());
    assert_has(stray.unwrap_err(), &["declares no data source data.cloud_servers.x"]);
}

#[tokio::test(start_paused = true)]
async fn an_offline_plan_cannot_be_applied() {
    let site = Site::new();
    let plan = offline(|s| {
        s.sensitive_output("token", "t");
        Ok(())
    });
    assert_has(
        site.engine(nothing).apply(plan.unwrap()).await.unwrap_err(),
        &["cannot be applied"],
    );
    assert_eq!(site.stored().await, "");
}

#[tokio::test(start_paused = true)]
async fn a_look_up_that_depends_on_a_change_waits_for_it() {
    let stack = |s: &Scope| {
        let web = s.count("web", 2, |index| server(&format!("web{index}")));
        let found = s
            .depends_on(&web)
            .data_for_each("by", ["web", "db"], |prefix, _| Lookup::builder().prefix(prefix));
        let names = found.collect(|found| found.names());
        s.resource("proxy", server("proxy").description(names.map(|names| names["web"].join("+"))));
        Ok(())
    };
    let site = Site::new();
    let plan = site.plan(stack).await;
    assert_eq!(plan.resource(r#"data.cloud_servers.by["web"]"#).unwrap().action(), Action::Read);
    assert_eq!(site.cloud.questions(), ["login"]);

    site.apply(stack).await;
    assert_eq!(site.cloud.server("proxy").description.unwrap(), "web0+web1");
    site.apply(nothing).await;
    site.cloud.assert_order(&["delete proxy", "delete web1"]);
}

#[tokio::test(start_paused = true)]
async fn a_module_can_be_depended_on() {
    let site = Site::with(|s: &Scope| {
        let base = s.module("base");
        base.resource("lan", Network::builder().name("lan"));
        base.module("inner").count("dns", 1, |_| server("dns"));
        s.module("base2").resource("other", server("other"));
        s.depends_on(&base).resource("web", server("web"));
        Ok(())
    })
    .await;
    site.cloud.assert_order(&["create lan", "create web"]);
    site.cloud.assert_order(&["create dns", "create web"]);
    site.apply(nothing).await;
    site.cloud.assert_order(&["delete web", "delete dns"]);
    assert_eq!(site.cloud.changes()[..2], ["delete web", "delete other"]);
}

#[tokio::test(start_paused = true)]
async fn outputs_are_added_changed_and_removed_without_any_resource() {
    let stack = |value: serde_json::Value| {
        move |s: &Scope| {
            s.output("answer", &value);
            Ok(())
        }
    };
    let site = Site::with(stack(json!(41))).await;
    let plan = site.plan(stack(json!([42]))).await;
    assert!(!plan.is_empty());
    assert_eq!(plan.outputs()[0].after(), Known(&json!([42])));

    let state = site.apply(stack(json!([42]))).await.state().clone();
    assert_eq!(
        state.output("answer").unwrap().to_json().unwrap()["type"],
        json!(["tuple", ["number"]])
    );
    assert_has(state.output("anser").unwrap_err(), &["Did you mean \"answer\"?"]);
    assert_eq!(site.apply(stack(json!(null))).await.state().outputs().count(), 0);
}

#[tokio::test(start_paused = true)]
async fn random_id_keeps_its_bytes_until_its_keepers_change() {
    let site = Site::new();
    let drawn = async |keeper: u32| {
        let stack = move |s: &Scope| {
            s.resource(
                "id",
                RandomId::builder().byte_length(8).prefix("vm-").keepers(json!({ "n": keeper })),
            );
            Ok(())
        };
        site.apply(stack).await.state().get::<RandomId>("random_id.id").unwrap()
    };
    let first = drawn(1).await;
    let number = u64::from_str_radix(first.hex.strip_prefix("vm-").unwrap(), 16).unwrap();
    assert_eq!(first.dec, format!("vm-{number}"));
    assert_eq!(drawn(1).await.hex, first.hex);
    assert_ne!(drawn(2).await.hex, first.hex);
}

#[tokio::test(start_paused = true)]
async fn terraform_data_echoes_its_input_and_is_replaced_by_its_trigger() {
    let site = Site::new();
    let stored = async |input: Option<u32>, trigger: u32| {
        let stack = move |s: &Scope| {
            s.resource("data", TerraformData::builder().input(input).triggers_replace(trigger));
            Ok(())
        };
        site.apply(stack).await.state().get::<TerraformData>("terraform_data.data").unwrap()
    };
    let (first, second) = (stored(Some(1), 1).await, stored(Some(2), 1).await);
    assert_eq!((&second.id, second.output), (&first.id, Some(json!(2))));
    assert_eq!(stored(None, 1).await.output, None);
    assert_ne!(stored(None, 2).await.id, first.id);
}
