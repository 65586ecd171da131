//! Finds and reads an inventory's files.

use std::path::{Path, PathBuf};

use encoding_rs::Encoding;

use crate::Diagnostic;
use crate::inputs::formats::Format;
use crate::inputs::limits::MOST_VALUES;
use crate::inputs::node::{Entries, Flaw, Node, Place, Role, compose};
use crate::inputs::report::{IGNORED, Origin, Report, quoted};

/// Each method gives `None` once the report says why.
pub(super) struct Files {
    pub(super) code_page: Option<&'static Encoding>,
    pub(super) report: Report,
}

impl Files {
    pub(super) fn checked<T>(&mut self, outcome: Result<T, Flaw>) -> Option<T> {
        outcome.map_err(|flaw| self.report.add_flaw(flaw)).ok()
    }

    fn source(&mut self, path: &Path) -> Place {
        self.report.add_source(path.display(), Origin::File)
    }

    pub(super) fn one(&mut self, path: &Path) -> Option<Node> {
        if let Some(format) = Format::of(path) {
            return format.read(path, self.code_page, &mut self.report);
        }
        let error =
            Diagnostic::error("expected a file ending .yaml, .yml, .json, .toml or .tfvars")
                .with_detail(
                    "`Inventory::table` reads CSV and TSV, and `Inventory::folder` a folder.",
                );
        let at = self.source(path);
        self.report.add(error, at);
        None
    }

    #[cfg(feature = "csv")]
    pub(super) fn table(&mut self, path: &Path, key: &str) -> Option<Node> {
        let source = self.source(path);
        let table =
            crate::inputs::encoding::read_text(path, self.code_page, source, &mut self.report)
                .and_then(|text| {
                    crate::inputs::formats::table::parse(&text, key, source, &mut self.report)
                });
        self.checked(table)
    }

    pub(super) fn folder(&mut self, folder: &Path, defaults: Option<&Path>) -> Option<Node> {
        let source = self.source(folder);
        let listed = listing(folder, defaults)
            .map_err(|cause| source.flaw(format!("cannot read the folder: {cause}")));
        let (mut entries, mut weight) = (Entries::new(), 0);
        for (key, path) in self.checked(listed)? {
            if self.report.is_full() || weight > MOST_VALUES {
                break;
            }
            if Format::of(&path).is_none() || path.is_dir() {
                let at = self.source(&path);
                let summary = format!("this is not a YAML, JSON, TOML or tfvars file{IGNORED}");
                self.report.add(Diagnostic::warning(summary), at);
                continue;
            }
            let Some(entry) = self.one(&path) else { continue };
            let at = entry.at;
            weight += entry.weight();
            if let Some(first) = entries.insert(key.as_str().into(), entry) {
                let summary = format!("there are two files for {}", quoted(&key));
                self.report.add_repeat(Diagnostic::error(summary), first.at, at);
            }
        }
        self.checked(Node::map(entries, Role::Inventory, source))
    }
}

/// Each entry's key and path, in order.
fn listing(folder: &Path, defaults: Option<&Path>) -> std::io::Result<Vec<(String, PathBuf)>> {
    let is_defaults = |path: &Path| {
        defaults.is_some_and(|defaults| {
            let same_name = defaults
                .file_name()
                .zip(path.file_name())
                .is_some_and(|(a, b)| a.eq_ignore_ascii_case(b));
            same_name && defaults.canonicalize().ok() == path.canonicalize().ok()
        })
    };
    let mut found = Vec::new();
    for entry in std::fs::read_dir(folder)? {
        let path = entry?.path();
        let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
        let is_clutter = name.starts_with(['.', '#'])
            || name.ends_with('~')
            || name.ends_with(".md")
            || matches!(&*name, "thumbs.db" | "desktop.ini");
        if !is_clutter && !is_defaults(&path) {
            let stem = path.file_stem().unwrap_or_default().to_string_lossy();
            // macOS decomposes the accents in file names.
            let key = compose(stem.strip_suffix(".tfvars").unwrap_or(&stem)).into_owned();
            found.push((key, path));
        }
    }
    found.sort();
    Ok(found)
}
