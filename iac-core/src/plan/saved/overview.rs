//! A plan's changes in a line each, for a merge request.

use super::SavedPlan;
use super::format::{File, Resource};
use crate::render::markdown::{Row, markdown};
use crate::{Plan, Result};

impl Plan {
    /// The plan as Markdown: its summary, a table of changes, and its text folded away.
    pub fn to_markdown(&self) -> Result<String> {
        Ok(SavedPlan(File::new(self, Vec::new())?).to_markdown())
    }
}

impl SavedPlan {
    /// As [`Plan::to_markdown`].
    pub fn to_markdown(&self) -> String {
        let mut rows: Vec<Row<'_>> =
            self.0.resources.iter().filter(|resource| resource.changes).map(row).collect();
        rows.sort_by_key(|row| !row.is_destructive);
        markdown(&rows, &self.0.text)
    }
}

fn row(resource: &Resource) -> Row<'_> {
    let fields = |effect: &'static str| {
        let having = resource.fields.iter().filter(move |(_, field)| field.effect == effect);
        having.map(|(path, _)| path.as_str())
    };
    let action = match resource.action.as_str() {
        "keep" if resource.import.is_some() => "import",
        "keep" if resource.adopt => "adopt",
        "keep" if resource.previous_address.is_some() => "move",
        "delete" => "destroy",
        "replace_creating_first" => "replace",
        other => other,
    };
    let mut notes = Vec::new();
    let effects: &[_] = match action {
        "replace" => &[("replace", "forced by")],
        "update" => &[("destructive", "loses the data of"), ("restart", "restarts for")],
        _ => &[],
    };
    for (effect, words) in effects {
        notes.extend(fields(effect).map(|path| (*words, Some(path))));
    }
    for (words, text) in [
        ("deposed object", &resource.deposed),
        ("moved from", &resource.previous_address),
        ("imported from", &resource.import),
    ] {
        notes.extend(text.as_deref().map(|text| (words, Some(text))));
    }
    notes.extend(resource.adopt.then_some(("taken over from Terraform", None)));
    notes.extend(resource.prevent_destroy.map(|is_set| {
        (if is_set { "`prevent_destroy` is set" } else { "`prevent_destroy` is lifted" }, None)
    }));
    let is_destructive =
        matches!(action, "destroy" | "replace") || fields("destructive").next().is_some();
    Row { address: &resource.address, action, is_destructive, notes }
}
