//! Inventories in one file or in a folder.

use std::collections::BTreeMap;

use iac_core::inputs::{Inventory, read};
use iac_core::{GiB, MiB, Scope};
use indexmap::IndexMap;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::{Folder, brief, refusal};

#[derive(Debug, Deserialize, PartialEq)]
struct Machine {
    version: String,
    memory: MiB,
    #[serde(default)]
    backup: bool,
}

type Machines = IndexMap<String, Machine>;

fn from<T: DeserializeOwned>(name: &str, contents: impl AsRef<[u8]>) -> iac_core::Result<T> {
    read(Folder::with(&[]).write(name, contents))
}

fn utf16(text: &str, bytes: fn(u16) -> [u8; 2]) -> Vec<u8> {
    text.encode_utf16().flat_map(bytes).collect()
}

const SAME_MACHINES: [(&str, &str); 4] = [
    (
        "m.yaml",
        "žlutý:\n  version: 1.10\n  memory: 4G\n  backup: yes\na:\n  version: 2\n  memory: 512\n",
    ),
    (
        "m.JSON",
        "{\"žlutý\": {\"version\": 1.10, \"memory\": \"4 GiB\", \"backup\": true},\n\
         \"a\": {\"version\": 2, \"memory\": 512}}",
    ),
    (
        "m.toml",
        "[\"žlutý\"]\nversion = 1.10\nmemory = 4_096\nbackup = true\n[a]\nversion = 2\nmemory = 512\n",
    ),
    (
        "m.tfvars",
        "žlutý = { version = \"1.10\", memory = 4 * 1024, backup = true }\n\
         a = { version = 2, memory = \"512\" }\n",
    ),
];

#[test]
fn every_format_gives_the_same_machines_however_it_was_saved() {
    let expected = [
        ("žlutý".to_owned(), Machine { version: "1.10".into(), memory: MiB(4096), backup: true }),
        ("a".to_owned(), Machine { version: "2".into(), memory: MiB(512), backup: false }),
    ];
    for (name, text) in SAME_MACHINES {
        let windows = format!("\u{feff}{}", text.replace('\n', "\r\n"));
        for bytes in [
            text.into(),
            text.replace('ý', "y\u{301}").into_bytes(),
            windows.clone().into_bytes(),
            format!("\u{feff}{windows}\u{1a}").into_bytes(),
            utf16(&windows, u16::to_le_bytes),
            utf16(&windows, u16::to_be_bytes),
            utf16(text, u16::to_le_bytes),
        ] {
            assert_eq!(Vec::from_iter(from::<Machines>(name, bytes).unwrap()), expected, "{name}");
        }
    }
}

#[test]
fn a_code_page_is_guessed_aloud_or_named() {
    let folder = Folder::with(&[]);
    let path = folder.write(
        "m.yaml",
        b"a: 1\nnote: \xd1\xe5\xf0\xe2\xe5\xf0 \xe1\xe0\xe7\xfb \xe4\xe0\xed\xed\xfb\xf5\n",
    );
    let guessed = Inventory::file(&path).load::<Value>().unwrap();
    let warning = ["m.yaml:2: the file is not UTF-8; it looks like windows-1251"];
    assert_eq!(guessed.value["note"], "Сервер базы данных");
    assert_eq!(brief(&guessed.warnings), warning);
    assert_eq!(refusal(read::<Value>(&path)), warning);

    let named = Inventory::file(&path).code_page("cp1251").load::<Value>().unwrap();
    assert_eq!((named.value, named.warnings), (guessed.value, vec![]));
    assert!(Inventory::file(&path).code_page("klingon").load::<Value>().is_err());
    assert_eq!(
        refusal(from::<Value>("m.yaml", b"a: \xc3\xa9\nb: \xe9\n")),
        ["m.yaml:2: this line is not UTF-8, though others are; type it again"]
    );
}

#[test]
fn warnings_reach_the_plan() {
    let folder = Folder::with(&[("m.yaml", "a:\n  version: 1\n  memory: 1\n  owner: me")]);
    let stack = |s: &Scope, (): &()| {
        let machines: Machines = Inventory::file(folder.file("m.yaml")).load()?.report_to(s);
        s.output("count", machines.len());
        Ok(())
    };
    assert_eq!(
        brief(iac_core::testing::plan(stack, ()).unwrap().warnings()),
        [r#"m.yaml:4 a.owner: the key "owner" is not known, and is ignored"#]
    );
}

#[test]
fn a_string_field_keeps_what_was_typed() {
    let typed = ["1.10", "no", "0755", "1e3", "0x1F", "1_000", "True", "12:30", "2024-01-02"];
    assert_eq!(from::<Vec<String>>("m.yaml", format!("[{}]", typed.join(", "))).unwrap(), typed);
    assert_eq!(
        from::<Value>("m.yaml", "[no, 0755, 7, 1.5, true, '7', !!str 7, ~]").unwrap(),
        json!(["no", "0755", 7, 1.5, true, "7", "7", null])
    );
}

#[test]
fn a_number_that_may_be_octal_is_refused() {
    assert_eq!(from::<Vec<u32>>("m.yaml", "[007, 089, 0o755, 0x10]").unwrap(), [7, 89, 493, 16]);
    assert_eq!(
        refusal(from::<Vec<u32>>("m.yaml", "- 0755")),
        [
            r#"m.yaml:1 [0]: expected a number without a leading zero, or 0o before an octal one, found "0755""#
        ]
    );
}

#[test]
fn a_line_indented_one_short_is_refused() {
    let text = "images:\n  alma:\n    enabled: true\n    checksum: \"sha256:ab\"\n   algorithm: sha256\n   node: pve2\n";
    let errors = refusal(from::<Value>("images.yaml", text));
    assert!(errors[0].starts_with("images.yaml:5: not valid YAML"), "{errors:?}");
    assert!(errors[0].contains("indent"), "{errors:?}");
}

#[test]
fn what_people_paste_is_named() {
    for (name, text, cause) in [
        ("m.yaml", "a:\n\tb: 1", "tab"),
        ("m.yaml", "a:\n\u{a0}\u{a0}b: 1", "non-breaking"),
        ("m.yaml", "a: “b”", "typographic"),
        ("m.yaml", "a: 1\n---\nb: 2", "second document"),
        ("m.yaml", "a: !vault x", "tag"),
        ("m.yaml", "a: {{ name }}", "quote text"),
        ("m.yaml", "a: &x [*x]", "alias"),
        ("m.json", "{\"a\": 1,}", "trailing comma"),
        ("m.json", "// note\n{}", "no comments"),
        ("m.json", "", "empty"),
        ("m.tfvars", "a = “b”", "typographic"),
        ("m.tfvars", "# note\ra = 1\r", "carriage return"),
        ("m.tfvars", "{\"a\": 1}", ".json"),
        ("m.toml", "PK\u{3}\u{4}", "workbook"),
        ("m.toml", "a\u{a0}= 1", "non-breaking"),
        ("m.json", "```json\n{}\n```", "Markdown"),
        ("m.csv", "a,b", "ending"),
    ] {
        let error = from::<Value>(name, text).unwrap_err().to_string();
        assert!(error.contains(cause), "{text:?}: {error}");
    }
}

#[test]
fn an_empty_file_is_not_an_empty_inventory() {
    assert_eq!(
        refusal(from::<Machines>("m.yaml", "# none\n")),
        ["m.yaml: expected a map, found null"]
    );
}

#[test]
fn thousands_of_entries_merge_one_anchor() {
    #[derive(Debug, Deserialize)]
    struct Fleet {
        machines: Machines,
    }
    let mut text = "base: &base {version: '9', memory: 2G}\nmachines:\n".to_owned();
    text.extend(
        (0..5000).map(|index| format!("  vm{index}:\n    memory: {index}\n    <<: *base\n")),
    );
    let machines = from::<Fleet>("m.yaml", &text).unwrap().machines;
    assert_eq!(machines.len(), 5000);
    assert_eq!(machines[4999], Machine { version: "9".into(), memory: MiB(4999), backup: false });

    let faulty = text.replace("'9'", "'9', backup: maybe");
    assert_eq!(
        refusal(from::<Fleet>("m.yaml", faulty)),
        [r#"m.yaml:1 machines["vm0"].backup: expected true or false, found "maybe""#]
    );
}

#[test]
fn of_several_merged_maps_the_earlier_wins() {
    let text = "a: &a {x: 1}\nb: &b {x: 2, y: 2}\nc: {<<: [*a, *b]}";
    assert_eq!(from::<Value>("m.yaml", text).unwrap()["c"], json!({"x": 1, "y": 2}));
}

#[derive(Debug, Deserialize, PartialEq)]
struct Host {
    disk: Disk,
    tags: Vec<String>,
    vlan: Option<u16>,
}

#[derive(Debug, Deserialize, PartialEq)]
struct Disk {
    size: GiB,
    store: String,
}

const DEFAULTS: &str = "disk: {size: 8, store: local}\ntags: [base]\nvlan: 10";

fn hosts(folder: &Folder) -> Inventory {
    Inventory::folder(folder.path()).defaults(folder.file("defaults.yaml"))
}

#[test]
fn each_file_of_a_folder_is_merged_over_the_defaults() {
    let folder = Folder::with(&[
        ("defaults.yaml", DEFAULTS),
        ("web.lab.yml", "disk: {size: 1T}\ntags: [web]\nvlan: null"),
        ("db.toml", "disk.store = 'ssd'"),
        ("plain.yaml", ""),
        ("README.md", "notes"),
        (".db.toml.swp", "junk"),
        ("new.yaml.txt", "vlan: 1"),
    ]);
    let host = |size, store: &str, tag: &str, vlan| Host {
        disk: Disk { size: GiB(size), store: store.into() },
        tags: vec![tag.into()],
        vlan,
    };
    let loaded = hosts(&folder).load::<IndexMap<String, Host>>().unwrap();
    assert_eq!(
        Vec::from_iter(loaded.value),
        [
            ("db".into(), host(8, "ssd", "base", Some(10))),
            ("plain".into(), host(8, "local", "base", Some(10))),
            ("web.lab".into(), host(1024, "local", "web", None)),
        ]
    );
    assert_eq!(
        brief(&loaded.warnings),
        ["new.yaml.txt: this is not a YAML, JSON, TOML or tfvars file, and is ignored"]
    );
    assert_eq!(hosts(&folder).load::<Vec<Host>>().unwrap().value.len(), 3);
}

#[test]
fn an_error_in_a_folder_names_the_file_that_holds_it() {
    let folder = Folder::with(&[
        ("defaults.yaml", &DEFAULTS.replace("10", "ten")),
        ("a.json", "{}"),
        ("a.yaml", "tags: []"),
        ("b.yaml", "tags: ["),
        ("c.yaml", "disk:\n  sise: 9"),
    ]);
    let errors = refusal(hosts(&folder).load::<BTreeMap<String, Host>>());
    assert_eq!(errors[0], r#"a.yaml:1: there are two files for "a""#);
    assert!(errors[1].starts_with("b.yaml:1: not valid YAML"), "{errors:?}");
    assert_eq!(
        errors[2..],
        [
            r#"c.yaml:2 ["c"].disk.sise: the key "sise" is not known"#,
            r#"defaults.yaml:3 ["a"].vlan: expected a whole number, found "ten""#,
        ]
    );
}
