# Each alert on a partition: just before its boundary, at it, and resolved.
# Samples are 5s apart. spells.rules.yml explains "spell".
rule_files: [../*.rules.yml, "*.rules.yml"]
evaluation_interval: 5s
group_eval_order: [settings, kafka_txn_coverage, kafka_txn_thresholds, kafka_txn_history, kafka_txn_transactions, kafka_txn_escalations, kafka_txn_consumers, spells]
tests:
  - name: an abandoned transaction under the default timeout
    interval: 5s
    input_series:
      - &prod_scraped {series: 'up{job="txn",cluster="prod",instance="a"}', values: 1x60}
      - &prod_up {series: 'kafka_txn_up{job="txn",cluster="prod",instance="a"}', values: 1x60}
      - &prod_scope_info {series: 'kafka_txn_scope_info{job="txn",cluster="prod",instance="a",scope="all"}', values: 1x60}
      - &prod_scrape_interval_seconds {series: 'kafka_txn_scrape_interval_seconds{job="txn",cluster="prod",instance="a"}', values: 5x60}
      - &prod_unreadable_partitions {series: 'kafka_txn_unreadable_partitions{job="txn",cluster="prod",instance="a"}', values: 0+0x60}
      - &prod_collector_success {series: 'kafka_txn_collector_success{job="txn",cluster="prod",instance="a",collector="transactions"}', values: 1x60}
      - {series: 'kafka_txn_partition_last_stable_offset{job="txn",cluster="prod",instance="a",topic="orders",partition="0"}', values: 100x10 stale}
      - {series: 'kafka_txn_partition_gap_duration_seconds{job="txn",cluster="prod",instance="a",topic="orders",partition="0"}', values: 1 5.999 6 15+5x3 30.001 40+5x2 stale}
      - {series: 'kafka_txn_partition_verified_gap_duration_seconds{job="txn",cluster="prod",instance="a",topic="orders",partition="0"}', values: 1 5.999 6 15+5x3 30.001 40+5x2 stale}
      - {series: 'kafka_txn_partition_blocker_timeout_seconds{job="txn",cluster="prod",instance="a",topic="orders",partition="0"}', values: 60x10 stale}
      - {series: 'kafka_txn_partition_gap_offsets{job="txn",cluster="prod",instance="a",topic="orders",partition="0"}', values: 10+10x10 stale}
      - {series: 'kafka_txn_partition_blocker_info{job="txn",cluster="prod",instance="a",topic="orders",partition="0",cause="ongoing",transactional_id="tx",producer_id="7",start_offset="100"}', values: 1x10 stale}
      - {series: 'kafka_txn_transaction_age_seconds{job="txn",cluster="prod",instance="a",transactional_id="tx"}', values: 1 5.999 6 15+5x3 30.001 40+5x2 stale}
      - {series: 'kafka_txn_transaction_verified_age_seconds{job="txn",cluster="prod",instance="a",transactional_id="tx"}', values: 1 5.999 6 15+5x3 30.001 40+5x2 stale}
      - {series: 'kafka_txn_transaction_timeout_seconds{job="txn",cluster="prod",instance="a",transactional_id="tx"}', values: 60x10 stale}
      - {series: 'kafka_txn_transaction_info{job="txn",cluster="prod",instance="a",transactional_id="tx",state="Ongoing",topic="orders",partition="0"}', values: 1x10 stale}
      - {series: 'kafka_txn_transaction_idle_seconds{job="txn",cluster="prod",instance="a",transactional_id="tx"}', values: 0+0x7 9.999 10 15 stale}
      - {series: 'kafka_txn_partition_waiting_group_info{job="txn",cluster="prod",instance="a",topic="orders",partition="0",consumergroup="billing"}', values: 1x10 stale}
    promql_expr_test:
      - expr: spell
        eval_time: 90s
        exp_samples:
          - labels: 'spell{alertname="KafkaTxnLate",severity="warning",job="txn",cluster="prod",topic="orders",partition="0",from="10",to="80"}'
          - labels: 'spell{alertname="KafkaTxnPartitionStalled",severity="critical",job="txn",cluster="prod",topic="orders",partition="0",from="35",to="80"}'
          - labels: 'spell{alertname="KafkaTxnStuckConfirmed",severity="critical",job="txn",cluster="prod",topic="orders",partition="0",from="45",to="50"}'
          - labels: 'spell{alertname="KafkaTxnNearTimeout",severity="warning",job="txn",cluster="prod",topic="orders",partition="0",transactional_id="tx",from="35",to="50"}'
    alert_rule_test:
      - alertname: KafkaTxnLate
        eval_time: 10s
        exp_alerts:
          - exp_labels: {severity: warning, job: txn, cluster: prod, topic: orders, partition: "0"}
            exp_annotations:
              summary: A transaction is late at orders-0 on prod
              description: |-
                Owner: "tx", producer 7, from offset 100
                Held: 6s (usual: not known)
                Offsets withheld: 30
                Groups waiting: "billing"
                Cause: the producer has left its transaction open.
                Broker aborts it in: 54s, and its records are then lost.
                Next: restore the producer before then. Restart a Flink job from its last checkpoint.
                Do not abort it by hand: its job may still commit it.
              runbook: docs/runbooks/KafkaTxnLate.md
      - alertname: KafkaTxnPartitionStalled
        eval_time: 40s
        exp_alerts:
          - exp_labels: {severity: critical, job: txn, cluster: prod, topic: orders, partition: "0"}
            exp_annotations:
              summary: read_committed consumers are stalled at orders-0 on prod
              description: |-
                Owner: "tx", producer 7, from offset 100
                Held: 40s (usual: not known)
                Offsets withheld: 90
                Groups waiting: "billing"
                Cause: the producer has left its transaction open.
                Broker aborts it in: 20s, and its records are then lost.
                Next: restore the producer before then. Restart a Flink job from its last checkpoint.
                Do not abort it by hand: its job may still commit it.
              runbook: docs/runbooks/KafkaTxnPartitionStalled.md
      - alertname: KafkaTxnStuckConfirmed
        eval_time: 45s
        exp_alerts:
          - exp_labels: {severity: critical, job: txn, cluster: prod, topic: orders, partition: "0"}
            exp_annotations:
              summary: A producer that no longer writes holds orders-0 on prod, and records pile up behind it
              description: KafkaTxnPartitionStalled on the same partition gives the owner, the time left and the next step.
              runbook: docs/runbooks/KafkaTxnStuckConfirmed.md
      - alertname: KafkaTxnNearTimeout
        eval_time: 40s
        exp_alerts:
          - exp_labels: {severity: warning, job: txn, cluster: prod, topic: orders, partition: "0", transactional_id: tx}
            exp_annotations:
              summary: Transaction "tx" on prod is nearing its timeout
              description: |-
                Broker aborts it in: 20s, and its records are then lost, on orders-0 among any others.
                Next: restore the producer before then. If it is healthy, raise its transaction.timeout.ms.
                Do not abort it by hand: its job may still commit it.
              runbook: docs/runbooks/KafkaTxnNearTimeout.md

  - name: late needs 5 s, a tenth of the timeout or its stand-in, more than the usual, and no replication cause
    interval: 5s
    input_series:
      - &scraped {series: 'up{instance="a"}', values: 1x60}
      - &up {series: 'kafka_txn_up{instance="a"}', values: 1x60}
      - &scope_info {series: 'kafka_txn_scope_info{instance="a",scope="all"}', values: 1x60}
      - &scrape_interval_seconds {series: 'kafka_txn_scrape_interval_seconds{instance="a"}', values: 5x60}
      - &unreadable_partitions {series: 'kafka_txn_unreadable_partitions{instance="a"}', values: 0+0x60}
      - &collector_success {series: 'kafka_txn_collector_success{instance="a",collector="transactions"}', values: 1x60}
      - {series: 'kafka_txn_partition_last_stable_offset{instance="a",topic="short",partition="0"}', values: 100x1}
      - {series: 'kafka_txn_partition_gap_duration_seconds{instance="a",topic="short",partition="0"}', values: 4.999 5}
      - {series: 'kafka_txn_partition_verified_gap_duration_seconds{instance="a",topic="short",partition="0"}', values: 4.999 5}
      - {series: 'kafka_txn_partition_blocker_timeout_seconds{instance="a",topic="short",partition="0"}', values: 10x1}
      - {series: 'kafka_txn_partition_last_stable_offset{instance="a",topic="flink",partition="0"}', values: 100x1}
      - {series: 'kafka_txn_partition_gap_duration_seconds{instance="a",topic="flink",partition="0"}', values: 89.999 90}
      - {series: 'kafka_txn_partition_verified_gap_duration_seconds{instance="a",topic="flink",partition="0"}', values: 89.999 90}
      - {series: 'kafka_txn_partition_blocker_timeout_seconds{instance="a",topic="flink",partition="0"}', values: 900x1}
      - {series: 'kafka_txn_partition_last_stable_offset{instance="a",topic="no-timeout",partition="0"}', values: 100x1}
      - {series: 'kafka_txn_partition_gap_duration_seconds{instance="a",topic="no-timeout",partition="0"}', values: 5.999 6}
      - {series: 'kafka_txn_partition_verified_gap_duration_seconds{instance="a",topic="no-timeout",partition="0"}', values: 5.999 6}
      - {series: 'kafka_txn_partition_last_stable_offset{instance="a",topic="steady",partition="0"}', values: 100x1}
      - {series: 'kafka_txn_partition_gap_duration_seconds{instance="a",topic="steady",partition="0"}', values: 20 20.001}
      - {series: 'kafka_txn_partition_verified_gap_duration_seconds{instance="a",topic="steady",partition="0"}', values: 20 20.001}
      - {series: 'kafka_txn_partition_usual_gap_duration_seconds{instance="a",topic="steady",partition="0"}', values: 10x1}
      - {series: 'kafka_txn_partition_last_stable_offset{instance="a",topic="replica",partition="0"}', values: 100x1}
      - {series: 'kafka_txn_partition_gap_duration_seconds{instance="a",topic="replica",partition="0"}', values: 60 65}
      - {series: 'kafka_txn_partition_verified_gap_duration_seconds{instance="a",topic="replica",partition="0"}', values: 60 65}
      - {series: 'kafka_txn_partition_blocker_info{instance="a",topic="replica",partition="0",cause="replication",producer_id="7",start_offset="100"}', values: 1x1}
    promql_expr_test:
      - expr: spell{alertname=~"KafkaTxn(Late)"}
        eval_time: 5s
        exp_samples:
          - labels: 'spell{alertname="KafkaTxnLate",severity="warning",topic="short",partition="0",from="5",to="5"}'
          - labels: 'spell{alertname="KafkaTxnLate",severity="warning",topic="flink",partition="0",from="5",to="5"}'
          - labels: 'spell{alertname="KafkaTxnLate",severity="warning",topic="no-timeout",partition="0",from="5",to="5"}'
          - labels: 'spell{alertname="KafkaTxnLate",severity="warning",topic="steady",partition="0",from="5",to="5"}'

  - name: a gap that does not grow confirms nothing
    interval: 5s
    input_series:
      - *scraped
      - *up
      - *scope_info
      - *scrape_interval_seconds
      - *unreadable_partitions
      - *collector_success
      - {series: 'kafka_txn_partition_last_stable_offset{instance="a",topic="orders",partition="0"}', values: 100x2}
      - {series: 'kafka_txn_partition_gap_duration_seconds{instance="a",topic="orders",partition="0"}', values: 35+5x2}
      - {series: 'kafka_txn_partition_verified_gap_duration_seconds{instance="a",topic="orders",partition="0"}', values: 35+5x2}
      - {series: 'kafka_txn_partition_gap_offsets{instance="a",topic="orders",partition="0"}', values: 10x2}
      - {series: 'kafka_txn_partition_blocker_info{instance="a",topic="orders",partition="0",cause="ongoing",transactional_id="tx",producer_id="7",start_offset="100"}', values: 1x2}
      - {series: 'kafka_txn_transaction_age_seconds{instance="a",transactional_id="tx"}', values: 35+5x2}
      - {series: 'kafka_txn_transaction_verified_age_seconds{instance="a",transactional_id="tx"}', values: 35+5x2}
      - {series: 'kafka_txn_transaction_timeout_seconds{instance="a",transactional_id="tx"}', values: 900x2}
      - {series: 'kafka_txn_transaction_info{instance="a",transactional_id="tx",state="Ongoing",topic="orders",partition="0"}', values: 1x2}
      - {series: 'kafka_txn_transaction_idle_seconds{instance="a",transactional_id="tx"}', values: 35+5x2}
    promql_expr_test:
      - expr: spell
        eval_time: 10s
        exp_samples:
          - labels: 'spell{alertname="KafkaTxnLate",severity="warning",topic="orders",partition="0",from="0",to="10"}'
          - labels: 'spell{alertname="KafkaTxnPartitionStalled",severity="critical",topic="orders",partition="0",from="0",to="10"}'

  - name: an override holds for its topic and its threshold alone
    interval: 5s
    input_series:
      - *scraped
      - *up
      - *scope_info
      - *scrape_interval_seconds
      - *unreadable_partitions
      - *collector_success
      - {series: 'kafka_txn_partition_last_stable_offset{instance="a",topic="nightly-load",partition="0"}', values: 100x2}
      - {series: 'kafka_txn_partition_gap_duration_seconds{instance="a",topic="nightly-load",partition="0"}', values: 31 600 600.001}
      - {series: 'kafka_txn_partition_verified_gap_duration_seconds{instance="a",topic="nightly-load",partition="0"}', values: 31 600 600.001}
      - {series: 'kafka_txn_partition_last_stable_offset{instance="a",topic="orders",partition="0"}', values: 100x2}
      - {series: 'kafka_txn_partition_gap_duration_seconds{instance="a",topic="orders",partition="0"}', values: 31+5x2}
      - {series: 'kafka_txn_partition_verified_gap_duration_seconds{instance="a",topic="orders",partition="0"}', values: 31+5x2}
    promql_expr_test:
      - expr: spell
        eval_time: 10s
        exp_samples:
          - labels: 'spell{alertname="KafkaTxnLate",severity="warning",topic="orders",partition="0",from="0",to="10"}'
          - labels: 'spell{alertname="KafkaTxnLate",severity="warning",topic="nightly-load",partition="0",from="0",to="10"}'
          - labels: 'spell{alertname="KafkaTxnPartitionStalled",severity="critical",topic="orders",partition="0",from="0",to="10"}'
          - labels: 'spell{alertname="KafkaTxnPartitionStalled",severity="critical",topic="nightly-load",partition="0",from="10",to="10"}'

  - name: a clock ten minutes off counts for nothing until it is checked
    interval: 5s
    input_series:
      - *scraped
      - *up
      - *scope_info
      - *scrape_interval_seconds
      - *unreadable_partitions
      - *collector_success
      - {series: 'kafka_txn_partition_last_stable_offset{instance="a",topic="orders",partition="0"}', values: 100x2}
      - {series: 'kafka_txn_partition_gap_duration_seconds{instance="a",topic="orders",partition="0"}', values: 600+5x2}
      - {series: 'kafka_txn_partition_verified_gap_duration_seconds{instance="a",topic="orders",partition="0"}', values: 0+5x2}
      - {series: 'kafka_txn_partition_blocker_timeout_seconds{instance="a",topic="orders",partition="0"}', values: 60x2}
      - {series: 'kafka_txn_transaction_age_seconds{instance="a",transactional_id="tx"}', values: 600+5x2}
      - {series: 'kafka_txn_transaction_verified_age_seconds{instance="a",transactional_id="tx"}', values: 0+5x2}
      - {series: 'kafka_txn_transaction_timeout_seconds{instance="a",transactional_id="tx"}', values: 60x2}
      - {series: 'kafka_txn_transaction_info{instance="a",transactional_id="tx",state="Ongoing",topic="orders",partition="0"}', values: 1x2}
    promql_expr_test:
      - expr: spell
        eval_time: 10s
        exp_samples:
          - labels: 'spell{alertname="KafkaTxnLate",severity="warning",topic="orders",partition="0",from="10",to="10"}'

  - name: after a restart the usual comes from history, by partition or else by topic
    interval: 5s
    input_series:
      - {series: 'up{instance="a"}', values: 1x1 0+0x3}
      - {series: 'kafka_txn_up{instance="a"}', values: 1x1 stale}
      - {series: 'kafka_txn_scope_info{instance="a",scope="all"}', values: 1x1 stale}
      - {series: 'kafka_txn_scrape_interval_seconds{instance="a"}', values: 5x1 stale}
      - {series: 'kafka_txn_unreadable_partitions{instance="a"}', values: 0+0x1 stale}
      - {series: 'kafka_txn_collector_success{instance="a",collector="transactions"}', values: 1x1 stale}
      - {series: 'up{instance="b"}', values: 0+0x2 1x2}
      - {series: 'kafka_txn_up{instance="b"}', values: _x3 1x2}
      - {series: 'kafka_txn_scope_info{instance="b",scope="all"}', values: _x3 1x2}
      - {series: 'kafka_txn_scrape_interval_seconds{instance="b"}', values: _x3 5x2}
      - {series: 'kafka_txn_unreadable_partitions{instance="b"}', values: _x3 0+0x2}
      - {series: 'kafka_txn_collector_success{instance="b",collector="transactions"}', values: _x3 1x2}
      - {series: 'kafka_txn_partition_usual_gap_duration_seconds{instance="a",topic="orders",partition="0"}', values: 20 stale}
      - {series: 'kafka_txn_topic_usual_gap_duration_seconds{instance="a",topic="orders"}', values: 40 stale}
      - {series: 'kafka_txn_partition_last_stable_offset{instance="b",topic="orders",partition="0"}', values: _x3 100x2}
      - {series: 'kafka_txn_partition_gap_duration_seconds{instance="b",topic="orders",partition="0"}', values: _x3 35 35.001 40}
      - {series: 'kafka_txn_partition_verified_gap_duration_seconds{instance="b",topic="orders",partition="0"}', values: _x3 35 35.001 40}
      - {series: 'kafka_txn_partition_last_stable_offset{instance="b",topic="orders",partition="1"}', values: _x3 100x2}
      - {series: 'kafka_txn_partition_gap_duration_seconds{instance="b",topic="orders",partition="1"}', values: _x3 60 65 65.001}
      - {series: 'kafka_txn_partition_verified_gap_duration_seconds{instance="b",topic="orders",partition="1"}', values: _x3 60 65 65.001}
      - {series: 'kafka_txn_partition_last_stable_offset{instance="b",topic="new",partition="0"}', values: _x3 100x2}
      - {series: 'kafka_txn_partition_gap_duration_seconds{instance="b",topic="new",partition="0"}', values: _x3 6+5x2}
      - {series: 'kafka_txn_partition_verified_gap_duration_seconds{instance="b",topic="new",partition="0"}', values: _x3 6+5x2}
    promql_expr_test:
      - expr: spell{alertname=~"KafkaTxn(Late)"}
        eval_time: 25s
        exp_samples:
          - labels: 'spell{alertname="KafkaTxnLate",severity="warning",topic="orders",partition="0",from="20",to="25"}'
          - labels: 'spell{alertname="KafkaTxnLate",severity="warning",topic="orders",partition="1",from="25",to="25"}'
          - labels: 'spell{alertname="KafkaTxnLate",severity="warning",topic="new",partition="0",from="15",to="25"}'

  - name: a hang pages at once, with commands for a broker that answers, and retention does not end it
    interval: 5s
    input_series:
      - *prod_scraped
      - *prod_up
      - *prod_scope_info
      - *prod_scrape_interval_seconds
      - *prod_unreadable_partitions
      - *prod_collector_success
      - {series: 'kafka_txn_broker_info{job="txn",cluster="prod",instance="a",broker="1",address="kafka-1:9092"}', values: 1x20}
      - {series: 'kafka_txn_broker_up{job="txn",cluster="prod",instance="a",broker="1"}', values: 0+0x20}
      - {series: 'kafka_txn_broker_info{job="txn",cluster="prod",instance="a",broker="2",address="kafka-2:9092"}', values: 1x20}
      - {series: 'kafka_txn_broker_up{job="txn",cluster="prod",instance="a",broker="2"}', values: 1x20}
      - {series: 'kafka_txn_partition_last_stable_offset{job="txn",cluster="prod",instance="a",topic="orders",partition="0"}', values: 100x1 120 140 stale}
      - {series: 'kafka_txn_partition_gap_duration_seconds{job="txn",cluster="prod",instance="a",topic="orders",partition="0"}', values: 0+1x3 stale}
      - {series: 'kafka_txn_partition_verified_gap_duration_seconds{job="txn",cluster="prod",instance="a",topic="orders",partition="0"}', values: 0+1x3 stale}
      - {series: 'kafka_txn_partition_usual_gap_duration_seconds{job="txn",cluster="prod",instance="a",topic="orders",partition="0"}', values: 2x3 stale}
      - {series: 'kafka_txn_partition_gap_offsets{job="txn",cluster="prod",instance="a",topic="orders",partition="0"}', values: 40x3 stale}
      - {series: 'kafka_txn_partition_blocker_info{job="txn",cluster="prod",instance="a",topic="orders",partition="0",cause="unknown",producer_id="7",start_offset="100"}', values: 1 stale}
      - {series: 'kafka_txn_partition_blocker_info{job="txn",cluster="prod",instance="a",topic="orders",partition="0",cause="hanging",producer_id="7",start_offset="100"}', values: _ 1x2 stale}
    promql_expr_test:
      - expr: spell
        eval_time: 55s
        exp_samples:
          - labels: 'spell{alertname="KafkaTxnHanging",severity="critical",job="txn",cluster="prod",topic="orders",partition="0",from="5",to="50"}'
    alert_rule_test:
      - alertname: KafkaTxnHanging
        eval_time: 5s
        exp_alerts:
          - exp_labels: {severity: critical, job: txn, cluster: prod, topic: orders, partition: "0"}
            exp_annotations:
              summary: A hanging transaction blocks orders-0 on prod
              description: |-
                Owner: no transactional id known, producer 7, from offset 100
                Held: 1s (usual: 2s)
                Offsets withheld: 40
                Cause: no coordinator knows this transaction.
                Broker aborts it: never.
                Next: recheck it and end it, with the commands in KafkaTxnHanging.
                Do not restart brokers or reset offsets: neither ends it.
              commands: |-
                Recheck (on a secured cluster, add --command-config after the server):
                kafka-transactions.sh --bootstrap-server kafka-2:9092 find-hanging --topic=orders --partition 0 --max-transaction-timeout 0
                Only if that lists start offset 100, abort. This discards the transaction's records:
                kafka-transactions.sh --bootstrap-server kafka-2:9092 abort --topic=orders --partition 0 --start-offset 100
              runbook: docs/runbooks/KafkaTxnHanging.md

  - name: a hang outlasts an incomplete view with no command on offer, and ends if a coordinator knows it
    interval: 5s
    input_series:
      - *prod_scraped
      - *prod_up
      - *prod_scope_info
      - *prod_scrape_interval_seconds
      - *prod_unreadable_partitions
      - *prod_collector_success
      - {series: 'kafka_txn_partition_last_stable_offset{job="txn",cluster="prod",instance="a",topic="orders",partition="0"}', values: 100x12}
      - {series: 'kafka_txn_partition_gap_duration_seconds{job="txn",cluster="prod",instance="a",topic="orders",partition="0"}', values: 1x12}
      - {series: 'kafka_txn_partition_verified_gap_duration_seconds{job="txn",cluster="prod",instance="a",topic="orders",partition="0"}', values: 1x12}
      - {series: 'kafka_txn_partition_blocker_info{job="txn",cluster="prod",instance="a",topic="orders",partition="0",cause="hanging",producer_id="7",start_offset="100"}', values: 1 stale}
      - {series: 'kafka_txn_partition_blocker_info{job="txn",cluster="prod",instance="a",topic="orders",partition="0",cause="unknown",producer_id="7",start_offset="100"}', values: _ 1x2 stale}
      - {series: 'kafka_txn_partition_blocker_info{job="txn",cluster="prod",instance="a",topic="orders",partition="0",cause="ongoing",transactional_id="tx",producer_id="7",start_offset="100"}', values: _x4 1x8}
    promql_expr_test:
      - expr: spell
        eval_time: 60s
        exp_samples:
          - labels: 'spell{alertname="KafkaTxnHanging",severity="critical",job="txn",cluster="prod",topic="orders",partition="0",from="0",to="50"}'
    alert_rule_test:
      - alertname: KafkaTxnHanging
        eval_time: 10s
        exp_alerts:
          - exp_labels: {severity: critical, job: txn, cluster: prod, topic: orders, partition: "0"}
            exp_annotations:
              summary: A hanging transaction blocks orders-0 on prod
              description: |-
                Owner: no transactional id known, producer 7, from offset 100
                Held: 1s (usual: not known)
                Offsets withheld: not known
                Cause: unknown, because something could not be seen.
                Broker aborts it in: not known.
                Next: run "kafka_txn_exporter check", and look at this topic's producers.
                Do not abort it: it may be live.
              commands: The hang cannot be confirmed right now, so no command is offered.
              runbook: docs/runbooks/KafkaTxnHanging.md

  - name: a replication stall names its followers, outlasts a restart, and ends when the watermark moves
    interval: 5s
    input_series:
      - *prod_scraped
      - *prod_up
      - *prod_scope_info
      - *prod_scrape_interval_seconds
      - *prod_unreadable_partitions
      - *prod_collector_success
      - {series: 'kafka_txn_partition_last_stable_offset{job="txn",cluster="prod",instance="a",topic="orders",partition="0"}', values: 100x11}
      - {series: 'kafka_txn_partition_gap_duration_seconds{job="txn",cluster="prod",instance="a",topic="orders",partition="0"}', values: 1x11}
      - {series: 'kafka_txn_partition_verified_gap_duration_seconds{job="txn",cluster="prod",instance="a",topic="orders",partition="0"}', values: 1x11}
      - {series: 'kafka_txn_partition_blocker_info{job="txn",cluster="prod",instance="a",topic="orders",partition="0",cause="replication",producer_id="7",start_offset="100"}', values: 1x11}
      - {series: 'kafka_txn_partition_high_watermark{instance="a",topic="orders",partition="0",job="txn",cluster="prod"}', values: 100x6 150+5x4}
      - {series: 'kafka_txn_partition_log_end_offset{instance="a",topic="orders",partition="0",job="txn",cluster="prod"}', values: 200x11}
      - {series: 'kafka_txn_partition_replication_stall_seconds{instance="a",topic="orders",partition="0",job="txn",cluster="prod"}', values: 14.999 15 20 stale _ 5 10 stale}
      - {series: 'kafka_txn_partition_replica_lag_offsets{instance="a",topic="orders",partition="0",job="txn",cluster="prod",broker="2"}', values: 100x2}
      - {series: 'kafka_txn_partition_replica_unreadable{instance="a",topic="orders",partition="0",job="txn",cluster="prod",broker="3"}', values: 1x2}
      - {series: 'kafka_txn_partition_replica_lag_offsets{instance="a",topic="orders",partition="0",job="txn",cluster="prod",broker="4"}', values: 0+0x2}
    promql_expr_test:
      - expr: spell
        eval_time: 55s
        exp_samples:
          - labels: 'spell{alertname="KafkaTxnReplicationStalled",severity="warning",job="txn",cluster="prod",topic="orders",partition="0",from="5",to="40"}'
    alert_rule_test:
      - alertname: KafkaTxnReplicationStalled
        eval_time: 5s
        exp_alerts:
          - exp_labels: {severity: warning, job: txn, cluster: prod, topic: orders, partition: "0"}
            exp_annotations:
              summary: Replication is stalled at orders-0 on prod
              description: |-
                The high watermark is stuck below the log end, so no consumer gets newer records.
                Broker 2 is 100 offsets behind.
                Broker 3 does not answer.
                Next: bring the follower back, and check that the controller quorum is up.
                Do not abort any transaction: none is at fault.
              runbook: docs/runbooks/KafkaTxnReplicationStalled.md

  - name: a large gap
    interval: 5s
    input_series:
      - *prod_scraped
      - *prod_up
      - *prod_scope_info
      - *prod_scrape_interval_seconds
      - *prod_unreadable_partitions
      - *prod_collector_success
      - {series: 'kafka_txn_partition_gap_duration_seconds{instance="a",topic="orders",partition="0",job="txn",cluster="prod"}', values: 1x1 stale}
      - {series: 'kafka_txn_partition_gap_offsets{instance="a",topic="orders",partition="0",job="txn",cluster="prod"}', values: 100000 100001 stale}
    promql_expr_test:
      - expr: spell
        eval_time: 10s
        exp_samples:
          - labels: 'spell{alertname="KafkaTxnGapLarge",severity="info",job="txn",cluster="prod",topic="orders",partition="0",from="5",to="5"}'
    alert_rule_test:
      - alertname: KafkaTxnGapLarge
        eval_time: 5s
        exp_alerts:
          - exp_labels: {severity: info, job: txn, cluster: prod, topic: orders, partition: "0"}
            exp_annotations:
              summary: '100001 offsets are withheld at orders-0 on prod'
              description: A large gap is the impact of a hold, not evidence that it is stuck. A busy job has one between commits.
              runbook: docs/runbooks/KafkaTxnGapLarge.md
