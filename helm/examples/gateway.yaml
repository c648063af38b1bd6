# A gateway's own k3s: one agent that does not train. The fleet's release creates its topics.
common:
  image: {flavour: slim}
  resources:
    requests: {memory: 512Mi}
    limits: {memory: 2Gi}
agents:
  sites:
    plant: {}
aggregator: {enabled: false}
topics: {enabled: false}
