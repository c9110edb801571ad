# Names that clients choose stay text. The Go tests render these annotations as notifications.
# Samples are 5s apart. spells.rules.yml explains "spell".
rule_files: [../*.rules.yml, "*.rules.yml"]
evaluation_interval: 5s
group_eval_order: [settings, kafka_txn_coverage, kafka_txn_thresholds, kafka_txn_history, kafka_txn_transactions, kafka_txn_escalations, kafka_txn_consumers, spells]
tests:
  - name: a hostile id, group and broker address
    interval: 5s
    input_series:
      - &prod_scraped {series: 'up{job="txn",cluster="prod",instance="a"}', values: 1x60}
      - &prod_up {series: 'kafka_txn_up{job="txn",cluster="prod",instance="a"}', values: 1x60}
      - &prod_scope_info {series: 'kafka_txn_scope_info{job="txn",cluster="prod",instance="a",scope="all"}', values: 1x60}
      - &prod_scrape_interval_seconds {series: 'kafka_txn_scrape_interval_seconds{job="txn",cluster="prod",instance="a"}', values: 5x60}
      - &prod_unreadable_partitions {series: 'kafka_txn_unreadable_partitions{job="txn",cluster="prod",instance="a"}', values: 0+0x60}
      - &prod_collector_success {series: 'kafka_txn_collector_success{job="txn",cluster="prod",instance="a",collector="transactions"}', values: 1x60}
      - {series: 'kafka_txn_broker_info{job="txn",cluster="prod",instance="a",broker="1",address="$(touch pwned):9092"}', values: 1x20}
      - {series: 'kafka_txn_broker_up{job="txn",cluster="prod",instance="a",broker="1"}', values: 1x20}
      - {series: 'kafka_txn_broker_info{job="txn",cluster="prod",instance="a",broker="2",address="kafka-2:9092"}', values: 1x20}
      - {series: 'kafka_txn_broker_up{job="txn",cluster="prod",instance="a",broker="2"}', values: 1x20}
      - {series: 'kafka_txn_partition_last_stable_offset{job="txn",cluster="prod",instance="a",topic="orders",partition="0"}', values: 100}
      - {series: 'kafka_txn_partition_gap_duration_seconds{job="txn",cluster="prod",instance="a",topic="orders",partition="0"}', values: 80}
      - {series: 'kafka_txn_partition_verified_gap_duration_seconds{job="txn",cluster="prod",instance="a",topic="orders",partition="0"}', values: 80}
      - {series: 'kafka_txn_partition_blocker_info{job="txn",cluster="prod",instance="a",topic="orders",partition="0",cause="hanging",transactional_id="a\"b''c\\\n{{ .x }} $(touch pwned) `touch pwned` <!channel> &amp;",producer_id="7",start_offset="100"}', values: 1}
      - {series: 'kafka_txn_transaction_age_seconds{job="txn",cluster="prod",instance="a",transactional_id="a\"b''c\\\n{{ .x }} $(touch pwned) `touch pwned` <!channel> &amp;"}', values: 80}
      - {series: 'kafka_txn_transaction_verified_age_seconds{job="txn",cluster="prod",instance="a",transactional_id="a\"b''c\\\n{{ .x }} $(touch pwned) `touch pwned` <!channel> &amp;"}', values: 80}
      - {series: 'kafka_txn_transaction_timeout_seconds{job="txn",cluster="prod",instance="a",transactional_id="a\"b''c\\\n{{ .x }} $(touch pwned) `touch pwned` <!channel> &amp;"}', values: 60}
      - {series: 'kafka_txn_transaction_info{job="txn",cluster="prod",instance="a",transactional_id="a\"b''c\\\n{{ .x }} $(touch pwned) `touch pwned` <!channel> &amp;",state="Ongoing",topic="orders",partition="0"}', values: 1}
      - {series: 'kafka_txn_partition_waiting_group_info{instance="a",topic="orders",partition="0",job="txn",cluster="prod",consumergroup="a\"b''c\\\n{{ .x }} $(touch pwned) `touch pwned` <!channel> &amp;"}', values: 1}
      - {series: 'kafka_txn_consumergroup_unstable_seconds{instance="a",consumergroup="a\"b''c\\\n{{ .x }} $(touch pwned) `touch pwned` <!channel> &amp;",job="txn",cluster="prod"}', values: 90}
      - {series: 'kafka_txn_consumergroup_reads_uncommitted{instance="a",consumergroup="a\"b''c\\\n{{ .x }} $(touch pwned) `touch pwned` <!channel> &amp;",topic="orders",job="txn",cluster="prod"}', values: 1}
    promql_expr_test:
      - expr: spell{alertname=~"KafkaTxn(Hanging)"}
        eval_time: 5s
        exp_samples:
          - labels: 'spell{alertname="KafkaTxnHanging",severity="critical",job="txn",cluster="prod",topic="orders",partition="0",from="0",to="5"}'
    alert_rule_test:
      - alertname: KafkaTxnHanging
        eval_time: 0s
        exp_alerts:
          - exp_labels: {severity: critical, job: txn, cluster: prod, topic: orders, partition: "0"}
            exp_annotations:
              summary: A hanging transaction blocks orders-0 on prod
              description: |-
                Owner: "a\"b'c\\\n{{ .x }} $(touch pwned) `touch pwned` <!channel> &amp;", producer 7, from offset 100
                Held: 1m 20s (usual: not known)
                Offsets withheld: not known
                Groups waiting: "a\"b'c\\\n{{ .x }} $(touch pwned) `touch pwned` <!channel> &amp;"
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
      - alertname: KafkaTxnNearTimeout
        eval_time: 0s
        exp_alerts:
          - exp_labels: {severity: warning, job: txn, cluster: prod, topic: orders, partition: "0", transactional_id: "a\"b'c\\\n{{ .x }} $(touch pwned) `touch pwned` <!channel> &amp;"}
            exp_annotations:
              summary: Transaction "a\"b'c\\\n{{ .x }} $(touch pwned) `touch pwned` <!channel> &amp;" on prod is nearing its timeout
              description: |-
                Broker aborts it in: 0s, and its records are then lost, on orders-0 among any others.
                Next: restore the producer before then. If it is healthy, raise its transaction.timeout.ms.
                Do not abort it by hand: its job may still commit it.
              runbook: docs/runbooks/KafkaTxnNearTimeout.md
      - alertname: KafkaTxnCoordinatorStuck
        eval_time: 0s
        exp_alerts:
          - exp_labels: {severity: critical, job: txn, cluster: prod, topic: orders, partition: "0", transactional_id: "a\"b'c\\\n{{ .x }} $(touch pwned) `touch pwned` <!channel> &amp;"}
            exp_annotations:
              summary: The coordinator cannot end transaction "a\"b'c\\\n{{ .x }} $(touch pwned) `touch pwned` <!channel> &amp;" on prod
              description: |-
                It is in Ongoing, and began 1m 20s ago, on orders-0 among any others.
                Broker aborts it: never, until the coordinator can write again.
                Next: check the in-sync replicas of its partitions and of __transaction_state, then the coordinator's log.
                Do not abort it: it may be a commit that is written elsewhere.
              runbook: docs/runbooks/KafkaTxnCoordinatorStuck.md
      - alertname: KafkaTxnGroupBlocked
        eval_time: 0s
        exp_alerts:
          - exp_labels: {severity: warning, job: txn, cluster: prod, consumergroup: "a\"b'c\\\n{{ .x }} $(touch pwned) `touch pwned` <!channel> &amp;"}
            exp_annotations:
              summary: Consumers of group "a\"b'c\\\n{{ .x }} $(touch pwned) `touch pwned` <!channel> &amp;" on prod cannot start
              description: |-
                An offset commit waits in an open transaction, so fetching offsets gives UNSTABLE_OFFSET_COMMIT.
                Next: look for a hold on __consumer_offsets, and for the producer that commits for this group.
                Do not restart the consumers that still run: they would not start again.
              runbook: docs/runbooks/KafkaTxnGroupBlocked.md
      - alertname: KafkaTxnGroupReadsUncommitted
        eval_time: 0s
        exp_alerts:
          - exp_labels: {severity: warning, job: txn, cluster: prod, consumergroup: "a\"b'c\\\n{{ .x }} $(touch pwned) `touch pwned` <!channel> &amp;", topic: orders}
            exp_annotations:
              summary: Group "a\"b'c\\\n{{ .x }} $(touch pwned) `touch pwned` <!channel> &amp;" reads uncommitted records of orders on prod
              description: |-
                Its commits keep advancing above the last stable offset, so it handles records that may later be aborted.
                Next: set isolation.level=read_committed, or add the group to the allow-list if this is meant.
                Do not assume that what it has already handled was committed.
              runbook: docs/runbooks/KafkaTxnGroupReadsUncommitted.md

  - name: a topic name that Kafka would refuse gets no command
    interval: 5s
    input_series:
      - *prod_scraped
      - *prod_up
      - *prod_scope_info
      - *prod_scrape_interval_seconds
      - *prod_unreadable_partitions
      - *prod_collector_success
      - {series: 'kafka_txn_partition_last_stable_offset{job="txn",cluster="prod",instance="a",topic="$(touch pwned)",partition="0"}', values: 100}
      - {series: 'kafka_txn_partition_gap_duration_seconds{job="txn",cluster="prod",instance="a",topic="$(touch pwned)",partition="0"}', values: 1}
      - {series: 'kafka_txn_partition_verified_gap_duration_seconds{job="txn",cluster="prod",instance="a",topic="$(touch pwned)",partition="0"}', values: 1}
      - {series: 'kafka_txn_partition_blocker_info{job="txn",cluster="prod",instance="a",topic="$(touch pwned)",partition="0",cause="hanging",transactional_id="tx",producer_id="7",start_offset="100"}', values: 1}
    promql_expr_test:
      - expr: spell{alertname=~"KafkaTxn(Late)"}
        eval_time: 5s
        exp_samples: []
    alert_rule_test:
      - alertname: KafkaTxnHanging
        eval_time: 0s
        exp_alerts:
          - exp_labels: {severity: critical, job: txn, cluster: prod, topic: "$(touch pwned)", partition: "0"}
            exp_annotations:
              summary: A hanging transaction blocks $(touch pwned)-0 on prod
              description: |-
                Owner: "tx", producer 7, from offset 100
                Held: 1s (usual: not known)
                Offsets withheld: not known
                Cause: no coordinator knows this transaction.
                Broker aborts it: never.
                Next: recheck it and end it, with the commands in KafkaTxnHanging.
                Do not restart brokers or reset offsets: neither ends it.
              commands: The hang cannot be confirmed right now, so no command is offered.
              runbook: docs/runbooks/KafkaTxnHanging.md
