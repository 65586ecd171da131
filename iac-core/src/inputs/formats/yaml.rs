//! YAML, from a parser's events. An alias shares its anchor's value instead of copying it.

use std::collections::HashMap;
use std::sync::Arc;

use granit_parser::{ErrorKind, Event, Parser, ScalarStyle, ScanError, Tag};

use crate::inputs::limits::{self, MOST_DEPTH, MOST_VALUES};
use crate::inputs::node::{Entries, Flaw, Kind, Node, Place, Role, compose};
use crate::inputs::report::Report;

/// The one document in `text`. An empty one is null.
pub(crate) fn parse(text: &str, source: Place, report: &mut Report) -> Result<Node, Flaw> {
    let mut builder =
        Builder { open: Vec::new(), anchors: HashMap::new(), root: None, values: 0, report };
    for event in Parser::new_from_str(text) {
        let (event, span) = event.map_err(|cause| syntax_flaw(&cause, text, source))?;
        builder.take(event, source.on_line(span.start.line()))?;
    }
    Ok(builder.root.unwrap_or(Node::new(Kind::Null, source)))
}

fn syntax_flaw(cause: &ScanError, text: &str, source: Place) -> Flaw {
    let (number, info) = (cause.marker().line(), cause.info().to_string());
    if matches!(cause.kind(), ErrorKind::RecursionLimitExceeded) {
        return source.on_line(number).flaw(limits::too_deep());
    }
    let line = text.lines().nth(number.saturating_sub(1)).unwrap_or_default();
    let indent = &line[..line.len() - line.trim_start().len()];
    // The parser quotes a stray character, which may be a secret's.
    let info = info.split(": `").next().unwrap_or_default();
    let hint = if indent.contains('\t') {
        "indent with spaces, not tabs"
    } else if info.contains("expected key") || info.contains("expected '-'") {
        "check that this line is indented like its neighbours"
    } else if info.contains("mapping values") {
        "check the indentation here and on the line before, and quote text that holds `: `"
    } else {
        "check the indentation, and quote text that starts with a symbol"
    };
    source.on_line(number).flaw(format!("not valid YAML: {info}; {hint}"))
}

struct Builder<'a> {
    open: Vec<Open>,
    /// Each anchor's value, and the place of the key that holds it.
    anchors: HashMap<usize, (Node, Place)>,
    root: Option<Node>,
    values: usize,
    report: &'a mut Report,
}

/// A collection whose end is still to come.
struct Open {
    members: Members,
    anchor: usize,
    at: Place,
}

enum Members {
    List(Vec<Node>),
    Map { own: Entries, merged: Entries, key: Option<Key> },
}

enum Key {
    Merge(Place),
    Name(Arc<str>, Place),
}

impl Builder<'_> {
    fn take(&mut self, event: Event<'_>, at: Place) -> Result<(), Flaw> {
        match event {
            Event::Scalar { value, style, anchor_id, tag, .. } => {
                let plain = !is_string_tag(tag.as_deref(), at)?
                    && matches!(style, ScalarStyle::Plain { .. });
                let is_key = matches!(self.innermost(), Some(Members::Map { key: None, .. }));
                let kind = match &*compose(&value) {
                    "" | "~" | "null" | "Null" | "NULL" if plain && !is_key => Kind::Null,
                    text if plain => Kind::Bare(refuse_pasted(text, at)?.into()),
                    text => Kind::Text(text.into()),
                };
                self.values += 1;
                self.add(Node::new(kind, at), anchor_id)
            }
            Event::Alias { anchor_id, .. } => {
                let (value, holder) =
                    self.anchors.get(&anchor_id).cloned().ok_or_else(|| {
                        at.flaw("this alias is inside the value that it stands for")
                    })?;
                self.report.anchors.insert(holder);
                self.values += value.weight();
                self.add(value.placed(at), 0)
            }
            Event::SequenceStart { anchor_id, tag, .. } => {
                is_string_tag(tag.as_deref(), at)?;
                self.begin(Open { members: Members::List(Vec::new()), anchor: anchor_id, at })
            }
            Event::MappingStart { anchor_id, tag, .. } => {
                is_string_tag(tag.as_deref(), at)?;
                let members =
                    Members::Map { own: Entries::new(), merged: Entries::new(), key: None };
                self.begin(Open { members, anchor: anchor_id, at })
            }
            Event::SequenceEnd { .. } | Event::MappingEnd { .. } => self.end(),
            _ => Ok(()),
        }
    }

    fn innermost(&self) -> Option<&Members> {
        self.open.last().map(|open| &open.members)
    }

    fn begin(&mut self, open: Open) -> Result<(), Flaw> {
        if self.open.len() >= MOST_DEPTH {
            return Err(open.at.flaw(limits::too_deep()));
        }
        self.values += 1;
        self.open.push(open);
        Ok(())
    }

    fn end(&mut self) -> Result<(), Flaw> {
        let Some(Open { members, anchor, at }) = self.open.pop() else { return Ok(()) };
        let value = match members {
            Members::List(items) => Node::list(items, Role::Plain, at)?,
            Members::Map { own, merged, .. } if merged.is_empty() => {
                Node::map(own, Role::Plain, at)?
            }
            Members::Map { own, mut merged, .. } => {
                merged.extend(own);
                Node::map(merged, Role::Plain, at)?
            }
        };
        self.add(value, anchor)
    }

    fn add(&mut self, value: Node, anchor: usize) -> Result<(), Flaw> {
        if self.values > MOST_VALUES {
            return Err(value.at.flaw(limits::too_many_values()));
        }
        if anchor != 0 {
            let holder = match self.innermost() {
                Some(Members::Map { key: Some(Key::Name(_, at)), .. }) => *at,
                _ => value.at,
            };
            self.anchors.insert(anchor, (value.clone(), holder));
        }
        match self.open.last_mut().map(|open| &mut open.members) {
            None if value.is_null() => {}
            None if self.root.is_some() => {
                return Err(value.at.flaw("a second document starts here; a file holds just one"));
            }
            None => self.root = Some(value),
            Some(Members::List(items)) => items.push(value),
            Some(Members::Map { own, merged, key }) => match key.take() {
                None => *key = Some(as_key(value)?),
                Some(Key::Merge(at)) => merge(merged, &value, at)?,
                Some(Key::Name(name, at)) => {
                    if let Some(first) = own.insert(name.clone(), value.placed(at)) {
                        self.report.add_repeated_key(&name, first.at, at);
                    }
                }
            },
        }
        Ok(())
    }
}

fn is_string_tag(tag: Option<&Tag>, at: Place) -> Result<bool, Flaw> {
    let Some(tag) = tag else { return Ok(false) };
    match (tag.is_yaml_core_schema(), tag.suffix()) {
        (true, "str") | (false, "unsafe") => Ok(true),
        (true, "int" | "float" | "bool" | "null" | "map" | "seq") => Ok(false),
        _ => Err(at.flaw("this tag is not supported; quote text that starts with `!`")),
    }
}

/// YAML takes what a word processor or a web page leaves behind as part of the text.
fn refuse_pasted(text: &str, at: Place) -> Result<&str, Flaw> {
    let invisible = ['\u{a0}', '\u{200b}', '\u{202f}', '\u{3000}', '\u{feff}'];
    if text.starts_with(invisible) || text.ends_with(invisible) || text.contains(":\u{a0}") {
        return Err(at.flaw("there is a non-breaking or invisible space; type an ordinary one"));
    }
    if text.starts_with(['“', '„', '‘']) && text.ends_with(['”', '“', '’']) {
        return Err(at.flaw("this text is in typographic quotes; use straight ones"));
    }
    Ok(text)
}

fn as_key(key: Node) -> Result<Key, Flaw> {
    match key.kind {
        Kind::Bare(name) if &*name == "<<" => Ok(Key::Merge(key.at)),
        Kind::Bare(name) | Kind::Text(name) => Ok(Key::Name(name, key.at)),
        _ => Err(key.at.flaw(format!(
            "expected a key, found {}; quote text that starts with a bracket",
            key.sort()
        ))),
    }
}

/// Adds what `<<` names. Of several maps, the earlier wins.
fn merge(merged: &mut Entries, value: &Node, at: Place) -> Result<(), Flaw> {
    for map in value.items().unwrap_or(std::slice::from_ref(value)) {
        let entries = map.entries().ok_or_else(|| at.flaw("`<<` takes a map or a list of maps"))?;
        for (key, value) in entries {
            merged.entry(key.clone()).or_insert_with(|| value.clone());
        }
    }
    Ok(())
}
