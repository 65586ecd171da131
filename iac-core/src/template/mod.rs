//! Terraform's `.tftpl` templates.

mod functions;
mod vars;

use std::collections::HashSet;
use std::fmt;
use std::path::Path;
use std::sync::Arc;

use serde::Serialize;
use serde_json::Value as Json;

pub use self::vars::TemplateVars;
use crate::inputs::encoding;
use crate::inputs::hcl::{self, Evaluator, Parsed};
use crate::inputs::limits;
use crate::inputs::node::{Entries, Flaw, Place};
use crate::inputs::report::{Origin, Report};
use crate::text::choices;
use crate::{Diagnostic, Error, Location, Result, Value};

type Given<'i, 'a> = &'i mut dyn Iterator<Item = (&'a String, &'a Json)>;

/// Renders the template at `path`, with a struct, a map or [`vars!`](crate::vars).
///
/// The text is known once all the variables are, depends on whatever they depend on, and is secret
/// if any is. An error fails the plan wherever the text is used, even while some variables are
/// unknown, unless it lies in an expression that needs them.
///
/// ```no_run
/// use iac_core::prelude::*;
///
/// fn stack(s: &Scope, _: &()) -> Result<()> {
///     let suffix = s.resource("suffix", RandomId::builder().byte_length(4));
///     s.output("motd", templatefile("motd.tftpl", vars! { team = "web", id = suffix.hex() }));
///     Ok(())
/// }
/// ```
pub fn templatefile(path: impl AsRef<Path>, variables: impl Into<TemplateVars>) -> Value<String> {
    Template::read(path).map_or_else(Value::error, |template| template.render_value(variables))
}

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

    /// Renders the template now, with the fields of a struct or a map.
    ///
    /// # Errors
    ///
    /// Fails if the template names a variable that is not given, or if an expression fails.
    pub fn render(&self, variables: &impl Serialize) -> Result<String> {
        let variables = vars::fields(variables)?;
        self.check_names(&Vec::from_iter(variables.keys().map(String::as_str)))?;
        self.text(&mut variables.iter())
    }

    /// Renders the template once its variables are known, as [`templatefile`] does.
    pub fn render_value(&self, variables: impl Into<TemplateVars>) -> Value<String> {
        self.deferred(variables.into()).unwrap_or_else(Value::error)
    }

    fn deferred(&self, variables: TemplateVars) -> Result<Value<String>> {
        let variables = variables.into_values()?;
        self.check_names(&Vec::from_iter(variables.keys().map(String::as_str)))?;
        if variables.values().any(|value| value.raw().as_fixed().is_none()) {
            self.check_functions()?;
        }
        // Later, an error would stop an apply halfway, or be withheld for fear of quoting a secret.
        let public = variables.iter().filter_map(|(name, value)| Some((name, public(value)?)));
        let public: Vec<_> = public.collect();
        if public.len() < variables.len() {
            self.evaluate(&mut public.into_iter(), |evaluator| {
                evaluator.rehearse(&self.parsed.body)
            })?;
        }
        let (names, values): (Vec<_>, Vec<_>) = variables.into_iter().unzip();
        let template = self.clone();
        Ok(Value::all(values).convert(move |values| template.text(&mut names.iter().zip(values))))
    }

    fn text(&self, variables: Given<'_, '_>) -> Result<String> {
        let write =
            |evaluator: &mut Evaluator<'_>| evaluator.template(&self.parsed.body, Place::default());
        Ok(self.evaluate(variables, write)?.to_text().unwrap_or_default().into_owned())
    }

    fn evaluate<T>(
        &self,
        variables: Given<'_, '_>,
        run: impl FnOnce(&mut Evaluator<'_>) -> Result<T, Flaw>,
    ) -> Result<T> {
        variables
            .filter(|(name, _)| self.parsed.free_names.contains_key(name.as_str()))
            .map(|(name, value)| Ok((name.as_str().into(), vars::to_node(value, 0)?)))
            .collect::<Result<Entries, Flaw>>()
            .and_then(|variables| run(&mut Evaluator::new(&variables, functions::call)))
            .map_err(|flaw| located(flaw, &self.name).into())
    }

    /// Checks every function, since values that come later may lead to any of them.
    fn check_functions(&self) -> Result<()> {
        let unknown = self.parsed.called.iter().filter_map(|(name, at)| {
            Some(located(at.flaw(functions::check(name).err()?), &self.name))
        });
        Error::check(unknown.take(limits::MOST_REPORTED).collect())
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

/// What `value` holds, if that needs no resource and is not secret.
fn public(value: &Value<Json>) -> Option<&Json> {
    let outcome = value.raw().as_fixed()?.as_ref().ok().filter(|outcome| !outcome.secret)?;
    outcome.known.as_ref()?.downcast_ref()
}
