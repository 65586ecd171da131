//! Blueprints that are built in Rust.

use iac_core::backend::FromText;
use iac_core::prelude::*;
use iac_sim::vra::Config;
use serde_json::json;
use vra_client::blueprint::{Component, Expr, Input, Machine, Network, Template};
use vra_client::{Content, Deployment};

use crate::lab::{Lab, platform};

#[test]
fn it_writes_what_one_would_write_by_hand() {
    let mut template = Template::new();
    let large = template.input("large", Input::boolean().title("Large?").default(false));
    let zone = template.input("the zone", Input::string().choices(["no", "1.10"]));
    template
        .input("disks", Input::array(Input::object().field("gb", Input::integer().range(1..100))));
    let lan =
        template.network("lan", Network::existing().constraint(Expr::from("zone:").concat(&zone)));
    let disk =
        template.component("disk", Component::new("Cloud.Volume").property("capacityGb", 10));
    let machine = Machine::any_cloud()
        .flavor(large.choose("large", zone.equals("no").choose("small", "say \"hi\"")))
        .cloud_config(Expr::with_bindings("#cloud-config\nhostname: ${self.resourceName}\n"))
        .property("disk", disk.attribute("id"))
        .property("tags", json!([{"key": "team", "value": "a: b"}]))
        .static_network(&lan);
    template.machine("vm", machine);

    let by_hand = r#"formatVersion: 1
inputs:
  large:
    type: boolean
    title: 'Large?'
    default: false
  'the zone':
    type: string
    enum:
      - 'no'
      - '1.10'
  disks:
    type: array
    items:
      type: object
      properties:
        gb:
          type: integer
          minimum: 1
          maximum: 99
resources:
  lan:
    type: Cloud.Network
    properties:
      networkType: existing
      constraints:
        - tag: '${"zone:" + input["the zone"]}'
  disk:
    type: Cloud.Volume
    properties:
      capacityGb: 10
  vm:
    type: Cloud.Machine
    properties:
      flavor: '${input.large ? "large" : ((input["the zone"] == "no") ? "small" : "say \"hi\"")}'
      cloudConfig: |
        #cloud-config
        hostname: ${self.resourceName}
      disk: '${resource.disk.id}'
      tags:
        - key: team
          value: 'a: b'
      networks:
        - network: '${resource.lan.id}'
          assignment: static
"#;
    assert_eq!(template.to_content().unwrap(), Content::from_text(by_hand).unwrap());
}

#[test]
fn text_is_never_taken_for_an_expression() {
    let mut template = Template::new();
    let name = template.input("name", Input::string());
    template
        .machine("vm", Machine::vsphere().cloud_config("echo ${HOME}").name(name.concat("${x}")));
    template.input("name", Input::string());
    let error = template.to_content().unwrap_err();
    assert_holds!(
        error,
        "vm.cloudConfig: its text holds `${`",
        "vm.name: ",
        "\"name\" is declared twice"
    );
}

#[tokio::test]
async fn the_server_works_its_expressions_out() {
    let lab = Lab::start(Config::default());
    let mut template = Template::new();
    let count = template.input("count", Input::integer().range(1..=5));
    let image = template.input("image", Input::string());
    let lan = template.network("lan", Network::existing());
    let spec = image.starts_with("Windows").choose("windows", "linux");
    let machine =
        Machine::vsphere().count(&count).image(&image).flavor("small").customization_spec(spec);
    template.machine("vm", machine.property("note", "yes: #1\n\tit's").static_network(&lan));

    lab.apply(move |s: &Scope| {
        let web =
            Deployment::builder().name("web").project_id(platform(s)).blueprint_content(&template);
        s.resource("web", web.input("count", 2).input("image", "Windows_2016"));
    })
    .await;
    let machines = lab.deployment("web").unwrap().machines();
    assert_eq!(machines[1].text("customizationSpec"), Some("windows"));
    assert_eq!(machines[1].text("note"), Some("yes: #1\n\tit's"));
}
