//! Which operation waits for which.

use iac_core::prelude::*;
use iac_core::store::Stored;

use crate::harness::*;
use crate::platform::{Network, NetworkRef, Server};

fn network(s: &Scope, name: &str) -> NetworkRef {
    s.resource(name, Network::builder().name(name))
}

#[tokio::test(start_paused = true)]
async fn undeclared_objects_are_deleted_in_reverse_order() {
    let site = Site::with(|s: &Scope| {
        let first = s.count("first", 2, |index| server(&format!("first{index}")));
        let second = s.depends_on(&first).resource("second", server("second"));
        s.resource("a_third", server("third").description(second.name()));
        Ok(())
    })
    .await;
    site.cloud.assert_order(&["create first1", "create second", "create third"]);
    site.apply(nothing).await;
    site.cloud.assert_order(&["delete third", "delete second", "delete first0"]);
}

#[tokio::test(start_paused = true)]
async fn a_dependant_lets_go_before_its_referent_is_deleted() {
    let on =
        |name: &'static str| move |s: &Scope| only(server("web").network(network(s, name).id()))(s);
    let site = Site::with(on("old")).await;
    site.apply(on("new")).await;
    site.cloud.assert_order(&["create new", "update web", "delete old"]);
    site.apply(only(server("web"))).await;
    site.cloud.assert_order(&["update web", "delete new"]);
}

#[tokio::test(start_paused = true)]
async fn an_ordering_added_later_is_recorded_without_any_change() {
    let stack = |ordered: bool| {
        move |s: &Scope| {
            let a = s.resource("a", server("a"));
            s.depends_on(&ordered.then_some(a)).resource("b", server("b"));
            Ok(())
        }
    };
    let site = Site::with(stack(false)).await;
    site.apply(stack(true)).await;
    site.apply(nothing).await;
    site.cloud.assert_order(&["delete b", "delete a"]);
}

fn named(names: &'static [(&str, &str)]) -> impl Stack {
    move |s: &Scope| {
        s.for_each("web", names.iter().copied(), |_, name| server(name));
        Ok(())
    }
}

#[tokio::test(start_paused = true)]
async fn a_name_is_freed_before_another_object_takes_it() {
    let site = Site::with(named(&[("a", "x"), ("b", "y")])).await;
    site.apply(named(&[("c", "x"), ("a", "y")])).await;
    site.cloud.assert_order(&["delete y", "update x", "create x"]);
}

#[tokio::test(start_paused = true)]
async fn swapping_two_names_fails_the_plan() {
    let site = Site::with(named(&[("a", "x"), ("b", "y")])).await;
    let error = site.plan_error(named(&[("a", "y"), ("b", "x")])).await;
    assert_has(error, &[r#"come first: cloud_server.web["a"], cloud_server.web["b"]"#]);
}

#[tokio::test(start_paused = true)]
async fn a_name_that_is_not_known_yet_waits_for_deletions() {
    let site = Site::with(only(server("web"))).await;
    site.apply(|s: &Scope| {
        let data = s.resource("data", TerraformData::builder());
        s.resource("new", Server::builder().name(data.id().map(|_| "web".to_owned())));
        Ok(())
    })
    .await;
    site.cloud.assert_order(&["delete web", "create web"]);
}

#[tokio::test(start_paused = true)]
async fn a_long_chain_needs_no_deep_stack() {
    let chain = |generation: u32| {
        move |s: &Scope| {
            let mut last =
                s.resource("first", TerraformData::builder().triggers_replace(generation));
            for index in 0..2000 {
                let next = TerraformData::builder().triggers_replace(last.id());
                last = s.resource(&format!("link{index}"), next);
            }
            Ok(())
        }
    };
    let site = Site::with(chain(1)).await;
    let replaced = site.run(&site.engine(chain(2))).await.unwrap().summary();
    assert_eq!((replaced.add, replaced.destroy), (2001, 2001));
}

#[tokio::test(start_paused = true)]
async fn create_before_destroy_is_not_quietly_given_up_to_free_a_name() {
    let stack = |address: &'static str, name: &'static str, image: &'static str| {
        move |s: &Scope| {
            let lan = s.resource(address, Network::builder().name("lan"));
            only(server(name).image(image).network(lan.id()))(&s.create_before_destroy())
        }
    };
    let site = Site::with(stack("old", "blue", "debian")).await;
    let error = site.plan_error(stack("new", "green", "rocky")).await;
    assert_has(error, &["come first: cloud_network.new, cloud_network.old, cloud_server.web"]);
}

#[tokio::test(start_paused = true)]
async fn a_cycle_in_recorded_dependencies_cannot_block_a_destroy() {
    let stack = |first: &'static str, second: &'static str| {
        move |s: &Scope| {
            let made = s.resource(first, server(first));
            s.depends_on(&made).resource(second, server(second));
            Ok(())
        }
    };
    let site = Site::with(stack("a", "b")).await;
    let mut merged: serde_json::Value = serde_json::from_str(&site.stored().await).unwrap();
    site.apply(stack("b", "a")).await;
    let later: serde_json::Value = serde_json::from_str(&site.stored().await).unwrap();
    merged["resources"][0] = later["resources"][0].clone();
    assert_eq!(merged.to_string().matches("\"dependencies\"").count(), 2);

    let site = Site { store: Stored::new(merged.to_string().into(), Vec::new()).into(), ..site };
    site.destroy(nothing).await.unwrap();
    assert!(site.cloud.world().is_empty());
}
