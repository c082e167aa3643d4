# Settings for a Prometheus that watches one server. docs/operations.md says how to make metrics.key.
rule_files: [alerts.yaml]
scrape_configs:
  - job_name: mayfly
    scrape_interval: 15s
    authorization: {credentials_file: metrics.key}
    static_configs:
      - targets: ["127.0.0.1:8080"]
