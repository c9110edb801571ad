# The alerts on groups. settings.rules.yml gives billing an objective of 300 s.
# Samples are 5s apart. spells.rules.yml explains "spell".
rule_files: [../*.rules.yml, "*.rules.yml"]
evaluation_interval: 5s
group_eval_order: [settings, kafka_txn_coverage, kafka_txn_thresholds, kafka_txn_history, kafka_txn_transactions, kafka_txn_escalations, kafka_txn_consumers, spells]
tests:
  - name: a group nears its objective, then misses it; one with none is ignored
    interval: 5s
    input_series:
      - {series: 'up{job="txn",cluster="prod",instance="a"}', values: 1x60}
      - {series: 'kafka_txn_up{job="txn",cluster="prod",instance="a"}', values: 1x60}
      - {series: 'kafka_txn_scope_info{job="txn",cluster="prod",instance="a",scope="all"}', values: 1x60}
      - {series: 'kafka_txn_scrape_interval_seconds{job="txn",cluster="prod",instance="a"}', values: 5x60}
      - {series: 'kafka_txn_unreadable_partitions{job="txn",cluster="prod",instance="a"}', values: 0+0x60}
      - {series: 'kafka_txn_collector_success{job="txn",cluster="prod",instance="a",collector="transactions"}', values: 1x60}
      - {series: 'kafka_txn_consumergroup_oldest_unread_age_seconds{instance="a",consumergroup="billing",topic="orders",job="txn",cluster="prod"}', values: 239.999 240 300 301 0+0x4}
      - {series: 'kafka_txn_consumergroup_oldest_unread_age_seconds{instance="a",consumergroup="other",topic="orders",job="txn",cluster="prod"}', values: 9000x8}
    promql_expr_test:
      - expr: spell
        eval_time: 40s
        exp_samples:
          - labels: 'spell{alertname="KafkaTxnGroupBehind",severity="warning",job="txn",cluster="prod",consumergroup="billing",topic="orders",from="5",to="30"}'
          - labels: 'spell{alertname="KafkaTxnGroupBehind",severity="critical",job="txn",cluster="prod",consumergroup="billing",topic="orders",from="15",to="30"}'
    alert_rule_test:
      - alertname: KafkaTxnGroupBehind
        eval_time: 15s
        exp_alerts:
          - exp_labels: {severity: warning, job: txn, cluster: prod, consumergroup: billing, topic: orders}
            exp_annotations:
              summary: Group "billing" is nearing its freshness objective for orders on prod
              description: |-
                Its oldest unread record is at least 5m 1s old.
                Next: if its lag is withheld, find the transaction that holds the topic. If it is readable, check the consumers.
                Do not reset its offsets: that skips records.
              runbook: docs/runbooks/KafkaTxnGroupBehind.md
          - exp_labels: {severity: critical, job: txn, cluster: prod, consumergroup: billing, topic: orders}
            exp_annotations:
              summary: Group "billing" has missed its freshness objective for orders on prod
              description: |-
                Its oldest unread record is at least 5m 1s old.
                Next: if its lag is withheld, find the transaction that holds the topic. If it is readable, check the consumers.
                Do not reset its offsets: that skips records.
              runbook: docs/runbooks/KafkaTxnGroupBehind.md

  - name: neither an outage nor the lower bound after a restart resolves it
    interval: 5s
    input_series:
      - {series: 'up{instance="a"}', values: 1 0+0x7 1x13}
      - {series: 'kafka_txn_up{instance="a"}', values: 1 stale _x7 1x13}
      - {series: 'kafka_txn_scope_info{instance="a",scope="all"}', values: 1 stale _x7 1x13}
      - {series: 'kafka_txn_consumergroup_oldest_unread_age_seconds{instance="a",consumergroup="billing",topic="orders"}', values: 400 stale _x7 0+5x7 0+0x5}
      - {series: 'kafka_txn_consumergroup_oldest_unread_is_lower_bound{instance="a",consumergroup="billing",topic="orders"}', values: _x9 1x7 stale}
    promql_expr_test:
      - expr: spell
        eval_time: 105s
        exp_samples:
          - labels: 'spell{alertname="KafkaTxnGroupBehind",severity="critical",consumergroup="billing",topic="orders",from="0",to="95"}'
          - labels: 'spell{alertname="KafkaTxnGroupBehind",severity="warning",consumergroup="billing",topic="orders",from="0",to="95"}'

  - name: a blocked group, resolved though a partition is unreadable and another shard is down
    interval: 5s
    input_series:
      - {series: 'kafka_txn_up{job="txn",cluster="prod",instance="a"}', values: 1x11}
      - {series: 'kafka_txn_scope_info{job="txn",cluster="prod",instance="a",scope="all"}', values: 1x11}
      - {series: 'kafka_txn_collector_success{job="txn",cluster="prod",instance="a",collector="offsets"}', values: 0+0x11}
      - {series: 'up{job="txn",cluster="prod",instance="b"}', values: 1 0+0x10}
      - {series: 'kafka_txn_up{job="txn",cluster="prod",instance="b"}', values: 1 stale}
      - {series: 'kafka_txn_scope_info{job="txn",cluster="prod",instance="b",scope="rest"}', values: 1 stale}
      - {series: 'kafka_txn_consumergroup_unstable_seconds{instance="a",consumergroup="billing",job="txn",cluster="prod"}', values: 89.999 90 95 stale}
    promql_expr_test:
      - expr: spell
        eval_time: 45s
        exp_samples:
          - labels: 'spell{alertname="KafkaTxnGroupBlocked",severity="warning",job="txn",cluster="prod",consumergroup="billing",from="5",to="30"}'
    alert_rule_test:
      - alertname: KafkaTxnGroupBlocked
        eval_time: 5s
        exp_alerts:
          - exp_labels: {severity: warning, job: txn, cluster: prod, consumergroup: billing}
            exp_annotations:
              summary: Consumers of group "billing" on prod cannot start
              description: |-
                An offset commit waits in an open transaction, so fetching offsets gives UNSTABLE_OFFSET_COMMIT.
                Next: look for a hold on __consumer_offsets, and for the producer that commits for this group.
                Do not restart the consumers that still run: they would not start again.
              runbook: docs/runbooks/KafkaTxnGroupBlocked.md

  - name: a blocked group stays so over an outage and a restart
    interval: 5s
    input_series:
      - {series: 'up{instance="a"}', values: 1 0+0x7 1x15}
      - {series: 'kafka_txn_up{instance="a"}', values: 1 stale _x7 1x15}
      - {series: 'kafka_txn_scope_info{instance="a",scope="all"}', values: 1 stale _x7 1x15}
      - {series: 'kafka_txn_consumergroup_unstable_seconds{instance="a",consumergroup="billing"}', values: 90 stale _x8 5+5x7 stale}
    promql_expr_test:
      - expr: spell
        eval_time: 115s
        exp_samples:
          - labels: 'spell{alertname="KafkaTxnGroupBlocked",severity="warning",consumergroup="billing",from="0",to="105"}'
