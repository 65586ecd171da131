//! A plan as Markdown.

use super::page::Page;
use crate::text::printable;

/// One line in the table of changes.
pub(crate) struct Row<'a> {
    pub address: &'a str,
    pub action: &'a str,
    pub is_destructive: bool,
    /// Words of ours, each with a user's text if it has any.
    pub notes: Vec<(&'static str, Option<&'a str>)>,
}

/// A heading and a table, and then the plan's `text` folded away.
pub(crate) fn markdown(rows: &[Row<'_>], text: &str) -> String {
    let mut page = Page::new(false);
    let starting = |start| text.lines().filter(move |line: &&str| line.starts_with(start));
    let summary = starting("Plan: ").chain(starting("No changes.")).next();
    let summary = summary.unwrap_or("Plan: no object changes, only what state records.");
    page.line(format_args!("### {}", escaped(summary.trim_end_matches('.'))));

    let destructive = rows.iter().filter(|row| row.is_destructive).count();
    for (count, what) in
        [(destructive, "destructive change"), (starting("Warning: ").count(), "warning")]
    {
        if count > 0 {
            page.line(format_args!("\n**{count} {what}{}.**", if count == 1 { "" } else { "s" }));
        }
    }
    if !rows.is_empty() {
        page.line("\n| Action | Resource | Notes |\n|---|---|---|");
    }
    for Row { address, action, is_destructive, notes } in rows {
        let stress = if *is_destructive { "**" } else { "" };
        let notes = notes.iter().map(|(words, text)| match text {
            Some(text) => format!("{words} {}", code(text)),
            None => (*words).to_owned(),
        });
        let (action, notes) = (escaped(action), notes.collect::<Vec<_>>().join("; "));
        page.line(format_args!("| {stress}{action}{stress} | {} | {notes} |", code(address)));
    }
    if text.lines().count() > 1 {
        let fence = "`".repeat(longest_backticks(text).max(2) + 1);
        page.line(format_args!("\n<details><summary>The whole plan</summary>\n\n{fence}diff"));
        text.lines().for_each(|line| page.line(as_diff(&printable(line))));
        page.line(format_args!("{fence}\n\n</details>"));
    }
    page.finish()
}

/// Moves a line's sign to the first column, where a highlighter looks for it.
fn as_diff(line: &str) -> String {
    let rest = line.trim_start_matches(' ');
    let indent = &line[..line.len() - rest.len()];
    match rest.split_once(' ') {
        Some((sign @ ("+" | "-" | "-/+" | "+/-"), rest)) => format!("{sign}{indent} {rest}"),
        Some(("~", rest)) => format!("!{indent} {rest}"),
        _ => line.to_owned(),
    }
}

/// `text` as code in a table's cell, where it can be neither markup nor a mention.
fn code(text: &str) -> String {
    let ticks = "`".repeat(longest_backticks(text) + 1);
    let gap = if ticks.len() > 1 { " " } else { "" };
    format!("{ticks}{gap}{}{gap}{ticks}", printable(text).replace('|', "\\|"))
}

/// Our own words, which an edited plan file could have changed.
fn escaped(text: &str) -> String {
    text.replace(|c: char| !c.is_alphanumeric() && !" ,.:".contains(c), " ")
}

fn longest_backticks(text: &str) -> usize {
    text.split(|c| c != '`').map(str::len).max().unwrap_or_default()
}
