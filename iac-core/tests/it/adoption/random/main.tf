resource "random_id" "suffix" {
  byte_length = 4
  prefix      = "web-"
  keepers     = { image = "debian" }
}
resource "random_id" "plain" {
  for_each    = toset(["a", "b \"$${c}"])
  byte_length = 8
}
resource "terraform_data" "note" {
  input            = { name = random_id.suffix.hex, ports = [80, 443] }
  triggers_replace = ["v1"]
}
resource "terraform_data" "hidden" {
  input = sensitive("hunter2-in-clear")
}
resource "terraform_data" "empty" {
  count = 1
}
resource "random_password" "db" {
  length = 20
}
resource "random_string" "label" {
  length  = 6
  special = false
  upper   = false
}
resource "random_integer" "port" {
  min = 1024
  max = 65535
}
resource "random_uuid" "token" {}
resource "random_pet" "host" {
  prefix = "vm"
}
resource "random_shuffle" "order" {
  input = ["a", "b"]
}
output "name" { value = random_id.suffix.hex }
output "order" { value = random_shuffle.order.result }
