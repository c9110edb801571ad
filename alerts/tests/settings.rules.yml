# For the tests only: the examples in thresholds.rules.yml, uncommented.
groups:
  - name: settings
    rules:
      - record: kafka_txn:topic_threshold
        labels: {name: stalled_seconds, topic: nightly-load}
        expr: vector(600)
      - record: kafka_txn:freshness_objective_seconds
        labels: {consumergroup: billing}
        expr: vector(300)
      - record: kafka_txn:uncommitted_reader_allowed
        labels: {consumergroup: audit-mirror}
        expr: vector(1)
