# The console behind your own Ingress, which ends TLS and sends to the Service RELEASE-console.
agents:
  sites:
    plant: {node: gateway-plant}
    office: {node: gateway-office}
console:
  enabled: true
  config:
    console: {url: "https://vedette.example"}
networkPolicy:
  enabled: true
  consoleClients:
    - namespaceSelector:
        matchLabels: {kubernetes.io/metadata.name: ingress}
