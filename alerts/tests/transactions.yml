# The alerts on a transaction, and how they are carried.
# Samples are 5s apart. spells.rules.yml explains "spell".
rule_files: [../*.rules.yml, "*.rules.yml"]
evaluation_interval: 5s
group_eval_order: [settings, kafka_txn_coverage, kafka_txn_thresholds, kafka_txn_history, kafka_txn_transactions, kafka_txn_escalations, kafka_txn_consumers, spells]
tests:
  - name: a commit that never completes makes one page
    interval: 5s
    input_series:
      - {series: 'up{job="txn",cluster="prod",instance="a"}', values: 1x60}
      - {series: 'kafka_txn_up{job="txn",cluster="prod",instance="a"}', values: 1x60}
      - {series: 'kafka_txn_scope_info{job="txn",cluster="prod",instance="a",scope="all"}', values: 1x60}
      - {series: 'kafka_txn_scrape_interval_seconds{job="txn",cluster="prod",instance="a"}', values: 5x60}
      - {series: 'kafka_txn_unreadable_partitions{job="txn",cluster="prod",instance="a"}', values: 0+0x60}
      - {series: 'kafka_txn_collector_success{job="txn",cluster="prod",instance="a",collector="transactions"}', values: 1x60}
      - {series: 'kafka_txn_partition_last_stable_offset{job="txn",cluster="prod",instance="a",topic="orders",partition="0"}', values: 100x2 stale}
      - {series: 'kafka_txn_partition_gap_duration_seconds{job="txn",cluster="prod",instance="a",topic="orders",partition="0"}', values: 31+5x2 stale}
      - {series: 'kafka_txn_partition_verified_gap_duration_seconds{job="txn",cluster="prod",instance="a",topic="orders",partition="0"}', values: 31+5x2 stale}
      - {series: 'kafka_txn_partition_blocker_info{job="txn",cluster="prod",instance="a",topic="orders",partition="0",cause="completing",transactional_id="tx",producer_id="7",start_offset="100"}', values: 1x2 stale}
      - {series: 'kafka_txn_transaction_age_seconds{job="txn",cluster="prod",instance="a",transactional_id="tx"}', values: 31+5x2 stale}
      - {series: 'kafka_txn_transaction_verified_age_seconds{job="txn",cluster="prod",instance="a",transactional_id="tx"}', values: 31+5x2 stale}
      - {series: 'kafka_txn_transaction_timeout_seconds{job="txn",cluster="prod",instance="a",transactional_id="tx"}', values: 60x2 stale}
      - {series: 'kafka_txn_transaction_info{job="txn",cluster="prod",instance="a",transactional_id="tx",state="PrepareCommit",topic="orders",partition="0"}', values: 1x2 stale}
      - {series: 'kafka_txn_transaction_completing_seconds{job="txn",cluster="prod",instance="a",transactional_id="tx"}', values: 29.999 30 35 stale}
    promql_expr_test:
      - expr: spell
        eval_time: 45s
        exp_samples:
          - labels: 'spell{alertname="KafkaTxnLate",severity="warning",job="txn",cluster="prod",topic="orders",partition="0",from="0",to="40"}'
          - labels: 'spell{alertname="KafkaTxnPartitionStalled",severity="critical",job="txn",cluster="prod",topic="orders",partition="0",from="5",to="40"}'
          - labels: 'spell{alertname="KafkaTxnCoordinatorStuck",severity="critical",job="txn",cluster="prod",topic="orders",partition="0",transactional_id="tx",from="5",to="20"}'
    alert_rule_test:
      - alertname: KafkaTxnCoordinatorStuck
        eval_time: 5s
        exp_alerts:
          - exp_labels: {severity: critical, job: txn, cluster: prod, topic: orders, partition: "0", transactional_id: tx}
            exp_annotations:
              summary: The coordinator cannot end transaction "tx" on prod
              description: |-
                It is in PrepareCommit, and began 36s ago, on orders-0 among any others.
                Broker aborts it: never, until the coordinator can write again.
                Next: check the in-sync replicas of its partitions and of __transaction_state, then the coordinator's log.
                Do not abort it: it may be a commit that is written elsewhere.
              runbook: docs/runbooks/KafkaTxnCoordinatorStuck.md
      - alertname: KafkaTxnPartitionStalled
        eval_time: 5s
        exp_alerts:
          - exp_labels: {severity: critical, job: txn, cluster: prod, topic: orders, partition: "0"}
            exp_annotations:
              summary: read_committed consumers are stalled at orders-0 on prod
              description: |-
                Owner: "tx", producer 7, from offset 100
                Held: 36s (usual: not known)
                Offsets withheld: not known
                Cause: the transaction is decided, but its marker does not reach the partition.
                Broker aborts it: never.
                Next: check the partition's in-sync replicas and the coordinator's log.
                Do not abort it: it may be a commit that is written elsewhere.
              runbook: docs/runbooks/KafkaTxnPartitionStalled.md

  - name: Ongoing past its timeout, then the next transaction of the same id
    interval: 5s
    input_series:
      - &scraped {series: 'up{instance="a"}', values: 1x60}
      - &up {series: 'kafka_txn_up{instance="a"}', values: 1x60}
      - &scope_info {series: 'kafka_txn_scope_info{instance="a",scope="all"}', values: 1x60}
      - &scrape_interval_seconds {series: 'kafka_txn_scrape_interval_seconds{instance="a"}', values: 5x60}
      - &unreadable_partitions {series: 'kafka_txn_unreadable_partitions{instance="a"}', values: 0+0x60}
      - &collector_success {series: 'kafka_txn_collector_success{instance="a",collector="transactions"}', values: 1x60}
      - {series: 'kafka_txn_transaction_age_seconds{instance="a",transactional_id="tx"}', values: 74.999 75 80 2+5x3}
      - {series: 'kafka_txn_transaction_verified_age_seconds{instance="a",transactional_id="tx"}', values: 74.999 75 80 2+5x3}
      - {series: 'kafka_txn_transaction_timeout_seconds{instance="a",transactional_id="tx"}', values: 60x6}
      - {series: 'kafka_txn_transaction_info{instance="a",transactional_id="tx",state="Ongoing",topic="orders",partition="0"}', values: 1x6}
    promql_expr_test:
      - expr: spell
        eval_time: 30s
        exp_samples:
          - labels: 'spell{alertname="KafkaTxnNearTimeout",severity="warning",topic="orders",partition="0",transactional_id="tx",from="0",to="10"}'
          - labels: 'spell{alertname="KafkaTxnCoordinatorStuck",severity="critical",topic="orders",partition="0",transactional_id="tx",from="5",to="20"}'

  - name: a transaction with no partition
    interval: 5s
    input_series:
      - *scraped
      - *up
      - *scope_info
      - *scrape_interval_seconds
      - *unreadable_partitions
      - *collector_success
      - {series: 'kafka_txn_transaction_age_seconds{instance="a",transactional_id="tx"}', values: 30 30.001 stale}
      - {series: 'kafka_txn_transaction_verified_age_seconds{instance="a",transactional_id="tx"}', values: 30 30.001 stale}
      - {series: 'kafka_txn_transaction_timeout_seconds{instance="a",transactional_id="tx"}', values: 60x1 stale}
      - {series: 'kafka_txn_transaction_info{instance="a",transactional_id="tx",state="Ongoing"}', values: 1x1 stale}
    promql_expr_test:
      - expr: spell
        eval_time: 10s
        exp_samples:
          - labels: 'spell{alertname="KafkaTxnNearTimeout",severity="warning",transactional_id="tx",from="5",to="5"}'

  - name: a decided transaction is no longer near its timeout
    interval: 5s
    input_series:
      - *scraped
      - *up
      - *scope_info
      - *scrape_interval_seconds
      - *unreadable_partitions
      - *collector_success
      - {series: 'kafka_txn_transaction_age_seconds{instance="a",transactional_id="tx"}', values: 35+5x3}
      - {series: 'kafka_txn_transaction_verified_age_seconds{instance="a",transactional_id="tx"}', values: 35+5x3}
      - {series: 'kafka_txn_transaction_timeout_seconds{instance="a",transactional_id="tx"}', values: 60x3}
      - {series: 'kafka_txn_transaction_info{instance="a",transactional_id="tx",state="Ongoing",topic="orders",partition="0"}', values: 1x1 stale}
      - {series: 'kafka_txn_transaction_info{instance="a",transactional_id="tx",state="PrepareCommit",topic="orders",partition="0"}', values: _x2 1x1}
    promql_expr_test:
      - expr: spell
        eval_time: 15s
        exp_samples:
          - labels: 'spell{alertname="KafkaTxnNearTimeout",severity="warning",topic="orders",partition="0",transactional_id="tx",from="0",to="5"}'

  - name: a restart, a silent coordinator and another named partition change nothing
    interval: 5s
    input_series:
      - {series: 'up{instance="a"}', values: 1x2 0+0x1 1x9}
      - {series: 'kafka_txn_up{instance="a"}', values: 1x2 stale _ 1x9}
      - {series: 'kafka_txn_scope_info{instance="a",scope="all"}', values: 1x2 stale _ 1x9}
      - {series: 'kafka_txn_scrape_interval_seconds{instance="a"}', values: 5x2 stale _ 5x9}
      - {series: 'kafka_txn_unreadable_partitions{instance="a"}', values: 0+0x2 stale _ 0+0x9}
      - {series: 'kafka_txn_collector_success{instance="a",collector="transactions"}', values: 1x2 stale _ 0 1x8}
      - {series: 'kafka_txn_transaction_age_seconds{instance="a",transactional_id="tx"}', values: 80+5x2 stale _x2 110+5x3 stale}
      - {series: 'kafka_txn_transaction_verified_age_seconds{instance="a",transactional_id="tx"}', values: 80+5x2 stale _x2 0+5x3 stale}
      - {series: 'kafka_txn_transaction_timeout_seconds{instance="a",transactional_id="tx"}', values: 60x2 stale _x2 60x3 stale}
      - {series: 'kafka_txn_transaction_info{instance="a",transactional_id="tx",state="Ongoing",topic="orders",partition="0"}', values: 1x2 stale}
      - {series: 'kafka_txn_transaction_info{instance="a",transactional_id="tx",state="Ongoing",topic="orders",partition="1"}', values: _x6 1x3 stale}
    promql_expr_test:
      - expr: spell
        eval_time: 65s
        exp_samples:
          - labels: 'spell{alertname="KafkaTxnNearTimeout",severity="warning",topic="orders",partition="0",transactional_id="tx",from="0",to="45"}'
          - labels: 'spell{alertname="KafkaTxnCoordinatorStuck",severity="critical",topic="orders",partition="0",transactional_id="tx",from="0",to="55"}'

  - name: ids hidden by an ACL do not keep the page of one that was seen to end
    interval: 5s
    input_series:
      - *scraped
      - *up
      - *scope_info
      - *scrape_interval_seconds
      - *unreadable_partitions
      - {series: 'kafka_txn_collector_success{instance="a",collector="transactions"}', values: 0+0x6}
      - {series: 'kafka_txn_collector_unavailable{instance="a",collector="transactions",reason="denied"}', values: 1x6}
      - {series: 'kafka_txn_transaction_age_seconds{instance="a",transactional_id="tx"}', values: 80 85 stale}
      - {series: 'kafka_txn_transaction_verified_age_seconds{instance="a",transactional_id="tx"}', values: 80 85 stale}
      - {series: 'kafka_txn_transaction_timeout_seconds{instance="a",transactional_id="tx"}', values: 60x1 stale}
      - {series: 'kafka_txn_transaction_info{instance="a",transactional_id="tx",state="Ongoing",topic="orders",partition="0"}', values: 1x1 stale}
    promql_expr_test:
      - expr: spell
        eval_time: 25s
        exp_samples:
          - labels: 'spell{alertname="KafkaTxnNearTimeout",severity="warning",topic="orders",partition="0",transactional_id="tx",from="0",to="5"}'
          - labels: 'spell{alertname="KafkaTxnCoordinatorStuck",severity="critical",topic="orders",partition="0",transactional_id="tx",from="0",to="15"}'
