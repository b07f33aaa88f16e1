global:
  scrape_interval: 15s
  evaluation_interval: 30s

rule_files: [alerts.yml]

scrape_configs:
  # Any one web server reports the whole installation. Scraping two would count everything twice.
  - job_name: protection
    authorization:
      credentials_file: /run/secrets/metrics_token
    static_configs:
      - targets: ["web:8000"]
