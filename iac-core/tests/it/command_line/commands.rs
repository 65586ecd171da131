//! Commands, flags, prompts and exit codes.

use serde_json::{Value as Json, json};

use super::{Project, finish};
use crate::harness::assert_has;

#[test]
fn plan_apply_and_destroy_print_terraforms_summaries() {
    let project = Project::new();
    assert_has(project.ok("plan"), &["Plan: 2 to add, 0 to change, 0 to destroy."]);
    assert_eq!(std::fs::read_dir(project.path("")).unwrap().count(), 1, "a plan leaves no file");
    assert_has(
        project.ok("apply -no-color -input=false -auto-approve -parallelism 2"),
        &[
            "folder_note.note[\"a\"]: Creating...\n",
            "folder_note.note[\"a\"]: Creation complete after ",
            "Apply complete! Resources: 2 added, 0 changed, 0 destroyed.\n",
            "Outputs:\n\nfiles = [\"a\", \"b\"]\ngreeting = \"hello\"\n",
        ],
    );
    assert_has(project.ok("apply"), &["No changes.", " 0 added, 0 changed, 0 destroyed."]);
    assert_has(project.ok("plan -destroy"), &["0 to add, 0 to change, 2 to destroy."]);
    assert_has(
        project.ok("destroy --auto-approve"),
        &["Destroy complete! Resources: 2 destroyed."],
    );
    assert!(!project.path("a").exists());
    assert_eq!(project.ok("state list"), "");
}

#[test]
fn detailed_exitcode_tells_changes_from_errors() {
    let project = Project::applied();
    for (flags, code) in
        [("", 0), ("-var greeting=hi", 2), ("-destroy", 2), ("-var count=x", 1), ("-nonsense", 1)]
    {
        assert_eq!(project.run(&format!("plan -detailed-exitcode {flags}")).code, code, "{flags}");
    }
}

#[test]
fn mistakes_in_the_arguments_exit_with_1() {
    let project = Project::new();
    assert_has(project.error("aply"), &["'aply'", "'apply'"]);
    assert_has(project.error("apply -auto-aprove"), &["'-auto-aprove'", "'-auto-approve'"]);
    assert_has(project.error("plan -parallelism=0"), &["-parallelism"]);
    assert_has(project.error("plan -var greeting"), &["name=value"]);
    assert_has(project.error("plan -var-file=missing.tfvars"), &["missing.tfvars"]);
    assert_has(project.error("-chdir=nowhere plan"), &["-chdir=nowhere"]);
    assert!(!project.error("plan -\u{1b}[2J").contains('\u{1b}'));
    assert_eq!(project.run("").code, 1);
    assert_has(project.ok("apply -help"), &[" -auto-approve", " -var-file <FILE>"]);
}

#[test]
fn later_variables_win() {
    let project = Project::new();
    project.write("more.json", r#"{"greeting": "from the file"}"#);
    for (flags, greeting) in [
        ("-var greeting=a=b", "a=b"),
        ("-var=greeting=flag -var-file more.json", "from the file"),
        ("-var-file=more.json --var greeting=-flag", "-flag"),
    ] {
        assert_has(project.ok(&format!("plan {flags}")), &[&format!("greeting = \"{greeting}\"")]);
    }
    project.write("terraform.tfvars.json", r#"{"greeting": "from JSON"}"#);
    assert_has(project.ok("plan"), &["greeting = \"from JSON\""]);
}

#[test]
fn only_yes_approves() {
    let project = Project::new();
    for answer in ["y\n", "YES\n", "\n"] {
        let ran = project.answering("apply", answer);
        assert!(ran.code == 1 && ran.err.contains("Apply cancelled."), "{ran:?}");
    }
    assert_has(project.error("apply"), &["the input ended"]);
    assert_has(project.error("apply -input=false"), &["-auto-approve"]);
    assert!(!project.path("a").exists() && !project.path("terraform.tfstate").exists());

    assert_eq!(project.answering("apply", "yes\r\n").code, 0);
    assert_has(project.answering("destroy", "no\n").err, &["Destroy cancelled."]);
    assert!(project.path("a").exists());
}

#[test]
fn a_reader_that_goes_away_does_not_stop_an_apply() {
    let project = Project::new();
    for words in ["plan", "apply -auto-approve", "show", "output -json"] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let ran = finish(project.command(words).stdout(writer).spawn().unwrap());
        assert!(ran.code == 0 && ran.err.is_empty(), "{words}: {ran:?}");
    }
    assert_has(project.ok("plan"), &["No changes."]);
}

#[test]
fn a_failed_apply_says_what_was_recorded_and_folds_repeats() {
    let project = Project::new();
    let ran =
        project.run(r#"apply -auto-approve -parallelism=1 -var files=["a","no/1","no/2","no/3"]"#);
    assert_has(ran.out, &["Creation failed", "Apply incomplete. Finished and recorded: 1 added"]);
    assert_eq!((ran.code, ran.err.matches("Error: cannot write it").count()), (1, 1));
    assert_has(ran.err, &["program.rs:", "The same goes for folder_note.note[\"no/"]);
    assert_eq!(project.ok("state list"), "folder_note.note[\"a\"]\n");
}

#[test]
fn outputs_are_printed_in_terraforms_forms() {
    let project = Project::new();
    assert_eq!(project.ok("output -json"), "{}\n");
    let project = project.with("IAC_PASSPHRASE", "key");
    assert!(!project.ok("apply -auto-approve -var token=hunter2").contains("hunter2"));

    assert_eq!(
        project.ok("output"),
        "files = [\"a\", \"b\"]\ngreeting = \"hello\"\ntoken = <sensitive>\n"
    );
    assert_eq!(project.ok("output greeting"), "\"hello\"\n");
    assert_eq!(project.ok("output -no-color -raw greeting"), "hello");
    assert_eq!(project.ok("output -json files"), "[\"a\",\"b\"]\n");
    assert_eq!(project.ok("output token"), "\"hunter2\"\n");
    let all: Json = serde_json::from_str(&project.ok("output -json")).unwrap();
    assert_eq!(all["token"], json!({ "sensitive": true, "type": "string", "value": "hunter2" }));

    assert_has(project.error("output -raw files"), &["-json"]);
    assert_has(project.error("output greting"), &["Did you mean \"greeting\"?"]);
}

#[test]
fn state_is_shown_listed_and_edited_from_another_folder_without_variables() {
    let (project, elsewhere) = (Project::applied(), Project::new());
    assert_has(elsewhere.error("state list"), &["no state here"]);
    project.write("terraform.tfvars", "broken {");
    let there = |words: &str| {
        let mut command = elsewhere.command("-chdir");
        finish(command.arg(project.path("")).args(words.split(' ')).spawn().unwrap()).out
    };
    assert_eq!(there("state list"), "folder_note.note[\"a\"]\nfolder_note.note[\"b\"]\n");
    assert_has(there("state rm folder_note.note[\"b\"]"), &["Removed folder_note.note[\"b\"]\n"]);
    assert_eq!(there("state list folder_note.note"), "folder_note.note[\"a\"]\n");
    assert_eq!(
        there("show"),
        "# folder_note.note[\"a\"]:\nresource \"folder_note\" \"note\" {\n    path = \"a\"\n    \
         text = \"hello\"\n}\n\nOutputs:\n\nfiles = [\"a\", \"b\"]\ngreeting = \"hello\"\n"
    );
}

#[test]
fn colours_are_for_terminals_or_on_demand() {
    let project = Project::new();
    let is_coloured = |words, variables: &[&str]| {
        let mut command = project.command(words);
        command.envs(variables.iter().map(|name| (name, "1")));
        finish(command.spawn().unwrap()).out.contains('\u{1b}')
    };
    assert!(is_coloured("plan", &["CLICOLOR_FORCE"]));
    assert!(!is_coloured("plan", &[]));
    assert!(!is_coloured("plan -no-color", &["CLICOLOR_FORCE"]));
    assert!(!is_coloured("plan", &["CLICOLOR_FORCE", "NO_COLOR"]));
}

#[test]
fn no_command_prints_a_control_character() {
    let (project, text) = (Project::new(), "a\u{1b}[2J\u{9b}\u{7f}\u{202e}");
    project.write("terraform.tfvars", "");
    project.write(
        "terraform.tfvars.json",
        &json!({ "greeting": text, "files": ["b\u{9b}"] }).to_string(),
    );
    for words in
        ["apply -auto-approve", "show", "state list", "output", "output greeting", "output -json"]
    {
        let shown = project.ok(words);
        assert!(
            !shown.contains(|c: char| c == '\u{202e}' || (c.is_control() && c != '\n')),
            "{shown:?}"
        );
    }
    assert_eq!(serde_json::from_str::<String>(&project.ok("output -json greeting")).unwrap(), text);
    assert_eq!(project.ok("output -raw greeting"), text, "a pipe gets the bytes");
}

#[test]
fn a_second_run_is_told_who_holds_the_lock() {
    let project = Project::new();
    let mut first = project.held_apply();
    assert_has(
        project.error("plan"),
        &["Error acquiring the state lock", "OperationTypeApply", "Who:"],
    );
    assert_eq!(project.ok("state list"), "folder_note.note[\"a\"]\n");
    project.let_go();
    assert_eq!(first.exit_code(), Some(0));
}

#[test]
fn an_unknown_flag_gets_only_a_tip_that_helps() {
    let project = Project::new();
    let error = project.error("show -wide");
    assert!(error.contains("'-wide'") && !error.contains("tip"), "{error}");
    assert_has(project.error("output -jsno"), &["a similar argument exists: '-json'"]);
}
