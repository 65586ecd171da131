//! What `discover` lists, and the code that it writes.

use std::sync::OnceLock;

use iac_core::discover::{Discovery, Filter};
use iac_core::store::MemoryStore;
use iac_sim::vcd::{Config, Nic};
use serde_json::json;

use super::{fixtures, take_over};
use crate::lab::{Lab, block_on, nothing, stack};
use crate::site::site;

static IDS: OnceLock<Vec<String>> = OnceLock::new();

mod generated {
    fn id(index: usize) -> &'static str {
        &super::IDS.get().unwrap()[index]
    }

    include!("discovered.rs.txt");
}

fn discover(lab: &Lab, filter: &Filter) -> Discovery {
    let found = block_on(lab.engine(&nothing()).discover(filter)).unwrap();
    assert!(found.warnings().is_empty(), "{:?}", found.warnings());
    found
}

/// Objects of every type, with names and settings that a stack could not have given them.
fn grown_tenant() -> Lab {
    let mut lab = Lab::with(Config::default().vdcs(["Acme vDC", "Other"]));
    lab.apply(&site(1));
    lab.store = MemoryStore::new();

    let sim = &lab.sim;
    sim.create_vapp("Other", "not ours", &[]).unwrap();
    sim.create_vapp("Acme vDC", "Účtárna \"2.0\" {x} ", &[]).unwrap();
    sim.create_vm("demo", "1st.example.com", "alma-9").unwrap();
    sim.create_vm("demo", r"fn \ <&>", "alma-9").unwrap();
    sim.edit_vm("1st.example.com", |vm| {
        vm.customization.script = Some("echo hunter2".to_owned());
        vm.guest_properties.insert("password".to_owned(), "hunter2".to_owned());
        vm.nics = vec![Nic::pool(0, "app-net"), Nic::pool(2, "app-net")];
    })
    .unwrap();
    sim.edit_edge_gateway("edge", |edge| {
        for action in ["DROP", "ALLOW"] {
            edge.firewall_rules.push(json!({"name": "twice ", "actionValue": action, "enabled": true}));
        }
        edge.nat_rules.push(json!({"name": "from any", "type": "SNAT", "enabled": true, "externalAddresses": "203.0.113.10", "internalAddresses": ""}));
        edge.nat_rules.push(json!({"name": "system", "type": "SNAT", "enabled": true, "systemRule": true, "externalAddresses": "203.0.113.10", "internalAddresses": "172.30.0.0/16"}));
    })
    .unwrap();
    lab
}

#[test]
fn the_code_compiles_and_its_first_plan_only_imports() {
    let lab = grown_tenant();
    let found = discover(&lab, &Filter::new());
    let (code, ids) = fixtures::without_ids(&found.rust());
    fixtures::record("discovered.rs.txt", &code);
    assert_eq!(code, include_str!("discovered.rs.txt"), "renew it with IAC_RECORD_FIXTURES=1");
    assert!(["hunter2", "not ours", "system"].iter().all(|text| !code.contains(text)));
    IDS.set(ids).unwrap();

    let plan = take_over(&lab, &stack(generated::import_vcd));
    assert_eq!((plan.summary().import, found.objects().len()), (18, 18));
    assert!(!lab.state_text().contains("hunter2"));
    let again = block_on(lab.engine(&stack(generated::import_vcd)).discover(&Filter::new()));
    assert!(again.unwrap().objects().is_empty());
}

#[test]
fn metadata_serves_as_tags_for_filters_and_for_the_inventory() {
    let mut lab = Lab::new();
    lab.apply(&site(1));
    let inventory = block_on(lab.engine(&site(1)).inventory()).unwrap();
    let host = inventory.host("a");
    let address = lab.sim.vm("a").unwrap().nics[0].ip.unwrap().to_string();
    assert_eq!((&host["ansible_host"], &host["vcd_vapp"]), (&json!(address), &json!("shop")));
    assert_eq!(inventory.host("solo")["ansible_host"], "10.1.0.9");
    let list = inventory.list();
    let mut groups = list.as_object().unwrap().iter();
    let (_, group) = groups.find(|(name, _)| name.ends_with("label_version_1")).unwrap();
    assert_eq!(group["hosts"], json!(["a", "b"]));

    lab.store = MemoryStore::new();
    let found = discover(&lab, &Filter::new().tagged("label=version 1"));
    assert_eq!(Vec::from_iter(found.objects().iter().map(|it| it.name())), ["a", "b"]);
}
