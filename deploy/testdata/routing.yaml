alertmanagerConfig:
  enabled: true
  labels: {release: prometheus}
  receivers:
    - {name: critical, webhookConfigs: [{url: "http://pager.example.com/"}]}
    - {name: warning}
    - {name: payments-team}
  routes:
    - receiver: payments-team
      matchers: [{name: application, matchType: "=~", value: "checkout|cdc-.*"}]
