//! The `iac-sim` command.

#![cfg(all(unix, feature = "cli"))]

use std::collections::BTreeSet;
use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};

use serde_json::Value;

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
    let real =
        [("PROXMOX_VE_PASSWORD", "real"), ("VCD_API_TOKEN", "real"), ("VRA_ACCESS_TOKEN", "real")];
    let output = iac_sim(&["--", "env"]).envs(real).output().unwrap();
    let output = String::from_utf8_lossy(&output.stdout);
    let names = |prefix| {
        let names = output.lines().filter_map(|line| line.strip_prefix(prefix)?.split('=').next());
        Vec::from_iter(BTreeSet::from_iter(names))
    };
    assert_eq!(names("PROXMOX_VE_"), ["API_TOKEN", "ENDPOINT", "INSECURE"]);
    assert_eq!(names("VCD_"), ["ALLOW_UNVERIFIED_SSL", "ORG", "PASSWORD", "URL", "USER", "VDC"]);
    assert_eq!(names("VRA_"), ["INSECURE", "REFRESH_TOKEN", "URL"]);
}

#[test]
fn it_outlives_an_interrupt_and_passes_on_a_termination() {
    let script = "trap 'exit 9' TERM; kill -INT $PPID; kill -TERM $PPID; for n in $(seq 600); do sleep 0.1; done";
    assert_eq!(iac_sim(&["--", "sh", "-c", script]).status().unwrap().code(), Some(9));
}

#[test]
fn without_a_command_it_prints_exports_and_serves_its_layouts_into_one_log() {
    let folder = tempfile::tempdir().unwrap();
    let layouts = "\u{feff}{\"pve\": {\"nodes\": [\"solo\"]}, \"vcd\": {\"org\": \"lab\"}}";
    std::fs::write(folder.path().join("lab.json"), layouts).unwrap();
    std::fs::write(folder.path().join("log"), "an earlier run\n").unwrap();
    let arguments = ["--config", "lab.json", "--log", "log", "--latency", "1", "--task-time", "1"];
    let mut child =
        iac_sim(&arguments).current_dir(&folder).stdout(Stdio::piped()).spawn().unwrap();
    let exports = first_lines(&mut child, 9);
    let value = |name: &str| {
        let prefix = format!("export {name}='");
        exports.iter().find_map(|line| line.strip_prefix(&prefix)?.strip_suffix('\'')).unwrap()
    };

    let client = reqwest::Client::builder()
        .no_proxy()
        .tls_certs_only([])
        .tls_danger_accept_invalid_certs(true);
    let client = client.build().unwrap();
    let nodes = client
        .get(format!("{}api2/json/nodes", value("PROXMOX_VE_ENDPOINT")))
        .header("Authorization", format!("PVEAPIToken={}", value("PROXMOX_VE_API_TOKEN")));
    let login = client
        .post(value("VCD_URL").replace("/api", "/cloudapi/1.0.0/sessions"))
        .header("Accept", "application/json;version=37.0")
        .basic_auth(format!("{}@lab", value("VCD_USER")), Some(value("VCD_PASSWORD")));
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
    let [nodes, login] = [nodes, login]
        .map(|request| runtime.block_on(async { request.send().await?.text().await }));
    child.kill().unwrap();
    child.wait().unwrap();

    assert!(nodes.unwrap().contains(r#""node":"solo""#));
    assert!(login.unwrap().contains(r#""name":"lab""#));
    let log = std::fs::read_to_string(folder.path().join("log")).unwrap();
    let platform = |line| serde_json::from_str::<Value>(line).unwrap()["platform"].take();
    assert_eq!(Vec::from_iter(log.lines().map(platform)), ["pve", "vcd"]);
}

#[test]
fn its_own_failures_are_explained() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("typo.json"), r#"{"pve": {"node": []}}"#).unwrap();
    std::fs::write(folder.path().join("flat.json"), r#"{"nodes": []}"#).unwrap();
    let cases = [
        (["--latency", "soon"], "invalid value 'soon' for '--latency <MS>'"),
        (["--config", "typo.json"], "typo.json: pve: invalid configuration: unknown field `node`"),
        (["--config", "flat.json"], "flat.json: unknown section `nodes`, expected one of pve, vcd"),
        (["--log", "missing/log"], "cannot create the log missing/log: No such file"),
    ];
    for (arguments, message) in cases {
        let output =
            iac_sim(&arguments).args(["--", "true"]).current_dir(&folder).output().unwrap();
        let errors = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.code() == Some(125) && errors.contains(message), "{errors}");
    }
}
