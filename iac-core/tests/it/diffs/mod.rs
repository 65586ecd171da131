//! What counts as a change, and what a change does.

mod shapes;

use iac_core::prelude::*;
use iac_core::{Action, Effect};

use crate::harness::*;
use crate::platform::{Boot, Disk, Network, Server, ServerBuilder};

/// The changes of `cloud_server.web`, as `path: effect`.
async fn changes(site: &Site, stack: impl Stack) -> Vec<String> {
    let plan = site.plan(stack).await;
    let fields = plan.resource("cloud_server.web").unwrap().fields();
    fields.iter().map(|field| format!("{}: {:?}", field.path(), field.effect())).collect()
}

fn web() -> ServerBuilder {
    server("web")
}

#[tokio::test(start_paused = true)]
async fn each_change_says_what_it_does() {
    let site = Site::with(only(web().memory(512).disk(disk("data", 1)))).await;
    let in_place = only(web().cores(2).memory(1024));
    assert_eq!(
        changes(&site, in_place.clone()).await,
        ["cores: Live", "memory: Restart", "disks[\"data\"]: Destructive"]
    );
    let plan = site.plan(in_place).await;
    let change = plan.changes().next().unwrap();
    assert!(change.action() == Action::Update && change.restarts() && change.is_destructive());

    let plan = site.plan(only(web().image("rocky"))).await;
    let change = plan.changes().next().unwrap();
    assert_eq!(change.action(), Action::Replace);
    assert_eq!(change.reasons()[0].to_string(), "image cannot change in place");
    assert_eq!(change.fields()[0].effect(), Effect::Replace);
}

#[tokio::test(start_paused = true)]
async fn other_spellings_of_a_value_are_no_change() {
    let site = Site::with(only(web().tags(["b", "a"]).zone("SOUTH").description(""))).await;
    assert_eq!(site.cloud.server("web").zone.unwrap(), "south");
    site.cloud.edit("web", |server| server.description = None);
    let plan = site.plan(only(web().tags(["a", "b", "a"]).zone("South").description(""))).await;
    assert!(plan.is_empty() && plan.drift().is_empty(), "{plan}");
}

#[tokio::test(start_paused = true)]
async fn a_field_never_set_belongs_to_the_platform() {
    let site = Site::with(only(web())).await;
    site.cloud.edit("web", |server| {
        server.memory = Some(4096);
        server.boot = Some(Boot { device: "net".into(), delay: None });
    });
    let plan = site.plan(only(web())).await;
    assert!(plan.is_empty() && plan.drift().is_empty(), "{plan}");

    site.apply(only(web().cores(2))).await;
    assert_eq!(site.cloud.server("web").memory, Some(4096));
    assert!(site.cloud.server("web").boot.is_some());
}

#[tokio::test(start_paused = true)]
async fn a_field_no_longer_set_is_reset_once() {
    let boot = || Boot::builder().device("disk");
    let site = Site::with(only(web().memory(512).zone("south").boot(boot().delay(5)))).await;
    assert_eq!(
        changes(&site, only(web().boot(boot()))).await,
        ["memory: Restart", "boot.delay: Live"]
    );

    site.apply(only(web())).await;
    let server = site.cloud.server("web");
    assert!(server.memory.is_none() && server.boot.is_none());
    assert_eq!(server.zone.unwrap(), "south", "a computed field is never reset");
    site.cloud.edit("web", |server| server.memory = Some(64));
    assert!(site.plan(only(web())).await.is_empty());
}

#[tokio::test(start_paused = true)]
async fn a_reset_never_replaces() {
    let stack = |vlan: Option<u16>| {
        move |s: &Scope| {
            s.resource("lan", Network::builder().name("lan").vlan(vlan));
            Ok(())
        }
    };
    assert!(Site::with(stack(Some(7))).await.plan(stack(None)).await.is_empty());
}

#[tokio::test(start_paused = true)]
async fn members_are_matched_by_key_and_strangers_are_kept() {
    let site = Site::with(only(web().disks([disk("a", 1), disk("b", 2), disk("c", 3)]))).await;
    site.cloud
        .edit("web", |server| server.disks.insert(0, Disk { slot: "theirs".into(), size: 9 }));
    let next = only(web().disks([disk("d", 4), disk("c", 30), disk("b", 2)]));
    assert_eq!(
        changes(&site, next.clone()).await,
        ["disks[\"d\"]: Live", "disks[\"c\"].size: Live", "disks[\"a\"]: Destructive"]
    );
    site.apply(next).await;
    let slots: Vec<_> = site.cloud.server("web").disks.into_iter().map(|disk| disk.slot).collect();
    assert_eq!(slots, ["d", "c", "b", "theirs"]);
}

#[tokio::test(start_paused = true)]
async fn a_creation_only_field_warns_and_changes_nothing() {
    let site = Site::with(only(web().first_boot("one"))).await;
    let plan = site.plan(only(web().first_boot("two"))).await;
    assert!(plan.is_empty());
    assert_has(&plan.warnings()[0], &["used only at creation", "field first_boot"]);
}

#[tokio::test(start_paused = true)]
async fn ignored_fields_are_set_at_creation_and_then_left_alone() {
    let stack = |cores: u32, size: u32, memory: u32| {
        move |s: &Scope| {
            let s = s.ignore_changes(Server::CORES).ignore_changes(Server::DISKS.field(Disk::SIZE));
            only(web().cores(cores).memory(memory).disk(disk("root", size)))(&s)
        }
    };
    let site = Site::with(stack(2, 8, 512)).await;
    assert_eq!(site.cloud.server("web").cores, 2);
    site.cloud.edit("web", |server| server.cores = 16);
    let plan = site.plan(stack(0, 9, 512)).await;
    assert!(plan.is_empty() && plan.drift().is_empty(), "{plan}");

    site.apply(stack(3, 9, 1024)).await;
    let server = site.cloud.server("web");
    assert_eq!((server.cores, server.disks[0].size, server.memory), (16, 8, Some(1024)));
}

#[tokio::test(start_paused = true)]
async fn ignoring_a_field_of_a_type_that_the_scope_lacks_is_an_error() {
    let error =
        Site::new().plan_error(|s: &Scope| only(web())(&s.ignore_changes(Network::MTU))).await;
    assert_has(error, &["`mtu` of cloud_network", "mod.rs:"]);
}

#[tokio::test(start_paused = true)]
async fn text_that_looks_like_a_digest_is_still_text() {
    let site = Site::with(|s: &Scope| {
        s.resource("data", TerraformData::builder().input("iac-digest:1:a:b"));
        only(web().description("iac-digest:1:a:b"))(s)
    })
    .await;
    assert_eq!(site.cloud.server("web").description.unwrap(), "iac-digest:1:a:b");
}

#[tokio::test(start_paused = true)]
async fn a_number_is_the_same_however_it_is_written() {
    let stack = |text: &'static str| {
        move |s: &Scope| {
            let input: serde_json::Value = serde_json::from_str(text)?;
            s.resource("data", TerraformData::builder().input(input));
            Ok(())
        }
    };
    let site = Site::with(stack(r#"{"a": 30, "b": 1.50, "c": 9007199254740993}"#)).await;
    assert!(site.plan(stack(r#"{"c": 9007199254740993, "b": 1.5, "a": 30.0}"#)).await.is_empty());
    assert!(!site.plan(stack(r#"{"a": 30, "b": 1.5, "c": 9007199254740992}"#)).await.is_empty());
}
