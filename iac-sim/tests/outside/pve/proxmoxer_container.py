"""Upload an OS template and run a container with proxmoxer, a client this project did not write.

usage: iac-sim [--log FILE] -- python proxmoxer_container.py
"""

import hashlib
import os
import tempfile
from pathlib import Path

from proxmoxer import ProxmoxAPI, ResourceException
from proxmoxer_vm import connect, finish

ARCHIVE = "debian-13.tar.zst"


def upload(api: ProxmoxAPI, node: str) -> str:
    storage = api.nodes(node).storage("local")
    content = os.urandom(3 << 20)
    checksum = {"checksum-algorithm": "sha512", "checksum": hashlib.sha512(content).hexdigest()}
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, ARCHIVE)
        path.write_bytes(content)
        with path.open("rb") as file:
            finish(api, storage.upload.post(content="vztmpl", **checksum, filename=file))
    [listed] = storage.content.get()
    assert (listed["volid"], listed["size"]) == (f"local:vztmpl/{ARCHIVE}", len(content)), listed
    return listed["volid"]


def main() -> None:
    api = connect()
    node, other = api.nodes("pve2"), api.nodes("pve3")
    container = node.lxc(200)
    created = node.lxc.create(
        vmid=200,
        ostemplate=upload(api, "pve2"),
        hostname="outside",
        rootfs="local-lvm:4",
        mp0="local-lvm:1,backup=1,mp=/data",
        net0="bridge=vmbr0,name=eth0,ip=192.0.2.7/24",
        features="nesting=1",
    )
    finish(api, created)
    config = container.config.get()
    assert config["mp0"] == "local-lvm:vm-200-disk-1,mp=/data,backup=1,size=1G", config
    try:
        container.config.put(features="nesting=1,keyctl=1")
    except ResourceException as error:
        assert error.status_code == 403, error
    else:
        raise AssertionError("a token changed a feature that only root may")

    finish(api, container.clone.post(newid=201, hostname="copy"))
    finish(api, container.move_volume.post(volume="mp0", storage="fast-ssd", delete=1))
    finish(api, container.status.start.post())
    assert container.interfaces.get()[1]["inet"] == "192.0.2.7/24"
    finish(api, container.resize.put(disk="rootfs", size="+2G"))
    container.config.put(memory=1024, tty=1)
    assert [it["key"] for it in container.pending.get() if "pending" in it] == ["tty"]

    finish(api, container.migrate.post(target="pve3", restart=1))
    status = other.lxc(200).status.current.get()
    assert (status["status"], status["maxdisk"]) == ("running", 6 << 30), status
    assert other.status.get()["memory"]["used"] > node.status.get()["memory"]["used"]

    finish(api, other.lxc(200).delete(force=1))
    finish(api, node.lxc(201).delete())
    assert api.cluster.resources.get(type="vm") == []
    print("proxmoxer uploaded a template, and created, cloned, migrated and deleted a container")


if __name__ == "__main__":
    main()
