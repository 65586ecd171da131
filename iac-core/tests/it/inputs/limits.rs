//! Input beyond a limit is refused.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicUsize, Ordering};

use iac_core::inputs::{Inventory, read};
use serde::Deserialize;
use serde_json::Value;

use super::{Folder, load, refusal, render};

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
    assert_beyond_a_limit(render(&"%{ for x in a }".repeat(200_000)));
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
fn late_errors_do_not_make_the_entries_before_them_be_read_again() {
    static READ: AtomicUsize = AtomicUsize::new(0);
    #[derive(Debug, Deserialize)]
    #[serde(from = "u8")]
    struct Counted;
    impl From<u8> for Counted {
        fn from(_: u8) -> Self {
            READ.fetch_add(1, Ordering::Relaxed);
            Self
        }
    }
    #[derive(Debug, Deserialize)]
    #[expect(dead_code, reason = "only the errors are looked at")]
    struct Both {
        list: Vec<Counted>,
        map: BTreeMap<String, Counted>,
    }

    let value = |index| if index >= 980 { "x" } else { "1" };
    let list = String::from_iter((0..1000).map(|index| format!("- {}\n", value(index))));
    let map = String::from_iter((0..1000).map(|index| format!(" k{index}: {}\n", value(index))));
    let errors = refusal(load::<Both>("x.yaml", &format!("list:\n{list}map:\n{map}")));
    let faulty = (982..1002).chain(1983..2003);
    assert_eq!(errors.len(), 40);
    assert!(errors.iter().zip(faulty).all(|(error, line)| error.contains(&format!(":{line} "))));
    assert_eq!(READ.load(Ordering::Relaxed), 2 * 980);
}

#[test]
fn too_many_values_are_refused_unparsed() {
    // A parser would stop at the first comma.
    assert_beyond_a_limit(load::<Value>("x.toml", &",".repeat(20_000_001)));
}

#[test]
fn a_row_wider_than_a_spreadsheet_is_refused() {
    let folder = Folder::with(&[("x.csv", &format!("name,a,b\nx{}", ",".repeat(16_384)))]);
    assert_beyond_a_limit(Inventory::table(folder.file("x.csv"), "name").load::<Value>());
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
