//! A plan as text that depends only on what it does.

use crate::data::{BlockSpec, Data, FieldSpec, Shape, Step, canonical, flags};
use crate::{Action, Change, FieldPath, Plan};

impl Plan {
    /// The changes, outputs and warnings, for a snapshot test. Each is sorted by name.
    ///
    /// It holds no colour, path or line number, and its layout stays the same from release to
    /// release, unlike that of `Display`. It shows no field that only the platform reports.
    /// A new object shows none that is unset or unknown, unless the stack declares it.
    ///
    /// ```
    /// use iac_core::prelude::*;
    ///
    /// fn stack(s: &Scope, _: &()) -> Result<()> {
    ///     s.output("suffix", s.resource("main", RandomId::builder().byte_length(4)).hex());
    ///     Ok(())
    /// }
    ///
    /// let expected = "create random_id.main\n  byte_length = 4\noutput suffix = (unknown)\n";
    /// assert_eq!(iac_core::testing::plan(stack, ())?.snapshot(), expected);
    /// # Ok::<(), iac_core::Error>(())
    /// ```
    pub fn snapshot(&self) -> String {
        let mut changes: Vec<&Change> = self.changes().collect();
        changes.sort_by_key(|change| &change.id);
        let outputs = self.outputs.iter();
        let outputs = outputs.map(|it| format!("output {} = {}\n", it.name, value(&it.after)));
        let mut warnings: Vec<String> = (self.warnings.iter())
            .map(|it| {
                let place = it.address().into_iter().chain(it.field());
                let place: String = place.map(|part| format!(" {part}")).collect();
                format!("warning{place}: {}\n", it.summary())
            })
            .collect();
        warnings.sort();
        changes.into_iter().map(Change::snapshot).chain(outputs).chain(warnings).collect()
    }
}

impl Change {
    pub(super) fn snapshot(&self) -> String {
        let mut lines = Vec::new();
        match (&self.desired, self.action) {
            (Some(desired), Action::Create | Action::Read | Action::Keep) => {
                let root = FieldPath::default();
                leaves(self.spec, &desired.after, &desired.config, &root, &mut lines);
            }
            _ => lines.extend(self.fields.iter().filter(|it| !it.field.has(flags::OUTPUT)).map(
                |field| {
                    let shown = |data: &Data| match field.field.nested() {
                        Some(spec) if !data.is_absent() => block(spec, data),
                        _ => in_unit(field.field, data),
                    };
                    format!(
                        "  {} = {} -> {}\n",
                        field.path,
                        shown(&field.before),
                        shown(&field.after)
                    )
                },
            )),
        }
        lines.sort();
        let moved = self.previous_address().map(|from| format!(" (was {from})"));
        let loss = match self.action {
            Action::Update if self.is_destructive() => " (loses data)",
            Action::Update if self.may_destroy() => " (may lose data)",
            _ => "",
        };
        format!(
            "{} {}{}{loss}\n{}",
            self.verb(),
            self.id,
            moved.unwrap_or_default(),
            lines.concat()
        )
    }

    fn verb(&self) -> &'static str {
        match self.action {
            Action::Keep => "keep",
            Action::Create => "create",
            Action::Update if self.restarts() => "update and restart",
            Action::Update => "update",
            Action::Replace => "replace",
            Action::ReplaceCreatingFirst => "replace, creating first,",
            Action::Delete => "destroy",
            Action::Forget => "forget",
            Action::Read => "read",
        }
    }
}

fn leaves(spec: &BlockSpec, data: &Data, declared: &Data, at: &FieldPath, lines: &mut Vec<String>) {
    for (index, field) in spec.fields.iter().enumerate() {
        let (data, declared) = (data.field(index), declared.field(index));
        let is_in_path =
            spec.key_index() == Some(index) && matches!(at.0.last(), Some(Step::Key(_)));
        let at = at.join(Step::Field(field.name));
        match (&field.shape, data) {
            _ if field.has(flags::OUTPUT) || is_in_path => {}
            (Shape::Block(spec), Data::Block(_)) => leaves(spec, data, declared, &at, lines),
            (Shape::Members(spec), Data::Members(members)) => {
                for (position, member) in members.iter().enumerate() {
                    let key = member.key(spec).unwrap_or(crate::Key::Index(position));
                    let declared = declared.member(spec, &key).unwrap_or(&Data::Unset);
                    leaves(spec, member, declared, &at.join(Step::Key(key)), lines);
                }
            }
            _ if data.is_absent() || (data.has_unknowns() && declared.is_absent()) => {}
            _ => lines.push(format!("  {at} = {}\n", in_unit(field, data))),
        }
    }
}

/// A block or a member that comes or goes as a whole.
fn block(spec: &BlockSpec, data: &Data) -> String {
    let mut lines = Vec::new();
    leaves(spec, data, data, &FieldPath::default(), &mut lines);
    lines.sort();
    format!("{{ {} }}", lines.iter().map(|line| line.trim()).collect::<Vec<_>>().join(", "))
}

fn in_unit(field: &FieldSpec, data: &Data) -> String {
    match (field.unit, data) {
        (Some(unit), Data::Known(json)) if json.is_number() => format!("{json} {unit}"),
        _ => value(data),
    }
}

fn value(data: &Data) -> String {
    match data {
        Data::Known(json) => canonical(json),
        _ if data.is_absent() => "null".to_owned(),
        _ if data.is_secret() => "(secret)".to_owned(),
        _ => "(unknown)".to_owned(),
    }
}
