//! The forms of an id, and what an import takes as declared.

use iac_core::Builder;
use iac_core::backend::Resource;
use iac_core::prelude::*;
use iac_core::store::MemoryStore;
use iac_sim::vcd::Config;
use serde_json::json;
use vcd_client::*;

use super::{import_blocks, take_over};
use crate::lab::{Lab, Stack, WEB, assert_says, block_on, login, only, stack};

fn importing(
    id: &str,
    resource: impl Builder<Of: Resource> + Clone + Send + Sync + 'static,
) -> Stack {
    let id = id.to_owned();
    stack(move |s| s.import(&s.resource("web", resource.clone()), &id))
}

#[test]
fn a_vm_is_found_by_its_path_or_its_id_whatever_the_names_hold() {
    let mut lab = Lab::with(Config::default().org("acme.cz").vdcs(["v1.0"]).vapps(["a.b"]));
    let urn = lab.sim.create_vm("a.b", "web.example.com", "alma-9").unwrap();
    let uuid = urn.rsplit(':').next().unwrap();
    let vm = lab.bare().vapp_name("a.b").name("web.example.com").power_on(false);
    let by_id = format!("acme.cz.v1.0.a.b.{uuid}");
    for id in ["acme.cz.v1.0.a.b.web.example.com", &by_id, &urn, &uuid.to_uppercase()] {
        lab.store = MemoryStore::new();
        assert_eq!(take_over(&lab, &importing(id, vm.clone())).summary().import, 1);
    }
    assert_says(import_blocks(&lab, &only(vm.clone())), &[&by_id]);

    lab.provider = login(&lab.sim).import_separator("::").into();
    let path = "acme.cz::v1.0::a.b::web.example.com";
    assert_says(import_blocks(&lab, &only(vm.clone())), &[path]);
    lab.store = MemoryStore::new();
    take_over(&lab, &importing(path, vm));
}

#[test]
fn an_id_that_names_nothing_or_several_or_another_vdc_is_explained() {
    let lab = Lab::with(Config::default().vdcs(["main", "other"]).vapps(["a", "a.b"]));
    let first = lab.sim.create_vm("a", "b.c", "alma-9").unwrap();
    lab.sim.create_vm("a.b", "c", "alma-9").unwrap();
    lab.sim.create_vapp("other", "far", &[]).unwrap();
    lab.sim.create_vm("far", "web", "alma-9").unwrap();
    let refusal = |id: &str| lab.refusal(&importing(id, lab.bare()));

    for id in ["acme.main.a.web", "acme.main.a", "ACME", ".", "../x?y", &lab.urn("a")] {
        assert_says(refusal(id), &["nothing to import", "`ORG.VDC.VAPP.VM`"]);
    }
    let choice = format!("acme.main.a.{}", first.rsplit(':').next().unwrap());
    assert_says(refusal("acme.main.a.b.c"), &["2 objects have the id", &choice]);
    assert_says(refusal("acme.other.far.web"), &["it is in the VDC \"other\"", "`using`"]);
    let standalone = Vm::builder().name("b.c").vapp_template_id(lab.urn("alma-9"));
    assert_says(lab.refusal(&importing(&first, standalone)), &["nothing to import"]);
}

#[test]
fn a_vm_that_is_dropped_from_state_and_imported_is_not_threatened_by_its_template() {
    let lab = Lab::new();
    let vm = lab.vm().disk(Disk::scsi(0, 0).size(GiB(80))).consolidate_disks_on_create(true);
    let vm = vm.customization(Customization::once().initscript("setup").force("today"));
    lab.apply(&only(vm.clone()));
    let engine = lab.engine(&only(vm.clone()));
    block_on(engine.remove_from_state(&[WEB])).unwrap();
    block_on(engine.import(WEB, "acme.Acme vDC.demo.web")).unwrap();
    let plan = lab.plan(&only(vm.clone()));
    assert!(plan.is_empty() && plan.warnings().is_empty(), "{plan}");

    lab.apply(&only(vm.disk(Disk::scsi(0, 1).size(GiB(1)))));
    assert_eq!((lab.web().boots, lab.web().disks.len()), (1, 2));
}

#[test]
fn only_what_is_declared_is_compared_or_stored_and_no_secret_is() {
    let lab = Lab::new();
    let id = lab.sim.create_vm("demo", "web", "alma-9").unwrap();
    lab.sim
        .edit_vm("web", |vm| {
            vm.customization.script = Some("echo marker-script".to_owned());
            for (key, value) in [("theirs", "marker-theirs"), ("ours", "marker-old")] {
                vm.metadata.insert(key.to_owned(), value.to_owned());
                vm.guest_properties.insert(key.to_owned(), value.to_owned());
            }
        })
        .unwrap();
    let secret = |key, value: &str| Entry::new(key, Value::new(value.to_owned()).secret());
    let vm = lab.bare().power_on(false).metadata_entry(secret("ours", "marker-old"));
    let plan = lab.apply(&importing(&id, vm.guest_property(secret("ours", "marker-new"))));
    assert_says(&plan, &["1 to import, 0 to add, 1 to change", "guest_properties"]);
    assert!(!plan.contains("metadata") && !(plan + &lab.state_text()).contains("marker"));
    let now = lab.web().guest_properties;
    assert_eq!((&*now["ours"], &*now["theirs"]), ("marker-new", "marker-theirs"));
}

#[test]
fn the_stand_in_for_a_template_builds_nothing() {
    let lab = Lab::new();
    let vm = lab.vm().vapp_template_id("00000000-0000-0000-0000-000000000000");
    assert_says(lab.refusal(&only(vm)), &["only stands in", "data::VappTemplate"]);
}

#[test]
fn an_imported_firewall_keeps_the_rules_and_fields_that_are_not_declared() {
    let lab = Lab::new();
    let rule =
        |name| json!({"name": name, "actionValue": "ALLOW", "enabled": true, "comments": "why"});
    lab.sim
        .edit_edge_gateway("edge", |edge| edge.firewall_rules = vec![rule("theirs"), rule("ours")])
        .unwrap();
    let firewall = Firewall::builder().edge_gateway_id(lab.urn("edge"));
    let rules = || lab.sim.edge_gateway("edge").unwrap().firewall_rules;
    take_over(
        &lab,
        &importing("acme.Acme vDC.edge", firewall.clone().rule(FirewallRule::allow("ours"))),
    );

    lab.apply(&only(firewall.rule(FirewallRule::drop("ours"))));
    assert_eq!(
        (&rules()[1]["actionValue"], &rules()[1]["comments"]),
        (&json!("DROP"), &json!("why"))
    );
    lab.try_destroy().unwrap();
    assert_eq!((rules().len(), &rules()[0]["name"]), (1, &json!("theirs")));
}
