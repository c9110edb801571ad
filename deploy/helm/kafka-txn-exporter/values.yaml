# Required: the image that you built from the Dockerfile, with its tag.
image: ""
imagePullSecrets: []

# Required, unless `clusters` is set: the `cluster` label. Shards of one Kafka cluster share it.
cluster: ""

kafka:
  # Brokers to start from. May be empty if commandConfig has bootstrap.servers.
  servers: []
  # An existing Secret. Its keys are files in the exporter's working directory.
  secretName: ""
  # The key in that Secret that holds a client.properties.
  commandConfig: ""

# Several clusters in one process, in place of cluster, kafka.servers and kafka.commandConfig.
# The keys are those of the clusters file, and a file is a key of kafka.secretName. Each name is a `cluster` label.
# Example: {payments: {command_config: payments.properties}, logs: {servers: ["logs-1:9092"]}}
clusters: {}

# More flags, such as --topic.filter=^orders or --sasl.password-file=password.
args: []
env: []

replicas: 1
serviceAccountName: ""
resources:
  # No CPU limit: throttling would make scrapes late.
  requests: {cpu: 50m, memory: 64Mi}
podAnnotations: {}
nodeSelector: {}
tolerations: []
affinity: {}
podSecurityContext:
  runAsNonRoot: true
  runAsUser: 65534
  runAsGroup: 65534
  fsGroup: 65534
  seccompProfile: {type: RuntimeDefault}

serviceMonitor:
  enabled: true
  # Whatever your Prometheus selects ServiceMonitors by.
  labels: {}

rules:
  # Required. The rules cover every cluster and must load once: true in
  # exactly one release for each Prometheus, and false in the others.
  enabled: null
  # Default: the release's. Helm refuses a second copy in the same namespace.
  namespace: ""
  # Whatever your Prometheus selects PrometheusRules by.
  labels: {}
  # Names are those of alerts/thresholds.rules.yml. Example: {stalled_seconds: 45}
  thresholds: {}
  # Example: {nightly-load: {stalled_seconds: 600}}
  topicThresholds: {}
  # These win over a topic's. Example: {click-sessions: {stalled_seconds: 300}}
  applicationThresholds: {}
  # Seconds, by consumer group. Example: {billing: 300}
  freshnessObjectives: {}
  # For every group on a topic, or for one. Example: [{topic: orders, seconds: 600}, {topic: refunds, group: billing, seconds: 3600}]
  topicFreshnessObjectives: []
  # Groups that may read uncommitted records.
  uncommittedReaders: []
  # Added to every alert. Example: {team: streaming}
  alertLabels: {}
  # The base addresses of each alert's runbook_url and dashboard_url.
  # Example: {runbooks: "https://git.example.com/kafka_txn_exporter/docs/runbooks", grafana: "https://grafana.example.com"}
  links: {}

# A ConfigMap for Grafana's sidecar, made by the release that has the rules.
dashboards:
  enabled: true
  labels: {grafana_dashboard: "1"}

# The routes, waits and inhibitions of alerts/alertmanager.yml, made by the release that has the rules.
alertmanagerConfig:
  enabled: false
  # Whatever your Alertmanager selects AlertmanagerConfigs by.
  labels: {}
  # As an AlertmanagerConfig has them. Two must be named critical and warning.
  # Example: [{name: critical, webhookConfigs: [{url: "http://pager/"}]}, {name: warning}]
  receivers: []
  # Tried before the routes by severity, and grouped as they are.
  # Example: [{receiver: payments-team, matchers: [{name: application, matchType: "=~", value: "checkout|cdc-.*"}]}]
  routes: []
