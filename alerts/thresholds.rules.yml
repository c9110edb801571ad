# The one file to edit. Each threshold is written here once.
groups:
  - name: kafka_txn_thresholds
    interval: 1s
    rules:
      # Each default is multiplied by this, to give it to every topic and application that needs one.
      # The offset changes nothing in Prometheus. vmalert evaluates 30 s in the past and stores results late:
      # there it gives the thresholds a head start, without which a first warning comes 20 s later.
      - record: kafka_txn:in_use
        expr: |
          group by (topic, application) (
              kafka_txn_partition_gap_duration_seconds or kafka_txn_partition_blocker_info or kafka_txn_transaction_info
            or kafka_txn_application_held_partitions or kafka_txn_application_held_partitions offset -30s
          )

      # KafkaTxnLate: never for a hold shorter than this.
      - record: kafka_txn:default_threshold
        labels: {name: late_seconds}
        expr: 5 * kafka_txn:in_use
      # A pause is long at this share of the transaction's own timeout, and so is a hold by a producer that still writes.
      - record: kafka_txn:default_threshold
        labels: {name: late_timeout_share}
        expr: 0.1 * kafka_txn:in_use
      # This stands in for a timeout that was never known.
      - record: kafka_txn:default_threshold
        labels: {name: stand_in_timeout_seconds}
        expr: 60 * kafka_txn:in_use
      # Beyond the usual is over this many times the usual, plus one scrape interval.
      - record: kafka_txn:default_threshold
        labels: {name: usual_factor}
        expr: 1.5 * kafka_txn:in_use
      # KafkaTxnPartitionStalled: late, held longer than this ...
      - record: kafka_txn:default_threshold
        labels: {name: stalled_seconds}
        expr: 30 * kafka_txn:in_use
      # ... and past this share of its timeout. If it is silent and its usual is established, late_timeout_share is enough.
      - record: kafka_txn:default_threshold
        labels: {name: stalled_timeout_share}
        expr: 0.5 * kafka_txn:in_use
      # KafkaTxnStuckConfirmed: stalled, with no write for this long.
      - record: kafka_txn:default_threshold
        labels: {name: idle_seconds}
        expr: 10 * kafka_txn:in_use
      # KafkaTxnNearTimeout: past this share of its timeout, and beyond the usual if there is one.
      - record: kafka_txn:default_threshold
        labels: {name: near_timeout_share}
        expr: 0.5 * kafka_txn:in_use
      # KafkaTxnCoordinatorStuck: completing for this long ...
      - record: kafka_txn:default_threshold
        labels: {name: completing_seconds}
        expr: 30 * kafka_txn:in_use
      # ... or still Ongoing this long after its timeout.
      - record: kafka_txn:default_threshold
        labels: {name: overdue_seconds}
        expr: 15 * kafka_txn:in_use
      # KafkaTxnReplicationStalled: the high watermark stuck for this long. Kafka
      # drops a dead follower from the in-sync set in about 10 s, which is no incident.
      - record: kafka_txn:default_threshold
        labels: {name: replication_stall_seconds}
        expr: 15 * kafka_txn:in_use
      # KafkaTxnGapLarge: a gap above this many offsets.
      - record: kafka_txn:default_threshold
        labels: {name: large_gap_offsets}
        expr: 100000 * kafka_txn:in_use

      # To override any of the above for one topic:
      # - record: kafka_txn:topic_threshold
      #   labels: {name: stalled_seconds, topic: nightly-load}
      #   expr: vector(600)

      # Or, except the last two, for one application. This wins over the topic's:
      # - record: kafka_txn:application_threshold
      #   labels: {name: stalled_seconds, application: click-sessions}
      #   expr: vector(300)

      - record: kafka_txn:threshold
        expr: |2
            0 * kafka_txn:default_threshold + on (name, application) group_left () max by (name, application) (kafka_txn:application_threshold)
          or
            0 * kafka_txn:default_threshold + on (name, topic) group_left () max by (name, topic) (kafka_txn:topic_threshold)
          or
            kafka_txn:default_threshold

      # KafkaTxnGroupBehind: one rule per freshness objective. It can name a topic too, or only a topic.
      # - record: kafka_txn:freshness_objective_seconds
      #   labels: {consumergroup: billing}
      #   expr: vector(300)

      # Its warning comes at this share of the objective.
      - record: kafka_txn:freshness_warning_share
        expr: vector(0.8)

      # KafkaTxnGroupBlocked: unable to fetch offsets for this long, which is
      # longer than a transaction with the default timeout can stay open.
      - record: kafka_txn:group_blocked_seconds
        expr: vector(90)

      # KafkaTxnGroupReadsUncommitted: one rule per group that may read uncommitted records.
      # - record: kafka_txn:uncommitted_reader_allowed
      #   labels: {consumergroup: audit-mirror}
      #   expr: vector(1)

      # To give the alerts a runbook_url and a dashboard_url. Either label may be left out.
      # - record: kafka_txn:links
      #   labels: {runbooks: "https://git.example.com/kafka_txn_exporter/docs/runbooks", grafana: "https://grafana.example.com"}
      #   expr: vector(1)
