apiVersion: 1
providers:
  - {name: vedette, type: file, options: {path: /etc/grafana/vedette}}
