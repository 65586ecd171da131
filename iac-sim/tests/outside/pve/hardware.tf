# An uploaded ISO, and a VM with every kind of device that an API token may add.

terraform {
  required_providers {
    proxmox = { source = "bpg/proxmox" }
  }
}

variable "display" { default = "serial0" }
variable "protected" { default = true }

resource "proxmox_virtual_environment_file" "tools" {
  node_name    = "pve2"
  datastore_id = "local"
  content_type = "iso"

  source_file {
    path = "tools.iso"
  }
}

resource "proxmox_virtual_environment_vm" "workstation" {
  name       = "workstation"
  node_name  = "pve2"
  vm_id      = 120
  machine    = "q35"
  bios       = "ovmf"
  protection = var.protected

  operating_system { type = "l26" }
  memory { dedicated = 4096 }

  cpu {
    cores = 4
    numa  = true
  }

  dynamic "numa" {
    for_each = ["0-1", "2-3"]
    content {
      device = "numa${numa.key}"
      cpus   = numa.value
      memory = 2048
      # The provider does not read back a node without this.
      hostnodes = "0"
    }
  }

  disk {
    interface    = "scsi0"
    datastore_id = "local-lvm"
    size         = 8
  }

  efi_disk {
    datastore_id = "local-lvm"
    type         = "4m"
  }

  tpm_state { datastore_id = "local-lvm" }
  cdrom { file_id = proxmox_virtual_environment_file.tools.id }
  network_device { bridge = "vmbr0" }
  serial_device {}
  vga { type = var.display }
  rng { source = "/dev/urandom" }

  watchdog {
    enabled = true
    action  = "reset"
  }

  hostpci {
    device  = "hostpci0"
    mapping = "gpu"
    pcie    = true
    rombar  = true
  }

  usb {
    mapping = "dongle"
    usb3    = true
  }

  startup {
    order      = 2
    up_delay   = 30
    down_delay = 60
  }

  initialization {
    user_data_file_id = "fast-ssd:snippets/user.yaml"
  }
}
