//! What a reconfiguration replaces, and what it keeps.

use iac_sim::vcd::{Config, Quirk};

use super::client::{Vcd, memory, nics, spec};

fn policy(vcd: &Vcd, name: &str) -> String {
    let (base, id) = (vcd.endpoint().trim_end_matches("/api"), vcd.urn_of(name).unwrap());
    let href = format!("{base}/cloudapi/2.0.0/vdcComputePolicies/{id}");
    format!(r#"<ComputePolicy><VmSizingPolicy href="{href}"/></ComputePolicy>"#)
}

/// Paravirtual disks as id (none for a new one), unit and size.
fn disks(disks: &[(Option<u32>, u32, u64)]) -> String {
    let settings = disks.iter().map(|(id, unit, size)| {
        let id = id.map(|id| format!("<DiskId>{id}</DiskId>")).unwrap_or_default();
        format!(
            "<DiskSettings>{id}<SizeMb>{size}</SizeMb><UnitNumber>{unit}</UnitNumber><BusNumber>0</BusNumber>\
             <AdapterType>5</AdapterType><ThinProvisioned>true</ThinProvisioned></DiskSettings>"
        )
    });
    spec(&format!("<DiskSection>{}</DiskSection>", settings.collect::<String>()))
}

#[test]
fn a_disk_that_is_left_out_is_deleted() {
    let vcd = Vcd::logged().and_vms(&["a"]);
    let layout = || Vec::from_iter(vcd.vm("a").unwrap().disks.iter().map(|it| (it.id, it.size_mb)));
    let serial = || vcd.vm("a").unwrap().disks[0].serial.clone();
    let original = serial();
    vcd.succeeds(vcd.reconfigure("a", &disks(&[(Some(2000), 0, 20000), (None, 1, 100)])));
    vcd.succeeds(vcd.reconfigure("a", &memory(512)));
    assert_eq!((layout(), serial()), (vec![(2000, 20000), (2001, 100)], original.clone()));

    vcd.reconfigure("a", &disks(&[(Some(2000), 0, 19999)])).refused(400, "cannot be decreased");
    vcd.reconfigure("a", &disks(&[(Some(2000), 0, 20000), (None, 0, 1)])).refused(400, "Two disks");
    vcd.reconfigure("a", &disks(&[(None, 7, 1)])).refused(400, "no bus 0 with unit 7");
    vcd.succeeds(vcd.reconfigure("a", &disks(&[(None, 0, 20000)])));
    assert_eq!(layout(), [(2000, 20000)]);
    assert_ne!(serial(), original);
}

#[test]
fn the_quirks_of_the_spec_section() {
    let unmodified = memory(512).replace(r#" Modified="true""#, "");
    for (quirky, statuses, memory_mb) in [(false, [202, 400], 2048), (true, [400, 202], 512)] {
        let quirks =
            [Quirk::UnchangedDisksRefused, Quirk::DisksShrink, Quirk::UnmodifiedSpecApplied];
        let config = quirks.into_iter().filter(|_| quirky).fold(Config::default(), Config::quirk);
        let vcd = Vcd::with(config).and_vms(&["a"]);
        let resize = |size| vcd.reconfigure("a", &disks(&[(Some(2000), 0, size)])).status;
        assert_eq!([16384, 100].map(resize), statuses);
        vcd.succeeds(vcd.reconfigure("a", &unmodified));
        assert_eq!(vcd.vm("a").unwrap().memory_mb, memory_mb);
    }
}

#[test]
fn whether_a_reconfiguration_takes_a_partial_spec_and_capabilities_is_a_quirk() {
    let hot_add = "<VmCapabilities><CpuHotAddEnabled>true</CpuHotAddEnabled></VmCapabilities>";
    let quirks = [Quirk::PartialSpecRefused, Quirk::CapabilitiesNeedOwnRequest];
    let quirky = quirks.into_iter().fold(Config::default(), Config::quirk);
    for (config, partial, is_applied) in [(Config::default(), 202, true), (quirky, 400, false)] {
        let vcd = Vcd::with(config.log_to_env_dir()).and_vms(&["a"]);
        assert_eq!(vcd.reconfigure("a", &memory(512)).status, partial);
        vcd.succeeds(vcd.reconfigure("a", hot_add));
        assert_eq!(vcd.vm("a").unwrap().cpu_hot_add, is_applied);
        vcd.succeeds(vcd.xml("PUT", &format!("{}/vmCapabilities", vcd.href("a")), hot_add));
        assert!(vcd.vm("a").unwrap().cpu_hot_add);
    }
}

#[test]
fn nics_keep_their_addresses_and_come_back_unordered() {
    let vcd = Vcd::logged().and_vms(&["a"]);
    vcd.succeeds(vcd.reconfigure("a", &nics(&["POOL", "DHCP"])));
    let before = vcd.vm("a").unwrap().nics;
    vcd.succeeds(vcd.reconfigure("a", &nics(&["POOL", "DHCP", "172.30.0.7"])));
    assert_eq!(vcd.vm("a").unwrap().nics[..2], before);

    let vm = vcd.get(&vcd.href("a"));
    assert_eq!(vm.all("NetworkConnectionIndex"), ["2", "1", "0"]);
    assert_eq!(vm.all("IpAddress"), ["172.30.0.7", "172.30.128.1"]);
    vcd.power_on("a").unwrap();
    assert_eq!(vcd.get(&vcd.href("a")).all("IpAddress")[1], "172.30.255.254");
    let network = vcd.network("app-net").unwrap().id;
    let taken = vcd.get(&format!("/cloudapi/1.0.0/orgVdcNetworks/{network}/allocatedIpAddresses"));
    assert_eq!(taken.json()["values"][0]["entityName"], "a");
}

#[test]
fn a_policy_beats_the_vms_values_and_is_lost_if_left_out() {
    let vcd = Vcd::logged().and_vms(&["a"]);
    let state = || vcd.vm("a").map(|vm| (vm.sizing_policy, vm.memory_mb, vm.description)).unwrap();
    let all = format!("<Description>Ours</Description>{}{}", memory(512), policy(&vcd, "large"));
    vcd.succeeds(vcd.reconfigure("a", &all));
    assert_eq!(state(), ("large".into(), 8192, "Ours".into()));
    vcd.succeeds(vcd.reconfigure("a", ""));
    assert_eq!(state(), ("large".into(), 8192, "".into()));
    vcd.succeeds(vcd.reconfigure("a", &memory(512)));
    assert_eq!(state(), ("System Default".into(), 512, "".into()));
}

#[test]
fn a_smaller_policy_on_a_running_vm_fails_and_is_stored_anyway() {
    let vcd = Vcd::logged().and_vms(&["a"]);
    vcd.edit_vm("a", |vm| (vm.cpu_hot_add, vm.memory_hot_add) = (true, true)).unwrap();
    vcd.power_on("a").unwrap();
    vcd.succeeds(vcd.reconfigure("a", &policy(&vcd, "medium")));
    let task = vcd.ended(&vcd.reconfigure("a", &policy(&vcd, "small")));
    assert_eq!(task.one("Error@majorErrorCode"), "500");
    let vm = vcd.get(&vcd.href("a"));
    assert_eq!(
        [vm.one("VmSizingPolicy@name"), vm.one("IsComputePolicyCompliant")],
        ["small", "false"]
    );
    assert_eq!(vcd.vm("a").unwrap().memory_mb, 2048);
}

#[test]
fn metadata_merges_and_has_the_servers_own_keys() {
    let vcd = Vcd::logged().and_vms(&["a"]);
    let path = format!("{}/metadata", vcd.href("a"));
    let post = |key: &str, kind: &str, value: &str| {
        let value = format!(
            r#"<TypedValue xsi:type="Metadata{kind}Value"><Value>{value}</Value></TypedValue>"#
        );
        vcd.xml(
            "POST",
            &path,
            &format!("<Metadata><MetadataEntry><Key>{key}</Key>{value}</MetadataEntry></Metadata>"),
        )
    };
    vcd.succeeds(post("a/b c", "String", " x "));
    vcd.succeeds(post("count", "Number", "7"));
    assert_eq!(
        vcd.get(&path).all("Key"),
        ["a/b c", "count", "vm.origin.id", "vm.origin.name", "vm.origin.type"]
    );
    assert_eq!(vcd.get(&format!("{path}/a%2Fb%20c")).one("Value"), " x ");
    assert_eq!(vcd.get(&format!("{path}/count")).one("TypedValue@type"), "MetadataNumberValue");

    vcd.succeeds(vcd.call("DELETE", &format!("{path}/a%2Fb%20c")));
    vcd.call("DELETE", &format!("{path}/SYSTEM/vm.origin.id")).refused(403, "system administrator");
    assert_eq!(Vec::from_iter(vcd.vm("a").unwrap().metadata.into_keys()), ["count"]);

    let older = Vcd::with(Config::default().api_version("38.0")).and_vms(&["a"]);
    assert_eq!(older.get(&format!("{}/metadata", older.href("a"))).all("Key"), [""; 0]);
}

#[test]
fn an_attached_disk_stays_as_it_is_and_keeps_its_vm() {
    let vcd = Vcd::logged().and_vms(&["a", "b"]);
    let disk = |size| {
        format!(r#"<Disk name="data" sizeMb="{size}" busType="6" busSubType="VirtualSCSI"/>"#)
    };
    let path = format!("{}/disk", vcd.href_in("vdc/", vcd.vdc()));
    let created =
        vcd.xml("POST", &path, &format!("<DiskCreateParams>{}</DiskCreateParams>", disk(100)));
    let href = vcd.succeeds(created).one("Owner@href");
    let act = |vm, action| {
        let body = format!(
            r#"<DiskAttachOrDetachParams><Disk href="{href}"/></DiskAttachOrDetachParams>"#
        );
        vcd.xml("POST", &format!("{}/disk/action/{action}", vcd.href(vm)), &body)
    };
    vcd.succeeds(act("a", "attach"));
    assert_eq!(vcd.get(&format!("{href}/attachedVms")).all("VmReference@name"), ["a"]);
    assert_eq!(vcd.get("/api/query?type=disk").all("DiskRecord@isAttached"), ["true"]);
    assert_eq!(vcd.get(&vcd.href("a")).all("DiskId"), ["2000", "2001"]);
    for reply in [
        act("b", "attach"),
        vcd.xml("PUT", &href, &disk(200)),
        vcd.call("DELETE", &href),
        vcd.recompose(&vcd.deletion("a")),
    ] {
        reply.refused(400, "attached");
    }
    vcd.succeeds(act("a", "detach"));
    vcd.xml("PUT", &href, &disk(50)).refused(400, "cannot be decreased");
    vcd.succeeds(vcd.xml("PUT", &href, &disk(200)));
    assert_eq!(vcd.disk("data").unwrap().size_mb, 200);
}
