terraform {
  required_providers {
    proxmox = { source = "registry.opentofu.org/bpg/proxmox" }
  }
}

variable "size" { type = number }

resource "proxmox_virtual_environment_vm" "vm" {
  count     = var.size
  name      = "vm${count.index}"
  node_name = "pve${count.index % 3 + 1}"
  vm_id     = 1000 + count.index

  cpu { cores = 2 }
  memory { dedicated = 128 }
  network_device { bridge = "vmbr0" }

  disk {
    interface    = "scsi0"
    datastore_id = "local-lvm"
    size         = 1
  }
}
