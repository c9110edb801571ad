{{- $values := .Values.alertmanagerConfig | default dict }}
{{- if $values.enabled }}
{{- if not .Values.rules.enabled }}{{ fail "set alertmanagerConfig.enabled in the release with rules.enabled=true" }}{{ end }}
{{- $shipped := .Files.Get "alerts/alertmanager.yml" | fromYaml }}
{{- $route := include "txn.route" $shipped.route | fromJson }}
{{- /* Other alerts of the namespace are not this route's business. */}}
{{- $_ := set $route "matchers" (list (dict "name" "alertname" "matchType" "=~" "value" "KafkaTxn.*")) }}

{{- /* The first route takes severity info, and has the grouping. */}}
{{- $info := first $route.routes }}{{ $own := list }}
{{- range $values.routes }}{{ $own = append $own (merge dict . (pick $info "routes")) }}{{ end }}
{{- $_ := set $route "routes" (concat (list $info) $own (rest $route.routes)) }}

{{- $receivers := prepend ($values.receivers | default list) (dict "name" $route.receiver) }}{{ $names := list }}
{{- range $receivers }}
  {{- if has .name $names }}{{ fail (printf "alertmanagerConfig.receivers: the name %s is taken" .name) }}{{ end }}
  {{- $names = append $names .name }}
{{- end }}
{{- range $route.routes }}
  {{- if and .receiver (not (has .receiver $names)) }}{{ fail (printf "alertmanagerConfig.receivers needs one named %s" .receiver) }}{{ end }}
{{- end }}
apiVersion: monitoring.coreos.com/v1alpha1
kind: AlertmanagerConfig
metadata:
  {{- include "txn.sharedName" . | nindent 2 }}
  labels: {{- include "txn.labelsWith" (list . $values.labels) | nindent 4 }}
spec:
  route: {{- toYaml $route | nindent 4 }}
  receivers: {{- toYaml $receivers | nindent 4 }}
  inhibitRules:
    {{- range $shipped.inhibit_rules }}
    - sourceMatch: {{ include "txn.matchers" .source_matchers }}
      targetMatch: {{ include "txn.matchers" .target_matchers }}
      equal: {{ toJson .equal }}
    {{- end }}
{{- else if or $values.receivers $values.routes }}
{{- fail "alertmanagerConfig's receivers and routes have no effect without alertmanagerConfig.enabled" }}
{{- end }}
