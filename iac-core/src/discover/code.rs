//! Writes the Rust module for discovered objects.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::Object;
use super::links::Links;
use super::literal::{self, quoted};
use super::names::{Names, identifier, snake_case};
use crate::data::{BlockSpec, Data, FieldSpec, Shape, flags};

const WIDTH: usize = 100;
const INDENT: &str = "    ";

pub(super) fn module(objects: &[Object]) -> String {
    let (mut uses, mut functions) = (Uses::default(), Names::default());
    let objects: Vec<&Object> = objects.iter().collect();
    let mut code = String::new();
    for objects in objects.chunk_by(|a, b| a.provider == b.provider) {
        let provider = &objects[0].provider;
        let scope = match provider.contains('.') {
            true => "`s.using(&alias)`",
            false => "the stack's scope",
        };
        code += &format!(
            "\n/// Declares and imports what was found on `{provider}`. Pass it {scope}.\n\
             pub fn {}(s: &{}) {{\n{}}}\n",
            functions.take(&identifier(&format!("import {provider}"), "import")),
            uses.name("iac_core", "Scope"),
            Function::body(objects, &mut uses),
        );
    }
    uses.lines() + &code
}

/// The `use` lines: each name, and the crate that it comes from.
#[derive(Default)]
struct Uses(BTreeMap<&'static str, &'static str>);

impl Uses {
    /// What to call an item. It is written in full if another crate has taken its name.
    fn name(&mut self, krate: &'static str, item: &'static str) -> String {
        match *self.0.entry(item).or_insert(krate) == krate {
            true => item.to_owned(),
            false => format!("{krate}::{item}"),
        }
    }

    fn lines(&self) -> String {
        let line = |krate: &&str| {
            let own = self.0.iter().filter(|(_, from)| *from == krate);
            let items: Vec<&str> = own.map(|(item, _)| *item).collect();
            match items.as_slice() {
                [only] => format!("use {krate}::{only};\n"),
                several => format!("use {krate}::{{{}}};\n", several.join(", ")),
            }
        };
        self.0.values().collect::<BTreeSet<_>>().into_iter().map(line).collect()
    }
}

/// `Type::builder()`, and the setters that follow it.
struct Chain {
    start: String,
    calls: Vec<(&'static str, Argument)>,
}

enum Argument {
    Plain(String),
    Builder(Chain),
}

impl Chain {
    fn on_one_line(&self) -> String {
        self.calls.iter().fold(self.start.clone(), |line, (setter, argument)| match argument {
            Argument::Plain(text) => format!("{line}.{setter}({text})"),
            Argument::Builder(chain) => format!("{line}.{setter}({})", chain.on_one_line()),
        })
    }

    /// With no line break before the first line or after the last.
    fn laid_out(&self, depth: usize) -> String {
        let (line, margin) = (self.on_one_line(), INDENT.repeat(depth + 1));
        if margin.len() + line.len() <= WIDTH {
            return line;
        }
        self.calls.iter().fold(self.start.clone(), |text, (setter, argument)| {
            let argument = match argument {
                Argument::Plain(text) => text.clone(),
                Argument::Builder(chain) => match chain.on_one_line() {
                    line if margin.len() + setter.len() + line.len() + 4 <= WIDTH => line,
                    _ => format!("\n{margin}{INDENT}{},\n{margin}", chain.laid_out(depth + 2)),
                },
            };
            format!("{text}\n{margin}.{setter}({argument})")
        })
    }
}

/// The statements for one provider's objects.
struct Function<'a> {
    objects: &'a [&'a Object],
    links: Links<'a>,
    uses: &'a mut Uses,
    /// Objects that are written or being written. Only a finished one can be referred to.
    begun: HashMap<usize, bool>,
    written: Vec<(usize, Chain)>,
    variables: HashMap<usize, String>,
    names: Names,
}

impl<'a> Function<'a> {
    fn body(objects: &'a [&'a Object], uses: &'a mut Uses) -> String {
        let mut function = Self {
            objects,
            links: Links::among(objects),
            uses,
            begun: HashMap::new(),
            written: Vec::new(),
            variables: HashMap::new(),
            names: Names::default(),
        };
        for index in 0..objects.len() {
            function.write(index);
        }
        let written = std::mem::take(&mut function.written);
        let statements = written.iter().map(|(at, chain)| function.statement(*at, chain));
        statements.collect::<Vec<_>>().join("\n")
    }

    /// Writes an object after those that it refers to, and says whether it is finished.
    fn write(&mut self, index: usize) -> bool {
        if let Some(is_finished) = self.begun.get(&index) {
            return *is_finished;
        }
        self.begun.insert(index, false);
        let Object { spec, data, .. } = self.objects[index];
        let chain = self.chain(index, spec, data, None);
        self.written.push((index, chain));
        self.begun.insert(index, true);
        true
    }

    fn statement(&mut self, index: usize, chain: &Chain) -> String {
        let object = self.objects[index];
        let (name, id) = (quoted(object.address.name()), quoted(object.id()));
        let variable = self.variable(index);
        let call = format!("{INDENT}let {variable} = s.resource(");
        let declaration = match format!("{call}{name}, {});\n", chain.on_one_line()) {
            line if line.len() <= WIDTH => line,
            _ => format!(
                "{call}\n{INDENT}{INDENT}{name},\n{INDENT}{INDENT}{},\n{INDENT});\n",
                chain.laid_out(2)
            ),
        };
        format!("{declaration}{INDENT}s.import(&{variable}, {id});\n")
    }

    /// `position` is that of a member in its list.
    fn chain(
        &mut self,
        user: usize,
        spec: &BlockSpec,
        data: &Data,
        position: Option<usize>,
    ) -> Chain {
        let krate = spec.module.split("::").next().unwrap_or_default();
        let start = format!("{}::builder()", self.uses.name(krate, spec.name));
        let mut calls = Vec::new();
        for (index, field) in spec.fields.iter().enumerate() {
            let (data, setter) = (data.field(index), field.setter.name);
            match &field.shape {
                _ if field.has(flags::OUTPUT) => {}
                Shape::Leaf => {
                    let leaf = self.leaf(user, field, data, position);
                    calls.extend(leaf.map(|text| (setter, Argument::Plain(text))));
                }
                Shape::Block(_) if data.is_absent() => {}
                Shape::Block(spec) => {
                    calls.push((setter, Argument::Builder(self.chain(user, spec, data, None))));
                }
                Shape::Members(spec) => {
                    for (position, member) in data.members().iter().enumerate() {
                        let member = self.chain(user, spec, member, Some(position));
                        calls.push((setter, Argument::Builder(member)));
                    }
                }
            }
        }
        Chain { start, calls }
    }

    fn leaf(
        &mut self,
        user: usize,
        field: &FieldSpec,
        data: &Data,
        position: Option<usize>,
    ) -> Option<String> {
        let is_required = field.has(flags::REQUIRED);
        let Data::Known(value) = data else {
            return is_required.then(|| r#""" /* a secret: fill it in */"#.to_owned());
        };
        let is_implied = field.has(flags::KEY) && position.is_some_and(|at| **value == at);
        if !is_required && (is_implied || data.is_blank()) {
            return None;
        }
        let source = self.links.source(user, field, value);
        if let Some((index, source)) = source.filter(|(index, _)| self.write(*index)) {
            return Some(format!("{}.{}()", self.variable(index), source.setter.name));
        }
        if let Some(sources) = self.links.sources(field, value)
            && sources.iter().all(|(index, _)| self.write(*index))
        {
            let ids = sources.iter().map(|(index, _)| format!("{}.id()", self.variable(*index)));
            return Some(format!("[{}]", ids.collect::<Vec<_>>().join(", ")));
        }
        let (text, needed) = literal::of(&field.setter, value);
        Some(match needed {
            Some(item) => text.replacen(item, &self.uses.name("iac_core", item), 1),
            None => text,
        })
    }

    /// The type's name ends it, so that it is never a keyword.
    fn variable(&mut self, index: usize) -> &str {
        let object = self.objects[index];
        self.variables.entry(index).or_insert_with(|| {
            self.names.take(&format!("{}_{}", object.address.name(), snake_case(object.spec.name)))
        })
    }
}
