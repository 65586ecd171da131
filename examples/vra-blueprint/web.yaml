formatVersion: 1
inputs:
  vmCount:
    type: integer
    title: Number of servers
    minimum: 1
    maximum: 5
  vmSize:
    type: string
    enum: [small, medium, large]
    default: small
  imageName:
    type: string
    default: ubuntu-24.04
resources:
  lan:
    type: Cloud.Network
    properties:
      networkType: existing
  web:
    type: Cloud.vSphere.Machine
    properties:
      count: ${input.vmCount}
      flavor: ${input.vmSize}
      image: ${input.imageName}
      networks:
        - network: ${resource.lan.id}
          assignment: static
