//! Blueprint files, their comparison, and inputs against their schemas. No server is involved.

use iac_core::backend::FromText;
use serde_json::json;
use vra_client::Content;

use crate::lab::WEB;

fn read(bytes: &[u8]) -> iac_core::Result<Content> {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("web.yaml");
    std::fs::write(&path, bytes).unwrap();
    Content::from_file(path)
}

#[test]
fn a_file_gives_the_same_however_it_was_saved() {
    let text = format!("# Серверы\n{WEB}");
    let marked = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    let utf16 = |unit: fn(u16) -> [u8; 2]| marked.encode_utf16().flat_map(unit).collect();
    for bytes in [
        text.clone().into_bytes(),
        marked.clone().into(),
        utf16(u16::to_le_bytes),
        utf16(u16::to_be_bytes),
    ] {
        assert_eq!(read(&bytes).unwrap().as_str(), text);
    }
}

#[test]
fn a_bad_file_is_named_with_its_line() {
    for (bytes, problem) in [
        (&b"formatVersion: 1\n# \xd1\xe5\xf0\n"[..], "web.yaml, line 2: the text is not UTF-8"),
        (b"password: marker\nresources:\n  a: [\n", "not valid YAML"),
        (b"password: marker\ninputs: {}\ninputs: {}\n", "web.yaml, line 3"),
        (b"resources:\n  vm:\n  type: Cloud.Machine\n", "resources."),
        (b"resources:\n  vm: {properties: {}}\n", "resources.vm needs a `type`"),
        (b"", "a blueprint is a YAML map"),
        (&b"#".repeat(5 << 20), "over 4 MiB"),
        (&b"[".repeat(100_000), "not valid YAML"),
    ] {
        let error = read(bytes).unwrap_err().to_string();
        assert_holds!(error, "web.yaml", problem);
        assert!(!error.contains("marker"), "{error}");
    }
    assert_holds!(Content::from_file("absent.yaml").unwrap_err(), "absent.yaml");
    assert_holds!(Content::from_text("web.yaml").unwrap_err(), "Content::from_file");
}

#[test]
fn meaning_is_compared_and_not_layout() {
    let content = |text: &str| Content::from_text(text).unwrap();
    let original = content("a: {size: 30, tags: [x, y], port: '80'}\nb: x");
    let same = content(
        "# note\nb: &it \"x\"\na:\n  port: \"80\"\n  tags:\n  - *it\n  - y\n  size: 30.0\n",
    );
    assert!(original.means_the_same_as(&same));
    assert_eq!(original.fingerprint(), same.fingerprint());
    for other in [
        "a: {size: 30, tags: [y, x], port: '80'}\nb: x",
        "a: {size: 30, tags: [x, y], port: 80}\nb: x",
    ] {
        assert!(!original.means_the_same_as(&content(other)));
        assert_ne!(original.fingerprint(), content(other).fingerprint());
    }
}

/// A change here would give every derived version a new name.
#[test]
fn the_fingerprint_stays_as_released() {
    assert_eq!(
        Content::from_text("b: [1.0, x, null]\na: true").unwrap().fingerprint(),
        "aad4ce17af66"
    );
}

const RULES: &str = r"
inputs:
  count: { type: integer, minimum: 1.0, maximum: 5, default: 1 }
  size: { type: string, enum: [small, large], default: small }
  zone: { type: string, oneOf: [{ title: East, const: 'zone:east' }], default: 'zone:east' }
  host: { type: string, pattern: '^[a-z]+$', maxLength: 4, default: web }
  word: { type: string, pattern: '^(?=.*\d).*$', minLength: 8, encrypted: true, default: a }
  group: { type: object, $ref: /ref/property-groups/compute }
  disks:
    type: array
    maxItems: 2
    default: []
    items: { type: object, required: [gb], properties: { gb: { type: integer, maximum: 100 } } }
";

#[test]
fn inputs_that_break_a_rule_are_named_with_it() {
    let content = Content::from_text(RULES).unwrap();
    let fine = json!({"count": 5.0, "size": null, "word": "any-text", "group": {"x": 1}, "disks": [{"gb": 1}]});
    content.check_inputs(&fine).unwrap();
    for (inputs, problem) in [
        (json!({"count": 9}), "the input count is 9, but must be at most 5"),
        (json!({"count": 0}), "must be at least 1"),
        (json!({"count": "2"}), "is \"2\", but must be a whole number"),
        (json!({"count": 1.5}), "must be a whole number"),
        (json!({"size": "larg"}), "Did you mean \"large\"? The choices are \"small\", \"large\""),
        (json!({"zone": "East"}), "The choices are \"zone:east\""),
        (json!({"host": "Web"}), "must match ^[a-z]+$"),
        (json!({"host": "database"}), "at most 4 characters long"),
        (json!({"word": "marker"}), "the input word must be at least 8 characters long"),
        (json!({"disks": [{"gb": 1}, {"gb": 101}]}), "disks[1].gb is 101, but must be at most 100"),
        (json!({"disks": [{}]}), "disks[0] needs `gb`"),
        (json!({"disks": [{"gb": 1, "GB": 1}]}), "disks[0] has no field \"GB\""),
        (json!({"disks": vec![json!({"gb": 1}); 3]}), "at most 2 items long"),
        (json!({"cuont": 1}), "Did you mean \"count\"?"),
        (json!([1]), "must be a struct or a map"),
    ] {
        let error = content.check_inputs(&inputs).unwrap_err().to_string();
        assert_holds!(error, problem);
        assert!(!error.contains("marker"), "{error}");
    }
    let error = Content::from_text(WEB).unwrap().check_inputs(&()).unwrap_err();
    assert_holds!(error, "vmCount is not given");
}
