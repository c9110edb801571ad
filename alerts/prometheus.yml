# The 15 s warning rests on the scrape interval here and on the intervals in the rule files.
scrape_configs:
  - job_name: kafka_txn_exporter
    scrape_interval: 5s
    scrape_timeout: 4s
    static_configs:
      # One entry per Kafka cluster. Replicas of the exporter go in the same entry.
      - targets: ["localhost:10078"]
        labels:
          cluster: kafka
      # For exporters with --config.file: an entry like this for each cluster, under its name in that file.
      # - targets: ["exporter-a:10078", "exporter-b:10078"]
      #   labels: {cluster: payments, __metrics_path__: /probe}
    relabel_configs:
      # Asks /probe for the cluster that the entry is labelled with.
      - source_labels: [__metrics_path__, cluster]
        regex: /probe;(.+)
        target_label: __param_target

  # With --config.file, /metrics has the process' own metrics, and whether the last reload was accepted.
  # - job_name: kafka_txn_exporter_process
  #   static_configs:
  #     - targets: ["exporter-a:10078", "exporter-b:10078"]

rule_files:
  - "*.rules.yml"

alerting:
  alertmanagers:
    - static_configs:
        - targets: ["localhost:9093"]
