//! Carries a plan out, and records everything that happens.

mod order;
mod queue;
mod recorder;
mod scheduler;
mod task;
mod worker;

use std::io::Write;
use std::path::{Path, PathBuf};

use self::recorder::Recorder;
use self::scheduler::Scheduler;
use crate::event::{Interrupt, Listeners};
use crate::plan::Plan;
use crate::private_file::private;
use crate::state::State;
use crate::store::Lease;
use crate::{Diagnostic, Error, Result, Summary};

/// What a successful apply did.
#[derive(Clone, Debug)]
pub struct Applied {
    summary: Summary,
    state: State,
    pub(crate) is_destroy: bool,
    pub(crate) backup: Option<String>,
}

impl Applied {
    /// How many objects were imported, adopted, added, changed, destroyed and forgotten.
    pub fn summary(&self) -> Summary {
        self.summary
    }

    /// The state afterwards, with the outputs.
    pub fn state(&self) -> &State {
        &self.state
    }

    /// Where Terraform's state was copied to, if this apply adopted anything from it.
    pub fn backup(&self) -> Option<&str> {
        self.backup.as_deref()
    }
}

pub(crate) struct Settings<'a> {
    pub parallelism: usize,
    pub listeners: &'a Listeners,
    pub interrupt: &'a Interrupt,
    pub recovery_file: &'a Path,
}

/// Fails if the plan's changes cannot be put in any order, so that planning reports it.
pub(crate) fn check_order(plan: &Plan) -> Result<()> {
    order::order(plan).map(drop)
}

/// `has_journal` says whether an interrupted run has left one in the store.
pub(crate) async fn apply(
    plan: Plan,
    lease: &mut dyn Lease,
    has_journal: bool,
    settings: &Settings<'_>,
) -> Result<Applied> {
    let (order, is_destroy) = (order::order(&plan)?, plan.is_destroy);
    let recorder = Recorder::new(State::clone(&plan.state));
    if has_journal {
        recorder.write_snapshot(lease).await?;
    }
    let work = async {
        let outcome = Scheduler::new(plan, order, recorder.clone(), settings).run().await;
        recorder.close();
        outcome
    };
    let ((summary, mut problems), ()) = tokio::join!(work, recorder.write_until_closed(lease));
    let state = recorder.take_state();
    if let Some(failure) = recorder.failure() {
        problems.extend(rescue(state.clone(), failure, settings.recovery_file));
    }
    Error::check(problems).map(|()| Applied { summary, state, is_destroy, backup: None })
}

/// Writes what the store would not take to a local file.
fn rescue(mut state: State, failure: Error, file: &Path) -> Vec<Diagnostic> {
    state.serial += 1;
    // An earlier rescue may hold the only record of other objects.
    let numbered = (1..).map(|number| {
        let mut name = file.as_os_str().to_owned();
        name.push(format!(".{number}"));
        PathBuf::from(name)
    });
    let mut names = std::iter::once(file.to_owned()).chain(numbered);
    let file = names.find(|name| !name.exists()).unwrap_or_default();
    let written = state.encode().and_then(|bytes| {
        let mut opened = private().write(true).create_new(true).open(&file)?;
        let written = opened.write_all(&bytes).and_then(|()| opened.sync_all());
        // Half a state would only tempt someone to put it in place of a whole one.
        Ok(written.inspect_err(|_| drop(std::fs::remove_file(&file)))?)
    });
    let file = file.display();
    let fate = match written {
        Ok(()) => format!("The whole state is saved in {file}, in case the store is lost."),
        Err(error) => format!("Saving the state in {file} failed as well: {error}."),
    };
    let detail = format!(
        "No operation was started after that. Each one that began is noted in the store, so the \
         next apply carries on from it.\n{fate}"
    );
    failure.with_detail(detail).into_diagnostics()
}
