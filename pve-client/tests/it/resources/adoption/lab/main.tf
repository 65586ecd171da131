# What the example `pve-lab` takes the place of, with a keyed module, a database and a clone.

terraform {
  required_providers {
    proxmox = { source = "bpg/proxmox" }
  }
}

variable "gateway" {}

variable "servers" {
  type = map(object({
    address     = string
    node        = optional(string, "pve1")
    cores       = optional(number, 2)
    memory      = optional(number, 4096)
    disk_gb     = optional(number, 32)
    tags        = optional(list(string))
    description = optional(string)
  }))
}

resource "proxmox_virtual_environment_vm" "web" {
  for_each = var.servers

  name        = each.key
  node_name   = each.value.node
  tags        = each.value.tags
  description = each.value.description

  cpu { cores = each.value.cores }
  memory { dedicated = each.value.memory }
  network_device { bridge = "vmbr0" }

  disk {
    interface    = "scsi0"
    datastore_id = "local-lvm"
    size         = each.value.disk_gb
  }

  initialization {
    ip_config {
      ipv4 {
        address = each.value.address
        gateway = var.gateway
      }
    }
  }
}

module "web_servers" {
  source   = "./module"
  for_each = { srv-web01 = "192.168.10.21", srv-web02 = "192.168.10.23" }

  name = each.key
  ip   = each.value
}

resource "proxmox_virtual_environment_file" "tools" {
  node_name    = "pve1"
  datastore_id = "local"
  content_type = "iso"

  source_file {
    path      = "tools.txt"
    file_name = "tools.iso"
  }
}

resource "proxmox_virtual_environment_vm" "db" {
  name      = "db"
  node_name = "pve1"

  protection = true

  tpm_state { datastore_id = "local-lvm" }
  serial_device {}
  vga { type = "serial0" }
  startup { order = 1 }

  cdrom { file_id = proxmox_virtual_environment_file.tools.id }

  disk {
    interface    = "virtio0"
    datastore_id = "local-lvm"
    size         = 100
  }

  initialization {
    user_account {
      username = "ops"
      password = "made-up-for-a-fixture"
    }
  }
}

resource "proxmox_virtual_environment_vm" "copy" {
  name      = "copy"
  node_name = "pve1"

  clone { vm_id = 9000 }
}

output "web_server_ips" {
  value = { for name, server in var.servers : name => split("/", server.address)[0] }
}
