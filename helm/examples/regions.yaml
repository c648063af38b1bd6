# For a fleet from `vedette init --region north --encrypt`.
common:
  encrypt: true
regions:
  north: {}
agents:
  sites:
    oslo: {node: gateway-oslo, region: north}
    bergen: {node: gateway-bergen, region: north}
    tromso: {node: gateway-tromso, region: north}
