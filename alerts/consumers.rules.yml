# Consumer groups, and the settings that put their data at risk.
groups:
  - name: kafka_txn_consumers
    interval: 5s
    rules:
      # The scopes where a group's missing series may only mean that it cannot be seen, by what fails.
      - record: kafka_txn:groups_lost
        expr: |
          group by (job, cluster, scope, collector) (
              kafka_txn:scope_seen:timestamp_seconds
            unless on (job, cluster, scope) (kafka_txn:lead and on (job, cluster, instance) kafka_txn_up == 1)
            or
              (kafka_txn_collector_success{collector=~"offsets|groups"} == 0 unless on (job, cluster, instance, collector) kafka_txn_collector_unavailable)
            * on (job, cluster, instance) group_left (scope) kafka_txn:lead
          )

      # A restarted exporter gives only a lower bound, and a blind one nothing. Neither lowers
      # the age. The ranges bridge a scrape that lands between this rule and the one above.
      - record: kafka_txn:group_unread_age_seconds
        expr: |
          max by (job, cluster, scope, consumergroup, topic) (
                (kafka_txn_consumergroup_oldest_unread_age_seconds and on (consumergroup) kafka_txn:freshness_objective_seconds)
              * on (job, cluster, instance) group_left (scope) kafka_txn:lead
            or
                (kafka_txn:group_unread_age_seconds or last_over_time(kafka_txn:group_unread_age_seconds[15s]))
              and on (job, cluster, consumergroup, topic)
                (kafka_txn_consumergroup_oldest_unread_is_lower_bound and on (job, cluster, instance) kafka_txn:lead)
            or
                (kafka_txn:group_unread_age_seconds or last_over_time(kafka_txn:group_unread_age_seconds[15s]))
              and on (job, cluster, scope) kafka_txn:groups_lost
              unless on (job, cluster, consumergroup, topic)
                (kafka_txn_consumergroup_oldest_unread_age_seconds and on (job, cluster, instance) kafka_txn:lead)
          )

      # The range also covers the two checks that a restarted exporter needs.
      - record: kafka_txn:group_blocked
        expr: |
          group by (job, cluster, scope, consumergroup) (
                (kafka_txn_consumergroup_unstable_seconds >= scalar(kafka_txn:group_blocked_seconds))
              * on (job, cluster, instance) group_left (scope) kafka_txn:lead
            or
              (kafka_txn:group_blocked or last_over_time(kafka_txn:group_blocked[20s]))
            and on (job, cluster, consumergroup) kafka_txn_consumergroup_unstable_seconds
            or
              (kafka_txn:group_blocked or last_over_time(kafka_txn:group_blocked[20s]))
            and on (job, cluster, scope) kafka_txn:groups_lost{collector!="offsets"}
          )

      - alert: KafkaTxnGroupBehind
        expr: max without (scope) (kafka_txn:group_unread_age_seconds) > on (consumergroup) group_left () kafka_txn:freshness_objective_seconds
        keep_firing_for: 15s
        labels: {severity: critical}
        annotations:
          summary: Group {{ printf "%q" $labels.consumergroup }} has missed its freshness objective for {{ $labels.topic }} on {{ or $labels.cluster $labels.job }}
          description: &behind |-
            Its oldest unread record is at least {{ humanizeDuration $value }} old.
            Next: if its lag is withheld, find the transaction that holds the topic. If it is readable, check the consumers.
            Do not reset its offsets: that skips records.
          runbook: docs/runbooks/KafkaTxnGroupBehind.md

      - alert: KafkaTxnGroupBehind
        expr: |2
            max without (scope) (kafka_txn:group_unread_age_seconds)
          >= on (consumergroup) group_left () kafka_txn:freshness_objective_seconds * scalar(kafka_txn:freshness_warning_share)
        keep_firing_for: 15s
        labels: {severity: warning}
        annotations:
          summary: Group {{ printf "%q" $labels.consumergroup }} is nearing its freshness objective for {{ $labels.topic }} on {{ or $labels.cluster $labels.job }}
          description: *behind
          runbook: docs/runbooks/KafkaTxnGroupBehind.md

      - alert: KafkaTxnGroupBlocked
        expr: group without (scope) (kafka_txn:group_blocked)
        keep_firing_for: 20s
        labels: {severity: warning}
        annotations:
          summary: Consumers of group {{ printf "%q" $labels.consumergroup }} on {{ or $labels.cluster $labels.job }} cannot start
          description: |-
            An offset commit waits in an open transaction, so fetching offsets gives UNSTABLE_OFFSET_COMMIT.
            Next: look for a hold on __consumer_offsets, and for the producer that commits for this group.
            Do not restart the consumers that still run: they would not start again.
          runbook: docs/runbooks/KafkaTxnGroupBlocked.md

      # The range keeps the finding over a restart of the exporter.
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

      - alert: KafkaTxnUnsafeConfig
        expr: group by (job, cluster, setting, topic) (kafka_txn_unsafe_setting_info)
        keep_firing_for: 5m
        labels: {severity: info}
        annotations:
          summary: '{{ $labels.setting }}{{ with $labels.topic }} of {{ . }}{{ end }} endangers transactions on {{ or $labels.cluster $labels.job }}'
          description: |-
            {{ if eq $labels.setting "mixed_producers" }}Plain producers share a partition with transactional ones, so a stuck transaction withholds their records too.
            {{- else if eq $labels.setting "transaction.partition.verification.enable" }}Brokers accept writes outside a transaction, which is how hangs begin. Set it to true.
            {{- else }}One lost broker can lose committed transactions or their state. Use 3 replicas, with at least 2 in sync.{{ end }}
          runbook: docs/runbooks/KafkaTxnUnsafeConfig.md
