apiVersion: 1
providers:
  - name: fleetgate
    options:
      path: /etc/grafana/dashboards
