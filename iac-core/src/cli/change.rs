//! `plan`, `apply` and `destroy`.

use std::io::IsTerminal;
use std::process::ExitCode;
use std::sync::Arc;

use tokio::sync::mpsc::{UnboundedReceiver, unbounded_channel};

use super::arguments::{ChangeOptions, VariableSource};
use super::console::Console;
use super::progress::Progress;
use crate::inputs::Variables;
use crate::render::{self, Tone};
use crate::{Applied, Context, Engine, Error, Interrupt, Locked, Plan, Result, Summary};

const CHANGES_PENDING: u8 = 2;

pub(super) fn variables(options: &ChangeOptions, console: Console) -> Variables {
    let mut variables = Variables::new().environment(std::env::vars_os()).directory(".");
    for source in &options.variables {
        variables = match source {
            VariableSource::Assignment(text) => variables.assignment(text),
            VariableSource::File(path) => variables.file(path),
        };
    }
    if options.may_ask && std::io::stdin().is_terminal() {
        variables = variables.prompt(move |question| {
            console.ask(
                &console.paint(Tone::Strong, format_args!("var.{}", question.name())),
                question.is_secret(),
            )
        });
    }
    variables
}

pub(super) async fn run(
    engine: Engine,
    options: &ChangeOptions,
    console: Console,
) -> Result<ExitCode> {
    let (progress, interrupt) = (Arc::new(Progress::new(console)), Interrupt::new());
    let listener = progress.clone();
    let engine =
        engine.interrupt(interrupt.clone()).accept_new_platform(options.accept_new_platform);
    let engine = engine.listener(move |event| listener.show(event));
    let engine =
        options.parallelism.into_iter().fold(engine, |engine, n| engine.parallelism(n.get()));
    let mut signals = signals()?;

    let locked = engine
        .lock(if options.applies { "OperationTypeApply" } else { "OperationTypePlan" })
        .await?;
    let reviewed = tokio::select! {
        reviewed = review(&locked, options, &progress, console) => reviewed,
        _ = signals.recv() => Err("interrupted before anything was changed".into()),
    };
    progress.clear();
    let plan = match reviewed {
        Ok(plan) if options.applies => plan,
        reviewed => {
            let is_pending =
                !locked.release_after(reviewed).await?.is_empty() && options.detailed_exit_code;
            return Ok(if is_pending { CHANGES_PENDING.into() } else { ExitCode::SUCCESS });
        }
    };

    let stop = async {
        signals.recv().await;
        interrupt.raise();
        progress.print(
            "\nInterrupted: waiting for what is running. Interrupt again to exit at once.\n",
        );
        signals.recv().await;
        Error::new("interrupted twice")
            .with_detail("What was running is noted in state. The next apply carries on.")
    };
    let applied = tokio::select! {
        applied = locked.apply(plan) => applied,
        error = stop => Err(error),
    };
    progress.clear();
    conclude(applied, options.destroys, progress.finished(), console)
}

/// Plans, shows the plan and, before an apply, has it approved.
async fn review(
    locked: &Locked<'_>,
    options: &ChangeOptions,
    progress: &Progress,
    console: Console,
) -> Result<Plan> {
    let plan = if options.destroys { locked.plan_destroy().await } else { locked.plan().await };
    progress.clear();
    let plan = plan?;
    console.answer(plan.render(console.colour))?;
    if !options.applies || options.auto_approve || plan.is_empty() {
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
    let question =
        format!("{}\n  Only 'yes' will be accepted.", console.paint(Tone::Strong, question));
    let answer = tokio::task::spawn_blocking(move || console.ask(&question, false)).await;
    if answer.context("cannot ask for approval")??.trim() == "yes" {
        Ok(plan)
    } else {
        Err(cancelled.into())
    }
}

fn conclude(
    applied: Result<Applied>,
    is_destroy: bool,
    finished: Summary,
    console: Console,
) -> Result<ExitCode> {
    let Summary { add, change, destroy, forget } =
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

/// One message for each Ctrl-C or request to terminate.
fn signals() -> Result<UnboundedReceiver<()>> {
    let (sender, receiver) = unbounded_channel();
    #[cfg(unix)]
    let sources = {
        use tokio::signal::unix::{SignalKind, signal};
        [signal(SignalKind::interrupt()), signal(SignalKind::terminate())]
    };
    #[cfg(windows)]
    let sources = [tokio::signal::windows::ctrl_c()];
    for source in sources {
        let (mut source, sender) = (source.context("cannot listen for signals")?, sender.clone());
        tokio::spawn(
            async move { while source.recv().await.is_some() && sender.send(()).is_ok() {} },
        );
    }
    Ok(receiver)
}
