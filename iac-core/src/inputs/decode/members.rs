//! Walks a list or a map for serde, leaving out what earlier passes reported.

use std::sync::Arc;

use serde::de::{DeserializeSeed, MapAccess, SeqAccess};

use super::fault::{Blame, Fault, Problem};
use super::names::{Fields, spelling_in};
use super::reader::{Reader, Step};
use super::session::count;
use super::stand_in::StandIn;
use super::{buffered, scalars};
use crate::inputs::node::{Entries, Kind, Node, Role};

pub(super) fn is_left_out(member: &Node, parent: &Reader<'_>) -> bool {
    let session = parent.session;
    if session.failed.contains(&member.identity()) {
        count(&session.patches);
        return true;
    }
    session.ignored.contains(&member.identity()) || session.buffers.skips(member, parent.node)
}

fn first_worth_reading(collection: &Reader<'_>) -> usize {
    let session = collection.session;
    session.progress.resume(collection.node).inspect(|_| count(&session.patches)).unwrap_or(0)
}

pub(super) struct Items<'a> {
    list: &'a Reader<'a>,
    /// The pieces of a spreadsheet's cell.
    pieces: Vec<Node>,
    next: usize,
    resumes: bool,
}

impl<'a> Items<'a> {
    pub(super) fn new(list: &'a Reader<'a>) -> Self {
        let piece = |text: &str| Node::new(Kind::Cell(text.into()), list.node.at);
        let pieces = match &list.node.kind {
            Kind::Cell(text) => scalars::cell_items(text).map(piece).collect(),
            _ => Vec::new(),
        };
        Self { list, pieces, next: 0, resumes: false }
    }

    /// For a visitor that judges each item as it comes.
    pub(super) fn resumed(mut self) -> Self {
        (self.next, self.resumes) = (first_worth_reading(self.list), true);
        self
    }

    fn advance(&mut self) -> Option<Reader<'_>> {
        loop {
            let index = self.next;
            self.next += 1;
            let (item, step) = match &self.list.node.kind {
                Kind::List(list) => (list.items.get(index)?, Step::Index(index)),
                Kind::Map(map) => {
                    map.items.get_index(index).map(|(key, row)| (row, Step::Key(key)))?
                }
                _ => return Some(self.list.child(self.pieces.get(index)?, Step::Index(index))),
            };
            if !is_left_out(item, self.list) {
                return Some(self.list.child(item, step));
            }
        }
    }

    /// A tuple or an array takes only as many items as it holds.
    pub(super) fn finish(mut self) -> Result<(), Fault> {
        let taken = self.next;
        match self.advance() {
            Some(_) => {
                Err(Fault::new(Problem::Custom(format!("expected a list of only {taken} items"))))
            }
            None => Ok(()),
        }
    }
}

impl Drop for Items<'_> {
    fn drop(&mut self) {
        if self.resumes && self.pieces.is_empty() {
            self.list.session.progress.reach(self.list.node, self.next.saturating_sub(1));
        }
    }
}

impl<'de> SeqAccess<'de> for Items<'_> {
    type Error = Fault;

    fn next_element_seed<S: DeserializeSeed<'de>>(
        &mut self,
        seed: S,
    ) -> Result<Option<S::Value>, Fault> {
        // Pieces last for one pass only, so their cell takes the blame.
        let is_piece = !self.pieces.is_empty();
        let Some(item) = self.advance() else { return Ok(None) };
        let (mark, read) = (item.mark(), seed.deserialize(item));
        read.map(Some).map_err(|fault| {
            if is_piece { fault.unblamed() } else { fault.or_blame(|| item.blame(mark)) }
        })
    }
}

pub(super) struct Members<'a> {
    map: &'a Reader<'a>,
    fields: Option<Fields>,
    /// Whether the keys are for a struct that does not list its fields, as with `flatten`.
    hidden_fields: bool,
    next: usize,
    resumes: bool,
    current: Member<'a>,
}

#[derive(Clone, Copy)]
enum Member<'a> {
    Given(Reader<'a>),
    Absent(&'static str),
}

impl<'a> Members<'a> {
    pub(super) fn new(map: &'a Reader<'a>, fields: Option<Fields>, visitor: &str) -> Self {
        let hidden_fields = buffered::is_buffer(visitor) || visitor.contains("::__Visitor");
        Self { map, fields, hidden_fields, next: 0, resumes: false, current: Member::Absent("") }
    }

    /// For a visitor that judges each entry as it comes.
    pub(super) fn resumed(mut self) -> Self {
        if !self.hidden_fields {
            (self.next, self.resumes) = (first_worth_reading(self.map), true);
        }
        self
    }

    /// Moves to the next member, and gives its key.
    fn advance(&mut self) -> Option<Node> {
        let (map, session) = (self.map, self.map.session);
        let given = map.node.entries().map_or(0, Entries::len);
        while let Some((key, value)) = map.node.entries().and_then(|all| all.get_index(self.next)) {
            self.next += 1;
            if let Some((name, step)) = self.naming(key, value).filter(|_| !is_left_out(value, map))
            {
                self.current = Member::Given(map.child(value, step));
                return Some(Node::new(Kind::Text(name), value.at));
            }
        }
        let field = *session.absent.get(&map.node.identity())?.get(self.next - given)?;
        self.next += 1;
        self.current = Member::Absent(field);
        count(&session.patches);
        Some(Node::new(Kind::Text(field.into()), map.node.at))
    }

    /// The key that serde is given for an entry, and the entry's step, unless it is passed over.
    fn naming(&self, key: &'a Arc<str>, value: &Node) -> Option<(Arc<str>, Step<'a>)> {
        let role = self.map.node.role();
        let is_row = matches!(role, Role::Row { .. });
        let Some(fields) = self.fields else {
            if is_row && self.hidden_fields {
                return Some((
                    key.to_lowercase().replace([' ', '-'], "_").into(),
                    Step::Field(key),
                ));
            }
            return Some((
                key.clone(),
                if self.hidden_fields && !self.map.secret {
                    Step::Field(key)
                } else {
                    Step::Key(key)
                },
            ));
        };
        let exact = || fields.iter().copied().find(|field| **field == **key);
        let Some(field) = (if is_row { spelling_in(fields, key) } else { exact() }) else {
            let names_row = role == Role::Row { key: self.next as u32 - 1 };
            let step = if self.map.secret { Step::Key(key) } else { Step::Field(key) };
            return (!names_row).then(|| (key.clone(), step));
        };
        // As with `optional()`, null takes the default; a variable's null overrides its default.
        let is_unset = value.is_null()
            && role != Role::Variables
            && !self.map.session.takes_null.contains(&(fields.as_ptr().addr(), field));
        (!is_unset).then(|| (if is_row { field.into() } else { key.clone() }, Step::Field(field)))
    }

    fn key_reader<'k>(&'k self, key: &'k Node) -> Reader<'k> {
        Reader { node: key, parent: None, step: Step::Root, ..*self.map }
    }

    fn note_if_unknown(&self) {
        if let (Member::Given(value), Some(fields)) = (&self.current, self.fields)
            && value.name().is_some_and(|name| !fields.contains(&name))
        {
            value.note_unknown(fields);
        }
    }

    fn blame_key(&self, fault: Fault, key: Node) -> Fault {
        match &self.current {
            // The entry is left out, and the message shows its key.
            Member::Given(value) => {
                fault.unblamed().or_blame(|| Blame { node: key, ..value.blame(value.mark()) })
            }
            Member::Absent(_) => fault.unblamed(),
        }
    }

    fn after_stand_in(&self, field: &'static str, secrets: usize, gave_up_inside: bool) {
        let session = self.map.session;
        if self.map.node.role() == Role::Variables {
            let secret = session.secrets.get() > secrets || gave_up_inside;
            session.secret_variables.borrow_mut().insert(field, secret);
        }
    }
}

impl Drop for Members<'_> {
    fn drop(&mut self) {
        if self.resumes {
            self.map.session.progress.reach(self.map.node, self.next.saturating_sub(1));
        }
    }
}

impl<'de> MapAccess<'de> for Members<'_> {
    type Error = Fault;

    fn next_key_seed<S: DeserializeSeed<'de>>(
        &mut self,
        seed: S,
    ) -> Result<Option<S::Value>, Fault> {
        let Some(key) = self.advance() else { return Ok(None) };
        let read = seed.deserialize(self.key_reader(&key));
        let read = read.map_err(|fault| self.blame_key(fault, key))?;
        self.note_if_unknown();
        Ok(Some(read))
    }

    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<S::Value, Fault> {
        match self.current {
            Member::Given(value) => value.read(seed),
            Member::Absent(field) => {
                let secrets = self.map.session.secrets.get();
                let read = StandIn::new(self.map.session).read(seed);
                let refuser = read.as_ref().err().and_then(Fault::refusing_type);
                let inside = refuser.is_some_and(|name| name != std::any::type_name::<S::Value>());
                self.after_stand_in(field, secrets, inside);
                read
            }
        }
    }
}
