# A scope that no target stands for is forgotten.
# Samples are 4m apart. spells.rules.yml explains "spell".
rule_files: [../*.rules.yml, "*.rules.yml"]
evaluation_interval: 4m
group_eval_order: [settings, kafka_txn_coverage, kafka_txn_thresholds, kafka_txn_history, kafka_txn_transactions, kafka_txn_escalations, kafka_txn_consumers, spells]
tests:
  - name: after an hour, once the filters have changed
    interval: 4m
    input_series:
      - {series: 'up{instance="a"}', values: 1x18}
      - {series: 'kafka_txn_up{instance="a"}', values: 1x18}
      - {series: 'kafka_txn_scope_info{instance="a",scope="old"}', values: 1 stale}
      - {series: 'kafka_txn_scope_info{instance="a",scope="new"}', values: _ 1x17}
      - {series: 'kafka_txn_scrape_interval_seconds{instance="a"}', values: 5x18}
      - {series: 'kafka_txn_partition_last_stable_offset{instance="a",topic="orders",partition="0"}', values: 100 stale}
      - {series: 'kafka_txn_partition_gap_duration_seconds{instance="a",topic="orders",partition="0"}', values: 35 stale}
      - {series: 'kafka_txn_partition_verified_gap_duration_seconds{instance="a",topic="orders",partition="0"}', values: 35 stale}
    promql_expr_test:
      - expr: spell
        eval_time: 4080s
        exp_samples:
          - labels: 'spell{alertname="KafkaTxnLate",severity="warning",topic="orders",partition="0",from="0",to="3600"}'
          - labels: 'spell{alertname="KafkaTxnPartitionStalled",severity="critical",topic="orders",partition="0",from="0",to="3600"}'

  - name: but not while its target is down
    interval: 4m
    input_series:
      - {series: 'up{instance="a"}', values: 1 0+0x17}
      - {series: 'kafka_txn_up{instance="a"}', values: 1 stale}
      - {series: 'kafka_txn_scope_info{instance="a",scope="orders"}', values: 1 stale}
      - {series: 'kafka_txn_scrape_interval_seconds{instance="a"}', values: 5 stale}
      - {series: 'kafka_txn_partition_last_stable_offset{instance="a",topic="orders",partition="0"}', values: 100 stale}
      - {series: 'kafka_txn_partition_gap_duration_seconds{instance="a",topic="orders",partition="0"}', values: 35 stale}
      - {series: 'kafka_txn_partition_verified_gap_duration_seconds{instance="a",topic="orders",partition="0"}', values: 35 stale}
      - {series: 'kafka_txn_up{instance="b"}', values: 1x18}
      - {series: 'kafka_txn_scope_info{instance="b",scope="rest"}', values: 1x18}
    promql_expr_test:
      - expr: spell{alertname=~"KafkaTxn(PartitionStalled)"}
        eval_time: 4080s
        exp_samples:
          - labels: 'spell{alertname="KafkaTxnPartitionStalled",severity="critical",topic="orders",partition="0",from="0",to="4080"}'
