# An image, a VM from it, and a clone of a template, for the real provider to build on the simulator.

terraform {
  required_providers {
    proxmox = { source = "bpg/proxmox" }
  }
}

variable "cores" { default = 2 }
variable "disk_gb" { default = 8 }
variable "node" { default = "pve1" }
variable "clones" { default = 0 }

resource "proxmox_virtual_environment_download_file" "debian" {
  node_name          = "pve1"
  datastore_id       = "local"
  content_type       = "import"
  url                = "https://images.example/debian-13.qcow2"
  checksum           = sha256("a made-up image has whatever checksum it is asked for")
  checksum_algorithm = "sha256"
}

resource "proxmox_virtual_environment_pool" "lab" {
  pool_id = "lab"
}

resource "proxmox_virtual_environment_vm" "web" {
  name        = "web"
  node_name   = var.node
  migrate     = true
  pool_id     = proxmox_virtual_environment_pool.lab.id
  description = "Front end"
  tags        = ["lab", "web"]

  agent { enabled = true }
  cpu { cores = var.cores }
  memory { dedicated = 2048 }

  disk {
    interface    = "scsi0"
    datastore_id = "local-lvm"
    import_from  = proxmox_virtual_environment_download_file.debian.id
    size         = var.disk_gb
  }

  network_device {
    bridge  = "vmbr0"
    vlan_id = 20
  }

  initialization {
    ip_config {
      ipv4 {
        address = "192.0.2.50/24"
        gateway = "192.0.2.1"
      }
    }
    user_account {
      username = "admin"
      password = "hunter2-in-the-stack"
      keys     = ["ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA test"]
    }
  }
}

resource "proxmox_virtual_environment_vm" "copy" {
  count     = var.clones
  name      = "copy-${count.index}"
  node_name = "pve1"

  clone {
    vm_id        = 9000
    datastore_id = "fast-ssd"
  }

  memory { dedicated = 1024 }
}

output "address" {
  value = proxmox_virtual_environment_vm.web.ipv4_addresses[1][0]
}
