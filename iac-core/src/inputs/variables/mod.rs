//! A stack's variables, gathered with Terraform's precedence.

mod sources;

use std::ffi::OsString;
use std::fmt;
use std::path::Path;

use serde::de::DeserializeOwned;

use self::sources::{Gathered, Source};
use super::decode::{self, Attempt};
use super::formats::Format;
use super::node::{Node, Place, Role};
use super::report::{Origin, Report};
use super::{Loaded, hcl};
use crate::{Diagnostic, Result};

type Prompt = Box<dyn FnMut(&Question) -> Result<String> + Send>;

/// The sources of a stack's variables. Each one that is added overrides those before it.
///
/// ```
/// use iac_core::inputs::Variables;
///
/// #[derive(serde::Deserialize)]
/// struct Vars {
///     cores: u32,
///     tags: Vec<String>,
/// }
///
/// let loaded = Variables::new()
///     .environment([("TF_VAR_cores", "2")])
///     .assignment("cores=4")
///     .assignment(r#"tags=["web", 22]"#)
///     .load::<Vars>()?;
/// assert_eq!(loaded.value.cores, 4);
/// assert_eq!(loaded.value.tags, ["web", "22"]);
/// # Ok::<(), iac_core::Error>(())
/// ```
#[derive(Default)]
#[must_use]
pub struct Variables {
    sources: Vec<Source>,
    prompt: Option<Prompt>,
    takes_stand_ins: bool,
}

/// A required variable that no source sets.
#[derive(Clone, Debug)]
pub struct Question {
    name: &'static str,
    secret: bool,
}

impl Question {
    /// The variable's name.
    pub fn name(&self) -> &str {
        self.name
    }

    /// Whether the answer must not be echoed, because it may hold a [`Secret`](crate::Secret).
    pub fn is_secret(&self) -> bool {
        self.secret
    }
}

impl Variables {
    /// No sources yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds each `TF_VAR_name` among `variables`, which are usually [`std::env::vars_os`].
    pub fn environment(
        mut self,
        variables: impl IntoIterator<Item = (impl Into<OsString>, impl Into<OsString>)>,
    ) -> Self {
        for (name, value) in variables {
            let (name, value) = (name.into(), value.into());
            let name = name.to_str().and_then(|name| name.strip_prefix("TF_VAR_"));
            self.sources.extend(name.map(|name| Source::Environment(name.to_owned(), value)));
        }
        self
    }

    /// Adds a directory's `terraform.tfvars`, `terraform.tfvars.json`, and then its
    /// `*.auto.tfvars` and `*.auto.tfvars.json` in the order of their names.
    pub fn directory(mut self, path: impl AsRef<Path>) -> Self {
        self.sources.push(Source::Directory(path.as_ref().to_owned()));
        self
    }

    /// Adds `name=value`, as `-var` does.
    pub fn assignment(mut self, assignment: impl Into<String>) -> Self {
        self.sources.push(Source::Assignment(assignment.into()));
        self
    }

    /// Adds a file, as `-var-file` does: JSON, YAML or TOML by its ending, and otherwise tfvars.
    pub fn file(mut self, path: impl AsRef<Path>) -> Self {
        self.sources.push(Source::File(path.as_ref().to_owned(), Format::Tfvars));
        self
    }

    /// As [`file`](Self::file), and HCL may have blocks.
    #[cfg(feature = "cli")]
    pub(crate) fn file_with_blocks(mut self, path: impl AsRef<Path>) -> Self {
        self.sources.push(Source::File(path.as_ref().to_owned(), Format::Blocks));
        self
    }

    /// Makes up a value for each required variable that has none. That will do to learn a stack's
    /// types, and must never reach a plan.
    #[cfg(feature = "cli")]
    pub(crate) fn with_stand_ins(self) -> Self {
        Self { takes_stand_ins: true, ..self }
    }

    /// Asks for each required variable that has no value, provided that nothing else is wrong.
    ///
    /// The answer, without its line ending, is read like the value of an assignment.
    pub fn prompt(mut self, ask: impl FnMut(&Question) -> Result<String> + Send + 'static) -> Self {
        self.prompt = Some(Box::new(ask));
        self
    }

    /// Reads the sources into `V`: a struct, `()` for no variables, or a map for any.
    ///
    /// # Errors
    ///
    /// Fails with every error together, followed by the warnings, which may explain them.
    pub fn load<V: DeserializeOwned>(self) -> Result<Loaded<V>> {
        let (mut value, takes_stand_ins) = (None, self.takes_stand_ins);
        let report = self.fill(&mut |reader| match takes_stand_ins {
            true => reader.sketch(&mut value),
            false => reader.fill(&mut value),
        })?;
        report.finish(value)
    }

    fn fill(mut self, attempt: Attempt<'_>) -> Result<Report> {
        let mut gathered = Gathered::default();
        self.sources.iter().for_each(|source| gathered.add(source));
        let Gathered { mut values, mut report } = gathered;
        // A source that could not be read may hold what seems to be missing.
        let all_read = !report.has_errors();
        loop {
            let root = match Node::map(values.clone(), Role::Variables, Place::default()) {
                Ok(root) => root,
                Err(flaw) => return Err(report.failing_with(flaw)),
            };
            let mut is_filled = false;
            let mut findings = decode::decode(&root, &report, &mut |reader| {
                attempt(reader).inspect(|()| is_filled = true)
            });
            let mut missing = std::mem::take(&mut findings.missing);
            if self.takes_stand_ins && is_filled {
                missing.clear();
            }
            let only_missing = all_read && !findings.has_errors() && !missing.is_empty();
            let is_new = missing.keys().all(|name| !values.contains_key(*name));
            let Some(ask) = self.prompt.as_mut().filter(|_| only_missing && is_new) else {
                findings.add_to(&mut report);
                for name in missing.into_keys().filter(|_| all_read) {
                    report.add(unset(name), Place::default());
                }
                return Ok(report);
            };
            for (name, secret) in missing {
                let answer = ask(&Question { name, secret })?;
                let source =
                    report.add_source(format!("the answer for {name}"), Origin::Assignment);
                let answer = answer.trim_end_matches(['\r', '\n']);
                values.insert(name.into(), hcl::argument(answer, source, &mut report));
            }
        }
    }
}

fn unset(name: &str) -> Diagnostic {
    Diagnostic::error(format!("the required variable {name:?} has no value")).with_detail(format!(
        "Set it in terraform.tfvars, with -var {name}=VALUE, or as TF_VAR_{name}."
    ))
}

/// Shows no value, since any may be a secret.
impl fmt::Debug for Variables {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Variables").finish_non_exhaustive()
    }
}
