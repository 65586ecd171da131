//! What a person reads before typing `yes`. The expected texts are in `plans/`.

use iac_core::prelude::*;
use serde_json::json;

use crate::harness::*;
use crate::platform::{Boot, Lookup, Network};

fn script(port: u16) -> String {
    let lines =
        (1..=9).map(|n| if n == 5 { format!("listen {port}\n") } else { format!("step {n}\n") });
    lines.collect()
}

fn before(s: &Scope) -> Result<()> {
    let lan = s.resource("lan", Network::builder().name("lan"));
    let web = server("web").memory(1024).description(script(80)).tags(["a"]).password("first");
    let web = web.network(lan.id()).boot(Boot::builder().device("disk").delay(5));
    let web = s.resource("web", web.disks([disk("root", 8), disk("data", 100)]));
    s.for_each("others", ["rebuilt", "renamed", "dropped", "lost", "left"], |name, _| server(name));
    s.output("facts", web.id().map(|id| json!({ "id": id, "owner": "ops", "ports": [80] })));
    s.output("old", "gone soon");
    s.output("names", json!({ "none": "yet" }));
    Ok(())
}

fn after(s: &Scope) -> Result<()> {
    let lan = s.prevent_destroy().resource("lan", Network::builder().name("lan"));
    let web =
        server("web").memory(2048).description(script(443)).tags(["a", "b"]).password("second");
    let web = web.network(lan.id()).boot(Boot::builder().device("disk"));
    let web = s.resource("web", web.disks([disk("root", 16), disk("logs", 4)]));
    let others = s.for_each("others", [("rebuilt", "rocky"), ("lost", "debian")], |name, image| {
        server(name).image(image)
    });
    s.moved("cloud_server.others[\"renamed\"]", "cloud_server.renamed");
    s.resource("renamed", server("renamed"));
    s.forget("cloud_server.others[\"left\"]");
    let found = s.depends_on(&others).data("all", Lookup::builder().prefix(""));
    s.output("facts", web.id().map(|id| json!({ "id": id, "owner": "ops", "ports": [80, 443] })));
    s.output("names", found.names());
    Ok(())
}

#[track_caller]
fn assert_text(found: impl ToString, expected: &str) {
    let found = found.to_string();
    assert!(found == expected.replace("\r\n", "\n"), "the plan reads:\n{found}<end>");
}

#[tokio::test(start_paused = true)]
async fn a_first_plan() {
    assert_text(Site::new().plan(before).await, include_str!("plans/first.txt"));
}

#[tokio::test(start_paused = true)]
async fn a_plan_with_every_kind_of_change() {
    let site = Site::with(before).await;
    site.cloud.edit("web", |server| server.cores = 4);
    site.cloud.world().servers.retain(|_, server| server.name != "lost");
    assert_text(site.plan(after).await, include_str!("plans/everything.txt"));
}

#[tokio::test(start_paused = true)]
async fn plans_with_nothing_to_do() {
    let site = Site::new();
    assert_text(
        site.plan(nothing).await,
        "No changes. Your infrastructure matches the configuration.\n",
    );
    let plan = site.engine(before).plan_destroy().await.unwrap();
    assert_text(plan, "No changes. No objects need to be destroyed.\n");
}

#[tokio::test(start_paused = true)]
async fn only_an_outright_deletion_has_the_legend_that_ansible_looks_for() {
    let site = Site::with(only(server("web"))).await;
    assert!(!site.plan(only(server("web").image("rocky"))).await.to_string().contains("- destroy"));
    assert_has(site.plan(nothing).await, &["\n  - destroy\n"]);
}

#[tokio::test(start_paused = true)]
async fn colours_are_terraforms_and_change_no_text() {
    let plan = Site::with(before).await.plan(after).await;
    let coloured = plan.render(true);
    assert_has(&coloured, &["\u{1b}[32m+", "\u{1b}[33m~", "\u{1b}[31m-"]);
    let mut pieces = coloured.split('\u{1b}');
    let start = pieces.next().unwrap().to_owned();
    let plain = pieces.fold(start, |text, piece| text + piece.split_once('m').unwrap().1);
    assert_eq!(plain, plan.to_string());
}

#[tokio::test(start_paused = true)]
async fn warnings_and_several_causes_are_in_the_text() {
    let site = Site::with(only(server("web"))).await;
    let plan =
        site.plan(only(server("web").image("rocky").zone("island").description("odd"))).await;
    assert_has(
        plan,
        &["(because image and zone cannot change in place)", "\nWarning: \"odd\" is odd\n"],
    );
}

#[tokio::test(start_paused = true)]
async fn a_long_list_has_a_line_for_each_item() {
    let stack = |count: u32| {
        move |s: &Scope| {
            s.output("ports", (1000..1000 + count).collect::<Vec<_>>());
            Ok(())
        }
    };
    assert_has(
        Site::new().plan(stack(20)).await,
        &["  + ports = [\n      + 1000,\n      + 1001,\n"],
    );
    assert_text(
        Site::with(stack(20)).await.plan(stack(21)).await,
        "Changes to Outputs:
  ~ ports = [
        # (18 unchanged lines hidden)
        1018,
        1019,
      + 1020,
    ]
",
    );
}
