# KafkaTxnExporterBlind.
# Samples are 5s apart. spells.rules.yml explains "spell".
rule_files: [../*.rules.yml, "*.rules.yml"]
evaluation_interval: 5s
group_eval_order: [settings, kafka_txn_coverage, kafka_txn_thresholds, kafka_txn_history, kafka_txn_transactions, kafka_txn_escalations, kafka_txn_consumers, spells]
tests:
  - name: the exporter is down
    interval: 5s
    input_series:
      - {series: 'up{job="txn",cluster="prod",instance="a"}', values: 1 0+0x25 1x7}
      - {series: 'kafka_txn_up{job="txn",cluster="prod",instance="a"}', values: 1 stale _x25 1x7}
      - {series: 'kafka_txn_scope_info{job="txn",cluster="prod",instance="a",scope="all"}', values: 1 stale _x25 1x7}
    promql_expr_test:
      - expr: spell
        eval_time: 125s
        exp_samples:
          - labels: 'spell{alertname="KafkaTxnExporterBlind",severity="warning",job="txn",cluster="prod",from="125",to="125"}'
    alert_rule_test:
      - alertname: KafkaTxnExporterBlind
        eval_time: 125s
        exp_alerts:
          - exp_labels: {severity: warning, job: txn, cluster: prod}
            exp_annotations:
              summary: The transaction exporter cannot see prod
              description: |-
                a: down or not scraped.
                A stuck transaction could go unnoticed, and alerts that are firing stay so until sight returns.
                Next: read the exporter's log, or run "kafka_txn_exporter check" with its flags.
                Do not take silence from the other alerts as health.
              runbook: docs/runbooks/KafkaTxnExporterBlind.md
      - alertname: KafkaTxnExporterBlind
        eval_time: 145s
        exp_alerts:
          - exp_labels: {job: txn, cluster: prod, severity: warning}
            exp_annotations:
              summary: The transaction exporter cannot see prod
              description: |-
                a: down or not scraped.
                A stuck transaction could go unnoticed, and alerts that are firing stay so until sight returns.
                Next: read the exporter's log, or run "kafka_txn_exporter check" with its flags.
                Do not take silence from the other alerts as health.
              runbook: docs/runbooks/KafkaTxnExporterBlind.md
      - alertname: KafkaTxnExporterBlind
        eval_time: 155s
        exp_alerts: []

  - name: there never was an exporter
    interval: 5s
    promql_expr_test:
      - expr: spell
        eval_time: 120s
        exp_samples:
          - labels: 'spell{alertname="KafkaTxnExporterBlind",severity="warning",from="120",to="120"}'
    alert_rule_test:
      - alertname: KafkaTxnExporterBlind
        eval_time: 120s
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: The transaction exporter cannot see any cluster
              description: |-
                Every exporter: down or not scraped.
                A stuck transaction could go unnoticed, and alerts that are firing stay so until sight returns.
                Next: read the exporter's log, or run "kafka_txn_exporter check" with its flags.
                Do not take silence from the other alerts as health.
              runbook: docs/runbooks/KafkaTxnExporterBlind.md

  - name: the target was removed
    interval: 5s
    input_series:
      - {series: 'up{job="txn",cluster="prod",instance="a"}', values: 1 stale}
      - {series: 'kafka_txn_up{job="txn",cluster="prod",instance="a"}', values: 1 stale}
      - {series: 'kafka_txn_scope_info{job="txn",cluster="prod",instance="a",scope="all"}', values: 1 stale}
    promql_expr_test:
      - expr: spell
        eval_time: 125s
        exp_samples:
          - labels: 'spell{alertname="KafkaTxnExporterBlind",severity="warning",job="txn",cluster="prod",from="125",to="125"}'

  - name: a collector fails, with a moment of sight
    interval: 5s
    input_series:
      - {series: 'kafka_txn_up{job="txn",cluster="prod",instance="a"}', values: 1x25}
      - {series: 'kafka_txn_scope_info{job="txn",cluster="prod",instance="a",scope="all"}', values: 1x25}
      - {series: 'kafka_txn_collector_success{job="txn",cluster="prod",instance="a",collector="offsets"}', values: 0+0x7 1 0+0x16}
    promql_expr_test:
      - expr: spell
        eval_time: 120s
        exp_samples:
          - labels: 'spell{alertname="KafkaTxnExporterBlind",severity="warning",job="txn",cluster="prod",from="120",to="120"}'
    alert_rule_test:
      - alertname: KafkaTxnExporterBlind
        eval_time: 120s
        exp_alerts:
          - exp_labels: {severity: warning, job: txn, cluster: prod}
            exp_annotations:
              summary: The transaction exporter cannot see prod
              description: |-
                a: the offsets collector fails.
                A stuck transaction could go unnoticed, and alerts that are firing stay so until sight returns.
                Next: read the exporter's log, or run "kafka_txn_exporter check" with its flags.
                Do not take silence from the other alerts as health.
              runbook: docs/runbooks/KafkaTxnExporterBlind.md

  - name: an old Kafka or an optional ACL is no alarm, but a needed ACL is
    interval: 5s
    input_series:
      - {series: 'kafka_txn_up{cluster="old",instance="a"}', values: 1x25}
      - {series: 'kafka_txn_scope_info{cluster="old",instance="a",scope="all"}', values: 1x25}
      - {series: 'kafka_txn_collector_success{cluster="old",instance="a",collector="transactions"}', values: 0+0x25}
      - {series: 'kafka_txn_collector_unavailable{cluster="old",instance="a",collector="transactions",reason="unsupported"}', values: 1x25}
      - {series: 'kafka_txn_collector_success{cluster="old",instance="a",collector="producers"}', values: 0+0x25}
      - {series: 'kafka_txn_collector_unavailable{cluster="old",instance="a",collector="producers",reason="unsupported"}', values: 1x25}
      - {series: 'kafka_txn_up{cluster="describe-only",instance="a"}', values: 1x25}
      - {series: 'kafka_txn_scope_info{cluster="describe-only",instance="a",scope="all"}', values: 1x25}
      - {series: 'kafka_txn_collector_success{cluster="describe-only",instance="a",collector="producers"}', values: 0+0x25}
      - {series: 'kafka_txn_collector_unavailable{cluster="describe-only",instance="a",collector="producers",reason="denied"}', values: 1x25}
      - {series: 'kafka_txn_collector_success{cluster="describe-only",instance="a",collector="hang_proof"}', values: 0+0x25}
      - {series: 'kafka_txn_collector_unavailable{cluster="describe-only",instance="a",collector="hang_proof",reason="denied"}', values: 1x25}
      - {series: 'kafka_txn_collector_success{cluster="describe-only",instance="a",collector="settings"}', values: 0+0x25}
      - {series: 'kafka_txn_collector_unavailable{cluster="describe-only",instance="a",collector="settings",reason="denied"}', values: 1x25}
      - {series: 'kafka_txn_up{cluster="denied",instance="a"}', values: 1x25}
      - {series: 'kafka_txn_scope_info{cluster="denied",instance="a",scope="all"}', values: 1x25}
      - {series: 'kafka_txn_collector_success{cluster="denied",instance="a",collector="transactions"}', values: 0+0x25}
      - {series: 'kafka_txn_collector_unavailable{cluster="denied",instance="a",collector="transactions",reason="denied"}', values: 1x25}
    promql_expr_test:
      - expr: spell
        eval_time: 120s
        exp_samples:
          - labels: 'spell{alertname="KafkaTxnExporterBlind",severity="warning",cluster="denied",from="120",to="120"}'
