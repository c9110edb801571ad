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
    - port: metrics
      interval: {{ $shipped.scrape_interval }}
      scrapeTimeout: {{ $shipped.scrape_timeout }}
      relabelings:
        - action: replace
          targetLabel: cluster
          replacement: {{ required "set cluster to a name for this Kafka cluster" .Values.cluster | replace "$" "$$" | quote }}
{{- end }}
