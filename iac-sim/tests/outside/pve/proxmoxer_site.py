"""Build a site around a VM with proxmoxer, and take it down again.

usage: iac-sim [--log FILE] -- python proxmoxer_site.py     (needs: pip install proxmoxer requests)
"""

import os
from collections.abc import Callable
from urllib.parse import urlsplit

from proxmoxer import ProxmoxAPI, ResourceException
from proxmoxer_vm import connect, finish

VMID = 100


def refusal(call: Callable[[], object]) -> int:
    try:
        call()
    except ResourceException as error:
        return error.status_code
    raise AssertionError("the call was not refused")


def build_networks(api: ProxmoxAPI) -> None:
    network = api.nodes("pve1").network
    network.post(iface="bond0", type="bond", slaves="eno2 eno3", bond_mode="802.3ad")
    network.post(iface="vmbr1", type="bridge", bridge_ports="bond0", autostart=1)
    assert "active" not in network("vmbr1").get()
    finish(api, network.put())
    assert network("bond0").get()["active"] == 1

    sdn = api.cluster.sdn
    lock = {"lock-token": sdn.lock.post()}
    sdn.zones.post(zone="lab", type="vlan", bridge="vmbr1", nodes="pve1", **lock)
    assert refusal(lambda: sdn.vnets.post(vnet="apps", zone="lab", tag=20)) == 500
    sdn.vnets.post(vnet="apps", zone="lab", tag=20, **lock)
    sdn.vnets("apps").subnets.post(type="subnet", subnet="10.0.0.0/24", **lock)
    assert [vnet["state"] for vnet in sdn.vnets.get(pending=1)] == ["new"]
    finish(api, sdn.put(**lock, **{"release-lock": 1}))
    assert api.nodes("pve1").sdn.zones.get() == [{"zone": "lab", "status": "available"}]


def protect(api: ProxmoxAPI) -> None:
    firewall = api.cluster.firewall
    firewall.ipset.post(name="admins")
    firewall.ipset("admins").post(cidr="203.0.113.0/24")
    assert firewall.ipset("admins")("203.0.113.0/24").get()["cidr"] == "203.0.113.0/24"
    firewall.groups.post(group="ssh")
    firewall.groups("ssh").post(type="in", action="ACCEPT", macro="SSH", source="+dc/admins")

    rules = api.nodes("pve1").qemu(VMID).firewall.rules
    rules.post(type="group", action="ssh", enable=1)
    rules.post(type="in", action="DROP", enable=1)
    digest = rules.get()[0]["digest"]
    rules("0").put(moveto=2, digest=digest)
    assert [rule["action"] for rule in rules.get()] == ["ssh", "DROP"]
    assert refusal(lambda: rules("0").delete(digest=digest)) == 500

    api.cluster.backup.post(id="nightly", schedule="02:00", vmid=VMID, storage="fast-ssd")
    api.cluster.ha.resources.post(sid=f"vm:{VMID}", state="started")
    api.cluster.ha.rules.post(
        rule="home", type="node-affinity", resources=f"vm:{VMID}", nodes="pve1"
    )


def delegate(api: ProxmoxAPI) -> ProxmoxAPI:
    """Returns a client whose new token may look at the pool's guests and do no more."""
    api.access.groups.post(groupid="ops")
    api.access.roles.post(roleid="Watcher", privs="VM.Audit")
    api.access.users.post(userid="ci@pve", groups="ops")
    api.access.acl.put(path="/pool/prod", roles="Watcher", groups="ops")
    token = api.access.users("ci@pve").token("watch").post(privsep=0)
    endpoint = urlsplit(os.environ["PROXMOX_VE_ENDPOINT"])
    return ProxmoxAPI(
        endpoint.hostname,
        port=endpoint.port,
        user="ci@pve",
        token_name="watch",
        token_value=token["value"],
        verify_ssl=False,
    )


def main() -> None:
    api = connect()
    node = api.nodes("pve1")
    build_networks(api)
    api.pools.post(poolid="prod")
    finish(api, node.qemu.create(vmid=VMID, pool="prod", net0="virtio,bridge=apps"))
    protect(api)

    watcher = delegate(api)
    watched = watcher.nodes("pve1").qemu(VMID)
    assert watched.status.current.get()["status"] == "running", "HA starts it on the vnet"
    assert refusal(watched.status.stop.post) == 403
    api.access.users("ci@pve").delete()
    assert refusal(watcher.version.get) == 401

    finish(api, node.qemu(VMID).status.stop.post())
    finish(api, node.qemu(VMID).delete(purge=1))
    assert api.cluster.backup.get() == api.cluster.ha.rules.get() == []
    api.pools.delete(poolid="prod")
    sdn = api.cluster.sdn
    sdn.vnets("apps").subnets("lab-10.0.0.0-24").delete()
    sdn.vnets("apps").delete()
    sdn.zones("lab").delete()
    node.network("vmbr1").delete()
    finish(api, sdn.put())
    assert [bridge["iface"] for bridge in node.network.get(type="any_bridge")] == ["vmbr0"]
    print("proxmoxer built a site and took it down")


if __name__ == "__main__":
    main()
