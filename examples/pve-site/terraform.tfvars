nodes     = ["pve1", "pve2", "pve3"]
datastore = "fast-ssd"

network = {
  trunk  = "vmbr0"
  vlan   = 40
  subnet = "10.40.0.0/24"
  admins = ["192.0.2.0/24"]
}

dns_servers = ["192.0.2.53"]

vm_image        = "https://cloud.debian.org/images/cloud/trixie/latest/debian-13-generic-amd64.qcow2"
container_image = "http://download.proxmox.com/images/system/debian-13-standard_13.1-2_amd64.tar.zst"

web_servers = 3
web_memory  = 2048

# ssh_keys = ["ssh-ed25519 AAAA..."]
