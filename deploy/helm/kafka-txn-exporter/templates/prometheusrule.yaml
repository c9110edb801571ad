{{- $rules := .Values.rules }}
{{- if not (kindIs "bool" $rules.enabled) }}
{{- fail "set rules.enabled: true in exactly one release for each Prometheus, and false in the others" }}
{{- end }}
{{- if $rules.enabled }}
{{- /* Parsing resolves the files' anchors. They never pass through tpl, which leaves Prometheus' templates alone. */}}
{{- $groups := list }}
{{- range $path, $_ := .Files.Glob "alerts/*.rules.yml" }}
  {{- $groups = concat $groups (required (printf "%s has no rule groups" $path) ($.Files.Get $path | fromYaml).groups) }}
{{- end }}
{{- if not $groups }}{{ fail "the chart's link to alerts/ is broken" }}{{ end }}
{{- $alertLabels := $rules.alertLabels | default dict }}
{{- /* The operator shows an AlertmanagerConfig only the alerts that carry its namespace. */}}
{{- if (.Values.alertmanagerConfig).enabled }}
  {{- $namespace := include "txn.sharedNamespace" . }}
  {{- $alertLabels = merge dict $alertLabels (dict "namespace" $namespace) }}
  {{- if ne $alertLabels.namespace $namespace }}{{ fail (printf "rules.alertLabels.namespace must be %s, or the AlertmanagerConfig matches no alert" $namespace) }}{{ end }}
{{- end }}
{{- range $groups }}
  {{- if eq .name "kafka_txn_thresholds" }}{{ include "txn.overrideThresholds" (list . $rules) }}{{ end }}
  {{- range .rules }}
    {{- /* Go's yaml.v3 garbles a block that begins with a space, and other tools will rewrite this object. */}}
    {{- $_ := set . "expr" (trim .expr) }}
    {{- if .alert }}{{ $_ := set . "labels" (merge .labels $alertLabels) }}{{ end }}
  {{- end }}
{{- end }}
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  {{- include "txn.sharedName" . | nindent 2 }}
  labels: {{- include "txn.labelsWith" (list . $rules.labels) | nindent 4 }}
spec:
  groups: {{- toYaml $groups | nindent 4 }}
{{- else if or $rules.thresholds $rules.topicThresholds $rules.applicationThresholds $rules.freshnessObjectives $rules.topicFreshnessObjectives $rules.uncommittedReaders $rules.alertLabels $rules.links }}
{{- fail "thresholds, alert labels and links have no effect here: set them in the release with rules.enabled=true" }}
{{- end }}
