//! What the program's arguments ask for.

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::Duration;

use clap::ArgMatches;

use super::console::Manner;
use super::words::Words;
use crate::PlanOptions;
use crate::discover::Filter;
use crate::plan::Input;

pub(super) struct Invocation {
    pub chdir: Option<PathBuf>,
    pub colour: bool,
    pub manner: Manner,
    pub common: Common,
    pub command: Command,
}

/// The flags that several commands share.
#[derive(Clone)]
pub(super) struct Common {
    pub may_ask: bool,
    pub lock_timeout: Duration,
    pub state_file: Option<PathBuf>,
    /// In the order given, which is their precedence.
    pub variables: Vec<Input>,
    pub parallelism: Option<NonZeroUsize>,
    pub accept_new_platform: bool,
}

pub(super) enum Command {
    Change(ChangeOptions),
    Check { json: bool },
    Completions { shell: String, program: String },
    Describe(Description),
    Init(InitOptions),
    Inspect(Inspection),
    Takeover(Takeover),
    Upkeep(Upkeep),
    Validate { json: bool },
    Version { json: bool },
    Workspace(WorkspaceCommand),
}

pub(super) struct ChangeOptions {
    pub applies: bool,
    pub plan: PlanOptions,
    pub auto_approve: bool,
    pub detailed_exit_code: bool,
    pub markdown: bool,
    pub locks: bool,
    pub save_as: Option<PathBuf>,
    pub saved: Option<PathBuf>,
}

pub(super) struct InitOptions {
    pub sets_store: bool,
    pub settings: Vec<String>,
    pub migrate: bool,
    pub force_copy: bool,
    pub reconfigure: bool,
}

pub(super) enum Description {
    Graph { mermaid: bool, of_plan: bool },
    Inventory { host: Option<String>, yaml: bool },
    Schemas,
}

pub(super) enum Inspection {
    Output { name: Option<String>, json: bool, raw: bool },
    Show { file: Option<PathBuf>, json: bool, markdown: bool },
    List { addresses: Vec<String>, id: Option<String> },
    Instance(String),
    Pull,
}

pub(super) enum Takeover {
    Import { address: String, id: String },
    Discover { filter: Filter, json: bool, out: Option<PathBuf> },
    ImportBlocks,
}

pub(super) enum Upkeep {
    Move { from: String, to: String, dry_run: bool },
    Remove { addresses: Vec<String>, dry_run: bool },
    Push { file: PathBuf, force: bool },
    Taint { address: String, tainted: bool, allow_missing: bool },
    Encrypt,
    Decrypt,
    ForceUnlock { id: String, force: bool },
}

pub(super) enum WorkspaceCommand {
    List,
    Show,
    New(String),
    Select { name: String, or_create: bool },
    Delete { name: String, force: bool },
}

/// The flags of the command that was named. One that it does not have reads as not given.
#[derive(Clone, Copy)]
struct Flags<'a>(&'a ArgMatches);

impl Flags<'_> {
    fn value<T: Clone + Send + Sync + 'static>(self, name: &str) -> Option<T> {
        self.0.try_get_one(name).ok().flatten().cloned()
    }

    fn values<T: Clone + Send + Sync + 'static>(self, name: &str) -> Vec<T> {
        self.0.try_get_many(name).ok().flatten().into_iter().flatten().cloned().collect()
    }

    fn text(self, name: &str) -> String {
        self.value(name).unwrap_or_default()
    }

    fn is_on(self, name: &str) -> bool {
        self.value(name) == Some(true)
    }

    fn is_off(self, name: &str) -> bool {
        self.value(name) == Some(false)
    }

    /// Each value of `name`, with its place among all the arguments.
    fn placed<T: Clone + Send + Sync + 'static>(
        self,
        name: &str,
        input: fn(T) -> Input,
    ) -> Vec<(usize, Input)> {
        let values = self.values(name);
        let places = (!values.is_empty()).then(|| self.0.indices_of(name)).flatten();
        places.into_iter().flatten().zip(values.into_iter().map(input)).collect()
    }
}

impl Invocation {
    pub(super) fn new(matches: &ArgMatches, words: &Words) -> Self {
        let (mut names, mut flags) = (Vec::new(), Flags(matches));
        while let Some((name, inner)) = flags.0.subcommand() {
            names.push(name);
            flags = Flags(inner);
        }
        let command = command(&names, flags, words);
        let manner = match &command {
            Command::Change(_) | Command::Init(_) if flags.is_on("json") => Manner::Stream,
            Command::Change(ChangeOptions { markdown: true, .. })
            | Command::Check { .. }
            | Command::Describe(_)
            | Command::Inspect(_)
            | Command::Takeover(Takeover::Discover { .. } | Takeover::ImportBlocks) => {
                Manner::Document
            }
            _ => Manner::Text,
        };
        let mut variables =
            [flags.placed("var", Input::Var), flags.placed("var-file", Input::VarFile)].concat();
        variables.sort_by_key(|(place, _)| *place);
        let by_default = !std::env::var("TF_INPUT").is_ok_and(|set| set == "0" || set == "false");
        let common = Common {
            may_ask: flags.value("input").unwrap_or(by_default) && manner != Manner::Stream,
            lock_timeout: flags.value("lock-timeout").unwrap_or_default(),
            state_file: flags.value("state"),
            variables: variables.into_iter().map(|(_, source)| source).collect(),
            parallelism: flags.value("parallelism"),
            accept_new_platform: flags.is_on("accept-new-platform"),
        };
        Self {
            chdir: flags.value("chdir"),
            colour: !flags.is_on("no-color"),
            manner,
            common,
            command,
        }
    }
}

fn command(names: &[&str], flags: Flags<'_>, words: &Words) -> Command {
    let json = flags.is_on("json");
    match *names {
        ["init"] => Command::Init(InitOptions {
            sets_store: !flags.is_off("backend"),
            settings: flags.values("backend-config"),
            migrate: flags.is_on("migrate-state") || flags.is_on("force-copy"),
            force_copy: flags.is_on("force-copy"),
            reconfigure: flags.is_on("reconfigure"),
        }),
        ["check"] => Command::Check { json },
        ["validate"] => Command::Validate { json },
        [name @ ("plan" | "apply" | "destroy" | "refresh")] => Command::Change(change(name, flags)),
        ["output"] => Command::Inspect(Inspection::Output {
            name: flags.value("name"),
            json,
            raw: flags.is_on("raw"),
        }),
        ["show"] => Command::Inspect(Inspection::Show {
            file: flags.value("file"),
            json,
            markdown: flags.is_on("markdown"),
        }),
        ["graph"] => Command::Describe(Description::Graph {
            mermaid: flags.text("format") == "mermaid",
            of_plan: flags.text("type") == "plan",
        }),
        ["inventory"] => Command::Describe(Description::Inventory {
            host: flags.value("host"),
            yaml: flags.is_on("yaml"),
        }),
        ["providers", _] => Command::Describe(Description::Schemas),
        ["import"] => Command::Takeover(Takeover::Import {
            address: flags.text("address"),
            id: flags.text("id"),
        }),
        ["discover"] => Command::Takeover(Takeover::Discover {
            filter: filter(flags),
            json,
            out: flags.value("out"),
        }),
        ["import-blocks"] => Command::Takeover(Takeover::ImportBlocks),
        ["state", verb] => state(verb, flags),
        ["workspace", verb] => Command::Workspace(workspace(verb, flags)),
        [verb @ ("taint" | "untaint")] => Command::Upkeep(Upkeep::Taint {
            address: flags.text("address"),
            tainted: verb == "taint",
            allow_missing: flags.is_on("allow-missing"),
        }),
        ["force-unlock"] => Command::Upkeep(Upkeep::ForceUnlock {
            id: flags.text("id"),
            force: flags.is_on("force"),
        }),
        ["completions"] => {
            Command::Completions { shell: flags.text("shell"), program: words.program() }
        }
        _ => Command::Version { json },
    }
}

fn change(command: &str, flags: Flags<'_>) -> ChangeOptions {
    let plan = PlanOptions::new()
        .destroy(command == "destroy" || flags.is_on("destroy"))
        .refresh_only(command == "refresh" || flags.is_on("refresh-only"))
        .refresh(!flags.is_off("refresh"));
    let addresses = |name| flags.values::<String>(name).into_iter();
    let plan = addresses("target").fold(plan, PlanOptions::target);
    let plan = addresses("exclude").fold(plan, PlanOptions::exclude);
    ChangeOptions {
        applies: command != "plan",
        plan: addresses("replace").fold(plan, PlanOptions::replace),
        auto_approve: command == "refresh" || flags.is_on("auto-approve"),
        detailed_exit_code: flags.is_on("detailed-exitcode"),
        markdown: flags.is_on("markdown"),
        locks: !flags.is_off("lock"),
        save_as: flags.value("out"),
        saved: flags.value("plan"),
    }
}

fn filter(flags: Flags<'_>) -> Filter {
    let patterns = |name| flags.values::<String>(name).into_iter();
    let filter = patterns("provider").fold(Filter::new(), Filter::provider);
    let filter = patterns("type").fold(filter, Filter::of_type);
    let filter = patterns("name").fold(filter, Filter::named);
    let filter = patterns("id").fold(filter, Filter::with_id);
    patterns("tag").fold(filter, Filter::tagged)
}

fn state(verb: &str, flags: Flags<'_>) -> Command {
    let dry_run = flags.is_on("dry-run");
    match verb {
        "show" => Command::Inspect(Inspection::Instance(flags.text("address"))),
        "pull" => Command::Inspect(Inspection::Pull),
        "mv" => Command::Upkeep(Upkeep::Move {
            from: flags.text("from"),
            to: flags.text("to"),
            dry_run,
        }),
        "rm" => Command::Upkeep(Upkeep::Remove { addresses: flags.values("address"), dry_run }),
        "push" => Command::Upkeep(Upkeep::Push {
            file: flags.value("file").unwrap_or_default(),
            force: flags.is_on("force"),
        }),
        "encrypt" => Command::Upkeep(Upkeep::Encrypt),
        "decrypt" => Command::Upkeep(Upkeep::Decrypt),
        _ => Command::Inspect(Inspection::List {
            addresses: flags.values("address"),
            id: flags.value("id"),
        }),
    }
}

fn workspace(verb: &str, flags: Flags<'_>) -> WorkspaceCommand {
    let name = flags.text("name");
    match verb {
        "list" => WorkspaceCommand::List,
        "new" => WorkspaceCommand::New(name),
        "select" => WorkspaceCommand::Select { name, or_create: flags.is_on("or-create") },
        "delete" => WorkspaceCommand::Delete { name, force: flags.is_on("force") },
        _ => WorkspaceCommand::Show,
    }
}
