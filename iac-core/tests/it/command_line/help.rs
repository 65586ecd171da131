//! Help, the version, completions and flags from the environment.

use super::{Project, finish};
use crate::harness::assert_has;

/// The names in the list of commands in `help`.
fn commands(help: &str) -> Vec<&str> {
    let lines = help.lines().skip_while(|line| *line != "Commands:").skip(1);
    let names = lines.map_while(|line| line.split_whitespace().next());
    names.filter(|name| *name != "help").collect()
}

#[test]
fn every_command_has_help_and_is_in_the_manual() {
    let (project, manual) = (Project::new(), include_str!("../../../../docs/cli.md"));
    let mut open = vec![String::new()];
    let mut seen = 0;
    while let Some(command) = open.pop() {
        let help = project.ok(&format!("{command} --help"));
        assert_has(&help, &[&format!("Usage: test-stack{command}"), "  -no-color"]);
        assert!(!help.contains("--") && !help.contains("BOOL"), "{help}");
        assert_eq!(project.ok(&format!("help {command}")), help);
        assert!(manual.contains(&format!("`{}", command.trim())), "{command}");
        for flag in help.lines().filter_map(|line| line.strip_prefix("      -")) {
            let name = flag.split(' ').next().unwrap();
            assert!(manual.contains(&format!("-{name}")), "{command} -{name}");
        }
        open.extend(commands(&help).iter().map(|inner| format!("{command} {inner}")));
        seen += 1;
    }
    assert!(seen > 30, "{seen}");
}

#[test]
fn the_version_is_given_in_each_spelling_whatever_the_folder_holds() {
    let project = Project::new().with("IAC_ENCRYPTION_KEY", "not a key");
    project.write("terraform.tfvars", "broken {");
    let version = project.ok("version");
    assert!(version.starts_with("Terraform v1.11.0 compatible (iac-core 0."), "{version}");
    for words in ["-version", "--version", "-v", "-chdir . -version"] {
        assert_eq!(project.ok(words), version);
    }
    assert_eq!(project.json("-version -json")["iac_version"], env!("CARGO_PKG_VERSION"));
}

#[test]
fn flags_from_the_environment_come_before_those_typed() {
    let project = Project::new().with("TF_CLI_ARGS_plan", "-var 'greeting=good day' -input=false");
    assert_has(project.ok("plan"), &["greeting = \"good day\""]);
    assert_has(project.ok("-chdir . plan -var greeting=typed"), &["greeting = \"typed\""]);
    assert_has(project.ok("apply -auto-approve"), &["greeting = \"hello\""]);

    let project = project.with("TF_CLI_ARGS_state_list", "-state=other");
    assert_has(project.error("state list"), &["no state here"]);
    let project = project.with("TF_CLI_ARGS", "-var greeting=general");
    assert_has(project.ok("plan"), &["\"general\""]);
    project.ok("help state list");

    let error = project.with("TF_CLI_ARGS", "-var 'token=hunter2").error("plan");
    assert!(error.contains("TF_CLI_ARGS has a quote") && !error.contains("hunter2"), "{error}");
    assert_has(Project::new().with("TF_INPUT", "0").error("apply"), &["forbids asking"]);
}

#[test]
fn each_shell_gets_terraforms_spelling_of_the_flags() {
    let project = Project::new();
    assert_has(project.ok("completions zsh"), &["#compdef test-stack", "'-auto-approve["]);
    assert_has(project.ok("completions fish"), &["complete -c test-stack", " -o auto-approve"]);
    assert_has(project.error("completions csh"), &["bash, fish, zsh"]);
}

#[cfg(target_os = "linux")]
#[test]
fn bash_completes_commands_and_flags() {
    let project = Project::new();
    project.write("completions", &project.ok("completions bash"));
    for (line, offered) in [
        ("state pu", "pull push"),
        ("apply -auto", "-auto-approve"),
        ("force-unlock -f", "-force"),
        ("graph -format m", "mermaid"),
    ] {
        let script = format!(
            "source ./completions; COMP_WORDS=(test-stack {line}); \
             COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1)); read -r -a spec < <(complete -p test-stack); \
             ${{spec[-2]}} test-stack ${{COMP_WORDS[-1]}} ${{COMP_WORDS[-2]}}; echo ${{COMPREPLY[@]}}"
        );
        let mut bash = std::process::Command::new("/bin/bash");
        bash.args(["-c", &script]);
        let ran = finish(project.prepared(bash).spawn().unwrap());
        assert_eq!(ran.out.trim(), offered, "{ran:?}");
    }
}
