//! Every resource, under each behaviour that a real server may have.

use std::time::Duration;

use iac_sim::vcd::{Config, Quirk};

use crate::lab::Lab;
use crate::site::{CENSUS, site};

fn live_through(lab: Lab) {
    lab.apply(&site(1));
    assert_eq!(lab.census(), CENSUS);
    let ids = |lab: &Lab| lab.sim.vms().into_iter().map(|vm| vm.id).collect::<Vec<_>>();
    let before = ids(&lab);

    lab.apply(&site(2));
    assert_eq!((lab.census(), ids(&lab)), (CENSUS, before));
    let vm = lab.sim.vm("a").unwrap();
    assert_eq!((vm.memory_mb, vm.disks[1].size_mb, vm.script_runs()), (2048, 2048, 1));
    assert!(vm.powered_on && !vm.customization.enabled);
    assert_eq!(lab.sim.vapp("shop").unwrap().description, "version 2");

    lab.sim.delete("b").unwrap();
    lab.sim.power_off("a").unwrap();
    lab.sim.edit_edge_gateway("edge", |edge| edge.nat_rules.clear()).unwrap();
    lab.repair(&site(2));
    assert_eq!(lab.census(), CENSUS);
    lab.destroy_all();
}

/// Tasks that take a moment, so that they can meet.
fn timed() -> Config {
    Config::default().task_time(Duration::from_millis(5))
}

fn with(quirks: &[Quirk]) -> Lab {
    let config = quirks.iter().fold(timed(), |config, quirk| config.quirk(*quirk));
    // That path is made up, so the check against the API would not know it.
    let is_made_up = quirks.contains(&Quirk::OtherStandalonePaths);
    if is_made_up { Lab::unlogged(config) } else { Lab::with(config) }
}

#[test]
fn by_default() {
    live_through(with(&[]));
}

#[test]
fn with_each_quirk() {
    for quirk in Quirk::ALL {
        println!("{quirk:?}");
        live_through(with(&[*quirk]));
    }
}

#[test]
fn with_all_quirks() {
    live_through(with(Quirk::ALL));
}

#[test]
fn on_the_oldest_release_with_tight_limits() {
    live_through(Lab::with(
        timed().api_version("37.0").largest_page(1).largest_batch(1).operation_limit(1),
    ));
}
