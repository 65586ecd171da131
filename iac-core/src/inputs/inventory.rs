//! A list of machines, or any other data, from a file, a folder or a table.

use std::path::{Path, PathBuf};

use encoding_rs::Encoding;
use serde::de::DeserializeOwned;

use super::Loaded;
use super::decode::{self, Attempt};
use super::formats::Format;
use super::node::{Entries, Flaw, Node, Place, Role};
use super::report::{IGNORED, Origin, Report, quoted};
use crate::{Diagnostic, Error, Result};

/// Where an inventory is, and how to read it.
///
/// ```no_run
/// use iac_core::{MiB, inputs::Inventory};
/// use indexmap::IndexMap;
///
/// #[derive(serde::Deserialize)]
/// struct Machine {
///     ip: std::net::Ipv4Addr,
///     memory: Option<MiB>,
/// }
///
/// let machines = Inventory::folder("machines")
///     .defaults("machines/defaults.yaml")
///     .load::<IndexMap<String, Machine>>()?;
/// # Ok::<(), iac_core::Error>(())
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

/// Each method gives `None` once the report says why.
struct Files {
    code_page: Option<&'static Encoding>,
    report: Report,
}

impl Files {
    fn checked<T>(&mut self, outcome: Result<T, Flaw>) -> Option<T> {
        outcome.map_err(|flaw| self.report.add_flaw(flaw)).ok()
    }

    fn source(&mut self, path: &Path) -> Place {
        self.report.add_source(path.display(), Origin::File)
    }

    fn one(&mut self, path: &Path) -> Option<Node> {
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
    fn table(&mut self, path: &Path, key: &str) -> Option<Node> {
        let source = self.source(path);
        let table = super::encoding::read_text(path, self.code_page, source, &mut self.report)
            .and_then(|text| super::formats::table::parse(&text, key, source, &mut self.report));
        self.checked(table)
    }

    fn folder(&mut self, folder: &Path, defaults: Option<&Path>) -> Option<Node> {
        let source = self.source(folder);
        let listed = listing(folder, defaults)
            .map_err(|cause| source.flaw(format!("cannot read the folder: {cause}")));
        let (mut entries, mut weight) = (Entries::new(), 0);
        for (key, path) in self.checked(listed)? {
            if self.report.is_full() || weight > super::limits::MOST_VALUES {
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
            let key =
                super::node::compose(stem.strip_suffix(".tfvars").unwrap_or(&stem)).into_owned();
            found.push((key, path));
        }
    }
    found.sort();
    Ok(found)
}

fn with_defaults(inventory: &Node, defaults: &Node) -> Result<Node, Flaw> {
    if defaults.is_null() {
        return Ok(inventory.clone());
    }
    if defaults.entries().is_none() {
        return Err(defaults
            .at
            .flaw(format!("expected a map of defaults, found {}", defaults.sort())));
    }
    let count =
        inventory.entries().map_or_else(|| inventory.items().map_or(0, <[_]>::len), Entries::len);
    if count.saturating_mul(defaults.weight()) > super::limits::MOST_VALUES {
        return Err(defaults.at.flaw(super::limits::too_many_values()));
    }
    let entry = |entry: &Node| {
        if entry.is_null() {
            Ok(defaults.clone().placed(entry.at))
        } else {
            merged(entry, defaults)
        }
    };
    match (inventory.entries(), inventory.items()) {
        (Some(entries), _) => {
            let entries = entries.iter().map(|(key, value)| Ok((key.clone(), entry(value)?)));
            Node::map(entries.collect::<Result<_, _>>()?, inventory.role(), inventory.at)
        }
        (_, Some(items)) => Node::list(
            items.iter().map(entry).collect::<Result<_, _>>()?,
            Role::Plain,
            inventory.at,
        ),
        _ => Ok(inventory.clone()),
    }
}

fn merged(value: &Node, defaults: &Node) -> Result<Node, Flaw> {
    let (Some(own), Some(fallbacks)) = (value.entries(), defaults.entries()) else {
        return Ok(value.clone());
    };
    let is_row = matches!(value.role(), Role::Row { .. });
    let mut entries = own.clone();
    for (key, fallback) in fallbacks {
        match entries.get_mut(key) {
            Some(own) => *own = merged(own, fallback)?,
            None if is_row && decode::entry_for(value, key).is_some() => {}
            None => drop(entries.insert(key.clone(), fallback.clone())),
        }
    }
    Node::map(entries, value.role(), value.at)
}
