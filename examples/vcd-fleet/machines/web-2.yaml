ip: 172.30.1.12
customization: true
