use std::time::Duration;

use pve_client::api::{
    AgentReply, CloneOptions, DestroyOptions, DiskSize, MigrateOptions, MoveDiskOptions, Params,
    PowerState, ShutdownOptions, VmUpdate,
};
use serde_json::{Value, json};

use super::server::{Server, Step, on, upid};

const KEY: &str =
    "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA+/ a@b";

fn on_vm(method: &str, rest: &str) -> Step {
    on(format!("{method} /nodes/a/qemu/100{rest}"))
}

#[tokio::test]
async fn create_encodes_text_flags_and_keys() {
    let server = Server::start([on(
        "POST /nodes/a/qemu description=a%3Db%3B+c%26d%2B%C3%A9&onboot=1&vmid=100\
         &sshkeys=ssh-ed25519%2520AAAAC3NzaC1lZDI1NTE5AAAAIAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA\
         %252B%252F%2520a%2540b",
    )
    .with("content-type", "application/x-www-form-urlencoded")
    .task()])
    .await;
    let mut options =
        Params::new().with("description", "a=b; c&d+é").with("onboot", true).with("vmid", 999);
    options.set_ssh_keys([KEY]);
    assert_eq!(server.client().await.vm("a", 100).create(&options).await.unwrap(), upid());
}

#[tokio::test]
async fn each_task_is_asked_for_exactly() {
    let steps = [
        on_vm(
            "POST",
            "/clone name=web&description=d&pool=p&full=1&storage=lvm&format=raw&target=b\
             &snapname=s1&newid=101",
        ),
        on_vm("PUT", "/resize disk=scsi0&size=32G"),
        on_vm("POST", "/move_disk delete=1&format=raw&digest=abc&disk=scsi0&storage=lvm"),
        on_vm("POST", "/migrate online=1&with-local-disks=1&targetstorage=lvm&target=b"),
        on_vm("POST", "/template"),
        on_vm("POST", "/status/start").with("content-length", "0"),
        on_vm("POST", "/status/stop"),
        on_vm("POST", "/status/shutdown timeout=2&forceStop=1"),
        on_vm("POST", "/status/reboot timeout=30"),
        on_vm("DELETE", "?purge=1&destroy-unreferenced-disks=0").without("content-type"),
    ];
    let server = Server::start(steps.map(Step::task)).await;
    let vm = server.client().await.vm("a", 100);
    let clone = CloneOptions::new().name("web").description("d").pool("p").full(true);
    let clone = clone.storage("lvm").format("raw").target_node("b").snapshot("s1");
    let moving = MoveDiskOptions::new().delete_source(true).format("raw").digest("abc");
    let migrate = MigrateOptions::new().online(true).with_local_disks(true).target_storage("lvm");
    let shutdown = ShutdownOptions::new().timeout(Duration::from_millis(1500)).force_stop(true);
    for task in [
        vm.clone_to(101, &clone).await,
        vm.resize("scsi0", DiskSize::from_gib(32)).await,
        vm.move_disk("scsi0", "lvm", &moving).await,
        vm.migrate("b", &migrate).await,
        vm.convert_to_template().await,
        vm.start().await,
        vm.stop().await,
        vm.shutdown(&shutdown).await,
        vm.reboot(Some(Duration::from_secs(30))).await,
        vm.destroy(&DestroyOptions::new().purge(true).destroy_unreferenced_disks(false)).await,
    ] {
        assert_eq!(task.unwrap(), upid());
    }
}

#[tokio::test]
async fn an_update_may_have_a_task() {
    let server = Server::start([
        on_vm("POST", "/config cores=4&delete=net1%2Ctags&revert=bios&digest=abc").task(),
        on_vm("POST", "/config cores=4").data(Value::Null),
        on_vm("POST", "/config cores=4&digest=old")
            .fail(500, "checksum mismatch (file change by other user?)"),
        on_vm("PUT", "/cloudinit"),
        on_vm("PUT", "/cloudinit").data(Value::Null),
    ])
    .await;
    let vm = server.client().await.vm("a", 100);
    let cores = VmUpdate::new().set("cores", 4);
    let all = cores.clone().delete("net1").delete("tags").revert("bios").digest("abc");
    assert_eq!(vm.update(&all).await.unwrap(), Some(upid()));
    assert_eq!(vm.update(&cores).await.unwrap(), None);
    assert!(vm.update(&cores.digest("old")).await.unwrap_err().is_stale_digest());
    assert_eq!(vm.update(&VmUpdate::new().digest("abc")).await.unwrap(), None);
    assert!(vm.update(&VmUpdate::new().delete("tags,scsi0")).await.is_err());
    vm.regenerate_cloud_init().await.unwrap();
}

#[tokio::test]
async fn config_keeps_unknown_options_and_pending_tells_now_from_next() {
    let server = Server::start([
        on_vm("GET", "/config")
            .data(json!({"cores": 2, "new": "x", "digest": "d", "lock": "clone"})),
        on_vm("GET", "/pending").data(json!([
            {"key": "name", "value": "web"},
            {"key": "vga", "pending": "std"},
            {"key": "cores", "value": 2, "pending": "4"},
            {"key": "sata0", "value": "a:b", "delete": 2},
            {"key": "digest", "value": "d"},
            {"key": "lock", "value": "backup"},
        ])),
    ])
    .await;
    let vm = server.client().await.vm("a", 100);
    let config = vm.config().await.unwrap();
    assert_eq!(config.options, Params::new().with("cores", 2).with("new", "x"));
    assert_eq!((config.digest.as_deref(), config.lock.as_deref()), (Some("d"), Some("clone")));

    let config = vm.pending().await.unwrap();
    let named = Params::new().with("name", "web");
    assert_eq!(config.current, named.clone().with("cores", 2).with("sata0", "a:b"));
    assert_eq!(config.next, named.with("cores", 4).with("vga", "std"));
    assert_eq!(config.pending, ["cores", "sata0", "vga"]);
    assert_eq!((config.digest.as_deref(), config.lock.as_deref()), (Some("d"), Some("backup")));
}

#[tokio::test]
async fn status_of_one_and_of_a_node() {
    let server = Server::start([
        on_vm("GET", "/status/current")
            .data(json!({"status": "running", "qmpstatus": "paused", "ha": {"managed": 1}})),
        on("GET /nodes/a/qemu").data(json!([{"vmid": "101", "status": "stopped", "template": 1}])),
    ])
    .await;
    let client = server.client().await;
    let one = client.vm("a", 100).status().await.unwrap();
    assert_eq!((one.vmid, one.power, one.ha_managed), (100, PowerState::Running, Some(true)));
    let listed = client.vms("a").await.unwrap().remove(0);
    assert_eq!((listed.vmid, listed.power, listed.template), (101, PowerState::Stopped, true));
}

#[tokio::test]
async fn the_agent_answers_or_says_why_not() {
    let ask = || on_vm("GET", "/agent/network-get-interfaces");
    let server = Server::start([
        ask().fail(500, "No QEMU guest agent configured"),
        ask().fail(500, "VM 100 is not running"),
        ask().fail(500, "QEMU guest agent is not running"),
        ask().fail(500, "VM 100 qga command 'guest-network-get-interfaces' failed - got timeout"),
        ask().fail(403, "Permission check failed (/vms/100, VM.GuestAgent.Audit)"),
        ask().data(json!({"result": [7, {"name": "eth0", "ip-addresses": [
            {"ip-address": "10.0.0.5", "prefix": 24},
            {"ip-address": "nonsense"},
            {"ip-address": "fe80::1%12", "prefix": -1},
        ]}]})),
    ])
    .await;
    let vm = server.client().await.vm("a", 100);
    use AgentReply::{Answered, NotAnswering, NotConfigured, VmNotRunning};
    for expected in [NotConfigured, VmNotRunning, NotAnswering, NotAnswering] {
        assert_eq!(vm.agent_interfaces().await.unwrap(), expected);
    }
    assert!(vm.agent_interfaces().await.unwrap_err().is_permission_denied());
    let Answered(interfaces) = vm.agent_interfaces().await.unwrap() else { panic!("no answer") };
    let found: Vec<_> =
        interfaces[0].addresses.iter().map(|a| (a.ip.to_string(), a.prefix)).collect();
    assert_eq!(found, [("10.0.0.5".to_owned(), Some(24)), ("fe80::1".to_owned(), None)]);
}
