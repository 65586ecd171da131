//! Custom cloud-init data, which travels as an ISO. `outside_readers` checks the ISO's format.

use iac_core::Action;
use iac_core::prelude::*;
use iac_sim::pve::{self, Datastore};
use iac_sim::{Fault, When};
use pve_client::{CloudConfig, CloudInit, CloudInitBuilder, Nic, Vm, VmBuilder};

use super::clones::add_template;
use super::lab::*;
use super::mistakes::offline;

fn script(word: &str) -> CloudInitBuilder {
    CloudInit::builder().user_data(format!("#!/bin/sh\necho {word}\n"))
}

fn isos(lab: &Lab) -> Vec<pve::Volume> {
    lab.sim.all_volumes().into_iter().filter(|volume| volume.content == "iso").collect()
}

/// The ISO in the drive `ide2` of the VM called `name`.
#[track_caller]
pub fn image_of(lab: &Lab, name: &str) -> Vec<u8> {
    let vm = lab.sim.vm_named(name).unwrap();
    lab.sim.read_file(&vm.node, &vm.property("ide2", "file").unwrap()).unwrap()
}

#[track_caller]
fn text_of(lab: &Lab, name: &str) -> String {
    String::from_utf8_lossy(&image_of(lab, name)).replace(['\0', '\u{fffd}'], "")
}

fn instance_id(lab: &Lab) -> String {
    text_of(lab, "web").split_once("iid-").unwrap().1[..12].to_owned()
}

#[test]
fn a_token_is_enough_and_the_iso_goes_with_the_vm() {
    let lab = Lab::new();
    let nic = Nic::bridge("vmbr0").ipv4("192.0.2.10/24").gateway("192.0.2.1");
    let settings = script("one").user("ops").ssh_keys([SSH_KEY]).dns_servers(["192.0.2.53"]);
    let vm = bare().disk(disk(0, 8)).nic(nic).cloud_init(settings);
    let (_, requests) = lab.requests(|| lab.apply(&only(vm)));
    let mac = lab.web().property("net0", "macaddr").unwrap().to_lowercase();
    let parts = ["cidata", "echo one", "\"ops\"", SSH_KEY, "192.0.2.10/24", "192.0.2.53", &mac];
    assert_says(text_of(&lab, "web"), &parts);

    let last_write = requests.iter().rfind(|request| request.is_write()).unwrap();
    assert!(last_write.path.ends_with("/start"), "the guest booted without its data");
    assert!(!lab.web().config.values().any(|value| value.contains("-cloudinit")));
    assert!(isos(&lab)[0].volid.starts_with("fast-ssd:"), "a shared datastore is preferred");
    lab.destroy_all();
}

#[test]
fn editing_the_data_swaps_the_iso_and_neither_replaces_nor_restarts() {
    let lab = Lab::new();
    lab.apply(&only(web().cloud_init(script("one"))));
    let (before, first) = (lab.web(), instance_id(&lab));

    let edited = web().cloud_init(script("two"));
    assert_eq!(lab.plan(&only(edited.clone())).resource(WEB).unwrap().action(), Action::Update);
    assert_says(lab.apply(&only(edited.clone())), &["at its next start", "a new ISO"]);
    assert_says(text_of(&lab, "web"), &["echo two"]);
    assert_ne!(instance_id(&lab), first);
    let (after, kept) = (lab.web(), isos(&lab));
    assert_eq!((after.starts, after.option("scsi0"), kept.len()), (1, before.option("scsi0"), 1));

    lab.apply(&only(edited.description("unrelated").cores(2)));
    assert_eq!(isos(&lab), kept);
}

#[test]
fn the_iso_and_proxmoxs_drive_take_turns_in_one_slot_while_it_runs() {
    let lab = Lab::new();
    let own = || web().cloud_init(CloudInit::builder().user("ops"));
    let custom = || web().cloud_init(script("one").user("ops"));
    lab.apply(&only(own()));
    for (vm, medium, volumes) in [
        (custom(), "iac-cidata", 2),
        (own(), "-cloudinit", 2),
        (custom(), "iac-cidata", 2),
        (web(), "none", 1),
        (custom(), "iac-cidata", 2),
    ] {
        let text = lab.apply(&only(vm));
        let vm = lab.web();
        assert_says(vm.option("ide2").unwrap(), &[medium]);
        assert_eq!((vm.starts, vm.pending.len()), (1, 0), "{text}");
        assert_eq!(lab.sim.all_volumes().len(), volumes, "{text}");
    }
}

#[test]
fn a_running_vm_without_a_drive_is_restarted_for_its_first_iso() {
    let lab = Lab::new();
    lab.apply(&only(web()));
    let custom = only(web().cloud_init(script("one")));
    assert!(lab.plan(&custom).resource(WEB).unwrap().restarts());
    lab.apply(&custom);
    assert_says(text_of(&lab, "web"), &["echo one"]);
}

#[test]
fn an_iso_that_was_deleted_ejected_or_outdated_by_hand_is_made_again() {
    let lab = Lab::new();
    let vm = only(web().cloud_init(script("one")));
    lab.apply(&vm);
    let (vmid, first) = (lab.web().vmid, instance_id(&lab));
    lab.sim.delete_file("pve1", &isos(&lab)[0].volid).unwrap();
    lab.apply(&vm);
    lab.sim.set_option(vmid, "ide2", "none,media=cdrom").unwrap();
    lab.apply(&vm);
    assert_eq!((instance_id(&lab), isos(&lab).len()), (first, 1));

    lab.sim.set_option(vmid, "net0", "virtio=BC:24:11:00:00:99,bridge=vmbr0").unwrap();
    lab.apply(&vm);
    assert_says(text_of(&lab, "web"), &["bc:24:11:00:00:99"]);
}

#[test]
fn a_local_iso_moves_with_the_vm() {
    let lab = Lab::new();
    let vm = || web().cloud_init(script("one").iso_datastore("local"));
    lab.apply(&only(vm()));
    let first = instance_id(&lab);
    assert_says(lab.apply(&only(vm().node("pve2"))), &["moves from pve1 with the VM"]);
    let places: Vec<_> = isos(&lab).into_iter().map(|iso| iso.node).collect();
    assert_eq!((places, instance_id(&lab)), (vec![Some("pve2".to_owned())], first));

    lab.apply(&only(web().node("pve2").cloud_init(script("one").iso_datastore("fast-ssd"))));
    assert_eq!(isos(&lab).into_iter().map(|iso| iso.node).collect::<Vec<_>>(), [None]);
    assert_eq!(lab.web().starts, 1);
    lab.destroy_all();
}

#[test]
fn a_clone_gets_data_of_its_own_and_leaves_its_sources_alone() {
    let lab = Lab::new();
    add_template(&lab);
    let with = |clones: bool| {
        stack(move |s| {
            let base = bare().name("base").clone_of(9000).cloud_init(script("base"));
            let base = s.resource("base", base);
            let copy = |name| bare().name(name).clone_of(base.vm_id());
            if clones {
                s.resource("own", copy("own").node("pve2").cloud_init(script("own")));
                s.resource("none", copy("none"));
            }
        })
    };
    lab.apply(&with(true));
    assert_says(text_of(&lab, "own"), &["echo own", "\"own\"", "\"ops\""]);
    assert!(!lab.sim.vm_named("none").unwrap().option("ide2").unwrap().contains("cidata"));
    lab.apply(&with(false));
    assert_says(text_of(&lab, "base"), &["echo base"]);
    assert_eq!(isos(&lab).len(), 1);
}

#[test]
fn data_may_wait_for_other_resources_and_a_secret_in_it_is_kept_nowhere() {
    let lab = Lab::new();
    let with = |name: &'static str| {
        stack(move |s| {
            let db = s.resource("db", bare().name("db"));
            let config = CloudConfig::new()
                .file("/etc/db", 0o644, db.vm_id().map(|id| format!("db={id}")))
                .file("/etc/key", 0o600, Value::new("marker".to_owned()).secret());
            let settings = CloudInit::builder().user_data(config).password("marker-password");
            s.resource("web", web().name(name).cloud_init(settings));
        })
    };
    // Another name needs a new ISO, with the secrets that did not change.
    let seen = lab.apply(&with("old")) + &lab.apply(&with("web"));
    let db = format!("db={}", lab.sim.vm_named("db").unwrap().vmid);
    assert_says(text_of(&lab, "web"), &[&db, "\"marker\"", "marker-password"]);
    let stored = lab.state().attributes(WEB).unwrap().to_string();
    assert!(!(seen + &stored + &lab.progress()).contains("marker"));
}

#[test]
fn an_update_that_fails_at_any_write_leaves_no_iso_behind() {
    let upload = || When::request("POST", "/nodes/*/storage/*/upload");
    for (when, fault) in [
        (upload(), Fault::lose_reply()),
        (upload(), Fault::fail_task("no space left", &[])),
        (When::request("POST", "/nodes/*/qemu/*/config"), Fault::status(400, "no")),
        (When::request("DELETE", "/nodes/*/storage/*/content/**"), Fault::status(403, "no")),
    ] {
        let lab = Lab::with(pve::Config::default());
        lab.apply(&only(web().cloud_init(script("one"))));
        let fault = lab.sim.inject(when, fault);
        let edited = only(web().cloud_init(script("two")));
        assert!(lab.try_apply(&edited).is_err() && fault.hits() == 1);
        assert_says(text_of(&lab, "web"), &["echo"]);
        lab.apply(&edited);
        assert_says(text_of(&lab, "web"), &["echo two"]);
        assert_eq!(isos(&lab).len(), 1);
    }
}

#[test]
fn a_vm_whose_first_upload_failed_is_not_booted_without_its_data() {
    let lab = Lab::new();
    let full = Fault::fail_task("no space left", &[]);
    lab.sim.inject(When::request("POST", "/nodes/*/storage/*/upload"), full);
    let vm = only(web().cloud_init(script("one")));
    assert_says(lab.try_apply(&vm).unwrap_err(), &["no space left"]);
    assert_eq!(lab.web().starts, 0);
    assert_says(lab.apply(&vm), &["0 to add"]);
    assert_says(text_of(&lab, "web"), &["echo one"]);
    assert_eq!(lab.web().starts, 1);
}

#[test]
fn a_text_saved_on_windows_is_the_same_text() {
    let lab = Lab::new();
    lab.apply(&only(web().cloud_init(script("one"))));
    let resaved = CloudInit::builder().user_data("\u{feff}#!/bin/sh\r\necho one\r\n");
    assert!(lab.plan(&only(web().cloud_init(resaved))).is_empty());
}

#[test]
fn a_datastore_for_the_iso_is_checked_when_planning() {
    let lab = Lab::new();
    let misplaced = only(web().cloud_init(script("one").iso_datastore("local-lvm")));
    assert_says(lab.refusal(&misplaced), &["iso_datastore", "does not take `iso`", "\"local\""]);
    let lab =
        Lab::with(pve::Config::default().datastores([Datastore::new("local-lvm", "lvmthin")]));
    assert_says(lab.refusal(&only(web().cloud_init(script("one")))), &["travels as an ISO"]);
}

#[test]
fn an_existing_snippet_is_referenced_and_swapped_in_place() {
    let lab = Lab::new();
    let with = |file: &str| only(web().cloud_init(CloudInit::builder().vendor_snippet(file)));
    for file in ["fast-ssd:snippets/a.yaml", "fast-ssd:snippets/b.yaml"] {
        assert_says(lab.refusal(&with(file)), &["vendor_snippet", "has no file"]);
        lab.sim.put_file("pve1", file, "#cloud-config\n").unwrap();
        lab.apply(&with(file));
        assert_eq!(lab.web().option("cicustom"), Some(format!("vendor={file}").as_str()));
    }
    lab.apply(&only(web()));
    assert_eq!((lab.web().option("cicustom"), lab.web().starts), (None, 1));
}

#[test]
fn an_ignored_edit_leaves_the_iso() {
    let lab = Lab::new();
    let with = |word| {
        let vm = web().cloud_init(script(word));
        stack(move |s| drop(s.ignore_changes(Vm::CLOUD_INIT).resource("web", vm.clone())))
    };
    lab.apply(&with("one"));
    assert!(lab.plan(&with("two")).is_empty());
}

#[test]
fn mistakes_fail_offline_and_quote_no_data() {
    let with = |settings| web().cloud_init(settings);
    let data = |text: &str| with(CloudInit::builder().user_data(text));
    let mistakes: Vec<(VmBuilder, &[&str])> = vec![
        (data("packages: [marker]"), &["user_data", "`#cloud-config`"]),
        (data(" \n"), &["it is empty"]),
        (data(&"#!".repeat(2 << 20)), &["larger than 3 MiB"]),
        (with(script("a").user_snippet("local:snippets/a.yaml")), &["one or the other"]),
        (with(CloudInit::builder().user_snippet("local:iso/a.iso")), &["is no snippet"]),
        (with(CloudInit::builder().iso_datastore("local")), &["there is no ISO"]),
        (with(script("a")).cloud_init_datastore("local-lvm"), &["set `iso_datastore`"]),
        (with(script("a").vendor_data("#!/bin/sh").user("ops")), &["have no file"]),
        (with(script("a").vendor_data("#!/bin/sh").upgrade(true)), &["have no file"]),
    ];
    for (vm, parts) in mistakes {
        let error = offline(&only(vm));
        assert_says(&error, parts);
        assert!(!error.contains("marker"));
    }
}

#[test]
fn the_iso_stays_out_of_the_boot_order() {
    let lab = Lab::new();
    for word in ["one", "two"] {
        lab.apply(&only(web().boot_order(["scsi0"]).cloud_init(script(word))));
        let vm = lab.web();
        assert_eq!((vm.option("boot"), vm.pending.len(), vm.starts), (Some("order=scsi0"), 0, 1));
    }
}

#[test]
fn an_old_iso_that_cannot_be_deleted_does_not_leave_the_guest_off() {
    let lab = Lab::with(pve::Config::default());
    lab.apply(&only(web().cloud_init(script("one"))));
    lab.sim
        .inject(When::request("DELETE", "/nodes/*/storage/*/content/**"), Fault::status(403, "no"));
    let edited = only(web().cores(2).cloud_init(script("two")));
    lab.try_apply(&edited).unwrap_err();
    assert_eq!((lab.web().running, lab.web().starts), (true, 2));
    lab.apply(&edited);
    assert_eq!((isos(&lab).len(), lab.web().starts), (1, 2));
}

#[test]
fn a_copy_restored_under_another_id_does_not_own_the_originals_iso() {
    let lab = Lab::new();
    let original = || web().cloud_init(script("one"));
    lab.apply(&only(original()));
    let vm = lab.web();
    let shared = ["smbios1", "ide2"].map(|key| (key, vm.option(key).unwrap()));
    lab.sim.create_vm("pve1", 200, &[("name", "copy"), shared[0], shared[1]]).unwrap();
    lab.apply(&stack(move |s| {
        s.resource("web", original());
        s.import(&s.resource("copy", bare().name("copy").started(false)), "200");
    }));
    lab.apply(&only(original()));
    assert!(lab.sim.vm(200).is_none());
    assert_says(text_of(&lab, "web"), &["echo one"]);
}

#[test]
fn the_iso_goes_where_the_caller_may_both_upload_and_delete_it() {
    for privilege in ["Datastore.AllocateTemplate", "Datastore.Allocate"] {
        let lab = Lab::new();
        lab.sim.deny("/storage/fast-ssd", privilege).unwrap();
        let named = only(web().cloud_init(script("one").iso_datastore("fast-ssd")));
        assert_says(lab.refusal(&named), &[&format!("{privilege} on /storage/fast-ssd")]);
        lab.apply(&only(web().cloud_init(script("one"))));
        assert!(isos(&lab)[0].volid.starts_with("local:"));

        lab.sim.deny("/storage/local", "Datastore.Allocate").unwrap();
        assert_says(lab.refusal(&stack(|_| {})), &["deleting its cloud-init ISO"]);
    }
}

#[test]
fn a_vm_whose_isos_datastore_is_gone_can_still_be_destroyed() {
    let lab = Lab::with(pve::Config::default());
    lab.apply(&only(web().cloud_init(script("one"))));
    let gone = || Fault::status(500, "storage 'fast-ssd' does not exist");
    lab.sim.inject(When::request("GET", "/nodes/*/storage/fast-ssd/content"), gone());
    lab.sim.inject(When::request("DELETE", "/nodes/*/storage/fast-ssd/content/**"), gone());
    lab.try_destroy().unwrap();
    assert_eq!(lab.sim.vms(), []);
}

#[test]
fn the_datastores_for_cloud_init_decide_the_node() {
    let config =
        || pve::Config::default().datastore(Datastore::new("own", "dir").only_on(["pve3"]));
    let anywhere = || Vm::builder().name("web");
    for vm in [
        anywhere().cloud_init(script("one").iso_datastore("own")),
        anywhere().cloud_init_datastore("own"),
    ] {
        let lab = Lab::with(config());
        lab.apply(&only(vm));
        assert_eq!(lab.web().node, "pve3");
    }
}

#[test]
fn a_new_iso_warns_of_snapshots_and_of_a_password_in_clear() {
    let lab = Lab::new();
    let warnings =
        |settings| format!("{:?}", lab.plan(&only(web().cloud_init(settings))).warnings());
    assert_says(warnings(script("one").password("clear")), &["give a crypt hash"]);
    assert_eq!(warnings(script("one").password("$6$salt$hash")), "[]");
    lab.apply(&only(web().cloud_init(script("one"))));
    lab.sim.add_snapshot(lab.web().vmid, "before").unwrap();
    assert_says(warnings(script("two")), &["before", "after a rollback"]);
    assert_eq!(warnings(script("one")), "[]");
}

#[test]
fn a_snippet_that_the_caller_may_not_list_is_taken_on_trust() {
    let (lab, file) = (Lab::new(), "fast-ssd:snippets/a.yaml");
    lab.sim.put_file("pve1", file, "#cloud-config\n").unwrap();
    lab.sim.deny("/storage", "Datastore.Allocate").unwrap();
    let vm = only(web().cloud_init(CloudInit::builder().vendor_snippet(file)));
    let (_, requests) = lab.requests(|| lab.apply(&vm));
    assert!(requests.iter().any(|request| request.path.ends_with("/permissions")));
    assert!(lab.web().running);
}
