# Zones, vnets and a subnet with a VM on it, for the real provider to build on the simulator.

terraform {
  required_providers {
    proxmox = { source = "bpg/proxmox" }
  }
}

variable "changed" { default = false }

# Destroyed last, so that it commits the deletions.
resource "proxmox_sdn_applier" "last" {}

resource "proxmox_sdn_zone_simple" "lab" {
  id         = "lab"
  nodes      = ["pve1", "pve2"]
  ipam       = "pve"
  dhcp       = "dnsmasq"
  mtu        = var.changed ? 1400 : 1500
  depends_on = [proxmox_sdn_applier.last]
}

resource "proxmox_sdn_zone_vlan" "tagged" {
  id         = "tagged"
  bridge     = "vmbr0"
  depends_on = [proxmox_sdn_applier.last]
}

resource "proxmox_sdn_zone_qinq" "stacked" {
  id                    = "stacked"
  bridge                = "vmbr0"
  service_vlan          = 100
  service_vlan_protocol = "802.1ad"
  depends_on            = [proxmox_sdn_applier.last]
}

resource "proxmox_sdn_zone_vxlan" "overlay" {
  id         = "overlay"
  peers      = ["192.0.2.11", "192.0.2.12"]
  mtu        = 1450
  depends_on = [proxmox_sdn_applier.last]
}

resource "proxmox_sdn_controller_evpn" "bgp" {
  id         = "bgp"
  asn        = 65000
  peers      = ["192.0.2.11", "192.0.2.12"]
  depends_on = [proxmox_sdn_applier.last]
}

resource "proxmox_sdn_zone_evpn" "routed" {
  id                = "routed"
  controller        = proxmox_sdn_controller_evpn.bgp.id
  vrf_vxlan         = 4000
  exit_nodes        = ["pve1"]
  advertise_subnets = true
}

resource "proxmox_sdn_vnet" "apps" {
  id    = "apps"
  zone  = proxmox_sdn_zone_simple.lab.id
  alias = var.changed ? null : "Applications"
}

resource "proxmox_sdn_vnet" "dmz" {
  id            = "dmz"
  zone          = proxmox_sdn_zone_vlan.tagged.id
  tag           = var.changed ? 41 : 40
  isolate_ports = true
}

resource "proxmox_sdn_subnet" "apps" {
  vnet    = proxmox_sdn_vnet.apps.id
  cidr    = "10.10.0.0/24"
  gateway = "10.10.0.1"
  snat    = true
  dhcp_range = {
    start_address = "10.10.0.100"
    end_address   = var.changed ? "10.10.0.250" : "10.10.0.200"
  }
}

resource "proxmox_sdn_applier" "changes" {
  lifecycle {
    replace_triggered_by = [proxmox_sdn_vnet.apps]
  }
  depends_on = [
    proxmox_sdn_subnet.apps,
    proxmox_sdn_vnet.dmz,
    proxmox_sdn_zone_evpn.routed,
    proxmox_sdn_zone_qinq.stacked,
    proxmox_sdn_zone_vxlan.overlay,
  ]
}

resource "proxmox_virtual_environment_vm" "web" {
  name            = "web"
  node_name       = "pve1"
  stop_on_destroy = true
  depends_on      = [proxmox_sdn_applier.changes]

  network_device { bridge = proxmox_sdn_vnet.apps.id }
}
