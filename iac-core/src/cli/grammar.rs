//! The commands and their flags.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use clap::{Arg, ArgAction, value_parser};

/// A flag that may also be written `-flag=false`.
fn switch(name: &'static str, help: &'static str) -> Arg {
    let flag = Arg::new(name).long(name).help(help).value_name("BOOL").hide_possible_values(true);
    let flag = flag.value_parser(clap::builder::BoolishValueParser::new());
    flag.num_args(0..=1).require_equals(true).default_missing_value("true")
}

fn option(name: &'static str, value: &'static str, help: &'static str) -> Arg {
    Arg::new(name).long(name).value_name(value).help(help)
}

fn locking(name: &'static str, about: &'static str) -> clap::Command {
    clap::Command::new(name).about(about).args([
        switch("lock", "With =false, plan without the lock. Writing always takes it"),
        option("lock-timeout", "DURATION", "Wait this long for the lock, such as 30s or 5m")
            .value_parser(humantime::parse_duration),
    ])
}

fn input() -> Arg {
    switch("input", "With =false, never ask for anything")
}

fn plan_file(help: &'static str) -> Arg {
    Arg::new("plan").value_name("PLAN").help(help).value_parser(value_parser!(PathBuf))
}

fn init() -> clap::Command {
    locking("init", "Choose where the state is kept, or move it").args([
        option("backend-config", "NAME=VALUE|FILE", "Set up the store. `type` names its kind")
            .action(ArgAction::Append),
        switch("migrate-state", "Copy the state from the store used until now"),
        switch("force-copy", "The same, without asking"),
        switch("reconfigure", "Use the new store as it is, and forget the old one"),
        input(),
    ])
}

fn workspace() -> clap::Command {
    let name = || Arg::new("name").value_name("NAME").required(true);
    let command = clap::Command::new("workspace").about("Keep separate states of one stack");
    command.subcommand_required(true).subcommands([
        clap::Command::new("list").about("List the workspaces"),
        clap::Command::new("show").about("Print the current workspace's name"),
        locking("new", "Create a workspace, and select it").arg(name()),
        locking("select", "Work in this workspace from now on")
            .args([name(), switch("or-create", "Create it if there is none")]),
        locking("delete", "Delete a workspace and its state")
            .args([name(), switch("force", "Even if it tracks objects, which are left untracked")]),
    ])
}

fn planning(name: &'static str, about: &'static str) -> clap::Command {
    locking(name, about).args([
        option("var", "NAME=VALUE", "Set a variable").action(ArgAction::Append),
        option("var-file", "FILE", "Read variables from a file")
            .action(ArgAction::Append)
            .value_parser(value_parser!(PathBuf)),
        option("parallelism", "N", "Run this many operations at once [default: 10]")
            .value_parser(value_parser!(NonZeroUsize)),
        input(),
        switch(
            "accept-new-platform",
            "Go on although a server is not the one that state was written for",
        ),
    ])
}

pub(super) fn grammar() -> clap::Command {
    let destroy = || switch("destroy", "Destroy everything in state");
    let approve = || switch("auto-approve", "Do not ask for `yes`");
    let addresses = || Arg::new("address").value_name("ADDRESS").action(ArgAction::Append);
    clap::Command::new("stack")
        .about("Plans and applies the infrastructure that this program declares.")
        .subcommand_required(true)
        .arg_required_else_help(true)
        .args_override_self(true)
        .arg(
            option("chdir", "DIR", "Work in this folder")
                .global(true)
                .value_parser(value_parser!(PathBuf)),
        )
        .arg(switch("no-color", "Print no colours").global(true))
        .subcommands([
            init(),
            planning("plan", "Show what would change").args([
                destroy(),
                switch("detailed-exitcode", "Exit with 2 if anything would change"),
                option("out", "FILE", "Save the plan, for `apply FILE`")
                    .value_parser(value_parser!(PathBuf)),
            ]),
            planning("apply", "Show what will change, ask, and do it").args([
                destroy(),
                approve(),
                plan_file("Apply this saved plan, without asking"),
            ]),
            planning("destroy", "Destroy everything in state").arg(approve()),
            clap::Command::new("output").about("Print the outputs, or reveal one").args([
                Arg::new("name").value_name("NAME"),
                switch("json", "Print JSON, with sensitive values revealed"),
                switch("raw", "Print one text, number or boolean bare")
                    .requires("name")
                    .conflicts_with("json"),
            ]),
            clap::Command::new("show")
                .about("Print the state")
                .arg(plan_file("Print this saved plan instead")),
            clap::Command::new("state")
                .about("Look at or edit the state")
                .subcommand_required(true)
                .subcommands([
                    clap::Command::new("list").about("List addresses").arg(addresses()),
                    locking("rm", "Drop entries, and leave their objects")
                        .arg(addresses().required(true)),
                    locking("encrypt", "Encrypt it, or change its passphrase or key"),
                    locking("decrypt", "Store it in clear again"),
                ]),
            workspace(),
            clap::Command::new("force-unlock").about("Free the lock that a dead run left").args([
                Arg::new("id").value_name("LOCK_ID").required(true),
                switch("force", "Do not ask for `yes`"),
            ]),
        ])
}
