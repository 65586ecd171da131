//! Secret inputs reach the server and nothing else.

use iac_core::prelude::*;
use iac_core::store::Store;
use iac_sim::Fault;
use iac_sim::vra::Config;
use vra_client::api::RequestLog;

use crate::lab::{Lab, Origin, Stack, WEB, from_content, shown};

/// `extra` is not encrypted, so the server hands it back, also inside the machine's properties.
fn content() -> String {
    let inputs = "inputs:\n  word: { type: string, encrypted: true, minLength: 8 }\n  extra: { type: string, default: none }\n";
    WEB.replace("inputs:\n", inputs)
        .replace("name: web", "name: web\n      note: ${input.word} ${input.extra}")
}

fn stack(word: &'static str, extra: Option<&'static str>, count: u32) -> impl Stack {
    move |s: &Scope| {
        let web = from_content(s, &content()).input("vmCount", count).secret_input("word", word);
        let web =
            s.resource("web", extra.into_iter().fold(web, |web, it| web.secret_input("extra", it)));
        s.output("address", web.ip_address());
        s.output("properties", web.resource_properties_by_name());
    }
}

async fn assert_hidden(lab: &Lab, seen: &str) {
    let stored = lab.store.read().await.unwrap();
    let bytes = [stored.snapshot(), stored.journal()].concat();
    let everything = format!("{seen}{}{}", String::from_utf8_lossy(&bytes), lab.progress());
    assert!(everything.contains("iac-digest:") && !everything.contains("marker"), "{everything}");
}

with_and_without_quirks!(they_are_in_no_plan_log_or_state, nor_after_a_failure);

async fn they_are_in_no_plan_log_or_state(config: Config) {
    let lab = Lab::start(config);
    let log = tempfile::NamedTempFile::new().unwrap();
    let logged = lab.config().request_log(RequestLog::open(log.path()).unwrap().with_bodies());
    for (word, extra, count) in [
        ("marker-one", Some("marker-extra"), 1),
        ("marker-one", Some("marker-extra"), 2),
        ("marker-two", None, 2),
    ] {
        let engine = lab.engine_with(logged.clone().into(), stack(word, extra, count));
        let plan = engine.plan().await.unwrap();
        let seen = format!("{}{plan:?}", shown(&plan));
        engine.apply(plan).await.unwrap();
        lab.assert_settled(stack(word, extra, count)).await;
        assert_eq!(
            (lab.input("word"), lab.input("extra")),
            (word.into(), extra.unwrap_or("none").into())
        );
        assert_hidden(&lab, &(seen + &std::fs::read_to_string(&log).unwrap())).await;
    }
}

async fn nor_after_a_failure(config: Config) {
    let lab = Lab::start(config);
    lab.apply(stack("marker-one", None, 1)).await;
    let changed = stack("marker-one", Some("marker-extra"), 1);
    let engine = lab.engine(changed.clone());
    let plan = engine.plan().await.unwrap();
    lab.inject(Origin::Inline.update(), Fault::fail_task("Cannot use marker-extra", &[]));
    let error = engine.apply(plan).await.unwrap_err().to_string();
    assert_holds!(error, "Cannot use");
    assert_hidden(&lab, &(error + &shown(&lab.plan(changed.clone()).await))).await;

    lab.apply(changed).await;
    assert_eq!(lab.input("extra"), "marker-extra");
    assert_hidden(&lab, "").await;
}

#[tokio::test]
async fn one_that_is_ignored_is_not_overwritten_with_its_digest() {
    let lab = Lab::start(Config::default());
    lab.apply(stack("marker-one", Some("marker-extra"), 1)).await;
    let changed = stack("marker-two", Some("marker-other"), 2);
    lab.apply(move |s: &Scope| changed(&s.ignore_changes(vra_client::Deployment::SECRET_INPUTS)))
        .await;
    assert_eq!(
        (lab.input("word"), lab.input("extra")),
        ("marker-one".into(), "marker-extra".into())
    );
}

#[tokio::test]
async fn mistakes_with_them_fail_the_plan_without_showing_them() {
    let lab = Lab::start(Config::default());
    let short = lab.plan_error(stack("marker", None, 1)).await;
    assert_holds!(short, "the input word must be at least 8 characters long");
    let plain = |s: &Scope| {
        s.resource(
            "web",
            from_content(s, &content()).input("vmCount", 1).input("word", "marker-one"),
        );
    };
    let plain = lab.plan_error(plain).await;
    assert_holds!(plain, "the input word is encrypted", "secret_input");
    assert!(!(short + &plain).contains("marker"));
}

#[tokio::test]
async fn a_whole_object_can_be_one() {
    let lab = Lab::start(Config::default());
    let fields = "{ user: { type: string }, word: { type: string, encrypted: true } }";
    let content = WEB.replace(
        "inputs:\n",
        &format!("inputs:\n  login: {{ type: object, properties: {fields} }}\n"),
    );
    let login = serde_json::json!({"user": "ops", "word": "marker-one"});
    let secret = Secret::new(login.clone());
    let plan = lab
        .apply(move |s: &Scope| {
            let web = from_content(s, &content).input("vmCount", 1).secret_input("login", &secret);
            s.resource("web", web.secret_input("vmSize", None::<&str>));
        })
        .await;
    assert_eq!((lab.input("login"), lab.input("vmSize")), (login, "small".into()));
    assert_hidden(&lab, &plan).await;
}

#[tokio::test]
async fn one_that_is_part_of_a_machines_name_does_not_block_a_reviewed_deletion() {
    let lab = Lab::start(Config::default());
    let stack = |count: u32| {
        move |s: &Scope| {
            let web = from_content(s, &content().replace("name: web", "name: postgres"));
            s.resource("web", web.input("vmCount", count).secret_input("word", "postgres"));
        }
    };
    lab.apply(stack(2)).await;
    assert_holds!(lab.apply(stack(1)).await, "vRA will delete vm[1] ((sensitive value)-");
    assert_eq!(lab.machine_ids().len(), 1);
}
