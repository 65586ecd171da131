//! `moved`, `forget` and `state rm`.

use iac_core::prelude::*;

use crate::harness::*;
use crate::platform::Network;

fn at(name: &'static str, moves: &'static [(&str, &str)]) -> impl Stack {
    move |s: &Scope| {
        moves.iter().for_each(|(from, to)| s.moved(from, to));
        s.resource(name, server("web"));
        Ok(())
    }
}

#[tokio::test(start_paused = true)]
async fn a_chain_of_moves_touches_nothing() {
    let site = Site::with(at("a", &[])).await;
    let moves = &[("cloud_server.b", "cloud_server.c"), ("cloud_server.a", "cloud_server.b")];
    let plan = site.plan(at("c", moves)).await;
    assert_eq!(*plan.changes().next().unwrap().previous_address().unwrap(), "cloud_server.a");
    site.apply(at("c", moves)).await;
    assert!(site.cloud.changes().is_empty());
    assert_eq!(site.addresses().await, ["cloud_server.c"]);
}

#[tokio::test(start_paused = true)]
async fn modules_and_instances_move_with_their_dependencies() {
    let inside = |s: &Scope| {
        let lan = s.for_each("lan", ["x"], |name, _| Network::builder().name(name));
        s.resource("web", server("web").network(lan.get("x")?.id()));
        Ok(())
    };
    let site = Site::with(move |s: &Scope| inside(&s.module("a"))).await;
    site.apply(move |s: &Scope| {
        s.moved("module.a", "module.a.module.b");
        inside(&s.module("a").module("b"))
    })
    .await;
    assert!(site.cloud.changes().is_empty());

    site.apply(|s: &Scope| {
        s.moved("module.a.module.b", "module.c[\"k\"]");
        Ok(())
    })
    .await;
    site.cloud.assert_order(&["delete web", "delete x"]);
}

#[tokio::test(start_paused = true)]
async fn adding_or_dropping_count_keeps_the_first_object() {
    let site = Site::with(only(server("web0"))).await;
    site.apply(|s: &Scope| {
        s.count("web", 2, |index| server(&format!("web{index}")));
        Ok(())
    })
    .await;
    assert_eq!(site.cloud.changes(), ["create web1"]);
    site.apply(only(server("web0"))).await;
    assert_eq!(site.cloud.changes(), ["delete web1"]);
}

#[tokio::test(start_paused = true)]
async fn a_rename_without_moved_is_ordered_and_suggests_it() {
    let site = Site::with(at("a", &[])).await;
    let plan = site.plan(at("b", &[])).await;
    assert_has(&plan.warnings()[0], &[r#"moved("cloud_server.a", "cloud_server.b")"#]);
    site.apply(at("b", &[])).await;
    site.cloud.assert_order(&["delete web", "create web"]);
}

#[tokio::test(start_paused = true)]
async fn bad_moves_are_refused() {
    let site = Site::with(at("a", &[])).await;
    let cases: [(&[_], _); 5] = [
        (&[("cloud_server.z", "cloud_server.b")], "is still declared"),
        (&[("cloud_server.a", "cloud_network.a")], "different types"),
        (&[("cloud_server.a", "web[")], "is not an address"),
        (&[("cloud_server.a", "cloud_server.b"), ("cloud_server.b", "cloud_server.a")], "circle"),
        (
            &[("cloud_server.a", "cloud_server.b"), ("cloud_server.a", "cloud_server.c")],
            "two places",
        ),
    ];
    for (moves, message) in cases {
        assert_has(site.plan_error(at("z", moves)).await, &[message]);
    }
}

#[tokio::test(start_paused = true)]
async fn a_move_onto_an_object_in_state_is_refused() {
    let site = Site::with(|s: &Scope| {
        s.resource("b", server("other"));
        at("a", &[])(s)
    })
    .await;
    let error = site.plan_error(at("b", &[("cloud_server.a", "cloud_server.b")])).await;
    assert_has(error, &["would put both cloud_server.a and cloud_server.b"]);
}

#[tokio::test(start_paused = true)]
async fn forget_leaves_even_a_protected_object_and_needs_no_login() {
    let site =
        Site::with(|s: &Scope| only(server("web"))(&s.module("old").prevent_destroy())).await;
    let forget = |s: &Scope| {
        s.forget("module.old");
        Ok(())
    };
    let still_declared = move |s: &Scope| forget(s).and(only(server("web"))(&s.module("old")));
    assert_has(site.plan_error(still_declared).await, &["forgotten, but is still declared"]);

    assert_eq!(site.apply(forget).await.summary().forget, 1);
    assert!(site.cloud.world().log.is_empty());
    assert!(site.addresses().await.is_empty());
    assert_eq!(site.cloud.server_names(), ["web"]);
}

#[tokio::test(start_paused = true)]
async fn removing_from_state_takes_all_addresses_or_none() {
    let site = Site::with(only(server("web"))).await;
    let engine = site.engine(nothing);
    let error =
        engine.remove_from_state(&["cloud_server.web", "cloud_server.we"]).await.unwrap_err();
    assert_has(error, &["nothing at cloud_server.we"]);
    let removed =
        engine.remove_from_state(&["cloud_server.web", "cloud_server.web"]).await.unwrap();
    assert_eq!(removed, ["cloud_server.web"]);
    assert!(site.addresses().await.is_empty());
}
