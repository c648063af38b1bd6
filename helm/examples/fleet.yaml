# Three sites and the aggregator on a Kafka with SASL over TLS, watched by the Prometheus operator.
common:
  config:
    bus:
      brokers: kafka.example:9093
      tls: {ca_file: /etc/vedette/keys/kafka-ca.pem}
      sasl:
        mechanism: SCRAM-SHA-512
        username: "{member}"
        password_file: /etc/vedette/keys/kafka.password
topics: {user: admin, secret: vedette-admin}
agents:
  settings:
    response: {never_touch: [10.0.0.53]}
  sites:
    plant:
      node: gateway-plant
      settings:
        response: {never_touch: [10.20.8.0/24]}
        expected: [{source: 10.20.0.30, behaviour: scan, days: [sat]}]
    office: {node: gateway-office}
    shop: {node: gateway-shop}
monitoring: {serviceMonitor: true, rules: true, dashboards: true}
networkPolicy: {enabled: true}
