cluster: ""
kafka: {servers: [], secretName: logins}
replicas: 2
clusters:
  payments: {command_config: payments.properties}
  logs $1: {servers: ["logs-1:9092"], topic_exclude: '^tmp\.', collector_groups: false, freshness_marker_allowance: 1000000}
