//! A list of machines, or any other data, from a file, a folder or a table.

mod defaults;
mod files;

use std::path::{Path, PathBuf};

use encoding_rs::Encoding;
use serde::de::DeserializeOwned;

use self::defaults::with_defaults;
use self::files::Files;
use super::Loaded;
use super::decode::{self, Attempt};
use super::report::Report;
use crate::{Error, Result};

/// Where an inventory is, and how to read it.
///
/// ```no_run
/// use iac_core::inputs::Inventory;
/// use iac_core::prelude::*;
///
/// #[derive(serde::Deserialize)]
/// struct Machine {
///     ip: std::net::Ipv4Addr,
///     memory: Option<MiB>,
/// }
///
/// fn stack(s: &Scope, _: &()) -> Result<()> {
///     let inventory = Inventory::folder("machines").defaults("machines/defaults.yaml");
///     let machines: IndexMap<String, Machine> = inventory.load()?.report_to(s);
///     s.output("count", machines.len());
///     Ok(())
/// }
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Inventory {
    path: PathBuf,
    layout: Layout,
    defaults: Option<PathBuf>,
    code_page: Option<String>,
}

#[derive(Clone, Debug)]
enum Layout {
    File,
    Folder,
    #[cfg(feature = "csv")]
    Table(String),
}

impl Inventory {
    fn new(path: &Path, layout: Layout) -> Self {
        Self { path: path.to_owned(), layout, defaults: None, code_page: None }
    }

    /// One YAML, JSON, TOML or tfvars file, told apart by its ending.
    pub fn file(path: impl AsRef<Path>) -> Self {
        Self::new(path.as_ref(), Layout::File)
    }

    /// A folder with one such file an entry, keyed by the file's name without its ending.
    ///
    /// It fills a map or a list, in the order of the keys. Hidden files and Markdown are passed
    /// over, and anything else that is not read gives a warning.
    pub fn folder(path: impl AsRef<Path>) -> Self {
        Self::new(path.as_ref(), Layout::Folder)
    }

    /// A CSV or TSV file with one row an entry, keyed by the column `key`.
    ///
    /// It fills a map or a list, in the order of the rows. An empty cell leaves its field unset.
    #[cfg(feature = "csv")]
    pub fn table(path: impl AsRef<Path>, key: impl Into<String>) -> Self {
        Self::new(path.as_ref(), Layout::Table(key.into()))
    }

    /// Merges each entry over the file at `path`: maps key by key at any depth, the rest whole.
    ///
    /// The file may lie in the inventory's folder, and is then not an entry.
    pub fn defaults(mut self, path: impl AsRef<Path>) -> Self {
        self.defaults = Some(path.as_ref().to_owned());
        self
    }

    /// Names the code page, such as `windows-1250` or `shift_jis`, of files that are not Unicode.
    ///
    /// Without this, it is guessed, with a warning.
    pub fn code_page(mut self, name: impl Into<String>) -> Self {
        self.code_page = Some(name.into());
        self
    }

    /// Reads the inventory into `T`.
    ///
    /// # Errors
    ///
    /// Fails with every error together, followed by the warnings, which may explain them.
    pub fn load<T: DeserializeOwned>(&self) -> Result<Loaded<T>> {
        let mut value = None;
        let report = self.fill(&mut |reader| reader.fill(&mut value))?;
        report.finish(value)
    }

    fn fill(&self, attempt: Attempt<'_>) -> Result<Report> {
        let code_page = self.code_page.as_deref().map(code_page).transpose()?;
        let mut files = Files { code_page, report: Report::default() };
        let root = match &self.layout {
            Layout::File => files.one(&self.path),
            Layout::Folder => files.folder(&self.path, self.defaults.as_deref()),
            #[cfg(feature = "csv")]
            Layout::Table(key) => files.table(&self.path, key),
        };
        let root = match &self.defaults {
            Some(path) => files
                .one(path)
                .zip(root)
                .and_then(|(defaults, root)| files.checked(with_defaults(&root, &defaults))),
            None => root,
        };
        if let Some(root) = root {
            decode::decode(&root, &files.report, attempt).add_to(&mut files.report);
        }
        Ok(files.report)
    }
}

fn code_page(name: &str) -> Result<&'static Encoding> {
    Encoding::for_label_no_replacement(name.as_bytes()).ok_or_else(|| {
        Error::new(format!("{name:?} is not a known code page"))
            .with_detail("Use a name such as windows-1250, windows-1251 or shift_jis.")
    })
}
