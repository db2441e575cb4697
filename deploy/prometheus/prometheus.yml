# For docker-compose.yml.
global:
  scrape_interval: 15s
rule_files: [alerts.yaml]
scrape_configs:
  - job_name: fleetgate
    static_configs:
      - targets: ["fleetgate:9464"]
