//! The less common things that serde's attributes ask of a deserializer.

use std::collections::{BTreeMap, BTreeSet};

use serde::Deserialize;
use serde_json::{Value, json};

use super::{brief, load, refusal};

#[derive(Debug, Deserialize, PartialEq)]
struct Common {
    label: String,
    cores: u32,
    #[serde(default)]
    backup: bool,
}

#[derive(Debug, Deserialize, PartialEq)]
struct Machine {
    ip: String,
    #[serde(flatten)]
    common: Common,
}

#[derive(Debug, Deserialize, PartialEq)]
#[serde(tag = "type", rename_all = "lowercase")]
enum Disk {
    Local { size: u32 },
    Nfs { server: String },
}

#[derive(Debug, Deserialize, PartialEq)]
#[serde(rename_all = "lowercase")]
enum Boot {
    Bios,
    Efi { secure: bool },
    Iso(String),
}

type Named<T> = BTreeMap<String, T>;

#[test]
fn flattened_fields_are_converted() {
    let text = r#"a = { ip = "x", label = "2", cores = "2", backup = "True" }
                  b = { ip = "y", label = 22, cores = 4 }"#;
    let loaded = load::<Named<Machine>>("x.tfvars", text).unwrap();
    assert_eq!(loaded.value["a"].common, Common { label: "2".into(), cores: 2, backup: true });
    assert_eq!(loaded.value["b"].common, Common { label: "22".into(), cores: 4, backup: false });
    assert_eq!(loaded.warnings, []);

    let loaded = load::<Machine>("x.yaml", "ip: x\nlabel: 1.10\ncores: 2\nbackup: yes").unwrap();
    assert_eq!(loaded.value.common, Common { label: "1.10".into(), cores: 2, backup: true });
}

#[test]
fn a_key_dropped_by_flatten_or_a_tagged_enum_is_reported() {
    let text = "a:\n  ip: x\n  label: a\n  cores: 1\n  bakcup: {daily: true}";
    assert_eq!(
        brief(&load::<Named<Machine>>("x.yaml", text).unwrap().warnings),
        [r#"x.yaml:5 a.bakcup: the key "bakcup" is not known, and is ignored"#]
    );
    let loaded =
        load::<Named<Disk>>("x.tfvars", r#"a = { type = "local", size = "8", thin = true }"#)
            .unwrap();
    assert_eq!(loaded.value["a"], Disk::Local { size: 8 });
    assert_eq!(
        brief(&loaded.warnings),
        [r#"x.tfvars:1 a.thin: the key "thin" is not known, and is ignored"#]
    );
}

#[test]
fn a_flattened_map_takes_the_other_keys() {
    #[derive(Deserialize)]
    struct Open {
        #[serde(flatten)]
        rest: Named<Value>,
    }
    let loaded = load::<Open>("x.tfvars", "a = { b = 1 }").unwrap();
    assert_eq!((&loaded.value.rest["a"], loaded.warnings), (&json!({"b": 1}), vec![]));
}

#[test]
fn an_error_behind_flatten_names_its_line() {
    assert_eq!(
        refusal(load::<Named<Machine>>(
            "x.yaml",
            "a:\n  ip: x\n  label: a\n  cores: many\nb:\n  ip: y\n  cores: 1"
        )),
        [
            "x.yaml:4 a.cores: expected u32, found a value that is not shown",
            r#"x.yaml:5 b.label: the required field "label" has no value"#
        ]
    );
}

#[test]
fn an_enum_is_a_name_or_a_map_of_one() {
    let text = "a: bios\nb: {efi: {secure: yes}}\nc: {iso: 9}";
    let boots = Vec::from_iter(load::<Named<Boot>>("x.yaml", text).unwrap().value.into_values());
    assert_eq!(boots, [Boot::Bios, Boot::Efi { secure: true }, Boot::Iso("9".into())]);

    let error =
        load::<Named<Boot>>("x.yaml", "a: bois\nb: {efi: {secure: 7}}\nc: iso").unwrap_err();
    assert!(error.to_string().contains(r#"Did you mean "bios"?"#));
    assert_eq!(
        brief(error.diagnostics()),
        [
            r#"x.yaml:1 a: expected one of the choices, found "bois""#,
            r#"x.yaml:2 b.efi.secure: expected true or false, found "7""#,
            r#"x.yaml:3 c: expected a map from this choice to its settings, found "iso""#,
        ]
    );
}

#[test]
fn sets_tuples_aliases_and_number_keys_load() {
    #[derive(Debug, Deserialize)]
    struct Shapes {
        #[serde(alias = "labels")]
        tags: BTreeSet<String>,
        pair: (u8, String),
        vlans: BTreeMap<u16, String>,
    }
    let loaded =
        load::<Shapes>("x.yaml", "labels: [b, a, b]\npair: ['1', 2]\nvlans: {10: lan}").unwrap();
    assert_eq!(loaded.warnings, []);
    assert_eq!(Vec::from_iter(loaded.value.tags), ["a", "b"]);
    assert_eq!((loaded.value.pair, &*loaded.value.vlans[&10]), ((1, "2".into()), "lan"));
    assert_eq!(
        refusal(load::<Shapes>("x.yaml", "tags: []\npair: [1, 2, 3]\nvlans: {ten: lan}")),
        [
            "x.yaml:2 pair: expected a list of only 2 items",
            r#"x.yaml:3 vlans["ten"]: expected a whole number, found "ten""#
        ]
    );
}

#[test]
fn a_key_dropped_by_flatten_is_matched_with_one_that_is_taken() {
    #[derive(Debug, Deserialize)]
    struct Port {
        #[serde(flatten)]
        tagging: Tagging,
    }
    #[derive(Debug, Deserialize)]
    struct Tagging {
        vlan: Option<u16>,
    }
    let loaded = load::<BTreeMap<String, Port>>("x.yaml", "a: {vlna: 1}\nb: {vlan: 2}").unwrap();
    assert_eq!(loaded.value["b"].tagging.vlan, Some(2));
    assert_eq!(loaded.warnings[0].detail(), Some(r#"Did you mean "vlan"?"#));
}
