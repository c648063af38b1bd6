# The plant blocks a host's peer at once, and all else once a person approves. The office advises.
agents:
  sites:
    plant:
      node: gateway-plant
      settings:
        response:
          mode: approve
          rules: [{response: block-peer, mode: enforce}]
    office: {node: gateway-office}
