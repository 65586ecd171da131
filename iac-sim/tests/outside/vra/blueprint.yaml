formatVersion: 1
inputs:
  vmCount: {type: integer, minimum: 1, maximum: 5}
  vmSize: {type: string, enum: [small, large], default: small}
  imageName: {type: string, enum: [Debian_13, Windows_2025], default: Debian_13}
resources:
  lan:
    type: Cloud.Network
    properties:
      networkType: existing
  servers:
    type: Cloud.vSphere.Machine
    properties:
      name: node
      count: ${input.vmCount}
      flavor: ${input.vmSize}
      image: ${input.imageName}
      cloudConfig: null
      customizationSpec: '${starts_with(input.imageName, "Windows") ? "sysprep" : "unix"}'
      networks:
        - {network: '${resource.lan.id}', assignment: static}
