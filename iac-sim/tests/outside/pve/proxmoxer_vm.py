"""Create, read and delete a VM with proxmoxer, a client that this project did not write.

usage: iac-sim [--log FILE] -- python proxmoxer_vm.py     (needs: pip install proxmoxer requests)
"""

import os
import re
import sys
from urllib.parse import urlsplit

import urllib3
from proxmoxer import ProxmoxAPI, ResourceException
from proxmoxer.tools import Tasks


def connect() -> ProxmoxAPI:
    endpoint = urlsplit(os.environ["PROXMOX_VE_ENDPOINT"])
    if endpoint.hostname != "127.0.0.1":
        sys.exit("this script is for the simulator only: run it under iac-sim")
    token_id, secret = os.environ["PROXMOX_VE_API_TOKEN"].split("=")
    user, token_name = token_id.split("!")
    os.environ["no_proxy"] = endpoint.hostname
    urllib3.disable_warnings(urllib3.exceptions.InsecureRequestWarning)
    return ProxmoxAPI(
        endpoint.hostname,
        port=endpoint.port,
        user=user,
        token_name=token_name,
        token_value=secret,
        verify_ssl=False,
    )


def finish(api: ProxmoxAPI, upid: str) -> None:
    status = Tasks.blocking_status(api, upid, timeout=60, polling_interval=0.02)
    assert status["exitstatus"] == "OK", status


def main() -> None:
    api = connect()
    assert [node["node"] for node in api.nodes.get()] == ["pve1", "pve2", "pve3"]
    node = api.nodes("pve2")
    vmid = int(api.cluster.nextid.get())
    vm = node.qemu(vmid)

    created = node.qemu.create(
        vmid=vmid,
        name="outside",
        cores=2,
        memory=2048,
        tags="Web;db",
        scsi0="local-lvm:8,ssd=1",
        net0="model=virtio,bridge=vmbr0",
    )
    assert Tasks.decode_upid(created)["type"] == "qmcreate"
    finish(api, created)

    config = vm.config.get()
    assert (config["name"], config["cores"]) == ("outside", 2), config
    assert (config["memory"], config["tags"]) == ("2048", "db;web"), config
    assert config["scsi0"] == f"local-lvm:vm-{vmid}-disk-0,size=8G,ssd=1", config
    assert re.fullmatch(r"virtio=BC:24:11(:[0-9A-F]{2}){3},bridge=vmbr0", config["net0"])
    listed = api.cluster.resources.get(type="vm")
    assert [(entry["vmid"], entry["node"]) for entry in listed] == [(vmid, "pve2")]

    finish(api, vm.status.start.post())
    assert vm.status.current.get()["status"] == "running"
    finish(api, vm.status.stop.post())
    finish(api, vm.delete(purge=1))

    assert node.qemu.get() == []
    assert node.storage("local-lvm").content.get() == []
    try:
        vm.config.get()
    except ResourceException as error:
        assert error.status_code == 500, error
        assert f"{vmid}.conf' does not exist" in error.content, error
    else:
        raise AssertionError("the deleted VM can still be read")
    print(f"proxmoxer created, read and deleted VM {vmid}")


if __name__ == "__main__":
    main()
