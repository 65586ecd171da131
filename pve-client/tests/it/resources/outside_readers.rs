//! Other people's programs read our ISOs. `.ci/outside/cloud-init` fetches them and runs this.

use std::fs;
use std::path::Path;
use std::process::Command;

use iac_core::prelude::*;
use pve_client::{CloudConfig, CloudInit, CloudUser, Nic};

use super::custom_data::image_of;
use super::lab::*;

const AWKWARD: &str = "a: b\n# \"c\" 'd' \\ \t\u{85}\u{2028}\u{7f} žluťoučký 🦀\n";

fn run(folder: &Path, line: &str) -> Result<String, String> {
    let words: Vec<&str> = line.split(' ').collect();
    let ran = Command::new(words[0]).args(&words[1..]).current_dir(folder).output().unwrap();
    let [out, errors] = [ran.stdout, ran.stderr].map(|text| String::from_utf8(text).unwrap());
    if ran.status.success() { Ok(out) } else { Err(format!("{line}: {out}{errors}")) }
}

fn declare(s: &Scope) {
    let admin = CloudUser::new("admin").groups(["adm"]).shell("/bin/bash").sudo();
    let config = CloudConfig::new()
        .default_user()
        .user(admin.ssh_keys([SSH_KEY]).password_hash("$6$salt$hash"))
        .packages(["nginx"])
        .timezone("Europe/Prague")
        .file("/etc/motd", 0o644, AWKWARD)
        .file("/etc/long", 0o600, "x".repeat(5000))
        .run(["systemctl", "start", "nginx"])
        .set("ntp", serde_json::json!({ "enabled": true }));
    let login = CloudInit::builder().user("ops").password("no").ssh_keys([SSH_KEY]);
    let login = login.dns_servers(["192.0.2.53"]).dns_domain("lab.example");
    let fixed = Nic::bridge("vmbr0").mac("BC:24:11:00:00:01").ipv4("192.0.2.10/24");
    let fixed = fixed.gateway("192.0.2.1").ipv6("2001:db8::10/64").gateway6("2001:db8::1");
    let vm = bare().name("typed").nic(fixed).nic(Nic::bridge("vmbr0").ipv4("dhcp").ipv6("auto"));
    s.resource("typed", vm.cloud_init(login.clone().user_data(config)));
    s.resource("vendor", web().name("vendor").cloud_init(login.vendor_data(VENDOR)));
    let wrong = CloudConfig::new().set("packages", 5);
    s.resource("wrong", web().name("wrong").cloud_init(CloudInit::builder().user_data(wrong)));
}

const VENDOR: &str = "#cloud-config\npackages: [qemu-guest-agent]\n";

/// Checks the label and the names, and writes the files out.
fn unpack(lab: &Lab, name: &str) -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    let run = |line: &str| run(folder.path(), line).unwrap();
    fs::write(folder.path().join("seed.iso"), image_of(lab, name)).unwrap();
    assert_says(run("blkid -p -o export seed.iso"), &["\nLABEL=cidata\n", "\nTYPE=iso9660\n"]);
    assert_says(run("isoinfo -d -i seed.iso"), &["Volume id: cidata", "Joliet with UCS level 3"]);
    let files = run("isoinfo -J -f -i seed.iso");
    assert_eq!(files, "/meta-data\n/network-config\n/user-data\n/vendor-data\n");
    for file in files.lines() {
        let text = run(&format!("isoinfo -J -x {file} -i seed.iso"));
        fs::write(folder.path().join(&file[1..]), text).unwrap();
    }
    folder
}

#[test]
#[ignore = "needs blkid, isoinfo and cloud-init: run .ci/outside/cloud-init"]
fn by_hand_they_accept_every_iso() {
    let lab = Lab::new();
    lab.apply(&stack(declare));
    let [typed, vendor, wrong] = ["typed", "vendor", "wrong"].map(|name| unpack(&lab, name));
    let [typed, vendor, wrong] = [typed.path(), vendor.path(), wrong.path()];
    let schema = |folder, file| run(folder, &format!("cloud-init schema --config-file {file}"));
    for folder in [typed, vendor] {
        for file in ["user-data", "vendor-data"] {
            let verdict = schema(folder, file).unwrap();
            assert!(verdict.contains("Valid") && !verdict.contains("deprecat"), "{verdict}");
        }
    }
    assert_says(schema(wrong, "user-data").unwrap_err(), &["packages"]);

    let read = |folder: &Path, file| fs::read_to_string(folder.join(file)).unwrap();
    assert_eq!(read(vendor, "vendor-data"), VENDOR);
    assert_says(read(typed, "meta-data"), &["instance-id", "typed.lab.example"]);
    let convert = "cloud-init devel net-convert -p network-config -k yaml -D debian -O eni -d out";
    run(typed, convert).unwrap();
    assert_says(
        read(typed, "out/etc/network/interfaces.d/50-cloud-init"),
        &[
            "address 192.0.2.10/24",
            "gateway 192.0.2.1",
            "address 2001:db8::10/64",
            "iface eth1 inet dhcp",
            "iface eth1 inet6 auto",
            "dns-nameservers 192.0.2.53",
        ],
    );
}
