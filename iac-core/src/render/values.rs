//! Values and their differences, in HCL's notation.

use std::borrow::Cow;
use std::time::Duration;

use serde_json::Value as Json;
use similar::{ChangeTag, TextDiff};

use super::page::{Page, push_spaces};
use crate::address::{is_identifier, quoted};
use crate::data::{BlockSpec, Data, FieldSpec, is_digest};
use crate::secret::MASK;
use crate::text::printable;

const UNKNOWN: &str = "(known after apply)";
const STEP: usize = 4;
const WIDEST_INLINE_LIST: usize = 60;
const CONTEXT_LINES: usize = 2;
const TIME_FOR_A_DIFF: Duration = Duration::from_secs(1);

/// A value as it is to be shown.
#[derive(Clone, PartialEq)]
pub(super) enum Shown {
    Absent,
    Word(String),
    /// Text of several lines.
    Text(String),
    List(Vec<Shown>),
    Map(Vec<(String, Shown)>),
}

impl Shown {
    pub(super) fn of_json(json: &Json) -> Self {
        match json {
            _ if is_digest(json) => Self::Word(MASK.to_owned()),
            Json::String(text) if text.trim_end().contains('\n') => Self::Text(text.clone()),
            Json::String(text) => Self::Word(quoted(text)),
            Json::Array(items) => Self::List(items.iter().map(Self::of_json).collect()),
            Json::Object(entries) => {
                let name =
                    |key: &str| if is_identifier(key) { key.to_owned() } else { quoted(key) };
                Self::Map(
                    entries.iter().map(|(key, value)| (name(key), Self::of_json(value))).collect(),
                )
            }
            scalar => Self::Word(scalar.to_string()),
        }
    }

    pub(super) fn of_leaf(data: &Data) -> Self {
        match data {
            Data::Known(json) => Self::of_json(json),
            Data::Unknown { .. } => Self::Word(UNKNOWN.to_owned()),
            data if data.is_secret() => Self::Word(MASK.to_owned()),
            _ => Self::Absent,
        }
    }

    pub(super) fn of_field(field: &FieldSpec, data: &Data) -> Self {
        match (data, field.nested(), field.unit) {
            (Data::Block(_), Some(spec), _) => Self::Map(Self::entries(spec, data, &|_, _| true)),
            (Data::Members(members), ..) => {
                Self::List(members.iter().map(|m| Self::of_field(field, m)).collect())
            }
            (Data::Known(number), _, Some(unit)) if number.is_number() => {
                Self::Word(format!("{number} {unit}"))
            }
            _ => Self::of_leaf(data),
        }
    }

    /// The fields of a block that have a value and are `chosen`, each list member on its own.
    pub(super) fn entries(
        spec: &BlockSpec,
        block: &Data,
        chosen: &dyn Fn(&FieldSpec, &Data) -> bool,
    ) -> Vec<(String, Self)> {
        let mut entries = Vec::new();
        for (index, field) in spec.fields.iter().enumerate() {
            match (block.field(index), field.nested()) {
                (data, _) if data.is_blank() || !chosen(field, data) => {}
                (Data::Members(members), Some(spec)) => {
                    entries.extend(members.iter().filter_map(|member| {
                        Some((
                            format!("{}[{}]", field.name, member.key(spec)?),
                            Self::of_member(spec, member),
                        ))
                    }))
                }
                (data, _) => entries.push((field.name.to_owned(), Self::of_field(field, data))),
            }
        }
        entries
    }

    /// A list member without its key, which its name already shows.
    pub(super) fn of_member(spec: &BlockSpec, member: &Data) -> Self {
        match member {
            Data::Block(_) => Self::Map(Self::entries(spec, member, &|field, _| {
                !field.has(crate::data::flags::KEY)
            })),
            _ => Self::Absent,
        }
    }

    fn inline(&self) -> Option<Cow<'_, str>> {
        match self {
            Self::Absent => Some("null".into()),
            Self::Word(word) => Some(word.into()),
            Self::Map(entries) if entries.is_empty() => Some("{}".into()),
            Self::List(items) => {
                let words: Vec<_> = items.iter().map(Self::inline).collect::<Option<_>>()?;
                Some(Cow::from(format!("[{}]", words.join(", "))))
                    .filter(|list| list.len() <= WIDEST_INLINE_LIST)
            }
            Self::Text(_) | Self::Map(_) => None,
        }
    }
}

/// `name =`, padded to line up with its siblings.
pub(super) fn label(name: &str, width: usize) -> String {
    let mut label = String::with_capacity(name.len() + width + 3);
    label.push_str(name);
    push_spaces(&mut label, width.saturating_sub(name.chars().count()));
    label + " = "
}

pub(super) fn width<'a>(names: impl Iterator<Item = &'a str>) -> usize {
    names.map(|name| name.chars().count()).max().unwrap_or(0)
}

pub(super) fn write_entries(
    page: &mut Page,
    indent: usize,
    sign: &str,
    entries: &[(String, Shown)],
) {
    let width = width(entries.iter().map(|(name, _)| name.as_str()));
    for (name, value) in entries {
        write_value(page, indent, sign, &label(name, width), value, "");
    }
}

/// A whole value, with `sign` on each line and `remark` after the first.
pub(super) fn write_value(
    page: &mut Page,
    indent: usize,
    sign: &str,
    label: &str,
    value: &Shown,
    remark: &str,
) {
    if let Some(inline) = value.inline() {
        return page.signed_pieces(indent, sign, &[label, &inline, remark]);
    }
    let step = if sign.is_empty() { STEP / 2 } else { STEP };
    let (open, close) = brackets(value);
    page.signed_pieces(indent, sign, &[label, open, remark]);
    match value {
        Shown::Text(text) => {
            text.lines().for_each(|line| page.signed(indent + step, "", printable(line)))
        }
        Shown::List(items) => {
            for item in items {
                write_value(page, indent + step, sign, "", item, "");
                page.extend_line(',');
            }
        }
        Shown::Map(entries) => write_entries(page, indent + step, sign, entries),
        Shown::Absent | Shown::Word(_) => {}
    }
    page.signed_pieces(indent, "", &[close]);
}

/// Only what differs between two values.
pub(super) fn write_change(
    page: &mut Page,
    indent: usize,
    label: &str,
    before: &Shown,
    after: &Shown,
    remark: &str,
) {
    let inner = indent + STEP;
    let (open, close) = brackets(after);
    let mut nested = |write: &dyn Fn(&mut Page)| {
        page.signed(indent, "~", format_args!("{label}{open}{remark}"));
        write(page);
        page.signed(indent, "", close);
    };
    match (before, after, before.inline().zip(after.inline())) {
        (Shown::Absent, ..) => write_value(page, indent, "+", label, after, remark),
        (_, Shown::Absent, Some((old, _))) => {
            page.signed(indent, "-", format_args!("{label}{old} -> null{remark}"))
        }
        (_, Shown::Absent, None) => write_value(page, indent, "-", label, before, remark),
        // Two masks say no more than one.
        (.., Some((old, new))) if old == new => {
            page.signed(indent, "~", format_args!("{label}{new}{remark}"))
        }
        (.., Some((old, new))) => {
            page.signed(indent, "~", format_args!("{label}{old} -> {new}{remark}"))
        }
        (_, Shown::Word(word), None) if word == UNKNOWN => {
            let old = match before {
                Shown::Text(_) => "\"...\"",
                Shown::List(_) => "[...]",
                _ => "{...}",
            };
            page.signed(indent, "~", format_args!("{label}{old} -> {UNKNOWN}{remark}"));
        }
        (Shown::Text(old), Shown::Text(new), _) => {
            nested(&|page| write_lines(page, inner, old, new))
        }
        (Shown::Map(old), Shown::Map(new), _) => nested(&|page| write_map(page, inner, old, new)),
        (Shown::List(old), Shown::List(new), _) => nested(&|page| {
            let lines =
                |items: &[Shown]| items.iter().map(|item| render(item) + ",\n").collect::<String>();
            write_lines(page, inner, &lines(old), &lines(new));
        }),
        _ => {
            write_value(page, indent, "-", label, before, "");
            write_value(page, indent, "+", label, after, remark);
        }
    }
}

fn brackets(value: &Shown) -> (&'static str, &'static str) {
    match value {
        Shown::Text(_) => ("<<-EOT", "EOT"),
        Shown::List(_) => ("[", "]"),
        _ => ("{", "}"),
    }
}

fn write_map(page: &mut Page, indent: usize, old: &[(String, Shown)], new: &[(String, Shown)]) {
    let mut pairs: indexmap::IndexMap<&str, [&Shown; 2]> = indexmap::IndexMap::new();
    for (side, entries) in [old, new].into_iter().enumerate() {
        for (name, value) in entries {
            pairs.entry(name).or_insert([&Shown::Absent; 2])[side] = value;
        }
    }
    let all = pairs.len();
    pairs.retain(|_, [before, after]| before != after);
    let width = width(pairs.keys().copied());
    for (name, [before, after]) in &pairs {
        write_change(page, indent, &label(name, width), before, after, "");
    }
    hidden(page, indent, all - pairs.len(), "entry", "entries");
}

fn write_lines(page: &mut Page, indent: usize, old: &str, new: &str) {
    let diff = TextDiff::configure().timeout(TIME_FOR_A_DIFF).diff_lines(old, new);
    let mut next_line = 0;
    for operation in diff.grouped_ops(CONTEXT_LINES).iter().flatten() {
        hidden(
            page,
            indent,
            operation.old_range().start.saturating_sub(next_line),
            "line",
            "lines",
        );
        next_line = operation.old_range().end;
        for change in diff.iter_changes(operation) {
            let sign = match change.tag() {
                ChangeTag::Equal => "",
                ChangeTag::Delete => "-",
                ChangeTag::Insert => "+",
            };
            page.signed(indent, sign, printable(change.value().trim_end_matches('\n')));
        }
    }
    hidden(page, indent, old.lines().count().saturating_sub(next_line), "line", "lines");
}

fn hidden(page: &mut Page, indent: usize, count: usize, one: &str, many: &str) {
    if count > 0 {
        page.signed(
            indent,
            "",
            format_args!("# ({count} unchanged {} hidden)", if count == 1 { one } else { many }),
        );
    }
}

fn render(value: &Shown) -> String {
    let mut page = Page::new(false);
    write_value(&mut page, 0, "", "", value, "");
    page.finish().trim_end().to_owned()
}

/// A value as `output NAME` prints it.
#[cfg(feature = "cli")]
pub(crate) fn literal(json: &Json) -> String {
    render(&Shown::of_json(json))
}
