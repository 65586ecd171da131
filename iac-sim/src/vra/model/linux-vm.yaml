formatVersion: 1
inputs:
  vmCount:
    type: integer
    minimum: 1
    maximum: 10
    default: 1
  vmSize:
    type: string
    enum: [micro, small, medium, large]
    default: small
  imageName:
    type: string
    default: ubuntu-24.04
  cloudConfig:
    type: string
    default: ''
resources:
  net:
    type: Cloud.Network
    properties:
      networkType: existing
  vm:
    type: Cloud.vSphere.Machine
    properties:
      count: ${input.vmCount}
      flavor: ${input.vmSize}
      image: ${input.imageName}
      cloudConfig: ${input.cloudConfig}
      networks:
        - network: ${resource.net.id}
