//! Variables, inventories and templates.
#![cfg(all(feature = "yaml", feature = "toml", feature = "csv", feature = "templates"))]

mod any_input;
mod files;
mod limits;
mod opentofu;
mod secrets;
mod serde_shapes;
mod tables;
mod templates;
mod variables;

use std::path::{Path, PathBuf};

use iac_core::Diagnostic;
use iac_core::inputs::{Loaded, Variables};
use iac_core::template::Template;
use serde::de::DeserializeOwned;
use serde_json::json;

/// A temporary folder of input files.
struct Folder(tempfile::TempDir);

impl Folder {
    fn with(files: &[(&str, &str)]) -> Self {
        let folder = Self(tempfile::tempdir().unwrap());
        for (name, text) in files {
            folder.write(name, text);
        }
        folder
    }

    fn write(&self, name: &str, contents: impl AsRef<[u8]>) -> PathBuf {
        let path = self.file(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(&path, contents).unwrap();
        path
    }

    fn file(&self, name: &str) -> PathBuf {
        self.path().join(name)
    }

    fn path(&self) -> &Path {
        self.0.path()
    }
}

/// The variables in one file.
fn load<V: DeserializeOwned>(name: &str, text: &str) -> iac_core::Result<Loaded<V>> {
    let folder = Folder::with(&[(name, text)]);
    Variables::new().file(folder.file(name)).load()
}

fn render(text: &str) -> iac_core::Result<String> {
    Template::parse("t", text)?.render(&json!({ "a": [1, "b", { "c": null }], "s": "žluť 1" }))
}

/// `file:line field: summary`, with only the file's own name.
fn brief(diagnostics: &[Diagnostic]) -> Vec<String> {
    let line = |diagnostic: &Diagnostic| {
        let place = diagnostic.location().map(ToString::to_string).unwrap_or_default();
        let place = place.rsplit(['/', '\\']).next().unwrap_or_default();
        let subject = format!("{place} {}", diagnostic.field().unwrap_or_default());
        format!("{}: {}", subject.trim(), diagnostic.summary())
    };
    diagnostics.iter().map(line).collect()
}

#[track_caller]
fn refusal<T>(outcome: iac_core::Result<T>) -> Vec<String> {
    brief(outcome.err().expect("it should be refused").diagnostics())
}
