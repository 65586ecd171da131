# Every part of the firewall, for the real provider to build on the simulator.

terraform {
  required_providers {
    proxmox = { source = "bpg/proxmox" }
  }
}

variable "changed" { default = false }

resource "proxmox_virtual_environment_vm" "web" {
  name      = "web"
  node_name = "pve1"
  vm_id     = 100
  started   = false

  network_device { firewall = true }
}

resource "proxmox_virtual_environment_cluster_firewall" "cluster" {
  enabled        = true
  ebtables       = false
  input_policy   = var.changed ? "REJECT" : "DROP"
  output_policy  = "ACCEPT"
  forward_policy = "ACCEPT"

  log_ratelimit {
    enabled = true
    burst   = 10
    rate    = "5/second"
  }
}

resource "proxmox_node_firewall" "pve1" {
  node_name        = "pve1"
  enabled          = true
  log_level_in     = var.changed ? "info" : "alert"
  nf_conntrack_max = 524288
}

resource "proxmox_virtual_environment_firewall_options" "web" {
  node_name    = "pve1"
  vm_id        = proxmox_virtual_environment_vm.web.vm_id
  enabled      = true
  dhcp         = true
  ipfilter     = var.changed
  input_policy = "DROP"
  log_level_in = "info"
}

resource "proxmox_virtual_environment_firewall_alias" "office" {
  name    = "office"
  cidr    = var.changed ? "198.51.100.0/25" : "198.51.100.0/24"
  comment = "The office"
}

resource "proxmox_virtual_environment_firewall_alias" "database" {
  node_name = "pve1"
  vm_id     = proxmox_virtual_environment_vm.web.vm_id
  name      = "database"
  cidr      = "192.0.2.40"
}

resource "proxmox_virtual_environment_firewall_ipset" "admins" {
  name    = "admins"
  comment = "Who may log in"

  cidr {
    name    = "203.0.113.0/24"
    comment = "VPN"
  }
  cidr {
    name    = "203.0.113.7"
    nomatch = true
  }
}

resource "proxmox_virtual_environment_firewall_ipset" "filter" {
  node_name = "pve1"
  vm_id     = proxmox_virtual_environment_vm.web.vm_id
  name      = "ipfilter-net0"

  cidr { name = "192.0.2.50" }
}

resource "proxmox_virtual_environment_cluster_firewall_security_group" "web" {
  name    = "web"
  comment = var.changed ? "Public" : "Web servers"

  rule {
    type    = "in"
    action  = "ACCEPT"
    proto   = "tcp"
    dport   = var.changed ? "443" : "80,443"
    comment = "HTTP"
    log     = "info"
  }
  rule {
    type   = "in"
    action = "ACCEPT"
    macro  = "SSH"
    source = "+${proxmox_virtual_environment_firewall_ipset.admins.name}"
  }
}

resource "proxmox_virtual_environment_firewall_rules" "cluster" {
  dynamic "rule" {
    for_each = var.changed ? ["3128", "8006", "22"] : ["22", "8006"]
    content {
      type   = "in"
      action = "ACCEPT"
      proto  = "tcp"
      dport  = rule.value
      source = proxmox_virtual_environment_firewall_alias.office.name
    }
  }
}

resource "proxmox_virtual_environment_firewall_rules" "pve1" {
  node_name = "pve1"

  rule {
    type    = "out"
    action  = "REJECT"
    proto   = "tcp"
    dport   = "25"
    enabled = var.changed
  }
}

resource "proxmox_virtual_environment_firewall_rules" "web" {
  node_name = "pve1"
  vm_id     = proxmox_virtual_environment_vm.web.vm_id

  rule {
    security_group = proxmox_virtual_environment_cluster_firewall_security_group.web.name
    iface          = "net0"
    comment        = "From the group"
  }
  rule {
    type   = "out"
    action = "ACCEPT"
    proto  = "tcp"
    dport  = "5432"
    dest   = proxmox_virtual_environment_firewall_alias.database.name
  }
}
