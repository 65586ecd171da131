# Pools, HA, backups and access, for the real provider to build on the simulator.

terraform {
  required_providers {
    proxmox = { source = "bpg/proxmox" }
  }
}

variable "changed" { default = false }

resource "proxmox_virtual_environment_vm" "db" {
  count           = 2
  name            = "db-${count.index}"
  node_name       = "pve1"
  vm_id           = 100 + count.index
  stop_on_destroy = true

  lifecycle { ignore_changes = [pool_id] }
}

resource "proxmox_virtual_environment_pool" "prod" {
  pool_id = "prod"
  comment = var.changed ? "Live" : "Production"
}

resource "proxmox_pool_membership" "db" {
  pool_id = proxmox_virtual_environment_pool.prod.id
  vm_id   = proxmox_virtual_environment_vm.db[0].vm_id
}

resource "proxmox_pool_membership" "disks" {
  pool_id    = proxmox_virtual_environment_pool.prod.id
  storage_id = "local-lvm"
}

resource "proxmox_haresource" "db" {
  count        = 2
  resource_id  = "vm:${proxmox_virtual_environment_vm.db[count.index].vm_id}"
  state        = "started"
  comment      = var.changed ? null : "Database"
  max_restart  = 2
  max_relocate = var.changed ? 3 : 1
  failback     = false
}

resource "proxmox_harule" "home" {
  rule      = "home"
  type      = "node-affinity"
  resources = [proxmox_haresource.db[0].resource_id]
  nodes     = { pve1 = 2, pve2 = 2 }
  strict    = var.changed
  comment   = "Near the disks"
}

resource "proxmox_harule" "apart" {
  rule      = "apart"
  type      = "resource-affinity"
  affinity  = "negative"
  resources = proxmox_haresource.db[*].resource_id
  disable   = var.changed
}

resource "proxmox_backup_job" "nightly" {
  id             = "nightly"
  schedule       = var.changed ? "mon..fri 03:30" : "*-*-* 02:00"
  storage        = "fast-ssd"
  vmid           = proxmox_virtual_environment_vm.db[*].id
  mode           = "snapshot"
  compress       = "zstd"
  mailto         = ["ops@example.com"]
  notes_template = "{{guestname}}"
  prune_backups  = { keep-daily = "7", keep-weekly = "4" }
  performance    = { max_workers = 4 }
  fleecing       = { enabled = true, storage = "local-lvm" }
}

resource "proxmox_backup_job" "pool" {
  id       = "weekly"
  schedule = "sun 01:00"
  storage  = "fast-ssd"
  pool     = proxmox_virtual_environment_pool.prod.id
  enabled  = var.changed
}

resource "proxmox_virtual_environment_role" "operator" {
  role_id    = "Operator"
  privileges = var.changed ? ["VM.Audit"] : ["VM.Audit", "VM.PowerMgmt"]
}

resource "proxmox_virtual_environment_group" "ops" {
  group_id = "ops"
  comment  = "Operations"

  lifecycle { ignore_changes = [acl] }
}

resource "proxmox_virtual_environment_user" "ci" {
  user_id         = "ci@pve"
  password        = "only-for-the-simulator"
  comment         = var.changed ? "Builds" : "Pipelines"
  email           = "ci@example.com"
  first_name      = "Build"
  last_name       = "Robot"
  expiration_date = "2099-01-01T00:00:00Z"
  groups          = [proxmox_virtual_environment_group.ops.id]
}

resource "proxmox_user_token" "deploy" {
  user_id               = proxmox_virtual_environment_user.ci.user_id
  token_name            = "deploy"
  comment               = var.changed ? "Releases" : "Deployments"
  privileges_separation = true
}

resource "proxmox_acl" "group" {
  path     = "/pool/${proxmox_virtual_environment_pool.prod.id}"
  role_id  = proxmox_virtual_environment_role.operator.id
  group_id = proxmox_virtual_environment_group.ops.id
}

resource "proxmox_acl" "user" {
  path      = "/storage"
  role_id   = "PVEAuditor"
  user_id   = proxmox_virtual_environment_user.ci.user_id
  propagate = false
}

resource "proxmox_acl" "token" {
  path     = "/vms"
  role_id  = proxmox_virtual_environment_role.operator.id
  token_id = proxmox_user_token.deploy.id
}

output "token" {
  value     = proxmox_user_token.deploy.value
  sensitive = true
}
