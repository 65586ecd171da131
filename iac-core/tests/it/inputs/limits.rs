//! Input beyond a limit is refused, and input of any shape gives an answer instead of a panic.

use std::collections::BTreeMap;

use iac_core::inputs::{Inventory, Variables, read};
use iac_core::template::Template;
use iac_core::{MiB, Secret};
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Folder, load, refusal};

fn render(text: &str) -> iac_core::Result<String> {
    Template::parse("t", text)?.render(&json!({ "a": [1, "b", { "c": null }], "s": "žluť 1" }))
}

fn nested(open: &str, inside: &str, close: &str, depth: usize) -> String {
    format!("{}{inside}{}", open.repeat(depth), close.repeat(depth))
}

#[track_caller]
fn assert_beyond_a_limit<T>(outcome: iac_core::Result<T>) {
    let errors = refusal(outcome);
    assert!(errors[0].contains("the limit of"), "{errors:?}");
}

#[test]
fn nesting_loads_up_to_the_limit_and_no_further() {
    let files = |depth| {
        let list = nested("[", "", "]", depth);
        [
            ("x.tfvars", format!("a = {list}")),
            ("x.tfvars", format!("a = {}", nested("{a=", "1", "}", depth))),
            ("x.json", format!("{{\"a\": {list}}}")),
            ("x.yaml", format!("a: {list}")),
            ("x.yaml", format!("a:\n{}", "- ".repeat(depth))),
            ("x.toml", format!("a = {list}")),
            ("x.toml", format!("{}a = 1", "a.".repeat(depth))),
        ]
    };
    for (name, text) in files(63) {
        assert!(load::<Value>(name, &text).unwrap().value.is_object());
    }
    for (name, text) in files(64).into_iter().chain(files(100_000)) {
        assert_beyond_a_limit(load::<Value>(name, &text));
    }
}

#[test]
fn no_kind_of_nesting_overflows_the_stack() {
    for (open, close) in [
        ("(", ")"),
        ("-", ""),
        ("abs(", ")"),
        ("\"${", "}\""),
        ("true ? 1 : ", ""),
        ("1 + 1 * (", ")"),
        ("a[", "]"),
        ("", "[*]"),
        ("[for x in [1] : ", "]"),
    ] {
        assert_beyond_a_limit(render(&format!("${{{}}}", nested(open, "(1)", close, 100_000))));
    }
    let directives =
        |inside: &str, depth| nested("%{ for x in [1] }", inside, "%{ endfor }", depth);
    assert_beyond_a_limit(render(&directives("", 1000)));
    assert_eq!(
        render(&directives(&format!("${{{}}}", nested("abs(", "1", ")", 60)), 60)).unwrap(),
        "1"
    );
    let both = (0..30).fold(String::new(), |inner, _| directives(&format!("${{\"{inner}\"}}"), 60));
    assert_beyond_a_limit(render(&both));
    assert_eq!(render(&format!("${{0{}}}", " + 1".repeat(100_000))).unwrap(), "100000");
}

#[test]
fn expansion_is_refused_before_it_happens() {
    let mut aliases = "a0: &a0 [x, x]\n".to_owned();
    aliases.extend((1..40).map(|level| format!("a{level}: &a{level} [*a{0}, *a{0}]\n", level - 1)));
    assert_beyond_a_limit(load::<Value>("x.yaml", &aliases));
    let long_text = format!("a: &a {}\nb: [{}]", "x".repeat(1 << 20), "*a, ".repeat(1000));
    assert_beyond_a_limit(load::<Value>("x.yaml", &long_text));
    let doubling = nested("[for x in ", "[1]", " : [x, x]]", 40);
    assert_beyond_a_limit(load::<Value>("x.tfvars", &format!("a = {doubling}")));

    for expression in [
        "indent(999999999999, s)",
        "setproduct(range(999), range(999), range(999))",
        r#"replace(format("%9999s", ""), "", format("%9999s%9999s%9999s", "", "", ""))"#,
    ] {
        assert_beyond_a_limit(render(&format!("${{{expression}}}")));
    }
    assert!(refusal(render("${1e999999999}"))[0].contains("out of range"));
    assert!(refusal(render("${1e1000 * 1e1000}"))[0].contains("out of range"));
}

#[test]
fn a_huge_file_is_refused_unread() {
    let folder = Folder::with(&[]);
    std::fs::File::create(folder.file("x.yaml")).unwrap().set_len((256 << 20) + 1).unwrap();
    assert_beyond_a_limit(read::<Value>(folder.file("x.yaml")));
}

#[test]
fn a_report_is_cut_short_and_says_so() {
    let errors = refusal(load::<BTreeMap<String, Vec<u8>>>(
        "x.yaml",
        &format!("a:\n{}", "- x\n".repeat(5000)),
    ));
    assert_eq!(errors.len(), 51);
    assert_eq!(errors[50], ": there are more errors than the first 50 shown");
}

#[derive(Debug, Deserialize)]
#[expect(dead_code, reason = "only the outcome is looked at")]
struct Typed {
    a: Option<Vec<Typed>>,
    b: Option<Secret<f32>>,
    name: (u8, std::net::IpAddr),
    #[serde(flatten)]
    rest: BTreeMap<String, MiB>,
}

const SAMPLES: [(&str, &str); 6] = [
    (
        "x.tfvars",
        "a = [{ b = 1.5, \"c\" : \"x${1 + 2}\" }] # c\nname = [for i, x in [1] : -x]\nd = <<-E\n  x\n  E\n",
    ),
    (
        "x.json",
        "{\"a\": [{\"b\": 1.5e3, \"name\": [1, \"::1\"]}],\n\"name\": [null, true], \"c\": \"\\u00e9\"}",
    ),
    ("x.yaml", "a:\n- &x {b: 1.5, name: [1, '::1']}\n- <<: *x\n  c: 4G\nname: !!str |\n  é\n"),
    ("x.toml", "name = [1, '::1']\nc = 0x10\n[[a]]\nb = 1.5\nd.e = { f = 1979-05-27 }\n"),
    ("x.csv", "sep=;\ntitle\nName;a;b;c\nx;1,2;1 024,5;4G\n\"y\n\"\"z\";;2;\n"),
    (
        "x.tftpl",
        "%{ for i, x in a ~}\n${try(x.c, s)} $${y} ${format(\"%5.1f\", i / 3)}%{ if i > 0 }é%{ endif }\n%{ endfor }",
    ),
];

const TOKENS: &str = "{ } [ ] ( ) \" ' \\ \\u $ ${ %{ ~ ~} \n \r \t , ; : = . ... - * & *x &x << <<-E # /* ? ! | \
    0 1e9 0x é \u{301} \u{feff} \u{0} 🚀 null for in if a name --- \"\"\"";

/// A sample with a few stretches replaced by tokens or by stray bytes.
fn damaged() -> impl Strategy<Value = (&'static str, Vec<u8>)> {
    let token = select(Vec::from_iter(TOKENS.split(' ').chain([" ", ""]))).prop_map(Vec::from);
    let patch = prop_oneof![9 => token, 1 => prop::collection::vec(any::<u8>(), 0..4)];
    let edits = prop::collection::vec((any::<prop::sample::Index>(), 0..6usize, patch), 0..6);
    (select(&SAMPLES[..]), edits).prop_map(|((name, text), edits)| {
        let mut bytes = Vec::from(text);
        for (at, length, patch) in edits {
            let start = at.index(bytes.len() + 1);
            bytes.splice(start..bytes.len().min(start + length), patch);
        }
        (name, bytes)
    })
}

const FUNCTIONS: &str = "abs alltrue base64decode ceil chunklist cidrcontains cidrhost cidrnetmask \
    cidrsubnet cidrsubnets coalesce coalescelist compact concat distinct element flatten format \
    formatlist indent index join jsondecode length log lookup max merge one parseint pow range regex \
    regexall replace setintersection setproduct setsubtract slice sort split substr sum title tolist \
    tomap toset transpose trim yamldecode yamlencode zipmap";

const ARGUMENTS: &str = r#"0 1 -1 2 0.5 128 255 1e30 -9223372036854775808 1e-900 null true a s [] {} [[],[1]]
    [{a=1},{b="x"}] {a=["b"]} "" "/(é)?/" "%g" "%.0e" "%-09.3[1]x" "%v%" "::/0" "10.0.0.1/32" "\n""#;

fn seeded() -> Config {
    let cases = Config::default().cases * 12;
    Config { cases, rng_seed: RngSeed::Fixed(3), failure_persistence: None, ..Config::default() }
}

/// A refusal must be an error of ours that says where.
fn is_answer<T>(outcome: iac_core::Result<T>) -> bool {
    outcome.err().is_none_or(|error| {
        let first = &error.diagnostics()[0];
        first.location().is_some() || first.summary().contains("required variable")
    })
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn a_damaged_file_gives_a_value_or_a_placed_error((name, bytes) in damaged()) {
        let folder = Folder::with(&[]);
        let (path, text) = (folder.write(name, &bytes), String::from_utf8_lossy(&bytes));
        match name {
            "x.csv" => prop_assert!(is_answer(Inventory::table(path, "name").load::<Vec<Typed>>())),
            "x.tftpl" => prop_assert!(is_answer(render(&text))),
            _ => {
                prop_assert!(is_answer(read::<Value>(&path)));
                prop_assert!(is_answer(read::<Typed>(&path)));
                let assignment = format!("a={}", text.trim_start_matches("a = "));
                prop_assert!(is_answer(Variables::new().assignment(assignment).load::<BTreeMap<String, Vec<Typed>>>()));
            }
        }
    }

    #[test]
    fn any_call_gives_a_value_or_a_placed_error(
        function in select(Vec::from_iter(FUNCTIONS.split_whitespace())),
        arguments in prop::collection::vec(select(Vec::from_iter(ARGUMENTS.split_whitespace())), 1..4),
    ) {
        let call = format!("${{jsonencode({function}({}))}}", arguments.join(", "));
        prop_assert!(is_answer(render(&call)));
    }
}
