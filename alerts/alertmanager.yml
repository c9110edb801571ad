# Run Alertmanager (0.29 or later) with --dispatch.maintenance-interval=1s. Otherwise it keeps an emptied group for
# up to 30 s, and an application's next incident can wait for that group's group_interval.
templates:
  - "*.tmpl"

route:
  receiver: nobody
  # One notification per application and severity, however many partitions it holds.
  group_by: [job, cluster, severity, application]
  # A new incident is a new group, so only this wait counts towards the 15 s. If Prometheus takes
  # longer to render a wide job's alerts, Alertmanager does not wait for all of them.
  # Keep it off a whole number of rule intervals. Groups would be flushed just as Prometheus sends a resolution,
  # and a clustered peer that missed it would send "firing" after "resolved".
  group_wait: 1500ms
  # Longer than the 15 s that clustered Alertmanagers wait for a peer. The rules' keep_firing_for allows for no more.
  group_interval: 20s
  repeat_interval: 4h
  routes:
    - matchers: ['severity="info"']
      # The exceptions to the grouping, for every receiver.
      routes: &grouping
        # These are mostly inhibited. In a group with others, they could be sent as resolved though never announced.
        - matchers: ['alertname=~"KafkaTxnNearTimeout|KafkaTxnStuckConfirmed"']
          group_by: [job, cluster, severity, application, alertname]
        # It tells of a loss, which must not be a line in the notice that the incident is resolved.
        - matchers: ['alertname="KafkaTxnTimedOut"']
          group_by: [job, cluster, severity, application, alertname]
        - matchers: ['application=""']
          group_by: [job, cluster, severity, topic]

    # To send a team the warnings and pages of its own applications, add its receiver below, and:
    # - matchers: ['application=~"checkout|cdc-.*"']
    #   receiver: payments-team
    #   routes: *grouping
    #
    # To silence one application during a deploy:
    #   amtool silence add application=checkout --duration=30m --comment=deploy

    - matchers: ['severity="critical"']
      receiver: critical
      routes: *grouping
    - matchers: ['severity="warning"']
      receiver: warning
      routes: *grouping

# An alert only inhibits those that would repeat it. KafkaTxnLate is not inhibited by its page:
# Alertmanager would then not send its resolution, nor its next firing.
inhibit_rules:
  - source_matchers: ['alertname="KafkaTxnHanging"']
    target_matchers: ['alertname="KafkaTxnPartitionStalled"']
    equal: [job, cluster, topic, partition]
  - source_matchers: ['alertname="KafkaTxnPartitionStalled"']
    target_matchers: ['alertname="KafkaTxnStuckConfirmed"']
    equal: [job, cluster, topic, partition]
  # By application where there is one: another application that waits on the same partition is still warned.
  - source_matchers: ['alertname="KafkaTxnLate"', 'application!=""']
    target_matchers: ['alertname="KafkaTxnNearTimeout"']
    equal: [job, cluster, application]
  - source_matchers: ['alertname=~"KafkaTxnLate|KafkaTxnReplicationStalled"', 'application=""']
    target_matchers: ['alertname="KafkaTxnNearTimeout"']
    equal: [job, cluster, topic, partition]
  - source_matchers: ['alertname=~"KafkaTxnHanging|KafkaTxnPartitionStalled"']
    target_matchers: ['alertname="KafkaTxnGroupBehind"']
    equal: [job, cluster, topic]
  - source_matchers: ['alertname="KafkaTxnLate"', 'topic="__consumer_offsets"']
    target_matchers: ['alertname="KafkaTxnGroupBlocked"']
    equal: [job, cluster]

# Put your own receivers here. For Slack, with the shipped template:
#   slack_configs:
#     - api_url_file: /etc/alertmanager/slack-url
#       send_resolved: true
#       title: '{{ template "kafka_txn.title" . }}'
#       text: '```{{ template "kafka_txn.text" . }}```'
receivers:
  - name: nobody
  - name: warning
    webhook_configs:
      - url: http://localhost:5001/warning
  - name: critical
    webhook_configs:
      - url: http://localhost:5001/critical
