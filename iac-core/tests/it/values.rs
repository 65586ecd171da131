//! What is known when, and what a value carries along.

use std::sync::{Arc, OnceLock};

use iac_core::prelude::*;
use iac_core::testing;

use crate::harness::*;
use crate::platform::{Network, Server};

#[test]
fn only_fields_that_use_something_unknown_are_unknown() {
    let stack = |s: &Scope, _: &()| {
        let lan = s.resource("lan", Network::builder().name("lan"));
        let web = server("web").description(interpolate!("on {}", lan.name())).network(lan.id());
        s.depends_on(&lan).resource("web", web);
        Ok(())
    };
    let web = testing::plan(stack, ()).unwrap().created::<Server>().next().unwrap();
    assert_eq!(web.description, Known("on lan".to_owned()));
    assert_eq!((web.cores, web.network), (Known(1), Unknown));
}

#[tokio::test(start_paused = true)]
async fn an_id_stays_known_through_an_update() {
    let stack = |mtu: u32| {
        move |s: &Scope| {
            let lan = s.resource("lan", Network::builder().name("lan").mtu(mtu));
            s.resource("web", server("web").network(lan.id()));
            Ok(())
        }
    };
    let site = Site::with(stack(1500)).await;
    assert_eq!(actions(&site.plan(stack(9000)).await), ["Update cloud_network.lan"]);
}

#[tokio::test(start_paused = true)]
async fn values_are_combined_once_they_are_known() {
    let site = Site::with(|s: &Scope| {
        let a = s.resource("a", server("a").disk(disk("root", 8)));
        let b = s.resource("b", server("b"));
        let both = a.id().zip(&b.zone()).map(|(id, zone)| format!("{id}@{zone}"));
        let text =
            interpolate!("{} {} {} {:>3}", both, a.disk("root").size(), b.memory().unwrap_or(0), 7);
        s.resource("c", server("c").description(text).tags(Value::all([a.name(), b.id()])));
        Ok(())
    })
    .await;
    let c = site.cloud.server("c");
    assert_eq!(c.description.unwrap(), "srv-1@north 8 0   7");
    assert_eq!(c.tags.unwrap(), ["a", "srv-2"]);
}

#[test]
fn an_error_travels_to_the_field_that_uses_the_value() {
    let line = line!() + 3;
    let stack = |s: &Scope, _: &()| {
        let a = s.resource("a", server("a").disk(disk("root", 8)));
        let cores = a.name().try_map(|name| name.parse::<u32>());
        s.resource(
            "b",
            server("b").cores(cores.map(|cores| cores * 2)).memory(a.disk("data").size()),
        );
        Ok(())
    };
    let error = testing::plan(stack, ()).unwrap_err();
    let place = format!("values.rs:{line}");
    assert_has(
        error,
        &["invalid digit", "field cores", &place, "disks[\"data\"].size: there is no such member"],
    );
}

#[tokio::test(start_paused = true)]
async fn a_closure_that_panics_during_apply_fails_only_its_resource() {
    let site = Site::new();
    let stack = |s: &Scope| {
        let a = s.resource("a", server("a"));
        s.resource("b", server("b").cores(a.id().map(|id| id.parse::<u32>().unwrap())));
        s.depends_on(&a).resource("c", server("c"));
        Ok(())
    };
    assert_has(site.apply_error(stack).await, &["panicked", "cloud_server.b", "field cores"]);
    assert_eq!(site.addresses().await, ["cloud_server.a", "cloud_server.c"]);
}

#[test]
fn endless_nesting_is_refused() {
    let stack = |s: &Scope, _: &()| {
        let start = s.resource("a", server("a")).cores();
        s.output("sum", (0..100_000).fold(start, |sum, _| sum.map(|sum| sum + 1)));
        Ok(())
    };
    assert_has(testing::plan(stack, ()).unwrap_err(), &["more than 500 nested steps"]);
}

#[test]
fn a_reference_kept_from_another_run_is_refused() {
    let kept = Arc::new(OnceLock::new());
    let stack = |s: &Scope, _: &()| {
        let lan = kept.get_or_init(|| s.resource("lan", Network::builder().name("lan")));
        s.resource("web", server("web").network(lan.id()));
        Ok(())
    };
    testing::plan(stack, ()).unwrap();
    assert_has(testing::plan(stack, ()).unwrap_err(), &["comes from another run"]);
}

#[tokio::test(start_paused = true)]
async fn values_are_gathered_by_name() {
    let site = Site::with(|s: &Scope| {
        let lan = s.resource("lan", Network::builder().name("lan"));
        let name = lan.name();
        s.output("object", vars!(name, size = 2, inner = vars!(name)));
        s.output("map", Value::all_by_key([("a", lan.name())]));
        s.output("text", interpolate!("{} {net}/{net}", 1 + 1, net = name));
        Ok(())
    });
    let state = site.await.state().await;
    let output = |name| state.output(name).unwrap().value::<serde_json::Value>().unwrap();
    let object = serde_json::json!({ "name": "lan", "size": 2, "inner": { "name": "lan" } });
    assert_eq!(output("object"), object);
    assert_eq!((&output("map")["a"], output("text")), (&"lan".into(), "2 lan/lan".into()));
}

#[test]
fn a_gathered_secret_stays_secret() {
    let stack = |s: &Scope, _: &()| {
        s.output("login", vars!(user = "root", password = Secret::new("hunter2")));
        Ok(())
    };
    assert_has(testing::plan(stack, ()).unwrap_err(), &["login", "sensitive_output"]);
}

#[test]
fn a_count_is_any_integer_that_is_not_negative() {
    let stack = |s: &Scope, count: &i8| {
        s.count("web", *count, |n| server(&format!("web{n}")));
        Ok(())
    };
    assert_eq!(testing::plan(stack, 2).unwrap().summary().add, 2);
    assert_has(testing::plan(stack, -1).unwrap_err(), &["-1 cannot be a count", "values.rs"]);
}

#[test]
fn an_address_of_either_family_is_narrowed_when_planning() {
    let stack = |s: &Scope, network: &&str| {
        let gateway: Value<std::net::Ipv4Addr> =
            iac_core::IntoValue::into_value(cidrhost(*network, 1)?);
        s.output("gateway", gateway);
        Ok(())
    };
    assert_has(testing::plan(stack, "192.0.2.0/24").unwrap(), &["192.0.2.1"]);
    assert_has(testing::plan(stack, "2001:db8::/64").unwrap_err(), &["not an IPv4 address"]);
}
