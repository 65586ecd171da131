//! A plan in a file, to be applied by a later run.

mod compare;
mod format;
mod overview;

use std::fmt;
use std::fs;
use std::io::{Read, Write};
use std::path::{Path, PathBuf};

pub(crate) use self::format::Input;
use self::format::{CLEAR, ENCRYPTED, File, VERSION};
use super::{Plan, PlanOptions};
use crate::private_file::private;
use crate::state::{Label, Sealed, State, damaged, utf8};
use crate::text::printable;
use crate::{Context, Encryption, Error, Result};

const MOST_DIFFERENCES: usize = 20;
/// Terraform's own plans are zip files.
const ZIP: &[u8] = b"PK\x03\x04";

/// What a plan was made from, beside the stack and the platforms.
#[derive(Clone, Default)]
pub(crate) struct Origin {
    pub store: String,
    pub workspace: String,
    /// Of the stored bytes. A serial comes twice once a backup has been put back.
    pub checksum: String,
    pub accept_new_platform: bool,
}

impl Origin {
    /// A state is known by its lineage. Only the store tells one missing state from another.
    pub(crate) fn check_place(&self, now: &Self, has_state: bool) -> Result<()> {
        check_workspace(&self.workspace, &now.workspace)?;
        if !has_state && self.store != now.store {
            return Err(format!("the plan was made for {}, not {}", self.store, now.store).into());
        }
        Ok(())
    }
}

fn check_workspace(planned: &str, current: &str) -> Result<()> {
    if planned == current {
        return Ok(());
    }
    Err(format!("the plan was made in the workspace {planned}, and this is {current}").into())
}

/// A plan that [`Plan::save`] wrote. `Display` gives its text.
///
/// ```
/// use iac_core::{Engine, SavedPlan, store::MemoryStore};
///
/// # #[tokio::main(flavor = "current_thread")]
/// # async fn main() -> iac_core::Result<()> {
/// # let folder = tempfile::tempdir()?;
/// # let path = folder.path().join("tfplan");
/// let engine = Engine::new(|s, ()| Ok(s.output("answer", 42)), ()).store(MemoryStore::new());
/// engine.plan().await?.save(&path)?;
///
/// let saved = SavedPlan::open(&path, None)?;
/// engine.apply_saved(&saved).await?;
/// assert!(engine.apply_saved(&saved).await.is_err(), "it is stale now");
/// # Ok(())
/// # }
/// ```
#[derive(Clone)]
pub struct SavedPlan(File);

impl Plan {
    /// Writes the plan to a file of mode 0600, encrypted if state is. It holds no variables.
    ///
    /// # Errors
    ///
    /// If the file holds anything but an earlier plan.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        self.save_with(Vec::new(), None, path.as_ref())
    }

    pub(crate) fn save_with(
        &self,
        inputs: Vec<Input>,
        state_file: Option<PathBuf>,
        path: &Path,
    ) -> Result<()> {
        if self.is_offline {
            return Err("a plan from `testing` has seen no platform, and cannot be saved".into());
        }
        let mut file = File::new(self, inputs)?;
        file.document = Some(serde_json::value::to_raw_value(&crate::documents::plan(self))?);
        file.state_file = state_file;
        let mut bytes = serde_json::to_vec_pretty(&file)?;
        bytes.push(b'\n');
        if let Some(cipher) = self.state.vault.cipher() {
            bytes =
                Sealed::new(ENCRYPTED, (&file.lineage, file.serial), cipher, &bytes)?.to_bytes()?;
        }
        write(path, &bytes).context(format_args!("cannot save the plan in {}", path.display()))
    }
}

/// Writes in place, since the path may be a link or a device. Half a plan does not parse.
fn write(path: &Path, bytes: &[u8]) -> Result<()> {
    let is_file = path.metadata().is_ok_and(|found| found.is_file());
    if is_file {
        let start = start_of(path)?;
        if !is_plan(&start) && !start.trim_ascii().is_empty() {
            return Err(Error::new("the file holds something other than a plan")
                .with_detail("It has not been changed. Remove it, or choose another name."));
        }
    }
    let mut file = private().write(true).create(true).truncate(true).open(path)?;
    #[cfg(unix)]
    if is_file {
        file.set_permissions(std::os::unix::fs::PermissionsExt::from_mode(0o600))?;
    }
    Ok(file.write_all(bytes)?)
}

fn start_of(path: &Path) -> std::io::Result<Vec<u8>> {
    let mut start = Vec::new();
    fs::File::open(path)?.take(64).read_to_end(&mut start).map(|_| start)
}

fn is_plan(start: &[u8]) -> bool {
    let text = String::from_utf8_lossy(start);
    start.starts_with(ZIP) || text.contains(CLEAR) || text.contains(ENCRYPTED)
}

impl SavedPlan {
    /// Reads a saved plan. With `encryption` it has to be an encrypted one.
    pub fn open(path: impl AsRef<Path>, encryption: Option<&Encryption>) -> Result<Self> {
        let path = path.as_ref();
        let bytes = fs::read(path).map_err(Error::from);
        let plan = bytes.and_then(|bytes| Self::decode(&bytes, encryption));
        plan.context(format_args!("cannot open the plan in {}", path.display()))
    }

    /// The options that it was made with.
    pub fn options(&self) -> PlanOptions {
        self.0.options()
    }

    /// The workspace that it was made in.
    pub fn workspace(&self) -> &str {
        &self.0.workspace
    }

    #[cfg(feature = "cli")]
    pub(crate) fn inputs(&self) -> &[Input] {
        &self.0.inputs
    }

    pub(crate) fn document(&self) -> Option<&str> {
        self.0.document.as_deref().map(serde_json::value::RawValue::get)
    }

    #[cfg(feature = "cli")]
    pub(crate) fn state_file(&self) -> Option<&Path> {
        self.0.state_file.as_deref()
    }

    /// Whether the file at `path` is a plan, ours or Terraform's, and not a state.
    #[cfg(feature = "cli")]
    pub(crate) fn is_at(path: &Path) -> Result<bool> {
        let start = start_of(path).context(format_args!("cannot read {}", path.display()))?;
        Ok(is_plan(&start))
    }

    pub(crate) fn lineage(&self) -> String {
        self.0.lineage.clone()
    }

    pub(crate) fn accepts_new_platform(&self) -> bool {
        self.0.accept_new_platform
    }

    /// Fails unless the plan was made from what is stored `now`, which is `state` if anything.
    pub(crate) fn check_fresh(&self, now: &Origin, state: Option<&State>) -> Result<()> {
        let File { store, workspace, state_checksum, lineage, serial, .. } = &self.0;
        check_workspace(workspace, &now.workspace)?;
        let because = match state {
            // Nothing else tells one missing state from another.
            None if *store != now.store => format!("it was made for {store}, not {}", now.store),
            _ if *state_checksum == now.checksum => return Ok(()),
            None => format!("{store} no longer holds the state that it was made from"),
            Some(state) if *serial > 0 && state.lineage != *lineage => {
                format!("it was made from another state than the one in {}", now.store)
            }
            Some(_) => "state has changed since it was made".to_owned(),
        };
        Err(stale(&because).with_detail("Plan again."))
    }

    pub(crate) fn check_same(&self, fresh: &Plan) -> Result<()> {
        let mut differences = compare::differences(&self.0, &File::new(fresh, Vec::new())?);
        if differences.is_empty() {
            return Ok(());
        }
        let others = differences.len().saturating_sub(MOST_DIFFERENCES);
        differences.truncate(MOST_DIFFERENCES);
        differences.extend((others > 0).then(|| format!("and {others} more")));
        Err(stale("the stack, its variables or a platform has changed since it was made")
            .with_detail(differences.join("\n"))
            .with_detail("Nothing has been changed. Plan again."))
    }

    fn decode(bytes: &[u8], encryption: Option<&Encryption>) -> Result<Self> {
        let json = utf8(bytes)?;
        if json.starts_with(ZIP) {
            return Err("it is Terraform's own, which this program cannot apply".into());
        } else if json.trim_ascii().is_empty() {
            return Err("the file is empty".into());
        } else if let Some(sealed) = Sealed::find(ENCRYPTED, json)? {
            return Self::decode(&sealed.open(&sealed.cipher(encryption)?)?, None);
        } else if !Label::of(json)?.is(CLEAR, VERSION)? {
            return Err("it is not a saved plan".into());
        } else if encryption.is_some() {
            return Err("it is not encrypted, and a passphrase or key is set".into());
        }
        serde_json::from_slice(json).map(Self).map_err(damaged)
    }
}

fn stale(because: &str) -> Error {
    Error::new(format!("Saved plan is stale: {because}"))
}

impl fmt::Display for SavedPlan {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.text.lines().try_for_each(|line| writeln!(f, "{}", printable(line)))
    }
}

/// Shows no input, since any may be a secret.
impl fmt::Debug for SavedPlan {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("SavedPlan").field("workspace", &self.0.workspace).finish_non_exhaustive()
    }
}
