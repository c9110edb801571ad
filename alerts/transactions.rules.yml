# Held partitions and the transactions that hold them. The rules of a group run in order:
# evidence (what each exporter sees now), findings (what stands), then alerts.
#
# A finding is carried from one evaluation to the next. It ends when
# recovery is seen, not when the exporter restarts or loses sight.
groups:
  # A restarted exporter has forgotten what is usual. Prometheus has not.
  - name: kafka_txn_history
    interval: 15s
    rules:
      # Kept by Kafka's cluster id, which outlasts a new instance name and new topic filters.
      - record: kafka_txn:remembered_usual_seconds
        expr: |
          max by (job, cluster, kafka_id, topic, partition) (
              (last_over_time(kafka_txn_partition_usual_gap_duration_seconds[3h]) or last_over_time(kafka_txn_topic_usual_gap_duration_seconds[3h]))
            * on (job, cluster, instance) group_left (kafka_id)
              group by (job, cluster, instance, kafka_id) (topk by (job, cluster, instance) (1, count_over_time(kafka_txn:target{kafka_id!=""}[3h])))
          )

  - name: kafka_txn_transactions
    interval: 1s
    rules:
      # -Inf where none is known. A missing series must not mean that: a scrape can land between two rules.
      - record: kafka_txn:usual_seconds
        expr: |2
            kafka_txn_partition_usual_gap_duration_seconds and kafka_txn_partition_verified_gap_duration_seconds
          or
            max without (kafka_id) (
                0 * kafka_txn_partition_verified_gap_duration_seconds * on (job, cluster, instance) group_left (kafka_id) kafka_txn:target
                  + on (job, cluster, kafka_id, topic, partition) group_left () kafka_txn:remembered_usual_seconds{partition!=""}
              or
                0 * kafka_txn_partition_verified_gap_duration_seconds * on (job, cluster, instance) group_left (kafka_id) kafka_txn:target
                  + on (job, cluster, kafka_id, topic) group_left () kafka_txn:remembered_usual_seconds{partition=""}
            )
          or
            kafka_txn_partition_verified_gap_duration_seconds - Inf

      - record: kafka_txn:time_left_seconds
        expr: clamp_min(kafka_txn_partition_blocker_timeout_seconds - kafka_txn_partition_gap_duration_seconds, 0)

      # The value of evidence is the offset that is stuck.
      - record: kafka_txn:evidence
        labels: {finding: hanging}
        expr: |2
            kafka_txn_partition_last_stable_offset
          and on (job, cluster, instance, topic, partition) kafka_txn_partition_blocker_info{cause="hanging"}

      - record: kafka_txn:evidence
        labels: {finding: late}
        expr: |2
            kafka_txn_partition_last_stable_offset
          and kafka_txn_partition_verified_gap_duration_seconds >= on (topic) group_left () kafka_txn:threshold{name="late_seconds"}
          and (
                kafka_txn_partition_verified_gap_duration_seconds / kafka_txn_partition_blocker_timeout_seconds
              or
                kafka_txn_partition_verified_gap_duration_seconds / on (topic) group_left () kafka_txn:threshold{name="stand_in_timeout_seconds"}
            ) >= on (topic) group_left () kafka_txn:threshold{name="late_timeout_share"}
          and (kafka_txn_partition_verified_gap_duration_seconds - on (job, cluster, instance) group_left () kafka_txn_scrape_interval_seconds)
            / on (topic) group_left () kafka_txn:threshold{name="usual_factor"}
            > kafka_txn:usual_seconds
          unless on (job, cluster, instance, topic, partition) kafka_txn_partition_blocker_info{cause="replication"}

      # A transaction that is completing waits for KafkaTxnCoordinatorStuck, so that the two make one page.
      - record: kafka_txn:evidence
        labels: {finding: stalled}
        expr: |2
            kafka_txn:evidence{finding="late"}
          and ignoring (finding)
            kafka_txn_partition_verified_gap_duration_seconds > on (topic) group_left () kafka_txn:threshold{name="stalled_seconds"}
          unless on (job, cluster, instance, topic, partition)
              kafka_txn_partition_blocker_info{cause="completing"}
            * on (job, cluster, instance, transactional_id) group_left () kafka_txn_transaction_completing_seconds
            < on (topic) group_left () kafka_txn:threshold{name="completing_seconds"}

      - record: kafka_txn:evidence
        labels: {finding: confirmed}
        expr: |2
            kafka_txn:evidence{finding="stalled"}
          and on (job, cluster, instance, topic, partition)
              kafka_txn_partition_blocker_info{cause="ongoing"}
            * on (job, cluster, instance, transactional_id) group_left () kafka_txn_transaction_idle_seconds
            >= on (topic) group_left () kafka_txn:threshold{name="idle_seconds"}
          and ignoring (finding) delta(kafka_txn_partition_gap_offsets[30s]) > 0

      - record: kafka_txn:evidence
        labels: {finding: replication}
        expr: |2
            kafka_txn_partition_high_watermark
          and kafka_txn_partition_replication_stall_seconds >= on (topic) group_left () kafka_txn:threshold{name="replication_stall_seconds"}

      # A finding stands while its offset does, or cannot be seen: the lead names the partition as
      # unreadable, or is not up with every unreadable partition named. This is one
      # rule so that it reads one scrape; across two, a failed scrape could pass for recovery.
      - record: kafka_txn:carried
        expr: |2
            kafka_txn:finding{finding!="replication"}
          == on (job, cluster, scope, topic, partition) group_left () max by (job, cluster, scope, topic, partition) (
              kafka_txn_partition_last_stable_offset * on (job, cluster, instance) group_left (scope) kafka_txn:lead
            )
          or
            kafka_txn:finding{finding="replication"}
          == on (job, cluster, scope, topic, partition) group_left () max by (job, cluster, scope, topic, partition) (
              (kafka_txn_partition_high_watermark < kafka_txn_partition_log_end_offset) * on (job, cluster, instance) group_left (scope) kafka_txn:lead
            )
          or
            kafka_txn:finding
          and on (job, cluster, scope, topic, partition)
            kafka_txn_partition_unreadable * on (job, cluster, instance) group_left (scope) kafka_txn:lead
          or
            kafka_txn:finding
          unless on (job, cluster, scope, topic, partition)
            kafka_txn_partition_last_stable_offset * on (job, cluster, instance) group_left (scope) kafka_txn:lead
          unless on (job, cluster, scope) (
                kafka_txn:lead
              and on (job, cluster, instance, scope) kafka_txn_scope_info
              and on (job, cluster, instance) kafka_txn_up == 1
              and on (job, cluster, instance) (
                    kafka_txn_unreadable_partitions == 0
                  or
                    kafka_txn_unreadable_partitions == on (job, cluster, instance) count by (job, cluster, instance) (kafka_txn_partition_unreadable)
                )
            )
          and on (job, cluster, scope) kafka_txn:scope_seen:timestamp_seconds

      # A hang also ends if a coordinator turns out to know the transaction.
      - record: kafka_txn:finding
        expr: |2
            max by (job, cluster, scope, topic, partition, finding) (
              kafka_txn:evidence * on (job, cluster, instance) group_left (scope) kafka_txn:lead
            )
          or
            kafka_txn:carried{finding!="hanging"}
          or
            kafka_txn:carried{finding="hanging"}
          unless on (job, cluster, scope, topic, partition)
            kafka_txn_partition_blocker_info{cause=~"ongoing|completing"} * on (job, cluster, instance) group_left (scope) kafka_txn:lead

      # The value of evidence on a transaction is its age.
      - record: kafka_txn:transaction_evidence
        labels: {finding: near_timeout}
        expr: |2
            kafka_txn_transaction_info * ignoring (state, topic, partition) group_left () kafka_txn_transaction_verified_age_seconds
          and
              kafka_txn_transaction_info{state="Ongoing"}
            * ignoring (state, topic, partition) group_left () (kafka_txn_transaction_verified_age_seconds / kafka_txn_transaction_timeout_seconds)
            > on (topic) group_left () kafka_txn:threshold{name="near_timeout_share"}

      - record: kafka_txn:transaction_evidence
        labels: {finding: coordinator_stuck}
        expr: |2
            kafka_txn_transaction_info * ignoring (state, topic, partition) group_left () kafka_txn_transaction_verified_age_seconds
          and (
                kafka_txn_transaction_info * ignoring (state, topic, partition) group_left () kafka_txn_transaction_completing_seconds
                  >= on (topic) group_left () kafka_txn:threshold{name="completing_seconds"}
              or
                kafka_txn_transaction_info{state="Ongoing"}
                  * ignoring (state, topic, partition) group_left () (kafka_txn_transaction_verified_age_seconds - kafka_txn_transaction_timeout_seconds)
                  >= on (topic) group_left () kafka_txn:threshold{name="overdue_seconds"}
            )

      # It stands while the id has a transaction at least that old, or has none and a coordinator
      # cannot be seen. A missing ACL does not count: it would keep the finding for ever.
      - record: kafka_txn:transaction_carried
        expr: |2
            kafka_txn:transaction_finding
          <= on (job, cluster, scope, transactional_id) group_left () max by (job, cluster, scope, transactional_id) (
              kafka_txn_transaction_age_seconds * on (job, cluster, instance) group_left (scope) kafka_txn:lead
            )
          or
            kafka_txn:transaction_finding
          unless on (job, cluster, scope) (
                kafka_txn:lead
              and on (job, cluster, instance, scope) kafka_txn_scope_info
              and on (job, cluster, instance) kafka_txn_up == 1
              and on (job, cluster, instance) (
                  kafka_txn_collector_success{collector="transactions"} == 1 or kafka_txn_collector_unavailable{collector="transactions"}
                )
            )
          and on (job, cluster, scope) kafka_txn:scope_seen:timestamp_seconds

      # What is carried comes first, to keep the partition that was first named. A decided transaction cannot time out.
      - record: kafka_txn:transaction_finding
        expr: |2
            kafka_txn:transaction_carried{finding="coordinator_stuck"}
          or
            kafka_txn:transaction_carried{finding="near_timeout"}
          unless on (job, cluster, scope, transactional_id)
            kafka_txn_transaction_info{state=~"PrepareCommit|PrepareAbort"} * on (job, cluster, instance) group_left (scope) kafka_txn:lead
          or on (job, cluster, scope, transactional_id, finding)
            max by (job, cluster, scope, transactional_id, topic, partition, finding) (
              kafka_txn:transaction_evidence * on (job, cluster, instance) group_left (scope) kafka_txn:lead
            )

      # An alert that inhibits another comes before it, and keeps firing for longer: the other would notify as it ends.
      # Labels name only the place. What can change during an incident is in the annotations.
      - alert: KafkaTxnHanging
        expr: group without (finding, scope) (kafka_txn:finding{finding="hanging"})
        keep_firing_for: 35s
        labels: {severity: critical}
        annotations:
          summary: A hanging transaction blocks {{ $labels.topic }}-{{ $labels.partition }} on {{ or $labels.cluster $labels.job }}
          description: &hold |-
            {{ $all := printf "{job=%q,cluster=%q,topic=%q,partition=%q} and on (instance) kafka_txn:lead{job=%[1]q,cluster=%[2]q}" $labels.job $labels.cluster $labels.topic $labels.partition | query -}}
            {{ $b := false }}{{ $witness := "" }}{{ $held := 0.0 }}{{ $usual := "not known" }}{{ $left := "" }}{{ $gap := "not known" }}{{ $groups := "" -}}
            {{ range $all }}{{ if eq .Labels.__name__ "kafka_txn:evidence" }}{{ $witness = .Labels.instance }}{{ end }}{{ end -}}
            {{ range $all }}{{ if and (eq .Labels.__name__ "kafka_txn_partition_blocker_info") (or (not $b) (eq .Labels.instance $witness)) }}{{ $b = .Labels }}{{ end }}{{ end -}}
            {{ if not $b -}}
            The exporter cannot see this partition now. The alert stands until it is seen to recover.
            {{- else -}}
            {{ range $all }}{{ if eq .Labels.instance $b.instance }}{{ $n := .Labels.__name__ }}
            {{- if eq $n "kafka_txn_partition_gap_duration_seconds" }}{{ $held = .Value }}
            {{- else if and (eq $n "kafka_txn:usual_seconds") (ge .Value 0.0) }}{{ $usual = humanizeDuration .Value }}
            {{- else if eq $n "kafka_txn:time_left_seconds" }}{{ $left = humanizeDuration .Value }}
            {{- else if eq $n "kafka_txn_partition_gap_offsets" }}{{ $gap = printf "%.0f" .Value }}
            {{- else if eq $n "kafka_txn_partition_waiting_group_info" }}{{ $groups = printf "%s %q" $groups .Labels.consumergroup }}
            {{- end }}{{ end }}{{ end -}}
            Owner: {{ with $b.transactional_id }}{{ printf "%q" . }}{{ else }}no transactional id known{{ end }}{{ with $b.producer_id }}, producer {{ . }}, from offset {{ $b.start_offset }}{{ end }}
            Held: {{ humanizeDuration $held }} (usual: {{ $usual }})
            Offsets withheld: {{ $gap }}{{ with $groups }}
            Groups waiting:{{ . }}{{ end }}
            {{ if eq $b.cause "ongoing" -}}
            Cause: the producer has left its transaction open.
            Broker aborts it in: {{ $left }}, and its records are then lost.
            Next: restore the producer before then. Restart a Flink job from its last checkpoint.
            Do not abort it by hand: its job may still commit it.
            {{- else if eq $b.cause "completing" -}}
            Cause: the transaction is decided, but its marker does not reach the partition.
            Broker aborts it: never.
            Next: check the partition's in-sync replicas and the coordinator's log.
            Do not abort it: it may be a commit that is written elsewhere.
            {{- else if eq $b.cause "hanging" -}}
            Cause: no coordinator knows this transaction.
            Broker aborts it: never.
            Next: recheck it and end it, with the commands in KafkaTxnHanging.
            Do not restart brokers or reset offsets: neither ends it.
            {{- else if eq $b.cause "replication" -}}
            Cause: the partition waits for a replica.
            Next: find the follower that lags.
            Do not abort anything: no transaction can end here until it catches up.
            {{- else -}}
            Cause: unknown, because something could not be seen.
            Broker aborts it in: {{ with $left }}{{ . }}, by its last known timeout{{ else }}not known{{ end }}.
            Next: run "kafka_txn_exporter check", and look at this topic's producers.
            Do not abort it: it may be live.
            {{- end }}{{ end }}
          # Only plain names reach a command, and the broker is one that the same exporter sees.
          commands: |-
            {{ with printf "kafka_txn_partition_blocker_info{job=%q,cluster=%q,topic=%q,topic=~`[\\w.-]+`,partition=%q,cause=`hanging`}" $labels.job $labels.cluster $labels.topic $labels.partition | query }}{{ $b := (first .).Labels -}}
            {{ $server := "HOST:PORT" -}}
            {{ with printf "kafka_txn_broker_info{job=%q,cluster=%q,instance=%q,address=~`\\w[\\w.-]*:\\d+`} and ignoring (address) kafka_txn_broker_up{instance=%[3]q} == 1" $b.job $b.cluster $b.instance | query }}{{ $server = (sortByLabel "broker" . | first).Labels.address }}{{ end -}}
            Recheck (on a secured cluster, add --command-config after the server):
            kafka-transactions.sh --bootstrap-server {{ $server }} find-hanging --topic={{ $b.topic }} --partition {{ $b.partition }} --max-transaction-timeout 0
            Only if that lists start offset {{ $b.start_offset }}, abort. This discards the transaction's records:
            kafka-transactions.sh --bootstrap-server {{ $server }} abort --topic={{ $b.topic }} --partition {{ $b.partition }} --start-offset {{ $b.start_offset }}
            {{- else -}}
            The hang cannot be confirmed right now, so no command is offered.
            {{- end }}
          runbook: docs/runbooks/KafkaTxnHanging.md

      - alert: KafkaTxnLate
        expr: group without (finding, scope) (kafka_txn:finding{finding="late"})
        keep_firing_for: 30s
        labels: {severity: warning}
        annotations:
          summary: A transaction is late at {{ $labels.topic }}-{{ $labels.partition }} on {{ or $labels.cluster $labels.job }}
          description: *hold
          runbook: docs/runbooks/KafkaTxnLate.md

  # These are outside the 15 s. Rendering hundreds of them must not delay the two above.
  - name: kafka_txn_escalations
    interval: 1s
    rules:
      - alert: KafkaTxnCoordinatorStuck
        expr: group without (finding, scope) (kafka_txn:transaction_finding{finding="coordinator_stuck"})
        keep_firing_for: 10s
        labels: {severity: critical}
        annotations:
          summary: The coordinator cannot end transaction {{ printf "%q" $labels.transactional_id }} on {{ or $labels.cluster $labels.job }}
          description: |-
            {{ with printf "kafka_txn_transaction_info{job=%q,cluster=%q,transactional_id=%q} * ignoring (state, topic, partition) group_left () kafka_txn_transaction_age_seconds{transactional_id=%[3]q}" $labels.job $labels.cluster $labels.transactional_id | query -}}
            It is in {{ (first .).Labels.state }}, and began {{ first . | value | humanizeDuration }} ago{{ with $labels.topic }}, on {{ . }}-{{ $labels.partition }} among any others{{ end }}.
            {{- else }}The exporter cannot see it now. The alert stands until it is seen to end.{{ end }}
            Broker aborts it: never, until the coordinator can write again.
            Next: check the in-sync replicas of its partitions and of __transaction_state, then the coordinator's log.
            Do not abort it: it may be a commit that is written elsewhere.
          runbook: docs/runbooks/KafkaTxnCoordinatorStuck.md

      - alert: KafkaTxnPartitionStalled
        expr: group without (finding, scope) (kafka_txn:finding{finding="stalled"})
        keep_firing_for: 30s
        labels: {severity: critical}
        annotations:
          summary: read_committed consumers are stalled at {{ $labels.topic }}-{{ $labels.partition }} on {{ or $labels.cluster $labels.job }}
          description: *hold
          runbook: docs/runbooks/KafkaTxnPartitionStalled.md

      - alert: KafkaTxnStuckConfirmed
        expr: group without (finding, scope) (kafka_txn:finding{finding="confirmed"})
        labels: {severity: critical}
        annotations:
          summary: A producer that no longer writes holds {{ $labels.topic }}-{{ $labels.partition }} on {{ or $labels.cluster $labels.job }}, and records pile up behind it
          description: KafkaTxnPartitionStalled on the same partition gives the owner, the time left and the next step.
          runbook: docs/runbooks/KafkaTxnStuckConfirmed.md

      - alert: KafkaTxnNearTimeout
        expr: group without (finding, scope) (kafka_txn:transaction_finding{finding="near_timeout"})
        labels: {severity: warning}
        annotations:
          summary: Transaction {{ printf "%q" $labels.transactional_id }} on {{ or $labels.cluster $labels.job }} is nearing its timeout
          description: |-
            {{ with printf "clamp_min(kafka_txn_transaction_timeout_seconds{job=%q,cluster=%q,transactional_id=%q} - kafka_txn_transaction_age_seconds{transactional_id=%[3]q}, 0)" $labels.job $labels.cluster $labels.transactional_id | query -}}
            Broker aborts it in: {{ first . | value | humanizeDuration }}, and its records are then lost{{ with $labels.topic }}, on {{ . }}-{{ $labels.partition }} among any others{{ end }}.
            {{- else }}The exporter cannot see it now. The alert stands until it is seen to end.{{ end }}
            Next: restore the producer before then. If it is healthy, raise its transaction.timeout.ms.
            Do not abort it by hand: its job may still commit it.
          runbook: docs/runbooks/KafkaTxnNearTimeout.md

      - alert: KafkaTxnReplicationStalled
        expr: group without (finding, scope) (kafka_txn:finding{finding="replication"})
        keep_firing_for: 10s
        labels: {severity: warning}
        annotations:
          summary: Replication is stalled at {{ $labels.topic }}-{{ $labels.partition }} on {{ or $labels.cluster $labels.job }}
          description: |-
            The high watermark is stuck below the log end, so no consumer gets newer records.
            {{ range printf "max by (broker) (kafka_txn_partition_replica_lag_offsets{job=%q,cluster=%q,topic=%q,partition=%q} > 0 or 0 * kafka_txn_partition_replica_unreadable{job=%[1]q,cluster=%[2]q,topic=%[3]q,partition=%[4]q})" $labels.job $labels.cluster $labels.topic $labels.partition | query | sortByLabel "broker" -}}
            Broker {{ .Labels.broker }} {{ if .Value }}is {{ printf "%.0f" .Value }} offsets behind{{ else }}does not answer{{ end }}.
            {{ end -}}
            Next: bring the follower back, and check that the controller quorum is up.
            Do not abort any transaction: none is at fault.
          runbook: docs/runbooks/KafkaTxnReplicationStalled.md

      - alert: KafkaTxnGapLarge
        expr: |2
            max by (job, cluster, topic, partition) (kafka_txn_partition_gap_offsets and on (job, cluster, instance) kafka_txn:lead)
          > on (topic) group_left () kafka_txn:threshold{name="large_gap_offsets"}
        labels: {severity: info}
        annotations:
          summary: '{{ printf "%.0f" $value }} offsets are withheld at {{ $labels.topic }}-{{ $labels.partition }} on {{ or $labels.cluster $labels.job }}'
          description: A large gap is the impact of a hold, not evidence that it is stuck. A busy job has one between commits.
          runbook: docs/runbooks/KafkaTxnGapLarge.md

      # The weekly review counts incidents by this, because retention can move the offset of a finding.
      - record: kafka_txn:finding_began:timestamp_seconds
        expr: |2
            kafka_txn:finding_began:timestamp_seconds and kafka_txn:finding
          or
            time() + 0 * kafka_txn:finding{finding=~"hanging|stalled"}
