{{- with .Values.clusters }}
{{- if or $.Values.cluster $.Values.kafka.servers $.Values.kafka.commandConfig }}
{{- fail "clusters replaces cluster, kafka.servers and kafka.commandConfig: leave those empty" }}
{{- end }}
{{- range $name, $keys := . }}
{{- if hasKey $keys "sasl_password" }}{{ fail (printf "clusters.%s: put the password in the Secret, and set sasl_password_file" $name) }}{{ end }}
{{- end }}
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "txn.name" $ }}-clusters
  namespace: {{ $.Release.Namespace | quote }}
  labels: {{- include "txn.labels" $ | nindent 4 }}
data:
  clusters.yml: {{ dict "clusters" . | toYaml | quote }}
{{- end }}
