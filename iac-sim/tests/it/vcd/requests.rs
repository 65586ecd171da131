//! What is refused for its form, and bad configurations.

use iac_sim::vcd::{Config, Quirk, Simulator};
use iac_sim::{Fault, When};

use super::client::{Vcd, memory, section, spec};

#[test]
fn bodies_must_follow_the_schema() {
    let vcd = Vcd::new().and_vms(&["web"]);
    let before = vcd.vms();
    let deep = format!("{}{}", "<a b='/>'>".repeat(100_000), "</a>".repeat(100_000));
    let cases = [
        (
            spec("<NumCoresPerSocket>1</NumCoresPerSocket><NumCpus>2</NumCpus>"),
            "starting with element 'NumCpus'",
        ),
        (spec("<NumCpus>2</NumCpus><NumCpus>2</NumCpus>"), "starting with element 'NumCpus'"),
        (spec("<Cpus>2</Cpus>"), "starting with element 'Cpus'"),
        (spec("<NumCpus xmlns=''>2</NumCpus>"), "starting with element 'NumCpus'"),
        (spec("<NumCpus>two</NumCpus>"), "'two' is not a valid value"),
        (
            spec("<NumCpus>0</NumCpus><NumCoresPerSocket>0</NumCoresPerSocket>"),
            "cannot have 0 CPUs",
        ),
        (
            spec("<NumCpus>3</NumCpus><NumCoresPerSocket>2</NumCoresPerSocket>"),
            "a multiple of the cores",
        ),
        (spec("<Firmware>efi</Firmware>"), "not supported in API version 37.0"),
        (memory(1023), "multiple of 4"),
        (memory(u64::MAX - 3), "cannot have"),
        (section("VmSpec", ""), "'HardwareVersion' is expected"),
        ("<GuestCustomizationSection/>".into(), "must start with"),
        (format!("{}<Description/>", memory(1024)), "starting with element 'Description'"),
        ("<Description>a & b</Description>".into(), "Bad request"),
        (deep, "nested over"),
    ];
    for (content, message) in cases {
        vcd.reconfigure("web", &content).refused(400, message);
    }
    assert_eq!((vcd.vms(), vcd.tasks()), (before, vec![]));
}

#[test]
fn the_media_type_and_namespace_count_and_prefixes_do_not() {
    let vcd = Vcd::new().and_vms(&["web"]);
    let post = |media: &str, body: &'static str| {
        let request = vcd.request("POST", &format!("{}/action/reconfigureVm/", vcd.href("web")));
        vcd.send(request.header("Content-Type", media).body(body))
    };
    let (media, renamed) = (
        "application/vnd.vmware.vcloud.VM+xml; charset=utf-8",
        r#"<x:Vm xmlns:x="http://www.vmware.com/vcloud/v1.5" name="www"/>"#,
    );
    assert_eq!(post("application/xml", renamed).status, 415);
    post(media, r#"<Vm name="www"/>"#).refused(400, "Cannot find the declaration");
    post(media, r#"<!DOCTYPE a [<!ENTITY b "c">]><Vm/>"#).refused(400, "DTD");
    vcd.succeeds(post(media, renamed));
    assert_eq!(vcd.vm_names(), ["www"]);
}

#[test]
fn what_is_deleted_or_forbidden_is_403() {
    let vcd = Vcd::logged().and_vms(&["gone", "secret"]);
    let [gone, secret] = ["gone", "secret"].map(|name| vcd.href(name));
    vcd.delete("gone").unwrap();
    let ban = vcd.forbid("secret").unwrap();
    for href in [&gone, &secret, &format!("{gone}/metadata")] {
        vcd.get(href).refused(403, "ACCESS_TO_RESOURCE_IS_FORBIDDEN");
    }
    assert_eq!(vcd.get(&vcd.href("demo")).all("Vm@name"), ["secret"]);
    drop(ban);
    assert_eq!(vcd.get(&secret).status, 200);

    for (vcd, status) in [(vcd, 403), (Vcd::quirky(Quirk::CloudApiNotFound), 404)] {
        let id = vcd.create_network("brief", "10.0.0.1/24").unwrap();
        vcd.delete("brief").unwrap();
        vcd.get(&format!("/cloudapi/1.0.0/orgVdcNetworks/{id}")).refused(status, "minorErrorCode");
    }
}

#[test]
fn injected_errors_have_the_shape_of_their_api() {
    let vcd = Vcd::logged();
    vcd.inject(When::any().times(2), Fault::status(400, "It is busy completing an operation."));
    assert_eq!(vcd.get("/api/org").one("Error@minorErrorCode"), "BUSY_ENTITY");
    assert_eq!(vcd.get("/cloudapi/1.0.0/orgs").json()["minorErrorCode"], "BUSY_ENTITY");
    vcd.inject(When::request("GET", "/api/org"), Fault::status(503, "Down <now>"));
    vcd.get("/api/org").refused(503, "<body>Down &lt;now&gt;");
}

#[test]
fn a_bad_configuration_says_why() {
    let cases = [
        (r#"{"vdcs": []}"#, "needs a VDC"),
        (r#"{"vapps": ["a", "a"]}"#, "entity a already exists"),
        (r#"{"networks": [["a", "10.0.0.1"]]}"#, "'10.0.0.1' is not a gateway like 10.0.0.1/24"),
        (r#"{"networks": [["a", "10.0.0.1/8"], ["b", "10.1.0.1/24"]]}"#, "overlaps"),
        (r#"{"templates": [{"name": "a", "memory_mb": 5}]}"#, "cannot have 5 MB"),
        (r#"{"templates": [{}]}"#, "every template needs a name"),
        (r#"{"api_version": "10.6"}"#, "'10.6' is not an API version"),
        (r#"{"quirks": ["odd"]}"#, "unknown variant `odd`"),
        (r#"{"largest_page": 0}"#, "not from 1 to 128"),
    ];
    for (json, message) in cases {
        let error = Config::from_json(json).unwrap_err().to_string();
        assert!(error.contains(message), "{json}: {error}");
    }
    let sim = Simulator::start(Config::default()).unwrap();
    assert_eq!(sim.power_on("ghost").unwrap_err().to_string(), "there is no VM 'ghost'");
}
