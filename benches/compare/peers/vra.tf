terraform {
  required_providers {
    vra = { source = "registry.opentofu.org/vmware/vra" }
  }
}

variable "size" { type = number }

data "vra_project" "platform" {
  name = "platform"
}

data "vra_blueprint" "server" {
  name = "server"
}

resource "vra_deployment" "server" {
  count             = var.size
  name              = "server${count.index}"
  project_id        = data.vra_project.platform.id
  blueprint_id      = data.vra_blueprint.server.id
  blueprint_version = "1"
  inputs            = { size = "small" }
}
