//! Drafts, versions, validation and inputs.

use iac_sim::vra::Quirk;
use serde_json::{Value, json};

use super::client::{BLUEPRINTS, Vra, both_ways, column, text};

const SMALL: &str =
    "# One machine\nresources: {vm: {type: Cloud.Machine, properties: {image: 'no'}}}\n";

const TYPED: &str = "
inputs:
  nodes: {type: integer, minimum: 1, maximum: 5, colour: blue}
  size: {type: string, oneOf: [{title: S, const: s}, {title: L, const: l}], default: s}
  code: {type: string, pattern: '^[a-z]+$', maxLength: 4, default: abc}
  public: {type: boolean, default: false}
  password: {type: string, encrypted: true, default: ''}
  disks:
    type: array
    default: []
    maxItems: 2
    items: {type: object, properties: {gb: {type: number, minimum: 1}, thin: {type: boolean, default: true}}}
resources:
  vm: {type: Cloud.Machine, properties: {cloudConfig: 'pass: ${input.password}'}}
";

#[test]
fn a_version_is_a_snapshot_of_the_draft_under_other_field_names() {
    let vra = Vra::logged();
    let draft = json!({"name": "small", "description": "Draft", "projectId": vra.platform(), "content": SMALL});
    let path = text(&vra.post(BLUEPRINTS, draft).expect(201)["selfLink"]);
    assert_eq!(vra.get(&path)["content"], SMALL);
    assert_eq!(vra.listed(BLUEPRINTS, "content"), [Value::Null, Value::Null]);

    let new =
        json!({"version": "1.0/a", "description": "First", "changeLog": "All", "release": true});
    let version = vra.post(&format!("{path}/versions"), new).expect(201);
    let fields = ["id", "description", "versionDescription", "versionChangeLog", "status"];
    assert_eq!(fields.map(|field| &version[field]), ["1.0/a", "Draft", "First", "All", "RELEASED"]);

    let edited = json!({"name": "small", "projectId": vra.platform(), "content": TYPED});
    let edited = vra.call("PUT", &path, edited).expect(200);
    assert_eq!(
        json!([edited["description"], edited["status"], edited["totalReleasedVersions"]]),
        json!([null, "DRAFT", 1])
    );
    let version = format!("{path}/versions/1.0%2Fa");
    assert_eq!(vra.get(&format!("{version}?$select=*"))["content"], SMALL);
    let act = |action| vra.post(&format!("{version}/actions/{action}"), Value::Null).expect(200);
    assert_eq!(act("unrelease")["status"], "VERSIONED");
    assert!(vra.listed(&format!("{path}/versions?status=RELEASED"), "id").is_empty());
    assert_eq!(act("restore")["content"], SMALL);
    vra.delete(&path).expect(204);
    assert_eq!(vra.status_of(&version), 404);
}

#[test]
fn the_rules_for_versions_can_be_switched() {
    both_ways(Quirk::DuplicateVersionIsConflict, |vra, on| {
        let again = vra.post(&format!("{}/versions", vra.linux_vm()), json!({"version": "1"}));
        assert_eq!(again.refusal(if on { 409 } else { 400 }), "Version 1 already exists.");
    });
    both_ways(Quirk::VersionsInvalidDraft, |vra, on| {
        vra.edit_blueprint("linux-vm", "- not a mapping").unwrap();
        let made = vra.post(&format!("{}/versions", vra.linux_vm()), json!({"version": "2"}));
        assert_eq!(made.status, if on { 201 } else { 400 });
    });
    both_ways(Quirk::VersionContentWithoutSelect, |vra, on| {
        assert_eq!(vra.get(&format!("{}/versions/1", vra.linux_vm()))["content"].is_string(), on);
    });
    both_ways(Quirk::ReleasedVersionBlocksDelete, |vra, on| {
        assert_eq!(vra.delete(&vra.linux_vm()).status, if on { 409 } else { 204 });
    });
}

#[test]
fn reformatted_content_means_the_same() {
    both_ways(Quirk::ReformatsContent, |vra, on| {
        vra.create_blueprint("platform", "small", SMALL).unwrap();
        assert_eq!(vra.blueprint("small").unwrap().content == SMALL, !on);
        vra.reformat_blueprint("small").unwrap();
        assert!(!vra.blueprint("small").unwrap().content.contains('#'));
        vra.deploy_blueprint("platform", "small", None, "web", Value::Null).unwrap();
        assert_eq!(vra.machines("image"), ["no"]);
    });
}

#[test]
fn invalid_content_is_saved_and_says_what_is_wrong() {
    let vra = Vra::logged();
    let machine = |rest: &str| format!("resources:\n  vm:\n    type: Cloud.Machine\n    {rest}");
    let cases = [
        ("a: [".to_owned(), "Failed to parse the blueprint"),
        ("- ".repeat(50_000), "Failed to parse the blueprint"),
        ("[".repeat(50_000), "Failed to parse the blueprint"),
        ("a: 1\na: 2".to_owned(), "duplicate"),
        ("formatVersion: 7".to_owned(), "Format version '7' is not supported"),
        ("inputs: {n: {type: int}}".to_owned(), "Type 'int' is not one of"),
        ("resources: [vm]".to_owned(), "Must be a mapping"),
        ("resources: {vm: {type: Machine}}".to_owned(), "Resource type 'Machine' not found"),
        ("resources: {vm: 3}".to_owned(), "Resource type is mandatory"),
        (machine("dependsOn: [vm]"), "Cyclic dependency"),
        (machine("properties: {a: '${input.size}'}"), "Input 'size' not found"),
        (machine("properties: {a: '${resource.net.id}'}"), "Resource 'net' not found"),
        (machine("properties: {a: '${1 +}'}"), "Invalid expression '${1 +}'"),
        (
            machine(&format!("properties: {{a: '${{{}'}}", "(".repeat(50_000))),
            "nested more than 32 deep",
        ),
        (
            machine(&format!("properties: {{a: '${{{}1}}'}}", "1+".repeat(50_000))),
            "more than 200 terms",
        ),
    ];
    for (content, message) in cases {
        let draft = json!({"name": "bad", "projectId": vra.platform(), "content": content});
        let saved = vra.post(BLUEPRINTS, draft).expect(201);
        let checked = vra
            .post("/blueprint/api/blueprint-validation", json!({"content": content}))
            .expect(200);
        assert_eq!(
            (&saved["valid"], &checked["valid"]),
            (&json!(false), &json!(false)),
            "{message}"
        );
        let said = text(&checked["validationMessages"][0]["message"]);
        assert!(said.contains(message), "{said}");
        assert!(vra.request_inline(&content, json!({})).refusal(400).contains(message));
    }
    assert_eq!(vra.deployments(), []);
}

#[test]
fn the_schema_has_only_the_fields_that_the_server_knows() {
    both_ways(Quirk::FloatBounds, |vra, on| {
        let id = vra.create_blueprint("platform", "typed", TYPED).unwrap();
        let schema = vra.get(&format!("{BLUEPRINTS}/{id}/inputs-schema"));
        assert_eq!(schema["required"], json!(["nodes"]));
        assert_eq!(
            schema["properties"]["nodes"]["maximum"].to_string(),
            if on { "5.0" } else { "5" }
        );
        assert_eq!(schema["properties"]["nodes"]["colour"], Value::Null);
        assert_eq!(column(&schema["properties"]["size"]["oneOf"], "const"), ["s", "l"]);
    });
}

#[test]
fn inputs_are_checked() {
    let vra = Vra::logged();
    let cases = [
        (json!({"size": "l"}), "nodes: A value is required"),
        (json!({"nodes": 9}), "nodes: Must not be more than 5"),
        (json!({"nodes": 1.5}), "nodes: Must be of type integer"),
        (json!({"nodes": 1, "size": "m"}), "size: Must be one of [s, l]"),
        (json!({"nodes": 1, "code": "A"}), "code: Must match the pattern ^[a-z]+$"),
        (json!({"nodes": 1, "code": "abcde"}), "code: Must not be more than 4 characters"),
        (json!({"nodes": 1, "disks": "[]"}), "disks: Must be of type array"),
        (json!({"nodes": 1, "disks": [{"gb": 0.5}]}), "disks[0].gb: Must not be less than 1"),
    ];
    for (inputs, message) in cases {
        let body = json!({"content": TYPED, "inputs": inputs});
        assert_eq!(
            vra.post("/blueprint/api/blueprint-validation", body).expect(200)["valid"],
            false
        );
        assert_eq!(
            vra.request_inline(TYPED, inputs).refusal(400),
            format!("Invalid inputs: $.inputs.{message}")
        );
    }
    vra.set_quirk(Quirk::InputsOptional, true);
    vra.request_inline(TYPED, json!({})).expect(202);
}

#[test]
fn inputs_read_back_converted_completed_and_encrypted() {
    let vra = Vra::logged();
    let sent = json!({"nodes": "2", "public": "true", "password": "hunter2", "disks": [{"gb": 8}], "typo": 1});
    vra.request_inline(TYPED, sent).expect(202);
    let deployment = vra.get(&format!("{}?expand=resources,lastRequest", vra.web()));
    assert!(!deployment.to_string().contains("hunter2"));
    let cipher = text(&deployment["inputs"]["password"]);
    assert!(cipher.starts_with("((secret:v1:"));
    let expected = json!({
        "nodes": 2, "size": "s", "code": "abc", "public": true, "password": cipher,
        "disks": [{"gb": 8, "thin": true}],
    });
    assert_eq!(
        (&deployment["inputs"], &deployment["blueprintId"]),
        (&expected, &json!("inline-blueprint"))
    );

    vra.set_quirk(Quirk::RequestInputsAsStrings, true);
    let machine = vra.machines("resourceId");
    assert_eq!(vra.act("Update", expected).expect(200)["inputs"]["nodes"], "2");
    assert_eq!(vra.deployment("web").unwrap().inputs["password"], "hunter2");
    assert_eq!(vra.machines("resourceId"), machine);
}
