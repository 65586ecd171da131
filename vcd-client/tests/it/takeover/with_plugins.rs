//! From OpenTofu and the real vmware/vcd provider to this crate, and back.

#[path = "../../../../iac-sim/tests/it/tofu.rs"]
mod tofu;

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use iac_sim::vcd::Config;
use vcd_client::CustomizationMode;

use self::tofu::Tofu;
use super::adoption::{fleet, inherit, tenant};
use super::{fixtures, import_blocks, take_over};
use crate::lab::{Lab, Stack, assert_says, only};

/// Gives the plan of a Terraform that has no state, and our import blocks.
/// With `IAC_RECORD_FIXTURES` set, it also renews the state that the plain tests adopt.
fn round_trip(name: &str, applies: &[&[&str]], stack: &Stack) -> String {
    // The wire checker does not know all the provider's requests.
    let mut lab = Lab::unlogged(Config::default());
    let here = Path::new(env!("CARGO_MANIFEST_DIR"));
    let hcl =
        fs::read_to_string(here.join(format!("../iac-sim/tests/outside/vcd/{name}.tf"))).unwrap();
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("terraform.tfstate");
    let (tofu, state) = (Tofu::init(&hcl, lab.sim.env()), format!("-state={}", path.display()));
    for options in applies {
        tofu.converge(&[options, &[&*state][..]].concat());
    }
    let state = fs::read_to_string(path).unwrap();
    fixtures::record(&format!("{name}.tfstate.json"), &state);

    inherit(&mut lab, &state);
    take_over(&lab, stack);

    way_back(&tofu, &lab, stack, applies.last().unwrap())
}

/// Follows the advice in the blocks' comments, too.
fn way_back(tofu: &Tofu, lab: &Lab, stack: &Stack, options: &[&str]) -> String {
    let blocks = import_blocks(lab, stack);
    let advice = blocks.split("unless it has: ").skip(1).map(|rest| {
        let (setting, rest) = rest.split_once("\nimport {\n  to = ").unwrap();
        let (type_name, name) = rest.split(['[', '\n']).next().unwrap().split_once('.').unwrap();
        format!("resource {type_name} {name} {{\n lifecycle {{\n {setting}\n }}\n}}\n")
    });
    tofu.write("override.tf", &String::from_iter(BTreeSet::from_iter(advice)));
    tofu.write("imports.tf", &blocks);
    tofu.run(&[&["plan"], options].concat())
}

#[test]
#[ignore = "needs `tofu` on the PATH and the vmware/vcd provider in IAC_PLUGIN_DIR"]
fn a_fleet_goes_there_and_back() {
    let applies: [&[&str]; 2] = [&["-var=first_boot=true"], &["-var=first_boot=false"]];
    let plan = round_trip("fleet", &applies, &fleet(CustomizationMode::Once));
    assert_says(plan, &["2 to import, 0 to add", " 0 to destroy"]);
}

#[test]
#[ignore = "needs `tofu` on the PATH and the vmware/vcd provider in IAC_PLUGIN_DIR"]
fn every_type_goes_there_and_back() {
    let plan = round_trip("tenant", &[&[]], &tenant());
    assert_says(plan, &["9 to import, 1 to add", " 0 to destroy"]);
}

#[test]
#[ignore = "needs `tofu` on the PATH and the vmware/vcd provider in IAC_PLUGIN_DIR"]
fn the_provider_takes_our_id_for_a_vm_with_dots_in_its_name() {
    let lab = Lab::unlogged(Config::default());
    let vm = only(lab.bare().name("web.example.com"));
    lab.apply(&vm);
    let hcl = r#"
        terraform {
          required_providers {
            vcd = { source = "vmware/vcd" }
          }
        }
        resource "vcd_vapp_vm" "web" {
          vapp_name = "demo"
          name      = "web.example.com"
        }"#;
    let plan = way_back(&Tofu::init(hcl, lab.sim.env()), &lab, &vm, &[]);
    assert_says(plan, &["1 to import, 0 to add", " 0 to destroy"]);
}
