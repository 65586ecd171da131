//! Reads each source of variables over those before it.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use crate::inputs::formats::Format;
use crate::inputs::hcl;
use crate::inputs::node::{Entries, Place};
use crate::inputs::report::{Origin, Report};

pub(super) enum Source {
    Environment(String, OsString),
    Directory(PathBuf),
    Assignment(String),
    /// With the format that it has unless its ending names another.
    File(PathBuf, Format),
}

#[derive(Default)]
pub(super) struct Gathered {
    pub(super) values: Entries,
    pub(super) report: Report,
}

impl Gathered {
    pub(super) fn add(&mut self, source: &Source) {
        match source {
            Source::Environment(name, value) => {
                let at = self.report.add_source(format!("TF_VAR_{name}"), Origin::Environment);
                match value.to_str() {
                    Some(value) => self.set(name, value, at),
                    None => self.report.add_flaw(at.flaw("the value is not valid UTF-8")),
                }
            }
            Source::Assignment(assignment) => self.assign(assignment),
            Source::File(path, format) => self.read(path, *format),
            Source::Directory(path) => match automatic_files(path) {
                Ok(files) => files.iter().for_each(|file| self.read(file, Format::Tfvars)),
                Err(cause) => {
                    let at = self.report.add_source(path.display(), Origin::File);
                    self.report.add_flaw(at.flaw(format!("cannot read the directory: {cause}")));
                }
            },
        }
    }

    fn set(&mut self, name: &str, value: &str, at: Place) {
        self.values.insert(name.into(), hcl::argument(value, at, &mut self.report));
    }

    fn assign(&mut self, assignment: &str) {
        // Text that is not `name=value` is not shown, because it may be a secret without its name.
        let is_name = |name: &str| !name.is_empty() && !name.contains(char::is_whitespace);
        match assignment.split_once('=').filter(|(name, _)| is_name(name)) {
            Some((name, value)) => {
                let at = self.report.add_source(format!("-var {name}"), Origin::Assignment);
                self.set(name, value, at);
            }
            None => {
                let flaw =
                    Place::default().flaw("-var takes name=value, with no space before the =");
                self.report.add_flaw(flaw);
            }
        }
    }

    fn read(&mut self, path: &Path, otherwise: Format) {
        let format = match Format::of(path) {
            Some(Format::Json) => Format::TerraformJson,
            format => format.unwrap_or(otherwise),
        };
        let Some(file) = format.read(path, None, &mut self.report) else { return };
        match file.entries() {
            Some(entries) => self.values.extend(entries.clone()),
            None if file.is_null() && format == Format::Yaml => {}
            None => {
                let message = format!("expected a map of variables, found {}", file.sort());
                self.report.add_flaw(file.at.flaw(message));
            }
        }
    }
}

fn automatic_files(directory: &Path) -> std::io::Result<Vec<PathBuf>> {
    let is_current = directory == Path::new(".") || directory == Path::new("");
    let mut found = Vec::new();
    for entry in std::fs::read_dir(if is_current { Path::new(".") } else { directory })? {
        let name = entry?.file_name();
        let rank = match &*name.to_string_lossy() {
            "terraform.tfvars" => 0,
            "terraform.tfvars.json" => 1,
            name if name.starts_with("._") => continue,
            name if name.ends_with(".auto.tfvars") || name.ends_with(".auto.tfvars.json") => 2,
            _ => continue,
        };
        found.push((rank, name));
    }
    found.sort();
    let path = |name: OsString| if is_current { name.into() } else { directory.join(name) };
    Ok(found.into_iter().map(|(_, name)| path(name)).collect())
}
