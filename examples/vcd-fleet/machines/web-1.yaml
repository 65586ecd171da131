ip: 172.30.1.11
customization: once
