//! Inventories in CSV and TSV.

use iac_core::MiB;
use iac_core::inputs::{Inventory, Loaded};
use indexmap::IndexMap;
use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::{Folder, brief, refusal};

#[derive(Debug, Default, Deserialize, PartialEq)]
#[serde(default)]
struct Machine {
    ip_address: String,
    memory: Option<MiB>,
    cores: u32,
    backup: bool,
    tags: Vec<String>,
    share: f64,
}

type Machines = IndexMap<String, Machine>;

fn table<T: DeserializeOwned>(contents: impl AsRef<[u8]>) -> iac_core::Result<Loaded<T>> {
    Inventory::table(Folder::with(&[]).write("m.csv", contents), "name").load()
}

fn cell(column: &str, text: &str) -> iac_core::Result<Machine> {
    Ok(table::<Vec<Machine>>(format!("name;{column}\na;{text}"))?.value.remove(0))
}

#[test]
fn every_export_gives_the_same_machines() {
    let clean = "name,ip_address,memory,backup\nweb,10.0.0.2,4G,true\ndb,10.0.0.1,,\n";
    let web = Machine {
        ip_address: "10.0.0.2".into(),
        memory: Some(MiB(4096)),
        backup: true,
        ..Machine::default()
    };
    let expected = [
        ("web".to_owned(), web),
        ("db".into(), Machine { ip_address: "10.0.0.1".into(), ..Machine::default() }),
    ];
    for text in [
        clean.to_owned(),
        format!("\u{feff}{}", clean.replace('\n', "\r\n")),
        clean.replace('\n', "\r"),
        clean.replace(',', ";").replace("true", "PRAVDA"),
        clean.replace(',', "\t"),
        clean.replace(',', " , ").replace("4G", "\"4G\""),
        format!("sep=^\n{}", clean.replace(',', "^")),
        format!("Name,,,\nExported on Monday, by ops\n,,,\n\n{clean}"),
        clean.replace('\n', ",,\n\n,,,,,\n"),
        clean.replace("name,ip_address,memory", "NAME, IP Address ,Memory"),
        clean.replace("db,", "# retired,,,\nname,ip_address,memory,backup\ndb,"),
        clean.trim_end().to_owned(),
    ] {
        let loaded = table::<Machines>(&text).unwrap();
        assert_eq!(Vec::from_iter(loaded.value), expected, "{text:?}");
        assert_eq!(loaded.warnings, [], "{text:?}");
    }
}

#[test]
fn a_code_page_is_recognised() {
    let loaded = table::<Machines>(b"name;tags\r\na;\x9elu\x9dou\xe8k\xfd k\xf9\xf2\r\n").unwrap();
    assert_eq!(loaded.value["a"].tags, ["žluťoučký kůň"]);
    assert_eq!(
        brief(&loaded.warnings),
        ["m.csv:2: the file is not UTF-8; it looks like windows-1250"]
    );
}

#[test]
fn the_key_also_fills_a_field_of_its_name() {
    #[derive(Deserialize)]
    struct Named {
        name: String,
        note: String,
    }
    let rows = table::<Vec<Named>>("Note,Name\n\"two\r\n\"\"lines\"\"\",007\n").unwrap().value;
    assert_eq!((&*rows[0].name, &*rows[0].note), ("007", "two\n\"lines\""));
}

#[test]
fn numbers_are_read_as_spreadsheets_show_them() {
    for text in
        ["1048576", "1 048 576", "1\u{a0}048\u{a0}576", "1,048,576", "1.048.576", "1048576,00"]
    {
        assert_eq!(cell("cores", text).unwrap().cores, 1_048_576, "{text}");
    }
    for (text, share) in [("2,5", 2.5), ("0,125", 0.125), ("1.024,5", 1024.5), ("1,024.5", 1024.5)]
    {
        assert_eq!(cell("share", text).unwrap().share, share, "{text}");
    }
    for text in ["4,096", "4.000"] {
        assert!(refusal(cell("cores", text))[0].contains("both thousands and decimals"), "{text}");
        assert!(cell("memory", text).is_err(), "{text}");
    }
    assert!(cell("cores", "1 2").is_err() && cell("cores", "10.0.0.1").is_err());
}

#[test]
fn a_cell_fills_a_list() {
    for text in ["web, prod", "\"web;prod\"", "web|prod", "['web', 'prod']"] {
        assert_eq!(cell("tags", text).unwrap().tags, ["web", "prod"], "{text}");
    }
}

#[test]
fn an_empty_cell_takes_the_defaults_files_value() {
    let folder =
        Folder::with(&[("m.csv", "Name,Cores\na,\nb,8"), ("d.yaml", "cores: 2\ntags: [x]")]);
    let inventory = Inventory::table(folder.file("m.csv"), "name").defaults(folder.file("d.yaml"));
    let rows = inventory.load::<Vec<Machine>>().unwrap().value;
    assert_eq!((rows[0].cores, rows[1].cores, &*rows[1].tags[0]), (2, 8, "x"));
}

#[test]
fn flattened_fields_are_filled_from_cells() {
    #[derive(Deserialize)]
    struct Outer {
        #[serde(flatten)]
        machine: Machine,
    }
    let loaded = table::<Vec<Outer>>("Name,IP Address,Cores,Backup\na,x,4,yes").unwrap();
    let expected = Machine { ip_address: "x".into(), cores: 4, backup: true, ..Machine::default() };
    assert_eq!((&loaded.value[0].machine, loaded.warnings), (&expected, vec![]));
}

#[test]
fn every_faulty_row_is_named_by_its_line() {
    let text = "title\r\n\r\nname,cores,memroy\r\na,1,\r\n\r\na,2,\r\n,3,\r\nb,4,,5\r\nc,#N/A,\r\nd;1;2\r\ne,x,\r\nf,1,4G\r\n";
    let error = table::<Machines>(text).unwrap_err();
    assert!(
        error.to_string().contains("m.csv:4.")
            && error.to_string().contains("Did you mean \"memory\"?")
    );
    assert_eq!(
        brief(error.diagnostics()),
        [
            r#"m.csv:6: there are two rows for "a""#,
            r#"m.csv:7: this row has nothing in the column "name""#,
            "m.csv:8: cell 4 of this row has no heading; a cell that holds the delimiter needs quotes",
            r#"m.csv:9: the cell under "cores" is the error #N/A"#,
            "m.csv:10: this row is one cell under 3 headings; check its delimiter, or start a note with #",
            r#"m.csv:11 ["e"].cores: expected a whole number, found "x""#,
            r#"m.csv:12 ["f"].memroy: the key "memroy" is not known"#,
        ]
    );
}

#[test]
fn a_broken_table_names_the_cause() {
    for (text, cause) in [
        ("", "m.csv: the file is empty"),
        ("name,tags\na,\"x\nb,y\n", "m.csv:2: a quote in this row is never closed"),
        ("name,tags\na,\"x\nb,\"y\"\n", "m.csv:2: a quote in this row is never closed"),
        ("name,tags\na,x\nb,\"y", "m.csv:3: a quote in this row is never closed"),
        ("name,cores,Cores\n", r#"m.csv:1: columns 2 and 3 are both "Cores""#),
        ("nmae,cores\n", r#"m.csv:1: no row of headings has the column "name"; is "nmae" meant?"#),
    ] {
        assert_eq!(refusal(table::<Machines>(text)), [cause]);
    }
}

#[test]
fn a_short_row_loads_with_a_warning() {
    let loaded = table::<Machines>("name,cores,memory\na,4").unwrap();
    assert_eq!(loaded.value["a"].cores, 4);
    assert_eq!(brief(&loaded.warnings), ["m.csv:2: this row has 2 cells under 3 headings"]);
}
