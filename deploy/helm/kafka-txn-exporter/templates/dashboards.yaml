{{- if and .Values.rules.enabled .Values.dashboards.enabled }}
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "txn.sharedName" . | nindent 2 }}
  labels: {{- include "txn.labelsWith" (list . .Values.dashboards.labels) | nindent 4 }}
data: {{- (.Files.Glob "dashboards/*.json").AsConfig | nindent 2 }}
{{- end }}
