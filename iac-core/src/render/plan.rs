//! A plan, in Terraform's notation.

use std::fmt;

use super::page::{Page, Tone};
use super::repeats::folded;
use super::values::{Shown, label, width, write_change, write_entries};
use crate::address::quoted;
use crate::data::{Data, Step, flags};
use crate::text::{listed, printable};
use crate::{
    Action, Address, Change, Drift, Effect, FieldChange, OutputChange, Plan, Reason, Summary,
};

const HEAD: usize = 4;
const BODY: usize = 8;

/// Each action's sign and its words in the legend. Ansible looks for `- destroy`.
const SIGNS: [(Action, &str, &str); 7] = [
    (Action::Create, "+", "create"),
    (Action::Update, "~", "update in-place"),
    (Action::Delete, "-", "destroy"),
    (Action::Replace, "-/+", "destroy and then create replacement"),
    (Action::ReplaceCreatingFirst, "+/-", "create replacement and then destroy"),
    (Action::Read, "<=", "read during apply"),
    (Action::Forget, ".", "forget"),
];

impl Plan {
    /// The plan and its warnings as the command line prints them, with ANSI colours if `colour`.
    pub fn render(&self, colour: bool) -> String {
        let mut page = Page::new(colour);
        write_drift(&mut page, &self.drift);
        let mut changes: Vec<&Change> = self.changes().collect();
        changes.sort_by_key(|change| &change.id);
        if self.is_empty() {
            let all_is_well = if self.is_destroy {
                "No objects need to be destroyed."
            } else if self.options.refresh_only {
                "Your infrastructure still matches the configuration."
            } else {
                "Your infrastructure matches the configuration."
            };
            page.line(format_args!("{} {all_is_well}", page.paint(Tone::Added, "No changes.")));
        }
        if self.options.refresh_only && !self.is_empty() {
            page.line("This plan only records in state what was found. It changes no object.\n");
        }
        if !changes.is_empty() {
            write_legend(&mut page, &changes);
            changes.iter().for_each(|change| write_resource(&mut page, change));
            let title = page.paint(Tone::Strong, "Plan:");
            page.line(format_args!("\n{title} {}.", self.summary()));
        }
        write_outputs(&mut page, &self.outputs, changes.is_empty());
        folded(&self.warnings).iter().for_each(|warning| page.warning(warning));
        write_recap(&mut page, &changes);
        page.finish()
    }
}

impl fmt::Display for Plan {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.render(false))
    }
}

/// Its part of the plan's text.
impl fmt::Display for Change {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut page = Page::new(false);
        write_resource(&mut page, self);
        f.write_str(&page.finish())
    }
}

/// In a plan's words: `1 to add, 0 to change, 0 to destroy`.
impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { import, adopt, add, change, destroy, forget } = *self;
        let mut taken = [(import, "import"), (adopt, "adopt")].into_iter().filter(|it| it.0 > 0);
        taken.try_for_each(|(count, verb)| write!(f, "{count} to {verb}, "))?;
        write!(f, "{add} to add, {change} to change, {destroy} to destroy")?;
        if forget == 0 { Ok(()) } else { write!(f, ", {forget} to forget") }
    }
}

fn sign(action: Action) -> &'static str {
    SIGNS.iter().find(|(signed, ..)| *signed == action).map_or("", |(_, sign, _)| sign)
}

fn write_drift(page: &mut Page, drift: &[Drift]) {
    if drift.is_empty() {
        return;
    }
    page.toned(Tone::Strong, "Changed outside this stack since the last apply:");
    for drift in drift {
        let what = if drift.is_deleted() { "has been deleted" } else { "has changed" };
        page.line("");
        page.toned(Tone::Strong, format_args!("  # {} {what}", drift.address));
        if !drift.is_deleted() {
            open_block(page, "~", &drift.address);
            write_fields(page, drift.fields(), false);
            page.signed(HEAD, "", "}");
        }
    }
    page.line(format_args!("\n{}\n", "─".repeat(77)));
}

fn write_legend(page: &mut Page, changes: &[&Change]) {
    page.line("The following will be done:");
    for (action, sign, words) in SIGNS {
        if changes.iter().any(|change| change.action == action) {
            page.signed(HEAD, sign, words);
        }
    }
}

fn open_block(page: &mut Page, sign: &str, address: &Address) {
    let mode = if address.is_data() { "data" } else { "resource" };
    let pieces = [mode, " \"", address.type_name(), "\" \"", address.name(), "\" {"];
    page.signed_pieces(HEAD, sign, &pieces);
}

fn because(reasons: &[Reason]) -> Option<String> {
    (!reasons.is_empty()).then(|| format!("because {}", listed(Reason::clauses(reasons))))
}

fn write_resource(page: &mut Page, change: &Change) {
    let only_moves = change
        .previous_address()
        .filter(|_| change.action == Action::Keep && change.takeover().is_none());
    let moves_too = change.previous_address().filter(|_| only_moves.is_none());
    let mut asides = Vec::new();
    asides.extend(moves_too.map(|from| format!("moved from {from}")));
    asides.extend(
        change
            .protection
            .map(|on| format!("prevent_destroy is {}", if on { "set" } else { "lifted" })),
    );
    asides.extend(change.import_id().map(|id| format!("imported from {}", quoted(id))));
    let is_also_adopted = change.is_adopted() && change.action != Action::Keep;
    asides.extend(is_also_adopted.then(|| "adopted from Terraform".to_owned()));
    asides.extend(because(&change.reasons));
    let fate = match change.action {
        Action::Keep if only_moves.is_some() => format!("has moved to {}", change.id),
        Action::Keep if change.is_adopted() => "will be adopted from Terraform".to_owned(),
        Action::Keep if change.import_id().is_some() => "will be imported".to_owned(),
        Action::Keep => "stays as it is".to_owned(),
        Action::Create => "will be created".to_owned(),
        Action::Update if change.restarts() => {
            format!("will be updated in-place and {}", page.paint(Tone::Changed, "restarted"))
        }
        Action::Update => "will be updated in-place".to_owned(),
        Action::Replace | Action::ReplaceCreatingFirst => {
            format!("must be {}", page.paint(Tone::Removed, "replaced"))
        }
        Action::Delete => format!("will be {}", page.paint(Tone::Removed, "destroyed")),
        Action::Forget => "will be dropped from state, but not destroyed".to_owned(),
        Action::Read => "will be read during apply".to_owned(),
    };
    let subject = only_moves.map_or(&change.id as &dyn fmt::Display, |from| from);
    page.line(format_args!("\n  {} {fate}", page.paint(Tone::Strong, format_args!("# {subject}"))));
    asides.iter().for_each(|aside| page.line(format_args!("  # ({aside})")));
    let shows_object = matches!(change.action, Action::Create | Action::Read | Action::Delete);
    if !shows_object && change.fields.is_empty() {
        return;
    }

    open_block(page, sign(change.action), change.address());
    match (change.action, &change.desired, &change.existing) {
        (Action::Create | Action::Read, Some(desired), _) => {
            write_entries(
                page,
                BODY,
                "+",
                &Shown::entries(change.spec, &desired.after, &|_, _| true),
            );
        }
        (Action::Delete, _, Some(existing)) => {
            let chosen = |field: &crate::data::FieldSpec, _: &Data| {
                field.has(flags::IDENTITY)
                    || field.nested().is_some()
                    || existing.notes.managed.contains(field.name)
            };
            let before = change.before_data().unwrap_or(&Data::Unset);
            write_entries(page, BODY, "-", &Shown::entries(change.spec, before, &chosen));
        }
        _ => write_fields(page, &change.fields, change.action.replaces()),
    }
    page.signed(HEAD, "", "}");
}

fn write_fields(page: &mut Page, fields: &[FieldChange], is_replaced: bool) {
    let names: Vec<String> = fields.iter().map(|field| field.path.to_string()).collect();
    let width = width(names.iter().map(String::as_str));
    for (change, name) in fields.iter().zip(&names) {
        let shown = |data: &Data| match (change.path.0.last(), change.field.nested()) {
            _ if change.is_secret() && !data.is_absent() && !data.has_unknowns() => {
                Shown::of_leaf(&Data::Digest(String::new()))
            }
            (Some(Step::Key(_)), Some(spec)) => Shown::of_member(spec, data),
            _ => Shown::of_field(change.field, data),
        };
        let remark = remark(page, change, is_replaced);
        write_change(
            page,
            BODY,
            &label(name, width),
            &shown(&change.before),
            &shown(&change.after),
            &remark,
        );
    }
}

fn remark(page: &Page, change: &FieldChange, is_replaced: bool) -> String {
    let (tone, effect) = match change.effect {
        Effect::Replace => (Tone::Removed, Some("forces replacement")),
        // What the change would do in place does not apply to a new object.
        _ if is_replaced => return String::new(),
        Effect::Destructive => (Tone::Removed, Some("destroys data")),
        Effect::Restart => (Tone::Changed, Some("needs a restart")),
        Effect::Live => (Tone::Plain, None),
    };
    let words: Vec<&str> = effect.into_iter().chain(change.note()).collect();
    if words.is_empty() {
        String::new()
    } else {
        page.paint(tone, format_args!(" # {}", printable(&words.join("; "))))
    }
}

fn write_outputs(page: &mut Page, outputs: &[OutputChange], is_first: bool) {
    if outputs.is_empty() {
        return;
    }
    page.line(if is_first { "Changes to Outputs:" } else { "\nChanges to Outputs:" });
    let width = width(outputs.iter().map(OutputChange::name));
    for output in outputs {
        let shown = |data: &Data| match data {
            Data::Known(_) if output.is_sensitive() => Shown::of_leaf(&Data::Digest(String::new())),
            data => Shown::of_leaf(data),
        };
        write_change(
            page,
            HEAD,
            &label(&printable(output.name()), width),
            &shown(&output.before),
            &shown(&output.after),
            "",
        );
    }
}

/// Repeats what hurts, where a long plan cannot hide it.
fn write_recap(page: &mut Page, changes: &[&Change]) {
    let restarted: Vec<_> = changes.iter().filter(|change| change.restarts()).collect();
    if !restarted.is_empty() {
        page.toned(Tone::Changed, "\nThese will be restarted:");
        for change in restarted {
            page.line(format_args!("  {} ({})", change.id, paths_with(change, Effect::Restart)));
        }
    }
    let destructive: Vec<_> = changes.iter().filter(|change| change.is_destructive()).collect();
    if !destructive.is_empty() {
        page.toned(Tone::Removed, "\nThese changes are destructive:");
        for change in destructive {
            let harms = match change.action {
                Action::Update => losses(change),
                Action::Delete => vec![" is destroyed".to_owned()],
                _ => vec![format!(" is replaced {}", because(&change.reasons).unwrap_or_default())],
            };
            for harm in harms {
                page.signed(HEAD + 2, sign(change.action), format_args!("{}{harm}", change.id));
            }
        }
    }
}

/// What follows the address for each field that loses data, in the backend's words if it has any.
fn losses(change: &Change) -> Vec<String> {
    let lost = change.fields.iter().filter(|field| field.effect == Effect::Destructive);
    let loss = |field: &FieldChange| match field.note() {
        None => format!(" loses the data of {}", field.path),
        // The name of an output means little to someone who never wrote it.
        Some(note) if field.field.has(flags::OUTPUT) => format!(": {}", printable(note)),
        Some(note) => format!(": {}: {}", field.path, printable(note)),
    };
    lost.map(loss).collect()
}

fn paths_with(change: &Change, effect: Effect) -> String {
    let fields = change.fields.iter().filter(|field| field.effect == effect);
    fields.map(|field| field.path.to_string()).collect::<Vec<_>>().join(", ")
}
