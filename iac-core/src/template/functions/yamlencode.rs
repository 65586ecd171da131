//! `yamlencode`, byte for byte as Terraform's. No YAML crate has the same layout, and a different
//! one would show as a change to every machine that is taken over.

use crate::inputs::hcl::operators::sorted;
use crate::inputs::node::{Kind, Node};

/// A quoted string is folded at the first space beyond this column.
const WIDTH: usize = 80;
const LONGEST_SIMPLE_KEY: usize = 128;

pub(super) fn encode(value: &Node) -> String {
    let mut writer = Writer::default();
    writer.value(value, None, Lead::Start);
    writer.start_line(0);
    if matches!(value.kind, Kind::Null | Kind::Bool(_) | Kind::Number(_)) {
        writer.put("...\n");
    }
    writer.output
}

/// What is on the line before a value.
#[derive(Clone, Copy, PartialEq)]
enum Lead {
    Start,
    /// `-`, `?` or a `:` of its own, after which a collection starts on the same line.
    Indicator,
    Key,
}

#[derive(Default)]
struct Writer {
    output: String,
    column: usize,
}

fn is_break(c: char) -> bool {
    matches!(c, '\n' | '\r' | '\u{85}' | '\u{2028}' | '\u{2029}')
}

fn is_printable(c: char) -> bool {
    matches!(c, '\n' | ' '..='~' | '\u{a0}'..='\u{fffd}') && c != '\u{feff}'
}

impl Writer {
    fn put(&mut self, text: &str) {
        self.output.push_str(text);
        let last_line = text.rsplit_once('\n').map(|(_, line)| line.chars().count());
        self.column = last_line.unwrap_or_else(|| self.column + text.chars().count());
    }

    fn start_line(&mut self, indent: usize) {
        self.put(if self.column > 0 { "\n" } else { "" });
        self.put(&" ".repeat(indent));
    }

    /// `outer` is the indent of the collection that holds `value`.
    fn value(&mut self, value: &Node, outer: Option<usize>, lead: Lead) {
        let indent = outer.map_or(0, |outer| outer + 2);
        let member = |writer: &mut Self, index: usize, indent: usize| match (index, lead) {
            (0, Lead::Indicator) => writer.put(" "),
            _ => writer.start_line(indent),
        };
        match &value.kind {
            Kind::List(list) if !list.items.is_empty() => {
                let indent = if lead == Lead::Key { indent - 2 } else { indent };
                for (index, item) in list.items.iter().enumerate() {
                    member(self, index, indent);
                    self.put("-");
                    self.value(item, Some(indent), Lead::Indicator);
                }
            }
            Kind::Map(map) if !map.items.is_empty() => {
                for (index, (key, item)) in sorted(&map.items).into_iter().enumerate() {
                    member(self, index, indent);
                    self.entry(key, item, indent);
                }
            }
            kind => {
                self.put(if lead == Lead::Start { "" } else { " " });
                match kind {
                    Kind::Text(text) => self.text(text, indent.max(2)),
                    Kind::List(_) => self.put("[]"),
                    Kind::Map(_) => self.put("{}"),
                    _ => self.put(value.to_text().as_deref().unwrap_or("null")),
                }
            }
        }
    }

    fn entry(&mut self, key: &str, value: &Node, indent: usize) {
        let is_simple = key.len() <= LONGEST_SIMPLE_KEY && !key.contains(is_break);
        if is_simple {
            self.quoted(key, None);
        } else {
            self.put("? ");
            self.text(key, indent + 2);
            self.start_line(indent);
        }
        self.put(":");
        self.value(value, Some(indent), if is_simple { Lead::Key } else { Lead::Indicator });
    }

    fn text(&mut self, text: &str, indent: usize) {
        let fits_a_block = text.contains('\n')
            && !text.ends_with(' ')
            && !text.contains(" \n")
            && text.chars().all(is_printable);
        if !fits_a_block {
            return self.quoted(text, Some(indent));
        }
        self.put(if text.starts_with([' ', '\n']) { "|2" } else { "|" });
        self.put(match text.strip_suffix('\n') {
            None => "-\n",
            Some(rest) if rest.is_empty() || rest.ends_with('\n') => "+\n",
            Some(_) => "\n",
        });
        for line in text.split_inclusive('\n') {
            if line != "\n" {
                self.start_line(indent);
            }
            self.put(line);
        }
    }

    fn quoted(&mut self, text: &str, fold_to: Option<usize>) {
        self.put("\"");
        for (at, c) in text.char_indices() {
            let (before, after) = (&text[..at], &text[at + c.len_utf8()..]);
            let can_fold = c == ' '
                && self.column > WIDTH
                && at > 0
                && !before.ends_with(' ')
                && !after.is_empty();
            if let Some(indent) = fold_to.filter(|_| can_fold) {
                self.start_line(indent);
                self.put(if after.starts_with(' ') { "\\" } else { "" });
            } else if is_printable(c) && !is_break(c) && !matches!(c, '"' | '\\') {
                self.put(c.encode_utf8(&mut [0; 4]));
            } else {
                self.put(&escaped(c));
            }
        }
        self.put("\"");
    }
}

fn escaped(c: char) -> String {
    let named = "\0\x07\x08\t\n\x0b\x0c\r\x1b\"\\\u{85}\u{2028}\u{2029}"
        .chars()
        .zip("0abtnvfre\"\\NLP".chars());
    match (named.into_iter().find(|(plain, _)| *plain == c), c as u32) {
        (Some((_, letter)), _) => format!("\\{letter}"),
        (None, code @ ..=0xff) => format!("\\x{code:02X}"),
        (None, code @ ..=0xffff) => format!("\\u{code:04X}"),
        (None, code) => format!("\\U{code:08X}"),
    }
}
