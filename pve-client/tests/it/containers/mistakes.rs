//! What fails the plan, before anything is sent.

use pve_client::{ContainerOption, Features};

use super::*;
use crate::resources::lab::*;

#[test]
fn a_new_container() {
    let lab = lab();
    add_template(&lab);
    lab.sim
        .create_container("pve1", 200, &[("rootfs", "local-lvm:1"), ("hostname", "busy")])
        .unwrap();
    lab.sim.start_vm(200).unwrap();
    let (nic, option) = (|| ContainerNic::bridge("vmbr0"), ContainerOption::new);
    for (declared, expected) in [
        (Container::builder().name("web"), "`os_template` or `clone_of`"),
        (Container::builder().name("web").os_template(ARCHIVE), "needs a datastore"),
        (container().name("my_web"), "write \"my-web\""),
        (container().os_template("local:iso/a.iso"), "not a container's archive"),
        (container().os_template("local:vztmpl/debian-12.tar.zst"), ARCHIVE),
        (container().clone_of(9100), "takes no `os_template`"),
        (container().node("pve9"), "no node \"pve9\""),
        (container().datastore("local"), "does not take `rootdir`"),
        (container().pool("prod"), "no pool \"prod\""),
        (container().vm_id(200), "belongs to \"busy\""),
        (container().memory(MiB(4)), "write 4096"),
        (container().cores(0), "not 0"),
        (container().password("abc"), "at least 5"),
        (container().ssh_keys(["~/.ssh/id.pub"]), "not an OpenSSH public key"),
        (container().template(true).started(true), "cannot be started"),
        (container().mount_point(MountPoint::at("/srv").datastore("local-lvm")), "needs a size"),
        (container().mount_point(volume("/srv,ro=1", 1)), "not a plain absolute path"),
        (container().mount_point(volume("/srv/../etc", 1)), "not a plain absolute path"),
        (container().mount_point(volume("/srv", 0)), "at least 1 GiB"),
        (container().mount_point(volume("/srv", 1).host_path("/mnt")), "has no `datastore`"),
        (container().nic(ContainerNic::bridge("vmbr9")), "no bridge \"vmbr9\""),
        (container().nic(nic().name("eth0")), "two NICs are called"),
        (container().nic(nic().name("a,ip=dhcp")), "not an interface's name"),
        (container().nic(nic().ipv4("dhcp").gateway("192.0.2.1")), "needs a static address"),
        (container().features(Features::builder().mount(["nfs,keyctl=1"])), "type of file system"),
        (container().option(option("hostname", "a")), "set `name`"),
        (container().option(option("delete", "net0")), "not an option that can be declared"),
        (clone().clone_of(9999), "9100 (golden)"),
        (clone().clone_of(200), "runs, so Proxmox will not copy it"),
        (clone().password("made-up"), "keeps the logins"),
        (clone().unprivileged(false), "cannot differ"),
        (clone().disk_size(GiB(2)), "cannot shrink"),
        (clone().linked_clone(true).node("pve2"), "linked clone on a datastore"),
    ] {
        assert_says(lab.refusal(&only(declared)), &[expected]);
    }
}

#[test]
fn a_vm_and_a_container_cannot_have_one_address() {
    let both = stack(|s| {
        s.resource(
            "vm",
            bare().disk(disk(0, 1)).nic(pve_client::Nic::bridge("vmbr0").ipv4("192.0.2.5/24")),
        );
        s.resource("ct", anywhere().nic(ContainerNic::bridge("vmbr0").ipv4("192.0.2.5/24")));
    });
    assert_says(lab().refusal(&both), &["the address 192.0.2.5 on vmbr0"]);
}

#[test]
fn a_vm_and_a_container_cannot_have_one_id() {
    let both = stack(|s| {
        drop((s.resource("vm", bare().vm_id(300)), s.resource("ct", container().vm_id(300))))
    });
    assert_says(lab().refusal(&both), &["300"]);
}

#[test]
fn a_container_that_exists() {
    let lab = lab_with(pve::Config::default().bridge_on("pve1", "vmbr7"));
    let mounted = || container().mount_point(volume("/srv", 4));
    lab.apply(&only(mounted()));
    lab.sim.set_option(100, "net1", "name=eth1,bridge=vmbr7").unwrap();
    for (declared, expected) in [
        (container().mount_point(volume("/srv", 2)), "cannot shrink"),
        (container().mount_point(MountPoint::at("/srv").host_path("/mnt")), "each other's place"),
        (mounted().node("pve2"), "pve2 has no bridge \"vmbr7\""),
    ] {
        assert_says(lab.refusal(&only(declared)), &[expected]);
    }
}
