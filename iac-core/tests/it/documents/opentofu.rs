//! Our documents beside those of real OpenTofu, for one stack in both languages.

use std::path::Path;
use std::process::Command;

use iac_core::documents::{self, stream};
use iac_core::prelude::*;
use serde_json::Value as Json;

use super::heard;
use crate::harness::*;

const HCL: &str = r#"
variable "round" { type = number }
resource "terraform_data" "kept" {}
resource "terraform_data" "counted" { count = 3 - var.round }
resource "terraform_data" "keyed" { for_each = toset(var.round == 1 ? ["a", "b \"c\""] : ["a", "d"]) }
resource "terraform_data" "replaced" {
  triggers_replace = var.round
  depends_on       = [terraform_data.kept]
}
module "site" {
  source   = "./site"
  for_each = toset(var.round == 1 ? ["x", "y"] : ["x"])
}
output "round" { value = var.round }
output "same" { value = "same" }
output "late" { value = terraform_data.replaced.id }
"#;

fn rust(round: usize) -> impl Stack {
    move |s: &Scope| {
        let data = TerraformData::builder;
        let kept = s.resource("kept", data());
        s.count("counted", 3 - round, |_| data());
        s.for_each("keyed", ["a", if round == 1 { "b \"c\"" } else { "d" }], |_, _| data());
        let replaced = s.depends_on(&kept).resource("replaced", data().triggers_replace(round));
        s.modules("site", &["x", "y"][..3 - round], |s, _, _| {
            Ok(s.module("inner").resource("it", data()))
        })?;
        s.output("round", round);
        s.output("same", "same");
        s.output("late", replaced.id());
        Ok(())
    }
}

/// Each JSON value that `tofu` prints.
fn tofu(folder: &Path, words: &str) -> Vec<Json> {
    let mut command = Command::new("tofu");
    command.args(words.split(' ')).current_dir(folder);
    command.env("CHECKPOINT_DISABLE", "1").env("AWS_EC2_METADATA_DISABLED", "true");
    let ran = command.output().unwrap();
    assert!(ran.status.success(), "{ran:?}");
    serde_json::Deserializer::from_slice(&ran.stdout).into_iter().map(Result::unwrap).collect()
}

/// `json` without what differs by design or by chance, and with lists of objects sorted.
fn comparable(json: &Json) -> Json {
    const LEFT_OUT: &str = "terraform_version provider_name timestamp variables configuration \
        relevant_attributes applyable complete @message @module @timestamp id_key id_value \
        elapsed_seconds";
    match json {
        Json::String(text) if text.len() == 36 && text.matches('-').count() == 4 => "UUID".into(),
        Json::Array(items) => {
            let mut items: Vec<Json> = items.iter().map(comparable).collect();
            items.sort_by_key(|item| item.is_object().then(|| item.to_string()));
            items.into()
        }
        Json::Object(entries) => {
            let entries =
                entries.iter().filter(|(key, _)| !LEFT_OUT.split(' ').any(|it| it == *key));
            entries.map(|(key, value)| (key.as_str(), comparable(value))).collect()
        }
        other => other.clone(),
    }
}

#[track_caller]
fn assert_alike(ours: impl Into<Json>, theirs: impl Into<Json>) {
    let [ours, theirs] = [ours.into(), theirs.into()].map(|it| format!("{:#}", comparable(&it)));
    let diff = similar::TextDiff::from_lines(&theirs, &ours);
    assert!(ours == theirs, "{}", diff.unified_diff().context_radius(8).header("tofu", "ours"));
}

#[tokio::test(start_paused = true)]
#[ignore = "needs tofu"]
async fn plans_states_and_streams_are_tofus() {
    let (site, folder) = (Site::new(), tempfile::tempdir().unwrap());
    let folder = folder.path();
    std::fs::create_dir_all(folder.join("site/inner")).unwrap();
    for (file, text) in [
        ("main.tf", HCL),
        ("site/main.tf", "module \"inner\" { source = \"./inner\" }"),
        ("site/inner/main.tf", "resource \"terraform_data\" \"it\" {}"),
    ] {
        std::fs::write(folder.join(file), text).unwrap();
    }
    tofu(folder, "init -json -plugin-dir=site");
    let schema = |document: &Json, provider: &str| {
        document["provider_schemas"][provider]["resource_schemas"]["terraform_data"].clone()
    };
    assert_alike(
        schema(&documents::schemas(&site.engine(nothing)), "iac.invalid/iac/builtin"),
        schema(&tofu(folder, "providers schema -json")[0], "terraform.io/builtin/terraform"),
    );
    let changes = |mut messages: Vec<Json>| {
        let others = ["version", "refresh_start", "refresh_complete"];
        messages.retain(|message| !others.iter().any(|kind| message["type"] == *kind));
        messages
    };

    for round in [1, 2] {
        let (engine, events) = heard(site.engine(rust(round)));
        let plan = engine.plan().await.unwrap();
        let theirs = tofu(folder, &format!("plan -json -out=plan -var=round={round}"));
        assert_alike(stream::plan(&plan), changes(theirs));
        let [ours, theirs] = [documents::plan(&plan), tofu(folder, "show -json plan").remove(0)]
            .map(|mut plan| {
                // OpenTofu puts the planned outputs into the prior state.
                let mut prior = plan["prior_state"].take();
                plan["prior_resources"] = prior["values"]["root_module"]["resources"].take();
                plan
            });
        assert_alike(ours, theirs);

        let applied = engine.apply(plan).await.unwrap();
        let ours = [events.lock().unwrap().clone(), stream::applied(&applied)].concat();
        let mut theirs = changes(tofu(folder, "apply -json plan"));
        theirs.retain(|message| message["type"] != "planned_change");
        assert_alike(changes(ours), theirs);
        assert_alike(vec![documents::state(applied.state())], tofu(folder, "show -json"));
    }
}
