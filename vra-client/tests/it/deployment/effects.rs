//! What the plan says that an update does to the machines.

use std::panic::AssertUnwindSafe;

use iac_core::prelude::*;
use iac_sim::vra::{Config, Role};
use serde_json::{Value as Json, json};
use vra_client::{Deployment, data};

use crate::lab::{Lab, Origin, Stack, WEB, from_blueprint, platform, shown};

fn protected(origin: Origin, inputs: Json) -> impl Stack {
    move |s: &Scope| drop(s.prevent_destroy().resource("web", origin.declare(s).inputs(&inputs)))
}

with_and_without_quirks!(a_recreation_is_destructive, so_is_one_from_a_version_still_to_be_made);

async fn a_recreation_is_destructive(config: Config) {
    for origin in Origin::ALL {
        let lab = Lab::start(config.clone());
        // Without this, vRA has no plan for a deployment from the catalog.
        lab.set_quirk(iac_sim::vra::Quirk::CatalogDeploymentsPinned, false);
        lab.apply(protected(origin, json!({"vmCount": 2}))).await;
        let machines = lab.deployment("web").unwrap().machines();
        let second = format!("({})", machines[1].text("resourceName").unwrap());

        let harmless = lab.plan(protected(origin, json!({"vmCount": 3, "vmSize": "large"}))).await;
        assert_holds!(harmless, "vRA will update vm", "; add vm");
        assert!(!harmless.resource("vra_deployment.web").unwrap().is_destructive());

        for (inputs, verb) in [
            (json!({"vmCount": 2, "imageName": "other"}), "recreate"),
            (json!({"vmCount": 1}), "delete"),
        ] {
            assert_holds!(
                lab.plan_error(protected(origin, inputs.clone())).await,
                "prevent_destroy is set"
            );
            let plan = lab.plan(origin.stack(inputs)).await;
            assert!(plan.resource("vra_deployment.web").unwrap().is_destructive());
            assert_holds!(plan, format!("vRA will {verb} "), "These changes are destructive");
            // Where both are called `vm`, vRA does not say which one it deletes.
            let is_vague = verb == "delete" && machines[0].name == machines[1].name;
            assert_holds!(plan, if is_vague { "1 of the 2 vm" } else { &second });
        }
        assert_eq!(lab.request_names(), ["Create"]);

        lab.apply(origin.stack(json!({"vmCount": 2, "imageName": "other"}))).await;
        assert!(!lab.machine_ids().contains(&machines[1].id));
    }
}

async fn so_is_one_from_a_version_still_to_be_made(config: Config) {
    let lab = Lab::start(config);
    let stack = |content: String| {
        move |s: &Scope| {
            drop(
                s.prevent_destroy()
                    .resource("web", from_blueprint(s, &content).input("vmCount", 1)),
            )
        }
    };
    lab.apply(stack(WEB.to_owned())).await;
    let error = lab.plan_error(stack(WEB.replace("${input.imageName}", "debian-13"))).await;
    assert_holds!(error, "vra_deployment.web", "prevent_destroy is set");
}

#[tokio::test]
async fn a_recreation_that_shows_only_at_apply_stops_it() {
    let lab = Lab::start(Config::default());
    lab.apply(Origin::Inline.stack(json!({"vmCount": 1}))).await;
    let stack = |s: &Scope| {
        let image = s.resource("image", RandomId::builder().byte_length(2)).hex();
        s.resource("web", Origin::Inline.declare(s).input("vmCount", 1).input("imageName", image));
    };
    assert_holds!(shown(&lab.plan(stack).await), "vRA is asked at apply");
    assert_holds!(lab.apply_error(stack).await, "which the plan did not show");
    assert_eq!(lab.request_names(), ["Create"]);
    assert_holds!(lab.apply(stack).await, "vRA will recreate");
}

#[tokio::test]
async fn so_does_a_draft_that_was_edited_after_the_plan() {
    let lab = Lab::start(Config::default());
    lab.create_blueprint("platform", "web", WEB).unwrap();
    let stack = |count: u32| {
        move |s: &Scope| {
            let draft = s.data("web", data::Blueprint::named("web"));
            let web = Deployment::builder().name("web").project_id(platform(s)).blueprint(&draft);
            s.resource("web", web.input("vmCount", count));
        }
    };
    lab.apply(stack(2)).await;
    for count in [3, 1] {
        lab.edit_blueprint("web", WEB).unwrap();
        let engine = lab.engine(stack(count));
        let plan = engine.plan().await.unwrap();
        lab.edit_blueprint("web", &WEB.replace("${input.imageName}", "debian-13")).unwrap();
        assert_holds!(
            engine.apply(plan).await.unwrap_err(),
            "vRA will recreate vm[0]",
            "did not show"
        );
    }
    assert_eq!(lab.request_names(), ["Create"]);
}

#[tokio::test]
async fn a_second_review_cannot_widen_what_the_plan_said_would_be_destroyed() {
    let lab = Lab::start(Config::default());
    lab.create_blueprint("platform", "web", WEB).unwrap();
    let stack = |count: u32| {
        move |s: &Scope| {
            let draft = s.data("web", data::Blueprint::named("web"));
            let unknown = s.resource("mark", RandomId::builder().byte_length(4).keepers(count));
            let web = Deployment::builder().name("web").project_id(platform(s)).blueprint(&draft);
            s.resource("web", web.description(unknown.hex()).input("vmCount", count));
        }
    };
    lab.apply(stack(2)).await;
    let engine = lab.engine(stack(1));
    let plan = engine.plan().await.unwrap();
    lab.edit_blueprint("web", &WEB.replace("${input.imageName}", "debian-13")).unwrap();
    assert_holds!(engine.apply(plan).await.unwrap_err(), "vRA will recreate vm[0]", "did not show");
    assert_eq!(lab.request_names(), ["Create"]);
}

#[tokio::test]
async fn another_project_replaces_it_under_the_same_name() {
    let lab = Lab::start(Config::default());
    let shop = lab.create_project("shop").unwrap();
    lab.apply(Origin::Inline.stack(json!({"vmCount": 1}))).await;
    let project = shop.clone();
    let stack = move |s: &Scope| {
        s.resource("web", Origin::Inline.declare(s).project_id(&project).input("vmCount", 1));
    };
    assert_holds!(lab.apply(stack).await, "must be replaced");
    assert_eq!(lab.deployment("web").unwrap().project_id, shop);
}

#[tokio::test]
async fn no_stop_is_promised_where_vra_may_have_no_plan() {
    let lab = Lab::start(Config::default().roles([Role::BrokerUser]));
    lab.apply(Origin::Catalog.stack(json!({}))).await;
    let stack = |s: &Scope| {
        let image = s.resource("image", RandomId::builder().byte_length(2)).hex();
        s.resource("web", Origin::Catalog.declare(s).input("imageName", image));
    };
    assert_holds!(lab.plan(stack).await, "if it offers no plan, machines may be rebuilt");
}

#[tokio::test]
async fn only_vras_own_plan_rules_out_a_loss() {
    fn web(s: &Scope, count: &u32) -> Result<()> {
        s.resource("web", crate::lab::from_content(s, WEB).input("vmCount", count));
        Ok(())
    }
    let offline = iac_core::testing::after(web, 1).unwrap().plan(web, 2).unwrap();
    let snapshot = "update vra_deployment.web (may lose data)\n  \
        named_inputs[\"vmCount\"].value = 1 -> 2\n";
    assert_eq!(offline.snapshot(), snapshot);
    for assertion in [Plan::assert_destroys_nothing, Plan::assert_replaces_nothing] {
        let failure = std::panic::catch_unwind(AssertUnwindSafe(|| assertion(&offline)));
        assert_holds!(failure.unwrap_err().downcast::<String>().unwrap(), "only vRA can tell");
    }

    let lab = Lab::start(Config::default());
    lab.apply(|s: &Scope| web(s, &1).unwrap()).await;
    lab.plan(|s: &Scope| web(s, &2).unwrap()).await.assert_destroys_nothing();
}
