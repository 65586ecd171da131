//! CSV and TSV, as spreadsheets export them.

use std::collections::HashMap;
use std::sync::Arc;

use crate::Diagnostic;
use crate::inputs::decode::folded;
use crate::inputs::limits::{self, MOST_COLUMNS, MOST_VALUES};
use crate::inputs::node::{Entries, Flaw, Kind, Lines, Node, Place, Role, compose};
use crate::inputs::report::{Report, quoted};
use crate::text::nearest;

const DELIMITERS: [u8; 4] = [b',', b';', b'\t', b'|'];

/// How far down the headings may be, below titles and notes.
const MOST_ROWS_ABOVE: usize = 50;

/// A map from each row's cell in the column `key` to that row.
pub(crate) fn parse(
    text: &str,
    key: &str,
    source: Place,
    report: &mut Report,
) -> Result<Node, Flaw> {
    // The added line break shows an unclosed quote on the last line like one on any other.
    let text = text.replace("\r\n", "\n").replace('\r', "\n") + "\n";
    let sheet = Sheet { text: &text, lines: Lines::new(&text, source) };
    let (delimiter, above) = sheet.find_headings(key, source)?;
    let mut rows = sheet.rows(delimiter).skip(above);
    let first = rows.next().ok_or_else(|| source.flaw("the file is empty"))??;
    let headings = Headings::new(&first, key, report);

    let mut entries = Entries::new();
    let mut cells = 0;
    for row in rows {
        let row = row?;
        cells += row.cells.len();
        if cells > MOST_VALUES {
            return Err(row.at.flaw(limits::too_many_values()));
        }
        // Blank rows, and the headings again where exports were joined.
        if row.filled() == 0 || row.cells == first.cells {
            continue;
        }
        if let Some((name, value)) = headings.read(&row, report)?
            && let Some(earlier) = entries.insert(name.clone(), value)
        {
            let summary = format!("there are two rows for {}", quoted(&name));
            report.add_repeat(Diagnostic::error(summary), earlier.at, row.at);
        }
    }
    Node::map(entries, Role::Inventory, source)
}

struct Sheet<'a> {
    text: &'a str,
    lines: Lines,
}

struct Row {
    cells: Vec<String>,
    at: Place,
}

impl Row {
    fn filled(&self) -> usize {
        self.cells.iter().filter(|cell| !cell.is_empty()).count()
    }
}

impl Sheet<'_> {
    fn rows(&self, delimiter: u8) -> impl Iterator<Item = Result<Row, Flaw>> {
        let mut reader = csv::ReaderBuilder::new()
            .delimiter(delimiter)
            .has_headers(false)
            .flexible(true)
            .from_reader(self.text.as_bytes());
        let mut record = csv::StringRecord::new();
        std::iter::from_fn(move || {
            let start = reader.position().byte() as usize;
            let more = reader.read_record(&mut record);
            let end = reader.position().byte() as usize;
            let raw = self.text.get(start..end).unwrap_or_default().trim_start_matches('\n');
            let at = self.lines.at(end - raw.len());
            match more {
                Ok(false) => None,
                Ok(true) if record.len() > MOST_COLUMNS => {
                    Some(Err(at
                        .flaw(format!("this row goes beyond the limit of {MOST_COLUMNS} columns"))))
                }
                Ok(true) if quotes_are_closed(&record, raw) => {
                    Some(Ok(Row { cells: record.iter().map(tidy).collect(), at }))
                }
                _ => Some(Err(at.flaw("a quote in this row is never closed"))),
            }
        })
    }

    /// The delimiter, and the number of rows above the fullest one that has a cell named `key`.
    fn find_headings(&self, key: &str, source: Place) -> Result<(u8, usize), Flaw> {
        let first_line = self.text.lines().next().unwrap_or_default().trim_matches('"');
        let delimiters = match first_line.to_ascii_lowercase().as_bytes() {
            [b's', b'e', b'p', b'=', declared, ..] if declared.is_ascii() => vec![*declared],
            _ => DELIMITERS.to_vec(),
        };
        let wanted = folded(key);
        let (mut best, mut near, mut broken) = (None, None, None);
        for delimiter in delimiters {
            for (above, row) in self.rows(delimiter).take(MOST_ROWS_ABOVE).enumerate() {
                let Ok(row) = row.map_err(|flaw| broken = Some(flaw)) else { break };
                let names_key = row.cells.iter().any(|cell| folded(cell) == wanted);
                if names_key && best.is_none_or(|(filled, _)| row.filled() > filled) {
                    best = Some((row.filled(), (delimiter, above)));
                }
                let similar = nearest(key, row.cells.iter().map(String::as_str));
                near = near.or(similar.map(|cell| (quoted(cell), row.at)));
                // Further rows are data, in which a cell may happen to equal the key's name.
                if names_key && row.filled() > 2 {
                    break;
                }
            }
        }
        best.map(|(_, found)| found).ok_or_else(|| {
            let lacking = format!("no row of headings has the column {key:?}");
            match (near, broken) {
                _ if self.text.trim().is_empty() => source.flaw("the file is empty"),
                (Some((near, at)), _) => at.flaw(format!("{lacking}; is {near} meant?")),
                (None, Some(flaw)) => flaw,
                (None, None) => {
                    source.flaw(format!("{lacking}, between commas, semicolons, tabs or bars"))
                }
            }
        })
    }
}

/// The `csv` crate lets an unclosed quote swallow the following rows without a word.
fn quotes_are_closed(record: &csv::StringRecord, raw: &str) -> bool {
    let mut rest = raw;
    record.iter().filter(|cell| cell.contains('\n')).all(|cell| {
        let closed = rest.split_once(&format!("\"{}\"", cell.replace('"', "\"\"")));
        closed.map(|(_, after)| rest = after).is_some()
    })
}

fn tidy(cell: &str) -> String {
    let cell = compose(cell);
    let trimmed =
        cell.trim_matches(|c: char| c.is_whitespace() || matches!(c, '\u{200b}' | '\u{feff}'));
    // Quotes after a space are left in by the parser, and `="007"` is how Excel is made to keep zeros.
    let opening = if cell.starts_with(' ') { "\"" } else { "=\"" };
    match trimmed.strip_prefix(opening).and_then(|rest| rest.strip_suffix('"')) {
        Some(inside) => inside.replace("\"\"", "\""),
        None => trimmed.to_owned(),
    }
}

struct Headings {
    names: Vec<Arc<str>>,
    key: usize,
}

impl Headings {
    fn new(row: &Row, key: &str, report: &mut Report) -> Self {
        let mut columns = HashMap::new();
        for (column, name) in row.cells.iter().enumerate().filter(|(_, name)| !name.is_empty()) {
            if let Some(first) = columns.insert(folded(name), column) {
                let (first, second) = (first + 1, column + 1);
                let message = format!("columns {first} and {second} are both {}", quoted(name));
                report.add_flaw(row.at.flaw(message));
            }
        }
        let count = row.cells.iter().rposition(|name| !name.is_empty()).map_or(0, |last| last + 1);
        let names = row.cells[..count].iter().map(|name| name.as_str().into()).collect();
        Self { names, key: columns.get(&folded(key)).copied().unwrap_or_default() }
    }

    /// The row's name and its filled cells, unless it is a comment or is reported.
    fn read(&self, row: &Row, report: &mut Report) -> Result<Option<(Arc<str>, Node)>, Flaw> {
        let name = row.cells.get(self.key).map_or("", String::as_str);
        let is_comment = |cell: &str| cell.starts_with('#') && !is_formula_error(cell);
        if is_comment(name) || (name.is_empty() && row.cells.first().is_some_and(|c| is_comment(c)))
        {
            return Ok(None);
        }
        let mut refuse = |message: String| {
            report.add_flaw(row.at.flaw(message));
            Ok(None)
        };
        if name.is_empty() {
            return refuse(format!(
                "this row has nothing in the column {:?}",
                self.names[self.key]
            ));
        }
        let (mut entries, mut key) = (Entries::new(), 0);
        for (column, cell) in row.cells.iter().enumerate().filter(|(_, cell)| !cell.is_empty()) {
            let Some(heading) = self.names.get(column).filter(|name| !name.is_empty()) else {
                return refuse(format!(
                    "cell {} of this row has no heading; a cell that holds the delimiter needs quotes",
                    column + 1
                ));
            };
            if is_formula_error(cell) {
                return refuse(format!("the cell under {} is the error {cell}", quoted(heading)));
            }
            if column == self.key {
                key = entries.len() as u32;
            }
            entries.insert(heading.clone(), Node::new(Kind::Cell(cell.as_str().into()), row.at));
        }
        let (cells, headings) = (row.cells.len(), self.names.len());
        if cells == 1 && headings > 1 {
            return refuse(format!(
                "this row is one cell under {headings} headings; check its delimiter, or start a note with #"
            ));
        }
        if cells < headings {
            let summary = format!("this row has {cells} cells under {headings} headings");
            report.add(
                Diagnostic::warning(summary).with_detail("The last ones count as empty."),
                row.at,
            );
        }
        Ok(Some((name.into(), Node::map(entries, Role::Row { key }, row.at)?)))
    }
}

fn is_formula_error(cell: &str) -> bool {
    matches!(
        cell,
        "#N/A" | "#REF!" | "#VALUE!" | "#NAME?" | "#DIV/0!" | "#NUM!" | "#NULL!" | "#SPILL!"
    )
}
