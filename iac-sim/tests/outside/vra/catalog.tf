# A project with a Git source, a catalog shared with it in both ways, and a deployment from that.

terraform {
  required_providers {
    vra = { source = "vmware/vra" }
  }
}

variable "integration" {}
variable "owner" { default = null }

data "vra_project" "platform" {
  name = "platform"
}

data "vra_catalog_item" "linux" {
  name            = "linux-vm"
  expand_versions = true
}

resource "vra_project" "lab" {
  name        = "lab"
  description = "Experiments"

  member_roles {
    email = "ada@example.com"
    type  = "user"
  }

  zone_assignments {
    zone_id  = "east"
    priority = 1
  }
}

resource "vra_content_source" "templates" {
  name         = "templates"
  project_id   = vra_project.lab.id
  type_id      = "com.gitlab"
  sync_enabled = false

  config {
    integration_id = var.integration
    repository     = "ops/templates"
    branch         = "main"
    path           = "vra"
    content_type   = "BLUEPRINT"
  }
}

resource "vra_catalog_source_blueprint" "platform" {
  name       = "for the lab"
  project_id = data.vra_project.platform.id
}

resource "vra_catalog_source_entitlement" "lab" {
  catalog_source_id = vra_catalog_source_blueprint.platform.id
  project_id        = vra_project.lab.id
}

resource "vra_content_sharing_policy" "lab" {
  name             = "linux for the lab"
  project_id       = vra_project.lab.id
  catalog_item_ids = [data.vra_catalog_item.linux.id]
  entitlement_type = "USER"

  principals {
    type = "PROJECT"
  }
}

resource "vra_deployment" "web" {
  name                 = "web"
  description          = "From the catalog"
  owner                = var.owner
  project_id           = vra_project.lab.id
  catalog_item_id      = data.vra_catalog_item.linux.id
  catalog_item_version = "1"
  inputs               = { vmCount = 2 }
  depends_on           = [vra_content_sharing_policy.lab]
}
