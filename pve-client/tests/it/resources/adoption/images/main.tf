# What the example `pve-images` takes the place of.

terraform {
  required_providers {
    proxmox = { source = "bpg/proxmox" }
  }
}

module "cloud_images" {
  source = "./module"
  config = jsondecode(file("images.json"))
}

output "downloaded_image_files" {
  value = module.cloud_images.file_names
}
