//! The `iac-sim` command.

#![cfg(all(unix, feature = "cli"))]

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};

fn iac_sim(arguments: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_iac-sim"));
    command.args(arguments);
    command
}

fn first_lines(child: &mut Child, count: usize) -> Vec<String> {
    BufReader::new(child.stdout.take().unwrap()).lines().take(count).map(Result::unwrap).collect()
}

#[test]
fn it_exits_as_its_command_does() {
    let status = |command: &[&str]| iac_sim(&["--"]).args(command).output().unwrap().status.code();
    assert_eq!(status(&["sh", "-c", "exit 7"]), Some(7));
    assert_eq!(status(&["sh", "-c", "kill -KILL $$"]), Some(128 + 9));
    assert_eq!(status(&["/no/such/command"]), Some(127));
}

#[test]
fn the_command_gets_the_simulators_variables_and_no_others() {
    let output = iac_sim(&["--", "env"]).env("PROXMOX_VE_PASSWORD", "real").output().unwrap();
    let output = String::from_utf8_lossy(&output.stdout);
    let mut names: Vec<_> = output
        .lines()
        .filter_map(|line| line.strip_prefix("PROXMOX_VE_")?.split('=').next())
        .collect();
    names.sort();
    assert_eq!(names, ["API_TOKEN", "ENDPOINT", "INSECURE"]);
}

#[test]
fn it_outlives_an_interrupt_and_passes_on_a_termination() {
    let script = "trap 'exit 9' TERM; kill -INT $PPID; kill -TERM $PPID; for n in $(seq 600); do sleep 0.1; done";
    assert_eq!(iac_sim(&["--", "sh", "-c", script]).status().unwrap().code(), Some(9));
}

#[test]
fn without_a_command_it_prints_exports_and_serves_its_layout() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("lab.json"), r#"{"nodes": ["solo"]}"#).unwrap();
    let arguments = ["--config", "lab.json", "--log", "log", "--latency", "1", "--task-time", "1"];
    let mut child =
        iac_sim(&arguments).current_dir(&folder).stdout(Stdio::piped()).spawn().unwrap();
    let exports = first_lines(&mut child, 3);
    let value = |line: usize| exports[line].split('\'').nth(1).unwrap();

    let client = reqwest::Client::builder()
        .no_proxy()
        .tls_certs_only([])
        .tls_danger_accept_invalid_certs(true);
    let request = client.build().unwrap().get(format!("{}api2/json/nodes", value(0)));
    let request = request.header("Authorization", format!("PVEAPIToken={}", value(1)));
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
    let nodes = runtime.block_on(async { request.send().await?.text().await });
    child.kill().unwrap();
    child.wait().unwrap();

    assert!(exports[0].starts_with("export PROXMOX_VE_ENDPOINT='https://127.0.0.1:"));
    assert!(nodes.unwrap().contains(r#""node":"solo""#));
    assert_eq!(std::fs::read_to_string(folder.path().join("log")).unwrap().lines().count(), 1);
}

#[test]
fn its_own_failures_are_explained() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("typo.json"), r#"{"node": []}"#).unwrap();
    let cases = [
        (["--latency", "soon"], "invalid value 'soon' for '--latency <MS>'"),
        (["--config", "typo.json"], "typo.json: invalid configuration: unknown field `node`"),
        (["--log", "missing/log"], "cannot create the log missing/log: No such file"),
    ];
    for (arguments, message) in cases {
        let output =
            iac_sim(&arguments).args(["--", "true"]).current_dir(&folder).output().unwrap();
        let errors = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.code() == Some(125) && errors.contains(message), "{errors}");
    }
}
