//! The messages that `-json` prints, one a line, as in Terraform's machine-readable interface.

use std::time::{Duration, SystemTime};

use serde_json::{Value as Json, json};

use super::change::Declared;
use super::diagnostic::described;
use super::plan::output_changes;
use super::values::{index, stored_output};
use super::{TERRAFORM_VERSION, put};
use crate::backend::Verb;
use crate::{Action, Address, Applied, Change, Diagnostic, Event, Plan, Summary};

/// The first message of every stream.
pub fn version() -> Json {
    let fields = json!({ "terraform": TERRAFORM_VERSION, "ui": "1.2" });
    message("version", format!("iac-core {}", env!("CARGO_PKG_VERSION")), fields)
}

/// A line of text that has no message of its own.
pub fn log(text: &str) -> Json {
    message("log", text.to_owned(), json!({}))
}

/// An error or a warning.
pub fn diagnostic(diagnostic: &Diagnostic) -> Json {
    let (level, title) =
        if diagnostic.is_error() { ("error", "Error") } else { ("warn", "Warning") };
    let text = format!("{title}: {}", diagnostic.summary());
    let mut message = message("diagnostic", text, json!({ "diagnostic": described(diagnostic) }));
    message["@level"] = level.into();
    message
}

/// The message for `event`, if it has one.
pub fn event(event: &Event) -> Option<Json> {
    Some(match event {
        Event::WaitingForLock { .. } => log("Waiting for the state lock..."),
        Event::Refreshing { .. } | Event::Applying { .. } => return None,
        Event::Refreshed { address } => {
            hook("refresh_complete", address, "Refresh complete", json!({}))
        }
        Event::Imported { address, id } => {
            let fields = json!({ "action": "import", "id_key": "id", "id_value": id });
            hook("apply_complete", address, "Import complete", fields)
        }
        Event::Adopted { address } => {
            hook("apply_complete", address, "Adoption complete", json!({ "action": "import" }))
        }
        Event::Started { address, verb } => {
            let (action, doing, _) = words(*verb);
            hook("apply_start", address, &format!("{doing}..."), json!({ "action": action }))
        }
        Event::Progress { address, message } => hook("apply_progress", address, message, json!({})),
        Event::Finished { address, verb, elapsed } => {
            ending("apply_complete", "complete", address, *verb, *elapsed)
        }
        Event::Failed { address, verb, elapsed } => {
            ending("apply_errored", "errored", address, *verb, *elapsed)
        }
        Event::Warning(warning) => diagnostic(warning),
    })
}

/// The messages for a plan: drift, changes, their summary, the outputs and the warnings.
pub fn plan(plan: &Plan) -> Vec<Json> {
    let drift = plan.drift.iter().map(|drift| {
        let action = if drift.is_deleted() { "delete" } else { "update" };
        let change = json!({ "resource": resource(drift.address()), "action": action });
        let text = format!("{}: Drift detected ({action})", drift.address());
        message("resource_drift", text, json!({ "change": change }))
    });
    let mut changes: Vec<&Change> = plan.changes().collect();
    changes.sort_by_key(|change| &change.id);
    let declared = Declared::of(&plan.graph);
    let mut messages: Vec<Json> =
        drift.chain(changes.into_iter().map(|change| planned(change, &declared))).collect();

    let Summary { add, change, destroy, .. } = plan.summary();
    let text = format!("Plan: {add} to add, {change} to change, {destroy} to destroy.");
    messages.push(summary(text, plan.summary(), "plan"));
    messages.extend(outputs(output_changes(plan).map(|(name, action, before, after)| {
        let sensitive = before.sensitive == true || after.sensitive == true;
        (name, json!({ "sensitive": sensitive, "action": word(action) }))
    })));
    messages.extend(plan.warnings().iter().map(diagnostic));
    messages
}

/// The messages that end a successful apply: its summary and the outputs.
pub fn applied(applied: &Applied) -> Vec<Json> {
    let Summary { add, change, destroy, .. } = applied.summary();
    let (operation, text) = if applied.is_destroy {
        ("destroy", format!("Destroy complete! Resources: {destroy} destroyed."))
    } else {
        let counts = format!("{add} added, {change} changed, {destroy} destroyed");
        ("apply", format!("Apply complete! Resources: {counts}."))
    };
    let stored = applied.state().outputs().map(|output| (output.name(), stored_output(output)));
    [summary(text, applied.summary(), operation)].into_iter().chain(outputs(stored)).collect()
}

fn planned(change: &Change, declared: &Declared<'_>) -> Json {
    let action = match change.action {
        Action::Keep if change.takeover().is_some() => "import",
        Action::Keep if change.previous_address().is_some() => "move",
        action => word(action),
    };
    // The stream has shorter names for the reasons to replace.
    let reason = declared.reason(change).map(|reason| match reason {
        "replace_by_request" => "requested",
        "replace_by_triggers" => "replace_triggered_by",
        other => other.trim_start_matches("replace_because_"),
    });
    let mut fields = json!({ "resource": resource(change.address()), "action": action });
    put(&mut fields, "previous_resource", change.previous_address().map(resource));
    put(&mut fields, "reason", reason);
    put(&mut fields, "importing", change.import_id().map(|id| json!({ "id": id })));
    put(&mut fields, "adopting", change.is_adopted().then_some(true));
    let text = format!("{}: Plan to {action}", change.address());
    message("planned_change", text, json!({ "change": fields }))
}

fn summary(text: String, summary: Summary, operation: &str) -> Json {
    let Summary { import, adopt, add, change, destroy, forget } = summary;
    let mut changes = json!({
        "add": add, "change": change, "import": import, "remove": destroy, "forget": forget,
        "operation": operation,
    });
    put(&mut changes, "adopt", (adopt > 0).then_some(adopt));
    message("change_summary", text, json!({ "changes": changes }))
}

fn outputs<'a>(outputs: impl Iterator<Item = (&'a str, Json)>) -> Option<Json> {
    let outputs: Json = outputs.collect();
    let count = outputs.as_object().map(|all| all.len()).filter(|count| *count > 0)?;
    Some(message("outputs", format!("Outputs: {count}"), json!({ "outputs": outputs })))
}

fn ending(kind: &str, outcome: &str, address: &Address, verb: Verb, elapsed: Duration) -> Json {
    let ((action, _, work), seconds) = (words(verb), elapsed.as_secs());
    let fields = json!({ "action": action, "elapsed_seconds": seconds });
    hook(kind, address, &format!("{work} {outcome} after {seconds}s"), fields)
}

fn hook(kind: &str, address: &Address, text: &str, mut fields: Json) -> Json {
    fields["resource"] = resource(address);
    message(kind, format!("{address}: {text}"), json!({ "hook": fields }))
}

fn resource(address: &Address) -> Json {
    let inside_module = address.as_str()[address.module().len()..].trim_start_matches('.');
    json!({
        "addr": address.as_str(),
        "module": address.module(),
        "resource": inside_module,
        "implied_provider": address.type_name().split('_').next(),
        "resource_type": address.type_name(),
        "resource_name": address.name(),
        "resource_key": address.key().map(index),
    })
}

fn message(kind: &str, text: String, mut fields: Json) -> Json {
    fields["@level"] = "info".into();
    fields["@message"] = text.into();
    fields["@module"] = "terraform.ui".into();
    fields["@timestamp"] = humantime::format_rfc3339_micros(SystemTime::now()).to_string().into();
    fields["type"] = kind.into();
    fields
}

fn word(action: Action) -> &'static str {
    match action {
        Action::Keep => "noop",
        Action::Create => "create",
        Action::Update => "update",
        Action::Replace | Action::ReplaceCreatingFirst => "replace",
        Action::Delete => "delete",
        Action::Forget => "remove",
        Action::Read => "read",
    }
}

fn words(verb: Verb) -> (&'static str, &'static str, &'static str) {
    match verb {
        Verb::Create => ("create", "Creating", "Creation"),
        Verb::Update => ("update", "Modifying", "Modifications"),
        Verb::Delete => ("delete", "Destroying", "Destruction"),
    }
}
