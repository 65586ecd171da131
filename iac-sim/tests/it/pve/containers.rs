//! Containers.

use iac_sim::pve::{Config, Container, Datastore};
use iac_sim::{Fault, When};
use serde_json::{Value, json};

use crate::pve::client::{Pve, Reply};

const CT: &str = "/nodes/pve1/lxc/200";
const OS: &str = "local:vztmpl/alpine-3.22.tar.xz";

/// For tests that send what the schema forbids, whose traffic must not be logged.
fn layout() -> Config {
    Config::default().datastore(Datastore::new("tank", "zfspool")).file(OS, "")
}

fn cluster() -> Pve {
    Pve::with(layout().log_to_env_dir())
}

fn with_container() -> Pve {
    add_container(cluster())
}

/// Container 200 on `pve1`, with a mount point and a NIC.
fn add_container(pve: Pve) -> Pve {
    let options = "rootfs=local-lvm:4&mp0=local-lvm:1,mp=/data&net0=name=eth0,bridge=vmbr0,ip=dhcp";
    assert_eq!(pve.finish(&create(&pve, options)), "OK");
    pve
}

fn create(pve: &Pve, params: &str) -> Reply {
    pve.call("POST", "/nodes/pve1/lxc", &format!("vmid=200&ostemplate={OS}&{params}"))
}

fn post(pve: &Pve, endpoint: &str, params: &str) -> Reply {
    pve.call("POST", &format!("{CT}/{endpoint}"), params)
}

fn put(pve: &Pve, params: &str) -> Reply {
    pve.call("PUT", &format!("{CT}/config"), params)
}

fn container(pve: &Pve) -> Container {
    pve.container(200).unwrap()
}

fn volumes(pve: &Pve) -> Vec<String> {
    let owned = pve.all_volumes().into_iter().filter(|volume| volume.owner.is_some());
    owned.map(|volume| volume.volid).collect()
}

#[test]
fn a_new_container_reads_back_with_defaults_and_without_its_secrets() {
    let pve = cluster();
    let params = "storage=tank&password=hunter22&description=a\nb&tags=Web,db&cpulimit=2&start=1\
        &nameserver=192.0.2.1,192.0.2.2&net0=bridge=vmbr0,name=eth0,hwaddr=02:00:00:00:00:01";
    assert_eq!(pve.finish(&create(&pve, params)), "OK");
    let mut config = pve.get(&format!("{CT}/config"));
    config.as_object_mut().unwrap().remove("digest").unwrap();
    let expected = json!({
        "arch": "amd64", "ostype": "alpine", "hostname": "CT200", "memory": 512, "swap": 512,
        "unprivileged": 1, "cpulimit": "2", "description": "a\nb\n", "tags": "db;web",
        "nameserver": "192.0.2.1 192.0.2.2", "rootfs": "tank:subvol-200-disk-0,size=4G",
        "net0": "name=eth0,bridge=vmbr0,hwaddr=02:00:00:00:00:01,type=veth",
    });
    assert_eq!(config, expected);
    assert_eq!(container(&pve).password.unwrap(), "hunter22");
    assert_eq!(Vec::from_iter(pve.tasks().into_iter().map(|it| it.kind)), ["vzcreate", "vzstart"]);
    assert_eq!(pve.get(&format!("{CT}/status/current"))["status"], "running");
    assert_eq!(
        pve.column("/nodes/pve1/storage/tank/content?content=rootdir", "format"),
        ["subvol"]
    );
}

#[test]
fn containers_and_vms_share_ids_but_not_endpoints() {
    let pve = with_container().and_vm();
    assert_eq!(pve.column("/cluster/resources?type=vm", "id"), ["qemu/100", "lxc/200"]);
    assert_eq!(pve.column("/nodes/pve1/lxc", "vmid"), [200]);
    assert_eq!(pve.column("/nodes/pve1/qemu", "vmid"), [100]);
    assert_eq!((pve.vms().len(), pve.containers().len()), (1, 1));
    let read = |path| pve.call("GET", path, "").line();
    assert!(read("/nodes/pve1/qemu/200/config").contains("qemu-server/200.conf' does not exist"));
    assert!(read("/nodes/pve1/lxc/100/config").contains("lxc/100.conf' does not exist"));
    assert_eq!(pve.call("DELETE", "/nodes/pve1/qemu/200", "").status, 500);
    assert_eq!(create(&pve, "").line(), "500 CT 200 already exists on node 'pve1'");
}

#[test]
fn a_create_that_is_refused_or_fails_leaves_nothing() {
    let pve = Pve::with(layout());
    assert!(
        create(&pve, "").complaint("storage").contains("does not support container directories")
    );
    assert!(create(&pve, "mp0=tank:1,mp=/a").line().contains("'rootfs' not set"));
    assert!(create(&pve, "storage=tank&ssh-public-keys=no").line().contains("SSH public key"));
    let unallocated = create(&pve, "rootfs=tank:1&mp0=tank:subvol-9-disk-0,mp=/a");
    assert!(pve.finish(&unallocated).starts_with("unable to create CT 200 - volume 'tank:"));
    pve.delete_file("pve1", OS).unwrap();
    assert_eq!(
        pve.finish(&create(&pve, "storage=tank")),
        format!("unable to create CT 200 - volume '{OS}' does not exist")
    );
    assert_eq!((pve.containers(), volumes(&pve)), (vec![], vec![]));
}

#[test]
fn a_token_may_set_nesting_but_nothing_that_reaches_the_host() {
    let pve = with_container();
    put(&pve, "features=nesting=1").data();
    for (params, what) in [
        ("features=nesting=1,keyctl=0", "changing feature flags (except nesting)"),
        ("mp1=/srv,mp=/srv", "mount point type bind"),
        ("mp1=/dev/sdb,mp=/srv", "mount point type device"),
        ("dev0=/dev/net/tun", "configuring device passthrough"),
        ("hookscript=fast-ssd:snippets/a.sh", "changing the hookscript"),
    ] {
        let refusal = format!("403 Permission check failed ({what} is only allowed for root@pam)");
        assert_eq!(put(&pve, params).line(), refusal);
    }
    pve.set_option(200, "features", "nesting=1,fuse=1").unwrap();
    put(&pve, "features=fuse=1").data();
    assert_eq!(put(&pve, "delete=features").status, 403);

    let privileged = create(&cluster(), "storage=tank&unprivileged=0&features=nesting=1");
    assert!(privileged.line().contains("for privileged container"));
}

#[test]
fn a_running_container_takes_some_changes_and_keeps_others_pending() {
    let pve = with_container();
    assert_eq!(pve.finish(&post(&pve, "status/start", "")), "OK");
    let changes = "cores=2&memory=1024&hostname=db&mp1=tank:2,backup=1,mp=/new&tty=1&delete=mp0";
    put(&pve, changes).data();
    assert_eq!(Vec::from_iter(container(&pve).pending.into_keys()), ["mp0", "tty"]);
    assert_eq!(container(&pve).config["mp1"], "tank:subvol-200-disk-0,mp=/new,backup=1,size=2G");
    assert_eq!(pve.get(&format!("{CT}/config"))["tty"], 1);
    assert_eq!(pve.get(&format!("{CT}/config?current=1"))["tty"], Value::Null);
    assert!(pve.column(&format!("{CT}/pending"), "delete").contains(&json!(1)));

    assert_eq!(pve.finish(&post(&pve, "status/reboot", "")), "OK");
    assert_eq!(container(&pve).config["unused0"], "local-lvm:vm-200-disk-1");
    put(&pve, "delete=unused0").data();
    assert_eq!(volumes(&pve), ["local-lvm:vm-200-disk-0", "tank:subvol-200-disk-0"]);
}

#[test]
fn a_refused_update_changes_nothing() {
    let pve = add_container(Pve::with(layout()));
    pve.start_vm(200).unwrap();
    pve.set_option(200, "protection", "1").unwrap();
    let before = container(&pve);
    for (params, why) in [
        ("delete=memory", "unable to delete required option 'memory'"),
        ("unprivileged=1", "unable to modify read-only option"),
        ("delete=mp0", "can't remove CT 200 drive 'mp0' - protection mode enabled"),
        ("mp1=tank:1,mp=/a", "can't update CT 200 drive 'mp1' - protection mode enabled"),
        ("digest=0", "detected modified configuration"),
        ("net1=name=eth1,bridge=vmbr9", "unable to hotplug net1: bridge 'vmbr9' does not exist"),
    ] {
        let reply = put(&pve, &format!("cores=4&{params}"));
        assert!(reply.body.contains(why), "{reply:?}");
        assert_eq!(container(&pve), before);
    }
}

#[test]
fn power_calls_refuse_at_once_and_addresses_need_no_agent() {
    let pve = with_container();
    let interfaces = format!("{CT}/interfaces");
    assert_eq!(pve.get(&interfaces), Value::Null);
    assert_eq!(post(&pve, "status/stop", "").line(), "500 CT 200 not running");
    put(&pve, "net1=name=lan,bridge=vmbr9,ip=192.0.2.7/24").data();
    assert_eq!(pve.finish(&post(&pve, "status/start", "")), "startup for container '200' failed");
    assert_eq!(pve.tasks().pop().unwrap().log[0], "bridge 'vmbr9' does not exist");
    put(&pve, "net1=name=lan,bridge=vmbr0,ip=192.0.2.7/24").data();
    assert_eq!(pve.finish(&post(&pve, "status/start", "")), "OK");
    assert_eq!(post(&pve, "status/start", "").line(), "500 CT 200 already running");
    assert_eq!(pve.column(&interfaces, "inet"), ["127.0.0.1/8", "10.200.0.202/16", "192.0.2.7/24"]);

    pve.set_ignores_shutdown(200, true);
    assert_eq!(pve.finish(&post(&pve, "status/shutdown", "")), "container did not stop");
    assert!(pve.call("DELETE", CT, "").line().ends_with("container is running"));
    assert_eq!(pve.run("DELETE", CT, "force=1"), "OK");
    assert_eq!((pve.containers(), volumes(&pve)), (vec![], vec![]));
}

#[test]
fn a_volume_grows_any_time_and_moves_only_while_stopped() {
    let pve = with_container();
    pve.start_vm(200).unwrap();
    let resize =
        |size| pve.call("PUT", &format!("{CT}/resize"), &format!("disk=rootfs&size={size}"));
    assert_eq!(resize("4G").line(), "500 disk is already at specified size");
    assert_eq!(resize("3G").line(), "500 unable to shrink disk size");
    assert_eq!(pve.finish(&resize("+2G")), "OK");
    let move_root = || post(&pve, "move_volume", "volume=rootfs&storage=fast-ssd&delete=1");
    assert_eq!(move_root().line(), "500 cannot move volumes of a running container");
    pve.stop_vm(200).unwrap();
    assert_eq!(pve.finish(&move_root()), "OK");
    assert_eq!(pve.finish(&post(&pve, "move_volume", "volume=mp0&storage=tank")), "OK");
    assert!(
        pve.finish(&post(&pve, "move_volume", "volume=mp0&storage=local")).contains("'rootdir'")
    );
    let config = container(&pve).config;
    assert_eq!(config["rootfs"], "fast-ssd:200/vm-200-disk-0.raw,size=6G");
    assert_eq!(config["mp0"], "tank:subvol-200-disk-0,mp=/data,size=1G");
    assert_eq!((&*config["unused0"], config.get("lock")), ("local-lvm:vm-200-disk-1", None));
}

#[test]
fn a_clone_locks_its_source_and_claims_its_id_at_once() {
    let pve = with_container();
    let hold = pve.inject(When::request("POST", "/nodes/*/lxc/*/clone"), Fault::hold_task());
    let first = post(&pve, "clone", "newid=201&hostname=copy&storage=tank");
    assert_eq!(pve.container_named("copy").unwrap().option("lock"), Some("create"));
    assert_eq!(post(&pve, "clone", "newid=202").line(), "500 CT is locked (disk)");
    hold.cancel();
    assert_eq!(pve.finish(&first), "OK");
    let copy = pve.container(201).unwrap();
    assert_eq!(copy.config["mp0"], "tank:subvol-201-disk-1,mp=/data,size=1G");
    assert_ne!(copy.property("net0", "hwaddr"), container(&pve).property("net0", "hwaddr"));

    pve.inject(When::request("POST", "/nodes/*/lxc/*/clone"), Fault::fail_task("full", &[]));
    assert_eq!(pve.finish(&post(&pve, "clone", "newid=202")), "full");
    assert_eq!((pve.container(202), container(&pve).option("lock")), (None, None));
    assert!(post(&pve, "clone", "newid=202&target=pve2").line().contains("uses local storage"));
    pve.start_vm(200).unwrap();
    assert!(post(&pve, "clone", "newid=202").line().contains("only possible from a snapshot"));
}

#[test]
fn a_templates_clones_are_linked() {
    let pve = cluster();
    pve.create_container("pve1", 200, &[("rootfs", "tank:2")]).unwrap();
    assert_eq!(post(&pve, "template", "").data(), Value::Null);
    assert_eq!(pve.finish(&post(&pve, "clone", "newid=201")), "OK");
    let root = pve.container(201).unwrap().property("rootfs", "volume").unwrap();
    assert_eq!(root, "tank:basevol-200-disk-0/subvol-201-disk-0");
    assert!(pve.finish(&post(&pve, "status/start", "")).ends_with("if it's a template"));
    assert!(pve.run("DELETE", CT, "").contains("still in use"));
}

#[test]
fn a_running_container_migrates_by_restarting() {
    let pve = with_container();
    pve.start_vm(200).unwrap();
    let migrate = |params: &str| post(&pve, "migrate", &format!("target=pve2&{params}"));
    assert!(migrate("").line().ends_with("without --online or --restart"));
    assert!(pve.finish(&migrate("online=1")).ends_with("not implemented"));
    pve.set_option(200, "mp1", "/srv,mp=/srv").unwrap();
    assert_eq!(pve.finish(&migrate("restart=1")), "migration aborted");
    pve.delete_option(200, "mp1").unwrap();
    pve.stop_vm(200).and_then(|()| pve.start_vm(200)).unwrap();
    assert_eq!(pve.finish(&migrate("restart=1&target-storage=fast-ssd")), "OK");
    let moved = container(&pve);
    assert_eq!((&*moved.node, moved.running, moved.starts), ("pve2", true, 3));
    assert!(volumes(&pve).iter().all(|volid| volid.starts_with("fast-ssd:200/")));
}

#[test]
fn the_ha_manager_runs_containers_too() {
    let pve = with_container();
    pve.call("POST", "/cluster/ha/resources", "sid=ct:200&state=started").data();
    assert!(container(&pve).running);
    assert_eq!(pve.finish(&post(&pve, "status/shutdown", "")), "OK");
    assert_eq!((&*pve.tasks().pop().unwrap().kind, container(&pve).running), ("hastop", false));
    assert!(pve.call("DELETE", CT, "").line().contains("purge parameter not set"));
    assert_eq!(pve.run("DELETE", CT, "purge=1"), "OK");
    assert_eq!(pve.get("/cluster/ha/resources"), json!([]));
}
