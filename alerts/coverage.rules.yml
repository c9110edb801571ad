# Who can see what. The other rules read one exporter per cluster, and hold their alerts while none can see.
groups:
  - name: kafka_txn_coverage
    interval: 1s
    rules:
      # The targets that are this exporter, whatever their job is called, with their last scope.
      # A scope that changed while Prometheus was down lingers, with an older timestamp.
      - record: kafka_txn:target
        expr: |2
            group by (job, cluster, instance, scope, kafka_id) (label_replace(
              timestamp(kafka_txn_scope_info) == on (job, cluster, instance) group_left () timestamp(kafka_txn_up),
              "kafka_id", "$1", "scope", `(\S*).*`
            ))
          or on (job, cluster, instance)
            kafka_txn:target and on (job, cluster, instance) up

      # Of the replicas that share a scope, the one that sees the most. The value is 1.
      - record: kafka_txn:lead
        expr: |
          group by (job, cluster, instance, scope) (topk by (job, cluster, scope) (1,
              kafka_txn:target
            * on (job, cluster, instance) group_left ()
              sum by (job, cluster, instance) ({__name__=~"kafka_txn_up|kafka_txn_broker_up|kafka_txn_collector_success"})
          ))

      # When each scope was last in sight. One that no target stands for any more is forgotten: after an
      # hour if the cluster is seen otherwise, else after a day. An exporter that has never
      # reached Kafka does not know its scope, so it stands for any.
      - record: kafka_txn:scope_seen:timestamp_seconds
        expr: |2
            time() * group by (job, cluster, scope) (kafka_txn_scope_info and on (job, cluster, instance) kafka_txn_up == 1)
          or
            kafka_txn:scope_seen:timestamp_seconds > time() - 3600
          or
            (kafka_txn:scope_seen:timestamp_seconds > time() - 86400 unless on (job, cluster) kafka_txn_up == 1)
          or
            (kafka_txn:scope_seen:timestamp_seconds and on (job, cluster, scope) kafka_txn:target)
          or
            (kafka_txn:scope_seen:timestamp_seconds and on (job, cluster) kafka_txn_up == 0)

      # What cannot be seen. A spare replica, an old Kafka, or an optional ACL that was left out, is no alarm.
      - record: kafka_txn:blind
        expr: |
          group by (job, cluster, instance, collector) (
              label_replace(
                  (kafka_txn:target unless on (job, cluster, scope) kafka_txn:lead)
                or
                  (kafka_txn:scope_seen:timestamp_seconds unless on (job, cluster) kafka_txn:target)
                or
                  (absent(kafka_txn:target) unless on () kafka_txn:scope_seen:timestamp_seconds),
                "collector", "exporter", "", ""
              )
            or
              (
                  kafka_txn_collector_success == 0 unless on (job, cluster, instance, collector) kafka_txn_collector_unavailable
                or
                  kafka_txn_collector_unavailable{collector=~"offsets|transactions", reason="denied"}
              ) and on (job, cluster, instance) kafka_txn:lead
          )

      # The range bridges moments of sight in a spell of blindness.
      - alert: KafkaTxnExporterBlind
        expr: group by (job, cluster) (last_over_time(kafka_txn:blind[20s]))
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: The transaction exporter cannot see {{ or $labels.cluster $labels.job "any cluster" }}
          description: |-
            {{ range printf "last_over_time(kafka_txn:blind{job=%q,cluster=%q}[20s])" $labels.job $labels.cluster | query | sortByLabel "collector" -}}
            {{ or .Labels.instance "Every exporter" }}: {{ if eq .Labels.collector "exporter" }}down or not scraped{{ else }}the {{ .Labels.collector }} collector fails{{ end }}.
            {{ end -}}
            A stuck transaction could go unnoticed, and alerts that are firing stay so until sight returns.
            Next: read the exporter's log, or run "kafka_txn_exporter check" with its flags.
            Do not take silence from the other alerts as health.
          runbook: docs/runbooks/KafkaTxnExporterBlind.md
