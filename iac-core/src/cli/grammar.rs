//! The commands and their flags.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use clap::{Arg, ArgAction, Command, ValueHint, value_parser};

const ENVIRONMENT: &str = "\
Environment:
  TF_VAR_name                         Sets a variable
  TF_WORKSPACE                        Overrides the selected workspace
  TF_CLI_ARGS, TF_CLI_ARGS_command    Adds flags to every command, or to one
  IAC_PASSPHRASE, IAC_ENCRYPTION_KEY  Encrypts state and saved plans
  NO_COLOR                            Turns colours off";

/// A flag that may also be written `-flag=false`.
fn switch(name: &'static str, help: &'static str) -> Arg {
    let flag = Arg::new(name).long(name).help(help).value_name("BOOL").hide_possible_values(true);
    let flag = flag.value_parser(clap::builder::BoolishValueParser::new());
    flag.num_args(0..=1).require_equals(true).default_missing_value("true")
}

fn option(name: &'static str, value: &'static str, help: &'static str) -> Arg {
    Arg::new(name).long(name).value_name(value).help(help)
}

fn repeated(name: &'static str, value: &'static str, help: &'static str) -> Arg {
    option(name, value, help).action(ArgAction::Append)
}

fn operand(name: &'static str, value: &'static str, help: &'static str) -> Arg {
    Arg::new(name).value_name(value).help(help)
}

fn path(arg: Arg) -> Arg {
    arg.value_parser(value_parser!(PathBuf)).value_hint(ValueHint::AnyPath)
}

fn command(name: &'static str, about: &'static str) -> Command {
    Command::new(name).about(about)
}

fn locking() -> [Arg; 2] {
    [
        switch("lock", "With =false, plan without the lock. Writing always takes it"),
        option("lock-timeout", "DURATION", "Wait this long for the lock, such as 30s or 5m")
            .value_parser(humantime::parse_duration),
    ]
}

fn variables() -> [Arg; 2] {
    [
        repeated("var", "NAME=VALUE", "Set a variable"),
        path(repeated("var-file", "FILE", "Read variables from a file")),
    ]
}

fn state_file() -> Arg {
    path(option("state", "FILE", "Use this state file, whatever the workspace"))
}

fn reading(name: &'static str, about: &'static str) -> Command {
    command(name, about).arg(state_file())
}

fn editing(name: &'static str, about: &'static str) -> Command {
    reading(name, about).args(locking())
}

/// A command that runs the stack and reaches its platforms.
fn connecting(name: &'static str, about: &'static str) -> Command {
    reading(name, about).args(variables()).args([
        option("parallelism", "N", "Run this many operations at once [default: 10]")
            .value_parser(value_parser!(NonZeroUsize)),
        switch(
            "accept-new-platform",
            "Go on although a server is not the one that state was written for",
        ),
    ])
}

fn planning(name: &'static str, about: &'static str) -> Command {
    connecting(name, about).args(locking()).args([
        repeated("target", "ADDRESS", "Take only this, and what it needs"),
        repeated("exclude", "ADDRESS", "Leave this out, and what needs it"),
        switch("refresh", "With =false, trust state instead of reading the platforms"),
        stream(),
    ])
}

fn modes() -> [Arg; 3] {
    [
        switch("destroy", "Destroy everything in state"),
        switch("refresh-only", "Only record in state what has changed on the platforms"),
        repeated("replace", "ADDRESS", "Replace this instance, even if it has not changed"),
    ]
}

fn stream() -> Arg {
    switch("json", "Print events as JSON, one a line, and never ask")
}

fn approval() -> Arg {
    switch("auto-approve", "Do not ask for `yes`")
}

fn markdown() -> Arg {
    switch("markdown", "Print the plan as Markdown, for a merge request").conflicts_with("json")
}

fn instance() -> Arg {
    operand("address", "ADDRESS", "One instance, such as 'module.web.random_id.suffix[0]'")
        .required(true)
}

fn init() -> Command {
    let unneeded = "Ignored, as the providers are part of this program";
    command("init", "Choose where the state is kept, or move it").args(locking()).args([
        repeated(
            "backend-config",
            "SETTING",
            "NAME=VALUE or a file. `type` names the kind of store",
        ),
        switch("migrate-state", "Copy the state from the store used until now"),
        switch("force-copy", "The same, without asking"),
        switch("reconfigure", "Use the new store as it is, and forget the old one"),
        switch("backend", "With =false, leave the store alone"),
        stream(),
        switch("upgrade", unneeded),
        path(repeated("plugin-dir", "DIR", unneeded)),
        switch("get", unneeded).hide(true),
        option("lockfile", "MODE", unneeded).hide(true),
    ])
}

fn changes() -> [Command; 4] {
    [
        planning("plan", "Show what would change").args(modes()).args([
            switch("detailed-exitcode", "Exit with 2 if anything would change"),
            path(option("out", "FILE", "Save the plan, for `apply FILE`")),
            markdown(),
        ]),
        planning("apply", "Show what will change, ask, and do it").args(modes()).args([
            approval(),
            path(operand("plan", "PLAN", "Apply this saved plan, without asking")),
        ]),
        planning("destroy", "Destroy everything in state").arg(approval()),
        planning("refresh", "Short for `apply -refresh-only -auto-approve`"),
    ]
}

fn views() -> [Command; 5] {
    [
        reading("output", "Print the outputs, or reveal one").args([
            operand("name", "NAME", "Print only this one, even if it is sensitive"),
            switch("json", "Print JSON, with sensitive values revealed"),
            switch("raw", "Print one text, number or boolean bare")
                .requires("name")
                .conflicts_with("json"),
        ]),
        command("show", "Print the state or a saved plan").args([
            path(operand("file", "FILE", "A saved plan or a state file")),
            switch("json", "Print Terraform's JSON document"),
            markdown().requires("file"),
        ]),
        connecting("graph", "Print what depends on what").args([
            option("format", "FORMAT", "The notation")
                .value_parser(["dot", "mermaid"])
                .default_value("dot"),
            option("type", "TYPE", "With `plan`, read the platforms to get past each `known`")
                .value_parser(["plan"]),
        ]),
        reading("inventory", "Print the managed machines for Ansible").args(variables()).args([
            switch("list", "All groups and hosts, as JSON. This is the default"),
            option("host", "NAME", "One host's variables, as JSON").conflicts_with("list"),
            switch("yaml", "An inventory file").conflicts_with_all(["list", "host"]),
        ]),
        command("providers", "Describe the providers").subcommand_required(true).subcommand(
            command("schema", "Print the fields of every type")
                .args(variables())
                .arg(switch("json", "Print Terraform's JSON document").required(true)),
        ),
    ]
}

fn takeover() -> [Command; 3] {
    [
        connecting("import", "Manage an object that exists already").args(locking()).args([
            instance(),
            operand("id", "ID", "Its id, in the form that Terraform's provider takes")
                .required(true),
        ]),
        connecting("discover", "List unmanaged objects, or write Rust that imports them").args([
            repeated("type", "PATTERN", "Only these types. * stands for any text"),
            repeated("name", "PATTERN", "Only these names"),
            repeated("id", "PATTERN", "Only these import ids"),
            repeated("tag", "PATTERN", "Only objects with such a tag"),
            repeated("provider", "PATTERN", "Only these providers. An alias is NAME.ALIAS"),
            switch("json", "Print the list as JSON"),
            path(option("out", "FILE", "Write Rust for them to this new file")),
        ]),
        connecting("import-blocks", "Print `import` blocks that hand everything back to Terraform"),
    ]
}

fn state() -> Command {
    let addresses = || {
        operand("address", "ADDRESS", "A module, a resource or an instance")
            .action(ArgAction::Append)
    };
    let dry_run = || switch("dry-run", "Only say what would be done");
    command("state", "Look at or edit the state").subcommand_required(true).subcommands([
        reading("list", "List addresses")
            .args([addresses(), option("id", "ID", "Only those with this `id` attribute")]),
        reading("show", "Print one instance").arg(instance()),
        editing("mv", "Give entries other addresses").args([
            operand("from", "SOURCE", "A module, a resource or an instance").required(true),
            operand("to", "DESTINATION", "Its new address").required(true),
            dry_run(),
        ]),
        editing("rm", "Drop entries, and leave their objects")
            .args([addresses().required(true), dry_run()]),
        reading("pull", "Print the whole state, in clear"),
        editing("push", "Replace the state by a file's").args([
            path(operand("file", "FILE", "A state file, or - for standard input")).required(true),
            switch("force", "Even if that is older, or another stack's"),
        ]),
        editing("encrypt", "Encrypt it, or change its passphrase or key"),
        editing("decrypt", "Store it in clear again"),
    ])
}

fn repairs() -> [Command; 3] {
    let marking = |name, about| {
        editing(name, about)
            .args([instance(), switch("allow-missing", "Succeed if state has no such instance")])
    };
    [
        marking("taint", "Have the next apply replace an instance"),
        marking("untaint", "Take that mark off again"),
        command("force-unlock", "Free the lock that a dead run left").args([
            operand("id", "LOCK_ID", "From the error that the lock caused").required(true),
            switch("force", "Do not ask for `yes`"),
        ]),
    ]
}

fn workspace() -> Command {
    let named = |verb, about| {
        command(verb, about).args(locking()).arg(operand("name", "NAME", "Its name").required(true))
    };
    command("workspace", "Keep separate states of one stack").subcommand_required(true).subcommands(
        [
            command("list", "List the workspaces"),
            command("show", "Print the current workspace's name"),
            named("new", "Create a workspace, and select it"),
            named("select", "Work in this workspace from now on")
                .arg(switch("or-create", "Create it if there is none")),
            named("delete", "Delete a workspace and its state")
                .arg(switch("force", "Even if it tracks objects, which are left untracked")),
        ],
    )
}

pub(super) fn grammar() -> Command {
    let everywhere = [
        path(option("chdir", "DIR", "Work in this folder")),
        switch("no-color", "Print no colours"),
        switch("input", "With =false, never ask for anything"),
        // Warnings that repeat are always folded.
        switch("compact-warnings", "").hide(true),
    ];
    command("stack", "Plans and applies the infrastructure that this program declares.")
        .after_help(ENVIRONMENT)
        .subcommand_required(true)
        .arg_required_else_help(true)
        .args_override_self(true)
        .args(everywhere.map(|flag| flag.global(true).display_order(100)))
        .subcommand(init())
        .subcommand(
            command("validate", "Check the stack, without credentials or state")
                .args(variables())
                .arg(switch("json", "Print the result as JSON")),
        )
        .subcommand(
            connecting("check", "Try the logins, versions and permissions, and change nothing")
                .arg(switch("json", "Print the report as JSON")),
        )
        .subcommands(changes())
        .subcommands(views())
        .subcommands(takeover())
        .subcommands([state(), workspace()])
        .subcommands(repairs())
        .subcommands([
            command("version", "Print the version").arg(switch("json", "Print it as JSON")),
            command("completions", "Print a script that completes commands and flags").arg(
                operand("shell", "SHELL", "The shell that is to read it")
                    .required(true)
                    .value_parser(["bash", "fish", "zsh"]),
            ),
        ])
}

/// `command` for help and completions, where a switch has to look like one.
pub(super) fn with_bare_switches(command: Command) -> Command {
    let bare = |arg: Arg| match arg.is_require_equals_set() {
        true => {
            let arg = arg.require_equals(false).num_args(0).value_name(None).value_parser(None);
            arg.hide_possible_values(false).action(ArgAction::SetTrue)
        }
        false => arg,
    };
    command.mut_args(bare).mut_subcommands(with_bare_switches)
}
