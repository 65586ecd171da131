//! What `${...}` evaluates to.

use iac_sim::vra::{Config, Simulator};
use serde_json::{Value, json};

fn evaluate(sim: &Simulator, property: &str) -> Result<Value, String> {
    let blueprint = json!({
        "inputs": {
            "n": {"type": "integer", "default": 3},
            "os-name": {"type": "string", "default": "Windows_2016"},
            "disks": {"type": "array", "default": [{"gb": 8}, {"gb": 16}]},
        },
        "resources": {
            "db": {"type": "Cloud.Machine", "properties": {"count": 2, "name": "db${count.index}"}},
            "none": {"type": "Cloud.Volume", "properties": {"count": 0}},
            "net": {"type": "Cloud.Network"},
            "app": {"type": "Custom.Probe", "properties": {"value": property}},
        },
    });
    let id = sim.create_blueprint("platform", "probe", &blueprint.to_string()).unwrap();
    let id = sim
        .deploy_blueprint("platform", &id, None, &id, Value::Null)
        .map_err(|it| it.to_string())?;
    let resources = sim.deployment(&id).unwrap().resources;
    Ok(resources.iter().find(|it| it.name == "app").unwrap().properties["value"].clone())
}

#[test]
fn expressions_have_their_values() {
    let sim = Simulator::start(Config::default()).unwrap();
    let cases = [
        ("${resource.db[*].address}", json!(["10.20.0.10", "10.20.0.11"])),
        ("${resource.db[1].name}/${resource['net'].name}", json!("db1/net")),
        ("${resource.none[*].id}", json!([])),
        ("${input.n}", json!(3)),
        ("n=${input.n} $5 {}", json!("n=3 $5 {}")),
        ("${1 + input.n * 2 - -1}", json!(8)),
        ("${(1 + input.n) % 3 / 2}", json!(0.5)),
        ("${input.n >= 3 && !(input.n != 3.0) || 1 / 0}", json!(true)),
        ("${input.n < 2 ? 'few' : input.n < 9 ? 'some' : 'many'}", json!("some")),
        (r#"${starts_with(input['os-name'], "Win") ? "a\"}" : null}"#, json!("a\"}")),
        ("${'é' + input.n + to_upper('-x')}", json!("é3-X")),
        ("${input.disks[length(input.disks) - 1].gb}", json!(16)),
        ("${sum(input.disks[*].gb)}", json!(24)),
        ("${map_to_object(slice([1, 2, 3], 1, 9), 'k')}", json!([{"k": 2}, {"k": 3}])),
        ("${join(reverse(split('a.b', '.')), '+')}", json!("b+a")),
        ("${merge({a: 1}, from_json('{\"b\": 2}'))}", json!({"a": 1, "b": 2})),
        ("${base64_decode(base64_encode(substring('héllo', 1, 3)))}", json!("él")),
        ("${env.projectName}${input.disks[7].gb}${HOME}", json!("platform")),
    ];
    for (property, expected) in cases {
        assert_eq!(evaluate(&sim, property), Ok(expected), "{property}");
    }
}

#[test]
fn what_has_no_value_names_its_resource() {
    let sim = Simulator::start(Config::default()).unwrap();
    let error = |property| evaluate(&sim, property).unwrap_err();
    assert_eq!(error("${1 / 0}"), "$.resources.app: Cannot compute 1 / 0");
    assert_eq!(error("${input.n ? 1 : 2}"), "$.resources.app: 3 is not a boolean");
    assert!(error("${digest('a')}").contains("Function 'digest' is not simulated"));
    assert_eq!(sim.deployments(), []);
}

#[test]
fn a_count_is_a_whole_number_within_the_limit() {
    let sim = Simulator::start(Config::default()).unwrap();
    for (count, message) in
        [("-1", "is '-1'"), ("$${1}", "is '$1'"), ("2001", "more than 2000 resources")]
    {
        let content =
            format!("resources: {{vm: {{type: Cloud.Machine, properties: {{count: '{count}'}}}}}}");
        let id = sim.create_blueprint("platform", "many", &content).unwrap();
        let error = sim.deploy_blueprint("platform", &id, None, "many", Value::Null).unwrap_err();
        assert!(error.to_string().contains(message), "{error}");
    }
}

#[test]
fn properties_that_grow_from_resource_to_resource_are_refused() {
    let sim = Simulator::start(Config::default()).unwrap();
    for (step, message) in [("X + X", "cannot exceed 16 MiB"), ("[[X]]", "more than 64 deep")] {
        let mut resources = json!({"r0": {"type": "Custom.Step", "properties": {"a": "text"}}});
        for number in 1..80 {
            let a = format!("${{{}}}", step.replace('X', &format!("resource.r{}.a", number - 1)));
            resources[format!("r{number}")] =
                json!({"type": "Custom.Step", "properties": {"a": a}});
        }
        let content = json!({"resources": resources}).to_string();
        let id = sim.create_blueprint("platform", "chain", &content).unwrap();
        let error = sim.deploy_blueprint("platform", &id, None, "chain", Value::Null).unwrap_err();
        assert!(error.to_string().contains(message), "{error}");
    }
}
