//! Public blueprints, which are not ours to keep in this repository.

use std::path::PathBuf;
use std::{env, fs};

use iac_sim::vra::Quirk;
use serde_json::json;

use super::client::{BLUEPRINTS, both_ways};

#[test]
#[ignore = "needs the public blueprints in IAC_SHARED_DIR"]
fn public_blueprints_are_valid_and_deploy() {
    let folder = PathBuf::from(env::var_os("IAC_SHARED_DIR").unwrap()).join("api/vra/blueprints");
    let mut cloud_init = json!({"publicAddress_": false, "diskSize_": 10, "packages_": ["vim"]});
    for name in
        ["name", "zoneId", "computeTag", "flavor", "networkTag", "image", "username", "password"]
    {
        cloud_init[format!("{name}_")] = "x".into();
    }
    let cases = [
        ("cloud-init-vm", cloud_init, "disk[0] net vm"),
        ("load-balanced", json!({"count": 2}), "lb net vm[0] vm[1]"),
        (
            "ordered-disks",
            json!({"instanceCount": 1, "disks": [{"size": 5}, {"size": 9}]}),
            "Cloud_Machines[0] Cloud_vSphere_Disks[0] Cloud_vSphere_Disks[1]",
        ),
        ("property-groups", json!({"compute": {"site": "bow"}}), "vCompute vNetwork"),
        ("small-vm", json!({}), "Cloud_Machine_1 Cloud_Network_1"),
        ("three-tier", json!({"webNodeCount": 2}), "app[0] db network web[0] web[1]"),
    ];
    both_ways(Quirk::ReformatsContent, |vra, _| {
        for (name, inputs, expected) in &cases {
            let content = fs::read_to_string(folder.join(format!("{name}.yaml"))).unwrap();
            let draft = json!({"name": name, "projectId": vra.platform(), "content": content});
            assert_eq!(
                vra.post(BLUEPRINTS, draft).expect(201)["validationMessages"],
                json!([]),
                "{name}"
            );
            let id = vra.blueprint(name).unwrap().id;
            vra.get(&format!("{BLUEPRINTS}/{id}/inputs-schema"));
            let request = json!({"deploymentName": name, "blueprintId": id, "blueprintVersion": null, "inputs": inputs});
            vra.request(request).expect(202);
            let path = format!(
                "/deployment/api/deployments/{}/resources?$orderby=name",
                vra.deployment(name).unwrap().id
            );
            assert_eq!(vra.listed(&path, "name"), Vec::from_iter(expected.split(' ')));
        }
    });
}
