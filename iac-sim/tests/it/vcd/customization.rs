//! When guest customization runs.

use std::time::Duration;

use iac_sim::vcd::{Config, Quirk, Step, Template};

use super::client::{Reply, Vcd, nics, section};

fn scripted(config: Config) -> Vcd {
    Vcd::with(config.template(Template::new("alma-9").script("harden"))).and_vms(&["a"])
}

fn status(vcd: &Vcd) -> String {
    vcd.get(&format!("{}/guestcustomizationstatus", vcd.href("a"))).one("GuestCustStatus")
}

fn put(vcd: &Vcd, content: &str) -> Reply {
    let path = format!("{}/guestCustomizationSection", vcd.href("a"));
    vcd.xml("PUT", &path, &section("GuestCustomization", content))
}

fn runs_after_a_boot(vcd: &Vcd) -> usize {
    vcd.power_on("a").unwrap();
    vcd.undeploy("a").unwrap();
    vcd.vm("a").unwrap().script_runs()
}

#[test]
fn it_runs_at_first_boot_and_again_after_a_network_change_or_by_force() {
    let vcd = scripted(Config::default().log_to_env_dir());
    assert_eq!(status(&vcd), "GC_PENDING");
    assert_eq!([(); 2].map(|()| runs_after_a_boot(&vcd)), [1, 1]);
    assert_eq!(status(&vcd), "GC_COMPLETE");
    vcd.succeeds(vcd.reconfigure("a", &nics(&["POOL"])));
    assert_eq!(runs_after_a_boot(&vcd), 2);

    let path = format!("{}/action/deploy", vcd.href("a"));
    let force = || {
        vcd.xml("POST", &path, r#"<DeployVAppParams powerOn="true" forceCustomization="true"/>"#)
    };
    vcd.succeeds(force());
    force().refused(400, "Stop the VM");
    vcd.undeploy("a").unwrap();
    vcd.succeeds(put(
        &vcd,
        "<CustomizationScript>harden</CustomizationScript><ComputerName>new</ComputerName>",
    ));
    force().refused(400, "customization is off");
    assert_eq!(runs_after_a_boot(&vcd), 3);
}

#[test]
fn a_section_with_only_the_name_wipes_the_templates_script() {
    let vcd = scripted(Config::default().log_to_env_dir());
    vcd.succeeds(put(&vcd, "<Enabled>true</Enabled><ComputerName>web</ComputerName>"));
    assert_eq!(runs_after_a_boot(&vcd), 0);
    assert_eq!(vcd.vm("a").unwrap().customization_runs[0].computer_name, "web");
}

#[test]
fn a_carriage_return_survives_only_as_a_reference() {
    let vcd = scripted(Config::default().log_to_env_dir());
    vcd.succeeds(put(&vcd, "<CustomizationScript>a\r\nb&#13;\n&amp;</CustomizationScript>"));
    assert_eq!(vcd.get(&vcd.href("a")).one("CustomizationScript"), "a\nb\r\n&");
}

#[test]
fn names_and_scripts_have_limits() {
    let windows = Template::new("alma-9").os_type("windows2019srv_64Guest");
    let vcd = Vcd::with(Config::default().template(windows).script_limit(3)).and_vms(&["a"]);
    for name in ["web_1", "-web", "1234", "sixteen-letters1", "žluť"] {
        put(&vcd, &format!("<ComputerName>{name}</ComputerName>"))
            .refused(400, "Invalid computer name");
    }
    put(&vcd, "<CustomizationScript>four</CustomizationScript>").refused(400, "longer than 3");
    vcd.succeeds(put(&vcd, "<CustomizationScript>tři</CustomizationScript><ComputerName>fifteen-letters</ComputerName>"));
}

#[test]
fn power_on_does_not_wait_for_the_guest_and_switching_off_early_interrupts_it() {
    let vcd = scripted(Config::default().guest_time(Duration::from_secs(3600)));
    vcd.succeeds(vcd.reconfigure("a", &nics(&["DHCP"])));
    vcd.succeeds(vcd.power("a", "powerOn"));
    assert_eq!(
        (status(&vcd), vcd.get(&vcd.href("a")).all("IpAddress")),
        ("GC_PENDING".into(), vec![])
    );
    vcd.succeeds(put(&vcd, "<Enabled>false</Enabled>"));
    assert!(vcd.vm("a").unwrap().customization_runs[0].interrupted);
}

#[test]
fn it_can_fail_or_never_begin() {
    let vcd = scripted(Config::default());
    vcd.fail_vm("a", Step::Customize, "");
    assert_eq!((runs_after_a_boot(&vcd), status(&vcd)), (1, "GC_FAILED".into()));

    let quirky = Config::default().quirk(Quirk::NoToolsFailsCustomization);
    for (config, expected) in [(Config::default(), "GC_PENDING"), (quirky, "GC_FAILED")] {
        let vcd = scripted(config);
        vcd.edit_vm("a", |vm| vm.tools = false).unwrap();
        assert_eq!((runs_after_a_boot(&vcd), status(&vcd)), (0, expected.into()));
    }
}
