rules:
  thresholds: {stalled_seconds: 45, large_gap_offsets: 2000000, freshness_warning_share: 0.5}
  topicThresholds:
    nightly-load: {stalled_seconds: 600}
  freshnessObjectives: {billing: 300}
  topicFreshnessObjectives: [{topic: orders, seconds: 600}, {topic: refunds, group: billing, seconds: 2592000}]
  uncommittedReaders: ['audit "{{ mirror }}"']
  applicationThresholds:
    click-sessions: {stalled_seconds: 300}
  alertLabels: {team: streaming}
  links: {runbooks: "https://git.example.com/runbooks/", grafana: "https://grafana.example.com"}
