terraform {
  required_providers {
    proxmox = { source = "bpg/proxmox" }
  }
}

variable "name" {}
variable "ip" {}

resource "proxmox_virtual_environment_vm" "this" {
  name      = var.name
  node_name = "pve1"

  network_device { bridge = "vmbr0" }

  initialization {
    ip_config {
      ipv4 { address = "${var.ip}/24" }
    }
  }
}
