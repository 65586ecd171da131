//! The query service, and listings under `/cloudapi`.

use iac_sim::vcd::{Config, Nic};

use super::client::{Vcd, uuid};

#[test]
fn filters_ignore_case_and_know_wildcards_and_escapes() {
    let vcd = Vcd::logged().and_vms(&["web", "WEB", "web-2", "VM, (1)", "db"]);
    vcd.edit_vm("db", |vm| {
        vm.memory_mb = 16384;
        vm.metadata.insert("tier".into(), "back".into());
    })
    .unwrap();
    let names =
        |filter: &str| vcd.get(&format!("/api/query?type=vm&filter={filter}")).all("VMRecord@name");
    assert_eq!(names("name==web"), ["web", "WEB"]);
    assert_eq!(names("name==w*-*"), ["web-2"]);
    assert_eq!(names("name==VM%5C%2C%20%5C(1%5C)"), ["VM, (1)"]);
    assert_eq!(names("name==VM%255C%252C%2520%255C%25281%255C%2529"), [""; 0]);
    assert_eq!(names("(name==db,name==alma-9);isVAppTemplate==false"), ["db"]);
    assert_eq!(names("name==alma-9,name==db;memoryMB=gt=4096"), ["alma-9", "db"]);
    assert_eq!(names("metadata:tier==STRING:back"), ["db"]);
    let demo = vcd.vapp("demo").unwrap().id;
    for container in [&demo, uuid(&demo), &vcd.href("demo")] {
        assert_eq!(names(&format!("container=={container};name!=*b*")), ["VM, (1)"]);
    }
    let tagged = vcd.get("/api/query?type=vm&fields=name,metadata:tier&sortDesc=memoryMB");
    assert_eq!(
        (tagged.one("VMRecord@name"), tagged.all("Value")),
        ("db".into(), vec!["back".into()])
    );
}

#[test]
fn bad_queries_are_refused() {
    let vcd = Vcd::new();
    let nested = format!("type=vm&filter={}name==a{}", "(".repeat(9000), ")".repeat(9000));
    for query in [
        "type=VM",
        "type=vm&filter=name==VM,%201",
        "type=vm&filter=name==a(b)",
        "type=vm&filter=colour==red",
        "type=vm&page=0",
        "type=vm&page=18446744073709551615",
        &nested,
    ] {
        vcd.get(&format!("/api/query?{query}")).refused(400, "BAD_REQUEST");
    }
    vcd.get("/cloudapi/1.0.0/orgVdcNetworks?pageSize=33").refused(400, "at most 32");
    vcd.get("/cloudapi/1.0.0/edgeGateways?filter=colour==red").refused(400, "colour");
}

#[test]
fn queries_come_in_pages_of_25_and_at_most_128() {
    let vcd = Vcd::logged();
    (0..130)
        .for_each(|number| drop(vcd.create_vm("demo", &format!("vm{number}"), "alma-9").unwrap()));
    assert_eq!(vcd.get("/api/vms/query").all("VMRecord@name").len(), 25);

    let first = vcd.get("/api/query?type=vm&pageSize=500&filter=isVAppTemplate==false");
    assert_eq!(
        ["pageSize", "total"].map(|it| first.one(&format!("QueryResultRecords@{it}"))),
        ["128", "130"]
    );
    let second = vcd.get(&first.one("Link@href"));
    assert_eq!(second.all("VMRecord@name"), ["vm128", "vm129"]);
    assert_eq!(second.all("Link@href"), [""; 0]);
}

#[test]
fn listings_come_in_pages() {
    let config =
        Config::default().largest_page(2).network("b", "10.0.1.1/24").network("c", "10.0.2.1/24");
    let vcd = Vcd::with(config.log_to_env_dir());
    let first = vcd.get("/cloudapi/1.0.0/orgVdcNetworks?pageSize=32");
    assert_eq!(
        ["resultTotal", "pageCount", "pageSize"].map(|it| first.json()[it].take()),
        [3, 2, 2]
    );
    let next = first.header("link").unwrap().split(['<', '>']).nth(1).unwrap();
    assert_eq!(vcd.get(next).json()["values"][0]["name"], "c");
}

/// The wire checker holds each of these documents against its schema.
#[test]
fn every_record_leads_to_a_document() {
    let vcd = Vcd::logged().and_vms(&["web"]);
    vcd.edit_vm("web", |vm| {
        vm.nics = vec![Nic::pool(0, "app-net")];
        vm.guest_properties.insert("role".into(), "a \"b\"\n<c>".into());
    })
    .unwrap();
    vcd.succeeds(vcd.power("web", "powerOn"));
    let kinds = "VM VApp VAppTemplate VAppNetwork Catalog CatalogItem OrgVdc OrgVdcNetwork \
        OrgVdcStorageProfile Org Task";
    for record in kinds.split_whitespace() {
        let kind = match record {
            "VM" => "vm".into(),
            "Org" => "organization".into(),
            _ => record[..1].to_lowercase() + &record[1..],
        };
        let found = vcd.get(&format!("/api/query?type={kind}&format=idrecords"));
        let [hrefs, ids] = ["href", "id"].map(|it| found.all(&format!("{record}Record@{it}")));
        assert!(!ids.is_empty() && ids.len() == hrefs.len(), "{found:?}");
        for (href, id) in hrefs.iter().zip(ids) {
            assert!(vcd.get(href).body.contains(&format!(r#" id="{id}""#)), "{href}");
        }
    }
    let parts = "networkConnectionSection guestCustomizationSection guestcustomizationstatus \
        operatingSystemSection vmCapabilities virtualHardwareSection virtualHardwareSection/cpu \
        virtualHardwareSection/memory productSections metadata";
    for part in parts.split_whitespace() {
        assert_eq!(vcd.get(&format!("{}/{part}", vcd.href("web"))).status, 200, "{part}");
    }
    assert_eq!(vcd.get(&vcd.href("web")).one("Value@value"), "a \"b\"\n<c>");
    assert_eq!(vcd.get("/api/query?type=edgeGateway").all("EdgeGatewayRecord@name"), ["edge"]);
}
