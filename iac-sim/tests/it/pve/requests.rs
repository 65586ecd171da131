//! How requests are read and refused.

use serde_json::json;

use crate::pve::client::{FORM, Pve, VM};

#[test]
fn what_is_missing_is_never_a_404() {
    let pve = Pve::new().and_vm();
    let gone = pve.call("GET", "/nodes/pve2/qemu/100/config", "");
    let message = "Configuration file 'nodes/pve2/qemu-server/100.conf' does not exist";
    assert_eq!(gone.line(), format!("500 {message}"));
    assert_eq!(gone.json(), json!({"data": null, "message": format!("{message}\n")}));

    let line = |path| pve.call("GET", path, "").line();
    assert_eq!(line("/nodes/pve1/storage/x1/status"), "500 storage 'x1' does not exist");
    assert_eq!(line("/pools/x"), "500 pool 'x' does not exist");
    assert_eq!(line("/x"), "501 Method 'GET /x' not implemented");
    assert!(line("/nodes/pve9/qemu").starts_with("500 hostname lookup 'pve9' failed"));
    let task =
        "/nodes/pve1/tasks/UPID:pve1:00000001:00000001:00000001:qmstart:100:root@pam:/status";
    assert_eq!(pve.call("GET", task, "").complaint("upid"), "no such task");
}

#[test]
fn each_bad_value_gets_the_servers_own_complaint() {
    let pve = Pve::new().and_vm();
    let cases = [
        ("colour=red", "property is not defined in schema"),
        ("scsi31=local-lvm:1", "property is not defined in schema"),
        ("onboot=true", "type check ('boolean') failed - got 'true'"),
        ("cores=2.5", "type check ('integer') failed - got '2.5'"),
        ("cores=0", "value must have a minimum value of 1"),
        ("bios=efi", "does not have a value in the enumeration 'seabios, ovmf'"),
        ("name=web_1", "invalid format - value does not look like a valid DNS name"),
        ("tags=env:prod", "invalid characters in tag"),
        ("net0=virtio,tag=0", "net0.tag: value must have a minimum value of 1"),
        ("net0=virtio,bridge=", "missing key in comma-separated list property"),
        ("net0=virtio=01:00:00:00:00:00", "unicast MAC"),
        ("ipconfig0=ip=10.0.0.5", "valid ipv4 network configuration"),
        ("ipconfig0=gw=10.0.0.1", "ipconfig0.ip: missing property - 'gw' requires this property"),
        ("virtio0=local-lvm:1,ssd=1", "virtio0.ssd: property is not defined"),
        ("sshkeys=ssh-ed25519 AAAA", "invalid urlencoded string"),
        ("ide0=local:iso/a.iso", "explicit 'media=cdrom' is required"),
        ("scsi1=local-lvm:8,import-from=local:import/a.qcow2", "requires special syntax"),
        ("scsi1=local-lvm:0,import-from=local:iso/a.img", "has wrong type 'iso'"),
        ("delete=colour", "unknown option 'colour'"),
        ("delete=cores&cores=2", "at the same time"),
        ("skiplock=1&cores=2", "Only root may use this option."),
    ];
    let digest = pve.config()["digest"].take();
    for (params, expected) in cases {
        let complaint =
            pve.on_vm("PUT", "config", params).complaint(params.split('=').next().unwrap());
        assert!(complaint.contains(expected), "{params}: {complaint}");
    }
    let line = |params| pve.on_vm("PUT", "config", params).line();
    assert_eq!(line(""), "500 no options specified");
    assert_eq!(line("args=-S"), "500 only root can set 'args' config");
    assert_eq!(line("sshkeys=ssh-ed25519%20AAAA"), "500 SSH public key validation error");
    assert!(line("balloon=4096").starts_with("500 balloon value too large"));
    assert_eq!(pve.config()["digest"], digest);

    let unnumbered = pve.call("POST", "/nodes/pve1/qemu", "name=a");
    assert_eq!(unnumbered.complaint("vmid"), "property is missing and it is not optional");
}

#[test]
fn forms_split_on_semicolons_and_stop_at_a_second_equals_sign() {
    let pve = Pve::new().and_vm();
    let put = |query: &str, body| {
        pve.send("PUT", &format!("{VM}/config{query}"), &(pve.token_header() + FORM), body).unwrap()
    };
    put("?sockets=2", "description=a=b;cores=3&tags=x&tags=y&sockets=4").data();
    let config = pve.config();
    assert_eq!(
        ["description", "cores", "tags", "sockets"].map(|name| config[name].clone()),
        [json!("a"), json!(3), json!("x;y"), json!(2)]
    );
    assert_eq!(
        put("", "cores=1&cores=2").complaint("cores"),
        "type check ('integer') failed - got ARRAY"
    );
    assert!(put("", "tags=a;b").complaint("b").starts_with("property is not defined"));
}

#[test]
fn bodies_are_refused_where_the_real_server_refuses_them() {
    let pve = Pve::new().and_vm();
    let status = |method, headers: &str, body: &str| {
        pve.send(method, &format!("{VM}/config"), &(pve.token_header() + headers), body)
            .unwrap()
            .status
    };
    let json = "Content-Type: application/json\r\n";
    assert_eq!(status("GET", FORM, "current=1"), 501);
    assert_eq!(status("PUT", "Transfer-Encoding: chunked\r\n", "7\r\ncores=2\r\n0\r\n\r\n"), 501);
    assert_eq!(status("PUT", FORM, &"a".repeat(513 * 1024)), 501);
    assert_eq!(status("PUT", "Content-Type: text/plain\r\n", "cores=2"), 506);
    assert_eq!(status("PUT", json, ""), 500);
    assert_eq!(status("PUT", json, r#"{"onboot": true, "memory": 1024}"#), 200);
    assert_eq!((&pve.config()["onboot"], &pve.config()["memory"]), (&json!(1), &json!("1024")));
}

#[test]
fn extreme_values_get_an_answer() {
    let pve = Pve::new().and_vm();
    let huge = "9223372036854775807";
    let values =
        [huge, "-1", "", " ", "é", ",,=", ":", "local-lvm:", "fast-ssd:/", "1e999", "%ff", "\0"];
    let options = [
        "cores", "sockets", "memory", "scsi1", "unused0", "net1", "boot", "cdrom", "delete",
        "hotplug",
    ];
    for option in options {
        for value in values {
            assert!(
                pve.try_call("PUT", &format!("{VM}/config"), &format!("{option}={value}"))
                    .is_some()
            );
        }
    }
    pve.configure(&format!("scsi2=local-lvm:{huge}&scsi3=local-lvm:{huge}"));
    assert_eq!(pve.run_on_vm("PUT", "resize", &format!("disk=scsi0&size=+{huge}T")), "OK");
    assert_eq!(pve.column("/cluster/resources?type=vm", "vmid"), [100]);
    assert_eq!(pve.get("/nodes/pve1/storage/local-lvm/status")["avail"], 0);
}
