//! How many calls a plan with nothing to do makes.

use iac_core::prelude::*;
use iac_sim::vra::Config;
use serde_json::json;
use vra_client::Deployment;

use crate::lab::{Lab, Stack, WEB, platform};

fn fleet(size: usize, uses_addresses: bool) -> impl Stack {
    move |s: &Scope| {
        let web = Deployment::builder()
            .project_id(platform(s))
            .blueprint_content(WEB)
            .input("vmCount", 1);
        let all = s.count("web", size, |index| web.clone().name(format!("web-{index}")));
        if uses_addresses {
            s.output("addresses", all.list(|web| web.ip_address()));
        }
    }
}

async fn deployment_calls(lab: &Lab, stack: impl Stack) -> (usize, usize) {
    let before = lab.exchanges().len();
    assert_eq!(lab.plan(stack).await.changes().count(), 0);
    let calls = lab.exchanges().split_off(before);
    (calls.iter().filter(|call| call.path.starts_with("/deployment")).count(), calls.len())
}

#[tokio::test]
async fn two_hundred_deployments_take_one_call_and_their_resources_two_more() {
    let lab = Lab::unlogged(Config::default());
    lab.apply(fleet(200, true)).await;
    // The rest: the product's version, the login, the organisation and the project.
    assert_eq!(deployment_calls(&lab, fleet(200, false)).await, (1, 5));
    assert_eq!(deployment_calls(&lab, fleet(200, true)).await, (3, 7));
}

with_and_without_quirks!(the_calls_grow_by_the_page);

async fn the_calls_grow_by_the_page(config: Config) {
    let lab = Lab::start(config.largest_page(4));
    lab.apply(fleet(10, true)).await;
    assert_eq!(deployment_calls(&lab, fleet(10, false)).await.0, 3);
    assert_eq!(deployment_calls(&lab, fleet(10, true)).await.0, 3 + 5);

    lab.set_address("web-7", &lab.deployment("web-7").unwrap().machines()[0].id, Some("192.0.2.7"))
        .unwrap();
    lab.apply(fleet(10, true)).await;
    assert_eq!(lab.output("addresses").await[7], "192.0.2.7");
}

#[tokio::test]
async fn a_few_in_a_crowded_project_are_read_by_id() {
    let lab = Lab::start(Config::default().largest_page(4));
    for n in 0..40 {
        lab.deploy_catalog_item("platform", "linux-vm", &format!("theirs-{n}"), json!({})).unwrap();
    }
    lab.apply(fleet(2, true)).await;
    assert_eq!(deployment_calls(&lab, fleet(2, false)).await.0, 1 + 2);
    assert!(deployment_calls(&lab, fleet(2, true)).await.0 <= 2 * (1 + 2));
}
