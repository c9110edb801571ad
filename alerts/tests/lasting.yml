# The alerts that outlast their metric by minutes.
# Samples are 45s apart. spells.rules.yml explains "spell".
rule_files: [../*.rules.yml, "*.rules.yml"]
evaluation_interval: 45s
group_eval_order: [settings, kafka_txn_coverage, kafka_txn_thresholds, kafka_txn_history, kafka_txn_transactions, kafka_txn_escalations, kafka_txn_consumers, spells]
tests:
  - name: an uncommitted reader, unless it is allowed
    interval: 45s
    input_series:
      - {series: 'kafka_txn_up{job="txn",cluster="prod",instance="a"}', values: 1x14}
      - {series: 'kafka_txn_scope_info{job="txn",cluster="prod",instance="a",scope="all"}', values: 1x14}
      - {series: 'kafka_txn_consumergroup_reads_uncommitted{instance="a",consumergroup="billing",topic="orders",job="txn",cluster="prod"}', values: _ 1 stale}
      - {series: 'kafka_txn_consumergroup_reads_uncommitted{instance="a",consumergroup="audit-mirror",topic="orders",job="txn",cluster="prod"}', values: _ 1 stale}
    promql_expr_test:
      - expr: spell
        eval_time: 630s
        exp_samples:
          - labels: 'spell{alertname="KafkaTxnGroupReadsUncommitted",severity="warning",job="txn",cluster="prod",consumergroup="billing",topic="orders",from="45",to="630"}'
    alert_rule_test:
      - alertname: KafkaTxnGroupReadsUncommitted
        eval_time: 45s
        exp_alerts:
          - exp_labels: {severity: warning, job: txn, cluster: prod, consumergroup: billing, topic: orders}
            exp_annotations:
              summary: Group "billing" reads uncommitted records of orders on prod
              description: |-
                Its commits keep advancing above the last stable offset, so it handles records that may later be aborted.
                Next: set isolation.level=read_committed, or add the group to the allow-list if this is meant.
                Do not assume that what it has already handled was committed.
              runbook: docs/runbooks/KafkaTxnGroupReadsUncommitted.md
      - alertname: KafkaTxnGroupReadsUncommitted
        eval_time: 675s
        exp_alerts: []

  - name: unsafe settings
    interval: 45s
    input_series:
      - {series: 'kafka_txn_up{job="txn",cluster="prod",instance="a"}', values: 1x14}
      - {series: 'kafka_txn_scope_info{job="txn",cluster="prod",instance="a",scope="all"}', values: 1x14}
      - {series: 'kafka_txn_unsafe_setting_info{job="txn",cluster="prod",setting="mixed_producers",topic="orders",instance="a"}', values: _ 1 stale}
      - {series: 'kafka_txn_unsafe_setting_info{job="txn",cluster="prod",setting="transaction.partition.verification.enable",instance="a"}', values: _ 1 stale}
      - {series: 'kafka_txn_unsafe_setting_info{job="txn",cluster="prod",setting="min.insync.replicas",topic="orders",instance="a"}', values: _ 1 stale}
    promql_expr_test:
      - expr: spell
        eval_time: 450s
        exp_samples:
          - labels: 'spell{alertname="KafkaTxnUnsafeConfig",severity="info",job="txn",cluster="prod",setting="mixed_producers",topic="orders",from="45",to="360"}'
          - labels: 'spell{alertname="KafkaTxnUnsafeConfig",severity="info",job="txn",cluster="prod",setting="transaction.partition.verification.enable",from="45",to="360"}'
          - labels: 'spell{alertname="KafkaTxnUnsafeConfig",severity="info",job="txn",cluster="prod",setting="min.insync.replicas",topic="orders",from="45",to="360"}'
    alert_rule_test:
      - alertname: KafkaTxnUnsafeConfig
        eval_time: 45s
        exp_alerts:
          - exp_labels: {severity: info, job: txn, cluster: prod, setting: mixed_producers, topic: orders}
            exp_annotations:
              summary: mixed_producers of orders endangers transactions on prod
              description: Plain producers share a partition with transactional ones, so a stuck transaction withholds their records too.
              runbook: docs/runbooks/KafkaTxnUnsafeConfig.md
          - exp_labels: {severity: info, job: txn, cluster: prod, setting: transaction.partition.verification.enable}
            exp_annotations:
              summary: transaction.partition.verification.enable endangers transactions on prod
              description: Brokers accept writes outside a transaction, which is how hangs begin. Set it to true.
              runbook: docs/runbooks/KafkaTxnUnsafeConfig.md
          - exp_labels: {severity: info, job: txn, cluster: prod, setting: min.insync.replicas, topic: orders}
            exp_annotations:
              summary: min.insync.replicas of orders endangers transactions on prod
              description: One lost broker can lose committed transactions or their state. Use 3 replicas, with at least 2 in sync.
              runbook: docs/runbooks/KafkaTxnUnsafeConfig.md
