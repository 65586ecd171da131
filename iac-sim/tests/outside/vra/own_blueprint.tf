# A blueprint, a released version of it, and a deployment of that version.

terraform {
  required_providers {
    vra    = { source = "vmware/vra" }
    random = { source = "hashicorp/random" }
  }
}

variable "machines" { default = 2 }

data "vra_project" "platform" {
  name = "platform"
}

resource "random_id" "suffix" {
  byte_length = 4
}

resource "vra_blueprint" "servers" {
  name        = "servers (${random_id.suffix.hex})"
  description = "Some servers on one network"
  project_id  = data.vra_project.platform.id
  content     = file("blueprint.yaml")
}

data "vra_blueprint" "by_name" {
  name       = vra_blueprint.servers.name
  depends_on = [vra_blueprint.servers]
}

resource "vra_blueprint_version" "first" {
  blueprint_id = data.vra_blueprint.by_name.id
  version      = "1.0.1"
  description  = "For the lab"
  change_log   = "New"
  release      = true
}

resource "vra_deployment" "servers" {
  name              = "servers - ${random_id.suffix.hex}"
  description       = "The lab's servers"
  project_id        = data.vra_project.platform.id
  blueprint_id      = data.vra_blueprint.by_name.id
  blueprint_version = vra_blueprint_version.first.version
  inputs            = { vmCount = var.machines, vmSize = "small", imageName = "Debian_13" }

  timeouts {
    create = "2m"
    update = "2m"
    delete = "2m"
  }
}
