//! OpenTofu and the real vmware/vra provider.

use iac_sim::vra::{Config, Simulator};
use serde_json::{Value, json};

use crate::tofu::Tofu;

const BLUEPRINT: &str = include_str!("../../outside/vra/blueprint.yaml");

fn assert_nothing_left(sim: &Simulator, blueprints: usize) {
    assert_eq!((sim.deployments(), sim.blueprints().len()), (vec![], blueprints));
    assert!(sim.requests().iter().all(|request| request.status == "SUCCESSFUL"));
    let refused: Vec<_> = sim.exchanges().into_iter().filter(|it| it.status == Some(501)).collect();
    assert_eq!(refused, [], "the provider called something that is not simulated");
}

#[test]
#[ignore = "needs `tofu` on the PATH and the providers in IAC_PLUGIN_DIR"]
fn the_real_provider_makes_a_blueprint_and_deploys_it() {
    let sim = Simulator::start(Config::default().log_to_env_dir()).unwrap();
    let tofu = Tofu::init(include_str!("../../outside/vra/own_blueprint.tf"), sim.env());
    tofu.write("blueprint.yaml", BLUEPRINT);
    tofu.converge(&[]);
    let blueprint = sim.blueprints().pop().unwrap();
    assert!(blueprint.content == BLUEPRINT && blueprint.versions[0].released);
    let before = sim.deployments().remove(0);
    assert_eq!((&before.blueprint_id, before.machines().len()), (&blueprint.id, 2));
    assert_eq!(before.machines()[0].text("customizationSpec"), Some("unix"));

    tofu.converge(&["-var=machines=3"]);
    let after = sim.deployment(&before.id).unwrap();
    assert_eq!((&after.machines()[..2], after.machines().len()), (&before.machines()[..], 3));
    tofu.run(&["destroy", "-auto-approve"]);
    assert_nothing_left(&sim, 1);
}

#[test]
#[ignore = "needs `tofu` on the PATH and the providers in IAC_PLUGIN_DIR"]
fn the_real_provider_deploys_an_existing_blueprint_on_vcf_automation() {
    let sim = Simulator::start(Config::default().vcf_automation("acme").log_to_env_dir()).unwrap();
    sim.create_blueprint("platform", "servers", BLUEPRINT).unwrap();
    sim.create_version("servers", "4", true).unwrap();
    let tofu = Tofu::init(include_str!("../../outside/vra/existing_blueprint.tf"), sim.env());
    tofu.converge(&[]);
    let outputs: Value = serde_json::from_str(&tofu.run(&["output", "-json"])).unwrap();
    let addresses = json!({"node-001": "10.20.0.10", "node-002": "10.20.0.11"});
    assert_eq!(outputs["addresses"]["value"], addresses);
    assert_eq!(outputs["properties"]["value"]["servers[1]"]["customizationSpec"], "sysprep");
    tofu.run(&["destroy", "-auto-approve"]);
    assert_nothing_left(&sim, 2);
}

/// Not logged: to delete a project, the provider first sends a `PATCH` without the required `name`.
#[test]
#[ignore = "needs `tofu` on the PATH and the providers in IAC_PLUGIN_DIR"]
fn the_real_provider_shares_a_catalog_with_a_new_project_and_deploys_from_it() {
    let sim = Simulator::start(Config::default()).unwrap();
    let variables = [sim.env(), vec![("TF_VAR_integration".into(), sim.integration_id())]].concat();
    let tofu = Tofu::init(include_str!("../../outside/vra/catalog.tf"), variables);
    tofu.converge(&[]);
    let web = sim.deployment("web").unwrap();
    assert_eq!(web.project_id, sim.project("lab").unwrap().id);
    assert_eq!((web.catalog_item_version.unwrap().as_str(), sim.content_sources().len()), ("1", 1));

    tofu.converge(&["-var=owner=ada"]);
    assert_eq!(sim.deployment("web").unwrap().owner, "ada");
    tofu.run(&["destroy", "-auto-approve"]);
    assert_nothing_left(&sim, 1);
    assert_eq!(
        (sim.projects().len(), sim.catalog_sources().len(), sim.sharing_ids().len()),
        (1, 1, 1)
    );
}
