//! Inputs: how they are checked, and what is sent.

use iac_core::prelude::*;
use iac_sim::vra::Config;
use serde::Serialize;
use serde_json::json;
use vra_client::{Deployment, data};

use crate::lab::{Lab, Origin, WEB, from_blueprint, from_catalog, from_content, platform};

with_and_without_quirks!(
    a_bad_input_fails_the_plan_before_anything_is_sent,
    a_dropped_input_is_reset_and_somebody_elses_is_kept,
    inputs_travel_as_native_json,
);

async fn a_bad_input_fails_the_plan_before_anything_is_sent(config: Config) {
    for (origin, most) in Origin::ALL.into_iter().zip([10, 5, 5]) {
        let lab = Lab::start(config.clone());
        let bad = || origin.stack(json!({"vmCount": 19, "vmSize": "huge", "imagename": "x"}));
        for _ in ["as a creation", "as an update"] {
            let writes = lab.writes();
            let error = lab.plan_error(bad()).await;
            let too_many = format!("the input vmCount is 19, but must be at most {most}");
            assert_holds!(
                error,
                "vra_deployment.web",
                "lab.rs",
                too_many,
                "\"large\"",
                "Did you mean \"imageName\""
            );
            assert_eq!(error.matches("vmCount is 19").count(), 1, "{error}");
            assert_eq!(lab.writes(), writes);
            lab.apply(origin.stack(json!({"vmCount": 1}))).await;
        }
    }
}

#[tokio::test]
async fn inputs_are_checked_against_the_version_that_the_run_will_make() {
    let lab = Lab::start(Config::default());
    let stack = |most: u32, count: u32| {
        let content = WEB.replace("maximum: 5", &format!("maximum: {most}"));
        move |s: &Scope| {
            drop(s.resource("web", from_blueprint(s, &content).input("vmCount", count)))
        }
    };
    assert_holds!(lab.plan_error(stack(5, 9)).await, "at most 5");
    lab.apply(stack(5, 3)).await;
    assert_holds!(lab.plan_error(stack(2, 3)).await, "at most 2");
    lab.apply(stack(9, 9)).await;
    assert_eq!(lab.machine_ids().len(), 9);
}

#[tokio::test]
async fn a_missing_input_is_an_error_where_the_server_requires_it() {
    for declare in [from_blueprint, from_content] {
        let lab = Lab::start(Config::default());
        let content = WEB.replace("inputs:\n", "inputs:\n  ticket: { type: string }\n");
        let stack =
            move |s: &Scope| drop(s.resource("web", declare(s, &content).input("vmCount", 1)));
        assert_holds!(lab.plan_error(stack.clone()).await, "ticket is not given");
        lab.set_quirk(iac_sim::vra::Quirk::InputsOptional, true);
        assert_holds!(lab.apply(stack).await, "ticket is not given");
    }
}

#[tokio::test]
async fn an_input_that_comes_later_leaves_the_others_checked() {
    let lab = Lab::start(Config::default());
    let stack = |count: u32, name: &'static str| {
        move |s: &Scope| {
            let suffix = s.resource("suffix", RandomId::builder().byte_length(2));
            s.resource("web", from_catalog(s).input("vmCount", count).input(name, suffix.hex()));
        }
    };
    assert_holds!(lab.plan_error(stack(11, "image")).await, "at most 10", "no input \"image\"");
    assert_holds!(lab.apply_error(stack(1, "vmSize")).await, "not one of its choices");
    assert!(lab.writes().is_empty());
    lab.apply(stack(1, "imageName")).await;
    assert_eq!(lab.input("imageName").as_str().unwrap().len(), 4);
}

async fn a_dropped_input_is_reset_and_somebody_elses_is_kept(config: Config) {
    for origin in Origin::ALL {
        let lab = Lab::start(config.clone());
        let first = origin.stack(json!({"vmCount": 1, "vmSize": "large"}));
        lab.apply(first.clone()).await;
        lab.set_inputs("web", json!({"imageName": "theirs"})).unwrap();
        assert!(lab.plan(first).await.changes().next().is_none());

        lab.apply(origin.stack(json!({"vmCount": 1, "vmSize": null}))).await;
        assert_eq!(
            (lab.input("vmSize"), lab.input("imageName")),
            (json!("small"), json!("theirs"))
        );
    }
}

async fn inputs_travel_as_native_json(config: Config) {
    #[derive(Clone, Serialize)]
    #[serde(rename_all = "camelCase")]
    struct Inputs {
        vm_count: f64,
        backup: bool,
        ports: Vec<u16>,
        image_name: Option<String>,
    }

    let lab = Lab::start(config);
    let more = "inputs:\n  backup: { type: boolean }\n  ports: { type: array, items: { type: integer, minimum: 30 } }\n";
    let content = WEB.replace("inputs:\n", more);
    let inputs = Inputs { vm_count: 2.0, backup: true, ports: vec![30, 443], image_name: None };
    lab.apply(move |s: &Scope| {
        drop(s.resource("web", from_blueprint(s, &content).inputs(&inputs)))
    })
    .await;
    assert_eq!((lab.input("backup"), lab.input("ports")), (json!(true), json!([30, 443])));
    assert_eq!(lab.input("imageName"), "debian-12");
}

#[tokio::test]
async fn a_wrong_source_or_name_fails_the_plan() {
    let lab = Lab::start(Config::default());
    lab.deploy_catalog_item("platform", "linux-vm", "web", json!({})).unwrap();
    let error = lab
        .plan_error(|s: &Scope| {
            s.resource("taken", from_catalog(s).catalog_item_version("7"));
            let other = s.module("other");
            let linux = other.data("linux", data::Blueprint::named("linux-vm"));
            let bare = Deployment::builder().project_id(platform(&other));
            s.resource("none", bare.clone().name("a").inputs(json!({"n": 1})).input("n", 2));
            s.resource("version", bare.name("b").blueprint(&linux).blueprint_version("2"));
            s.resource(
                "both",
                from_content(&s.module("both"), WEB).name("c").blueprint(&linux).inputs([1]),
            );
        })
        .await;
    assert_holds!(
        error,
        "\"web\" exists already",
        "no released version \"7\"",
        "has no version \"2\"",
        "The choices are \"1\"",
        "the input n is given twice",
        "must be a struct or a map",
    );
    assert_eq!(error.matches("give exactly one of").count(), 2, "{error}");
}

#[tokio::test]
async fn a_source_of_another_project_is_warned_of() {
    let lab = Lab::start(Config::default());
    let shop = lab.create_project("shop").unwrap();
    let plan = lab
        .plan(move |s: &Scope| {
            s.resource("item", from_catalog(s).project_id(&shop));
            let linux = s.data("linux", data::Blueprint::named("linux-vm"));
            s.resource(
                "draft",
                Deployment::builder().name("db").project_id(&shop).blueprint(&linux),
            );
        })
        .await;
    assert_holds!(plan.warnings()[0], "\"linux-vm\" is not shared with this project");
    assert_holds!(plan.warnings()[1], "only for the project \"platform\"");
}

#[tokio::test]
async fn giving_an_input_in_another_way_sends_no_request() {
    let lab = Lab::start(Config::default());
    let whole = || Origin::ALL[1].stack(json!({"vmCount": 2}));
    let named = |s: &Scope| drop(s.resource("web", Origin::ALL[1].declare(s).input("vmCount", 2)));
    lab.apply(whole()).await;
    let writes = lab.writes();
    for plan in [lab.plan(whole()).await, lab.plan(named).await] {
        let web = plan.get::<Deployment>("vra_deployment.web").unwrap();
        assert_eq!((web.input("vmCount"), web.input("vmSize")), (Known(json!(2)), Unset));
    }
    lab.apply(named).await;
    lab.apply(whole()).await;
    assert_eq!(lab.writes(), writes);
}

#[test]
fn an_escape_pasted_from_hcl_is_pointed_out() {
    let pasted = |s: &Scope, _: &()| {
        let content = WEB.replace("${input.imageName}", "$${input.imageName}");
        s.resource("web", from_content(s, &content).input("vmCount", 1));
        Ok(())
    };
    iac_core::testing::plan(pasted, ()).unwrap().assert_warns("is HCL's escape");
}
