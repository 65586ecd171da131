//! `templatefile` in a stack, with values that are unknown, secret or faulty.

use std::sync::{Arc, Mutex};

use iac_core::prelude::*;
use iac_core::store::MemoryStore;
use iac_core::template::{Template, TemplateVars};
use iac_core::{Engine, Plan, Planned, testing};
use serde::Serialize;
use serde_json::json;

use super::{Folder, refusal};

/// Plans `text` as a resource's input. `id` is unknown, and `password` is secret.
fn plan(text: &str) -> Result<Plan> {
    let folder = Folder::with(&[("t.tftpl", text)]);
    let stack = |s: &Scope, (): &()| {
        let id = s.resource("id", RandomId::builder().byte_length(4)).hex();
        let (server, password) = (json!({ "name": "web" }), Secret::new("hunter2"));
        let text = templatefile(folder.file("t.tftpl"), vars! { id, server, password });
        s.resource("text", TerraformData::builder().input(text));
        Ok(())
    };
    testing::plan(stack, ())
}

fn output(text: Value<String>) -> Result<Option<String>> {
    let stack = |s: &Scope, (): &()| {
        s.output("text", &text);
        Ok(())
    };
    Ok(match testing::plan(stack, ())?.outputs()[0].after() {
        Planned::Known(text) => text.as_str().map(str::to_owned),
        _ => None,
    })
}

fn parsed(text: &str) -> Template {
    Template::parse("t", text).unwrap()
}

#[test]
fn variables_come_from_a_struct_a_map_names_or_pairs() {
    #[derive(Serialize)]
    struct Server {
        name: &'static str,
        port: u16,
    }
    let (server, name, port) = (Server { name: "web", port: 80 }, "web", &Value::new(80));
    let other = Server { port: 1, ..server };
    for variables in [
        TemplateVars::from(&server),
        json!({ "name": "web", "port": 80 }).into(),
        vars! { name, port },
        vars! { name = name.to_owned(), port = port.map(|port| port * 2 - 80), },
        vars! { ..other, port = 80 },
        [("name", "web"), ("port", "80")].into_iter().collect(),
    ] {
        let text = parsed("${name}:${port}").render_value(variables);
        assert_eq!(output(text).unwrap().unwrap(), "web:80");
    }
    assert_eq!(output(parsed("plain").render_value(vars! {})).unwrap().unwrap(), "plain");
    assert!(refusal(output(parsed("").render_value([1])))[0].contains("a struct or a map"));
}

#[tokio::test]
async fn an_unknown_value_is_waited_for() {
    let rendered = Arc::new(Mutex::new(None));
    let seen = rendered.clone();
    let stack = move |s: &Scope, (): &()| {
        let id = s.resource("id", RandomId::builder().byte_length(4)).hex();
        let text = parsed("web-${upper(id)}").render_value(vars! { id });
        let kept = s.resource("kept", TerraformData::builder().input(text));
        let seen = seen.clone();
        let both = id.zip(&kept.output());
        s.output("done", both.map(move |both| *seen.lock().unwrap() = Some(both.clone())));
        Ok(())
    };
    let planned = testing::plan(&stack, ()).unwrap();
    assert_eq!(planned.created::<TerraformData>().next().unwrap().input, Unknown);

    let engine = Engine::new(stack, ()).store(MemoryStore::new());
    engine.apply(engine.plan().await.unwrap()).await.unwrap();
    let (id, text) = rendered.lock().unwrap().clone().unwrap();
    assert_eq!(text, Some(json!(format!("web-{}", id.to_uppercase()))));
}

#[test]
fn mistakes_fail_the_plan_while_a_value_is_unknown() {
    for (text, error) in [
        ("${id}\n${id", "t.tftpl:2 input: expected `}`"),
        ("${id}\n${HOME}", r#"t.tftpl:2 input: the template's variable "HOME" is not given"#),
        ("${id}\n${server.nme}", r#"t.tftpl:2 input: the map has no attribute "nme"; did you"#),
        ("%{ for x in [1] }${id}\n${server}%{ endfor }", "t.tftpl:2 input: cannot put a map"),
        ("%{ if id == \"\" }\n${uper(id)}%{ endif }", r#"t.tftpl:2 input: there is no function"#),
    ] {
        let errors = refusal(plan(text));
        assert!(errors[0].starts_with(error), "{errors:?}");
    }
}

#[test]
fn nothing_is_refused_that_an_unknown_value_may_put_right() {
    for text in [
        "${try(id, server.nme)}",
        "${can(id) ? 1 : server.nme}",
        "${id != \"\" || server.nme}",
        "${tonumber(\"x${id}\")}",
        "%{ if id == \"\" }${server.nme}%{ endif }",
        "%{ for x in split(\"\", id) }${x.y}%{ endfor }",
    ] {
        assert_eq!(plan(text).unwrap().summary().add, 2, "{text}");
    }
}

#[test]
fn a_secret_makes_the_text_secret_and_stays_out_of_errors() {
    let password = Secret::new("hunter2");
    let text = |text| parsed(text).render_value(vars! { password, hosts = json!({}) });
    assert!(refusal(output(text("${password}")))[0].contains("made from a secret"));
    assert_eq!(output(text("${upper(password)}").reveal()).unwrap().unwrap(), "HUNTER2");

    let error = output(text("\n${{ (password) = 1 }.hunter3}")).unwrap_err().to_string();
    assert!(error.contains("t:2") && !error.contains("hunter2"), "{error}");
    let unrelated = refusal(output(text("${password} ${hosts.a}")));
    assert_eq!(unrelated, [r#"t:1: the map has no attribute "a""#]);
}

#[test]
fn a_variables_error_and_a_missing_file_are_passed_on() {
    let faulty = vars! { a = Value::<u8>::error("no address is free") };
    assert!(
        refusal(output(parsed("${a}").render_value(faulty)))[0].ends_with("no address is free")
    );
    let absent = templatefile(Folder::with(&[]).file("absent.tftpl"), ());
    assert!(refusal(output(absent))[0].starts_with("absent.tftpl: cannot read the file"));
}

#[test]
fn a_file_from_windows_keeps_its_text() {
    let folder = Folder::with(&[]);
    let utf16: Vec<u8> = "\u{feff}ž ${a}\r\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
    let text = templatefile(folder.write("a.tftpl", utf16), vars! { a = 1 });
    assert_eq!(output(text).unwrap().unwrap(), "ž 1\r\n");
    assert_eq!(
        refusal(Template::read(folder.write("b.tftpl", b"a\n\x9e"))),
        ["b.tftpl:2: this line is not valid UTF-8; save the file as UTF-8"]
    );
}
