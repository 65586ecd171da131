terraform {
  required_providers {
    vcd = { source = "registry.opentofu.org/vmware/vcd" }
  }
}

variable "size" { type = number }
variable "vapps" { type = number }

data "vcd_catalog" "images" {
  name = "templates"
}

data "vcd_catalog_vapp_template" "linux" {
  catalog_id = data.vcd_catalog.images.id
  name       = "alma-9"
}

resource "vcd_vapp_vm" "vm" {
  count            = var.size
  name             = "vm${count.index}"
  computer_name    = "vm${count.index}"
  vapp_name        = "app${count.index % var.vapps}"
  vapp_template_id = data.vcd_catalog_vapp_template.linux.id
  cpus             = 2
  memory           = 2048
}
