//! Input of any shape gives a value or an error with its place, and never a panic.

use std::collections::BTreeMap;
use std::path::Path;

use iac_core::Plan;
use iac_core::inputs::{Inventory, Variables, read};
use iac_core::prelude::{MiB, RandomId, Result, Scope, Secret, templatefile, vars};
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed};
use serde::Deserialize;
use serde_json::Value;

use super::{Folder, render};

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

const FUNCTIONS: &str = "abs alltrue basename base64decode ceil chunklist cidrcontains cidrhost cidrnetmask \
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
fn is_answer<T>(outcome: Result<T>) -> bool {
    outcome.err().is_none_or(|error| {
        let first = &error.diagnostics()[0];
        first.location().is_some() || first.summary().contains("required variable")
    })
}

fn planned_with_unknowns(template: &Path) -> Result<Plan> {
    let stack = |s: &Scope, (): &()| {
        let id = s.resource("id", RandomId::builder().byte_length(1)).hex();
        s.output("text", templatefile(template, vars! { a = [1, 2], s = id }));
        Ok(())
    };
    iac_core::testing::plan(stack, ())
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn a_damaged_file_gives_a_value_or_a_placed_error((name, bytes) in damaged()) {
        let folder = Folder::with(&[]);
        let (path, text) = (folder.write(name, &bytes), String::from_utf8_lossy(&bytes));
        match name {
            "x.csv" => prop_assert!(is_answer(Inventory::table(path, "name").load::<Vec<Typed>>())),
            "x.tftpl" => {
                prop_assert!(is_answer(render(&text)));
                prop_assert!(is_answer(planned_with_unknowns(&path)));
            }
            _ => {
                prop_assert!(is_answer(read::<Value>(&path)));
                prop_assert!(is_answer(read::<Typed>(&path)));
                let assignment = format!("a={}", text.trim_start_matches("a = "));
                prop_assert!(is_answer(Variables::new().assignment(assignment).load::<BTreeMap<String, Vec<Typed>>>()));
            }
        }
    }

    #[test]
    fn a_heap_of_tokens_gives_a_value_or_a_placed_error(
        tokens in prop::collection::vec(select(Vec::from_iter(TOKENS.split(' ').chain([" "]))), 0..24),
        lead in select(&["", "a = ", "a: ", "name,a\n", "${"][..]),
    ) {
        let (folder, text) = (Folder::with(&[]), lead.to_owned() + &tokens.concat());
        for name in ["x.tfvars", "x.json", "x.yaml", "x.toml"] {
            prop_assert!(is_answer(read::<Typed>(folder.write(name, &text))));
        }
        prop_assert!(is_answer(Inventory::table(folder.file("x.toml"), "name").load::<Value>()));
        let assignment = format!("a={text}");
        prop_assert!(is_answer(Variables::new().assignment(assignment).load::<Value>()));
        prop_assert!(is_answer(render(&text)));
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
