//! Injected faults, and the record of exchanges.

use std::time::Duration;

use iac_sim::pve::Config;
use iac_sim::{Fault, When};
use serde_json::{Value, json};

use crate::pve::client::{FORM, Pve, encode, eventually, task_path};

const CREATE: &str = "/nodes/pve1/qemu";

#[test]
fn a_fault_decides_both_whether_the_server_acts_and_what_it_answers() {
    let cases = [
        (Fault::status(503, "busy"), Some("503 busy"), false),
        (
            Fault::status_after_acting(596, "Connection timed out"),
            Some("596 Connection timed out"),
            true,
        ),
        (Fault::lose_request(), None, false),
        (Fault::lose_reply(), None, true),
    ];
    for (fault, line, acts) in cases {
        let pve = Pve::logged();
        pve.inject(When::request("POST", "/nodes/*/qemu"), fault);
        let reply = pve.try_call("POST", CREATE, "vmid=100");
        assert_eq!(pve.exchanges()[0].status, reply.as_ref().map(|reply| reply.status));
        assert_eq!(reply.map(|reply| reply.line()).as_deref(), line);
        assert_eq!(pve.vm(100).is_some(), acts);
        assert_eq!(pve.run("POST", CREATE, "vmid=101"), "OK");
    }
}

#[test]
fn requests_are_selected_by_pattern_text_count_or_number() {
    let pve = Pve::new();
    let statuses =
        |path, count| Vec::from_iter((0..count).map(|_| pve.call("GET", path, "").status));
    let twice = pve
        .inject(When::request("GET", "/nodes/pve2/**").skip(1).times(2), Fault::status(500, "x"));
    assert_eq!(statuses("/nodes/pve1/qemu", 2), [200, 200]);
    assert_eq!(statuses("/nodes/pve2/storage/local/status", 4), [200, 500, 500, 200]);
    assert_eq!(twice.hits(), 2);

    pve.inject(When::number(pve.request_count() + 2), Fault::status(502, "x"));
    assert_eq!(statuses("/version", 3), [200, 502, 200]);

    let always = pve.inject(When::any().containing("type=vm").always(), Fault::status(500, "x"));
    assert_eq!(statuses("/cluster/resources?type=node", 1), [200]);
    assert_eq!(statuses("/cluster/resources?type=vm", 2), [500, 500]);
    always.cancel();
    assert_eq!(statuses("/cluster/resources?type=vm", 1), [200]);
}

#[test]
fn a_delayed_request_is_overtaken() {
    let pve = Pve::new();
    let delay = pve.inject(When::any(), Fault::delay(Duration::from_secs(3600)));
    let client = reqwest::Client::builder()
        .no_proxy()
        .tls_certs_only([])
        .tls_danger_accept_invalid_certs(true);
    let request = client.build().unwrap().get(format!("{}api2/json/version", pve.endpoint()));
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
    let delayed = std::thread::spawn(move || runtime.block_on(async { request.send().await }));
    eventually(|| (delay.hits() == 1).then_some(()));

    pve.get("/version");
    assert_eq!(Vec::from_iter(pve.exchanges().iter().map(|exchange| exchange.number)), [2]);
    drop(pve);
    assert!(delayed.join().unwrap().is_err());
}

#[test]
fn a_failed_task_logs_its_lines_and_undoes_its_work() {
    let pve = Pve::logged();
    pve.inject(When::any(), Fault::fail_task("out of space", &["lvcreate failed"; 60]));
    let started = pve.call("POST", CREATE, "vmid=100&scsi0=local-lvm:8");
    assert_eq!(pve.finish(&started), "out of space");
    assert!(pve.vms().is_empty() && pve.all_volumes().is_empty() && pve.tasks()[0].failed());

    let log = task_path(&started) + "/log";
    let first_page = pve.call("GET", &log, "");
    assert_eq!(
        (first_page.data().as_array().unwrap().len(), &first_page.json()["total"]),
        (50, &json!(61))
    );
    assert_eq!(
        pve.get(&format!("{log}?limit=0"))[60],
        json!({"n": 61, "t": "TASK ERROR: out of space"})
    );

    pve.inject(When::any(), Fault::warn_task("thin pool is nearly full"));
    assert_eq!(pve.run("POST", CREATE, "vmid=100"), "WARNINGS: 1");
    pve.inject(When::any(), Fault::slow_task(Duration::from_secs(3600)));
    pve.on_vm("POST", "status/start", "").data();
    assert!(pve.tasks()[2].exit_status.is_none() && !pve.vm(100).unwrap().running);
}

#[test]
fn the_log_has_a_line_for_each_exchange_and_no_credentials() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let pve = Pve::with(Config::default().log_file(file.path())).and_vm();
    let form = encode(&format!("username={}&password={}", pve.username(), pve.password()));
    let login = pve.send("POST", "/access/ticket", FORM, &form).unwrap().data();
    pve.configure("cipassword=hunter2&cores=2");
    let json = pve.token_header() + "Content-Type: application/json\r\n";
    pve.send("PUT", "/nodes/pve1/qemu/100/config", &json, r#"{"cipassword": "hunter2"}"#)
        .unwrap()
        .data();

    let log = std::fs::read_to_string(file.path()).unwrap();
    let issued = ["ticket", "CSRFPreventionToken"].map(|name| login[name].as_str().unwrap());
    for secret in [pve.password(), pve.api_token(), "hunter2", issued[0], issued[1]] {
        assert!(
            !log.contains(secret)
                && !format!("{pve:?}{:?}", pve.exchanges(), pve = *pve).contains(secret)
        );
    }
    let lines: Vec<Value> = log.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert_eq!(lines.len(), 3);
    assert_eq!(
        [&lines[1]["platform"], &lines[1]["url"]],
        ["pve", "/api2/json/nodes/pve1/qemu/100/config"]
    );
    assert_eq!(lines[1]["request"]["body"], "cipassword=**********&cores=2");
    assert_eq!(lines[1]["response"]["body"], r#"{"data":null}"#);
    assert_eq!(pve.exchanges()[1].param("cores").unwrap(), "2");
}
