{{- if .Values.serviceMonitor.enabled }}
{{- $shipped := first (.Files.Get "alerts/prometheus.yml" | fromYaml).scrape_configs }}
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: {{ include "txn.name" . }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "txn.labelsWith" (list . .Values.serviceMonitor.labels) | nindent 4 }}
spec:
  # One job for all releases, so that the shards of a cluster are seen as one.
  jobLabel: app.kubernetes.io/name
  selector:
    matchLabels: {{- include "txn.labels" . | nindent 6 }}
  endpoints:
    {{- $names := keys (.Values.clusters | default dict) | sortAlpha }}
    {{- range $names | default (list .Values.cluster) }}
    - port: metrics
      {{- if $names }}
      path: /probe
      params: {target: [{{ quote . }}]}
      {{- end }}
      interval: {{ $shipped.scrape_interval }}
      scrapeTimeout: {{ $shipped.scrape_timeout }}
      relabelings:
        - action: replace
          targetLabel: cluster
          replacement: {{ required "set cluster to a name for this Kafka cluster" . | replace "$" "$$" | quote }}
    {{- end }}
    {{- if $names }}
    # The process' own metrics, which belong to no cluster.
    - port: metrics
      relabelings:
        - action: replace
          targetLabel: job
          replacement: {{ .Chart.Name }}-process
    {{- end }}
{{- end }}
