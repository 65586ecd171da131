//! `plan`, `apply` and `destroy`.

use std::process::ExitCode;

use tokio::sync::mpsc::UnboundedReceiver;

use super::arguments::ChangeOptions;
use super::console::Console;
use super::signals::signals;
use super::{Load, Session, variables};
use crate::plan::Input;
use crate::render::{self, Tone};
use crate::text::printable;
use crate::{Applied, Engine, Error, Locked, Plan, Result, SavedPlan, Summary};

const CHANGES_PENDING: u8 = 2;
const UNCHANGED: &str = "interrupted before anything was changed";

struct Run<'a> {
    session: &'a Session,
    options: &'a ChangeOptions,
    signals: UnboundedReceiver<()>,
}

pub(super) async fn run(
    session: &Session,
    load: Load,
    options: &ChangeOptions,
) -> Result<ExitCode> {
    let open = |path| SavedPlan::open(path, session.encryption.as_ref());
    let saved = options.saved.as_ref().map(open).transpose()?;
    let inputs = match &saved {
        Some(saved) if options.destroys && !saved.is_destroy() => {
            return Err("-destroy is given, and the saved plan was made without it".into());
        }
        Some(saved) => variables::of_saved(saved, &options.variables)?,
        None => &options.variables,
    };
    let (engine, inputs) = variables::load(load, inputs, options.may_ask, session.console)?;
    let engine = session.equip(engine).await?;
    let engine = engine.accept_new_platform(options.accept_new_platform);
    let engine =
        options.parallelism.into_iter().fold(engine, |engine, n| engine.parallelism(n.get()));
    let run = Run { session, options, signals: signals()? };
    if options.applies { run.apply(&engine, saved).await } else { run.plan(&engine, inputs).await }
}

impl Run<'_> {
    async fn plan(mut self, engine: &Engine, inputs: Vec<Input>) -> Result<ExitCode> {
        let (options, console) = (self.options, self.session.console);
        let plan = if options.locks {
            let locked = self.lock(engine, "OperationTypePlan").await?;
            let plan = self.unless_interrupted(planned(&locked, options)).await;
            locked.release_after(plan).await?
        } else {
            self.unless_interrupted(engine.plan_unlocked(options.destroys)).await?
        };
        console.answer(plan.render(console.colour))?;
        if let Some(path) = &options.save_as {
            plan.save_with(inputs, path)?;
            console.print(format_args!(
                "\nSaved the plan to: {}\n",
                printable(&path.to_string_lossy())
            ));
        }
        let is_pending = options.detailed_exit_code && !plan.is_empty();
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
        if saved.is_some() {
            session.console.report(plan.warnings());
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
        conclude(applied, options.destroys, session.progress.finished(), session.console)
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

async fn planned(locked: &Locked<'_>, options: &ChangeOptions) -> Result<Plan> {
    if options.destroys { locked.plan_destroy().await } else { locked.plan().await }
}

/// Plans, shows the plan and has it approved.
async fn review(locked: &Locked<'_>, options: &ChangeOptions, session: &Session) -> Result<Plan> {
    let (plan, console) = (planned(locked, options).await?, session.console);
    session.progress.clear();
    console.answer(plan.render(console.colour))?;
    if options.auto_approve || plan.is_empty() {
        return Ok(plan);
    }
    if !options.may_ask {
        return Err(Error::new("the plan needs approval, and -input=false forbids asking")
            .with_detail("Add -auto-approve."));
    }
    let (question, cancelled) = if options.destroys {
        ("Do you really want to destroy all resources? There is no undo.", "Destroy cancelled.")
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
    let Summary { add, change, destroy, forget, .. } =
        applied.as_ref().map_or(finished, Applied::summary);
    let forgotten = if forget == 0 { String::new() } else { format!(", {forget} forgotten") };
    let (title, counts) = if is_destroy {
        ("Destroy", format!("{destroy} destroyed{forgotten}"))
    } else {
        ("Apply", format!("{add} added, {change} changed, {destroy} destroyed{forgotten}"))
    };
    let applied = applied.inspect_err(|_| {
        let line = console.paint(
            Tone::Removed,
            format_args!("{title} incomplete. Finished and recorded: {counts}."),
        );
        console.print(format_args!("\n{line}\n"));
    })?;
    console.print(format_args!(
        "\n{}\n",
        console.paint(Tone::Added, format_args!("{title} complete! Resources: {counts}."))
    ));
    let outputs = render::outputs(applied.state());
    if !outputs.is_empty() {
        console.print(format_args!("\n{}\n\n{outputs}", console.paint(Tone::Added, "Outputs:")));
    }
    Ok(ExitCode::SUCCESS)
}
