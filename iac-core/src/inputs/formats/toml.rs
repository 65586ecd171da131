//! TOML.

use std::ops::Range;

use toml::Spanned;
use toml::de::{DeTable, DeValue};

use crate::inputs::limits::{self, MOST_DEPTH};
use crate::inputs::node::{Entries, Flaw, Kind, Lines, Node, Place, Role, compose};
use crate::inputs::report::quoted_key;

pub(super) fn parse(text: &str, source: Place) -> Result<Node, Flaw> {
    let reader = Reader { text, lines: Lines::new(text, source) };
    match DeTable::parse(text) {
        Ok(root) => reader.table(root.into_inner(), source, 0),
        Err(cause) => Err(match cause.span() {
            Some(span) if cause.message() == "duplicate key" => reader.repeated_key(span),
            _ if cause.message().contains("recurs") => cause
                .span()
                .map_or(source, |span| reader.lines.at(span.start))
                .flaw(limits::too_deep()),
            // The error's `Display` would quote the line.
            span => span
                .map_or(source, |span| reader.lines.at(span.start))
                .flaw(format!("not valid TOML: {}", cause.message())),
        }),
    }
}

struct Reader<'a> {
    text: &'a str,
    lines: Lines,
}

impl Reader<'_> {
    fn table(&self, table: DeTable<'_>, at: Place, depth: usize) -> Result<Node, Flaw> {
        // Sorting here spares every crate in the build the `preserve_order` feature.
        let mut members: Vec<_> = table.into_iter().collect();
        members.sort_by_key(|(key, _)| key.span().start);
        let mut entries = Entries::with_capacity(members.len());
        for (key, value) in members {
            let at = self.lines.at(key.span().start);
            entries.insert(compose(key.get_ref()).into(), self.value(value, at, depth + 1)?);
        }
        Node::map(entries, Role::Plain, at)
    }

    fn value(&self, value: Spanned<DeValue<'_>>, at: Place, depth: usize) -> Result<Node, Flaw> {
        if depth > MOST_DEPTH {
            return Err(at.flaw(limits::too_deep()));
        }
        let typed = self.text.get(value.span()).unwrap_or_default();
        let kind = match value.into_inner() {
            DeValue::String(text) => Kind::Text(compose(&text).into()),
            DeValue::Boolean(flag) => Kind::Bool(flag),
            DeValue::Integer(_) | DeValue::Float(_) => Kind::Bare(typed.into()),
            DeValue::Datetime(_) => Kind::Text(typed.into()),
            DeValue::Table(table) => return self.table(table, at, depth),
            DeValue::Array(array) => {
                let items = array.into_iter().map(|item| {
                    let at = self.lines.at(item.span().start);
                    self.value(item, at, depth + 1)
                });
                return Node::list(items.collect::<Result<_, _>>()?, Role::Plain, at);
            }
        };
        Ok(Node::new(kind, at))
    }

    fn repeated_key(&self, second: Range<usize>) -> Flaw {
        let key = self.text.get(second.clone()).unwrap_or_default().trim_matches(['"', '\'']);
        let first = self.first_use(key, second.clone());
        let first = first.map(|at| format!(", first on line {}", at.line)).unwrap_or_default();
        self.lines.at(second.start).flaw(format!("the key {} is set twice{first}", quoted_key(key)))
    }

    /// The parser names only the second use. Renamed, that one lands beside the first.
    fn first_use(&self, key: &str, second: Range<usize>) -> Option<Place> {
        const STAND_IN: &str = "the-second-use-of-a-key";
        let renamed =
            [self.text.get(..second.start)?, STAND_IN, self.text.get(second.end..)?].concat();
        let root = DeValue::Table(DeTable::parse_recoverable(&renamed).0.into_inner());
        let mut pending = vec![&root];
        while let Some(value) = pending.pop() {
            match value {
                DeValue::Table(table) if table.contains_key(STAND_IN) => {
                    return Some(self.lines.at(table.get_key_value(key)?.0.span().start));
                }
                DeValue::Table(table) => pending.extend(table.values().map(Spanned::get_ref)),
                DeValue::Array(array) => pending.extend(array.iter().map(Spanned::get_ref)),
                _ => {}
            }
        }
        None
    }
}
