//! States that OpenTofu and bpg/proxmox 0.111.1 wrote against the simulator.
//!
//! Each folder has a configuration, the state (`written.json`) and the provider's requests that
//! changed the cluster (`requests.json`). `with_plugins` records both if `IAC_RECORD` is set.

mod with_plugins;

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use iac_core::Engine;
use iac_core::prelude::*;
use iac_core::store::LocalStore;
use pve_client::api::{Client, Params};
use pve_client::{
    Cdrom, CloudInit, Disk, DisplayType, Nic, SerialPort, Tpm, UploadFile, Vm, cloud_images,
};

use super::lab::*;

/// A method, a path below the API's root, and a form.
type Request = (String, String, String);

struct Case {
    folder: &'static str,
    objects: usize,
    declare: fn(&Scope),
}

const IMAGES: Case = Case { folder: "images", objects: 2, declare: images };
const LAB: Case = Case { folder: "lab", objects: 7, declare: servers };

fn images(s: &Scope) {
    let config = serde_json::from_str(include_str!("images/images.json")).unwrap();
    let files = cloud_images::declare(&s.module("cloud_images"), &config);
    s.output("downloaded_image_files", files.list(|file| file.file_name()));
}

fn servers(s: &Scope) {
    let nic = |address: &str| Nic::bridge("vmbr0").ipv4(format!("{address}/24"));
    let server = |name: &str, address: &str, size| {
        bare().name(name).disk(disk(0, size)).nic(nic(address).gateway("192.168.50.1"))
    };
    let small = server("web-a", "192.168.50.11", 32).cores(2).memory(GiB(4));
    let large = server("web-b", "192.168.50.12", 64).node("pve2").cores(4).memory(GiB(8));
    let large = large.tags(["web", "canary"]).description("Gets each release first");
    let web = s.for_each("web", [("web-a", small), ("web-b", large)], |_, vm| vm);
    s.output("web_server_ips", web.collect(|vm| vm.ipv4()));

    let addresses = [("srv-web01", "192.168.10.21"), ("srv-web02", "192.168.10.23")];
    s.modules("web_servers", addresses, |s, name, address| {
        Ok(s.resource("this", bare().name(name).nic(nic(address))))
    })
    .unwrap();

    s.resource("copy", bare().name("copy").clone_of(9000));

    let tools = UploadFile::builder().node("pve1").datastore("local").file_name("tools.iso");
    let tools = s.resource("tools", tools.source(LAB.file("tools.txt").to_str().unwrap()));
    let db = bare().name("db").disk(Disk::virtio(0).datastore("local-lvm").size(GiB(100)));
    let db = db.protection(true).tpm(Tpm::builder().datastore("local-lvm")).start_order(1);
    let db = db.serial_port(SerialPort::socket()).display(DisplayType::Serial0);
    let login = CloudInit::builder().user("ops").password("made-up-for-a-fixture");
    s.prevent_destroy().resource("db", db.cdrom(Cdrom::iso(tools.volume_id())).cloud_init(login));
}

fn add_template(lab: &Lab) {
    lab.sim.create_template("pve1", 9000, &[("name", "golden"), ("scsi0", "local-lvm:4")]).unwrap();
}

impl Case {
    fn file(&self, name: &str) -> PathBuf {
        let tests = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/it/resources/adoption");
        tests.join(self.folder).join(name)
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.file(name)).unwrap()
    }

    /// A cluster as the provider left it, and a folder with the provider's state.
    fn replay(&self) -> (Lab, tempfile::TempDir) {
        let (lab, folder) = (Lab::new(), tempfile::tempdir().unwrap());
        fs::write(folder.path().join("state"), self.read("written.json")).unwrap();
        add_template(&lab);
        lab.sim.put_file("pve1", "local:iso/tools.iso", LAB.read("tools.txt")).unwrap();
        let requests: Vec<Request> = serde_json::from_str(&self.read("requests.json")).unwrap();
        block_on(async {
            let client = Client::connect(&lab.config().api_token(lab.sim.api_token())).await?;
            for (method, path, form) in requests {
                let (path, mut params): (Vec<_>, _) = (path.split('/').collect(), Params::new());
                params.extend(url::form_urlencoded::parse(form.as_bytes()).into_owned());
                let reply = match method.as_str() {
                    "PUT" => client.put(&path, &params).await?,
                    _ => client.post(&path, &params).await?,
                };
                if let Some(task) = reply.as_str() {
                    client.wait(&task.parse()?, Duration::from_secs(60)).await?;
                }
            }
            Ok::<_, Error>(())
        })
        .unwrap();
        (lab, folder)
    }

    fn engine(&self, lab: &Lab, state: &Path) -> Engine {
        lab.engine(&stack(self.declare)).store(LocalStore::new(state))
    }

    /// Adopts everything with no request that changes anything, and gives the way back.
    fn adopt(&self, lab: &Lab, state: &Path) -> String {
        let (engine, theirs) = (self.engine(lab, state), fs::read_to_string(state).unwrap());
        let (blocks, requests) = lab.requests(|| {
            block_on(async {
                let plan = engine.plan().await.unwrap();
                let summary = format!("{} to adopt, 0 to add, 0 to change, 0 to", self.objects);
                assert_says(&plan, &[&summary]);
                assert!(plan.outputs().is_empty() && plan.warnings().is_empty(), "{plan}");
                let applied = engine.apply(plan).await.unwrap();
                assert_eq!(fs::read_to_string(applied.backup().unwrap()).unwrap(), theirs);
                let next = engine.plan().await.unwrap();
                assert!(next.is_empty() && next.drift().is_empty(), "{next}");
                engine.import_blocks().await.unwrap()
            })
        });
        assert!(!requests.iter().any(|request| request.is_write()));
        assert!(!fs::read_to_string(state).unwrap().contains("made-up-for-a-fixture"));
        assert_eq!(blocks.matches("import {").count(), self.objects, "{blocks}");
        blocks
    }
}

#[test]
fn the_images_are_adopted_as_they_are() {
    let (lab, folder) = IMAGES.replay();
    let blocks = IMAGES.adopt(&lab, &folder.path().join("state"));
    assert_says(blocks, &["id = \"pve1/fast-ssd:import/ubuntu-24.04.qcow2\""]);
}

#[test]
fn the_lab_is_adopted_as_it_is_and_can_then_be_changed() {
    let (lab, folder) = LAB.replay();
    let state = folder.path().join("state");
    let vmid = lab.sim.vm_named("srv-web01").unwrap().vmid;
    let id = format!("id = \"pve1/{vmid}\"");
    assert_says(
        LAB.adopt(&lab, &state),
        &[&id, "= [clone, efi_disk, tpm_state]", "= [source_file]"],
    );

    lab.sim.set_option(vmid, "name", "renamed").unwrap();
    let engine = LAB.engine(&lab, &state);
    let applied = block_on(async { engine.apply(engine.plan().await?).await }).unwrap();
    assert_eq!(lab.sim.vm(vmid).unwrap().name(), Some("srv-web01"));
    assert!(lab.sim.vms().iter().all(|vm| vm.template || vm.starts == 1));
    let db = applied.state().get::<Vm>("proxmox_virtual_environment_vm.db").unwrap();
    assert_eq!(db.on_boot, Some(true), "the provider's default was not kept");
}

#[test]
fn another_vm_under_an_id_in_terraforms_state_is_not_adopted() {
    let (lab, folder) = LAB.replay();
    let vmid = lab.sim.vm_named("web-a").unwrap().vmid;
    lab.sim.delete_vm(vmid).unwrap();
    lab.sim.create_vm("pve1", vmid, &[("name", "stranger")]).unwrap();
    let error = block_on(LAB.engine(&lab, &folder.path().join("state")).plan()).unwrap_err();
    assert_says(error, &["web[\"web-a\"]", "\"stranger\"", "may have been reused"]);
}
