//! A marker in every kind of secret is found nowhere, and nobody's text drives the terminal.

use std::sync::{Arc, Mutex};

use iac_core::prelude::*;
use iac_core::{Encryption, Engine, SavedPlan, testing};

use crate::harness::*;
use crate::platform::{Fault, Server};

const MARKER: &str = "MARKER";

fn secret(text: &str) -> Secret {
    format!("{MARKER}-{text}").into()
}

/// Runs `engine`, and fails if a secret is in anything that it shows or stores.
async fn run_watched(site: &Site, engine: Engine) -> Result<()> {
    let seen = Arc::new(Mutex::new(String::new()));
    let events = seen.clone();
    let engine = engine.listener(move |event| *events.lock().unwrap() += &format!("{event:?}"));
    let mut shown = format!("{engine:?}");
    if let Ok(plan) = engine.plan().await {
        shown +=
            &format!("{plan}{plan:?}{:?}{:?}{:?}", plan.warnings(), plan.drift(), plan.outputs());
        let file = tempfile::NamedTempFile::new().unwrap();
        plan.save(&file).unwrap();
        shown += &std::fs::read_to_string(&file).unwrap();
        shown += &format!("{:?}", SavedPlan::open(&file, None));
        for change in plan.changes() {
            let (before, after) = (change.before::<Server>(), change.after::<Server>());
            shown += &format!("{:?}{before:?}{after:?}", change.fields());
        }
    }
    let outcome = site.run(&engine).await;
    shown += &format!("{outcome:?}{}{}", site.stored().await, seen.lock().unwrap());
    assert!(!shown.contains(MARKER) && !shown.contains("console-key-of"), "{shown}");
    outcome.map(drop)
}

fn everywhere(version: &'static str, has_outputs: bool) -> impl Stack {
    move |s: &Scope| {
        let text = interpolate!("odd \"{}\"", secret(version));
        let builder = server("web").password(secret(version)).description(&text);
        assert!(!format!("{builder:?}{text:?}{:?}", secret(version)).contains(MARKER));
        let web = s.resource("web", builder);
        let data = s.resource("data", TerraformData::builder().input(web.description()));
        s.replace_triggered_by(&secret(version).value())
            .resource("id", RandomId::builder().byte_length(1));
        if !has_outputs {
            return Ok(());
        }
        s.sensitive_output("text", data.output());
        s.sensitive_output("key", web.console_key().map(|key| key.expose().clone()));
        Ok(())
    }
}

#[tokio::test(start_paused = true)]
async fn secrets_are_used_and_noticed_but_never_shown_or_stored() {
    // Encryption would hide a leak, and sensitive outputs need it.
    watch_every_stage(None).await;
    watch_every_stage(Some(Encryption::passphrase(secret("passphrase")))).await;
}

async fn watch_every_stage(key: Option<Encryption>) {
    assert!(!format!("{key:?}").contains(MARKER));
    let site = Site::new();
    let keyed = |engine| key.iter().cloned().fold(engine, Engine::encryption);
    let engine = |version| keyed(site.engine(everywhere(version, key.is_some())));
    run_watched(&site, engine("one")).await.unwrap();
    assert!(engine("one").plan().await.unwrap().is_empty());
    assert_eq!(
        actions(&engine("two").plan().await.unwrap()),
        ["Replace random_id.id", "Update cloud_server.web", "Update terraform_data.data"]
    );

    site.cloud.edit("web", |server| server.description = Some(format!("{MARKER} by hand")));
    site.cloud.fail("update", Fault::DieAfter);
    run_watched(&site, engine("two")).await.unwrap_err();
    run_watched(&site, engine("two")).await.unwrap();
    assert_eq!(site.cloud.server("web").password, Some(secret("two")));
    let state = engine("two").state().await.unwrap();
    let text = state.output("text").and_then(|text| text.value::<String>()).ok();
    assert_eq!(text.as_deref(), key.as_ref().and(Some("odd \"MARKER-two\"")));
    run_watched(&site, keyed(site.engine(nothing))).await.unwrap();
}

#[tokio::test(start_paused = true)]
async fn a_field_that_becomes_secret_in_a_failed_update_is_not_stored_in_clear() {
    for fault in [Fault::DieAfter, Fault::LoseReply] {
        for next in [server("web").description(secret("a")).cores(2), server("web").image("rocky")]
        {
            let site = Site::with(only(server("web"))).await;
            site.cloud.fail("update", fault);
            run_watched(&site, site.engine(only(server("web").description(secret("a")))))
                .await
                .unwrap_err();
            site.cloud.world().countdown = Some((0, Fault::DieBefore));
            run_watched(&site, site.engine(only(next))).await.unwrap_err();
        }
    }
}

#[tokio::test(start_paused = true)]
async fn an_error_that_quotes_a_secret_is_masked() {
    let site = Site::new();
    let refused = site.engine(only(server("web").description(secret("forbidden"))));
    assert_has(
        run_watched(&site, refused).await.unwrap_err(),
        &["bad description: (sensitive value)"],
    );

    let converted = secret("a").value().try_map(|text| Err::<String, _>(format!("{text} is bad")));
    let unconverted = site.engine(only(server("web").description(converted)));
    assert_has(run_watched(&site, unconverted).await.unwrap_err(), &["withheld", "secrets.rs:"]);
}

#[test]
fn a_secret_goes_nowhere_that_is_shown() {
    let stack = |s: &Scope, _: &()| {
        let web = s.resource("web", server("web").ip(secret("a")));
        s.output("password", secret("b"));
        s.output("key", web.console_key().map(|key| key.expose().clone()));
        s.known(secret("c").value()).map(drop)
    };
    let error = testing::plan(stack, ()).unwrap_err().to_string();
    assert_has(
        &error,
        &[
            "field cannot take a secret",
            "output.password",
            "output.key",
            "cannot become plain data",
        ],
    );
    assert!(!error.contains(MARKER));
}

#[tokio::test(start_paused = true)]
async fn equal_secrets_have_different_digests_and_survive_a_move() {
    let stack = |name: &'static str| {
        move |s: &Scope| {
            s.moved("cloud_server.old", "cloud_server.new");
            s.count(name, 2, |index| server(&format!("web{index}")).password(secret("a")));
            Ok(())
        }
    };
    let site = Site::with(|s: &Scope| {
        s.count("old", 2, |index| server(&format!("web{index}")).password(secret("a")));
        Ok(())
    })
    .await;
    let state = site.state().await;
    let digests: Vec<_> = state
        .addresses()
        .iter()
        .map(|at| state.attributes(at).unwrap()["password"].clone())
        .collect();
    assert!(digests[0].is_string() && digests[0] != digests[1]);
    site.apply(stack("new")).await;
    assert!(site.cloud.changes().is_empty());
}

#[tokio::test(start_paused = true)]
async fn a_sensitive_output_needs_a_passphrase_or_consent() {
    let stack = |s: &Scope| {
        s.sensitive_output("token", secret("a"));
        Ok(())
    };
    let site = Site::new();
    assert_has(site.plan_error(stack).await, &["IAC_PASSPHRASE", "store_secrets_in_clear"]);
    site.apply(move |s: &Scope| {
        s.store_secrets_in_clear();
        stack(s)
    })
    .await;
    assert_has(site.stored().await, &[MARKER]);

    let encrypted = site.engine(stack).passphrase("right");
    encrypted.rekey(None).await.unwrap();
    assert!(encrypted.plan().await.unwrap().is_empty() && !site.stored().await.contains(MARKER));
}

#[tokio::test(start_paused = true)]
async fn control_characters_are_shown_escaped() {
    const NASTY: &str = "odd\u{1b}[2J\u{7}\r\u{9b}\u{202e}\u{7f}";
    let stack = |text: String| {
        move |s: &Scope| {
            s.for_each("web", [NASTY], |name, _| {
                server(name).description(&text).tags([&text]).disk(disk(&text, 1))
            });
            s.output("map", IndexMap::from([(&text, format!("{text}\n{text}"))]));
            Ok(())
        }
    };
    let site = Site::new();
    let mut shown = site.plan(stack(NASTY.into())).await.to_string();
    site.apply(stack(NASTY.into())).await;
    assert_eq!(site.cloud.server_names(), [NASTY]);
    site.cloud.edit(NASTY, |server| server.description = Some(format!("{NASTY}\n{NASTY}")));
    let plan = site.plan(stack(format!("{NASTY}\n2"))).await;
    shown += &format!("{plan}{}{}", plan.warnings()[0], site.plan(nothing).await);
    shown += &site.apply_error(stack(format!("forbidden{NASTY}"))).await;
    assert!(
        shown.contains("odd\\u001b[2J") && shown.contains("bad description: forbiddenodd\\u{1b}")
    );
    assert!(
        !shown.contains(|c: char| c == '\u{202e}' || (c.is_control() && c != '\n')),
        "{shown:?}"
    );
}
