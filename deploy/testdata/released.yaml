# The values in the first release's manual.
cluster: payments
kafka:
  servers: ["kafka-1:9093"]
  secretName: kafka-login
  commandConfig: client.properties
serviceMonitor:
  labels: {release: prometheus}
rules:
  enabled: true
  labels: {release: prometheus}
  thresholds: {stalled_seconds: 45}
  topicThresholds:
    nightly-load: {stalled_seconds: 600}
  freshnessObjectives: {billing: 300}
  uncommittedReaders: [audit-mirror]
# helm upgrade --reuse-values gives no default for a value that came later.
clusters: null
alertmanagerConfig: null
