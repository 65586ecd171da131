# A container from a downloaded OS template, and a clone of a container template.

terraform {
  required_providers {
    proxmox = { source = "bpg/proxmox" }
  }
}

variable "cores" { default = 1 }
variable "disk_gb" { default = 4 }
variable "started" { default = true }

resource "proxmox_virtual_environment_download_file" "debian" {
  node_name    = "pve1"
  datastore_id = "local"
  content_type = "vztmpl"
  url          = "https://images.example/debian-13-standard_13.1-2_amd64.tar.zst"
}

resource "proxmox_virtual_environment_container" "cache" {
  node_name    = "pve1"
  vm_id        = 200
  description  = "Package cache"
  tags         = ["cache", "lab"]
  unprivileged = true
  started      = var.started

  operating_system {
    template_file_id = proxmox_virtual_environment_download_file.debian.id
    type             = "debian"
  }

  cpu { cores = var.cores }
  features { nesting = true }
  startup { order = 3 }

  memory {
    dedicated = 1024
    swap      = 256
  }

  disk {
    datastore_id = "local-lvm"
    size         = var.disk_gb
  }

  mount_point {
    volume = "fast-ssd"
    size   = "10G"
    path   = "/var/cache"
    backup = true
  }

  network_interface {
    name     = "eth0"
    vlan_id  = 20
    firewall = true
  }

  initialization {
    hostname = "cache"

    dns {
      domain  = "lab.example"
      servers = ["192.0.2.1", "192.0.2.2"]
    }
    ip_config {
      ipv4 {
        address = "192.0.2.60/24"
        gateway = "192.0.2.1"
      }
    }
    user_account {
      password = "hunter2-in-the-stack"
      keys     = ["ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA test"]
    }
  }
}

resource "proxmox_virtual_environment_container" "copy" {
  node_name = "pve1"
  vm_id     = 201

  clone {
    vm_id        = 9100
    datastore_id = "local-lvm"
  }

  initialization {
    hostname = "copy"
  }
}

output "address" {
  value = var.started ? lookup(proxmox_virtual_environment_container.cache.ipv4, "eth0", "") : ""
}
