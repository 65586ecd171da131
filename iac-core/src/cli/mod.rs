//! The command line, with Terraform's commands, flags and exit codes.

mod arguments;
mod change;
mod console;
mod inspect;
mod progress;

use std::process::ExitCode;

use serde::de::DeserializeOwned;

use self::arguments::{Command, Invocation};
use self::console::Console;
use crate::inputs::Variables;
use crate::{Context, Diagnostic, Engine, Result, Scope};

/// Loads the variables, and gives an engine for the stack with them.
type Load<'a> = Box<dyn FnOnce(Variables) -> Result<(Engine, Vec<Diagnostic>)> + 'a>;

/// Runs the command in the program's arguments on `stack`: `plan`, `apply`, `destroy`, `output`,
/// `show` or `state`. Return its result from `main`.
///
/// `V` is filled from `terraform.tfvars`, `-var` and the other sources of
/// [`Variables`](crate::inputs::Variables). Use `()` for a stack that has none.
pub fn run<V>(stack: impl Fn(&Scope, &V) -> Result<()> + Send + Sync + 'static) -> ExitCode
where
    V: DeserializeOwned + Send + Sync + 'static,
{
    main(Box::new(|variables| {
        let loaded = variables.load::<V>()?;
        Ok((Engine::new(stack, loaded.value), loaded.warnings))
    }))
}

fn main(load: Load<'_>) -> ExitCode {
    let invocation = match arguments::parse(std::env::args_os()) {
        Ok(invocation) => invocation,
        Err(code) => return code,
    };
    let console = Console::new(invocation.colour);
    execute(invocation, load, console).unwrap_or_else(|error| {
        console.report(error.diagnostics());
        ExitCode::FAILURE
    })
}

fn execute(invocation: Invocation, load: Load<'_>, console: Console) -> Result<ExitCode> {
    if let Some(folder) = &invocation.chdir {
        std::env::set_current_dir(folder).context(format_args!("-chdir={}", folder.display()))?;
    }
    let mut runtime = tokio::runtime::Builder::new_multi_thread();
    let runtime = runtime.enable_all().build().context("cannot start the async runtime")?;
    let outcome = match invocation.command {
        Command::Change(options) => {
            let (engine, warnings) = load(change::variables(&options, console))?;
            console.report(&warnings);
            if !warnings.is_empty() {
                console.print("\n");
            }
            runtime.block_on(change::run(with_passphrase(engine)?, &options, console))
        }
        // Looking at state needs neither the variables nor the stack.
        Command::Inspect(what) => {
            let engine = with_passphrase(Engine::new(|_, ()| Ok(()), ()))?;
            runtime.block_on(inspect::run(&engine, what, console)).map(|()| ExitCode::SUCCESS)
        }
    };
    // A prompt that was interrupted still waits for its line.
    runtime.shutdown_background();
    outcome
}

fn with_passphrase(engine: Engine) -> Result<Engine> {
    match std::env::var("IAC_PASSPHRASE") {
        Ok(passphrase) if !passphrase.is_empty() => Ok(engine.passphrase(passphrase)),
        Err(std::env::VarError::NotUnicode(_)) => Err("IAC_PASSPHRASE is not valid UTF-8".into()),
        _ => Ok(engine),
    }
}
