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

rule_files:
  - "*.rules.yml"

alerting:
  alertmanagers:
    - static_configs:
        - targets: ["localhost:9093"]
