//! `plan`, `apply`, `destroy` and `refresh`.

use std::process::ExitCode;

use tokio::sync::mpsc::UnboundedReceiver;

use super::arguments::ChangeOptions;
use super::console::{Console, Manner};
use super::signals::signals;
use super::{Load, Session, backend, variables};
use crate::documents::stream;
use crate::plan::Input;
use crate::render::{self, Tone};
use crate::text::printable;
use crate::{
    Applied, Diagnostic, Engine, Error, Locked, Plan, PlanOptions, Result, SavedPlan, Summary,
};

const CHANGES_PENDING: u8 = 2;
const UNCHANGED: &str = "interrupted before anything was changed";

struct Run<'a> {
    session: &'a Session,
    options: &'a ChangeOptions,
    signals: UnboundedReceiver<()>,
}

pub(super) async fn run(
    mut session: Session,
    load: Load,
    options: &ChangeOptions,
) -> Result<ExitCode> {
    let open = |path| SavedPlan::open(path, session.encryption.as_ref());
    let saved = options.saved.as_ref().map(open).transpose()?;
    let mut inputs = &session.common.variables[..];
    if let Some(saved) = &saved {
        check_mode(&options.plan, &saved.options(), session.console)?;
        inputs = variables::of_saved(saved, inputs)?;
        // Ansible names the state file for the plan, and not for its apply.
        let named = session.common.state_file.take();
        session.common.state_file = named.or_else(|| saved.state_file().map(Into::into));
    } else if options.applies && !options.auto_approve && session.console.manner == Manner::Stream {
        return Err(Error::new("the plan needs approval, and -json forbids asking")
            .with_detail("Add -auto-approve, or apply a saved plan."));
    }
    if session.common.state_file.is_some() {
        backend::refuse_beside_remote(&session)?;
    }
    let (engine, inputs) = variables::load(&session, load, inputs)?;
    let engine = session.equip(engine).await?;
    let run = Run { session: &session, options, signals: signals()? };
    let outcome = match options.applies {
        true => run.apply(&engine, saved).await,
        false => run.plan(&engine, inputs).await,
    };
    discard(engine);
    outcome
}

/// Frees `large` on another thread, for which the program's exit does not wait.
fn discard(large: impl Send + 'static) {
    tokio::task::spawn_blocking(move || drop(large));
}

/// A saved plan brings its own mode and reach. Its apply may repeat them.
fn check_mode(given: &PlanOptions, saved: &PlanOptions, console: Console) -> Result<()> {
    let adds = |given: &[String], saved: &[String]| given.iter().any(|one| !saved.contains(one));
    let additions = [
        (given.destroy && !saved.destroy, "-destroy"),
        (given.refresh_only && !saved.refresh_only, "-refresh-only"),
        (adds(&given.excluded, &saved.excluded), "-exclude"),
        (adds(&given.replaced, &saved.replaced), "-replace"),
    ];
    if let Some((_, flag)) = additions.iter().find(|(is_added, _)| *is_added) {
        return Err(format!("{flag} is given, and the saved plan was made without it").into());
    }
    // Terraform lets this pass, and Ansible sends its `targets` with any `plan_file`.
    if adds(&given.targets, &saved.targets) {
        let warning = Diagnostic::warning("-target does not change what a saved plan does");
        console.report(&[warning]);
    }
    Ok(())
}

impl Run<'_> {
    async fn plan(mut self, engine: &Engine, inputs: Vec<Input>) -> Result<ExitCode> {
        let (options, console) = (self.options, self.session.console);
        let plan = if options.locks {
            let locked = self.lock(engine, "OperationTypePlan").await?;
            let plan = self.unless_interrupted(locked.plan_with(&options.plan)).await;
            locked.release_after(plan).await?
        } else {
            self.unless_interrupted(engine.plan_without_lock(&options.plan)).await?
        };
        if options.markdown {
            console.answer(plan.to_markdown()?)?;
        } else {
            show(&plan, console)?;
        }
        if let Some(path) = &options.save_as {
            plan.save_with(inputs, self.session.common.state_file.clone(), path)?;
            console.print(format_args!(
                "\nSaved the plan to: {}\n",
                printable(&path.to_string_lossy())
            ));
        }
        let is_pending = options.detailed_exit_code && !plan.is_empty();
        discard(plan);
        Ok(if is_pending { CHANGES_PENDING.into() } else { ExitCode::SUCCESS })
    }

    async fn apply(mut self, engine: &Engine, saved: Option<SavedPlan>) -> Result<ExitCode> {
        let (options, session) = (self.options, self.session);
        let locked = self.lock(engine, "OperationTypeApply").await?;
        let approved = self.unless_interrupted(async {
            match &saved {
                Some(saved) => locked.restore(saved).await,
                None => review(&locked, options, session).await,
            }
        });
        let plan = match approved.await {
            Ok(plan) => plan,
            Err(error) => return locked.release_after(Err(error)).await,
        };
        match session.console.manner {
            _ if saved.is_none() => {}
            Manner::Stream => session.console.emit(stream::plan(&plan)),
            _ => session.console.report(plan.warnings()),
        }
        let stop = async {
            self.signals.recv().await;
            self.session.interrupt.raise();
            session.progress.print(
                "\nInterrupted: waiting for what is running. Interrupt again to exit at once.\n",
            );
            self.signals.recv().await;
            Error::new("interrupted twice")
                .with_detail("What was running is noted in state. The next apply carries on.")
        };
        let applied = locked.apply_until(plan, stop).await;
        session.progress.clear();
        conclude(applied, options.plan.destroy, session.progress.finished(), session.console)
    }

    /// One signal lets a request for the lock end, since dropping it could leave the lock held.
    async fn lock<'e>(&mut self, engine: &'e Engine, operation: &str) -> Result<Locked<'e>> {
        let stop = async {
            self.signals.recv().await;
            self.session.interrupt.raise();
            self.signals.recv().await;
        };
        let locked = tokio::select! {
            locked = engine.lock(operation) => locked,
            () = stop => return Err(UNCHANGED.into()),
        };
        match locked {
            Ok(locked) if self.session.interrupt.is_raised() => {
                locked.release_after(Err(UNCHANGED.into())).await
            }
            Err(error) if error.lock_holder().is_some() && !self.options.locks => {
                Err(error.with_detail("-lock=false spares only a plan the lock."))
            }
            locked => locked,
        }
    }

    async fn unless_interrupted<T>(&mut self, work: impl Future<Output = Result<T>>) -> Result<T> {
        let outcome = tokio::select! {
            outcome = work => outcome,
            _ = self.signals.recv() => Err(UNCHANGED.into()),
        };
        self.session.progress.clear();
        outcome
    }
}

fn show(plan: &Plan, console: Console) -> Result<()> {
    if console.manner == Manner::Stream {
        return stream::plan(plan).iter().try_for_each(|message| console.answer_line(message));
    }
    console.answer(plan.render(console.colour))
}

/// Plans, shows the plan and has it approved.
async fn review(locked: &Locked<'_>, options: &ChangeOptions, session: &Session) -> Result<Plan> {
    let (plan, console) = (locked.plan_with(&options.plan).await?, session.console);
    session.progress.clear();
    show(&plan, console)?;
    if options.auto_approve || plan.is_empty() {
        return Ok(plan);
    }
    if !session.common.may_ask {
        return Err(Error::new("the plan needs approval, and -input=false forbids asking")
            .with_detail("Add -auto-approve."));
    }
    let (question, cancelled) = if options.plan.destroy {
        ("Do you really want to destroy all resources? There is no undo.", "Destroy cancelled.")
    } else if options.plan.refresh_only {
        ("Would you like to record these changes in state?", "Apply cancelled.")
    } else {
        ("Do you want to perform these actions?", "Apply cancelled.")
    };
    if console.confirm(question).await? { Ok(plan) } else { Err(cancelled.into()) }
}

fn conclude(
    applied: Result<Applied>,
    is_destroy: bool,
    finished: Summary,
    console: Console,
) -> Result<ExitCode> {
    let Summary { import, adopt, add, change, destroy, forget } =
        applied.as_ref().map_or(finished, Applied::summary);
    let forgotten = if forget == 0 { String::new() } else { format!(", {forget} forgotten") };
    let taken = [(import, "imported"), (adopt, "adopted")].into_iter().filter(|(n, _)| *n > 0);
    let taken: String = taken.map(|(count, how)| format!("{count} {how}, ")).collect();
    let (title, counts) = if is_destroy {
        ("Destroy", format!("{destroy} destroyed{forgotten}"))
    } else {
        ("Apply", format!("{taken}{add} added, {change} changed, {destroy} destroyed{forgotten}"))
    };
    let applied = applied.inspect_err(|_| {
        let line = console.paint(
            Tone::Removed,
            format_args!("{title} incomplete. Finished and recorded: {counts}."),
        );
        console.print(format_args!("\n{line}\n"));
    })?;
    if console.manner == Manner::Stream {
        console.emit(stream::applied(&applied));
        return Ok(ExitCode::SUCCESS);
    }
    console.print(format_args!(
        "\n{}\n",
        console.paint(Tone::Added, format_args!("{title} complete! Resources: {counts}."))
    ));
    let outputs = render::outputs(applied.state());
    if !outputs.is_empty() {
        console.print(format_args!("\n{}\n\n{outputs}", console.paint(Tone::Added, "Outputs:")));
    }
    discard(applied);
    Ok(ExitCode::SUCCESS)
}
