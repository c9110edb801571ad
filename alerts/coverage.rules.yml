# Who can see what, and what is remembered while nobody can.
# Exporters with the same scope are replicas. Those with different scopes are shards.
groups:
  - name: kafka_txn_coverage
    interval: 1s
    rules:
      # The targets that are this exporter, whatever their job is called. One that is down keeps its scope.
      # The newest scope counts: one that changed while Prometheus was down lingers.
      - record: kafka_txn:target
        expr: |
          group by (job, cluster, instance, scope) (
              topk by (job, cluster, instance) (1, timestamp(kafka_txn_scope_info))
            or on (job, cluster, instance)
              kafka_txn:target and on (job, cluster, instance) up
          )

      # The freshness objective of each group on each topic that it reads. One that names both wins, then the group's, then the topic's.
      - record: kafka_txn:objective_seconds
        expr: |2
            max by (consumergroup, topic) (kafka_txn:freshness_objective_seconds{consumergroup!="", topic!=""})
            and on (consumergroup, topic) (kafka_txn_consumergroup_oldest_unread_age_seconds or kafka_txn_consumergroup_unsettled_age_seconds or kafka_txn:last_seen)
          or on (consumergroup, topic)
            group by (consumergroup, topic) (kafka_txn_consumergroup_oldest_unread_age_seconds or kafka_txn_consumergroup_unsettled_age_seconds or kafka_txn:last_seen{topic!=""})
            * on (consumergroup) group_left () max by (consumergroup) (kafka_txn:freshness_objective_seconds{consumergroup!="", topic=""})
          or on (consumergroup, topic)
            group by (consumergroup, topic) (kafka_txn_consumergroup_oldest_unread_age_seconds or kafka_txn_consumergroup_unsettled_age_seconds or kafka_txn:last_seen{consumergroup!=""})
            * on (topic) group_left () max by (topic) (kafka_txn:freshness_objective_seconds{consumergroup="", topic!=""})

      # The latch. It repeats a fact that the exporters show, and keeps the last value while none can see it.
      # It is one rule so that it reads one scrape: across two, a failed scrape could pass for recovery.
      - record: kafka_txn:last_seen
        expr: |
          max by (job, cluster, scope, topic, partition, transactional_id, state_partition, consumergroup) (
            # The facts: where a partition is held, how old a transaction is, and how long a group has waited.
            # Each gets its exporter's newest scope. The ^ 0 turns the timestamp into 1.
              (
                  kafka_txn_partition_last_stable_offset
                or kafka_txn_transaction_coordinator_info * ignoring (state_partition) group_left () kafka_txn_transaction_age_seconds
                or kafka_txn_consumergroup_oldest_unread_age_seconds and on (consumergroup, topic) kafka_txn:objective_seconds
                or kafka_txn_consumergroup_unstable_seconds
              ) * on (job, cluster, instance) group_left (scope) topk by (job, cluster, instance) (1, timestamp(kafka_txn_scope_info)) ^ 0

            # Their last values, in five cases, until their scope is forgotten:
            or (
              # 1. No exporter of the scope is up.
              kafka_txn:last_seen unless on (job, cluster, scope) (kafka_txn_scope_info and on (job, cluster, instance) kafka_txn_up == 1)

              # 2. All that are up are "undecided": they cannot read the partition, or the transaction's coordinator.
              or kafka_txn:last_seen{consumergroup=""} and on (job, cluster, scope, topic, partition, state_partition) (
                  count by (job, cluster, scope, topic, partition, state_partition) (
                      (kafka_txn_partition_undecided or kafka_txn_coordinator_undecided)
                    * on (job, cluster, instance) group_left (scope) topk by (job, cluster, instance) (1, timestamp(kafka_txn_scope_info))
                  )
                == on (job, cluster, scope) group_left ()
                  count by (job, cluster, scope) (kafka_txn_scope_info and on (job, cluster, instance) kafka_txn_up == 1)
              )

              # 3. A group has waited since before the exporter started, which therefore shows too short a wait.
              or kafka_txn:last_seen and on (job, cluster, consumergroup, topic) (
                  kafka_txn_consumergroup_oldest_unread_is_lower_bound
                or kafka_txn_consumergroup_unstable_seconds > on (job, cluster, instance) group_left () kafka_txn_watching_seconds - 60
              )

              # 4. A group's wait is missing, and no exporter is over a minute old and can read the groups.
              or kafka_txn:last_seen{consumergroup!=""}
                unless on (job, cluster, consumergroup, topic) kafka_txn_consumergroup_oldest_unread_age_seconds
                unless on (job, cluster, scope) (
                    kafka_txn_scope_info and on (job, cluster, instance) kafka_txn_watching_seconds > 60
                  unless on (job, cluster, instance) (kafka_txn_collector_success{collector="groups"} == 0 unless ignoring (reason) kafka_txn_collector_unavailable)
                )

              # 5. A group's wait on a topic is missing, and no exporter can read every partition.
              or kafka_txn:last_seen{consumergroup!="", topic!=""}
                unless on (job, cluster, consumergroup, topic) kafka_txn_consumergroup_readable_lag_offsets
                unless on (job, cluster, consumergroup, topic) kafka_txn_consumergroup_oldest_unread_age_seconds
                unless on (job, cluster, scope) (kafka_txn_scope_info and on (job, cluster, instance) kafka_txn_unreadable_partitions == 0)
            ) and on (job, cluster, scope) (kafka_txn:target or kafka_txn:scope)
          )

      # For dashboards and your own queries: of each scope's replicas, the one that sees the most. No alert reads it.
      - record: kafka_txn:lead
        expr: |
          group by (job, cluster, instance, scope) (topk by (job, cluster, scope) (1,
              kafka_txn:target
            * on (job, cluster, instance) group_left ()
              sum by (job, cluster, instance) ({__name__=~"kafka_txn_up|kafka_txn_broker_up|kafka_txn_collector_success"})
          ))

      # What keeps each exporter from seeing. An old Kafka, or an optional ACL that was left out, does not count.
      - record: kafka_txn:fault
        expr: |
          group by (job, cluster, instance, collector) (
              kafka_txn_collector_success == 0 unless ignoring (reason) kafka_txn_collector_unavailable
            or kafka_txn_collector_unavailable{collector=~"offsets|transactions", reason="denied"}
            or label_replace(kafka_txn:target unless on (job, cluster, instance) kafka_txn_up, "collector", "exporter", "", "")
            or label_replace(
              kafka_txn_watching_seconds < 30 or kafka_txn_watching_seconds < 90 and resets(kafka_txn_watching_seconds[5m]) >= 3,
              "collector", "uptime", "", ""
            )
          )

      # The faults of scopes that have no sound replica, and the exporters that are missing.
      - record: kafka_txn:blind
        expr: |
          group by (job, cluster, instance, collector) (
              kafka_txn:fault and on (job, cluster, instance) (
                kafka_txn:target unless on (job, cluster, scope) (kafka_txn:target unless on (job, cluster, instance) kafka_txn:fault)
              )
            or label_replace(
                # A scope has lost its targets, and a new target has never answered,
                (up == 0 unless on (job, cluster, instance) kafka_txn:target)
                  and on (job, cluster) (kafka_txn:scope unless on (job, cluster, scope) kafka_txn:target)
                # or a known exporter has never answered for a cluster, whose name is not in its clusters file,
              or (up == 0 and on (job, instance) kafka_txn:target) unless on (job, cluster) kafka_txn:target
                # or a cluster has no target left, or there never was one.
              or on (job, cluster) (kafka_txn:scope unless on (job, cluster) kafka_txn:target)
              or (absent(kafka_txn:target) unless on () kafka_txn:scope),
              "collector", "exporter", "", ""
            )
          )

      # The range bridges moments of sight in a spell of blindness.
      - alert: KafkaTxnExporterBlind
        expr: group by (job, cluster) (kafka_txn:blind or last_over_time(kafka_txn:blind[20s]))
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: The transaction exporter cannot see {{ or $labels.cluster $labels.job "any cluster" }}
          description: |-
            {{ range printf "last_over_time(kafka_txn:blind{job=%q,cluster=%q}[1m])" $labels.job $labels.cluster | query | sortByLabel "collector" -}}
            {{ or .Labels.instance "Every exporter" }}: {{ if eq .Labels.collector "exporter" }}down or not scraped
            {{- else if eq .Labels.collector "uptime" }}has just started, and may keep restarting
            {{- else }}the {{ .Labels.collector }} collector fails{{ end }}.
            {{ end -}}
            A stuck transaction could go unnoticed, and alerts that are firing stay so until sight returns.
            Next: read the exporter's log, or run "kafka_txn_exporter check" with its flags.
            Do not take silence from the other alerts as health.
          runbook: docs/runbooks/KafkaTxnExporterBlind.md
          runbook_url: '{{ with query `kafka_txn:links{runbooks!=""}` }}{{ (first .).Labels.runbooks }}/KafkaTxnExporterBlind.md{{ end }}'
          dashboard_url: >-
            {{ with query `kafka_txn:links{grafana!=""}` }}{{ (first .).Labels.grafana }}/d/kafka-txn-incident?
            {{- with $labels.cluster }}var-cluster={{ urlquery . }}{{ end }}{{ end }}

  # These read hours of samples, so they run less often.
  - name: kafka_txn_history
    interval: 15s
    rules:
      # The scopes that should be in sight. One with no target is forgotten after an hour, or after a day unless
      # all targets of its cluster are up and reach Kafka. A scope that begins with a space has no cluster id: it never reached Kafka.
      - record: kafka_txn:scope
        expr: |
          group by (job, cluster, scope) (
              kafka_txn:target{scope!~" .*"}
            or last_over_time(kafka_txn_scope_info{scope!~" .*"}[1h])
            or last_over_time(kafka_txn_scope_info{scope!~" .*"}[1d])
              unless on (job, cluster) (kafka_txn_up == 1 unless on (job, cluster) (kafka_txn_up == 0 or up == 0))
          )

      # The applications that have had a transaction open within the hour.
      - record: kafka_txn:active
        expr: group by (job, cluster, application) (max_over_time(kafka_txn_application_open_transactions[1h]) > 0)

  # A restarted exporter has forgotten what is usual. Prometheus has not.
  - name: kafka_txn_usual_by_run
    interval: 15s
    rules:
      # A copy that names the exporter's run, so that a new run does not replace what the last one learned.
      # On a topic that applications hold, a partition's usual may be theirs, and is left out.
      - record: kafka_txn:usual_by_run
        expr: |
          label_replace(
              last_over_time({__name__=~"kafka_txn_(application|partition)_usual_.+"}[1m])
            unless on (job, cluster, instance, topic) last_over_time(kafka_txn_application_held_partitions{application!=""}[1m]),
            "of", "$1", "__name__", ".+_(duration|pause|transactions).*"
          ) * on (job, cluster, instance) group_left (started) topk by (job, cluster, instance) (1, timestamp(kafka_txn_start_info)) ^ 0

      # The greatest of each run's last word. So a restart forgets nothing, and an outlier still fades within a run.
      - record: kafka_txn:remembered_usual
        expr: |
          max by (job, cluster, application, topic, partition, of) (last_over_time(kafka_txn:usual_by_run[5m]) or kafka_txn:usual_of_past_runs)

  # This reads two days of samples, so it runs seldom.
  - name: kafka_txn_usual_of_past_runs
    interval: 2m
    rules:
      - record: kafka_txn:usual_of_past_runs
        expr: max by (job, cluster, application, topic, partition, of) (last_over_time(kafka_txn:usual_by_run[2d]))
