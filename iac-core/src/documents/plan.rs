//! A plan's document.

use std::collections::{BTreeMap, HashSet};
use std::time::SystemTime;

use serde_json::{Value as Json, json};

use super::change::{Declared, Subject, actions, transition};
use super::masked::Masked;
use super::values::{document, stored_output, stored_resources, values};
use super::{TERRAFORM_VERSION, put};
use crate::data::Data;
use crate::state::terraform_type;
use crate::{Action, Error, OutputChange, Plan, Result, SavedPlan};

/// What `show -json` prints for a plan.
///
/// It has no `variables`, any of which may be a secret, and no `configuration`, which is Rust.
pub fn plan(plan: &Plan) -> Json {
    let mut subjects: Vec<_> =
        plan.resources.iter().filter_map(|change| Subject::new(plan, change)).collect();
    subjects.sort_by_key(|subject| &subject.change.id);

    // What the plan does not reach stays as it is stored.
    let mut untouched = stored_resources(&plan.state);
    for existing in plan.resources.iter().filter_map(|change| change.existing.as_ref()) {
        untouched.remove(&existing.stored_as);
    }
    let (mut prior, mut planned) = (untouched.clone(), untouched);
    for subject in &subjects {
        let placed = |resource| (subject.change.id.clone(), resource);
        prior.extend(subject.prior().map(placed));
        planned.extend(subject.planned().map(placed));
    }

    let stored = || plan.state.outputs().map(|output| (output.name(), stored_output(output)));
    let mut outputs: BTreeMap<&str, Json> = stored().collect();
    for output in &plan.outputs {
        outputs.remove(output.name());
        outputs.extend(planned_output(&output.after).map(|value| (output.name(), value)));
    }

    let declared = Declared::of(&plan.graph);
    let changes = subjects.iter().filter_map(|subject| subject.entry(&declared));
    let drifted: HashSet<_> = plan.drift.iter().map(|drift| drift.address()).collect();
    let drift = subjects.iter().filter(|subject| {
        subject.change.id.deposed.is_none() && drifted.contains(subject.change.address())
    });
    let output_changes = output_changes(plan)
        .map(|(name, action, before, after)| (name, transition(actions(action), before, after)));
    let prior = document(values(prior, stored().collect()));

    let mut document = json!({
        "format_version": "1.2",
        "terraform_version": TERRAFORM_VERSION,
        "planned_values": values(planned, outputs.into_iter().collect()),
        "timestamp": humantime::format_rfc3339_seconds(SystemTime::now()).to_string(),
        "applyable": !plan.is_empty(),
        "complete": plan.options.targets.is_empty() && plan.options.excluded.is_empty(),
        "errored": false,
    });
    put(&mut document, "resource_drift", drift.filter_map(Subject::drift).collect::<Json>());
    put(&mut document, "resource_changes", changes.collect::<Json>());
    put(&mut document, "output_changes", output_changes.collect::<Json>());
    put(&mut document, "prior_state", prior.get("values").is_some().then_some(prior));
    document
}

/// As [`plan`], from a file. It needs neither the stack nor state.
pub fn saved_plan(saved: &SavedPlan) -> Result<Json> {
    let text = saved.document().ok_or_else(|| {
        Error::new("this plan was saved without its JSON form").with_detail("Plan again.")
    })?;
    Ok(serde_json::from_str(text)?)
}

fn planned_output(value: &Data) -> Option<Json> {
    match value {
        Data::Known(json) => {
            Some(json!({ "sensitive": false, "type": terraform_type(json), "value": **json }))
        }
        _ if value.is_absent() => None,
        _ => Some(json!({ "sensitive": value.is_secret() })),
    }
}

/// Each output's name, what happens to it, and its value before and after.
pub(super) fn output_changes(plan: &Plan) -> impl Iterator<Item = (&str, Action, Masked, Masked)> {
    let changing: HashSet<&str> = plan.outputs.iter().map(OutputChange::name).collect();
    let kept = plan.state.outputs.iter().filter(move |(name, _)| !changing.contains(name.as_str()));
    let kept = kept.map(|(name, stored)| {
        let value = Masked::of(None, &Data::leaf(stored.value.clone(), stored.sensitive));
        (name.as_str(), Action::Keep, value.clone(), value)
    });
    kept.chain(plan.outputs.iter().map(|output| {
        let action = match (output.before.is_absent(), output.after.is_absent()) {
            (true, _) => Action::Create,
            (_, true) => Action::Delete,
            _ => Action::Update,
        };
        let masked = |value: &Data| match value {
            Data::Known(_) if output.is_sensitive() => Masked::secret(),
            _ => Masked::of(None, value),
        };
        (output.name(), action, masked(&output.before), masked(&output.after))
    }))
}
