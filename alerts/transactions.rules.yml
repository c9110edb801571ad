# Held partitions, and the transactions that hold them. Each alert but the last two has one shape:
#
#   kafka_txn:standing{finding="..."}  or  <when it fires>
#
# It fires on what any one exporter shows. It is then recorded as a kafka_txn:finding, and stands with its first
# labels for as long as kafka_txn:standing says, and then for its keep_firing_for.
# On vmalert, a new record takes up to 15 s to show. So the alerts read scraped series, or records that exist beforehand.
#
# The 25 s outlast Alertmanager's group_interval. Otherwise the alerts that these inhibit would be sent as the incident ends.
groups:
  - name: kafka_txn_transactions
    interval: 1s
    rules:
      # When each alert ends. A finding's value is the offset that is stuck, or the transaction's age when it fired.
      # kafka_txn:last_seen stands still while nobody can see, so only recovery ends a finding.
      - record: kafka_txn:standing
        expr: |2
            # A hold stands while the last stable offset does not move. Retention can move that of a hang, which is followed.
            0 * (kafka_txn:finding{finding=~"hanging|late|stalled"} >= 0) + on (job, cluster, topic, partition) group_left () max by (job, cluster, topic, partition) (
              kafka_txn_partition_last_stable_offset and on (job, cluster, instance, topic, partition) kafka_txn_partition_blocker_info{cause="hanging"}
            )
          or
            kafka_txn:finding{finding=~"hanging|late|stalled|confirmed"}
              == on (job, cluster, topic, partition) group_left () max by (job, cluster, topic, partition) (kafka_txn:last_seen)
          or
            # A replication stall stands until the high watermark moves, or the gap closes.
            kafka_txn:finding{finding="replication"} and on (job, cluster, topic, partition) kafka_txn:last_seen
            unless kafka_txn:finding
              != on (job, cluster, topic, partition) group_left () max by (job, cluster, topic, partition) (kafka_txn_partition_high_watermark)
          or
            # A transaction stands while its id has one at least that old. One that is decided cannot time out.
            kafka_txn:finding{finding=~"coordinator_stuck|near_timeout"}
              <= on (job, cluster, transactional_id) group_left () max by (job, cluster, transactional_id) (
                kafka_txn:last_seen or kafka_txn_transaction_age_seconds and ignoring (state_partition) kafka_txn_transaction_coordinator_info
              )
            unless (
              kafka_txn:finding{finding="near_timeout"} and on (job, cluster, transactional_id) kafka_txn_transaction_info{state=~"Prepare.*"}
            )
            # The coordinator can keep one Ongoing for good after its partitions were freed by hand.
            unless (
              kafka_txn:finding{finding="coordinator_stuck"} and on (job, cluster, transactional_id) (
                kafka_txn_transaction_info{state="Ongoing"}
                unless on (job, cluster, transactional_id) kafka_txn_partition_blocker_info
                unless on (job, cluster, topic, partition) kafka_txn_partition_undecided
              )
            )
          or
            # An application that never commits stands until it is seen to, or has been idle for an hour.
            kafka_txn:finding{finding="never_commits"} and on (job, cluster, application) kafka_txn:active
            unless on (job, cluster, application) (kafka_txn_application_since_own_end_seconds and kafka_txn_application_failure_streak == 0)

      # Zero for each hold and transaction that the alerts judge. The offset is as in kafka_txn:in_use.
      - record: kafka_txn:judged
        expr: |
          0 * group by (job, cluster, instance, topic, partition, application) (
            kafka_txn_transaction_info or kafka_txn_partition_blocker_held_seconds or kafka_txn_partition_blocker_held_seconds offset -30s
          )

      # The usual duration, the usual pause, and how many transactions they were learned from: its application's or, with none, its
      # partition's. Each is the greater of what the exporters show and what is remembered, and 0 with no usual.
      # A missing series must not mean "no usual": a scrape can land between these rules and an alert.
      - record: kafka_txn:usual_seconds
        expr: |2
            kafka_txn:judged + on (job, cluster, application) group_left ()
              max by (job, cluster, application) (kafka_txn_application_usual_duration_seconds or kafka_txn:remembered_usual{of="duration", application!=""})
          or kafka_txn:judged{application=""} + on (job, cluster, topic, partition) group_left ()
              max by (job, cluster, topic, partition) (kafka_txn_partition_usual_gap_duration_seconds or kafka_txn:remembered_usual{of="duration", application=""})
          or kafka_txn:judged
      - record: kafka_txn:usual_pause_seconds
        expr: |2
            kafka_txn:judged + on (job, cluster, application) group_left ()
              max by (job, cluster, application) (kafka_txn_application_usual_pause_seconds or kafka_txn:remembered_usual{of="pause", application!=""})
          or kafka_txn:judged{application=""} + on (job, cluster, topic, partition) group_left ()
              max by (job, cluster, topic, partition) (kafka_txn_partition_usual_pause_seconds or kafka_txn:remembered_usual{of="pause", application=""})
          or kafka_txn:judged
      - record: kafka_txn:usual_transactions
        expr: |2
            kafka_txn:judged + on (job, cluster, application) group_left ()
              max by (job, cluster, application) (kafka_txn_application_usual_transactions or kafka_txn:remembered_usual{of="transactions", application!=""})
          or kafka_txn:judged{application=""} + on (job, cluster, topic, partition) group_left ()
              max by (job, cluster, topic, partition) (kafka_txn_partition_usual_transactions or kafka_txn:remembered_usual{of="transactions", application=""})
          or kafka_txn:judged

      # The offset at which a hold is late now, or -1. A producer is silent while it has a pause.
      - record: kafka_txn:late
        expr: |2
            0 * (kafka_txn_partition_blocker_held_seconds >= on (topic, application) group_left () kafka_txn:threshold{name="late_seconds"})
              + ignoring (application) group_left () kafka_txn_partition_last_stable_offset
            and on (job, cluster, instance, topic, partition) (
              # Stopped: by the next scrape its pause is long for its timeout, and it is beyond the usual pause, if it ever pauses.
              (
                  (kafka_txn_partition_blocker_pause_seconds + on (job, cluster, instance) group_left () kafka_txn_scrape_interval_seconds)
                    / ignoring (application) group_left () kafka_txn_partition_blocker_timeout_seconds
                or (kafka_txn_partition_blocker_pause_seconds + on (job, cluster, instance) group_left () kafka_txn_scrape_interval_seconds)
                    / on (topic, application) group_left () kafka_txn:threshold{name="stand_in_timeout_seconds"}
              ) >= on (topic, application) group_left () kafka_txn:threshold{name="late_timeout_share"}
              and on (job, cluster, instance, topic, partition, application) (
                  kafka_txn:usual_pause_seconds == 0
                or (kafka_txn_partition_blocker_pause_seconds - on (job, cluster, instance) group_left () kafka_txn_scrape_interval_seconds)
                  / on (topic, application) group_left () kafka_txn:threshold{name="usual_factor"}
                  > on (job, cluster, instance, topic, partition, application) kafka_txn:usual_pause_seconds
              )

              # Overdue: it is beyond a known usual, and its whole application is silent or it is long for its timeout.
              or (kafka_txn_partition_blocker_held_seconds - on (job, cluster, instance) group_left () kafka_txn_scrape_interval_seconds)
                / on (topic, application) group_left () kafka_txn:threshold{name="usual_factor"}
                > on (job, cluster, instance, topic, partition, application) (kafka_txn:usual_seconds and kafka_txn:usual_transactions >= 3)
              and on (job, cluster, instance, topic, partition) (
                  kafka_txn_partition_blocker_application_silent
                or (
                    kafka_txn_partition_blocker_held_seconds / ignoring (application) group_left () kafka_txn_partition_blocker_timeout_seconds
                  or kafka_txn_partition_blocker_held_seconds / on (topic, application) group_left () kafka_txn:threshold{name="stand_in_timeout_seconds"}
                ) >= on (topic, application) group_left () kafka_txn:threshold{name="late_timeout_share"}
              )

              # Expiring: it is silent, in the last fifth of its timeout, and over a scrape interval past its usual duration.
              or kafka_txn_partition_blocker_pause_seconds
              and kafka_txn_partition_blocker_held_seconds / ignoring (application) group_left () kafka_txn_partition_blocker_timeout_seconds >= 0.8
              and on (job, cluster, instance, topic, partition)
                kafka_txn_partition_blocker_held_seconds - on (job, cluster, instance) group_left () kafka_txn_scrape_interval_seconds
                > on (job, cluster, instance, topic, partition, application) kafka_txn:usual_seconds

              # A hang, proven or probable.
              or kafka_txn_partition_blocker_info{cause="hanging"} or kafka_txn_partition_probably_hanging
            )
            # No transaction is at fault for replication, and a replica that does not know the cause gives way to one that does, at the same offset.
            unless on (job, cluster, instance, topic, partition) (
                kafka_txn_partition_blocker_info{cause="replication"}
              or kafka_txn_partition_blocker_info{cause="unknown"} * on (job, cluster, instance, topic, partition) group_left () kafka_txn_partition_last_stable_offset
                == on (job, cluster, topic, partition) group_left () max by (job, cluster, topic, partition) (
                  kafka_txn_partition_last_stable_offset and on (job, cluster, instance, topic, partition) kafka_txn_partition_blocker_info{cause!="unknown"}
                )
            )
          or on (job, cluster, instance, topic, partition, application)
            kafka_txn:judged - 1

      # A hang is over at once if any exporter sees a coordinator cover the transaction.
      - record: kafka_txn:finding
        labels: {finding: hanging}
        expr: |
          max by (job, cluster, topic, partition, application) (
              kafka_txn:standing{finding="hanging"}
            or on (job, cluster, topic, partition)
              kafka_txn_partition_blocker_info{cause="hanging"}
                * on (job, cluster, instance, topic, partition) group_left () kafka_txn_partition_last_stable_offset
          ) unless on (job, cluster, topic, partition) kafka_txn_partition_blocker_info{cause=~"ongoing|completing"}

      # The same, and 28 s more unless it was covered. keep_firing_for would go on offering to abort a live transaction.
      - alert: KafkaTxnHanging
        expr: |
          max by (job, cluster, topic, partition, application) (
              kafka_txn:standing{finding="hanging"}
            or on (job, cluster, topic, partition)
              kafka_txn_partition_blocker_info{cause="hanging"}
                * on (job, cluster, instance, topic, partition) group_left () kafka_txn_partition_last_stable_offset
            or on (job, cluster, topic, partition)
              last_over_time(kafka_txn:finding{finding="hanging"}[28s])
              unless on (job, cluster, topic, partition) last_over_time(kafka_txn_partition_blocker_info{cause=~"ongoing|completing"}[1m])
          ) unless on (job, cluster, topic, partition) kafka_txn_partition_blocker_info{cause=~"ongoing|completing"}
        labels: {severity: critical}
        annotations:
          summary: A hanging transaction blocks {{ $labels.topic }}-{{ $labels.partition }} on {{ or $labels.cluster $labels.job }}
          # It reads one exporter that shows this very hold. Sorting puts those last that do not know the cause.
          # A negative value is a transaction behind another. The broker takes up to 10 s to act on a timeout, so 15 s is a fault.
          description: &hold |-
            {{ if lt $value 0.0 -}}
            {{ range printf "topk(1, kafka_txn_transaction_behind_pause_seconds and on (job, cluster, transactional_id) kafka_txn_transaction_info{job=%q,cluster=%q,topic=%q,partition=%q,application=%q})" $labels.job $labels.cluster $labels.topic $labels.partition $labels.application | query -}}
            {{ $it := printf "job=%q,cluster=%q,instance=%q,transactional_id=%q" .Labels.job .Labels.cluster .Labels.instance .Labels.transactional_id -}}
            Owner: {{ with $labels.application }}{{ printf "%q" . }}, id {{ end }}{{ printf "%q" .Labels.transactional_id }}
            {{ range printf "round(timestamp(kafka_txn_transaction_behind_pause_seconds{%s}) - kafka_txn_transaction_behind_pause_seconds{%[1]s})" $it | query -}}
            Its producer has been silent since {{ humanizeTimestamp .Value | reReplaceAll ` \+0000` "" }}.{{ end }}
            {{ range printf "kafka_txn_transaction_deadline_timestamp_seconds{%s}" $it | query }}Broker aborts it at: {{ humanizeTimestamp .Value | reReplaceAll ` \+0000` "" }}.{{ end }}
            {{ end -}}
            It is behind another transaction, and will stop consumers when that one ends.
            Next: check that the application is running.
            All that is open now: kafka_txn_exporter list
            {{- else -}}
            {{ $here := printf "job=%q,cluster=%q,topic=%q,partition=%q" $labels.job $labels.cluster $labels.topic $labels.partition -}}
            {{ with printf "kafka_txn_partition_blocker_info{%s} unless on (instance) kafka_txn_partition_last_stable_offset{%[1]s} != %.0f" $here $value | query -}}
            {{ $b := (sortByLabel "cause" . | first).Labels }}{{ $here = printf "%s,instance=%q" $here $b.instance -}}
            Owner: {{ with $b.application }}{{ printf "%q" . }}, id {{ end }}{{ with $b.transactional_id }}{{ printf "%q" . }}{{ else }}no transactional id known{{ end }}
            {{- with $b.producer_id }}, producer {{ . }}, from offset {{ $b.start_offset }}{{ end }}
            {{- range printf `sum(max by (topic) (kafka_txn_application_held_partitions{job=%q,cluster=%q,application=%q,application!=""}))` $b.job $b.cluster $b.application | query }}
            It holds {{ printf "%.0f" .Value }} partition{{ if gt .Value 1.0 }}s{{ end }}.{{ end }}
            {{- range printf "round(timestamp(kafka_txn_partition_gap_duration_seconds{%s}) - kafka_txn_partition_gap_duration_seconds{%[1]s})" $here | query }}
            Held since: {{ humanizeTimestamp .Value | reReplaceAll ` \+0000` "" }}{{ end }}
            {{- $deadline := "not known" }}{{ $probably := false }}{{ $hidden := false }}{{ $client := "" }}{{ $held := 0.0 }}{{ $timeout := 0.0 }}
            {{- range printf "{%s}" $here | query | sortByLabel "__name__" }}{{ $name := .Labels.__name__ }}
            {{- if eq $name "kafka_txn_partition_blocker_deadline_timestamp_seconds" }}{{ $deadline = humanizeTimestamp .Value | reReplaceAll ` \+0000` "" }}
            {{- else if eq $name "kafka_txn_partition_probably_hanging" }}{{ $probably = true }}
            {{- else if eq $name "kafka_txn_partition_blocker_held_seconds" }}{{ $held = .Value }}
            {{- else if eq $name "kafka_txn_partition_blocker_timeout_seconds" }}{{ $timeout = .Value }}
            {{- else if eq $name "kafka_txn_partition_blocker_writes_hidden" }}{{ $hidden = true }}
            {{- else if eq $name "kafka_txn_partition_blocker_client_info" }}{{ $client = .Labels.client }}
            {{- else if and (eq $name "kafka_txn:usual_seconds") (eq .Labels.application $b.application) (gt .Value 0.0) }} (usually for up to {{ humanizeDuration .Value }})
            {{- else if eq $name "kafka_txn_partition_gap_offsets" }}
            Offsets withheld: at least {{ printf "%.0f" .Value }}
            {{- else if eq $name "kafka_txn_partition_expired_offsets" }}
            Retention is already deleting what it withholds: {{ printf "%.0f" .Value }} offsets are gone. Raise the topic's retention now.
            {{- else if eq $name "kafka_txn_partition_waiting_group_info" }}
            Group waiting: {{ printf "%q" .Labels.consumergroup }}
            {{- end }}{{ end }}
            {{ if eq $b.cause "ongoing" -}}
            {{ $pause := printf "round(timestamp(kafka_txn_partition_blocker_pause_seconds{%s}) - kafka_txn_partition_blocker_pause_seconds{%[1]s})" $here | query -}}
            Cause: the transaction is open, and {{ if $hidden }}its writes cannot be seen without Read on the topic
            {{- else if $pause }}its producer has been silent since {{ first $pause | value | humanizeTimestamp | reReplaceAll ` \+0000` "" }}
            {{- else }}its producer is still writing{{ end }}.
            {{ if and (gt $timeout 0.0) (gt $held $timeout) (printf "vector(%f - %f) >= 15" $held $timeout | query) -}}
            The broker should have aborted it at {{ $deadline }}.
            Next: follow KafkaTxnCoordinatorStuck.
            {{- else if eq $client "streams" -}}
            It ends by itself at {{ $deadline }}, and Kafka Streams replays its input.
            Next: check that the application is running.
            {{- else -}}
            Broker aborts it at: {{ $deadline }}, and its records are then lost.
            Next: {{ if not $pause }}raise its transaction.timeout.ms, or make it commit sooner.
            {{- else if eq $client "flink" }}if the Flink job is down, restore it from its last checkpoint before then. If it was redeployed without its state, this is an orphan: see the runbook for forceTerminateTransaction.
            {{- else }}check the producer. If it is dead, starting it with the same id aborts the transaction at once.{{ end }}
            Do not abort it by hand while its job may still commit it.
            {{- end }}
            {{- else if eq $b.cause "completing" -}}
            Cause: the transaction is decided, but its marker does not reach the partition. No timeout ends it.
            Next: check the partition's in-sync replicas and the coordinator's log.
            Do not abort it: it may be a commit that is written elsewhere.
            {{- else if eq $b.cause "hanging" -}}
            Cause: no coordinator covers it. No timeout ends it.
            Next: recheck it and end it, with the commands in KafkaTxnHanging.
            Do not restart brokers or reset offsets: neither ends it.
            {{- else if eq $b.cause "replication" -}}
            Cause: the partition waits for a replica.
            Next: find the follower that lags.
            Do not abort anything: no transaction can end here until it catches up.
            {{- else if $probably -}}
            Cause: probably hanging. It has outlasted transaction.max.timeout.ms, but its id may only be hidden from the exporter.
            Next: recheck it as a principal that sees every id, with the command in KafkaTxnPartitionStalled.
            Do not abort it on this alone: it may be a commit that is stuck.
            {{- else -}}
            Cause: unknown, because something could not be seen.
            Broker aborts it at: {{ $deadline }}.
            Next: run "kafka_txn_exporter check", and look at this topic's producers.
            Do not abort it: it may be live.
            {{- end }}
            All that is open now: kafka_txn_exporter list
            {{- else -}}
            {{ with $labels.application }}Owner: {{ printf "%q" . }}
            {{ end }}No exporter shows this hold now. The alert stands until it is seen to be over.
            {{- end }}{{ end }}
          # For the notification's title.
          held_partitions: &held_partitions >-
            {{ with $labels.application }}{{ range printf "sum(max by (topic) (kafka_txn_application_held_partitions{job=%q,cluster=%q,application=%q}))" $labels.job $labels.cluster . | query }}
            {{- printf "%.0f" .Value }}{{ end }}{{ end }}
          # Only plain names reach a command, and the broker is one that the same exporter sees.
          commands: |-
            {{ with printf "kafka_txn_partition_blocker_info{job=%q,cluster=%q,topic=%q,topic=~`[\\w.-]+`,partition=%q,cause=`hanging`}" $labels.job $labels.cluster $labels.topic $labels.partition | query }}{{ $b := (first .).Labels -}}
            {{ $server := "HOST:PORT" -}}
            {{ with printf "kafka_txn_broker_info{job=%q,cluster=%q,instance=%q,address=~`(\\w[\\w.-]*|\\[[\\w:.%%]+\\]):\\d+`} and ignoring (address) kafka_txn_broker_up{instance=%[3]q} == 1" $b.job $b.cluster $b.instance | query -}}
            {{ $server = (sortByLabel "broker" . | first).Labels.address | reReplaceAll `^\[.*` `'$0'` }}{{ end -}}
            Recheck, with Read on the topic and Describe on every transactional id (add --command-config after the server):
            kafka-transactions.sh --bootstrap-server {{ $server }} find-hanging --topic={{ $b.topic }} --partition {{ $b.partition }} --max-transaction-timeout 0
            Only if that lists start offset {{ $b.start_offset }}, abort, with Alter on the cluster (ClusterAction before Kafka 3.8). This discards the transaction's records:
            kafka-transactions.sh --bootstrap-server {{ $server }} abort --topic={{ $b.topic }} --partition {{ $b.partition }} --start-offset {{ $b.start_offset }}
            {{- else -}}
            The hang cannot be confirmed right now, so no command is offered.
            {{- end }}
          runbook: docs/runbooks/KafkaTxnHanging.md
          runbook_url: '{{ with query `kafka_txn:links{runbooks!=""}` }}{{ (first .).Labels.runbooks }}/KafkaTxnHanging.md{{ end }}'
          dashboard_url: &dashboard >-
            {{ with query `kafka_txn:links{grafana!=""}` }}{{ (first .).Labels.grafana }}/d/kafka-txn-incident?
            {{- with $labels.application }}var-application={{ urlquery . }}{{ else }}var-topic={{ urlquery (or $labels.topic "$__all") }}{{ end }}
            {{- with $labels.cluster }}&var-cluster={{ urlquery . }}{{ end }}{{ end }}

      - alert: KafkaTxnLate
        expr: &late |
          max by (job, cluster, topic, partition, application) (
              kafka_txn:standing{finding="late"}
            or on (job, cluster, topic, partition)
              kafka_txn:late >= 0
            # Stopped, but behind another transaction. It has no offset to stand on, and gives way to its application's late holds.
            or -1 * kafka_txn_transaction_info
              and on (job, cluster, instance, transactional_id) (
                kafka_txn_transaction_info * ignoring (state, topic, partition) group_left () kafka_txn_transaction_verified_age_seconds
                  >= on (topic, application) group_left () kafka_txn:threshold{name="late_seconds"}
                and kafka_txn_transaction_info * ignoring (state, topic, partition) group_left () (
                    (kafka_txn_transaction_behind_pause_seconds + on (job, cluster, instance) group_left () kafka_txn_scrape_interval_seconds)
                    / kafka_txn_transaction_timeout_seconds
                  ) >= on (topic, application) group_left () kafka_txn:threshold{name="late_timeout_share"}
                and on (job, cluster, instance, topic, partition, application) (
                    kafka_txn:usual_pause_seconds == 0
                  or kafka_txn_transaction_info * ignoring (state, topic, partition) group_left ()
                      (kafka_txn_transaction_behind_pause_seconds - on (job, cluster, instance) group_left () kafka_txn_scrape_interval_seconds)
                    / on (topic, application) group_left () kafka_txn:threshold{name="usual_factor"}
                    > on (job, cluster, instance, topic, partition, application) group_left () kafka_txn:usual_pause_seconds
                )
              )
              unless on (job, cluster, application) kafka_txn:late{application!=""} >= 0
          )
        keep_firing_for: 25s
        labels: {severity: warning}
        annotations:
          summary: A transaction is late at {{ $labels.topic }}-{{ $labels.partition }} on {{ or $labels.cluster $labels.job }}
          description: *hold
          held_partitions: *held_partitions
          runbook: docs/runbooks/KafkaTxnLate.md
          runbook_url: '{{ with query `kafka_txn:links{runbooks!=""}` }}{{ (first .).Labels.runbooks }}/KafkaTxnLate.md{{ end }}'
          dashboard_url: *dashboard

      # In this group, so that it never reaches Alertmanager before the KafkaTxnLate that inhibits it.
      - alert: KafkaTxnNearTimeout
        expr: &near_timeout |
          max by (job, cluster, transactional_id, application, topic, partition) (
              kafka_txn:standing{finding="near_timeout"}
            or on (job, cluster, transactional_id)
              kafka_txn_transaction_info * ignoring (state, topic, partition) group_left () kafka_txn_transaction_verified_age_seconds
              and on (job, cluster, instance, transactional_id) kafka_txn_transaction_coordinator_info
              and kafka_txn_transaction_info{state="Ongoing"}
                * ignoring (state, topic, partition) group_left () (kafka_txn_transaction_verified_age_seconds / kafka_txn_transaction_timeout_seconds)
                > on (topic, application) group_left () kafka_txn:threshold{name="near_timeout_share"}
              # Not while its age is usual. Such an application has KafkaTxnUnsafeConfig.
              and (
                  kafka_txn_transaction_info and on (job, cluster, instance, topic, partition, application) kafka_txn:usual_transactions == 0
                or kafka_txn_transaction_info
                  * ignoring (state, topic, partition) group_left () (kafka_txn_transaction_verified_age_seconds - on (job, cluster, instance) group_left () kafka_txn_scrape_interval_seconds)
                  / on (topic, application) group_left () kafka_txn:threshold{name="usual_factor"}
                  > on (job, cluster, instance, topic, partition, application) group_left () kafka_txn:usual_seconds
              )
          )
        labels: {severity: warning}
        annotations:
          summary: Transaction {{ printf "%q" $labels.transactional_id }} on {{ or $labels.cluster $labels.job }} is nearing its timeout
          description: |-
            Owner: {{ with $labels.application }}{{ printf "%q" . }}, id {{ end }}{{ printf "%q" $labels.transactional_id }}
            {{ $it := printf "job=%q,cluster=%q,transactional_id=%q" $labels.job $labels.cluster $labels.transactional_id -}}
            {{ $deadline := "" }}{{ $client := "" }}{{ $writing := false }}{{ $age := 0.0 }}{{ $timeout := 0.0 -}}
            {{ range printf "{%s}" $it | query }}{{ $name := .Labels.__name__ }}
            {{- if eq $name "kafka_txn_transaction_deadline_timestamp_seconds" }}{{ $deadline = humanizeTimestamp .Value | reReplaceAll ` \+0000` "" }}
            {{- else if eq $name "kafka_txn_transaction_client_info" }}{{ $client = .Labels.client }}
            {{- else if eq $name "kafka_txn_transaction_idle_seconds" }}{{ $writing = lt .Value 1.0 }}
            {{- else if eq $name "kafka_txn_transaction_verified_age_seconds" }}{{ $age = .Value }}
            {{- else if eq $name "kafka_txn_transaction_timeout_seconds" }}{{ $timeout = .Value }}
            {{- end }}{{ end -}}
            {{ if $deadline -}}
            It is open{{ with $labels.topic }} on {{ . }}-{{ $labels.partition }} among any others{{ end }}, and {{ if $writing }}its producer is still writing
            {{- else }}{{ range printf "max(round(timestamp(kafka_txn_transaction_idle_seconds{%s}) - kafka_txn_transaction_idle_seconds{%[1]s}))" $it | query -}}
            its producer has been silent since {{ humanizeTimestamp .Value | reReplaceAll ` \+0000` "" }}{{ else }}its writes cannot be seen{{ end }}{{ end }}.
            {{ if and (gt $age $timeout) (printf "vector(%f - %f) >= 15" $age $timeout | query) -}}
            The broker should have aborted it at {{ $deadline }}.
            Next: follow the runbook of KafkaTxnCoordinatorStuck.
            {{- else if eq $client "streams" -}}
            It ends by itself at {{ $deadline }}, and Kafka Streams replays its input.
            Next: check that the application is running.
            {{- else -}}
            Broker aborts it at: {{ $deadline }}, and its records are then lost.
            Next: {{ if $writing }}raise its transaction.timeout.ms, or make it commit sooner.
            {{- else if eq $client "flink" }}if the Flink job is down, restore it from its last checkpoint before then.
            {{- else }}check the producer. If it is healthy, raise its transaction.timeout.ms.{{ end }}
            Do not abort it by hand while its job may still commit it.
            {{- end }}
            {{- else }}No exporter shows it now. The alert stands until it is seen to be over.{{ end }}
          held_partitions: *held_partitions
          runbook: docs/runbooks/KafkaTxnNearTimeout.md
          runbook_url: '{{ with query `kafka_txn:links{runbooks!=""}` }}{{ (first .).Labels.runbooks }}/KafkaTxnNearTimeout.md{{ end }}'
          dashboard_url: *dashboard

      # The same expressions, recorded.
      - record: kafka_txn:finding
        labels: {finding: late}
        expr: *late
      - record: kafka_txn:finding
        labels: {finding: near_timeout}
        expr: *near_timeout

  # These are outside the 15 s. Rendering hundreds of them must not delay the first warning.
  - name: kafka_txn_escalations
    interval: 1s
    rules:
      - alert: KafkaTxnCoordinatorStuck
        expr: &coordinator_stuck |
          max by (job, cluster, transactional_id, application, topic, partition) (
              kafka_txn:standing{finding="coordinator_stuck"}
            or on (job, cluster, transactional_id)
              kafka_txn_transaction_info * ignoring (state, topic, partition) group_left () kafka_txn_transaction_verified_age_seconds
              and on (job, cluster, instance, transactional_id) kafka_txn_transaction_coordinator_info
              and (
                # Completing for too long,
                kafka_txn_transaction_info * ignoring (state, topic, partition) group_left () kafka_txn_transaction_completing_seconds
                  >= on (topic, application) group_left () kafka_txn:threshold{name="completing_seconds"}
                # or still holding a partition well after its timeout.
                or kafka_txn_transaction_info{state="Ongoing"}
                  * ignoring (state, topic, partition) group_left () (kafka_txn_transaction_verified_age_seconds - kafka_txn_transaction_timeout_seconds)
                  >= on (topic, application) group_left () kafka_txn:threshold{name="overdue_seconds"}
                  and on (job, cluster, transactional_id) kafka_txn_partition_blocker_info
              )
          )
        keep_firing_for: 25s
        labels: {severity: critical}
        annotations:
          summary: The coordinator cannot end transaction {{ printf "%q" $labels.transactional_id }} on {{ or $labels.cluster $labels.job }}
          description: |-
            Owner: {{ with $labels.application }}{{ printf "%q" . }}, id {{ end }}{{ printf "%q" $labels.transactional_id }}
            {{ with printf "kafka_txn_transaction_info{job=%q,cluster=%q,transactional_id=%q}" $labels.job $labels.cluster $labels.transactional_id | query -}}
            It is in {{ (first .).Labels.state }}{{ with $labels.topic }}, on {{ . }}-{{ $labels.partition }} among any others{{ end }}. No timeout ends it until the coordinator can write again.
            {{ if eq (first .).Labels.state "Ongoing" -}}
            Next: read the coordinator's log. If it cannot fence the producer, the runbook frees each partition with abort --start-offset.
            Do not abort it once it is in a Prepare state.
            {{- else -}}
            Next: check the in-sync replicas of its partitions and of __transaction_state, then the coordinator's log.
            Do not abort it: it may be a commit that is written elsewhere.
            {{- end }}
            All that is open now: kafka_txn_exporter list
            {{- else }}No exporter shows it now. The alert stands until it is seen to be over.{{ end }}
          held_partitions: *held_partitions
          runbook: docs/runbooks/KafkaTxnCoordinatorStuck.md
          runbook_url: '{{ with query `kafka_txn:links{runbooks!=""}` }}{{ (first .).Labels.runbooks }}/KafkaTxnCoordinatorStuck.md{{ end }}'
          dashboard_url: *dashboard

      - alert: KafkaTxnPartitionStalled
        expr: &stalled |
          max by (job, cluster, topic, partition, application) (
              kafka_txn:standing{finding="stalled"}
            or on (job, cluster, topic, partition)
              # Late now,
              kafka_txn:late == on (job, cluster, instance, topic, partition) group_left () kafka_txn_partition_last_stable_offset
              and on (job, cluster, instance, topic, partition, application) (
                # held for long enough,
                kafka_txn_partition_blocker_held_seconds > on (topic, application) group_left () kafka_txn:threshold{name="stalled_seconds"}
                # and for enough of its timeout. Less is enough if it is silent and its usual is established.
                and (
                  (
                      kafka_txn_partition_blocker_held_seconds / ignoring (application) group_left () kafka_txn_partition_blocker_timeout_seconds
                    or kafka_txn_partition_blocker_held_seconds / on (topic, application) group_left () kafka_txn:threshold{name="stand_in_timeout_seconds"}
                  ) > on (job, cluster, instance, topic, partition, application) min by (job, cluster, instance, topic, partition, application) (
                      kafka_txn:judged + on (topic, application) group_left (name) kafka_txn:threshold{name="stalled_timeout_share"}
                    or 0 * (kafka_txn:usual_transactions >= 30 and on (job, cluster, instance, topic, partition) kafka_txn_partition_blocker_pause_seconds)
                      + on (topic, application) group_left (name) kafka_txn:threshold{name="late_timeout_share"}
                  )
                )
              )
              # A hang has paged already.
              unless on (job, cluster, topic, partition) kafka_txn:finding{finding="hanging"}
              # So that an incident makes one page, one that is completing waits for KafkaTxnCoordinatorStuck, and one past its timeout is left to it.
              unless on (job, cluster, instance, topic, partition) (
                  kafka_txn_partition_blocker_info{cause="completing"}
                    * on (job, cluster, instance, transactional_id) group_left () kafka_txn_transaction_completing_seconds
                    < on (topic, application) group_left () kafka_txn:threshold{name="completing_seconds"}
                or kafka_txn_partition_blocker_info{cause="ongoing"}
                  and on (job, cluster, instance, transactional_id) kafka_txn_transaction_verified_age_seconds > kafka_txn_transaction_timeout_seconds
              )
          )
        keep_firing_for: 25s
        labels: {severity: critical}
        annotations:
          summary: read_committed consumers are stalled at {{ $labels.topic }}-{{ $labels.partition }} on {{ or $labels.cluster $labels.job }}
          description: *hold
          held_partitions: *held_partitions
          commands: |-
            {{ with printf "kafka_txn_partition_probably_hanging{job=%q,cluster=%q,topic=%q,topic=~`[\\w.-]+`,partition=%q}" $labels.job $labels.cluster $labels.topic $labels.partition | query }}{{ $b := (first .).Labels -}}
            {{ $server := "HOST:PORT" -}}
            {{ with printf "kafka_txn_broker_info{job=%q,cluster=%q,instance=%q,address=~`(\\w[\\w.-]*|\\[[\\w:.%%]+\\]):\\d+`} and ignoring (address) kafka_txn_broker_up{instance=%[3]q} == 1" $b.job $b.cluster $b.instance | query -}}
            {{ $server = (sortByLabel "broker" . | first).Labels.address | reReplaceAll `^\[.*` `'$0'` }}{{ end -}}
            Recheck, with Read on the topic and Describe on every transactional id (add --command-config after the server):
            kafka-transactions.sh --bootstrap-server {{ $server }} find-hanging --topic={{ $b.topic }} --partition {{ $b.partition }} --max-transaction-timeout 0
            {{- end }}
          runbook: docs/runbooks/KafkaTxnPartitionStalled.md
          runbook_url: '{{ with query `kafka_txn:links{runbooks!=""}` }}{{ (first .).Labels.runbooks }}/KafkaTxnPartitionStalled.md{{ end }}'
          dashboard_url: *dashboard

      - alert: KafkaTxnStuckConfirmed
        expr: &confirmed |
          max by (job, cluster, topic, partition, application) (
              kafka_txn:standing{finding="confirmed"}
            or on (job, cluster, topic, partition)
              # Stalled,
              kafka_txn:standing{finding="stalled"}
              # by a producer that no longer writes,
              and on (job, cluster, topic, partition) kafka_txn_partition_blocker_info{cause="ongoing"}
                * on (job, cluster, instance, transactional_id) group_left () kafka_txn_transaction_idle_seconds
                >= on (topic, application) group_left () kafka_txn:threshold{name="idle_seconds"}
              # while others do.
              and on (job, cluster, topic, partition) kafka_txn_partition_gap_offsets > kafka_txn_partition_gap_offsets offset 30s
          )
        labels: {severity: critical}
        annotations:
          summary: A producer that no longer writes holds {{ $labels.topic }}-{{ $labels.partition }} on {{ or $labels.cluster $labels.job }}, and records pile up behind it
          description: KafkaTxnPartitionStalled on the same partition gives the owner, the deadline and the next step.
          runbook: docs/runbooks/KafkaTxnStuckConfirmed.md
          runbook_url: '{{ with query `kafka_txn:links{runbooks!=""}` }}{{ (first .).Labels.runbooks }}/KafkaTxnStuckConfirmed.md{{ end }}'
          dashboard_url: *dashboard

      - alert: KafkaTxnReplicationStalled
        expr: &replication |
          max by (job, cluster, topic, partition) (
              kafka_txn:standing{finding="replication"}
            or on (job, cluster, topic, partition)
              kafka_txn_partition_high_watermark
              and kafka_txn_partition_replication_stall_seconds >= on (topic, application) group_left () kafka_txn:threshold{name="replication_stall_seconds"}
          )
        keep_firing_for: 25s
        labels: {severity: warning}
        annotations:
          summary: Replication is stalled at {{ $labels.topic }}-{{ $labels.partition }} on {{ or $labels.cluster $labels.job }}
          description: |-
            The high watermark is stuck below the log end, so no consumer gets newer records.
            {{ range printf "max by (broker) (kafka_txn_partition_replica_lag_offsets{job=%q,cluster=%q,topic=%q,partition=%q} > 0 or 0 * kafka_txn_partition_replica_unreadable{job=%[1]q,cluster=%[2]q,topic=%[3]q,partition=%[4]q})" $labels.job $labels.cluster $labels.topic $labels.partition | query | sortByLabel "broker" -}}
            Broker {{ .Labels.broker }} {{ if .Value }}is at least {{ printf "%.0f" .Value }} offsets behind{{ else }}does not answer{{ end }}.
            {{ end -}}
            Next: bring the follower back, and check that the controller quorum is up.
            Do not abort any transaction: none is at fault.
          runbook: docs/runbooks/KafkaTxnReplicationStalled.md
          runbook_url: '{{ with query `kafka_txn:links{runbooks!=""}` }}{{ (first .).Labels.runbooks }}/KafkaTxnReplicationStalled.md{{ end }}'
          dashboard_url: *dashboard

      - alert: KafkaTxnNeverCommits
        expr: &never_commits |
          max by (job, cluster, application) (
              kafka_txn:standing{finding="never_commits"}
            or on (job, cluster, application)
              kafka_txn_application_failure_streak >= 3 and on (job, cluster, instance) kafka_txn_up == 1
          )
        keep_firing_for: 25s
        labels: {severity: critical}
        annotations:
          summary: Application {{ printf "%q" $labels.application }} on {{ or $labels.cluster $labels.job }} never commits
          description: |-
            {{ $it := printf "job=%q,cluster=%q,application=%q" $labels.job $labels.cluster $labels.application -}}
            Its last three transactions or more ended in a timeout, an abort or a restart, so read_committed consumers get nothing from it.
            {{ range printf "max(round(timestamp(kafka_txn_application_since_own_end_seconds{%s}) - kafka_txn_application_since_own_end_seconds{%[1]s}))" $it | query -}}
            Last seen to commit: {{ humanizeTimestamp .Value | reReplaceAll ` \+0000` "" }}
            {{ end -}}
            Next: {{ if printf "last_over_time(kafka_txn_recent_timeout_timestamp_seconds{%s}[15m])" $it | query }}its transactions time out. If it is running, raise its transaction.timeout.ms, or make it commit sooner.
            {{- else if printf `kafka_txn_application_client_info{%s,client="flink"}` $it | query }}read the Flink job's exceptions. It fails before a checkpoint completes.
            {{- else }}read its log, for why it aborts or restarts.{{ end }}
            All that is open now: kafka_txn_exporter list
          runbook: docs/runbooks/KafkaTxnNeverCommits.md
          runbook_url: '{{ with query `kafka_txn:links{runbooks!=""}` }}{{ (first .).Labels.runbooks }}/KafkaTxnNeverCommits.md{{ end }}'
          dashboard_url: *dashboard

      # The exporter shows a timeout for five minutes, and the range bridges failed scrapes. Kafka Streams replays by itself.
      - alert: KafkaTxnTimedOut
        expr: max by (job, cluster, application, topic) (last_over_time(kafka_txn_recent_timeout_timestamp_seconds{client!="streams"}[1m]))
        labels: {severity: warning}
        annotations:
          summary: A transaction{{ with $labels.application }} of {{ printf "%q" . }}{{ end }} timed out at {{ $labels.topic }} on {{ or $labels.cluster $labels.job }}
          description: |-
            The broker aborted it by {{ humanizeTimestamp $value | reReplaceAll ` \+0000` "" }}. Consumers go on, but never get its records.
            Next: {{ if printf `last_over_time(kafka_txn_recent_timeout_timestamp_seconds{job=%q,cluster=%q,application=%q,topic=%q,client="flink"}[1m])` $labels.job $labels.cluster $labels.application $labels.topic | query -}}
            if a completed Flink checkpoint covered them, the job does not write them again: replay from an earlier savepoint.
            {{- else }}check that the producer writes them again.{{ end }} If it was running all along, raise its transaction.timeout.ms, or make it commit sooner.
          runbook: docs/runbooks/KafkaTxnTimedOut.md
          runbook_url: '{{ with query `kafka_txn:links{runbooks!=""}` }}{{ (first .).Labels.runbooks }}/KafkaTxnTimedOut.md{{ end }}'
          dashboard_url: *dashboard

      - alert: KafkaTxnGapLarge
        expr: |2
            max by (job, cluster, topic, partition) (kafka_txn_partition_gap_offsets)
          > on (topic, application) group_left () kafka_txn:threshold{name="large_gap_offsets"}
        labels: {severity: info}
        annotations:
          summary: '{{ printf "%.0f" $value }} offsets are withheld at {{ $labels.topic }}-{{ $labels.partition }} on {{ or $labels.cluster $labels.job }}'
          description: A large gap is the impact of a hold, not evidence that it is stuck. A busy job has one between commits.
          runbook: docs/runbooks/KafkaTxnGapLarge.md
          runbook_url: '{{ with query `kafka_txn:links{runbooks!=""}` }}{{ (first .).Labels.runbooks }}/KafkaTxnGapLarge.md{{ end }}'
          dashboard_url: *dashboard

      - record: kafka_txn:finding
        labels: {finding: coordinator_stuck}
        expr: *coordinator_stuck
      - record: kafka_txn:finding
        labels: {finding: stalled}
        expr: *stalled
      - record: kafka_txn:finding
        labels: {finding: confirmed}
        expr: *confirmed
      - record: kafka_txn:finding
        labels: {finding: replication}
        expr: *replication
      - record: kafka_txn:finding
        labels: {finding: never_commits}
        expr: *never_commits
