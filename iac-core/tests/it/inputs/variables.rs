use std::collections::BTreeMap;
use std::net::Ipv4Addr;
use std::sync::{Arc, Mutex};

use iac_core::inputs::Variables;
use iac_core::{Error, MiB, Secret};
use indexmap::IndexMap;
use ipnet::Ipv4Net;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Folder, brief, load, refusal};

#[derive(Debug, Deserialize)]
struct One<T> {
    x: T,
}

#[derive(Debug, Deserialize, PartialEq)]
struct Server {
    address: Ipv4Net,
    node: String,
    #[serde(default = "two")]
    cores: u8,
    memory: Option<MiB>,
}

#[derive(Debug, Deserialize)]
struct Lab {
    gateway: Ipv4Addr,
    servers: IndexMap<String, Server>,
}

fn two() -> u8 {
    2
}

fn assigned<T: serde::de::DeserializeOwned>(text: &str) -> iac_core::Result<T> {
    Ok(Variables::new().assignment(format!("x={text}")).load::<One<T>>()?.value.x)
}

fn written<T: serde::de::DeserializeOwned>(text: &str) -> iac_core::Result<T> {
    Ok(load::<One<T>>("x.tfvars", &format!("x = {text}"))?.value.x)
}

#[test]
fn later_sources_override_earlier_ones() {
    let folder = Folder::with(&[
        ("terraform.tfvars", "b = 2\nc = 2"),
        ("terraform.tfvars.json", r#"{"//": "a comment", "c": 3, "d": 3}"#),
        ("B.auto.tfvars.json", r#"{"d": 4, "e": 4}"#),
        ("a.auto.tfvars", "e = 5\nf = 5"),
        ("other.tfvars", "a = 0"),
        ("extra.yaml", "g: 7\nh: 7"),
        ("extra.toml", "h = 8\ni = 8"),
    ]);
    let environment = [("TF_VAR_a", "1"), ("TF_VAR_b", "1"), ("tf_var_z", "1"), ("HOME", "/")];
    let loaded = Variables::new()
        .environment(environment)
        .directory(folder.path())
        .assignment("f=6")
        .assignment("g=6")
        .file(folder.file("extra.yaml"))
        .file(folder.file("extra.toml"))
        .assignment("i=9")
        .load::<BTreeMap<String, u8>>();
    assert_eq!(Vec::from_iter(loaded.unwrap().value.into_values()), [1, 2, 3, 4, 5, 6, 7, 8, 9]);
}

#[test]
fn values_convert_as_in_terraform() {
    assert_eq!(written::<u32>(r#""240""#), Ok(240));
    assert_eq!(written::<u32>(r#""1e3""#), Ok(1000));
    assert_eq!(written::<Vec<String>>("[22, 1.50, true]").unwrap(), ["22", "1.5", "true"]);
    assert_eq!(
        written::<Vec<bool>>(r#"["true", "1", "0", "True", "False"]"#).unwrap(),
        [true, true, false, true, false]
    );
    assert_eq!(written("123456789012345678901234567890"), Ok(123456789012345678901234567890u128));
    for text in [r#"" 5""#, r#""0x10""#, r#""1+1""#, "true", "1.5", "-1"] {
        assert!(written::<u32>(text).is_err(), "{text}");
    }
    for text in [r#""yes""#, "1"] {
        assert!(written::<bool>(text).is_err(), "{text}");
    }
    assert!(written::<String>("[1]").is_err());
    assert!(written::<Vec<String>>(r#""a""#).is_err());
}

#[test]
fn an_assignment_is_literal_for_a_scalar_and_hcl_for_a_collection() {
    for text in [r#""q""#, "null", "a=b", "[1]", "1.50", "", "${x}"] {
        assert_eq!(assigned::<Option<String>>(text), Ok(Some(text.to_owned())));
    }
    assert_eq!(assigned("True"), Ok(true));
    assert_eq!(assigned("4G"), Ok(MiB(4096)));
    assert_eq!(assigned(r#"{a = 1, "b": "2"}"#), Ok(BTreeMap::from([('a', 1), ('b', 2)])));
    assert_eq!(assigned::<Option<Vec<u8>>>("null"), Ok(None));
    assert_eq!(assigned::<Value>("[1, {a = true}]"), Ok(json!([1, {"a": true}])));
    assert_eq!(assigned::<Value>("hello"), Ok(json!("hello")));
    for text in ["a,b", "['a']", "1"] {
        assert_eq!(
            refusal(assigned::<Vec<String>>(text)),
            ["-var x x: expected a list, found a string"]
        );
    }
    assert_eq!(
        refusal(assigned::<Server>("{ cores = 1 }")),
        [
            r#"-var x x.address: the required field "address" has no value"#,
            r#"-var x x.node: the required field "node" has no value"#
        ]
    );
}

#[test]
fn null_overrides_a_variables_default_but_takes_a_fields() {
    #[derive(Debug, Deserialize)]
    #[serde(default)]
    struct Defaults {
        optional: Option<u8>,
        plain: u8,
    }
    impl Default for Defaults {
        fn default() -> Self {
            Self { optional: Some(1), plain: 2 }
        }
    }
    let top = load::<Defaults>("x.tfvars", "optional = null\nplain = null").unwrap().value;
    assert_eq!((top.optional, top.plain), (None, 2));
    let nested = written::<Defaults>("{ optional = null, plain = null }").unwrap();
    assert_eq!((nested.optional, nested.plain), (Some(1), 2));

    assert_eq!(written::<One<Value>>("{ x = null }").unwrap().x, Value::Null);
    assert_eq!(refusal(written::<u8>("null")), ["x.tfvars:1 x: expected a value, found null"]);
    assert_eq!(
        refusal(written::<One<u8>>("{ x = null }")),
        ["x.tfvars:1 x.x: expected a whole number, found null"]
    );
}

#[test]
fn every_error_is_reported_with_its_line_and_field() {
    let text = r#"gateway = "10.0.0"
        servers = {
          a = { address = "10.0.0.1/24", node = ["pve1"], cores = 300 }
          b = { cores = "two" }
          c = { address = "10.0.0.3/24", node = "pve1", memroy = "4G" }
          d = { address = "10.0.0.4/24", node = "pve1", memory = "4 gigs" }
        }"#;
    assert_eq!(
        refusal(load::<Lab>("lab.tfvars", text)),
        [
            r#"lab.tfvars:1 gateway: invalid IPv4 address syntax: "10.0.0""#,
            r#"lab.tfvars:3 servers["a"].node: expected a string, found a list"#,
            r#"lab.tfvars:3 servers["a"].cores: expected a whole number from 0 to 255, found 300"#,
            r#"lab.tfvars:4 servers["b"].cores: expected a whole number, found "two""#,
            r#"lab.tfvars:4 servers["b"].address: the required field "address" has no value"#,
            r#"lab.tfvars:4 servers["b"].node: the required field "node" has no value"#,
            r#"lab.tfvars:5 servers["c"].memroy: the key "memroy" is not known"#,
            r#"lab.tfvars:6 servers["d"].memory: expected a size such as 4G or 4 GiB, or a number of MiB, found "4 gigs""#,
        ]
    );
}

#[test]
fn faults_in_several_sources_come_together() {
    let folder =
        Folder::with(&[("terraform.tfvars", "\nservers = {"), ("a.auto.tfvars", "gateway = 1")]);
    let variables =
        Variables::new().directory(folder.path()).assignment("oops").file("absent.tfvars");
    let errors = refusal(variables.load::<Lab>());
    assert_eq!(errors[0], "terraform.tfvars:2: this object is never closed");
    assert_eq!(errors[1], ": -var takes name=value, with no space before the =");
    assert!(errors[2].starts_with("absent.tfvars: cannot read the file"));
    assert_eq!(errors[3..], ["a.auto.tfvars:1 gateway: invalid IPv4 address syntax: 1"]);
}

#[test]
fn an_undeclared_variable_is_treated_by_its_source() {
    let warnings = load::<()>("x.tfvars", "extra = 1").unwrap().warnings;
    assert_eq!(
        brief(&warnings),
        [r#"x.tfvars:1: the variable "extra" is not declared, and is ignored"#]
    );
    assert_eq!(
        refusal(Variables::new().assignment("extra=1").load::<()>()),
        [r#"-var extra: the variable "extra" is not declared"#]
    );

    #[derive(Debug, Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Strict {
        region: Option<String>,
    }
    let environment = ["TF_VAR_other", "TF_VAR_REGION"].map(|name| (name, "eu"));
    let loaded = Variables::new().environment(environment).load::<Strict>().unwrap();
    assert_eq!(loaded.value.region, None);
    assert_eq!(loaded.warnings.len(), 1);
    assert!(loaded.warnings[0].to_string().contains(r#"Did you mean "region"?"#));
    assert_eq!(refusal(load::<Strict>("x.tfvars", "a = 1\nb = 2")).len(), 2);
}

#[test]
fn a_misspelt_variable_is_shown_beside_the_missing_one() {
    let error =
        load::<Lab>("x.tfvars", "gatway = \"10.0.0.1\"\nservers = {}").unwrap_err().to_string();
    assert!(error.starts_with(r#"the required variable "gateway" has no value"#), "{error}");
    assert!(error.contains(r#"Did you mean "gateway"?"#), "{error}");
}

#[test]
fn a_key_unlike_any_field_is_one_warning_for_all_entries() {
    let server = r#"{ address = "10.0.0.1/24", node = "pve1", owner = "ops" }"#;
    let text = format!("gateway = \"10.0.0.1\"\nservers = {{\nb = {server}\na = {server}\n}}");
    let loaded = load::<Lab>("x.tfvars", &text).unwrap();
    assert_eq!(loaded.value.gateway, Ipv4Addr::new(10, 0, 0, 1));
    assert_eq!(Vec::from_iter(loaded.value.servers.keys()), ["b", "a"]);
    assert_eq!(
        brief(&loaded.warnings),
        [r#"x.tfvars:3 servers["b"].owner: the key "owner" is not known, and is ignored"#]
    );
    assert!(loaded.warnings[0].to_string().contains("It is used 2 times."));
}

#[test]
fn repeats_name_both_places() {
    let loaded = load::<Value>("x.tfvars", "tags = {\n  env = 1\n  env = 2\n}").unwrap();
    assert_eq!(loaded.value, json!({"tags": {"env": 2}}));
    let repeats = [
        loaded.warnings[0].to_string(),
        load::<Value>("x.tfvars", "\nenv = 1\nenv = 2").unwrap_err().to_string(),
        load::<Value>("x.json", "{\"a\": {\n\"env\": 1,\n\"env\": 2}}").unwrap_err().to_string(),
        load::<Value>("x.yaml", "a:\n  env: 1\n  env: 2").unwrap_err().to_string(),
    ];
    for repeat in repeats {
        assert!(repeat.contains(r#""env" is set twice"#), "{repeat}");
        assert!(repeat.contains(":3\n  It is first set at") && repeat.ends_with(":2."), "{repeat}");
    }
    for text in ["[a]\nenv = 1\nenv = 2", "env.z = 1\n[a.env]\n[a.env]"] {
        assert_eq!(
            refusal(load::<Value>("x.toml", text)),
            [r#"x.toml:3: the key "env" is set twice, first on line 2"#]
        );
    }
}

#[derive(Debug, Deserialize)]
struct Asked {
    gateway: Ipv4Addr,
    password: Secret,
    given: u8,
    logins: Vec<One<Option<Secret>>>,
    ports: Vec<u16>,
    #[serde(default)]
    optional: u8,
}

#[test]
fn each_missing_variable_is_asked_for_once() {
    let asked = Arc::new(Mutex::new(Vec::new()));
    let (log, mut answers) = (asked.clone(), ["10.0.0.1\n", " p w\r\n", "[]", "[80]"].into_iter());
    let variables = Variables::new().assignment("given=1").prompt(move |question| {
        log.lock().unwrap().push(format!("{} {}", question.name(), question.is_secret()));
        Ok(answers.next().unwrap().to_owned())
    });
    let vars = variables.load::<Asked>().unwrap().value;
    assert_eq!(
        *asked.lock().unwrap(),
        ["gateway false", "password true", "logins true", "ports false"]
    );
    assert_eq!((vars.gateway, vars.password), (Ipv4Addr::new(10, 0, 0, 1), " p w".into()));
    assert_eq!((vars.given, vars.logins.len(), vars.ports, vars.optional), (1, 0, vec![80], 0));
}

#[test]
fn nothing_is_asked_when_the_run_would_fail_anyway() {
    let variables = Variables::new().assignment("given=x").prompt(|_| Err(Error::new("asked")));
    assert_eq!(
        refusal(variables.load::<Asked>()),
        [
            r#"-var given given: expected a whole number, found "x""#,
            r#": the required variable "gateway" has no value"#,
            r#": the required variable "password" has no value"#,
            r#": the required variable "logins" has no value"#,
            r#": the required variable "ports" has no value"#,
        ]
    );
}

#[test]
fn a_wrong_answer_is_an_error() {
    assert_eq!(
        refusal(Variables::new().prompt(|_| Ok("many".into())).load::<One<u8>>()),
        [r#"the answer for x x: expected a whole number, found "many""#]
    );
}

#[test]
fn ansibles_booleans_are_understood_at_any_depth() {
    let loaded = Variables::new().assignment("x={ a = [True, False] }");
    assert_eq!(
        loaded.load::<One<BTreeMap<String, Vec<bool>>>>().unwrap().value.x["a"],
        [true, false]
    );
    assert_eq!(
        Variables::new().assignment("x=True").load::<One<String>>().unwrap().value.x,
        "True"
    );
}

#[test]
fn a_number_too_large_for_its_float_is_refused() {
    assert_eq!(load::<One<f32>>("x.tfvars", "x = 0.5").unwrap().value.x, 0.5);
    assert!(refusal(load::<One<f32>>("x.tfvars", "x = 1e300"))[0].contains("a smaller number"));
}
