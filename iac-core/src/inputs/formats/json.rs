//! JSON. Each level is taken as raw text, which keeps its line and its numbers as typed.

use std::fmt;

use serde::de::{Deserialize, Deserializer, MapAccess, Visitor};
use serde_json::value::RawValue;

use crate::inputs::limits::{self, MOST_DEPTH, MOST_VALUES};
use crate::inputs::node::{Entries, Flaw, Kind, Lines, Node, Place, Role, compose};
use crate::inputs::number::Number;
use crate::inputs::report::Report;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Scalars {
    /// `1.10` fills a string as it stands.
    AsTyped,
    /// `1.10` is the number 1.1.
    AsTerraform,
}

/// A file of variables, in which a `"//"` key is a comment.
pub(super) fn variables(text: &str, source: Place, report: &mut Report) -> Result<Node, Flaw> {
    Reader::new(text, Scalars::AsTerraform, source, report).document(Some("//"))
}

pub(crate) fn parse(
    text: &str,
    scalars: Scalars,
    source: Place,
    report: &mut Report,
) -> Result<Node, Flaw> {
    Reader::new(text, scalars, source, report).document(None)
}

struct Reader<'a> {
    text: &'a str,
    lines: Lines,
    scalars: Scalars,
    values: usize,
    report: &'a mut Report,
}

impl<'a> Reader<'a> {
    fn new(text: &'a str, scalars: Scalars, source: Place, report: &'a mut Report) -> Self {
        Self { text, lines: Lines::new(text, source), scalars, values: 0, report }
    }

    fn document(&mut self, comment: Option<&str>) -> Result<Node, Flaw> {
        // Saves a pass over a valid object. Anything else gets its error below.
        let start = self.text.trim_start_matches([' ', '\t', '\r', '\n']);
        if let Ok(members) = serde_json::from_str(start) {
            return self.object(start, members, comment, 0);
        }
        let root: &RawValue = self.decode(self.text)?;
        self.value(root, 0)
    }

    /// The place of `part`, which is a slice of the text.
    fn place(&self, part: &str) -> Place {
        self.lines.at(part.as_ptr().addr() - self.text.as_ptr().addr())
    }

    fn decode<T: Deserialize<'a>>(&self, part: &'a str) -> Result<T, Flaw> {
        serde_json::from_str(part).map_err(|cause| {
            let (start, message) = (self.place(part), cause.to_string());
            let message = message.split(" at line ").next().unwrap_or_default();
            let line = part.lines().nth(cause.line().saturating_sub(1)).unwrap_or_default();
            let before = |count| line.as_bytes().get(..cause.column().saturating_sub(count));
            let hint = match line.as_bytes().get(cause.column().saturating_sub(1)) {
                _ if part.trim().is_empty() => "; the text is empty",
                Some(b'/' | b'#') => "; JSON has no comments",
                Some(b'\'' | 0xe2) => "; JSON takes straight double quotes",
                Some(0xc2) => "; there is a non-breaking space",
                Some(b'}' | b']') if before(1).is_some() && !cause.is_eof() => {
                    "; look for a trailing comma or a mismatched bracket"
                }
                _ => "",
            };
            let at = start.on_line(start.line as usize + cause.line().saturating_sub(1));
            at.flaw(format!("not valid JSON at column {}: {message}{hint}", cause.column()))
        })
    }

    fn string(&self, raw: &'a str) -> Result<std::sync::Arc<str>, Flaw> {
        if let Some(plain) = raw.get(1..raw.len() - 1).filter(|inner| !inner.contains('\\')) {
            return Ok(compose(plain).into());
        }
        let text: String = self.decode(raw)?;
        Ok(compose(&text).into())
    }

    fn value(&mut self, raw: &'a RawValue, depth: usize) -> Result<Node, Flaw> {
        let (raw, at) = (raw.get(), self.place(raw.get()));
        self.values += 1;
        if self.values > MOST_VALUES {
            return Err(at.flaw(limits::too_many_values()));
        }
        let kind = match raw.as_bytes().first() {
            Some(b'{' | b'[') if depth >= MOST_DEPTH => return Err(at.flaw(limits::too_deep())),
            Some(b'{') => return self.object(raw, self.decode(raw)?, None, depth),
            Some(b'[') => {
                let items: Vec<&RawValue> = self.decode(raw)?;
                let items = items.into_iter().map(|item| self.value(item, depth + 1));
                return Node::list(items.collect::<Result<_, _>>()?, Role::Plain, at);
            }
            Some(b'"') => Kind::Text(self.string(raw)?),
            Some(b't' | b'f') => Kind::Bool(raw == "true"),
            Some(b'n') => Kind::Null,
            _ if self.scalars == Scalars::AsTyped => Kind::Bare(raw.into()),
            _ => Kind::Number(
                Number::parse(raw).ok_or_else(|| at.flaw("this number is out of range"))?.into(),
            ),
        };
        Ok(Node::new(kind, at))
    }

    fn object(
        &mut self,
        raw: &'a str,
        Members(members): Members<'a>,
        comment: Option<&str>,
        depth: usize,
    ) -> Result<Node, Flaw> {
        let mut entries = Entries::with_capacity(members.len());
        for (key, value) in members {
            let (at, key) = (self.place(key.get()), self.string(key.get())?);
            if comment != Some(&key)
                && let Some(first) =
                    entries.insert(key.clone(), self.value(value, depth + 1)?.placed(at))
            {
                self.report.add_repeated_key(&key, first.at, at);
            }
        }
        Node::map(entries, Role::Plain, self.place(raw))
    }
}

/// An object's members in order, repeats included.
struct Members<'a>(Vec<(&'a RawValue, &'a RawValue)>);

impl<'de> Deserialize<'de> for Members<'de> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Members(Vec::new()))
    }
}

impl<'de> Visitor<'de> for Members<'de> {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some(member) = map.next_entry()? {
            self.0.push(member);
        }
        Ok(self)
    }
}
