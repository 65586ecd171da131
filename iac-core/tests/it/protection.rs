//! Nothing is destroyed by surprise, and what is replaced is replaced as asked.

use iac_core::prelude::*;

use crate::harness::*;
use crate::platform::{Fault, Network, ServerBuilder, Volume};

fn protected(server: ServerBuilder) -> impl Stack {
    move |s: &Scope| only(server.clone())(&s.prevent_destroy())
}

#[tokio::test(start_paused = true)]
async fn prevent_destroy_forbids_every_loss() {
    let db = || server("db").disk(disk("data", 1));
    let site = Site::with(protected(db())).await;
    assert_has(
        site.plan_error(protected(db().image("rocky"))).await,
        &["would replace it, because image"],
    );
    assert_has(
        site.plan_error(protected(server("db"))).await,
        &["disks[\"data\"] would lose its data", "there is no backup"],
    );
    assert_has(site.destroy(protected(db())).await.unwrap_err(), &["would destroy it"]);
    assert_eq!(site.apply(protected(db().cores(2))).await.summary().change, 1);
}

#[tokio::test(start_paused = true)]
async fn prevent_destroy_outlives_the_declaration() {
    let site = Site::with(only(server("db"))).await;
    assert!(!site.plan(protected(server("db"))).await.is_empty(), "protection has to be applied");
    site.apply(protected(server("db"))).await;
    assert_has(
        site.plan_error(nothing).await,
        &["prevent_destroy is set", "no longer declared", "forget"],
    );
    assert_has(site.destroy(nothing).await.unwrap_err(), &["prevent_destroy is set"]);

    site.apply(only(server("db"))).await;
    site.apply(nothing).await;
    assert!(site.cloud.world().is_empty());
}

#[tokio::test(start_paused = true)]
async fn an_update_never_turns_into_a_replacement() {
    let site = Site::with(only(server("web"))).await;
    let stack = |s: &Scope| {
        let lan = s.resource("lan", Network::builder().name("lan"));
        only(server("web").zone(lan.id().map(|_| "island".to_owned())))(s)
    };
    assert_eq!(site.plan(stack).await.summary().destroy, 0);
    assert_has(
        site.apply_error(stack).await,
        &["would replace the object, which the plan did not show", "field zone"],
    );
    assert_eq!(site.cloud.changes(), ["create lan"]);
    assert_eq!(actions(&site.plan(stack).await), ["Replace cloud_server.web"]);
}

#[tokio::test(start_paused = true)]
async fn an_unknown_value_that_turns_out_the_same_needs_no_update() {
    let site = Site::with(only(server("web").cores(2))).await;
    site.apply(|s: &Scope| {
        let lan = s.resource("lan", Network::builder().name("lan"));
        only(server("web").cores(lan.id().map(|_| 2)))(s)
    })
    .await;
    assert_eq!(site.cloud.changes(), ["create lan"]);
}

#[tokio::test(start_paused = true)]
async fn an_object_stays_while_what_its_replacement_needs_has_failed() {
    let site = Site::with(only(server("web"))).await;
    site.cloud.fail("create lan", Fault::Refuse);
    site.apply_error(|s: &Scope| {
        let lan = s.resource("lan", Network::builder().name("lan"));
        only(server("web").image("rocky").network(lan.id()))(s)
    })
    .await;
    assert_eq!(site.cloud.server("web").image, "debian");
}

#[tokio::test(start_paused = true)]
async fn an_object_stays_if_its_replacement_turns_out_to_be_invalid() {
    let site = Site::with(only(server("web"))).await;
    let error = site.apply_error(|s: &Scope| {
        let lan = s.resource("lan", Network::builder().name("lan"));
        only(server("web").image(lan.id().map(|id| id.0.clone())))(s)
    });
    assert_has(error.await, &["there is no image \"net-2\"", "cloud_server.web"]);
    assert_eq!(site.cloud.server("web").image, "debian");
}

fn blue_green(colour: &'static str, image: &'static str) -> impl Stack {
    move |s: &Scope| {
        let lan = s.resource("lan", Network::builder().name(format!("{colour}-lan")));
        only(server(colour).image(image).network(lan.id()))(&s.create_before_destroy())
    }
}

#[tokio::test(start_paused = true)]
async fn create_before_destroy_spreads_to_dependencies() {
    let site = Site::with(blue_green("blue", "debian")).await;
    site.apply(blue_green("green", "rocky")).await;
    site.cloud.assert_order(&[
        "create green-lan",
        "create green",
        "delete blue",
        "delete blue-lan",
    ]);
}

#[tokio::test(start_paused = true)]
async fn an_old_object_that_cannot_be_deleted_stays_deposed() {
    let site = Site::with(blue_green("blue", "debian")).await;
    site.cloud.fail("delete blue", Fault::Refuse);
    site.apply_error(blue_green("green", "rocky")).await;
    assert_eq!(site.stored().await.matches("\"deposed\"").count(), 2);

    let plan = site.plan(blue_green("green", "rocky")).await;
    assert_eq!(actions(&plan), ["Delete cloud_network.lan", "Delete cloud_server.web"]);
    assert_has(
        plan,
        &["cloud_server.web (deposed object ", "left over from an earlier replacement"],
    );
    site.apply(blue_green("green", "rocky")).await;
    assert_eq!(site.cloud.changes(), ["delete blue", "delete blue-lan"]);
}

#[tokio::test(start_paused = true)]
async fn the_old_object_stays_current_if_the_new_one_never_comes_to_be() {
    let stack =
        |name, image| move |s: &Scope| only(server(name).image(image))(&s.create_before_destroy());
    for fault in [Fault::Refuse, Fault::DieBefore] {
        let site = Site::with(stack("blue", "debian")).await;
        site.cloud.fail("create green", fault);
        site.apply_error(stack("green", "rocky")).await;
        site.apply(stack("blue", "debian")).await;
        assert!(site.cloud.changes().is_empty(), "{fault:?}: {:?}", site.cloud.changes());
    }
}

#[tokio::test(start_paused = true)]
async fn create_before_destroy_is_refused_where_identities_collide() {
    let site = Site::with(blue_green("blue", "debian")).await;
    let error = site.plan_error(blue_green("blue", "rocky")).await;
    assert_has(
        error,
        &["cannot be created first, because both objects would have name = \"blue\""],
    );
}

#[tokio::test(start_paused = true)]
async fn replacing_a_container_replaces_its_contents() {
    let stack = |image: &'static str| {
        move |s: &Scope| {
            let web = s.resource("web", server("web").image(image));
            s.resource("data", Volume::builder().name("data").server(web.name()));
            Ok(())
        }
    };
    let site = Site::with(stack("debian")).await;
    assert_has(
        site.plan(stack("rocky")).await,
        &["cloud_server.web, which holds it, is made anew"],
    );
    site.apply(stack("rocky")).await;
    assert_eq!(
        site.cloud.changes(),
        ["batch main of 1", "delete web", "create web", "batch main of 1", "format data"]
    );
}

#[tokio::test(start_paused = true)]
async fn a_trigger_is_not_lost_when_the_apply_fails() {
    let stack = |mtu: u32| {
        move |s: &Scope| {
            let lan = s.resource("lan", Network::builder().name("lan").mtu(mtu));
            only(server("web"))(&s.replace_triggered_by(&lan))
        }
    };
    let site = Site::with(stack(1500)).await;
    site.cloud.fail("delete web", Fault::Refuse);
    site.apply_error(stack(9000)).await;
    assert_eq!(site.cloud.world().networks["lan"].mtu, Some(9000));
    site.apply(stack(9000)).await;
    assert_eq!(site.cloud.changes(), ["delete web", "create web"]);
}

#[tokio::test(start_paused = true)]
async fn only_a_changed_value_triggers_and_not_one_added_or_removed() {
    let stack = |values: &'static [u32]| {
        move |s: &Scope| {
            let watch = |s: Scope, value: &u32| s.replace_triggered_by(&Value::new(*value));
            only(server("web"))(&values.iter().fold(s.clone(), watch))
        }
    };
    let site = Site::with(stack(&[1, 2])).await;
    for same in [&[2, 1][..], &[1], &[1, 2, 3], &[]] {
        assert!(site.plan(stack(same)).await.is_empty(), "{same:?}");
    }
    for changed in [&[1, 3][..], &[2, 2]] {
        assert_eq!(actions(&site.plan(stack(changed)).await), ["Replace cloud_server.web"]);
    }
}

#[tokio::test(start_paused = true)]
async fn a_backend_can_warn_of_a_deletion_or_refuse_it() {
    let site = Site::with(only(server("web").zone("shared"))).await;
    assert!(site.plan(only(server("web").cores(2))).await.warnings().is_empty());
    let plan = site.plan(only(server("web").image("rocky"))).await;
    assert_has(&plan.warnings()[0], &["others use this server", "cloud_server.web"]);

    site.cloud.edit("web", |server| server.zone = Some("vault".into()));
    assert_has(site.plan_error(nothing).await, &["cannot be deleted"]);
    assert_has(site.destroy(nothing).await.unwrap_err(), &["cannot be deleted"]);
}
