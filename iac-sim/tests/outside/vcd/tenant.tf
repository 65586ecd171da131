# One of each other resource and data source. `grown` changes every resource in place.

terraform {
  required_providers {
    vcd = { source = "vmware/vcd", version = "~> 3.14" }
  }
}

variable "grown" {
  type    = bool
  default = false
}

data "vcd_catalog" "images" {
  name = "templates"
}

data "vcd_catalog_vapp_template" "linux" {
  catalog_id = data.vcd_catalog.images.id
  name       = "alma-9"
}

data "vcd_vapp" "demo" {
  name = "demo"
}

data "vcd_storage_profile" "fast" {
  name = "fast"
}

data "vcd_vm_sizing_policy" "size" {
  name = var.grown ? "large" : "medium"
}

data "vcd_nsxt_edgegateway" "edge" {
  name = "edge"
}

data "vcd_network_routed_v2" "app" {
  edge_gateway_id = data.vcd_nsxt_edgegateway.edge.id
  name            = "app-net"
}

data "vcd_nsxt_app_port_profile" "https" {
  context_id = data.vcd_nsxt_edgegateway.edge.owner_id
  scope      = "SYSTEM"
  name       = "HTTPS"
}

resource "vcd_network_routed_v2" "dmz" {
  edge_gateway_id = data.vcd_nsxt_edgegateway.edge.id
  name            = "dmz"
  gateway         = "10.9.0.1"
  prefix_length   = 24
  dns1            = "10.9.0.2"

  static_ip_pool {
    start_address = "10.9.0.10"
    end_address   = var.grown ? "10.9.0.99" : "10.9.0.19"
  }
}

resource "vcd_nsxt_ip_set" "office" {
  edge_gateway_id = data.vcd_nsxt_edgegateway.edge.id
  name            = "office"
  ip_addresses    = concat(["198.51.100.0/24"], var.grown ? ["192.0.2.1-192.0.2.9"] : [])
}

resource "vcd_nsxt_firewall" "edge" {
  edge_gateway_id = data.vcd_nsxt_edgegateway.edge.id

  rule {
    name                 = "office in"
    action               = var.grown ? "REJECT" : "ALLOW"
    direction            = "IN"
    ip_protocol          = "IPV4"
    source_ids           = [vcd_nsxt_ip_set.office.id]
    app_port_profile_ids = [data.vcd_nsxt_app_port_profile.https.id]
  }
}

resource "vcd_nsxt_nat_rule" "shop" {
  edge_gateway_id    = data.vcd_nsxt_edgegateway.edge.id
  name               = "shop"
  rule_type          = "DNAT"
  external_address   = data.vcd_nsxt_edgegateway.edge.primary_ip
  internal_address   = "10.9.0.10"
  dnat_external_port = var.grown ? "8443" : "443"
}

resource "vcd_independent_disk" "data" {
  name         = "data"
  size_in_mb   = var.grown ? 2048 : 1024
  bus_type     = "SCSI"
  bus_sub_type = "VirtualSCSI"
}

resource "vcd_vapp" "shop" {
  name        = "shop"
  description = var.grown ? "Carts & <tills>" : "Carts"

  metadata_entry {
    key         = "team"
    value       = "sales"
    type        = "MetadataStringValue"
    user_access = "READWRITE"
    is_system   = false
  }
}

resource "vcd_vapp_org_network" "dmz" {
  vapp_name              = vcd_vapp.shop.name
  org_network_name       = vcd_network_routed_v2.dmz.name
  reboot_vapp_on_removal = true
}

resource "vcd_vapp_vm" "cart" {
  name                   = "cart"
  vapp_name              = vcd_vapp.shop.name
  vapp_template_id       = data.vcd_catalog_vapp_template.linux.id
  sizing_policy_id       = data.vcd_vm_sizing_policy.size.id
  storage_profile        = data.vcd_storage_profile.fast.name
  cpu_hot_add_enabled    = true
  memory_hot_add_enabled = true
  guest_properties       = { "guestinfo.role" = var.grown ? "till" : "cart" }

  override_template_disk {
    bus_type    = "paravirtual"
    bus_number  = 0
    unit_number = 0
    size_in_mb  = 20480
  }

  disk {
    name        = vcd_independent_disk.data.name
    bus_number  = 1
    unit_number = 0
  }

  network {
    type               = "org"
    name               = vcd_vapp_org_network.dmz.org_network_name
    ip_allocation_mode = "POOL"
    is_primary         = true
  }

  network {
    type               = "org"
    name               = vcd_vapp_org_network.dmz.org_network_name
    ip_allocation_mode = "DHCP"
  }

  network {
    type               = "none"
    ip_allocation_mode = "NONE"
    connected          = false
  }

  metadata_entry {
    key         = "replicas"
    value       = var.grown ? "2" : "1"
    type        = "MetadataNumberValue"
    user_access = "READWRITE"
    is_system   = false
  }
}

resource "vcd_vm" "bastion" {
  name             = "bastion"
  vapp_template_id = data.vcd_catalog_vapp_template.linux.id
  memory           = var.grown ? 1024 : 512

  network {
    type               = "org"
    name               = data.vcd_network_routed_v2.app.name
    ip_allocation_mode = "POOL"
  }
}

resource "vcd_vm_internal_disk" "logs" {
  vapp_name   = vcd_vm.bastion.vapp_name
  vm_name     = vcd_vm.bastion.name
  bus_type    = "sata"
  bus_number  = 0
  unit_number = 1
  size_in_mb  = var.grown ? 200 : 100
}
