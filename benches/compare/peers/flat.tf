variable "vm_list" {
  type = map(object({ ip = string, ram = optional(number, 4096), cpus = optional(number, 2) }))
}

resource "terraform_data" "vm" {
  for_each = var.vm_list
  input    = each.value
}
