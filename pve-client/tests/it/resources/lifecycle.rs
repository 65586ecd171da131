//! The suite that every resource passes.

use iac_core::prelude::*;
use iac_core::testing::Lifecycle;
use pve_client::{CloudInit, Nic, Proxmox, Vm};

use super::clones::add_template;
use super::devices::equipped;
use super::downloads::volumes;
use super::lab::*;
use super::uploads::Source;

fn provider(lab: &Lab) -> impl Fn(&Scope) + Send + Sync + 'static {
    let config = lab.config().api_token(lab.sim.api_token());
    move |s| s.provider(Proxmox::from(config.clone()))
}

#[test]
fn a_vm() -> Result<()> {
    let lab = Lab::new();
    let larger = || equipped().cores(8).tags(["a"]).nic(Nic::bridge("vmbr0"));
    Lifecycle::new(provider(&lab), |()| equipped().tags(["b"]))
        .update(move |()| larger())
        .update(move |()| larger().node("pve2"))
        .one_way_update(move |()| larger().node("pve2").disk(disk(1, 4)))
        .replace(|()| web().vm_id(777))
        .run()?;
    assert!(volumes(&lab).is_empty());
    Ok(())
}

#[test]
fn a_vm_with_custom_data() -> Result<()> {
    let lab = Lab::new();
    let with = |user: &str, data: &str| {
        web().cloud_init(CloudInit::builder().user(user).user_data(format!("#!/bin/{data}")))
    };
    Lifecycle::new(provider(&lab), move |()| with("ops", "sh"))
        .update(move |()| with("admin", "sh"))
        .one_way_update(move |()| with("admin", "bash"))
        .run()?;
    assert_eq!(volumes(&lab), [""; 0]);
    Ok(())
}

#[test]
fn a_clone_on_any_node() -> Result<()> {
    let lab = Lab::new();
    add_template(&lab);
    let clone = |cores: u32| Vm::builder().name("web").clone_of(9000).spread("web").cores(cores);
    Lifecycle::new(provider(&lab), move |()| clone(1)).update(move |()| clone(4)).run()
}

#[test]
fn a_download() -> Result<()> {
    let lab = Lab::new();
    Lifecycle::new(provider(&lab), |()| image())
        .one_way_update(|()| image().upload_timeout(60))
        .replace(|()| image().node("pve2"))
        .run()?;
    assert!(volumes(&lab).is_empty());
    Ok(())
}

#[test]
fn an_upload() -> Result<()> {
    let (lab, sources) = (Lab::new(), ["first", "second"].map(Source::with));
    let [first, second] = sources.each_ref().map(Source::upload);
    let patient = first.clone().upload_timeout(60);
    // A file does not say how it got there, so each is discovered as a download.
    Lifecycle::new(provider(&lab), move |()| first.clone())
        .one_way_update(move |()| patient.clone())
        .replace(move |()| second.clone())
        .without_discovery()
        .run()?;
    assert!(volumes(&lab).is_empty());
    Ok(())
}
