ip: 172.30.1.21
ram: 8 GiB
cpus: 4
customization: false
