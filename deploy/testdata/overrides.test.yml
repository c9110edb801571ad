# What the rules mean when the chart renders them with overrides.yaml.
rule_files: [rules.yml]
tests:
  - interval: 1m
    input_series:
      - {series: 'kafka_txn_partition_gap_duration_seconds{topic="orders"}', values: 1x2}
      - {series: 'kafka_txn_partition_gap_duration_seconds{topic="nightly-load"}', values: 1x2}
    promql_expr_test:
      - expr: sum by (name, topic) (kafka_txn:threshold{name=~"stalled_seconds|large_gap_offsets"})
        exp_samples:
          - {labels: '{name="stalled_seconds",topic="orders"}', value: 45}
          - {labels: '{name="stalled_seconds",topic="nightly-load"}', value: 600}
          - {labels: '{name="large_gap_offsets",topic="orders"}', value: 2000000}
          - {labels: '{name="large_gap_offsets",topic="nightly-load"}', value: 2000000}
      - expr: kafka_txn:freshness_objective_seconds * scalar(kafka_txn:freshness_warning_share)
        exp_samples: [{labels: '{consumergroup="billing"}', value: 150}]
      - expr: sum by (consumergroup) (kafka_txn:uncommitted_reader_allowed)
        exp_samples: [{labels: '{consumergroup="audit \"{{ mirror }}\""}', value: 1}]
