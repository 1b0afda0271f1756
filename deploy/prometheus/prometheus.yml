# Scrape each replica by itself, never through a load balancer.
global:
  scrape_interval: 15s
  evaluation_interval: 15s
rule_files: [alerts.yml]
scrape_configs:
  - job_name: causelog
    authorization:
      credentials_file: causelog.token # what `causelog token create --role monitor` prints
    static_configs:
      - targets: ["127.0.0.1:8787", "127.0.0.1:8788"]
