//! Recomposing a vApp.

use std::time::Duration;

use iac_sim::vcd::{Config, Quirk, Step};
use iac_sim::{Fault, When};

use super::client::{OFF, Vcd, memory, nics, section};

#[test]
fn one_task_adds_changes_or_deletes_many_and_takes_longer_for_it() {
    let vcd = Vcd::with(Config::default().task_time(Duration::from_millis(8)).log_to_env_dir());
    let names = ["a", "b", "c", "d", "e"];
    let items: String = names.iter().map(|name| vcd.item(name, &nics(&["POOL"]))).collect();
    vcd.succeeds(vcd.recompose(&items));
    let addresses = vcd.vms().into_iter().map(|vm| vm.nics[0].ip.unwrap().octets()[3]);
    assert_eq!(Vec::from_iter(addresses), [1, 2, 3, 4, 5]);

    let resize = |name| {
        format!(
            r#"<ReconfigureItem href="{}" name="{name}">{}</ReconfigureItem>"#,
            vcd.href(name),
            memory(512)
        )
    };
    vcd.succeeds(vcd.recompose(&(vcd.deletion("c") + &resize("a") + &resize("b"))));
    assert_eq!(Vec::from_iter(vcd.vms().iter().map(|vm| vm.memory_mb)), [512, 512, 2048, 2048]);

    vcd.succeeds(vcd.recompose(&vcd.item("f", &nics(&["POOL"]))));
    assert_eq!(vcd.vm("f").unwrap().nics[0].ip, Some([172, 30, 128, 3].into()));
    assert_eq!(Vec::from_iter(vcd.tasks().iter().map(|task| task.time.as_millis())), [16, 12, 8]);
    assert_eq!(vcd.tasks_holding("demo"), 3);
}

#[test]
fn new_vms_start_unless_both_flags_are_false() {
    let vcd = Vcd::logged();
    for (name, flags) in [("a", ""), ("b", r#"powerOn="false""#), ("c", OFF)] {
        vcd.succeeds(vcd.recompose_with(flags, &vcd.items(&[name])));
    }
    let states = vcd.vms().into_iter().map(|vm| (vm.powered_on, vm.deployed));
    assert_eq!(Vec::from_iter(states), [(true, true), (false, true), (false, false)]);
    assert_eq!(vcd.get(&vcd.href("demo")).one("VApp@status"), "10");
}

#[test]
fn one_bad_item_refuses_the_whole_request() {
    let vcd = Vcd::with(Config::default().largest_batch(2)).and_vms(&["old"]);
    let good = vcd.item("good", &nics(&["172.30.0.9"]));
    let template = vcd.href_in("vAppTemplate/vappTemplate-", "alma-9");
    let cases = [
        (vcd.items(&["old"]), "DUPLICATE_NAME"),
        (vcd.items(&["good"]), "DUPLICATE_NAME"),
        (vcd.item("b", &nics(&["172.30.0.9"])), "172.30.0.9 is already in use"),
        (vcd.item("b", &nics(&["172.30.0.1"])), "172.30.0.1 is already in use"),
        (vcd.item("b", &nics(&["172.30.0.8", "172.30.0.8"])), "172.30.0.8 is already in use"),
        (vcd.item("b", &nics(&["172.31.0.9"])), "does not belong"),
        (vcd.item("b", &nics(&["MANUAL"])), "needs an IP address"),
        (vcd.item("b", &nics(&["NONE"])), "Addressing Mode NONE"),
        (vcd.item("b", &nics(&["POOL"]).replace("app-net", "lan")), "network lan does not exist"),
        (format!(r#"<SourcedItem><Source href="{template}"/></SourcedItem>"#), "must be a VM"),
        (vcd.items(&["b", "c"]), "at most 2 items"),
    ];
    for (item, message) in cases {
        vcd.recompose(&format!("{good}{item}")).refused(400, message);
        assert_eq!(vcd.vm_names(), ["old"]);
    }
    vcd.succeeds(vcd.recompose(&good));
}

#[test]
fn a_pool_runs_out() {
    let vcd = Vcd::with(Config::default().network("app-net", "10.0.0.1/28"));
    vcd.recompose(&vcd.item("a", &nics(&["POOL"; 3]))).refused(400, "insufficient IP addresses");
    vcd.succeeds(vcd.recompose(&vcd.item("a", &nics(&["POOL"; 2]))));
}

#[test]
fn what_a_failed_batch_leaves_is_a_quirk() {
    let cases: [(Config, &[&str]); 3] = [
        (Config::default(), &[]),
        (Config::default().quirk(Quirk::FailedBatchKeepsOthers), &["8", "8"]),
        (Config::default().quirk(Quirk::FailedVmRemains), &["-1"]),
    ];
    for (config, statuses) in cases {
        let vcd = Vcd::with(config.log_to_env_dir());
        let failure = vcd.fail_vm("b", Step::Create, "No space left.");
        let task = vcd.ended(&vcd.recompose(&vcd.items(&["a", "b", "c"])));
        assert!(task.one("Error@message").ends_with("] No space left."));
        let vapp = vcd.get(&vcd.href("demo"));
        assert_eq!(vapp.all("Vm@status"), statuses);
        assert_eq!((vapp.one("Task@status"), failure.hits()), ("error".into(), 1));

        failure.cancel();
        let wrecks = vcd.vms().into_iter().filter(|vm| !vm.is_ready());
        vcd.succeeds(vcd.recompose(&wrecks.map(|vm| vcd.deletion(&vm.id)).collect::<String>()));
        vcd.succeeds(vcd.recompose(&vcd.items(&["b"])));
    }
}

#[test]
fn deletions_before_a_failure_stay_done() {
    let vcd = Vcd::logged().and_vms(&["a", "b", "c"]);
    vcd.fail_vm("b", Step::Delete, "Locked file.");
    let task = vcd.ended(&vcd.recompose(&["a", "b", "c"].map(|name| vcd.deletion(name)).concat()));
    assert_eq!(task.one("Task@status"), "error");
    assert_eq!(vcd.vm_names(), ["b", "c"]);
}

#[test]
fn new_vms_are_unresolved_until_the_task_ends_and_go_if_it_is_aborted() {
    let vcd = Vcd::logged();
    let hold = vcd.inject(When::request("POST", "**"), Fault::hold_task());
    let reply = vcd.recompose(&vcd.items(&["a"]));
    assert_eq!(reply.one("Task@status"), "queued");
    let vapp = vcd.get(&vcd.href("demo"));
    assert_eq!([vapp.one("Vm@status"), vapp.one("Task@status")], ["0", "running"]);

    vcd.abort_tasks();
    hold.cancel();
    assert_eq!(vcd.ended(&reply).one("Task@status"), "aborted");
    assert_eq!(vcd.get(&vcd.href("demo")).all("Children"), [""; 0]);
}

#[test]
fn hardware_in_a_sourced_item_is_a_quirk_and_a_mac_is_ignored() {
    let mac = "</IsConnected><MACAddress>00:50:56:aa:bb:cc</MACAddress>";
    let nic = nics(&["POOL"]).replace("</IsConnected>", mac);
    let add = |vcd: &Vcd| vcd.recompose(&vcd.item("a", &(memory(512) + &nic)));
    for (vcd, memory_mb) in [(Vcd::logged(), 2048), (Vcd::quirky(Quirk::ExtraSectionsApplied), 512)]
    {
        vcd.succeeds(add(&vcd));
        let vm = vcd.vm("a").unwrap();
        assert_eq!((vm.memory_mb, &*vm.nics[0].mac), (memory_mb, "00:50:56:01:00:00"));
        vcd.succeeds(vcd.reconfigure("a", &nic));
        assert_eq!(vcd.vm("a").unwrap().nics[0].mac, "00:50:56:aa:bb:cc");
    }
    add(&Vcd::quirky(Quirk::ExtraSectionsRefused)).refused(400, "VmSpecSection is not supported");
}

#[test]
fn the_other_quirks_of_a_vapp() {
    for (quirky, mixed, description, specs) in [(false, 202, "Ours", 2), (true, 400, "", 0)] {
        let quirks = [
            Quirk::MixedRecomposeRefused,
            Quirk::RecomposeClearsDescription,
            Quirk::ChildrenWithoutSpec,
        ];
        let config = quirks.into_iter().filter(|_| quirky).fold(Config::default(), Config::quirk);
        let vcd = Vcd::with(config).and_vms(&["old"]);
        vcd.edit_vapp("demo", |vapp| vapp.description = "Ours".into()).unwrap();
        assert_eq!(vcd.recompose(&(vcd.items(&["a"]) + &vcd.deletion("old"))).status, mixed);
        vcd.succeeds(vcd.recompose(&vcd.items(&["b"])));
        assert_eq!(vcd.vapp("demo").unwrap().description, description);
        assert_eq!(vcd.get(&vcd.href("demo")).all("VmSpecSection").len(), specs);
        assert_eq!(vcd.get(&vcd.href("b")).all("VmSpecSection").len(), 1);
    }
}

#[test]
fn a_composed_vapp_is_there_before_its_task_has_ended() {
    let vcd = Vcd::logged();
    let path = format!("{}/action/composeVApp", vcd.href_in("vdc/", vcd.vdc()));
    let compose = || vcd.xml("POST", &path, &format!(r#"<ComposeVAppParams name="shop" {OFF}/>"#));
    vcd.inject(When::request("POST", "**"), Fault::fail_task("No.", &[]));
    assert_eq!(vcd.ended(&compose()).one("Task@status"), "error");
    assert_eq!(vcd.vapp("shop"), None);

    let hold = vcd.inject(When::request("POST", "**"), Fault::hold_task());
    let reply = compose();
    assert_eq!((reply.status, reply.one("VApp@status")), (201, "0".into()));
    let networks = format!("{}/networkConfigSection", vcd.href("shop"));
    vcd.xml("PUT", &networks, &section("NetworkConfig", "")).refused(400, "BUSY_ENTITY");
    hold.cancel();
    vcd.succeeds(reply);
    assert_eq!(vcd.get(&vcd.href("shop")).one("VApp@status"), "1");
    compose().refused(400, "DUPLICATE_NAME");
}

#[test]
fn standalone_vms_share_names_and_take_their_hidden_vapp_with_them() {
    for (vcd, is_usual) in
        [(Vcd::logged(), true), (Vcd::quirky(Quirk::OtherStandalonePaths), false)]
    {
        let vdc = vcd.get(&vcd.href_in("vdc/", vcd.vdc()));
        let mut links = vdc.all("Link@type").into_iter().zip(vdc.all("Link@href"));
        let (_, href) =
            links.find(|(media, _)| media.contains("instantiateVmTemplateParams")).unwrap();
        assert_eq!(href.ends_with("/instantiateVmTemplate"), is_usual);
        let item = vcd.item("", &nics(&["POOL"])).replace("SourcedItem", "SourcedVmTemplateItem");
        let item = item.replace("InstantiationParams", "VmTemplateInstantiationParams");
        let body = format!(
            r#"<InstantiateVmTemplateParams name="twin">{item}</InstantiateVmTemplateParams>"#
        );
        let owners =
            [(); 2].map(|()| vcd.succeeds(vcd.xml("POST", &href, &body)).one("Owner@href"));

        assert_eq!((vcd.vm_names().len(), vcd.vapps().len()), (2, 1));
        let hidden = vcd.get(&owners[0]);
        assert_eq!(
            [hidden.one("autoNature"), hidden.one("ParentNetwork@name")],
            ["true", "app-net"]
        );
        vcd.succeeds(vcd.call("DELETE", &hidden.one("Vm@href")));
        assert_eq!(owners.map(|href| vcd.get(&href).status), [403, 200]);
    }
}
