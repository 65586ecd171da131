domain  = "lab.example"
network = "10.0.8.0/24"

machines = {
  web = { host = 10, aliases = ["www"] }
  db  = { host = 20 }
}
