//! The command line, with Terraform's commands, flags and exit codes.

mod arguments;
mod backend;
mod change;
mod check;
mod console;
mod describe;
mod folder;
mod grammar;
mod help;
mod inspect;
mod progress;
mod signals;
mod takeover;
mod upkeep;
mod variables;
mod words;
mod workspace;

use std::fmt;
use std::process::ExitCode;
use std::sync::Arc;

use serde::de::DeserializeOwned;

use self::arguments::{Command, Common, Invocation};
use self::backend::{InCode, StateFile};
use self::console::{Console, Manner};
use self::progress::Progress;
use self::words::Words;
use crate::inputs::Variables;
use crate::store::{Store, StoreConfig};
use crate::{Context, Diagnostic, Encryption, Engine, Error, Interrupt, Result, Scope, documents};

/// Loads the variables, and gives an engine for the stack with them.
type Load = Box<dyn FnOnce(Variables) -> Result<(Engine, Vec<Diagnostic>)>>;

/// Runs the command in the program's arguments on `stack`, such as `plan`, `apply` or `destroy`.
/// Return its result from `main`. [`Program`] does the same with a store or key chosen in code.
///
/// `V` is filled from `terraform.tfvars`, `-var` and the other sources of
/// [`Variables`]. Use `()` for a stack that has none.
pub fn run<V>(stack: impl Fn(&Scope, &V) -> Result<()> + Send + Sync + 'static) -> ExitCode
where
    V: DeserializeOwned + Send + Sync + 'static,
{
    Program::new(stack).run()
}

/// The command line for a stack, with settings for its state.
///
/// ```no_run
/// use iac_core::prelude::*;
/// use iac_core::{cli::Program, store::StoreConfig};
///
/// # fn stack(_: &Scope, _: &()) -> Result<()> { Ok(()) }
/// fn main() -> ExitCode {
///     let state = StoreConfig::from_env("s3").set("bucket", "states").set("key", "lab.tfstate");
///     Program::new(stack).backend(state).run()
/// }
/// ```
#[must_use]
pub struct Program {
    load: Load,
    store: InCode,
    encryption: Option<Encryption>,
}

impl Program {
    /// The command line for `stack`, as [`run`] has it.
    pub fn new<V>(stack: impl Fn(&Scope, &V) -> Result<()> + Send + Sync + 'static) -> Self
    where
        V: DeserializeOwned + Send + Sync + 'static,
    {
        let load: Load = Box::new(|variables| {
            let loaded = variables.load::<V>()?;
            Ok((Engine::new(stack, loaded.value), loaded.warnings))
        });
        Self { load, store: InCode::Nothing, encryption: None }
    }

    /// Stands for Terraform's `backend` block: `init -backend-config` adds to its settings.
    pub fn backend(self, config: StoreConfig) -> Self {
        Self { store: InCode::Config(config), ..self }
    }

    /// Keeps the state in `store`, which takes no `-backend-config`.
    pub fn store(self, store: impl Store) -> Self {
        Self { store: InCode::Store(Arc::new(store)), ..self }
    }

    /// Encrypts with this, whatever `IAC_PASSPHRASE` and `IAC_ENCRYPTION_KEY` hold.
    pub fn encryption(self, encryption: Encryption) -> Self {
        Self { encryption: Some(encryption), ..self }
    }

    /// Runs the command in the program's arguments. Return its result from `main`.
    pub fn run(self) -> ExitCode {
        let failure = |console: Console, error: Error| {
            console.report(error.diagnostics());
            ExitCode::FAILURE
        };
        let grammar = grammar::grammar();
        let words = match Words::new(std::env::args_os(), &grammar) {
            Ok(words) => words,
            Err(error) => return failure(Console::new(false, Manner::Text), error),
        };
        let invocation = match grammar.try_get_matches_from(&words.all) {
            Ok(matches) => Invocation::new(&matches, &words),
            Err(problem) => return help::explain(problem, &words),
        };
        let console = Console::new(invocation.colour, invocation.manner);
        console.emit([documents::stream::version()]);
        self.start(invocation, console).unwrap_or_else(|error| failure(console, error))
    }

    fn start(self, invocation: Invocation, console: Console) -> Result<ExitCode> {
        if let Some(folder) = &invocation.chdir {
            std::env::set_current_dir(folder)
                .context(format_args!("-chdir={}", folder.display()))?;
        }
        let mut runtime = tokio::runtime::Builder::new_multi_thread();
        let runtime = runtime.enable_all().build().context("cannot start the async runtime")?;
        let outcome = runtime.block_on(self.execute(invocation, console));
        // A prompt that was interrupted still waits for its line.
        runtime.shutdown_background();
        outcome
    }

    async fn execute(self, invocation: Invocation, console: Console) -> Result<ExitCode> {
        let encryption = match (&invocation.command, self.encryption) {
            (Command::Version { .. } | Command::Completions { .. }, _) => None,
            (_, None) => Encryption::from_env()?,
            (_, given) => given,
        };
        let session = Session {
            in_code: self.store,
            encryption,
            common: invocation.common,
            interrupt: Interrupt::new(),
            progress: Arc::new(Progress::new(console)),
            console,
        };
        match invocation.command {
            Command::Change(options) => return change::run(session, self.load, &options).await,
            Command::Check { json } => return check::run(&session, self.load, json).await,
            Command::Validate { json } => return describe::validate(&session, self.load, json),
            Command::Completions { shell, program } => {
                help::completions(&shell, &program, console)?
            }
            Command::Describe(what) => describe::run(&session, self.load, what).await?,
            Command::Takeover(what) => takeover::run(&session, self.load, what).await?,
            Command::Version { json } => help::version(json, console)?,
            Command::Init(options) => backend::init(&session, &options).await?,
            Command::Inspect(what) => inspect::run(&session, what).await?,
            Command::Upkeep(what) => upkeep::run(&session, what).await?,
            Command::Workspace(what) => workspace::run(&session, what).await?,
        }
        Ok(ExitCode::SUCCESS)
    }
}

impl fmt::Debug for Program {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Program").finish_non_exhaustive()
    }
}

/// What every command works with.
#[derive(Clone)]
struct Session {
    in_code: InCode,
    encryption: Option<Encryption>,
    common: Common,
    interrupt: Interrupt,
    progress: Arc<Progress>,
    console: Console,
}

impl Session {
    /// `engine`, in this folder's store and workspace.
    async fn equip(&self, engine: Engine) -> Result<Engine> {
        let engine = self.with_settings(engine);
        let engine = match &self.common.state_file {
            Some(path) => engine.store(StateFile::new(path)),
            None => engine.store(backend::current(self).await?),
        };
        Ok(engine.workspace(workspace::selected()?))
    }

    /// Work on state needs neither the variables nor the stack.
    async fn state_engine(&self) -> Result<Engine> {
        self.equip(without_stack()).await
    }

    fn engine_for(&self, store: &Arc<dyn Store>) -> Engine {
        self.with_settings(without_stack()).store(store.clone())
    }

    fn with_settings(&self, engine: Engine) -> Engine {
        let progress = self.progress.clone();
        let Common { lock_timeout, parallelism, accept_new_platform, .. } = self.common;
        let engine = engine.lock_timeout(lock_timeout).accept_new_platform(accept_new_platform);
        let engine = parallelism.into_iter().fold(engine, |it, n| it.parallelism(n.get()));
        let engine = engine.listener(move |event| progress.show(event));
        let engine = engine.interrupt(self.interrupt.clone());
        self.encryption.iter().cloned().fold(engine, Engine::encryption)
    }
}

fn without_stack() -> Engine {
    Engine::new(|_, ()| Ok(()), ())
}
