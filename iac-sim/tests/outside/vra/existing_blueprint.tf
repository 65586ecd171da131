# A deployment of a blueprint that someone else maintains, and outputs from its resources.

terraform {
  required_providers {
    vra    = { source = "vmware/vra" }
    random = { source = "hashicorp/random" }
  }
}

data "vra_project" "platform" {
  name = "platform"
}

data "vra_blueprint" "servers" {
  name = "servers"
}

resource "random_id" "suffix" {
  byte_length = 4
}

resource "vra_deployment" "servers" {
  name              = "servers - ${random_id.suffix.hex}"
  description       = "The office's servers"
  project_id        = data.vra_project.platform.id
  blueprint_id      = data.vra_blueprint.servers.id
  blueprint_version = "4"
  inputs            = { vmCount = 2, vmSize = "large", imageName = "Windows_2025" }
}

locals {
  properties = { for it in vra_deployment.servers.resources : it.name => jsondecode(it.properties_json) }
  machines   = [for it in local.properties : it if lookup(it, "componentType", "") == "Cloud.vSphere.Machine"]
}

output "properties" {
  value = local.properties
}

output "addresses" {
  value = { for machine in local.machines : machine.resourceName => machine.address }
}
