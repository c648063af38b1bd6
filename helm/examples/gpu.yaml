agents:
  sites:
    plant:
      node: gateway-plant
      image: {flavour: gpu}
      runtimeClassName: nvidia
      resources:
        limits: {memory: 8Gi}
