# Losing sight never resolves a page; recovery does. Replicas, shards and clusters.
# Samples are 5s apart. spells.rules.yml explains "spell".
rule_files: [../*.rules.yml, "*.rules.yml"]
evaluation_interval: 5s
group_eval_order: [settings, kafka_txn_coverage, kafka_txn_thresholds, kafka_txn_history, kafka_txn_transactions, kafka_txn_escalations, kafka_txn_consumers, spells]
tests:
  - name: the exporter is down, then sees that the hold has ended
    interval: 5s
    input_series:
      - {series: 'up{job="txn",cluster="prod",instance="a"}', values: 1x1 0+0x13 1x7}
      - {series: 'kafka_txn_up{job="txn",cluster="prod",instance="a"}', values: 1x1 stale _x13 1x7}
      - {series: 'kafka_txn_scope_info{job="txn",cluster="prod",instance="a",scope="all"}', values: 1x1 stale _x13 1x7}
      - {series: 'kafka_txn_scrape_interval_seconds{job="txn",cluster="prod",instance="a"}', values: 5x1 stale _x13 5x7}
      - {series: 'kafka_txn_unreadable_partitions{job="txn",cluster="prod",instance="a"}', values: 0+0x1 stale _x13 0+0x7}
      - {series: 'kafka_txn_collector_success{job="txn",cluster="prod",instance="a",collector="transactions"}', values: 1x1 stale _x13 1x7}
      - {series: 'kafka_txn_partition_last_stable_offset{job="txn",cluster="prod",instance="a",topic="orders",partition="0"}', values: 100x1 stale}
      - {series: 'kafka_txn_partition_gap_duration_seconds{job="txn",cluster="prod",instance="a",topic="orders",partition="0"}', values: 35 40 stale}
      - {series: 'kafka_txn_partition_verified_gap_duration_seconds{job="txn",cluster="prod",instance="a",topic="orders",partition="0"}', values: 35 40 stale}
    promql_expr_test:
      - expr: spell
        eval_time: 115s
        exp_samples:
          - labels: 'spell{alertname="KafkaTxnLate",severity="warning",job="txn",cluster="prod",topic="orders",partition="0",from="0",to="105"}'
          - labels: 'spell{alertname="KafkaTxnPartitionStalled",severity="critical",job="txn",cluster="prod",topic="orders",partition="0",from="0",to="105"}'
    alert_rule_test:
      - alertname: KafkaTxnPartitionStalled
        eval_time: 60s
        exp_alerts:
          - exp_labels: {severity: critical, job: txn, cluster: prod, topic: orders, partition: "0"}
            exp_annotations:
              summary: read_committed consumers are stalled at orders-0 on prod
              description: The exporter cannot see this partition now. The alert stands until it is seen to recover.
              runbook: docs/runbooks/KafkaTxnPartitionStalled.md

  - name: Kafka is down, and the exporter restarts meanwhile with no cluster id
    interval: 5s
    input_series:
      - {series: 'up{instance="a"}', values: 1x23}
      - {series: 'kafka_txn_up{instance="a"}', values: 1x1 0+0x13 1x7}
      - {series: 'kafka_txn_scope_info{instance="a",scope="all"}', values: 1x5 stale _x9 1x7}
      - {series: 'kafka_txn_scope_info{instance="a",scope=" no cluster id"}', values: _x6 1x9 stale}
      - {series: 'kafka_txn_scrape_interval_seconds{instance="a"}', values: 5x23}
      - {series: 'kafka_txn_unreadable_partitions{instance="a"}', values: 0+0x1 1x3 stale _x9 0+0x7}
      - {series: 'kafka_txn_partition_last_stable_offset{instance="a",topic="orders",partition="0"}', values: 100x1 stale}
      - {series: 'kafka_txn_partition_gap_duration_seconds{instance="a",topic="orders",partition="0"}', values: 35 40 stale}
      - {series: 'kafka_txn_partition_verified_gap_duration_seconds{instance="a",topic="orders",partition="0"}', values: 35 40 stale}
    promql_expr_test:
      - expr: spell
        eval_time: 115s
        exp_samples:
          - labels: 'spell{alertname="KafkaTxnLate",severity="warning",topic="orders",partition="0",from="0",to="105"}'
          - labels: 'spell{alertname="KafkaTxnPartitionStalled",severity="critical",topic="orders",partition="0",from="0",to="105"}'

  - name: one partition stays unreadable while another recovers
    interval: 5s
    input_series:
      - {series: 'up{job="txn",cluster="prod",instance="a"}', values: 1x16}
      - {series: 'kafka_txn_up{job="txn",cluster="prod",instance="a"}', values: 1x16}
      - {series: 'kafka_txn_scope_info{job="txn",cluster="prod",instance="a",scope="all"}', values: 1x16}
      - {series: 'kafka_txn_scrape_interval_seconds{job="txn",cluster="prod",instance="a"}', values: 5x16}
      - {series: 'kafka_txn_unreadable_partitions{job="txn",cluster="prod",instance="a"}', values: 0+0x1 1x14}
      - {series: 'kafka_txn_collector_success{job="txn",cluster="prod",instance="a",collector="transactions"}', values: 1x16}
      - {series: 'kafka_txn_partition_last_stable_offset{job="txn",cluster="prod",instance="a",topic="orders",partition="0"}', values: 100x1 stale}
      - {series: 'kafka_txn_partition_gap_duration_seconds{job="txn",cluster="prod",instance="a",topic="orders",partition="0"}', values: 35+5x16}
      - {series: 'kafka_txn_partition_verified_gap_duration_seconds{job="txn",cluster="prod",instance="a",topic="orders",partition="0"}', values: 35 40x15}
      - {series: 'kafka_txn_partition_blocker_timeout_seconds{job="txn",cluster="prod",instance="a",topic="orders",partition="0"}', values: 120x16}
      - {series: 'kafka_txn_partition_blocker_info{job="txn",cluster="prod",instance="a",topic="orders",partition="0",cause="unknown",transactional_id="tx",producer_id="7",start_offset="100"}', values: _x2 1x14}
      - {series: 'kafka_txn_partition_unreadable{instance="a",topic="orders",partition="0",job="txn",cluster="prod"}', values: _x2 1x14}
      - {series: 'kafka_txn_partition_last_stable_offset{job="txn",cluster="prod",instance="a",topic="other",partition="0"}', values: 100x3 stale}
      - {series: 'kafka_txn_partition_gap_duration_seconds{job="txn",cluster="prod",instance="a",topic="other",partition="0"}', values: 35+5x3 stale}
      - {series: 'kafka_txn_partition_verified_gap_duration_seconds{job="txn",cluster="prod",instance="a",topic="other",partition="0"}', values: 35+5x3 stale}
    promql_expr_test:
      - expr: spell
        eval_time: 80s
        exp_samples:
          - labels: 'spell{alertname="KafkaTxnLate",severity="warning",job="txn",cluster="prod",topic="orders",partition="0",from="0",to="80"}'
          - labels: 'spell{alertname="KafkaTxnPartitionStalled",severity="critical",job="txn",cluster="prod",topic="orders",partition="0",from="0",to="80"}'
          - labels: 'spell{alertname="KafkaTxnLate",severity="warning",job="txn",cluster="prod",topic="other",partition="0",from="0",to="45"}'
          - labels: 'spell{alertname="KafkaTxnPartitionStalled",severity="critical",job="txn",cluster="prod",topic="other",partition="0",from="0",to="45"}'
    alert_rule_test:
      - alertname: KafkaTxnPartitionStalled
        eval_time: 65s
        exp_alerts:
          - exp_labels: {severity: critical, job: txn, cluster: prod, topic: orders, partition: "0"}
            exp_annotations:
              summary: read_committed consumers are stalled at orders-0 on prod
              description: |-
                Owner: "tx", producer 7, from offset 100
                Held: 1m 40s (usual: not known)
                Offsets withheld: not known
                Cause: unknown, because something could not be seen.
                Broker aborts it in: 20s, by its last known timeout.
                Next: run "kafka_txn_exporter check", and look at this topic's producers.
                Do not abort it: it may be live.
              runbook: docs/runbooks/KafkaTxnPartitionStalled.md

  - name: with more unreadable partitions than are named, only an offset that moves is recovery
    interval: 5s
    input_series:
      - {series: 'up{instance="a"}', values: 1x12}
      - {series: 'kafka_txn_up{instance="a"}', values: 1x12}
      - {series: 'kafka_txn_scope_info{instance="a",scope="all"}', values: 1x12}
      - {series: 'kafka_txn_scrape_interval_seconds{instance="a"}', values: 5x12}
      - {series: 'kafka_txn_unreadable_partitions{instance="a"}', values: 0+0x1 900x10}
      - {series: 'kafka_txn_collector_success{instance="a",collector="transactions"}', values: 1x12}
      - {series: 'kafka_txn_partition_last_stable_offset{instance="a",topic="orders",partition="0"}', values: 100x1 stale}
      - {series: 'kafka_txn_partition_gap_duration_seconds{instance="a",topic="orders",partition="0"}', values: 35 40 stale}
      - {series: 'kafka_txn_partition_verified_gap_duration_seconds{instance="a",topic="orders",partition="0"}', values: 35 40 stale}
      - {series: 'kafka_txn_partition_last_stable_offset{instance="a",topic="busy",partition="0"}', values: 100x1 200+5x10}
      - {series: 'kafka_txn_partition_gap_duration_seconds{instance="a",topic="busy",partition="0"}', values: 35 40 1x10}
      - {series: 'kafka_txn_partition_verified_gap_duration_seconds{instance="a",topic="busy",partition="0"}', values: 35 40 1x10}
    promql_expr_test:
      - expr: spell
        eval_time: 60s
        exp_samples:
          - labels: 'spell{alertname="KafkaTxnLate",severity="warning",topic="orders",partition="0",from="0",to="60"}'
          - labels: 'spell{alertname="KafkaTxnPartitionStalled",severity="critical",topic="orders",partition="0",from="0",to="60"}'
          - labels: 'spell{alertname="KafkaTxnLate",severity="warning",topic="busy",partition="0",from="0",to="35"}'
          - labels: 'spell{alertname="KafkaTxnPartitionStalled",severity="critical",topic="busy",partition="0",from="0",to="35"}'

  - name: a restart counts from zero, and the page stands until the offset moves
    interval: 5s
    input_series:
      - {series: 'up{instance="a"}', values: 1x1 0 1x20}
      - {series: 'kafka_txn_up{instance="a"}', values: 1x1 stale 1x20}
      - {series: 'kafka_txn_scope_info{instance="a",scope="all"}', values: 1x1 stale 1x20}
      - {series: 'kafka_txn_scrape_interval_seconds{instance="a"}', values: 5x1 stale 5x20}
      - {series: 'kafka_txn_unreadable_partitions{instance="a"}', values: 0+0x1 stale 0+0x20}
      - {series: 'kafka_txn_collector_success{instance="a",collector="transactions"}', values: 1x1 stale 1x20}
      - {series: 'kafka_txn_partition_last_stable_offset{instance="a",topic="orders",partition="0"}', values: 100x1 stale 100x11 200+5x8}
      - {series: 'kafka_txn_partition_gap_duration_seconds{instance="a",topic="orders",partition="0"}', values: 35 40 stale 0+5x11 1x8}
      - {series: 'kafka_txn_partition_verified_gap_duration_seconds{instance="a",topic="orders",partition="0"}', values: 35 40 stale 0+5x11 1x8}
      - {series: 'kafka_txn_partition_blocker_timeout_seconds{instance="a",topic="orders",partition="0"}', values: 300x1 stale 300x20}
    promql_expr_test:
      - expr: spell
        eval_time: 110s
        exp_samples:
          - labels: 'spell{alertname="KafkaTxnLate",severity="warning",topic="orders",partition="0",from="0",to="100"}'
          - labels: 'spell{alertname="KafkaTxnPartitionStalled",severity="critical",topic="orders",partition="0",from="0",to="100"}'

  - name: the same under a new instance name, after a time with no target
    interval: 5s
    input_series:
      - {series: 'up{instance="a"}', values: 1x1 stale}
      - {series: 'kafka_txn_up{instance="a"}', values: 1x1 stale}
      - {series: 'kafka_txn_scope_info{instance="a",scope="all"}', values: 1x1 stale}
      - {series: 'kafka_txn_scrape_interval_seconds{instance="a"}', values: 5x1 stale}
      - {series: 'kafka_txn_unreadable_partitions{instance="a"}', values: 0+0x1 stale}
      - {series: 'kafka_txn_collector_success{instance="a",collector="transactions"}', values: 1x1 stale}
      - {series: 'kafka_txn_partition_last_stable_offset{instance="a",topic="orders",partition="0"}', values: 100x1 stale}
      - {series: 'kafka_txn_partition_gap_duration_seconds{instance="a",topic="orders",partition="0"}', values: 35 40 stale}
      - {series: 'kafka_txn_partition_verified_gap_duration_seconds{instance="a",topic="orders",partition="0"}', values: 35 40 stale}
      - {series: 'up{instance="b"}', values: 0+0x9 1x17}
      - {series: 'kafka_txn_up{instance="b"}', values: _x10 1x17}
      - {series: 'kafka_txn_scope_info{instance="b",scope="all"}', values: _x10 1x17}
      - {series: 'kafka_txn_scrape_interval_seconds{instance="b"}', values: _x10 5x17}
      - {series: 'kafka_txn_unreadable_partitions{instance="b"}', values: _x10 0+0x17}
      - {series: 'kafka_txn_collector_success{instance="b",collector="transactions"}', values: _x10 1x17}
      - {series: 'kafka_txn_partition_last_stable_offset{instance="b",topic="orders",partition="0"}', values: _x10 100x9 stale}
      - {series: 'kafka_txn_partition_gap_duration_seconds{instance="b",topic="orders",partition="0"}', values: _x10 0+5x9 stale}
      - {series: 'kafka_txn_partition_verified_gap_duration_seconds{instance="b",topic="orders",partition="0"}', values: _x10 0+5x9 stale}
      - {series: 'kafka_txn_partition_blocker_timeout_seconds{instance="b",topic="orders",partition="0"}', values: _x10 900x9 stale}
    promql_expr_test:
      - expr: spell
        eval_time: 135s
        exp_samples:
          - labels: 'spell{alertname="KafkaTxnLate",severity="warning",topic="orders",partition="0",from="0",to="125"}'
          - labels: 'spell{alertname="KafkaTxnPartitionStalled",severity="critical",topic="orders",partition="0",from="0",to="125"}'

  - name: a scope that changed while Prometheus was down breaks no join
    interval: 5s
    input_series:
      - &scraped {series: 'up{instance="a"}', values: 1x60}
      - &up {series: 'kafka_txn_up{instance="a"}', values: 1x60}
      - &scrape_interval_seconds {series: 'kafka_txn_scrape_interval_seconds{instance="a"}', values: 5x60}
      - &unreadable_partitions {series: 'kafka_txn_unreadable_partitions{instance="a"}', values: 0+0x60}
      - &collector_success {series: 'kafka_txn_collector_success{instance="a",collector="transactions"}', values: 1x60}
      - {series: 'kafka_txn_scope_info{instance="a",scope="old"}', values: 1}
      - {series: 'kafka_txn_scope_info{instance="a",scope="new"}', values: _ 1x1}
      - {series: 'kafka_txn_partition_last_stable_offset{instance="a",topic="orders",partition="0"}', values: _ 100x1}
      - {series: 'kafka_txn_partition_gap_duration_seconds{instance="a",topic="orders",partition="0"}', values: _ 35 40}
      - {series: 'kafka_txn_partition_verified_gap_duration_seconds{instance="a",topic="orders",partition="0"}', values: _ 35 40}
    promql_expr_test:
      - expr: spell
        eval_time: 10s
        exp_samples:
          - labels: 'spell{alertname="KafkaTxnLate",severity="warning",topic="orders",partition="0",from="5",to="10"}'
          - labels: 'spell{alertname="KafkaTxnPartitionStalled",severity="critical",topic="orders",partition="0",from="5",to="10"}'

  - name: the cause and the id change, the labels do not
    interval: 5s
    input_series:
      - *scraped
      - *up
      - &scope_info {series: 'kafka_txn_scope_info{instance="a",scope="all"}', values: 1x60}
      - *scrape_interval_seconds
      - *unreadable_partitions
      - *collector_success
      - {series: 'kafka_txn_partition_last_stable_offset{instance="a",topic="orders",partition="0"}', values: 100x5}
      - {series: 'kafka_txn_partition_gap_duration_seconds{instance="a",topic="orders",partition="0"}', values: 35+5x5}
      - {series: 'kafka_txn_partition_verified_gap_duration_seconds{instance="a",topic="orders",partition="0"}', values: 35+5x5}
      - {series: 'kafka_txn_partition_blocker_info{instance="a",topic="orders",partition="0",cause="ongoing",transactional_id="one",producer_id="7",start_offset="100"}', values: 1x1 stale}
      - {series: 'kafka_txn_partition_blocker_info{instance="a",topic="orders",partition="0",cause="unknown",producer_id="7",start_offset="100"}', values: _x2 1x1 stale}
      - {series: 'kafka_txn_partition_blocker_info{instance="a",topic="orders",partition="0",cause="ongoing",transactional_id="two",producer_id="7",start_offset="100"}', values: _x4 1x1}
    promql_expr_test:
      - expr: spell
        eval_time: 25s
        exp_samples:
          - labels: 'spell{alertname="KafkaTxnLate",severity="warning",topic="orders",partition="0",from="0",to="25"}'
          - labels: 'spell{alertname="KafkaTxnPartitionStalled",severity="critical",topic="orders",partition="0",from="0",to="25"}'

  - name: two replicas give one alert, and the lead going down for good changes nothing
    interval: 5s
    input_series:
      - {series: 'up{instance="a"}', values: 1x1 0+0x31}
      - {series: 'kafka_txn_up{instance="a"}', values: 1x1 stale}
      - {series: 'kafka_txn_scope_info{instance="a",scope="all"}', values: 1x1 stale}
      - {series: 'kafka_txn_scrape_interval_seconds{instance="a"}', values: 5x1 stale}
      - {series: 'kafka_txn_unreadable_partitions{instance="a"}', values: 0+0x1 stale}
      - {series: 'kafka_txn_collector_success{instance="a",collector="transactions"}', values: 1x1 stale}
      - {series: 'kafka_txn_broker_up{instance="a",broker="1"}', values: 1x1 stale}
      - {series: 'kafka_txn_partition_last_stable_offset{instance="a",topic="orders",partition="0"}', values: 100x1 stale}
      - {series: 'kafka_txn_partition_gap_duration_seconds{instance="a",topic="orders",partition="0"}', values: 35 40 stale}
      - {series: 'kafka_txn_partition_verified_gap_duration_seconds{instance="a",topic="orders",partition="0"}', values: 35 40 stale}
      - {series: 'kafka_txn_transaction_age_seconds{instance="a",transactional_id="tx"}', values: 80 85 stale}
      - {series: 'kafka_txn_transaction_verified_age_seconds{instance="a",transactional_id="tx"}', values: 80 85 stale}
      - {series: 'kafka_txn_transaction_timeout_seconds{instance="a",transactional_id="tx"}', values: 60x1 stale}
      - {series: 'kafka_txn_transaction_info{instance="a",transactional_id="tx",state="Ongoing",topic="orders",partition="0"}', values: 1x1 stale}
      - {series: 'up{instance="b"}', values: 1x33}
      - {series: 'kafka_txn_up{instance="b"}', values: 1x33}
      - {series: 'kafka_txn_scope_info{instance="b",scope="all"}', values: 1x33}
      - {series: 'kafka_txn_scrape_interval_seconds{instance="b"}', values: 5x33}
      - {series: 'kafka_txn_unreadable_partitions{instance="b"}', values: 0+0x33}
      - {series: 'kafka_txn_collector_success{instance="b",collector="transactions"}', values: 1x33}
      - {series: 'kafka_txn_partition_last_stable_offset{instance="b",topic="orders",partition="0"}', values: 100x9 stale}
      - {series: 'kafka_txn_partition_gap_duration_seconds{instance="b",topic="orders",partition="0"}', values: 36+5x9 stale}
      - {series: 'kafka_txn_partition_verified_gap_duration_seconds{instance="b",topic="orders",partition="0"}', values: 36+5x9 stale}
      - {series: 'kafka_txn_transaction_age_seconds{instance="b",transactional_id="tx"}', values: 81+5x9 stale}
      - {series: 'kafka_txn_transaction_verified_age_seconds{instance="b",transactional_id="tx"}', values: 81+5x9 stale}
      - {series: 'kafka_txn_transaction_timeout_seconds{instance="b",transactional_id="tx"}', values: 60x9 stale}
      - {series: 'kafka_txn_transaction_info{instance="b",transactional_id="tx",state="Ongoing",topic="orders",partition="0"}', values: 1x9 stale}
    promql_expr_test:
      - expr: spell
        eval_time: 150s
        exp_samples:
          - labels: 'spell{alertname="KafkaTxnLate",severity="warning",topic="orders",partition="0",from="0",to="75"}'
          - labels: 'spell{alertname="KafkaTxnPartitionStalled",severity="critical",topic="orders",partition="0",from="0",to="75"}'
          - labels: 'spell{alertname="KafkaTxnNearTimeout",severity="warning",topic="orders",partition="0",transactional_id="tx",from="0",to="45"}'
          - labels: 'spell{alertname="KafkaTxnCoordinatorStuck",severity="critical",topic="orders",partition="0",transactional_id="tx",from="0",to="55"}'

  - name: a replica that sees less is not believed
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
      - {series: 'kafka_txn_partition_blocker_timeout_seconds{instance="a",topic="orders",partition="0"}', values: 900x2}
      - {series: 'up{instance="b"}', values: 1x2}
      - {series: 'kafka_txn_up{instance="b"}', values: 1x2}
      - {series: 'kafka_txn_scope_info{instance="b",scope="all"}', values: 1x2}
      - {series: 'kafka_txn_scrape_interval_seconds{instance="b"}', values: 5x2}
      - {series: 'kafka_txn_unreadable_partitions{instance="b"}', values: 0+0x2}
      - {series: 'kafka_txn_collector_success{instance="b",collector="transactions"}', values: 0+0x2}
      - {series: 'kafka_txn_partition_last_stable_offset{instance="b",topic="orders",partition="0"}', values: 100x2}
      - {series: 'kafka_txn_partition_gap_duration_seconds{instance="b",topic="orders",partition="0"}', values: 35+5x2}
      - {series: 'kafka_txn_partition_verified_gap_duration_seconds{instance="b",topic="orders",partition="0"}', values: 35+5x2}
    promql_expr_test:
      - expr: spell
        eval_time: 10s
        exp_samples: []

  - name: a shard that is down keeps its pages while the other recovers
    interval: 5s
    input_series:
      - {series: 'up{instance="a"}', values: 1x1 0+0x25}
      - {series: 'kafka_txn_up{instance="a"}', values: 1x1 stale}
      - {series: 'kafka_txn_scope_info{instance="a",scope="orders"}', values: 1x1 stale}
      - {series: 'kafka_txn_scrape_interval_seconds{instance="a"}', values: 5x1 stale}
      - {series: 'kafka_txn_unreadable_partitions{instance="a"}', values: 0+0x1 stale}
      - {series: 'kafka_txn_collector_success{instance="a",collector="transactions"}', values: 1x1 stale}
      - {series: 'kafka_txn_partition_last_stable_offset{instance="a",topic="orders",partition="0"}', values: 100x1 stale}
      - {series: 'kafka_txn_partition_gap_duration_seconds{instance="a",topic="orders",partition="0"}', values: 35 40 stale}
      - {series: 'kafka_txn_partition_verified_gap_duration_seconds{instance="a",topic="orders",partition="0"}', values: 35 40 stale}
      - {series: 'kafka_txn_transaction_age_seconds{instance="a",transactional_id="tx"}', values: 80 85 stale}
      - {series: 'kafka_txn_transaction_verified_age_seconds{instance="a",transactional_id="tx"}', values: 80 85 stale}
      - {series: 'kafka_txn_transaction_timeout_seconds{instance="a",transactional_id="tx"}', values: 60x1 stale}
      - {series: 'kafka_txn_transaction_info{instance="a",transactional_id="tx",state="Ongoing",topic="orders",partition="0"}', values: 1x1 stale}
      - {series: 'up{instance="b"}', values: 1x27}
      - {series: 'kafka_txn_up{instance="b"}', values: 1x27}
      - {series: 'kafka_txn_scope_info{instance="b",scope="rest"}', values: 1x27}
      - {series: 'kafka_txn_scrape_interval_seconds{instance="b"}', values: 5x27}
      - {series: 'kafka_txn_unreadable_partitions{instance="b"}', values: 0+0x27}
      - {series: 'kafka_txn_collector_success{instance="b",collector="transactions"}', values: 1x27}
      - {series: 'kafka_txn_partition_last_stable_offset{instance="b",topic="other",partition="0"}', values: 100x3 stale}
      - {series: 'kafka_txn_partition_gap_duration_seconds{instance="b",topic="other",partition="0"}', values: 35+5x3 stale}
      - {series: 'kafka_txn_partition_verified_gap_duration_seconds{instance="b",topic="other",partition="0"}', values: 35+5x3 stale}
      - {series: 'kafka_txn_transaction_age_seconds{instance="b",transactional_id="ty"}', values: 80+5x3 stale}
      - {series: 'kafka_txn_transaction_verified_age_seconds{instance="b",transactional_id="ty"}', values: 80+5x3 stale}
      - {series: 'kafka_txn_transaction_timeout_seconds{instance="b",transactional_id="ty"}', values: 60x3 stale}
      - {series: 'kafka_txn_transaction_info{instance="b",transactional_id="ty",state="Ongoing",topic="other",partition="0"}', values: 1x3 stale}
    promql_expr_test:
      - expr: spell
        eval_time: 130s
        exp_samples:
          - labels: 'spell{alertname="KafkaTxnLate",severity="warning",topic="orders",partition="0",from="0",to="130"}'
          - labels: 'spell{alertname="KafkaTxnPartitionStalled",severity="critical",topic="orders",partition="0",from="0",to="130"}'
          - labels: 'spell{alertname="KafkaTxnLate",severity="warning",topic="other",partition="0",from="0",to="45"}'
          - labels: 'spell{alertname="KafkaTxnPartitionStalled",severity="critical",topic="other",partition="0",from="0",to="45"}'
          - labels: 'spell{alertname="KafkaTxnNearTimeout",severity="warning",topic="orders",partition="0",transactional_id="tx",from="0",to="130"}'
          - labels: 'spell{alertname="KafkaTxnCoordinatorStuck",severity="critical",topic="orders",partition="0",transactional_id="tx",from="0",to="130"}'
          - labels: 'spell{alertname="KafkaTxnNearTimeout",severity="warning",topic="other",partition="0",transactional_id="ty",from="0",to="15"}'
          - labels: 'spell{alertname="KafkaTxnCoordinatorStuck",severity="critical",topic="other",partition="0",transactional_id="ty",from="0",to="25"}'
          - labels: 'spell{alertname="KafkaTxnExporterBlind",severity="warning",from="130",to="130"}'

  - name: clusters are kept apart by their label
    interval: 5s
    input_series:
      - {series: 'up{cluster="x",instance="a"}', values: 1x10}
      - {series: 'kafka_txn_up{cluster="x",instance="a"}', values: 1x10}
      - {series: 'kafka_txn_scope_info{cluster="x",instance="a",scope="all"}', values: 1x10}
      - {series: 'kafka_txn_scrape_interval_seconds{cluster="x",instance="a"}', values: 5x10}
      - {series: 'kafka_txn_unreadable_partitions{cluster="x",instance="a"}', values: 0+0x10}
      - {series: 'kafka_txn_collector_success{cluster="x",instance="a",collector="transactions"}', values: 1x10}
      - {series: 'up{cluster="y",instance="a"}', values: 1x10}
      - {series: 'kafka_txn_up{cluster="y",instance="a"}', values: 1x10}
      - {series: 'kafka_txn_scope_info{cluster="y",instance="a",scope="all"}', values: 1x10}
      - {series: 'kafka_txn_scrape_interval_seconds{cluster="y",instance="a"}', values: 5x10}
      - {series: 'kafka_txn_unreadable_partitions{cluster="y",instance="a"}', values: 0+0x10}
      - {series: 'kafka_txn_collector_success{cluster="y",instance="a",collector="transactions"}', values: 1x10}
      - {series: 'kafka_txn_partition_last_stable_offset{cluster="x",instance="a",topic="orders",partition="0"}', values: 100x1 stale}
      - {series: 'kafka_txn_partition_gap_duration_seconds{cluster="x",instance="a",topic="orders",partition="0"}', values: 35 40 stale}
      - {series: 'kafka_txn_partition_verified_gap_duration_seconds{cluster="x",instance="a",topic="orders",partition="0"}', values: 35 40 stale}
      - {series: 'kafka_txn_partition_last_stable_offset{cluster="y",instance="a",topic="orders",partition="0"}', values: 900x10}
      - {series: 'kafka_txn_partition_gap_duration_seconds{cluster="y",instance="a",topic="orders",partition="0"}', values: 35+5x10}
      - {series: 'kafka_txn_partition_verified_gap_duration_seconds{cluster="y",instance="a",topic="orders",partition="0"}', values: 35+5x10}
    promql_expr_test:
      - expr: spell
        eval_time: 50s
        exp_samples:
          - labels: 'spell{alertname="KafkaTxnLate",severity="warning",topic="orders",partition="0",cluster="x",from="0",to="35"}'
          - labels: 'spell{alertname="KafkaTxnPartitionStalled",severity="critical",topic="orders",partition="0",cluster="x",from="0",to="35"}'
          - labels: 'spell{alertname="KafkaTxnLate",severity="warning",topic="orders",partition="0",cluster="y",from="0",to="50"}'
          - labels: 'spell{alertname="KafkaTxnPartitionStalled",severity="critical",topic="orders",partition="0",cluster="y",from="0",to="50"}'

  - name: clusters are kept apart by job
    interval: 5s
    input_series:
      - {series: 'up{job="x",instance="a"}', values: 1x10}
      - {series: 'kafka_txn_up{job="x",instance="a"}', values: 1x10}
      - {series: 'kafka_txn_scope_info{job="x",instance="a",scope="all"}', values: 1x10}
      - {series: 'kafka_txn_scrape_interval_seconds{job="x",instance="a"}', values: 5x10}
      - {series: 'kafka_txn_unreadable_partitions{job="x",instance="a"}', values: 0+0x10}
      - {series: 'kafka_txn_collector_success{job="x",instance="a",collector="transactions"}', values: 1x10}
      - {series: 'up{job="y",instance="a"}', values: 1x10}
      - {series: 'kafka_txn_up{job="y",instance="a"}', values: 1x10}
      - {series: 'kafka_txn_scope_info{job="y",instance="a",scope="all"}', values: 1x10}
      - {series: 'kafka_txn_scrape_interval_seconds{job="y",instance="a"}', values: 5x10}
      - {series: 'kafka_txn_unreadable_partitions{job="y",instance="a"}', values: 0+0x10}
      - {series: 'kafka_txn_collector_success{job="y",instance="a",collector="transactions"}', values: 1x10}
      - {series: 'kafka_txn_partition_last_stable_offset{job="x",instance="a",topic="orders",partition="0"}', values: 100x1 stale}
      - {series: 'kafka_txn_partition_gap_duration_seconds{job="x",instance="a",topic="orders",partition="0"}', values: 35 40 stale}
      - {series: 'kafka_txn_partition_verified_gap_duration_seconds{job="x",instance="a",topic="orders",partition="0"}', values: 35 40 stale}
      - {series: 'kafka_txn_partition_last_stable_offset{job="y",instance="a",topic="orders",partition="0"}', values: 900x10}
      - {series: 'kafka_txn_partition_gap_duration_seconds{job="y",instance="a",topic="orders",partition="0"}', values: 35+5x10}
      - {series: 'kafka_txn_partition_verified_gap_duration_seconds{job="y",instance="a",topic="orders",partition="0"}', values: 35+5x10}
    promql_expr_test:
      - expr: spell
        eval_time: 50s
        exp_samples:
          - labels: 'spell{alertname="KafkaTxnLate",severity="warning",topic="orders",partition="0",job="x",from="0",to="35"}'
          - labels: 'spell{alertname="KafkaTxnPartitionStalled",severity="critical",topic="orders",partition="0",job="x",from="0",to="35"}'
          - labels: 'spell{alertname="KafkaTxnLate",severity="warning",topic="orders",partition="0",job="y",from="0",to="50"}'
          - labels: 'spell{alertname="KafkaTxnPartitionStalled",severity="critical",topic="orders",partition="0",job="y",from="0",to="50"}'

  - name: clusters that share both are kept apart by scope, and a command names the right one
    interval: 5s
    input_series:
      - {series: 'up{job="txn",cluster="prod",instance="a"}', values: 1x11}
      - {series: 'kafka_txn_up{job="txn",cluster="prod",instance="a"}', values: 1x11}
      - {series: 'kafka_txn_scope_info{job="txn",cluster="prod",instance="a",scope="x"}', values: 1x11}
      - {series: 'kafka_txn_scrape_interval_seconds{job="txn",cluster="prod",instance="a"}', values: 5x11}
      - {series: 'kafka_txn_unreadable_partitions{job="txn",cluster="prod",instance="a"}', values: 0+0x11}
      - {series: 'kafka_txn_collector_success{job="txn",cluster="prod",instance="a",collector="transactions"}', values: 1x11}
      - {series: 'kafka_txn_broker_info{job="txn",cluster="prod",instance="a",broker="1",address="healthy:9092"}', values: 1x20}
      - {series: 'kafka_txn_broker_up{job="txn",cluster="prod",instance="a",broker="1"}', values: 1x20}
      - {series: 'kafka_txn_partition_last_stable_offset{job="txn",cluster="prod",instance="a",topic="orders",partition="0"}', values: 900+5x11}
      - {series: 'kafka_txn_partition_gap_duration_seconds{job="txn",cluster="prod",instance="a",topic="orders",partition="0"}', values: 20x11}
      - {series: 'kafka_txn_partition_verified_gap_duration_seconds{job="txn",cluster="prod",instance="a",topic="orders",partition="0"}', values: 20x11}
      - {series: 'kafka_txn_partition_blocker_timeout_seconds{job="txn",cluster="prod",instance="a",topic="orders",partition="0"}', values: 900x11}
      - {series: 'kafka_txn_partition_usual_gap_duration_seconds{job="txn",cluster="prod",instance="a",topic="orders",partition="0"}', values: 60x11}
      - {series: 'kafka_txn_partition_blocker_info{job="txn",cluster="prod",instance="a",topic="orders",partition="0",cause="ongoing",transactional_id="tx",producer_id="7",start_offset="100"}', values: 1x11}
      - {series: 'up{job="txn",cluster="prod",instance="b"}', values: 1x11}
      - {series: 'kafka_txn_up{job="txn",cluster="prod",instance="b"}', values: 1x11}
      - {series: 'kafka_txn_scope_info{job="txn",cluster="prod",instance="b",scope="y"}', values: 1x11}
      - {series: 'kafka_txn_scrape_interval_seconds{job="txn",cluster="prod",instance="b"}', values: 5x11}
      - {series: 'kafka_txn_unreadable_partitions{job="txn",cluster="prod",instance="b"}', values: 0+0x11}
      - {series: 'kafka_txn_collector_success{job="txn",cluster="prod",instance="b",collector="transactions"}', values: 1x11}
      - {series: 'kafka_txn_broker_info{job="txn",cluster="prod",instance="b",broker="1",address="hung:9092"}', values: 1x20}
      - {series: 'kafka_txn_broker_up{job="txn",cluster="prod",instance="b",broker="1"}', values: 1x20}
      - {series: 'kafka_txn_partition_last_stable_offset{job="txn",cluster="prod",instance="b",topic="orders",partition="0"}', values: 100x11}
      - {series: 'kafka_txn_partition_gap_duration_seconds{job="txn",cluster="prod",instance="b",topic="orders",partition="0"}', values: 35 0+0x10}
      - {series: 'kafka_txn_partition_verified_gap_duration_seconds{job="txn",cluster="prod",instance="b",topic="orders",partition="0"}', values: 35 0+0x10}
      - {series: 'kafka_txn_partition_blocker_info{job="txn",cluster="prod",instance="b",topic="orders",partition="0",cause="hanging",producer_id="7",start_offset="100"}', values: 1 stale}
    promql_expr_test:
      - expr: spell
        eval_time: 55s
        exp_samples:
          - labels: 'spell{alertname="KafkaTxnLate",severity="warning",job="txn",cluster="prod",topic="orders",partition="0",from="0",to="55"}'
          - labels: 'spell{alertname="KafkaTxnPartitionStalled",severity="critical",job="txn",cluster="prod",topic="orders",partition="0",from="0",to="55"}'
          - labels: 'spell{alertname="KafkaTxnHanging",severity="critical",job="txn",cluster="prod",topic="orders",partition="0",from="0",to="55"}'
    alert_rule_test:
      - alertname: KafkaTxnHanging
        eval_time: 0s
        exp_alerts:
          - exp_labels: {severity: critical, job: txn, cluster: prod, topic: orders, partition: "0"}
            exp_annotations:
              summary: A hanging transaction blocks orders-0 on prod
              description: |-
                Owner: no transactional id known, producer 7, from offset 100
                Held: 35s (usual: not known)
                Offsets withheld: not known
                Cause: no coordinator knows this transaction.
                Broker aborts it: never.
                Next: recheck it and end it, with the commands in KafkaTxnHanging.
                Do not restart brokers or reset offsets: neither ends it.
              commands: |-
                Recheck (on a secured cluster, add --command-config after the server):
                kafka-transactions.sh --bootstrap-server hung:9092 find-hanging --topic=orders --partition 0 --max-transaction-timeout 0
                Only if that lists start offset 100, abort. This discards the transaction's records:
                kafka-transactions.sh --bootstrap-server hung:9092 abort --topic=orders --partition 0 --start-offset 100
              runbook: docs/runbooks/KafkaTxnHanging.md
