apiVersion: 1
providers:
  - name: kafka-txn-exporter
    type: file
    options:
      path: /etc/dashboards
