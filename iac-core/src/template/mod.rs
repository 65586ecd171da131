//! Terraform's `.tftpl` templates.

mod functions;

use std::collections::HashSet;
use std::fmt;
use std::path::Path;
use std::sync::Arc;

use serde::Serialize;
use serde_json::Value as Json;

use crate::inputs::encoding;
use crate::inputs::hcl::{self, Evaluator, Parsed};
use crate::inputs::limits::{self, MOST_DEPTH};
use crate::inputs::node::{Entries, Flaw, Kind, Node, Place, Role, compose};
use crate::inputs::number::Number;
use crate::inputs::report::{Origin, Report};
use crate::text::choices;
use crate::{Context, Diagnostic, Error, Location, Result};

/// A parsed template, with Terraform's syntax and its common functions. Clones are cheap.
///
/// ```
/// use iac_core::template::Template;
///
/// let hosts = Template::parse("hosts", "%{ for i, name in names }${cidrhost(net, i + 1)} ${name}\n%{ endfor }")?;
/// let text = hosts.render(&serde_json::json!({ "net": "10.0.0.0/24", "names": ["a", "b"] }))?;
/// assert_eq!(text, "10.0.0.1 a\n10.0.0.2 b\n");
/// # Ok::<(), iac_core::Error>(())
/// ```
#[derive(Clone)]
pub struct Template {
    name: Arc<str>,
    parsed: Arc<Parsed>,
}

impl Template {
    /// Reads the file at `path`, which is in UTF-8 or UTF-16.
    ///
    /// # Errors
    ///
    /// Fails if the file cannot be read or is not a valid template.
    pub fn read(path: impl AsRef<Path>) -> Result<Self> {
        let (name, mut report) = (path.as_ref().display().to_string(), Report::default());
        let source = report.add_source(&name, Origin::File);
        // A wrong guess at a code page would end up in a machine's script.
        match encoding::read_text(path.as_ref(), Some(encoding_rs::UTF_8), source, &mut report) {
            Ok(text) => Self::parse(&name, &text),
            Err(flaw) => Err(report.failing_with(flaw)),
        }
    }

    /// Parses `text`. Errors call it `name`.
    ///
    /// # Errors
    ///
    /// Fails if the text is not a valid template.
    pub fn parse(name: &str, text: &str) -> Result<Self> {
        let text = text.strip_prefix('\u{feff}').unwrap_or(text);
        let parsed = hcl::template(text, Place::default()).map_err(|flaw| located(flaw, name))?;
        Ok(Self { name: name.into(), parsed: Arc::new(parsed) })
    }

    /// Renders the template with the fields of a struct or a map, which are known already.
    ///
    /// # Errors
    ///
    /// Fails if the template names a variable that is not given, or if an expression fails.
    pub fn render(&self, variables: &impl Serialize) -> Result<String> {
        let variables =
            serde_json::to_value(variables).context("cannot read the template's variables")?;
        self.render_json(&mut named(&variables)?.map(|(name, value)| (name.as_str(), value)))
    }

    fn render_json(&self, variables: &mut dyn Iterator<Item = (&str, &Json)>) -> Result<String> {
        let variables: Vec<(&str, &Json)> = variables.collect();
        self.check_names(&variables.iter().map(|(name, _)| *name).collect::<Vec<_>>())?;
        let used =
            variables.into_iter().filter(|(name, _)| self.parsed.free_names.contains_key(*name));
        let rendered = used
            .map(|(name, value)| Ok((name.into(), to_node(value, 0)?)))
            .collect::<Result<Entries, Flaw>>()
            .and_then(|variables| {
                Evaluator::new(&variables, functions::call).evaluate(&self.parsed.body)
            })
            .map_err(|flaw| located(flaw, &self.name))?;
        Ok(rendered.to_text().unwrap_or_default().into_owned())
    }

    /// Checks every name in the template, even in a branch that is not taken, as Terraform does.
    fn check_names(&self, given: &[&str]) -> Result<()> {
        let known: HashSet<&str> = given.iter().copied().collect();
        let unknown = self.parsed.free_names.iter().filter(|(name, _)| !known.contains(&***name));
        let problems = unknown.take(limits::MOST_REPORTED).map(|(name, at)| {
            located(at.flaw(format!("the template's variable {name:?} is not given")), &self.name)
                .with_detail(choices(name, given.iter().copied()))
                .with_detail(format!("For a variable of the shell's, write $${{{name}}}."))
        });
        Error::check(problems.collect())
    }
}

impl fmt::Debug for Template {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Template").field(&self.name).finish()
    }
}

fn located(flaw: Flaw, name: &str) -> Diagnostic {
    let file = Location::new(name);
    let location = if flaw.at.line == 0 { file } else { file.with_line(flaw.at.line as usize) };
    Diagnostic::error(flaw.message).with_location(location)
}

fn named(variables: &Json) -> Result<impl Iterator<Item = (&String, &Json)>> {
    if !variables.is_object() && !variables.is_null() {
        return Err(Error::new("a template's variables must be a struct or a map"));
    }
    Ok(variables.as_object().into_iter().flatten())
}

fn to_node(value: &Json, depth: usize) -> Result<Node, Flaw> {
    let at = Place::default();
    match value {
        _ if depth > MOST_DEPTH => Err(at.flaw(limits::too_deep())),
        Json::Null => Ok(Node::new(Kind::Null, at)),
        Json::Bool(flag) => Ok(Node::new(Kind::Bool(*flag), at)),
        Json::Number(number) => Number::parse(&number.to_string())
            .map(|number| Node::new(Kind::Number(number.into()), at))
            .ok_or_else(|| at.flaw("a variable's number is out of range")),
        Json::String(text) => Ok(Node::composed(text, at)),
        Json::Array(items) => {
            let items = items.iter().map(|item| to_node(item, depth + 1));
            Node::list(items.collect::<Result<_, _>>()?, Role::Plain, at)
        }
        Json::Object(members) => {
            let entries = members
                .iter()
                .map(|(key, value)| Ok((compose(key).into(), to_node(value, depth + 1)?)));
            Node::map(entries.collect::<Result<_, _>>()?, Role::Plain, at)
        }
    }
}
