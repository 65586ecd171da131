//! States that OpenTofu and vmware/vra 0.17.3 wrote for the stacks in `iac-sim/tests/outside/vra`.
//!
//! Each simulator draws its own ids, so a test builds the objects again and puts their ids in.

use iac_core::prelude::*;
use iac_core::store::{MemoryStore, Stored};
use iac_sim::vra::Config;
use serde_json::{Value as Json, json};
use vra_client::*;

use super::take_over;
use crate::lab::{Lab, Stack, platform};

pub const BLUEPRINT: &str = include_str!("../../../../iac-sim/tests/outside/vra/blueprint.yaml");

fn servers(s: &Scope) -> (Value<String>, Value<ProjectId>, DeploymentBuilder) {
    let suffix = s.resource("suffix", RandomId::builder().byte_length(4)).hex();
    let name = interpolate!("servers - {}", suffix);
    let project = platform(s);
    (suffix, project.clone(), Deployment::builder().name(name).project_id(project))
}

/// `own_blueprint.tf`.
pub fn own_blueprint(s: &Scope) {
    let (suffix, project, servers) = servers(s);
    let draft = Blueprint::builder().name(interpolate!("servers ({})", suffix)).content(BLUEPRINT);
    let draft =
        s.resource("servers", draft.project_id(project).description("Some servers on one network"));
    let version = BlueprintVersion::builder().blueprint(&draft).version("1.0.1").release(true);
    let version = s.resource("first", version.description("For the lab").change_log("New"));
    let inputs = json!({"vmCount": 2, "vmSize": "small", "imageName": "Debian_13"});
    s.resource(
        "servers",
        servers.description("The lab's servers").blueprint(&version).inputs(inputs),
    );
}

/// `existing_blueprint.tf`.
pub fn existing_blueprint(s: &Scope) {
    let blueprint = s.data("servers", data::Blueprint::named("servers"));
    let servers = servers(s).2.blueprint_id(blueprint.id()).blueprint_version("4");
    let servers =
        servers.input("vmCount", 2).input("vmSize", "large").input("imageName", "Windows_2025");
    let servers = s.resource("servers", servers.description("The office's servers"));
    s.output("addresses", servers.addresses_by_vm_name());
    s.output("properties", servers.resource_properties_by_name());
}

/// `catalog.tf`.
pub fn catalog(integration: String) -> impl Stack {
    move |s: &Scope| {
        let item = s.data("linux", data::CatalogItem::named("linux-vm")).id();
        let lab =
            Project::builder().name("lab").description("Experiments").members(["ada@example.com"]);
        let lab = s.resource("lab", lab.zone(Zone::id("east").priority(1))).id();
        let git = ContentSource::builder().name("templates").project_id(&lab).host(GitHost::GitLab);
        s.resource(
            "templates",
            git.integration_id(&integration).repository("ops/templates").branch("main").path("vra"),
        );
        let source = s.resource(
            "platform",
            CatalogSource::builder().name("for the lab").project_id(platform(s)),
        );
        s.resource("lab", Entitlement::builder().project_id(&lab).catalog_source_id(source.id()));
        let policy = SharingPolicy::builder().name("linux for the lab").project_id(&lab);
        let policy = s.resource("lab", policy.catalog_item_ids([item.clone()]));
        let web =
            Deployment::builder().name("web").description("From the catalog").project_id(&lab);
        s.depends_on(&policy).resource(
            "web",
            web.catalog_item_id(item).catalog_item_version("1").input("vmCount", 2),
        );
    }
}

/// Gives the lab Terraform's `state` in place of its own.
pub fn inherit(lab: &mut Lab, state: &str) {
    lab.store = MemoryStore::from(Stored::new(state.into(), Vec::new()));
}

/// An attribute of the first managed object of this type.
fn attribute(state: &str, type_name: &str, name: &str) -> String {
    let state: Json = serde_json::from_str(state).unwrap();
    let mut resources = state["resources"].as_array().unwrap().iter();
    let found = resources.find(|it| it["type"] == type_name && it["mode"] == "managed").unwrap();
    found["instances"][0]["attributes"][name].as_str().unwrap().to_owned()
}

fn with_id(state: &str, type_name: &str, id: &str) -> String {
    state.replace(&attribute(state, type_name, "id"), id)
}

/// Deploys by hand what Terraform has in `state`, and gives that state with the new id.
fn deployed(lab: &Lab, state: &str, blueprint: &str, inputs: Json) -> String {
    let [name, description, version] = ["name", "description", "blueprint_version"]
        .map(|it| attribute(state, "vra_deployment", it));
    lab.create_version(blueprint, &version, true).unwrap();
    let id = lab.deploy_blueprint("platform", blueprint, Some(&version), &name, inputs).unwrap();
    lab.rename_deployment(&id, &name, &description).unwrap();
    with_id(state, "vra_deployment", &id)
}

#[tokio::test]
async fn a_blueprint_its_version_and_its_deployment_are_adopted_untouched() {
    let (mut lab, state) =
        (Lab::start(Config::default()), include_str!("own_blueprint.tfstate.json"));
    let draft = json!({
        "name": attribute(state, "vra_blueprint", "name"),
        "description": attribute(state, "vra_blueprint", "description"),
        "content": attribute(state, "vra_blueprint", "content"),
        "projectId": lab.project("platform").unwrap().id,
    });
    let draft = lab.client().await.post(&["blueprint", "api", "blueprints"], draft).await.unwrap();
    let id = draft["id"].as_str().unwrap();
    let state = deployed(&lab, &with_id(state, "vra_blueprint", id), id, json!({"vmCount": 2}));
    inherit(&mut lab, &state);
    assert_holds!(take_over(&lab, own_blueprint).await, "4 to adopt");

    let blocks = lab.engine(own_blueprint).import_blocks().await.unwrap();
    assert_holds!(
        blocks,
        format!("to = vra_blueprint.servers\n  id = \"{id}\""),
        "vra_blueprint_version.first has no import block"
    );
}

#[tokio::test]
async fn a_deployment_of_the_blueprint_of_others_is_adopted_with_its_outputs() {
    let mut lab = Lab::start(Config::default());
    lab.create_blueprint("platform", "servers", BLUEPRINT).unwrap();
    let inputs = json!({"vmCount": 2, "vmSize": "large", "imageName": "Windows_2025"});
    let state = deployed(&lab, include_str!("existing_blueprint.tfstate.json"), "servers", inputs);
    inherit(&mut lab, &state);
    let addresses =
        serde_json::from_str::<Json>(&state).unwrap()["outputs"]["addresses"]["value"].take();
    assert_holds!(take_over(&lab, existing_blueprint).await, "2 to adopt");
    assert_eq!(lab.output("addresses").await, addresses);
}

#[tokio::test]
async fn a_project_and_its_catalog_are_adopted_untouched() {
    let mut lab = Lab::start(Config::default());
    let stack = catalog(lab.integration_id());
    lab.apply(stack.clone()).await;
    let (ours, mut state) = (lab.state().await, include_str!("catalog.tfstate.json").to_owned());
    for address in ours.addresses() {
        let attributes = ours.attributes(address).unwrap();
        state = with_id(&state, address.type_name(), attributes["id"].as_str().unwrap());
    }
    inherit(&mut lab, &state);
    assert_holds!(take_over(&lab, stack).await, "6 to adopt");
    let engine = lab.engine(|_: &Scope| {});
    engine.apply(engine.plan_destroy().await.unwrap()).await.unwrap();
    assert_eq!(
        (lab.projects().len(), lab.deployments().len(), lab.catalog_sources().len()),
        (1, 0, 1)
    );
}
