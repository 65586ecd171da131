use pve_client::api::{GuestKind, PowerState};
use serde_json::json;

use super::server::{Server, on};

#[tokio::test]
async fn the_identity_comes_from_the_first_node_that_answers() {
    let mut steps = vec![on("GET /nodes").data(json!([
        {"node": "pve3", "status": "online"},
        {"node": "pve1", "status": "offline"},
        {"node": "pve2", "status": "online"},
    ]))];
    steps.extend(vec![on("GET /nodes/pve2/certificates/info").raw("595 No route", ""); 3]);
    steps.push(on("GET /nodes/pve3/certificates/info").data(json!([
        {"filename": "pve-ssl.pem", "fingerprint": "00:11"},
        {"filename": "pve-root-ca.pem", "fingerprint": "ab:CD"},
    ])));
    let server = Server::start(steps).await;
    assert_eq!(server.client().await.cluster_identity().await.unwrap(), "AB:CD");
}

#[tokio::test]
async fn listings_take_numbers_strings_and_gaps() {
    let server = Server::start([
        on("GET /nodes").data(json!([{"node": "a", "status": "online", "maxcpu": "8", "new": {}}])),
        on("GET /nodes/a/network?type=any_bridge").data(json!([
            {"iface": "vmbr0", "type": "bridge", "active": 1, "bridge_vlan_aware": "1"},
            {"iface": "vnet1", "type": "vnet"},
        ])),
        on("GET /cluster/resources?type=vm").data(json!([
            {"vmid": "100", "type": "qemu", "node": "a", "name": 42, "status": "running",
             "tags": "db;web", "template": 0, "maxmem": 2147483648u64, "pool": "p"},
            {"vmid": 101, "type": "lxc", "node": "b", "status": "unknown", "tags": " "},
        ])),
    ])
    .await;
    let client = server.client().await;
    let node = client.nodes().await.unwrap().remove(0);
    assert_eq!((node.online, node.cpus, node.memory), (true, Some(8), None));
    let bridges = client.bridges("a").await.unwrap();
    assert_eq!((bridges[0].vlan_aware, bridges[1].name.as_str()), (true, "vnet1"));
    let [vm, container] = &client.guests().await.unwrap()[..] else { panic!("not two guests") };
    assert_eq!((vm.vmid, vm.name.as_deref(), vm.power), (100, Some("42"), PowerState::Running));
    assert_eq!((vm.tags.join("+").as_str(), vm.memory), ("db+web", Some(2 << 30)));
    assert_eq!((container.kind, container.power), (GuestKind::Container, PowerState::Unknown));
    assert!(container.tags.is_empty() && container.name.is_none());
}

#[tokio::test]
async fn a_vmid_is_free_taken_or_an_error() {
    let refusal = |vmid, why| {
        on(format!("GET /cluster/nextid?vmid={vmid}")).json(
            "400 Parameter verification failed.",
            json!({"data": null, "errors": {"vmid": why}}),
        )
    };
    let server = Server::start([
        on("GET /cluster/nextid?vmid=100").data(json!("100")),
        refusal(101, "VM 101 already exists"),
        refusal(5, "invalid format - value does not look like a valid VM ID"),
    ])
    .await;
    let client = server.client().await;
    assert!(client.is_vmid_free(100).await.unwrap());
    assert!(!client.is_vmid_free(101).await.unwrap());
    assert_eq!(client.is_vmid_free(5).await.unwrap_err().status(), Some(400));
}
