//! OpenTofu and the real bpg/proxmox provider.

use iac_sim::pve::RuleList;
use serde_json::{Value, json};

use super::{Pve, members};
use crate::tofu::Tofu;

/// Applies a stack, then its changed form, and destroys it. Each apply leaves an empty plan and is
/// followed by `check`, and the `listings` end as they began.
fn lifecycle(stack: &str, listings: &[&str], check: impl Fn(&Pve, &Tofu, bool)) {
    let pve = Pve::logged();
    let read = || Vec::from_iter(listings.iter().map(|path| pve.get(path)));
    let before = read();
    let tofu = Tofu::init(stack, pve.env());
    for changed in [false, true] {
        tofu.converge(&[&format!("-var=changed={changed}")]);
        check(&pve, &tofu, changed);
    }
    tofu.run(&["destroy", "-auto-approve", "-var=changed=true"]);
    assert_eq!(read(), before);
    assert!(pve.tasks().iter().all(|task| !task.failed()), "{:#?}", pve.tasks());
    let refused: Vec<_> = pve.exchanges().into_iter().filter(|it| it.status == Some(501)).collect();
    assert_eq!(refused, [], "the provider called something that is not simulated");
}

#[test]
#[ignore = "needs `tofu` on the PATH and the provider's binary in IAC_PLUGIN_DIR"]
fn firewall() {
    let listings = [
        "/cluster/firewall/rules",
        "/cluster/firewall/groups",
        "/cluster/firewall/aliases",
        "/cluster/firewall/ipset",
        "/nodes/pve1/firewall/rules",
    ];
    let stack = include_str!("../../../outside/pve/site/firewall.tf");
    lifecycle(stack, &listings, |pve, _, changed| {
        let ports =
            |list| Value::from_iter(pve.firewall_rules(&list).iter().map(|it| it["dport"].clone()));
        let expected = if changed { json!(["3128", "8006", "22"]) } else { json!(["22", "8006"]) };
        assert_eq!(ports(RuleList::Cluster), expected);
        assert_eq!(ports(RuleList::Guest(100)), json!([null, "5432"]));
        assert_eq!(pve.column("/nodes/pve1/firewall/rules", "enable"), [u8::from(changed)]);
    });
}

#[test]
#[ignore = "needs `tofu` on the PATH and the provider's binary in IAC_PLUGIN_DIR"]
fn network() {
    let listings = ["/nodes/pve1/network?type=bridge", "/nodes/pve2/network"];
    let stack = include_str!("../../../outside/pve/site/network.tf");
    lifecycle(stack, &listings, |pve, _, changed| {
        assert!(pve.vm_named("web").unwrap().running);
        assert_eq!(pve.staged_network_changes("pve1"), None);
        let expected =
            if changed { json!(["10.1.0.3", null]) } else { json!(["10.1.0.2", "9000"]) };
        assert_eq!(members(&pve.get("/nodes/pve1/network/vmbr1"), "address mtu"), expected);
    });
}

#[test]
#[ignore = "needs `tofu` on the PATH and the provider's binary in IAC_PLUGIN_DIR"]
fn sdn() {
    let listings = ["/cluster/sdn/zones?pending=1", "/nodes/pve1/network?type=any_bridge"];
    lifecycle(include_str!("../../../outside/pve/site/sdn.tf"), &listings, |pve, _, changed| {
        assert!(pve.vm_named("web").unwrap().running && !pve.sdn_is_pending());
        assert_eq!(pve.bridges("pve3"), ["vmbr0", "dmz"]);
        assert_eq!(pve.get("/cluster/sdn/vnets/dmz?running=1")["tag"], 40 + u8::from(changed));
    });
}

#[test]
#[ignore = "needs `tofu` on the PATH and the provider's binary in IAC_PLUGIN_DIR"]
fn pools_ha_backups_and_access() {
    let listings = [
        "/pools",
        "/cluster/ha/resources",
        "/cluster/ha/rules",
        "/cluster/backup",
        "/access/users",
        "/access/groups",
        "/access/roles",
        "/access/acl",
    ];
    let stack = include_str!("../../../outside/pve/site/admin.tf");
    lifecycle(stack, &listings, |pve, tofu, changed| {
        let token = tofu.run(&["output", "-raw", "token"]);
        let header = format!("Authorization: PVEAPIToken={token}\r\n");
        let read = |vmid| pve.send("GET", &format!("/nodes/pve1/qemu/{vmid}/config"), &header, "");
        assert_eq!([100, 101].map(|vmid| read(vmid).unwrap().status), [200, 403]);
        assert_eq!(pve.has_privilege("ci@pve!deploy", "/vms/100", "VM.PowerMgmt"), !changed);
        assert_eq!(pve.get("/cluster/backup/weekly")["enabled"], u8::from(changed));
        assert_eq!(pve.column("/cluster/ha/resources", "sid"), ["vm:100", "vm:101"]);
    });
}
