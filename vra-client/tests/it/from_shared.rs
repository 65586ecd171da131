//! Public blueprints, which are not part of this repository. Set `IAC_SHARED_DIR` to their folder.

use std::path::PathBuf;

use iac_core::backend::FromText;
use iac_core::prelude::*;
use iac_sim::vra::Config;
use serde_json::json;
use vra_client::blueprint::{Input, Machine, Network, Template};
use vra_client::{Blueprint, BlueprintVersion, Content, Deployment};

use crate::lab::{Lab, platform};

fn shared(path: &str) -> PathBuf {
    PathBuf::from(std::env::var_os("IAC_SHARED_DIR").expect("IAC_SHARED_DIR is not set")).join(path)
}

#[tokio::test]
#[ignore = "needs IAC_SHARED_DIR"]
async fn public_blueprints_are_saved_versioned_and_deployed() {
    let mut files = 0;
    for entry in std::fs::read_dir(shared("api/vra/blueprints")).unwrap() {
        let path = entry.unwrap().path();
        let Some(name) = path.file_name().unwrap().to_str().unwrap().strip_suffix(".yaml") else {
            continue;
        };
        let (inputs, password) = match name {
            "cloud-init-vm" => (
                json!({
                    "name_": "vm", "zoneId_": "z", "computeTag_": "c:1", "flavor_": "small",
                    "networkTag_": "n:1", "publicAddress_": false, "image_": "i", "username_": "u",
                    "fwRules_": [{"name": "ssh", "direction": "inbound", "protocol": "TCP"}],
                }),
                Some("password_"),
            ),
            "ordered-disks" => (json!({"disks": [{"size": 5, "mountpoint": "/data"}]}), None),
            "property-groups" => (
                json!({"compute": {"image": "i", "flavor": "f"}, "naming": {}, "tracking": {}}),
                None,
            ),
            _ => (json!({}), None),
        };
        let (lab, file) = (Lab::start(Config::default()), path.clone());
        let stack = move |s: &Scope| {
            let project = platform(s);
            let blueprint =
                Blueprint::builder().name("web").project_id(&project).content_file(&file);
            let version = BlueprintVersion::builder().blueprint(&s.resource("web", blueprint));
            let web = Deployment::builder().name("web").project_id(project).inputs(&inputs);
            let web =
                password.into_iter().fold(web, |web, name| web.secret_input(name, "s3cret-word"));
            s.resource("web", web.blueprint(&s.resource("web", version)));
        };
        lab.apply(stack.clone()).await;
        assert_eq!(lab.blueprint("web").unwrap().content, std::fs::read_to_string(&path).unwrap());
        assert!(!lab.machine_ids().is_empty(), "{name}");
        lab.reformat_blueprint("web").unwrap();
        lab.assert_settled(stack).await;
        lab.destroy().await;
        files += 1;
    }
    assert!(files >= 6);
}

#[test]
#[ignore = "needs IAC_SHARED_DIR"]
fn the_builder_can_say_what_a_terraform_heredoc_says() {
    let text = std::fs::read_to_string(shared("field/vra-blueprints.ru.txt")).unwrap();
    let heredoc = text.split_once("<<-EOT\n").unwrap().1.split_once("  EOT").unwrap().0;
    let published = Content::from_text(&heredoc.replace("$${", "${")).unwrap();

    let images = [
        "CentOS_7",
        "CentOS_8",
        "Debian_9",
        "Ubuntu_16",
        "Ubuntu_18",
        "Windows_2012",
        "Windows_2016",
    ];
    let sizes = ["micro", "small", "medium", "large"];
    let mut template = Template::new();
    let count = template.input("vmCount", Input::integer().range(1..=5));
    let size =
        template.input("vmSize", Input::string().title("VM size").choices(sizes).default("small"));
    let image = Input::string().choices(images).default(images[0]).description("OS type");
    let image = template.input("imageName", image);
    let network = template.network("Cloud_Network_1", Network::existing());
    let machine = Machine::vsphere()
        .name("vra-tf")
        .count(&count)
        .image(&image)
        .flavor(&size)
        .property("cloudConfig", json!(null))
        .customization_spec(image.starts_with("Windows").choose("tmp-windows-vra", "tmp-linux-vra"))
        .static_network(&network);
    template.machine("Cloud_vSphere_Machine_1", machine);
    assert!(template.to_content().unwrap().means_the_same_as(&published));
}
