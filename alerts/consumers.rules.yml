# Consumer groups, and the settings that put their data at risk.
# The alerts on a group's wait end as soon as an exporter shows a shorter wait, or that there is none.
# They read it from kafka_txn:last_seen, which keeps the last value while no exporter can tell.
groups:
  - name: kafka_txn_consumers
    interval: 1s
    rules:
      # With a topic, the wait is the age of the group's oldest unread record there.
      - alert: KafkaTxnGroupBehind
        expr: |2
            max by (job, cluster, consumergroup, topic) (kafka_txn:last_seen{consumergroup!="", topic!=""})
          > on (consumergroup, topic) group_left () kafka_txn:objective_seconds
        labels: {severity: critical}
        annotations:
          summary: Group {{ printf "%q" $labels.consumergroup }} has missed its freshness objective for {{ $labels.topic }} on {{ or $labels.cluster $labels.job }}
          description: &behind |-
            Its oldest unread record has waited for at least {{ humanizeDuration $value }}.
            Next: if its lag is withheld, find the transaction that holds the topic. If it is readable, check the consumers.
            Do not reset its offsets: that skips records.
          runbook: docs/runbooks/KafkaTxnGroupBehind.md
          runbook_url: '{{ with query `kafka_txn:links{runbooks!=""}` }}{{ (first .).Labels.runbooks }}/KafkaTxnGroupBehind.md{{ end }}'
          dashboard_url: &dashboard >-
            {{ with query `kafka_txn:links{grafana!=""}` }}{{ (first .).Labels.grafana }}/d/kafka-txn-incident?var-topic={{ urlquery (or $labels.topic "$__all") }}
            {{- with $labels.cluster }}&var-cluster={{ urlquery . }}{{ end }}{{ end }}

      - alert: KafkaTxnGroupBehind
        expr: |2
            max by (job, cluster, consumergroup, topic) (kafka_txn:last_seen{consumergroup!="", topic!=""})
          >= on (consumergroup, topic) group_left () kafka_txn:objective_seconds * scalar(kafka_txn:freshness_warning_share)
        labels: {severity: warning}
        annotations:
          summary: Group {{ printf "%q" $labels.consumergroup }} is nearing its freshness objective for {{ $labels.topic }} on {{ or $labels.cluster $labels.job }}
          description: *behind
          runbook: docs/runbooks/KafkaTxnGroupBehind.md
          runbook_url: '{{ with query `kafka_txn:links{runbooks!=""}` }}{{ (first .).Labels.runbooks }}/KafkaTxnGroupBehind.md{{ end }}'
          dashboard_url: *dashboard

      # The offsets that are past the objective may be only markers and aborted records, or on a partition with no commit.
      - alert: KafkaTxnGroupFreshnessUnknown
        expr: |2
              max by (job, cluster, consumergroup, topic) (kafka_txn_consumergroup_unsettled_age_seconds)
            > on (consumergroup, topic) group_left () kafka_txn:objective_seconds
          unless
              max by (job, cluster, consumergroup, topic) (kafka_txn:last_seen{consumergroup!="", topic!=""})
            > on (consumergroup, topic) group_left () kafka_txn:objective_seconds
        keep_firing_for: 25s
        labels: {severity: warning}
        annotations:
          summary: It is not known whether group {{ printf "%q" $labels.consumergroup }} meets its freshness objective for {{ $labels.topic }} on {{ or $labels.cluster $labels.job }}
          description: |-
            Offsets ahead of it have waited for {{ humanizeDuration $value }}. They may be records, or only markers and aborted records, or lie on a partition where it has no commit.
            Next: check that its consumers run, and commit on every partition.
            Do not reset its offsets: that skips any records that are there.
          runbook: docs/runbooks/KafkaTxnGroupFreshnessUnknown.md
          runbook_url: '{{ with query `kafka_txn:links{runbooks!=""}` }}{{ (first .).Labels.runbooks }}/KafkaTxnGroupFreshnessUnknown.md{{ end }}'
          dashboard_url: *dashboard

      - alert: KafkaTxnGroupLosingData
        expr: |
          group by (job, cluster, consumergroup, topic) (
              kafka_txn_consumergroup_losing_data{behind_hold="true"}
            or kafka_txn_consumergroup_losing_data and on (consumergroup, topic) kafka_txn:objective_seconds
          )
        keep_firing_for: 25s
        labels: {severity: warning}
        annotations:
          summary: Retention is deleting records of {{ $labels.topic }} that group {{ printf "%q" $labels.consumergroup }} has not read on {{ or $labels.cluster $labels.job }}
          description: |-
            {{ $it := printf "job=%q,cluster=%q,consumergroup=%q,topic=%q" $labels.job $labels.cluster $labels.consumergroup $labels.topic -}}
            {{ range printf "max(kafka_txn_consumergroup_expired_offsets{%s})" $it | query }}Offsets lost: {{ printf "%.0f" .Value }}
            {{ end -}}
            Next: raise the topic's retention now. Then {{ if printf "kafka_txn_consumergroup_losing_data{%s,behind_hold=`true`}" $it | query }}find the transaction that holds the topic{{ else }}check the consumers{{ end }}.
            Do not take a falling lag as recovery: deleted records leave it too.
          runbook: docs/runbooks/KafkaTxnGroupLosingData.md
          runbook_url: '{{ with query `kafka_txn:links{runbooks!=""}` }}{{ (first .).Labels.runbooks }}/KafkaTxnGroupLosingData.md{{ end }}'
          dashboard_url: *dashboard

      # An objective has no cluster, so data from any will do.
      - alert: KafkaTxnObjectiveUnmatched
        expr: |2
            group by (consumergroup, topic) (kafka_txn:freshness_objective_seconds)
          unless on (consumergroup, topic) (
            kafka_txn:objective_seconds or group by (consumergroup) (kafka_txn:objective_seconds) or group by (topic) (kafka_txn:objective_seconds)
          )
          unless on () kafka_txn:blind
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: The freshness objective for {{ with $labels.consumergroup }}group {{ printf "%q" . }}{{ else }}every group{{ end }}{{ with $labels.topic }} on {{ printf "%q" . }}{{ end }} matches no data
          description: |-
            No exporter shows such a group reading{{ if $labels.topic }} that topic{{ end }}, so the objective can never page.
            Next: check its spelling, the exporter's filters and ACLs, and that the group still exists. Remove the objective if it is obsolete.
            Do not take silence from KafkaTxnGroupBehind as freshness.
          runbook: docs/runbooks/KafkaTxnObjectiveUnmatched.md
          runbook_url: '{{ with query `kafka_txn:links{runbooks!=""}` }}{{ (first .).Labels.runbooks }}/KafkaTxnObjectiveUnmatched.md{{ end }}'
          dashboard_url: *dashboard

      # With no topic, the wait is how long its consumers have been unable to fetch their offsets.
      - alert: KafkaTxnGroupBlocked
        expr: max by (job, cluster, consumergroup) (kafka_txn:last_seen{consumergroup!="", topic=""}) >= scalar(kafka_txn:group_blocked_seconds)
        labels: {severity: warning}
        annotations:
          summary: Consumers of group {{ printf "%q" $labels.consumergroup }} on {{ or $labels.cluster $labels.job }} cannot start
          description: |-
            An offset commit waits in an open transaction, so fetching offsets gives UNSTABLE_OFFSET_COMMIT.
            Next: look for a hold on __consumer_offsets, and for the producer that commits for this group.
            Do not restart the consumers that still run: they would not start again.
          runbook: docs/runbooks/KafkaTxnGroupBlocked.md
          runbook_url: '{{ with query `kafka_txn:links{runbooks!=""}` }}{{ (first .).Labels.runbooks }}/KafkaTxnGroupBlocked.md{{ end }}'
          dashboard_url: *dashboard

      # The range keeps the alert over a restart of the exporter.
      - alert: KafkaTxnGroupReadsUncommitted
        expr: |2
            group by (job, cluster, consumergroup, topic) (last_over_time(kafka_txn_consumergroup_reads_uncommitted[10m]))
          unless on (consumergroup) kafka_txn:uncommitted_reader_allowed
        labels: {severity: warning}
        annotations:
          summary: Group {{ printf "%q" $labels.consumergroup }} reads uncommitted records of {{ $labels.topic }} on {{ or $labels.cluster $labels.job }}
          description: |-
            Its commits keep advancing above the last stable offset, so it handles records that may later be aborted.
            Next: set isolation.level=read_committed, or add the group to the allow-list if this is meant.
            Do not assume that what it has already handled was committed.
          runbook: docs/runbooks/KafkaTxnGroupReadsUncommitted.md
          runbook_url: '{{ with query `kafka_txn:links{runbooks!=""}` }}{{ (first .).Labels.runbooks }}/KafkaTxnGroupReadsUncommitted.md{{ end }}'
          dashboard_url: *dashboard

      - alert: KafkaTxnUnsafeConfig
        expr: group by (job, cluster, setting, topic, application) (kafka_txn_unsafe_setting_info)
        keep_firing_for: 5m
        labels: {severity: info}
        annotations:
          summary: '{{ $labels.setting }}{{ with $labels.topic }} of {{ . }}{{ end }}{{ with $labels.application }} of {{ printf "%q" . }}{{ end }} endangers transactions on {{ or $labels.cluster $labels.job }}'
          description: |-
            {{ if eq $labels.setting "mixed_producers" }}Plain producers share a partition with transactional ones, so a stuck transaction withholds their records too.
            {{- else if eq $labels.setting "transaction.partition.verification.enable" }}Brokers accept writes outside a transaction, which is how hangs begin. Set it to true.
            {{- else if eq $labels.setting "transaction.timeout.ms" }}Its transactions usually take over half of their timeout, so a slow one is aborted. Raise it, or commit sooner.
            {{- else }}One lost broker can lose committed transactions or their state. Use 3 replicas, with at least 2 in sync.{{ end }}
          runbook: docs/runbooks/KafkaTxnUnsafeConfig.md
          runbook_url: '{{ with query `kafka_txn:links{runbooks!=""}` }}{{ (first .).Labels.runbooks }}/KafkaTxnUnsafeConfig.md{{ end }}'
          dashboard_url: *dashboard
