global:
  scrape_interval: 15s
rule_files: [alerts.yaml]
scrape_configs:
  - job_name: vedette
    static_configs:
      - targets: [aggregator:9464, agent-plant:9464, agent-office:9464]
    relabel_configs:
      - {source_labels: [__address__], regex: "(.*):9464", target_label: instance}
