//! Create, update, drift and destroy, from each source, and the typed results.

use iac_core::prelude::*;
use iac_sim::vra::{Config, Role};
use serde_json::{Value as Json, json};
use vra_client::{Blueprint, Deployment};

use crate::lab::{Lab, Origin, WEB, from_blueprint, from_content, platform};

with_and_without_quirks!(
    from_each_source,
    an_edit_rolls_out_in_place,
    results_are_typed,
    the_catalog_role_is_enough_for_the_catalog,
);

async fn from_each_source(config: Config) {
    for origin in Origin::ALL {
        of(origin, config.clone().task_reads(8)).await;
    }
}

fn addresses(lab: &Lab) -> Json {
    let machines = lab.deployment("web").unwrap().machines().into_iter();
    machines
        .map(|vm| (vm.text("resourceName").unwrap().to_owned(), vm.properties["address"].clone()))
        .collect()
}

pub async fn of(origin: Origin, config: Config) {
    let lab = Lab::start(config);
    lab.apply(origin.stack(json!({"vmCount": 2}))).await;
    let (created, machines) = (lab.deployment("web").unwrap(), lab.machine_ids());
    assert_eq!((machines.len(), created.description), (2, None));
    assert_eq!(lab.output("addresses").await, addresses(&lab));

    let stack = origin.stack(json!({"vmCount": 3, "vmSize": "large"}));
    assert_holds!(lab.apply(stack.clone()).await, "0 to add, 1 to change, 0 to destroy");
    assert_eq!(lab.machine_ids()[..2], machines);
    assert_eq!(lab.deployment(&created.id).unwrap().machines()[2].text("flavor"), Some("large"));
    assert_eq!(lab.output("addresses").await, addresses(&lab));

    lab.set_inputs("web", json!({"vmSize": "small"})).unwrap();
    lab.rename_deployment("web", "renamed", "").unwrap();
    let plan = lab.plan(stack.clone()).await;
    let drifted =
        Vec::from_iter(plan.drift()[0].fields().iter().map(|field| field.path().to_string()));
    assert_eq!(drifted, ["name", "inputs"]);
    lab.apply(stack.clone()).await;
    assert_eq!(lab.input("vmSize"), "large");

    lab.delete_deployment("web").unwrap();
    assert_holds!(lab.apply(stack).await, "1 to add");
    lab.destroy().await;
    assert!(lab.deployments().is_empty());
}

async fn an_edit_rolls_out_in_place(config: Config) {
    for declare in [from_blueprint, from_content] {
        let lab = Lab::start(config.clone());
        let stack = move |content: String| {
            move |s: &Scope| drop(s.resource("web", declare(s, &content).input("vmCount", 1)))
        };
        lab.apply(stack(WEB.to_owned())).await;
        let machines = lab.machine_ids();
        lab.assert_settled(stack(format!("# A comment\n{WEB}"))).await;

        let plan = lab.apply(stack(WEB.replace("default: small", "default: large"))).await;
        assert_holds!(plan, "vRA will update vm", "0 to destroy");
        assert_eq!(lab.machine_ids(), machines);
        assert_eq!(lab.input("vmSize"), "large");
    }
}

#[tokio::test]
async fn editing_a_draft_leaves_its_deployment_alone() {
    let lab = Lab::start(Config::default());
    let stack = |content: String| {
        move |s: &Scope| {
            let project = platform(s);
            let draft = s.resource(
                "web",
                Blueprint::builder().name("web").project_id(&project).content(&content),
            );
            let web = Deployment::builder().name("web").project_id(project).blueprint(&draft);
            s.resource("web", web.input("vmCount", 1));
        }
    };
    lab.apply(stack(WEB.to_owned())).await;
    lab.apply(stack(WEB.replace("debian-12", "debian-13"))).await;
    assert_eq!(lab.request_names(), ["Create"]);
}

#[tokio::test]
async fn it_moves_between_sources_in_place() {
    let lab = Lab::start(Config::default());
    let mut machines = Vec::new();
    for origin in [Origin::Inline, Origin::Blueprint, Origin::Inline] {
        lab.apply(origin.stack(json!({"vmCount": 1}))).await;
        machines.push(lab.machine_ids());
    }
    assert_eq!(machines, vec![machines[0].clone(); 3]);
    assert_eq!(lab.request_names(), ["Create", "Update", "Update"]);
}

async fn results_are_typed(config: Config) {
    let lab = Lab::start(config);
    lab.apply(|s: &Scope| {
        let web = s.resource("web", from_content(s, WEB).input("vmCount", 2).description("Shop"));
        s.output("properties", web.resource_properties_by_name());
        s.output(
            "names",
            web.machines().map(|all| Vec::from_iter(all.iter().map(|vm| vm.name.clone()))),
        );
        s.output("inputs", web.inputs_including_defaults());
        s.output("owner", web.owner());
    })
    .await;
    let deployed = lab.deployment("web").unwrap();
    let (machines, properties) = (deployed.machines(), lab.output("properties").await);
    assert_eq!(Vec::from_iter(properties.as_object().unwrap().keys()), ["lan", "vm[0]", "vm[1]"]);
    assert_eq!(properties["vm[1]"], machines[1].properties);
    assert_eq!(lab.output("names").await[0], machines[0].properties["resourceName"]);
    assert_eq!(lab.output("inputs").await, deployed.inputs);
    assert_eq!(lab.output("owner").await, deployed.owner);
    assert_eq!(deployed.description.as_deref(), Some("Shop"));
}

async fn the_catalog_role_is_enough_for_the_catalog(config: Config) {
    let lab = Lab::start(config.roles([Role::BrokerUser]));
    lab.apply(Origin::Catalog.stack(json!({"vmCount": 1}))).await;
    let plan = lab.apply(Origin::Catalog.stack(json!({"vmCount": 2}))).await;
    assert_holds!(plan, "vRA offers no plan for this update", "Cloud Assembly User");
    assert_eq!(lab.machine_ids().len(), 2);
    lab.destroy().await;
}
