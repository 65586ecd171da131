# A bond, VLANs and a bridge with a VM on it, for the real provider to build on the simulator.

terraform {
  required_providers {
    proxmox = { source = "bpg/proxmox" }
  }
}

variable "changed" { default = false }

resource "proxmox_network_linux_bond" "uplink" {
  node_name             = "pve1"
  name                  = "bond0"
  slaves                = ["eno2", "eno3"]
  bond_mode             = "802.3ad"
  bond_xmit_hash_policy = var.changed ? "layer3+4" : "layer2+3"
  mtu                   = 9000
  comment               = "To both switches"
}

resource "proxmox_network_linux_bridge" "guests" {
  node_name  = "pve1"
  name       = "vmbr1"
  ports      = [proxmox_network_linux_bond.uplink.name]
  address    = var.changed ? "10.1.0.3/24" : "10.1.0.2/24"
  address6   = "fd00:1::2/64"
  vlan_aware = true
  vids       = "10 20-29"
  mtu        = var.changed ? null : 9000
  comment    = "Guests"
}

resource "proxmox_network_linux_vlan" "dotted" {
  node_name = "pve1"
  name      = "${proxmox_network_linux_bridge.guests.name}.20"
  address   = "10.20.0.2/24"
}

resource "proxmox_network_linux_vlan" "named" {
  node_name = "pve2"
  name      = "storage"
  interface = "eno4"
  vlan      = var.changed ? 31 : 30
  comment   = "Storage"
}

resource "proxmox_virtual_environment_vm" "web" {
  name            = "web"
  node_name       = "pve1"
  stop_on_destroy = true

  network_device { bridge = proxmox_network_linux_bridge.guests.name }
}
