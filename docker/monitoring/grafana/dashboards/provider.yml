apiVersion: 1
providers:
  - name: Protection
    type: file
    options:
      path: /etc/grafana/provisioning/dashboards
