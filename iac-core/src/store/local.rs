//! State in a local file, with a journal and a backup beside it.

use std::fmt;
use std::fs::{self, File};
use std::io::{self, Read, Seek, Write};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use async_trait::async_trait;

use super::file_lock::{is_at, try_lock, unlock};
use super::settings::Settings;
use super::{Lease, LockInfo, Store, Stored, is_blank, lock_record, workspace};
use crate::private_file::private;
use crate::sync::lock;
use crate::{Context, Result};

/// How often to start over when another run replaces the file just as we look at it.
const ATTEMPTS: usize = 10;
const MOST_LINKS: usize = 40;
const FILE_NAME: &str = "terraform.tfstate";

/// State in a local file. This is the default, at `terraform.tfstate`.
///
/// Beside it lie `NAME.backup`, the state before the last run that changed it, and during an apply
/// `NAME.journal`. All have mode 0600. On Linux its lock and Terraform's exclude each other.
#[derive(Clone, Debug)]
pub struct LocalStore {
    path: PathBuf,
    default_path: PathBuf,
    workspace_dir: PathBuf,
    /// The folder that is this workspace. The default one has none.
    own_folder: Option<PathBuf>,
}

impl LocalStore {
    /// State in the file at `path`. Its folder has to exist.
    pub fn new(path: impl Into<PathBuf>) -> Self {
        let path = path.into();
        let mut workspace_dir = path.clone().into_os_string();
        workspace_dir.push(".d");
        Self {
            default_path: path.clone(),
            path,
            workspace_dir: workspace_dir.into(),
            own_folder: None,
        }
    }

    /// Keeps other workspaces in `FOLDER/NAME/terraform.tfstate`. The default folder is the state's
    /// path with `.d` added.
    #[must_use]
    pub fn workspace_dir(self, folder: impl Into<PathBuf>) -> Self {
        Self { workspace_dir: folder.into(), ..self }
    }

    pub(super) fn from_settings(settings: &mut Settings<'_>) -> Result<Self> {
        let path = settings.text("path", &[]).unwrap_or_else(|| FILE_NAME.to_owned());
        let folder =
            settings.text("workspace_dir", &[]).unwrap_or_else(|| format!("{FILE_NAME}.d"));
        settings.finish()?;
        Ok(Self::new(path).workspace_dir(folder))
    }

    /// Follows a symbolic link, which a rename would otherwise replace.
    fn resolved(&self) -> Self {
        let target = |link: &PathBuf| Some(link.parent()?.join(fs::read_link(link).ok()?));
        let chain = std::iter::successors(Some(self.path.clone()), target).take(MOST_LINKS);
        Self { path: chain.last().unwrap_or_default(), ..self.clone() }
    }

    fn sibling(&self, prefix: &str, suffix: &str) -> PathBuf {
        let mut name = std::ffi::OsString::from(prefix);
        name.extend([self.path.file_name().unwrap_or_default(), suffix.as_ref()]);
        self.path.with_file_name(name)
    }

    fn journal(&self) -> PathBuf {
        self.sibling("", ".journal")
    }

    fn backup(&self) -> PathBuf {
        self.sibling("", ".backup")
    }

    fn lock_record(&self) -> PathBuf {
        self.sibling(".", ".lock.info")
    }

    fn read_unlocked(&self) -> io::Result<Stored> {
        let mut snapshot = read_or_empty(&self.path)?;
        for _ in 0..ATTEMPTS {
            let journal = read_or_empty(&self.journal())?;
            let again = read_or_empty(&self.path)?;
            if again == snapshot {
                return Ok(Stored::new(snapshot, journal));
            }
            snapshot = again;
        }
        Err(io::Error::other("it keeps changing"))
    }

    /// The locked file, or `None` if someone else holds it.
    fn take_lock(&self) -> io::Result<Option<File>> {
        for _ in 0..ATTEMPTS {
            let file = private().read(true).write(true).create(true).open(&self.path)?;
            if !try_lock(&file)? {
                return Ok(None);
            }
            if is_at(&file, &self.path)? {
                return Ok(Some(file));
            }
        }
        Ok(None)
    }

    fn holder(&self) -> Option<LockInfo> {
        lock_record::decode(&fs::read(self.lock_record()).ok()?)
    }

    fn hold(self, mut info: LockInfo) -> Result<Held> {
        if let Some(folder) = &self.own_folder {
            fs::create_dir_all(folder)
                .context(format_args!("cannot create {}", folder.display()))?;
        }
        let was_there = self.path.exists();
        let Some(file) = self.take_lock().context(format_args!("cannot lock {self}"))? else {
            return Err(LockInfo::contention(self.holder().as_ref()));
        };
        info.path = self.to_string();
        let held =
            Held { store: self, file, journal: None, backed_up: false, checksum: None, was_there };
        let record = held.store.lock_record();
        create(&record)
            .and_then(|mut file| file.write_all(&lock_record::encode(info)?))
            .context(format_args!("cannot write {}", record.display()))?;
        Ok(held)
    }

    fn list_workspaces(&self) -> io::Result<Vec<String>> {
        let entries = match fs::read_dir(&self.workspace_dir) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Vec::new(),
            entries => entries?.collect::<io::Result<_>>()?,
        };
        let folders = entries.iter().filter(|entry| entry.path().is_dir());
        Ok(workspace::listed(folders.filter_map(|entry| entry.file_name().into_string().ok())))
    }

    fn sync_folder(&self) -> io::Result<()> {
        let folder = self.path.parent().filter(|folder| !folder.as_os_str().is_empty());
        if cfg!(unix) { File::open(folder.unwrap_or(Path::new(".")))?.sync_all() } else { Ok(()) }
    }
}

impl Default for LocalStore {
    fn default() -> Self {
        Self::new(FILE_NAME)
    }
}

impl fmt::Display for LocalStore {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.path.display().fmt(f)
    }
}

#[async_trait]
impl Store for LocalStore {
    async fn read(&self) -> Result<Stored> {
        let store = self.clone();
        blocking(move || {
            store.resolved().read_unlocked().context(format_args!("cannot read {store}"))
        })
        .await
    }

    async fn lock(&self, info: &LockInfo) -> Result<Box<dyn Lease>> {
        let (store, info) = (self.clone(), info.clone());
        let held = blocking(move || store.resolved().hold(info)).await?;
        Ok(Box::new(LocalLease(Arc::new(Mutex::new(held)))))
    }

    async fn force_unlock(&self, _: &str) -> Result<()> {
        super::lock_info::refuse_force(self).await
    }

    fn workspace(&self, name: &str) -> Result<Arc<dyn Store>> {
        let own_folder = workspace::named(name)?.map(|name| self.workspace_dir.join(name));
        let path = own_folder.as_ref().map_or(self.default_path.clone(), |own| own.join(FILE_NAME));
        Ok(Arc::new(Self { path, own_folder, ..self.clone() }))
    }

    async fn workspaces(&self) -> Result<Vec<String>> {
        let store = self.clone();
        blocking(move || {
            store
                .list_workspaces()
                .context(format_args!("cannot list {}", store.workspace_dir.display()))
        })
        .await
    }

    fn has_backup(&self) -> bool {
        self.resolved().backup().exists()
    }

    fn way_back(&self) -> Option<String> {
        self.has_backup().then(|| {
            format!(
                "{} is the state before the last change. To go back to it, copy it over {self}.",
                self.resolved().backup().display()
            )
        })
    }
}

struct Held {
    store: LocalStore,
    file: File,
    journal: Option<File>,
    backed_up: bool,
    /// Of the snapshot as we last read or wrote it.
    checksum: Option<u32>,
    /// Ansible wants its `state_file` to exist, so an empty one that the user made stays.
    was_there: bool,
}

impl Held {
    fn snapshot(&mut self) -> io::Result<Vec<u8>> {
        let mut bytes = Vec::new();
        self.file.rewind()?;
        self.file.read_to_end(&mut bytes)?;
        Ok(bytes)
    }

    fn read(&mut self) -> Result<Stored> {
        let snapshot = self.snapshot()?;
        self.checksum = Some(crc32fast::hash(&snapshot));
        Ok(Stored::new(snapshot, read_or_empty(&self.store.journal())?))
    }

    fn confirm_lock(&self) -> Result<()> {
        if is_at(&self.file, &self.store.path)? {
            return Ok(());
        }
        Err(LockInfo::lost("the file was replaced or removed"))
    }

    fn write(&mut self, snapshot: &[u8]) -> Result<()> {
        self.confirm_lock()?;
        let previous = self.snapshot()?;
        if self.checksum.is_some_and(|known| known != crc32fast::hash(&previous)) {
            return Err(LockInfo::lost("something changed the file without taking the lock"));
        }
        if !self.backed_up && !is_blank(&previous) {
            self.replace(&self.store.backup(), &previous)?;
        }
        self.backed_up = true;
        self.file = self.replace(&self.store.path, snapshot)?;
        self.checksum = Some(crc32fast::hash(snapshot));
        self.store.sync_folder()?;
        self.journal = None;
        Ok(remove_if_there(&self.store.journal())?)
    }

    fn delete_workspace(&mut self) -> Result<()> {
        let folder = self.store.own_folder.as_ref().ok_or_else(workspace::default_stays)?;
        self.confirm_lock()?;
        Ok(fs::remove_dir_all(folder)?)
    }

    /// Puts `bytes` at `path` in one step. The new file is locked before it gets its name.
    fn replace(&self, path: &Path, bytes: &[u8]) -> io::Result<File> {
        let draft = self.store.sibling(".", ".tmp");
        let written = create(&draft).and_then(|mut file| {
            if !try_lock(&file)? {
                return Err(io::Error::other("another run is writing it"));
            }
            file.write_all(bytes)?;
            file.sync_all()?;
            fs::rename(&draft, path)?;
            Ok(file)
        });
        written.inspect_err(|_| drop(fs::remove_file(&draft)))
    }

    fn append(&mut self, lines: &[u8]) -> Result<()> {
        self.confirm_lock()?;
        let journal = match &mut self.journal {
            Some(journal) => journal,
            None => {
                let journal = private().append(true).create(true).open(self.store.journal())?;
                self.store.sync_folder()?;
                self.journal.insert(journal)
            }
        };
        journal.write_all(lines)?;
        Ok(journal.sync_data()?)
    }
}

impl Drop for Held {
    fn drop(&mut self) {
        if self.confirm_lock().is_err() {
            return;
        }
        // Both are only untidy if they stay: a stale record blocks nothing, an empty file is no state.
        let _ = fs::remove_file(self.store.lock_record());
        let is_untouched = self.was_there && !self.backed_up;
        if !is_untouched && self.file.metadata().is_ok_and(|file| file.len() == 0) {
            let _ = fs::remove_file(&self.store.path);
        }
        let _ = unlock(&self.file);
    }
}

struct LocalLease(Arc<Mutex<Held>>);

impl LocalLease {
    async fn with<T: Send + 'static>(
        &self,
        verb: &'static str,
        work: impl FnOnce(&mut Held) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let held = self.0.clone();
        blocking(move || {
            let mut held = lock(&held);
            work(&mut held).context(format_args!("cannot {verb} {}", held.store))
        })
        .await
    }
}

#[async_trait]
impl Lease for LocalLease {
    async fn read(&mut self) -> Result<Stored> {
        self.with("read", Held::read).await
    }

    async fn write(&mut self, snapshot: Vec<u8>) -> Result<()> {
        self.with("write", move |held| held.write(&snapshot)).await
    }

    fn can_append(&self) -> bool {
        true
    }

    async fn append(&mut self, lines: Vec<u8>) -> Result<()> {
        self.with("add to the journal of", move |held| held.append(&lines)).await
    }

    async fn keep_copy(&mut self, label: &str, snapshot: Vec<u8>) -> Result<Option<String>> {
        let suffix = format!(".{label}");
        self.with("keep a copy of", move |held| {
            let path = held.store.sibling("", &suffix);
            held.replace(&path, &snapshot)?;
            held.store.sync_folder()?;
            Ok(Some(path.display().to_string()))
        })
        .await
    }

    async fn delete_workspace(&mut self) -> Result<()> {
        self.with("delete", Held::delete_workspace).await
    }

    async fn release(self: Box<Self>) -> Result<()> {
        Ok(())
    }
}

async fn blocking<T: Send + 'static>(
    work: impl FnOnce() -> Result<T> + Send + 'static,
) -> Result<T> {
    tokio::task::spawn_blocking(work).await.context("the state file's thread failed")?
}

fn create(path: &Path) -> io::Result<File> {
    remove_if_there(path)?;
    private().read(true).write(true).create_new(true).open(path)
}

fn remove_if_there(path: &Path) -> io::Result<()> {
    fs::remove_file(path)
        .or_else(|error| if error.kind() == io::ErrorKind::NotFound { Ok(()) } else { Err(error) })
}

fn read_or_empty(path: &Path) -> io::Result<Vec<u8>> {
    fs::read(path).or_else(|error| {
        if error.kind() == io::ErrorKind::NotFound { Ok(Vec::new()) } else { Err(error) }
    })
}
