# What the rules mean when the chart renders them with overrides.yaml.
rule_files: [rules.yml]
tests:
  - interval: 1m
    input_series:
      - {series: 'kafka_txn_partition_gap_duration_seconds{topic="orders"}', values: 1x2}
      - {series: 'kafka_txn_partition_gap_duration_seconds{topic="nightly-load"}', values: 1x2}
      - {series: 'kafka_txn_application_held_partitions{topic="nightly-load",application="click-sessions"}', values: 1x2}
      - {series: 'kafka_txn_partition_gap_offsets{cluster="prod",topic="orders",partition="0"}', values: 2000001x2}
    alert_rule_test:
      - alertname: KafkaTxnGapLarge
        eval_time: 2m
        exp_alerts:
          - exp_labels: {severity: info, team: streaming, cluster: prod, topic: orders, partition: "0"}
            exp_annotations:
              summary: 2000001 offsets are withheld at orders-0 on prod
              description: A large gap is the impact of a hold, not evidence that it is stuck. A busy job has one between commits.
              runbook: docs/runbooks/KafkaTxnGapLarge.md
              runbook_url: https://git.example.com/runbooks/KafkaTxnGapLarge.md
              dashboard_url: https://grafana.example.com/d/kafka-txn-incident?var-topic=orders&var-cluster=prod
    promql_expr_test:
      - expr: sum by (topic) (kafka_txn:threshold{name="stalled_seconds",application="click-sessions"})
        exp_samples: [{labels: '{topic="nightly-load"}', value: 300}]
      - expr: sum by (name, topic) (kafka_txn:threshold{name=~"stalled_seconds|large_gap_offsets",application=""})
        exp_samples:
          - {labels: '{name="stalled_seconds",topic="orders"}', value: 45}
          - {labels: '{name="stalled_seconds",topic="nightly-load"}', value: 600}
          - {labels: '{name="large_gap_offsets",topic="orders"}', value: 2000000}
          - {labels: '{name="large_gap_offsets",topic="nightly-load"}', value: 2000000}
      - expr: kafka_txn:freshness_objective_seconds * scalar(kafka_txn:freshness_warning_share)
        exp_samples:
          - {labels: '{consumergroup="billing"}', value: 150}
          - {labels: '{topic="orders"}', value: 300}
          - {labels: '{consumergroup="billing",topic="refunds"}', value: 1296000}
      - expr: sum by (consumergroup) (kafka_txn:uncommitted_reader_allowed)
        exp_samples: [{labels: '{consumergroup="audit \"{{ mirror }}\""}', value: 1}]
