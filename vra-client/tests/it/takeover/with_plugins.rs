//! From OpenTofu and the real vmware/vra provider to this crate, and back.

#[path = "../../../../iac-sim/tests/it/tofu.rs"]
mod tofu;

use std::fs;
use std::path::Path;

use iac_sim::vra::Config;

use self::tofu::Tofu;
use super::adoption::{BLUEPRINT, catalog, existing_blueprint, inherit, own_blueprint};
use super::{fixtures, take_over};
use crate::lab::{Lab, Stack};

/// Gives the plan of a Terraform that has no state, and our import blocks.
/// With `IAC_RECORD_FIXTURES` set, it also renews the state that the plain tests adopt.
async fn round_trip(mut lab: Lab, name: &str, stack: impl Stack) -> String {
    let outside = Path::new(env!("CARGO_MANIFEST_DIR")).join("../iac-sim/tests/outside/vra");
    let variables = [lab.env(), vec![("TF_VAR_integration".into(), lab.integration_id())]].concat();
    let tofu =
        Tofu::init(&fs::read_to_string(outside.join(format!("{name}.tf"))).unwrap(), variables);
    tofu.write("blueprint.yaml", BLUEPRINT);
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("terraform.tfstate");
    tofu.converge(&[&format!("-state={}", path.display())]);
    let state = fs::read_to_string(path).unwrap();
    fixtures::record(&format!("{name}.tfstate.json"), &state);

    inherit(&mut lab, &state);
    let plan = take_over(&lab, stack.clone()).await;
    assert!(plan.outputs().is_empty(), "{plan}");

    tofu.write("imports.tf", &lab.engine(stack).import_blocks().await.unwrap());
    tofu.run(&["plan"])
}

#[tokio::test]
#[ignore = "needs `tofu` on the PATH and the providers in IAC_PLUGIN_DIR"]
async fn a_blueprint_and_its_deployment_go_there_and_back() {
    let plan = round_trip(Lab::unlogged(Config::default()), "own_blueprint", own_blueprint).await;
    assert_holds!(
        plan,
        "3 to import, 1 to add",
        " 0 to destroy",
        "vra_blueprint_version.first will be created"
    );
}

#[tokio::test]
#[ignore = "needs `tofu` on the PATH and the providers in IAC_PLUGIN_DIR"]
async fn a_deployment_of_the_blueprint_of_others_goes_there_and_back() {
    let lab = Lab::unlogged(Config::default());
    lab.create_blueprint("platform", "servers", BLUEPRINT).unwrap();
    lab.create_version("servers", "4", true).unwrap();
    let plan = round_trip(lab, "existing_blueprint", existing_blueprint).await;
    assert_holds!(plan, "2 to import, 0 to add", " 0 to destroy");
}

#[tokio::test]
#[ignore = "needs `tofu` on the PATH and the providers in IAC_PLUGIN_DIR"]
async fn a_project_and_its_catalog_go_there_and_back() {
    let lab = Lab::unlogged(Config::default());
    let stack = catalog(lab.integration_id());
    assert_holds!(
        round_trip(lab, "catalog", stack).await,
        "5 to import, 1 to add",
        " 0 to destroy"
    );
}
