# Many VMs from one template in a vApp that exists, each with its own address and first-boot script.

terraform {
  required_providers {
    vcd = { source = "vmware/vcd", version = "~> 3.14" }
  }
}

variable "first_boot" {
  type = bool
}

variable "db_memory" {
  type    = number
  default = 4096
}

locals {
  machines = {
    web = { ip = "172.30.21.100", memory = 2048 }
    db  = { ip = "172.30.21.101", memory = var.db_memory }
  }
}

data "vcd_catalog" "images" {
  name = "templates"
}

data "vcd_catalog_vapp_template" "linux" {
  catalog_id = data.vcd_catalog.images.id
  name       = "alma-9"
}

resource "vcd_vapp_vm" "VMs" {
  for_each = local.machines

  name             = each.key
  computer_name    = each.key
  vapp_name        = "demo"
  vapp_template_id = data.vcd_catalog_vapp_template.linux.id
  cpus             = 2
  cpu_cores        = 2
  memory           = each.value.memory

  customization {
    enabled    = var.first_boot
    initscript = "#!/bin/sh\n[ \"$1\" = postcustomization ] && echo '<${each.value.ip}/16>' > /etc/motd\n"
  }

  network {
    name               = "app-net"
    type               = "org"
    is_primary         = true
    ip                 = each.value.ip
    ip_allocation_mode = "MANUAL"
  }
}
