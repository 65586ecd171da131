terraform {
  required_providers {
    proxmox = { source = "bpg/proxmox" }
  }
}

variable "config" {}

resource "proxmox_virtual_environment_download_file" "cloud_images" {
  for_each = { for name, image in var.config.images : name => image if image.enabled }

  url            = each.value.url
  content_type   = each.value.content_type
  file_name      = try(each.value.file_name, null)
  node_name      = try(each.value.node_name, var.config.global.node_name)
  datastore_id   = try(each.value.datastore_id, var.config.global.datastore_id)
  upload_timeout = try(each.value.upload_timeout, var.config.global.upload_timeout)
  overwrite      = false

  checksum           = try(each.value.checksum, null)
  checksum_algorithm = try(each.value.checksum_algorithm, null)
}

output "file_names" {
  value = [for file in proxmox_virtual_environment_download_file.cloud_images : file.file_name]
}
