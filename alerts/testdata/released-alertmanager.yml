templates:
  - "*.tmpl"

route:
  receiver: nobody # severity info
  # One group per cluster and severity, so that a job that holds 100 partitions is one notification.
  group_by: [job, cluster, severity]
  # Both waits count towards the 15 s: the second when another incident is already firing.
  group_wait: 500ms
  group_interval: 2s
  repeat_interval: 4h
  routes:
    - matchers: ['severity="critical"']
      receiver: critical
    - matchers: ['severity="warning"']
      receiver: warning

# An alert only inhibits those that would repeat it. KafkaTxnLate is not inhibited by its page:
# Alertmanager would then not send its resolution, nor its next firing.
inhibit_rules:
  - source_matchers: ['alertname="KafkaTxnHanging"']
    target_matchers: ['alertname="KafkaTxnPartitionStalled"']
    equal: [job, cluster, topic, partition]
  - source_matchers: ['alertname="KafkaTxnPartitionStalled"']
    target_matchers: ['alertname="KafkaTxnStuckConfirmed"']
    equal: [job, cluster, topic, partition]
  - source_matchers: ['alertname=~"KafkaTxnLate|KafkaTxnReplicationStalled"']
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
